"""Read one display into rows, each with the number that LaTeX gives it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from mdlsym.latex.source.counters import add, step
from mdlsym.latex.source.definitions import options
from mdlsym.latex.source.events import Text
from mdlsym.latex.source.expander import Expander
from mdlsym.latex.source.numbering import Labels, Number, printed, shown
from mdlsym.latex.source.pieces import (
    STAR,
    WHERE,
    Piece,
    Stream,
    Unclosed,
    is_paragraph_end,
    written,
)

_SINGLE = r"equation|multline|displaymath|dmath"
_NAMES = rf"{_SINGLE}|(?:fl|x|xx)?align(?:at)?|gather|(?:IEEE)?eqnarray|numcases|empheq"
OPENING = re.compile(rf"\\begin\{{((?:{_NAMES})\*?)\}}|\\\[|\$\$")
RELATION = re.compile(
    r"[=<>≤≥≈]|\\(?:[lgn]eq?|approx|sim|equiv|propto|triangleq|coloneqq)(?![a-z])"
)
UNCLOSED = "this display is never closed"
DIMENSION = r"=? *[-+]?[\d.]+ *(pt|cm|mm|in|em|ex|mu)\b"
_LAYOUT = re.compile(
    rf"\\begin\{{(aligned|alignedat|split|gathered|array|IEEEeqnarraybox|{_NAMES})\*?\}}"
)
_WITH_COLUMNS = re.compile(r"alignat|alignedat|array(?<!eqnarray)|IEEE")


@dataclass
class Row:
    """One line of a display, which begins at ``place``.

    ``tied`` rows belong to the one before, whatever they hold. ``bare`` ones stand in no
    environment, so that an author may have run one formula over several displays.
    """

    parts: list[Piece]
    place: Piece
    number: Number = field(default_factory=Number)
    keys: list[str] = field(default_factory=list)
    first: bool = False
    tied: bool = False
    bare: bool = False
    fault: str = ""


@dataclass
class Style:
    """How a document numbers. In Markdown a label gives a number, and the renderer has the say.

    If ``only`` is not None, just the equations with these labels are numbered.
    """

    labels: Labels
    is_markdown: bool = False
    only: set[str] | None = None


@dataclass
class _Line:
    """What has been read since the last row ended."""

    is_numbered: bool
    is_sub: bool
    parts: list[Piece] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    tag: Number | None = None
    is_fresh: bool = False
    """Whether it begins a new group of IEEE subnumbers."""


def text_at(kind: str, text: str, place: Piece) -> Text:
    return Text(kind, text, place.file.name, place.line, place.file.cell)


def doubled(tex: Expander, piece: Piece) -> Piece:
    """Take a second dollar sign, if one follows."""
    if piece.text == "$" and tex.pending and tex.pending[-1].text == "$":
        tex.pending.pop()
        return piece.saying("$$")
    return piece


class Display:
    """Reads from just after ``opening``. ``prose`` turns text between rows into an event."""

    def __init__(
        self, tex: Expander, opening: Piece, style: Style, prose: Callable[[list[Piece]], Text]
    ) -> None:
        self.tex, self.opening, self.style, self.prose = tex, opening, style, prose
        self.events: list[Row | Text] = []
        self.rows: list[Row] = []
        self.left: list[Piece] = []
        """What stands before a brace that spans all rows."""
        self.closing = opening.text.replace("[", "]").replace(r"\begin", r"\end")
        self.inner_closing = ""
        self.line = _Line(False, False)
        self.enter(opening)

    def enter(self, opening: Piece) -> None:
        self.name = self.arguments(opening.text[7:-1])
        self.left = self.tex.expanded(self.left)
        self.is_single = not self.name or bool(re.fullmatch(rf"({_SINGLE})\*?", self.name))
        self.numbers_all = not re.fullmatch(r"|.*\*|displaymath|xxalignat", self.name)
        self.line.is_numbered, self.subnumbers_all = self.numbers_all, False
        if self.name == "equation":  # within it, \theequation is already its own number
            add(self.tex, "equation", 1)

    def wraps(self, inner: Piece) -> bool:
        """Act as an environment that stands first between dollars, as in Markdown."""
        if not OPENING.fullmatch(inner.text) or any(p.text.strip() for p in self.line.parts):
            return False
        self.inner_closing = inner.text.replace(r"\begin", r"\end")
        self.enter(inner)
        return True

    def arguments(self, name: str) -> str:
        """Take the environment's arguments, and return the name of the one that it acts as."""
        tex = self.tex
        if name.startswith("empheq"):
            left = options(tex, tex.optional()).get("left", [])
            self.left = [part for part in left if not part.text.startswith(r"\empheq")]
            return tex.word().partition("=")[0]
        if name.startswith(("dmath", "IEEE")):
            self.tex.push(self.labelled(options(tex, tex.optional()).get("label")))
        if name == "numcases":
            self.left = tex.argument()
        elif _WITH_COLUMNS.search(name):
            tex.argument()
        return name

    def labelled(self, key: list[Piece] | None) -> list[Piece]:
        return self.opening.spelling(rf"\label{{{written(key)}}}") if key else []

    def read(self) -> list[Row | Text]:
        is_closed = self.body()
        self.end_line()
        if not is_closed:
            number = next((row.number for row in self.rows), Number())
            row = Row([self.opening], self.opening, number, first=True, fault=UNCLOSED)
            return [*(event for event in self.events if isinstance(event, Text)), row]
        if self.rows and RELATION.search(written(self.left)):
            self.as_cases()
        return self.events

    def body(self) -> bool:
        """Read to the end; return False if the text goes on or another display begins first."""
        tex, depth, inner = self.tex, 0, 0
        while piece := tex.next():
            piece = doubled(tex, piece) if not depth else piece
            text = piece.text
            if text == self.closing and not inner:
                return True
            if not (depth or self.name) and text[:7] == r"\begin{" and self.wraps(piece):
                continue
            if text == self.inner_closing and not depth:
                continue
            if not depth and OPENING.fullmatch(text) and not self.holds(piece):
                if text[1] == "b":  # its group is opened again when it is read again
                    tex.close(text[7:-1])
                tex.push(piece.spelling(text))
                return False
            if text in (r"\@titled", r"\end{document}") or (
                self.closing == "$$" and not self.style.is_markdown and is_paragraph_end(text)
            ):
                tex.push([piece])
                return False
            if text == "\\\\":
                tex.match(r"\*$")
                if re.match(r"\[[-+\d. ]*(?:[a-z]{2}|\\[a-z]+) *\]", written(tex.pending[:-6:-1])):
                    tex.optional()
            if text == "\\\\" and not (depth or self.is_single):
                self.end_line()
            elif not self.obey(piece):
                depth = max(0, depth + _nesting(text))
                inner += (text == self.opening.text) - (text == self.closing)
                self.line.parts.append(piece)
        return False

    def holds(self, inner: Piece) -> bool:
        """Markdown nests displays, but not after a whole relation."""
        before = written(self.line.parts)
        if not inner.text.startswith(r"\begin") or inner.text == self.opening.text:
            return False
        return not RELATION.search(before) or before[-1] in "={(["

    def obey(self, piece: Piece) -> bool:
        """Follow a command that bears on the number or stands beside the formula."""
        tex, line, text = self.tex, self.line, piece.text
        if text[0] == WHERE:
            self.events.append(text_at("where", text[1:], piece))
        elif text in (r"\intertext", r"\shortintertext", r"\noalign"):
            if "intertext" in text and not self.is_single and written(line.parts):
                self.end_line()
            self.events.append(self.prose(tex.argument()))
        elif text == r"\label":
            tex.optional()
            line.keys.append(tex.name())
        elif text == r"\tag":
            tex.optional(STAR)
            line.tag = printed(tex.name())
        elif text in (r"\eqno", r"\leqno"):
            tex.push(piece.spelling(r"\tag{") + self.rest() + [piece.saying("}")])
        elif text in (r"\nonumber", r"\notag"):
            line.is_numbered = False
        elif found := re.fullmatch(r"\\IEEE(yes|no)(sub)?number", text):
            self.ieee(found[1] == "yes", bool(found[2]), bool(tex.optional(STAR)))
        else:
            return text in (r"\par", r"\qedhere", r"\relax", r"\protect")
        return True

    def rest(self) -> list[Piece]:
        """Take what is left of the display, but for its labels."""
        taken = []
        while self.tex.pending and self.tex.peek() not in ("$", self.closing, r"\label"):
            taken.append(self.tex.pending.pop())
            if len(taken) > 20:
                break
        return taken

    def ieee(self, yes: bool, sub: bool, lasting: bool) -> None:
        line = self.line
        line.is_sub = yes and sub
        line.is_fresh |= yes and not sub
        line.is_numbered = yes or (sub and line.is_numbered)
        if lasting and (sub or not yes):
            self.subnumbers_all = yes
        if lasting and not sub:
            self.numbers_all = yes

    def number(self, line: _Line) -> Number:
        tex, style = self.tex, self.style
        wanted = line.is_numbered or (style.is_markdown and bool(line.keys))
        if style.only is not None and not self.name.endswith(("eqnarray", "numcases")):
            wanted &= not style.only.isdisjoint(line.keys)
        if self.name == "equation":
            add(tex, "equation", -1)
        if line.tag or not wanted:
            return line.tag or Number()
        if line.is_fresh or not line.is_sub:
            step(tex, "equation")
        if line.is_sub:
            step(tex, "IEEEsubequation")
        number = shown(
            tex, self.opening, r"\theIEEEsubequation" if line.is_sub else r"\theequation"
        )
        number.is_sure &= not style.is_markdown
        style.labels.confirm(tex, self.opening, number, line.keys)
        return number

    def end_line(self) -> None:
        line, number = self.line, self.number(self.line)
        self.line = _Line(self.numbers_all or self.subnumbers_all, self.subnumbers_all)
        self.style.labels.equations |= dict.fromkeys(line.keys if number.text else (), number.text)
        is_empty = True
        for parts in _unwrapped(line.parts):
            if start := next((part for part in parts if part.text.strip("& \t\n")), None):
                place = self.opening if self.is_single and is_empty else start
                tied = not is_empty and self.name.startswith("multline")
                row = Row(parts, place, number, line.keys, not self.rows, tied, not self.name)
                if self.tex.doubt:
                    row.fault = f"whether it is printed depends on {self.tex.doubt}, which cannot "
                    row.fault += "be decided"
                self.rows.append(row)
                self.events.append(row)
                is_empty = False
        if is_empty and number.text and self.rows:  # a last \\ leaves a row with just a number
            self.rows.append(Row([], self.rows[-1].place, number, line.keys, tied=True))
            self.events.append(self.rows[-1])

    def as_cases(self) -> None:
        """Make one formula of the rows, which are the cases of what stands on the left."""
        rows = [row for row in self.rows if row.parts]
        for row in rows:
            row.tied = row is not rows[0]
            if self.name == "numcases":  # its second column is text
                cell = next((k for k, part in enumerate(row.parts) if "&" in part.text), None)
                if cell is not None:
                    before, _, after = row.parts[cell].text.partition("&")
                    row.parts[cell] = row.parts[cell].saying(rf"{before}& \text{{{after}")
                    row.parts.append(row.parts[-1].saying("}"))
        rows[0].parts[:0] = [*self.left, rows[0].place.saying(r"\begin{cases}")]
        rows[-1].parts.append(rows[-1].parts[-1].saying(r"\end{cases}"))


