"""Teach an algebra what the relations of its scope say."""

from __future__ import annotations

from contextlib import suppress

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.inverses import inverse, monic, sole_letter
from mdlsym.algebra.matrices.letters import FLIPS
from mdlsym.algebra.scalars.bounds import in_real_atoms, squared
from mdlsym.algebra.scalars.positivity import termwise_sign
from mdlsym.algebra.scalars.ratios import Bound, Ratio, Sign
from mdlsym.algebra.scalars.scalars import is_integer, is_real
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, ZERO, make, sizes, sub
from mdlsym.formula.tree import Node, Op, walk

STRICT: dict[Op, bool] = {"gt": True, "lt": True, "succ": True}
STRICT |= {"ge": False, "le": False, "succeq": False}


def gap_of(relation: Node) -> Node:
    """Return the difference that an inequality says is positive, or an equation zero."""
    left, right = relation.args[::-1] if relation.op in ("lt", "le") else relation.args
    return left if right == ZERO or right.op == "zeros" else sub(left, right)


def learn_all(algebra: Algebra, relations: list[Node]) -> None:
    """Learn of sizes, then of ranks, then the rest, since a trace gets its sign when it is read."""
    usable = [relation for relation in relations if relation.op in ("eq", "ne", *STRICT)]
    on_matrices = [r for r in usable if any(part.shape for part in walk(r))]
    plain = [relation for relation in usable if relation not in on_matrices]
    for lesson, group in ((learn, plain), (_learn_rank, on_matrices), (learn, on_matrices)):
        for relation in group:
            with suppress(OutOfReach):
                lesson(algebra, relation)
        for bound in algebra.bounds * 2:  # twice, for chains such as n >= L >= 1
            _pass_on(bound)


def learn_lemmas(algebra: Algebra, lemmas: list[Node]) -> None:
    """Read all before learning any, since reading asks for signs and each bound slows that."""
    for side in (side for lemma in lemmas for side in lemma.args):
        with suppress(OutOfReach):
            algebra.read(side)
    for lemma in lemmas:
        with suppress(OutOfReach):
            learn(algebra, lemma)


def learn(algebra: Algebra, relation: Node) -> None:
    if relation.op == "eq" and relation.args[0].shape:
        return
    gap = algebra.read(gap_of(relation))
    known = Sign.POSITIVE if STRICT.get(relation.op) else Sign.NONNEGATIVE
    if not gap.is_scalar:
        if relation.op in ("succ", "succeq") and gap:
            _learn_order(gap, known)
    elif relation.op == "ne":
        algebra.nonzero.append(gap.scalar)
        for factor, _ in gap.scalar.numerator.factors()[1]:
            for value in (factor, factor.conjugate()):
                if value.atom:
                    value.atom.is_nonzero = True
    elif relation.op == "eq":
        if is_real(gap.scalar) and is_real(gap.scalar.numerator):
            value = gap.scalar.numerator
            squares = [x for x, _ in squared(value, known)]
            for zero in (value, *squares[-1:]):
                algebra.bounds.append(Bound(zero, known, is_equation=True))
            learn_gap(algebra, value, known)
            learn_gap(algebra, -value, known)
        elif (left := algebra.size(relation.args[0])).bottom.is_one():  # the moduli are equal too
            right = algebra.size(relation.args[1])
            zero = (left * left.conjugate() - right * right.conjugate()).numerator
            algebra.bounds += [Bound(zero, known, is_equation=True)] * bool(zero and is_real(zero))
    elif is_real(gap.scalar):
        learn_gap(algebra, gap.scalar, known)


def learn_gap(algebra: Algebra, gap: Ratio, known: Sign) -> None:
    if known == Sign.POSITIVE and is_integer(algebra, gap):
        gap, known = gap - 1, Sign.NONNEGATIVE
    for value, strictness in ((gap, known), *squared(gap, known)):
        if not is_real(value.denominator):
            value = in_real_atoms(algebra, value)
        if bound := algebra.note(value, strictness):
            _pass_on(bound)
            if any(atom.conjugate for atom in bound.atoms):
                algebra.note(in_real_atoms(algebra, value), strictness)


def _pass_on(bound: Bound) -> None:
    """Give each atom the sign that a bound evidently implies. A power has that of its base."""
    for atom in (a for a in bound.value.atoms if not a.conjugate and a.kind != "power"):
        if margin := termwise_sign(bound.value.field.of(atom) - bound.value):
            atom.sign = max(atom.sign, margin, bound.sign)


def _learn_order(gap: Form, known: Sign) -> None:
    scale, shape = monic(gap)
    if (letter := sole_letter(shape)) and letter.H is letter and (scale.constant or 0) > 0:
        traits = {"positive semidefinite", *["invertible"] * (known == Sign.POSITIVE)}
        for flip in FLIPS:
            letter.flipped(flip).traits |= traits
    gap.algebra.matrix_bounds.append((gap, known))


def _learn_rank(algebra: Algebra, relation: Node) -> None:
    """Find the letters with independent columns, which a vector has unless it is zero."""
    left, right = relation.args[::-1] if relation.op in ("lt", "le") else relation.args
    if relation.op == "ne" and left.op == "det" and right == ZERO:
        inverse(algebra.read(left.args[0]))
        return
    if relation.op == "eq" and left.op == "mul" and not left.shape and right.op == "number":
        inner = algebra.size(left).atom
        if right.fraction and inner and inner.kind == "loop":  # then none of its vectors is zero
            vectors = [x if x.is_column else x.T for x in inner.parts if x.is_row or x.is_column]
            algebra.injective |= {variant for x in vectors for variant in (x, x.C)}
        return
    subject = left.args[0] if left.op in ("rank", "norm") else left
    if subject.op != "symbol" or not subject.shape:
        return
    (letter,) = algebra.read(subject).letters
    for variant in (letter, letter.T):
        if left.op == "rank":
            is_full = relation.op in ("eq", "ge") and algebra.shows(
                make("ge", right, variant.columns)
            )
        elif relation.op == "ne":
            is_full = variant.columns == ONE and not algebra.read(right)
        else:
            least: Op = "ge" if relation.op in ("gt", "lt") else "gt"
            is_vector = left.op == "norm" and sizes(variant.node)[1] == ONE
            is_full = is_vector and algebra.shows(make(least, right, ZERO))
        if is_full:
            algebra.injective |= {variant, variant.C}
