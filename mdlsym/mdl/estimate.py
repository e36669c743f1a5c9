"""The criteria MDL and AIC, on the eigenvalues of a sample covariance."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.arguments import (
    Floats,
    Integers,
    choice,
    common_shape,
    integers,
    numbers,
    precision,
    require,
)
from mdlsym.errors import InputError

CRITERIA = ("mdl", "aic")


def parameter_price(snapshots: ArrayLike, criterion: str) -> Floats:
    """What one real parameter adds to the criterion."""
    return np.asarray(np.log(snapshots) / 2 if criterion == "mdl" else 1.0)


def penalties(
    sensors: int, snapshots: ArrayLike, criterion: str = "mdl", *, real: bool = False
) -> Floats:
    """The second term of (5) for 0, ..., L - 1 sources, along a new last axis."""
    counts = np.arange(sensors, dtype=float)
    parameters = (
        counts * (2 * sensors - counts + 1) / 2 if real else counts * (2 * sensors - counts)
    )
    return np.asarray(parameters * parameter_price(snapshots, criterion)[..., None])


def estimate_sources(
    sample_eigenvalues: ArrayLike, *, snapshots: ArrayLike, criterion: str = "mdl"
) -> Integers:
    """The number of sources that minimises the criterion (5).

    Parameters
    ----------
    sample_eigenvalues
        All L eigenvalues of a sample covariance, in any order and any units, along the last axis.
    snapshots
        The number n >= L of snapshots behind them.
    criterion
        "mdl", or "aic", whose penalty has 1 in place of log(n) / 2.

    Returns
    -------
    ndarray or integer
        One count for each set of eigenvalues.

    Examples
    --------
    >>> int(estimate_sources([0.9, 5.2, 1.1, 1.0], snapshots=100))
    1
    """
    choice(criterion, "criterion", CRITERIA)
    values = numbers(sample_eigenvalues, "sample_eigenvalues")
    if values.ndim == 0 or values.shape[-1] == 0:
        raise InputError("sample_eigenvalues must hold one eigenvalue for each sensor")
    sensors = values.shape[-1]
    count = integers(snapshots, "snapshots")
    common_shape(sample_eigenvalues=values.shape[:-1], snapshots=count.shape)
    rule = f"with fewer snapshots than sensors the covariance is singular: MDL needs {sensors}"
    require(count >= sensors, count, rule)

    scaled = unit_scale(values, axes=(-1,))
    rounding = max(sensors, 8) * precision(sample_eigenvalues)
    require(np.abs(scaled.imag) <= 10 * rounding, values, "sample_eigenvalues must be real")
    require(scaled.real >= -10 * rounding, values, "sample_eigenvalues cannot be negative")
    if np.any(scaled.real <= rounding):
        raise InputError(
            "the sample covariance is singular: its least eigenvalue is zero to within rounding. "
            "A dead or duplicated sensor does this, and so do data without noise"
        )
    return np.asarray(criterion_values(np.sort(scaled.real), count, criterion).argmin(axis=-1))[()]


def unit_scale(values: NDArray[Any], axes: tuple[int, ...]) -> NDArray[Any]:
    """Divide by the largest part, so that no unit can overflow or underflow what follows."""
    parts = np.ascontiguousarray(values).view(float)
    largest = np.abs(parts).max(axis=axes, keepdims=True)
    return np.asarray(parts / np.where(largest > 0, largest, 1)).view(values.dtype)


def criterion_values(
    ascending: Floats, snapshots: ArrayLike, criterion: str = "mdl", *, real: bool = False
) -> Floats:
    """(5) for 0, ..., L - 1 sources, from sample eigenvalues that ascend along the last axis.

    Real data have half the log-likelihood, and about half the parameters.
    """
    sensors = ascending.shape[-1]
    ratios, rest = ascending / ascending[..., :1], np.arange(1, sensors + 1)
    misfit = rest * np.log(ratios.cumsum(axis=-1) / rest) - np.log(ratios).cumsum(axis=-1)
    values = np.expand_dims(snapshots, -1) * misfit[..., ::-1] / (2 if real else 1)
    return np.asarray(values + penalties(sensors, snapshots, criterion, real=real))
