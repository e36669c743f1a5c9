"""Count sources in data by MDL or AIC."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.arguments import (
    Floats,
    Integers,
    choice,
    common_shape,
    integers,
    numbers,
    reals,
    require,
)
from mdlsym.errors import InputError

CRITERIA = ("mdl", "aic")


def penalties(sensors: int, snapshots: ArrayLike, criterion: str = "mdl") -> Floats:
    """The second term of (5) for 0, ..., L - 1 sources, along a new last axis."""
    counts = np.arange(sensors, dtype=float)
    weight = np.log(snapshots)[..., None] / 2 if criterion == "mdl" else 1
    return np.asarray(counts * (2 * sensors - counts) * weight)
