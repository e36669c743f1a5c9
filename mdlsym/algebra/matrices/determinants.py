"""Determinants of forms."""

from __future__ import annotations

from functools import reduce

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.inverses import (
    definiteness,
    inverse,
    is_invertible,
    rank_one_update,
    square_blocks,
    square_segments,
)
from mdlsym.algebra.matrices.letters import Word, necklace, rotations, spelling
from mdlsym.algebra.matrices.structure import factors
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.algebra.scalars.scalars import function, is_integer, raised, sign
from mdlsym.formula.build import ONE, make, symbol


def determinant(form: Form) -> Ratio:
    algebra = form.algebra
    if form.is_scalar or not form:
        return form.scalar
    if (by_blocks := _by_blocks(form)) is not None:
        return by_blocks
    if len(form.terms) == 1:
        ((word, scale),) = form.terms.items()
        parts = (_of_word(algebra, segment) for segment in square_segments(word))
        return reduce(Ratio.__mul__, parts, raised(algebra, scale, algebra.size(form.rows)))
    if not algebra.thorough:
        return _atom(form, definiteness(form))
    if update := rank_one_update(form):
        base, column, row = update
        return determinant(base) * ((row @ (inverse(base) @ column)).scalar + 1)
    if product := _common_factor(form):
        return determinant(product[0]) * determinant(product[1])
    if cleared := _cleared(form):
        return determinant(cleared[0]) / determinant(cleared[1])
    return _by_pivot(form)


def _of_word(algebra: Algebra, word: Word) -> Ratio:
    form, letter = algebra.word(*word), word[0]
    if len(word) > 1:
        return _atom(form, definiteness(form))
    if letter.kind == "inverse":
        return determinant(letter.parts[0]) ** -1
    if letter.kind == "power" and (
        is_integer(algebra, letter.parts[2]) or definiteness(letter.parts[0])
    ):
        return raised(algebra, determinant(letter.parts[0]), letter.parts[2])
    if (
        algebra.thorough
        and letter.is_diagonal
        and letter.kind in ("symbol", "diag")
        and not letter.traits & {"unitary", "positive semidefinite"}
    ):
        k = symbol("#row")
        return algebra.size(make("product", make("entry", letter.node, k, k), k, ONE, letter.rows))
    if letter.kind == "exp":
        return function(algebra, "exp", [letter.parts[0].trace()])
    if letter.kind == "root" and definiteness(letter.parts[0]):
        return raised(algebra, determinant(letter.parts[0]), algebra.field.one / letter.parts[2])
    if letter.kind == "kron" and all(f.rows == f.columns for f in factors(algebra, letter)):
        size = algebra.size(letter.rows)
        powers = (
            raised(algebra, determinant(factor), size / algebra.size(factor.rows))
            for factor in factors(algebra, letter)
        )
        return reduce(Ratio.__mul__, powers)
    if "unitary" in letter.traits:
        if letter.C is letter:
            plain = algebra.word(min(letter, letter.T, key=lambda x: spelling((x,))))
            return _orthogonal(plain)
        if min(letter.C.key, letter.H.key) < min(letter.key, letter.T.key):
            return _atom(form.C, Sign.UNKNOWN) ** -1
    return _atom(form, definiteness(form))


def _orthogonal(form: Form) -> Ratio:
    """Return an atom whose square is one."""
    field = form.algebra.field
    atom = Atom("det", make("det", write(form)), (form,))
    return field.radical(field.one, 2, lambda: atom, key=form)


def _atom(form: Form, known: Sign) -> Ratio:
    form = min(form, form.T, key=_spelling)
    real = known or form in (form.C, form.H)

    def create() -> Atom:
        conjugate = None if real else lambda: determinant(form.C)
        return Atom("det", make("det", write(form)), (form,), known, conjugate)

    return form.algebra.field.atom(("det", form), create)


def _spelling(form: Form) -> tuple[int, list[tuple[int, list[str]]], str]:
    words = sorted(map(spelling, form.terms))
    return sum(map(len, form.terms)), words, repr(write(form))


