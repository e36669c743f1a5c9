"""The arithmetic of values whose shapes are known only when they are computed.

A value is a scalar, a multiple of an identity of any size, or an array whose last two axes are rows
and columns. The axis before those runs over trials, and any earlier ones over quadrature nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

Value = Any
"""A NumPy scalar or array, or a `Multiple`."""

WORST_CONDITION = 1e6


class NoValue(Exception):
    """There is no usable value at this point, though there may be at another."""


class Unevaluable(Exception):
    """This cannot be evaluated in this setting, at any point."""


class Mismatch(Unevaluable):
    """The shapes of these operands do not fit."""


@dataclass(frozen=True)
class Multiple:
    scale: Value


def shape(value: Value) -> tuple[int, int]:
    if isinstance(value, np.ndarray) and value.ndim:
        return value.shape[-2], value.shape[-1]
    return 1, 1


def is_scalar(value: Value) -> bool:
    return not isinstance(value, Multiple) and shape(value) == (1, 1)


def is_plain(value: Value) -> bool:
    """Tell one number from an array of them."""
    return not isinstance(value, np.ndarray | Multiple)


def is_zero(value: Value) -> bool:
    return is_plain(value) and value == 0


def settled(value: Value) -> Value:
    """Take a lone number out of its array."""
    return value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value


def solid(value: Value, size: int) -> Value:
    """Give an identity a size."""
    return settled(value.scale * np.eye(size)[None]) if isinstance(value, Multiple) else value


def as_array(value: Value) -> Value:
    return np.reshape(value, (1, 1, 1)) if is_plain(value) else value


def directions(point: Value) -> list[Value]:
    """Return a unit step in the real part of each entry, and in any imaginary part."""
    units = [*np.eye(np.size(point)).reshape(-1, *np.shape(point))]
    return units + [1j * unit for unit in units if np.iscomplexobj(point)]


def whole(value: Value) -> int:
    if not is_plain(value) or not np.isfinite(value) or abs(value - round(value.real)) > 1e-9:
        raise Unevaluable("a count is not a whole number")
    return int(np.rint(value.real))


def alike(values: Sequence[Value]) -> list[Value]:
    """Give identities and zeros the shape of the others, which must have one shape."""
    shapes = {shape(v) for v in values if not (isinstance(v, Multiple) or is_zero(v))}
    if len(shapes) > 1:
        raise Mismatch(*sorted(shapes))
    rows, columns = shapes.pop() if shapes else (1, 1)
    if rows != columns and any(isinstance(value, Multiple) for value in values):
        raise Mismatch((rows, columns), (rows, rows))
    return [solid(value, rows) for value in values]


def total(terms: Sequence[Value]) -> Value:
    if all(map(is_plain, terms)):
        return sum(terms)
    if all(isinstance(term, Multiple) for term in terms):
        return Multiple(sum(term.scale for term in terms))
    return reduce(np.add, alike(terms))


def product(factors: Sequence[Value]) -> Value:
    """Multiply in order. A run from a row to a column is a scalar factor of the rest."""
    scale, arrays, is_identity = 1.0, list[Value](), False
    for factor in factors:
        if isinstance(factor, Multiple):
            scale, is_identity = scale * factor.scale, True
        elif is_scalar(factor):
            scale = scale * factor
        else:
            arrays.append(factor)
            rows = [k for k, array in enumerate(arrays) if array.shape[-2] == 1]
            if factor.shape[-1] == 1 and rows:
                scale = scale * settled(reduce(_matmul, arrays[rows[-1] :]))
                del arrays[rows[-1] :]
    if arrays:
        return scale * reduce(_matmul, arrays)
    return Multiple(scale) if is_identity else scale


def _matmul(left: Value, right: Value) -> Value:
    if left.shape[-1] != right.shape[-2]:
        raise Mismatch(shape(left), shape(right))
    return left * right if left.shape[-1] == 1 else left @ right


def square(value: Value) -> Value:
    if shape(value)[0] != shape(value)[1]:
        raise Mismatch(shape(value), shape(value)[::-1])
    return as_array(value)


def transpose(value: Value) -> Value:
    return value.swapaxes(-1, -2) if isinstance(value, np.ndarray) else value


def conjugate(value: Value) -> Value:
    return Multiple(np.conj(value.scale)) if isinstance(value, Multiple) else np.conj(value)


def power(base: Value, exponent: Value) -> Value:
    if not is_scalar(exponent):
        raise Mismatch(shape(exponent), (1, 1))
    exponent = exponent * 1.0  # it may be a truth value
    if isinstance(base, Multiple):
        return Multiple(power(base.scale, exponent))
    integral = is_plain(exponent) and abs(exponent) < 99 and exponent == round(exponent.real)
    if is_scalar(base):
        is_real = integral or not np.any(np.real(base) < 0)
        return np.power(base * (1.0 if is_real else 1 + 0j), exponent)
    if not np.isfinite(base).all():
        raise NoValue("a matrix is not finite")
    if np.real(exponent).min() < 0 and np.linalg.cond(square(base)).max() > WORST_CONDITION:
        raise NoValue("a matrix is singular")
    if integral:
        return np.linalg.matrix_power(square(base), round(exponent.real))
    return of_matrix(lambda values: np.power(values + 0j, exponent), base)


def of_matrix(function: Any, matrix: Value) -> Value:
    values, vectors = np.linalg.eig(square(matrix))
    return (vectors * function(values[..., None, :])) @ np.linalg.inv(vectors)


def gap(left: Value, right: Value) -> float:
    """Return the relative distance. Between two sides lost in rounding there is none."""
    if isinstance(left, Multiple) and isinstance(right, Multiple):
        left, right = left.scale, right.scale
    floor = float(is_zero(left) or is_zero(right))
    left, right = alike([left, right])
    size = np.abs(left).max() + np.abs(right).max() + floor
    if not 1e-11 < size < 1e250:
        raise NoValue("the sides are too small or too large to compare")
    return float(np.abs(left - right).max() / size)
