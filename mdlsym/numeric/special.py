"""Scalar functions of exact numbers and balls, on principal branches."""

from collections.abc import Callable
from math import comb

from flint import acb, arb, fmpq, fmpz

from mdlsym.numeric.values import (
    Imprecise,
    Indeterminate,
    Infinite,
    Undefined,
    Unknown,
    Value,
    integer,
    real,
)

_MOST_EXACT_BITS = 20_000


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
    return _sqrt(base) if exponent == fmpq(1, 2) else acb(base) ** acb(exponent)


def order(left: Value, right: Value) -> int:
    """Compare two real values for certain."""
    gap = real(left - right)
    if gap == 0 or gap > 0 or gap < 0:
        return int(gap > 0) - int(gap < 0)
    raise Imprecise("two values could not be told apart")


def _sqrt(x: Value) -> Value:
    if isinstance(x, fmpq) and x >= 0 and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    return acb(x).sqrt()


def _log(x: Value) -> Value:
    if x == 0:
        raise Infinite("it takes the logarithm of zero")
    return acb(x).log()


def _is_pole(x: Value) -> bool:
    x = acb(x)
    return bool(x.is_exact() and x.imag.is_zero() and x.real.is_integer() and x.real <= 0)


def _off_poles(x: Value) -> acb:
    if _is_pole(x):
        raise Infinite("the Gamma function has a pole")
    return acb(x)


def _gamma(x: Value) -> Value:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x < 300:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return _off_poles(x).gamma()


def _rising(x: Value, n: Value) -> Value:
    return acb(x).rising(acb(n))


def _binomial(n: Value, k: Value) -> Value:
    if not (isinstance(k, fmpq) and k.q == 1 and k < 10_000):
        if _is_pole(n + 1):
            raise Unknown("conventions differ on this binomial")
        return _gamma(n + 1) * acb(k + 1).rgamma() * acb(n - k + 1).rgamma()
    if k < 0:
        return fmpq(0)
    if isinstance(n, fmpq) and n.q == 1 and n >= 0:
        return fmpq(comb(int(n.p), int(k.p)))
    return _rising(n - k + 1, k) / _gamma(k + 1)


def _double_factorial(n: Value) -> Value:
    value = acb(2) ** acb(n / 2) * _gamma(n / 2 + 1)
    return value * (2 / acb.pi()).sqrt() if integer(n) % 2 else value


def _floor(x: Value) -> Value:
    if not isinstance(x, fmpq) and not x.abs_upper() < 1e300:
        raise Unknown("a value is too large to round")
    whole = real(x).floor()
    if isinstance(whole, arb) and (whole := whole.unique_fmpz()) is None:
        raise Imprecise("a value is too near an integer")
    return fmpq(whole)


def _except_at(method: str, *poles: complex) -> Callable[[Value], Value]:
    def function(x: Value) -> Value:
        if poles and any(acb(x) == acb(pole) for pole in poles):
            raise Undefined(f"{method} is singular")
        return getattr(acb(x), method)()

    return function


def _of_reciprocal(method: str) -> Callable[[Value], Value]:
    def function(x: Value) -> Value:
        if x == 0 or (method == "atan" and acb(x).real < 0):
            raise Unknown("conventions differ on this inverse function")
        return getattr(acb(1 / x), method)()

    return function


def _with_parameter(method: str, *, singular_at_zero: bool = False) -> Callable[..., Value]:
    def function(parameter: Value, x: Value) -> Value:
        if singular_at_zero and x == 0 and acb(parameter).real >= 0:
            raise Infinite("a Bessel function is infinite")
        return getattr(acb(x), method)(acb(parameter))

    return function


def hyper(upper: list[Value], lower: list[Value], z: Value) -> Value:
    return acb(z).hypgeom([*map(acb, upper)], [*map(acb, lower)])


def _exact_or(exact: Callable[..., Value], other: Callable[..., Value]) -> Callable[..., Value]:
    return lambda x: exact(x) if isinstance(x, fmpq) else other(x)


_NO_EXACT_POLE = "exp sin cos tan sec sech sinh cosh tanh asin acos asinh acosh erf erfc erfi Si"
_POLES = {"atan": (1j, -1j), "atanh": (1, -1), "zeta": (1,), "li": (1,)} | dict.fromkeys(
    ("cot", "csc", "coth", "csch", "Ei", "Ci"), (0,)
)
_RECIPROCALS = {"acot": "atan", "asec": "acos", "acsc": "asin", "acoth": "atanh"}

SCALAR: dict[str, Callable[..., Value]] = {
    **{name: _except_at(name.lower()) for name in _NO_EXACT_POLE.split()},
    **{name: _except_at(name.lower(), *poles) for name, poles in _POLES.items()},
    **{name: _of_reciprocal(method) for name, method in _RECIPROCALS.items()},
    "div": divide,
    "pow": power,
    "sqrt": _sqrt,
    "log": _log,
    "abs": _exact_or(abs, lambda x: acb(abs(x))),
    "re": _exact_or(lambda x: x, lambda x: acb(x.real)),
    "im": _exact_or(lambda x: fmpq(0), lambda x: acb(x.imag)),
    "conj": _exact_or(lambda x: x, lambda x: x.conjugate()),
    "arg": lambda x: acb(_log(x).imag),
    "sign": lambda x: acb(x).sgn(),
    "floor": _floor,
    "ceiling": lambda x: -_floor(-x),
    "min": lambda a, b: acb(arb(real(a)).min(arb(real(b)))) if _balls(a, b) else min(a, b),
    "max": lambda a, b: acb(arb(real(a)).max(arb(real(b)))) if _balls(a, b) else max(a, b),
    "atan2": lambda y, x: acb(_log(acb(real(x), real(y))).imag),
    "delta": lambda i, j: fmpq(int(order(i, j) == 0)),
    "gamma": _gamma,
    "factorial": lambda n: _gamma(n + 1),
    "factorial2": _double_factorial,
    "digamma": lambda x: _off_poles(x).digamma(),
    "polygamma": lambda n, x: _off_poles(x).polygamma(acb(n)),
    "beta": lambda a, b: _gamma(a) * _gamma(b) * acb(a + b).rgamma(),
    "binomial": _binomial,
    "rising": _rising,
    "hurwitz": lambda s, a: acb(s).zeta(acb(a)),
    "Q": lambda x: (x / acb(2).sqrt()).erfc() / 2,
    "Qinv": lambda p: acb(arb(real(2 * p)).erfcinv() * arb(2).sqrt()),
    "erfinv": lambda x: acb(arb(real(x)).erfinv()),
    "erfcinv": lambda x: acb(arb(real(x)).erfcinv()),
    "lambertw": lambda x, branch: acb(x).lambertw(integer(branch)),
    "polylog": _with_parameter("polylog"),
    "expint": _with_parameter("expint"),
    "uppergamma": _with_parameter("gamma_upper"),
    "lowergamma": _with_parameter("gamma_lower"),
    "besselj": _with_parameter("bessel_j"),
    "besseli": _with_parameter("bessel_i"),
    "bessely": _with_parameter("bessel_y", singular_at_zero=True),
    "besselk": _with_parameter("bessel_k", singular_at_zero=True),
}


def _balls(*values: Value) -> bool:
    return not all(isinstance(value, fmpq) for value in values)
