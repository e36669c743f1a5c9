"""Small false-alarm probabilities, by multilevel splitting of the banded model.

The quarter of the trials nearest to the event is kept, and random moves that stay as near restore
their number. Each such level makes the event four times as likely. No density is needed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mdlsym.arguments import Floats
from mdlsym.mdl import banded
from mdlsym.mdl.banded import UNUSED, Variates
from mdlsym.mdl.compiled import compiled
from mdlsym.mdl.estimate import penalties
from mdlsym.mdl.scenario import Scenario

# From the band of each trial, a margin that is negative in the event.
Margin = Callable[[Variates], Floats]

RELATIVE_ERROR = 0.035
PROMISED, SMALLEST = 6e-7, 1e-10  # below the first, the error may grow
BRANCHES = 4
LEVEL_VARIANCE = 6  # the least that a level adds to the relative variance, times the walkers


def false_alarm_probability(scenario: Scenario, *, enough: float = 1.0) -> float:
    """The chance of a false alarm, or 0 if below SMALLEST. Above ``enough`` it stays rough.

    Noise passes for sources in two unrelated ways, and walkers that follow one would overlook the
    other: its largest eigenvalue stands out, or its least is so small that all the others do.
    """
    rng = np.random.Generator(np.random.SFC64(2))
    walkers = int(np.clip(2**23 // banded.layout(scenario).size, 64, 1024))
    by_least = partial(_margin_of_all, scenario)
    ways = [partial(split, scenario, by_least, rng, walkers)]
    if scenario.sources < scenario.sensors - 2:
        by_largest = partial(_margin_of_more, scenario)
        ways.append(partial(split, scenario, by_largest, rng, walkers, unless=by_least))
    runs = [[way()] for way in ways]
    while True:
        total = float(sum(map(np.mean, runs)))
        variances = np.array([_variance(found, walkers) for found in runs])
        error = RELATIVE_ERROR * total * max(1, PROMISED / (total + SMALLEST))
        if total > enough or variances.sum() <= error**2:
            return total if total >= SMALLEST else 0.0
        worst = int(np.argmax(variances / list(map(len, runs))))
        runs[worst].append(ways[worst]())


def split(
    scenario: Scenario,
    margin: Margin,
    rng: np.random.Generator,
    walkers: int,
    unless: Margin | None = None,
) -> float:
    """One estimate of the chance that ``margin`` is negative and ``unless`` is not."""
    laws = banded.layout(scenario)
    state = banded.draw(rng, laws, walkers)
    spreads = np.where(laws == UNUSED, 1, state.std(axis=2))
    margins = margin(banded.add_sources(scenario, state.copy()))
    probability, stride, last = 1.0, 0.7, np.inf
    while (level := np.sort(margins)[walkers // BRANCHES]) > 0:
        kept = np.flatnonzero(margins < level)
        probability *= len(kept) / walkers
        # The tail falls ever faster, so even half its present rate bounds what is left.
        if probability * BRANCHES ** (-level / (last - level) / 2) < SMALLEST / 10:
            return 0.0
        seeds = np.resize(rng.permutation(kept), walkers // BRANCHES)
        chain = [(state.take(seeds, axis=2), margins[seeds])]
        scales = chain[0][0].std(axis=2) / spreads
        # Only variates that the event pins down take short steps: fitting the rest would bias.
        scales[scales > 0.6] = 1
        for _ in range(BRANCHES):
            here, near = chain[-1]
            moved = _moved(rng, laws, here, np.clip(stride * scales, 1e-9, 1))
            nearer = margin(banded.add_sources(scenario, moved.copy()))
            accepted = nearer < level
            chain.append((np.where(accepted, moved, here), np.where(accepted, nearer, near)))
            stride = min(stride * np.exp(accepted.mean() - 0.4), 2)
        state, margins = (np.concatenate(part, axis=-1) for part in zip(*chain[1:], strict=True))
        last = level
    happened = margins < 0
    if unless:
        happened &= unless(banded.add_sources(scenario, state)) >= 0
    return probability * float(happened.mean())


@compiled
def _moved(rng: np.random.Generator, laws: Floats, state: Variates, steps: Floats) -> Variates:
    """Mix fresh variates in, which keeps their law.

    A gamma variate's root is the length of a Gaussian vector: it moves along itself and across.
    """
    moved = banded.draw(rng, np.where(laws > 0, laws - 0.5, laws), state.shape[2])
    for i, k in np.ndindex(laws.shape):
        step, here, out = steps[i, k], state[i, k], moved[i, k]
        keep = np.sqrt(1 - step**2)
        if laws[i, k] > 0:
            for t in range(len(out)):
                along = keep * here[t].real + step * np.sqrt(0.5) * rng.standard_normal()
                out[t] = np.sqrt(along**2 + (step * out[t].real) ** 2)
        else:
            for t in range(len(out)):
                out[t] = keep * here[t] + step * out[t]
    return moved


def _margin_of_all(scenario: Scenario, band: Variates) -> Floats:
    """Of counting L - 1 sources, whose criterion is its penalty alone."""
    penalty = penalties(scenario.sensors, scenario.snapshots)[-1]
    return np.asarray(penalty - banded.criteria(scenario, band)[:-1].min(axis=0))


def _margin_of_more(scenario: Scenario, band: Variates) -> Floats:
    """Of counting too many. Λ(d + 1) keeps it continuous where no larger count is evaluated."""
    values = banded.criteria(scenario, band, scenario.sources + 1)
    return np.asarray(values[-2:].min(axis=0) - values[:-2].min(axis=0))


def _variance(runs: list[float], walkers: int) -> float:
    """Of the mean of runs. A few of them may agree by luck, so the levels set a floor."""
    mean = float(np.mean(runs))
    levels = 1 - np.log(max(mean, SMALLEST)) / np.log(BRANCHES)
    floor = LEVEL_VARIANCE * levels / walkers * mean**2
    return float(max(np.var(runs, ddof=len(runs) > 1), floor) / len(runs))
