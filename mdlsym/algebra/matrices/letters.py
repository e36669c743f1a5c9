"""Matrix letters, which come in families closed under transposition and conjugation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from itertools import groupby
from typing import Any, Literal

from mdlsym.formula.build import ONE, make, sizes
from mdlsym.formula.tree import Node, Op

# fmt: off
LetterKind = Literal[
    "symbol", "opaque", "array", "unit", "ones", "piece", "vec", "diag", "kron", "hadamard",
    "inverse", "pinv", "root", "power", "exp", "log", "marker", "identity",
]
# fmt: on

PLAIN, TRANSPOSED, CONJUGATED, ADJOINT = FLIPS = range(4)
"""The four variants of a matrix. They compose by exclusive or."""

_SYMMETRIES = {"symmetric": TRANSPOSED, "diagonal": TRANSPOSED, "real": CONJUGATED}
_SYMMETRIES["hermitian"] = ADJOINT
_MARKS: dict[int, Op] = {TRANSPOSED: "transpose", CONJUGATED: "conj", ADJOINT: "adjoint"}
_CLUTTER = {"adjoint": 1, "transpose": 2, "conj": 3}


class Letter:
    """A matrix that is not taken apart. Equal letters are one object.

    ``parts`` is what a letter of this ``kind`` is made of, and ``node`` is how it is written.
    """

    T: Letter
    C: Letter

    def __init__(
        self, kind: LetterKind, parts: tuple[Any, ...], node: Node, traits: Collection[str]
    ):
        self.kind, self.parts, self.node, self.traits = kind, parts, node, frozenset(traits)
        self.rows, self.columns = sizes(node)
        self.is_row, self.is_column = self.rows == ONE, self.columns == ONE
        self.is_diagonal = "diagonal" in traits
        self.clutter = _CLUTTER.get(node.op, 0)
        # An inverse sorts next to its letter, so that commuting letters meet and cancel.
        inverted = kind == "inverse"
        self.key = repr(node.args[0] if inverted else node) + ("\0" if inverted else "")

    @property
    def H(self) -> Letter:
        return self.T.C

    def flipped(self, flip: int) -> Letter:
        return (self, self.T, self.C, self.H)[flip]

    def __repr__(self) -> str:
        return repr(self.node)


Word = tuple[Letter, ...]
"""A product of letters. The empty word is an identity matrix, or the number one."""


class Alphabet:
    """The letters met so far."""

    def __init__(self) -> None:
        self.letters: dict[Hashable, Letter] = {}

    def family(
        self,
        kind: LetterKind,
        parts: Callable[[int], tuple[Any, ...]],
        write: Callable[..., Node],
        traits: Collection[str] = (),
    ) -> Letter:
        """Return a letter, given the parts of each variant and how to write them."""
        if (kind, parts(PLAIN)) not in self.letters:
            members = []
            for variant in map(parts, FLIPS):
                letter = self.letters.get((kind, variant))
                members.append(letter or Letter(kind, variant, write(*variant), traits))
                self.letters[kind, variant] = members[-1]
            for flip, letter in enumerate(members):
                letter.T, letter.C = members[flip ^ TRANSPOSED], members[flip ^ CONJUGATED]
        return self.letters[kind, parts(PLAIN)]

    def formal(
        self, kind: LetterKind, node: Node, traits: Collection[str] = (), *parts: Hashable
    ) -> Letter:
        """Return a letter whose variants differ but for the symmetries among its traits."""
        same = {PLAIN}
        for trait, symmetry in _SYMMETRIES.items():
            if trait in traits:
                same |= {flip ^ symmetry for flip in same}

        def write(node: Node, flip: int, *_: Hashable) -> Node:
            if flip == PLAIN or not node.shape:
                return make("conj", node) if flip & CONJUGATED else node
            return make(_MARKS[flip], node)

        return self.family(
            kind, lambda flip: (node, min(flip ^ s for s in same), *parts), write, traits
        )


def flipped(word: Word, flip: int) -> Word:
    """Transpose or conjugate a word, keeping its diagonal neighbours in order."""
    letters = [letter.flipped(flip) for letter in (word[::-1] if flip & TRANSPOSED else word)]
    if not any(letter.is_diagonal for letter in letters):
        return tuple(letters)
    runs = groupby(letters, lambda letter: letter.is_diagonal)
    return tuple(
        letter
        for commute, run in runs
        for letter in (sorted(run, key=lambda letter: letter.key) if commute else run)
    )


def spelling(word: Word) -> tuple[int, list[str]]:
    """Order words, those with the fewest marks first."""
    return sum(letter.clutter for letter in word), [letter.key for letter in word]


def rotations(word: Word) -> Iterator[Word]:
    for k in range(len(word)):
        yield word[k:] + word[:k]


def necklace(word: Word) -> Word:
    """Choose one of the words that a trace cannot tell from this one.

    It starts with a row if it has one, and does not break a run of diagonal letters.
    """
    turns = [*rotations(word), *rotations(flipped(word, TRANSPOSED))]
    if any(letter.is_diagonal for letter in word):
        turns = [flipped(turn, PLAIN) for turn in turns if not turn[0].is_diagonal] or [
            flipped(word, PLAIN)
        ]
    return min([turn for turn in turns if turn[0].is_row] or turns, key=spelling, default=())
