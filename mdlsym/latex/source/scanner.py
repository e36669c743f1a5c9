"""Follow a document's text, and hand each display over to be read."""

import re
from dataclasses import replace

from mdlsym.errors import InputError
from mdlsym.latex.source.displays import DIMENSION, OPENING, Display, Row, Style, doubled, text_at
from mdlsym.latex.source.events import Text
from mdlsym.latex.source.expander import Expander, Macro
from mdlsym.latex.source.includes import run_quietly, skip_environment
from mdlsym.latex.source.numbering import shown
from mdlsym.latex.source.pieces import (
    FAULT,
    VERBATIM,
    WHERE,
    Piece,
    Unclosed,
    is_paragraph_end,
    written,
)
from mdlsym.latex.source.prose import hidden_displays, plain

MAX_ROWS = 20_000

STATEMENTS = {
    "thm": "theorem",
    "lem": "lemma",
    "prop": "proposition",
    "cor": "corollary",
    "pf": "proof",
    "defn": "definition",
    "rem": "remark",
    "rmk": "remark",
    "ex": "example",
}
STATEMENT = re.compile(
    "proof|theorem|lemma|proposition|corollary|definition|remark|example|exercise|solution"
    "|assumption|conjecture|claim|problem|property",
    re.IGNORECASE,
)
_ASIDES = re.compile(
    r"@aside|(sideways|wrap|margin|sub|SC)?(figure|table)\*?|(long|deluxe)table\*?|thebibliography"
    r"|algorithm(ic|2e)?\*?|(IEEE)?keywords?|IEEEbiography\w*"
)
_PICTURES = re.compile(r"(tikz|ps|pgf)?picture|tikzcd|circuitikz|CCSXML")
_INLINE = {"$": "$", r"\(": r"\)", r"\begin{math}": r"\end{math}"}
_NESTED = re.compile(r"(?<!\\)\$([^$]*)\$")
_ARGUMENTS = {"tabular": 1, "tabularx": 2, "tabular*": 2, "minipage": 1, "multicols": 1}


