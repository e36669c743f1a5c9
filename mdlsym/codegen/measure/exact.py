"""Evaluate expressions in ball arithmetic, at many points at once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from math import isfinite
from typing import Any

from flint import acb, arb, ctx, fmpq

from mdlsym.codegen.ir.expr import Expr
from mdlsym.codegen.rewrites.series import coefficients

Ball = Any
"""An ``arb`` or ``acb``; for a condition True, False or None, which means undecided."""

NAN = arb.nan()
PRECISIONS = (160, 640, 2400, 7200)
LARGEST_ORDER = 2000
"""Functions with a parameter, such as Bessel's, get no reference value for a larger one."""
MOST_TERMS = 5000


def _with_parameters(function: Callable[..., Ball]) -> Callable[..., Ball]:
    """Decline the arguments at which a function with parameters would take seconds."""

    def limited(*args: Ball) -> Ball:
        if not all(abs(parameter) <= LARGEST_ORDER for parameter in args[:-1]):
            return NAN
        is_large = any(abs(parameter) > 100 for parameter in args[:-1])
        with ctx.workprec(min(ctx.prec, PRECISIONS[1 if is_large else 2])):
            return function(*args)

    return limited


def _through_complex(function: Callable[..., Ball]) -> Callable[..., Ball]:
    def real_if_it_can_be(*args: Ball) -> Ball:
        result = function(*map(acb, args))
        if any(isinstance(arg, acb) for arg in args):
            return result
        return result.real if result.imag.is_zero() else NAN

    return real_if_it_can_be


def _power(base: Ball, exponent: Ball) -> Ball:
    if base.is_zero() and exponent.real > 0:
        return base
    if isinstance(base, arb) and isinstance(exponent, acb):
        base = acb(base)
    return base**exponent


def _decided(yes: bool, no: bool) -> bool | None:
    return True if yes else False if no else None


