"""Estimate moments by simulation, as balls whose radius is a confidence bound."""

from collections.abc import Callable
from math import prod
from statistics import NormalDist

import numpy as np
from flint import acb, acb_mat, arb

from mdlsym.catalogue import LAWS, functions
from mdlsym.catalogue.batches import Batch
from mdlsym.catalogue.values import Doubtful, Unknown, Value
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, random_variables
from mdlsym.formula.tree import WHOLE_VALUED, Node, Op, contains, free_names, walk
from mdlsym.numeric.context import Context
from mdlsym.numeric.draws import Draws

FALSE_ALARM = 1e-9
"""The chance that one real number's bound fails, by the normal approximation."""

_HEAVY_TAILS = "the simulated values have tails too heavy to average, so a moment may not exist"
_LEAST_TRIALS, _MOST_NUMBERS = 400, 3_000_000
_FEW_HITS, _LEAST_EFFECTIVE_HITS = 60, 60
_STRETCHES = ((1.2, 1.5, 2, 3, 5, 8, 14, 25, 50), (0.8, 0.6, 0.4, 0.2, 0.07, 0.02, 3e-3, 1e-4))
_JITTER, _STRETCH = 1e-12, 4.0
_UNBOUNDED = ("pinv", *functions(lambda f: f.may_blow_up))
_WITH_EVENTS: tuple[Op, ...] = (*("probability", "cases", "min", "max", "sign"), *WHOLE_VALUED)
_ERRORS = NormalDist().inv_cdf(1 - FALSE_ALARM / 2)


class TooRare(Unknown):
    def __init__(self) -> None:
        super().__init__("an event is too rare to be simulated")


