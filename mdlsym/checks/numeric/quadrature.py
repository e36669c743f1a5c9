"""Integrate over a real interval by double-exponential rules, noticing divergence."""

from functools import cache, partial
from itertools import pairwise

from flint import acb, arb, ctx, fmpq

from mdlsym.checks.numeric.growth import grows
from mdlsym.checks.numeric.landmarks import Function
from mdlsym.checks.numeric.values import (
    Divergent,
    Undefined,
    Unknown,
    Value,
    accurately,
    magnitude,
    radius,
    sign_of,
    widen,
)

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


def _piece(function: Function, low: Value, high: Value | None, bits: int) -> Value:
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
                outward = 1 if high is None and side > 0 else -1
                _refuse_divergence(partial(at, side), outward)
            if abs(k) > 120 * _UNIT:
                raise Unknown("the integrand decays too slowly")
            value = term(k, scale * tolerance or tolerance**4)
            total, scale = total + value, scale + magnitude(value)
            negligible = negligible + 1 if magnitude(value) <= scale * tolerance else 0
        reach[side] = k - side * _UNIT // 2 * (negligible - 1) if scale > 0 else k

    estimate = total / 2
    for level in range(2, _FINEST_LEVEL + 1):
        step = _UNIT >> level
        for k in range(reach[-1] + step, reach[1], 2 * step):
            value = term(k, scale * tolerance or tolerance**4)
            total, scale = total + value, scale + magnitude(value)
        previous, estimate = estimate, total / 2**level
        change, size = magnitude((estimate - previous).mid()), scale / 2**level
        if level > 2 and change <= max(size * tolerance * SAFETY, radius(estimate)):
            return widen(estimate, change + size * tolerance * 16)
    if change <= size * arb(2) ** -LEAST_BITS:
        return widen(estimate, change * SAFETY)
    raise Unknown("the quadrature did not settle")


def _refuse_divergence(function: Function, outward: int) -> None:
    """Compare with 1/(x log x), the slowest common divergence, on the way to an end."""
    values = []
    for exponent in (32, 64, 128, 256):
        distance = fmpq(2) ** (outward * exponent)
        try:
            values.append(accurately(lambda d: function(d) * d, distance, 48) * exponent)
        except (Unknown, Undefined):
            return
    signs = set(map(sign_of, values))
    if len(signs) == 1 and grows(values, least_rate=0):
        raise Divergent("the integral diverges", signs.pop())
