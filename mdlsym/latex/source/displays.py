"""Find a document's displayed formulas, with the text, headings and comments between them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from mdlsym.latex.source import numbering
from mdlsym.latex.source.events import Text
from mdlsym.latex.source.macros import WHERE, Piece, written

MAX_DISPLAY = 20_000

_SINGLE = "equation|multline|displaymath|dmath"
_ENVIRONMENTS = f"{_SINGLE}|align|alignat|flalign|gather|eqnarray|IEEEeqnarray"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_EVENT = re.compile(
    rf"\\begin\{{(?P<environment>(?:{_ENVIRONMENTS})\*?)\}}|(?P<display>\$\$|\\\[)"
    rf"|{WHERE}(?P<where>[^{WHERE}]*){WHERE}|(?P<counter>{numbering.COMMANDS})"
    rf"|\\(?P<heading>chapter|(?:sub)*section)(?P<starred>\*?)\s*(?:\[[^\]]*\])?(?:{_GROUP})?"
    r"|\\[\\$]|\$(?:[^$\\\n]|\\.|\n(?!\s*\n)){1,500}\$",
    re.DOTALL,
)
_OPENING = re.compile(rf"\\begin\{{(?:{_ENVIRONMENTS})\*?\}}|(?<!\\)\\\[")
_RELATION = re.compile(r"[=<>]|\\(?:[lg]eq?|approx|sim)\b")
_LAYOUT = re.compile(
    rf"\s*\\begin\{{(?P<name>(?:aligned|alignedat|split|gathered|array|{_ENVIRONMENTS})\*?)\}}"
    r"(?:\s*\[[tbc]\])?(?P<body>.*)\\end\{(?P=name)\}(?P<tail>[^&]*)",
    re.DOTALL,
)
_ROW_END = re.compile(r"\\(?:begin|end)\{|\\\\\*?(?:\[[-\d. ]*[a-z\\]+\])?|\\.|[{}]", re.DOTALL)
_TAG = re.compile(rf"\\(?:tag\*?\s*({_GROUP}|\w)|l?eqno\s*(\S+))")
_LABEL = re.compile(r"\\label\s*\{[^{}]*\}")
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag|IEEEnonumber)\b\*?")
_NUMBERED = re.compile(r"\\IEEEyes(?:sub)?number\*?")
_ASIDE = re.compile(rf"\\(?:(?:short)?intertext|noalign)\s*({_GROUP})|{WHERE}([^{WHERE}]*){WHERE}")
_NUMBER_AFTER = re.compile(r"\s{0,4}\((\w{0,3}\.?\d[\d.]*[a-z]?)\)[ \t]*(?=\n|\Z)")


@dataclass(frozen=True)
class Row:
    """One line of a display.

    ``tied`` rows belong to the one before, whatever they hold. ``bare`` ones stand in no
    environment, so that an author may have run one formula over several displays.
    """

    latex: str
    number: str
    file: str
    line: int
    first: bool = False
    tied: bool = False
    bare: bool = False


def from_markdown(text: str) -> str:
    """Respell Markdown as LaTeX, line for line."""

    def respelled(found: re.Match[str]) -> str:
        blank = "\n" * found[0].count("\n")
        if found["language"] is not None:
            math = found["language"].strip("{} ") == "math"
            return f"$$\n{found['code']}$$" if math else blank
        if found["comment"] is not None:
            said = re.match(r"\s*where\s*:(.*)", found["comment"], re.DOTALL | re.IGNORECASE)
            return (WHERE + said[1].replace("\n", ";") + WHERE if said else "") + blank
        if found["heading"]:
            return r"\subsection*{}" if len(found["heading"].strip()) > 2 else r"\section*{}"
        return "" if found[0][0] == "`" else {"%": r"\%", "$": r"\$"}.get(found[0], found[0])

    return re.sub(
        r"^[ \t]*(?P<fence>```+|~~~+)(?P<language>[^\n`]*)\n(?P<code>.*?)(?:^[ \t]*(?P=fence)|\Z)"
        r"|<!--(?P<comment>.*?)(?:-->|\Z)|^(?P<heading>#+ )[^\n]*|`[^`\n]+`"
        r"|\$\$.*?(?:\$\$|\Z)|\$[^$\n]+\$(?!\$)|\$|\\.|%(?!\s*where\s*:)",
        respelled,
        text,
        flags=re.DOTALL | re.MULTILINE,
    )


class Scanner:
    def __init__(self, pieces: list[Piece]) -> None:
        texts = written(pieces)
        self.pieces, self.text = pieces, "".join(texts)
        self.starts = [0, *accumulate(map(len, texts))]
        self.numbering = numbering.Numbering()
        self.unclosed: set[str] = set()

    def place(self, offset: int) -> tuple[str, int]:
        piece = self.pieces[min(bisect_right(self.starts, offset), len(self.pieces)) - 1]
        return piece.file, piece.line

    def scan(self) -> Iterator[Row | Text]:
        done = position = 0
        while found := _EVENT.search(self.text, position):
            position = found.end()
            if not found.lastgroup:
                continue
            yield Text("prose", self.text[done : found.start()])
            if found["where"] is not None:
                yield Text("where", found["where"], *self.place(found.start()))
            elif found["counter"]:
                self.numbering.obey(found["counter"])
            elif found["heading"]:
                self.numbering.heading("" if found["starred"] else found["heading"])
                yield Text(found["heading"], "")
            else:
                name = found["environment"] or ""
                closing = rf"\end{{{name}}}" if name else found[0].replace("[", "]")
                end = self.end(found[0], closing, position)
                if end < 0:
                    number = self.numbering.next() if _is_numbered(name) else ""
                    yield Row(found[0], number, *self.place(found.start()), first=True)
                else:
                    after = _NUMBER_AFTER.match(self.text, end + len(closing))
                    yield from self.display(name, position, end, after[1] if after else "")
                    position = after.end() if after else end + len(closing)
            done = position
        yield Text("prose", self.text[done:])

    def end(self, opening: str, closing: str, start: int) -> int:
        """Find where a display ends; return -1 if it never does, or another begins first."""
        body = self.text[start : start + MAX_DISPLAY].partition(closing)[0]
        if inner := _OPENING.search(body):  # Markdown nests them, but not after a whole relation
            before = _blanked(body[: inner.start()]).rstrip()
            if inner[0] == opening or (_RELATION.search(before) and before[-1] not in "={(["):
                return -1
        end = -1 if closing in self.unclosed else self.text.find(closing, start)
        if end < 0:
            self.unclosed.add(closing)
        return end

    def display(self, name: str, start: int, end: int, number: str) -> Iterator[Row | Text]:
        """Yield a display's rows, with the numbers that they are given."""
        opened, body = start, self.text[start:end]
        whole = _LAYOUT.fullmatch(_blanked(body)) if not name else None
        if whole and re.fullmatch(rf"({_ENVIRONMENTS})\*?", whole["name"]):
            name, start, end = whole["name"], start + whole.start("body"), start + whole.end("body")
        if name.startswith(("alignat", "IEEE")):
            start += len(re.split(r"(?<=\})", self.text[start:end], maxsplit=1)[0])
        single = not name or re.fullmatch(rf"({_SINGLE})\*?", name)
        lines = (
            [(start, self.text[start:end])] if single else list(_cut(self.text[start:end], start))
        )
        first = True
        for offset, latex in lines:
            for aside in _ASIDE.finditer(latex):
                kind, said = ("where", aside[2]) if aside[1] is None else ("prose", aside[1][1:-1])
                yield Text(kind, said, *self.place(offset + aside.start()))
            label = ""
            if tag := _TAG.search(_ASIDE.sub("", latex)):
                label = re.sub(r"\\[a-z]+|[{}$()]", "", tag[1] or tag[2]).strip()
            elif _NUMBERED.search(latex) or (_is_numbered(name) and not _UNNUMBERED.search(latex)):
                label = self.numbering.next()
            label = label or (number if offset == lines[-1][0] else "")
            rows = [row for row in _unwrapped(_blanked(latex), offset) if row[1].strip()]
            for k, (at, row) in enumerate(rows):
                at = opened - 1 if single and not k else at + len(row) - len(row.lstrip())
                tied = k > 0 and name.startswith("multline")
                yield Row(" ".join(row.split()), label, *self.place(at), first, tied, not name)
                first = False