class SimulatedMoments:
    """The moments at one point.

    ``missed_event`` tells if an event was never, or always, seen, and ``has_weighted`` if a rare
    one was reached by importance sampling. With ``takes_ceiling``, a rare event gets instead the
    largest probability that the plain draws allow.
    """

    def __init__(
        self, scope: Scope, seed: int, effort: float, *, takes_ceiling: bool = False
    ) -> None:
        self.scope, self.seed, self.effort, self.takes_ceiling = scope, seed, effort, takes_ceiling
        self.missed_event = self.has_weighted = False
        self._known: dict[tuple[Node, str], Value] = {}

    def __call__(self, moment: Node, context: Context) -> Value:
        key = moment, repr([context.point.get(name) for name in sorted(free_names(moment))])
        if key not in self._known:
            self._known[key] = self._estimate(moment, context)
        return self._known[key]

    def _estimate(self, moment: Node, context: Context) -> Value:
        def draws(count: int, stretch: float = 1) -> Draws:
            return Draws(self.scope, context, self.seed, count, stretch)

        size = max(prod(draws(1).shape(part)) for part in _shaped_parts(moment, self.scope))
        count = max(_LEAST_TRIALS, int(self.effort * _MOST_NUMBERS / max(8, size)))
        with np.errstate(all="ignore"):
            try:
                seen = draws(count)
                values = seen.integrand(moment)
                if moment.op == "probability" and len(values) > 1 and values.sum() < _FEW_HITS:
                    ceiling = (2 * values.sum() + 40) / count
                    if self.takes_ceiling:
                        return acb(ceiling)
                    if (weighted := _rare_probability(draws, moment, count)) is not None:
                        self.has_weighted = True
                        return weighted
                    self.missed_event = True
                    return acb(arb(ceiling / 2, ceiling / 2))
                plain, shaken = (
                    seen.first(100, jitter).integrand(moment) for jitter in (0, _JITTER)
                )
                unseen = _beyond(
                    draws(min(5000, count // 4), _STRETCH), moment, np.abs(values).max()
                )
            except np.linalg.LinAlgError:
                raise Doubtful(_HEAVY_TAILS) from None
            bias = np.abs(shaken - plain).mean(axis=0) + 4 * unseen
            mean = _confidence_ball(values, bias)
        has_event = contains(moment, *_WITH_EVENTS)
        if mean is None and (_may_have_poles(moment, self.scope) or unseen.any()):
            raise TooRare if moment.op == "probability" else Doubtful(_HEAVY_TAILS)
        if mean is None:
            raise TooRare if has_event else Unknown("a few trials carry the mean")
        self.missed_event |= has_event and len(values) > 1 and bool((values == values[0]).all())
        return mean if moment.shape else mean[0, 0]


def _shaped_parts(moment: Node, scope: Scope) -> list[Node]:
    """Return trees with the shapes of all the arrays that one trial needs."""
    variables = random_variables(moment, scope, ancestors=True)
    laws = (v.law for v in variables if v.law and LAWS[v.law.name].shape == "square")
    data = [build.make("ones", law.args[0], build.sizes(law.args[1])[0]) for law in laws]
    random = (part for part in walk(moment) if part.shape and random_variables(part, scope))
    return [build.ONE, *data, *(v.symbol for v in variables), *filter(_is_closed(scope), random)]


def _is_closed(scope: Scope) -> Callable[[Node], bool]:
    return lambda part: all(free_names(size) <= scope.variables.keys() for size in part.shape)


def _beyond(wider: Draws, moment: Node, largest: float) -> Batch:
    """Weigh the values beyond the largest seen, by importance sampling from wider laws."""
    sizes = np.abs(wider.integrand(moment))
    shares = np.where(sizes > largest, sizes * np.exp(wider.log_weights), 0)
    return np.asarray(np.nan_to_num(shares, posinf=0).mean(axis=0))


def _rare_probability(draws: Callable[[int, float], Draws], event: Node, count: int) -> acb | None:
    """Estimate by importance sampling, from the wider or narrower laws that do best in a pilot."""

    def weighed(trials: int, stretch: float) -> tuple[float, arb]:
        """Return how many hits of equal weight would be as good, and the estimate."""
        drawn = draws(trials, stretch)
        logs = drawn.log_weights[drawn.integrand(event).real > 0]
        if not len(logs):
            return 0, arb(0)
        weights = np.exp(logs - logs.max())
        return weights.sum() ** 2 / (weights**2).sum(), arb(
            logs.max()
        ).exp() * weights.sum() / trials

    pilots = []
    for stretches in _STRETCHES:
        for stretch in stretches:
            pilots.append((weighed(count // 32, stretch)[0], stretch))
            if pilots[-1][0] < max(pilots)[0] / 2:
                break
    hits, estimate = weighed(count // 2, max(pilots)[1]) if max(pilots)[0] else (0, arb(0))
    if hits < _LEAST_EFFECTIVE_HITS:
        return None
    return acb(estimate * arb(1, _ERRORS / hits**0.5))


def _may_have_poles(moment: Node, scope: Scope) -> bool:
    """Tell whether anything random is divided by, or has a law with heavy tails."""
    parts = [part for part in walk(moment) if random_variables(part, scope)]
    powers = (part.args[1] for part in parts if part.op == "pow" and part.args[0] != build.E)
    return (
        any(v.law and LAWS[v.law.name].has_moment for v in random_variables(moment, scope))
        or any(part.op in _UNBOUNDED for part in parts)
        or any(part.op == "div" and part.args[1] in parts for part in parts)
        or any(exponent.op != "number" or exponent.fraction < 0 for exponent in powers)
    )


def _confidence_ball(draws: Batch, bias: Batch) -> acb_mat | None:
    """``bias`` bounds what the draws cannot show: unseen tails, and rounding where terms cancel."""
    mean = draws.mean(axis=0)
    squares = np.abs(draws - mean) ** 2
    spread = squares.sum(axis=0)
    rounding = 1e-9 * np.abs(draws).max() + bias
    # If a few trials carry the variance, the normal approximation does not hold.
    lopsided = (squares.max(axis=0) > 0.2 * spread) & (np.sqrt(spread) > rounding * len(draws))
    if not np.isfinite(spread + rounding).all() or lopsided.any():
        return None
    error = _ERRORS * np.sqrt(spread) / len(draws) + 8 * np.sqrt(squares.max(axis=0)) / len(draws)
    if len(draws) > 1 and not spread.any():  # an event too rare to be seen
        error += 25 / len(draws)
    error += rounding
    imaginary = np.iscomplexobj(draws)
    cells = [
        acb(arb(z.real, r), arb(z.imag, r * imaginary))
        for z, r in zip(mean.flat, error.flat, strict=True)
    ]
    return acb_mat(*mean.shape, cells)
