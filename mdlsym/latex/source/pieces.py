"""Cut a file into pieces that know their place, and take TeX's arguments from a stream of them."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mdlsym.errors import InputError

MAX_PIECES = 3_000_000

WHERE, FAULT, REFERENCE = "\x01", "\x02", "\x03"
"""These begin a piece that is a declaration, a reason not to read, or a reference to a label."""
MARKS = re.compile("[\x01-\x04\ufeff]")

VERBATIM = r"[BL]?[vV]erbatim\*?|lstlisting|minted|filecontents\*?"
_LEXEME = re.compile(
    rf"(?P<opening>\\begin\{{(?P<verbatim>{VERBATIM})\}}).*?(?:\\end\{{(?P=verbatim)\}}|(?P<open>\Z))"
    r"|(?P<code>\\(?:verb\*?|lstinline)(?P<bar>[^A-Za-z\s{\[])[^\n]{0,500}?(?P=bar)"
    r"|\\(?:url|href|lstinline)\{[^{}\n]*\}|\\ExplSyntaxOn(?:[^\\]|\\(?!ExplSyntaxO))*+\\ExplSyntaxOff)"
    r"|(?P<comment>%[^\n]*(?:\n[ \t]*+(?!\n))?)|(?P<environment>\\(?:begin|end) *\{[\w*!@-]+\})"
    rf"|(?P<mark>{WHERE}[^{WHERE}]*{WHERE}|{FAULT}[^{FAULT}]*{FAULT})"
    r"|\\[A-Za-z@]+|\\.|#+[1-9]?|\n\s*|[^\\{}\[\]%#$\n\x01\x02]{1,300}|.",
    re.DOTALL,
)
_DECLARATION = re.compile(r"%+\s*where\s*:(.*)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class File:
    """A file or a notebook's cell. ``folder`` is where an import has it look for other files."""

    name: str
    text: str
    cell: int | None = None
    parent: "File | None" = None
    folder: str = ""
    is_style: bool = False

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1


@dataclass(frozen=True, eq=False, slots=True)
class Use:
    """One call of an author's macro, made within the expansion of ``outer``."""

    name: str
    definition: "Piece"
    outer: "Use | None"


class Piece(NamedTuple):
    """A command, a bracket or a run of text, and the part of a file that it stands for.

    ``age`` counts the expansions that made it.
    """

    text: str
    file: File
    start: int
    end: int
    age: int = 0
    use: Use | None = None

    @property
    def line(self) -> int:
        return self.file.line(self.start)

    @property
    def place(self) -> str:
        cell = f"cell {self.file.cell}" if self.file.cell else ""
        return ", ".join(filter(None, (self.file.name, cell, f"line {self.line}")))

    def saying(self, text: str) -> "Piece":
        return Piece(text, *self[1:])

    def spelling(self, latex: str) -> list["Piece"]:
        """Return the pieces of some LaTeX, in the place of this one."""
        return [self.saying(part.text) for part in pieces(File("", latex))]


class Parameter(NamedTuple):
    """How an argument is written. With an opening mark it is optional; a lone one is a flag."""

    opening: str = ""
    closing: str = ""
    default: tuple[Piece, ...] | None = None


PLAIN, STAR, OPTION, GROUP = Parameter(), Parameter("*"), Parameter("[", "]"), Parameter("{", "}")


class Unclosed(Exception):
    """An argument whose end never comes. Its pieces are back in the stream."""


def pieces(file: File) -> Iterator[Piece]:
    """Cut a file into pieces, leaving out comments and verbatim text."""
    for found in _LEXEME.finditer(file.text):
        text, kind = found[0], found.lastgroup
        if kind == "comment":
            said = _DECLARATION.match(text)
            text = WHERE + said[1] if said else ""
        elif kind == "environment":
            text = text.replace(" ", "")
        elif kind == "mark":
            text = text[:-1]
        elif kind:
            text = found["opening"] if kind == "open" else ""
        if text:
            yield Piece(text, file, *found.span())


def is_command(text: str) -> bool:
    """Tell a command made of letters, which would run into a letter after it."""
    return text[:1] == "\\" and text[-1].isalpha()


def is_paragraph_end(text: str) -> bool:
    return text == r"\par" or (text[0] == "\n" and "\n" in text[1:])


