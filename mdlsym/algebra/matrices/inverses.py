"""Inverses, pseudoinverses and other functions of matrices."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import reduce

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import CONJUGATED, FLIPS, Letter, LetterKind, Word, spelling
from mdlsym.algebra.matrices.structure import assemble, blocks, factors, kron, outer_product
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.scalars.ratios import Ratio, Sign
from mdlsym.algebra.scalars.scalars import is_integer, is_nonzero, is_real, raised, reciprocal, sign
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import make, power
from mdlsym.formula.tree import Node

MOST_MATRIX_POWER = 64


def monic(form: Form) -> tuple[Ratio, Form]:
    """Split off the coefficient of the first word."""
    scale = form.terms[min(form.terms, key=spelling)]
    return scale, form * scale**-1


def square_segments(word: Word) -> Iterator[Word]:
    """Cut a square word into as many square words as possible."""
    start = 0
    for k, letter in enumerate(word):
        if letter.columns == word[0].rows:
            yield word[start : k + 1]
            start = k + 1


def definiteness(form: Form) -> Sign:
    """Show that a form is positive definite or semidefinite, term by term."""
    algebra = form.algebra
    signs = [min(sign(algebra, c), algebra.definiteness(word)) for word, c in form.terms.items()]
    if not (signs and all(signs)):
        return Sign.UNKNOWN
    regular = (c for word, c in form.terms.items() if algebra.definiteness(word) == Sign.POSITIVE)
    if signs[1:] and Sign.POSITIVE not in signs:  # as in t A + (1 - t) B
        return max(Sign.NONNEGATIVE, sign(algebra, algebra.field.total(regular)))
    return max(signs)


def is_invertible(form: Form) -> bool:
    """Tell whether a form is invertible by declaration, or because the expression inverts it."""
    algebra = form.algebra
    if not form or form.rows != form.columns:
        return False
    if form.is_scalar:
        return is_nonzero(algebra, form.scalar)
    scale, shape = monic(form)
    if shape in algebra.invertible:
        return is_nonzero(algebra, scale / monic(algebra.invertible[shape][0])[0])
    if len(form.terms) == 1 and all(map(algebra.is_invertible, form.letters)):
        return is_nonzero(algebra, scale)
    return definiteness(form) == Sign.POSITIVE


def inverse(form: Form) -> Form:
    """Invert a form, which must be invertible: from now on, that is taken as known."""
    algebra = form.algebra
    if not form:
        raise OutOfReach("the expression inverts a zero matrix")
    if form.is_scalar:
        return algebra.scalar(reciprocal(algebra, form.scalar))
    scale, shape = monic(form)
    if len(form.terms) == 1:
        result = algebra.identity(form.rows) * reciprocal(algebra, scale)
        for segment in square_segments(*form.terms):
            result = _inverse_of_word(algebra, segment) @ result
        return result
    if shape not in algebra.invertible:
        result = _inverse_by_blocks(form) or _sherman_morrison(form) or _inverse_letter(form)
        _remember(form, result)
    model, result = algebra.invertible[shape]
    return result * (monic(model)[0] / scale)


def _remember(form: Form, result: Form) -> None:
    for flip in FLIPS:
        variant = form.flipped(flip)
        form.algebra.invertible.setdefault(monic(variant)[1], (variant, result.flipped(flip)))


def _inverse_of_word(algebra: Algebra, word: Word) -> Form:
    form, letter = algebra.word(*word), word[0]
    if len(word) > 1:
        if form not in algebra.invertible:
            _remember(form, _inverse_by_blocks(form) or _inverse_letter(form))
        model, result = algebra.invertible[form]
        return result * monic(model)[0]
    if letter.kind == "inverse":
        inner: Form = letter.parts[0]
        return inner
    if letter.kind == "exp":
        return exponential(letter.parts[0] * -1)
    if letter.kind == "kron" and all(f.rows == f.columns for f in factors(algebra, letter)):
        return reduce(kron, map(inverse, factors(algebra, letter)))
    if letter not in algebra.inverses:
        (new,) = _inverse_letter(form).letters
        for flip in FLIPS:
            algebra.inverses[letter.flipped(flip)] = new.flipped(flip)
            algebra.inverses[new.flipped(flip)] = letter.flipped(flip)
    return algebra.word(algebra.inverses[letter])


def _inverse_letter(form: Form) -> Form:
    return _function("inverse", form, lambda node: power(node, -1), invertible=True)


def _function(
    kind: LetterKind,
    form: Form,
    build: Callable[[Node], Node],
    *parts: Hashable,
    invertible: bool = False,
    has_cut: bool = False,
) -> Form:
    """Return a letter for a function that commutes with transposition.

    Unless it has a branch cut that the matrix may touch, it commutes with conjugation too.
    """
    if kind not in ("inverse", "pinv") and (similar := _similar(form)):
        outer, inner = similar
        value = _function(kind, inner, build, *parts, invertible=invertible, has_cut=has_cut)
        return outer @ value @ inverse(outer)
    known = definiteness(form)
    formal = CONJUGATED if has_cut and not known else 0
    traits = {"invertible"} if invertible else set()
    if known and kind in ("inverse", "pinv", "root"):
        traits |= {"positive semidefinite"} | ({"invertible"} if known == Sign.POSITIVE else set())
    if kind == "exp" and form == form.H:
        traits.add("positive semidefinite")
    if all(letter.is_diagonal for letter in form.letters) and form.rows == form.columns:
        traits.add("diagonal")

    def variant(flip: int) -> tuple[Hashable, ...]:
        return form.flipped(flip & ~formal), flip & formal, *parts

    def written(argument: Form, conjugated: int, *_: Hashable) -> Node:
        return make("conj", build(write(argument))) if conjugated else build(write(argument))

    return form.algebra.word(form.algebra.alphabet.family(kind, variant, written, traits))


def _similar(form: Form) -> tuple[Form, Form] | None:
    """Write a form as C M C^-1, with a letter C."""
    algebra = form.algebra
    ends = {(word[0], word[-1], len(word) > 2) for word in form.terms if word}
    if len(ends) == 1:
        ((first, last, has_middle),) = ends
        if has_middle and algebra.inverses.get(first) is last:
            return algebra.word(first), form.like((w[1:-1], c) for w, c in form.terms.items())
    return None


def rank_one_update(form: Form) -> tuple[Form, Form, Form] | None:
    """Write a form as an invertible matrix plus a column times a row."""
    for word, coefficient in form.terms.items():
        if outer := outer_product(form.algebra, word):
            rest = form - form.like([(word, coefficient)])
            if is_invertible(rest):
                return rest, outer[0] * coefficient, outer[1]
    return None


def _sherman_morrison(form: Form) -> Form | None:
    update = rank_one_update(form) if form.algebra.thorough else None
    if update is None:
        return None
    base, column, row = inverse(update[0]), update[1], update[2]
    gain = reciprocal(form.algebra, (row @ (base @ column)).scalar + 1)
    return base - (base @ column) @ (row @ base) * gain


def square_blocks(form: Form) -> tuple[Form, Form, Form, Form] | None:
    """Return the blocks of a 2 x 2 block matrix whose diagonal blocks are square."""
    grid = blocks(form)
    if grid is None or (len(grid), len(grid[0])) != (2, 2):
        return None
    (a, b), (c, d) = grid
    return (a, b, c, d) if a.rows == a.columns else None


def _inverse_by_blocks(form: Form) -> Form | None:
    """Invert by the Schur complement of a block that is known to be invertible."""

    def schur(a: Form, b: Form, c: Form, d: Form) -> list[list[Form]]:
        first = inverse(a)
        right, down = first @ b, c @ first
        last = inverse(d - c @ right)
        return [[first + right @ last @ down, right @ last * -1], [last @ down * -1, last]]

    if (found := square_blocks(form)) is None:
        return None
    a, b, c, d = found
    if is_invertible(a) or not b or not c:
        return assemble(schur(a, b, c, d))
    if is_invertible(d):
        return assemble([row[::-1] for row in schur(d, c, b, a)[::-1]])
    return None


def pseudoinverse(form: Form) -> Form:
    algebra = form.algebra
    if not form:
        return form.T
    if is_invertible(form):
        return inverse(form)
    if form.is_scalar:
        raise OutOfReach("the pseudoinverse of a scalar that may be zero is outside the calculus")
    if algebra.thorough and is_invertible(form.H @ form):
        return inverse(form.H @ form) @ form.H
    if algebra.thorough and is_invertible(form @ form.H):
        return form.H @ inverse(form @ form.H)
    scale, shape = monic(form)
    if scale != 1 and len(form.terms) == 1 and is_nonzero(algebra, scale):
        return pseudoinverse(shape) * scale**-1
    if (letter := sole_letter(form)) and letter.kind == "pinv":
        inner: Form = letter.parts[0]
        return inner
    if letter and letter.kind == "kron":
        return reduce(kron, map(pseudoinverse, factors(algebra, letter)))
    return _function("pinv", form, lambda node: make("pinv", node))


def sole_letter(form: Form) -> Letter | None:
    letters = form.letters
    return letters[0] if letters and form == form.algebra.word(letters[0]) else None


def exponential(form: Form) -> Form:
    if not form:
        return form.algebra.identity(form.rows)
    return _function("exp", form, lambda node: make("exp", node), invertible=True)


def matrix_log(form: Form) -> Form:
    return _function("log", form, lambda node: make("log", node), has_cut=True)


def matrix_power(form: Form, exponent: Ratio) -> Form:
    """Return the principal power of a matrix."""
    algebra, number = form.algebra, exponent.constant
    if number is None or abs(number.numerator) > MOST_MATRIX_POWER:
        top, cut = write_ratio(exponent), not is_integer(algebra, exponent)
        if algebra.thorough and number is None and not cut:
            # Of the exponents that differ by a number, keep the lowest that is never negative.
            for spare in range(8, 0, -1):
                if sign(algebra, exponent - spare):
                    return matrix_power(form, exponent - spare) @ form**spare
        if cut and not is_real(exponent):
            raise OutOfReach("a complex power of a matrix is outside the calculus")
        return _function("power", form, lambda node: power(node, top), exponent, has_cut=cut)
    if number.denominator > 1 and form:
        form = _root(form, number.denominator)
    return (inverse(form) if number < 0 else form) ** abs(number.numerator)


def _root(form: Form, degree: int) -> Form:
    algebra = form.algebra
    share = algebra.field.number(Fraction(1, degree))
    scale, shape = monic(form)
    if len(form.terms) == 1 and sign(algebra, scale) == Sign.POSITIVE:
        letter = sole_letter(shape)
        if not shape.letters:
            return shape * raised(algebra, scale, share)
        if scale != 1:
            return _root(shape, degree) * raised(algebra, scale, share)
        if letter and letter.kind == "inverse" and definiteness(shape):
            return inverse(_root(letter.parts[0], degree))
        if letter and letter.kind == "kron" and definiteness(shape):
            return reduce(kron, (_root(factor, degree) for factor in factors(algebra, letter)))
        (word,) = shape.terms
        if word == (part := word[: len(word) // degree]) * degree and algebra.definiteness(part):
            return algebra.word(*part)

    def build(node: Node) -> Node:
        return power(node, write_ratio(share))

    return _function("root", form, build, degree, has_cut=True)


def interact(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    """Multiply two functions of matrices, where that gives one."""
    if left.kind == "root" and left is right and left.parts[1:] == (0, 2):
        radicand: Form = left.parts[0]
        return radicand
    if left.kind == "inverse" and left is right and (root := sole_letter(left.parts[0])):
        square = interact(algebra, root, root) if root.kind == "root" else None
        return square and inverse(square)
    if left.kind == right.kind == "exp":
        first, second = left.parts[0], right.parts[0]
        if first @ second == second @ first:
            return exponential(first + second)
    return None
