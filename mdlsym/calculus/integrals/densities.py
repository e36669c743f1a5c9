"""Integrate SymPy expressions exactly against densities of scalar variables.

A law is a density up to a constant, in coordinates that cut its support into products of
half-lines and intervals. There an integrand falls into products of simple atoms, each with a
moment rule and a condition for convergence. Normalising constants come from the same rules.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals import moment_rules
from mdlsym.calculus.integrals.moment_rules import Range, gathered
from mdlsym.calculus.integrals.monomials import MonomialReader
from mdlsym.errors import OutOfReach

MOST_PIECES = 256


class SupportPart(NamedTuple):
    """Part of a support: the variable's value and density element in coordinates, with ranges."""

    value: sp.Expr
    weight: sp.Expr
    ranges: tuple[tuple[sp.Symbol, Range], ...]


class Moment(NamedTuple):
    """An integral, and the relations under which it converges absolutely."""

    value: sp.Expr
    conditions: tuple[sp.Rel, ...]


@dataclass(frozen=True)
class Density:
    """The pieces of a distribution, and what must be positive for it to exist."""

    pieces: tuple[SupportPart, ...]
    positives: tuple[sp.Expr, ...] = ()

    @cached_property
    def mass(self) -> sp.Expr:
        """The integral of the density as it was given."""
        return integral(sp.S.One, {sp.Dummy(): self}).value

    def scaled(self, factor: sp.Expr, shift: sp.Expr = 0) -> "Density":
        pieces = (piece._replace(value=shift + factor * piece.value) for piece in self.pieces)
        return replace(self, pieces=tuple(pieces))

    def standardised(self) -> "Density":
        """Scale to unit power."""
        s = sp.Dummy()
        power = expectation(s * s.conjugate(), {s: self}).value
        return self.scaled(Premises(self.positives).power(power, -sp.S.Half))


def integral(
    integrand: sp.Expr, laws: Mapping[sp.Symbol, Density], positives: Iterable[sp.Expr] = ()
) -> Moment:
    """Integrate against the densities as they were given, without normalising them."""
    if prod(len(law.pieces) for law in laws.values()) > MOST_PIECES:
        raise OutOfReach("the expectation involves too many random variables at once")
    premises = Premises((*(p for law in laws.values() for p in law.positives), *positives))
    total, margins, refusal = sp.S.Zero, set[sp.Expr](), None
    for pieces in product(*map(_with_own_coordinates, laws.values(), range(len(laws)))):
        ranges = dict(bounds for piece in pieces for bounds in piece.ranges)
        values = {symbol: piece.value for symbol, piece in zip(laws, pieces, strict=True)}
        weighted = sp.Mul(*(piece.weight for piece in pieces), integrand, evaluate=False)
        try:
            terms = MonomialReader(ranges, values, premises)(weighted)
            value, needed = moment_rules.integrate(terms, ranges, premises)
        except OutOfReach as error:
            refusal = error  # unless another piece diverges, which settles the matter
            continue
        total, margins = total + value, margins | needed
    margins = {margin for margin in margins if premises.sign(margin) <= 0}
    conditions = _conditions(margins, premises)
    if any(premises.sign(m) < 0 or m == 0 for m in margins):
        return Moment(sp.oo, conditions)
    if refusal:
        raise refusal
    inside = Premises((*premises.positives, *sp.ordered(margins)))
    return Moment(gathered(total, inside), conditions)


def expectation(
    integrand: sp.Expr, laws: Mapping[sp.Symbol, Density], positives: Iterable[sp.Expr] = ()
) -> Moment:
    """Return the mean of a SymPy expression in independent variables with these laws.

    A mean that never exists has the value infinity, and a condition that is false.
    """
    return integral(integrand / sp.prod(law.mass for law in laws.values()), laws, positives)


def vanishes(expr: sp.Expr, symbol: sp.Symbol, law: Density) -> bool:
    """Tell whether an expression reduces to zero inside each piece of a law's support."""
    premises = Premises(law.positives)

    def split(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        return sp.expand_power_exp(premises.power(base, exponent))

    return all(
        factored(coefficient.replace(sp.Pow, split)) == 0
        for piece in law.pieces
        for terms in [MonomialReader(dict(piece.ranges), {symbol: piece.value}, premises)(expr)]
        for coefficient in terms.values()
    )


@lru_cache(maxsize=256)
def _with_own_coordinates(law: Density, place: int) -> tuple[SupportPart, ...]:
    """Rename coordinates, so that variables that share a law stay independent."""
    names = {v: sp.Dummy(**v.assumptions0) for piece in law.pieces for v, _ in piece.ranges}
    return tuple(
        SupportPart(
            value.xreplace(names), weight.xreplace(names), tuple((names[v], b) for v, b in ends)
        )
        for value, weight, ends in law.pieces
    )


def _conditions(margins: Iterable[sp.Expr], premises: Premises) -> tuple[sp.Rel, ...]:
    """Write margins as relations, without factors of known sign or what another implies."""
    reduced = set()
    for margin in margins:
        factors = sp.Mul.make_args(factored(margin))
        core = sp.Mul(*(premises.sign(factor) or factor for factor in factors))
        reduced.add(sp.expand(core))
    slack = {m for m in reduced for other in reduced - {m} if _implies(other, m)}
    relations = []
    for margin in sp.ordered(reduced - slack):
        terms = sp.Add.make_args(margin)
        below = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
        scale, above = (margin + below).as_coeff_Mul()
        if above == 1 or not above:
            scale, rest = below.as_coeff_Mul()
            relations.append(sp.Lt(rest, (margin + below) / (scale or 1), evaluate=False))
        else:
            relations.append(sp.Gt(above, below / scale, evaluate=False))
    return tuple(relations)


def _implies(strong: sp.Expr, weak: sp.Expr) -> bool:
    strong, weak = (m / abs(m.as_ordered_terms()[0].as_coeff_Mul()[0] or 1) for m in (strong, weak))
    return bool((weak - strong).is_positive)
