"""One troublesome point: what each expression is worth there, and how much accuracy it loses."""

from collections.abc import Callable
from fractions import Fraction
from math import isnan

from flint import arb

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import (
    LOGIC,
    ONE,
    Expr,
    Operand,
    apply,
    base_and_degree,
    coefficient,
    fraction,
    lift,
    node,
    walk,
)
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.exact import Ball, Exact, nearest, operation
from mdlsym.codegen.measure.reference import Point
from mdlsym.codegen.rewrites.algebra import collect, factor, flatten

GOOD = 24.0
"""A loss that is not worth another rewrite. Losses are error bounds in units of 2**-53."""
HOPELESS = 1e200
_SINGULAR = 1e40
_EXACT_OPERATIONS = {"abs", "sign", "min", "max", "re", "im", "conj", "rint"}
_EXACT_OPERATIONS |= {"where", "within", "shared"}
_TAKEN_FROM_LOGARITHMS = ("gamma", "erfc", "pow", "exp", "sinh", "cosh", "expm1")
_BARE = {op for op in PRIMITIVES if PRIMITIVES[op].exits} - set(_TAKEN_FROM_LOGARITHMS)


def at_most(expr: Expr, limit: Fraction) -> Expr:
    """Build the condition ``|expr| < limit``, with no division in it."""
    scale, rest = coefficient(expr)
    top, bottom = fraction(rest)
    limit /= abs(scale) or 1
    if top is ONE:
        return node("lt", 1 / limit, apply("abs", bottom))
    return node("lt", apply("abs", top), limit * apply("abs", bottom))


def _bounded(value: Ball) -> float:
    number = float(value)
    return HOPELESS if isnan(number) else min(number, HOPELESS)


