"""The test by which generated code finds arguments outside its domain."""

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce

from mdlsym.codegen.ir.expr import Expr, add, apply, coefficient, node, terms

EQUALITY_SLACK = Fraction(1, 10**5)
"""How far, relatively, an equation may be off: data in single precision still meet it."""
_ROUNDING = Fraction(1, 10**13)
_OPPOSITE = {"lt": "le", "le": "lt"}


def _is_exact(side: Expr) -> bool:
    """Tell whether a side of a relation is computed without rounding, or is a constant."""
    scale, rest = coefficient(side)
    if rest.op in ("abs", "floor", "re", "im") and (
        rest.op != "abs" or not rest.args[0].is_complex
    ):
        return abs(scale) == 1 and _is_exact(rest.args[0])
    return not side.names or side.field == "integer" or (rest.op == "variable" and abs(scale) == 1)


def violation(condition: Expr) -> Expr | None:
    """Return a condition under which this one surely fails, whatever rounding does."""
    op, (left, right) = condition.op, condition.args
    if op in ("and", "or"):
        first, second = violation(left), violation(right)
        if first and second:
            return node("or" if op == "and" else "and", first, second)
        return (first or second) if op == "and" else None
    if _is_exact(left) and _is_exact(right):
        if op in _OPPOSITE:
            return node(_OPPOSITE[op], right, left)
        return node("ne" if op == "eq" else "eq", left, right)
    size = add(*(apply("abs", term) for side in (left, right) for term in terms(side)))
    if op in _OPPOSITE:
        return node("lt", _ROUNDING * size, left - right)
    return node("lt", EQUALITY_SLACK * size, apply("abs", left - right)) if op == "eq" else None


def outside(variables: Iterable[Expr], conditions: Iterable[Expr]) -> Expr | None:
    wholes = [node("eq", node("floor", v), v) for v in variables if v.field == "integer"]
    failures = [failure for part in (*conditions, *wholes) if (failure := violation(part))]
    return reduce(lambda a, b: node("or", a, b), failures) if failures else None
