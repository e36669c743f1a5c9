"""Wick's theorem for Gaussian scalars, vectors and matrices, as a recursion.

One random factor at a time is replaced by its mean, or linked with another factor by their
covariance. Equal diagrams merge after each round, so pairings are never listed one by one.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache

from mdlsym.calculus.matrices.forms import Form
from mdlsym.calculus.matrices.letters import Letter, Word
from mdlsym.calculus.matrices.loops import Diagram, Diagrams, Link, Links, Loops, linked, places
from mdlsym.calculus.matrices.ratios import Atom, Ratio
from mdlsym.errors import OutOfReach
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import Node, free_names

HIGHEST_SCALAR_DEGREE = 200

Means = Mapping[Letter, list[tuple[Ratio, Letter]]]


def eliminate(loops: Loops, diagrams: Diagrams, means: Means, links: Links) -> Diagrams:
    """Replace each letter that has a mean, by that mean and by its links with other letters."""

    def replaced(loop: Word, others: Diagram, weight: Ratio) -> Iterator[tuple[Diagram, Ratio]]:
        for share, mean in means[loop[0]]:
            yield ((mean, *loop[1:]), *others), weight * share
        for diagram, count in linked(loop, others, links):
            yield diagram, weight if count == 1 else weight * count

    done = []
    while diagrams:
        pending = []
        for diagram, weight in diagrams.items():
            if place := next(places(diagram, means.__contains__), None):
                pending.append(replaced(*place, weight))
            else:
                done.append((diagram, weight))
        diagrams = loops.gather(term for terms in pending for term in terms)
    return loops.gather(done)


def check_polynomial(
    form: Form,
    variable: Node,
    letters: Collection[Letter],
    is_allowed: Callable[[Atom], bool] = lambda atom: False,
) -> Callable[[Atom], bool]:
    """Refuse any use of a random matrix but as these letters, and tell which traces hold it."""

    def holds(atom: Atom) -> bool:
        return atom.kind == "loop" and any(letter in letters for letter in atom.parts)

    traced = [letter for atom in form.atoms if atom.kind == "loop" for letter in atom.parts]
    divisors = [atom for c in form.terms.values() for atom in c.denominator.atoms]
    others = [atom for atom in form.atoms if atom.kind != "loop"] + divisors
    suspects = [letter.node for letter in form.letters + traced if letter not in letters]
    for node in suspects + [atom.node for atom in others if not is_allowed(atom)]:
        if variable.name in free_names(node):
            raise OutOfReach(
                f"the expectation is not of a polynomial in {to_latex(variable)}: "
                f"{'dividing by ' * any(atom.node is node for atom in divisors)}"
                f"{to_latex(node)} is outside the calculus"
            )
    return holds


def gaussian(form: Form, variable: Node, mean: Form, covariance: Form, pseudo: Form) -> Form:
    """Average over a Gaussian vector, or a matrix with independent columns.

    A real variable is its own conjugate, and its pseudo-covariance is its covariance.
    """
    algebra = form.algebra
    loops, (x,) = Loops(algebra), algebra.read(variable).letters
    diagrams, end = loops.open(form, check_polynomial(form, variable, (x, x.T, x.C, x.H)))
    same = loops.identity(x.columns)
    centre = [loops.stand_in(mean)] if mean else []
    means = {x.flipped(f): [(algebra.field.one, m.flipped(f)) for m in centre] for f in (2, 0)}
    links: dict[tuple[Letter, Letter], list[Link]] = {}
    for partner, moment, symmetry in ((x.H, covariance, "hermitian"), (x.T, pseudo, "symmetric")):
        if moment:
            link = loops.stand_in(moment, symmetry)
            links[x.C, partner.C] = [(1, link.C, same)]
            links[x, partner] = [(1, link, same)]
    return loops.close(eliminate(loops, diagrams, means, links), end)


def scalar_gaussian(form: Form, x: Ratio, mean: Ratio, variance: Ratio, pseudo: Ratio) -> Form:
    """Average a polynomial in a Gaussian scalar and its conjugate."""
    field = x.field
    plain, conjugate = x.atom, x.conjugate().atom

    @cache
    def moment(a: int, b: int) -> Ratio:
        if min(a, b) < 0 or a == b == 0:
            return field.number(int(a == b == 0))
        if a == 0:
            return moment(b, 0).conjugate()
        paired = pseudo * moment(a - 2, b) * (a - 1) + variance * moment(a - 1, b - 1) * b
        return mean * moment(a - 1, b) + paired

    terms = []
    for word, coefficient in form.terms.items():
        for powers, rest in coefficient.split(lambda atom: atom in (plain, conjugate)).items():
            degree = sum(k for _, k in powers)
            if degree > HIGHEST_SCALAR_DEGREE:
                raise OutOfReach(f"Gaussian moments are limited to degree {HIGHEST_SCALAR_DEGREE}")
            a = sum(k for atom, k in powers if atom is plain)
            terms.append((word, rest * moment(a, degree - a)))
    return form.like(terms)
