"""What a declaration says of a name, in terms of written trees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.tree import RELATIONS, Node, Op, operation
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.grammar import sets
from mdlsym.latex.grammar.cursor import split
from mdlsym.latex.written import Habits, read_clauses, read_side
from mdlsym.latex.written.clauses import SIGNS, read_law
from mdlsym.theory.names import is_name, stem

_SIGNS: dict[str, Op] = {"positive": "gt", "nonnegative": "ge", "negative": "lt"}
_SQUARE = {"symmetric", "hermitian", "diagonal", "unitary", "orthogonal", "idempotent", "square"}
_SQUARE |= {"positive definite", "positive semidefinite", "invertible"}


@dataclass(frozen=True)
class Traits:
    """``sizes`` is empty for a scalar, and None if it was not said. ``words`` are properties."""

    field: str = ""
    sizes: tuple[Node, ...] | None = None
    words: frozenset[str] = frozenset()
    members: tuple[Node, ...] = ()
    law: Node | None = None
    indices: tuple[Node, ...] = ()
    """Those of the member whose law is given."""
    source: str = ""
    is_users: bool = False

    @property
    def kind(self) -> int | None:
        """The number of indices, if that is known."""
        if self.sizes is not None:
            return sum(size != build.ONE for size in self.sizes)
        if "matrix" in self.words or (self.words & _SQUARE and "vector" not in self.words):
            return 2
        return 1 if "vector" in self.words else None

    def then(self, later: "Traits") -> "Traits":
        """Add what is said later. A new shape starts afresh."""
        if None not in (self.sizes, later.sizes) and self.sizes != later.sizes:
            return later
        return replace(
            later,
            field=later.field or self.field,
            sizes=self.sizes if later.sizes is None else later.sizes,
            words=self.words | later.words,
            law=later.law or self.law,
            indices=later.indices if later.law else self.indices,
            source=self.source if later.sizes is None and self.sizes else later.source,
        )


@dataclass(frozen=True)
class Said:
    """One statement, as the traits of its subject and the relations that bound it."""

    subject: Node | None
    traits: Traits
    bounds: tuple[Node, ...] = ()


def understood(statement: Statement, habits: Habits, source: str) -> Said:
    traits = Traits(words=statement.words, source=source, is_users=statement.origin == "user")
    fields = [field for field in ("integer", "real", "complex") if field in statement.words]
    traits = replace(traits, field=(*fields, "")[0])
    if statement.kind in ("definition", "limit", "convention"):
        return Said(None, traits)
    head = split(statement.tokens, *SIGNS)[0]
    try:
        subject = read_side(head, habits).tree
        if statement.kind == "constraint":
            return Said(None, traits, tuple(_relations(statement, habits)))
        if statement.signal:
            subject = replace(subject, value=stem(subject.name))
        if not is_name(subject):
            return Said(None, traits)
        signs = (_SIGNS[word] for word in sorted(statement.words) if word in _SIGNS)
        bounds = [Node(op, (subject, build.ZERO)) for op in signs]
        if statement.kind == "law" and all(index.op != "number" for index in subject.args):
            law = read_law(statement.rest, habits)
            traits = replace(traits, law=law, indices=subject.args, field=LAWS[law.name].values)
            if length := _length(statement, law, habits):
                traits = replace(traits, sizes=(length,))
        elif statement.kind == "member":
            space = sets.read_set(statement.rest)
            sizes = tuple(read_side(tokens, habits).tree for tokens in space.sizes)
            words = traits.words | space.properties
            bounded = [(operation(op), end) for op, end in space.bounds]
            members = tuple(read_side(tokens, habits).tree for tokens in space.members if not sizes)
            traits = replace(traits, field=space.field, sizes=sizes, words=words, members=members)
            bounds += [Node(op, (subject, read_side(end, habits).tree)) for op, end in bounded]
    except ReadError:
        return Said(None, traits)
    return Said(subject, traits, tuple(bounds))


def _length(statement: Statement, law: Node, habits: Habits) -> Node | None:
    """Return the p of a Gaussian vector, from N_p or from a covariance with I_p."""
    if law.name not in GAUSSIAN or (statement.names[0].bold and statement.subjects[0][0].isupper()):
        return None
    head = list(takewhile(lambda token: token.text not in "([", statement.rest))
    _, *lower = split(head, "_")
    if lower and len(lower[0]) == 1 and lower[0][0].text not in "CRc":
        return read_side(lower[0], habits).tree
    terms = law.args[1].args if law.args[1].op == "mul" else law.args[1:2]
    return next((term.args[0] for term in terms if term.op == "identity" and term.args), None)


def _relations(statement: Statement, habits: Habits) -> Iterator[Node]:
    for clause in read_clauses(statement.tokens, habits):
        for sign, left, right in zip(clause.signs, clause.sides, clause.sides[1:], strict=False):
            if SIGNS[sign.text] in RELATIONS:
                yield Node(operation(SIGNS[sign.text]), (left.tree, right.tree))