def _nesting(text: str) -> int:
    opens, closes = text == "{" or text[:7] == r"\begin{", text == "}" or text[:5] == r"\end{"
    return opens - closes


def _unwrapped(parts: list[Piece]) -> Iterator[list[Piece]]:
    """Cut into rows, within the environments that only lay out the whole of a formula."""
    for _ in range(3):
        stream = Stream()
        stream.push(parts)
        if not (layout := _LAYOUT.fullmatch(stream.peek())):
            break
        stream.token()
        if re.match(r"\[[tbc]\]", written(stream.pending[:-4:-1])):
            stream.optional()
        if _WITH_COLUMNS.search(layout[1]) and stream.peek() == "{":
            with suppress(Unclosed):
                stream.argument()
        inside, depth = stream.pending[::-1], 1
        end = next((k for k, p in enumerate(inside) if not (depth := depth + _nesting(p.text))), -1)
        if end < 0 or "&" in written(inside[end:]) or r"\begin" in written(inside[end:]):
            break
        body = inside[:end]
        while body and (body[-1].text.isspace() or body[-1].text == "\\\\"):
            body.pop()
        parts = body + inside[end + 1 :]
    depth, row = 0, list[Piece]()
    for part in parts:
        depth += _nesting(part.text)
        if part.text == "\\\\" and depth <= 0:
            yield row
            row = []
        else:
            row.append(part)
    yield row
