"""Read a whole document: each displayed formula, under what is declared where it stands."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from mdlsym.claims import Equation
from mdlsym.errors import InputError, ReadError
from mdlsym.files import read_text
from mdlsym.formula.build import make
from mdlsym.latex import remarks
from mdlsym.latex.context import Context
from mdlsym.latex.cursor import split
from mdlsym.latex.declarations import declare, read_statements
from mdlsym.latex.definitions import Definitions
from mdlsym.latex.displays import Scanner, Text, from_markdown
from mdlsym.latex.doubts import Evidence, doubt
from mdlsym.latex.drafts import read_declarations
from mdlsym.latex.formula import Result, read_display
from mdlsym.latex.macros import MAX_SIZE, RUNAWAY, WHERE, Expander
from mdlsym.latex.names import keys, spellings
from mdlsym.latex.pending import Reading
from mdlsym.latex.prose import Prose, read_prose, trailing_clause
from mdlsym.latex.rows import Passage, flattened, passages
from mdlsym.latex.statements import Statement, statements
from mdlsym.latex.tokens import Refusal, Token, tokenize
from mdlsym.latex.vocabulary import RELATION_SIGNS

MAX_EQUATIONS = 20_000
_MARKDOWN = (".md", ".markdown", ".rmd", ".qmd", ".mdx")
_BINARY = (".pdf", ".doc", ".docx", ".dvi", ".zip", ".gz", ".ipynb")

# What the text said may be out of date, so a formula that it does not fit is read without it.
_TRIALS: tuple[Callable[[Statement], bool], ...] = (
    lambda statement: True,
    lambda statement: statement.kind == "definition",
    lambda statement: statement.kind != "definition",
    lambda statement: False,
)


@dataclass(frozen=True)
class Document:
    """Every displayed formula of a document, in order, and what had to be skipped."""

    equations: list[Equation]
    warnings: list[str]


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
    path = Path(path)
    if path.suffix.lower() in _BINARY:
        raise InputError(f"{path} is not LaTeX or Markdown; give the document's source")
    text = re.sub(f"[{WHERE}{RUNAWAY}\ufeff]", "", read_text(path, limit=MAX_SIZE))
    expander = Expander(path.parent)
    pieces = expander.expand(
        from_markdown(text) if path.suffix.lower() in _MARKDOWN else text, str(path)
    )
    given = read_declarations(Path(declarations)) if declarations else {}
    first = read_statements(where)
    overridden = {name for statement in first for name in statement.subjects}
    first += [s for s in given.pop("", []) if overridden.isdisjoint(s.subjects)]
    scanner = Scanner(pieces)
    reader = _Reader(given, binary=bool(re.search(r"\bbits\b|base[- ~$]*(2|two)\b", scanner.text)))
    reader.declare(first)
    equations = []
    for equation in reader.read(passages(scanner.scan())):
        equations.append(equation)
        if len(equations) > MAX_EQUATIONS:
            raise InputError(f"{path} has more than the limit of {MAX_EQUATIONS:,} equations")
    unused = [f"{declarations}: there is no equation labelled {label}" for label in given]
    return Document(equations, list(dict.fromkeys(expander.warnings)) + unused)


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
            clause, _ = trailing_clause(after)
            taken = len(clause)
            yield from self.chain(event, clause)
            self.context.recent.clear()
            self.lead = replace(self.lead, asserts=False, said=())

    def comments(self, comments: list[Text]) -> None:
        said, comment = [], Text("where", "")
        try:
            for comment in comments:
                said += read_statements([comment.text])
            self.declare(said)
        except ReadError as error:
            raise InputError(f"{comment.file}, line {comment.line}: {error}") from None

    def text(self, text: Text) -> None:
        if text.kind != "prose":
            self.definitions.heading(text.kind)
            self.lead = Prose()
        elif text.text.strip():
            self.lead = read_prose(text.text)
            self.context.add(self.lead.said)

    def label(self, passage: Passage) -> str:
        label = passage.number or f"line {passage.rows[0].line}"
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
        for passage, part in zip(chain, parts, strict=True):
            label, reading = self.label(passage), part if isinstance(part, str) else ""
            if label in self.given:
                self.context.recent.clear()
                self.declare(self.given.pop(label))
            if not isinstance(part, str):
                first = [replace(token, at=0) for token in left if passage.continues] + part.claims[
                    0
                ]
                part = replace(part, claims=[first, *part.claims[1:]], remarks=notes, limit=limit)
            left = [] if isinstance(part, str) else split(part.claims[-1], *RELATION_SIGNS)[-1]
            read = reading if isinstance(part, str) else self.equation(part, passage, tail, clause)
            row = passage.rows[0]
            yield Equation(label, passage.latex.replace(RUNAWAY, ""), read, row.file, row.line)

    def equation(
        self, display: remarks.Display, passage: Passage, tail: Prose, clause: str
    ) -> Reading | str:
        tokens = [token for claim in display.claims for token in claim]
        spelled, written = spellings(tokens), keys(tokens)
        remarked: list[Statement] = []
        skipped = ""
        for remark in display.remarks:
            try:
                remarked += statements(remark, "text")
            except Refusal:
                skipped = "its side remark could not be read"
        for statement in remarked:
            spelled, written = spelled | statement.uses, written | statement.keys
        defined = self.definitions.find(display, self.lead)
        failure, tried = "", set()
        for accept in _TRIALS:
            old = {name for statement in defined.values() for name in statement.subjects}
            said = self.context.about(
                spelled, written - {(n, b) for n in old for b in (False, True)}, accept
            )
            for extra in (remarked, [])[: 1 + bool(remarked)]:
                if (said, bool(extra)) in tried:
                    continue
                tried.add((said, bool(extra)))
                try:
                    result = self.attempt(display, said, extra, defined)
                except ReadError as error:
                    failure = str(
                        error.placed(passage.source) if isinstance(error, Refusal) else error
                    )
                    continue
                if len(extra) < len(remarked):
                    skipped = "its side remark does not fit the formula"
                evidence = Evidence(result, said, self.lead, tail, clause, skipped, self.binary)
                shaky = self.definitions.record(defined, said, result, self.lead, display)
                return replace(result.reading, doubt=doubt(evidence, shaky))
        self.definitions.abandon(display)
        return failure

    def attempt(
        self,
        display: remarks.Display,
        said: tuple[Statement, ...],
        remarked: list[Statement],
        defined: dict[int, Statement],
    ) -> Result:
        renewed = {n for s in remarked if s.kind in ("member", "definition") for n in s.subjects}
        said = tuple(s for s in said if s.origin == "user" or renewed.isdisjoint(s.subjects))
        scope = self.context.scope(said)
        if remarked or defined:
            scope = declare([*remarked, *defined.values()], scope)
        claims = []
        for k, claim in enumerate(display.claims):
            sides = split(claim, *RELATION_SIGNS)
            claims += (
                [claim] if k not in defined else [claim[len(sides[0]) + 1 :]] * (len(sides) > 2)
            )
        nodes = [scope.definitions.get(statement.subjects[0]) for statement in defined.values()]
        steps = [node for node in nodes if node]
        if len(steps) < len(nodes):
            raise ReadError("this gives a value to a symbol that is already declared")
        if not claims:
            tree = steps[0] if len(steps) == 1 else make("and", *steps)
            return Result(Reading(tree, scope), set())
        result = read_display(replace(display, claims=claims, remarks=[]), scope, "text")
        if not steps:
            return result
        tree, after = result.reading.tree, result.reading.scope
        steps = [after.definitions[statement.subjects[0]] for statement in defined.values()]
        tree = make("and", *steps, *(tree.args if tree.op == "and" else [tree]))
        return replace(result, reading=replace(result.reading, tree=tree))


def _parted(passage: Passage) -> remarks.Display | str:
    if RUNAWAY in passage.source:
        return f"the macro {passage.source.split(RUNAWAY)[1]} expands without end"
    if re.fullmatch(r"\$\$|\\\[|\\begin\{[^{}]*\}", passage.source):
        return "this display is never closed"
    try:
        return remarks.part(flattened(tokenize(passage.source)))
    except Refusal as refusal:
        return str(refusal.placed(passage.source))
