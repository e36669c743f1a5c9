"""Trials of the banded model that can be moved towards a rare event, with their likelihood ratios.

Given the eigenvalues g of the signal block, its eigenvectors do not affect MDL. So a trial is drawn
as usual and then shifted in g and in the norms of a few groups of the other entries. Shifting
ordered eigenvalues treats tied sources like any others.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import log_expit

from mdlsym.arguments import Floats
from mdlsym.mdl import banded
from mdlsym.mdl.block import log_density
from mdlsym.mdl.scenario import Scenario


class Sample:
    """Trials drawn from the ``origin`` scenario, in coordinates that range over the whole line.

    The coordinates are log g₁; the gaps log gᵢ - log gᵢ₊₁, stretched where they are small; and the
    logarithms of the groups' squared norms.
    """

    def __init__(self, origin: Scenario, rng: np.random.Generator, trials: int) -> None:
        d = origin.sources
        self.origin = origin
        self._band = banded.add_sources(origin, banded.draw(rng, banded.layout(origin), trials))
        self._masks, self._shapes = _groups(origin)
        self._vectors, amplitudes, _ = np.linalg.svd(banded.dense(self._band[:d]))
        logs = 2 * np.log(amplitudes)
        gaps = np.abs(np.diff(logs))
        self._widths = gaps.std(axis=0)
        stretched = gaps + self._widths * np.log(-np.expm1(-gaps / self._widths))
        norms = np.tensordot(self._masks, self._band.real**2 + self._band.imag**2, 2)
        self._coordinates = np.column_stack([logs[:, 0], stretched, *np.log(norms)])
        self._log_origin = self._log_density(origin, self._coordinates)
        self.mean: Floats = self._coordinates.mean(axis=0)
        self.centred: Floats = self._coordinates - self.mean

    def shifted(self, scenario: Scenario, shift: Floats) -> tuple[Floats, Floats]:
        """Λ(k) - min Λ(d), ..., Λ(L - 1) for each k < d and moved trial, and the weights."""
        d, moved = scenario.sources, self._coordinates + shift
        band = self._band * np.tensordot(np.exp(shift[d:] / 2), self._masks, 1)[..., None]
        band[:d, 0] = np.exp(self._log_eigenvalues(moved).T / 2)
        values = banded.criteria(scenario, band)
        weights = np.exp(self._log_density(scenario, moved) - self._log_origin)
        return values[:d] - values[d:].min(axis=0), weights

    def suited_origin(self, shift: Floats) -> Scenario:
        """The scenario whose eigenvectors suit this shift.

        Where a shift brings eigenvalues together, their eigenvectors should mix more than those
        drawn do, or the weights get a heavy tail. Sources of closer powers supply that mixing,
        whose variance is about inversely proportional to sinh² of half their gap in log λ.
        """
        before, after = (
            np.diff(np.exp(self._log_eigenvalues(self._coordinates + move))).mean(axis=0)
            for move in (0, shift)
        )
        squeeze = np.where(after / before < 0.85, after / before, 1)
        logs = np.log(self.origin.spikes)
        closed = -np.diff(logs) - 2 * np.arcsinh(squeeze**0.7 * np.sinh(-np.diff(logs) / 2))
        if closed.max(initial=0) < 1e-9:
            return self.origin
        logs[:-1] -= np.cumsum(closed[::-1])[::-1]
        return replace(self.origin, eigenvalues=tuple(np.exp(np.maximum(logs, 0)).tolist()))

    def _log_eigenvalues(self, coordinates: Floats) -> Floats:
        stretched = coordinates[:, 1 : self.origin.sources]
        gaps = self._widths * np.logaddexp(0, stretched / self._widths)
        return np.cumsum(np.column_stack([coordinates[:, 0], -gaps]), axis=1)

    def _log_density(self, scenario: Scenario, coordinates: Floats) -> Floats:
        """Of the coordinates and eigenvectors together, up to a constant."""
        d = scenario.sources
        signal = log_density(scenario, self._log_eigenvalues(coordinates), self._vectors)
        jacobian = log_expit(coordinates[:, 1:d] / self._widths).sum(axis=1)
        relative = coordinates[:, d:] - np.log(self._shapes)
        return np.asarray(signal + jacobian + (relative - np.expm1(relative)) @ self._shapes)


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
