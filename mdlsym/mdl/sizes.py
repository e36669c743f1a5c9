"""The fewest snapshots, or sensors, with which MDL's miss probability meets a target."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, Integers, choice, common_shape, integers, reals
from mdlsym.errors import InputError
from mdlsym.mdl.predict import METHODS, predict, warn_outside_range
from mdlsym.mdl.scenario import MOST_SNAPSHOTS, Scenarios, scenarios
from mdlsym.mdl.snr import RAREST
from mdlsym.mdl.steering import signal_eigenvalues, source_root
from mdlsym.mdl.threshold import solve_threshold

LARGEST_ARRAY = 1024  # that a search tries


def required_snapshots(
    miss: ArrayLike,
    *,
    sensors: ArrayLike,
    doas_deg: ArrayLike,
    snr_db: ArrayLike,
    source_cov: ArrayLike | None = None,
    model: str = "stochastic",
    method: str = "auto",
) -> Integers:
    """The fewest snapshots with which `miss_probability` is at most ``miss``.

    The array and its sources are those of `signal_eigenvalues`. Arguments broadcast.

    Examples
    --------
    >>> int(required_snapshots(0.5, sensors=10, doas_deg=[-2, 2], snr_db=-2))
    93
    """
    return _solve_each("snapshots", miss, sensors, doas_deg, snr_db, source_cov, model, method)


def required_sensors(
    miss: ArrayLike,
    *,
    snapshots: ArrayLike,
    doas_deg: ArrayLike,
    snr_db: ArrayLike,
    source_cov: ArrayLike | None = None,
    model: str = "stochastic",
    method: str = "auto",
) -> Integers:
    """The fewest sensors with which `miss_probability` is at most ``miss``.

    They are at most as many as the snapshots, and at most 1,024. See `required_snapshots`.
    """
    return _solve_each("sensors", miss, snapshots, doas_deg, snr_db, source_cov, model, method)


def _solve_each(
    unknown: str,
    miss: ArrayLike,
    other: ArrayLike,
    doas_deg: ArrayLike,
    snr_db: ArrayLike,
    source_cov: ArrayLike | None,
    model: str,
    method: str,
) -> Integers:
    target = reals(miss, "miss", at_least=RAREST, below=1)
    choice(method, "method", METHODS)
    size = integers(other, "snapshots" if unknown == "sensors" else "sensors", at_least=2)
    doas, snr = np.atleast_1d(reals(doas_deg, "doas_deg")), reals(snr_db, "snr_db")
    sources = doas.shape[-1]
    if sources == 0:
        raise InputError("doas_deg must name at least one source")
    root = source_root(source_cov, sources)
    shape = common_shape(
        miss=target.shape,
        sizes=size.shape,
        doas_deg=doas.shape[:-1],
        snr_db=snr.shape,
        source_cov=root.shape[:-2],
    )
    target, snr = np.broadcast_to(target, shape), np.broadcast_to(snr, shape)
    size = np.broadcast_to(size, shape)
    doas = np.broadcast_to(doas, (*shape, sources))
    covariance = np.broadcast_to(root @ root.conj().mT, (*shape, sources, sources))

    def cases(values: ArrayLike, at: tuple[int, ...] = ()) -> Scenarios:
        sensors, snapshots = (values, size[at]) if unknown == "sensors" else (size[at], values)
        eigenvalues = signal_eigenvalues(sensors, doas[at], snr[at], source_cov=covariance[at])
        return scenarios(eigenvalues, sensors, snapshots, model, 1.0)

    found = np.empty(shape, np.int64)
    for at in np.ndindex(shape):
        if unknown == "sensors":
            ends = sources + 1, max(sources + 1, min(int(size[at]), LARGEST_ARRAY))
        else:
            ends = int(size[at]), MOST_SNAPSHOTS
        found[at] = _least(partial(cases, at=at), ends, float(target[at]), method, unknown)
    warn_outside_range(cases(found), method, stacklevel=4)
    return found[()]


def _least(
    cases: Callable[[ArrayLike], Scenarios],
    ends: tuple[int, int],
    target: float,
    method: str,
    unknown: str,
) -> int:
    """Start where the weakest eigenvalue first meets the threshold, walk to a bracket, and bisect.

    Far below that, a miss can be rare only because MDL counts sources in noise alone.
    """
    steps = 1 + int(np.log(ends[1] / ends[0]) / np.log(1.15))
    grid = np.unique(np.rint(np.geomspace(*ends, steps + 1)).astype(np.int64)).tolist()
    all_cases = cases(grid)
    sources = all_cases.eigenvalues.shape[-1]
    levels = solve_threshold(all_cases.sensors, all_cases.snapshots, sources)
    reach: Floats = (all_cases.eigenvalues[:, -1] - 1) / (levels - 1)
    if not reach.any():
        raise InputError(
            f"no number of {unknown} is enough: the signal covariance is singular, as when sources "
            "are coherent, share a direction or have no power"
        )
    if reach.max() < 0.5 and target <= 0.5:
        raise InputError(
            f"up to {ends[1]:,} {unknown}, the miss probability never falls to {target:g}: the "
            "weakest source stays far below MDL's threshold"
        )

    @cache
    def probability(size: int) -> float:
        return float(predict(cases(size), method))

    at = start = int(np.argmax(np.minimum(reach, 1)))
    while probability(grid[at]) > target:
        if at == len(grid) - 1:
            best = min(grid[start:], key=probability)
            raise InputError(
                f"up to {ends[1]:,} {unknown}, the miss probability never falls to {target:g}: "
                f"with {best:,} it is {probability(best):.3g}"
            )
        at += 1
    while at and probability(grid[at - 1]) <= target:
        at -= 1
    low, high = grid[max(at - 1, 0)], grid[at]
    while high - low > max(1, high // 10_000):  # which is finer than the prediction
        middle = (low + high) // 2
        low, high = (low, middle) if probability(middle) <= target else (middle, high)
    return int(high)
