"""Read a table of numbers from text. Its first lines show the layout, and NumPy parses the rest.

`numpy.loadtxt` streams, takes complex numbers, and is as quick with a long row for each sensor as
with a column. Data-frame libraries are not.
"""

import cmath
import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from io import BufferedReader, FileIO, TextIOWrapper
from itertools import chain
from pathlib import Path

import numpy as np
from bs4.dammit import UnicodeDammit

from mdlsym.errors import InputError
from mdlsym.mdl.counting.count import MOST_SENSORS
from mdlsym.mdl.recording.roles import complex_pairs
from mdlsym.mdl.recording.table import SUMMARY, Axis, Table, listing

LARGEST_TEXT = 4_000_000_000
HEAD_LINES, LONG_LINE = 500, 100_000
SEPARATORS = (";", "\t", "|", ",", None)  # None is any run of spaces

_REAL = r"(?:(?:\d[\d.,]*|[.,]\d+)(?:e[-+−]?\d+)?|nan|inf)"
_NUMBER = re.compile(rf"\(?[-+−]?{_REAL}(?:[ij]| ?[-+−]-? ?{_REAL}[ij])?\)?", re.I)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_SPACED_COMPLEX = re.compile(r"(?<=\d) ([-+]) +(?=[\d.])")  # MATLAB's 1 + 2i
_COMMENT = re.compile(r'\s*"?(%|```|#(?!DIV/0|N/A|VALUE|REF|NUM|NAME|NULL))+')
_WORD = re.compile(r"[a-df-hk-zA-DF-HK-Z]")  # a letter that no finite number has

Line = tuple[int, str]


def read_table(path: Path, wanted: str | None) -> Table:
    """Read the columns that hold numbers, or only the ``wanted`` ones."""
    try:
        if path.stat().st_size > LARGEST_TEXT:
            raise InputError(f"{path} is larger than the limit of {LARGEST_TEXT:,} bytes")
        with BufferedReader(FileIO(path), 2**16) as raw:
            start = raw.peek().rstrip(bytes(range(128, 256)))  # which may be half a character
            found = UnicodeDammit(start, user_encodings=["utf-8", "cp1252", "latin-1"])
            with TextIOWrapper(raw, found.original_encoding, errors="replace") as file:
                return _Reader(path).read(_lines(file), wanted)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except csv.Error as error:
        raise InputError(f"cannot read {path} as a table: {error}") from None


def _lines(file: Iterable[str]) -> Iterator[Line]:
    """The numbered lines that hold anything."""
    for number, line in enumerate(file, 1):
        if not line.isascii():
            line = unicodedata.normalize("NFKC", line).replace("\ufeff", "")
        if " + " in line or " - " in line:
            line = _SPACED_COMPLEX.sub(r"\1", line)
        if line.strip(' \t\n,;|"'):
            yield number, line.rstrip("\n")


