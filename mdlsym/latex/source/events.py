"""What a document is read into: chains of passages, and the text between them."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Text:
    """What stands between displays.

    ``kind`` is ``prose``, ``where`` for a comment that declares, ``chapter``, ``section``,
    ``subsection`` or ``subsubsection`` with the title as text, or ``begin`` or ``end`` with the
    name of an environment such as ``theorem`` or ``proof``.
    """

    kind: str
    text: str
    file: str = ""
    line: int = 0
    cell: int | None = None
    title: str = ""
    """What stands in brackets after a ``begin``, such as ``Proof of Theorem 2``."""
    formulas: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    """Each inline formula of some prose, with its line."""


@dataclass(frozen=True)
class MacroUse:
    """An author's macro, which became ``source[start:end]``, and where it is defined."""

    name: str
    start: int
    end: int
    file: str
    line: int


@dataclass
class Passage:
    """The rows of a display that stand under one number."""

    source: str = ""
    """The formula with its macros expanded, for the parser."""
    quoted: str = ""
    """The author's own text."""
    number: str = ""
    key: str = ""
    """The name that ``\\label`` gives it."""
    number_is_sure: bool = True
    other_numbers: list[str] = field(default_factory=list)
    """The numbers of its later rows, where one formula runs over several numbered rows."""
    file: str = ""
    line: int = 0
    last_line: int = 0
    cell: int | None = None
    """In a notebook, the cell within which the lines are counted. The first is 1."""
    macros: list[MacroUse] = field(default_factory=list)
    fault: str = ""
    """Why this cannot be read, though it looks like a display."""
    continues: bool = False
    """Whether it holds further steps of the chain before it."""
    unsure: bool = False
    """Whether its rows could be joined in another way."""

    @property
    def latex(self) -> str:
        """The source without its marks of alignment."""
        return re.sub(r"(?<!\\)&", "", self.source) if r"\begin" not in self.source else self.source


@dataclass(frozen=True)
class Source:
    """A whole document. ``missing`` names the inputs that could not be read."""

    events: list[list[Passage] | Text]
    warnings: list[str]
    missing: list[str]
    name: str
    paths: list[str] = field(default_factory=list)
    """The files on disk that were read, which no output may overwrite."""
