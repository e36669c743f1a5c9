"""Put in the root of a declared linear or quadratic equation."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scopes import holds
from mdlsym.calculus.working import Working
from mdlsym.errors import InputError, OutOfReach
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
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names


def with_roots(tree: Node, scope: Scope, working: Working) -> tuple[Node, dict[str, OutOfReach]]:
    """Replace each symbol that an equation fixes, and say why any such symbol is left.

    An equation fixes the only one of its symbols that the tree has. A root is put into the other
    equations too, so that a linear system is solved by elimination.
    """
    sized = set[str]().union(
        *(free_names(s) for v in scope.variables.values() for s in v.symbol.shape)
    )
    pending, obstacles = [bound for bound in scope.constraints if bound.op == "eq"], {}
    while pending:
        choices = [(eq, free_names(eq) & free_names(tree) - sized) for eq in pending]
        is_system = len(set[str]().union(*map(free_names, pending))) == len(pending)
        choices = [(eq, names) for eq, names in choices if names and (is_system or len(names) == 1)]
        if not choices:
            break
        equation, names = choices[0]
        pending.remove(equation)
        x = scope.variables[min(names)].symbol
        if x.shape and tree != x:
            continue
        try:
            root = working.first(
                partial(_of_a_vector if x.shape else _of_a_scalar, equation, x, scope)
            )
        except OutOfReach as obstacle:
            obstacles[x.name] = obstacle
            continue
        working.step("Solve the declared equation", make("eq", x, root))
        others = (bound for bound in scope.constraints if bound != equation)
        bounds = [substitute(bound, {x: root}) for bound in others]
        facts = Facts(replace(scope, constraints=scope.constraints_without(x.name)))
        if any(facts.holds(bound) is False for bound in bounds if bound not in scope.constraints):
            raise InputError(f"the root {x.name} = {to_latex(root)} breaks another declaration")
        tree, scope = substitute(tree, {x: root}), replace(scope, constraints=tuple(bounds))
        pending = [substitute(other, {x: root}) for other in pending]
    return tree, obstacles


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
