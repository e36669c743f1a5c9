"""Rational functions whose denominators are known beforehand, in FLINT's polynomials.

Each divisor gets a variable for its reciprocal, so no common factor is sought until the end.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import sympy as sp
from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx


class Fractions:
    """Polynomials in some symbols, the reciprocals of some divisors, and spare variables."""

    def __init__(
        self, symbols: Sequence[sp.Symbol], divisors: Sequence[sp.Expr], *, spare: int
    ) -> None:
        self._names, self._divisors = symbols, divisors
        self._fixed = len(symbols) + len(divisors)
        self.ring = fmpz_mpoly_ctx.get(("y", self._fixed + spare))
        generators = list(self.ring.gens())
        self.symbols = generators[: len(symbols)]
        self.reciprocals = generators[len(symbols) : self._fixed]
        self.spare = generators[self._fixed :]

    def by_spare_powers(self, polynomial: fmpz_mpoly) -> dict[tuple[int, ...], fmpz_mpoly]:
        """Collect a polynomial by the exponents of the spare variables."""
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpz]] = defaultdict(dict)
        for powers, weight in polynomial.terms():
            own = (*powers[: self._fixed], *[0] * len(self.spare))
            groups[tuple(map(int, powers[self._fixed :]))][own] = weight
        return {powers: self.ring.from_dict(terms) for powers, terms in groups.items()}

    def factors(self, polynomial: fmpz_mpoly) -> list[sp.Expr]:
        """Factor a polynomial that has no spare variable into SymPy factors, a number first."""
        below = []
        for reciprocal, divisor in zip(self.reciprocals, self._divisors, strict=True):
            terms = sp.Poly(divisor, *self._names).terms()
            clearing = sum(int(c) * prod(map(pow, self.symbols, powers)) for powers, c in terms)
            cleared, degree = self.ring.constant(0), -1
            while polynomial:  # Horner's rule, from the lowest power of the reciprocal
                polynomial, lowest = divmod(polynomial, reciprocal)
                cleared, degree = cleared * clearing + lowest, degree + 1
            polynomial = cleared
            below.append(divisor ** -max(degree, 0))
        number, parts = polynomial.factor()
        above = [self._to_sympy(part) ** int(power) for part, power in parts]
        return [sp.Integer(int(number)), *above, *below]

    def _to_sympy(self, polynomial: fmpz_mpoly) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(int(weight), *map(pow, self._names, map(int, powers)))
                for powers, weight in polynomial.terms()
            )
        )
