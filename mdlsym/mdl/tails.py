"""Small miss probabilities, by importance sampling of the banded model.

Given the eigenvalues g of the signal block, its eigenvectors do not affect MDL. So each trial is
drawn as usual and then shifted in g and in the norms of a few groups of the other entries.
Shifting ordered eigenvalues treats tied sources like any others.

A miss is the union of the events Λ(k) < min Λ(d), ..., Λ(L - 1) for k < d. Each gets its own shift,
by the cross-entropy method, and a trial that lies in j of them counts 1/j.
"""

import warnings
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from mdlsym.arguments import Floats
from mdlsym.mdl import banded
from mdlsym.mdl.banded import Variates
from mdlsym.mdl.block import log_density
from mdlsym.mdl.scenario import Scenario

RELATIVE_ERROR = 0.02
PROMISED, SMALLEST = 2e-9, 1e-12  # between these, the error may grow fivefold
ELITE = 0.15  # the share of trials that each cross-entropy step moves towards
MOST_ROUNDS = 2000


@dataclass(frozen=True)
class _Sample:
    """Unshifted trials, along the first axis but in ``band``.

    The coordinates are log g₁; the gaps log gᵢ - log gᵢ₊₁, mapped onto the whole line in a way that
    leaves those above ``widths`` alone; and the logarithms of the groups' squared norms.
    """

    scenario: Scenario
    band: Variates
    vectors: NDArray[np.complex128]
    coordinates: Floats
    widths: Floats
    log_density: Floats

    @cached_property
    def centred(self) -> Floats:
        return np.asarray(self.coordinates - self.coordinates.mean(axis=0))

    def shifted(self, shift: Floats) -> tuple[Floats, Floats]:
        """Each trial's margins for k = 0, ..., d - 1 (negative in the event), and its weight."""
        d = self.scenario.sources
        moved = self.coordinates + shift
        groups, _ = _groups(self.scenario)
        band = self.band * np.tensordot(np.exp(shift[d:] / 2), groups, 1)[..., None]
        band[:d, 0] = np.exp(_log_eigenvalues(moved, self.widths).T / 2)
        values = banded.criteria(self.scenario, band)
        density = _log_density(self.scenario, self.vectors, moved, self.widths)
        return values[:d] - values[d:].min(axis=0), np.exp(density - self.log_density)


@dataclass
class _Event:
    """The estimate for one count k, and the shift that it goes on improving."""

    count: int
    shift: Floats
    evidence: float  # the total weight behind the shift
    terms: Floats = field(default_factory=lambda: np.empty(0))

    def add(self, sample: _Sample) -> None:
        margins, weights = sample.shifted(self.shift)
        terms = weights * (margins[self.count] < 0) / np.maximum(np.sum(margins < 0, axis=0), 1)
        self.terms = np.append(self.terms, terms)
        self.evidence += terms.sum()
        self.shift = self.shift + terms @ sample.centred / self.evidence

    @property
    def error(self) -> float:
        return float(self.terms.std() / np.sqrt(len(self.terms)))


def miss_probability(scenario: Scenario) -> float:
    """The chance of a miss to a standard error of RELATIVE_ERROR, or 0 if below SMALLEST."""
    rng = np.random.Generator(np.random.SFC64(1))
    size = max(1024, 128 * scenario.sources)
    pilot = _draw(scenario, rng, size)
    events: list[_Event] = []
    for count in _likely_counts(pilot):
        largest = max((event.evidence / size for event in events), default=0)
        if event := _reach(pilot, count, negligible=max(1e-4 * largest, SMALLEST / 10)):
            events.append(event)
    if not events:
        return 0.0

    pending = events
    for _ in range(MOST_ROUNDS):
        sample = _draw(scenario, rng, size)
        for event in pending:
            event.add(sample)
        total = sum(float(event.terms.mean()) for event in events)
        # The events share their trials, so add standard errors rather than variances.
        error = sum(event.error for event in events)
        if error < RELATIVE_ERROR * total * np.clip(PROMISED / (total + SMALLEST), 1, 5):
            return total if total >= SMALLEST else 0.0
        gains = np.array([event.error / len(event.terms) for event in events])
        pending = list(compress(events, gains >= gains.max() / 2))
    message = f"the miss probability {total:.3g} has a standard error of {error:.1g} in {scenario}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return total


