"""Check and broadcast the arguments that describe an array, its sources and its sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, Integers, choice, common_shape, integers, reals, require
from mdlsym.mdl.estimate import penalties

MODELS = ("stochastic", "deterministic")
MOST_SENSORS = 10**6
MOST_SNAPSHOTS = 10**12


@dataclass(frozen=True)
class Scenario:
    """One case, with noise power 1 and the largest eigenvalue first."""

    eigenvalues: tuple[float, ...]
    sensors: int
    snapshots: int
    model: str

    @property
    def sources(self) -> int:
        return len(self.eigenvalues)

    @property
    def deterministic(self) -> bool:
        return self.model == "deterministic"

    @property
    def _cap(self) -> float:
        """Stronger sources would spoil the noise's eigenvalues by their rounding errors."""
        return min(max(1e10 / self.snapshots, 100), 1e7)

    @property
    def capped(self) -> Floats:
        """The eigenvalues, lowered to the cap. Without sources, one noise eigenvalue stands in.

        That moves the other eigenvalues by less than 1e-7 of their spread.
        """
        return np.minimum(self.eigenvalues or (1.0,), self._cap)

    @property
    def needs_full_range(self) -> bool:
        """Whether a source lowered to the cap could be missed.

        With few noise dimensions, many strong sources pass for noise together. The test is whether
        the least misfit in (5) that an eigenvalue far below the cap causes outweighs the penalty.
        """
        if max(self.eigenvalues, default=1) <= self._cap:
            return False
        level, rest = np.sqrt(self._cap), self.sensors - self.sources
        misfit = (rest + 1) * np.log((level + rest) / (rest + 1)) - np.log(level)
        return bool(self.snapshots * misfit < penalties(self.sensors, self.snapshots)[self.sources])

    @property
    def spikes(self) -> Floats:
        """The eigenvalues to sample with. If the full range is needed, `banded` restores it."""
        if not self.needs_full_range:
            return self.capped
        values = np.array(self.eigenvalues)
        # A fixed waveform's density cancels beyond this, but by then its sample power is certain.
        highest = 100 * self._cap if self.deterministic else np.inf
        return np.asarray(np.maximum(self.capped, values * min(1, highest / values[0])))


@dataclass(frozen=True)
class Scenarios:
    """An array of cases: ``eigenvalues`` has one more axis than the other two."""

    eigenvalues: Floats
    sensors: Integers
    snapshots: Integers
    model: str

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sensors.shape

    def __iter__(self) -> Iterator[Scenario]:
        for index in np.ndindex(self.shape):
            sizes = int(self.sensors[index]), int(self.snapshots[index])
            yield Scenario(tuple(self.eigenvalues[index].tolist()), *sizes, self.model)


def scenarios(
    eigenvalues: ArrayLike,
    sensors: ArrayLike,
    snapshots: ArrayLike,
    model: str,
    noise_power: ArrayLike,
) -> Scenarios:
    """Check the arguments, divide by the noise power, sort and broadcast."""
    choice(model, "model", MODELS)
    values = np.atleast_1d(reals(eigenvalues, "eigenvalues"))
    size = integers(sensors, "sensors", at_least=2, at_most=MOST_SENSORS)
    count = integers(snapshots, "snapshots", at_most=MOST_SNAPSHOTS)
    noise = reals(noise_power, "noise_power", above=0)
    sources = values.shape[-1]
    shape = common_shape(
        eigenvalues=values.shape[:-1],
        sensors=size.shape,
        snapshots=count.shape,
        noise_power=noise.shape,
    )
    rule = f"sensors must exceed the number of signal eigenvalues ({sources} on the last axis)"
    require(size > sources, size, rule)
    require(count >= size, count, "snapshots must be at least the number of sensors")
    with np.errstate(over="ignore"):
        ratios = values / noise[..., None]
    # The slack admits a vanishing source whose eigenvalue was rounded, even in single precision.
    rule = "eigenvalues include the noise, so they must be at least noise_power"
    require(ratios >= 1 - 1e-6, values, rule)
    ordered = np.sort(np.clip(ratios, 1, 1e100))[..., ::-1]
    return Scenarios(
        np.broadcast_to(ordered, (*shape, sources)),
        np.broadcast_to(size, shape),
        np.broadcast_to(count, shape),
        model,
    )
