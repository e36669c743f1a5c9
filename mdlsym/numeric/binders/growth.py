"""Judge how a quantity behaves along a ladder of points whose logarithms double."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from flint import acb, arb, ctx, fmpq

from mdlsym.catalogue.values import MOST_BITS, Undefined, Unknown, Value, magnitude, radius, sign_of
from mdlsym.numeric.context import accurately

TINY = arb(2) ** -900
SHIFTS = [fmpq(k) for k in (*range(6), *(5**e for e in range(2, 12)))]
"""Whole offsets, near and far, at which a swing of any period shows both its signs."""
_SLACK = 1e-9
_FAR_TOPS = (2**256, 2**40, 2**20, 2**14, 2**11)


def climb(
    function: Callable[[Value], Value],
    shifts: Sequence[fmpq],
    bits: int,
    floor: arb,
    *tops: int,
    enclosed: bool = True,
) -> tuple[list[int], list[list[Value]]]:
    """Evaluate at ``2**e + shift`` as far out as is possible, for five doublings of e.

    Balls reach ``2**2**256``, past the turning point of any formula that a person writes. Where
    terms cancel out there, the ladder ends at one of ``tops``, with as many bits as it takes.
    So it does if the values are not ``enclosed``, as an estimate is blind to such scales.
    Returns the exponents, and for each the values at all the shifts.
    """

    def value(exponent: int, shift: fmpq, far: bool) -> Value:
        base = acb(arb((1, exponent))) if far else fmpq(2**exponent)
        most = 3 * bits + 600 if far else MOST_BITS
        return accurately(lambda s: function(base + s), shift, bits, floor, most)

    for top in (*_FAR_TOPS, *tops) if enclosed else tops:
        exponents = [top >> k for k in range(5)]
        with suppress(Unknown):
            rungs = [[value(e, s, top in _FAR_TOPS) for s in shifts] for e in exponents]
            return exponents[::-1], rungs[::-1]
    raise Unknown("the formula cannot be evaluated far enough out")


def grows(values: Sequence[Value], *, least_rate: float = 0.15) -> bool:
    """Tell whether the values grow for good, by at least ``exp(least_rate)`` a rung.

    A power of a logarithm has a rate that settles, and a power of x one that doubles. A rate
    that is still falling faster and faster, as that of ``log(x)**20 / x**0.01``, is no evidence.
    """
    sizes = [magnitude(value) for value in values[-4:]]
    clear = all(
        size > 0 and radius(v) < size / 2**20 for v, size in zip(values[-4:], sizes, strict=True)
    )
    if not clear:
        return False
    first, second, last = ((later / earlier).log().mid() for earlier, later in pairwise(sizes))
    if min(second, last) < least_rate - _SLACK:
        return False
    change, before = last - second, second - first
    settles = change > before * 0.75 and last + 3 * change >= least_rate - _SLACK
    return bool(change >= -_SLACK or settles)


def extrapolate(steps: Sequence[Value], values: Sequence[Value]) -> tuple[Value, arb]:
    """Return the value at step 0 of the polynomial through the points, and its last correction."""
    table = list(values)
    while True:
        previous, span = table, len(steps) - len(table) + 1
        table = [
            later + (later - earlier) * acb(steps[k + span] / (steps[k] - steps[k + span]))
            for k, (earlier, later) in enumerate(pairwise(table))
        ]
        if len(table) == 1:
            return table[0], max(magnitude(table[0] - other) for other in previous)


def outgrows_harmonic(function: Callable[[Value], Value]) -> int | None:
    """Return the sign if a function keeps one, and falls no faster than 1/(x log x)."""

    def sign(shifts: Sequence[fmpq]) -> int | None:
        exponents, rungs = climb(lambda x: function(x) * x, shifts, 48, TINY, 256)
        signs = {sign_of(value) for rung in rungs[1:] for value in rung}
        weighted = [rung[0] * e for e, rung in zip(exponents, rungs, strict=True)]
        return signs.pop() if len(signs) == 1 and grows(weighted, least_rate=0) else None

    with suppress(Unknown):
        return None if sign(SHIFTS[:1]) is None else sign(SHIFTS)
    return None


def still_falls(size: Callable[[Value], arb]) -> bool:
    """Tell whether a size shrinks even at the far end of the ladder, as 1 / log log x does."""
    with suppress(Unknown, Undefined), ctx.workprec(400):
        far, furthest = (size(acb(arb((1, top)))) for top in _FAR_TOPS[1::-1])
        return bool(far.is_finite() and furthest < far * (1 - 1e-6))
    return False


def fades(function: Callable[[Value], Value], size: arb) -> bool:
    """Tell whether a function, however it swings, ends up far below a size."""
    with suppress(Unknown, Undefined), ctx.workprec(400):
        return bool(magnitude(function(acb(arb((1, _FAR_TOPS[0]))))) < size * 1e-30)
    return False
