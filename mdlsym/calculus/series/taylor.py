"""Taylor polynomials of expressions in matrices, about a point where they are smooth."""

from __future__ import annotations

from dataclasses import replace
from math import factorial

from mdlsym.algebra.matrices.inverses import is_invertible
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.normal import collect
from mdlsym.algebra.scalars.ratios import Sign
from mdlsym.algebra.scalars.scalars import sign
from mdlsym.calculus.derivatives.gradients import differentiate, is_tied
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    INFINITY,
    ONE,
    ZERO,
    add,
    div,
    mul,
    number,
    power,
    sub,
    substitute,
    symbol,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, walk

HIGHEST_ORDER = 8

_STEP = symbol("#h")
_SMOOTH = frozenset(
    "add mul transpose adjoint conj trace kron hadamard vec diag entry exp sin cos".split()  # noqa: SIM905
)


def moves_a_matrix(tree: Node) -> bool:
    """Tell whether the variable of a limit or of an O() term enters a matrix."""
    moving = {part.args[1].name for part in walk(tree) if part.op in ("order", "limit")}
    return bool(tree.shape) or any(part.shape and free_names(part) & moving for part in walk(tree))


def taylor(body: Node, tail: Node, scope: Scope) -> list[Node]:
    """Return the terms of ``body`` that exceed the O() term ``tail``, or its limit alone."""
    gauge, variable, point = tail.args
    declared = scope.variables[variable.name]
    if declared.field == "complex" or is_tied(variable.name, scope):
        raise OutOfReach(f"to expand a matrix, {variable.name} must be real and vary freely")
    path = div(ONE, _STEP) if point == INFINITY else add(point, _STEP)
    scope = replace(scope, variables={**scope.variables, _STEP.name: Variable(_STEP)})
    count = 1 if tail.op == "limit" else _order(substitute(gauge, {variable: path}), scope)
    slope = collect(substitute(body, {variable: path}), scope)
    if not all(_is_smooth(part, scope) for part in walk(slope)):
        raise OutOfReach(
            f"matrices are expanded only about a smooth point. At {variable.name} = "
            f"{to_latex(point)}, sizes must be fixed, divisors and determinants known to be "
            "nonzero, and inverted matrices known to be invertible"
        )
    terms = []
    for k in range(count):
        slope = differentiate(slope, _STEP, scope) if k else slope
        term = div(substitute(slope, {_STEP: ZERO}), number(factorial(k)))
        if tail.op == "order" and not Reader(scope).read(term):
            continue
        if point in (ZERO, INFINITY) or not k:
            terms.append(collect(mul(power(variable, k if point == ZERO else -k), term), scope))
        else:
            distance = sub(variable, point)
            terms.append(mul(power(distance, k) if k > 1 else distance, collect(term, scope)))
    return terms


def _order(gauge: Node, scope: Scope) -> int:
    reader = Reader(scope)
    for coefficient in reader.read(gauge).terms.values():
        for k in range(HIGHEST_ORDER + 1):
            if coefficient == reader.size(_STEP) ** k:
                return k
    raise OutOfReach(f"the remainder of a matrix must be a whole power, up to {HIGHEST_ORDER}")


def _is_smooth(node: Node, scope: Scope) -> bool:
    """Tell whether an operation is smooth at the point, given that its operands are."""
    if node == _STEP or node.op in _SMOOTH or _STEP.name not in free_names(node):
        return True
    if node.op not in ("pow", "div", "det", "log", "sqrt"):
        return False
    reader = Reader(scope)
    exponent = reader.size(node.args[1]).constant if node.op == "pow" else None
    whole = exponent is not None and exponent.denominator == 1
    if whole and exponent and exponent > 0:
        return True
    try:
        value = reader.read(substitute(node.args[node.op == "div"], {_STEP: ZERO}))
    except OutOfReach:
        return False
    if whole or node.op in ("div", "det"):
        return is_invertible(value)
    return value.is_scalar and sign(reader, value.scalar) == Sign.POSITIVE
