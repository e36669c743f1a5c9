"""Follow an inequality's margin from the usual points: far out, to large sizes, and downhill."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise, product
from math import isfinite

import numpy as np
from flint import acb, acb_mat, arb, fmpq
from numpy.typing import NDArray

from mdlsym.budget import MILLION, spent, within
from mdlsym.catalogue.values import Undefined, Unknown, Value
from mdlsym.checks.search.descent import descend
from mdlsym.checks.search.outcomes import NO_RATIO, Outcome
from mdlsym.checks.search.trial import Trial
from mdlsym.checks.search.witnesses import complexity
from mdlsym.formula.tree import Op, contains
from mdlsym.numeric.context import Context, Point
from mdlsym.numeric.draws import Draws
from mdlsym.numeric.sampler import PATTERNS, Interval, can_scale, inside

_EXPONENTS = (1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)
_SIZES = (8, 16, 32, 64, 128, 512, 2048, 8192, 32768)
_COSTLY_IN_DIGITS: tuple[Op, ...] = (
    *("order", "limit", "derivative", "pinv", "eigenvalue", "singular", "norm"),
)

Ray = Callable[[int], Point | None]
"""The point that lies so many decades out."""


def press_on(trial: Trial) -> None:
    """Search harder, each way within a budget of its own."""
    is_inequality = trial.relation.op not in ("eq", "approx", "ne")
    stages: list[tuple[Callable[[Trial], None], float]] = [(_scan, 0.5), (_look_closely, 3)]
    if is_inequality:
        stages = [(_follow_rays, 4), (_visit_corners, 0.5), (_grow, 4), *stages]
        stages += [] if trial.compare.is_simulated else [(descend, 2)]
    for stage, millions in stages:
        if trial.found.held and not trial.found.witness:
            within(millions * MILLION * trial.effort, partial(stage, trial), count_calls=False)


def _homes(trial: Trial) -> list[Point]:
    """Return the tightest of the moderate points, and the simplest with no zero in it."""
    held = sorted(trial.found.held[: trial.points], key=lambda pair: pair[1].margin)
    plain = [point for point, _ in held if all(map(_is_moderate, point.values()))]
    plain = plain or [point for point, _ in held]
    return [plain[0], min(plain[:40], key=complexity)]


def _is_moderate(value: Value) -> bool:
    return isinstance(value, acb_mat) or bool(0.05 < acb(value).abs_upper() < 20)


def _follow_rays(trial: Trial) -> None:
    for home in _homes(trial)[: 1 if trial.compare.is_costly else 2]:
        for words, ray in _rays(trial, home):
            most = 16 if words in trial.sampler.counts else trial.compare.most_decades
            exponents = [e for e in _EXPONENTS if e <= min(most, trial.compare.most_decades)]
            _climb(trial, words, map(ray, exponents))
            if trial.found.witness:
                return


def _rays(trial: Trial, home: Point) -> Iterator[tuple[str, Ray]]:
    """Yield the ways to each end of each variable's range, and of all the real ones at once."""
    sampler = trial.sampler

    def towards(names: list[str], sign: int, upper: bool, exponent: int) -> Point | None:
        offset, wished = fmpq(10) ** (sign * exponent), dict[str, Value]()

        def wish(name: str, point: Point) -> Value:
            return wished.setdefault(name, far(name, point)) if name in names else home[name]

        def far(name: str, point: Point) -> Value:
            if isinstance(home[name], acb_mat) or sampler.kinds[name].is_complex:
                return home[name] * acb(offset)
            value = inside(sampler.interval(name, point), offset, upper)
            return fmpq(value.floor()) if sampler.kinds[name].is_integer else value

        point = sampler.draw(1, wish)
        return point if point and point[names[0]] is wished[names[0]] else None

    movable = [n for n in home if n not in sampler.sizes]
    movable = [n for n in movable if can_scale(sampler.kinds[n]) or isinstance(home[n], fmpq)]
    groups = [[name] for name in movable] + [sampler.reals] * (len(sampler.reals) > 1)
    for names, sign, upper in product(groups, (1, -1), (False, True)):
        low, high = sampler.interval(names[0], home)
        is_scaled = isinstance(home[names[0]], acb_mat) or sampler.kinds[names[0]].is_complex
        is_whole = sampler.kinds[names[0]].is_integer
        repeats = upper and (is_scaled or (low is None) != (high is None))
        has_no_room = sign < 0 and (is_whole or (low is not None and high is not None))
        if not repeats and not has_no_room:
            yield " and ".join(names), partial(towards, names, sign, upper)


