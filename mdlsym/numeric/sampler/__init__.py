"""Draw points at which every premise holds."""

from mdlsym.numeric.sampler.arrays import PATTERNS, can_scale, change_shape, moved
from mdlsym.numeric.sampler.points import POINT_BITS, Sampler, complexity
from mdlsym.numeric.sampler.premises import Constraint
from mdlsym.numeric.sampler.scalars import Interval, Reach, inside

__all__ = [
    "PATTERNS",
    "POINT_BITS",
    "Constraint",
    "Interval",
    "Reach",
    "Sampler",
    "can_scale",
    "change_shape",
    "complexity",
    "inside",
    "moved",
]
