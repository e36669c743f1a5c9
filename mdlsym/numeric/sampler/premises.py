"""Test the constraints of a scope at a point, and move a point until it meets them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from random import Random

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.values import Undefined, Unknown, Value, ball, entries, is_zero, magnitude
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import RELATIONS, Node, free_names, walk
from mdlsym.numeric.context import Point
from mdlsym.numeric.critical_points import simplest_near
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler.arrays import can_scale, change_shape, moved
from mdlsym.numeric.sampler.kinds import Kind
from mdlsym.numeric.sampler.newton import Root, find_root

_MOST_UNKNOWNS = 72
_ROUNDING = arb(2) ** -370


class Constraint:
    """A constraint, compiled. ``options`` are the relations of which an "or" needs one."""

    def __init__(self, node: Node, scope: Scope) -> None:
        self.node, self.op, self.names = node, node.op, free_names(node)
        self._scope = scope
        self.options = [Constraint(arg, scope) for arg in node.args] if node.op == "or" else []
        self.truth = compile_tree(node, scope)
        self.on_arrays = any(part.shape for part in walk(node))
        if node.op in RELATIONS:
            gap, is_slope = (
                compile_tree(build.sub(*node.args), scope),
                node.args[0].op == "derivative",
            )
            self.gap: Callable[[Point], Value] = lambda point: gap(
                point, ctx.prec - 20 if is_slope else 64
            )
            self.sides = [compile_tree(side, scope) for side in node.args]

    def holds(self, point: Point) -> bool:
        """Tell whether it holds. An equation between exact real numbers must hold exactly."""
        if self.options:
            return any(option.holds(point) for option in self.options)
        try:
            if self.op != "eq":
                return bool(self.truth(point))
            gap = self.gap(point)
        except (Unknown, Undefined):
            return False
        if isinstance(gap, fmpq) or all(isinstance(point[name], fmpq) for name in self.names):
            return is_zero(gap)
        return all(z.contains(0) and z.rad() < _ROUNDING for z in entries(gap))

    @property
    def can_slide(self) -> bool:
        """Whether it is a bound on more than one number, and so has a boundary to move along."""
        is_bound = self.op in ("lt", "le", "gt", "ge")
        return is_bound and (self.on_arrays or len(self.names) > 1)

    @cached_property
    def boundary(self) -> "Constraint":
        """The equation of the points that lie just inside a bound."""
        inset = build.number(f"{'-' if self.op[0] == 'l' else ''}1/{2**40}")
        return Constraint(build.make("eq", build.sub(*self.node.args), inset), self._scope)

    def lone_symbols(self) -> Iterator[tuple[int, str]]:
        """Yield the side and the name of a symbol that stands alone, and not on the other side."""
        for k, side in enumerate(self.node.args if self.op in RELATIONS else ()):
            if side.op == "symbol" and side.name not in free_names(self.node.args[1 - k]):
                yield k, side.name


def solve(
    equations: Sequence[Constraint],
    point: Point,
    unknowns: Sequence[str],
    kinds: Mapping[str, Kind],
    random: Random,
) -> tuple[Point, Root] | None:
    """Change the unknowns until the equations hold. Arrays stay of their kind."""
    arrays = [name for name in unknowns if isinstance(point[name], acb_mat)]
    scalings = [(name, None) for name in arrays if can_scale(kinds[name])]
    units = [(name, unit) for name in unknowns for unit in _units(kinds[name], point[name])]
    if len(units) > _MOST_UNKNOWNS:
        units = random.sample(units, 8)
    if len(unknowns) == 1 and isinstance(value := point[unknowns[0]], acb) and value.imag != 0:
        scalings = [(unknowns[0], None)]
    # Scaling alone keeps an array's pattern and signs, and meets a norm or a trace.
    for directions in filter(None, (scalings, units)):

        def placed(amounts: list[arb], along: Sequence[tuple[str, Value]] = directions) -> Point:
            return _displaced(point, along, amounts, kinds)

        def system(amounts: list[arb]) -> list[arb]:
            there = placed(amounts)
            gaps = (z for equation in equations for z in entries(equation.gap(there)))
            return [part for z in gaps for part in (z.real, z.imag)]

        if root := find_root(system, len(directions)):
            return _made_exact(placed(root.unknowns), unknowns, equations, kinds), root
    return None


def _units(kind: Kind, value: Value) -> list[Value]:
    """Return changes that span the neighbourhood of a value, at about its scale."""
    phases = [acb(1), acb(0, 1)][: 1 + kind.is_complex]
    if not isinstance(value, acb_mat):
        size = magnitude(value).mid()
        return [phase * (size if size > 1 or 0 < size < 1e-3 else 1) for phase in phases]
    rows, columns = change_shape(kind, value)
    cells = range(rows * columns if rows * columns <= 4000 else 0)
    return [_Cell(rows, columns, cell, phase) for cell, phase in product(cells, phases)]


class _Cell:
    """One entry of a change to an array."""

    def __init__(self, rows: int, columns: int, cell: int, phase: acb) -> None:
        self.shape, self.place, self.phase = (rows, columns), divmod(cell, columns), phase


def _displaced(
    point: Point,
    directions: Sequence[tuple[str, Value]],
    amounts: list[arb],
    kinds: Mapping[str, Kind],
) -> Point:
    result, changes = dict(point), dict[str, acb_mat]()
    for (name, unit), amount in zip(directions, amounts, strict=True):
        if amount.is_zero():
            continue
        if unit is None:
            result[name] = ball(result[name]) * acb(amount.exp())
        elif isinstance(unit, _Cell):
            if name not in changes:
                changes[name] = acb_mat(*unit.shape)
            changes[name][unit.place] += unit.phase * amount
        else:
            result[name] = result[name] + unit * amount
    return result | {name: moved(kinds[name], point[name], c) for name, c in changes.items()}


def _made_exact(
    point: Point,
    unknowns: Sequence[str],
    equations: Sequence[Constraint],
    kinds: Mapping[str, Kind],
) -> Point:
    """Give real unknowns their rational values, if these solve the equations exactly."""
    reals = [n for n in unknowns if isinstance(point[n], acb) and not kinds[n].is_complex]
    with suppress(Unknown, Undefined):
        exact = point | {name: simplest_near(point[name], 10**30) for name in reals}
        if all(is_zero(equation.gap(exact)) for equation in equations):
            return exact
    return point


def rescaled(
    premises: Sequence[Constraint], point: Point, name: str, random: Random
) -> Point | None:
    """Scale one variable until some inequalities hold, and then part of the way back."""

    def scaled(factor: fmpq) -> Point:
        value = point[name]
        return point | {name: value * (factor if isinstance(value, fmpq) else acb(factor))}

    def fits(factor: fmpq) -> bool:
        there = scaled(factor)
        return all(premise.holds(there) for premise in premises)

    for exponent, sign in product((1, 2, 3, 4, 6, 8, 12, 24), (-1, 1)):
        if fits(good := fmpq(2) ** (sign * exponent)):
            bad = fmpq(1)
            for _ in range(random.choice((0, 2, 4, 12))):
                middle = (good + bad) / 2
                good, bad = (middle, bad) if fits(middle) else (good, middle)
            return scaled(good)
    return None