def _bessel(kind: str, scaled: bool = False) -> Callable[..., Ball]:
    def bessel(order: Ball, x: Ball) -> Ball:
        if kind == "i":
            return _through_complex(lambda v, z: z.bessel_i(v))(order, x) * (-abs(x.real)).exp()
        whole = arb(round(float(order.real)))
        if kind == "k" and 0 < (gap := abs(order - whole).upper()) < arb(2) ** -(ctx.prec // 3):
            # Beside a whole order arb would integrate, a thousand times more slowly.
            return bessel(whole, x) * arb(1, gap * 2**20)
        value = _through_complex(lambda v, z: getattr(z, f"bessel_{kind}")(v))(order, x)
        return value * x.exp() if scaled else value

    return _with_parameters(bessel)


def _incomplete_gamma(a: Ball, x: Ball, *, upper: bool) -> Ball:
    """Compute a regularised incomplete gamma function; arb's own stalls where x is near a."""
    if not (a > 0 and x >= 0):
        return NAN
    if not x < 2 * a + ctx.prec:
        tail = _upper_gamma_far_out(a, x)
        return tail if upper else 1 - tail
    with ctx.workprec(ctx.prec + (2 * int(float(x)) if upper and x > a else 0)):
        series, term, k = arb(0), arb(1), a + 1
        least, start = arb(2) ** -ctx.prec, 2 * x
        while term > least * series or k < start:
            series, term, k = series + term, term * x / k, k + 1
        series += 2 * term * arb(0, 1)
        head = _power(x, a) * (-x).exp() * series * (a + 1).rgamma()
        return 1 - head if upper else head


def _upper_gamma_far_out(a: Ball, x: Ball) -> Ball:
    """Sum the asymptotic series, whose terms at least halve while they matter."""
    total, term, k = arb(0), arb(1), 1
    while abs(term) > arb(2) ** -ctx.prec and abs(a - k) < x / 2:
        total, term, k = total + term, term * (a - k) / x, k + 1
    return ((a - 1) * x.log() - x - a.lgamma()).exp() * (total + 3 * term * arb(0, 1))


def _zeta(s: Ball) -> Ball:
    if not (s.real > -LARGEST_ORDER and abs(s.imag) < LARGEST_ORDER):
        return NAN
    with ctx.workprec(ctx.prec if s.real > 100 else min(ctx.prec, PRECISIONS[1])):
        return s.zeta()


def _hurwitz(s: Ball, a: Ball) -> Ball:
    if s > LARGEST_ORDER and 0 < a < 10:  # the first term is all that counts
        return a**-s * arb(1, 2.0**-200)
    return _with_parameters(arb.zeta)(s, a)


_METHODS = """
    exp expm1 log log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
    gamma lgamma digamma erf erfc erfi erfinv erfcinv floor sqrt
"""
FUNCTIONS: dict[str, Callable[..., Ball]] = {
    name: operator.methodcaller(name) for name in _METHODS.split()
} | {
    "add": lambda *terms: reduce(operator.add, terms),
    "mul": lambda *factors: reduce(operator.mul, factors),
    "pow": _power,
    "abs": abs,
    "re": lambda z: z.real,
    "im": lambda z: z.imag,
    "conj": lambda z: z.conjugate(),
    "arg": lambda z: acb(z).arg(),
    "complex": acb,
    "sign": lambda x: x.sgn(),
    "rint": lambda x: (x + 0.5).floor(),
    "ceiling": lambda x: x.ceil(),
    "min": arb.min,
    "max": arb.max,
    "atan2": arb.atan2,
    "erfcx": lambda x: (
        (x * x).hypgeom_u(0.5, 0.5) / arb.pi().sqrt() if x > 8 else x.erfc() * (x * x).exp()
    ),
    "zeta": _zeta,
    "Ei": lambda x: x.ei(),
    "Si": lambda x: x.si(),
    "Ci": lambda x: x.ci(),
    "besselj": _bessel("j"),
    "bessely": _bessel("y"),
    "ive": _bessel("i"),
    "kve": _bessel("k", scaled=True),
    "lambertw": _through_complex(lambda z, k: z.lambertw(int(k.real.unique_fmpz()))),
    "polygamma": _with_parameters(_through_complex(lambda n, z: z.polygamma(n))),
    "hurwitz": _hurwitz,
    "expint": _with_parameters(_through_complex(lambda n, z: z.expint(n))),
    "gammainc": _with_parameters(lambda a, x: _incomplete_gamma(a, x, upper=False)),
    "gammaincc": _with_parameters(lambda a, x: _incomplete_gamma(a, x, upper=True)),
    "hyp0f1": _with_parameters(_through_complex(lambda b, z: z.hypgeom_0f1(b))),
    "hyp1f1": _with_parameters(_through_complex(lambda a, b, z: z.hypgeom_1f1(a, b))),
    "hyp2f1": _with_parameters(_through_complex(lambda a, b, c, z: z.hypgeom_2f1(a, b, c))),
    "lt": lambda a, b: _decided(a < b, a >= b),
    "le": lambda a, b: _decided(a <= b, a > b),
    "eq": lambda a, b: _decided(a == b, a != b),
    "ne": lambda a, b: _decided(a != b, a == b),
    "and": lambda a, b: _decided(a and b, a is False or b is False),
    "or": lambda a, b: _decided(a or b, a is False and b is False),
    "not": lambda a: None if a is None else not a,
    "where": lambda condition, a, b: NAN if condition is None else a if condition else b,
    "within": lambda value, _: value,
}


def ball(number: Fraction | float | complex) -> Ball:
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    return acb(number) if isinstance(number, complex) else arb(number)


def nearest(value: Ball) -> Any:
    """Round a ball's midpoint to a float or a complex."""
    return complex(value) if isinstance(value, acb) else float(value)


def is_sharp(value: Ball, bits: int = 64) -> bool:
    """Tell whether a ball pins down its value."""
    has_sign = value.is_zero() or not value.contains(0)
    return bool(value.is_finite() and has_sign and value.rel_accuracy_bits() >= bits)


class Exact:
    """The values of expressions at some points, at the working precision of each call."""

    def __init__(self, points: Mapping[Expr, Sequence[Ball]], count: int) -> None:
        self.known = {variable: list(column) for variable, column in points.items()}
        self.count = count

    def __call__(self, expr: Expr) -> list[Ball]:
        if expr not in self.known:
            self.known[expr] = self._compute(expr)
        return self.known[expr]

    def _compute(self, expr: Expr) -> list[Ball]:
        if expr.op == "number":
            return [ball(expr.value)] * self.count
        if expr.op == "constant":
            return [{"pi": arb.pi(), "euler": arb.const_euler(), "i": acb(0, 1)}[expr.value]] * (
                self.count
            )
        columns = [self(arg) for arg in expr.args]
        if expr.op in ("sum", "product"):
            return [self._loop(expr, *row) for row in zip(*columns, strict=True)]
        if not expr.names:
            return [operation(expr)(*(column[0] for column in columns))] * self.count
        return list(map(operation(expr), *columns))

    @staticmethod
    def _loop(expr: Expr, first: Ball, last: Ball, *outer: Ball) -> Ball:
        if not last - first < MOST_TERMS:
            return NAN
        indices = [first + k for k in range(int(max(float((last - first).floor()), -1)) + 1)]
        index, *others = expr.value.parameters
        points = {name: [value] * len(indices) for name, value in zip(others, outer, strict=True)}
        parts = Exact(points | {index: indices}, len(indices))(expr.value.body) if indices else []
        return sum(parts, arb(0)) if expr.op == "sum" else reduce(operator.mul, parts, arb(1))


def operation(expr: Expr) -> Callable[..., Ball]:
    """Return the function that a node applies to its operands."""
    if expr.op == "series":
        backwards = [ball(c) for c in reversed(coefficients(expr.value))]
        return lambda u: reduce(lambda total, c: total * u**expr.value.step + c, backwards)
    if expr.op == "pow" and expr.args[1].op == "number" and expr.args[1].field == "integer":
        return lambda base, _: base ** int(expr.args[1].value)
    return FUNCTIONS[expr.op]


def converged(evaluate: Callable[[], Ball]) -> Ball:
    """Raise the precision until a value is sharp, or too small for a double."""
    for precision in (100, *PRECISIONS[1:3]):
        with ctx.workprec(precision):
            value = evaluate()
        if is_sharp(value, 72) or abs(value) < _VANISHING:
            return value
    return NAN


_VANISHING = arb(2) ** -1100


@cache
def constant(expr: Expr) -> Any:
    """Round an expression without variables; None if it is beyond the range of doubles."""
    value = converged(lambda: Exact({}, 1)(expr)[0])
    rounded = nearest(value)
    if not value.is_finite() or value.contains(0):
        return rounded if not value.is_finite() else type(rounded)(0)
    return rounded if isfinite(abs(rounded)) and abs(rounded) > 1e-307 else None
