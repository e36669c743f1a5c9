"""Prove that a real ratio is positive or nonnegative, from the bounds that its algebra knows.

Each rule reduces a goal to simpler ones by an exact identity, such as P = q g + r for a known
g >= 0. The rules are tried to a growing depth, until a fixed number of goals has been looked at.
A goal holds if it does wherever its denominator is not zero.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING

from flint import fmpq, fmpq_poly

from mdlsym.algebra.scalars.ratios import Atom, Bound, Ratio, Sign
from mdlsym.budget import spend

if TYPE_CHECKING:
    from mdlsym.algebra.matrices.forms import Algebra

GLANCE, EFFORT = 20, 300
"""How many goals are looked at in passing, as while reading, and for a question of its own."""
_MOST_TERMS, _DEEPEST = 400, 12

Goal = tuple[Ratio, bool]
"""A real value, and whether it must be positive rather than nonnegative."""
Reduction = tuple[list[Goal], Hashable]
"""Goals that together suffice, and the atom or bound that they have used up, if any."""


def sign(algebra: Algebra, value: Ratio) -> Sign:
    """Show at a glance that a ratio is positive or nonnegative."""
    if not is_positive(algebra, value, strict=False):
        return Sign.UNKNOWN
    return Sign.POSITIVE if is_positive(algebra, value, strict=True) else Sign.NONNEGATIVE


def is_positive(algebra: Algebra, value: Ratio, *, strict: bool, effort: int = GLANCE) -> bool:
    """Prove that a ratio is real, and positive or else nonnegative."""
    if termwise_sign(value) > strict:
        return True
    if value.constant is not None or len(value.top) > _MOST_TERMS:
        return False
    key = (value, strict, effort, len(algebra.bounds), len(algebra.nonzero))
    if key not in algebra.signs:
        algebra.signs[key] = False  # reading a bound may ask the same question
        algebra.signs[key] = value == value.conjugate() and _SignSearch(algebra, effort)(
            value, strict
        )
    return algebra.signs[key]


def termwise_sign(value: Ratio) -> Sign:
    """Read a sign off the terms above and below the line."""
    if not value.bottom.is_one() and not termwise_sign(value.denominator):
        return Sign.UNKNOWN
    best = Sign.NONNEGATIVE
    for powers, coefficient in value.terms():
        if coefficient < 0:
            return Sign.UNKNOWN
        for atom, k in powers:
            if atom.conjugate and (atom.conjugate().atom, k) not in powers:
                return Sign.UNKNOWN
            if k % 2 and not (atom.sign or atom.conjugate):
                return Sign.UNKNOWN
        if all(atom.sign == Sign.POSITIVE or atom.is_nonzero for atom, _ in powers):
            best = Sign.POSITIVE
    return best


def divides_a_nonzero(algebra: Algebra, factor: Ratio) -> bool:
    """Tell whether a polynomial is a factor of something that is known not to vanish."""
    known = (*algebra.nonzero, *(b.value for b in algebra.bounds if b.sign == Sign.POSITIVE))
    return any(value and not value.numerator.modulo(factor) for value in known)


class _SignSearch:
    def __init__(self, algebra: Algebra, effort: int) -> None:
        self.algebra, self.is_glance = algebra, effort <= GLANCE
        self.last = algebra.goals_seen + effort  # searches within this one count too
        self.proved: set[Goal] = set()
        self.failed: dict[tuple[Goal, frozenset[Hashable]], int] = {}
        self.was_cut_short = False

    def __call__(self, value: Ratio, strict: bool) -> bool:
        for depth in range(1, _DEEPEST):
            self.was_cut_short = False
            if self.shows((value, strict), frozenset(), depth):
                return True
            if not self.was_cut_short or self.algebra.goals_seen >= self.last:
                break
        return False

    def shows(self, goal: Goal, used: frozenset[Hashable], depth: int) -> bool:
        value, strict = goal = _primitive(goal[0]), goal[1]
        if termwise_sign(value) > strict:
            return True
        if value.constant is not None or len(value.top) > _MOST_TERMS:
            return False
        if goal in self.proved:
            return True
        if sign := self.algebra.numeric_sign(value):
            return sign > 0
        if self.algebra.goals_seen >= self.last or self.is_false(goal):
            return False
        for atom in value.atoms:
            self.algebra.study(atom)
        if termwise_sign(value) > strict:
            return True
        if depth <= self.failed.get((goal, used), 0):
            self.was_cut_short |= not depth or self.failed[goal, used] < _DEEPEST
            return False
        self.algebra.goals_seen += 1
        spend(2000 + 200 * len(value.top))
        self.failed[goal, used] = _DEEPEST
        earlier, self.was_cut_short = self.was_cut_short, False
        for goals, spent in self.reductions(value, strict, used):
            if any(part[0].constant is None and self.is_false(part) for part in goals):
                continue
            if all(self.shows(part, used | {spent} - {None}, depth - 1) for part in goals):
                self.proved.add(goal)
                self.was_cut_short = earlier
                return True
        if self.was_cut_short:
            self.failed[goal, used] = depth
        self.was_cut_short |= earlier
        return False

    def is_false(self, goal: Goal) -> bool:
        value, strict = _primitive(goal[0]), goal[1]
        if value not in self.algebra.signs:
            spend(100 + 30 * len(value.top))
            self.algebra.signs[value] = self.algebra.spot_checks.refute(value)
        return self.algebra.signs[value] or termwise_sign(-value) > (not strict)

    def reductions(self, p: Ratio, strict: bool, used: frozenset[Hashable]) -> Iterator[Reduction]:
        algebra = self.algebra
        yield from ((goals, None) for goals in self.by_factors(p, strict))
        if p.bottom.is_one():
            atoms = [atom for atom in reversed(p.atoms) if not atom.conjugate]
            bounds = [b for b in algebra.bounds if b not in used and used.isdisjoint(b.atoms)]
            yield from _by_multiples(p, strict, bounds)
            yield from ((goals, None) for goals in algebra.reductions(p, strict, self.is_glance))
            for atom in atoms:
                own = [b for b in bounds if atom in b.atoms]
                yield from ((goals, atom) for goals in self.eliminating(atom, p, strict, own))
        if any(atom.conjugate for atom in p.atoms):
            yield [(algebra.in_real_atoms(p), strict)], None

    def by_factors(self, p: Ratio, strict: bool) -> Iterator[list[Goal]]:
        """Take off one real factor, above or below the line."""
        _, factors = p.factors()
        if len(factors) == 1 and factors[0][1] == 1:
            return
        for factor, k in sorted(factors, key=lambda f: (f[1] > 0, len(f[0].top))):
            if factor != factor.conjugate():
                continue
            rest, needed = p / factor**k, strict and k > 0
            needed = needed and not divides_a_nonzero(self.algebra, factor)
            if k % 2 == 0 and not needed:
                yield [(rest, strict)]
                return
            for turn in (1, -1):
                yield [(factor * turn, needed), (rest * turn ** (k % 2), strict)]
            if k > 0:
                return
            yield [(p * factor ** (1 - k), strict)]

    def eliminating(
        self, atom: Atom, p: Ratio, strict: bool, bounds: list[Bound]
    ) -> Iterator[list[Goal]]:
        x, terms = p.field.of(atom), p.coefficients(atom)
        square = p.field.squares.get(atom)
        if square is not None and len(terms) == 2:
            a, b = terms
            yield [(a, False), (a * a - b * b * square, strict)]
            if atom.sign:
                yield [(b, False), (b * b * square - a * a, strict)]
        ends: dict[bool, list[tuple[Ratio, bool]]] = {True: [], False: []}
        for bound in [*bounds, *[Bound(x, atom.sign)] * bool(atom.sign)]:
            divisor, is_strict = bound.value.coefficients(atom), bound.sign == Sign.POSITIVE
            rises = termwise_sign(divisor[-1]) == Sign.POSITIVE
            if not rises and termwise_sign(-divisor[-1]) != Sign.POSITIVE:
                continue
            if len(divisor) <= len(terms):
                quotient, rest = _divided(terms, divisor, x)
                yield [(rest, strict), *[(quotient, False)] * (not bound.is_equation)]
                if strict and is_strict:
                    yield [(rest, False), (quotient, True)]
            if len(divisor) == 2:
                ends[rises].append((-divisor[0] / divisor[1], is_strict))
            elif len(divisor) == 3 and len(terms) == 2 and not rises:  # x is near a centre
                centre = divisor[1] / divisor[2] * Fraction(-1, 2)
                a, b = _value(terms, centre), terms[1]
                margin = a * a + b * b * _value(divisor, centre) / divisor[2]
                yield [(a, strict), (margin, strict and not is_strict)]
        for (low, above), (high, below) in product(ends[True], ends[False]):
            bulge, _ = _divided(terms, [-low * high, low + high, -p.field.one], x)
            for first, last in {(strict, strict), (strict, strict and not below)} | {
                (strict and not above, strict)
            }:
                yield [(_value(terms, low), first), (_value(terms, high), last), (bulge, False)]
        if len(terms) == 3:
            c, b, a = terms
            yield [(a, False), (c, False), (a * c * 4 - b * b, strict)]
        if len(terms) > 2 and p.atoms == [atom] and _has_no_root(terms, ends[True], ends[False]):
            yield []


def _primitive(value: Ratio) -> Ratio:
    """Drop the factors that are evidently positive, so that equal goals look alike."""
    if not value or not (value.bottom.is_one() or termwise_sign(value.denominator)):
        return value
    common = value.common_factor
    positive = ((a, k) for a, k in common if a.sign == Sign.POSITIVE)
    return value.numerator / (value.field.monomial(positive) * value.content)


def _by_multiples(p: Ratio, strict: bool, bounds: list[Bound]) -> Iterator[Reduction]:
    """Subtract a multiple of a bound that cancels a term."""
    atoms, terms = set(p.atoms), dict(p.terms())
    for bound in (b for b in bounds if len(atoms.intersection(b.atoms)) > (len(b.atoms) > 1)):
        shares = {terms[m] / c for m, c in bound.value.terms() if m and m in terms}
        factors = [p.field.number(q) for q in sorted(shares) if q > 0 or bound.is_equation]
        exact = (p - p.modulo(bound.value)) / bound.value
        is_real = exact.bottom.is_one() and exact.constant is None and exact == exact.conjugate()
        for q in factors + [exact] * is_real:
            rest = p - q * bound.value
            yield [(rest, strict), *[(q, False)] * (not bound.is_equation)], bound
            if strict and bound.sign == Sign.POSITIVE:
                yield [(rest, False), (q, True)], bound


def _value(terms: list[Ratio], x: Ratio) -> Ratio:
    total = x.field.zero
    for term in reversed(terms):
        total = total * x + term
    return total


def _divided(terms: list[Ratio], divisor: list[Ratio], x: Ratio) -> tuple[Ratio, Ratio]:
    """Divide polynomials in x, given by their coefficients, to a quotient and a remainder."""
    rest, quotient = list(terms), list[Ratio]()
    while len(rest) >= len(divisor):
        quotient.insert(0, rest.pop() / divisor[-1])
        for k, coefficient in enumerate(divisor[:-1], len(rest) + 1 - len(divisor)):
            rest[k] -= quotient[0] * coefficient
    return _value(quotient, x), _value(rest, x)


def _has_no_root(terms: list[Ratio], lows: list[Goal], highs: list[Goal]) -> bool:
    """Isolate the roots of a polynomial in one atom, to show it positive between numeric ends."""

    def numbers(values: list[Ratio]) -> list[fmpq]:
        found = (value.constant for value in values)
        return [fmpq(c.numerator, c.denominator) for c in found if c is not None]

    polynomial = fmpq_poly(numbers(terms))
    low, high = (numbers([end for end, _ in ends]) for ends in (lows, highs))
    inside = max(low) if low else min(high, default=0)
    return bool(polynomial(inside) > 0) and all(
        not root.imag.contains(0)
        or any(root.real < end for end in low)
        or any(root.real > end for end in high)
        for root, _ in polynomial.complex_roots()
    )