def _climb(trial: Trial, words: str, points: Iterable[Point | None]) -> None:
    """Visit points further and further out. Costly ones are worth it while the margin falls."""
    outcomes: list[Outcome] = []
    for point in points:
        start = spent()
        if point is None:
            break
        if (outcome := trial.visit(point, is_remote=True)).kind != "holds":
            if trial.compare.is_simulated and outcome.kind in ("tie", "unknown"):
                continue  # what is too close to call here may be clear, or too rare, further out
            break
        outcomes.append(outcome)
        is_widening = len(outcomes) > 1 and outcome.margin >= outcomes[-2].margin
        if is_widening and spent() - start > 5000:
            return
    _note_trend(trial, words, outcomes)


def _note_trend(trial: Trial, words: str, outcomes: list[Outcome]) -> None:
    """Doubt a bound if, as far as it could be followed, its margin fell at an undiminished pace."""
    ratios = [outcome.margin for outcome in outcomes[-4:] if outcome.margin < NO_RATIO / 2]
    for measures in (ratios, [o.slack for o in outcomes[-4:]]):
        falls = [earlier - later for earlier, later in pairwise(measures)]
        is_steady = all(later > 0.9 * earlier for earlier, later in pairwise(falls))
        least = measures[0] * (0.02 if trial.compare.is_simulated else 1e-6) if measures else 0
        if len(falls) == 3 and is_steady and all(map(isfinite, falls)) and falls[0] > least:
            trial.found.doubt = (
                f"its margin keeps falling with {words} as far as it can be followed"
            )


def _visit_corners(trial: Trial) -> None:
    """Make all matrices small and nearly singular at once, where a cone has its edges."""
    sampler = trial.sampler
    for k in range(trial.points if sampler.arrays else 0):
        sizes = dict.fromkeys(sampler.sizes, fmpq(2 + (k % 4 == 3)))
        point = _styled(trial, sizes, dict.fromkeys(sampler.arrays, "low rank"), 2)
        if point and trial.visit(point, is_remote=True).breaks:
            return


def _styled(trial: Trial, values: Point, styles: dict[str, str], level: int = 1) -> Point | None:
    def wish(name: str, point: Point) -> Value:
        if name in styles:
            return trial.sampler.array(name, point, level, styles[name])
        return values.get(name)

    return trial.sampler.draw(1, wish)


def _grow(trial: Trial) -> None:
    """Double the sizes, all together and each alone, and keep to the tightest patterns."""
    sampler, home = trial.sampler, _homes(trial)[0]
    sizes = [name for name in home if name in sampler.sizes]
    wholes = [n for n in home if sampler.kinds[n].is_integer and n not in sampler.arrays]
    groups = [wholes] * bool(sizes) + [[name] for name in sizes if len(wholes) > 1]
    names = ["plain", *PATTERNS]
    choices = [dict.fromkeys(sampler.arrays, name) for name in (names if sampler.arrays else [""])]
    if len(sampler.arrays) > 1:
        choices += [{a: sampler.random.choice(names) for a in sampler.arrays} for _ in range(6)]
    for group in groups or [[]]:
        ladders: list[tuple[dict[str, str], list[Outcome]]] = [(styles, []) for styles in choices]
        for size in _SIZES if group else _SIZES[:1]:
            start, values = spent(), home | dict.fromkeys(group, fmpq(size))
            reached = []
            for styles, outcomes in ladders:
                point = _styled(trial, values, styles)
                if point and all(point[name] >= size for name in group if name in sizes[:1]):
                    outcome = trial.visit(point, is_remote=True)
                    if outcome.kind == "holds":
                        reached.append((styles, [*outcomes, outcome]))
                if trial.found.witness:
                    return
            if not reached:
                break
            ladders = sorted(reached, key=lambda ladder: ladder[1][-1].margin)
            ladders = ladders[: max(1, len(ladders) // 2)]
            *_, before, last = [ladders[0][1][0], *ladders[0][1]]
            is_closing = last.margin < before.margin * 0.99
            if spent() - start > MILLION * (0.8 if is_closing or size == 8 else 0.03):
                break
        _note_trend(trial, " and ".join(group), ladders[0][1])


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
    sampler, home = trial.sampler, _homes(trial)[1]
    names = [name for name in home if isinstance(home[name], fmpq) and name not in sampler.sizes]
    for name in names if not trial.compare.is_costly and not trial.relation.args[0].shape else ():
        is_whole = sampler.kinds[name].is_integer
        values = _sweep(sampler.interval(name, home), is_whole)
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


def _sweep(interval: Interval, is_whole: bool) -> NDArray[np.float64]:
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
