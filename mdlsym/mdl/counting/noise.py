"""Count sources within a given rank, under the model of the noise that describes the data best.

A model is a noise power for each sensor. Whitening by it leaves the problem that (5) solves, and
its description length is that of (5) plus the price of the powers.
"""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdlsym.arguments import Floats, Integers
from mdlsym.mdl.counting.edge import count_beyond_edge
from mdlsym.mdl.counting.sample import Matrix, Sample
from mdlsym.mdl.estimate import criterion_values, parameter_price

MOST_STEPS = 40
MOST_ODD_SENSORS = 4
MOST_COMPONENTS = 64


@dataclass(frozen=True, order=True)
class Fit:
    """A count, and the model behind it. The shortest description comes first."""

    length: float
    sources: int
    powers: Floats | None = field(default=None, compare=False)  # None if the noise is white


@dataclass
class Problem:
    """A sample of full rank, ``rows @ data``, with so many independent snapshots."""

    sample: Sample
    rows: Matrix
    snapshots: float
    criterion: str

    @property
    def rank(self) -> int:
        return len(self.rows)

    @property
    def beta(self) -> int:
        return 1 if self.sample.real else 2

    @property
    def is_short(self) -> bool:
        """Whether the snapshots are too few for a description length to be trusted."""
        return self.snapshots < 1.5 * self.rank

    @cached_property
    def spectrum(self) -> tuple[Floats, Matrix]:
        """The covariance's eigenvalues, in descending order, and its eigenvectors."""
        vectors, amplitudes, _ = np.linalg.svd(self.sample.factor, full_matrices=False)
        return np.maximum(amplitudes**2, self.sample.zero), vectors

    def with_snapshots(self, snapshots: float) -> "Problem":
        twin = copy(self)  # which keeps the spectrum
        twin.snapshots = snapshots
        return twin

    def whitener(self, powers: Floats) -> Matrix:
        if self.rank == len(powers):
            return np.asarray(self.rows.conj().T / np.sqrt(powers)[:, None])
        triangle = np.linalg.qr((self.rows * np.sqrt(powers)).conj().T).R
        return np.linalg.inv(triangle.conj().T)


def with_effective_snapshots(problem: Problem) -> Problem:
    """Discount the snapshots by the correlation in time of what the count leaves as noise.

    Correlated noise is counted as sources, so the count and the discount are found in turn.
    """
    if problem.sample.excerpt is None or problem.rank < 2:
        return problem

    def discounted(sources: int) -> Problem:
        snapshots = problem.sample.freedom / redundancy(problem, sources)
        return problem.with_snapshots(max(snapshots, 2))

    sources = white_fit(problem).sources
    best = trial = discounted(sources)
    if best.snapshots == problem.snapshots:
        return best
    # The weakest components can be the noise's stop band, so take in more and more of them.
    while sources:
        sources, last = 2 * sources // 3, trial.snapshots
        trial = discounted(sources)
        if trial.snapshots < last / 4:
            break  # narrowband sources have come in
        if white_fit(trial).sources <= sources:
            best = trial
    return discounted(white_fit(best).sources)


