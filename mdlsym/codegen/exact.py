"""Evaluate expressions in ball arithmetic, at many points at once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from math import isfinite
from typing import Any

from flint import acb, arb, ctx, fmpq

from mdlsym.codegen.expr import Expr
from mdlsym.codegen.series import coefficients

Ball = Any
"""An ``arb`` or ``acb``; for a condition True, False or None, which means undecided."""

NAN = arb.nan()
PRECISIONS = (160, 640, 2400, 7200)
LARGEST_ORDER = 2000
"""Functions with a parameter, such as Bessel's, get no reference value for a larger one."""
MOST_TERMS = 400


def _with_parameters(function: Callable[..., Ball]) -> Callable[..., Ball]:
    """Decline the arguments at which a function with parameters would take seconds."""

    def limited(*args: Ball) -> Ball:
        if not all(abs(parameter) <= LARGEST_ORDER for parameter in args[:-1]):
            return NAN
        with ctx.workprec(min(ctx.prec, PRECISIONS[2])):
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
        value = _through_complex(lambda v, z: getattr(z, f"bessel_{kind}")(v))(order, x)
        return value * x.exp() if scaled else value

    return _with_parameters(bessel)


_METHODS = """
    exp expm1 log log1p sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
    gamma lgamma digamma erf erfc erfi erfinv erfcinv floor zeta sqrt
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
    "Ei": lambda x: x.ei(),
    "Si": lambda x: x.si(),
    "Ci": lambda x: x.ci(),
    "besselj": _bessel("j"),
    "bessely": _bessel("y"),
    "ive": _bessel("i"),
    "kve": _bessel("k", scaled=True),
    "lambertw": _through_complex(lambda z, k: z.lambertw(int(k.real.unique_fmpz()))),
    "polygamma": _with_parameters(_through_complex(lambda n, z: z.polygamma(n))),
    "hurwitz": _with_parameters(lambda s, a: s.zeta(a)),
    "expint": _with_parameters(_through_complex(lambda n, z: z.expint(n))),
    "gammainc": _with_parameters(lambda a, x: x.gamma_lower(a, regularized=1)),
    "gammaincc": _with_parameters(lambda a, x: x.gamma_upper(a, regularized=1)),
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
    return bool(value.is_finite() and value.rel_accuracy_bits() >= bits)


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
