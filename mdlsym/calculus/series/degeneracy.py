"""Find the values of the other symbols at which a limit or a series may take another form.

SymPy expands as if no coefficient were zero, and values drawn at random never make one so. Yet
(a x + 1)/(a x + 2) tends to 1 as x grows only if a is not zero.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.series.approach import STEP, Approach, Point
from mdlsym.calculus.series.proposals import FAILURES
from mdlsym.errors import OutOfReach

_PHASE = sp.Dummy(real=True)
_WAVES = {
    sp.sin: sp.sin,
    sp.cos: sp.cos,
    sp.tan: lambda x: sp.sin(x) / sp.cos(x),
    sp.cot: lambda x: sp.cos(x) / sp.sin(x),
    sp.sec: lambda x: 1 / sp.cos(x),
    sp.csc: lambda x: 1 / sp.sin(x),
}


def shifts(bounds: list[Any]) -> dict[Any, Any]:
    """Write each symbol that is above a positive number as that number and a positive rest."""
    return {
        bound.gts: bound.lts
        + sp.Dummy(**{"nonnegative" if "=" in bound.rel_op else "positive": True})
        for bound in bounds
        if hasattr(bound, "gts") and bound.gts.is_Symbol and bound.lts.is_Number and bound.lts > 0
    }


def may_vanish(expr: Any, bounds: list[Any]) -> bool:
    """Tell whether the bounds leave it open that an expression is zero."""
    strict = (b.gts - b.lts for b in bounds if isinstance(b, sp.StrictGreaterThan | sp.Lt))
    apart = [b.lhs - b.rhs for b in bounds if isinstance(b, sp.Ne)]
    return not (
        expr.subs(shifts(bounds)).is_zero is False
        or Premises(tuple(strict)).sign(expr)
        or any(sp.cancel(gap / expr).is_number for gap in apart)
    )


def exceptions(
    f: Any, approach: Approach, bounds: list[Any], stands: Callable[[Point], bool]
) -> set[Any]:
    """Return what must not be zero, for a result found at generic values to hold.

    ``stands`` checks that result numerically, at given values of the other symbols.

    Raises
    ------
    OutOfReach
        If an oscillation takes a leading coefficient to zero again and again.
    """
    steady = f.replace(
        lambda part: part.func in _WAVES and _is_unbounded(part.args[0]),
        lambda wave: _WAVES[wave.func](_PHASE * sp.Dummy(positive=True)),
    )
    doubtful = {factor for factor in _leading_factors(steady) if may_vanish(factor, bounds)}
    if any(factor.has(_PHASE) for factor in doubtful):
        raise OutOfReach("an oscillation stands in a divisor or inside a function")
    return {factor for factor in doubtful if not _is_harmless(factor, approach, stands)}


def _is_unbounded(angle: Any) -> bool:
    return bool(angle.has(STEP) and sp.limit(angle, STEP, 0).has(sp.oo, -sp.oo, sp.zoo))


def _leading_factors(f: Any) -> Iterator[Any]:
    """Yield the factors of the leading coefficient of each divisor, radicand and argument."""
    powers = (part for part in f.atoms(sp.Pow) if not (part.exp.is_Integer and part.exp > 0))
    for part in (*powers, *f.atoms(sp.Function)):
        moves = part.has(STEP) or (part.has(_PHASE) and part.func not in (sp.sin, sp.cos, sp.exp))
        for operand in part.args if moves else ():
            if operand.free_symbols - {STEP}:
                for factor in sp.Mul.make_args(factored(_leading_coefficient(operand))):
                    if factor.free_symbols:
                        yield factor.base if factor.is_Pow else factor


def _leading_coefficient(expr: Any) -> Any:
    with suppress(*FAILURES):
        return expr.as_leading_term(STEP).as_independent(STEP, as_Add=False)[0]
    # Any term may lead, if SymPy cannot say which.
    terms = sp.Add.make_args(sp.expand(expr))
    return sp.Mul(*(term.as_independent(STEP, as_Add=False)[0] for term in terms))


def _is_harmless(factor: Any, approach: Approach, stands: Callable[[Point], bool]) -> bool:
    """Check the result where the factor is zero, if that fixes one symbol."""
    for symbol in sorted(factor.free_symbols, key=str):
        slope = factor.diff(symbol)
        if slope.is_Rational and slope:
            root = sp.expand(symbol - factor / slope)
            with suppress(*FAILURES):
                return all(stands(s | {symbol: root.xreplace(s)}) for s in approach.samples)
    return False