def redundancy(problem: Problem, sources: int) -> float:
    """Σ|ρ(τ)|² of the noise's autocorrelation ρ: how many snapshots make one independent one.

    It is the overlap of the periodograms of different principal components, so that neither a
    periodogram's own scatter nor a faint tone counts. A value that chance explains gives 1.
    """
    assert problem.sample.excerpt is not None
    vectors = problem.spectrum[1]
    noise = vectors[:, min(sources, max(vectors.shape[1] - 2, 0)) :]
    noise = noise[:, :: -(-noise.shape[1] // MOST_COMPONENTS)]
    spectra = np.abs(np.fft.fft(noise.conj().T @ problem.sample.excerpt)[:, 1:]) ** 2
    earlier = np.cumsum(spectra[::-1], axis=0)[-2::-1]
    pairs, bins = len(spectra) * len(earlier) / 2, spectra.shape[1]
    flat = spectra[:-1].sum(axis=1) @ earlier.sum(axis=1) / bins
    overlap = np.sum(spectra[:-1] * earlier) / flat if flat > 0 else 1
    chance = 5 * np.sqrt(2 / (problem.beta * bins * max(pairs, 1)))
    return float(overlap) if overlap > 1 + max(chance, 0.1) else 1.0


def white_fit(problem: Problem) -> Fit:
    return _fit(problem, problem.spectrum[0])


def best_fit(problem: Problem) -> Fit:
    """Weigh white noise against noise of a different power at each sensor."""
    best = white_fit(problem)
    if problem.is_short:
        return _equalised_fit(problem, best)
    start = _unshared_powers(problem)
    # Those powers are too large if anything, so what stands above their noise is surely a source.
    amplitudes = np.linalg.svd(problem.whitener(start) @ problem.sample.factor, compute_uv=False)
    root = np.sqrt(problem.rank / problem.snapshots)
    sure = int(np.sum(amplitudes**2 > 1.2 * (1 + 2 * root) / (1 - root)))
    sources = min(sure, problem.rank - 2)
    while 0 <= sources <= min(best.sources, problem.rank - 2):
        fit = _factor_fit(problem, _factor_powers(problem, sources, start), sources)
        best = min(best, fit)
        if fit.sources <= sources:
            break
        sources += 1 + max(sources - sure, 0) // 4
    return best


def _fit(problem: Problem, eigenvalues: Floats) -> Fit:
    if problem.is_short:
        count = count_beyond_edge(eigenvalues, problem.rank, problem.snapshots, problem.beta)
        return Fit(count, count)
    lengths = criterion_values(
        eigenvalues[::-1], problem.snapshots, problem.criterion, real=problem.sample.real
    )
    return Fit(lengths.min(), int(lengths.argmin()))


def _priced_fit(problem: Problem, powers: Floats, price: float) -> Fit:
    amplitudes = np.linalg.svd(problem.whitener(powers) @ problem.sample.factor, compute_uv=False)
    fit = _fit(problem, amplitudes**2)
    return Fit(fit.length + price, fit.sources, powers)


def _factor_fit(problem: Problem, powers: Floats, sources: int) -> Fit:
    """The best way to state fitted powers: all of them, or a few odd ones and a common level."""
    each = float(parameter_price(problem.snapshots, problem.criterion))
    used = np.flatnonzero(np.any(problem.rows, axis=0))
    gaps = np.log(powers / np.median(powers[used]))
    # Sensors are mostly alike, and a very noisy one is more likely to hear a source of its own.
    surcharges = np.log1p(gaps**2)
    fits = [_priced_fit(problem, powers, (len(used) - 1) * each + surcharges[used].sum())]
    rest = problem.rank - sources
    entries = rest * (rest + 1) // 2 if problem.sample.real else rest**2
    if entries <= len(used) and fits[0].sources == sources:
        # These powers can fit any covariance, as L - 1 sources can. Small gaps win that tie.
        fits.append(_priced_fit(problem, powers, (entries - 1) * each + surcharges[used].sum() - 1))
    by_gap = used[np.argsort(-np.abs(gaps[used]))]
    for count in range(1, min(MOST_ODD_SENSORS, len(used) // 3) + 1):
        odd, levelled = by_gap[:count], np.full_like(powers, powers[by_gap[count:]].mean())
        levelled[odd] = powers[odd]
        if entries <= len(used):  # many sets of powers fit, so look for this one
            levelled = _factor_powers(problem, sources, levelled, odd)
        price = count * (each + np.log(len(used) / count)) + surcharges[odd] @ (gaps[odd] > 0)
        fits.append(_priced_fit(problem, levelled, price))
    return min(fits)


def _unshared_powers(problem: Problem) -> Floats:
    """The part of each sensor's power that the others cannot predict: a bound on its noise."""
    values, vectors = problem.spectrum
    shares = np.abs(problem.rows.conj().T @ vectors) ** 2
    used = np.any(problem.rows, axis=0)
    powers = np.ones(len(shares))
    powers[used] = shares[used].sum(axis=1) / (shares[used] @ (1 / values))
    return powers


def _factor_powers(
    problem: Problem, sources: int, powers: Floats, free: Integers | slice = slice(None)
) -> Floats:
    """Maximum-likelihood factor analysis, by Fisher scoring in the logarithms of the powers."""
    weight = problem.snapshots * problem.beta / 2
    best, least, step = powers, np.inf, np.zeros_like(powers)
    for _ in range(MOST_STEPS):
        powers = best * np.exp(step)
        whitener = problem.whitener(powers)
        vectors, amplitudes, _ = np.linalg.svd(whitener @ problem.sample.factor)
        ratios = amplitudes[sources:] ** 2 / np.mean(amplitudes[sources:] ** 2)
        misfit = -weight * np.log(ratios).sum()
        if abs(misfit - least) < 0.02:
            break
        if misfit > least:
            step /= 3
            continue
        best, least = powers, misfit
        noise = (whitener @ problem.rows * np.sqrt(powers)).conj().T[free] @ vectors[:, sources:]
        slope = weight * np.abs(noise) ** 2 @ (ratios - 1)
        information = weight * np.abs(noise @ noise.conj().T) ** 2 + np.eye(len(noise))
        step[free] = np.linalg.solve(information, slope)
        if slope @ step[free] < 0.02:
            break
        step /= max(1, np.abs(step).max())
    return best


def _equalised_fit(problem: Problem, white: Fit) -> Fit:
    """With few snapshots: divide each sensor by its residual, if those differ enough to pay."""
    if problem.rank < problem.rows.shape[1]:
        return white
    factor = problem.rows.conj().T @ problem.sample.factor
    powers, best = np.ones(problem.rank), white
    for _ in range(4):
        vectors, amplitudes, _ = np.linalg.svd(factor / np.sqrt(powers)[:, None], False)
        freedom = problem.snapshots - best.sources
        shares = np.abs(vectors) ** 2
        left = shares[:, best.sources :] @ amplitudes[best.sources :] ** 2
        powers = powers * left / np.maximum(1 - shares[:, : best.sources].sum(axis=1), 0.05)
        powers = np.maximum(powers, problem.sample.zero)
        gain = -freedom * problem.beta / 2 * np.log(powers / powers.mean()).sum()
        if not gain > (problem.rank - 1) * max(np.log(freedom) / 2, 1) + 3:
            return white
        best = _priced_fit(problem, powers, 0)
    return best
