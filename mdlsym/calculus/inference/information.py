"""Fisher information, Cramer-Rao bounds and divergences, from the declared model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.calculus.derivatives.gradients import differentiate, is_tied
from mdlsym.calculus.inference.models import Observation, marginal_model
from mdlsym.calculus.logarithms import log_of_positives
from mdlsym.calculus.moments.means import mean
from mdlsym.calculus.scopes import assuming, drawn_from, fresh, needs_of, observed
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.templates import about
from mdlsym.formula.tree import Node, free_names

Grid = list[list[Node]]


class _Coordinate(NamedTuple):
    """A parameter, or the conjugate of a complex one. What is estimated moves at ``speed``."""

    parameter: Node
    conjugate: bool = False
    speed: Node = ONE


def _coordinate(quantity: Node, scope: Scope, working: Working) -> _Coordinate:
    """Accept a parameter, or a real function of a single one, such as sigma^2."""
    names = free_names(quantity) & scope.variables.keys()
    if quantity.op in ("symbol", "entry") or quantity.shape or len(names) != 1:
        return _Coordinate(quantity)
    variable = scope.variables[names.pop()]
    if variable.field != "real" or variable.symbol.shape:
        return _Coordinate(quantity)
    speed = differentiate(quantity, variable.symbol, observed(scope, [variable.symbol.name]))
    working.assume([make("ne", speed, ZERO)], scope)
    return _Coordinate(variable.symbol, speed=speed)


def fisher(data: Node, parameters: Sequence[Node], scope: Scope, working: Working) -> Node:
    """Return the information matrix. For a complex parameter z, it is that of the score d/dz*."""
    coordinates = [_coordinate(p, scope, working) for p in parameters]
    return _joined(_information(data, coordinates, scope, working))


def bound(
    data: Node, parameters: Sequence[Node], count: int, scope: Scope, working: Working
) -> Node:
    """Return the Cramer-Rao bound on the first ``count`` parameters, when all are unknown."""
    own = [_coordinate(p, scope, working) for p in parameters]
    mirrors = [_Coordinate(p, True) for p, *_ in own if _declared(p, scope).field == "complex"]
    grid = _information(data, own + mirrors, scope, working)
    for k in reversed(range(len(grid))):
        if k >= count and all(block == zero_like(block) for block in grid[k][:k]):
            grid = [row[:k] for row in grid[:k]]  # it costs nothing not to know this one
            continue
        grid = _swept(grid, k, scope, working)
        if k >= count:
            grid = [row[:k] for row in grid[:k]]
    return _joined(grid)


def _joined(grid: Grid) -> Node:
    blocks = [block for row in grid for block in row]
    return make("block", *blocks, value=len(grid)) if blocks[1:] else blocks[0]


def _swept(grid: Grid, k: int, scope: Scope, working: Working) -> Grid:
    """Take one step of Gauss-Jordan inversion. What remains unswept is a Schur complement."""
    pivot = grid[k][k]
    if pivot == zero_like(pivot):
        raise OutOfReach("the information matrix is singular: the parameters are not identifiable")
    if pivot.shape:
        working.require([make("succ", pivot, zero_like(pivot))], scope)
    else:
        factors = Reader(scope).size(pivot).numerator.factors()[1]
        working.require([make("ne", write_ratio(factor), ZERO) for factor, _ in factors], scope)
    inverse = power(pivot, -1)

    def entry(i: int, j: int) -> Node:
        if i == k:
            return inverse if j == k else mul(inverse, grid[k][j])
        left = mul(grid[i][k], inverse)
        return sub(zero_like(left), left) if j == k else sub(grid[i][j], mul(left, grid[k][j]))

    places = range(len(grid))
    return [[simplified(entry(i, j), scope) for j in places] for i in places]


def _declared(parameter: Node, scope: Scope) -> Variable:
    whole = parameter.args[0] if parameter.op == "entry" else parameter
    variable = scope.variables.get(whole.name) if whole.op == "symbol" else None
    if variable is None or sizes(parameter)[1] != ONE:
        raise OutOfReach(
            "a parameter is a scalar, a vector, or a function of one real scalar, "
            f"which {to_latex(parameter)} is not"
        )
    if variable.field == "integer" or is_tied(whole.name, scope):
        raise OutOfReach(f"the parameter {whole.name} cannot vary freely")
    return variable


def _information(
    data: Node, coordinates: list[_Coordinate], scope: Scope, working: Working
) -> Grid:
    """Return the covariances of the scores, block by block."""
    names = [_declared(c.parameter, scope).symbol.name for c in coordinates]
    model = marginal_model(data, observed(scope, names))
    inner = model.scope
    for end in LAWS[model.law.name].support:
        edge = add(mul(model.gain, about(model.law, end)), model.shift)
        if "oo" not in end and free_names(simplified(edge, inner)) & set(names):
            raise OutOfReach(
                "the support depends on a parameter, so the information is not defined"
            )
    grid: Grid = []
    for i, row in enumerate(coordinates):
        mirrored = [simplified(make("adjoint", grid[j][i]), scope) for j in range(i)]
        blocks = (model.total(_block(model, row, column, working)) for column in coordinates[i:])
        rates = (mul(row.speed, column.speed) for column in coordinates[i:])
        grid.append(
            [*mirrored, *(simplified(div(*x), scope) for x in zip(blocks, rates, strict=True))]
        )
    working.step("The information matrix", _joined(grid))
    return grid


def _block(model: Observation, row: _Coordinate, column: _Coordinate, working: Working) -> Node:
    """Move two parameters along directions u and v, and read off what stands between these."""
    scope, directions = model.scope, []
    for parameter, *_ in (row, column):
        field = _declared(parameter, scope).field
        u = fresh(scope, "uvwz", *parameter.shape)
        scope = scope.declaring(Variable(u, field))
        directions.append(u if u.shape or field == "complex" else ONE)
    value = _product_of_scores(
        replace(model, scope=scope),
        list(zip((row.parameter, column.parameter), directions, strict=True)),
        working,
    )
    for u, conjugate in zip(directions, (not row.conjugate, column.conjugate), strict=True):
        if u != ONE:
            value = differentiate(
                value, u, scope, conjugate and scope.variables[u.name].field == "complex"
            )
    return make("transpose", value) if column.parameter.shape and not row.parameter.shape else value


def _along(node: Node, parameter: Node, direction: Node, scope: Scope) -> Node:
    """Return the derivative of a formula as a parameter moves in a direction."""
    if direction == ONE:
        return differentiate(node, parameter, scope)
    t = fresh(scope, "ts")
    moved = substitute(node, {parameter: add(parameter, mul(t, direction))})
    return substitute(differentiate(moved, t, scope.declaring(Variable(t))), {t: ZERO})


def _product_of_scores(
    model: Observation, moves: list[tuple[Node, Node]], working: Working
) -> Node:
    law, scope = model.law, model.scope
    if law.name in GAUSSIAN and not law.args[2:]:  # the formula of Slepian and Bangs
        (a, b), (c, d) = ([_along(p, *move, scope) for move in moves] for p in law.args)
        weight = power(law.args[1], -1)
        by_mean = make("re", make("trace", mul(make("adjoint", a), weight, b)))
        by_spread = mul(sizes(model.value)[1], make("trace", mul(weight, c, weight, d)))
        total = add(mul(TWO, by_mean), by_spread)
        return simplified(div(total, TWO) if law.name == "N" else total, scope)
    stand_ins: dict[Node, Node] = {}
    if LAWS[law.name].shape == "scalar":  # so that the mean is taken in plain symbols
        for parameter in (p for p in dict.fromkeys(law.args) if p.args and free_names(p)):
            stand_ins[parameter] = fresh(scope, "qrs")
            scope = scope.declaring(Variable(stand_ins[parameter]))
        law = make("law", *(stand_ins.get(p, p) for p in law.args), value=law.name)
        model, scope = replace(model, law=law), assuming(scope, *needs_of(law))
    x, scope = drawn_from(law, "xyz", scope, *model.value.shape)
    y = fresh(scope, "yxz", *x.shape)
    field: Field = "complex" if scope.variables[x.name].field == "complex" else "real"
    known = scope.declaring(Variable(y, field))
    likelihood, back = log_of_positives(model.density(y)), {q: p for p, q in stand_ins.items()}
    scores = []
    for move in moves:
        terms = [_along(likelihood, *move, known)]
        for parameter, q in stand_ins.items():
            speed = fresh(known, "cde")
            known, scope = (s.declaring(Variable(speed)) for s in (known, scope))
            back[speed] = _along(parameter, *move, known)
            terms += [mul(speed, differentiate(likelihood, q, known))] * (back[speed] != ZERO)
        scores.append(add(*terms))
    value = x if (model.shift, model.gain) == (ZERO, ONE) else add(model.shift, mul(model.gain, x))
    result = mean(substitute(mul(*scores), {y: value}), scope, inner := working.aside())
    conditions = [substitute(condition, back) for condition in inner.conditions]
    if any(free_names(c) & {span[0].name for span in model.ranges} for c in conditions):
        raise OutOfReach("whether each member has finite information is not known")
    working.adopt(replace(inner, lines=[], conditions=conditions))
    return substitute(simplified(result, scope), back)


def divergence(first: Node, second: Node, scope: Scope, working: Working) -> Node:
    """Return the Kullback-Leibler divergence of one law from another, in nats."""
    records = [LAWS[law.name] for law in (first, second)]
    shaped = [p.shape for p in first.args if p.shape]
    x, inner = drawn_from(first, "xyz", scope, *(shaped or [()])[0])
    ends = [[about(law, end) for end in LAWS[law.name].support] for law in (first, second)]
    pairs = (
        (ends[1][0], ends[0][0], "-oo" in records[1].support[0]),
        (ends[0][1], ends[1][1], "oo" in records[1].support[1]),
    )
    if records[0].values != records[1].values:
        raise OutOfReach("the two laws are of different kinds of variable")
    working.assume([make("le", a, b) for a, b, is_endless in pairs if not is_endless], scope)
    logs = (log_of_positives(Observation(x, law, inner).density(x)) for law in (first, second))
    gap = sub(*logs)
    working.step(
        "The mean of the logarithm of the ratio of the densities", make("expectation", gap)
    )
    return simplified(mean(gap, inner, working), scope)
