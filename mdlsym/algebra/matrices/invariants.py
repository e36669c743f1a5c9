"""Rank and singular values, freed of the factors that do not change them."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import (
    definiteness,
    is_invertible,
    monic,
    pseudoinverse,
    sole_letter,
)
from mdlsym.algebra.matrices.letters import FLIPS, Letter, Word
from mdlsym.algebra.matrices.structure import factors, outer_product
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars.ratios import Ratio, Sign
from mdlsym.algebra.scalars.scalars import is_nonzero, length, modulus, opaque, sign
from mdlsym.formula.build import ONE, make

_OTHER_END = {"min": "max", "max": "min"}


def rank(form: Form) -> Ratio:
    """Return the rank as the trace of a projector, which Penrose's equations then apply to."""
    algebra = form.algebra
    if not form or is_invertible(form):
        return algebra.size(form.rows) * bool(form)
    if len(form.terms) == 1 and is_nonzero(algebra, *form.terms.values()):
        word = _stripped(next(iter(form.terms)), algebra.is_invertible)
        if len(word) > 1 and _has_gram_root(form, word):
            return rank(algebra.word(*word[: len(word) // 2]))
        form = algebra.word(*word, size=form.rows)
    if (letter := sole_letter(form)) and letter.kind == "kron":
        return reduce(Ratio.__mul__, map(rank, factors(algebra, letter)))
    if letter and letter.kind == "pinv":
        return rank(letter.parts[0])
    form = _unflipped(form)
    if form.is_scalar:
        return opaque(algebra, make("rank", write(form)))
    return (form @ pseudoinverse(form)).trace()


def _has_gram_root(form: Form, word: Word) -> bool:
    """Recognise B B^H, and B S B^H with S positive definite."""
    algebra, middle = form.algebra, word[len(word) // 2]
    return bool(algebra.definiteness(word)) and (not len(word) % 2 or algebra.is_invertible(middle))


def eigenvalue(form: Form, end: str) -> Ratio:
    """Return the least or the largest eigenvalue of a Hermitian form, less its shift and scale."""
    algebra, shift = form.algebra, form.scalar
    if not (rest := form.like((word, c) for word, c in form.terms.items() if word)):
        return shift
    scale = monic(rest)[0]
    if sign(algebra, -scale) == Sign.POSITIVE:
        end = _OTHER_END[end]
    elif sign(algebra, scale) != Sign.POSITIVE:
        scale = algebra.field.one
    rest = rest * scale**-1
    node = make("eigenvalue", write(rest), value=end)
    known = definiteness(rest)
    if algebra.thorough and known and (letter := sole_letter(rest)) and letter.kind == "inverse":
        return shift + scale / eigenvalue(letter.parts[0], _OTHER_END[end])
    if algebra.thorough and known and end == "max":
        return shift + scale * singular_norm(rest, "2")
    return shift + scale * opaque(algebra, node, real=True, known=known)


def singular_norm(form: Form, name: str) -> Ratio:
    """Return the largest singular value (``2``) or their sum (``nuc``)."""
    algebra, scale = form.algebra, form.algebra.field.one
    if not form:
        return algebra.field.zero
    is_inverse = (letter := sole_letter(form)) and letter.kind == "inverse"
    is_shifted = form.scalar and form.letters
    if name == "2" and algebra.thorough and (is_inverse or is_shifted) and definiteness(form):
        return eigenvalue(form, "max")
    if len(form.terms) == 1:
        ((word, coefficient),) = form.terms.items()
        if ONE in (form.rows, form.columns) or outer_product(algebra, word):
            return length(algebra, (form.H @ form).trace(), make("norm", write(form), value="fro"))
        word = _stripped(word, lambda letter: "unitary" in letter.traits)
        form, scale = algebra.word(*word, size=form.rows), modulus(algebra, coefficient)
        if not word:
            return scale if name == "2" else scale * algebra.size(form.rows)
        if name == "nuc" and algebra.definiteness(word):
            return scale * form.trace()
        if name == "2" and not len(word) % 2 and algebra.definiteness(word):
            return scale * singular_norm(algebra.word(*word[: len(word) // 2]), name) ** 2
        if len(word) == 1 and word[0].kind == "kron":
            norms = (singular_norm(factor, name) for factor in factors(algebra, word[0]))
            return reduce(Ratio.__mul__, norms, scale)
    node = make("norm", write(_unflipped(form)), value=name)
    return scale * opaque(algebra, node, known=Sign.NONNEGATIVE)


def _stripped(word: Word, is_neutral: Callable[[Letter], bool]) -> Word:
    kept = [k for k, letter in enumerate(word) if not is_neutral(letter)]
    return word[kept[0] : kept[-1] + 1] if kept else ()


def _unflipped(form: Form) -> Form:
    def clutter(variant: Form) -> tuple[int, str]:
        return sum(letter.clutter for letter in variant.letters), repr(write(variant))

    return min(map(form.flipped, FLIPS), key=clutter)
