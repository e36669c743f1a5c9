"""Compare Hadamard products and diagonals in index notation.

A product is a graph, with a vertex for each summed index and an edge for each letter.
Products with the same graph are equal, as diag(a) b and diag(b) a are.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import permutations

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.letters import Letter, Word
from mdlsym.algebra.matrices.loops import Loops
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node

MOST_INDICES = 7


def vanishes_by_indices(form: Form) -> bool:
    algebra = form.algebra
    if not any(x.kind in ("hadamard", "diag") or x.is_diagonal for x in form.all_letters):
        return False
    end = Loops(algebra).marker(form.columns, form.rows)

    def graph(word: Word) -> Ratio:
        return algebra.field.atom(("graph", _Graph(word).key()), lambda: Atom("graph", ONE))

    return not algebra.field.total(
        graph((end, *word)) * c.substitute(lambda a: graph(a.parts) if a.kind == "loop" else None)
        for word, c in form.terms.items()
    )


class _Graph:
    """The graph of a trace. Vertex 0 stands for every index of size one."""

    def __init__(self, word: Word) -> None:
        self.word = word
        self.sizes = [ONE]
        self.edges: list[tuple[Letter, int, int]] = []
        self.merged: dict[int, int] = {}
        start = self._vertex(word[0].rows)
        self._connect(word, start, start)

    def _vertex(self, size: Node) -> int:
        if size == ONE:
            return 0
        self.sizes.append(size)
        return len(self.sizes) - 1

    def _root(self, vertex: int) -> int:
        return self._root(self.merged[vertex]) if vertex in self.merged else vertex

    def _merge(self, first: int, second: int) -> None:
        if self._root(first) != self._root(second):
            self.merged[self._root(first)] = self._root(second)

    def _connect(self, word: Word, start: int, stop: int) -> None:
        stops = [*(self._vertex(letter.columns) for letter in word[:-1]), stop]
        if not word:
            self._merge(start, stop)
        for letter, left, right in zip(word, [start, *stops], stops, strict=False):
            if letter.is_diagonal:
                self._merge(left, right)
            if letter.kind == "hadamard":
                for factor, _ in letter.parts:
                    self._connect(factor, left, right)
            elif letter.kind == "diag":
                self._connect(letter.parts[0], left, 0)
            elif letter.kind != "ones":
                self.edges.append((letter, left, right))

    def key(self) -> Hashable:
        """Describe the graph in a way that does not depend on how its vertices are numbered."""
        free = [k for k in range(1, len(self.sizes)) if k not in self.merged]
        if len(free) > MOST_INDICES:
            return self.word
        edges = [(letter, self._root(i), self._root(j)) for letter, i, j in self.edges]

        def description(order: tuple[int, ...]) -> tuple[tuple[object, ...], ...]:
            label = {vertex: k for k, vertex in enumerate((0, *order))}
            links = (
                min((id(x), label[i], label[j]), (id(x.T), label[j], label[i])) for x, i, j in edges
            )
            return tuple(sorted(links)), tuple(names[vertex] for vertex in order)

        names = [repr(size) for size in self.sizes]
        return min(map(description, permutations(free)))
