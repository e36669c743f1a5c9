"""Deterministic witnesses, for means whose Monte Carlo estimates have infinite variance."""

from collections.abc import Sequence
from math import factorial, lgamma

import numpy as np
from scipy.special import hyp1f1

from mdlsym_verify.ica.samplers import Array, conjugate_score, noise_factor, real_score


def grid(
    c: float, gamma: float, *, step: float = 0.2, depth: float = 40, angles: int = 12
) -> tuple[Array, Array]:
    """Return points and weights for a source, by the trapezoidal rule in ln (alpha Q)^c.

    It leaves out the innermost exp(-depth) or less of the mass and of the information. The
    chapter's integrands are polynomials of low degree in the angle, so 12 angles are exact.
    """
    u = np.arange(-depth * max(c, 1), np.log(50 + 20 / c), step)
    weights = np.exp(u / c - np.exp(u) - lgamma(1 / c)) * step
    radius = np.exp((u / c + lgamma(1 / c) - lgamma(2 / c)) / 2)
    angle = (np.arange(angles) + 0.5) * 2 * np.pi / angles
    ring = np.sqrt(1 + gamma) * np.cos(angle) + 1j * np.sqrt(1 - gamma) * np.sin(angle)
    return np.outer(radius, ring).ravel(), np.repeat(weights / angles, angles)


def score_partial(s: Array, m: int, n: int, c: float, gamma: float) -> Array:
    """Differentiate the conjugate score m times by s and n times by s*, by Cauchy's formula."""
    radius = np.abs(s) * (1 - gamma) / 16
    roots = np.exp(2j * np.pi * np.arange(14) / 14)
    total = sum(
        conjugate_score(s + radius * a, s.conj() + radius * b, c, gamma) / (a**m * b**n)
        for a in (roots if m else [0])
        for b in (roots if n else [0])
    )
    count = len(roots) ** (bool(m) + bool(n))
    return np.asarray(total * factorial(m) * factorial(n) / (count * radius ** (m + n)))


def moments(c: float, gamma: float) -> dict[str, complex]:
    """Return the chapter's moments; ``kappa'`` and ``xi'`` are those of (3.94)."""
    s, weights = grid(c, gamma)

    def d(m: int, n: int) -> Array:
        return score_partial(s, m, n, c, gamma)

    integrands = {
        "mean": s,
        "power": abs(s) ** 2,
        "gamma": s**2,
        "kappa": abs(d(0, 0)) ** 2,
        "xi": d(0, 0) ** 2,
        "eta": abs(s * d(0, 0)) ** 2,
        "beta": (s * d(0, 0)) ** 2,
        "rho": d(1, 0) * s**2,
        "delta": d(0, 1) * abs(s) ** 2,
        "kappa'": d(0, 1),
        "xi'": d(1, 0),
        "omega": d(2, 0) * s,
        "tau": d(0, 2) * s,
        "lambda": d(1, 1) * s,
    }
    return {name: complex(weights @ values) for name, values in integrands.items()}


def real_bound(first: float, second: float) -> Array:
    """Return one sample's bound on each entry of G, for two real sources with even exponents."""
    x = np.linspace(-9, 9, 240)
    scores = [real_score(x, a) for a in (first, second)]
    u, v = (np.exp(-x * phi / a) for phi, a in zip(scores, (first, second), strict=True))
    s, t, f, g = np.broadcast_arrays(x[:, None], x, scores[0][:, None], scores[1])
    slopes = np.array([1 - f * s, -f * t, -g * s, 1 - g * t]).reshape(4, -1)
    fisher = (slopes * np.outer(u, v).ravel()) @ slopes.T / (u.sum() * v.sum())
    return np.diag(np.linalg.inv(fisher)).reshape(2, 2)


def stationarity(
    G: Array, cov: Array, pseudo_cov: Array, shapes: Sequence[float], gammas: Sequence[float]
) -> Array:
    """Return E[conj(phi(y)) y^T] for y = G (s + n) and two sources.

    The noise n has the given second moments, on eight points placed in opposite pairs.
    """
    (s, u), (t, v) = (
        grid(c, g, step=0.6, depth=8, angles=8) for c, g in zip(shapes, gammas, strict=True)
    )
    sources = np.array([np.repeat(s, len(t)), np.tile(t, len(s))])
    points = 2 * noise_factor(cov, pseudo_cov).T
    points = np.vstack([points, -points]) if points.any() else points[:1]
    weights = np.outer(u, v).ravel() / (u.sum() * v.sum() * len(points))
    total = np.zeros((2, 2), complex)
    for n in points:
        y = G @ (sources + n[:, None])
        scores = [
            conjugate_score(z, z.conj(), c, g) for z, c, g in zip(y, shapes, gammas, strict=True)
        ]
        total += (weights * scores) @ y.T
    return total


def lone_gain(c: float, noise_power: float) -> float:
    """Return the W that ICA finds for one circular source in circular Gaussian noise, less 1.

    The score is homogeneous, so W^(2c) E|s + n|^(2c) is the same with and without noise; the mean
    over the noise is Kummer's function.
    """
    s, weights = grid(c, 0, step=0.05, angles=1)
    ratio = abs(s) ** 2 / noise_power
    with_noise = np.exp(lgamma(1 + c)) * hyp1f1(-c, 1, -np.minimum(ratio, 1e4))
    # Far from the origin, take the function's asymptotic series, which does not cancel.
    far = np.maximum(ratio, 1e4)
    tail = far**c * (c**2 / far) * (1 + (1 - c) ** 2 / (2 * far) * (1 + (2 - c) ** 2 / (3 * far)))
    extra = np.where(ratio < 1e4, with_noise - ratio**c, tail)
    return float(np.expm1(-np.log1p(weights @ extra / (weights @ ratio**c)) / (2 * c)))
