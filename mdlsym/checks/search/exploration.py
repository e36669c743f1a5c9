"""The first search: simple, generic and extreme points, and the edges of the domain."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, cycle, islice, product

from flint import fmpq

from mdlsym.budget import MILLION, spent
from mdlsym.catalogue.values import Value
from mdlsym.checks.search.trial import Trial
from mdlsym.numeric.context import Point
from mdlsym.numeric.sampler import Sampler

_STEPS = 3 * MILLION


def explore(trial: Trial) -> None:
    """Visit points until one gives a gap, or the trial has had its share."""
    found, sampler, deadline = trial.found, trial.sampler, spent() + _STEPS * trial.effort
    drawn = map(sampler.draw, islice(cycle((1, 0, 2, 0, 2, 2)), 2 * trial.points))
    for point in chain(islice(drawn, 2), _edges(sampler) if trial.points > 8 else (), drawn):
        if point is not None and trial.visit(point).kind == "fails":
            return
        is_hopeless = trial.visited > 12 and not found.passed
        found.is_cut_short = spent() > deadline and bool(sampler.variables)
        if is_hopeless or trial.visited >= trial.points or spent() > deadline:
            return


def _edges(sampler: Sampler) -> Iterator[Point | None]:
    """Put each real variable in turn on its bounds, just inside them, and at 0 and ±1.

    A bound such as 1.0001 may overstep the true one by its last digit, so stay closer than that.
    """

    def on_edge(chosen: str, end: int, inset: fmpq, point: Point) -> Value:
        edge = sampler.interval(chosen, point)[end]
        return None if edge is None else edge + (1 - 2 * end) * min(inset, fmpq(1, 8 * edge.q))

    insets = (fmpq(0), fmpq(1, 100 * 10**sampler.reach.decades))
    bounded = [name for name in sampler.reals if any(name in p.names for p in sampler.premises)]
    for inset, name, end in product(insets, bounded[:6], (0, 1)):
        yield _placed(sampler, name, partial(on_edge, name, end, inset))
    for name, value in product(sampler.reals[:4], (0, 1, -1)):
        yield _placed(sampler, name, partial(lambda k, _: fmpq(k), value))


def _placed(sampler: Sampler, chosen: str, place: Callable[[Point], Value]) -> Point | None:
    """Draw a point with one variable in a given place, or none: a costly search has few points."""
    wished: list[Value] = []

    def wish(name: str, point: Point) -> Value:
        if name != chosen:
            return None
        wished.append(place(point))
        return wished[0]

    point = sampler.draw(1, wish)
    return point if point and point[chosen] is wished[0] else None
