"""Prove that a form is positive definite or semidefinite, and use that for the signs of traces.

Words suggest how to complete a square, and the algebra then subtracts it, so a poor guess can
only fail to prove.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations, product

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.inverses import (
    definiteness,
    inverse,
    matrix_power,
    monic,
    square_blocks,
)
from mdlsym.algebra.matrices.letters import ADJOINT, TRANSPOSED, Letter, Word, flipped, rotations
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars.positivity import GLANCE, Goal, is_positive
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.budget import spend
from mdlsym.formula.build import ONE, make

_DEPTH, _MOST_WORDS = 5, 40
_HALF = Fraction(1, 2)


def is_definite(form: Form, *, strict: bool, depth: int = _DEPTH) -> bool:
    """Prove that a form is Hermitian and positive definite, or else semidefinite."""
    algebra = form.algebra
    if form.is_scalar or not form:
        return is_positive(algebra, form.scalar, strict=strict, effort=2 * GLANCE)
    if definiteness(form) > strict:
        return True
    if not depth or len(form.terms) > _MOST_WORDS or definiteness(form * -1):
        return False
    key = (form, strict, depth)
    if key not in algebra.signs:
        algebra.goals_seen += len(form.terms)
        spend(500 * len(form.terms))
        algebra.signs[key] = False
        if not algebra.spot_checks.refute_matrix(form):
            algebra.signs[key] = any(_Attempt(form, strict, depth - 1).outcomes())
    return algebra.signs[key]


class _Attempt:
    def __init__(self, form: Form, strict: bool, depth: int) -> None:
        self.form, self.algebra, self.strict, self.depth = form, form.algebra, strict, depth

    def holds(self, form: Form, strict: bool = False) -> bool:
        return is_definite(form, strict=strict, depth=self.depth)

    def outcomes(self) -> Iterator[bool]:
        form, strict = self.form, self.strict
        if blocks := square_blocks(form):
            a, b, c, d = blocks
            for pivot, edge, other in ((a, b, d), (d, c, a)) if b == c.H else ():
                yield self.holds(pivot, True) and self.holds(
                    other - edge.H @ (inverse(pivot) @ edge), strict
                )
            return
        for bound, known in self.algebra.matrix_bounds:
            word = next((word for word in bound.terms if word and word in form.terms), None)
            if word and bound.rows == form.rows:
                share = form.terms[word] / bound.terms[word]
                scale = self.algebra.scalar(share)
                is_enough = strict and known == Sign.POSITIVE and self.holds(scale, True)
                yield self.holds(scale) and self.holds(form - bound * share, strict > is_enough)
        for letter in dict.fromkeys(word[-1] for word in form.terms if len(word) > 1):
            yield self.by_square(letter)
        for word in sorted(form.terms, key=len, reverse=True):
            if word and word == flipped(word, ADJOINT):
                yield self.by_pivot(word)
        yield self.by_eigenvalues()

    def by_square(self, letter: Letter) -> bool:
        """Take off u^H Q u, with its cross terms if Q can be inverted."""
        form, algebra, u = self.form, self.algebra, self.algebra.word(letter)
        begun = {word: c for word, c in form.terms.items() if word[:1] == (letter.H,)}
        inner = algebra.zeros(u.rows, u.rows).total(
            algebra.word(*word[1:-1], size=u.rows) * c
            for word, c in begun.items()
            if word[1:][-1:] == (letter,)
        )
        if not inner or not self.holds(inner):
            return False
        rest = form - u.H @ (inner @ u)
        is_enough = self.strict and algebra.is_injective(letter) and self.holds(inner, True)
        if self.holds(rest, self.strict > is_enough):
            return True
        cross = algebra.zeros(u.rows, u.columns).total(
            algebra.word(*word[1:], size=u.rows) * (c if word != (letter,) else c * _HALF)
            for word, c in begun.items()
            if word[1:][-1:] != (letter,)
        )
        return bool(cross) and self.completed(rest, u, inner, cross)

    def completed(self, rest: Form, u: Form, inner: Form, cross: Form) -> bool:
        if not self.holds(inner, True):
            return False
        mixed = u.H @ cross
        return self.holds(rest - mixed - mixed.H - cross.H @ (inverse(inner) @ cross), self.strict)

    def by_pivot(self, word: Word) -> bool:
        """Take off B^H X B, where X is the middle of a word. If it is negative, turn by Schur."""
        form, algebra, scale = self.form, self.algebra, self.form.terms[word]
        start = word[: (len(word) + 1) // 2]
        size = start[-1].columns
        middle = algebra.word(*start[len(word) // 2 :], size=size)
        is_inverse = len(word) % 2 and start[-1].kind == "inverse"
        base = start[-1].parts[0] if is_inverse else middle
        if not self.holds(base):
            return False
        edge = algebra.zeros(size, form.columns).total(
            algebra.word(*other[len(start) :], size=size) * (c / scale)
            for other, c in form.terms.items()
            if other == word or (other[: len(start)] == start and other[len(start) :])
        )
        rest = form - edge.H @ (middle @ edge) * scale
        if is_positive(algebra, scale, strict=False):
            is_whole = len(word) == 1 and len(edge.terms) == 1
            is_enough = is_whole and (is_inverse or self.holds(base, True))
            is_enough = is_enough and is_positive(algebra, scale, strict=True)
            if self.holds(rest, self.strict > is_enough):
                return True
            loose = rest.like(
                term for term in rest.terms.items() if not definiteness(rest.like([term]))
            )
            return bool(is_whole and loose) and self.completed(
                rest, edge, middle * scale, loose * _HALF
            )
        if not rest or not is_positive(algebra, -scale, strict=False):
            return False
        weight, shape = monic(rest)
        if not is_positive(algebra, weight, strict=self.strict) or not self.holds(shape, True):
            weight, shape = algebra.field.one, rest
        if not (self.holds(shape, True) and (is_inverse or self.holds(base, True))):
            return False
        turned = inverse(middle) * weight + (edge @ inverse(shape)) @ edge.H * scale
        return self.holds(turned, self.strict)

    def by_eigenvalues(self) -> bool:
        """Compare the multiple of the identity with the spectrum of the rest."""
        algebra, shift = self.algebra, self.form.scalar
        rest = self.form.like((word, c) for word, c in self.form.terms.items() if word)
        if not (shift and rest) or rest != rest.H:
            return False
        least = [
            algebra.size(make("eigenvalue", write(rest), value="min")),
            -algebra.size(make("eigenvalue", write(rest * -1), value="max")),
        ]
        least += [rest.trace()] if self.holds(rest * -1) else []
        return any(self.holds(algebra.scalar(shift + end), self.strict) for end in least)


def by_traces(algebra: Algebra, p: Ratio, strict: bool) -> Iterator[list[Goal]]:
    """Reduce the sign of a polynomial in traces and inner products."""
    loops = [atom for atom in p.atoms if atom.kind == "loop"]
    if not loops or len(p.top) > _MOST_WORDS:
        return
    yield from _by_cauchy_schwarz(algebra, p, strict, loops)
    letters = dict.fromkeys(x for atom in loops for x in atom.parts)
    for letter in sorted(letters, key=lambda letter: not letter.is_column):
        u = algebra.word(letter)
        if known := algebra.definiteness((letter,)):
            weighted = _gathered(algebra, p, letter, None)
            inner = (weighted + weighted.H) * _HALF
            if is_definite(inner, strict=False, depth=3):
                is_enough = strict and known == Sign.POSITIVE and is_definite(inner, strict=True)
                yield [(p - (u @ inner).trace(), strict > is_enough)]
        if not letter.is_row:
            yield from _by_square(algebra, p, strict, letter)


def _by_square(algebra: Algebra, p: Ratio, strict: bool, letter: Letter) -> Iterator[list[Goal]]:
    u, inner = algebra.word(letter), _gathered(algebra, p, letter.H, letter)
    inner = (inner + inner.H) * _HALF
    if not inner or not is_definite(inner, strict=False):
        return
    rest = p - (u.H @ (inner @ u)).trace()
    is_enough = strict and algebra.is_injective(letter) and is_definite(inner, strict=True)
    yield [(rest, strict > is_enough)]
    cross = _gathered(algebra, rest, letter.H, None) * (
        _HALF if letter in (letter.C, letter.H) else 1
    )
    if cross and is_definite(inner, strict=True):
        mixed = (u.H @ cross).trace()
        square = (cross.H @ (inverse(inner) @ cross)).trace()
        yield [(rest - mixed - mixed.conjugate() - square, strict)]


def _turns(atom: Atom) -> list[Word]:
    word = atom.parts if atom.kind == "loop" else ()
    return [*rotations(word), *rotations(flipped(word, TRANSPOSED))]


def _gathered(algebra: Algebra, p: Ratio, first: Letter, last: Letter | None) -> Form:
    """Collect the X for which terms of a polynomial are tr(first X last), or tr(first X)."""
    size, parts = first.columns, []
    for powers, coefficient in p.terms():
        term = algebra.field.monomial(powers) * coefficient
        atoms = [atom for atom, k in powers for _ in range(min(k, 2))]
        begun = [(a, turn[1:]) for a in atoms for turn in _turns(a) if turn[0] is first]
        found = [([a], w[:-1] if last else w) for a, w in begun if not last or w[-1:] == (last,)]
        if last and last.is_column and not found:  # (u^H a)(b^H u) is u^H a b^H u
            found = [
                ([a, b], left[1:] + right[:-1])
                for a, b in permutations(atoms, 2)
                for left in _turns(a)
                for right in _turns(b)
                if left[0] is first and right[-1] is last
            ]
        for taken, word in found[:1]:
            share = term / algebra.field.monomial((atom, 1) for atom in taken)
            parts.append(algebra.word(*word, size=size) * share)
    return algebra.zeros(size, last.rows if last else first.rows).total(parts)


def _by_cauchy_schwarz(
    algebra: Algebra, p: Ratio, strict: bool, loops: list[Atom]
) -> Iterator[list[Goal]]:
    """Replace a product of two squared norms by the square of an inner product."""
    field = algebra.field
    present = set(p.atoms).union(*(bound.atoms for bound in algebra.bounds if bound.is_equation))
    roots = {atom: list(_roots(algebra, atom)) for atom in loops if atom.sign}
    for size in {root.rows for found in roots.values() for root in found} - {ONE}:
        if count := algebra.size(size).atom:
            roots[count] = [algebra.identity(size)]
    for first, second in combinations(roots, 2):
        share = p.split(lambda atom, pair=(first, second): atom in pair)  # type: ignore[misc]
        weight = next((c for m, c in share.items() if dict(m) == {first: 1, second: 1}), None)
        if not weight or weight != weight.conjugate():
            continue
        for x, y in product(roots[first], roots[second]):
            if (x.rows, x.columns) == (y.rows, y.columns):
                cross = (x.H @ y).trace()
                if present.issuperset(cross.atoms) or present.issuperset(cross.conjugate().atoms):
                    gap = field.of(first) * field.of(second) - cross * cross.conjugate()
                    yield [(weight, False), (p - weight * gap, strict)]


def _roots(algebra: Algebra, atom: Atom) -> Iterator[Form]:
    """Yield the matrices X of which a trace is the squared norm, tr(X^H X)."""
    for word in dict.fromkeys(_turns(atom)):
        if algebra.definiteness(word):
            half = len(word) // 2
            root = algebra.word(*word[len(word) - half :], size=word[half].columns)
            if len(word) % 2:
                root = matrix_power(algebra.word(word[half]), algebra.field.one / 2) @ root
            yield root
