"""Read a whole document as a theory: each chain of steps, with what is in force where it stands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from os import PathLike
from pathlib import Path

from mdlsym.errors import InputError, ReadError
from mdlsym.latex.declarations.scopes import read_statements
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.prose import Cue, Sentence, cue_of, sentences, trailing_clause
from mdlsym.latex.prose.descriptions import (
    declared,
    dependent,
    is_a_centre,
    regime,
    speaks_of_noise,
    stated_moments,
)
from mdlsym.latex.source import Passage, Source, Text
from mdlsym.latex.written import habits_of
from mdlsym.theory import displays
from mdlsym.theory.chains import Chain, Entry
from mdlsym.theory.directives import Directive, read_directives
from mdlsym.theory.force import Force
from mdlsym.theory.implied import stationarity
from mdlsym.theory.names import names, stem
from mdlsym.theory.premises import Premise

_THEOREMS = ("theorem", "lemma", "proposition", "corollary", "claim")
_ASIDES = ("example", "exercise", "remark", "solution", "problem")
_RUN_IN = re.compile(r"\W*(Theorem|Lemma|Proposition|Corollary|Proof)\b[^.:@]{0,40}[.:]")
_LOOK_BACK = 3
_SHORT_LIFE = 3
"""For how many displays a number that the text gives to a symbol stays in force."""


@dataclass(frozen=True)
class Document:
    """Every formula of a document, in order, and what had to be skipped."""

    entries: list[Entry]
    chains: list[Chain]
    source: Source
    warnings: list[str] = field(default_factory=list)


def read_document(
    source: Source, where: Iterable[str] = (), declarations: str | PathLike[str] | None = None
) -> Document:
    """Read a document.

    Parameters
    ----------
    where
        Declarations that hold from the start, until a comment declares their symbol again.
    declarations
        A declarations file.

    Raises
    ------
    InputError
        If a declaration cannot be read.
    """
    directives = read_directives(Path(declarations)) if declarations else {}
    first = read_statements(where)
    overridden = {name for statement in first for name in statement.subjects}
    opening = directives.pop("", Directive()).statements
    reader = _Reader(source, directives)
    reader.declare([*first, *(s for s in opening if overridden.isdisjoint(s.subjects))])
    reader.read()
    unused = [f"{declarations}: there is no equation labelled {label}" for label in directives]
    unused += [
        f"{declarations}: no earlier equation is labelled {label}" for label in reader.unknown
    ]
    return Document(reader.entries, _with_strays(reader.chains), source, source.warnings + unused)


def _with_strays(chains: list[Chain]) -> list[Chain]:
    counts = Counter(name for chain in chains for tree in chain.trees for name in names(tree))
    return [
        replace(chain, strays=frozenset(n for n in names(*chain.trees) if counts[n] == 1))
        for chain in sorted(chains, key=lambda chain: chain.place)
        if chain.signs or not chain.entries[chain.homes[0]].is_inline
    ]


class _Reader:
    def __init__(self, source: Source, directives: dict[str, Directive]) -> None:
        self.events, self.directives = source.events, directives
        self.force = Force(habits_of(displays.all_tokens(source)))
        self.entries: list[Entry] = []
        self.chains: list[Chain] = []
        self.keys: dict[str, str] = {}
        self.unknown: list[str] = []
        """The labels after `from:` that name no earlier equation."""
        self.was_explaining = False
        self.mentioned = frozenset[str]()
        self.cases: set[Premise | Statement] = set()
        self.densities: set[str] = set()
        self.labels: Counter[str] = Counter()
        self.lead: Sentence | None = None
        self.spoken: list[Statement] = []
        """What the sentence that leads to the next display declares."""
        self.place = self.displays = self.located = 0
        self.inline: tuple[tuple[str, int], ...] = ()
        self.fleeting: list[tuple[int, Premise]] = []
        self.previous: list[int] = []
        """The positions of the chains of the last display, which a "where" may yet explain."""
        self.theorem: list[tuple[Chain, list[Premise]]] | None = None
        """The formulas of the theorem that is being stated."""
        self.conclusions: list[tuple[Chain, list[Premise]]] = []
        """Those that wait for the end of their proof, and are no premises of it."""

    def declare(self, said: list[Statement]) -> None:
        self.force.declare(said, "your declarations")
        context = self.force.context
        for statement in said:  # so that a faulty one is reported, though nothing may use it
            if statement.kind != "definition":
                context.scope(context.about(statement.uses))

    def read(self) -> None:
        taken, comments = 0, list[Text]()
        for event, following in pairwise([*self.events, Text("prose", "")]):
            if not isinstance(event, Text):
                self.comments(comments)
                is_prose = isinstance(following, Text) and following.kind == "prose"
                after = following if isinstance(following, Text) and is_prose else Text("prose", "")
                clause = trailing_clause(after.text)
                self.display(event, replace(after, text=clause))
                taken, comments = len(clause), []
                continue
            if event.kind == "where":
                comments.append(event)
            elif event.kind == "prose":
                self.prose(replace(event, text=event.text[taken:]))
            else:
                self.structure(event.kind, event.text.lower())
            taken = 0
        self.comments(comments)
        self.structure("section", "")

    def comments(self, comments: list[Text]) -> None:
        said, comment = [], Text("where", "")
        try:
            for comment in comments:
                said += read_statements([comment.text])
            self.declare(said)
        except ReadError as error:
            raise InputError(f"{comment.file}, line {comment.line}: {error}") from None

    def structure(self, kind: str, name: str) -> None:
        self.lead, self.spoken = None, []
        if kind == "begin" and name in _ASIDES:
            self.force.open()
        elif kind == "end" and name in _ASIDES:
            self.force.close()
        elif (kind, name) == ("begin", "proof") or (kind == "end" and name in _THEOREMS):
            self.end_statement()
        elif kind not in ("begin", "end") or name in (*_THEOREMS, "proof"):
            self.end_statement()
            self.end_proof()
            self.theorem = [] if kind == "begin" else None
            if kind not in ("begin", "end"):
                self.force.heading(kind)

    def end_statement(self) -> None:
        """A theorem concludes with the formulas after its "then", or else with its last."""
        stated, self.theorem = self.theorem or [], None
        stated = [(c, p) for c, p in stated if not (c.cue.explains or c.cue.defines or c.role)]
        drawn = [k for k, (chain, _) in enumerate(stated) if chain.cue.follows]
        last = [
            k for k, (chain, _) in enumerate(stated) if chain.homes[0] == stated[-1][0].homes[0]
        ]
        for chain, premises in stated[(*drawn, *last, 0)[0] :]:
            if "define" not in chain.ops:
                self.conclusions.append((chain, premises))
        held = {premise for _, premises in self.conclusions for premise in premises}
        if held:
            self.force.keep(lambda premise: premise not in held)

    def end_proof(self) -> None:
        places = {chain.place: k for k, chain in enumerate(self.chains)} if self.conclusions else {}
        for chain, _ in self.conclusions:
            cue = replace(chain.cue, follows=True, changes=False)
            self.chains[places[chain.place]] = self.force.informed(replace(chain, cue=cue))
        for _, premises in self.conclusions:
            self.force.add(premises)
        self.conclusions = []

    def prose(self, text: Text) -> None:
        for sentence in sentences(text.text):
            if heading := _RUN_IN.match(sentence.text):
                self.structure("begin", heading[1].lower())
            if sentence.text[:1].isupper():
                self.end_cases()
            self.lead, self.spoken = sentence, self.sentence(sentence, text)

    def end_cases(self) -> None:
        """What follows "for", "if" or "when" holds to the end of its sentence."""
        if cases := self.cases:
            self.fleeting = [(k, premise) for k, premise in self.fleeting if premise not in cases]
            self.force.context.forget(lambda statement: statement not in cases)
            self.force.keep(lambda premise: premise not in cases)
            self.cases = set()

    def sentence(self, sentence: Sentence, text: Text) -> list[Statement]:
        """Take in what a sentence declares, and its inline equations."""
        lines = [self.line_of(latex, text) for latex in sentence.formulas]
        is_complex = self.force.habits.has_complex_signals
        said = declared(sentence, is_complex=is_complex)
        source = f"line {(*lines, text.line)[0]}: “{_shortened(sentence.quoted)}”"
        self.mentioned |= {latex.lstrip("\\") for latex in sentence.formulas}
        self.force.call_dependent(dependent(sentence))
        for latex in stated_moments(sentence, is_complex=is_complex):
            self.force.add_moment(latex, source, self.place - 1)
        self.force.speaks_of_noise |= speaks_of_noise(sentence)
        self.force.regime = regime(sentence) or self.force.regime
        self.force.declare(said, source)
        if re.match(r"(If|When|Whenever|Unless)\b", sentence.text):
            self.cases |= {statement for statement in said if statement.kind == "constraint"}
        for slot, latex in enumerate(sentence.formulas):
            if not re.search(r"=|\\(triangleq|coloneq|equiv|propto|approx)|[|)].*\\[lg]e", latex):
                continue
            if is_a_centre(sentence, slot):
                continue
            line = lines[slot]
            before, _, after = sentence.text.partition(f"@{slot}@")
            cue = cue_of(Sentence(before, ()), Sentence(after, ()))
            passage = Passage(latex, latex, file=text.file, line=line, cell=text.cell)
            entry = Entry(f"line {line}", passage, is_inline=True)
            for chain in self.chains_of([entry], cue):
                premises = displays.premises(chain, f"line {line}: ${latex}$")
                self.chains.append(self.force.informed(*self.as_optimum(chain)))
                if displays.is_a_value(chain) or cue.poses:
                    self.cases |= set(premises if cue.case else ())
                    self.fleeting += [(self.displays, premise) for premise in premises]
                else:
                    self.force.add(premises, anew=cue.defines)
        return said

    def line_of(self, latex: str, text: Text) -> int:
        """Find the next inline formula of a text that has this source."""
        if text.formulas is not self.inline:
            self.inline, self.located = text.formulas, 0
        for k in range(self.located, min(self.located + 20, len(self.inline))):
            if "".join(latex.replace("~", " ").split()) in "".join(
                self.inline[k][0].replace("~", " ").split()
            ):
                self.located = k + 1
                return self.inline[k][1]
        return text.line

    def chains_of(self, entries: list[Entry], cue: Cue) -> list[Chain]:
        start = len(self.entries)
        found, entries = displays.read(entries, start, self.force.habits, cue)
        self.entries += entries
        self.place += len(found)
        return [replace(chain, place=self.place - len(found) + k) for k, chain in enumerate(found)]

    def as_optimum(self, chain: Chain) -> tuple[Chain, list[Premise]]:
        """Find the formula just before a chain, of which the text calls it a root or an optimum."""
        if not (chain.cue.zeroes or chain.cue.optimises):
            return chain, []
        shown = (c for c in self.chains[:-12:-1] if not c.entries[c.homes[0]].is_inline)
        found = (stationarity(c, chain, displays.citation(c)) for c in islice(shown, _LOOK_BACK))
        if root := next(filter(None, found), None):
            cue = replace(chain.cue, poses=False, follows=chain.cue.refers, case=False)
            cue = replace(cue, defines=not cue.refers)  # so that it is confirmed, and never flagged
            return replace(chain, cue=cue), [root]
        return chain, []

    def with_density(self, chain: Chain) -> Chain:
        """Once f_X has been called a density, f_Y is one too."""
        head = chain.trees[0]
        if head.op != "apply" or "_" not in head.name:
            return chain
        self.densities |= {stem(head.name)} if chain.cue.density else set()
        return replace(chain, cue=replace(chain.cue, density=stem(head.name) in self.densities))

    def label(self, passage: Passage) -> str:
        label = passage.number or f"line {passage.line}"
        self.labels[label] += 1
        return label if self.labels[label] == 1 else f"{label} ({self.labels[label]})"

    def entries_of(self, passages: list[Passage]) -> Iterator[tuple[Entry, Directive]]:
        for passage in passages:
            label = self.label(passage)
            self.keys[passage.key] = label
            known = [name for name in (label, passage.key) if name in self.directives]
            directive = self.directives.pop(known[0]) if known else Directive()
            if directive.statements:
                self.force.context.recent.clear()
                self.declare(directive.statements)
            yield Entry(label, passage, restated=directive.restated, role=directive.role), directive

    def display(self, passages: list[Passage], after: Text) -> None:
        force, tail = self.force, next(sentences(after.text), None)
        entries, directives = zip(*self.entries_of(passages), strict=True)
        cue = cue_of(self.lead, tail)
        goes_on = (
            self.lead is not None and self.lead.text.startswith("and ") and self.was_explaining
        )
        cue = replace(cue, explains=cue.explains or goes_on)
        self.was_explaining = cue.explains
        chains = [self.with_density(chain) for chain in self.chains_of(list(entries), cue)]
        role = next((each.role for each in directives if each.role), None)
        cited = [self.keys.get(label, label) for each in directives for label in each.premises]
        self.unknown += [label for label in cited if label not in self.labels]
        self.displays += 1
        self.fleeting = [(k, p) for k, p in self.fleeting if k > self.displays - _SHORT_LIFE]
        spoken = self.spoken + (self.sentence(tail, after) if tail else [])
        said = {bound for statement in spoken for bound in force.said(statement).bounds}
        chains = [replace(chain, case=chain.case | said) if cue.case else chain for chain in chains]
        given = [premise for _, premise in self.fleeting]
        sources = (p for label in cited for p in force.by_label.get(displays.cited(label), ()))
        given += [replace(premise, is_assumed=True) for premise in sources]
        for k, chain in enumerate(chains):
            chains[k], roots = self.as_optimum(chain)
            given += roots
        made = [
            displays.premises(replace(chain, role=role), displays.citation(chain))
            for chain in chains
        ]
        explained = [p for premises in made for p in premises if p.is_definition and not p.serves]
        if cue.explains:
            for k in self.previous:
                self.chains[k] = force.explained(self.chains[k], explained)
        self.previous = self.previous * cue.explains
        for k, (chain, premises) in enumerate(zip(chains, made, strict=True)):
            with suppress(ReadError):
                force.declare(displays.declared(chain), displays.citation(chain))
            siblings = [
                replace(p, is_later=True)
                for later in made[k + 1 :]
                for p in later
                if p in explained
            ]
            chain = displays.narrowed(replace(chain, role=role, mentioned=self.mentioned), spoken)
            self.previous.append(len(self.chains))
            self.chains.append(force.informed(chain, [*given, *siblings], only=bool(cited)))
            self.cases |= set(premises if cue.case and cue.poses and not role else ())
            force.add(premises, anew=cue.defines or role == "definition")
            if self.theorem is not None:
                self.theorem.append((chain, premises))
        force.context.recent.clear()
        self.lead, self.spoken, self.mentioned = None if tail else self.lead, [], frozenset()


def _shortened(text: str) -> str:
    return text if len(text) < 160 else " ".join(text[:160].split("$")[0].split()[:-1]) + " …"
