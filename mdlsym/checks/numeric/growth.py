"""Judge how a quantity behaves along a ladder of points whose logarithms double."""

from collections.abc import Sequence
from itertools import pairwise

from flint import acb, arb

from mdlsym.checks.numeric.values import Value, magnitude

_SLACK = 1e-9


def grows(values: Sequence[Value], *, least_rate: float = 0.15) -> bool:
    """Tell whether the values grow for good, by at least ``exp(least_rate)`` a rung.

    A power of a logarithm has a rate that settles, and a power of x one that doubles. A rate
    that is still falling faster and faster, as that of ``log(x)**20 / x**0.01``, is no evidence.
    """
    sizes = [magnitude(value) for value in values[-4:]]
    if len(sizes) < 4 or not all(size > 0 for size in sizes):
        return False
    first, second, last = ((later / earlier).log().mid() for earlier, later in pairwise(sizes))
    if min(second, last) < least_rate - _SLACK:
        return False
    change, before = last - second, second - first
    settles = abs(change) < abs(before) * 0.75 and last + 3 * change >= least_rate - _SLACK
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
