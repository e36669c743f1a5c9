"""Power series of the functions, at zero and at infinity."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from math import comb, factorial, prod

from flint import acb, arb, ctx, fmpq

from mdlsym.codegen.ir.expr import ONE, Expr, add, node

_LENGTH = 44
_NEGLIGIBLE = Fraction(1, 2**55)


@dataclass(frozen=True)
class Series:
    """The sum of ``coefficient(start + k) * u**(step * k)`` over k, for ``|u| <= radius``."""

    name: str
    step: int
    radius: Fraction
    parameter: Fraction = Fraction(0)
    start: int = field(default=0)

    def __str__(self) -> str:
        return f"{self.name} {self.parameter} {self.start} {self.radius}"


def _bernoulli(n: int) -> Fraction:
    number = fmpq.bernoulli(n)
    return Fraction(int(number.p), int(number.q))


def _tanh(k: int) -> Fraction:
    n = 2 * k + 2
    return (1 << n) * ((1 << n) - 1) * _bernoulli(n) / factorial(n)


def _asin(k: int) -> Fraction:
    return Fraction(comb(2 * k, k), 4**k * (2 * k + 1))


def _rational(compute: Callable[[], arb]) -> Fraction:
    with ctx.workprec(200):
        return Fraction(int((compute() * 2**120).mid().floor().unique_fmpz()), 2**120)


def _log_factorial(k: int) -> Fraction:
    size = _rational(lambda: arb(k + 1).zeta() / (k + 1) if k else arb.const_euler())
    return size if k % 2 else -size


def _stieltjes(k: int) -> Fraction:
    return _rational(lambda: acb.stieltjes(k).real) / (factorial(k) * (-1 if k % 2 else 1))


def _bessel(k: int, order: Fraction) -> Fraction:
    return 1 / Fraction(prod(4 * j * (order + j) for j in range(1, k + 1)))


def _hankel(k: int, order: Fraction) -> Fraction:
    return Fraction(prod((4 * order**2 - (2 * j - 1) ** 2) / (8 * j) for j in range(1, k + 1)))


def _harmonic_bessel(k: int, order: Fraction) -> Fraction:
    """The series beside the logarithm in K of a whole order."""
    harmonic = sum(Fraction(1, j) for top in (k, k + int(order)) for j in range(1, top + 1))
    return (harmonic - 2 * _rational(arb.const_euler)) * _bessel(k, order)


def _polygamma(k: int, order: Fraction) -> Fraction:
    return _bernoulli(2 * k + 2) * Fraction(factorial(2 * k + 1 + int(order)), factorial(2 * k + 2))


@cache
def lambert_at_branch(k: int) -> tuple[Fraction, Fraction]:
    """Return a coefficient of W in p = ±sqrt(2 (e x + 1)), and the sum that its recursion needs."""
    if k < 2:
        return (Fraction(-1), Fraction(2)) if k == 0 else (Fraction(1), Fraction(-1))
    mu, alpha = zip(*map(lambert_at_branch, range(k)), strict=True)
    own = sum((mu[j] * mu[k + 1 - j] for j in range(2, k)), Fraction(0))
    earlier = Fraction(k - 1, k + 1) * (mu[k - 2] / 2 + alpha[k - 2] / 4)
    return earlier - own / 2 - mu[k - 1] / (k + 1), own


# Each series has its step, its radius, and its k-th coefficient given the parameter.
_SERIES: dict[str, tuple[int, str, Callable[[int, Fraction], Fraction]]] = {
    # f(u) / u
    "expm1": (1, "1", lambda k, _: Fraction(1, factorial(k + 1))),
    "log1p": (1, "1/4", lambda k, _: Fraction((-1) ** k, k + 1)),
    "sin": (2, "1", lambda k, _: Fraction((-1) ** k, factorial(2 * k + 1))),
    "sinh": (2, "1", lambda k, _: Fraction(1, factorial(2 * k + 1))),
    "tan": (2, "1/2", lambda k, _: (-1) ** k * _tanh(k)),
    "tanh": (2, "1/2", lambda k, _: _tanh(k)),
    "atan": (2, "1/2", lambda k, _: Fraction((-1) ** k, 2 * k + 1)),
    "atanh": (2, "1/2", lambda k, _: Fraction(1, 2 * k + 1)),
    "asin": (2, "1/2", lambda k, _: _asin(k)),
    "asinh": (2, "1/2", lambda k, _: (-1) ** k * _asin(k)),
    "Si": (2, "1", lambda k, _: Fraction((-1) ** k, factorial(2 * k + 1) * (2 * k + 1))),
    "lambertw": (1, "1/8", lambda k, _: Fraction((-k - 1) ** k, factorial(k + 1))),
    "log_factorial": (1, "1/4", lambda k, _: _log_factorial(k)),
    # The rest lack a factor, which the expansions that use them supply.
    "erf": (2, "1", lambda k, _: Fraction((-1) ** k, factorial(k) * (2 * k + 1))),
    "zeta": (1, "1/2", lambda k, _: _stieltjes(k)),
    "binomial": (1, "1/4", lambda k, y: Fraction(prod((y - j) / (j + 1) for j in range(k)))),
    "besseli": (2, "2", _bessel),
    "besselj": (2, "2", lambda k, order: (-1) ** k * _bessel(k, order)),
    "besselk": (2, "1", _harmonic_bessel),
    "lambertw_branch": (1, "1/2", lambda k, _: lambert_at_branch(k + 1)[0]),
    # Asymptotic, in the reciprocal of the argument.
    "lgamma": (2, "1/10", lambda k, _: _bernoulli(2 * k + 2) / ((2 * k + 2) * (2 * k + 1))),
    "digamma": (2, "1/10", lambda k, _: _bernoulli(2 * k + 2) / (2 * k + 2)),
    "polygamma": (2, "1/16", _polygamma),
    "erfc": (2, "1/6", lambda k, _: Fraction(prod(range(1, 2 * k, 2)), (-2) ** k)),
    "expint": (1, "1/64", lambda k, n: Fraction(prod(-n - j for j in range(k)))),
    "hankel": (1, "1/32", _hankel),
}


def series(name: str, argument: Expr, parameter: Fraction = Fraction(0)) -> Expr:
    """Build a series, with a radius that a large parameter narrows."""
    step, radius, _ = _SERIES[name]
    limit = Fraction(radius)
    if name in ("hankel", "expint", "binomial") and parameter:
        limit = min(limit, 1 / abs(parameter) ** (1 if name == "binomial" else 2))
    return node("series", argument, value=Series(name, step, limit, parameter))


@cache
def coefficients(of: Series) -> tuple[Fraction, ...]:
    """Return as many coefficients as double precision needs within the radius."""
    kept: list[Fraction] = []
    for k in range(_LENGTH):
        term = _SERIES[of.name][2](of.start + k, of.parameter)
        if kept and abs(term) * of.radius ** (of.step * k) <= _NEGLIGIBLE * abs(kept[0]):
            break
        if k > 8 and abs(term) * of.radius**of.step > abs(kept[-1]):
            break  # an asymptotic series has begun to diverge
        kept.append(term)
    return tuple(kept)


def first_term_and_rest(expr: Expr) -> Expr:
    """Take the constant term out of a series."""
    of, (argument,) = expr.value, expr.args
    head, *tail = coefficients(of)
    rest = node("series", argument, value=replace(of, start=of.start + 1))
    return add(head, argument**of.step * rest * bool(tail))


def nested(ratio: Callable[[int], Expr], length: int, valid: Expr) -> Expr:
    """Sum a series that starts at 1, from the ratio of each term to the one before."""
    total = ONE
    for k in range(length, 1, -1):
        total = 1 + ratio(k) * total
    return 1 + ratio(1) * node("within", total, valid)


def small_order(order: Expr) -> int | None:
    """Return a fixed whole order, if it is low enough to write its series out."""
    is_small = order.op == "number" and order.field == "integer" and 0 <= order.value <= 4
    return int(order.value) if is_small else None
