"""Means of functions of one sum over a family: by the sum's own law, or by its cumulants."""

from __future__ import annotations

from math import comb

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.calculus.moments.families import (
    families_in,
    indices_of,
    lengths,
    members_in,
    own_member,
)
from mdlsym.calculus.moments.statistics import Mean, Rewritten
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scopes import drawn_from, fresh, holds, inside
from mdlsym.calculus.working import Working
from mdlsym.catalogue import LAWS
from mdlsym.formula.build import ONE, ZERO, add, make, power, sub, substitute
from mdlsym.formula.scope import Field, Scope, Variable, random_variables
from mdlsym.formula.templates import about
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk

HIGHEST_MOMENT = 24


def with_totals(body: Node, scope: Scope, working: Working) -> Rewritten | None:
    """Give the sum over a family its own law, if the formula has the family in no other way."""
    for family in families_in(body, scope):
        law, x = family.law, family.symbol
        assert law is not None
        if not (total := LAWS[law.name].total) or family.indices[1:] or own_member(family).shape:
            continue
        (index,), (count,) = family.indices, lengths(family)
        if index.name in free_names(law):
            continue
        whole = make("sum", about(law, total[0], x=own_member(family)), index, ONE, count)
        parameters = (collect(about(law, p, count=count), scope) for p in total[2:])
        s, wider = drawn_from(found := make("law", *parameters, value=total[1]), "suvw", scope)
        result = substitute(collect(body, scope), {collect(whole, scope): s})
        if x.name not in free_names(result):
            working.step(
                "The sum of the members has a law",
                make("and", make("eq", s, whole), make("follows", s, found)),
            )
            return result, wider
    return None


def with_cumulants(body: Node, scope: Scope, mean: Mean, working: Working) -> Rewritten | None:
    """Average a polynomial in one sum of independent terms with one law, whose cumulants add."""
    families = {family.symbol: family for family in families_in(body, scope)}
    parts = walk(body, skip=BINDERS)
    total = next((p for p in parts if p.op == "sum" and families_in(p, scope)), None)
    if total is None or total.shape or body.shape or contains(total.args[0], *BINDERS):
        return None
    term, index, inner = inside(total, scope)
    s, count = fresh(scope, "suvw", avoiding=[body]), add(sub(total.args[3], total.args[2]), ONE)
    members, rest = members_in(term, families), substitute(body, {total: s})
    others = substitute(term, dict.fromkeys((m for m in members if not m.shape), ONE))
    order = degree(rest, {s.name}) or 0
    if (
        order not in range(2, HIGHEST_MOMENT + 1)
        or families_in(rest, scope)
        or random_variables(others, scope)
        or any(indices_of(member) != (index,) for member in members)
        or not holds(make("ge", count, ZERO), scope)
    ):
        return None
    field: Field = "real" if vanishes(make("im", term), inner) else "complex"
    reader = Reader(scope.declaring(Variable(s, field)))
    coefficients = reader.size(rest).split(lambda atom: s.name in free_names(atom.node))
    if any(atom.node != s for powers in coefficients for atom, _ in powers):
        return None
    own = [mean(power(term, k), inner) for k in range(1, order + 1)]
    if any(index.name in free_names(moment) for moment in own):
        return None
    whole = _moments_of_a_sum([reader.field.one, *map(reader.size, own)], reader.size(count))
    result = reader.field.total(c * whole[sum(k for _, k in m)] for m, c in coefficients.items())
    working.step("The cumulants of independent terms add up", total)
    return write_ratio(result), scope


def _moments_of_a_sum(own: list[Ratio], count: Ratio) -> list[Ratio]:
    """Turn the moments of one term into cumulants, multiply these, and turn them back."""
    cumulants, whole, total = list[Ratio](), own[:1], own[0].field.total
    for k in range(1, len(own)):
        earlier = (c * own[k - j] * comb(k - 1, j - 1) for j, c in enumerate(cumulants, 1))
        cumulants.append(own[k] - total(earlier))
        terms = (c * whole[k - j] * comb(k - 1, j - 1) for j, c in enumerate(cumulants, 1))
        whole.append(count * total(terms))
    return whole
