"""Plain NumPy witnesses for the ICA chapter. They share no code with what they check."""

from math import gamma as Gamma
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def complex_ggd(c: float, gamma: float, size: int, rng: np.random.Generator) -> Array:
    """Draw a circular source, and stretch it."""
    radius = np.sqrt(rng.gamma(1 / c, size=size) ** (1 / c) * Gamma(1 / c) / Gamma(2 / c))
    z = radius * np.exp(2j * np.pi * rng.random(size))
    return np.asarray(np.sqrt(1 + gamma) * z.real + 1j * np.sqrt(1 - gamma) * z.imag)


def real_ggd(a: float, size: int, rng: np.random.Generator) -> Array:
    """Draw from the density of unit variance that is proportional to exp(-|x/b|^a)."""
    b = np.sqrt(Gamma(1 / a) / Gamma(3 / a))
    return np.asarray(b * rng.choice([-1, 1], size) * rng.gamma(1 / a, size=size) ** (1 / a))


def real_score(x: Array, a: float) -> Array:
    b = np.sqrt(Gamma(1 / a) / Gamma(3 / a))
    return np.asarray(a * np.abs(x / b) ** a / x)


def conjugate_score(s: Array, t: Array, c: float, gamma: float) -> Array:
    """Return the conjugate score where ``t`` is the conjugate of ``s``; it is analytic in both."""
    weight = Gamma(2 / c) / Gamma(1 / c) / (1 - gamma**2)
    q = weight * (s * t - gamma * (s * s + t * t) / 2)
    return np.asarray(c * weight * q ** (c - 1) * (t - gamma * s))


def noise_factor(cov: Array, pseudo_cov: Array) -> Array:
    """Return the complex F that gives F g these moments, where g is real and standard."""
    plus, minus = cov + pseudo_cov, cov - pseudo_cov
    joint = np.block([[plus.real, -minus.imag], [plus.imag, minus.real]]) / 2
    values, vectors = np.linalg.eigh(joint)
    root = vectors * np.sqrt(np.maximum(values, 0))
    return np.asarray(root[: len(cov)] + 1j * root[len(cov) :])


def noise(cov: Array, pseudo_cov: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw Gaussian noise, sensors by samples."""
    return noise_factor(cov, pseudo_cov) @ rng.standard_normal((2 * len(cov), size))


def sinr(W: Array, A: Array, cov: Array) -> Array:
    """Return each output's signal power over all the rest of its power."""
    gains = np.abs(W @ A) ** 2
    leaks = (gains - np.diag(np.diag(gains))).sum(axis=1)
    return np.asarray(np.diag(gains) / (leaks + np.diag(W @ cov @ W.conj().T).real))
