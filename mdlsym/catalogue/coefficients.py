"""The coefficients of the records' series."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import comb, factorial, prod

from flint import acb, arb, ctx, fmpq


def bernoulli(n: int) -> Fraction:
    number = fmpq.bernoulli(n)
    return Fraction(int(number.p), int(number.q))


def tanh(k: int) -> Fraction:
    n = 2 * k + 2
    return (1 << n) * ((1 << n) - 1) * bernoulli(n) / factorial(n)


def asin(k: int) -> Fraction:
    return Fraction(comb(2 * k, k), 4**k * (2 * k + 1))


def _rational(compute: Callable[[], arb]) -> Fraction:
    with ctx.workprec(200):
        return Fraction(int((compute() * 2**120).mid().floor().unique_fmpz()), 2**120)


def log_factorial(k: int) -> Fraction:
    size = _rational(lambda: arb(k + 1).zeta() / (k + 1) if k else arb.const_euler())
    return size if k % 2 else -size


def stieltjes(k: int) -> Fraction:
    return _rational(lambda: acb.stieltjes(k).real) / (factorial(k) * (-1 if k % 2 else 1))


def bessel(k: int, order: Fraction) -> Fraction:
    return 1 / Fraction(prod(4 * j * (order + j) for j in range(1, k + 1)))


def hankel(k: int, order: Fraction) -> Fraction:
    return Fraction(prod((4 * order**2 - (2 * j - 1) ** 2) / (8 * j) for j in range(1, k + 1)))


def harmonic_bessel(k: int, order: Fraction) -> Fraction:
    """The series beside the logarithm in K of a whole order."""
    harmonic = sum(Fraction(1, j) for top in (k, k + int(order)) for j in range(1, top + 1))
    return (harmonic - 2 * _rational(arb.const_euler)) * bessel(k, order)


def polygamma(k: int, order: Fraction) -> Fraction:
    return bernoulli(2 * k + 2) * Fraction(factorial(2 * k + 1 + int(order)), factorial(2 * k + 2))


def hurwitz(k: int, s: Fraction) -> Fraction:
    return bernoulli(2 * k + 2) * prod(s + j for j in range(2 * k + 1)) / factorial(2 * k + 2)


@cache
def lambert_at_branch(k: int) -> tuple[Fraction, Fraction]:
    """Return a coefficient of W in p = ±sqrt(2 (e x + 1)), and the sum that its recursion needs."""
    if k < 2:
        return (Fraction(-1), Fraction(2)) if k == 0 else (Fraction(1), Fraction(-1))
    mu, alpha = zip(*map(lambert_at_branch, range(k)), strict=True)
    own = sum((mu[j] * mu[k + 1 - j] for j in range(2, k)), Fraction(0))
    earlier = Fraction(k - 1, k + 1) * (mu[k - 2] / 2 + alpha[k - 2] / 4)
    return earlier - own / 2 - mu[k - 1] / (k + 1), own


def binomial(k: int, exponent: Fraction) -> Fraction:
    return Fraction(prod((exponent - j) / (j + 1) for j in range(k)))
