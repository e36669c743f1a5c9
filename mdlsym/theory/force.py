"""What is in force at a place in a document: its declarations, and its earlier equations."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain as chained

from mdlsym.errors import ReadError
from mdlsym.formula.tree import MOMENTS, Node
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.grammar.cursor import has, split
from mdlsym.latex.grammar.names import keys, names_in, spellings
from mdlsym.latex.grammar.tokens import tokenize
from mdlsym.latex.written import Habits, read_clauses
from mdlsym.theory.chains import Chain, Regime
from mdlsym.theory.context import Context
from mdlsym.theory.implied import conditionals, parts_of_arrays, sample_means
from mdlsym.theory.names import emboldened, free_set, is_name, light, names, stem
from mdlsym.theory.premises import Premise, premises_of, relevant
from mdlsym.theory.traits import Said, Traits, understood

MOST_PREMISES = 20
_KEPT_PER_HEAD, _RECENT, _MOST_LOOSE = 5, 3, 60


class Force:
    def __init__(self, habits: Habits) -> None:
        self.habits = habits
        self.context = Context()
        self.premises: dict[str | Node, list[Premise]] = {}
        self.loose: list[Premise] = []
        self.by_label: dict[str, list[Premise]] = {}
        self.recent: list[list[Premise]] = []
        self.sources: dict[Statement, str] = {}
        self.understood: dict[Statement, Said] = {}
        self.speaks_of_noise = False
        self.dependent: set[str] = set()
        """The letters in sentences that speak of correlation or dependence."""
        self.regime: Regime | None = None
        self.saved: list[tuple[dict[str | Node, list[Premise]], Context]] = []

    def declare(self, said: Iterable[Statement], source: str = "") -> None:
        """Declare symbols anew. The user's word, or a new shape, ends a symbol's equations."""
        for statement in said:
            self.sources[statement] = source
            before = self.context.shapes_of(statement)
            self.context.add([statement])
            subject = self.said(statement).subject
            renewed = before and statement.kind == "member" and self._reshapes(statement, before)
            if statement.origin == "user":
                self._forget(set(statement.subjects) | ({subject.name} if subject else set()))
            elif subject and renewed:
                self.premises.pop(subject.name, None)

    def _reshapes(self, statement: Statement, before: list[Statement]) -> bool:
        return self.said(before[-1]).traits.sizes != self.said(statement).traits.sizes

    def _forget(self, declared: set[str]) -> None:
        def is_about(premise: Premise) -> bool:
            is_relation = premise.is_assumed or isinstance(premise.head, Node)
            about = premise.needs | premise.brings if is_relation else {premise.head}
            plain = [light(name) for name in about if isinstance(name, str)]
            return not declared.isdisjoint([*plain, *premise.subjects])

        self.keep(lambda premise: not is_about(premise))

    def keep(self, wanted: Callable[[Premise], bool]) -> None:
        kept = {head: list(filter(wanted, group)) for head, group in self.premises.items()}
        self.premises = {head: group for head, group in kept.items() if group}
        self.recent = [group for group in self.recent if all(map(wanted, group))]
        self.loose = list(filter(wanted, self.loose))

    def said(self, statement: Statement) -> Said:
        if statement not in self.understood:
            source = self.sources.get(statement, "")
            self.understood[statement] = understood(statement, self.habits, source)
        return self.understood[statement]

    def add(self, premises: list[Premise], *, anew: bool = False) -> None:
        """Keep an equation. One that defines its name anew ends the earlier ones."""
        self.loose = [*self.loose, *(p for p in premises if p.serves)][-_MOST_LOOSE:]
        premises = [premise for premise in premises if not premise.serves]
        for premise in premises[: int(anew)]:
            group = self.premises.get(premise.head, [])
            self.premises[premise.head] = [old for old in group if old.left != premise.left]
        for premise in premises:
            first, *later = [*self.premises.get(premise.head, []), premise]
            self.premises[premise.head] = [first, *later[-_KEPT_PER_HEAD:]]
            self.by_label.setdefault(premise.source, []).append(premise)
        for premise in (p for p in premises if p.left.op in MOMENTS):
            body = premise.left.args[0]
            factors = {*filter(is_name, body.args if body.op == "mul" else premise.left.args)}
            if len(factors) > 1 and premise.right.op == "symbol":  # a correlation gets a name
                self.dependent |= {light(stem(factor.name)) for factor in factors}
        if premises and not premises[0].moment:
            self.recent = [*self.recent, premises][-_RECENT:]

    def add_moment(self, latex: str, source: str, place: int) -> None:
        """Keep a mean or a variance that the text gives in words."""
        with suppress(ReadError):
            for clause in read_clauses(tokenize(latex), self.habits)[:1]:
                premise = Premise(clause.sides[0].tree, clause.sides[-1].tree, source, place, [])
                self.add([premise] if premise.moment else [])

    def call_dependent(self, formulas: Iterable[str]) -> None:
        for latex in formulas:
            with suppress(ReadError):
                self.dependent |= {
                    name.stem for name in names_in(split(tokenize(latex), r"\sim")[0])
                }

    def _tied(self, said: Iterable[Statement]) -> set[Statement]:
        """Find the laws that cannot be drawn apart, as the text calls their variables dependent."""
        laws = (s for s in said if s.kind == "law" and s.origin != "user")
        tied = {law for law in laws if law.names[0].stem in self.dependent}
        return tied if len(tied) > 1 or any(law.names[0].lower for law in tied) else set()

    def heading(self, level: str) -> None:
        """A chapter starts afresh. A section keeps sets, laws and equations, but no cases."""
        lasting = () if level == "chapter" else ("member", "law", "words")
        self.context.forget(lambda statement: statement.kind in lasting)
        self.keep(
            lambda premise: level != "chapter" and not (premise.is_assumed or premise.is_local)
        )
        self.recent, self.regime = [], None
        if level == "chapter":
            self.speaks_of_noise, self.dependent = False, set()

    def open(self) -> None:
        """Begin a scope, such as an example, whose declarations and equations end with it."""
        self.saved.append((dict(self.premises), self.context.copy()))

    def close(self) -> None:
        if self.saved:
            self.premises, outer = self.saved.pop()
            self.context.text, self.recent, self.loose = outer.text, [], []

    def informed(self, chain: Chain, extra: Iterable[Premise] = (), only: bool = False) -> Chain:
        """Give a chain the premises and declarations that bear on it. ``extra`` ones come first."""
        extra = list(extra)
        cited = [p for label in chain.cue.references for p in self.by_label.get(f"({label})", ())]
        tokens = [token for side in chain.sides for token in side.tokens]
        spelled, written = spellings(tokens), keys(tokens)
        own = names(*chain.trees)
        users = list(self._users_equations(spelled, own))
        pool = [*users, *chained(*([] if only else self.premises.values())), *cited, *extra]
        pool += (p for p in self.loose if not only and p.serves.intersection(chain.ops))
        posed = [premise for premise in users if not (premise.is_definition or premise.about)]
        recent = [*extra, *cited, *posed, *chained(*reversed([] if only else self.recent))]
        found = relevant(dict.fromkeys(pool), free_set(*chain.trees), MOST_PREMISES)
        heads = {premise.head for premise in pool if isinstance(premise.head, str)}
        if parts := list(parts_of_arrays(chain, found, heads)):
            found = relevant(dict.fromkeys([*pool, *parts]), free_set(*chain.trees), MOST_PREMISES)
        found.sort(key=lambda premise: premise not in cited)
        for premise in [*found, *recent]:
            spelled |= premise.spelled
            written |= premise.written
        said = self.context.about(spelled, written)
        tied = self._tied(said)
        said = tuple(statement for statement in said if statement not in tied)
        found = [p for p in found if not (p.moment and p.about and self._is_dependent(p.about))]
        hedges = [s for key in sorted(written) for s in self.context.beside.get(key, ())]
        traits, bounds = self.traits(said)
        for told in map(self.said, hedges):
            bounds += told.bounds
            for name in (
                {told.subject.name, light(told.subject.name)} & traits.keys()
                if told.subject
                else ()
            ):
                traits[name] = replace(traits[name], words=traits[name].words | told.traits.words)
        users_bounds = {bound for s in said if s.origin == "user" for bound in self.said(s).bounds}
        bounds = [emboldened(bound, own) if bound in users_bounds else bound for bound in bounds]
        found += [
            *sample_means(chain, found),
            *conditionals(chain, found, [*bounds, *chain.bounds]),
        ]
        return replace(
            chain,
            premises=tuple(found),
            recent=tuple(dict.fromkeys(recent)),
            said=said,
            hedges=tuple(dict.fromkeys(hedges)),
            speaks_of_noise=self.speaks_of_noise
            and not {light(stem(n)) for n in own} & self.dependent,
            regime=self.regime,
            traits=traits,
            bounds=tuple(dict.fromkeys([*bounds, *chain.bounds])),
        )

    def _is_dependent(self, name: Node) -> bool:
        return light(stem(name.name)) in self.dependent

    def explained(self, chain: Chain, later: list[Premise]) -> Chain:
        """Add to an earlier chain the definitions that a "where" gives after it."""
        known = {premise.head for premise in chain.premises} | {
            tree.value for tree in chain.trees[:1]
        }
        fresh = [replace(p, is_later=True) for p in later if p.head not in known]
        told = self.informed(chain, [*chain.premises, *fresh], only=True)
        return replace(told, recent=chain.recent) if fresh else chain

    def _users_equations(self, spelled: set[str], own: set[str]) -> Iterator[Premise]:
        for k, statement in enumerate(self.context.about(spelled), 1):
            is_posed = statement.kind == "constraint" and has(statement.tokens, "=")
            if statement.kind != "definition" and not is_posed:
                continue
            source = "your declarations" if is_posed else "your definition"
            for clause in read_clauses(statement.tokens, self.habits)[:1]:
                for premise in premises_of(clause.sides[0], clause.sides[-1], source, -k):
                    left, right = (emboldened(t, own) for t in (premise.left, premise.right))
                    yield replace(
                        premise, left=left, right=right, is_users=True, is_assumed=is_posed
                    )

    def traits(self, said: Iterable[Statement]) -> tuple[dict[str, Traits], list[Node]]:
        traits: dict[str, Traits] = {}
        subjects: dict[str, Node] = {}
        bounds: list[Node] = []
        for each in map(self.said, said):
            bounds += each.bounds
            if (subject := each.subject) is None:
                continue
            old, name = traits.get(subject.name, Traits()), subject.name
            if subjects.setdefault(name, subject) != subject and old.sizes != each.traits.sizes:
                traits[name] = Traits(old.field)  # members of one family that differ
            else:
                traits[name] = old.then(each.traits)
        return traits, bounds
