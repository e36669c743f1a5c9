"""Ball values of the scaled and regularised functions that libraries offer.

They serve arguments from 1e-300 to 1e300, at which Arb's own routines may stall.
"""

from flint import acb, arb, ctx

from mdlsym.budget import spend
from mdlsym.catalogue import balls
from mdlsym.catalogue.primitives import LARGEST_PARAMETER
from mdlsym.catalogue.values import Unknown, Value

LARGEST_MARCUM = 50


def scaled_bessel_i(order: Value, x: Value) -> Value:
    return acb(x).bessel_i(order) * (-abs(x.real)).exp()


def scaled_bessel_k(order: Value, x: Value) -> Value:
    whole = arb(round(float(order.real)))
    if 0 < (gap := abs(order - whole).upper()) < arb(2) ** -(ctx.prec // 3):
        # Beside a whole order Arb would integrate, a thousand times more slowly.
        return scaled_bessel_k(whole, x) * arb(1, gap * 2**20)
    return acb(x).bessel_k(order) * x.exp()


def scaled_erfc(x: Value) -> Value:
    return (x * x).hypgeom_u(0.5, 0.5) / arb.pi().sqrt() if x > 8 else x.erfc() * (x * x).exp()


def incomplete_gamma(a: Value, x: Value, *, upper: bool) -> Value:
    """Compute a regularised incomplete gamma function; arb's own stalls where x is near a."""
    if not (a > 0 and x >= 0):
        raise Unknown("the incomplete gamma function is not computed here")
    if not x < 2 * a + ctx.prec:
        tail = _upper_gamma_far_out(a, x)
        return tail if upper else 1 - tail
    with ctx.workprec(ctx.prec + (2 * int(float(x)) if upper and x > a else 0)):
        series, term, k = arb(0), arb(1), a + 1
        least, start = arb(2) ** -ctx.prec, 2 * x
        while term > least * series or k < start:
            series, term, k = series + term, term * x / k, k + 1
        spend(2 * float(k - a))
        series += 2 * term * arb(0, 1)
        head = (x**a if x > 0 else x) * (-x).exp() * series * (a + 1).rgamma()
        return 1 - head if upper else head


def _upper_gamma_far_out(a: Value, x: Value) -> Value:
    """Sum the asymptotic series, whose terms at least halve while they matter."""
    total, term, k = arb(0), arb(1), 1
    while abs(term) > arb(2) ** -ctx.prec and abs(a - k) < x / 2:
        total, term, k = total + term, term * (a - k) / x, k + 1
    return ((a - 1) * x.log() - x - a.lgamma()).exp() * (total + 3 * term * arb(0, 1))


def incomplete_beta(a: Value, b: Value, x: Value) -> Value:
    """Sum the regularised function's series of positive terms, from the nearer end."""
    if not (a > 0 and b > 0 and 0 <= x <= 1):
        raise Unknown("the incomplete beta function is not computed here")
    if x.is_zero():
        return x
    if x.mid() > ((a + 1) / (a + b + 2)).mid() and x > 0.25:
        return 1 - incomplete_beta(b, a, 1 - x)
    lead = a * x.log() + b * (-x).log1p() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()
    return lead.exp() * acb(x).hypgeom([acb(a + b), acb(1)], [acb(a + 1)]).real


def marcum(m: Value, a: Value, b: Value) -> Value:
    if not abs(a).max(abs(b)).max(m) <= LARGEST_MARCUM:
        raise Unknown("the Marcum function is not computed here")
    spend(3 * (ctx.prec / 4 + float(abs(a) * abs(a).max(abs(b)))))
    return balls.marcum(acb(m), acb(a), acb(b))


def zeta(s: Value) -> Value:
    if not (s.real > -LARGEST_PARAMETER and abs(s.imag) < LARGEST_PARAMETER):
        raise Unknown("the zeta function is not computed here")
    with ctx.workprec(ctx.prec if s.real > 100 else min(ctx.prec, 640)):
        return s.zeta()


def hurwitz(s: Value, a: Value) -> Value:
    if s > LARGEST_PARAMETER and 0 < a < 10:  # the first term is all that counts
        return a**-s * arb(1, 2.0**-200)
    if not abs(s) <= LARGEST_PARAMETER:
        raise Unknown("the zeta function is not computed here")
    return s.zeta(a)
