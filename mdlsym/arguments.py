"""Check the numeric runtime's arguments at the door. Each error names the argument."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdlsym.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def numeric_array(value: ArrayLike, name: str) -> NDArray[Any]:
    """Return an array of numbers in the type that it has, without a copy."""
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries: fill or remove them")
    try:
        given = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} must be a rectangular array of numbers") from None
    if given.dtype.kind not in "iufc":
        raise InputError(f"{name} must hold numbers, not {value!r:.60}")
    return given


def numbers(value: ArrayLike, name: str) -> NDArray[Any]:
    """Return a finite array: complex128 if ``value`` is complex, else float64."""
    given = numeric_array(value, name)
    array = given.astype(np.complex128 if given.dtype.kind == "c" else np.float64, copy=False)
    require(np.isfinite(array), array, f"{name} must be finite")
    return array


def precision(value: ArrayLike) -> float:
    """Return the relative rounding of numbers as they were given, which `numbers` forgets."""
    is_single = np.asarray(value).dtype in (np.float16, np.float32, np.complex64)
    return float(np.finfo(np.float32 if is_single else np.float64).eps)


def reals(
    value: ArrayLike,
    name: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> Floats:
    """Return a finite float64 array whose entries keep the given bounds."""
    array = numbers(value, name)
    if array.dtype.kind == "c":
        require(array.imag == 0, array, f"{name} must be real")
        array = np.asarray(array.real)
    for bound, holds, words in (
        (above, np.greater, "above"),
        (at_least, np.greater_equal, "at least"),
        (below, np.less, "below"),
        (at_most, np.less_equal, "at most"),
    ):
        if bound is not None:
            require(holds(array, bound), array, f"{name} must be {words} {bound}")
    return array


def integers(value: ArrayLike, name: str, *, at_least: int = 1, at_most: int = 2**53) -> Integers:
    """Return an int64 array. Whole floats, such as 1e6, are accepted."""
    array = reals(value, name, at_least=at_least, at_most=at_most)
    require(array == np.rint(array), array, f"{name} must be a whole number")
    return array.astype(np.int64)


def integer(value: ArrayLike, name: str, *, at_least: int = 1, at_most: int = 2**53) -> int:
    """Return one whole number."""
    array = integers(value, name, at_least=at_least, at_most=at_most)
    if array.ndim:
        raise InputError(f"{name} must be a single number, not an array of shape {array.shape}")
    return int(array)


def sample_shape(size: ArrayLike) -> tuple[int, ...]:
    """Return the shape that a sampler's ``size`` asks for."""
    return tuple(integers(size, "size", at_least=0).ravel().tolist())


def generator(seed: int | np.random.Generator | None, name: str) -> np.random.Generator:
    """Return the random generator for a seed."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        rule = "must be a whole number >= 0 or a Generator"
        raise InputError(f"{name} {rule}, not {seed!r}") from None


def choice(value: object, name: str, options: Collection[str]) -> str:
    """Return ``value`` if it is one of the options."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def common_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape to which the named shapes broadcast."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listing = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise InputError(f"these shapes do not broadcast together: {listing}") from None


def require(holds: ArrayLike, values: ArrayLike, rule: str) -> None:
    """Raise InputError with the rule and the first value that breaks it."""
    if not np.all(holds):
        holds, values = np.broadcast_arrays(holds, values)
        raise InputError(f"{rule}, but got {values[~holds].flat[0]:.12g}")
