"""Split a scaled Bessel function into leading part and remainder, near zero or far out."""

from fractions import Fraction
from functools import reduce
from math import factorial

from flint import fmpq_poly

from mdlsym.codegen.ir.expr import HALF, ONE, PI, ZERO, Expr, Operand, add, apply, every, lift, node
from mdlsym.codegen.measure.trouble_spot import TroubleSpot, at_most
from mdlsym.codegen.rewrites.series import first_term_and_rest, nested, series, small_order

f = apply


def bessel(spot: TroubleSpot, op: str, order: Expr, x: Expr) -> Expr | None:
    if x.is_complex or order.is_complex or not spot.above(order, -1):
        return None
    sign = -1 if op in ("ive", "besselj") else 1
    if op != "kve" and spot.ratio(x**2, order + 1) < 2:
        lead = x**order * HALF**order / f("gamma", order + 1) if order is not ZERO else ONE
        if order.op == "number" and spot.ratio(x) < 2:
            tail = first_term_and_rest(series("besseli" if op == "ive" else op, x, order.value))
        else:
            w = x**2 / (4 if op == "ive" else -4)
            tail = nested(
                lambda k: w / (k * (order + k)), 12, at_most(w / (order + 1), Fraction(1, 2))
            )
        return lead * tail * (f("exp", -spot.sign(x) * x) if op == "ive" else 1)
    if op == "kve" and (n := small_order(order)) is not None and spot.small(x, Fraction(1)):
        return _k_near_zero(n, x) * f("exp", x)
    if op == "kve" and spot.small(x, Fraction(1, 2)) and spot.above(order, 1):
        return _k_pole(spot, order, x)
    if spot.ratio(order**2, x) > 1 and spot.above(x):
        return _debye(spot, op, order, x)
    if op == "besselj" or spot.ratio(x) < 32 or spot.ratio(order**2, x) > 1:
        return None
    parity: Operand = 1
    if spot.sign(x) < 0:
        x, parity = -x, (-ONE) ** order
    spot.above(x, 32)  # at half a whole order the series ends, and so sets no limit of its own
    lead = parity * x**-HALF * ((2 * PI) ** -HALF if op == "ive" else (PI / 2) ** HALF)
    if order.op == "number":
        return lead * first_term_and_rest(series("hankel", sign / x, order.value))
    valid = every([node("lt", 32, x), node("lt", order**2, x)])
    return lead * nested(
        lambda k: sign * (4 * order**2 - (2 * k - 1) ** 2) / (8 * k * x), 16, valid
    )


def _k_near_zero(n: int, x: Expr) -> Expr:
    poles = (
        Fraction((-1) ** k * factorial(n - k - 1), 2 * factorial(k)) * (x / 2) ** (2 * k - n)
        for k in range(n)
    )
    plain, harmonic = (series(name, x, Fraction(n)) for name in ("besseli", "besselk"))
    rest = harmonic / 2 - f("log", x / 2) * plain
    return add(*poles, (-x / 2) ** n / factorial(n) * rest)


def _k_pole(spot: TroubleSpot, order: Expr, x: Expr) -> Expr | None:
    """Give K where it overflows. Its part in positive powers of x is then negligible."""
    lead = f("gamma", order) / 2 * lift(2) ** order * x**-order * f("exp", x)
    if spot.note(tiny := at_most(x, Fraction(1, 2**40))):
        return lead * node("within", ONE, every([tiny, node("lt", 1, order)]))
    valid = every([at_most(x, Fraction(1, 2)), node("lt", 14, order)])
    if not spot.note(valid):
        return None
    return lead * nested(lambda k: x**2 / (4 * k * (k - order)), 7, valid)


def _debye(spot: TroubleSpot, op: str, order: Expr, x: Expr) -> Expr | None:
    """Expand uniformly in a large order; for J, only well before it starts to oscillate."""
    sign, square, valid = 1 if op == "kve" else -1, order**2 + x**2, node("lt", 100, order)
    if op == "besselj":
        square, valid = order**2 - x**2, every([valid, node("lt", 5 * x, 3 * order)])
    if not spot.note(valid):
        return None
    radius = square**HALF
    t, u, polynomials = fmpq_poly([0, 1]), fmpq_poly([1]), []
    for k in range(7):
        numbers = [Fraction(int(c.p), int(c.q)) for c in u.coeffs()[k::2]]
        polynomials.append(_horner(numbers, order**2 / square))
        u = t**2 * (1 - t**2) * u.derivative() / 2 + ((1 - 5 * t**2) * u).integral() / 8
    total = node("within", _horner(polynomials, -sign / radius), valid)
    exponent = order**2 / (radius + x) - order * f("asinh", order / x)
    if op == "besselj":
        exponent = radius - order * f("acosh", order / x)
    scale = (2 * PI) ** -HALF if sign < 0 else (PI / 2) ** HALF
    return scale * radius**-HALF * f("exp", -sign * exponent) * total


def _horner(coefficients: list[Fraction] | list[Expr], x: Expr) -> Expr:
    return reduce(lambda total, coefficient: total * x + coefficient, coefficients[::-1], ZERO)
