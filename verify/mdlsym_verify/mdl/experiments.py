"""The paper's simulations, run again with the plain samplers. Each runs once in a process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from zlib import crc32

import numpy as np
from scipy.optimize import brentq

from mdlsym.mdl.paper import paper_miss_probability
from mdlsym_verify.mdl import samplers
from mdlsym_verify.mdl.samplers import Floats
from mdlsym_verify.simulating import Estimate

Predictor = Callable[[Floats, int, int], Floats]

_ENTRIES = 2_000_000  # matrix entries in one run, which takes about a third of a second
_MOST_TRIALS = 100_000


def generator(*key: object) -> np.random.Generator:
    """Return a stream that is the same on every run, and different for every experiment."""
    return np.random.default_rng(crc32(repr(key).encode()))


@cache
def eigenvalues(
    signal: tuple[float, ...],
    sensors: int,
    snapshots: int,
    model: str = "stochastic",
    seed: int = 0,
) -> Floats:
    """Draw sample eigenvalues for these signal eigenvalues in noise of unit power."""
    spectrum = [*signal, *[1.0] * (sensors - len(signal))]
    rng = generator(len(signal), round(sum(signal), 3), sensors, snapshots, model, seed)
    trials = min(_ENTRIES // sensors**2, _MOST_TRIALS)
    return samplers.sample_eigenvalues(rng, spectrum, snapshots, trials, model=model)


def counted(drawn: Floats, snapshots: int) -> Floats:
    """Return the number of sources that MDL finds in each trial."""
    return np.asarray(samplers.criterion(drawn, snapshots).argmin(axis=-1))


@dataclass(frozen=True)
class Experiment:
    """An array and its sources, as in one of the paper's figures."""

    sensors: int
    snapshots: int
    doas_deg: tuple[float, ...]

    def signal(self, snr_db: float) -> tuple[float, ...]:
        spectrum = samplers.ula_spectrum(self.sensors, self.doas_deg, snr_db)
        return tuple(spectrum[: len(self.doas_deg)].tolist())

    def draw(self, snr_db: float, model: str = "stochastic", seed: int = 0) -> Floats:
        return eigenvalues(self.signal(snr_db), self.sensors, self.snapshots, model, seed)

    def simulated(self, snr_db: float, model: str = "stochastic", seed: int = 0) -> Estimate:
        """Return the rate at which the criterion's least value falls short of the sources."""
        found = counted(self.draw(snr_db, model, seed), self.snapshots)
        return Estimate.mean(found < len(self.doas_deg))

    def predicted(self, snr_db: float, predictor: Predictor = paper_miss_probability) -> float:
        return float(predictor(np.array(self.signal(snr_db)), self.sensors, self.snapshots))

    def snr_db(self, miss: float, predictor: Predictor = paper_miss_probability) -> float:
        """Return the highest SNR at which a prediction, which need not be monotone, is ``miss``."""
        low = next(s for s in np.arange(10, -40, -0.5) if self.predicted(s, predictor) > miss)
        return float(brentq(lambda s: self.predicted(s, predictor) - miss, low, low + 0.5))

    def distance_db(
        self,
        level: float,
        predictor: Predictor = paper_miss_probability,
        model: str = "stochastic",
        seed: int = 0,
    ) -> Estimate:
        """Return how far a predicted curve lies to the right of the simulated one, near a level."""
        snr_db = self.snr_db(level)
        miss = self.simulated(snr_db, model, seed)
        centre, moved = (self.snr_db(p, predictor) for p in (miss.value, miss.value + miss.error))
        return Estimate(centre - snr_db, abs(moved - centre))


FIGURES = {
    2: Experiment(10, 100, (-2, 2)),
    3: Experiment(10, 900, (-2, 2)),
    4: Experiment(32, 64, (-2, 2)),
    5: Experiment(32, 64, (0,)),
    6: Experiment(7, 900, (-5, 10)),
    7: Experiment(7, 900, (-5, 20)),
}

EXAMPLE = Experiment(10, 100, (0,))
"""The sizes of the numerical examples in the text, with one source."""
