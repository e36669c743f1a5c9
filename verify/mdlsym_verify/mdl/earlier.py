"""The two earlier analyses that the paper compares itself with, as it describes them.

Each takes the signal eigenvalues in descending order along the last axis, in units of the noise
power, and returns the probability of missing the weakest.
"""

import numpy as np
from scipy.special import ndtr

from mdlsym.arguments import Floats
from mdlsym.mdl.generated import threshold as forms


def unbiased_miss_probability(eigenvalues: Floats, sensors: int, snapshots: int) -> Floats:
    """Its reference [3]: log Q to second order about 1, and eigenvalues without bias."""
    sources, weakest = eigenvalues.shape[-1], eigenvalues[..., -1]
    level = forms.level(sensors, snapshots, sources)
    threshold = 1 + forms.log_start(level, sensors - sources + 1)
    return np.asarray(ndtr((threshold - weakest) * np.sqrt(snapshots) / weakest))


def gaussian_miss_probability(eigenvalues: Floats, sensors: int, snapshots: int) -> Floats:
    """Its reference [8]: a Gaussian difference of criteria, with the mean (47).

    The paper does not print the variance. This one is by the delta method.
    """
    sources, excess = eigenvalues.shape[-1], eigenvalues[..., -1] - 1
    count = sensors - sources + 1
    mean = forms.log_q(excess, count) - forms.level(sensors, snapshots, sources)
    deviation = forms.log_slope(excess, count) * np.sqrt((1 + 1 / (count - 1)) / snapshots)
    return np.asarray(ndtr(-mean / deviation))
