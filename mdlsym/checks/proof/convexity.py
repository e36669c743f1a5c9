"""Bound means by Jensen's inequality, whether or not they have closed forms."""

from collections.abc import Iterator
from contextlib import suppress

from mdlsym.algebra.facts import Facts
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.resolution import resolve
from mdlsym.calculus.scopes import fresh
from mdlsym.checks.proof.expansions import expanded
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, ZERO, div, make, substitute
from mdlsym.formula.scope import random_variables
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import SCOPED, Node, Op, contains, walk


def by_jensen(relation: Node, facts: Facts) -> bool:
    """Replace each mean by an unknown on one side of a bound, or else by its closed form."""
    table, known = {}, facts
    for mean in dict.fromkeys(x for x in walk(relation, skip=SCOPED) if x.op == "expectation"):
        if mean.shape or mean.value or contains(mean.args[0], *SCOPED - {"sum", "array"}, "given"):
            return False
        value, bounds = _closed(mean, facts), list(_bounds(mean.args[0], facts))
        if not (value or any(_is_integrable(mean.args[0], op, facts) for op, _ in bounds)):
            return False
        if value and not bounds:
            table[mean] = value
        else:
            table[mean] = unknown = fresh(known.scope, "mM", avoiding=[relation])
            bounded = (make(op, unknown, bound) for op, bound in bounds)
            known = known.declaring(unknown, "real").given(*bounded)
    relaxed = substitute(relation, table)
    return bool(table and known.is_defined(relaxed) and known.shows(relaxed))


def _closed(mean: Node, facts: Facts) -> Node | None:
    with suppress(OutOfReach):
        derivation = resolve(mean, facts.scope)
        if all(map(facts.shows, derivation.conditions)) and facts.is_defined(derivation.tree):
            return derivation.tree
    return None


def _is_integrable(body: Node, side: Op, facts: Facts) -> bool:
    """A tangent bounds the function on one side, and a number must on the other."""
    return facts.shows(make("ge", body, ZERO) if side == "le" else make("le", body, ONE))


def _bounds(body: Node, facts: Facts) -> Iterator[tuple[Op, Node]]:
    """Write the body as f(u) with f concave or convex, and yield the bound f(E[u])."""
    t = fresh(facts.scope, "tT", avoiding=[body])
    for u in dict.fromkeys(part for part in walk(body, skip=SCOPED) if part != body):
        if u.shape or not random_variables(u, facts.scope):
            continue
        f = substitute(body, {u: t})
        if random_variables(f, facts.scope) or contains(f, *SCOPED):
            continue
        if u.op == "det" and _is_multiple_of_logarithm(f, t, facts):
            matrix = u.args[0]
            if facts.shows(make("succ", matrix, ZERO)) and (
                centre := _closed(make("expectation", matrix), facts)
            ):
                yield "le", substitute(f, {t: make("det", centre)})
            continue
        if (side := _curvature(f, t, u, facts)) and (
            centre := _closed(make("expectation", u), facts)
        ):
            yield side, substitute(f, {t: centre})
        if side == "le" and facts.shows(make("ge", u, ZERO)):  # it may be convex in 1/u
            turned = substitute(f, {t: div(ONE, t)})
            if _bend(turned, t, facts.declaring(t, "real").given(make("gt", t, ZERO))) == "ge" and (
                centre := _closed(make("expectation", div(ONE, u)), facts)
            ):
                yield "ge", substitute(turned, {t: centre})


def _is_multiple_of_logarithm(f: Node, t: Node, facts: Facts) -> bool:
    known = facts.declaring(t, "real").given(make("gt", t, ZERO))
    scale = substitute(f, {t: fill("E")})
    return known.shows(fill("c >= 0 and f == c*log(t)", c=scale, f=f, t=t))


def _curvature(f: Node, t: Node, u: Node, facts: Facts) -> Op | None:
    """Tell on which side of its tangents f lies, on the line or half-line that holds u."""
    if not (facts.is_real(u) and facts.is_defined(u)):
        return None
    known = facts.declaring(t, "real")
    with suppress(OutOfReach):
        if facts.shows(make("ge", u, ZERO)):
            known = known.given(make("gt", t, ZERO))
            if not facts.shows(make("gt", u, ZERO)):
                at_zero, near = substitute(f, {t: ZERO}), make("limit", f, t, ZERO, value="+")
                is_continuous = make("eq", at_zero, expanded(near, known))
                if not (facts.is_defined(is_continuous) and facts.shows(is_continuous)):
                    return None
        return _bend(f, t, known)
    return None


def _bend(f: Node, t: Node, facts: Facts) -> Op | None:
    if not (facts.is_real(f) and facts.is_defined(f) and facts.is_smooth(f, t)):
        return None
    bend = differentiate(differentiate(f, t, facts.scope), t, facts.scope)
    sides: tuple[Op, ...] = ("le", "ge")
    return next((side for side in sides if facts.shows(make(side, bend, ZERO))), None)
