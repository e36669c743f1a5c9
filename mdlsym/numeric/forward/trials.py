"""The sets of trials over which random variables take their values."""

from zlib import crc32

import numpy as np

from mdlsym.catalogue.batches import Batch, Noise
from mdlsym.numeric.forward.gaussians import hermite_grid
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.values import NoValue, Value

_FEW, _MANY, _OTHER_SEED = 160, 16_000, 1000
_NOISIEST = 0.05
_AXES, _ORDER = 5, 5


def varies(value: Value) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 2 and value.shape[-3] > 1


class Trials:
    """Normal draws in pairs of opposite sign, each new column orthogonal to all before it.

    So every first and second sample moment is exact.
    """

    def __init__(self, seed: int, count: int) -> None:
        self.seed, self.count = seed, count
        self.weights = np.ones((count, 1, 1))
        self.error = 0.0
        half = self.count // 2
        self.bases = {-1: np.zeros((half, 0)), 1: np.full((half, 1), half**-0.5)}
        self.drawn: dict[tuple[str, int, int, int], Batch] = {}

    def note(self, value: Value) -> None:
        """Keep the largest relative standard error of the means that are taken."""
        if varies(value):
            error = value.std(-3).sum() / np.abs(value).mean(-3).sum() / np.sqrt(self.count / 2)
            self.error = max(self.error, float(error))
            if not error < _NOISIEST:
                raise NoValue("a moment is too noisy to simulate")

    def noise(self, key: str, size: tuple[int, int]) -> Noise:
        return _Whitened(self, key, size)

    def whitened(self, fresh: Batch, sign: int = -1) -> Batch:
        """Return the draws for half of the trials, and then the same with this sign."""
        (half, columns), basis = fresh.shape, self.bases[sign]
        if basis.shape[1] + columns < half:
            fresh = np.linalg.qr(fresh - basis @ (basis.T @ fresh))[0]
            self.bases[sign] = np.hstack([basis, fresh])
            fresh = fresh * np.sqrt(half)
        return np.concatenate([fresh, sign * fresh])

    def normals(self, rng: np.random.Generator, columns: int) -> Batch:
        return self.whitened(rng.standard_normal((self.count // 2, columns)))

    def skewed(self, key: str, rows: int, columns: int) -> Batch:
        """Return white draws with a third moment. Their even part is orthogonal to all odd ones."""
        odd = self.noise(key, (rows, columns)).normal(rows, columns)
        if (tag := (key, 0, rows, columns)) not in self.drawn:
            even = self.whitened(odd[: self.count // 2].reshape(-1, rows * columns) ** 2, 1)
            self.drawn[tag] = 0.8 * odd + 0.6 * even.reshape(odd.shape)
        return self.drawn[tag]


class Grid(Trials):
    """The nodes of a Gauss–Hermite rule. Each normal draw takes the next of its few axes."""

    def __init__(self, order: int) -> None:
        self.nodes, weights = hermite_grid(order, _AXES)
        super().__init__(0, len(weights))
        self.weights, self.taken = weights.reshape(-1, 1, 1), 0

    def note(self, value: Value) -> None:
        """A grid has no sampling error."""

    def normals(self, rng: np.random.Generator, columns: int) -> Batch:
        self.taken += columns
        if self.taken > _AXES:
            raise NoValue("there are too many variables for a grid")
        return np.asarray(self.nodes[:, self.taken - columns : self.taken])


class _Whitened(Noise):
    def __init__(self, trials: Trials, key: str, size: tuple[int, int]) -> None:
        rng = np.random.default_rng([trials.seed, crc32(key.encode())])
        super().__init__(rng, trials.count, size)
        self.trials, self.key, self.calls = trials, key, 0

    def normal(self, rows: int = 1, columns: int = 1) -> Batch:
        self.calls += 1
        tag, trials = (self.key, self.calls, rows, columns), self.trials
        if tag not in trials.drawn:
            trials.drawn[tag] = trials.normals(self.rng, rows * columns).reshape(-1, rows, columns)
        return trials.drawn[tag]


def trials_for(setting: Setting, seed: int, *, again: bool = False) -> Trials:
    """``again`` asks for other trials, by which to tell the error of the first."""
    if setting.cubature:
        return Grid(_ORDER + again)
    return Trials(seed + _OTHER_SEED * again, _MANY if setting.simulated else _FEW)
