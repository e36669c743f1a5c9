"""Spell the catalogue's functions out in those that libraries have."""

from fractions import Fraction
from math import factorial

from mdlsym.catalogue import FUNCTIONS, PRIMITIVES
from mdlsym.codegen.ir.expr import (
    Expr,
    Operand,
    apply,
    base_and_degree,
    lift,
    mul,
    node,
    substitute,
    transform,
    walk,
)
from mdlsym.codegen.ir.translate import LONGEST_UNROLLED, from_record, loop
from mdlsym.codegen.library import NUMPY, Library
from mdlsym.errors import OutOfReach


def spell(expr: Expr, library: Library = NUMPY) -> Expr:
    def f(op: str, *operands: Operand) -> Expr:
        args = tuple(map(lift, operands))
        if op not in FUNCTIONS:
            return apply(op, *args)
        record = FUNCTIONS[op]
        if special := _special_case(op, args, library):
            return spell(special, library)
        if record.code:
            spelled: Expr = record.code(
                lambda name, *a: (apply if name == op else f)(name, *a), *args
            )
            return spelled
        if op in PRIMITIVES:
            return apply(op, *args)
        if not record.definition:
            raise OutOfReach(f"no target has the function {op}")
        return spell(from_record(op, record.definition, args), library)

    def change(_: Expr, part: Expr) -> Expr:
        if part.op in ("sum", "product"):
            index, *outer = part.value.parameters
            body = substitute(part.value.body, dict(zip(outer, part.args[2:], strict=True)))
            return loop(part.op, spell(body, library), index, *part.args[:2])
        if part.op == "hyp0f1" and not part.is_complex:
            return _by_bessel(part)
        return f(part.op, *part.args) if part.op in FUNCTIONS else _into_loop(part)

    return transform(expr, change)


def _small_count(k: Expr) -> int | None:
    is_small = k.op == "number" and k.field == "integer" and 0 <= k.value <= LONGEST_UNROLLED
    return int(k.value) if is_small else None


def _special_case(op: str, args: tuple[Expr, ...], library: Library) -> Expr | None:
    """Use what whole arguments allow: finite products, and the symmetries and recurrences."""
    first, last = args[0], args[-1]
    is_whole = first.op == "number" and first.field == "integer"
    match op:
        case "gamma" if count := _small_count(first):
            return lift(factorial(count - 1))
        case "binomial" if (count := _small_count(last)) is not None:
            return mul(*(first - j for j in range(count))) / factorial(count)
        case "binomial":
            return _binomial(first, last)
        case "rising" if (count := _small_count(last)) is not None:
            return mul(*(first + j for j in range(count)))
        case "lambertw" if last.op != "number" or last.field != "integer":
            raise OutOfReach("the branch of Lambert's W must be a whole number")
        case "besseli" | "besselk" | "besselj" | "bessely" if is_whole and first.value < 0:
            return lift(-1 if op[-1] in "jy" else 1) ** -first * apply(op, -first, last)
        case "besseli" | "besselk" if is_whole and 1 < first.value < 4:
            if library.call("ive").orders and not library.call("ive").real:
                step = 2 * (first - 1) / last * apply(op, first - 1, last)
                return apply(op, first - 2, last) + (step if op == "besselk" else -step)
    return None


def _by_bessel(series: Expr) -> Expr:
    """Away from 0, take 0F1 from the Bessel functions, whose far ranges are known."""
    b, z = series.args
    for sign, op in ((1, "besseli"), (-1, "besselj")):
        root = (sign * z) ** Fraction(1, 2)
        far = apply("gamma", b) * root ** (1 - b) * apply(op, b - 1, 2 * root)
        series = apply("where", node("lt", 1 + apply("abs", b), sign * z), spell(far), series)
    return series


def _binomial(n: Expr, k: Expr) -> Expr:
    ratio = apply("gamma", n + 1) / (apply("gamma", k + 1) * apply("gamma", (n - k) + 1))
    if k.field == "integer" == n.field:
        ratio = node("where", node("lt", n, k), 0, ratio)
    return node("where", node("lt", k, 0), 0, ratio) if k.field == "integer" else ratio


def _into_loop(expr: Expr) -> Expr:
    """Move exponential factors into the terms of a sum, which may overflow without them."""
    sums = [factor for factor in expr.args if base_and_degree(factor)[0].op == "sum"]
    if expr.op != "mul" or len(sums) != 1:
        return expr
    total, degree = base_and_degree(sums[0])
    rest = expr / sums[0]
    growing = any(
        part.op in ("exp", "gamma") or (part.op == "pow" and part.args[1].names)
        for part in walk(rest)
    )
    if abs(degree) != 1 or not growing:
        return expr
    body = total.value.body * rest ** Fraction(degree)
    return loop("sum", body, total.value.parameters[0], *total.args[:2]) ** degree
