"""Expand macros as TeX does, with definitions that last to the end of their group."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from mdlsym.errors import InputError
from mdlsym.latex.source.inputs import Files
from mdlsym.latex.source.pieces import (
    FAULT,
    Parameter,
    Piece,
    Stream,
    Unclosed,
    Use,
    written,
)

MAX_EXPANSION = 20_000
MAX_GENERATIONS = 100
MAX_NESTING = 40

OURS = "<LaTeX>"
"""The name of the file in which the definitions of LaTeX and its packages stand."""

_LAYOUT = (
    r"(end)?(equation|(fl|x|xx)?align(at|ed)?|gather(ed)?|multline|(IEEE)?eqnarray|displaymath"
    r"|subequations|document|figure|table|tabular|thebibliography)\*?"
)
_STRUCTURE = re.compile(
    rf"\\({_LAYOUT}|begin|end|chapter|(sub)*section|label|(eq|[cC])?ref|tag|input|\w?def|item|par|\\"
    r"|nonumber|notag|(sub)?paragraph|footnote|caption|maketitle|cite[pt]?|left|right|[bB]igg?[lrm]?"
    r"|tiny|small|(script|footnote|normal)size|[lL]arge|LARGE|[hH]uge|[ ,;!]|csname|relax)"
)
"""A new definition of these is taken to change only their looks."""
_ARITY = {rf"\{name}": 2 for name in ("frac", "dfrac", "tfrac", "nicefrac", "binom", "dbinom")} | {
    rf"\{name}": 1 for name in ("bm", "boldsymbol", "mathbf", "mathrm", "hat", "tilde", "bar")
}
_DRAWING = re.compile(r"\\(mathpalette|ooalign|[sm]etbox|sbox|catcode|futurelet|halign|vrule)\b")
_NUMBERING = re.compile(r"equation|align\b|eqnarray|thesection|\\\[|\$\$")


@dataclass(frozen=True, eq=False)
class Macro:
    """``origin`` is the place of an author's definition. ``doubt`` names a condition that cannot
    be decided, and on which the definition depends. A ``soft`` one is only assumed to exist."""

    parameters: tuple[Parameter, ...]
    body: list[Piece] | Callable[..., str]
    origin: Piece | None = None
    doubt: str = ""
    soft: bool = False

    @cached_property
    def text(self) -> str:
        return "" if callable(self.body) else written(self.body)

    @cached_property
    def internals(self) -> set[str]:
        """The commands of LaTeX's own programming that it needs to find defined."""
        own = re.findall(r"(?:def|let) ?(\\[A-Za-z@]+)", self.text)
        return set(re.findall(r"\\[A-Za-z]*@[A-Za-z@]*", self.text)).difference(own)


@dataclass(frozen=True)
class Primitive:
    """A command that is carried out in Python. One that ``expands`` works inside ``\\edef`` too."""

    run: Callable[["Expander", Piece], object]
    expands: bool = False
    opens_conditional: bool = False


Meaning = Macro | Primitive | str
"""A string is the name of a command that is passed on as it is."""


@dataclass
class Group:
    name: str
    saved: dict[str, Meaning | None] = field(default_factory=dict)


