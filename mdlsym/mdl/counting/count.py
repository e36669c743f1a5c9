"""Count the sources in a recording, and say what it took."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import (
    Integers,
    choice,
    common_shape,
    integer,
    numbers,
    numeric_array,
    precision,
)
from mdlsym.errors import InputError
from mdlsym.mdl.counting import rank
from mdlsym.mdl.counting.edge import count_beyond_edge
from mdlsym.mdl.counting.noise import Fit, Problem, redundancy
from mdlsym.mdl.counting.sample import (
    Matrix,
    Sample,
    from_covariance,
    from_snapshots,
    is_covariance,
    repeats,
)
from mdlsym.mdl.estimate import CRITERIA, criterion_values, estimate_sources, unit_scale

MOST_SENSORS = 4096
LEAST_SNAPSHOTS = 3
# With this many sensors for each snapshot, the matrix may well be the wrong way round.
DOUBTFUL, UNLIKELY = 8, 50


@dataclass(frozen=True)
class SourceCount:
    """A number of sources, and how it was found. ``notes`` says that in sentences."""

    sources: int
    sensors: int
    snapshots: int
    rank: int
    effective_snapshots: float
    method: str  # "mdl", "aic" or "tracy-widom"
    noise: str = "white"  # or "per-sensor", or "recorded"
    notes: tuple[str, ...] = ()


def count_sources(
    data: ArrayLike,
    *,
    criterion: str = "mdl",
    noise: ArrayLike | None = None,
    textbook: bool = False,
    snapshots: int | None = None,
    transpose: bool | None = None,
) -> SourceCount:
    """Count the sources in one recording.

    The count allows for offsets, a lost rank, sensors of unequal noise, oversampling, few
    snapshots and real-valued data. It does not depend on the units.

    Parameters
    ----------
    data
        Sensors x snapshots, real or complex.
    criterion
        "mdl", or "aic", whose penalty has 1 in place of log(n) / 2.
    noise
        A recording of the noise alone, laid out as the data are. It may be coloured in space.
    textbook
        Allow for nothing: apply (5) to the eigenvalues of X Xᴴ.
    snapshots
        If given, ``data`` is a sample covariance of this many, or its eigenvalues.
    transpose
        Whether each row is a snapshot. By default it is a sensor, unless the shape casts doubt.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> data = np.ones((6, 1)) * rng.normal(size=500) + rng.normal(size=(6, 500)) + 128
    >>> count_sources(data).sources
    1
    """
    choice(criterion, "criterion", CRITERIA)
    if noise is not None and (textbook or snapshots is not None):
        raise InputError("a noise recording goes with neither the textbook criterion nor snapshots")
    matrix = _matrix(data, "data", transpose)
    if snapshots is not None:
        return _count_summary(matrix, integer(snapshots, "snapshots"), criterion, textbook)
    _require_snapshots(matrix, "data")
    if textbook:
        sensors, count = matrix.shape
        sources = int(_textbook(matrix, criterion))
        return SourceCount(sources, sensors, count, sensors, count, criterion)
    reference = None if noise is None else _matrix(noise, "noise", transpose)
    if transpose is None and len(matrix) > DOUBTFUL * matrix.shape[1]:
        return _count_either_way(matrix, criterion, reference)
    return _count_recording(matrix, criterion, reference)


def estimate_sources_from_data(
    data: ArrayLike,
    *,
    criterion: str = "mdl",
    noise: ArrayLike | None = None,
    textbook: bool = False,
) -> Integers:
    """The number of sources in a sensors x snapshots matrix, or in each of a stack of them.

    See `count_sources`, which also tells how a count was found.
    """
    stack = numeric_array(data, "data")
    if textbook and noise is None and stack.ndim > 2 and stack.size:
        _require_snapshots(stack[(0,) * (stack.ndim - 2)], "data")
        return _textbook(stack, choice(criterion, "criterion", CRITERIA))
    references = None if noise is None else numeric_array(noise, "noise")
    shape = stack.shape[:-2]
    if references is not None:
        shape = common_shape(data=shape, noise=references.shape[:-2])
        references = np.broadcast_to(references, (*shape, *references.shape[-2:]))
    stack = np.broadcast_to(stack, (*shape, *stack.shape[-2:]))
    counts = np.empty(shape, np.int64)
    for at in np.ndindex(shape):
        reference = None if references is None else references[at]
        found = count_sources(stack[at], criterion=criterion, noise=reference, textbook=textbook)
        counts[at] = found.sources
    return counts[()]


def _matrix(value: ArrayLike, name: str, transpose: bool | None) -> Matrix:
    matrix = np.atleast_2d(numeric_array(value, name))
    if matrix.ndim > 2 or matrix.size == 0:
        raise InputError(
            f"{name} must be a matrix of sensors x snapshots, not shape {matrix.shape}"
        )
    return matrix.T if transpose else matrix


def _require_snapshots(matrix: Matrix, name: str) -> None:
    if 1 in matrix.shape or is_covariance(matrix):
        remedy = "give --snapshots, or in Python call count_sources with snapshots="
        raise InputError(
            f"the {name} matrix looks like a covariance or its eigenvalues, not like snapshots"
            + (f": {remedy}" if name == "data" else "")
        )


def _textbook(data: Matrix, criterion: str) -> Integers:
    sensors, snapshots = data.shape[-2:]
    if snapshots < sensors:
        raise InputError(
            f"the data have {sensors} sensors and only {snapshots} snapshots. "
            "The textbook criterion needs as many snapshots as sensors"
        )
    # Singular values resolve twice the range, in dB, that the covariance's eigenvalues would.
    scaled = unit_scale(numbers(data, "data"), axes=(-2, -1))
    amplitudes = np.linalg.svd(scaled.mT, compute_uv=False)
    rounding = 4 * np.sqrt(sensors * np.log1p(snapshots)) * precision(data)
    found = np.sum(amplitudes > rounding * amplitudes[..., :1], axis=-1).min()
    if found < sensors:
        raise InputError(
            f"the data are singular: {sensors} sensors give rank {found}. "
            "The textbook criterion needs the full rank"
        )
    values = criterion_values(amplitudes[..., ::-1] ** 2, snapshots, criterion)
    return np.asarray(values.argmin(axis=-1))[()]


def _count_summary(matrix: Matrix, snapshots: int, criterion: str, textbook: bool) -> SourceCount:
    if 1 not in matrix.shape and not is_covariance(matrix):
        raise InputError(
            "the number of snapshots goes with a covariance or its eigenvalues, but this is a "
            f"{len(matrix)} x {matrix.shape[1]} matrix that is not Hermitian"
        )
    if 1 in matrix.shape or textbook:
        values = matrix.ravel() if 1 in matrix.shape else np.linalg.eigvalsh(matrix)
        sources = int(estimate_sources(values, snapshots=snapshots, criterion=criterion))
        return SourceCount(sources, len(values), snapshots, len(values), snapshots, criterion)
    used, notes = _working_sensors(matrix, np.diag(matrix) == 0, snapshots)
    solution = rank.solve(from_covariance(matrix, used, snapshots), criterion)
    return _report(solution, len(matrix), snapshots, used, notes)


def _count_either_way(matrix: Matrix, criterion: str, noise: Matrix | None) -> SourceCount:
    """Keep to the rows, unless the count hangs on that."""
    sensors, snapshots = matrix.shape
    if sensors <= min(UNLIKELY * snapshots, MOST_SENSORS):
        found = _count_recording(matrix, criterion, noise)
        if (
            noise is not None
            or _count_recording(matrix.T, criterion, None).sources == found.sources
        ):
            return found
    raise InputError(
        f"the data have {sensors} rows and only {snapshots} columns. If each row is a snapshot, "
        "give --transpose; if it is a sensor, give --no-transpose. In Python, call count_sources "
        "with transpose=True or False"
    )


def _count_recording(matrix: Matrix, criterion: str, noise: Matrix | None) -> SourceCount:
    sensors, snapshots = matrix.shape
    constant = np.array([np.isfinite(row[0]) and np.all(row == row[0]) for row in matrix])
    used, notes = _working_sensors(matrix, constant, snapshots)
    sample = from_snapshots(matrix, used)
    assert sample.means is not None
    offset = np.max(np.abs(sample.means) / np.sqrt(sample.powers + sample.zero))
    if noise is None:
        solution = rank.solve(sample, criterion)
    else:
        _require_snapshots(noise, "noise")
        if len(noise) != sensors:
            raise InputError(f"the noise has {len(noise)} sensors, but the data have {sensors}")
        solution = _solve_against(sample, from_snapshots(noise, used, "noise"))
    if offset > 5 / np.sqrt(solution.problem.snapshots):
        notes.append(f"Removed the means, which reach {offset:.3g} times a sensor's spread.")
    found = _report(solution, sensors, snapshots, used, notes)
    return found if noise is None else replace(found, noise="recorded", method="tracy-widom")


def _working_sensors(matrix: Matrix, dead: Matrix, snapshots: int) -> tuple[list[int], list[str]]:
    """The sensors that are neither dead nor copies, and a note on the others."""
    if len(matrix) > MOST_SENSORS:
        raise InputError(f"the data have {len(matrix):,} sensors; the limit is {MOST_SENSORS:,}")
    if snapshots < LEAST_SNAPSHOTS:
        raise InputError(f"counting needs {LEAST_SNAPSHOTS} snapshots, not {snapshots}")
    faults = {sensor: f"repeats sensor {first + 1}" for sensor, first in repeats(matrix).items()}
    faults |= dict.fromkeys(np.flatnonzero(dead).tolist(), "is dead: its output is constant")
    notes = [f"Left out sensor {sensor + 1}, which {faults[sensor]}." for sensor in sorted(faults)]
    if len(matrix) - len(faults) < 2:
        numbers(matrix, "data")
        raise InputError("counting needs two sensors that are neither constant nor the same")
    return [sensor for sensor in range(len(matrix)) if sensor not in faults], notes


def _solve_against(sample: Sample, noise: Sample) -> rank.Solution:
    """Whiten by a recording of the noise, and allow for that recording's own scatter."""
    rows = np.eye(len(sample.factor))
    # Leave out the lost dimensions of both. In the data, noise may lie far below many sources.
    for recording, depth in ((noise, 1e-3), (sample, 1e-5)):
        vectors, amplitudes, _ = np.linalg.svd(rows @ recording.factor, full_matrices=False)
        kept = amplitudes > depth * np.median(amplitudes) + np.sqrt(recording.zero)
        if not kept.all():
            rows = vectors[:, kept].conj().T @ rows
    size = len(rows)
    reference = Problem(noise.mapped(rows), rows, noise.freedom, "mdl")
    values, vectors = reference.spectrum
    whitener = vectors.conj().T / np.sqrt(values)[:, None] @ rows
    white = replace(reference, sample=noise.mapped(whitener))
    length = noise.freedom / redundancy(white, 0)
    if length < size + 2:
        raise InputError(
            f"the noise has {length:.0f} independent snapshots, too few for {size} sensors"
        )
    problem = Problem(sample.mapped(whitener), rows, sample.freedom, "mdl")
    problem = replace(problem, snapshots=max(sample.freedom * length / noise.freedom, 2))
    count = count_beyond_edge(problem.spectrum[0], size, problem.snapshots, problem.beta, length)
    return rank.Solution(problem, Fit(0, count), recorded=length)


