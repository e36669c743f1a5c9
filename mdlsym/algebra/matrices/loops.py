"""Products of traces as closed loops of letters, which can be cut open and joined anew.

A matrix F is held as the scalar tr(END F), with a letter END that marks its two free indices.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import Letter, LetterKind, Word, necklace
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, symbol
from mdlsym.formula.tree import Node

MOST_DIAGRAMS = 150_000

Diagram = tuple[Word, ...]
"""A product of traces."""

Diagrams = dict[Diagram, Ratio]

Link = tuple[int, Letter, Letter]
"""A weight w and letters U and V, which stand in for a pair: X_ab Y_cd becomes w U_ad V_cb."""

Links = Mapping[tuple[Letter, Letter], Iterable[Link]]


def transposed(word: Word) -> Word:
    return tuple(letter.T for letter in reversed(word))


def places(diagram: Diagram, wanted: Callable[[Letter], bool]) -> Iterator[tuple[Word, Diagram]]:
    """For each wanted letter or transpose, yield its loop starting there, and the other loops."""
    for k, loop in enumerate(diagram):
        for j, letter in enumerate(loop):
            if wanted(letter):
                yield loop[j:] + loop[:j], diagram[:k] + diagram[k + 1 :]
            elif wanted(letter.T):
                yield transposed(loop[j + 1 :] + loop[: j + 1]), diagram[:k] + diagram[k + 1 :]


def linked(loop: Word, others: Diagram, links: Links) -> Iterator[tuple[Diagram, int]]:
    """Link the first letter of a loop with each other letter, taken in both directions."""
    first = loop[0]
    for k in range(1, len(loop)):
        before, letter, after = loop[1:k], loop[k], loop[k + 1 :]
        for weight, u, v in links.get((first, letter), ()):
            yield ((u, *after), (v, *before), *others), weight
        for weight, u, v in links.get((first, letter.T), ()):
            yield ((u, *transposed(before), v.T, *after), *others), weight
    for other, count in Counter(others).items():
        k = others.index(other)
        rest = others[:k] + others[k + 1 :]
        for side in (other, transposed(other)):
            for j, letter in enumerate(side):
                for weight, u, v in links.get((first, letter), ()):
                    yield ((u, *side[j + 1 :], *side[:j], v, *loop[1:]), *rest), weight * count


class Loops:
    """Converts forms to diagrams and back, with stand-ins that get their values at the end."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.values: dict[Letter, Form] = {}
        self._count = 0
        self._tidied: dict[Word, Diagram] = {}
        self._closed: dict[Word, Ratio] = {}

    def marker(
        self, rows: Node, columns: Node, *traits: str, kind: LetterKind = "marker"
    ) -> Letter:
        """Return a new letter."""
        alphabet = self.algebra.alphabet
        return alphabet.formal(kind, symbol(f"#{len(alphabet.letters)}", rows, columns), traits)

    def stand_in(self, value: Form, *traits: str) -> Letter:
        letter = self.marker(value.rows, value.columns, *traits)
        for flip in range(4):
            self.values.setdefault(letter.flipped(flip), value.flipped(flip))
        return letter

    def identity(self, size: Node) -> Letter:
        letter = self.marker(size, size, "real", "symmetric", kind="identity")
        self.values[letter] = self.algebra.identity(size)
        return letter

    def open(self, form: Form, wanted: Callable[[Atom], bool]) -> tuple[Diagrams, Letter]:
        """Return the diagrams of a form, with the wanted traces as loops, and the letter END."""
        end = self.marker(form.columns, form.rows, "real")
        terms = []
        for word, coefficient in form.terms.items():
            for powers, rest in coefficient.split(wanted).items():
                loops = [atom.parts for atom, count in powers for _ in range(count)]
                terms.append((((end, *word), *loops), rest))
        return self.gather(terms), end

    def gather(self, terms: Iterable[tuple[Diagram, Ratio]]) -> Diagrams:
        """Add up equal diagrams."""
        total: Diagrams = {}
        for diagram, weight in terms:
            key = tuple(sorted((part for loop in diagram for part in self._tidy(loop)), key=hash))
            total[key] = total[key] + weight if key in total else weight
            self._count += 1
            if self._count > MOST_DIAGRAMS:
                raise OutOfReach(f"the moment needs more than {MOST_DIAGRAMS:,} contractions")
        return {diagram: weight for diagram, weight in total.items() if weight}

    def _tidy(self, loop: Word) -> Diagram:
        """Drop identities, and cut a loop wherever it passes through size one."""
        if loop not in self._tidied:
            word = tuple(letter for letter in loop if letter.kind != "identity") or loop[:1]
            cuts = [k for k, letter in enumerate(word) if letter.is_row] or [0]
            parts = [(word + word)[a:b] for a, b in pairwise([*cuts, cuts[0] + len(word)])]
            trivial = word[0].kind == "identity" and word[0].rows == ONE
            self._tidied[loop] = () if trivial else tuple(map(necklace, parts))
        return self._tidied[loop]

    def close(self, diagrams: Diagrams, end: Letter) -> Form:
        """Return the form F for which the diagrams add up to tr(END F)."""
        terms = []
        for diagram, weight in diagrams.items():
            loop, others = next(places(diagram, lambda letter: letter is end))
            for other in others:
                if other not in self._closed:
                    self._closed[other] = self.value(other, ONE).trace()
                weight *= self._closed[other]
            terms.append(self.value(loop[1:], end.rows) * weight)
        return self.algebra.zeros(end.columns, end.rows).total(terms)

    def value(self, word: Word, size: Node) -> Form:
        product = self.algebra.identity(word[0].rows if word else size)
        for letter in word:
            value = self.values.get(letter)
            product @= self.algebra.word(letter) if value is None else value
        return product
