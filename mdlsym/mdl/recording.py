"""Read a matrix of real or complex numbers from a NumPy, MATLAB or text file."""

import cmath
import csv
import re
import unicodedata
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlsym.arguments import numbers
from mdlsym.errors import InputError
from mdlsym.files import read_text

LARGEST_TEXT = 500_000_000
_NUMBER_START = re.compile(r"[-+(.,]*\d|[-+(]*(nan|inf)\b", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")
_REAL, _IMAGINARY = {"i", "re", "real"}, {"q", "im", "imag", "imaginary"}
_MANY = 20  # snapshots: noise does not rise this often in a row

Row = tuple[int, list[str]]  # a line's number and its cells


def read_matrix(path: Path, variable: str | None = None) -> NDArray[Any]:
    """Return the file's finite, two-dimensional array; a vector becomes one row."""
    if path.suffix.lower() in (".npy", ".npz", ".mat"):
        array = _choose(_read_arrays(path), variable, path)
    elif variable is None:
        array = _read_table(path)
    else:
        raise InputError(f"--variable is for .mat and .npz files, not {path}")
    matrix = np.atleast_2d(np.squeeze(array))
    if matrix.ndim > 2 or matrix.size == 0:
        raise InputError(f"{path} holds an array of shape {array.shape}, not a matrix")
    checked = numbers(matrix, f"the data in {path}")
    # Single precision is kept, since it decides what counts as singular.
    return matrix if matrix.dtype in (np.float32, np.complex64) else checked


def _read_arrays(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".mat":
                return dict(loadmat(file))  # type: ignore[arg-type]  # the stubs omit open files
            content = np.load(file, allow_pickle=False)
            return {path.stem: content} if isinstance(content, np.ndarray) else dict(content)
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB 7.3 file: save it again with -v7") from None
    except Exception as error:  # the readers raise many kinds on a damaged file
        cause = getattr(error, "strerror", None) or f"not a sound {path.suffix} file of numbers"
        raise InputError(f"cannot read {path}: {cause}") from None


def _choose(content: dict[str, Any], variable: str | None, path: Path) -> NDArray[Any]:
    """The named array, or else the only matrix, or else the only vector."""
    arrays = {
        name: value
        for name, value in content.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "iufc"
    }
    if not arrays:
        raise InputError(f"{path} holds no array of numbers")
    rank = max(np.squeeze(value).ndim for value in arrays.values())
    likely = [name for name, value in arrays.items() if np.squeeze(value).ndim >= min(rank, 2)]
    name = likely[0] if variable is None and len(likely) == 1 else variable
    if name not in arrays:
        listing = ", ".join(f"{name} {value.shape}" for name, value in arrays.items())
        raise InputError(f"choose one of the arrays in {path} with --variable: {listing}")
    return arrays[name]


def _read_table(path: Path) -> NDArray[Any]:
    """Read the numbers, without the titles, labels and indices around them."""
    rows = _cells(read_text(path, limit=LARGEST_TEXT), path)
    body = [index for index, (_, cells) in enumerate(rows) if not _is_text(cells)]
    if not body:
        raise InputError(f"{path} holds no table of numbers")
    header = rows[body[0] - 1][1] if body[0] else []
    rows = rows[body[0] : body[-1] + 1]
    # A header of column numbers has an empty corner, or none, above the row labels.
    if len(rows) > 2 and _counts([cell for cell in rows[0][1] if _NUMBER_START.match(cell)]):
        rows = rows[1:]
    rows = _without_labels(rows)
    commas = [(line, cell) for line, cells in rows for cell in cells if "," in cell]
    if commas and all(_GROUPED.fullmatch(cell) for _, cell in commas):
        raise InputError(
            f"{path}, line {commas[0][0]}: the comma in {commas[0][1]!r} may mark decimals or "
            "thousands. Save the file with decimal points and no grouping"
        )
    table = np.array([[_number(cell, line, path) for cell in cells] for line, cells in rows])
    if len(table) > 2 and table.shape[1] > 1 and _evenly_spaced(table[:, 0]):
        table = table[:, 1:]  # an index, or the time
    if not table.imag.any():
        table = table.real
    return _with_parts_joined(_without_clocks(table), header)


def _without_clocks(table: NDArray[Any]) -> NDArray[Any]:
    """Drop the series that only ever rise over many snapshots: counters and time stamps."""
    if table.shape[1] > len(table):
        return _without_clocks(table.T).T
    if len(table) < _MANY or len(table) == table.shape[1]:
        return table
    steps = np.diff(table.real, axis=0)
    rising = np.all(steps >= 0, axis=0) & steps.any(axis=0)
    return table if rising.all() else table[:, ~rising]


def _with_parts_joined(table: NDArray[Any], header: list[str]) -> NDArray[Any]:
    """Join columns that the header names as real and imaginary parts: I1, Q1 or re_a, im_a."""
    words = [set(re.findall("[a-z]+", name.lower())) for name in header]
    imaginary = np.array([bool(word & _IMAGINARY) for word in words if word & (_REAL | _IMAGINARY)])
    if not len(imaginary) == 2 * imaginary.sum() == table.shape[1]:
        return table
    return np.asarray(table[:, ~imaginary] + 1j * table[:, imaginary])


def _cells(text: str, path: Path) -> list[Row]:
    """Split the lines that hold anything, by the separator of the one with the most digits."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = re.sub(r"(?<=\d) ([-+]) +(?=[\d.])", r"\1", text)  # MATLAB's 1 + 2i
    lines = ["" if line.lstrip().startswith(("# ", "%")) else line for line in text.split("\n")]
    sample = max(lines[:200], key=lambda line: sum(map(line.count, "0123456789")))
    separator = next((mark for mark in ";\t|," if mark in sample.strip()), None)
    if separator is None:
        split = [[cell.strip('"') for cell in line.split()] for line in lines]
    else:
        try:
            split = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"cannot read {path} as a table: {error}") from None
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in enumerate(split, 1)]
    for _, cells in rows:
        while cells and not cells[-1]:
            cells.pop()
    rows = [row for row in rows if row[1]]
    margin = min((cells.index(next(filter(None, cells))) for _, cells in rows), default=0)
    return [(line, cells[margin:]) for line, cells in rows]


def _without_labels(rows: list[Row]) -> list[Row]:
    """Keep the columns that hold a number. Short rows get empty cells, which are refused later."""
    columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
    kept = [column for column in columns if any(map(_NUMBER_START.match, column))]
    return [(line, cells) for (line, _), *cells in zip(rows, *kept, strict=True)]


def _is_text(cells: list[str]) -> bool:
    """Whether a row is a title or header: at least half of it is words."""
    words = sum(bool(cell) and not _NUMBER_START.match(cell) for cell in cells)
    return 2 * words >= sum(map(bool, cells))


def _counts(cells: list[str]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(cells) > 1 and any(
        cells == [str(index) for index in range(first, first + len(cells))] for first in (0, 1)
    )


def _evenly_spaced(column: NDArray[Any]) -> bool:
    steps = np.diff(column)
    return bool(steps[0].real > 0 and np.allclose(steps, steps[0].real, rtol=1e-6, atol=0))


def _number(cell: str, line: int, path: Path) -> complex:
    try:
        value = complex(cell.lower().replace(",", ".").replace("i", "j").replace("+-", "-"))
    except ValueError:
        value = complex("nan")
    if not cmath.isfinite(value):
        found = f"{cell[:40]!r} is not a finite number" if cell else "a value is missing"
        raise InputError(f"{path}, line {line}: {found}")
    if cell[0] == "(" and cell[-2] not in "ijIJ":
        raise InputError(f"{path}, line {line}: {cell} may mean a negative number; write its sign")
    return value