class Scanner:
    def __init__(self, tex: Expander, style: Style) -> None:
        self.tex, self.style = tex, style
        self.events: list[Row | Text] = []
        self.texts: list[list[Piece]] = [[]]
        """The prose since the last event, then that of each open aside, which is left out."""
        self.rows = 0

    def scan(self) -> None:
        tex = self.tex
        while piece := tex.next():
            piece = doubled(tex, piece)
            if piece.text == r"\end{document}" and not tex.doubt:
                break
            try:
                self.follow(piece)
            except Unclosed as error:
                tex.in_math = False
                self.refuse([piece], f"an argument of {piece.text} is never closed by `{error}`")
        self.flush()

    def follow(self, piece: Piece) -> None:
        tex, text = self.tex, piece.text
        if text[0] == WHERE:
            self.emit(text_at("where", text[1:], piece))
        elif text[0] == FAULT:
            self.refuse([piece], text[1:])
        elif text[0] not in "\\$":
            self.texts[-1].append(piece)
        elif OPENING.fullmatch(text):
            self.display(piece)
        elif text in _INLINE:
            self.inline(piece)
        elif text == r"\ensuremath":
            tex.push([piece.saying(r"\("), *tex.argument(), piece.saying(r"\)")])
        elif text == r"\@titled":
            level = tex.word()
            self.emit(text_at(level, self.prose(tex.argument()).text.strip(), piece))
        elif text == r"\label":
            self.label(piece)
        elif text.startswith(r"\begin{"):
            self.begin(piece, text[7:-1])
        elif text.startswith(r"\end{"):
            self.end(piece, text[5:-1])
        else:
            self.texts[-1].append(piece)
            if text == "\\\\":
                tex.optional()
            elif text == r"\hspace":
                tex.match(r"\*")
                tex.argument()
            else:
                tex.match(DIMENSION)

    def emit(self, *events: Row | Text) -> None:
        self.flush()
        self.events += events
        self.rows += sum(isinstance(event, Row) for event in events)
        if self.rows > MAX_ROWS:
            raise InputError(f"the document has more than the limit of {MAX_ROWS:,} displayed rows")

    def refuse(self, parts: list[Piece], fault: str) -> None:
        self.emit(Row(parts, parts[0], first=True, fault=fault))

    def flush(self) -> None:
        """Make events of the prose so far."""
        for depth, parts in enumerate(self.texts):
            self.texts[depth], done = [], 0
            for start, end in [*hidden_displays(parts), (len(parts), len(parts))]:
                text = "" if depth else plain(parts[done:start])
                if text.strip():
                    first = next(part for part in parts[done:start] if plain([part]).strip())
                    inline = tuple((p.text, p.line) for p in parts[done:start] if p.text[0] == "$")
                    self.events.append(replace(text_at("prose", text, first), formulas=inline))
                if start < end:
                    fault = f"it looks like a display, but {parts[start].text} is not defined"
                    self.events.append(Row(parts[start:end], parts[start], first=True, fault=fault))
                    self.tex.unsure.add("equation")
                done = end

    def prose(self, parts: list[Piece]) -> Text:
        """Read a title, or text that stands within a display."""
        if not parts:
            return Text("prose", "")
        tex, inner = self.tex, Scanner(self.tex, self.style)
        in_math, tex.in_math = tex.in_math, False
        with tex.deeper(parts[0]), tex.only(parts):
            inner.scan()
        tex.in_math = in_math
        if rows := [event for event in inner.events if isinstance(event, Row)]:
            self.emit(*rows)
        texts = [e.text for e in inner.events if isinstance(e, Text) and e.kind == "prose"]
        return text_at("prose", " ".join(texts), parts[0])

    def display(self, opening: Piece) -> None:
        tex = self.tex
        self.flush()
        tex.in_math = True
        is_group = not (self.style.is_markdown or opening.text.startswith(r"\begin"))
        if is_group:
            tex.open("$")
        self.emit(*Display(tex, opening, self.style, self.prose).read())
        if is_group:
            tex.close("$")
        tex.in_math = False

    def inline(self, opening: Piece) -> None:
        """Keep a formula as one piece. One that is never closed ends with its paragraph."""
        tex, parts, depth = self.tex, [], 0
        tex.in_math = True
        if not self.style.is_markdown:
            tex.open("$")
        while (piece := tex.next()) and (piece.text != _INLINE[opening.text] or depth > 0):
            if is_paragraph_end(piece.text) or (OPENING.fullmatch(piece.text) and depth <= 0):
                tex.push([piece])
                break
            depth += (piece.text == "{") - (piece.text == "}")
            if piece.text[0] not in (WHERE, FAULT):
                parts.append(piece)
        if not self.style.is_markdown:
            tex.close("$")
        tex.in_math = False
        formula = _NESTED.sub(r"\\(\1\\)", written(parts)).removesuffix("\\")
        if formula:
            self.texts[-1].append(opening.saying(f"${' '.join(formula.split())}$"))

    def label(self, piece: Piece) -> None:
        tex, labels = self.tex, self.style.labels
        tex.optional()
        key, number = tex.name(), shown(tex, piece, r"\@currentlabel").text
        counter = shown(tex, piece, r"\@currentcounter").text
        if counter == "equation":
            labels.equations[key] = number
        elif len(self.texts) == 1:  # figures and tables are not counted
            labels.others[key] = self.statement(counter) or "section", number

    def statement(self, name: str) -> str:
        """Return what a theorem-like environment is called in print, or else an empty string."""
        title = self.tex.meanings.get(rf"\@title:{name}")
        if isinstance(title, Macro) and not callable(title.body):
            name = plain(self.tex.expanded(title.body)).strip().lower() or name
        found = STATEMENT.search(STATEMENTS.get(name.rstrip("*"), name))
        return found[0].lower() if found else name if title else ""

    def begin(self, piece: Piece, name: str) -> None:
        tex = self.tex
        if name == "document":
            self.begin_document()
        elif re.fullmatch(VERBATIM, name):
            skip_environment(tex, piece, name)
        elif _PICTURES.fullmatch(name):
            picture = skip_environment(tex, piece, name)
            if any(OPENING.fullmatch(part.text) for part in picture):
                tex.push([piece.saying(r"\begin{@aside}"), *picture, piece.saying(r"\end{@aside}")])
        elif _ASIDES.fullmatch(name):
            self.texts.append([])
            tex.count(len(self.texts))
        elif kind := self.statement(name):
            title = self.prose(tex.optional() or []).text.strip()
            self.emit(replace(text_at("begin", kind, piece), title=title))
            if isinstance(counter := tex.meanings.get(rf"\@counter:{name}"), Macro):
                tex.push(piece.spelling(rf"\@theorem{{{counter.text}}}{{{name}}}"))
        else:
            self.texts[-1].append(piece)
            if name in _ARGUMENTS or name in ("itemize", "enumerate", "description"):
                tex.optional()
            for _ in range(_ARGUMENTS.get(name, 0)):
                tex.argument()

    def end(self, piece: Piece, name: str) -> None:
        if _ASIDES.fullmatch(name) and len(self.texts) > 1:
            if any(hidden_displays(self.texts[-1])):
                self.flush()
            self.texts.pop()
        elif kind := self.statement(name):
            self.emit(text_at("end", kind, piece))
        else:
            self.texts[-1].append(piece)

    def begin_document(self) -> None:
        """Drop what the preamble seemed to print, but for its declarations and whole displays."""
        tex = self.tex
        if tex.has_begun:
            return
        tex.has_begun, self.texts = True, [[]]
        self.events = [
            event
            for event in self.events
            if (not event.fault if isinstance(event, Row) else event.kind == "where")
        ]
        run_quietly(tex, tex.hooks)
