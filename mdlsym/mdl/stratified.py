"""The probability of an event that is not rare, by stratified sampling of the banded model.

Each variate is a function of one standard normal score. The component of the scores along the
event's steepest direction is again standard normal, and nearly decides the event. So its range is
cut into equally likely strata, and most trials go to the few where the outcome is in doubt. A poor
direction costs trials, not accuracy.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.special import gammainccinv, ndtr, ndtri

from mdlsym.arguments import Floats, Integers
from mdlsym.mdl import banded
from mdlsym.mdl.banded import CIRCULAR, REAL, UNUSED, Variates
from mdlsym.mdl.compiled import compiled
from mdlsym.mdl.scenario import Scenario

Margin = Callable[[Floats], Floats]

STANDARD_ERROR = 0.001
RELATIVE_ERROR = 0.025
RARE = 0.02
STRATA = 64
FIRST_TRIALS = 40  # in each stratum
REACH, STEP = 7.0, 1 / 32  # of the scores in a table of quantiles


def probability(scenario: Scenario, margin: Margin, *, refine_rare: bool = True) -> float:
    """The chance that ``margin`` of the criteria is negative.

    Without ``refine_rare``, an estimate below RARE is returned as soon as it appears.
    """
    rng = np.random.Generator(np.random.SFC64(0))
    direction = _steepest_direction(scenario, margin, rng)
    trials, hits = np.zeros(STRATA, np.int64), np.zeros(STRATA, np.int64)
    extra = np.full(STRATA, FIRST_TRIALS)
    while True:
        strata = np.repeat(np.arange(STRATA), extra)
        for batch in banded.batches(banded.layout(scenario), len(strata)):
            chosen = strata[batch]
            along = ndtri((chosen + rng.random(len(chosen))) / STRATA)
            scores = _scores(rng, direction, along)
            happened = _margins(scenario, margin, scores, rng, len(chosen)) < 0
            hits += np.bincount(chosen[happened], minlength=STRATA)
        trials += extra
        estimate = float(np.mean(hits / trials))
        if estimate < RARE and not refine_rare:
            return estimate
        error = min(STANDARD_ERROR, RELATIVE_ERROR * max(estimate, RARE))
        extra = _further_trials(hits, trials, error)
        if not extra.any():
            return estimate


def _further_trials(hits: Integers, trials: Integers, error: float) -> Integers:
    """Neyman's allocation for a standard error, or zeros once that is reached."""
    # Neighbours lend their counts, so that a stratum cannot pass as certain by its own luck.
    lent = np.array([0.03, 0.1, 0.3, 1, 0.3, 0.1, 0.03])
    rate = np.convolve(hits, lent, "same") / np.convolve(trials, lent, "same")
    spread = np.sqrt(rate * (1 - rate)) / STRATA
    if np.sum(spread**2 / trials) <= error**2:
        return np.zeros_like(trials)
    wanted = 1.05 * spread * spread.sum() / error**2
    return np.asarray(np.clip(np.ceil(wanted) - trials, 0, 3 * trials), np.int64)


def _steepest_direction(scenario: Scenario, margin: Margin, rng: np.random.Generator) -> Floats:
    """The unit vector of the margin's secant slopes, averaged over a few draws of the phases."""
    laws = banded.layout(scenario)
    used = np.flatnonzero(laws != UNUSED)
    probes = np.tile(used, max(1, 256 // len(used)))
    slopes = np.zeros(laws.size)
    for batch in banded.batches(laws, 2 * len(probes)):
        trial = np.arange(batch.start, batch.stop)
        moved, sign = probes[trial // 2], 1.0 - 2 * (trial % 2)
        scores = np.zeros((laws.size, len(trial)))
        scores[moved, np.arange(len(trial))] = 1.4 * sign
        margins = _margins(scenario, margin, scores, rng, len(trial) // 2)
        slopes += np.bincount(moved, sign * margins, laws.size)
    slopes[0] += 1e-9  # any direction serves if the margin is flat
    return np.asarray(slopes / np.linalg.norm(slopes))


def _margins(
    scenario: Scenario, margin: Margin, scores: Floats, rng: np.random.Generator, phases: int
) -> Floats:
    laws = banded.layout(scenario)
    quantiles, rows = _quantile_table(laws.tobytes())
    variates = _variates(rng, scores, quantiles, rows, laws.ravel(), scores.shape[1] // phases)
    band = banded.add_sources(scenario, variates.reshape(*laws.shape, -1))
    return margin(banded.criteria(scenario, band))


@lru_cache(maxsize=4)
def _quantile_table(layout: bytes) -> tuple[Floats, Integers]:
    """Each distinct law's variate (or modulus) at evenly spaced scores, and each variate's row."""
    laws, rows = np.unique(np.frombuffer(layout), return_inverse=True)
    scores = np.arange(-REACH, REACH + 2 * STEP, STEP)
    table = np.sqrt(gammainccinv(np.where(laws > 0, laws, 1)[:, None], ndtr(-scores)))
    table[laws == REAL] = scores * np.sqrt(0.5)
    table[laws == UNUSED] = 0
    return table, rows


@compiled
def _scores(rng: np.random.Generator, direction: Floats, along: Floats) -> Floats:
    """Standard normal vectors, given their components along a direction."""
    scores = np.empty((len(direction), len(along)))
    missing = along.copy()
    for v in range(len(direction)):
        for t in range(len(along)):
            scores[v, t] = rng.standard_normal()
            missing[t] -= direction[v] * scores[v, t]
    for v in range(len(direction)):
        for t in range(len(along)):
            scores[v, t] += direction[v] * missing[t]
    return scores


@compiled
def _variates(
    rng: np.random.Generator,
    scores: Floats,
    quantiles: Floats,
    rows: Integers,
    laws: Floats,
    sharing: int,
) -> Variates:
    """Interpolate the quantiles, and draw a phase for each run of ``sharing`` trials."""
    variates = np.empty(scores.shape, np.complex128)
    for v in range(len(scores)):
        table, out = quantiles[rows[v]], variates[v]
        for t in range(len(out)):
            position = (min(max(scores[v, t], -REACH), REACH) + REACH) / STEP
            node = int(position)
            out[t] = table[node] + (position - node) * (table[node + 1] - table[node])
        if laws[v] == CIRCULAR:
            for start in range(0, len(out), sharing):
                x, y = rng.standard_normal(), rng.standard_normal()
                phase = complex(x, y) * (1 / np.sqrt(x * x + y * y))
                for t in range(start, start + sharing):
                    out[t] *= phase
    return variates
