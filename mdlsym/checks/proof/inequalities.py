"""Prove relations from the sign of the gap between the sides, or of its slope."""

from dataclasses import replace

import sympy as sp

from mdlsym.algebra.normal import collect
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.series import expansion
from mdlsym.checks.proof.identities import is_zero
from mdlsym.checks.proof.intervals import ends, has_sign
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import BINDERS, Node, free_names, operation, walk

_SMOOTH = "number symbol add mul exp sin cos sinh cosh tanh atan asinh erf erfc Q"


def _gap(relation: Node) -> Node:
    return build.sub(*(relation.args[::-1] if relation.op in ("lt", "le") else relation.args))


def _is_scalar(node: Node) -> bool:
    return not any(part.shape or part.op in BINDERS for part in walk(node))


def by_signs(relation: Node, scope: Scope) -> bool:
    gap, strict = _gap(relation), relation.op in ("lt", "gt", "ne")
    if relation.op.startswith("succ") or gap.shape:
        return False
    if not _is_scalar(gap):
        gap = collect(gap, scope)
    if relation.op == "ne" and _is_scalar(gap) and has_sign(build.neg(gap), scope, strict=True):
        return True
    return _is_scalar(gap) and has_sign(gap, scope, strict=strict)


def is_smooth(node: Node, variable: Node, scope: Scope) -> bool:
    """Prove that a real function has all derivatives throughout the domain."""

    def is_positive(part: Node) -> bool:
        return has_sign(part, scope, strict=True)

    def is_regular(part: Node) -> bool:
        if variable.name not in free_names(part):
            return bool(to_sympy(part, scope).is_real)
        match part.op:
            case "div":
                inside = is_positive(part.args[1]) or is_positive(build.neg(part.args[1]))
            case "pow" if (k := part.args[1]).op == "number" and k.fraction.denominator == 1:
                inside = k.fraction >= 0 or is_positive(build.power(part.args[0], 2))
            case "expint" if variable.name not in free_names(part.args[0]):
                inside = is_positive(part.args[1])
            case "pow" | "log" | "sqrt":
                inside = is_positive(part.args[0])
            case "asin" | "acos" | "atanh":
                inside = is_positive(build.sub(build.ONE, build.power(part.args[0], 2)))
            case op:
                inside = op in _SMOOTH.split()
        return inside and all(map(is_regular, part.args))

    return is_regular(node)


def _real_variables(relation: Node, scope: Scope) -> list[Node]:
    """Return the variables along which a slope could show a relation."""
    gap = _gap(relation)
    if not _is_scalar(gap) or relation.op not in ("eq", "lt", "le", "gt", "ge"):
        return []
    variables = (scope.variables[name] for name in sorted(free_names(gap)))
    return [variable.symbol for variable in variables if variable.field == "real"]


def by_slope(relation: Node, scope: Scope) -> bool:
    """Argue along one real variable, from a point of its interval."""
    gap = _gap(relation)
    for variable in _real_variables(relation, scope):
        symbol = to_sympy(variable, scope)
        others = {to_sympy(v.symbol, scope) for v in scope.variables.values()} - {symbol}
        low, high = ends(symbol, scope, others)
        # The argument runs over a whole interval, whatever else the constraints cut out of it.
        kept = scope.constraints_without(variable.name)
        for anchor in dict.fromkeys(
            [*(end.value for end in (low, high) if end), sp.S.Zero, sp.S.One]
        ):
            place = from_sympy(anchor)[0]
            sides = []
            for direction, end, far, near in ((1, high, "l", "g"), (-1, low, "g", "l")):
                if end and end.value == anchor:
                    continue
                bounds = [make(operation(near + "e"), variable, place)]
                bounds += (
                    [make(operation(far + "te"[end.closed]), variable, from_sympy(end.value)[0])]
                    if end
                    else []
                )
                sides.append((direction, replace(scope, constraints=(*kept, *bounds))))
            excluded = any(end and end.value == anchor and not end.closed for end in (low, high))
            if sides and all(
                _side_holds(relation.op, gap, variable, place, *side, excluded) for side in sides
            ):
                return True
    return False


def from_infinity(relation: Node, scope: Scope) -> bool:
    """Argue along a half-line from its far end, as for a bound on a tail."""
    gap = _gap(relation)
    for variable in _real_variables(relation, scope):
        low, _ = ends(to_sympy(variable, scope), scope, set())
        if not low or not low.value.is_number:
            continue
        bound = make("ge" if low.closed else "gt", variable, from_sympy(low.value)[0])
        kept = scope.constraints_without(variable.name)
        ray = replace(scope, constraints=(*kept, bound))
        if not is_smooth(gap, variable, ray):
            continue
        fall = build.neg(differentiate(gap, variable, ray))
        if relation.op == "eq":
            if is_zero(fall, ray) and is_zero(at_infinity(gap, variable, ray), ray):
                return True
        elif has_sign(fall, ray, strict=relation.op in ("lt", "gt")) and has_sign(
            at_infinity(gap, variable, ray), ray, strict=False
        ):
            return True
    return False


def plain_limit(node: Node, scope: Scope) -> Node:
    derivation = expansion.expand(node, scope)
    if derivation.conditions or build.INFINITY in walk(derivation.tree):
        raise OutOfReach("the limit is not a plain value")
    return derivation.tree


def at_infinity(node: Node, variable: Node, scope: Scope) -> Node:
    return plain_limit(make("limit", node, variable, build.INFINITY, value=""), scope)


def _side_holds(
    op: str, gap: Node, variable: Node, anchor: Node, direction: int, scope: Scope, excluded: bool
) -> bool:
    """Show the relation from the anchor on, differentiating up to four times."""
    if not is_smooth(gap, variable, scope):
        return False
    bound = make("gt" if direction > 0 else "lt", variable, anchor)
    beyond = replace(
        scope, constraints=(*(c for c in scope.constraints if c.args != bound.args), bound)
    )
    strict = op in ("lt", "gt")
    for order in range(4):
        start = build.substitute(gap, {variable: anchor})
        gap = build.mul(build.number(direction), differentiate(gap, variable, scope))
        if op == "eq":
            return is_zero(start, scope) and is_zero(gap, scope)
        if not has_sign(start, scope, strict=strict and not order and not excluded):
            return False
        if has_sign(gap, beyond, strict=strict):
            return True
    return False
