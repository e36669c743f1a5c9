"""Scalar functions of exact numbers and balls, on principal branches."""

from collections.abc import Callable
from math import comb

from flint import acb, arb, ctx, fmpq, fmpz

from mdlsym.budget import spend
from mdlsym.catalogue.values import (
    Imprecise,
    Indeterminate,
    Infinite,
    Undefined,
    Unknown,
    Value,
    integer,
    real,
    widen,
)

_MOST_EXACT_BITS, _MOST_TERMS = 20_000, 20_000


def divide(top: Value, bottom: Value) -> Value:
    if bottom == 0:
        raise (Indeterminate if top == 0 else Undefined)("it divides by zero")
    return top / bottom


def power(base: Value, exponent: Value) -> Value:
    if base == 0 and acb(exponent).real < 0:
        raise Infinite("it divides by zero")
    if not isinstance(exponent, fmpq):
        return acb(base) ** exponent
    if exponent.q == 1:
        exact = isinstance(base, fmpq) and base.height_bits() * abs(exponent.p) < _MOST_EXACT_BITS
        return base ** int(exponent.p) if exact else acb(base) ** acb(exponent.p)
    return sqrt(base) if exponent == fmpq(1, 2) else acb(base) ** acb(exponent)


def order(left: Value, right: Value) -> int:
    """Compare two real values for certain."""
    gap = real(left - right)
    if gap == 0 or gap > 0 or gap < 0:
        return int(gap > 0) - int(gap < 0)
    raise Imprecise("two values could not be told apart")


def sqrt(x: Value) -> Value:
    if isinstance(x, fmpq) and x >= 0 and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    return acb(x).sqrt()


def log(x: Value) -> Value:
    if x == 0:
        raise Infinite("it takes the logarithm of zero")
    return acb(x).log()


def _is_pole(x: Value) -> bool:
    x = acb(x)
    return bool(x.is_exact() and x.imag.is_zero() and x.real.is_integer() and x.real <= 0)


def off_poles(x: Value) -> acb:
    if _is_pole(x):
        raise Infinite("the Gamma function has a pole")
    return acb(x)


def gamma(x: Value) -> Value:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x < 300:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return off_poles(x).gamma()


def rising(x: Value, n: Value) -> Value:
    return acb(x).rising(acb(n))


def binomial(n: Value, k: Value) -> Value:
    if not (isinstance(k, fmpq) and k.q == 1 and k < 10_000):
        if _is_pole(n + 1):
            raise Unknown("conventions differ on this binomial")
        return gamma(n + 1) * acb(k + 1).rgamma() * acb(n - k + 1).rgamma()
    if k < 0:
        return fmpq(0)
    if isinstance(n, fmpq) and n.q == 1 and (0 <= n < 1000 or 0 <= n < k or (n > 0 and k < 20)):
        return fmpq(comb(int(n.p), int(k.p)))
    return rising(n - k + 1, k) / gamma(k + 1)


def double_factorial(n: Value) -> Value:
    value = acb(2) ** acb(n / 2) * gamma(n / 2 + 1)
    return value * (2 / acb.pi()).sqrt() if integer(n) % 2 else value


def floor(x: Value) -> Value:
    if not isinstance(x, fmpq) and not x.abs_upper() < 1e300:
        raise Unknown("a value is too large to round")
    whole = real(x).floor()
    if isinstance(whole, arb) and (whole := whole.unique_fmpz()) is None:
        raise Imprecise("a value is too near an integer")
    return fmpq(whole)


def except_at(method: str, *poles: complex) -> Callable[[Value], Value]:
    def function(x: Value) -> Value:
        if poles and any(acb(x) == acb(pole) for pole in poles):
            raise Undefined(f"{method} is singular")
        return getattr(acb(x), method)()

    return function


def of_reciprocal(method: str) -> Callable[[Value], Value]:
    def function(x: Value) -> Value:
        if x == 0 or (method == "atan" and acb(x).real < 0):
            raise Unknown("conventions differ on this inverse function")
        return getattr(acb(1 / x), method)()

    return function


def with_parameter(method: str, *, singular_at_zero: bool = False) -> Callable[..., Value]:
    def function(parameter: Value, x: Value) -> Value:
        if singular_at_zero and x == 0 and acb(parameter).real >= 0:
            raise Infinite("a Bessel function is infinite")
        return getattr(acb(x), method)(acb(parameter))

    return function


def exponential_integral(n: Value, x: Value) -> Value:
    """Report the work, which Arb spends in proportion to a moderate order."""
    spend(float(acb(n).abs_upper().min(arb(4000))) * ctx.prec / 400 if acb(n).is_finite() else 0)
    return acb(x).expint(acb(n))


def lower_gamma(a: Value, x: Value) -> Value:
    """Take a large shape by other ways than Arb's, which can run for minutes there."""
    a, x = acb(a), acb(x)
    if not abs(a) > 100:
        return x.gamma_lower(a)
    if not abs(x) < a.real * 0.97:
        return a.gamma() - x.gamma_upper(a)
    total, term, k = acb(0), 1 / a, 0
    while term.abs_upper() > total.abs_upper() * arb(2) ** -ctx.prec:
        spend(2)
        total, term, k = total + term, term * x / (a + k + 1), k + 1
    return x**a * (-x).exp() * widen(total, 34 * term.abs_upper())  # each ratio is below 0.97


def polylog(s: Value, x: Value) -> Value:
    if abs(acb(s)) > 150:
        raise Unknown("the order of a polylogarithm is too large")
    return acb(x).polylog(acb(s))


def hyper(upper: list[Value], lower: list[Value], z: Value) -> Value:
    return acb(z).hypgeom([*map(acb, upper)], [*map(acb, lower)])


def exact_or(exact: Callable[..., Value], other: Callable[..., Value]) -> Callable[..., Value]:
    return lambda x: exact(x) if isinstance(x, fmpq) else other(x)


def least(a: Value, b: Value) -> Value:
    if isinstance(a, fmpq) and isinstance(b, fmpq):
        return min(a, b)
    return acb(arb(real(a)).min(arb(real(b))))


def marcum(m: Value, a: Value, b: Value) -> Value:
    """Sum Gamma tails with Poisson weights. The tails are below 1, which bounds the rest."""
    shape, mean, y = arb(real(m)), arb(real(a * a / 2)), arb(real(b * b / 2))
    if not shape > 0 or real(b) < 0 or not mean < _MOST_TERMS:
        raise Unknown("the Marcum function is not computed for these arguments")
    if b == 0:
        return fmpq(1)
    tail, step = y.gamma_upper(shape, regularized=1), y**shape * (-y).exp() * (shape + 1).rgamma()
    weight, total = (-mean).exp(), arb(0)
    for k in range(1, _MOST_TERMS):
        spend(4 + ctx.prec / 150)
        total += weight * tail
        weight, tail, step = weight * mean / k, tail + step, step * y / (shape + k)
        if 2 * mean < k and weight.abs_upper() <= total.abs_upper() * arb(2) ** -ctx.prec:
            return acb(total + arb(0, 2 * weight.abs_upper()))
    raise Unknown("the series of the Marcum function is too long")
