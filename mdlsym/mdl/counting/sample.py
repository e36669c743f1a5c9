"""Reduce a recording, or a covariance, to what counting needs. A recording is read in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import Floats, numbers, precision
from mdlsym.errors import InputError
from mdlsym.mdl.estimate import unit_scale

Matrix = NDArray[Any]

BLOCK = 2**17  # entries
EXCERPT = 2**14  # snapshots, and at most 8 blocks
EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Sample:
    """A sample covariance, as F Fᴴ: its factor resolves twice the range in dB that it would."""

    factor: Matrix
    freedom: int  # the snapshots, less one if the means were removed
    zero: float  # a variance that the arithmetic cannot tell from 0
    rounding: float  # the variance that rounding the stored numbers may have added
    excerpt: Matrix | None = None  # consecutive snapshots, centred
    means: Matrix | None = None

    @property
    def real(self) -> bool:
        return not np.iscomplexobj(self.factor)

    @property
    def powers(self) -> Floats:
        return np.asarray(np.sum(np.abs(self.factor) ** 2, axis=1))

    def mapped(self, rows: Matrix) -> "Sample":
        """The sample of ``rows @ data``."""
        excerpt = None if self.excerpt is None else rows @ self.excerpt
        return replace(self, factor=rows @ self.factor, excerpt=excerpt, means=None)


def is_covariance(matrix: Matrix) -> bool:
    """Whether a matrix is Hermitian, to the four digits that a short format keeps."""
    if matrix.shape[0] != matrix.shape[1]:
        return False
    scaled = unit_scale(numbers(matrix, "data"), axes=(0, 1))
    return bool(np.abs(scaled - scaled.conj().T).max() < 1e-4 * np.abs(scaled).max())


def repeats(matrix: Matrix) -> dict[int, int]:
    """For each row that equals an earlier one, the first of those."""
    alike: dict[bytes, list[int]] = {}
    found = {}
    for index, row in enumerate(matrix):
        earlier = alike.setdefault(row[:: 1 + len(row) // 256].tobytes(), [])
        first = next((other for other in earlier if np.array_equal(row, matrix[other])), None)
        if first is None:
            earlier.append(index)
        else:
            found[index] = first
    return found


def from_snapshots(data: Matrix, sensors: list[int], name: str = "data") -> Sample:
    """The centred sample of some rows of a sensors x snapshots matrix, in units of its peak."""
    count, peak, real = data.shape[1], 0.0, True
    for block in _blocks(data, sensors, name):
        peak = max(peak, np.abs(block.view(float)).max())
        real = real and not np.any(block.imag)

    def scaled(block: Matrix) -> Matrix:
        block = (block.view(float) / (peak or 1)).view(block.dtype)
        return np.asarray(block.real if real else block)

    # In the QR decomposition, a first column of ones takes up the means.
    triangle: Matrix = np.empty((0, len(sensors) + 1))
    for block in _blocks(data, sensors, name):
        rows = np.column_stack([np.ones(block.shape[1]), scaled(block).T])
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, rows]), mode="r"))
    means = triangle[0, 1:] / triangle[0, 0]

    length = min(count, EXCERPT, max(8 * BLOCK // len(sensors), 1024))
    middle = data[:, (count - length) // 2 :][:, :length]
    excerpt = scaled(np.ascontiguousarray(numbers(middle[sensors], name)))
    rounding = (1 if real else 2) * _step(excerpt) ** 2 / 12
    factor = triangle[1:, 1:].T / np.sqrt(count - 1)
    zero = 16 * len(sensors) * np.log1p(count) * EPSILON**2
    return Sample(factor, count - 1, zero, rounding, excerpt - means[:, None], means)


def from_covariance(covariance: Matrix, sensors: list[int], snapshots: int) -> Sample:
    """The sample behind some rows and columns of a covariance."""
    matrix = unit_scale(numbers(covariance[np.ix_(sensors, sensors)], "data"), axes=(0, 1))
    values, vectors = np.linalg.eigh(matrix if np.any(matrix.imag) else matrix.real)
    if values[0] < -1e-3 * values[-1]:
        raise InputError("the matrix has a negative eigenvalue, so it is not a covariance")
    zero = max(len(sensors), 8) * EPSILON * values[-1]
    rounding = max(-values[0], precision(covariance))
    factor = (vectors * np.sqrt(np.maximum(values, max(zero, -values[0]))))[:, -snapshots:]
    return Sample(factor, snapshots, 2 * zero, rounding)


def _blocks(data: Matrix, sensors: list[int], name: str) -> Iterator[Matrix]:
    width = max(BLOCK // len(sensors), 4 * len(sensors))
    for start in range(0, data.shape[1], width):
        yield np.ascontiguousarray(numbers(data[sensors, start : start + width], name))


def _step(values: Matrix) -> float:
    """The step that numbers of at most 1 were rounded to: the least gap between the larger ones.

    Unless some of them are equal, that gap is only a bound, and a loose one if they are few.
    """
    sizes = np.sort(np.abs(np.ascontiguousarray(values[:, :2048]).view(float)), axis=None)
    steps = []
    for share in (4, 32):  # with so many significant digits, the step grows with the size
        gaps = np.diff(sizes[-len(sizes) // share :])
        least = gaps[gaps > 1e-14].min(initial=1)
        steps.append(least if np.any(gaps <= 1e-14) and least < 1 else min(least, 1e-3 / share))
    return float(max(steps))
