"""Follow an inequality's margin as scalars and scales go to the ends of their ranges."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, permutations, product
from math import floor, isfinite, log2, log10

from flint import acb, acb_mat, fmpq

from mdlsym.budget import spent
from mdlsym.catalogue.values import Value
from mdlsym.checks.search.outcomes import NO_RATIO, Outcome
from mdlsym.checks.search.trial import Trial
from mdlsym.numeric.context import Point
from mdlsym.numeric.sampler import can_scale, inside

_DOUBLING = [2**k for k in range(12)]
_DECADES = sorted([*_DOUBLING, 3, 6])
_FURTHEST_ESTIMATE = 128
_COSTLY_POINT = 40_000

Ray = Callable[[float], Point | None]
"""The point that lies so many decades out."""


def follow_rays(trial: Trial) -> None:
    compare = trial.compare
    for home in trial.homes()[: 1 if compare.is_costly else 2]:
        for names, sign, upper in _directions(trial, home):
            most = min(compare.most_decades, 16 if names[0] in trial.sampler.counts else 2048)
            _climb(trial, names, sign, partial(_placed, trial, home, names, sign, upper), most)
            if trial.found.witness:
                return


def visit_far_points(trial: Trial) -> None:
    """Try an equation, which has no margin to follow, once in each direction."""
    home = trial.homes()[1]
    for way in _directions(trial, home):
        if not trial.found.witness and (point := _placed(trial, home, *way, 3)):
            trial.visit(point, is_remote=True)


def follow_ridges(trial: Trial) -> None:
    """Send one variable far out and sweep another, as a failure may need x near the root of n."""
    home = trial.homes()[1]
    singles = [way for way in _directions(trial, home) if len(way[0]) == 1]
    for decades, ((far, sign, upper), (near, rise, side)) in product(
        (3, 6), permutations(singles, 2)
    ):
        if far != near and rise > 0 and (base := _placed(trial, home, far, sign, upper, decades)):
            sweep(trial, base, near, side, [decades * k / 6 for k in range(-12, 13)])
        if trial.found.witness:
            return


def sweep_scales(trial: Trial, base: Point, decades: Sequence[float]) -> None:
    """Sweep each scalar, and the scale of all arrays together."""
    sampler = trial.sampler
    for names, sign, upper in _directions(trial, base):
        is_scalar = len(names) == 1 and names[0] not in sampler.arrays
        if sign > 0 and (is_scalar or names == sampler.arrays):
            sweep(trial, base, names, upper, decades)


def sweep(trial: Trial, base: Point, names: list[str], upper: bool, at: Sequence[float]) -> None:
    """Visit points along a ray, and close in on each place where it leaves the domain."""
    ray, too_rare = partial(_placed, trial, base, names, 1, upper), trial.found.too_rare

    def is_allowed(decades: float) -> bool:
        is_over = trial.found.witness or trial.found.too_rare > too_rare
        point = None if is_over else ray(decades)
        return bool(point and trial.visit(point, is_remote=True))

    for (first, is_in), (second, stays) in pairwise((each, is_allowed(each)) for each in at):
        if is_in != stays:
            _bisect(is_allowed, *((first, second) if is_in else (second, first)), 6)


def _bisect(is_good: Callable[[float], bool], good: float, bad: float, times: int) -> float:
    for _ in range(times):
        middle = (good + bad) / 2
        good, bad = (middle, bad) if is_good(middle) else (good, middle)
    return good


def _directions(trial: Trial, home: Point) -> Iterator[tuple[list[str], int, bool]]:
    """Yield the ways to each end of each variable's range, and of all reals or arrays at once.

    Each has the names that move, whether their offset grows or shrinks, and from which end.
    """
    sampler = trial.sampler
    movable = [n for n in home if n not in sampler.sizes]
    movable = [n for n in movable if can_scale(sampler.kinds[n]) or isinstance(home[n], fmpq)]
    arrays = [name for name in movable if name in sampler.arrays]
    groups = [[name] for name in movable] + [g for g in (sampler.reals, arrays) if len(g) > 1]
    for names, sign, upper in product(groups, (1, -1), (False, True)):
        low, high = sampler.interval(names[0], home)
        is_scaled = isinstance(home[names[0]], acb_mat) or sampler.kinds[names[0]].is_complex
        is_whole = sampler.kinds[names[0]].is_integer
        repeats = upper and (is_scaled or (low is None) != (high is None))
        has_no_room = sign < 0 and (is_whole or (low is not None and high is not None))
        if not repeats and not has_no_room:
            yield names, sign, upper


def _placed(
    trial: Trial, home: Point, names: list[str], sign: int, upper: bool, decades: float
) -> Point | None:
    """Move some variables. The others stay at home, if the premises let them."""
    sampler, wished, whole = trial.sampler, dict[str, Value](), floor(sign * decades)
    offset = fmpq(10) ** whole * fmpq(round(100 * 10 ** (sign * decades - whole)), 100)

    def wish(name: str, point: Point) -> Value:
        return wished.setdefault(name, far(name, point)) if name in names else home[name]

    def far(name: str, point: Point) -> Value:
        if isinstance(home[name], acb_mat) or sampler.kinds[name].is_complex:
            return home[name] * acb(offset)
        value = inside(sampler.interval(name, point), offset, upper)
        return fmpq(value.floor()) if sampler.kinds[name].is_integer else value

    point = sampler.draw(1, wish)
    return point if point and point[names[0]] is wished[names[0]] else None


def _climb(trial: Trial, names: list[str], sign: int, ray: Ray, most: int) -> None:
    """Go further and further out, and past ``most`` decades if the margin is running out."""
    compare, seen = trial.compare, dict[float, Outcome]()

    def is_clear(decades: float) -> bool:
        point = None if trial.found.witness else ray(decades)
        outcome = point and trial.visit(point, is_remote=True)
        if outcome and isfinite(outcome.margin):
            seen[decades] = outcome
        return decades in seen

    def doublings() -> list[Outcome]:
        return [seen[decades] for decades in _DOUBLING if decades in seen]

    reached: float = 0
    for decades in _DECADES:
        may_go_on = decades <= (8 if compare.is_slow and sign > 0 else _FURTHEST_ESTIMATE)
        if decades > most and not (may_go_on and is_running_out(trial, doublings())):
            break
        start = spent()
        if not is_clear(decades):
            if decades <= 8 and (compare.is_costly or compare.is_slow):
                reached = _bisect(is_clear, reached, decades, 4)
                if _is_diving(seen):
                    _doubt(trial, names)
            break
        is_widening = reached in seen and seen[decades].margin >= seen[reached].margin
        if is_widening and spent() - start > _COSTLY_POINT:
            return
        reached = decades
    rungs = doublings()
    if len(rungs) < 4 and reached:
        evenly = _even_steps(reached, is_whole=trial.sampler.kinds[names[0]].is_integer)
        rungs = [seen[decades] for decades in evenly if is_clear(decades)]
    note_trend(trial, names, rungs)


def _even_steps(reached: float, *, is_whole: bool) -> list[float]:
    """Space four rungs up to so many decades. Small integers are even only if they double."""
    if is_whole and reached < 2:
        top = floor(log2(10**reached + 1))
        return [log10(2**k - 0.5) for k in range(max(0, top - 3), top + 1)]
    return [*(reached * k / 5 for k in (2, 3, 4)), reached]


def is_running_out(trial: Trial, rungs: list[Outcome]) -> bool:
    """Tell whether the falls of a margin, continued as a geometric series, would far exceed it."""
    ratios = [outcome.margin for outcome in rungs[-4:] if outcome.margin < NO_RATIO / 2]
    if len(ratios) > 1 and ratios[-1] >= ratios[-2]:
        return False  # a slack that falls only as the sides do
    for measures in (ratios, [outcome.slack for outcome in rungs[-4:]]):
        falls = [earlier - later for earlier, later in pairwise(measures)]
        least = abs(measures[0]) * (0.02 if trial.compare.is_simulated else 1e-6) if falls else 0
        if len(falls) == 3 and all(isfinite(fall) and fall > least for fall in falls):
            before, last = (later / earlier for earlier, later in pairwise(falls))
            pace = last * min(1, last / before) ** 2  # a power's pace squares as the decades double
            left = max(measures[-1], rungs[-1].blur * measures[-2] / (rungs[-2].slack or 1))
            if min(before, last) > 0.9 or (pace < 1 and falls[-1] * pace / (1 - pace) > 2.5 * left):
                return True
    return False


def note_trend(trial: Trial, names: list[str], rungs: list[Outcome]) -> None:
    if is_running_out(trial, rungs):
        _doubt(trial, names)


def _is_diving(seen: dict[float, Outcome]) -> bool:
    """Tell whether a wide margin falls ever faster, and would be gone within a decade."""
    last = [(decades, seen[decades].margin) for decades in sorted(seen)[-3:]]
    rates = [(a - b) / (far - near) for (near, a), (far, b) in pairwise(last)]
    return len(rates) == 2 and rates[1] > max(rates[0], last[-1][1]) and last[-1][1] > 1


def _doubt(trial: Trial, names: list[str]) -> None:
    moved = " and ".join(names)
    trial.found.doubt = f"its margin keeps falling with {moved} as far as it can be followed"
