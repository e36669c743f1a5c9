"""Spell an expression out as the operations that a machine performs, in their order."""

from fractions import Fraction
from functools import lru_cache, reduce

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import (
    LOGIC,
    ONE,
    Expr,
    add,
    apply,
    base_and_degree,
    coefficient,
    factors,
    fraction,
    mul,
    node,
    power,
)
from mdlsym.codegen.measure.exact import constant
from mdlsym.codegen.rewrites.series import coefficients
from mdlsym.errors import OutOfReach

_LONGEST_CHAIN = 8
"""Powers up to this are multiplied out, which is many times faster than ``pow``."""


def literal(value: float | complex) -> Expr:
    return node("literal", value=value, field="complex" if isinstance(value, complex) else "real")


@lru_cache(maxsize=1 << 15)
def lower(expr: Expr) -> Expr:
    """Turn sums and products into binary steps, and constants into correctly rounded literals."""
    if not expr.names and expr.op not in (*LOGIC, "pair", "tuple", "literal"):
        rounded = constant(expr)
        if rounded is not None:
            return literal(rounded)
        if pieces := _pieces(expr):
            return _chain(pieces)
    match expr.op:
        case "add":
            return _sum(expr)
        case "mul" | "pow":
            return _product(expr)
        case "log" if not expr.is_complex and (powers := _exponentials(expr.args[0])):
            top, bottom = fraction(rest := expr.args[0] / mul(*powers))
            log = -apply("log", bottom) if top is ONE else apply("log", rest)
            return lower(add(log, *(u.args[0] * k for u, k in map(base_and_degree, powers))))
        case "within" if expr.value:  # a series near 1, which needs no wide numbers
            return node("in_doubles", lower(expr.args[0]))
        case "within" | "shared":
            return lower(expr.args[0])
        case "plain" if expr.args[0].op in PRIMITIVES:  # its caller has chosen the side of a cut
            return node("plain", node(expr.args[0].op, *map(lower, expr.args[0].args)))
        case "series":
            argument = lower(expr.args[0] ** expr.value.step)
            numbers = tuple(map(float, coefficients(expr.value)))
            return node("poly", argument, value=numbers) if numbers[1:] else literal(numbers[0])
    if not expr.args:
        return expr
    return _call(expr.op, *map(lower, expr.args), value=expr.value)


def _exponentials(product: Expr) -> list[Expr]:
    """List the factors that a logarithm would only undo, and that might overflow on the way."""
    return [part for part in factors(product) if base_and_degree(part)[0].op == "exp"]


def _call(op: str, *args: Expr, value: object = None) -> Expr:
    """Apply a function. On a branch cut it takes the side that ball arithmetic takes."""
    cut = "negative" if op == "pow" else PRIMITIVES[op].cut if op in PRIMITIVES else ""
    if not cut or not any(arg.is_complex for arg in args):
        return node(op, *args, value=value)
    place = 0 if op in ("pow", "lambertw") else len(args) - 1
    z = args[place]
    if cut == "negative":  # an imaginary part of -0.0 would pick the other side
        return node(op, *args[:place], node("above", z), *args[place + 1 :], value=value)
    result, (along, across) = node(op, z), ("im", "re") if cut == "imaginary" else ("re", "im")
    side = node("sign", node(along, z))
    jump = node(
        "*", node("neg", side) if cut == "falling" else side, node("abs", node(across, result))
    )
    parts = {along: node(along, result), across: jump}
    is_on_axis = node("eq", node(across, z), literal(0.0))
    return node("where", is_on_axis, node("complex", parts["re"], parts["im"]), result, value="cut")


def _pieces(number: Expr) -> list[Expr]:
    """Write a constant beyond the range of doubles as a product of a few that are within it."""
    for count in (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6, 7, -7, 8, -8, 9, -9, 10, -10, 11, -11):
        rest = constant(number * Fraction(2) ** (-1000 * count))
        if rest is not None:
            return [literal(rest), *[literal(2.0 ** (1000 if count > 0 else -1000))] * abs(count)]
    if number.op == "number":
        raise OutOfReach("a number lies beyond 1e±3000")
    return []


def _sum(expr: Expr) -> Expr:
    first, *others = sorted(expr.args, key=lambda term: coefficient(term)[0] < 0)
    total = lower(first)
    for term in others:
        negative = coefficient(term)[0] < 0
        total = node("-" if negative else "+", total, lower(-term if negative else term))
    return total


def _product(expr: Expr) -> Expr:
    fixed = mul(*(factor for factor in factors(expr) if not factor.names))
    scale = constant(fixed)
    if scale is None and expr.names and (pieces := _pieces(fixed)):
        return _chain([lower(expr / fixed), *pieces])  # each step can then signal its overflow
    parts = [factor for factor in factors(expr) if factor.names or scale is None]
    above = [_power(f) for f in parts if base_and_degree(f)[1] > 0]
    below = [_power(f, inverted=True) for f in parts if base_and_degree(f)[1] < 0]
    if fixed.op == "number" and scale is not None and fixed.value.denominator < 1000:
        scale, divisor = map(float, fixed.value.as_integer_ratio())
        if divisor in (2, 4):
            scale /= divisor
        elif divisor != 1:
            below.insert(0, literal(divisor))
    if scale == -1 and above:
        above[0] = node("neg", above[0])
    elif (scale is not None and scale != 1) or not above:
        above.insert(0, literal(1.0 if scale is None else scale))
    return node("/", _chain(above), _chain(below)) if below else _chain(above)


def _chain(parts: list[Expr]) -> Expr:
    return reduce(lambda left, right: node("*", left, right), parts)


def _power(factor: Expr, *, inverted: bool = False) -> Expr:
    if factor.op != "pow":
        return lower(factor)
    base, exponent = factor.args
    exponent = -exponent if inverted else exponent
    if exponent.op != "number" or exponent.value.denominator > 2 or exponent.value > _LONGEST_CHAIN:
        return _call("pow", lower(base), lower(exponent))
    whole, half = divmod(exponent.value, 1)
    parts = [_call("sqrt", lower(base))] if half else []
    if whole == 1:
        parts.insert(0, lower(base))
    elif whole:
        root = _power(power(base, whole // 2)) if whole > 3 else lower(base)
        parts = [root, root, *[lower(base)] * (whole % 2), *parts]
    return _chain(parts)
