"""The Cramér-Rao bound, the bias in noise and the SINR of ICA.

The model is x = A s + v, with independent generalised Gaussian sources of unit power,
E[v v^H] = sigma^2 noise_cov and E[v v^T] = sigma^2 noise_pseudo_cov. Sources lie along the last
axis of ``shapes`` and ``noncircularities``, and matrices in the last two; other axes broadcast.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, common_shape, integers, reals
from mdlsym.errors import InputError
from mdlsym.ica import mixture
from mdlsym.ica.generated import mixtures as formulas
from mdlsym.ica.ggd import Complexes
from mdlsym.ica.mixture import Matrices, Sources, adjoint, diagonal

WEAK_NOISE = 0.3
"""Past this size of sigma^2 C, its square is no longer a small correction."""


@dataclass(frozen=True)
class SINR:
    """Each output's ratio of signal to interference plus noise, as a plain ratio.

    Attributes
    ----------
    ica
        Of ICA with unlimited samples, with its demixing matrix taken to first order in the noise.
    mmse, inverse
        Of the linear MMSE estimator and of the inverse of the mixing matrix, exactly.
    loss
        The limit of ``mmse - ica`` as the noise fades.
    """

    ica: Floats
    mmse: Floats
    inverse: Floats
    loss: Floats


class _Noisy(NamedTuple):
    inverse: Matrices
    R: Matrices
    C: Complexes


def crb(
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    *,
    samples: ArrayLike,
    mixing: ArrayLike | None = None,
) -> Floats:
    """Return the Cramér-Rao bound on the variance of each entry of G = W A, without noise.

    With ``mixing``, return the bound for each entry of W instead; for more sensors than sources,
    of the W of least norm. A circular source has no phase to find, so only the scale of its G_ii
    counts.

    Raises
    ------
    InputError
        If two sources are Gaussian with the same noncircularity, or an argument is impossible.
    """
    A = None if mixing is None else mixture.mixing_matrix(mixing)
    sources = mixture.sources(shapes, noncircularities, None if A is None else A.shape[-1])
    L = integers(samples, "samples")
    batch = () if A is None else A.shape[:-2]
    common_shape(sources=sources.c.shape[:-1], samples=L.shape, mixing=batch)
    L, circular = L[..., None], sources.gamma == 0
    phase = formulas.phase_bound(sources.c, np.where(circular, 0.5, sources.gamma), L)
    own = formulas.scale_bound(sources.c, L) + np.where(circular, 0, phase)
    bound = _with_diagonal(formulas.leak_bound(*_pairs(sources), L[..., None]), own)
    if A is None:
        return bound
    inverse = mixture.left_inverse(A)
    return bound @ formulas.demixing_share(1, inverse.real, inverse.imag)


def demixing_bias(
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    *,
    mixing: ArrayLike,
    noise_cov: ArrayLike,
    noise_pseudo_cov: ArrayLike | None = None,
) -> Complexes:
    """Return C of (3.99), (3.100): in weak noise ICA finds W = (I + sigma^2 C) inv(A).

    The phase of a circular source's output is free, and Im C_ii is then 0. With more sensors than
    sources the noise must be circular, and inv(A) is the left inverse that passes least noise.

    Raises
    ------
    InputError
        If two sources are Gaussian with the same noncircularity, or an argument is impossible.
    """
    return _noisy(shapes, noncircularities, mixing, noise_cov, noise_pseudo_cov).C


def demixing_matrix(
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    *,
    mixing: ArrayLike,
    noise_cov: ArrayLike,
    noise_pseudo_cov: ArrayLike | None = None,
    noise_power: ArrayLike = 1.0,
) -> Complexes:
    """Return the W that ICA finds with unlimited samples, to first order in ``noise_power``."""
    inverse, _, C = _noisy(shapes, noncircularities, mixing, noise_cov, noise_pseudo_cov)
    power = reals(noise_power, "noise_power", at_least=0)
    common_shape(mixture=C.shape[:-2], noise_power=power.shape)
    shift = power[..., None, None] * C
    _warn_unless_small(shift)
    W: Complexes = inverse + shift @ inverse
    return W


def sinr(
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    *,
    mixing: ArrayLike,
    noise_cov: ArrayLike,
    noise_pseudo_cov: ArrayLike | None = None,
    noise_power: ArrayLike = 1.0,
) -> SINR:
    """Return each output's SINR for ICA, for linear MMSE and for the inverse of the mixing.

    ``noise_power`` is sigma^2. A warning says when it is too large for the prediction for ICA.
    """
    _, R, C = _noisy(shapes, noncircularities, mixing, noise_cov, noise_pseudo_cov)
    power = reals(noise_power, "noise_power", above=0)
    batch = common_shape(mixture=C.shape[:-2], noise_power=power.shape)
    own = diagonal(R).real
    if np.any(own <= 0):
        raise InputError("noise_cov leaves an output free of noise, so its SINR is infinite")
    identity = np.eye(C.shape[-1])
    # A row's scale and phase do not change its SINR at this order.
    shift, noise = (power[..., None, None] * x for x in (_with_diagonal(C, 0), R))
    _warn_unless_small(shift)
    losses = formulas.sinr_loss(C.real, C.imag, R.real, R.imag, own[..., None])
    gains = identity + shift, np.linalg.inv(identity + noise), identity
    results = (*(_measured(G, noise) for G in gains), _with_diagonal(losses, 0).sum(axis=-1))
    return SINR(*(np.broadcast_to(x, (*batch, len(identity))).copy() for x in results))


def _noisy(
    shapes: ArrayLike,
    noncircularities: ArrayLike,
    mixing: ArrayLike,
    noise_cov: ArrayLike,
    noise_pseudo_cov: ArrayLike | None,
) -> _Noisy:
    A = mixture.mixing_matrix(mixing)
    sources = mixture.sources(shapes, noncircularities, A.shape[-1])
    cov, pseudo_cov = mixture.noise(noise_cov, noise_pseudo_cov, A.shape[-2])
    common_shape(
        sources=sources.c.shape[:-1],
        mixing=A.shape[:-2],
        noise_cov=cov.shape[:-2],
        noise_pseudo_cov=pseudo_cov.shape[:-2],
    )
    if A.shape[-2] > A.shape[-1] and np.any(pseudo_cov):
        raise InputError("noise_pseudo_cov must be 0 when there are more sensors than sources")
    inverse = mixture.left_inverse(A, cov)
    R, Rbar = inverse @ cov @ adjoint(inverse), inverse @ pseudo_cov @ inverse.mT
    _, gamma, excess = sources
    circular, own, pseudo = gamma == 0, np.maximum(diagonal(R).real, 0), diagonal(Rbar)
    scale = formulas.scale_bias(excess, gamma, own, pseudo.real)
    phase = formulas.phase_bias(excess, np.where(circular, 0.5, gamma), pseudo.imag)
    real = formulas.leak_bias_real(*_pairs(sources), R.real, Rbar.real)
    imag = formulas.leak_bias_imag(*_pairs(sources), R.imag, Rbar.imag)
    C = _with_diagonal(real + 1j * imag, scale + 1j * np.where(circular, 0, phase))
    return _Noisy(inverse, R, C)


def _pairs(sources: Sources) -> tuple[Floats, Floats, Floats, Floats]:
    """Return e_i, e_j, gamma_i and gamma_j, with harmless values where i = j."""
    _, gamma, excess = sources
    rows = _with_diagonal(excess[..., :, None], 1)
    return rows, excess[..., None, :], gamma[..., :, None], gamma[..., None, :]


def _with_diagonal(matrices: Matrices, entries: ArrayLike) -> Matrices:
    return np.where(
        np.eye(matrices.shape[-2], dtype=bool), np.asarray(entries)[..., None], matrices
    )


def _measured(G: Matrices, noise: Matrices) -> Floats:
    """Return the SINR of each row of G, where the inverse of the mixing passes this noise."""
    powers = np.abs(G) ** 2
    disturbance = _with_diagonal(powers, 0).sum(axis=-1) + diagonal(G @ noise @ adjoint(G)).real
    ratios: Floats = diagonal(powers) / disturbance
    return ratios


def _warn_unless_small(shift: Matrices) -> None:
    if (largest := np.abs(shift).max(initial=0)) > WEAK_NOISE:
        message = f"the noise is too strong for a first-order bias: sigma^2 C reaches {largest:.2g}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
