"""The Tracy–Widom laws of the largest eigenvalue.

With q the solution of q'' = s q + 2 q³ that approaches Ai(s) on the right,

    -log F₂(s) = ∫ (x - s) q(x)² dx,    -2 log F₁(s) = -log F₂(s) + ∫ q(x) dx,

both from s to infinity. The first use builds a Taylor polynomial of -log F on each short interval,
in some hundredths of a second. Working with -log F keeps the relative accuracy of both tails.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import polynomial
from scipy.special import airy

from mdlsym.arguments import Floats, integer
from mdlsym.rmt.distribution import Distribution

# Beyond these ends both laws' tails underflow.
_LEFT, _RIGHT, _STEP = -28.0, 108.0, 1 / 128
_NODES = np.arange(_LEFT, _RIGHT + _STEP / 2, _STEP)
_DEGREE = 5


def tracy_widom(beta: int = 2) -> "TracyWidom":
    """The Tracy–Widom law for real (beta = 1) or complex (beta = 2) data.

    Examples
    --------
    >>> round(tracy_widom(2).mean(), 10)
    -1.7710868074
    """
    return TracyWidom(integer(beta, "beta", at_most=2))


@dataclass(frozen=True)
class TracyWidom(Distribution):
    """What `tracy_widom` returns."""

    beta: int

    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def _density(self, x: Floats) -> Floats:
        exponent, decay = _tables(self.beta)
        return np.exp(-_evaluate(exponent, x)) * _evaluate(decay, x)

    def _tail(self, x: Floats, upper: bool) -> Floats:
        log_cdf = -_evaluate(_tables(self.beta)[0], x)
        return -np.expm1(log_cdf) if upper else np.exp(log_cdf)

    def _quantile(self, below: Floats, above: Floats) -> Floats:
        exponent, decay = _tables(self.beta)
        wanted = np.where(below < above, -np.log(below), -np.log1p(-np.minimum(above, 0.5)))
        x = _NODES[np.searchsorted(-exponent[0], -wanted) - 1]
        for _ in range(4):
            x = x + (_evaluate(exponent, x) - wanted) / np.maximum(_evaluate(decay, x), 1e-320)
        return x

    def _moment(self, order: int, centre: float = 0) -> float:
        # The trapezoidal rule is exact to rounding for a smooth density with such thin tails.
        return float(self._density(_NODES) @ (_NODES - centre) ** order * _STEP)

    def _shape(self) -> tuple[float, float, float, float]:
        mean = self._moment(1)
        variance, third, fourth = (self._moment(order, mean) for order in (2, 3, 4))
        return mean, variance, third / variance**1.5, fourth / variance**2 - 3


def _evaluate(table: Floats, x: Floats) -> Floats:
    """Sum the Taylor polynomial of the nearest node."""
    x = np.clip(x, _LEFT, _RIGHT)
    node = ((x - (_LEFT - _STEP / 2)) * (1 / _STEP)).astype(np.intp)
    offset = x - _NODES.take(node)
    total: Floats = table[-1].take(node)
    for coefficients in table[-2::-1]:
        total *= offset
        total += coefficients.take(node)
    return total


@cache
def _tables(beta: int) -> tuple[Floats, Floats]:
    """The Taylor coefficients at each node of -log F, and of minus its derivative."""
    q, square = _taylor(_NODES, *_hastings_mcleod(), terms=10)
    exponent = _integrate(_integrate(square))[: len(q)]
    if beta == 1:
        exponent = (exponent + _integrate(q)[: len(q)]) / 2
    return exponent[: _DEGREE + 1], -np.asarray(polynomial.polyder(exponent[: _DEGREE + 2]), float)


def _integrate(series: Floats) -> Floats:
    """The integral from s to infinity of a function given by its series at each node."""
    primitive = np.asarray(polynomial.polyint(series), float)
    pieces = -polynomial.polyval(-_STEP, primitive[:, 1:])
    primitive[0, :-1] = -np.cumsum(pieces[::-1])[::-1]
    return -primitive


def _taylor(s: Floats, value: Floats, slope: Floats, terms: int) -> tuple[Floats, Floats]:
    """The series of q and of q² about s, from the differential equation."""
    q, square = np.zeros((2, terms + 2, *np.shape(s)))
    q[0], q[1] = value, slope
    for k in range(terms):
        square[k] = np.sum(q[: k + 1] * q[k::-1], axis=0)
        cube = np.sum(square[: k + 1] * q[k::-1], axis=0)
        q[k + 2] = (s * q[k] + (q[k - 1] if k else 0) + 2 * cube) / ((k + 1) * (k + 2))
    return q[:terms], square[:terms]


@cache
def _hastings_mcleod() -> tuple[Floats, Floats]:
    """q and q' at the nodes.

    Above 8, q is Ai to rounding. From there the equation is followed leftwards to -7, where its
    growing error meets the shrinking one of the expansion about minus infinity.
    """
    value, slope = np.empty((2, len(_NODES)))
    left, right = np.searchsorted(_NODES, [-7, 8])
    value[right:], slope[right:] = airy(_NODES[right:])[:2]
    stride = round(0.25 / _STEP)
    offsets = -_STEP * np.arange(stride, 0, -1)
    for node in range(right, left, -stride):
        q, _ = _taylor(_NODES[node], value[node], slope[node], terms=20)
        value[node - stride : node] = polynomial.polyval(offsets, q)
        slope[node - stride : node] = polynomial.polyval(offsets, polynomial.polyder(q))
    s, powers = _NODES[:left, None], 3.0 * np.arange(4)
    expansion = np.sqrt(-s / 2) * np.array([1, 1 / 8, -73 / 128, 10657 / 1024]) / s**powers
    value[:left] = expansion.sum(axis=1)
    slope[:left] = (expansion * (0.5 - powers) / s).sum(axis=1)
    return value, slope
