"""Exact arithmetic on series in a small positive h, with coefficients that may be matrices.

A term is a coefficient times a *scale*, such as h^(1/2), h^a or exp(-1/h^2). The coefficient may
hold l = ln(1/h) and bounded waves. An error is a scale that bounds all that was left out, but for
powers of l.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.budget import spend
from mdlsym.errors import OutOfReach

Growth = tuple[Fraction, int]
"""The exponents (k, j) of h^-k l^j."""

LOGARITHM: Growth = (Fraction(0), 1)


class TooFewTerms(OutOfReach):
    """Too few terms were kept to go on."""


class Scale(NamedTuple):
    """h^power times the exponential of a sum of real multiples of growing terms."""

    power: Fraction = Fraction(0)
    exponent: frozenset[tuple[Growth, Ratio]] = frozenset()

    def times(self, other: Scale) -> Scale:
        if not (self.exponent and other.exponent):
            return Scale(self.power + other.power, self.exponent or other.exponent)
        return scale(self.power + other.power, (*self.exponent, *other.exponent))

    def raised(self, k: Fraction | int) -> Scale:
        return scale(self.power * k, ((growth, c * k) for growth, c in self.exponent))


def scale(power: Fraction, terms: Iterable[tuple[Growth, Ratio]]) -> Scale:
    """Build a scale, with each numerical power of h in ``power``."""
    total: dict[Growth, Ratio] = {}
    for growth, c in terms:
        total[growth] = total[growth] + c if growth in total else c
    if LOGARITHM in total and (c := total[LOGARITHM]).bottom.is_one():
        whole = sum((value for powers, value in c.terms() if not powers), Fraction(0))
        power, total[LOGARITHM] = power - whole, c - whole
    return Scale(power, frozenset((growth, c) for growth, c in total.items() if c))


UNIT = Scale()


class Ranking:
    """Compares scales, as far as the signs of their parameters are known."""

    def __init__(self, sign: Callable[[Ratio], int]) -> None:
        self._sign, self._known = sign, dict[Scale, int | None]()

    def __call__(self, a: Scale, b: Scale) -> int | None:
        """Return 1 if a outgrows b, -1 if b outgrows a, 0 if they are equal, or else None."""
        if a.exponent == b.exponent:
            return (a.power < b.power) - (a.power > b.power)
        quotient = a.times(b.raised(-1))
        if quotient not in self._known:
            growth, c = max(quotient.exponent, key=lambda term: term[0])
            self._known[quotient] = self._sign(c - quotient.power * (growth == LOGARITHM)) or None
        return self._known[quotient]

    def largest(self, scales: Iterable[Scale]) -> tuple[Scale, ...]:
        kept: list[Scale] = []
        for candidate in dict.fromkeys(scales):
            if not any(self(other, candidate) == 1 for other in kept):
                kept = [other for other in kept if self(candidate, other) != 1] + [candidate]
        return tuple(kept)

    def hides(self, errors: Iterable[Scale], term: Scale) -> bool:
        return any(self(error, term) in (0, 1) for error in errors)


@dataclass(frozen=True, eq=False)
class Series:
    """Terms and errors. ``zero`` gives the shape of the coefficients."""

    rank: Ranking
    zero: Form
    terms: dict[Scale, Form]
    errors: tuple[Scale, ...] = ()

    def like(
        self,
        terms: Iterable[tuple[Scale, Form]],
        errors: Iterable[Scale] = (),
        zero: Form | None = None,
    ) -> Series:
        """Gather terms, and drop those that an error hides."""
        zero, errors = self.zero if zero is None else zero, self.rank.largest(errors)
        groups: dict[Scale, list[Form]] = {}
        for size, c in terms:
            groups.setdefault(size, []).append(c)
        kept = ((s, zero.total(cs)) for s, cs in groups.items() if not self.rank.hides(errors, s))
        return Series(self.rank, zero, {size: c for size, c in kept if c}, errors)

    @property
    def scales(self) -> tuple[Scale, ...]:
        """The largest scales among the terms and the errors."""
        return self.rank.largest((*self.terms, *self.errors))

    def __add__(self, other: Series) -> Series:
        return self.like([*self.terms.items(), *other.terms.items()], self.errors + other.errors)

    def mapped(self, linear: Callable[[Form], Form]) -> Series:
        terms = ((size, linear(c)) for size, c in self.terms.items())
        return self.like(terms, self.errors, linear(self.zero))

    def shifted(self, factor: Scale) -> Series:
        terms = ((size.times(factor), c) for size, c in self.terms.items())
        return self.like(terms, (error.times(factor) for error in self.errors))

    def times(
        self, other: Series, product: Callable[[Form, Form], Form] = Form.__matmul__
    ) -> Series:
        spend(50 * len(self.terms) * len(other.terms))
        pairs = ((self.errors, other.scales), (other.errors, self.scales))
        errors = self.rank.largest(e.times(s) for bad, sizes in pairs for e in bad for s in sizes)
        terms = (
            (size, product(a, b))
            for left, a in self.terms.items()
            for right, b in other.terms.items()
            if not self.rank.hides(errors, size := left.times(right))
        )
        return self.like(terms, errors, product(self.zero, other.zero))

    def leading(self) -> tuple[Scale, Form, Series]:
        """Return the largest scale, its coefficient, and the rest divided by that scale."""
        sizes = self.scales
        if len(sizes) > 1:
            raise OutOfReach("it is not known which of two terms is the larger; declare more")
        if not sizes:
            raise OutOfReach("the expression divides by zero, or takes its logarithm")
        if sizes[0] not in self.terms:
            raise TooFewTerms("the leading terms cancel, as far as they were computed")
        rest = self.like((term for term in self.terms.items() if term[0] != sizes[0]), self.errors)
        return sizes[0], self.terms[sizes[0]], rest.shifted(sizes[0].raised(-1))

    def parts(self) -> tuple[dict[Scale, Form], Form, Series]:
        """Return the terms that grow, the coefficient of scale 1, and the part that vanishes."""
        ranks = {size: self.rank(size, UNIT) for size in (*self.terms, *self.errors)}
        if None in ranks.values():
            raise OutOfReach("it is not known whether a term grows or vanishes; declare more")
        if any(ranks[error] != -1 for error in self.errors):
            raise TooFewTerms("the terms that were computed leave an error that does not vanish")
        large = {size: c for size, c in self.terms.items() if ranks[size] == 1}
        small = (term for term in self.terms.items() if ranks[term[0]] == -1)
        return large, self.terms.get(UNIT, self.zero), self.like(small, self.errors)

    def composed(self, coefficients: Sequence[Ratio]) -> Series:
        """Put this vanishing series into a power series, of which these are the first terms."""
        one = self.zero.algebra.identity(self.zero.rows)
        errors = [size.raised(len(coefficients)) for size in self.scales]
        total, power = self.like([], errors), self.like([(UNIT, one)], errors)
        for k, c in enumerate(coefficients):
            if k:
                power = power.times(self) + self.like([], errors)
            if c:
                total += power.like(((s, a * c) for s, a in power.terms.items()), power.errors)
        return total
