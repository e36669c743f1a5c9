"""Find the dimensions that a recording has lost, and count within those that are left.

A lost dimension holds nothing but rounding. So does the noise of a very clean recording, and only
what lies above tells them apart: a lost dimension has the noise's own floor above it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mdlsym.errors import InputError
from mdlsym.mdl.counting.noise import Fit, Problem, best_fit, white_fit, with_effective_snapshots
from mdlsym.mdl.counting.sample import Matrix, Sample

LEAST_GAP, CHASM = 4, 1e10  # between neighbouring eigenvalues
MOST_DERIVED = 16


@dataclass(frozen=True)
class Solution:
    problem: Problem
    fit: Fit
    cause: str = ""  # of the lost rank, if it is known
    recorded: float = 0  # the independent snapshots of a noise recording, if there is one


def solve(sample: Sample, criterion: str) -> Solution:
    """Count within the lowest rank that the data really have."""
    sensors = len(sample.factor)
    whole = _within(sample, sensors, [], criterion)
    values, vectors = whole.spectrum
    for rank, cause in _candidates(whole):
        solution = _solve_within(sample, rank, vectors[:, :rank], criterion)
        # Free noise powers can level two eigenvalues, whatever they are.
        sources = min(white_fit(solution.problem).sources, solution.fit.sources + 2)
        if cause or _has_floor(sources, rank, len(values) - rank):
            return Solution(solution.problem, solution.fit, cause)
    rank = int(np.sum(values > sample.zero))
    if rank < len(values):
        raise InputError(
            f"the data are singular: {sensors} sensors give rank {rank}, with no clear floor of "
            f"noise within it. If they are free of noise, the number of sources is {rank}. "
            "Otherwise, count the sensors as they were recorded"
        )
    problem = with_effective_snapshots(whole)
    return Solution(problem, best_fit(problem))


def _has_floor(sources: int, rank: int, lost: int) -> bool:
    """Whether too many eigenvalues are equal to be sources. The more is lost, the more it takes."""
    if sources == 0:
        return rank >= 4 * lost
    return rank - sources >= (2 if 2 * lost <= rank else 3 if lost < rank else 7)


def _candidates(whole: Problem) -> Iterator[tuple[int, str]]:
    """The ranks that may be true, lowest first, each with a cause if its null space shows one."""
    sample, (values, vectors) = whole.sample, whole.spectrum
    sensors = len(vectors)
    for rank in np.flatnonzero(values[:-1] > LEAST_GAP * values[1:]) + 1:
        gap, lost = values[rank - 1] / values[rank], sensors - rank
        is_rounding = gap > CHASM or values[rank] <= max(30 * sample.rounding, sample.zero)
        cause = ""
        if lost < rank and len(values) == sensors:
            null = vectors[:, rank:]
            # How far sampling moves the square of a null vector's entry.
            blur = min(10 / (gap * sample.freedom), 0.02 / rank) + 1e-6
            is_average = np.sum(np.abs(null.sum(axis=0)) ** 2) / sensors > 1 - rank * blur
            if is_average and (is_rounding or lost == 1):
                cause = "the sensors add up to zero, as with an average reference"
            elif is_rounding and np.sum(np.abs(null) ** 2, axis=1).min() < blur:
                cause = "some sensors are combinations of others"
        if cause or is_rounding:
            yield int(rank), cause


def _solve_within(sample: Sample, rank: int, span: Matrix, criterion: str) -> Solution:
    """Project on the span, or leave out sensors: whichever gives the shorter description.

    A sensor that was computed from others must go, or the sensors' noises are not independent.
    """
    problem = with_effective_snapshots(_within(sample, rank, [], criterion))
    best = Solution(problem, best_fit(problem))
    dropped: list[int] = []
    while len(span) == len(sample.factor) and len(dropped) < min(len(span) - rank, MOST_DERIVED):
        # The share of each sensor in the null space.
        shares = 1 - np.sum(np.abs(best.problem.rows) ** 2, axis=0)
        shares[dropped] = 0
        involved = np.flatnonzero(shares > 0.01 * shares.max()).tolist()
        trials = {}
        for sensor in (int(shares.argmax()), involved[-1], involved[0]):
            if sensor not in trials:
                trial = _within(sample, rank, [*dropped, sensor], criterion, problem.snapshots)
                trials[sensor] = Solution(trial, best_fit(trial))
        sensor = min(trials, key=lambda sensor: trials[sensor].fit)
        if not trials[sensor].fit < best.fit:
            break
        best, dropped = trials[sensor], [*dropped, sensor]
    return best


def _within(
    sample: Sample, rank: int, dropped: list[int], criterion: str, snapshots: float | None = None
) -> Problem:
    """The problem in the strongest directions of the sensors that are not dropped."""
    sensors = len(sample.factor)
    rows = np.delete(np.eye(sensors), dropped, axis=0)
    if rank < len(rows):
        rows = np.linalg.svd(rows @ sample.factor, False)[0][:, :rank].conj().T @ rows
    return Problem(sample.mapped(rows), rows, snapshots or sample.freedom, criterion)
