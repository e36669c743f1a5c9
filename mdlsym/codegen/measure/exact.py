"""Evaluate expressions in ball arithmetic, at many points at once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from math import isfinite
from typing import Any

from flint import acb, arb, ctx, fmpq

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, PRIMITIVES
from mdlsym.catalogue.primitives import LARGEST_PARAMETER, UP_TO_LARGEST
from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.codegen.ir.expr import Expr
from mdlsym.codegen.rewrites.series import coefficients

Ball = Any
"""An ``arb`` or ``acb``; for a condition True, False or None, which means undecided."""

NAN = arb.nan()
PRECISIONS = (160, 640, 2400, 7200)
MOST_TERMS = 5000
_SLOW = 30
"""The steps that a function with a parameter costs at the lowest precision."""


def _power(base: Ball, exponent: Ball) -> Ball:
    if base.is_zero() and exponent.real > 0:
        return base
    if isinstance(base, arb) and isinstance(exponent, acb):
        base = acb(base)
    return base**exponent


def _decided(yes: bool, no: bool) -> bool | None:
    return True if yes else False if no else None


# The operations that are no function of the catalogue, or that are too frequent to convert.
_PLAIN: dict[str, Callable[..., Ball]] = {
    "add": lambda *terms: reduce(operator.add, terms),
    "mul": lambda *factors: reduce(operator.mul, factors),
    "pow": _power,
    "abs": abs,
    "re": lambda z: z.real,
    "im": lambda z: z.imag,
    "complex": acb,
    "rint": lambda x: (x + 0.5).floor(),
    "lt": lambda a, b: _decided(a < b, a >= b),
    "le": lambda a, b: _decided(a <= b, a > b),
    "eq": lambda a, b: _decided(a == b, a != b),
    "ne": lambda a, b: _decided(a != b, a == b),
    "and": lambda a, b: _decided(a and b, a is False or b is False),
    "or": lambda a, b: _decided(a or b, a is False and b is False),
    "not": lambda a: None if a is None else not a,
    "where": lambda condition, a, b: NAN if condition is None else a if condition else b,
    "within": lambda value, _: value,
    "shared": lambda value: value,
}


@cache
def ball_function(op: str) -> Callable[..., Ball]:
    """Return an operation that keeps real arguments real, and gives NaN where it has no value."""
    if op in _PLAIN:
        return _PLAIN[op]
    primitive = PRIMITIVES[op]
    is_unary = op not in FUNCTIONS or FUNCTIONS[op].arity == 1
    if not primitive.ball and is_unary and op != "arg" and hasattr(arb, op):
        return operator.methodcaller(op)
    function = primitive.ball or (lambda *args: FUNCTIONS[op].ball(*map(acb, args)))

    def value(*args: Ball) -> Ball:
        bits = ctx.prec
        if primitive.reach:  # decline, or blur, what would take seconds
            size = max(float(abs(parameter).upper()) for parameter in args[:-1])
            if primitive.reach == UP_TO_LARGEST and not size <= LARGEST_PARAMETER:
                return NAN
            bits = min(bits, PRECISIONS[1 if size > 100 or args[3:] else 2])
            spend(_SLOW * len(args[1:]) ** 2 * (bits / PRECISIONS[0]) ** 1.5)
        try:
            with ctx.workprec(bits):
                result = acb(function(*args)) if all(arg.is_finite() for arg in args) else acb(NAN)
        except (Unknown, Undefined):
            return NAN
        if op != "arg" and any(isinstance(arg, acb) for arg in args):
            return result
        return result.real if result.imag.is_zero() else NAN

    return value


def ball(number: Fraction | float | complex) -> Ball:
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    return acb(number) if isinstance(number, complex) else arb(number)


def nearest(value: Ball) -> float | complex:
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
        spend(30 + self.count * (2 + ctx.prec // 300))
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
    return ball_function(expr.op)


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
def constant(expr: Expr) -> float | complex | None:
    """Round an expression without variables; None if it is beyond the range of doubles."""
    value = converged(lambda: Exact({}, 1)(expr)[0])
    rounded = nearest(value)
    if not value.is_finite() or value.contains(0):
        return rounded if not value.is_finite() else type(rounded)(0)
    return rounded if isfinite(abs(rounded)) and abs(rounded) > 1e-307 else None
