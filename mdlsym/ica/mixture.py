"""Check the description of a mixture: its sources, its mixing matrix and its noise."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.arguments import Floats, common_shape, numbers, reals, require
from mdlsym.errors import InputError
from mdlsym.ica.generated import mixtures

Matrices = NDArray[Any]

ROUNDING = 1e-6
"""How far a correlation matrix may be from a valid one; single precision passes."""


class Sources(NamedTuple):
    """Shapes, noncircularities and excesses, kappa (1 - gamma^2) - 1, along the last axis."""

    c: Floats
    gamma: Floats
    excess: Floats


def adjoint(matrices: Matrices) -> Matrices:
    return matrices.conj().mT


def diagonal(matrices: Matrices) -> Matrices:
    return np.linalg.diagonal(matrices)


def sources(shapes: ArrayLike, noncircularities: ArrayLike, count: int | None = None) -> Sources:
    """Return sources that ICA can tell apart. One value stands for all ``count`` of them."""
    c = np.atleast_1d(reals(shapes, "shapes", above=0))
    gamma = np.atleast_1d(reals(noncircularities, "noncircularities", at_least=0, below=1))
    shape = common_shape(shapes=c.shape, noncircularities=gamma.shape)
    if count is not None and shape[-1] not in (1, count):
        raise InputError(f"mixing has {count} columns, but there are {shape[-1]} sources")
    if not shape[-1]:
        raise InputError("shapes and noncircularities must describe at least one source")
    c, gamma = (np.broadcast_to(x, (*shape[:-1], count or shape[-1])) for x in (c, gamma))
    gaussian = np.where(c == 1, gamma, np.nan)
    twins = np.argwhere(np.triu(gaussian[..., :, None] == gaussian[..., None, :], 1))
    if len(twins):
        raise InputError(
            f"sources {twins[0, -2]} and {twins[0, -1]} cannot be identified: both are Gaussian"
            " (shape 1) with the same noncircularity"
        )
    excess = mixtures.excess(c)
    require(np.isfinite(excess), c, "shapes must be above 0.00195, where kappa fits a double")
    return Sources(c, gamma, excess)


def mixing_matrix(mixing: ArrayLike) -> Matrices:
    """Return a matrix of sensors by sources, of full column rank."""
    A = numbers(mixing, "mixing")
    if A.ndim < 2 or not A.shape[-1]:
        raise InputError(f"mixing must be a matrix of sensors by sources, not of shape {A.shape}")
    sensors, count = A.shape[-2:]
    if sensors < count:
        raise InputError(
            f"mixing has fewer sensors ({sensors} rows) than sources ({count} columns)"
        )
    if np.any(np.linalg.matrix_rank(balanced(balanced(A).mT)) < count):
        raise InputError("mixing is singular: its columns are linearly dependent")
    return A


def balanced(matrices: Matrices) -> Matrices:
    """Scale each row to a largest entry of 1, so that units do not decide a rank."""
    largest = np.abs(matrices).max(axis=-1, keepdims=True)
    scaled: Matrices = matrices / np.where(largest > 0, largest, 1)
    return scaled


def noise(cov: ArrayLike, pseudo_cov: ArrayLike | None, sensors: int) -> tuple[Matrices, Matrices]:
    """Return a covariance and a pseudo-covariance that some noise has."""
    R = _square(cov, "noise_cov", sensors)
    Rbar = (
        np.zeros_like(R) if pseudo_cov is None else _square(pseudo_cov, "noise_pseudo_cov", sensors)
    )
    common_shape(noise_cov=R.shape, noise_pseudo_cov=Rbar.shape)
    spread = np.sqrt(np.abs(diagonal(R)))
    spread = np.where(spread > 0, spread, spread.max(axis=-1, keepdims=True))
    spread = np.where(spread > 0, spread, 1)
    scale = spread[..., :, None] * spread[..., None, :]
    plain, pseudo = np.broadcast_arrays(R / scale, Rbar / scale)
    if np.any(np.abs(plain - adjoint(plain)) > ROUNDING):
        raise InputError("noise_cov is not a covariance: it is not Hermitian")
    if np.any(np.linalg.eigvalsh(plain) < -ROUNDING):
        raise InputError("noise_cov is not a covariance: it has a negative eigenvalue")
    if np.any(np.abs(pseudo - pseudo.mT) > ROUNDING):
        raise InputError("noise_pseudo_cov is not a pseudo-covariance: it is not symmetric")
    if np.any(
        np.linalg.eigvalsh(np.block([[plain, pseudo], [pseudo.conj(), plain.conj()]])) < -ROUNDING
    ):
        raise InputError("noise_pseudo_cov is too large for noise_cov: no noise has both")
    return R, Rbar


def whitener(cov: Matrices) -> Matrices:
    """Return a matrix that makes noise of this covariance white."""
    if np.any(np.linalg.matrix_rank(balanced(balanced(cov).mT)) < cov.shape[-1]):
        raise InputError("noise_cov must be invertible when there are more sensors than sources")
    try:
        return np.linalg.inv(np.linalg.cholesky(cov))
    except np.linalg.LinAlgError:
        raise InputError("noise_cov is not a covariance: it has a negative eigenvalue") from None


def left_inverse(A: Matrices, cov: Matrices | None = None) -> Matrices:
    """Invert A; if it is tall, as inv(A^H inv(cov) A) A^H inv(cov), by a whitened QR."""
    if A.shape[-2] == A.shape[-1]:
        return np.linalg.inv(A)
    white = np.eye(A.shape[-2]) if cov is None else whitener(cov)
    Q, T = np.linalg.qr(white @ A)
    inverse: Matrices = np.linalg.solve(T, adjoint(Q) @ white)
    return inverse


def _square(value: ArrayLike, name: str, size: int) -> Matrices:
    matrices = numbers(value, name)
    if matrices.shape[-2:] != (size, size):
        raise InputError(
            f"{name} must be {size} x {size} like the sensors, not of shape {matrices.shape}"
        )
    return matrices
