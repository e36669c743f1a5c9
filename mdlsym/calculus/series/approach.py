"""Numerical evidence on how a formula behaves as one variable nears its limit.

Symbolic series and limits are proposals. This module accepts or rejects them, by arithmetic that
shares nothing with the way in which they were found.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import sympy as sp

from mdlsym.errors import OutOfReach
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import sympy_symbols, to_sympy
from mdlsym.formula.tree import Node

Point = dict[Any, Any]

STEP = sp.Dummy("h", positive=True)
"""The distance from a finite limit, or the reciprocal of a variable that grows."""

NEAR, NEARER = sp.Rational(1, 10**8), sp.Rational(1, 10**32)
_SAMPLES, _TRIES = 6, 2000
_OBLIQUE = 2 + sp.I  # no power of it is real


@dataclass(frozen=True)
class Approach:
    """One side from which ``variable`` reaches its limit, with values for the other symbols."""

    variable: Any
    point: Any
    side: Any
    samples: tuple[Point, ...]

    @property
    def path(self) -> Any:
        """The variable in terms of STEP."""
        return self.side / STEP if self.point.is_infinite else self.point + self.side * STEP

    @property
    def distance(self) -> Any:
        """STEP in terms of the variable."""
        if self.point.is_infinite:
            return self.side / self.variable
        return (self.variable - self.point) / self.side


def approaches(node: Node, scope: Scope, unknown: Any = None) -> list[Approach]:
    """List the sides that a limit or an O() asks for and the declarations allow.

    Bounds that involve ``unknown`` are left to the caller.
    """
    symbols = sympy_symbols(scope)
    variable = symbols[node.args[1].name]
    point = to_sympy(node.args[2], scope)
    every: list[Any] = [1, -1] if variable.is_real else [1, -1, sp.I, _OBLIQUE]
    sides = {"+": every[:1], "-": every[1:2]}.get(str(node.value), every)
    if point.is_infinite:
        sides = [int(sp.sign(point))]
    elif variable.is_integer:
        raise OutOfReach(f"the whole number {variable} can only tend to infinity")
    bounds = [to_sympy(bound, scope) for bound in scope.constraints]
    bounds = [bound for bound in bounds if unknown not in bound.free_symbols]
    others = [symbol for symbol in symbols.values() if symbol not in (variable, unknown)]
    found = []
    for side in sides:
        path = Approach(variable, point, side, ()).path.subs(STEP, NEARER)
        samples = tuple(_samples(others, variable, path, bounds))
        found += [Approach(variable, point, side, samples)] * bool(samples)
    if not found:
        raise OutOfReach(f"no values were found with which {variable} can tend to {point}")
    return found


def _samples(
    symbols: Sequence[Any], variable: Any, path: Any, bounds: list[Any]
) -> Iterator[Point]:
    """Yield values that keep the bounds while the variable is on its path."""
    rng, left = random.Random(0), _SAMPLES if symbols else 1
    for attempt in range(_TRIES if symbols else 1):
        point = {symbol: _draw(symbol, rng, reach=2 + attempt // 16) for symbol in symbols}
        everything = point | {variable: path.xreplace(point)}
        if all(admits(symbol, value) for symbol, value in everything.items()) and all(
            holds(bound, everything) for bound in bounds
        ):
            yield point
            if not (left := left - 1):
                return


def _draw(symbol: Any, rng: random.Random, reach: int) -> Any:
    sign = 1 if symbol.is_nonnegative else rng.choice((1, -1))
    if symbol.is_integer:
        return sp.Integer(sign * rng.randint(1, 4 * reach))
    real = sp.Rational(sign * rng.randint(1, 1009 * rng.choice((1, reach))), 1009)
    return real if symbol.is_real else real + sp.I * sp.Rational(rng.randint(-999, 999), 1013)


def admits(symbol: Any, value: Any) -> bool:
    """Tell whether a number has the sign and the field that a symbol is declared to have."""
    facts = ("is_real", "is_positive", "is_negative", "is_nonnegative", "is_nonpositive")
    return all(getattr(value, fact) for fact in facts if getattr(symbol, fact))


def holds(relation: Any, point: Point) -> bool:
    """Tell whether a relation is true at a point."""
    try:
        return relation.xreplace(point) is sp.true
    except TypeError:  # an order between numbers that are not real
        return False


def numeric(expr: Any, point: Point, *arguments: Any) -> Callable[..., Any]:
    """Compile an expression for mpmath, at the precision that holds when it is called."""
    function: Callable[..., Any] = sp.lambdify(
        arguments, expr.xreplace(point), "mpmath", dummify=True
    )
    return function


def growth(size: Callable[[Any], Any], digits: int) -> Any:
    """Return by what factor ``size`` of STEP grows from NEAR to NEARER; a logarithm gives 4.

    Several points at each distance keep an oscillation from hiding its amplitude.
    """
    with mpmath.workdps(digits):
        far, close = (
            max(abs(size(1 / mpmath.mpf(int(1 / step) + k))) for k in range(0, 84, 7))
            for step in (NEAR, NEARER)
        )
        return 0 if close < mpmath.mpf(10) ** -40 else close / far if far else mpmath.inf
