"""A chain of steps, with all of the theory that bears on it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from mdlsym.formula.tree import Node, walk
from mdlsym.latex.declarations.remarks import Display
from mdlsym.latex.declarations.scopes import declare
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.prose import Cue
from mdlsym.latex.source import Passage
from mdlsym.latex.written import Side
from mdlsym.latex.written.clauses import SIGNS
from mdlsym.theory.names import free_set
from mdlsym.theory.premises import Origin, Premise
from mdlsym.theory.traits import Traits

Regime = tuple[list[Token], list[Token]]
Role = Literal["definition", "assumption", "claim", "skip"]


@dataclass(frozen=True)
class Entry:
    """What gets one verdict: a display under one number, or an inline formula.

    ``fault`` says why it has no steps. ``restated`` is the user's form of it, if that was read.
    """

    label: str
    passage: Passage
    fault: str = ""
    restated: str = ""
    is_inline: bool = False
    role: Role | None = None


@dataclass(frozen=True)
class Chain:
    """Sides joined by signs. Step k relates side k to side k + 1.

    Attributes
    ----------
    homes
        The entry in which each side stands, by its position. A step stands with its second side.
    role
        What the user says it is, if anything.
    display
        Its side remarks and its limit as the strict grammar reads them, if it can.
    is_remark, is_implied
        Whether it is a condition on another chain of its display, or drawn from one by an arrow.
    is_unsure
        Whether words were left out of it, or its rows could be joined in another way.
    premises, recent
        The equations that can be put into it, nearest first; and those that it may follow from.
    said
        The declarations in force, of which ``traits`` and ``bounds`` are the written form.
    hedges
        What the text says of the symbols that the user has declared.
    spoken
        What its own sentence declares.
    speaks_of_noise
        Whether the text before it calls something independent, uncorrelated or of zero mean.
    regime
        The variable and the point of the last limit that the text has named.
    strays
        Its names that occur nowhere else in the document.
    case
        The conditions in its own row, such as x > 0.
    mentioned
        The letters that stand alone in the text around it, which may say what they are.
    """

    sides: tuple[Side, ...]
    signs: tuple[Token, ...]
    homes: tuple[int, ...]
    entries: Mapping[int, Entry]
    place: int
    cue: Cue = field(default_factory=Cue)
    role: Role | None = None
    display: Display | None = None
    is_remark: bool = False
    is_implied: bool = False
    is_unsure: bool = False
    is_complex: bool = False
    speaks_of_noise: bool = False
    regime: Regime | None = None
    premises: tuple[Premise, ...] = ()
    recent: tuple[Premise, ...] = ()
    said: tuple[Statement, ...] = ()
    hedges: tuple[Statement, ...] = ()
    spoken: tuple[Statement, ...] = ()
    traits: Mapping[str, Traits] = field(default_factory=dict)
    bounds: tuple[Node, ...] = ()
    strays: frozenset[str] = frozenset()
    mentioned: frozenset[str] = frozenset()
    case: frozenset[Node] = frozenset()

    @property
    def is_universal(self) -> bool:
        """Tell a claim for all values of its symbols, with no condition left unread."""
        return self.cue.plain and (
            self.cue.universal or bool(self.display and self.display.universal)
        )

    @property
    def conventions(self) -> Mapping[str, str]:
        fixed = [statement for statement in self.said if statement.kind == "convention"]
        return declare(fixed).conventions if fixed else {}

    @property
    def ops(self) -> list[str]:
        return [SIGNS[sign.text] for sign in self.signs]

    def excludes(self, conditions: Iterable[Node]) -> bool:
        """Tell the conditions of another case: they compare the same sides in another way."""
        others = set(conditions) - self.case
        return any({*own.args} == {*other.args} for own in self.case for other in others)

    def for_step(self, k: int) -> Chain:
        """Take a step's own role, and leave out the loose premises that cannot serve it."""
        sides = {*self.trees[k : k + 2]}

        def serves(premise: Premise) -> bool:
            is_own = premise.left in sides and any(side in walk(premise.right) for side in sides)
            if self.excludes(premise.case):
                return False
            is_pinned = not premise.brings and premise.head in free_set(self.trees[k + 1])
            if is_pinned and self.ops[k] in ("approx", "follows"):
                return False  # any approximation is exact at its centre
            return not premise.serves or (self.ops[k] in premise.serves and not is_own)

        premises, recent = (tuple(filter(serves, group)) for group in (self.premises, self.recent))
        role = self.entries[self.homes[k + 1]].role
        return replace(self, role=role, premises=premises, recent=recent)

    def origin(self, k: int) -> Origin:
        return Origin(self.sides[k].tree, self.homes[k], self.entries[self.homes[k]].passage)

    @property
    def trees(self) -> list[Node]:
        return [side.tree for side in self.sides]
