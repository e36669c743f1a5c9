"""A file's numbers with the names of their rows and columns, and how users refer to those."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from numpy.typing import NDArray

from mdlsym.errors import InputError

SUMMARY = re.compile(
    r"(grand |sub-?)?(total|sum|mean|average|avg|median|min|max|std|stdev|rms|count)s?:?", re.I
)


@dataclass(frozen=True)
class Axis:
    """The rows or the columns: each one's place in the file, from 1, and any names by place."""

    kind: str
    places: Sequence[int]
    names: dict[int, str] = field(default_factory=dict)

    def name(self, index: int) -> str:
        return self.names.get(self.places[index], "")

    def describe(self, index: int) -> str:
        name = self.name(index)
        return f"{self.kind} {self.places[index]}" + (f" ({name[:40]})" if name else "")

    def select(self, wanted: str) -> list[int]:
        """The indices that a list such as ``ch*,ref`` or ``2-9`` names, in its order."""
        items = [item.strip() for item in wanted.split(",")]
        return list(dict.fromkeys(index for item in items for index in self._matching(item)))

    def _matching(self, item: str) -> list[int]:
        names = [self.name(index) for index in range(len(self.places))]
        found = [index for index, name in enumerate(names) if item and name == item] or [
            index
            for index, name in enumerate(names)
            if item and (name.lower() == item.lower() or fnmatchcase(name.lower(), item.lower()))
        ]
        if not found and (span := re.fullmatch(r"(\d{1,9})(?:[-:](\d{1,9}))?", item)):
            first, last = int(span[1]), int(span[2] or span[1])
            if first in self.places and last in self.places:
                found = [index for index, place in enumerate(self.places) if first <= place <= last]
        if not found:
            choices = listing([self.describe(index) for index in range(len(self.places))])
            raise InputError(f"--{self.kind}s: {item!r} is none of {choices}")
        return found


@dataclass(frozen=True)
class Table:
    values: NDArray[Any]
    rows: Axis
    columns: Axis
    notes: tuple[str, ...] = ()


def unnamed(values: NDArray[Any], notes: tuple[str, ...] = ()) -> Table:
    rows, columns = (range(1, size + 1) for size in values.shape)
    return Table(values, Axis("row", rows), Axis("column", columns), notes)


def listing(items: Sequence[str], most: int = 12) -> str:
    return ", ".join(items if len(items) <= most else [*items[: most - 2], "…", items[-1]])
