"""The MDL criterion of banded matrices, from their largest eigenvalues alone.

The trace and the determinant give the means of the other eigenvalues, and the search stops once
no larger count can win. The last axis of every array runs over trials.
"""

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats
from mdlsym.mdl.compiled import LANES, compiled, inlined


@compiled
def band_criteria(
    band: NDArray[np.complex128], snapshots: float, penalty: Floats, sources: int
) -> Floats:
    """Λ(0), ..., Λ(sources) and the best beyond, for B Bᴴ / n with B[i, i - k] = band[i, k]."""
    sensors, columns, trials = band.shape
    values = np.empty((sources + 2, trials))
    factor = np.ones((2, sensors, columns, LANES))
    re = np.empty((sensors, columns + 1, LANES))
    im = np.empty((sensors, columns + 1, LANES))
    scale = 1 / np.sqrt(snapshots)
    for start in range(0, trials, LANES):
        count = min(LANES, trials - start)
        for i in range(sensors):
            for k in range(columns):
                entries = band[i, k, start : start + count]
                for t in range(count):
                    factor[0, i, k, t] = entries[t].real * scale
                    factor[1, i, k, t] = entries[t].imag * scale
                for t in range(count, LANES):
                    factor[0, i, k, t] = factor[0, i, k, 0]
                    factor[1, i, k, t] = factor[1, i, k, 0]
        _gram(factor[0], factor[1], re, im)
        _tridiagonalise(re, im)
        found = _search(re, im, _log_determinant(factor[0]), snapshots, penalty, sources)
        for k in range(sources + 2):
            for t in range(count):
                values[k, start + t] = found[k, t]
    return values


@compiled
def _gram(x: Floats, y: Floats, re: Floats, im: Floats) -> None:
    """The lower band of B Bᴴ for B = x + iy, with one more diagonal of zeros."""
    size, columns, _ = x.shape
    re.fill(0)
    im.fill(0)
    for i in range(size):
        for k in range(min(i + 1, columns)):
            for j in range(k, min(i + 1, columns)):
                p, q = i - k, j - k
                for t in range(LANES):
                    a, b, c, d = x[i, j, t], y[i, j, t], x[p, q, t], y[p, q, t]
                    re[i, k, t] += a * c + b * d
                    im[i, k, t] += b * c - a * d


@compiled
def _log_determinant(x: Floats) -> Floats:
    """log det B Bᴴ, with one logarithm for sixteen factors."""
    total = np.zeros(LANES)
    product = np.ones(LANES)
    for i in range(len(x)):
        for t in range(LANES):
            product[t] *= x[i, 0, t] ** 2
        if i % 16 == 15 or i == len(x) - 1:
            for t in range(LANES):
                total[t] += np.log(product[t])
                product[t] = 1
    return total


@compiled
def _tridiagonalise(re: Floats, im: Floats) -> None:
    """Clear a Hermitian band by Givens rotations, chasing each bulge off its end."""
    size, width = re.shape[0], re.shape[1] - 2
    rotation = np.empty((4, LANES))
    for first in range(size - 2):
        for row in range(min(first + width, size - 1), first + 1, -1):
            column = first
            for q in range(row, size, width):
                p = q - 1
                _annihilate(re, im, p, p - column, rotation)
                for k in range(1, p - column):
                    _rotate(re, im, p, k, q, k + 1, rotation, -1.0)
                for k in range(1, min(width, size - 1 - q) + 1):
                    _rotate(re, im, q + k, k + 1, q + k, k, rotation, 1.0)
                column = p


@inlined
def _annihilate(re: Floats, im: Floats, p: int, k: int, rotation: Floats) -> None:
    """Find the rotation of rows p and p + 1 that clears the entry under [p, p - k].

    Apply it to that column and to the 2 x 2 block on the diagonal.
    """
    q = p + 1
    for t in range(LANES):
        a, b, c, d = re[p, k, t] + 1e-150, im[p, k, t], re[q, k + 1, t], im[q, k + 1, t]
        length = np.sqrt(a * a + b * b + c * c + d * d)
        scale = 1 / length
        rotation[0, t], rotation[1, t] = a * scale, b * scale
        rotation[2, t], rotation[3, t] = c * scale, d * scale
        re[p, k, t], im[p, k, t], re[q, k + 1, t], im[q, k + 1, t] = length, 0, 0, 0
    for t in range(LANES):
        u, v = complex(rotation[0, t], rotation[1, t]), complex(rotation[2, t], rotation[3, t])
        upper, lower, coupling = re[p, 0, t], re[q, 0, t], complex(re[q, 1, t], im[q, 1, t])
        gap, turned = lower - upper, coupling * u
        moved = gap * (v.real**2 + v.imag**2) + 2 * (turned.real * v.real + turned.imag * v.imag)
        coupling = (v * gap + turned) * u - coupling.conjugate() * v * v
        re[p, 0, t], re[q, 0, t] = upper + moved, lower - moved
        re[q, 1, t], im[q, 1, t] = coupling.real, coupling.imag


@inlined
def _rotate(
    re: Floats, im: Floats, i: int, k: int, j: int, l: int, rotation: Floats, sign: float
) -> None:
    """Rotate the stored entries [i, k] and [j, l]; sign -1 conjugates the rotation."""
    for t in range(LANES):
        u = complex(rotation[0, t], sign * rotation[1, t])
        v = complex(rotation[2, t], sign * rotation[3, t])
        x, y = complex(re[i, k, t], im[i, k, t]), complex(re[j, l, t], im[j, l, t])
        x, y = u * x + v * y, u.conjugate() * y - v.conjugate() * x
        re[i, k, t], im[i, k, t], re[j, l, t], im[j, l, t] = x.real, x.imag, y.real, y.imag


