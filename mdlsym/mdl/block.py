"""The density of the signal block: the d x d Wishart matrix G of the signal subspace."""

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats
from mdlsym.mdl.scenario import Scenario


def log_density(scenario: Scenario, logs: Floats, vectors: NDArray[np.complex128]) -> Floats:
    """The log density of (log g, U) in G = U diag(g) Uᴴ, up to a constant of the sizes alone."""
    n, d, spikes = scenario.snapshots, scenario.sources, scenario.spikes
    g = np.exp(logs)
    i, j = np.triu_indices(d, 1)
    repulsion = 2 * np.log(np.abs(g[:, i] - g[:, j])).sum(axis=1)
    shared = repulsion + (n - d + 1) * logs.sum(axis=1)
    if not scenario.deterministic:
        trace = np.sum((1 / spikes) @ np.abs(vectors) ** 2 * g, axis=1)
        return np.asarray(shared - trace - n * np.log(spikes).sum())
    product = np.sqrt(n * (spikes - 1))[:, None] * vectors * np.sqrt(g)[:, None]
    arguments = np.linalg.svd(product, compute_uv=False) ** 2
    return np.asarray(shared - g.sum(axis=1) - n * spikes.sum() + log_hypergeometric(n, arguments))


def log_hypergeometric(n: float, x: Floats) -> Floats:
    """log ₀F₁(n; X) of a Hermitian matrix with eigenvalues x (last axis), up to a constant.

    This is Laplace's approximation with the saddle's offset c, n / 2 at lowest order, made
    stationary, which keeps it valid when the size of X is close to n. Between the trials that an
    importance weight compares, it errs by under 2% at n = 2, and by less as n grows.
    """
    spare = n - x.shape[-1]
    c = np.full((*x.shape[:-1], 1), n / 2)
    for _ in range(6):
        c = (spare + np.sum(c / np.sqrt(x + c**2), axis=-1, keepdims=True)) / 2
    r = np.sqrt(x + c**2)
    excess = 2 * c[..., 0] / spare - 1
    return np.asarray(
        np.sum(2 * r - spare * np.log(r + c), axis=-1)
        - np.log(r[..., None] + r[..., None, :]).sum(axis=(-2, -1)) / 2
        + float(spare) ** 2 * (excess / 2 - excess**2 / 4 - np.log1p(excess) / 2)
    )