def _likely_counts(pilot: _Sample) -> list[int]:
    """The counts k < d whose events are not far rarer than the others, likeliest first."""
    margins, _ = pilot.shifted(np.zeros(pilot.coordinates.shape[1]))
    distance = margins.mean(axis=1) / margins.std(axis=1)
    limit = max(2 * distance.min() + 4, distance[-1])
    return [int(count) for count in np.argsort(distance) if distance[count] <= limit]


def _reach(pilot: _Sample, count: int, negligible: float) -> _Event | None:
    """Move the trials onto an event in steps, unless it proves negligible on the way."""
    shift, arrivals = np.zeros(pilot.coordinates.shape[1]), 0
    for step in range(50):
        margins, weights = pilot.shifted(shift)
        level = max(0, np.quantile(margins[count], ELITE))
        elite = weights * (margins[count] <= level)
        if elite.mean() < negligible:
            return None
        # A few heavy weights would make the step noisy. Flatter ones push a stalled search on.
        capped = np.minimum(elite, np.quantile(elite[elite > 0], np.clip(2 - step / 10, 0, 0.95)))
        shift = shift + capped @ pilot.centred / capped.sum()
        arrivals += level == 0
        if arrivals == 2:
            break
    return _Event(count, shift, float(elite.sum()))


def _draw(scenario: Scenario, rng: np.random.Generator, trials: int) -> _Sample:
    d = scenario.sources
    band = banded.add_sources(scenario, banded.draw(rng, banded.layout(scenario), trials))
    row, column = np.tril_indices(d)
    block = np.zeros((trials, d, d), complex)
    block[:, row, column] = band[row, row - column].T
    powers, vectors = np.linalg.eigh(block @ block.conj().mT)
    logs, vectors = np.log(np.abs(powers[:, ::-1])), vectors[..., ::-1]
    gaps = np.abs(np.diff(logs))
    widths = gaps.std(axis=0)
    free_gaps = gaps + widths * np.log(-np.expm1(-gaps / widths))
    norms = np.tensordot(_groups(scenario)[0], band.real**2 + band.imag**2, 2)
    coordinates = np.column_stack([logs[:, 0], free_gaps, *np.log(norms)])
    density = _log_density(scenario, vectors, coordinates, widths)
    return _Sample(scenario, band, vectors, coordinates, widths, density)


@lru_cache(maxsize=1)
def _groups(scenario: Scenario) -> tuple[Floats, Floats]:
    """A mask of the band for each group of entries below the signal block, and its gamma shape.

    The columns that couple signal to noise are one group each. The noise block's diagonal is split
    into octaves from its end, apart from the rest, because with few snapshots a miss can also need
    noise that is unusually white: MDL would count too many sources otherwise.
    """
    sensors, d = scenario.sensors, scenario.sources
    row, offset = np.indices((sensors, d + 1))
    octave = np.log2(scenario.snapshots - row).astype(int)
    label = np.where(offset == 0, d + 1 + octave, np.minimum(row - offset, d))
    masks = (label == np.unique(label[d:])[:, None, None]) & (row >= d)
    laws = banded.layout(scenario)[:sensors]
    return masks.astype(float), np.tensordot(masks, np.where(laws > 0, laws, 1), 2)


def _log_eigenvalues(coordinates: Floats, widths: Floats) -> Floats:
    gaps = widths * np.logaddexp(0, coordinates[:, 1 : len(widths) + 1] / widths)
    return np.cumsum(np.column_stack([coordinates[:, 0], -gaps]), axis=1)


def _log_density(
    scenario: Scenario, vectors: NDArray[np.complex128], coordinates: Floats, widths: Floats
) -> Floats:
    """Of the coordinates and eigenvectors together, up to a constant."""
    d, shapes = scenario.sources, _groups(scenario)[1]
    signal = log_density(scenario, _log_eigenvalues(coordinates, widths), vectors)
    jacobian = log_expit(coordinates[:, 1:d] / widths).sum(axis=1)
    relative = coordinates[:, d:] - np.log(shapes)
    return np.asarray(signal + jacobian + (relative - np.expm1(relative)) @ shapes)
