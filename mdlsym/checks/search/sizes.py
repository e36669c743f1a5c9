"""Try arrays that are large, of a pattern at which bounds are tight, or nearly singular."""

from functools import partial
from math import isfinite, log10

from flint import fmpq

from mdlsym.budget import MILLION, spent, within
from mdlsym.catalogue.values import Value
from mdlsym.checks.search.outcomes import Outcome
from mdlsym.checks.search.rays import note_trend, sweep_scales
from mdlsym.checks.search.trial import Trial
from mdlsym.numeric.context import Point
from mdlsym.numeric.sampler import PATTERNS

_SIZES = [2**k for k in range(2, 16)]
_SWEPT_SIZES = (16, 32, 128)

Styles = dict[str, str]
"""How each array is drawn."""


def visit_corners(trial: Trial) -> None:
    """Make all matrices small and nearly singular at once, where a cone has its edges."""
    sampler = trial.sampler
    for k in range(trial.points if sampler.arrays else 0):
        sizes = dict.fromkeys(sampler.sizes, fmpq(2 + (k % 4 == 3)))
        point = _styled(trial, sizes, dict.fromkeys(sampler.arrays, "low rank"), 2)
        if point and trial.visit(point, is_remote=True).breaks:
            return


def _styled(trial: Trial, values: Point, styles: Styles, level: int = 1) -> Point | None:
    def wish(name: str, point: Point) -> Value:
        if name in styles:
            return trial.sampler.array(name, point, level, styles[name])
        return values.get(name)

    return trial.sampler.draw(1, wish)


def visit_large_sizes(trial: Trial) -> None:
    """Try an equation, which has no margin to follow, at a few sizes."""
    sizes = [name for name in trial.sampler.variables if name in trial.sampler.sizes]
    for size in (8, 32) if sizes else ():
        point = _styled(trial, dict.fromkeys(sizes, fmpq(size)), {})
        if not point or trial.visit(point, is_remote=True).kind != "holds":
            return


def grow(trial: Trial) -> None:
    """Double the sizes, all together and each alone."""
    sampler, home = trial.sampler, trial.homes()[0]
    sizes = [name for name in home if name in sampler.sizes]
    wholes = [n for n in home if sampler.kinds[n].is_integer and n not in sampler.arrays]
    groups = [wholes] * bool(sizes) + [[name] for name in sizes if len(wholes) > 1]
    names = ["plain", *PATTERNS]
    choices = [dict.fromkeys(sampler.arrays, name) for name in (names if sampler.arrays else [""])]
    if len(sampler.arrays) > 1:
        choices += [{a: sampler.random.choice(names) for a in sampler.arrays} for _ in range(6)]
    for group in groups or [[]]:
        if not trial.found.witness:
            _double(trial, home, group, choices)


def _double(trial: Trial, home: Point, group: list[str], choices: list[Styles]) -> None:
    """Keep to the tightest patterns, by ratio or by slack. At some sizes, sweep the scales."""
    sampler, idle = trial.sampler, 0.1 if trial.compare.is_simulated else 0.03
    ladders: list[tuple[Styles, list[Outcome], Point]] = [(each, [], home) for each in choices]
    for size in _SIZES if group else _SIZES[:1]:
        start, values = spent(), home | dict.fromkeys(group, fmpq(size))
        reached = []
        for styles, outcomes, _ in ladders:
            point = _styled(trial, values, styles)
            if point and all(point[name] >= size for name in group[:1] if name in sampler.sizes):
                outcome = trial.visit(point, is_remote=True)
                if outcome.kind == "holds" or isfinite(outcome.margin):
                    reached.append((styles, [*outcomes, outcome], point))
            if trial.found.witness:
                return
        if not reached:
            break
        ladders = sorted(reached, key=lambda ladder: ladder[1][-1].margin)
        nearest = min(ladders, key=lambda ladder: ladder[1][-1].slack)
        half = max(1, len(ladders) // 2)
        ladders = [each for k, each in enumerate(ladders) if k < half or each is nearest]
        (_, outcomes, tightest), cost = ladders[0], spent() - start
        if size in _SWEPT_SIZES and cost < 0.3 * MILLION:
            decades = [(log10(size) + 0.5) * k / 8 for k in range(-8, 9)]
            sweep = partial(sweep_scales, trial, tightest, decades)
            known = len(trial.found.held)
            within(MILLION * trial.effort, sweep, count_calls=False)
            best = min(trial.found.held[known:], key=lambda pair: pair[1].margin, default=None)
            if best and best[1].margin < outcomes[-1].margin:
                home, ladders[0] = best[0], (ladders[0][0], [best[1]], best[0])
                continue
        kept = outcomes[-1].margin / (outcomes[-2].margin or 1) if len(outcomes) > 1 else 0.9
        if cost > MILLION * (2 if kept < 0.4 else 0.8 if kept < 0.99 else idle):
            break
    note_trend(trial, group, ladders[0][1])
