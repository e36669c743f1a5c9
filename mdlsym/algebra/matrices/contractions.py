"""Sums over an index, which turn products of entries into matrix and Hadamard products.

A *hub* is a column letter that stands for each column of the identity in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import reduce

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import Letter, Word
from mdlsym.algebra.matrices.loops import Loops, places
from mdlsym.algebra.matrices.structure import diag, hadamard, ones
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node, free_names


def touches(atom: Atom, *hubs: Letter) -> bool:
    return atom.kind == "loop" and any(x in hubs or x.T in hubs for x in atom.parts)


def summed(
    algebra: Algebra, value: Ratio, hub: Letter, is_kept: Callable[[Letter], bool]
) -> Ratio | None:
    """Sum a polynomial over a hub. Return None if that would bury a column that is to be kept."""
    terms = []
    for powers, rest in value.split(lambda atom: touches(atom, hub)).items():
        loops = [atom.parts for atom, count in powers for _ in range(count)]
        spokes = [next(places((loop,), {hub.T}.__contains__))[0][1:] for loop in loops]
        term = _around(algebra, spokes, hub, is_kept)
        if term is None:
            return None
        terms.append(term * rest)
    return algebra.field.total(terms)


def _around(
    algebra: Algebra, spokes: list[Word], hub: Letter, is_kept: Callable[[Letter], bool]
) -> Ratio | None:
    """Sum the product of the k-th entries of some columns, which may end with the hub again."""
    size = hub.rows
    squares = [algebra.word(*word[:-1], size=size) for word in spokes if word[-1] is hub]
    kept = [word for word in spokes if word[-1] is not hub and is_kept(word[-1])]
    plain = [algebra.word(*word) for word in spokes if word[-1] is not hub and word not in kept]
    if len(kept) > 2:
        edges: dict[Letter, list[Form]] = {}
        for word in kept:
            edges.setdefault(word[-1], []).append(algebra.word(*word[:-1], size=size))
        ends = [reduce(hadamard, forms) @ algebra.word(end) for end, forms in edges.items()]
    else:
        ends = [algebra.word(*word) for word in kept]
    if len(ends) > 2:
        return None
    if not ends and not plain:
        return reduce(hadamard, squares or [algebra.identity(size)]).trace()
    weights = [*ends, *plain, *map(diag, squares)]
    left, right, *middle = weights if weights[1:] else [*weights, ones(algebra, size)]
    return (reduce(Form.__matmul__, map(diag, middle), left.T) @ right).scalar


def through_entries(
    algebra: Algebra,
    value: Ratio,
    names: set[str],
    tests: Collection[Letter],
    linear: Callable[[Form], Form],
) -> Ratio:
    """Spell out the Hadamard products and diagonals that hold ``names``, map, and sum again."""
    loops, hubs = Loops(algebra), list[Letter]()

    def hides(letter: Letter) -> bool:
        return letter.kind in ("diag", "hadamard") and bool(free_names(letter.node) & names)

    def hub(size: Node) -> Form:
        if size == ONE:
            return algebra.identity(ONE)
        hubs.append(loops.marker(size, ONE, "real"))
        return algebra.word(hubs[-1])

    def spelled(word: Word, size: Node) -> Form:
        product = algebra.identity(size)
        for letter in word:
            if not hides(letter):
                product @= algebra.word(letter)
            elif letter.kind == "diag":
                k = hub(letter.rows)
                product @= k @ k.T @ (k.T @ spelled(letter.parts[0], letter.rows))
            else:
                i, j = hub(letter.rows), hub(letter.columns)
                picks = (i.T @ spelled(*factor) @ j for factor in letter.parts)
                product @= reduce(Form.__matmul__, picks, i @ j.T)
        return product

    terms = []
    for powers, term in value.split(
        lambda a: a.kind == "loop" and any(map(hides, a.parts))
    ).items():
        hubs.clear()
        for atom, count in powers:
            for _ in range(count):
                term *= spelled(atom.parts, atom.parts[0].rows).trace()
        terms.append(_summed_over_all(algebra, linear(algebra.scalar(term)).scalar, hubs, tests))
    return algebra.field.total(terms)


def _summed_over_all(
    algebra: Algebra, value: Ratio, hubs: list[Letter], tests: Collection[Letter]
) -> Ratio:
    if not hubs:
        return value
    terms = []
    for powers, rest in value.split(lambda atom: touches(atom, *hubs)).items():
        for hub in hubs:
            others = [other for other in hubs if other is not hub]
            term = summed(
                algebra, value.field.monomial(powers), hub, {*others, *tests}.__contains__
            )
            if term is not None:
                terms.append(_summed_over_all(algebra, term, others, tests) * rest)
                break
        else:
            raise OutOfReach("the result cannot be written with matrix and Hadamard products")
    return value.field.total(terms)