def _by_blocks(form: Form) -> Ratio | None:
    if (found := square_blocks(form)) is None:
        return None
    a, b, c, d = found
    if not b or not c:
        return determinant(a) * determinant(d)
    for pivot, right, down, other in ((a, b, c, d), (d, c, b, a)):
        if is_invertible(pivot):
            return determinant(pivot) * determinant(other - down @ (inverse(pivot) @ right))
    return None


def _common_factor(form: Form) -> tuple[Form, Form] | None:
    """Split off a square letter that begins every word, or ends every word."""
    for side in (form, form.T):
        starts = {word[:1] for word in side.terms}
        start = starts.pop()
        if start and not starts and start[0].rows == start[0].columns:
            rest = side.like((word[1:], c) for word, c in side.terms.items())
            return form.algebra.word(*start), rest
    return None


def _cleared(form: Form) -> tuple[Form, Form] | None:
    """Write a form as N M^-1, if the inverse of a sum M only ever ends its words."""
    algebra = form.algebra
    for side in (form, form.T):
        for letter in side.letters:
            is_of_sum = letter.kind == "inverse" and len(letter.parts[0].terms) > 1
            if is_of_sum and not any(letter in word[:-1] for word in side.terms):
                ending = side.like(
                    (w[:-1], c) for w, c in side.terms.items() if w[-1:] == (letter,)
                )
                others = side - ending @ algebra.word(letter)
                if others.terms.keys() <= {()}:
                    return ending + others @ letter.parts[0], letter.parts[0]
    return None


def _by_pivot(form: Form) -> Ratio:
    """Use det(T + R) = det(T) det(I + T^-1 R), with the pivot T that leaves the simplest rest."""
    algebra = form.algebra
    choices = []
    for term in form.terms.items():
        if is_invertible(pivot := form.like([term])):
            choices.append((_turned(inverse(pivot) @ (form - pivot)), pivot))
    if not choices:
        shift = algebra.identity(form.rows) * form.scalar
        if (similar := _turned(form - shift)).rows == form.rows and shift:
            form = shift + similar
        return _atom(form, definiteness(form))
    rest, pivot = min(choices, key=lambda choice: _spelling(choice[0]))
    shifted = algebra.identity(rest.rows) + rest
    if shifted.is_scalar or len(shifted.terms) < 2:
        return determinant(pivot) * determinant(shifted)
    known = Sign.POSITIVE if _has_nonnegative_spectrum(rest) else Sign.UNKNOWN
    if definiteness(form) == definiteness(pivot) == Sign.POSITIVE:
        known = Sign.POSITIVE
    return determinant(pivot) * _atom(shifted, known)


def _turned(form: Form) -> Form:
    """Choose among the products AB and BA, which have the same nonzero eigenvalues."""
    algebra = form.algebra
    seen, pending = {form: None}, [form]
    while pending and len(seen) < 64:
        current = pending.pop()
        turns = [current.T]
        starts = {word[:1] for word in current.terms}
        if len(starts) == 1 and (start := starts.pop()):
            rest = algebra.zeros(start[0].columns, current.columns)
            rest = rest.like((word[1:], c) for word, c in current.terms.items())
            turns.append(rest @ algebra.word(*start))
        for turn in turns:
            if turn.is_scalar:
                return turn
            if turn not in seen:
                seen[turn] = None
                pending.append(turn)
    return min(seen, key=_spelling)


def _has_nonnegative_spectrum(form: Form) -> bool:
    """Recognise a semidefinite matrix, or a product of two."""
    algebra = form.algebra
    if len(form.terms) != 1:
        return bool(definiteness(form))
    ((word, scale),) = form.terms.items()
    return bool(sign(algebra, scale)) and any(
        algebra.definiteness(turn[:cut]) and algebra.definiteness(turn[cut:])
        for turn in rotations(necklace(word))
        for cut in range(len(word))
    )
