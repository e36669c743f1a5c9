"""The signal eigenvalues that sources give on a uniform linear array."""

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, common_shape, integers, numbers, reals, require
from mdlsym.errors import InputError
from mdlsym.mdl.scenario import MOST_SENSORS

LOUDEST_DB = 1000.0


def signal_eigenvalues(
    sensors: ArrayLike,
    doas_deg: ArrayLike,
    snr_db: ArrayLike,
    *,
    source_cov: ArrayLike | None = None,
) -> Floats:
    """The signal eigenvalues of R = A P Aᴴ + I for a half-wavelength uniform linear array.

    Parameters
    ----------
    sensors
        The number L of sensors.
    doas_deg
        The d < L directions of arrival, in degrees from broadside, along the last axis.
    snr_db
        The power of a source at one sensor, over the noise power. An array gives one scenario
        for each entry.
    source_cov
        The sources' d x d covariance, or their d powers, which the SNR multiplies:
        P = 10^(snr_db / 10) source_cov. The default is uncorrelated sources of power 1.

    Returns
    -------
    ndarray
        The d eigenvalues along the last axis, largest first, for a noise power of 1.
    """
    size = integers(sensors, "sensors", at_least=2, at_most=MOST_SENSORS)
    doas = np.atleast_1d(reals(doas_deg, "doas_deg"))
    snr = reals(snr_db, "snr_db", at_most=LOUDEST_DB)
    sources = doas.shape[-1]
    require(size > sources, size, f"sensors must exceed the number of sources, {sources}")
    mixing = source_root(source_cov, sources)
    common_shape(
        sensors=size.shape, doas_deg=doas.shape[:-1], snr_db=snr.shape, source_cov=mixing.shape[:-2]
    )
    element = np.arange(size.max(initial=0))[:, None]
    steering = np.exp(1j * np.pi * element * np.sin(np.radians(doas))[..., None, :])
    steering = steering * (element < size[..., None, None])
    # Singular values keep the weak eigenvalue of close sources, which AᴴA would round away.
    gains = np.linalg.svd(steering @ mixing, compute_uv=False)
    gains[gains < 1e-14 * gains[..., :1]] = 0
    return np.asarray(1 + 10 ** (snr[..., None] / 10) * gains**2)


def source_root(source_cov: ArrayLike | None, sources: int) -> Floats:
    """A matrix M with M Mᴴ = source_cov."""
    if source_cov is None:
        return np.eye(sources)
    cov = np.atleast_1d(numbers(source_cov, "source_cov"))
    if cov.shape == (sources,):
        cov = np.diag(cov)
    if cov.shape[-2:] != (sources, sources):
        raise InputError(
            f"source_cov must be {sources} powers or a {sources} x {sources} matrix, "
            f"one row for each direction, but has shape {cov.shape}"
        )
    # Scaling to unit diagonal keeps a weak source beside a strong one.
    scale = np.sqrt(np.abs(np.diagonal(cov, axis1=-2, axis2=-1)))[..., None]
    scale[scale == 0] = 1
    correlation = cov / scale / scale.mT
    if not np.allclose(correlation, correlation.conj().mT, rtol=0, atol=1e-6):
        raise InputError("source_cov must be Hermitian")
    powers, modes = np.linalg.eigh(correlation)
    if np.any(powers < -1e-6):
        raise InputError("source_cov must be positive semidefinite")
    return np.asarray(scale * modes * np.sqrt(np.where(powers > 1e-14, powers, 0))[..., None, :])
