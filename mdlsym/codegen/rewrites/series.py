"""The catalogue's series as expressions, cut to the terms that doubles need."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from mdlsym.catalogue import FUNCTIONS
from mdlsym.codegen.ir.expr import ONE, Expr, add, node

_LENGTH = 44
_NEGLIGIBLE = Fraction(1, 2**55)


@dataclass(frozen=True)
class TruncatedSeries:
    """The sum of ``coefficient(start + k) * u**(step * k)`` over k, for ``|u| <= radius``."""

    name: str
    step: int
    radius: Fraction
    parameter: Fraction = Fraction(0)
    start: int = field(default=0)

    def __str__(self) -> str:
        return f"{self.name} {self.parameter} {self.start} {self.radius}"


EXPANSIONS = {
    name: expansion
    for record in FUNCTIONS.values()
    for name, expansion in record.expansions.items()
}


def series(name: str, argument: Expr, parameter: Fraction = Fraction(0)) -> Expr:
    """Build a series, with a radius that a large parameter narrows."""
    step, limit = EXPANSIONS[name].step, Fraction(EXPANSIONS[name].radius)
    if name in ("hankel", "expint", "binomial") and parameter:
        limit = min(limit, 1 / abs(parameter) ** (1 if name == "binomial" else 2))
    return node("series", argument, value=TruncatedSeries(name, step, limit, parameter))


@cache
def coefficients(of: TruncatedSeries) -> tuple[Fraction, ...]:
    """Return as many coefficients as double precision needs within the radius."""
    kept: list[Fraction] = []
    for k in range(_LENGTH):
        term = EXPANSIONS[of.name].coefficient(of.start + k, of.parameter)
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
    return 1 + ratio(1) * node("within", total, valid, value="near one")


def small_order(order: Expr) -> int | None:
    """Return a fixed whole order, if it is low enough to write its series out."""
    is_small = order.op == "number" and order.field == "integer" and 0 <= order.value <= 4
    return int(order.value) if is_small else None
