"""Maximum-likelihood ICA for generalised Gaussian sources of known shapes."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, common_shape, numbers, precision
from mdlsym.errors import InputError
from mdlsym.ica import mixture
from mdlsym.ica.generated import density
from mdlsym.ica.ggd import Complexes, score
from mdlsym.ica.mixture import Matrices, adjoint

MOST_STEPS = 2000
MOST_SWEEPS = 30
MOST_REORDERINGS = 5


def estimate_demixing(
    data: ArrayLike,
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    *,
    noise_cov: ArrayLike | None = None,
) -> Complexes:
    """Estimate W, so that ``W @ data`` holds the sources in the order given.

    What no estimator can find stays arbitrary: each output's sign, the phase of a circular source,
    and the order of sources with the same density.

    Parameters
    ----------
    data
        Sensors by samples. Each sensor's mean is removed. Leading axes broadcast.
    shapes, noncircularities
        One value for each source. If both are plain numbers, there are as many as sensors.
    noise_cov
        With more sensors than sources, the noise's covariance up to a factor; white if not given.

    Returns
    -------
    W
        Sources by sensors.
    """
    x = numbers(data, "data")
    if x.ndim < 2 or not 0 < x.shape[-2] < x.shape[-1]:
        raise InputError(f"data must be sensors by samples, with more samples, not {x.shape}")
    sensors = x.shape[-2]
    x = x - x[..., :1]  # first, so that a constant sensor becomes exactly zero
    x -= x.mean(axis=-1, keepdims=True)
    c, gamma, _ = mixture.sources(shapes, noncircularities)
    if np.ndim(shapes) == np.ndim(noncircularities) == 0:
        c, gamma, _ = mixture.sources(shapes, noncircularities, sensors)
    count = c.shape[-1]
    if count > sensors:
        raise InputError(f"data has fewer sensors ({sensors} rows) than sources ({count})")
    cov = np.eye(sensors) if noise_cov is None else mixture.noise(noise_cov, None, sensors)[0]
    batch = common_shape(data=x.shape[:-2], sources=c.shape[:-1], noise_cov=cov.shape[:-2])
    if count < sensors:
        front = mixture.whitener(cov)
    else:
        largest = np.abs(x).max(axis=-1, keepdims=True)
        front = np.eye(sensors) / np.where(largest > 0, largest, 1)
    white = _whitener(front @ x, count, precision(data)) @ front
    z = np.broadcast_to(white @ x, (*batch, count, x.shape[-1])).astype(np.complex128)
    c, gamma = (np.broadcast_to(value, (*batch, count))[..., None] for value in (c, gamma))
    W = np.empty((*batch, count, count), np.complex128)
    for index in np.ndindex(batch):
        W[index] = _separate(z[index], c[index], gamma[index])
    demixing: Complexes = W @ white
    return demixing


def _whitener(x: Matrices, count: int, rounding: float) -> Matrices:
    """Project on the strongest ``count`` directions, at unit power."""
    U, values, _ = np.linalg.svd(x, full_matrices=False)
    floor = max(x.shape[-2] * rounding, x.shape[-1] * np.finfo(float).eps)
    if np.any(values[..., count - 1] <= values[..., 0] * floor):
        raise InputError(f"data is singular: it spans fewer dimensions than the {count} sources")
    white: Matrices = adjoint(U[..., :count]) / values[..., :count, None] * np.sqrt(x.shape[-1])
    return white


def _separate(z: Complexes, c: Floats, gamma: Floats) -> Complexes:
    """Start from the fourth cumulants; then match outputs to densities and climb, in turn."""
    from scipy.optimize import linear_sum_assignment

    if np.linalg.matrix_rank(np.vstack([z.real, z.imag])) < 2 * len(z):
        raise InputError("data is real-valued in some direction, which no noncircularity < 1 fits")
    W, best, height = _cumulant_rotation(z), np.eye(len(z), dtype=complex), -np.inf
    for attempt in range(MOST_REORDERINGS):
        y = W @ z
        turn = np.exp(-0.5j * np.angle(np.mean(y**2, axis=1))) / np.sqrt(
            np.mean(abs(y) ** 2, axis=1)
        )
        W, y = turn[:, None] * W, turn[:, None] * y
        fits = density.log_pdf(y.real, y.imag, c[:, None], gamma[:, None]).mean(axis=-1)
        order = linear_sum_assignment(np.maximum(fits, -1e100), maximize=True)[1]
        if attempt and np.all((c[order] == c) & (gamma[order] == gamma)):
            break
        W, likelihood = _climb(W[order], z, c, gamma)
        if likelihood > height or not attempt:
            best, height = W, likelihood
    return best


def _climb(start: Complexes, z: Complexes, c: Floats, gamma: Floats) -> tuple[Complexes, float]:
    """Maximise the mean log-likelihood over W = G start."""
    from scipy.optimize import minimize

    count, samples = z.shape
    outputs = start @ z
    # Shrink a light-tailed source's output until no sample lies far out on the density's wall.
    wall = np.log(np.mean(density.log_pdf(0, 0, c, gamma) - _log_pdf(outputs, c, gamma), axis=1))
    shrink = np.exp(-np.minimum(wall[:, None] + np.log(c), 700) / (2 * c))
    start, outputs = shrink * start, shrink * outputs
    # Steps in units of the score's spread, so that every direction is about as steep.
    unit = 1 / np.sqrt(4 * np.maximum(c, 1) / (1 - gamma**2))

    def gain(parameters: Floats) -> Complexes:
        G: Complexes = np.eye(count) + unit * parameters.view(complex).reshape(count, count)
        return G

    def cost(parameters: Floats) -> tuple[float, Floats]:
        G = gain(np.ascontiguousarray(parameters))
        y = G @ outputs
        value = -_log_pdf(y, c, gamma).sum() / samples - 2 * np.linalg.slogdet(G).logabsdet
        slope = score(y, c, gamma) @ adjoint(outputs) / samples - adjoint(np.linalg.inv(G))
        return value, np.ascontiguousarray(2 * unit * slope).view(float).ravel()

    # A density with a cusp has a kink at every sample, and nothing is gained by resolving them.
    settled = 1e-14 if c.min() > 0.5 else 1e-3 / (samples * count)
    options: Any = {"maxiter": MOST_STEPS, "ftol": settled, "gtol": 1e-7, "maxcor": 30}
    found = minimize(cost, np.zeros(2 * count**2), jac=True, method="L-BFGS-B", options=options)
    if found.nit >= MOST_STEPS:
        warnings.warn(f"ICA has not converged in {MOST_STEPS} steps", RuntimeWarning, stacklevel=4)
    return gain(found.x) @ start, 2 * np.linalg.slogdet(start).logabsdet - found.fun


def _log_pdf(y: Complexes, c: Floats, gamma: Floats) -> Floats:
    return density.log_pdf(y.real, y.imag, c, gamma)


def _cumulants(y: Complexes) -> Complexes:
    """Return cum(y_i, conj y_j, y_k, conj y_k) of white data, as one matrix for each k."""
    count, samples = y.shape
    identity, pseudo = np.eye(count), y @ y.T / samples
    moments = np.array([(y * abs(row) ** 2) @ adjoint(y) for row in y]) / samples
    pairs = np.einsum("ik,jk->kij", identity, identity) + np.einsum(
        "ik,jk->kij", pseudo, pseudo.conj()
    )
    cumulants: Complexes = moments - identity - pairs
    return cumulants


def _cumulant_rotation(z: Complexes) -> Complexes:
    """Diagonalise white data's fourth cumulants by Jacobi sweeps, renewing them for each sweep."""
    count, samples = z.shape
    W = np.eye(count, dtype=complex)
    for _ in range(MOST_SWEEPS):
        slices = _cumulants(W @ z)
        largest = 0.0
        for p, q in combinations(range(count), 2):
            pp, pq, qp, qq = (slices[:, i, j] for i in (p, q) for j in (p, q))
            h = np.array([pp - qq, pq + qp, 1j * (qp - pq)])
            axis = np.linalg.eigh((h @ adjoint(h)).real).eigenvectors[:, -1]
            x, y, w = np.copysign(1, axis[0]) * axis
            cosine = np.sqrt((1 + x) / 2)
            sine = (y - 1j * w) / (2 * cosine)
            givens = np.array([[cosine, sine.conjugate()], [-sine, cosine]])
            W[[p, q]] = givens @ W[[p, q]]
            slices[:, [p, q]] = givens @ slices[:, [p, q]]
            slices[:, :, [p, q]] = slices[:, :, [p, q]] @ adjoint(givens)
            largest = max(largest, abs(sine))
        if largest < 1 / np.sqrt(samples):
            break
    return W
