"""Count sources in data by MDL or AIC."""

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


def penalties(sensors: int, snapshots: ArrayLike, criterion: str = "mdl") -> Floats:
    """The second term of (5) for 0, ..., L - 1 sources, along a new last axis."""
    counts = np.arange(sensors, dtype=float)
    weight = np.log(snapshots)[..., None] / 2 if criterion == "mdl" else 1
    return np.asarray(counts * (2 * sensors - counts) * weight)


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

    scaled = _unit_scale(values, axes=(-1,))
    rounding = max(sensors, 8) * precision(sample_eigenvalues)
    require(np.abs(scaled.imag) <= 10 * rounding, values, "sample_eigenvalues must be real")
    require(scaled.real >= -10 * rounding, values, "sample_eigenvalues cannot be negative")
    if np.any(scaled.real <= rounding):
        raise InputError(
            "the sample covariance is singular: its least eigenvalue is zero to within rounding. "
            "A dead or duplicated sensor does this, and so do data without noise"
        )
    return _argmin(np.sort(scaled.real), count, criterion)


def estimate_sources_from_data(data: ArrayLike, *, criterion: str = "mdl") -> Integers:
    """The number of sources in a sensors x snapshots matrix, or in each of a stack of them.

    The data may be real or complex, in any units. See `estimate_sources` for the criterion.
    """
    choice(criterion, "criterion", CRITERIA)
    matrix = numbers(data, "data")
    if matrix.ndim < 2 or 0 in matrix.shape[-2:]:
        raise InputError(f"data must be a matrix of sensors x snapshots, not shape {matrix.shape}")
    sensors, snapshots = matrix.shape[-2:]
    if snapshots < sensors:
        raise InputError(
            f"data has {sensors} sensors (rows) and only {snapshots} snapshots (columns), so its "
            "covariance is singular. If the rows are the snapshots, transpose it"
        )
    constant = np.argwhere(np.all(matrix == matrix[..., :1], axis=-1))
    if len(constant):
        raise InputError(
            f"sensor {constant[0, -1] + 1} of {sensors} is dead: its output is constant. Remove it"
        )
    # Singular values resolve twice the range, in dB, that the covariance's eigenvalues would.
    amplitudes = np.linalg.svd(_unit_scale(matrix, axes=(-2, -1)).mT, compute_uv=False)
    rounding = 4 * np.sqrt(sensors * np.log1p(snapshots)) * precision(data)
    rank = np.sum(amplitudes > rounding * amplitudes[..., :1], axis=-1).min(initial=sensors)
    if rank < sensors:
        raise InputError(
            f"the data are singular: {sensors} sensors give rank {rank}. "
            "A dead or duplicated sensor does this, and so do data without noise"
        )
    return _argmin(amplitudes[..., ::-1] ** 2, snapshots, criterion)


def _unit_scale(values: NDArray[Any], axes: tuple[int, ...]) -> NDArray[Any]:
    """Divide by the largest part, so that no unit can overflow or underflow what follows."""
    parts = np.ascontiguousarray(values).view(float)
    largest = np.abs(parts).max(axis=axes, keepdims=True)
    return np.asarray(parts / np.where(largest > 0, largest, 1)).view(values.dtype)


def _argmin(ascending: Floats, snapshots: ArrayLike, criterion: str) -> Integers:
    return np.asarray(criterion_values(ascending, snapshots, criterion).argmin(axis=-1))[()]


def criterion_values(ascending: Floats, snapshots: ArrayLike, criterion: str = "mdl") -> Floats:
    """(5) for 0, ..., L - 1 sources, from sample eigenvalues that ascend along the last axis."""
    sensors = ascending.shape[-1]
    ratios, rest = ascending / ascending[..., :1], np.arange(1, sensors + 1)
    misfit = rest * np.log(ratios.cumsum(axis=-1) / rest) - np.log(ratios).cumsum(axis=-1)
    values = np.expand_dims(snapshots, -1) * misfit[..., ::-1]
    return np.asarray(values + penalties(sensors, snapshots, criterion))
