"""Plain NumPy witnesses for the MDL paper. They share no code with what they test."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
"""Real or complex, as the field has it."""
Floats = NDArray[np.float64]


def gaussian(rng: np.random.Generator, *shape: int, field: str = "complex") -> Array:
    """Draw independent entries of unit variance, real or circular."""
    if field == "real":
        return rng.standard_normal(shape)
    return rng.normal(0, 0.5**0.5, (*shape, 2)).view(np.complex128)[..., 0]


def sample_covariance(data: Array) -> Array:
    """Return (4) for data of shape (..., sensors, snapshots)."""
    return np.asarray(data @ data.conj().swapaxes(-1, -2) / data.shape[-1])


def sample_eigenvalues(
    rng: np.random.Generator, spectrum: ArrayLike, snapshots: int, trials: int, **options: Any
) -> Floats:
    """Draw the eigenvalues of :func:`sample_matrices`, largest first: (trials, sensors)."""
    return np.linalg.eigvalsh(sample_matrices(rng, spectrum, snapshots, trials, **options))[:, ::-1]


def sample_matrices(
    rng: np.random.Generator,
    spectrum: ArrayLike,
    snapshots: int,
    trials: int,
    *,
    model: str = "stochastic",
    field: str = "complex",
    noise_power: float = 1.0,
) -> Array:
    """Draw the sample covariance (4) in the eigenbasis of its mean: (trials, sensors, sensors).

    ``spectrum`` holds every population eigenvalue. Bartlett's triangle stands for the snapshots
    that have no mean, so the cost does not grow with their number.
    """
    spectrum = np.asarray(spectrum, dtype=float)
    sensors = len(spectrum)
    if model == "stochastic":
        data = np.sqrt(spectrum)[:, None] * _bartlett(rng, sensors, snapshots, trials, field)
    else:
        # A rotation of the snapshots puts each source's whole signal into a column of its own.
        signal = np.diag(np.sqrt(snapshots * (spectrum - noise_power)))[:, spectrum > noise_power]
        noise = gaussian(rng, trials, *signal.shape, field=field)
        rest = _bartlett(rng, sensors, snapshots - signal.shape[1], trials, field)
        data = np.sqrt(noise_power) * np.concatenate([noise, rest], axis=-1)
        data[..., : signal.shape[1]] += signal
    return np.asarray(data @ data.conj().swapaxes(-1, -2) / snapshots)


def _bartlett(rng: np.random.Generator, rows: int, columns: int, trials: int, field: str) -> Array:
    """Draw B such that B B^H has the law of G G^H, for a standard Gaussian rows x columns G."""
    rank = np.arange(min(rows, columns))
    factor = np.tril(gaussian(rng, trials, rows, len(rank), field=field), -1)
    scale = 2 if field == "real" else 1
    factor[:, rank, rank] = np.sqrt(rng.gamma((columns - rank) / scale, scale, (trials, len(rank))))
    return factor


def largest_noise_eigenvalue(
    rng: np.random.Generator, sensors: int, snapshots: int, trials: int
) -> Floats:
    """Draw the largest eigenvalue of (4) for complex noise alone, quickly at large sizes.

    Reflections turn the data into a bidiagonal matrix B with independent entries. A value is above
    every eigenvalue of B B^T if all pivots of the shifted matrix are negative; bisection does the
    rest.
    """
    rows = np.arange(sensors)[:, None]
    main = rng.gamma(snapshots - rows, size=(sensors, trials)) / snapshots
    below = rng.gamma(sensors - rows[1:], size=(sensors - 1, trials)) / snapshots
    diagonal, coupling = main[1:] + below, main[:-1] * below
    width = (np.sqrt(main.max()) + np.sqrt(below.max())) ** 2  # no eigenvalue is larger
    low = np.zeros(trials)
    for _ in range(22):
        width /= 2
        shift = low + width
        pivot = main[0] - shift
        reached = pivot >= 0
        for entry, square in zip(diagonal, coupling, strict=True):
            pivot = entry - shift - square / pivot
            reached |= pivot >= 0
        low += width * reached
    return np.asarray(low + width / 2)


def criterion(eigenvalues: Floats, snapshots: int) -> Floats:
    """Return (5) for 0 to L - 1 sources, from eigenvalues that descend along the last axis."""
    sensors = eigenvalues.shape[-1]
    sources = np.arange(sensors)
    count = sensors - sources
    arithmetic = np.cumsum(eigenvalues[..., ::-1], axis=-1)[..., ::-1] / count
    log_geometric = np.cumsum(np.log(eigenvalues[..., ::-1]), axis=-1)[..., ::-1] / count
    penalty = sources * (2 * sensors - sources) * np.log(snapshots) / 2
    return np.asarray(snapshots * count * (np.log(arithmetic) - log_geometric) + penalty)


def ula_spectrum(sensors: int, doas_deg: ArrayLike, snr_db: float) -> Floats:
    """Return the eigenvalues of R for equal, uncorrelated sources on a half-wavelength array."""
    steering = np.exp(1j * np.pi * np.outer(np.arange(sensors), np.sin(np.radians(doas_deg))))
    powers = np.zeros(sensors)
    powers[: steering.shape[1]] = np.linalg.svd(steering, compute_uv=False) ** 2
    return np.asarray(1 + 10 ** (snr_db / 10) * powers)
