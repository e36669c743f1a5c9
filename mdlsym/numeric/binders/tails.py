"""Infinite sums, and integrals that oscillate out to infinity.

Both use a smooth taper. Under it an oscillating tail cancels to all orders, and a smooth tail of
a sum equals its integral. A taper would give divergent series a value too, so those are refused
first.
"""

from contextlib import suppress
from functools import cache

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.values import Divergent, Doubtful, Unknown, Value, magnitude, sign_of, widen
from mdlsym.numeric.binders.growth import (
    SHIFTS,
    TINY,
    climb,
    extrapolate,
    fades,
    grows,
    outgrows_harmonic,
    still_falls,
)
from mdlsym.numeric.binders.quadrature import LEAST_BITS, SAFETY, integrate
from mdlsym.numeric.context import Function, accurately

_WIDTH = 100
_LADDER = (16, 32, 64, 128)

_REACHES = [fmpq(k, 16) for k in range(9, 17)]


def _taper(position: Value) -> arb:
    """Fall from 1 to 0, within 1e-45, as the position goes from 0 to 1."""
    return (acb(position).real * 20 - 10).erfc() / 2


def infinite_sum(term: Function, start: int, bits: int, *, smooth: bool, beyond: int) -> Value:
    """Sum from ``start`` on. ``smooth`` terms have a meaning, and no feature, past ``beyond``."""
    tolerance = arb(2) ** -bits
    total = accurately(term, fmpq(start), bits, tolerance**4)
    scale = magnitude(total)

    def at(k: int) -> Value:
        return accurately(term, fmpq(k), bits, scale * tolerance or tolerance**4)

    def is_negligible(k: int) -> bool:
        return all(magnitude(at(k + j)) * k <= scale * tolerance for j in range(4))

    k = start
    for count in (32, 64, 128, 256, 512, 1024, 2048, 4096):
        while k < start + count:
            k += 1
            value = at(k)
            total, scale = total + value, scale + magnitude(value)
        begun = scale > 0 or count == 4096
        if begun and k > max(beyond, 0) and all(is_negligible(k * factor) for factor in (1, 2, 8)):
            if _returns(term):
                _refuse_divergent_sum(term)
                raise Doubtful("the sum may not converge")
            return widen(total, scale * tolerance * 16)
        if count >= 256 and k > 2 * beyond and not is_negligible(start + 4096):
            break
    else:
        raise Unknown("the sum has features too far out")

    _refuse_divergent_sum(term)
    if smooth:
        for j in range(1, _WIDTH + 1):
            total += at(k + j) * _taper(fmpq(j, _WIDTH))
        rest = integrate(
            lambda x: term(x) * _taper(1 - (x - k) / _WIDTH),
            [fmpq(k), fmpq(k + _WIDTH // 2), fmpq(k + _WIDTH), None],
            bits,
        )
        return widen(total + rest, scale * max(tolerance, arb(1e-44)))
    values: list[Value] = []
    for cells in (8 * bits, 64 * bits):
        values += [at(k + j) for j in range(len(values) + 1, cells + 1)]
        if (rest := _tapered(values, cells, 1, bits)) is not None:
            return total + rest
    raise Unknown("the sum did not settle")


def long_sum(term: Function, first: int, last: int, bits: int) -> Value:
    """Sum smooth terms: those near the ends one by one, and the rest as an integral."""
    low, high = first + 256, last - 256
    total = sum(term(fmpq(first + j)) + term(fmpq(last - j)) for j in range(256))
    total += sum(
        (term(fmpq(low + j)) + term(fmpq(high - j))) * _taper(fmpq(j, _WIDTH))
        for j in range(_WIDTH)
    )
    powers = (_WIDTH * 1000**k for k in range((high - low).bit_length() // 10))
    steps = [0, _WIDTH // 2, *(step for step in powers if 2 * step < high - low)]
    points = [low + step for step in steps] + [high - step for step in reversed(steps)]
    rest = integrate(
        lambda x: term(x) * _taper(1 - (x - low) / _WIDTH) * _taper(1 - (high - x) / _WIDTH),
        [*map(fmpq, points)],
        bits,
    )
    return widen(total + rest, (magnitude(total) + magnitude(rest)) * 1e-40)


def _refuse_divergent_sum(term: Function) -> None:
    if sign := outgrows_harmonic(term):
        raise Divergent("the sum diverges", sign)
    _, rungs = climb(term, SHIFTS, 48, TINY, 256, 64)
    if {sign_of(value) for rung in rungs[1:] for value in rung} not in ({1}, {-1}):
        _refuse_lasting_swings([max(map(magnitude, rung)) for rung in rungs], term, "sum")


def _returns(term: Function) -> bool:
    """Tell whether terms that have become tiny are large again far out, as asymptotic ones are."""
    with suppress(Unknown):
        return bool(magnitude(accurately(term, fmpq(2**60), 10, TINY, most=200)) > 1)
    return False


def _refuse_lasting_swings(amplitudes: list[arb], swing: Function, kind: str) -> None:
    if amplitudes[-1] <= amplitudes[-3] / 2 or amplitudes[-1] < 1e-250:
        return
    if fades(swing, amplitudes[-1]):
        return
    steady = max(amplitudes[-2:]) >= min(amplitudes[:2]) > max(amplitudes) / 4
    lasting = steady or grows(amplitudes, least_rate=0)
    if lasting and not still_falls(lambda x: magnitude(swing(x))):
        raise Divergent(f"the {kind} diverges: its swings do not die out")
    raise Doubtful(f"the {kind} may not converge")


def oscillating_integral(
    function: Function, phase: Function, points: list[Value], bits: int
) -> Value:
    """Integrate through the points and on to infinity. ``phase`` bounds the radians so far."""
    start = points[-1]

    def swing(x: fmpq) -> arb:
        """The area of half a period near x."""
        rate = magnitude(accurately(lambda y: phase(y + 1) - phase(y), x, 48))
        steps = (acb((fmpq(2 * j + 1, 5) / rate).mid()) for j in range(12))
        sizes = (accurately(lambda s: function(x + s), step, 48, TINY) for step in steps)
        return max(map(magnitude, sizes)) / rate

    amplitudes = [swing(fmpq(2**e)) for e in _LADDER]
    _refuse_lasting_swings(amplitudes, lambda x: function(x) * x / phase(x), "integral")
    order = bits // 6 + 3
    for cells in (bits * 3 // 4, 3 * bits):
        width = fmpq(1, 2**30)
        for factor in (2, fmpq(9, 8)):  # about 8 radians to a cell
            while magnitude(phase(start + width * factor * cells) - phase(start)) < 8 * cells:
                width *= factor
        head = integrate(function, [*points, start + width, start + 4 * width], bits)
        floor = magnitude(head) * arb(2) ** -bits / width
        values = [
            accurately(function, (start + width * (4 + cell + node)).mid(), bits, floor)
            * (weight * width)
            for cell in range(cells)
            for node, weight in _gauss(order, bits)
        ]
        if (rest := _tapered(values, cells, order, bits)) is not None:
            return head + rest
    raise Unknown("the oscillating integral did not settle")


@cache
def _gauss(order: int, bits: int) -> list[tuple[acb, acb]]:
    with ctx.workprec(bits + 64):
        rule = (arb.legendre_p_root(order, k, weight=True) for k in range(order))
        return [(acb(((1 - x) / 2).mid()), acb(weight / 2)) for x, weight in rule]


@cache
def _tapers(cells: int, order: int, bits: int) -> acb_mat:
    with ctx.workprec(bits + 32):
        places = [cell + node for cell in range(cells) for node, _ in _gauss(order, bits)]
        return acb_mat(
            [
                [_taper(x / (cells * reach)) if x.real < cells * reach else 0 for x in places]
                for reach in _REACHES
            ]
        )


def _tapered(values: list[Value], cells: int, order: int, bits: int) -> Value | None:
    """Sum under tapers of several lengths, and extrapolate to an endless one."""
    if isinstance(values[0], acb_mat):
        raise Unknown("slowly converging matrix series are not summed")
    sums = (_tapers(cells, order, bits) * acb_mat(len(values), 1, values)).entries()
    value, change = extrapolate([1 / reach for reach in _REACHES], sums)
    scale = sum(map(magnitude, values))
    if change <= scale * arb(2) ** -(LEAST_BITS + 5):
        return widen(value, change * SAFETY + scale * max(arb(2) ** -bits, arb(1e-38)))
    return None
