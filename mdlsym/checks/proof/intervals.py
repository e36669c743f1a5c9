"""Find signs by mapping positive numbers onto the declared intervals."""

from itertools import product
from typing import Any, NamedTuple

import sympy as sp

from mdlsym.algebra.scalars.signs import factored
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, walk

_MOST_PIECES = 81


class End(NamedTuple):
    value: Any
    closed: bool


def ends(symbol: Any, scope: Scope, known: set[Any]) -> tuple[End | None, End | None]:
    """Return a lower and an upper bound that use only ``known`` symbols.

    Other constraints are dropped, which only widens the domain.
    """
    found: dict[bool, End] = {}
    for bound in scope.constraints:
        if bound.op not in ("lt", "le", "gt", "ge") or any(part.shape for part in walk(bound)):
            continue
        gap = to_sympy(build.sub(*(bound.args if bound.op[0] == "g" else bound.args[::-1])), scope)
        closed = bound.op[1] == "e"
        modulus = sp.Abs(symbol, evaluate=False)
        is_band = gap.coeff(modulus) == -1  # |x| < a gives a bound on each side
        for side in [gap.xreplace({modulus: s * symbol}) for s in (1, -1)] if is_band else [gap]:
            slope = side.diff(symbol) if symbol.is_real else sp.S.Zero
            if not (slope.is_Rational and slope and side.free_symbols <= known | {symbol}):
                continue
            end, is_lower = End(sp.expand(symbol - side / slope), closed), bool(slope > 0)
            if symbol.is_integer and end.value.is_integer and not closed:
                end = End(end.value + (1 if is_lower else -1), True)
            other = found.get(is_lower)
            if not end.value.has(symbol) and not (
                other and (slope * (other.value - end.value)).is_positive
            ):
                found[is_lower] = end
    return found.get(True), found.get(False)


def pieces(symbol: Any, low: End | None, high: End | None, root: int) -> list[Any]:
    """Cover an interval by its closed ends and a function of a positive number."""
    t = sp.Dummy(positive=True) ** root
    if low and high:
        inside = (low.value + high.value * t) / (1 + t)
    elif low:
        inside = low.value + t
    else:
        inside = high.value - t if high else symbol
    return [inside, *(end.value for end in (low, high) if end and end.closed)]


def has_sign(node: Node, scope: Scope, *, strict: bool) -> bool:
    """Prove that a scalar is positive, or nonnegative, on the domain."""
    return is_positive(to_sympy(node, scope), scope, strict=strict)


def is_positive(expr: Any, scope: Scope, *, strict: bool) -> bool:
    if _is_evident(expr, strict):
        return True
    scalars = [to_sympy(v.symbol, scope) for v in scope.variables.values() if not v.symbol.shape]
    root = (
        2 if any(power.exp.is_Rational and power.exp.q == 2 for power in expr.atoms(sp.Pow)) else 1
    )
    for symbols in (scalars, scalars[::-1])[: 1 + (len(scalars) > 1)]:
        charts, needed = [], set(expr.free_symbols)
        for k in reversed(range(len(symbols))):
            if symbols[k] in needed:
                charts.append(
                    (
                        symbols[k],
                        pieces(symbols[k], *ends(symbols[k], scope, set(symbols[:k])), root),
                    )
                )
                needed = needed.union(*(piece.free_symbols for piece in charts[-1][1]))
        if sp.prod(len(chart) for _, chart in charts) > _MOST_PIECES:
            return False
        choices = product(*([(symbol, piece) for piece in chart] for symbol, chart in charts))
        if all(_is_evident(expr.subs(choice), strict) for choice in choices):
            return True
    return False


def _is_evident(expr: Any, strict: bool) -> bool:
    def holds(form: Any) -> bool:
        return bool(form.is_positive if strict else form.is_nonnegative)

    if holds(expr):
        return True
    if expr.has(sp.nan, sp.zoo, sp.MatrixSymbol):
        return False
    expr = expr.replace(
        lambda e: e.is_Pow and not e.exp.is_Integer, lambda e: factored(e.base) ** e.exp
    )
    return holds(factored(expr)) or holds(sp.expand(expr))
