"""Prove limits and expansions by the exact series of the calculus."""

from contextlib import suppress
from dataclasses import replace

from mdlsym.algebra.facts import Facts
from mdlsym.calculus.derivatives.gradients import differentiate, is_tied
from mdlsym.calculus.series import expansion
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import INFINITY, ZERO, add, div, make, mul, neg, rebuild, sub, substitute
from mdlsym.formula.tree import SCOPED, Node, contains, free_names, operands, walk


def expanded(node: Node, facts: Facts) -> Node:
    """Return a limit or a series, or raise OutOfReach if it needs what the facts do not show."""
    derivation = expansion.expand(node, facts.scope)
    if not derivation.exact or not all(map(facts.shows, derivation.conditions)):
        raise OutOfReach("the expansion rests on conditions that are not declared")
    return derivation.tree


def with_limits_taken(node: Node, facts: Facts) -> Node:
    if node.op == "limit":
        with suppress(OutOfReach):
            return expanded(_with_inner_limit_taken(node, facts), facts)
    return node if node.op in SCOPED else rebuild(node, lambda arg: with_limits_taken(arg, facts))


def _with_inner_limit_taken(outer: Node, facts: Facts) -> Node:
    body, *approach = outer.args
    if body.op != "limit":
        return outer
    inner = expansion.expand(body, facts.scope)
    needs = expansion.lasting(inner.conditions, outer, facts.scope)
    if not inner.exact or not all(map(facts.shows, needs)):
        raise OutOfReach("the inner limit rests on conditions that are not declared")
    return make("limit", inner.tree, *approach, value=outer.value)


def is_one_infinity(relation: Node, facts: Facts) -> bool:
    left, right = relation.args
    return relation.op == "eq" and left == right and left in (INFINITY, neg(INFINITY))


def has_these_terms(relation: Node, facts: Facts) -> bool:
    """Expand the difference of the sides as far as the remainder, and find nothing."""
    left, right = relation.args[:2]
    if right.op == "mul" and right.args[-1].op == "add" and not right.shape:  # a relative error
        left, right = div(left, mul(*right.args[:-1])), right.args[-1]
    *terms, tail = operands(right, "add")
    gap, remainder = sub(left, add(*terms)), expansion.as_scalar(tail)
    if relation.op != "eq" or contains(gap, "order", "little_o"):
        return False
    if remainder.op == "little_o":
        gauge, *approach = remainder.args
        rest = expanded(make("limit", div(gap, gauge), *approach, value=remainder.value), facts)
    elif remainder.op == "order":
        series = expanded(add(gap, tail), facts)
        rest = substitute(series, {part: ZERO for part in walk(series) if part.op == "order"})
    else:
        return False
    return facts.shows(make("eq", rest, ZERO)) and all(
        _has_no_other_root(sub(*bound.args), facts.scope.variables[name].symbol, facts)
        for bound in facts.scope.constraints
        if bound.op == "eq" and is_tied(remainder.args[1].name, facts.scope)
        for name in free_names(bound) & free_names(gap) - {remainder.args[1].name}
    )


def _has_no_other_root(residual: Node, unknown: Node, facts: Facts) -> bool:
    """The calculus weighs every root of a rational equation. Any other must be monotone."""
    moving = [part for part in walk(residual) if part.args and unknown.name in free_names(part)]
    if all(part.op in ("add", "mul", "div") or _is_whole_power(part) for part in moving):
        return True
    bounds = (
        bound
        for bound in facts.scope.constraints
        if bound.op in ("lt", "le", "gt", "ge")
        and (unknown in bound.args or unknown.name not in free_names(bound))
    )
    interval = Facts(replace(facts.scope, constraints=tuple(bounds)))
    return bool(
        interval.is_real(unknown)
        and interval.is_smooth(residual, unknown)
        and interval.sign(differentiate(residual, unknown, interval.scope))
    )


def _is_whole_power(node: Node) -> bool:
    return node.op == "pow" and node.args[1].op == "number" and node.args[1].fraction % 1 == 0
