"""Put in the root of a declared linear or quadratic equation."""

from __future__ import annotations

from dataclasses import replace

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.quadratics import degree, zero_like
from mdlsym.calculus.scopes import holds
from mdlsym.calculus.working import Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    neg,
    power,
    sizes,
    sub,
    substitute,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names


def with_roots(tree: Node, scope: Scope, working: Working) -> Node:
    """Replace each symbol that an equation fixes, if it is the equation's only one in the tree.

    Raises
    ------
    OutOfReach
        If the tree is such a symbol, and its equation cannot be solved.
    """
    for equation in (bound for bound in scope.constraints if bound.op == "eq"):
        sized = set[str]().union(
            *(free_names(s) for v in scope.variables.values() for s in v.symbol.shape)
        )
        names = free_names(equation) & free_names(tree) - sized
        if len(names) != 1 or (variable := scope.variables[names.pop()]).law:
            continue
        x = variable.symbol
        if x.shape and tree != x:
            continue
        try:
            root = (_of_a_vector if x.shape else _of_a_scalar)(
                equation, x, scope, inner := working.aside()
            )
        except OutOfReach:
            if tree == x:
                raise
            continue
        working.adopt(inner)
        working.step("Solve the declared equation", make("eq", x, root))
        tree = substitute(tree, {x: root})
        scope = replace(scope, constraints=scope.constraints_without(x.name))
    return tree


def _of_a_vector(equation: Node, x: Node, scope: Scope, working: Working) -> Node:
    gap, free = sub(*equation.args), replace(scope, constraints=scope.constraints_without(x.name))
    if gap.shape == x.shape and sizes(x)[1] == ONE and degree(gap, {x.name}) == 1:
        slope, start = (
            differentiate(gap, x, free),
            collect(substitute(gap, {x: zero_like(x)}), free),
        )
        if vanishes(sub(gap, add(mul(slope, x), start)), free):
            working.assume([make("ne", make("det", slope), ZERO)], free)
            return neg(mul(power(slope, -1), start))
    raise OutOfReach(f"the equation of {x.name} is not a square linear system")


def _of_a_scalar(equation: Node, x: Node, scope: Scope, working: Working) -> Node:
    free = replace(scope, constraints=scope.constraints_without(x.name))
    refusal = OutOfReach(f"the equation of {x.name} is neither linear nor quadratic")
    reader = Reader(free)
    if equation.args[0].shape:
        raise refusal
    (atom,), zero = reader.size(x).atoms, reader.field.zero
    parts = reader.size(sub(*equation.args)).numerator.split(lambda a: x.name in free_names(a.node))
    c, b, a = (parts.pop(powers, zero) for powers in ((), ((atom, 1),), ((atom, 2),)))
    if parts or not (a or b):
        raise refusal
    if not a:
        working.assume([make("ne", write_ratio(b), ZERO)], free)
        return write_ratio(-c / b)
    if holds(make("lt", write_ratio(a), ZERO), free):
        a, b, c = -a, -b, -c
    free = working.assume([make("gt", write_ratio(a), ZERO)], free)
    radical = make("sqrt", write_ratio(b * b - a * c * 4))
    roots = [
        div(add(write_ratio(-b), part), write_ratio(a * 2)) for part in (neg(radical), radical)
    ]
    bounds = [
        bound
        for bound in scope.constraints
        if x in bound.args and bound.op in ("lt", "le", "gt", "ge")
    ]
    possible = [
        k for k in (0, 1) if not any(_excludes(bound, x, k, (a, b, c), free) for bound in bounds)
    ]
    if len(possible) != 1:
        found = "; ".join(map(to_latex, roots))
        raise OutOfReach(f"declare bounds that single out one root {x.name}; found: {found}")
    return roots[possible[0]]


def _excludes(
    bound: Node, x: Node, upper: int, coefficients: tuple[Ratio, ...], scope: Scope
) -> bool:
    """Tell whether a bound rules out a root, by the parabola's value and slope at the bound."""
    is_floor = (bound.op in ("gt", "ge")) == (bound.args[0] == x)
    edge = bound.args[bound.args[0] == x]
    if x.name in free_names(edge) or is_floor == bool(upper):
        return False
    a, b, c = map(write_ratio, coefficients)
    value = collect(add(mul(a, edge, edge), mul(b, edge), c), scope)
    slope = collect(add(mul(TWO, a, edge), b), scope)
    is_between = holds(make("le" if bound.op in ("lt", "gt") else "lt", value, ZERO), scope)
    return is_between or holds(make("gt" if is_floor else "lt", slope, ZERO), scope)
