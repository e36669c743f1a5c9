"""The SNR at which MDL's miss probability falls to a target."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mdlsym.arguments import Floats, choice, common_shape, reals
from mdlsym.errors import InputError
from mdlsym.mdl.predict import METHODS, predict, warn_outside_range
from mdlsym.mdl.scenario import scenarios
from mdlsym.mdl.steering import signal_eigenvalues
from mdlsym.mdl.threshold import solve_threshold

RAREST = 1e-10


def required_snr_db(
    miss: ArrayLike,
    *,
    sensors: ArrayLike,
    snapshots: ArrayLike,
    doas_deg: ArrayLike,
    source_cov: ArrayLike | None = None,
    model: str = "stochastic",
    method: str = "auto",
) -> Floats:
    """The SNR, in dB, at which `miss_probability` falls to ``miss``.

    The array and its sources are those of `signal_eigenvalues`. Arguments broadcast.

    Examples
    --------
    >>> round(float(required_snr_db(0.5, sensors=10, snapshots=100, doas_deg=[-2, 2])), 1)
    -2.2
    """
    target = reals(miss, "miss", at_least=RAREST, below=1)
    choice(method, "method", METHODS)
    # At a high SNR the gains lose nothing to the noise power's 1.
    loud = signal_eigenvalues(sensors, doas_deg, 300, source_cov=source_cov)
    cases = scenarios(loud, sensors, snapshots, model, 1.0)
    gains = (cases.eigenvalues - 1) * 1e-30
    if gains.shape[-1] == 0:
        raise InputError("doas_deg must name at least one source")
    if np.any(gains == 0):
        raise InputError(
            "no SNR is enough: the signal covariance is singular, as when sources are coherent, "
            "share a direction or have no power"
        )
    shape = common_shape(miss=target.shape, scenarios=cases.shape)
    gains = np.broadcast_to(gains, (*shape, gains.shape[-1]))
    target, size, count = np.broadcast_arrays(target, cases.sensors, cases.snapshots)
    snr = np.empty(shape)
    for at in np.ndindex(shape):
        snr[at] = _solve(float(target[at]), gains[at], int(size[at]), int(count[at]), model, method)
    found = 1 + 10 ** (snr[..., None] / 10) * gains
    warn_outside_range(scenarios(found, size, count, model, 1.0), method)
    return snr[()]


def _solve(
    target: float, gains: Floats, sensors: int, snapshots: int, model: str, method: str
) -> float:
    from scipy.optimize import brentq  # slow to import

    def probability(snr: float) -> float:
        case = scenarios(1 + 10 ** (snr / 10) * gains, sensors, snapshots, model, 1.0)
        return float(predict(case, method))

    def excess(snr: float) -> float:
        """Nearly linear in the SNR, and zero within a tenth of the prediction's own error."""
        value = probability(snr)
        if method == "auto" and abs(value - target) < min(1e-4, 0.002 * min(target, 1 - target)):
            return 0.0
        return float(ndtri(np.clip(value, 1e-14, 1 - 1e-14)) - ndtri(target))

    # Start where the weakest eigenvalue meets the threshold, and walk away in growing steps.
    near = 10 * np.log10((solve_threshold(sensors, snapshots, len(gains)) - 1) / gains[-1])
    direction = 1 if excess(near) > 0 else -1
    steps = 17 if direction > 0 else 11  # up to 985 dB: many tied sources can need hundreds
    for step in direction * 0.5 * 1.5 ** np.arange(steps):
        if direction * excess(near + step) <= 0:
            return float(brentq(excess, near, near + step, xtol=2e-4 if method == "auto" else 1e-8))
        near += step
    raise InputError(
        f"the miss probability never reaches {target:g}: at {near:.0f} dB it is "
        f"{probability(near):.3g}. With few snapshots, MDL counts sources in noise alone"
    )
