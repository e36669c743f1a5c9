"""The paper's own prediction of the miss probability, for any number of sources."""

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats, require
from mdlsym.mdl.generated import miss as forms
from mdlsym.mdl.threshold import solve_threshold

_MOMENTS = {
    "stochastic": (forms.stochastic_bias, forms.stochastic_variance),
    "deterministic": (forms.deterministic_bias, forms.deterministic_variance),
}


def paper_miss_probability(
    eigenvalues: Floats,
    sensors: NDArray[np.number] | int,
    snapshots: NDArray[np.number] | int,
    model: str = "stochastic",
) -> Floats:
    """Evaluate (33), with the moments of (41) and (42) written for d sources.

    The arguments are checked already. ``eigenvalues`` descend along the last axis, in units of the
    noise power.
    """
    bias, variance = _MOMENTS[model]
    sources = eigenvalues.shape[-1]
    stronger, weakest = eigenvalues[..., :-1], eigenvalues[..., -1:]
    pole = "the paper's method has a pole unless the weakest signal eigenvalue is"
    require(weakest > 1, weakest, f"{pole} above the noise power (1, in its own units)")
    require(stronger > weakest, weakest, f"{pole} below all the others")

    n = np.expand_dims(snapshots, -1)
    from_noise = bias(eigenvalues, 1.0, n)
    from_sources = bias(weakest, stronger, n).sum(axis=-1)
    mean = weakest[..., 0] + from_sources + (sensors - sources) * from_noise[..., -1]
    noise_mean = 1 - from_noise.sum(axis=-1)
    threshold = solve_threshold(sensors, snapshots, sources)
    return forms.miss(mean, variance(weakest[..., 0], snapshots), noise_mean, threshold)
