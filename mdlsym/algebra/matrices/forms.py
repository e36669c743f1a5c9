"""Sums of words, and the algebra in which they are multiplied and traced."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count

from mdlsym.algebra.matrices.letters import (
    ADJOINT,
    CONJUGATED,
    PLAIN,
    TRANSPOSED,
    Alphabet,
    Letter,
    Word,
    flipped,
    necklace,
    rotations,
)
from mdlsym.algebra.matrices.writing import loop_node
from mdlsym.algebra.scalars.positivity import Goal, termwise_sign
from mdlsym.algebra.scalars.ratios import Atom, Bound, Field, Ratio, Sign
from mdlsym.algebra.spot_checks import SpotChecks
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, symbol
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node

MOST_WORDS = 20_000

Terms = dict[Word, Ratio]


@dataclass(frozen=True, eq=False)
class Form:
    """A matrix, as a coefficient for each word. A scalar is a 1 x 1 form."""

    algebra: Algebra
    rows: Node
    columns: Node
    terms: Terms

    def like(self, terms: Iterable[tuple[Word, Ratio]]) -> Form:
        """Add up terms, whose words are in normal form, to a form of this shape."""
        groups: dict[Word, list[Ratio]] = {}
        for word, coefficient in terms:
            groups.setdefault(word, []).append(coefficient)
        totals = ((word, self.algebra.field.total(group)) for word, group in groups.items())
        return Form(self.algebra, self.rows, self.columns, {w: c for w, c in totals if c})

    def total(self, forms: Iterable[Form]) -> Form:
        """Add up forms of this shape."""
        return self.like(term for form in forms for term in form.terms.items())

    def linear(self, image: Callable[[Word], Form], rows: Node, columns: Node) -> Form:
        """Extend a map of words, whose results have this shape, to the form."""
        zero = self.algebra.zeros(rows, columns)
        return zero.total(image(word) * coefficient for word, coefficient in self.terms.items())

    def __add__(self, other: Form) -> Form:
        return self.total([self, other])

    def __sub__(self, other: Form) -> Form:
        return self + other * -1

    def __mul__(self, factor: Ratio | int | Fraction) -> Form:
        return self.like((word, coefficient * factor) for word, coefficient in self.terms.items())

    def __matmul__(self, other: Form) -> Form:
        if self.is_scalar or other.is_scalar:
            return other * self.scalar if self.is_scalar else self * other.scalar
        if len(self.terms) * len(other.terms) > MOST_WORDS:
            raise OutOfReach(f"the expansion has more than {MOST_WORDS:,} matrix products")
        return self.algebra.zeros(self.rows, other.columns).like(
            (word, a * b * c)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
            for word, c in self.algebra.concatenate(left, right).items()
        )

    def __pow__(self, exponent: int) -> Form:
        result = self.algebra.identity(self.rows)
        for _ in range(exponent):
            result @= self
        return result

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Form):
            return False
        return (self.rows, self.columns, self.terms) == (other.rows, other.columns, other.terms)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def flipped(self, flip: int) -> Form:
        if flip == PLAIN:
            return self
        shape = (self.columns, self.rows) if flip & TRANSPOSED else (self.rows, self.columns)
        return self.algebra.zeros(*shape).like(
            (flipped(word, flip), c.conjugate() if flip & CONJUGATED else c)
            for word, c in self.terms.items()
        )

    @property
    def T(self) -> Form:
        return self.flipped(TRANSPOSED)

    @property
    def C(self) -> Form:
        return self.flipped(CONJUGATED)

    @property
    def H(self) -> Form:
        return self.flipped(ADJOINT)

    @property
    def is_scalar(self) -> bool:
        return self.rows == ONE == self.columns

    @property
    def scalar(self) -> Ratio:
        """The coefficient of the empty word."""
        return self.terms.get((), self.algebra.field.zero)

    @property
    def letters(self) -> list[Letter]:
        return list(dict.fromkeys(letter for word in self.terms for letter in word))

    @property
    def all_letters(self) -> list[Letter]:
        """The letters of the words, and those of the traces in the coefficients."""
        traced = (letter for atom in self.atoms if atom.kind == "loop" for letter in atom.parts)
        return list(dict.fromkeys([*self.letters, *traced]))

    @property
    def atoms(self) -> list[Atom]:
        return list(dict.fromkeys(atom for c in self.terms.values() for atom in c.atoms))

    def trace(self) -> Ratio:
        algebra = self.algebra
        return algebra.field.total(
            coefficient * (algebra.trace(word) if word else algebra.size(self.rows))
            for word, coefficient in self.terms.items()
        )


class Algebra:
    """Letters, atoms and what is known of them, for one calculation.

    A ``thorough`` algebra takes logarithms, powers, determinants and inverses apart, which
    proves more and reads worse. A subclass says how trees are read and how letters interact.
    """

    def __init__(self, scope: Scope, *, thorough: bool = False) -> None:
        self.scope, self.thorough = scope, thorough
        self.field, self.alphabet = Field(), Alphabet()
        self.inverses: dict[Letter, Letter] = {}
        self.invertible: dict[Form, tuple[Form, Form]] = {}
        """For each matrix up to scale: the multiple that was inverted, and its inverse."""
        self.nonzero: list[Ratio] = []
        self.injective: set[Letter] = set()
        self.bounds: list[Bound] = []
        self.matrix_bounds: list[tuple[Form, Sign]] = []
        self.spot_checks, self.goals_seen = SpotChecks(scope), 0
        self.signs: dict[Hashable, bool] = {}
        """The answers found so far to questions of sign."""
        self._joins: dict[tuple[Letter, Letter], Form | None] = {}
        self._traces: dict[Word, Ratio] = {}

    def read(self, node: Node) -> Form:
        """Bring a tree to normal form."""
        raise NotImplementedError

    def interact(self, left: Letter, right: Letter) -> Form | None:
        """Return the product of two neighbours, if it has a simpler form."""
        raise NotImplementedError

    def trace_of_letter(self, letter: Letter) -> Ratio | None:
        """Return the trace of a letter, if it has a simpler form."""
        raise NotImplementedError

    def shows(self, relation: Node) -> bool:
        """Prove a relation between scalars at a glance."""
        raise NotImplementedError

    def study(self, atom: Atom) -> None:
        """Add what is known of an atom to the bounds, unless that is done."""
        raise NotImplementedError

    def reductions(self, polynomial: Ratio, strict: bool, is_glance: bool) -> Iterator[list[Goal]]:
        """Yield goals that would give a polynomial a sign, by what its atoms stand for."""
        raise NotImplementedError

    def numeric_sign(self, value: Ratio) -> int:
        """Return the sign of a ratio of numbers such as pi, if an enclosure shows it, or else 0."""
        raise NotImplementedError

    def in_real_atoms(self, value: Ratio) -> Ratio:
        raise NotImplementedError

    def note(self, value: Ratio, known: Sign) -> Bound | None:
        """Record the sign of a ratio with a real denominator, and return it if it is new."""
        below = value.denominator
        value = value.numerator * (1 if termwise_sign(below) else below)
        if termwise_sign(value) >= known or any(
            bound.value == value and bound.sign >= known and not bound.is_equation
            for bound in self.bounds
        ):
            return None
        self.bounds.append(Bound(value, known))
        return self.bounds[-1]

    def size(self, node: Node) -> Ratio:
        return self.read(node).scalar

    def unused_index(self) -> Node:
        names = chain("kjmr", (f"k_{number}" for number in count()))
        return symbol(next(name for name in names if name not in self.scope.variables))

    def zeros(self, rows: Node, columns: Node) -> Form:
        return Form(self, rows, columns, {})

    def identity(self, size: Node) -> Form:
        return Form(self, size, size, {(): self.field.one})

    def scalar(self, value: Ratio) -> Form:
        return Form(self, ONE, ONE, {(): value} if value else {})

    def word(self, *letters: Letter, size: Node = ONE) -> Form:
        """Multiply letters. With none, return the identity of this size."""
        if not letters:
            return self.identity(size)
        return Form(self, letters[0].rows, letters[-1].columns, self.concatenate((), letters))

    def concatenate(self, word: Word, letters: Word) -> Terms:
        """Append letters to a word in normal form."""
        factor = self.field.one
        for k, letter in enumerate(letters):
            rest = letters[k + 1 :]
            if word and (joined := self._join(word[-1], letter)) is not None:
                return joined.like(
                    (result, factor * a * b)
                    for middle, a in joined.terms.items()
                    for result, b in self.concatenate(word[:-1], middle + rest).items()
                ).terms
            if word and letter.is_diagonal and word[-1].is_diagonal and letter.key < word[-1].key:
                swapped = self.concatenate(word[:-1], (letter, word[-1], *rest))
                return {result: factor * c for result, c in swapped.items()}
            word += (letter,)
            if letter.is_column and (starts := [j for j, x in enumerate(word) if x.is_row]):
                word, factor = word[: starts[-1]], factor * self.loop(word[starts[-1] :])
        return {word: factor}

    def _join(self, left: Letter, right: Letter) -> Form | None:
        if (left, right) not in self._joins:
            if self.inverses.get(left) is right:
                return self.identity(left.rows)
            self._joins[left, right] = self.interact(left, right)
        return self._joins[left, right]

    def trace(self, word: Word) -> Ratio:
        """Return the trace of any word but the empty one."""
        if word not in self._traces:
            self._traces[word] = self._trace(word)
        return self._traces[word]

    def _trace(self, word: Word) -> Ratio:
        word = necklace(word)
        product = self.word(*word)
        if list(product.terms) != [word]:
            return product.trace()
        if len(word) == 1:
            simpler = self.trace_of_letter(word[0])
        elif (joined := self._join(word[-1], word[0])) is not None:
            simpler = (joined @ self.word(*word[1:-1], size=joined.columns)).trace()
        else:
            simpler = None
        return self.loop(word) if simpler is None else simpler

    def loop(self, word: Word) -> Ratio:
        """Return the atom for a trace or an inner product that has no simpler form."""
        word = necklace(word)

        def create() -> Atom:
            mirror = necklace(flipped(word, CONJUGATED))
            conjugate = None if mirror == word else lambda: self.loop(mirror)
            sign = max(map(self.definiteness, rotations(word)))
            return Atom("loop", loop_node(word), word, sign, conjugate)

        return self.field.atom(word, create)

    def is_invertible(self, letter: Letter) -> bool:
        is_full = letter in self.injective and letter.rows == letter.columns
        return is_full or "invertible" in letter.traits or letter in self.inverses

    def is_injective(self, letter: Letter) -> bool:
        """Tell whether a letter's columns are independent."""
        is_built = letter.kind in ("unit", "ones") and letter.is_column
        return is_built or letter in self.injective or self.is_invertible(letter)

    def definiteness(self, word: Word) -> Sign:
        """Tell whether a word is positive definite or semidefinite by its shape, B^H S B."""
        half = len(word) // 2
        if any(a.H is not b for a, b in zip(word[:half], word[::-1], strict=False)):
            return Sign.UNKNOWN
        if len(word) % 2 and "positive semidefinite" not in word[half].traits:
            return Sign.UNKNOWN
        return Sign.POSITIVE if all(map(self.is_injective, word[half:])) else Sign.NONNEGATIVE