def _cells(line: str, separator: str | None) -> list[str]:
    line = line if separator else line.strip().replace("\t", " ")
    split = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    cells = [cell.strip() for cell in split]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numeric(cells: list[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]


def _number(cell: str) -> complex:
    value: complex
    try:
        value = float(cell)
    except ValueError:
        plain = cell.lower().replace("−", "-").replace(",", ".").replace("+-", "-").strip(' "')
        if plain.startswith("(") and not plain.endswith(("i)", "j)")):
            raise InputError("may mean a negative number: write its sign") from None
        value = complex(plain.replace("i", "j"))
    if not cmath.isfinite(value):
        raise ValueError(cell)
    return value if value.imag else value.real


def _grouped_number(cell: str) -> complex:
    return _number(cell.replace(",", "") if _GROUPED.fullmatch(cell.strip(' "')) else cell)


@dataclass
class _Reader:
    path: Path
    separator: str | None = None
    typical: int = 0  # the numbers in a row
    width: int = 0  # the cells in a row
    label: int | None = None  # the column that names the rows
    header: list[str] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    current: Line = (0, "")
    convert: Callable[[str], complex] = _number

    def read(self, lines: Iterator[Line], wanted: str | None) -> Table:
        head, size = [], 0
        for line in lines:
            head.append(line)
            size += min(len(line[1]), LONG_LINE)
            if len(head) == HEAD_LINES or size >= 3 * LONG_LINE:
                break
        start = self._find_body(head)
        numeric, texts, is_complex = self._survey(head[start:])
        self.header = self._find_header(head[:start])
        names = {index + 1: name for index, name in enumerate(self.header) if name}
        notes = []
        if wanted is not None:
            numeric = sorted(Axis("column", range(1, self.width + 1), names).select(wanted))
        elif others := sorted(
            {*texts, *(place - 1 for place in names), *range(numeric[0], numeric[-1])} - {*numeric}
        ):
            axis = Axis("column", [index + 1 for index in others], names)
            found = listing([axis.describe(index) for index in range(len(others))])
            notes.append(f"Left out what holds no numbers: {found}.")
        self.label = min(texts, default=None)
        try:
            values = np.loadtxt(
                self._body(chain(head[start:], lines)),
                complex if is_complex else float,
                comments=None,
                delimiter=self.separator,
                converters=self.convert,
                usecols=numeric,
                ndmin=2,
                quotechar='"',
            )
        except ValueError as error:
            raise self._fault(numeric, error) from None
        if self.skipped:
            notes.append(f"Left out {listing(self.skipped, 6)}.")
        rows = Axis("row", range(1, len(values) + 1), self.labels)
        columns = Axis("column", [index + 1 for index in numeric], names)
        return Table(values, rows, columns, tuple(notes))

    def _find_body(self, head: list[Line]) -> int:
        """Choose the separator that leaves the most text in numbers, and find the first row."""
        plain = [line for _, line in head if not _COMMENT.match(line)]
        late = [line[:2000] for line in plain[len(plain) // 2 :][:20]]

        def understood(separator: str | None) -> int:
            rows = [_cells(line, separator) for line in late if (separator or "") in line]
            numbers = "".join(cells[index] for cells in rows for index in _numeric(cells))
            return sum(map(str.isdigit, numbers))

        scores = {separator: understood(separator) for separator in SEPARATORS}
        best = max(scores.values())
        if not best:
            raise InputError(f"{self.path} holds no table of numbers")
        self.separator = next(mark for mark in SEPARATORS if scores[mark] >= 0.9 * best)
        samples = (self._split(line[:LONG_LINE]) for line in plain[-20:])
        counts = sorted(filter(None, (len(_numeric(cells)) for cells in samples)))
        self.typical = counts[len(counts) // 2] if counts else 1
        rows = [at for at, (_, line) in enumerate(head) if self._is_row(line)]
        if not rows:
            raise InputError(f"{self.path} holds no table of numbers")
        # Columns may be headed by their own numbers.
        cells = self._split(head[rows[0]][1][:LONG_LINE])[:1000]
        numbers = [cells[index] for index in _numeric(cells)]
        counting = [[str(first + step) for step in range(len(numbers))] for first in (0, 1)]
        is_header = len(rows) > 2 and len(cells) > 2 and len(numbers) > 1 and numbers in counting
        return rows[is_header]

    def _split(self, line: str) -> list[str]:
        return _cells(line, self.separator)

    def _is_row(self, line: str) -> bool:
        """Whether a line belongs to the table, even if it is faulty."""
        if _COMMENT.match(line):
            return False
        cells = self._split(line[:LONG_LINE])
        numbers = len(_numeric(cells))
        return 2 * numbers > self.typical or 0 < numbers == sum(map(bool, cells))

    def _survey(self, body: list[Line]) -> tuple[list[int], set[int], bool]:
        """The columns that hold numbers, those that hold only text, and whether any is complex."""
        numeric: set[int] = set()
        filled: set[int] = set()
        commas, is_complex = [], False
        for number, line in body:
            if self._is_row(line) and not any(map(SUMMARY.fullmatch, cells := self._split(line))):
                found = _numeric(cells)
                numeric.update(found)
                filled.update(index for index, cell in enumerate(cells) if cell)
                commas += [(number, cells[index]) for index in found if "," in cells[index]][:99]
                is_complex |= any(cells[index].rstrip(")")[-1] in "ijIJ" for index in found)
                if len(line) > 3 * LONG_LINE:
                    break
        if not numeric:
            raise InputError(f"{self.path} holds no table of numbers")
        is_grouped = bool(commas) and all(_GROUPED.fullmatch(cell) for _, cell in commas)
        if is_grouped and any("." in cell for _, cell in commas):  # as in 1,333.20
            self.convert = _grouped_number
        elif is_grouped:
            raise InputError(
                f"{self.path}, line {commas[0][0]}: the comma in {commas[0][1]!r} may mark "
                "decimals or thousands. Save the file with decimal points and no grouping"
            )
        self.width = max(filled) + 1
        return sorted(numeric), filled - numeric, is_complex

    def _find_header(self, above: list[Line]) -> list[str]:
        """Of the lines that have a cell for each column, the one that tells them apart best."""
        fitting, stray = [], []
        for number, line in above[-10:]:
            text = _COMMENT.sub("", line, count=1) if _COMMENT.match(line) else line
            splits = [_cells(text, mark) for mark in (self.separator, *SEPARATORS)]
            # R leaves out the cell above the row labels.
            short = [["", *splits[0]]] if number == above[-1][0] and self.width > 2 else []
            cells = next((cells for cells in splits + short if len(cells) == self.width), None)
            if cells is None and len(splits[0]) > self.width > 1 and self.separator:
                cells = splits[0][: self.width]  # the last columns are empty
            if cells and (text is line or not _numeric(cells)):
                fitting.append(cells)
            elif any(len(complex_pairs(cells)) > 1 for cells in splits):
                stray.append(number)
        if len(fitting) > 1:  # a name may take two lines, as with ant1 above I and Q
            fitting.append([" ".join(parts).strip() for parts in zip(*fitting[-2:], strict=True)])
        header = max(fitting, key=_naming, default=[])
        if stray and not complex_pairs(header):
            raise InputError(
                f"{self.path}, line {stray[0]}: this names I and Q columns, but not one name for "
                f"each of the {self.width} columns. Mend it, or remove it and give --iq"
            )
        return header

    def _body(self, lines: Iterable[Line]) -> Iterator[str]:
        """The rows, without the comments, totals and remarks among them."""
        count = 0
        for self.current in lines:
            number, line = self.current
            if _COMMENT.match(line):
                continue
            is_long = (
                line.count(self.separator) if self.separator else len(line.split()) - 1
            ) >= self.width
            label = self.label if count < MOST_SENSORS else None
            if is_long or label is not None or _WORD.search(line):
                cells = self._split(line)
                if cells == self.header:
                    continue
                is_remark = sum(map(bool, cells)) < self.typical and not self._is_row(line)
                if is_remark or any(map(SUMMARY.fullmatch, cells)):
                    self.skipped.append(f"line {number} ({next(filter(None, cells))[:30]})")
                    continue
                if _numeric(cells[self.width :]):
                    raise InputError(
                        f"it has {len(cells)} cells, but the rows above have {self.width}"
                    )
                if label is not None and label < len(cells):
                    self.labels[count + 1] = cells[label]
            count += 1
            yield line

    def _fault(self, columns: list[int], error: ValueError) -> InputError:
        """Name the cell at which parsing stopped."""
        number, line = self.current
        cells = self._split(line)
        for index in [] if isinstance(error, InputError) else columns:
            cell = cells[index] if index < len(cells) else ""
            try:
                self.convert(cell)
            except ValueError as cause:
                fault = str(cause) if isinstance(cause, InputError) else "is not a finite number"
                fault = f"{cell[:40]!r} {fault}" if cell else "a value is missing"
                return InputError(
                    f"{self.path}, line {number}: {fault} (column {index + 1}). "
                    "If that is no sensor, name the sensors with --columns"
                )
        return InputError(f"{self.path}, line {number}: {error}")


def _naming(cells: list[str]) -> tuple[int, int, int]:
    """How well cells serve as names. Units repeat, and are often in brackets."""
    bracketed = sum(cell.startswith(("(", "[")) for cell in cells)
    return len(complex_pairs(cells)), len(set(cells)), -bracketed
