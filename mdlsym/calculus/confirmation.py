"""Let SymPy propose an integral or a sum, and confirm it by arithmetic that shares nothing with it.

This is evidence and no proof, so a derivation that uses it is not ``exact``.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import mpmath
import sympy as sp

from mdlsym.budget import MILLION, within
from mdlsym.errors import OutOfReach

Point = dict[Any, Any]

FAILURES = (
    ArithmeticError,
    AttributeError,
    KeyError,
    NameError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
    sp.PoleError,
    sp.polys.polyerrors.BasePolynomialError,
    mpmath.libmp.NoConvergence,
)
"""What SymPy and mpmath raise when a request is beyond them."""

_STEPS_TO_PROPOSE = 5 * MILLION
_SAMPLES, _TRIES, _DIGITS = 6, 2000, 9


def proposed(binder: Any, bounds: Sequence[Any]) -> Any:
    """Return the value of an ``Integral`` or a ``Sum``, confirmed within the bounds."""
    with suppress(*FAILURES):
        value = within(_STEPS_TO_PROPOSE, lambda: sp.gammasimp(binder.doit(deep=False)))
        if value is not None and not value.has(sp.Integral, sp.Sum, sp.oo, -sp.oo, sp.zoo, sp.nan):
            chosen = list(
                samples(
                    list(sp.ordered(binder.free_symbols.union(*(b.free_symbols for b in bounds)))),
                    bounds,
                )
            )
            if chosen and all(_agrees(binder, value, point) for point in chosen):
                return value.replace(sp.exp_polar, sp.exp).replace(sp.harmonic, _harmonic)
    raise OutOfReach("no closed form was found that passes the numerical check")


def _harmonic(n: Any, s: Any = 1) -> Any:
    return sp.digamma(n + 1) + sp.EulerGamma if s == 1 else sp.zeta(s) - sp.zeta(s, n + 1)


def _agrees(binder: Any, value: Any, point: Point) -> bool:
    ((x, *ends),) = binder.limits
    f = numeric(binder.function, point, x)
    with mpmath.workdps(20):
        low, high = (numeric(end, point)() for end in ends)
        expected = numeric(value.replace(sp.exp_polar, sp.exp), point)()
        return any(
            abs(found - expected) <= (abs(expected) + 1e-3) / 10**_DIGITS
            for found in _estimates(f, low, high, isinstance(binder, sp.Sum))
        )


def _estimates(f: Callable[[Any], Any], low: Any, high: Any, is_sum: bool) -> Iterator[Any]:
    """Yield values by ever more careful methods."""
    if is_sum and mpmath.isfinite(high - low):
        yield mpmath.fsum(f(mpmath.mpf(k)) for k in range(int(low), int(high) + 1))
    elif is_sum:
        if abs(f(mpmath.mpf(4001))) < abs(f(mpmath.mpf(41))) or not f(mpmath.mpf(4001)):
            yield mpmath.nsum(f, [low, high])  # it would sum a series whose terms grow, too
    else:
        cuts = [x for x in (-10, -1, 0, 1, 10) if low < x < high]
        yield mpmath.quad(f, [low, *cuts, high])
        if mpmath.isfinite(high - low):
            yield mpmath.quad(f, mpmath.linspace(low, high, 25))


def samples(
    symbols: Sequence[Any], bounds: Sequence[Any], complete: Callable[[Point], Point] = dict
) -> Iterator[Point]:
    """Yield a few values of the symbols that keep the bounds, once ``complete`` adds the rest."""
    rng = random.Random(0)
    tries = range(_TRIES if symbols else 1)
    points = ({s: _draw(s, rng, reach=2 + attempt // 16) for s in symbols} for attempt in tries)
    return islice((point for point in points if is_inside(complete(point), bounds)), _SAMPLES)


def _draw(symbol: Any, rng: random.Random, reach: int) -> Any:
    sign = 1 if symbol.is_nonnegative else rng.choice((1, -1))
    if symbol.is_integer:
        return sp.Integer(sign * rng.randint(1, 4 * reach))
    real = sp.Rational(sign * rng.randint(1, 1009 * rng.choice((1, reach))), 1009)
    return real if symbol.is_real else real + sp.I * sp.Rational(rng.randint(-999, 999), 1013)


def is_inside(point: Point, bounds: Sequence[Any]) -> bool:
    """Tell whether numbers keep the bounds, and the signs and fields of their symbols."""
    facts = ("is_real", "is_positive", "is_negative", "is_nonnegative", "is_nonpositive")
    if not all(getattr(point[s], fact) for s in point for fact in facts if getattr(s, fact)):
        return False
    try:
        return all(bound.xreplace(point) is sp.true for bound in bounds if bound is not sp.true)
    except TypeError:  # an order between numbers that are not real
        return False


def numeric(expr: Any, point: Point, *arguments: Any) -> Callable[..., Any]:
    """Compile an expression for mpmath, at the precision that holds when it is called."""
    function: Callable[..., Any] = sp.lambdify(
        arguments, sp.S(expr).xreplace(point), "mpmath", dummify=True
    )
    return function
