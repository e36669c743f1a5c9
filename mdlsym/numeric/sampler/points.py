"""Draw points of a domain. Variables are drawn in turn, each meeting the premises that it ends."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random

from flint import acb, acb_mat, ctx, fmpq

from mdlsym.budget import spend
from mdlsym.catalogue.matrix_balls import tabulate
from mdlsym.catalogue.values import Undefined, Unknown, Value, entries, integer, rational
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.templates import in_support
from mdlsym.formula.tree import BINDERS, MOMENTS, WHOLE_VALUED, Node, contains, free_names, walk
from mdlsym.numeric import critical_points
from mdlsym.numeric.context import Point
from mdlsym.numeric.evaluate import CompiledTree, compile_tree
from mdlsym.numeric.sampler import arrays
from mdlsym.numeric.sampler.kinds import Kind, kind_of
from mdlsym.numeric.sampler.premises import Constraint, rescaled, solve
from mdlsym.numeric.sampler.scalars import Interval, Reach, draw_real, draw_whole, inside

POINT_BITS = 1280
"""The precision of a coordinate that is not exact."""

Wish = Callable[[str, Point], Value]
"""A value to try first for a variable, given those before it, or None."""

_SLOPES = {"gt": 1, "ge": 1, "lt": -1, "le": -1, "eq": 0}


class Sampler:
    """The points that a scope allows. Levels: 0 is simple, 1 generic, 2 extreme.

    A coordinate is an exact number or a narrow ball, so each point encloses one of the domain.
    Draws favour the values at which ``tree`` changes its behaviour.
    """

    def __init__(self, scope: Scope, tree: Node, reach: Reach, random: Random) -> None:
        self.scope, self.reach, self.random = scope, reach, random
        parts = [part for root in (tree, *scope.constraints) for part in walk(root)]
        parts += [variable.symbol for variable in scope.variables.values()]
        self.sizes = _names_in(*(size for part in parts for size in part.shape))
        self.counts = _names_in(
            *(e for p in parts if p.op in ("sum", "product") for e in p.args[2:])
        )
        ordered = sorted(scope.variables.values(), key=self._turn)
        self.variables = {variable.symbol.name: variable for variable in ordered}
        self.kinds = {name: self._kind(variable) for name, variable in self.variables.items()}
        self.arrays = [name for name, variable in self.variables.items() if variable.symbol.shape]
        reals = (name for name, variable in self.variables.items() if variable.field == "real")
        self.reals = [name for name in reals if name not in self.arrays]
        self.generic_draws = self.failed_draws = 0
        self._formulas: dict[Node, CompiledTree] = {}
        self._lines: dict[Node, tuple[Value, int] | None] = {}

        constraints = scope.relations
        for variable in self.variables.values():
            if variable.law and not variable.symbol.shape:
                constraints += in_support(variable.symbol, variable.law)
        self.premises = [Constraint(c, scope) for c in constraints if self._last(c)]
        self._due = {
            n: [p for p in self.premises if self._last(p.node) == n] for n in self.variables
        }
        steps = [s for c in constraints for s in walk(c) if s.op in _SLOPES and not s.args[0].shape]
        self._bounds = self._filed([(step.op, build.sub(*step.args)) for step in steps])
        guards = critical_points.guards(tree)
        if contains(tree, "limit", "order"):  # a limit jumps where a leading coefficient vanishes
            guards += [part for part in walk(tree) if part.op == "add" and not part.shape]
        costly = (*BINDERS, *MOMENTS, "apply", "order", "derivative")
        self._guards = self._filed([("eq", g) for g in guards if not contains(g, *costly)])
        numbers = sorted({abs(part.fraction) for part in walk(tree) if part.op == "number"} - {0})
        self._numbers = [fmpq(n.numerator, n.denominator) for n in numbers] or [fmpq(1)]

    def _turn(self, variable: Variable) -> tuple[bool, ...]:
        symbol = variable.symbol
        return bool(symbol.shape), symbol.name not in self.sizes, variable.field != "integer"

    def _kind(self, variable: Variable) -> Kind:
        if variable.symbol.shape:
            return kind_of(variable, self.scope)
        return Kind(is_complex=variable.field == "complex", is_integer=variable.field == "integer")

    def _last(self, node: Node) -> str | None:
        """Name the last of a formula's variables to be drawn, if they are all drawn."""
        used, order = free_names(node), list(self.variables)
        return max(used, key=order.index) if used and used <= set(order) else None

    def _filed(self, pairs: list[tuple[str, Node]]) -> dict[str, list[tuple[str, Node]]]:
        return {name: [p for p in pairs if self._last(p[1]) == name] for name in self.variables}

    def value_of(self, node: Node, point: Point) -> Value:
        if node not in self._formulas:
            self._formulas[node] = compile_tree(node, self.scope)
        return self._formulas[node](point)

    def shape(self, name: str, point: Point) -> tuple[int, int]:
        sizes = build.sizes(self.variables[name].symbol)
        rows, columns = (integer(self.value_of(size, point)) for size in sizes)
        return rows, columns

    def draw(self, level: int, wish: Wish = lambda *_: None) -> Point | None:
        """Return a point, or None if this try met no luck. A wish is granted if it is allowed."""
        point: Point = {}
        wished = set[str]()
        with ctx.workprec(POINT_BITS):
            for name, variable in self.variables.items():
                is_tied = any(p.op == "eq" or p.on_arrays for p in self._due[name])
                for attempt in range(8 if is_tied and not self.kinds[name].is_integer else 24):
                    spend(15)
                    is_stuck = attempt > 8 and not variable.symbol.shape
                    own = self.random.choice((0, 1, 2, 2)) if level == 2 or is_stuck else level
                    with suppress(Unknown, Undefined):
                        value = None if attempt else wish(name, point)
                        if isinstance(value, acb_mat) and self.shape(name, point) != (
                            value.nrows(),
                            value.ncols(),
                        ):
                            continue
                        wished |= set() if value is None else {name}
                        value = self._value(name, point, own) if value is None else value
                        if met := self._meeting(point | {name: value}, attempt, level, wished):
                            point = met
                            break
                else:
                    self.failed_draws += 1
                    return None
        self.generic_draws += level == 1 and not wished
        return point

    def changed(self, point: Point, changes: Point, *, is_move: bool = False) -> Point | None:
        """Give variables new values, and solve the equations afresh. Arrays are cut to size.

        A move keeps each array of its kind, and slides along any bound that it would cross.
        """
        point = point | changes
        with ctx.workprec(POINT_BITS), suppress(Unknown, Undefined):
            touched = set(changes)
            for name, variable in self.variables.items():
                value, kind = point[name], self.kinds[name]
                if not variable.symbol.shape:
                    if kind.is_integer and not (isinstance(value, fmpq) and value.q == 1):
                        return None
                    continue
                rows, columns = self.shape(name, point)
                if rows > value.nrows() or columns > value.ncols():
                    return None
                if (rows, columns) != (value.nrows(), value.ncols()):
                    point[name] = tabulate(rows, columns, lambda i, j, a=value: a[i, j])  # type: ignore[misc]
                    touched.add(name)
                if name in touched and not is_move and not arrays.is_of_kind(kind, point[name]):
                    return None
            due = [premise for premise in self.premises if premise.names & touched]
            unmet = [p for p in due if p.op == "eq" and not p.holds(point)]
            if is_move and not unmet:
                crossed = (p for p in due if p.can_slide and not p.holds(point))
                unmet = [premise.boundary for premise in crossed]
            if unmet:
                if any(p.node in self.kinds[name].premises for p in unmet for name in touched):
                    return None
                point = self._solved(point, unmet, spare=set(changes))
            if self._admits(point, touched.union(*(p.names for p in unmet))):
                return point
        return None

    def _admits(self, point: Point, names: set[str]) -> bool:
        """Tell whether the premises on some variables hold, as far as the point goes."""
        singular = (
            not arrays.is_invertible(point[name])
            for name in names
            if self.kinds[name].has("invertible")
            and not self.kinds[name].has("unitary", "positive definite")
        )
        due = (p for p in self.premises if p.names & names and p.names <= point.keys())
        return all(premise.holds(point) for premise in due) and not any(singular)

    def _meeting(self, point: Point, attempt: int, level: int, wished: set[str]) -> Point | None:
        """Move a point until it meets the premises that end with its last variable."""
        random, before, (*_, name) = self.random, point, point
        unmet = [premise for premise in self._due[name] if not premise.holds(point)]
        if not unmet:
            return (
                point
                if not self.kinds[name].has("invertible") or self._admits(point, {name})
                else None
            )
        if self.kinds[name].is_integer:
            return None
        unmet = [random.choice(premise.options or [premise]) for premise in unmet]
        if equations := [premise for premise in unmet if premise.op == "eq"]:
            if level == 0 and attempt < 4 and not any(equations[0].lone_symbols()):
                return None  # a point that meets them by luck is simpler than a computed one
            spare = wished - {name} if wished and not attempt else None
            point = self._solved(point, equations, name if attempt % 4 == 0 else "", spare)
        else:
            point = self._ordered(point, unmet[0], level) or point
            can_scale = arrays.can_scale(self.kinds[name])
            if point is before and can_scale and (unmet[0].on_arrays or attempt > 3):
                point = rescaled(self._due[name], point, name, random) or point
        others = {other for other in point if point[other] is not before[other]}
        collapsed = (
            all(z.contains(0) for z in entries(point[other]))
            for other in others
            if isinstance(point[other], acb_mat)
        )
        is_met = others and not (level == 1 and any(collapsed))
        return point if is_met and self._admits(point, others | {name}) else None

    def _ordered(self, point: Point, premise: Constraint, level: int) -> Point | None:
        """Meet a Loewner order by adding a definite matrix to one side, to get the other."""
        lone = list(premise.lone_symbols()) if premise.op in ("succ", "succeq") else []
        if not lone:
            return None
        side, name = lone[0]
        kinds = {"hermitian", "positive semidefinite"}
        kinds |= {"positive definite"} if premise.op == "succ" else set()
        kinds |= self.kinds[name].properties & {"diagonal"}
        kind = Kind(frozenset(kinds), self.kinds[name].is_complex)
        slack = arrays.draw_array(kind, self.shape(name, point), level, self.random)
        value = premise.sides[1 - side](point) + (-slack if side else slack)
        return point | {name: value} if arrays.is_of_kind(self.kinds[name], value) else None

    def _solved(
        self, point: Point, unmet: list[Constraint], prefer: str = "", spare: set[str] | None = None
    ) -> Point:
        """Solve for one variable of each equation, or for all. Failing that, change nothing."""
        random = self.random

        def movable(premise: Constraint) -> list[str]:
            names = [name for name in sorted(premise.names) if not self.kinds[name].is_integer]
            return [name for name in names if name not in (spare or ())] or names

        for side, name in unmet[0].lone_symbols() if len(unmet) == 1 else ():
            if name in movable(unmet[0]) and (prefer or spare is not None):
                value, kind = unmet[0].sides[1 - side](point), self.kinds[name]
                if isinstance(value, acb_mat):
                    if arrays.is_of_kind(kind, value):
                        return point | {name: value}
                elif kind.is_complex or acb(value).imag.is_zero():
                    return point | {name: value}
        if any(contains(premise.node, "rank", *WHOLE_VALUED) for premise in unmet):
            return point  # these have no slope to follow
        options = list(filter(None, map(movable, unmet)))
        if prefer:
            unknowns = {prefer}
        elif spare is None and random.random() < 0.4:
            unknowns = {name for names in options for name in names}
        else:
            unknowns = {random.choice(names) for names in options}
        built_in = {node for name in unknowns for node in self.kinds[name].premises}
        kept = [
            premise
            for premise in self.premises
            if premise.op == "eq" and premise not in unmet and premise.node not in built_in
            if premise.names & unknowns and premise.names <= point.keys()
        ]
        found = solve([*unmet, *kept], point, sorted(unknowns), self.kinds, random)
        return found[0] if found else point

    def solving(self, equation: Constraint, point: Point, name: str) -> tuple[Point, bool] | None:
        """Move one variable until a further equation holds, and say if that root is simple."""
        with ctx.workprec(POINT_BITS):
            found = solve([equation], point, [name], self.kinds, self.random)
        return found and (found[0], found[1].is_regular)

    def array(self, name: str, point: Point, level: int, style: str = "") -> acb_mat:
        """Draw one array, of the size that a point gives it."""
        kind, shape = self.kinds[name], self.shape(name, point)
        rank = self._known(kind.rank, point)
        a = arrays.draw_array(
            kind, shape, level, self.random, style, None if rank is None else integer(rank)
        )
        ends = (self._known(end, point) for end in (kind.low, kind.high))
        low, high = (None if end is None else rational(end) for end in ends)
        if low is None and high is None:
            return a
        interval = low, high

        def entry(i: int, j: int) -> Value:
            if (
                kind.is_integer
                and style in arrays.PATTERNS
                and low is not None
                and high is not None
            ):
                return high.floor() if a[i, j].real > 0 else low.ceil()
            if kind.is_integer:
                return draw_whole(interval, level, 9, self.random)
            if style in arrays.PATTERNS or (level == 2 and self.random.random() < 0.5):
                offset = abs(rational(a[i, j])) or fmpq(1, 1024)
                return inside(interval, offset, False)
            return draw_real(interval, level, min(self.reach.decades, 4), [fmpq(1)], self.random)

        return tabulate(*shape, entry)

    def _known(self, node: Node | None, point: Point) -> Value:
        return self.value_of(node, point) if node and free_names(node) <= point.keys() else None

    def _value(self, name: str, point: Point, level: int) -> Value:
        random, kind = self.random, self.kinds[name]
        if shape := self.variables[name].symbol.shape:
            is_like = (kind, shape).__eq__
            twins = [n for n in point if is_like((self.kinds[n], self.variables[n].symbol.shape))]
            if level == 2 and twins and random.random() < 0.1:
                return point[random.choice(twins)]
            if level == 2 and random.random() < 0.08:  # where a shifted matrix is singular
                factor = acb(random.choice(self._numbers) * random.choice((1, -1)))
                multiple = tabulate(*self.shape(name, point), lambda i, j: factor * (i == j))
                if arrays.is_of_kind(kind, multiple):
                    return multiple
            return self.array(name, point, level)

        def real(interval: Interval) -> fmpq:
            return draw_real(interval, level, self.reach.decades, self._numbers, random)

        if kind.is_complex and (level == 1 or random.random() < 0.7):
            return acb(real((None, None)), real((None, None))) / random.choice((1, 1, 1, 4))
        low, high = interval = self.interval(name, point)
        if low is not None and low == high:
            return low
        if (
            level != 1
            and self._guards[name]
            and random.random() < (0.15 if kind.is_integer else 0.3)
        ):
            _, guard = random.choice(self._guards[name])
            if line := self._line(guard, name, point):
                mark = rational(line[0])
                near = fmpq(random.choice((-1, 1)), 10 ** random.randint(1, self.reach.decades))
                if kind.is_integer:
                    return fmpq(mark.floor())
                return mark + (near if level == 2 and random.random() < 0.5 else 0)
        if not kind.is_integer:
            return real(interval)
        most = self.reach.size if name in self.sizes else self.reach.count
        if name not in self.sizes | self.counts:
            most = max(most, 10 ** min(self.reach.decades, 6) // 10)
        if (
            level == 2
            and random.random() < 0.15
            and (n := random.choice(self._numbers)) <= 4 * most
        ):
            return fmpq(n.floor() + random.randint(1, 2))
        return draw_whole(interval, level, most, random)

    def interval(self, name: str, point: Mapping[str, Value]) -> Interval:
        """Return the bounds that are linear in a variable, given the variables before it."""
        lows, highs = [], []
        for op, gap in self._bounds[name] if name not in self.arrays else ():
            if line := self._line(gap, name, point):
                root, slope = line
                edge = (
                    root if isinstance(root, fmpq) else critical_points.simplest_near(root, 10**15)
                )
                if _SLOPES[op] * slope >= 0:
                    lows.append(edge)
                if _SLOPES[op] * slope <= 0:
                    highs.append(edge)
        low, high = max(lows, default=None), min(highs, default=None)
        if low is not None and high is not None and low > high:  # alternatives, as in an "or"
            return self.random.choice([(low, None), (None, high), (low, low), (high, high)])
        return low, high

    def _line(self, gap: Node, name: str, point: Mapping[str, Value]) -> tuple[Value, int] | None:
        if gap in self._lines:
            return self._lines[gap]
        line = critical_points.linear_root(lambda x: self.value_of(gap, {**point, name: x}))
        if free_names(gap) == {name}:
            self._lines[gap] = line
        return line


def complexity(point: Point) -> int:
    """Count roughly the bits that it takes to write a point down."""
    parts = (part for value in point.values() for z in entries(value) for part in (z.real, z.imag))
    numbers = (
        fmpq(0) if x.is_zero() else critical_points.simplest_near(acb(x), 10**12) for x in parts
    )
    return sum(1 + x.p.bit_length() + 2 * (x.q.bit_length() - 1) + (x < 0) for x in numbers)


def _names_in(*nodes: Node) -> set[str]:
    return set[str]().union(*map(free_names, nodes))
