"""Moments of powers and traces of a central Wishart matrix, by a recursion over partitions.

Tilting the density shows that E[W f(W)] = (n S + D) E[f(W)], where D differentiates by the scale S.
On terms S^j tr(S^a) tr(S^b)..., which a power j and a partition describe, D has three short rules.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from flint import fmpz, fmpz_poly

from mdlsym.errors import OutOfReach

HIGHEST_DEGREE = 32
_BITS = 6
"""A partition is packed in one integer, with this many bits for the count of each part."""

Polynomial = dict[tuple[int, ...], fmpz]
"""An integer for each tuple of exponents of n, tr S, tr S^2 and so on."""


def power_moments(traces: Sequence[int], power: int, *, real: bool) -> dict[int, Polynomial]:
    """Return E[W^power tr(W^a) tr(W^b)...] as the coefficient of each power of the scale."""
    degree = sum(traces) + power
    if degree > HIGHEST_DEGREE:
        raise OutOfReach(f"Wishart moments are limited to degree {HIGHEST_DEGREE}")
    terms = {(0, 0): fmpz_poly([1])}
    for exponent in traces:
        for _ in range(exponent):
            terms = _multiplied(terms, real)
        closed: dict[tuple[int, int], fmpz_poly] = defaultdict(int)
        for (j, partition), weight in terms.items():
            closed[0, partition + (1 << _BITS * j)] += weight
        terms = closed
    for _ in range(power):
        terms = _multiplied(terms, real)
    result: dict[int, Polynomial] = defaultdict(dict)
    for (j, partition), weight in terms.items():
        counts = dict(_parts(partition))
        exponents = tuple(counts.get(part, 0) for part in range(1, degree + 1))
        result[j] |= {(k, *exponents): c for k, c in enumerate(weight.coeffs()) if c}
    return result


def _multiplied(
    terms: dict[tuple[int, int], fmpz_poly], real: bool
) -> dict[tuple[int, int], fmpz_poly]:
    result: dict[tuple[int, int], fmpz_poly] = defaultdict(int)
    for (j, partition), weight in terms.items():
        # The mean n S, and for real data the twisted links with each factor of S^j.
        result[j + 1, partition] += weight * fmpz_poly([j * real, 1])
        for part in range(1, j + 1):  # a link with S^j cuts off a trace
            result[j + 1 - part, partition + (1 << _BITS * part)] += weight
        for part, count in _parts(partition):  # a link with a trace opens it
            result[j + 1 + part, partition - (1 << _BITS * part)] += weight * (
                part * count * (1 + real)
            )
    return result


@cache
def _parts(partition: int) -> tuple[tuple[int, int], ...]:
    """List each part with its count."""
    if not partition:
        return ()
    part = (partition.bit_length() - 1) // _BITS
    count, rest = divmod(partition, 1 << _BITS * part)
    return ((part, count), *_parts(rest))