def _is_numbered(environment: str) -> bool:
    return bool(environment) and not environment.endswith("*") and environment != "displaymath"


def _blanked(latex: str) -> str:
    """Blank out labels, tags and asides, keeping every offset."""
    for pattern in (_ASIDE, _TAG, _LABEL, _UNNUMBERED, _NUMBERED):
        latex = pattern.sub(lambda found: " " * len(found[0]), latex)
    return latex


def _cut(body: str, start: int) -> Iterator[tuple[int, str]]:
    depth = last = 0
    for found in _ROW_END.finditer(body):
        if found[0].startswith("\\\\") and not depth:
            yield start + last, body[last : found.start()]
            last = found.end()
        depth += {r"\begin{": 2, "{": 1, "}": -1}.get(found[0], 0)
    yield start + last, body[last:]


def _unwrapped(latex: str, start: int) -> Iterator[tuple[int, str]]:
    """Cut into rows, within an environment that only lays out the whole of a formula."""
    layout = _LAYOUT.fullmatch(latex)
    if layout and rf"\begin{{{layout['name']}}}" not in layout["body"]:
        body = layout["body"]
        if layout["name"] in ("array", "alignedat"):
            body = re.sub(_GROUP, lambda found: " " * len(found[0]), body, count=1)
        latex, start = (
            body.rstrip().removesuffix("\\\\") + layout["tail"],
            start + layout.start("body"),
        )
    return _cut(latex, start)
