"""The methods that follow from a law's density, tails and moments.

They carry the names that scipy.stats uses. Its own base class cannot hold an atom, and spends
longer on its arguments than these laws do on their values.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mdlsym.arguments import Floats, generator, integer, reals, sample_shape
from mdlsym.errors import InputError

_CHUNK = 2**13  # points whose temporaries stay in the processor's cache


class Distribution(ABC):
    """A law on the real line. Methods take arrays, and give NaN for NaN or a bad probability."""

    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The ends of the support."""

    @abstractmethod
    def _density(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _tail(self, x: Floats, upper: bool) -> Floats:
        """P(X > x) or P(X <= x), each to full relative accuracy."""

    @abstractmethod
    def _quantile(self, below: Floats, above: Floats) -> Floats:
        """The point with these positive probabilities on its two sides; the smaller is exact."""

    @abstractmethod
    def _moment(self, order: int) -> float: ...

    @abstractmethod
    def _shape(self) -> tuple[float, float, float, float]:
        """Mean, variance, skewness and excess kurtosis."""

    def pdf(self, x: ArrayLike) -> Floats:
        """The density."""
        return _apply(self._density, x)

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x)."""
        return _apply(partial(self._tail, upper=False), x)

    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x), accurate also where 1 - cdf would round to 0."""
        return _apply(partial(self._tail, upper=True), x)

    def logpdf(self, x: ArrayLike) -> Floats:
        """The logarithm of `pdf`."""
        return _log(self.pdf(x))

    def logcdf(self, x: ArrayLike) -> Floats:
        """The logarithm of `cdf`."""
        return _log_tail(self.cdf(x), self.sf(x))

    def logsf(self, x: ArrayLike) -> Floats:
        """The logarithm of `sf`."""
        return _log_tail(self.sf(x), self.cdf(x))

    def ppf(self, q: ArrayLike) -> Floats:
        """The inverse of `cdf`."""
        return _apply(lambda p: self._invert(p, 1 - p), q)

    def isf(self, q: ArrayLike) -> Floats:
        """The inverse of `sf`."""
        return _apply(lambda p: self._invert(1 - p, p), q)

    def _invert(self, below: Floats, above: Floats) -> Floats:
        points = np.select([below == 0, above == 0], self.support(), np.nan)
        inside = (below > 0) & (above > 0)
        points[inside] = self._quantile(below[inside], above[inside])
        return points

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        """The interval that holds this probability, with equal tails."""
        tail = (1 - reals(confidence, "confidence", at_least=0, at_most=1)) / 2
        return self.ppf(tail), self.isf(tail)

    def rvs(
        self,
        size: int | tuple[int, ...] | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> Floats:
        """Random values."""
        shape = () if size is None else sample_shape(size)
        return self.ppf(generator(random_state, "random_state").random(shape))

    def moment(self, order: int) -> float:
        """The mean of X to this power."""
        return self._moment(integer(order, "order", at_least=0, at_most=100))

    def stats(self, moments: str = "mv") -> float | tuple[float, ...]:
        """Those of mean, variance, skewness and excess kurtosis that "mvsk" letters ask for."""
        if not moments or set(moments) - set("mvsk"):
            raise InputError(f"moments must be letters of 'mvsk', not {moments!r}")
        found = [value for key, value in zip("mvsk", self._shape(), strict=True) if key in moments]
        return tuple(found) if len(found) > 1 else found[0]

    def mean(self) -> float:
        """The mean."""
        return self._shape()[0]

    def var(self) -> float:
        """The variance."""
        return self._shape()[1]

    def std(self) -> float:
        """The standard deviation."""
        return float(np.sqrt(self.var()))

    def median(self) -> float:
        """The median."""
        return float(self.ppf(0.5))


def _apply(function: Callable[[Floats], Floats], argument: ArrayLike) -> Floats:
    """Evaluate piece by piece, passing NaN through."""
    given = np.asarray(argument)
    if given.dtype.kind not in "iuf":
        raise InputError(f"a distribution takes real numbers, not {argument!r:.60}")
    values = given.astype(float, order="C")
    flat = values.reshape(-1)
    for start in range(0, flat.size, _CHUNK):
        piece = flat[start : start + _CHUNK]
        missing = np.isnan(piece)
        known = ~missing if missing.any() else slice(None)
        piece[known] = function(piece[known])
    return values[()]


def _log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _log_tail(tail: Floats, rest: Floats) -> Floats:
    """Near 1, the opposite tail holds the digits."""
    return np.where(tail < rest, _log(tail), np.log1p(-np.minimum(rest, 0.5)))[()]
