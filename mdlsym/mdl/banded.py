"""Draw a banded matrix B for which B Bᴴ / n has the sample covariance's eigenvalues.

Unitary reductions take the L x n data to a lower triangle of bandwidth d with independent entries:
B[i, i]² ~ Gamma(n - i), B[i, i - d]² ~ Gamma(L - i), and CN(0, 1) between. The sources enter only
the top d x d block. An array of variates holds B[i, i - k] of each trial at ``[i, k, trial]``.

In the deterministic model the top block is the Cholesky factor of Wishart(n - d) + (M + N)(M + N)ᴴ
with M = diag √(n (λ - 1)). Then d more rows hold the Gaussian matrix N, with the imaginary parts
on its diagonal and the real parts in the last column.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats
from mdlsym.errors import InputError
from mdlsym.mdl.compiled import LANES, compiled
from mdlsym.mdl.estimate import criterion_values, penalties
from mdlsym.mdl.scenario import Scenario
from mdlsym.mdl.spectrum import band_criteria

Variates = NDArray[np.complex128]

MOST_ROWS, MOST_ENTRIES = 4096, 512**2

# A positive entry of a layout is the shape of a gamma variate, whose square root is taken.
UNUSED, CIRCULAR, REAL = 0.0, -1.0, -2.0


def layout(scenario: Scenario) -> Floats:
    """The law of each variate."""
    width = max(scenario.sources, 1)
    if scenario.sensors > MOST_ROWS or scenario.sensors * width > MOST_ENTRIES:
        raise InputError(
            f"simulation, which the default prediction uses too, takes at most {MOST_ROWS} "
            f"sensors, and at most {MOST_ENTRIES:,} for sensors times sources"
        )
    return _layout(scenario.sensors, scenario.snapshots, width, scenario.deterministic)


@lru_cache(maxsize=16)
def _layout(sensors: int, snapshots: int, width: int, deterministic: bool) -> Floats:
    row, offset = np.indices((sensors, width + 1))
    shapes = [float(snapshots) - row, float(sensors) - row]
    laws: Floats = np.select([offset == 0, offset == width], shapes, CIRCULAR)
    laws[offset > row] = UNUSED
    if not deterministic:
        return laws
    laws[:width, 0] -= width
    laws[(row < width) & (row - offset >= snapshots - width)] = UNUSED
    noise = np.full((width, width + 1), CIRCULAR)
    np.fill_diagonal(noise, 0.5)
    noise[:, width] = REAL
    return np.vstack([laws, noise])


def batches(laws: Floats, trials: int) -> list[slice]:
    """Split trials into runs whose variates fit in the processor's cache."""
    size = LANES * max(1, 2**16 // (LANES * laws.size))
    return [slice(start, min(start + size, trials)) for start in range(0, trials, size)]


@compiled
def draw(rng: np.random.Generator, laws: Floats, trials: int) -> Variates:
    """Independent variates with the given laws."""
    rows, columns = laws.shape
    variates = np.zeros((rows, columns, trials), np.complex128)
    for i in range(rows):
        for k in range(columns):
            law, out = laws[i, k], variates[i, k]
            if law == CIRCULAR:
                for t in range(trials):
                    out[t] = complex(rng.standard_normal(), rng.standard_normal()) * np.sqrt(0.5)
            elif law == REAL:
                for t in range(trials):
                    out[t] = rng.standard_normal() * np.sqrt(0.5)
            elif law == 0.5:
                for t in range(trials):
                    out[t] = abs(rng.standard_normal()) * np.sqrt(0.5)
            elif law != UNUSED:
                _draw_gamma_roots(rng, law, out)
    return variates


@compiled
def _draw_gamma_roots(rng: np.random.Generator, shape: float, out: Variates) -> None:
    """Marsaglia and Tsang's method, for a shape of 1 or more; Numba's own is four times slower."""
    centre = shape - 1 / 3
    spread = 1 / np.sqrt(9 * centre)
    filled = 0
    while filled < len(out):
        x, u = rng.standard_normal(), rng.random()
        cube = (1 + spread * x) ** 3
        if cube <= 0:
            continue
        if u < 1 - 0.0331 * x**4 or np.log(u) < x**2 / 2 + centre * (1 - cube + np.log(cube)):
            out[filled] = np.sqrt(centre * cube)
            filled += 1


def add_sources(scenario: Scenario, variates: Variates) -> Variates:
    """Turn variates into the band of B, in place."""
    spikes = scenario.spikes
    if scenario.deterministic:
        _add_means(variates, np.sqrt(scenario.snapshots * (spikes - 1)))
    else:
        variates[: len(spikes)] *= np.sqrt(spikes)[:, None, None]
    return variates[: scenario.sensors]


@compiled
def _add_means(variates: Variates, means: Floats) -> None:
    """Rotate each column of M + N into the triangular top block."""
    width = len(means)
    noise = variates[len(variates) - width :]
    for i in range(width):
        for t in range(variates.shape[2]):
            noise[i, i, t] = complex(means[i] + noise[i, width, t].real, noise[i, i, t].real)
    for column in range(width):
        for j in range(width):
            for t in range(variates.shape[2]):
                pivot, entry = variates[j, 0, t].real, noise[j, column, t]
                length = np.sqrt(pivot**2 + entry.real**2 + entry.imag**2)
                if length == 0:
                    continue
                cosine, sine = pivot / length, entry * (1 / length)
                variates[j, 0, t] = length
                for i in range(j + 1, width):
                    kept, extra = variates[i, i - j, t], noise[i, column, t]
                    variates[i, i - j, t] = cosine * kept + sine.conjugate() * extra
                    noise[i, column, t] = cosine * extra - sine * kept


def criteria(scenario: Scenario, band: Variates, count: int | None = None) -> Floats:
    """Rows Λ(0), ..., Λ(count) of each trial, and a last row for all larger counts.

    The count is d unless given. The last row is the least of the larger counts' Λ wherever that is
    below Λ(count), and otherwise some value above.
    """
    count = scenario.sources if count is None else count
    if scenario.needs_full_range:
        return _full_range_criteria(scenario, band, count)
    penalty = penalties(scenario.sensors, scenario.snapshots)
    return band_criteria(band, float(scenario.snapshots), penalty, count)


def _full_range_criteria(scenario: Scenario, band: Variates, count: int) -> Floats:
    """Slower, but the singular values of a graded matrix keep their relative accuracy."""
    d, matrices = scenario.sources, dense(band)
    matrices[:, :d] *= np.sqrt(scenario.eigenvalues / scenario.spikes)[:, None]
    amplitudes = np.linalg.svd(matrices, compute_uv=False)
    values = criterion_values(amplitudes[:, ::-1] ** 2, scenario.snapshots).T
    return np.vstack([values[: count + 1], values[count + 1 :].min(axis=0, initial=1e300)])


def dense(band: Variates) -> Variates:
    """The square matrix of each trial, with the trials first."""
    size, columns, trials = band.shape
    row, offset = np.tril_indices(size, m=columns)
    matrices = np.zeros((trials, size, size), complex)
    matrices[:, row, row - offset] = band[row, offset].T
    return matrices


def miss_margin(values: Floats) -> Floats:
    """From criteria, a number for each trial that is negative if MDL counts too few sources."""
    return np.asarray(values[:-2].min(axis=0, initial=np.inf) - values[-2:].min(axis=0))


def false_alarm_margin(values: Floats) -> Floats:
    """From criteria, a number for each trial that is negative if MDL counts too many sources."""
    return np.asarray(values[-1] - values[:-1].min(axis=0))
