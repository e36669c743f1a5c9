"""Check and broadcast the arguments that describe an array, its sources and its sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, Integers, choice, common_shape, integers, reals, require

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
    def spikes(self) -> Floats:
        """The eigenvalues to sample with. Without sources, one noise eigenvalue stands in.

        A source beyond the cap is missed less than once in 1e12 trials, and its strength moves
        the other eigenvalues by less than 1e-7 of their spread. Its rounding errors would do more.
        """
        cap = np.clip(1e10 / self.snapshots, 100, 1e7)
        return np.asarray(np.minimum(self.eigenvalues or (1.0,), cap))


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
