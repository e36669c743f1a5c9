"""Values, functions and densities that have no special property but those declared."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from mdlsym.numeric.forward.values import (
    Multiple,
    Value,
    conjugate,
    is_plain,
    settled,
    shape,
    transpose,
)

_RANGES = {"small": (0.5, 0.35), "large": (2.4, 1.1), "signed": (0.0, 2.0)}
_HERMITIAN = {"hermitian", "symmetric", "positive definite", "positive semidefinite"}


@lru_cache(20_000)
def uniform(seed: int, key: str, *size: int) -> Value:
    """Return the same numbers between 0 and 1 for the same seed and key."""
    return np.random.default_rng([seed, crc32(key.encode())]).random(size or None)


def wave(seed: int, name: str, args: Sequence[Value], size: tuple[int, int] = (1, 1)) -> Value:
    """Return a smooth function of the arguments, with entries between -1 and 1."""
    return (_remembered if all(map(is_plain, args)) else _wave)(seed, name, tuple(args), size)


def _wave(seed: int, name: str, args: tuple[Value, ...], size: tuple[int, int]) -> Value:
    cells = (1, *size) if size != (1, 1) else ()
    phase = 2 * np.pi * uniform(seed, name, *cells)
    for k, arg in enumerate(args):
        phase = phase + (0.6 + uniform(seed, f"{name}/{k}", *cells)) * _feature(seed, arg)
    return np.sin(phase)


_remembered = lru_cache(20_000)(_wave)


def _feature(seed: int, value: Value) -> Value:
    value = value.scale if isinstance(value, Multiple) else value
    if shape(value) != (1, 1):
        value = settled((value * uniform(seed, "", *shape(value))).sum((-2, -1), keepdims=True))
    if is_plain(value) and not np.isfinite(value):
        return 17.0 * np.sign(value.real)
    return value.real + 0.7 * value.imag


def ranged(unit: Value, values: str, ends: tuple[float, float] = (-np.inf, np.inf)) -> Value:
    """Map the interval from -1 to 1 into a range of values, or between the ends if it is not."""
    if values == "wide":
        low, high, spread = max(ends[0], 0.0), ends[1], 1000.0**unit
        if low < high:
            return low + spread if np.isinf(high) else low + (high - low) * spread / (1 + spread)
    (middle, radius), (low, high) = _RANGES.get(values, _RANGES["small"]), ends
    if low >= middle + radius or high <= middle - radius:
        low, high = (high - 2, high) if np.isinf(low) else (low, min(high, low + 2))
        return (low + high) / 2 + 0.4 * (high - low) * unit
    low, high = max(low, middle - radius), min(high, middle + radius)
    return (low + high) / 2 + 0.49 * (high - low) * unit


def with_properties(array: Value, words: frozenset[str], values: str) -> Value:
    """Make a matrix of entries between -1 and 1 well conditioned, and of its declared kind."""
    rows, columns = shape(array)
    if rows != columns:
        return 0.5 * array + np.eye(rows, columns)
    if words & {"unitary", "orthogonal"}:
        return np.linalg.qr(array)[0]
    if "idempotent" in words:
        basis = np.linalg.qr(array)[0][..., :-1]
        return basis @ conjugate(transpose(basis))
    if "skew" in words:
        return array - transpose(array)
    if "diagonal" in words:
        array = array * np.eye(rows)
    if words & _HERMITIAN:
        array = (array + conjugate(transpose(array))) / 2
    is_free = values == "signed" and not any(word.startswith("positive") for word in words)
    if (
        values == "wide" and words & _HERMITIAN
    ):  # a positive definite matrix, with a spectrum over four decades
        scales, axes = np.linalg.eigh(array + conjugate(transpose(array)))
        return (axes * 100.0 ** np.tanh(scales)[..., None, :]) @ conjugate(transpose(axes))
    return array if is_free else 0.3 * array + 1.3 * np.eye(rows)