@compiled
def _search(
    re: Floats, im: Floats, log_product: Floats, snapshots: float, penalty: Floats, sources: int
) -> Floats:
    """Evaluate (5) for k = 0, 1, ..., taking one more eigenvalue off the top each time."""
    size = len(re)
    # Bottom row first: the leading minors all but share the top eigenvalues, and would cancel.
    diagonal, squares = np.empty((size, LANES)), np.zeros((size + 1, LANES))
    total, total_square = np.zeros(LANES), np.zeros(LANES)
    for i in range(size):
        for t in range(LANES):
            entry, square = re[i, 0, t], re[i, 1, t] ** 2 + im[i, 1, t] ** 2
            diagonal[size - 1 - i, t], squares[size - i, t] = entry, square
            total[t] += entry
            total_square[t] += entry**2 + 2 * square
    top = np.empty((size, LANES))
    values = np.full((sources + 2, LANES), 1e300)
    for k in range(size):
        rest, row = size - k, min(k, sources + 1)
        if rest == 1 or (k > sources and _settled(values, penalty[k])):
            for t in range(LANES):
                values[row, t] = min(values[row, t], penalty[k])
            break
        if k > sources + 1 and _rising(values, top[k - 2], total, snapshots, penalty, k):
            break
        if k:
            _next_eigenvalue(diagonal, squares, top, k - 1, total, total_square)
            for t in range(LANES):
                total[t] -= top[k - 1, t]
                total_square[t] -= top[k - 1, t] ** 2
                log_product[t] -= np.log(top[k - 1, t])
        for t in range(LANES):
            misfit = rest * np.log(max(total[t] / rest, 1e-300)) - log_product[t]
            values[row, t] = min(values[row, t], snapshots * max(misfit, 0) + penalty[k])
    return values


@compiled
def _settled(values: Floats, penalty: float) -> bool:
    """Whether no count with this penalty or more can win in any trial."""
    unsettled = 0
    for t in range(LANES):
        unsettled += min(values[-2, t], values[-1, t]) >= penalty
    return unsettled == 0


@compiled
def _rising(
    values: Floats, ceiling: Floats, total: Floats, snapshots: float, penalty: Floats, k: int
) -> bool:
    """Whether Λ must rise from k - 1 to the last count whose penalty lets it win, in every trial.

    Counting an eigenvalue of x times the mean of those below lowers the misfit by at most
    x - 1 - log x. Those in ``total`` are under ``ceiling``, which bounds x, worst at that count.
    """
    last = np.sum(penalty <= np.minimum(values[-2], values[-1]).max()) - 1
    least_mean = (total / ceiling - (last - k + 1)).min() / (len(penalty) - last)
    if least_mean <= 0:
        return False
    x = 1 / least_mean
    return bool(snapshots * (x - 1 - np.log(x)) < penalty[last] - penalty[last - 1])


@compiled
def _next_eigenvalue(
    diagonal: Floats, squares: Floats, top: Floats, known: int, total: Floats, total_square: Floats
) -> None:
    """Fill top[known] by Laguerre's iteration, inside a bracket that Sturm counts maintain."""
    degree = len(diagonal) - known
    x = top[known]
    low, high, moving = np.empty(LANES), np.empty(LANES), np.ones(LANES)
    for t in range(LANES):
        mean = total[t] / degree
        bound = mean + np.sqrt((degree - 1) * abs(total_square[t] / degree - mean**2))
        low[t], high[t] = 0, top[known - 1, t] if known else 2 * bound
        x[t] = min(bound, high[t] - 1e-3 * (high[t] - mean))
    sums = np.empty((6, LANES))
    for _ in range(100):
        _root_sums(diagonal, squares, top, known, sums)
        for t in range(LANES):
            first, second, above = sums[0, t], sums[1, t], sums[2, t] - known
            here = x[t]
            low[t] = lower = here if above > 0 else low[t]
            high[t] = upper = high[t] if above > 0 else here
            root = np.sqrt(abs((degree - 1) * (degree * second - first**2)))
            step = degree / (first - root if above > 0 else first + root)
            tolerance = 1e-5 * min(abs(here - total[t] / degree), 1) + 1e-15 * here
            adjacent = above <= 1
            arrived = adjacent & (abs(step) <= tolerance) & (first * step > 0)
            inside = adjacent & (lower < here - step) & (here - step < upper)
            proposal = here - step if arrived | inside else (lower + upper) / 2
            x[t] = proposal if moving[t] else here
            moving[t] = 0 if arrived else moving[t]
        if not moving.any():
            break


@compiled
def _root_sums(diagonal: Floats, squares: Floats, top: Floats, known: int, sums: Floats) -> None:
    """At x = top[known]: Σ 1/(x - l) and Σ 1/(x - l)² over unknown l, and the count of all l > x.

    The other rows of ``sums`` carry 1/q, q'/q and q''/q for the pivots q of x - T.
    """
    sums.fill(0)
    for i in range(len(diagonal)):
        for t in range(LANES):
            ratio, slope, bend = squares[i, t] * sums[3, t], sums[4, t], sums[5, t]
            inverse = 1 / (top[known, t] - diagonal[i, t] - ratio + 1e-100)
            slope, bend = (1 + ratio * slope) * inverse, ratio * (bend - 2 * slope**2) * inverse
            sums[0, t] += slope
            sums[1, t] += slope**2 - bend
            sums[2, t] += 1.0 if inverse < 0 else 0.0
            sums[3, t], sums[4, t], sums[5, t] = inverse, slope, bend
    for j in range(known):
        for t in range(LANES):
            inverse = 1 / (top[known, t] - top[j, t])
            sums[0, t] -= inverse
            sums[1, t] -= inverse**2