def _report(
    solution: rank.Solution, sensors: int, snapshots: int, used: list[int], notes: list[str]
) -> SourceCount:
    problem, fit = solution.problem, solution.fit
    return SourceCount(
        sources=fit.sources,
        sensors=sensors,
        snapshots=snapshots,
        rank=problem.rank,
        effective_snapshots=float(problem.snapshots),
        method="tracy-widom" if problem.is_short else problem.criterion,
        noise="white" if fit.powers is None else "per-sensor",
        notes=(*notes, *_findings(solution, used)),
    )


def _findings(solution: rank.Solution, used: list[int]) -> Iterator[str]:
    problem, fit = solution.problem, solution.fit
    if problem.rank < len(used):
        cause = solution.cause and f": {solution.cause}"
        yield f"Counted within rank {problem.rank} of {len(used)}{cause}."
    if problem.snapshots < problem.sample.freedom:
        yield (
            "The noise is correlated in time, as by oversampling. Counted with "
            f"{problem.snapshots:,.0f} effective snapshots."
        )
    if fit.powers is not None:
        levels = 10 * np.log10(fit.powers)
        active = np.flatnonzero(np.any(problem.rows, axis=0))
        low, high = active[np.argsort(levels[active])[[0, -1]]]
        yield (
            f"The noise differs between sensors: sensor {used[high] + 1} has "
            f"{levels[high] - levels[low]:.1f} dB more than sensor {used[low] + 1}. "
            "Fitted the noise of each."
        )
    if solution.recorded:
        yield (
            f"Whitened by the noise recording, of {solution.recorded:,.0f} independent snapshots, "
            "and counted by the Tracy–Widom test."
        )
    elif problem.is_short:
        yield (
            f"{problem.rank} sensors have only {problem.snapshots:.0f} independent snapshots. "
            "Counted by the Tracy–Widom test."
        )
    if problem.sample.real:
        yield "The data are real-valued. Used the criterion for real data."
    if fit.sources + 1 >= min(problem.rank, int(problem.snapshots)):
        yield (
            "This is the most that these data can show. There may be more sources, or the noise "
            "may be coloured in space, which a recording of the noise alone would undo."
        )
