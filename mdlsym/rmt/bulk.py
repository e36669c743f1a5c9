"""The Marchenko–Pastur law of the noise eigenvalues.

With x = 1 + c ± 2 √c cos θ, the mass between an edge and x is an integral over θ from 0. Each
point is measured from its nearer edge, which keeps the relative accuracy of both tails.
"""

from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from functools import cached_property
from math import comb

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats, reals
from mdlsym.errors import InputError
from mdlsym.rmt.distribution import Distribution

_ABSCISSAS, _WEIGHTS = np.polynomial.legendre.leggauss(16)


def marchenko_pastur(ratio: float) -> "MarchenkoPastur":
    """The limit law of the eigenvalues of white noise of power 1, for ratio = sensors / snapshots.

    Above ratio 1 it has an atom of 1 - 1 / ratio at zero, which `pdf` leaves out and every other
    method includes.

    Examples
    --------
    >>> marchenko_pastur(0.25).support()
    (0.25, 2.25)
    """
    value = reals(ratio, "ratio", above=0, at_least=1e-24, at_most=1e24)
    if value.ndim:
        raise InputError(f"ratio must be a single number, not an array of shape {value.shape}")
    return MarchenkoPastur(float(value))


@dataclass(frozen=True)
class MarchenkoPastur(Distribution):
    """What `marchenko_pastur` returns."""

    ratio: float

    @cached_property
    def _edges(self) -> list[tuple[float, float]]:
        """(1 ∓ √c)², each as a float and the remainder that it rounds away."""
        with localcontext(Context(prec=60)):
            edges = [(1 + sign * Decimal(self.ratio).sqrt()) ** 2 for sign in (-1, 1)]
            return [(float(edge), float(edge - Decimal(float(edge)))) for edge in edges]

    @property
    def _atom(self) -> float:
        return max(self.ratio - 1, 0) / self.ratio

    def support(self) -> tuple[float, float]:
        return 0.0 if self._atom else self._edges[0][0], self._edges[1][0]

    def _depths(self, x: Floats) -> tuple[Floats, Floats]:
        """How far x lies inside each edge, as a share of the width between them."""
        (low, low_rest), (high, high_rest) = self._edges
        width = 4 * np.sqrt(self.ratio)
        inside = np.clip([x - low - low_rest, high - x + high_rest], 0, width) / width
        return inside[0], inside[1]

    def _density(self, x: Floats) -> Floats:
        above_low, below_high = self._depths(x)
        height = 2 / np.pi * np.sqrt(above_low * below_high / self.ratio)
        density = np.divide(height, x, out=np.zeros_like(x), where=height > 0)
        return np.where((x == 0) & (self.ratio == 1), np.inf, density)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        above_low, below_high = self._depths(x)
        high = below_high < above_low
        mass = self._mass(2 * np.arcsin(np.sqrt(np.minimum(above_low, below_high))), high)
        if upper:
            return np.where(x < 0, 1, np.where(high, mass, 1 / max(self.ratio, 1) - mass))
        return np.where(x < 0, 0, np.where(high, 1 - mass, self._atom + mass))

    def _slope(self, angle: Floats, high: NDArray[np.bool_]) -> Floats:
        """The density in θ."""
        return np.asarray(
            2 / np.pi * np.sin(angle) ** 2 / np.maximum(self._point(angle, high), 1e-320)
        )

    def _point(self, angle: Floats, high: NDArray[np.bool_]) -> Floats:
        depth = 4 * np.sqrt(self.ratio) * np.sin(angle / 2) ** 2
        return np.asarray(np.where(high, self._edges[1][0] - depth, self._edges[0][0] + depth))

    def _mass(self, angle: Floats, high: NDArray[np.bool_]) -> Floats:
        """The mass within an angle of at most π / 2 from the high or the low edge."""
        mass = np.zeros_like(angle)
        for abscissa, weight in zip(_ABSCISSAS, _WEIGHTS, strict=True):
            mass += weight * angle / 2 * self._slope(angle * (1 + abscissa) / 2, high)
        # Near the pole at x = 0 quadrature fails, and the primitive does not cancel.
        root = np.sqrt(min(self.ratio, 1 / self.ratio))
        close = ~high & (angle > -2 * np.log(root))
        angle = angle[close]
        bend = np.arctan2(root * np.sin(angle), 1 - root + 2 * root * np.sin(angle / 2) ** 2)
        primitive = angle + np.sin(angle) / root - (1 - root) * (1 + root) / root**2 * bend
        mass[close] = primitive / np.pi / max(self.ratio, 1)
        return mass

    def _quantile(self, below: Floats, above: Floats) -> Floats:
        high = above < self._mass(np.array([np.pi / 2]), np.array([True]))
        from_low = 1 / self.ratio - above if self.ratio > 2 else below - self._atom
        wanted = np.where(high, above, from_low)
        # The logarithm of the mass is concave in log θ, so Newton's method cannot stray.
        angle, target = np.full_like(wanted, np.pi / 2), np.log(np.maximum(wanted, 1e-140))
        for _ in range(50):
            mass = self._mass(angle, high)
            step = (target - np.log(mass)) * mass / (angle * self._slope(angle, high))
            angle *= np.exp(np.maximum(step, -30))
            if np.all(np.abs(step) < 1e-9):
                break
        return np.where(wanted > 0, self._point(angle, high), 0)

    def _moment(self, order: int) -> float:
        narayana = [comb(order, k) * comb(order - 1, k) / (k + 1) for k in range(order)]
        return float(np.polynomial.polynomial.polyval(self.ratio, narayana or [1]))

    def _shape(self) -> tuple[float, float, float, float]:
        return 1.0, self.ratio, self.ratio**0.5, self.ratio - 1
