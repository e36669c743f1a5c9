"""Limits, growth rates and derivatives, from values at very high precision."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from flint import acb, arb, ctx, fmpq

from mdlsym.catalogue.values import (
    Divergent,
    Undefined,
    Unknown,
    Value,
    ball,
    entries,
    is_finite,
    magnitude,
    radius,
    rational,
    sign_of,
    widen,
)
from mdlsym.numeric.binders.growth import climb, extrapolate, grows, still_falls
from mdlsym.numeric.binders.quadrature import LEAST_BITS, SAFETY
from mdlsym.numeric.context import Function, accurately
from mdlsym.numeric.critical_points import roots

_ESTIMATED_TOP = 64
"""The exponent of 2 up to which an inner integral, series, limit or derivative is trusted."""


def _shifts(whole: bool) -> list[fmpq]:
    """Return offsets that avoid any one period or parity."""
    return [fmpq(k) if whole else k + fmpq(144 * (k + 1), 1009) for k in range(4)]


def limit(function: Function, bits: int, *, whole: bool, enclosed: bool) -> Value:
    """Return the limit as the argument goes to infinity, through integers if ``whole``."""
    floor, top = arb(2) ** (-2 * bits), 384 if enclosed else _ESTIMATED_TOP
    try:
        exponents, rungs = climb(function, _shifts(whole), bits, floor, top, enclosed=enclosed)
    except Unknown:
        return _limit_from_nearby(function, bits)
    values = [rung[0] for rung in rungs]
    changes = [later - earlier for earlier, later in pairwise(values)]
    spreads = [max(magnitude(v - row[0]) for v in row) for row in rungs]
    scale = max(magnitude(values[0]), magnitude(values[-1]), arb(2) ** -bits)
    error, rising = magnitude(changes[-1]) + spreads[-1], grows(changes, least_rate=0)
    # Unless the changes shrink, the last one says nothing of those to come.
    stalls = max(z.abs_lower() for z in entries(changes[-1])) > magnitude(changes[-2]) * 0.75
    if error <= scale * arb(2) ** -LEAST_BITS and not (rising or stalls):
        return widen(values[-1], error * 4 + floor)
    if rising:
        signs = set(map(sign_of, rungs[-1]))
        raise Divergent("the limit is not finite", signs.pop() if len(signs) == 1 else 0)
    if min(spreads[-3:]) > max(spreads[:2]) / 8 and spreads[-1] > scale / 1000:
        if still_falls(lambda x: radius(function(x))):
            raise Unknown("the swings shrink too slowly to tell if they die out")
        raise Divergent("the limit does not exist")
    value, change = extrapolate([fmpq(1, e) for e in exponents[1:]], values[1:])
    if change + spreads[-1] <= scale * arb(2) ** -12 and not stalls:  # it creeps as 1 / log x does
        return widen(value, (change + spreads[-1]) * SAFETY + floor)
    raise Unknown("the limit is approached too slowly")


def _limit_from_nearby(function: Function, bits: int) -> Value:
    """Extrapolate in 1/n, for a partial sum or an integral that cannot be had far out."""
    sizes = [fmpq(24 * k + k % 2 * 12) for k in range(2, 16)]
    values = [accurately(function, n, bits, arb(2) ** -bits) for n in sizes]
    value, change = extrapolate([1 / n for n in sizes], values)
    odd, _ = extrapolate([1 / n - 1 / (sizes[-1] + 1) for n in sizes], values)
    change += magnitude(odd - function(sizes[-1] + 1))
    if change <= max(map(magnitude, values)) * arb(2) ** -(LEAST_BITS + 12):
        return widen(value, change * SAFETY)
    raise Unknown("the limit did not settle")


def is_bounded(
    ratio: Function, last_terms: list[Function], *, whole: bool, enclosed: bool
) -> tuple[bool, list[tuple[arb, arb]]]:
    """Tell whether a function stays bounded towards infinity, with the values that show it.

    ``last_terms`` are those of the sums in it that grow longer.
    """
    floor, top = arb(1e-40), 384 if enclosed else _ESTIMATED_TOP
    try:
        exponents, rungs = climb(ratio, _shifts(whole), 40, floor, top, enclosed=enclosed)
        sizes = [max(map(magnitude, rung)) for rung in rungs]
        rising = grows(sizes)
    except Unknown:  # a long sum; this near, only a power of x is clear
        exponents = [4, 6, 8, 10, 12]
        sizes = [magnitude(accurately(ratio, fmpq(2**e), 40, floor)) for e in exponents]
        rising = all(later > 1.9 * earlier for earlier, later in pairwise(sizes))
        if rising and not all(map(_keeps_its_power, last_terms)):
            raise Unknown("the terms of a sum change their course too far out") from None
    shown = [(arb(e), size) for e, size in zip(exponents, sizes, strict=True)]
    if rising and sizes[-2] > 1e-30:
        return False, shown
    last, before = sizes[-1] - sizes[-2], sizes[-2] - sizes[-3]
    if exponents[0] > 2**200 and last > sizes[-1] / 1000 and last > before * 0.99999 > 1e-30:
        return False, shown  # it rises by equal steps, as log log x does
    if sizes[-1] <= max(*sizes[:-1], arb(1e-30)) * (1 + 1e-9) or 0 < last < before * 0.7:
        return True, shown
    if exponents[-1] >= top and _has_level_envelope(ratio, whole, enclosed, top):
        return True, shown
    raise Unknown("the remainder neither settles nor clearly grows")


def _has_level_envelope(ratio: Function, whole: bool, enclosed: bool, top: int) -> bool:
    """Tell whether a ratio swings within the same bounds far out as further in."""
    shifts = [k * shift for k in range(1, 9) for shift in _shifts(whole)]
    _, rungs = climb(ratio, shifts, 20, arb(1e-40), top, enclosed=enclosed)
    peaks, least = [max(map(magnitude, rung)) for rung in rungs], min(map(magnitude, rungs[-1]))
    return bool(least < peaks[-1] / 2 and peaks[-1] < 1.03 * max(peaks[:3]))


def _keeps_its_power(term: Function) -> bool:
    """Tell whether a term follows about the same power of x at 2^12 as it does up to 2^200."""
    logs = {e: magnitude(accurately(term, fmpq(2**e), 20)).log_base(2) for e in (8, 10, 12, 200)}
    *near, far = ((logs[later] - logs[e]) / (later - e) for e, later in pairwise(logs))
    return all(abs(power - far) < 0.3 for power in near)


def has_recurring_poles(function: Function, swings: list[Function]) -> bool:
    """Tell whether a function blows up where something in it that swings for ever is zero."""

    def blows_up(swing: Function, start: int) -> bool:
        with suppress(Unknown, Undefined), ctx.workprec(900):
            for root in roots(swing, [start + fmpq(k, 4) for k in range(1, 33)], 250)[:2]:
                near, nearer = (function(rational(root) + fmpq(1, 2**k)) for k in (100, 200))
                if acb(nearer).abs_lower() > magnitude(near) * 2**20:
                    return True
        return False

    return any(all(blows_up(swing, 2**e) for e in (20, 60)) for swing in swings)


def slope(displaced: Callable[[Value], Value], size: arb, bits: int) -> Value:
    """Differentiate at 0 by central differences. ``size`` is the scale of the variable."""
    exponent = int(size.log_base(2).mid().floor().unique_fmpz()) if 0 < size < 1 else 0
    step = fmpq(2) ** (exponent - bits // 2 - 8)
    with ctx.workprec(ctx.prec + bits // 2 - exponent + 16):
        centre = ball(displaced(fmpq(0)))
        try:
            near, far = ([ball(displaced(s * h)) for s in (1, -1)] for h in (step, 2 * step))
        except Undefined:
            raise Unknown("the function ends here") from None
        first, second = (near[0] - near[1]) / acb(2 * step), (far[0] - far[1]) / acb(4 * step)
        bends = [
            (ends[0] + ends[1] - 2 * centre) / acb(k * step) for k, ends in ((1, near), (2, far))
        ]
        if not all(map(is_finite, (first, second, *bends))):
            return first * acb("nan")
        if magnitude(bends[0] - bends[1]) * 2**20 < magnitude(bends[0]) > radius(bends[0]) * 2**20:
            raise Undefined("the function has a kink")
        if magnitude(first - 2 * second) * 2**20 < magnitude(first) > radius(first) * 2**20:
            raise Undefined("the function jumps")
        change = magnitude(first - second)
        is_clear = change > max(magnitude(first) / 2**20, radius(first) * 2**20)
        if is_clear and magnitude(second) < magnitude(first) * 1.25:  # and not on its way to 0
            raise Unknown("the difference quotients do not settle")
        return widen(first, change * SAFETY)
