"""Sums over an index, which turn products of entries into matrix and Hadamard products.

A *selector* is a column letter that stands for each column of the identity in turn.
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


def touches(atom: Atom, *selectors: Letter) -> bool:
    return atom.kind == "loop" and any(x in selectors or x.T in selectors for x in atom.parts)


def summed(
    algebra: Algebra, value: Ratio, selector: Letter, is_kept: Callable[[Letter], bool]
) -> Ratio | None:
    """Sum a polynomial over a selector. Return None if that would bury a column to keep."""
    terms = []
    for powers, rest in value.split(lambda atom: touches(atom, selector)).items():
        loops = [atom.parts for atom, count in powers for _ in range(count)]
        columns = [next(places((loop,), {selector.T}.__contains__))[0][1:] for loop in loops]
        term = _around(algebra, columns, selector, is_kept)
        if term is None:
            return None
        terms.append(term * rest)
    return algebra.field.total(terms)


def _around(
    algebra: Algebra, columns: list[Word], selector: Letter, is_kept: Callable[[Letter], bool]
) -> Ratio | None:
    """Sum the product of the k-th entries of some columns, which may end with the selector."""
    size = selector.rows
    squares = [algebra.word(*word[:-1], size=size) for word in columns if word[-1] is selector]
    kept = [word for word in columns if word[-1] is not selector and is_kept(word[-1])]
    plain = [
        algebra.word(*word) for word in columns if word[-1] is not selector and word not in kept
    ]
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
    loops, selectors = Loops(algebra), list[Letter]()

    def hides(letter: Letter) -> bool:
        return letter.kind in ("diag", "hadamard") and bool(free_names(letter.node) & names)

    def selector(size: Node) -> Form:
        if size == ONE:
            return algebra.identity(ONE)
        selectors.append(loops.marker(size, ONE, "real"))
        return algebra.word(selectors[-1])

    def spelled(word: Word, size: Node) -> Form:
        product = algebra.identity(size)
        for letter in word:
            if not hides(letter):
                product @= algebra.word(letter)
            elif letter.kind == "diag":
                k = selector(letter.rows)
                product @= k @ k.T @ (k.T @ spelled(letter.parts[0], letter.rows))
            else:
                i, j = selector(letter.rows), selector(letter.columns)
                picks = (i.T @ spelled(*factor) @ j for factor in letter.parts)
                product @= reduce(Form.__matmul__, picks, i @ j.T)
        return product

    terms = []
    for powers, term in value.split(
        lambda a: a.kind == "loop" and any(map(hides, a.parts))
    ).items():
        selectors.clear()
        for atom, count in powers:
            for _ in range(count):
                term *= spelled(atom.parts, atom.parts[0].rows).trace()
        terms.append(
            _summed_over_all(algebra, linear(algebra.scalar(term)).scalar, selectors, tests)
        )
    return algebra.field.total(terms)


def _summed_over_all(
    algebra: Algebra, value: Ratio, selectors: list[Letter], tests: Collection[Letter]
) -> Ratio:
    if not selectors:
        return value
    terms = []
    for powers, rest in value.split(lambda atom: touches(atom, *selectors)).items():
        for selector in selectors:
            others = [other for other in selectors if other is not selector]
            term = summed(
                algebra, value.field.monomial(powers), selector, {*others, *tests}.__contains__
            )
            if term is not None:
                terms.append(_summed_over_all(algebra, term, others, tests) * rest)
                break
        else:
            raise OutOfReach("the result cannot be written with matrix and Hadamard products")
    return value.field.total(terms)
