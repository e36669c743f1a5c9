"""An earlier equation, put in the form in which later ones can use it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.tree import MOMENTS, Node, Op, contains, walk
from mdlsym.latex.declarations.statements import statement_of
from mdlsym.latex.grammar.cursor import split
from mdlsym.latex.grammar.names import keys, spellings
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.source import Passage
from mdlsym.latex.written.clauses import SIGNS, Side
from mdlsym.theory.names import (
    GAUSSIAN_DENSITIES,
    RUNNING,
    arguments,
    free,
    free_set,
    is_density,
    is_name,
)

Moment = Literal["mean", "variance", "power", "energy"]
_MAGNITUDES: tuple[Op, ...] = ("sum", "functional", "norm", "abs", "trace", "transpose", "adjoint")


@dataclass(frozen=True)
class Origin:
    """The side that gave a premise its value, with its entry's position and its passage."""

    tree: Node
    home: int
    passage: Passage


@dataclass(frozen=True, eq=False)
class Premise:
    """``left`` may be replaced by ``right``.

    Attributes
    ----------
    source, place
        Where it was stated, in words and by the number of chains before it.
    tokens
        The equation as it was written, for the strict grammar.
    is_assumed, is_explicit, is_users
        Whether the text poses it, marks it as a definition, or the user declared it.
    is_later, is_mended
        Whether it stands after the formula that it explains, or is our correction of a slip.
    is_local
        Whether it belongs to a case or an example, and ends at the next heading.
    case
        The conditions that stood beside it.
    serves
        The only relations that it can be put into, if it stands for a bound or an approximation.
    relation
        What holds between the two sides. Only an equation can be put into a formula.
    """

    left: Node
    right: Node
    source: str
    place: int
    tokens: list[Token] = field(repr=False)
    is_assumed: bool = False
    is_explicit: bool = False
    is_users: bool = False
    is_later: bool = False
    is_mended: bool = False
    relation: str = "eq"
    is_local: bool = False
    serves: frozenset[str] = frozenset()
    case: frozenset[Node] = frozenset()
    origin: Origin | None = field(default=None, repr=False)

    @classmethod
    def condition(cls, left: Side, sign: Token, right: Side, source: str, place: int) -> Self:
        tokens = [*left.tokens, sign, *right.tokens]
        return cls(left.tree, right.tree, source, place, tokens, True, relation=SIGNS[sign.text])

    @cached_property
    def spelled(self) -> set[str]:
        return spellings(self.tokens)

    @cached_property
    def written(self) -> set[tuple[str, bool]]:
        return keys(self.tokens)

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        """The name that it defines, as a declaration would spell it: ``T_1`` and not ``T``."""
        if self.is_definition and self.tokens:
            left, *_ = split(self.tokens, "=")
            with suppress(ReadError):
                return statement_of([*left, Token(":=", "mark", 0), *left], "text", "").subjects
        return ()

    @property
    def is_definition(self) -> bool:
        """Tell an equation for a name that does not come back to it, as a recursion does."""
        is_one_member = bool(self.left.args) and not free_set(*self.left.args) & RUNNING
        is_own = self.left in walk(self.right) if is_one_member else self.head in self.brings
        return isinstance(self.head, str) and not is_own

    @cached_property
    def head(self) -> str | Node:
        """What it gives a value to: a name, or else a whole expression."""
        return self.left.name if is_name(self.left) and self.relation == "eq" else self.left

    @cached_property
    def needs(self) -> frozenset[str]:
        """The names that a formula must have for this to apply."""
        if self.about:
            return frozenset({self.about.name})
        return frozenset({self.head} if isinstance(self.head, str) else free_set(self.left))

    @cached_property
    def about(self) -> Node | None:
        """The one name whose moment, or else whose magnitude, it gives."""
        is_exact = self.relation == "eq" and not self.serves
        if isinstance(self.head, str) or not is_exact or contains(self.left, "atom"):
            return None
        counted = free_set(
            *(end for part in walk(self.left) for end in part.args[2:4] if part.op == "sum")
        )
        found = {name for name in free(self.left) if name.name not in counted | RUNNING}
        if len(found) != 1 or (name := found.pop()).name in self.brings:
            return None
        if contains(self.left, *MOMENTS):
            return name if _moment(self.left, name) else None
        is_scale = self.right != build.ZERO and not contains(self.right, "identity")
        return name if is_scale and contains(self.left, *_MAGNITUDES) else None

    @cached_property
    def moment(self) -> Moment | None:
        return _moment(self.left, self.about) if self.about else None

    @cached_property
    def brings(self) -> frozenset[str]:
        return frozenset(free_set(self.right))


