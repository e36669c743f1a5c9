"""Small miss probabilities, by importance sampling.

A miss is the union of the events Λ(k) < min Λ(d), ..., Λ(L - 1) for k < d. Each gets its own shift
of the trials, by the cross-entropy method, and a trial that lies in j of them counts 1/j.
"""

import warnings
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from mdlsym.arguments import Floats
from mdlsym.mdl.scenario import Scenario
from mdlsym.mdl.shifting import Sample

RELATIVE_ERROR = 0.02
PROMISED, SMALLEST = 2e-9, 1e-12  # between these, the error may grow fivefold
ELITE = 0.15  # the share of trials that each cross-entropy step moves towards
MOST_ROUNDS = 2000


@dataclass
class _Event:
    """The estimate for one count k, and the shift that it goes on improving."""

    scenario: Scenario
    count: int
    origin: Scenario
    shift: Floats
    evidence: float  # the total weight behind the shift
    terms: Floats = field(default_factory=lambda: np.empty(0))

    def add(self, sample: Sample) -> None:
        margins, weights = sample.shifted(self.scenario, self.shift)
        terms = weights * (margins[self.count] < 0) / np.maximum(np.sum(margins < 0, axis=0), 1)
        self.terms = np.append(self.terms, terms)
        capped = np.minimum(terms, (self.evidence + terms.sum()) / 20)
        self.evidence += capped.sum()
        self.shift = self.shift + capped @ sample.centred / self.evidence

    @property
    def error(self) -> float:
        return float(self.terms.std() / np.sqrt(len(self.terms)))


def miss_probability(scenario: Scenario, seed: int = 1) -> float:
    """The chance of a miss to a standard error of RELATIVE_ERROR, or 0 if below SMALLEST."""
    rng = np.random.Generator(np.random.SFC64(seed))
    size = min(max(1024, 128 * scenario.sources), 4096)
    pending = events = _events(scenario, rng, size)
    if not events:
        return 0.0
    for _ in range(MOST_ROUNDS):
        for origin in dict.fromkeys(event.origin for event in pending):
            sample = Sample(origin, rng, size)
            for event in pending:
                if event.origin == origin:
                    event.add(sample)
        total = sum(float(event.terms.mean()) for event in events)
        # The events may share their trials, so add standard errors rather than variances.
        error = sum(event.error for event in events)
        if error < RELATIVE_ERROR * total * np.clip(PROMISED / (total + SMALLEST), 1, 5):
            return total if total >= SMALLEST else 0.0
        gains = np.array([event.error / len(event.terms) for event in events])
        pending = list(compress(events, gains >= gains.max() / 2))
    message = f"the miss probability {total:.3g} has a standard error of {error:.1g} in {scenario}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return total


def _events(scenario: Scenario, rng: np.random.Generator, size: int) -> list[_Event]:
    """Those that matter, tried in the order of their distance in standard deviations."""
    pilot = Sample(scenario, rng, size)
    still = np.zeros_like(pilot.mean)
    margins, _ = pilot.shifted(scenario, still)
    distance = margins.mean(axis=1) / margins.std(axis=1)
    distance[-1] = distance.min() - 1  # its tail is the heaviest, so the last count goes first
    events: list[_Event] = []
    failures = 0
    for count in np.argsort(distance).tolist():
        if failures == 3 or distance[count] > 2 * abs(distance[-1]) + 6:
            break
        largest = max((event.evidence / size for event in events), default=0)
        negligible = max(1e-4 * largest, SMALLEST / 10)
        event = _reach(scenario, count, pilot, still, negligible)
        if event and (origin := pilot.suited_origin(event.shift)) != scenario:
            suited = Sample(origin, rng, size)
            event = _reach(scenario, count, suited, event.shift + pilot.mean - suited.mean, 0)
        if event:
            events.append(event)
        failures = 0 if event else failures + 1
    return events


def _reach(
    scenario: Scenario, count: int, pilot: Sample, shift: Floats, negligible: float
) -> _Event | None:
    """Move the trials onto an event in steps, unless it proves negligible on the way."""
    arrivals = 0
    for step in range(50):
        margins, weights = pilot.shifted(scenario, shift)
        level = max(0, np.quantile(margins[count], ELITE))
        elite = weights * (margins[count] <= level)
        if elite.mean() <= negligible:
            return None
        # A few heavy weights would make the step noisy. Flatter ones push a stalled search on.
        capped = np.minimum(elite, np.quantile(elite[elite > 0], np.clip(2 - step / 10, 0, 0.95)))
        shift = shift + capped @ pilot.centred / capped.sum()
        arrivals += level == 0
        if arrivals == 2:
            break
    return _Event(scenario, count, pilot.origin, shift, float(elite.sum()))
