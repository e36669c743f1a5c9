"""Go downhill on an inequality's margin, by random moves that double while they help."""

from collections.abc import Callable
from contextlib import suppress

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.budget import MILLION, spent
from mdlsym.catalogue.matrix_balls import tabulate
from mdlsym.catalogue.values import Undefined, Unknown, Value, magnitude, rational
from mdlsym.checks.search.outcomes import STRICT, Outcome
from mdlsym.checks.search.trial import Trial
from mdlsym.numeric.context import Point
from mdlsym.numeric.sampler import POINT_BITS, can_scale, change_shape, moved

Move = Callable[[Point, fmpq], Point]
"""New values for some variables, after a step of this length."""

_MOST_MOVES = 150


def descend(trial: Trial) -> None:
    """Start from points of all margins, as the tightest often lie where the sides merge."""
    sampler = trial.sampler
    movable = [name for name in sampler.variables if name not in sampler.sizes]
    movable = [n for n in movable if n not in sampler.arrays or not sampler.kinds[n].is_integer]
    held = [pair for pair in trial.found.held if all(map(_is_small, pair[0].values()))]
    held.sort(key=lambda pair: pair[1].margin)
    starts = held[2 :: max(1, len(held) // 7)][:7]
    for point, best in [*held[:1], *starts, *held[1:2]] if movable else ():
        point, best = _downhill(trial, point, best, movable)
        if trial.found.witness:
            return
        if trial.relation.op in STRICT and best.margin < 1e-7 and _is_interior(trial, point):
            trial.found.doubt = "the two sides come so close inside the domain that they may meet"


def _downhill(
    trial: Trial, point: Point, best: Outcome, movable: list[str]
) -> tuple[Point, Outcome]:
    random, last_gain, fineness = trial.sampler.random, 0, 3.0
    deadline = spent() + MILLION * trial.effort * (0.5 if trial.compare.is_costly else 0.25)
    for count in range(_MOST_MOVES):
        move, before = _random_move(trial, point, movable), best.margin
        step = fmpq(random.choice((-1, 1)), 2 ** max(0, round(fineness) + random.randint(-3, 3)))
        for _ in range(12):
            there = _taken(trial, move, point, step)
            outcome = trial.visit(there, is_remote=True) if there else best
            if not there or not outcome.margin < best.margin * (1 - 1e-9):
                break
            point, best, step = there, outcome, 2 * step
        fineness = max(3, fineness - 0.5) if best.margin < before else fineness + 0.35
        last_gain = count if before - best.margin > min(before, 1) / 1000 else last_gain
        is_stuck = count > last_gain + 12 + 6 * len(movable) or best.margin < 1e-30
        if trial.found.witness or is_stuck or spent() > deadline:
            break
    return point, best


def _is_interior(trial: Trial, point: Point) -> bool:
    """Tell whether a point is moderate and clear of open bounds, where sides would merge anyway."""
    gaps = [p.gap(point) for p in trial.sampler.premises if p.op in ("lt", "gt", "ne")]
    is_clear = all(magnitude(gap) > 0.05 for gap in gaps)
    return (
        is_clear
        and not trial.sampler.arrays
        and all(0.05 < magnitude(x) < 4 for x in point.values())
    )


def _is_small(value: Value) -> bool:
    return not isinstance(value, acb_mat) or value.nrows() * value.ncols() <= 100


def _taken(trial: Trial, move: Move, point: Point, step: fmpq) -> Point | None:
    limit = arb(10) ** min(trial.compare.most_decades, 40)
    with ctx.workprec(POINT_BITS), suppress(Unknown, Undefined):
        changes = move(point, step)
        is_long = any(changes[name] > 300 for name in changes.keys() & trial.sampler.counts)
        if not is_long and all(
            1 / limit < magnitude(v) < limit or magnitude(v) == 0 for v in changes.values()
        ):
            return trial.sampler.changed(point, changes, is_move=True)
    return None


def _random_move(trial: Trial, start: Point, movable: list[str]) -> Move:
    sampler, random = trial.sampler, trial.sampler.random
    name, chance = random.choice(movable), random.random()
    kind = sampler.kinds[name]
    turn = random.choice((acb(1), acb(0, 1))) if kind.is_complex else fmpq(1)

    def stretch(step: fmpq) -> fmpq:
        return 1 + step if step > 0 else 1 / (1 - step)

    if name in sampler.arrays:
        if chance < 0.15 and can_scale(kind):
            return lambda point, step: {name: point[name] * acb(_short(stretch(step)))}
        shape = change_shape(kind, start[name])
        i, j = map(random.randrange, shape)
        is_whole = chance > 0.7
        cells = tabulate(
            *shape, lambda *at: random.randint(-2, 2) if is_whole else int(at == (i, j))
        )
        is_additive = can_scale(kind) and not kind.has("positive semidefinite")
        size = magnitude(start[name]).mid() if is_additive else arb(1)
        unit = (
            cells
            * acb(turn)
            * acb(2) ** int(size.max(arb(1e-9)).log_base(2).mid().floor().fmpq() - 1)
        )
        return lambda point, step: {name: moved(kind, point[name], unit * acb(step))}
    if kind.is_integer:
        if chance < 0.5:
            return lambda point, step: {
                name: point[name] + (step.ceil() if step > 0 else step.floor())
            }
        return lambda point, step: {name: fmpq((point[name] * stretch(step)).round())}
    names = sampler.reals if name in sampler.reals and random.random() < 0.25 else [name]
    if chance < 0.3 or start[name] == 0 or kind.is_complex:
        return lambda point, step: {n: _short(point[n] + step * turn) for n in names}
    return lambda point, step: {n: _short(point[n] * stretch(step)) for n in names}


def _short(value: Value) -> Value:
    """Round to an exact number of 60 bits."""
    with ctx.workprec(60):
        rounded = (+acb(value)).mid()
    return rational(rounded) if rounded.imag.is_zero() else rounded
