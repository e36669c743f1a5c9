"""Press on from the usual points: far out, to large sizes, along fine sweeps, and downhill."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from mdlsym.budget import MILLION, within
from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.checks.search.descent import descend
from mdlsym.checks.search.rays import follow_rays, follow_ridges, visit_far_points
from mdlsym.checks.search.sizes import grow, visit_corners, visit_large_sizes
from mdlsym.checks.search.trial import Trial
from mdlsym.formula.tree import Op, contains
from mdlsym.numeric.context import Context
from mdlsym.numeric.draws import Draws
from mdlsym.numeric.sampler import Interval, complexity

_COSTLY_IN_DIGITS: tuple[Op, ...] = (
    *("order", "limit", "derivative", "pinv", "eigenvalue", "singular", "norm"),
)


def press_on(trial: Trial) -> None:
    """Search harder, each way within so many millions of steps."""
    stages: list[tuple[Callable[[Trial], None], float]]
    if trial.is_inequality:
        stages = [(follow_rays, 4), (visit_corners, 0.5), (grow, 5), (_scan, 0.5)]
        stages += [] if trial.compare.is_costly else [(follow_ridges, 0.5)]
        stages += [] if trial.compare.is_simulated else [(descend, 2)]
    else:
        stages = [(_scan, 0.5), (visit_large_sizes, 1.5 if trial.compare.is_simulated else 0.3)]
        stages += [(visit_far_points, 0.7)] if trial.compare.is_costly else []
        stages += [(_look_closely, 1 if trial.compare.depth else 3)]
    for stage, millions in stages:
        _run(stage, trial, millions)


def glance_outward(trial: Trial) -> None:
    """Take the cheapest steps outward, which may spare the prover a long and vain search."""
    if trial.is_inequality and not trial.compare.is_costly:
        _run(follow_rays, trial, 0.05)


def _run(stage: Callable[[Trial], None], trial: Trial, millions: float) -> None:
    if trial.found.held and not trial.found.witness:
        within(millions * MILLION * trial.effort, partial(stage, trial), count_calls=False)


def _look_closely(trial: Trial) -> None:
    """Compare an equation at its simplest points to far more digits, for a minute gap."""
    compare = trial.compare
    if compare.op != "eq" or compare.depth > 1 or compare.is_slow or compare.is_simulated:
        return
    if not contains(trial.relation, *_COSTLY_IN_DIGITS):
        rounded = [point for point, outcome in trial.found.held[:20] if outcome.digits is not None]
        for point in sorted(rounded, key=complexity)[:2]:
            if (outcome := compare(point, closely=True)).kind == "fails":
                trial.record(point, outcome)


def _scan(trial: Trial) -> None:
    """Sweep each scalar in floating point, and look at where the claim seems nearest to failing."""
    sampler, home = trial.sampler, trial.homes()[1]
    names = [name for name in home if isinstance(home[name], fmpq) and name not in sampler.sizes]
    for name in names if not trial.compare.is_costly and not trial.relation.args[0].shape else ():
        is_whole = sampler.kinds[name].is_integer
        values = _grid(sampler.interval(name, home), is_whole)
        draws = Draws(trial.scope, Context(home), 0, len(values))
        draws.random, draws.drawn = {name}, {name: values[:, None, None]}
        with suppress(Unknown, Undefined), np.errstate(all="ignore"):
            left, right = (draws.of(side).ravel() + 0 * values for side in trial.relation.args)
            excess = (left - right) / (abs(left) + abs(right) + 1e-300)
            sign = 1 if trial.relation.op in ("lt", "le") else -1
            excess = abs(excess) if trial.relation.op == "eq" else sign * excess.real
            # Rounding makes a tail look broken throughout, so each stretch gets a turn.
            for part in np.array_split(np.arange(len(values)), 24):
                worst = part[np.nan_to_num(excess[part], nan=-2).argmax()]
                if excess[worst] > (1e-9 if trial.relation.op == "eq" else -1e-3):
                    value = fmpq(*float(values[worst]).as_integer_ratio())
                    point = sampler.changed(home, {name: value})
                    if point and trial.visit(point, is_remote=True).breaks:
                        return


def _grid(interval: Interval, is_whole: bool) -> NDArray[np.float64]:
    low, high = (None if end is None else float(arb(end)) for end in interval)
    offsets = np.arange(200_000.0) if is_whole else np.geomspace(1e-4, 1e4, 40_000)
    if low is None or high is None:
        start = low if low is not None else high or 0
        sides = [np.ceil(start) + offsets if is_whole else start + offsets] * (high is None)
        return np.concatenate(sides + [np.floor(start) - offsets] * (low is None))
    return (
        np.ceil(low) + offsets[: max(24, int(high - low) + 1)]
        if is_whole
        else np.linspace(low, high, 40_000)
    )
