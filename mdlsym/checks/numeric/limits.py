"""Limits, growth rates and derivatives, from values at very high precision."""

from collections.abc import Callable
from itertools import pairwise

from flint import acb, arb, ctx, fmpq

from mdlsym.checks.numeric.growth import extrapolate, grows
from mdlsym.checks.numeric.landmarks import Function
from mdlsym.checks.numeric.quadrature import LEAST_BITS, SAFETY
from mdlsym.checks.numeric.values import (
    Divergent,
    Undefined,
    Unknown,
    Value,
    accurately,
    ball,
    is_finite,
    magnitude,
    radius,
    sign_of,
    widen,
)

LADDERS = ((12, 24, 48, 96, 192, 384), (4, 8, 16, 32, 64))
"""Exponents of 2 to try, the second where far points cannot be computed."""


def rung(exponent: int, variant: int, *, whole: bool) -> fmpq:
    """Return a number near ``2**exponent``. The variants avoid any one period or parity."""
    return fmpq(2**exponent + variant) + (0 if whole else fmpq(variant + 1, 7))


def limit(function: Function, bits: int, *, whole: bool) -> Value:
    """Return the limit as the argument goes to infinity, through integers if ``whole``."""
    try:
        floor = arb(2) ** (-2 * bits)
        ladders = [
            [accurately(function, rung(e, variant, whole=whole), bits, floor) for e in LADDERS[0]]
            for variant in range(4)
        ]
    except Unknown:
        return _limit_from_nearby(function, bits)
    values = ladders[0]
    changes = [later - earlier for earlier, later in pairwise(values)]
    spreads = [max(magnitude(v - row[0]) for v in row) for row in zip(*ladders, strict=True)]
    scale = max(magnitude(values[0]), magnitude(values[-1]), arb(2) ** -bits)
    error = magnitude(changes[-1]) + spreads[-1]
    if error <= scale * arb(2) ** -LEAST_BITS and not _is_rising(changes):
        return widen(values[-1], error * 4 + floor)
    if _is_rising(changes):
        signs = {sign_of(ladder[-1]) for ladder in ladders}
        raise Divergent("the limit is not finite", signs.pop() if len(signs) == 1 else 0)
    if min(spreads[-3:]) > max(spreads[:2]) / 8 and spreads[-1] > scale / 1000:
        raise Divergent("the limit does not exist")
    value, change = extrapolate([fmpq(1, e) for e in LADDERS[0][2:]], values[2:])
    if change + spreads[-1] <= scale * arb(2) ** -12:  # it creeps like a power of 1 / log x
        return widen(value, (change + spreads[-1]) * SAFETY + floor)
    raise Unknown("the limit is approached too slowly")


def _is_rising(changes: list[Value]) -> bool:
    clear = all(radius(change) < magnitude(change) / 2**20 for change in changes[-4:])
    return clear and grows(changes, least_rate=0)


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
    ratio: Function, *, whole: bool, costly: bool
) -> tuple[bool, list[tuple[fmpq, arb]]]:
    """Tell whether a function stays bounded towards infinity, with the values that show it."""

    def size(x: fmpq) -> arb:
        return magnitude(accurately(ratio, x, 40, arb(1e-40)))

    for ladder in LADDERS[costly:]:
        try:
            sizes = [max(size(rung(e, v, whole=whole)) for v in range(4)) for e in ladder]
            break
        except Unknown:
            continue
    else:
        ladder = (4, 6, 8, 10, 12)  # for a long sum; this near, only a power of x is clear
        sizes = [size(fmpq(2**e)) for e in ladder]
        if all(later > 1.9 * earlier > 1e-30 for earlier, later in pairwise(sizes)):
            return False, list(zip((fmpq(2**e) for e in ladder), sizes, strict=True))
    shown = list(zip((fmpq(2**e) for e in ladder), sizes, strict=True))
    if sizes[-1] > 1e-30 and grows(sizes):
        return False, shown
    last, before = sizes[-1] - sizes[-2], sizes[-2] - sizes[-3]
    if sizes[-1] <= max(*sizes[:-1], arb(1e-30)) * (1 + 1e-9) or 0 < last < before * 0.7:
        return True, shown
    raise Unknown("the remainder neither settles nor clearly grows")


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
        return widen(first, magnitude(first - second) * SAFETY)
