"""Wick's theorem for Gaussian scalars, vectors and matrices, as a recursion.

One random factor at a time is replaced by its mean, or linked with another factor by their
covariance. Equal diagrams merge after each round, so pairings are never listed one by one.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from fractions import Fraction
from functools import cache

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.letters import FLIPS, Letter, Word, spelling
from mdlsym.algebra.matrices.loops import Diagram, Diagrams, Link, Links, Loops, linked, places
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.algebra.scalars.scalars import raised
from mdlsym.calculus.working import NoPolynomial
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import E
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
            # Going on with the longest loop keeps the number of unfinished diagrams small.
            found = places(diagram, means.__contains__)
            if place := max(found, key=lambda p: (len(p[0]), spelling(p[0])), default=None):
                pending.append(replaced(*place, weight))
            else:
                done.append((diagram, weight))
        diagrams = loops.gather(term for terms in pending for term in terms)
    return loops.gather(done)


def check_polynomial(
    form: Form, variable: Node, letters: Collection[Letter]
) -> Callable[[Atom], bool]:
    """Refuse any use of a random matrix but as these letters, and tell which traces hold it."""

    def holds(atom: Atom) -> bool:
        return atom.kind == "loop" and any(letter in letters for letter in atom.parts)

    divisors = [atom for c in form.terms.values() for atom in c.denominator.atoms]
    others = [atom for atom in form.atoms if atom.kind != "loop"] + divisors
    suspects = [letter.node for letter in form.all_letters if letter not in letters]
    for node in suspects + [atom.node for atom in others]:
        if variable.name in free_names(node):
            raise NoPolynomial(
                f"the expectation is not of a polynomial in {to_latex(variable)}: "
                f"{'dividing by ' * any(atom.node is node for atom in divisors)}"
                f"{to_latex(node)} is outside the calculus"
            )
    return holds


def gaussian(form: Form, variable: Node, mean: Form, covariance: Form, pseudo: Form) -> Form:
    """Average a polynomial, times exponentials of linear functions, over a Gaussian variable.

    It is a vector, or a matrix with independent columns. A real variable is its own conjugate,
    and its pseudo-covariance is its covariance.
    """
    algebra = form.algebra
    x, e = algebra.read(variable), algebra.size(E)

    def average(form: Form, means: tuple[Form, Form] = (mean, mean.C)) -> Form:
        return _polynomial(form, variable, means, covariance, pseudo)

    def is_linear_exponential(atom: Atom) -> bool:
        if atom.kind != "power" or atom.parts[0] != e or variable.name not in free_names(atom.node):
            return False
        holds = check_polynomial(algebra.scalar(atom.parts[1]), variable, letters)
        return all(
            sum(k * sum(letter in letters for letter in loop.parts) for loop, k in powers) < 2
            for powers in atom.parts[1].split(holds)
        )

    letters = [x.letters[0].flipped(flip) for flip in FLIPS]
    exponentials = [atom for atom in form.atoms if is_linear_exponential(atom)]
    if not exponentials:
        return average(form)
    terms = []
    for word, coefficient in form.terms.items():
        for powers, rest in coefficient.split(exponentials.__contains__).items():
            # Under the density times exp(g), only the mean moves, by its covariance with g.
            g = algebra.scalar(algebra.field.total(atom.parts[1] * k for atom, k in powers))
            centred = g - average(g)
            exponent = average(g + centred @ centred * Fraction(1, 2)).scalar
            moved = mean + average(x @ centred), mean.C + average(x.C @ centred)
            terms.append(average(form.like([(word, rest)]), moved) * raised(algebra, e, exponent))
    return form.total(terms)


def _polynomial(
    form: Form, variable: Node, centres: tuple[Form, Form], covariance: Form, pseudo: Form
) -> Form:
    """Average a polynomial, given the means of the variable and of its conjugate."""
    algebra = form.algebra
    loops, (x,) = Loops(algebra), algebra.read(variable).letters
    diagrams, end = loops.open(form, check_polynomial(form, variable, (x, x.T, x.C, x.H)))
    same = loops.identity(x.columns)
    means = {
        letter: [(algebra.field.one, loops.stand_in(centre))] if centre else []
        for letter, centre in zip((x, x.C), centres, strict=True)
    }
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
