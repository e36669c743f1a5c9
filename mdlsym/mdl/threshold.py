"""The ratio of eigenvalues at which MDL starts to count a source."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.arguments import Floats, common_shape, integers, require
from mdlsym.mdl.generated import threshold as forms

# Convergence is quadratic, so a step this small leaves an error below rounding.
_LAST_STEP = 1e-9
_MOST_STEPS = 50


def threshold(sensors: ArrayLike, snapshots: ArrayLike, sources: ArrayLike = 1) -> Floats:
    """Return the ratio that the weakest source's eigenvalue must reach to be counted.

    MDL prefers ``sources`` to one fewer when that sample eigenvalue, divided by the mean of the
    smaller ones, exceeds the root x > 1 of log Q(x) = T, equation (27).

    Parameters
    ----------
    sensors, snapshots, sources
        Whole numbers, with sources < sensors <= snapshots. Arrays broadcast.

    Examples
    --------
    >>> round(float(threshold(10, 100)), 3)
    2.406
    """
    sensors = integers(sensors, "sensors", at_least=2)
    snapshots = integers(snapshots, "snapshots")
    sources = integers(sources, "sources")
    common_shape(sensors=sensors.shape, snapshots=snapshots.shape, sources=sources.shape)
    require(sources < sensors, sources, "sources must be fewer than sensors")
    require(snapshots >= sensors, snapshots, "snapshots must be at least as many as sensors")
    return solve_threshold(sensors, snapshots, sources)


def solve_threshold(
    sensors: NDArray[np.number] | int,
    snapshots: NDArray[np.number] | int,
    sources: NDArray[np.number] | int,
) -> Floats:
    """Solve (27) for checked arguments.

    In x, Newton's method can step to x <= 0. In log x the function is convex and increasing, so
    after one step the iterates fall to the root from above, wherever they start.
    """
    count = sensors - sources + 1.0
    level = forms.level(sensors, snapshots, sources)
    log_ratio = forms.log_start(level, count)
    for _ in range(_MOST_STEPS):
        excess = np.expm1(log_ratio)
        step = (forms.log_q(excess, count) - level) / forms.log_slope(excess, count)
        log_ratio = log_ratio - step
        if np.all(np.abs(step) <= _LAST_STEP * log_ratio + 1e-15):
            return np.exp(log_ratio)
    raise ArithmeticError("the threshold equation did not converge")