def _moment(left: Node, name: Node) -> Moment | None:
    """Tell a mean, a variance, a mean square, or the mean of a squared norm."""
    body = left.args[0]
    if left.op in ("expectation", "variance") and body == name:
        return "mean" if left.op == "expectation" else "variance"
    if left.op != "expectation" or len(body.args) != 2:
        return None
    first, second = body.args
    if body.op == "pow" and second == build.TWO and name in (first, *first.args):
        is_square = first == name or first.op == "abs"
        return "power" if is_square else "energy" if first.op == "norm" else None
    is_outer = first == name and second.op in ("transpose", "adjoint", "conj")
    return "power" if body.op == "mul" and is_outer and second.args == (name,) else None


def solved(left: Node, right: Node) -> tuple[Node, Node]:
    """Undo a power or a logarithm of a name on the left."""
    inner = left.args[0] if left.args else left
    if not is_name(inner) or inner.name in free_set(right):
        return left, right
    if left.op == "log":
        return inner, Node("exp", (right,))
    if left.op == "pow" and (exponent := constant(left.args[1])):
        return inner, Node("pow", (right, build.number(1 / exponent.fraction)))
    return left, right


def constant(node: Node) -> Node | None:
    """Return a number, with any minus sign before it folded in."""
    if node.op == "mul" and len(node.args) == 2 and node.args[0] == build.MINUS_ONE:
        inner = constant(node.args[1])
        return inner and build.number(-inner.fraction)
    return node if node.op == "number" and node.fraction else None


def premises_of(first: Side, second: Side, source: str, place: int) -> Iterator[Premise]:
    """Yield the ways in which an equation can serve as a rule."""
    if any(contains(side.tree, "order", "little_o") for side in (first, second)):
        return
    second = replace(second, tree=_at_its_point(first.tree, second.tree))
    ways = [(first, second)] if free_set(first.tree) else []
    is_named = is_name(second.tree) and not is_name(first.tree)
    if free_set(second.tree) and (
        not ways or (is_named and free_set(second.tree) - free_set(first.tree))
    ):
        ways.append((second, first))
    if first.tree.op == "mul" and len(first.tree.args) == 2 and all(map(is_name, first.tree.args)):
        matrix, unknown = first.tree.args  # a linear system, as in R w = p
        if (
            _is_matrix(matrix)
            and unknown.name not in free_set(second.tree)
            and free_set(second.tree)
        ):
            solution = Node("mul", (Node("pow", (matrix, build.MINUS_ONE)), second.tree))
            yield Premise(unknown, solution, source, place, [])
    for left, right in ways:
        tokens = [*left.tokens, Token("=", "mark", 0), *right.tokens]
        yield Premise(*solved(left.tree, right.tree), source, place, tokens)


def _at_its_point(density: Node, law: Node) -> Node:
    """Write the right side of p(x | y) = N(m, S) as a density of x."""
    if not (law.value in GAUSSIAN_DENSITIES and len(law.args) == 2 and is_density(density)):
        return law
    return replace(law, args=(Node("given", (arguments(density)[0], *law.args)),))


def _is_matrix(name: Node) -> bool:
    return name.name[0].isupper() and "bold" in name.name


def reach(used: Iterable[str], premises: Sequence[Premise]) -> set[str]:
    """Return these names, and all that the premises give them in terms of."""
    used = set(used)
    while fresh := {n for p in premises if p.needs <= used for n in p.brings} - used:
        used |= fresh
    return used


def relevant(premises: Iterable[Premise], used: set[str], most: int) -> list[Premise]:
    """Pick the premises that bear on these names, or on those that they bring, nearest first."""
    pending, found, used = list(premises), list[Premise](), set(used)
    while fresh := [premise for premise in pending if premise.needs <= used]:
        fresh = _latest_few(fresh)[: most - len(found)]
        found += fresh
        pending = [premise for premise in pending if not premise.needs <= used]
        used = used.union(*(premise.brings for premise in fresh))
    return found


def _latest_few(premises: list[Premise]) -> list[Premise]:
    """Keep each head's first equation and its latest few."""
    by_head: dict[str | Node, list[Premise]] = {}
    for premise in premises:
        by_head.setdefault(premise.head, []).append(premise)
    kept = (p for group in by_head.values() for p in dict.fromkeys([group[0], *group[-4:]]))
    return sorted(kept, key=lambda premise: (isinstance(premise.head, Node), -premise.place))
