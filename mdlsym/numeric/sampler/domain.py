"""Draw exact points of a declared domain: its boundaries, far tails and critical values too."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from random import Random

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.matrix_balls import determinant
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, free_names, walk
from mdlsym.numeric import critical_points
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler.arrays import draw_array, has_properties, nudge_array
from mdlsym.numeric.values import (
    TARGET,
    Bindings,
    Evaluator,
    Undefined,
    Unknown,
    Value,
    integer,
    rational,
)

Wish = Callable[[Variable, Bindings], Value]
"""A value to try first for a variable, given those before it, or None."""

EXACT_BITS = 2048
_SIMPLE = [fmpq(*pair) for pair in ((1, 1), (2, 1), (1, 2), (3, 1), (0, 1), (1, 4), (5, 1), (3, 2))]


@dataclass(frozen=True)
class Reach:
    """How far a search may go: decades of magnitude, the largest size, and the largest count."""

    decades: int
    size: int
    count: int


class Domain:
    """The points that a scope allows. Levels: 0 is simple, 1 generic, 2 extreme."""

    def __init__(self, scope: Scope, tree: Node, reach: Reach, random: Random) -> None:
        self.scope, self.reach, self.random = scope, reach, random
        shapes = (size for node in walk(tree) for size in node.shape)
        declared = (size for v in scope.variables.values() for size in v.symbol.shape)
        self.sizes: set[str] = set().union(*map(free_names, (*shapes, *declared)))
        ends = (end for n in walk(tree) if n.op in ("sum", "product") for end in n.args[2:])
        self.counts: set[str] = set().union(*map(free_names, ends))
        self.variables = sorted(
            scope.variables.values(),
            key=lambda v: (bool(v.symbol.shape), v.symbol.name not in self.sizes),
        )
        self.has_matrix = any(v.symbol.shape[1:] not in ((), (build.ONE,)) for v in self.variables)
        self.shapes = {v.symbol.name: [*map(self._compile, v.symbol.shape)] for v in self.variables}
        self.tests = self._by_last_name([(c, c) for c in scope.constraints])
        steps = (step for c in scope.constraints for step in walk(c) if step.op in _SLOPES)
        gaps = [(step, build.sub(*step.args)) for step in steps if not step.args[0].shape]
        self.bounds = self._by_last_name(gaps)
        guards = critical_points.guards(tree)
        if contains(tree, "limit", "order"):  # a limit jumps where a leading coefficient vanishes
            guards += [node for node in walk(tree) if node.op == "add" and not node.shape]
        cheap = [g for g in guards if not contains(g, *BINDERS, *MOMENTS, "apply", "order")]
        self.guards = self._by_last_name([(g, g) for g in cheap if not contains(g, "derivative")])
        numbers = {abs(node.fraction) for node in walk(tree) if node.op == "number"}
        self.numbers = [fmpq(n.numerator, n.denominator) for n in sorted(numbers) if n] or [fmpq(1)]

    def _compile(self, node: Node) -> Evaluator:
        return compile_tree(node, self.scope)

    def _by_last_name(
        self, pairs: list[tuple[Node, Node]]
    ) -> dict[str, list[tuple[str, Evaluator]]]:
        """File each formula under the last of its variables to be drawn."""
        names = [variable.symbol.name for variable in self.variables]
        filed: dict[str, list[tuple[str, Evaluator]]] = {name: [] for name in names}
        for source, node in pairs:
            if (used := free_names(node)) and used <= set(names):
                filed[max(used, key=names.index)].append((source.op, self._compile(node)))
        return filed

    def holds(self, point: Bindings) -> bool:
        """Tell whether a point certainly lies in the domain."""
        with ctx.workprec(EXACT_BITS):
            arrays = (v for v in self.variables if v.symbol.shape)
            admitted = all(self._admits(variable, point) for variable in self.variables)
            return admitted and all(has_properties(v, point[v.symbol.name]) for v in arrays)

    def cropped(self, point: Bindings) -> Bindings:
        """Cut each array down to the size that the point's dimensions now give it."""
        result = dict(point)
        for name, shape in self.shapes.items():
            with suppress(Unknown):
                if shape:
                    rows, columns = (integer(size(point)) for size in shape)
                    cells = [row[:columns] for row in point[name].tolist()[:rows]]
                    result[name] = acb_mat(cells) if min(rows, columns) > 0 else point[name]
        return result

    def _admits(self, variable: Variable, point: Bindings) -> bool:
        name = variable.symbol.name
        value = point[name]
        try:
            if isinstance(value, acb_mat):
                shape = [integer(size(point)) for size in self.shapes[name]]
                if [value.nrows(), value.ncols()] != shape:
                    return False
                if "invertible" in variable.properties and determinant(value).contains(0):
                    return False
            elif variable.field == "integer" and value.q != 1:
                return False
            return all(test(point | {TARGET: 64}) for _, test in self.tests[name])
        except (Unknown, Undefined):
            return False

    def edges(self) -> Iterator[Bindings | None]:
        """Put each real variable in turn on its bounds, and just inside them."""

        def on_edge(name: str, end: int, inset: fmpq, variable: Variable, point: Bindings) -> Value:
            edge = self._interval(name, point)[end] if variable.symbol.name == name else None
            return None if edge is None else edge + (1 - 2 * end) * inset

        insets = (fmpq(0), fmpq(1, 100 * 10**self.reach.decades))
        reals = [v.symbol.name for v in self.variables if v.field == "real" and not v.symbol.shape]
        for name, end, inset in product(reals[:6], (0, 1), insets):
            if self.bounds[name]:
                yield self.draw(1, partial(on_edge, name, end, inset))

    def corners(self, count: int) -> Iterator[Bindings | None]:
        """Make all matrices small and nearly singular at once, where a cone has its edges."""

        def extreme(size: int, variable: Variable, point: Bindings) -> Value:
            name = variable.symbol.name
            if not variable.symbol.shape:
                return fmpq(size) if name in self.sizes else None
            rows, columns = (integer(size(point)) for size in self.shapes[name])
            return draw_array(variable, rows, columns, 2, self.random, "low rank")

        for k in range(count if self.has_matrix else 0):
            yield self.draw(1, partial(extreme, 2 + (k % 4 == 3)))

    def outposts(self) -> Iterator[Bindings | None]:
        """Go far beyond the usual reach, where a bound that holds for small sizes gives way."""
        sizes = (24, 48, 100) if self.has_matrix else (30, 100, 1000)
        counts = (300, 3000, 30_000)

        def far(step: int, style: str, variable: Variable, point: Bindings) -> Value:
            name = variable.symbol.name
            if variable.symbol.shape:
                rows, columns = (integer(size(point)) for size in self.shapes[name])
                return draw_array(variable, rows, columns, 1, self.random, style)
            if name in self.sizes | self.counts:
                return fmpq((sizes if name in self.sizes else counts)[step])
            if self.reach.decades < 30 or self.random.random() < 0.2:
                return None
            exponent = (7, 12, 30) if variable.field == "integer" else (100, 300, 3000)
            sign = 1 if variable.field == "integer" else self.random.choice((1, 1, -1))
            return fmpq(10) ** (sign * exponent[step])

        for step, style in product(range(3), ("identity", "ones", "plain")):
            if not (self.has_matrix and step and style == "plain"):
                yield self.draw(1, partial(far, step, style))

    def draw(self, level: int, wish: Wish = lambda *_: None) -> Bindings | None:
        """Return a point, or None if this try met no luck. A wish is granted if it is allowed."""
        point: Bindings = {}
        with ctx.workprec(EXACT_BITS):
            for variable in self.variables:
                for attempt in range(24):
                    own = self.random.choice((0, 1, 2, 2)) if level == 2 or attempt > 8 else level
                    with suppress(Unknown, Undefined):
                        value = None if attempt else wish(variable, point)
                        value = self._value(variable, point, own) if value is None else value
                        point[variable.symbol.name] = value
                        if self._admits(variable, point):
                            break
                else:
                    return None
        return point

    def _value(self, variable: Variable, point: Bindings, level: int) -> Value:
        name, random = variable.symbol.name, self.random
        if variable.symbol.shape:
            rows, columns = (integer(size(point)) for size in self.shapes[name])
            twins = [
                v for v in self.variables if v.symbol.name in point and _same_kind(v, variable)
            ]
            if level == 2 and twins and random.random() < 0.1:
                return point[random.choice(twins).symbol.name]
            if level == 2 and random.random() < 0.08:  # where a shifted matrix is singular
                unit = draw_array(variable, rows, columns, 1, random, "identity")
                multiple = unit * acb(random.choice(self.numbers) * random.choice((1, -1)))
                return (
                    multiple
                    if has_properties(variable, multiple) and variable.field != "integer"
                    else unit
                )
            return draw_array(variable, rows, columns, level, random)
        if variable.field == "complex" and (level == 1 or random.random() < 0.7):
            x, y = (self._real(None, None, level) for _ in range(2))
            return acb(x, y) / random.choice((1, 1, 1, 4))
        (low, high), marks = self._interval(name, point), list[fmpq]()
        if low is not None and low == high:
            return low
        if level != 1:
            marks = [rational(root) for _, root, _ in self._roots(self.guards[name], name, point)]
        if variable.field == "integer":
            return self._whole(name, low, high, level, marks)
        if marks and random.random() < 0.3:
            near = fmpq(random.choice((-1, 1)), 10 ** random.randint(1, self.reach.decades))
            return random.choice(marks) + (near if level == 2 and random.random() < 0.5 else 0)
        return self._real(low, high, level)

    def _interval(self, name: str, point: Bindings) -> tuple[fmpq | None, fmpq | None]:
        """Return the bounds that are linear in a variable. Other ones are met by trial."""
        lows, highs = [], []
        for op, root, slope in self._roots(self.bounds[name], name, point):
            edge = root if isinstance(root, fmpq) else critical_points.simplest_near(root, 10**15)
            if _SLOPES[op] * slope >= 0:
                lows.append(edge)
            if _SLOPES[op] * slope <= 0:
                highs.append(edge)
        low, high = max(lows, default=None), min(highs, default=None)
        if low is not None and high is not None and low > high:  # alternatives, as in an "or"
            return self.random.choice([(low, None), (None, high), (low, low), (high, high)])
        return low, high

    def _roots(
        self, formulas: list[tuple[str, Evaluator]], name: str, point: Bindings
    ) -> Iterator[tuple[str, Value, int]]:
        for op, formula in formulas:
            if line := critical_points.linear_root(
                critical_points.along(formula, name, point | {TARGET: 64})
            ):
                yield op, *line

    def _real(self, low: fmpq | None, high: fmpq | None, level: int) -> fmpq:
        random, decades = self.random, self.reach.decades
        if level == 0:
            offset = random.choice(_SIMPLE)
            if random.random() < 0.5:
                return offset * random.choice((1, 1, -1))
        elif level == 1:
            offset = fmpq(round(2 ** random.uniform(6, 13)) | 1, 1024)
        elif random.random() < 0.2:
            number = random.choice(self.numbers) * random.choice((1, 1, 2, -1, fmpq(11, 10)))
            if 1 < 10**decades * abs(number) < 100**decades:
                return random.choice((number, 1 / number))
            offset = fmpq(0)
        else:
            exponent = random.randint(-(span := random.choice((1, min(3, decades), decades))), span)
            offset = fmpq(10) ** exponent * fmpq(
                random.randint(10, 99), 100 if exponent > 0 else 10
            )
        if low is None and high is None:
            return offset * random.choice((1, -1))
        if low is None or high is None:
            return high - offset if low is None else low + offset
        part = (high - low) * offset / (1 + offset)
        return random.choice((low + part, high - part))

    def _whole(
        self, name: str, low: fmpq | None, high: fmpq | None, level: int, marks: list[fmpq]
    ) -> fmpq:
        random, reach = self.random, self.reach
        most = reach.size if name in self.sizes else reach.count
        if name not in self.sizes | self.counts:
            most = max(most, 10 ** min(reach.decades, 6) // 10)
        if level < 2:
            offset = random.randint(0, 2) if level == 0 else random.randint(1, min(4, most))
            marks = marks if random.random() < 0.2 else []
        else:
            offset = min(round(most ** random.random()) - 1 + random.randint(0, 1), most)
            beyond = [n + k for n in self.numbers if n <= 4 * most for k in (1, 2)]
            marks = marks + beyond if random.random() < 0.15 else []
        if marks:
            return fmpq(random.choice(marks).floor())
        if low is None and high is None:
            return fmpq(offset * random.choice((1, -1)))
        if low is None or high is None:
            return fmpq(high.floor() - offset if low is None else low.ceil() + offset)  # type: ignore[union-attr]
        span = int(high.floor() - low.ceil()) + 1
        return fmpq(low.ceil() + (random.randrange(span) if 0 < span <= most else offset))

    def nudge(self, point: Bindings) -> Bindings | None:
        """Return a neighbour that has the same sizes, if it lies in the domain."""
        movable = [v for v in self.variables if v.symbol.name not in self.sizes]
        if not movable:
            return None
        random, variable = self.random, self.random.choice(movable)
        name = variable.symbol.name
        value = point[name]
        with ctx.workprec(EXACT_BITS):
            step = fmpq(random.randint(-31, 31), 2 ** random.randint(5, 14))
            if isinstance(value, acb_mat):
                value = nudge_array(variable, value, random)
            elif variable.field == "integer":
                value += random.choice((-2, -1, 1, 2))
            elif isinstance(value, acb):
                value += acb(step, step * random.randint(-2, 2)) * random.choice((1, acb(0, 1)))
            else:
                value = arb(value * (1 + step) if value else step)
                with ctx.workprec(53):
                    value = (+value).mid().fmpq()
        moved = point | {name: value}
        return moved if self.holds(moved) else None


_SLOPES = {"gt": 1, "ge": 1, "lt": -1, "le": -1, "eq": 0}


def _same_kind(a: Variable, b: Variable) -> bool:
    return (a.symbol.shape, a.field, a.properties) == (b.symbol.shape, b.field, b.properties)