class Expander(Stream):
    """TeX's state. `next` returns the pieces that remain when all else has been carried out."""

    def __init__(self, meanings: dict[str, Meaning], files: Files | None = None) -> None:
        super().__init__()
        self.meanings, self.files = dict(meanings), files
        self.groups: list[Group] = []
        self.conditions: list[str | None] = []
        """For each open conditional, None if it was decided, and else the doubt outside it."""
        self.doubt = ""
        """The innermost open conditional that could not be decided."""
        self.counters: dict[str, int] = {}
        self.resets: dict[str, set[str]] = {}
        self.unsure: set[str] = set()
        """The counters whose values may be wrong."""
        self.packages: dict[str, list[str]] = {}
        """The options of each package that is loaded; those of the class are under ''."""
        self.warnings: dict[str, None] = {}
        self.missing: dict[str, None] = {}
        self.referred: set[tuple[str, str]] = set()
        """Each reference's command and label."""
        self.hooks: list[Piece] = []
        """What waits for the beginning of the document."""
        self.loading = ""
        self.in_math = self.is_global = self.has_begun = False
        self.numbers_are_sure = True
        self.spent = self.nesting = self.included = 0
        self.runaways: set[Macro] = set()

    def next(self, *, execute: bool = True) -> Piece | None:
        while self.pending:
            piece = self.pending.pop()
            if piece.text[0] == "\\":
                if result := self.step(piece, execute=execute):
                    return result
                continue
            if execute and piece.text == "{":
                self.open("{")
            elif execute and piece.text == "}":
                self.close("{")
            return piece
        return None

    def step(self, piece: Piece, *, execute: bool) -> Piece | None:
        """Carry out one command, or return it if it is not for the expander."""
        meaning = self.meanings.get(piece.text)
        if meaning is None and self.is_unknown_conditional(piece.text, self.peek()):
            meaning = self.meanings[r"\if?"]
        if not piece.age:
            self.spent = 0
        try:
            if isinstance(meaning, Macro) and self.follows(meaning):
                self.call(piece, meaning)
            elif isinstance(meaning, Primitive) and (execute or meaning.expands):
                meaning.run(self, piece)
            elif execute and piece.text.startswith(r"\begin{"):
                return self.begin(piece)
            elif execute and piece.text.startswith((r"\end{", r"\@end{", r"\@close{")):
                return self.end(piece)
            else:
                piece = piece.saying(meaning) if isinstance(meaning, str) else piece
                self.brace_macros(_ARITY.get(piece.text, 0))
                return piece
        except Unclosed as error:
            fault = f"an argument of {piece.text} is never closed by `{error}`"
            self.warn(piece, fault)
            return piece.saying(FAULT + fault) if self.in_math else None
        return None

    def brace_macros(self, count: int) -> None:
        """Keep a macro that is a whole argument, as in ``\\frac\\a\\b``, from falling apart."""
        taken: list[Piece] = []
        with suppress(Unclosed):
            for _ in range(count):
                opening = self.token()
                macro = self.meanings.get(opening[0].text) if opening else None
                if isinstance(macro, Macro) and macro.origin and not macro.parameters:
                    taken += [opening[0].saying("{"), *opening, opening[0].saying("}")]
                    continue
                taken += opening
                if opening and opening[0].text == "{" and count > 1:
                    taken += [*self.until("}"), self.last or opening[0]]
        self.push(taken)

    def is_unknown_conditional(self, text: str, following: str) -> bool:
        """Tell a command, such as a missing style file's switch, that a ``\\fi`` will close."""
        named = text.startswith(r"\if") and text != r"\iff" and text not in self.meanings
        return named and following != "{"

    def follows(self, macro: Macro) -> bool:
        """Tell whether to expand a macro. One that draws a sign or lays out a page is left."""
        if macro.origin is None or _NUMBERING.search(macro.text):
            return True
        if not (self.in_math or macro.origin.file.is_style):
            return True
        return macro.internals <= self.meanings.keys() and not _DRAWING.search(macro.text)

    def warn(self, piece: Piece, message: str) -> None:
        if not piece.file.is_style:
            self.warnings[f"{piece.place}: {message}"] = None

    @contextmanager
    def deeper(self, piece: Piece) -> Iterator[None]:
        """Bound how deeply commands that read on by themselves may stand in one another."""
        if self.nesting >= MAX_NESTING:
            raise InputError(f"{piece.place}: commands may be nested at most {MAX_NESTING} deep")
        self.nesting += 1
        try:
            yield
        finally:
            self.nesting -= 1

    def expanded(self, parts: list[Piece]) -> list[Piece]:
        """Expand pieces as ``\\edef`` does."""
        if not parts:
            return []
        with self.deeper(parts[0]), self.only(parts):
            return list(iter(lambda: self.next(execute=False), None))

    def name(self) -> str:
        """Take an argument that is a name, which macros may spell."""
        return written(self.expanded(self.argument()))

    def open(self, name: str) -> None:
        self.groups.append(Group(name))

    def close(self, name: str) -> None:
        """End the innermost group of this name, with any that were left open inside it."""
        names = [group.name for group in self.groups[: -MAX_NESTING - 1 : -1]]
        if name in names and (name != "{" or names[0] == name):
            self.unwind(len(self.groups) - names.index(name) - 1)

    def unwind(self, depth: int) -> None:
        while len(self.groups) > depth:
            for name, meaning in self.groups.pop().saved.items():
                self.assign(name, meaning)

    def assign(self, name: str, meaning: Meaning | None) -> None:
        if meaning is None:
            self.meanings.pop(name, None)
        else:
            self.meanings[name] = meaning

    def define(self, by: Piece, name: str, meaning: Meaning | None) -> None:
        """Give a command a meaning, to the end of the group unless ``\\global`` came before."""
        is_global, self.is_global = self.is_global, False
        old = self.meanings.get(name)
        if name == r"\section" and self.has_begun and self.may_renumber(meaning):
            self.numbers_are_sure = False
        if name[:1] != "\\" or _is_kept(by, name, old):
            return
        if self.doubt and isinstance(meaning, Macro) and isinstance(old, Macro):
            doubt = old.doubt if old.soft or old.text == meaning.text else self.doubt
            meaning = Macro(meaning.parameters, meaning.body, meaning.origin, doubt)
        if is_global:
            self.count(len(self.groups))
            for group in self.groups:
                group.saved.pop(name, None)
        elif self.groups:
            self.groups[-1].saved.setdefault(name, old)
        self.assign(name, meaning)

    def may_renumber(self, meaning: Meaning | None) -> bool:
        """Tell a macro that changes the numbers of equations, as a class's appendices may."""
        text = meaning.text if isinstance(meaning, Macro) else ""
        called = [self.meanings.get(name) for name in re.findall(r"\\[A-Za-z@]+", text)]
        return "equation" in text + "".join(m.text for m in called if isinstance(m, Macro))

    def begin(self, piece: Piece) -> Piece | None:
        name = piece.text[7:-1]
        macro = self.meanings.get("\\" + name)
        if name != "document":
            self.open(name)
        if isinstance(macro, Macro) and self.is_environment(name):
            self.call(piece, macro)
            return None if self.in_math else piece
        return piece

    def end(self, piece: Piece) -> Piece | None:
        """End an environment. Its group is closed only when the reader has seen the end."""
        command, _, name = piece.text[:-1].partition("{")
        if command == r"\@close":
            self.close(name)
            return None
        if command == r"\end" and self.is_environment(name):
            self.push([piece.saying(rf"\@end{{{name}}}")])
            if isinstance(macro := self.meanings.get(rf"\end{name}"), Macro):
                self.call(piece, macro)
            return None
        self.push([piece.saying(rf"\@close{{{name}}}")])
        return None if command == r"\@end" and self.in_math else piece.saying(rf"\end{{{name}}}")

    def is_environment(self, name: str) -> bool:
        """Tell an environment that macros define."""
        macro = self.meanings.get("\\" + name)
        return isinstance(macro, Macro) and not macro.soft and self.follows(macro)

    def call(self, piece: Piece, macro: Macro) -> None:
        if macro in self.runaways:
            return self.push([_runaway(piece)])
        self.last = piece
        args = [self.optional(parameter) for parameter in macro.parameters]
        file, start, end, age = piece.file, piece.start, piece.end, piece.age + 1
        if self.last.file is file and not self.last.age:
            end = max(end, self.last.end)
        use = Use(piece.text, macro.origin, piece.use) if macro.origin else piece.use
        body = macro.body
        if callable(body):
            body = piece.spelling(body(*(None if arg is None else written(arg) for arg in args)))
        result = []
        for text, *_ in body:
            slot = int(text[1]) - 1 if text[0] == "#" and text[1:].isdigit() else -1
            if not 0 <= slot < len(args):
                text = text.replace("##", "#") if text[0] == "#" else text
                result.append(Piece(text, file, start, end, age, use))
            elif (arg := args[slot]) is None:
                default = macro.parameters[slot].default or ()
                result += [Piece(part.text, file, start, end, age, use) for part in default]
            else:  # a piece that stands once in the file ages only when it is copied
                copied = macro.text.count(text) > 1
                self.count(len(arg) * copied)
                result += [Piece(*p[:4], age if copied or p.age else 0, use) for p in arg]
        if macro.doubt and (self.in_math or piece.text.startswith(r"\the")):
            fault = f"what {piece.text} means depends on {macro.doubt}, which cannot be decided"
            result.insert(0, piece.saying(FAULT + fault))
        size = sum(1 + len(part.text) // 100 for part in result if part.age)
        self.spent += size
        if age > MAX_GENERATIONS or (piece.age and self.spent > MAX_EXPANSION):
            self.count(size)
            return self.abandon(piece, macro)
        return self.push(result)

    def abandon(self, piece: Piece, macro: Macro) -> None:
        """Drop what a runaway expansion has pending, and leave a mark in its place."""
        if piece.age >= MAX_GENERATIONS and macro.origin:
            self.runaways.add(macro)
        self.warn(piece, f"{_runaway(piece).text[1:]}, or past {MAX_EXPANSION:,} tokens")
        kept = []
        while self.pending and self.pending[-1].age:
            dropped = self.pending.pop()
            kept += [dropped] if dropped.text.startswith((r"\end{", r"\@end{", r"\]", "$")) else []
        self.spent = 0
        self.push([_runaway(piece), *kept[-2:]])


def _is_kept(by: Piece, name: str, old: Meaning | None) -> bool:
    """Tell a command that stays as it is built in. A style file may change only the numbering."""
    if by.file.name != OURS and _STRUCTURE.fullmatch(name):
        return True
    if not by.file.is_style or re.search("^.the.|appendi|@temp|comment$|empty$", name):
        return False
    if isinstance(old, Primitive):
        return not old.opens_conditional
    return isinstance(old, Macro) and not (old.origin or old.soft)


def _runaway(piece: Piece) -> Piece:
    return piece.saying(f"{FAULT}the macro {piece.text} expands without end")
