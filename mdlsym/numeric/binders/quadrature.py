"""Integrate over a real interval by double-exponential rules, noticing divergence."""

from functools import cache, partial
from itertools import pairwise

from flint import acb, arb, ctx

from mdlsym.catalogue.values import (
    Divergent,
    Undefined,
    Unknown,
    Value,
    magnitude,
    radius,
    rational,
    widen,
)
from mdlsym.numeric.binders.growth import outgrows_harmonic
from mdlsym.numeric.context import Function, accurately

SAFETY = 1000
"""The factor between an observed change and the error that is claimed."""
LEAST_BITS = 30
_FINEST_LEVEL = 8
_UNIT = 2**_FINEST_LEVEL  # nodes sit at t = k / _UNIT


def integrate(function: Function, points: list[Value | None], bits: int) -> Value:
    """Integrate through ascending points, the last of which may be None for infinity."""
    parts = [_piece(function, low, high, bits) for low, high in pairwise(points)]
    return sum(parts[1:], parts[0])


@cache
def _node(k: int, infinite: bool, bits: int) -> tuple[acb, acb]:
    """Return the distance from the nearer finite end, and the weight."""
    with ctx.workprec(bits + 64 + 2 * abs(k) // _UNIT):
        t = arb(k) / _UNIT
        if infinite:
            distance = (arb.pi() / 2 * t.sinh()).exp()
            weight = arb.pi() / 2 * t.cosh() * distance
        else:
            distance = 1 / (1 + (arb.pi() * abs(t).sinh()).exp())
            weight = arb.pi() * t.cosh() * distance * (1 - distance)
        return acb(distance.mid()), acb(weight.mid())


def _piece(function: Function, low: Value, high: Value | None, bits: int, splits: int = 1) -> Value:
    def at(side: int, distance: Value) -> Value:
        if high is None:
            return function(low + distance)
        span = high - low
        return function(low + span * distance if side < 0 else high - span * distance) * span

    def term(k: int, floor: arb) -> Value:
        distance, weight = _node(k, high is None, bits)
        try:
            return accurately(lambda d: at(k, d) * weight, distance, bits, floor)
        except Divergent:
            raise
        except Undefined:  # a single point does not matter to an integral, but stops this rule
            raise Unknown("the integrand is singular at a node") from None

    tolerance = arb(2) ** -bits
    total = term(0, tolerance**4)
    scale, reach = magnitude(total), {}
    for side in (-1, 1):
        negligible, k = 0, 0
        while negligible < 2 or abs(k) < 3.5 * _UNIT:
            k += side * _UNIT // 2
            if abs(k) == 5 * _UNIT and not negligible:
                _refuse_divergence(partial(at, side), at_infinity=high is None and side > 0)
            if abs(k) > 120 * _UNIT:
                raise Unknown("the integrand decays too slowly")
            value = term(k, scale * tolerance or tolerance**4)
            total, scale = total + value, scale + magnitude(value)
            negligible = negligible + 1 if magnitude(value) <= scale * tolerance else 0
        reach[side] = k - side * _UNIT // 2 * (negligible - 1) if scale > 0 else k

    estimate, peak = total / 2, (arb(0), 0)

    for level in range(2, _FINEST_LEVEL + 1):
        step = _UNIT >> level
        for k in range(reach[-1] + step, reach[1], 2 * step):
            value = term(k, scale * tolerance or tolerance**4)
            total, scale = total + value, scale + magnitude(value)
            peak = max(peak, (magnitude(value), k))
        previous, estimate = estimate, total / 2**level
        change, size = magnitude((estimate - previous).mid()), scale / 2**level
        if level > 2 and change <= max(size * tolerance * SAFETY, radius(estimate)):
            return widen(estimate, change + size * tolerance * 16)
    if splits and abs(peak[1]) < 3.5 * _UNIT:  # nodes crowd at the ends, so put an end at the peak
        distance = _node(peak[1], high is None, bits)[0]
        if high is not None:
            distance = (high - low) * (distance if peak[1] < 0 else 1 - distance)
        middle = rational(low + distance)
        return _piece(function, low, middle, bits, 0) + _piece(function, middle, high, bits, 0)
    if change <= size * arb(2) ** -LEAST_BITS:
        return widen(estimate, change * SAFETY)
    raise Unknown("the quadrature did not settle")


def _refuse_divergence(function: Function, *, at_infinity: bool) -> None:
    """``function`` takes the distance from the finite end."""
    outward = function if at_infinity else lambda x: function(1 / x) / (x * x)
    try:
        sign = outgrows_harmonic(outward)
    except Undefined:
        return
    if sign is not None:
        raise Divergent("the integral diverges", sign)
