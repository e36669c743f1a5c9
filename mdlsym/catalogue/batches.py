"""Floating-point values for many trials at once, and the noise from which laws are drawn."""

from collections.abc import Callable, Sequence
from importlib import import_module
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlsym.catalogue.values import Unknown, Value, ball

Batch = NDArray[Any]
"""Values by trial, row and column. A scalar is 1 x 1, and a constant has one trial."""

MOST_DRAWS = 12_000_000
_COMPLEX = "a special function of complex numbers is not simulated"


def scipy(name: str) -> Callable[..., Batch]:
    """Return a function of ``scipy.special``, which is slow to load, without loading it yet."""

    def values(*args: Batch | float) -> Batch:
        function = getattr(import_module("scipy.special"), name)
        if isinstance(function, np.ufunc) and not _takes(function, args):
            raise Unknown(_COMPLEX)
        return np.asarray(function(*args))

    return values


def _takes(function: np.ufunc, args: Sequence[Batch | float]) -> bool:
    """Tell whether a function has a form that is complex in each argument that is."""
    places = [k for k, arg in enumerate(args) if np.iscomplexobj(arg)]
    return not places or any(all(form[k] in "FD" for k in places) for form in function.types)


def of_reals(function: Callable[..., Batch]) -> Callable[..., Batch]:
    """Refuse complex arguments, for a function that does not say which types it takes."""

    def values(*args: Batch) -> Batch:
        if any(map(np.iscomplexobj, args)):
            raise Unknown(_COMPLEX)
        return function(*args)

    return values


def continued(function: Callable[..., Batch]) -> Callable[..., Batch]:
    """Give complex values where a function of real numbers has no real ones."""

    def values(*args: Batch) -> Batch:
        with np.errstate(invalid="ignore"):
            found = function(*args)
        return function(*args[:-1], args[-1] + 0j) if np.isnan(found).any() else found

    return values


def one_by_one(function: Callable[..., Value]) -> Callable[..., Batch]:
    """Make a batch function of a ball function, for the few that SciPy lacks."""
    each = np.vectorize(lambda *args: complex(function(*map(ball, args))), otypes=[complex])
    return lambda *args: np.real_if_close(each(*(np.asarray(arg, complex) for arg in args)))


def adjoint(a: Batch) -> Batch:
    return a.conj().mT


def root(covariance: Batch) -> Batch:
    """Return a factor R of a positive semidefinite matrix R R^H, its largest column last."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(0))[:, None, :])


def whole(value: Batch) -> int:
    """Return a size or an index, which must be the same in each trial."""
    first = value.flat[0].real
    if first != round(first) or (value != first).any():
        raise Unknown("an index or size is not an integer")
    return int(first)


class Noise:
    """The source of ``count`` draws of one variable of this shape.

    With a ``stretch`` above 1, normal and Gamma draws are that much wider, for importance sampling,
    and ``log_weights`` holds the logarithm of each trial's weight.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        count: int,
        shape: tuple[int, int] = (1, 1),
        stretch: float = 1.0,
    ) -> None:
        self.rng, self.shape, self.stretch = rng, shape, stretch
        self.scalars = (count, 1, 1)
        self.log_weights = np.zeros(self.scalars)

    def normal(self, rows: int = 1, columns: int = 1) -> Batch:
        size = (len(self.log_weights), rows, columns)
        if prod(size) > MOST_DRAWS or min(size) < 1:
            raise Unknown("the matrices are too large to simulate")
        draws = self.rng.standard_normal(size)
        if self.stretch != 1:
            logs = np.log(self.stretch) - (self.stretch**2 - 1) * draws**2 / 2
            self.log_weights += logs.sum(axis=(1, 2), keepdims=True)
            draws *= self.stretch
        return draws

    def circular(self, rows: int = 1, columns: int = 1) -> Batch:
        return np.asarray((self.normal(rows, columns) + 1j * self.normal(rows, columns)) / 2**0.5)

    def gamma(self, shape: Batch | float) -> Batch:
        if np.median(shape) <= 0.02:
            raise Unknown("draws from so narrow a Gamma law underflow")
        draws = self.rng.gamma(shape, 1, self.scalars)
        self.log_weights += shape * np.log(self.stretch) - (self.stretch - 1) * draws
        return self.stretch * draws

    def sign(self) -> Batch:
        return self.rng.choice([-1.0, 1.0], self.scalars)