def written(parts: Iterable[Piece] | None) -> str:
    """Join pieces into the LaTeX that they spell."""
    texts = [""]
    for text, *_ in parts or ():
        texts += [" ", text] if text[0].isalpha() and is_command(texts[-1]) else [text]
    return "".join(texts).strip()


class Stream:
    """The pieces that are still to be read, the next one last."""

    def __init__(self) -> None:
        self.pending: list[Piece] = []
        self.last: Piece | None = None
        """The piece with which the latest argument ended."""
        self.total = 0

    def count(self, amount: int) -> None:
        self.total += amount
        if self.total > MAX_PIECES:
            raise InputError(f"the document expands past the limit of {MAX_PIECES:,} tokens")

    def push(self, parts: list[Piece]) -> None:
        self.count(len(parts))
        self.pending += reversed(parts)

    @contextmanager
    def only(self, parts: list[Piece]) -> Iterator[None]:
        """Read these pieces as if nothing came after them."""
        outer, self.pending = self.pending, []
        try:
            self.push(parts)
            yield
        finally:
            self.pending = outer

    def peek(self) -> str:
        """Return the next text in this paragraph that is not blank, without taking anything."""
        for piece in self.pending[:-7:-1]:
            if not piece.text.isspace() or is_paragraph_end(piece.text):
                return piece.text.lstrip()
        return ""

    def take(self, length: int) -> Piece:
        """Take the first characters of the next piece."""
        piece = self.pending.pop()
        if length < len(piece.text):
            middle, own = piece.start + length, piece.end - piece.start == len(piece.text)
            rest = piece.saying(piece.text[length:])
            self.pending.append(rest._replace(start=middle) if own else rest)
            piece = piece._replace(text=piece.text[:length], end=middle if own else piece.end)
        self.last = piece
        return piece

    def skip_blanks(self) -> None:
        while self.pending and (text := self.pending[-1].text)[0].isspace():
            self.take(len(text) - len(text.lstrip()))

    def token(self) -> list[Piece]:
        """Take one command or character, if any is left."""
        self.skip_blanks()
        if not self.pending:
            return []
        text = self.pending[-1].text
        return [self.take(len(text) if text[0] in ("\\", "#", WHERE, FAULT, REFERENCE) else 1)]

    def match(self, pattern: str) -> str:
        """Take what matches at the start of the next run of text."""
        found = re.match(pattern, self.peek())
        if not (found and found[0]):
            return ""
        self.skip_blanks()
        return self.take(found.end()).text

    def until(self, closing: str, opening: str = "{") -> list[Piece]:
        """Take all up to a closing mark that no brace hides, and drop the mark."""
        taken: list[Piece] = []
        depth = nested = 0
        in_text, marks = closing[0] not in "\\{}]", (opening, closing)
        while self.pending and depth >= 0:
            text = self.pending[-1].text
            if in_text and not depth and text[0] != "\\":
                cuts = [text.find(mark, len(mark) * text.startswith(mark)) for mark in marks]
                text = text[: min((cut for cut in cuts if cut > 0), default=None)]
            if not (depth or nested) and (text.startswith(closing) if in_text else text == closing):
                self.take(len(closing))
                return taken
            if not depth and opening != "{":
                nested += text.startswith(opening) - text.startswith(closing)
            depth += (text == "{") - (text == "}")
            taken.append(self.take(len(text)))
        self.push(taken)
        raise Unclosed(closing)

    def optional(self, parameter: Parameter = OPTION) -> list[Piece] | None:
        """Take an argument; return None if it is not there."""
        opening, closing, _ = parameter
        if not opening:
            return self.until(closing) if closing else self.argument()
        if not self.peek().startswith(opening):
            return None
        first = self.token()
        try:
            return self.until(closing, opening if opening in "(<[" else "{") if closing else first
        except Unclosed:
            self.push(first)
            if opening == "{":
                raise
            return None

    def argument(self) -> list[Piece]:
        """Take a group without its braces, or else one token."""
        self.skip_blanks()
        if self.peek() == "{":
            return self.optional(GROUP) or []
        return [] if self.peek() == "}" else self.token()

    def word(self) -> str:
        """Take an argument that is a name."""
        return written(self.argument())
