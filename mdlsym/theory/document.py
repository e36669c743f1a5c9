"""Read a whole document: each displayed formula, under what is declared where it stands."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from mdlsym.claims import Equation, Reading
from mdlsym.errors import InputError, ReadError
from mdlsym.latex.declarations import remarks
from mdlsym.latex.declarations.scopes import read_statements
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.grammar.cursor import split
from mdlsym.latex.grammar.tokens import Refusal, Token, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.prose.reading import Prose, read_prose, trailing_clause
from mdlsym.latex.source import Passage, Text, read_source
from mdlsym.latex.source.rows import flattened
from mdlsym.theory.context import Context
from mdlsym.theory.definitions import Definitions
from mdlsym.theory.doubts import Setting
from mdlsym.theory.drafts import read_declarations
from mdlsym.theory.equations import read_equation


@dataclass(frozen=True)
class Document:
    """Every displayed formula of a document, in order, and what had to be skipped."""

    equations: list[Equation]
    warnings: list[str]
    paths: list[str]


def read_document(
    path: str | Path, where: Iterable[str] = (), declarations: str | Path | None = None
) -> Document:
    """Read a LaTeX or Markdown file.

    Parameters
    ----------
    where
        Declarations that hold from the start, until a comment declares their symbol again.
    declarations
        A file of declarations, as `draft` writes it.

    Raises
    ------
    InputError
        If a file or a declaration cannot be read, or the document is past a limit of size.
    """
    source = read_source(path)
    given = read_declarations(Path(declarations)) if declarations else {}
    first = read_statements(where)
    overridden = {name for statement in first for name in statement.subjects}
    first += [s for s in given.pop("", []) if overridden.isdisjoint(s.subjects)]
    prose = " ".join(event.text for event in source.events if isinstance(event, Text))
    reader = _Reader(given, binary=bool(re.search(r"\bbits\b|base[- ~$]*(2|two)\b", prose)))
    reader.declare(first)
    equations = list(reader.read(source.events))
    unused = [f"{declarations}: there is no equation labelled {label}" for label in given]
    return Document(equations, source.warnings + unused, source.paths)


class _Reader:
    def __init__(self, given: dict[str, list[Statement]], *, binary: bool) -> None:
        self.given, self.binary = given, binary
        self.context = Context()
        self.definitions = Definitions(self.context)
        self.lead = Prose()
        self.labels: dict[str, int] = {}

    def declare(self, said: list[Statement]) -> None:
        self.context.add(said)
        for statement in said:  # so that a faulty one is reported, though nothing may use it
            if statement.kind != "definition":
                self.context.scope(self.context.about(statement.uses, set(), lambda _: False))

    def read(self, events: Iterable[list[Passage] | Text]) -> Iterator[Equation]:
        taken = 0
        comments: list[Text] = []
        for event, following in pairwise([*events, Text("prose", "")]):
            if isinstance(event, Text):
                if event.kind == "where":
                    comments.append(event)
                else:
                    self.text(replace(event, text=event.text[taken:]))
                taken = 0
                continue
            self.comments(comments)
            comments = []
            after = (
                following.text if isinstance(following, Text) and following.kind == "prose" else ""
            )
            clause = trailing_clause(after)
            taken = len(clause)
            yield from self.chain(event, clause)
            self.context.recent.clear()
            if not (self.lead.plain and self.lead.asserts):
                self.lead = replace(self.lead, asserts=False, near=())

    def comments(self, comments: list[Text]) -> None:
        said, comment = [], Text("where", "")
        try:
            for comment in comments:
                said += read_statements([comment.text])
            self.declare(said)
        except ReadError as error:
            raise InputError(f"{comment.file}, line {comment.line}: {error}") from None

    def text(self, text: Text) -> None:
        if text.kind in ("begin", "end"):
            return
        if text.kind != "prose":
            self.definitions.heading(text.kind)
            self.lead = Prose()
        elif text.text.strip():
            self.lead = self.lead.then(read_prose(text.text))
            self.context.add(self.lead.said)

    def label(self, passage: Passage) -> str:
        label = passage.number or f"line {passage.line}"
        self.labels[label] = count = self.labels.get(label, 0) + 1
        return label if count == 1 else f"{label} ({count})"

    def chain(self, chain: list[Passage], clause: str) -> Iterator[Equation]:
        """Read a chain's steps; a remark on any of them holds for all."""
        tail = read_prose(clause)
        self.context.add(tail.said)
        parts = [_parted(passage) for passage in chain]
        displays = [part for part in parts if not isinstance(part, str)]
        notes = [remark for display in displays for remark in display.remarks]
        limit = next((display.limit for display in displays if display.limit), None)
        left: list[Token] = []
        reading: Reading | str
        for passage, part in zip(chain, parts, strict=True):
            label = self.label(passage)
            if label in self.given:
                self.context.recent.clear()
                self.declare(self.given.pop(label))
            if isinstance(part, str):
                reading, left = part, []
            else:
                first, *others = part.claims
                first = [replace(token, at=0) for token in left if passage.continues] + first
                display = replace(part, claims=[first, *others], remarks=notes, limit=limit)
                reading = self.reading(display, passage, tail)
                left = split(display.claims[-1], *RELATION_SIGNS)[-1]
            yield Equation(label, passage.latex, reading, passage.file, passage.line)
        self.lead = replace(self.lead, plain=self.lead.plain and tail.plain)

    def reading(self, display: remarks.Display, passage: Passage, tail: Prose) -> Reading | str:
        caveat = "its rows could be joined in another way" if passage.unsure else ""
        annotated = bool(self.context.user)
        setting = Setting(self.lead, tail, display.universal, annotated, self.binary, caveat)
        try:
            return read_equation(display, setting, self.definitions)
        except Refusal as refusal:
            if passage.continues and not refusal.at:
                return f"{refusal} (in its left side, which ends the step before)"
            return str(refusal.placed(passage.source))
        except ReadError as error:
            return str(error)


def _parted(passage: Passage) -> remarks.Display | str:
    if passage.fault:
        return passage.fault
    try:
        return remarks.part(flattened(tokenize(passage.source)))
    except Refusal as refusal:
        return str(refusal.placed(passage.source))
