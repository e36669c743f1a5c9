"""The series of the root of an implicit equation, in whole or fractional powers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import mpmath
import sympy as sp
from sympy.polys.ring_series import rs_pow

from mdlsym.calculus.series.approach import NEAR, STEP, Approach, Point, admits, holds, numeric
from mdlsym.errors import OutOfReach

_U, _V, _S = sp.Dummy("u"), sp.Dummy("v"), sp.Dummy("s", positive=True)
_FLATTEST = 6  # the highest multiplicity of a root that is looked for


@dataclass(frozen=True)
class Branch:
    """A root of ``residual`` that starts as u = lead * STEP**slope.

    The unknown is centre + u, or 1/u if the centre is infinite.
    """

    residual: Any
    centre: Any
    lead: Any
    slope: Any
    weight: Any  # the power of STEP at which the equation's leading terms balance

    def unknown(self, u: Any) -> Any:
        return 1 / u if self.centre.is_infinite else self.centre + u

    @property
    def start(self) -> Any:
        return self.unknown(self.lead * STEP**self.slope)

    def series(self, extra: int) -> Any:
        """Return the unknown, with u right to ``extra`` powers of STEP beyond its first term."""
        p, q = self.slope.p, self.slope.q
        terms = _taylor(self.residual, self.slope, self.weight + extra)
        # With STEP = s^q and u = s^p v, the equation is a polynomial in s and v. The first
        # coefficient of v stays a symbol, which keeps the arithmetic rational.
        field, (lead, *values) = sp.sfield([_V, *terms.values()])
        scaled = [
            (i, i * p + j * q - int(self.weight * q), value)
            for (i, j), value in zip(terms, values, strict=True)
        ]
        slope = sum(i * value * lead ** (i - 1) for i, shift, value in scaled if i and not shift)
        _, s = sp.ring([_S], field)
        v = s**0 * lead
        for k in range(1, extra * q + 1):  # each step with the leading slope fixes one power of s
            powers = {i: rs_pow(v, i, s, k + 1) for i, _, _ in scaled}
            error = sum(c * powers[i].get((k - shift,), 0) for i, shift, c in scaled)
            v -= s**k * (error / slope)
        u = (
            sp.factor(c.as_expr().subs(_V, self.lead)) * STEP ** sp.Rational(p + k, q)
            for (k,), c in v.items()
        )
        return self.unknown(sp.Add(*u))

    def solved(self, point: Point) -> Callable[[Any], Any]:
        """Return the unknown as a function of STEP, by solving the equation itself in mpmath."""
        u = _V * STEP**self.slope
        residual = numeric(self.residual.subs(_U, u) / STEP**self.weight, point, _V, STEP)
        unknown, lead = numeric(self.unknown(u), point, _V, STEP), numeric(self.lead, point)

        def root(step: Any) -> Any:
            tolerance = mpmath.mpf(10) ** (-mpmath.mp.dps * 3 // 4)
            starts = (lead(), lead() * (1 + mpmath.mpf(10) ** -9))
            v = mpmath.findroot(lambda v: residual(v, step), starts, tol=tolerance, maxsteps=100)
            return unknown(v, step)

        return root


def find_branch(equation: Any, unknown: Any, bounds: list[Any], approach: Approach) -> Branch:
    """Return the one root that keeps the bounds as the variable nears its limit."""
    residual = (equation.lhs - equation.rhs).subs(approach.variable, approach.path)
    residual = sp.numer(sp.together(residual)) if _rational_in(residual, STEP) else residual
    branches: list[Branch] = []
    for centre in _centres(residual, unknown, bounds):
        shifted = residual.subs(unknown, 1 / _U if centre.is_infinite else centre + _U)
        if centre.is_infinite:
            shifted = sp.numer(sp.cancel(shifted))
        branches += _balances(shifted, centre)

    def allowed(branch: Branch, sample: Point) -> bool:
        value = branch.start.xreplace(sample).subs(STEP, NEAR)
        point = sample | {approach.variable: approach.path.xreplace(sample).subs(STEP, NEAR)}
        return admits(unknown, value) and all(holds(b, point | {unknown: value}) for b in bounds)

    kept = [b for b in branches if any(allowed(b, sample) for sample in approach.samples)]
    if len(kept) == 1 and all(allowed(kept[0], sample) for sample in approach.samples):
        return kept[0]
    if not kept:
        raise OutOfReach(f"no root {unknown} within its bounds was found as a series of powers")
    starts = "; ".join(str(branch.start.subs(STEP, approach.distance)) for branch in kept)
    raise OutOfReach(f"declare bounds that always single out one root {unknown}; found: {starts}")


def _rational_in(expr: Any, symbol: Any) -> bool:
    return bool(expr.is_rational_function(symbol))


def _centres(residual: Any, unknown: Any, bounds: list[Any]) -> list[Any]:
    """List where a root may end: the roots in the limit, and the ends of the declared range."""
    limiting = residual.subs(STEP, 0)
    if _rational_in(residual, unknown):
        polynomial = sp.Poly(sp.numer(sp.together(limiting)), unknown)
        roots = sp.roots(polynomial, cubics=False, quartics=False)
        if sum(roots.values()) != polynomial.degree():
            raise OutOfReach(f"the limit of the root {unknown} has no simple closed form")
        return [*roots, sp.oo]
    solved = []
    if limiting.count(unknown) == 1 or _rational_in(limiting, unknown):
        with suppress(NotImplementedError):
            solved = sp.solve(limiting, unknown, simplify=False)
    ends = [side for bound in bounds if unknown in bound.args for side in bound.args]
    candidates = dict.fromkeys([sp.S.Zero, sp.S.One, *ends, *solved])
    return [x for x in candidates if not x.has(unknown) and _vanishes(limiting.subs(unknown, x))]


def _vanishes(expr: Any) -> bool:
    return bool((sp.cancel(expr) if expr.is_rational_function() else sp.simplify(expr)).is_zero)


def _balances(residual: Any, centre: Any) -> Iterator[Branch]:
    """Yield a branch for each way in which the leading terms can cancel: Newton's polygon."""
    terms = _taylor(residual, sp.S.One, _FLATTEST)
    corners = combinations(terms, 2)
    slopes = {sp.Rational(b[1] - a[1], a[0] - b[0]) for a, b in corners if a[0] != b[0]}
    for slope in sorted(slope for slope in slopes if slope > 0):
        weight = min(i * slope + j for i, j in terms)
        edge = sum(c * _V**i for (i, j), c in terms.items() if i * slope + j == weight)
        for lead, multiplicity in sp.roots(edge, _V).items():
            if lead != 0 and multiplicity > 1:
                raise OutOfReach("two roots agree in their first terms")
            if lead != 0:
                yield Branch(residual, centre, lead, slope, weight)


def _taylor(residual: Any, slope: Any, weight: Any) -> dict[tuple[int, int], Any]:
    """Return the coefficients of u^i STEP^j for which i slope + j is at most ``weight``."""
    terms, residual = {}, sp.expand_log(residual, force=True)  # the numerical check keeps branches
    for i in range(int(weight / slope) + 1):
        row = residual.subs(_U, 0)
        for j in range(int(weight - i * slope) + 1):
            coefficient = sp.factor(row.subs(STEP, 0)) / (sp.factorial(i) * sp.factorial(j))
            if coefficient.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise OutOfReach("the equation is not smooth at the limit of its root")
            if not _vanishes(coefficient):
                terms[i, j] = coefficient
            row = row.diff(STEP)
        residual = sp.factor_terms(residual.diff(_U))
    return terms
