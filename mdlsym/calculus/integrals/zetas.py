"""Integrals of a power against a geometric series of exponentials, which give zeta functions."""

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.errors import OutOfReach

_T = sp.Dummy("t", positive=True)


def by_zetas(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises) -> sp.Expr:
    """Integrate c t^p e^(-a t)/(1 - z e^(-b t)) over the half-line, for z = 1 or -1.

    The unit interval is mapped there by x = e^-t.
    """
    refusal = OutOfReach("the integrand is no power against a geometric series")
    if (low, high) not in ((0, sp.oo), (0, 1)):
        raise refusal
    g = f.subs(x, _T) if high == sp.oo else f.subs(x, sp.exp(-_T)) * sp.exp(-_T)
    top, bottom = g.as_numer_denom()
    sums = [factor for factor in sp.Mul.make_args(bottom) if factor.is_Add and factor.has(_T)]
    if len(sums) != 1 or len(sums[0].args) != 2:
        raise refusal
    for large, small in (sums[0].args, sums[0].args[::-1]):
        z, b, none = _parts(-small / large)
        c, a, p = _parts(top / (bottom / sums[0]) / large)
        if z in (1, -1) and none == 0 and all(known.sign(part) > 0 for part in (a, b, p)):
            s, shift = p + 1, factored(a / b)
            alternating = (sp.zeta(s, shift / 2) - sp.zeta(s, (shift + 1) / 2)) / 2**s
            if shift == 1:
                alternating = (1 - 2 ** (1 - s)) * sp.zeta(s)
            return c * sp.gamma(s) / b**s * (sp.zeta(s, shift) if z == 1 else alternating)
    raise refusal


def _parts(term: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """Write a product as c e^(-a t) t^p."""
    c, a, p = sp.S.One, sp.S.Zero, sp.S.Zero
    for factor in sp.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if not factor.has(_T):
            c *= factor
        elif base == _T and not exponent.has(_T):
            p += exponent
        elif base == sp.E and not exponent.diff(_T).has(_T):
            c, a = c * sp.exp(exponent.subs(_T, 0)), a - exponent.diff(_T)
        else:
            raise OutOfReach("the integrand is no power against a geometric series")
    return c, a, p