class TroubleSpot:
    """Guides rewrites by the numbers at one point, and notes the facts that they lean on.

    ``measured`` gives the loss of those parts of the formula that have a stable form already.
    All methods work at the precision that the caller has set.
    """

    def __init__(self, point: Point, measured: Callable[[Expr], float], library: Library) -> None:
        self.library = library
        here = Exact({name: [value] for name, value in point.balls().items()}, 1)
        self._singular = here if point.beside else None
        self._exact = Exact({n: [v] for n, v in point.beside.items()}, 1) if point.beside else here
        self._measured = (lambda _: HOPELESS) if point.beside else measured
        self._losses: dict[Expr, float] = {}
        self._weights: dict[Expr, list[float]] = {}
        self.facts: list[Expr] = []

    def value(self, expr: Expr) -> Ball:
        return self._exact(expr)[0]

    def ratio(self, top: Expr, bottom: Expr = ONE) -> float:
        """Return ``|top / bottom|``."""
        return _bounded(abs(self.value(top)) / abs(self.value(bottom)))

    def is_positive(self, expr: Expr) -> bool:
        return not expr.is_complex and bool(self.value(expr) > 0)

    def vanishes(self, expr: Expr) -> bool:
        """Tell whether this is a singular point at which the expression is exactly zero."""
        if self._singular is None or expr.op in LOGIC:
            return False
        value = self._singular(expr)[0]
        return bool(value.is_finite() and value.contains(0))

    def note(self, condition: Expr) -> bool:
        """Tell whether a condition holds here, and remember it if it does."""
        holds = self.value(condition) is True
        if holds and condition.names:
            self.facts.append(condition)
        return holds

    def small(self, expr: Expr, limit: Fraction = Fraction(1, 2)) -> bool:
        return self.ratio(expr) < limit and self.note(at_most(expr, limit))

    def above(self, expr: Expr, limit: Operand = 0) -> bool:
        scale, rest = coefficient(apply("re", expr))
        if not scale:
            return self.note(node("lt", limit, 0))
        sides = (lift(limit) / scale, rest)
        return self.note(node("lt", *(sides if scale > 0 else sides[::-1])))

    def sign(self, expr: Expr) -> int:
        """Return the sign of the real part, as a fact."""
        return 1 if self.above(expr) or not self.above(-expr) else -1

    def tidy(self, expr: Expr) -> Expr:
        """Pick the most accurate, and then the shortest, of the plain rearrangements."""
        forms = [flatten(expr), expr]
        if len(walk(forms[0])) > 4:
            forms += [factor(expr), collect(expr)]
        return min(dict.fromkeys(forms), key=self.rank)

    def rank(self, expr: Expr) -> tuple[int, int]:
        """Order forms by their loss, in steps of a factor of four, and then by their length."""
        return (int(self.loss(expr) / GOOD).bit_length() + 1) // 2, len(walk(expr))

    def loss(self, expr: Expr) -> float:
        """Narrowing the relative error of evaluating an expression as it stands."""
        if expr not in self._losses:
            loss = 0.0 if not expr.names or expr.op in LOGIC else self._own_loss(expr)
            if expr.names and expr.op not in LOGIC:
                inherited = zip(self.weights(expr), expr.args, strict=True)
                loss += sum(weight * self.loss(arg) for weight, arg in inherited if weight)
            elif not expr.names and not (expr.op == "number" and self.value(expr).bits() <= 53):
                loss = 1.0
            self._losses[expr] = min(loss, HOPELESS, self._measured(expr))
        return self._losses[expr]

    def _own_loss(self, expr: Expr) -> float:
        op, value = expr.op, self.value(expr)
        if not expr.args or op in _EXACT_OPERATIONS:
            return 0
        if not value.is_finite():
            return HOPELESS
        if expr.field == "integer" and abs(value) < 2**53:
            return 0
        if op == "add":
            return sum(self.weights(expr)) if expr.args[2:] else 1
        if op == "mul":
            scale, _ = coefficient(expr)
            is_shift = (abs(scale.numerator) * scale.denominator).bit_count() == 1
            return len(expr.args) - 1 - (is_shift and scale != 1)
        if (op == "log" or base_and_degree(expr)[1] < 0) and self.vanishes(expr.args[0]):
            return _SINGULAR * (1 + self.loss(expr.args[0]))
        size = 0.0 if value.is_zero() else _bounded(abs(abs(value).log()))
        if size > 700 and op in _TAKEN_FROM_LOGARITHMS and base_and_degree(expr)[1] == 1:
            return size
        last = self.value(expr.args[-1])  # a library's function sees it rounded to a double
        if op in _BARE and (size > 700 or 0 < abs(last) < 1e-305):
            return HOPELESS
        error = self.library.error(op, *(nearest(self.value(arg)) for arg in expr.args))
        return min(max(error, 1), HOPELESS)

    def weights(self, expr: Expr) -> list[float]:
        """Return how much the operation magnifies the relative error of each operand."""
        if expr not in self._weights:
            self._weights[expr] = self._magnify(expr)
        return self._weights[expr]

    def _magnify(self, expr: Expr) -> list[float]:
        match expr.op:
            case "add":
                return [self.ratio(term, expr) for term in expr.args]
            case "where":
                taken = self.value(expr.args[0]) is True
                return [0, taken, not taken]
            case "within":
                return [1, 0]
            case "shared" | "mul" | "sum" | "product":
                return [1] * len(expr.args)
        if base_and_degree(expr)[1] != 1:
            return [_bounded(abs(self.value(expr.args[1]))), 0]
        values, step = [self.value(arg) for arg in expr.args], arb(2) ** -70
        weights = []
        for place, arg in enumerate(expr.args):
            if not self.loss(arg):
                weights.append(0.0)
                continue
            moved = [v * (1 - step) if k == place else v for k, v in enumerate(values)]
            ratio = operation(expr)(*moved) / self.value(expr)
            change = abs(ratio - 1) if abs(ratio - 1) < 1 else abs(abs(ratio).log()) + 1
            weights.append(_bounded(change / step))
        return weights
