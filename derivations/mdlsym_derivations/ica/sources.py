"""Means of polynomials in independent sources and their scores, in terms of named moments.

Each source has mean zero and unit power, and a density that may be integrated by parts.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from mdlsym.calculus.derivatives import wirtinger
from mdlsym_derivations.ica.moments import CURVATURES, INTEGRANDS, named_partial


@dataclass(frozen=True)
class SourceMoments:
    """Source number ``index``. A ``symmetric`` one has real moments, as has a ``real`` one."""

    index: str
    real: bool = False
    symmetric: bool = True

    @property
    def s(self) -> sp.Expr:
        return self._symbol("s", self.real)

    def partial(self, m: int, n: int) -> sp.Expr:
        """The conjugate score, differentiated m times by s and n times by its conjugate."""
        if self.real and m + n == 0:
            return self._symbol("varphi", True)
        return named_partial(m, n, self.index)

    def moment(self, name: str) -> sp.Expr:
        return self._symbol(name, self.real or self.symmetric)

    def mean(self, monomial: sp.Expr) -> sp.Expr:
        """Return the mean of a product of this source's symbols, by name if it has one."""
        if monomial in self._known:
            return self._known[monomial]
        if monomial.conjugate() in self._known:
            return self._known[monomial.conjugate()].conjugate()
        for conjugate in (False, True):
            score = self.partial(0, 0).conjugate() if conjugate else self.partial(0, 0)
            if (rest := monomial / score).free_symbols <= {self.s}:
                # By parts, the mean of g times the score is the mean of the derivative of g.
                slope = wirtinger.derivative(rest, self.s, conjugate=conjugate)
                return expectation(slope, [self])
        return sp.Function(r"\mathrm{E}")(monomial)

    @cached_property
    def symbols(self) -> set[sp.Expr]:
        partials = [self.partial(m, n) for m in range(3) for n in range(3 - m)]
        return set(sp.Tuple(self.s, *partials).free_symbols)

    @cached_property
    def _known(self) -> dict[sp.Expr, sp.Expr]:
        s, definitions = self.s, [*CURVATURES.items(), *INTEGRANDS.items()]
        named = {of(s, self.partial): self.moment(name) for name, of in reversed(definitions)}
        if self.real:
            named |= {INTEGRANDS[n](s, self.partial): self.moment(n) for n in ("kappa", "eta")}
        return named | {sp.S.One: sp.S.One, s: sp.S.Zero, s * s.conjugate(): sp.S.One}

    def _symbol(self, name: str, real: bool) -> sp.Expr:
        return sp.Symbol(f"{name}_{self.index}", **{"real" if real else "complex": True})


def expectation(polynomial: sp.Expr, sources: list[SourceMoments]) -> sp.Expr:
    """Split each term by source, since they are independent, and take the mean of each part."""
    total = sp.S.Zero
    for term in filter(None, sp.Add.make_args(sp.expand(polynomial))):
        means = []
        for source in sources:
            term, own = term.as_independent(*source.symbols, as_Add=False)
            means.append(source.mean(own))
        total += term * sp.Mul(*means)
    return total


def without_slope(polynomial: sp.Expr, s: sp.Expr, phi: sp.Expr, slope: sp.Expr) -> sp.Expr:
    """Rewrite a real mean that is linear in the score's ``slope`` as one that does not hold it.

    By parts, the total derivative of any H(s, phi) has the same mean as phi H.
    """
    factor = sp.expand(polynomial).coeff(slope)
    H = sp.Poly(factor, phi).integrate().as_expr()
    return sp.expand(polynomial - factor * slope + phi * H - H.diff(s))
