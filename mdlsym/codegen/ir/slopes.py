"""Differentiate an expression, by the derivatives in the catalogue."""

from mdlsym.catalogue import FUNCTIONS, PRIMITIVES
from mdlsym.codegen.ir.expr import (
    HALF,
    LOGIC,
    ONE,
    ZERO,
    Expr,
    add,
    apply,
    lift,
    mul,
    node,
    walk,
)
from mdlsym.codegen.ir.translate import from_record, loop

f = apply


class _NoClosedForm(Exception):
    pass


def slope(expr: Expr, unknown: Expr, direction: Expr = ONE) -> Expr | None:
    """Return the rate of change as a variable moves in a direction, if it has a closed form."""
    rates = {unknown: direction}
    try:
        for part in walk(expr):
            if part not in rates:
                moves = unknown.value in part.names and part.op not in LOGIC
                changes = [rates[arg] for arg in part.args]
                rates[part] = _rate(part, changes, unknown, direction) if moves else ZERO
    except _NoClosedForm:
        return None
    return rates[expr]


def _rate(expr: Expr, changes: list[Expr], unknown: Expr, direction: Expr) -> Expr:
    op, args = expr.op, expr.args
    u, du = args[0], changes[0]
    match op:
        case "add":
            return add(*changes)
        case "mul":
            return add(*(mul(*args[:k], d, *args[k + 1 :]) for k, d in enumerate(changes)))
        case "pow":
            return args[1] * u ** (args[1] - 1) * du + expr * f("log", u) * changes[1]
        case "re" | "im" | "conj":
            return f(op, du)
        case "abs":
            return f("re", f("conj", u) * du) / expr if u.is_complex else f("sign", u) * du
        case "arg":
            return f("im", du / u)
        case "sign" if u.is_complex:
            return expr * node("constant", value="i") * f("im", du / u)
        case "sign" | "floor" | "ceiling" | "delta":
            return ZERO
        case "min" | "max":
            low, high = changes if op == "min" else changes[::-1]
            tie = f("where", node("lt", args[1], u), high, HALF * (low + high))
            return f("where", node("lt", *args), low, tie)
        case "where" if u.op in ("eq", "ne") and unknown.value in u.names:
            return changes[2 if u.op == "eq" else 1]  # the single point only fills a gap
        case "where":
            return f("where", u, *changes[1:], value=expr.value)
        case "sum" | "product":
            body, index = expr.value.body, expr.value.parameters[0]
            inner = slope(body, unknown, direction)
            if inner is None:
                raise _NoClosedForm
            total = loop("sum", inner if op == "sum" else inner / body, index, *args[:2])
            return total if op == "sum" else expr * total
    return add(*(_partial(expr, k) * d for k, d in enumerate(changes) if d is not ZERO))


def _partial(expr: Expr, place: int) -> Expr:
    if expr.op.startswith("hyp") and place == len(expr.args) - 1:
        *upper, lower, z = expr.args
        raised = (parameter + lift(1) for parameter in (*upper, lower))
        return mul(*upper) / lower * f(expr.op, *raised, z)
    templates = FUNCTIONS[expr.op].derivatives if expr.op in FUNCTIONS else ()
    own = PRIMITIVES[expr.op].derivative if expr.op in PRIMITIVES else ""
    if not (template := templates[place] if templates else own):
        raise _NoClosedForm
    return from_record(expr.op, template, expr.args)
