"""Finite sums, which contract entries to matrix products, and the other binders."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

from flint import fmpq, fmpq_poly

from mdlsym.algebra.matrices.contractions import summed
from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import Letter
from mdlsym.algebra.matrices.probes import Probe
from mdlsym.algebra.matrices.structure import unit
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.algebra.scalars.scalars import function, is_integer, is_real, opaque, sign
from mdlsym.formula.build import ONE, add, make, neg, number, sizes, sub, substitute, symbol
from mdlsym.formula.scope import Variable
from mdlsym.formula.tree import BINDERS, Node, Op, contains, free_names, walk

MOST_UNROLLED = 32


def read_finite(algebra: Algebra, node: Node) -> Form | None:
    """Read a sum or product that is known to have finitely many terms, and at least one."""
    body, variable, lower, upper = node.args
    if any(part.value == "infinity" for bound in (lower, upper) for part in walk(bound)):
        return None
    first, last = algebra.size(lower), algebra.size(upper)
    extent = last - first + 1
    whole = is_integer(algebra, first) and is_integer(algebra, last)
    if not whole or sign(algebra, extent) != Sign.POSITIVE:
        return None
    if extent.constant is not None and extent.constant <= MOST_UNROLLED:
        indices = (add(lower, number(k)) for k in range(int(extent.constant)))
        terms = [substitute(body, {variable: index}) for index in indices]
        join: Op = "add" if node.op == "sum" else "mul"
        return algebra.read(make(join, *terms) if terms[1:] else terms[0])
    index = _fresh_index(algebra, body)
    if algebra.thorough and first != 1:
        body = substitute(body, {variable: add(variable, lower, neg(ONE))})
        lower, upper = ONE, write_ratio(extent)
    known = list(algebra.nonzero), dict(algebra.invertible)
    term = algebra.read(substitute(body, {variable: index}))
    algebra.nonzero, algebra.invertible = known  # another sum may give the index other values
    algebra.signs.clear()
    if node.op == "product":
        if algebra.thorough and (gammas := _rising(term, algebra.size(index), extent)):
            return gammas
        return _kept(term, "product", index, variable, lower, upper)
    parts = []
    for word, coefficient in term.terms.items():
        for varying, rest in _separated(coefficient, index):
            part = term.like([(word, varying)])
            if index.name not in free_names(write(part)):
                parts.append(part * extent * rest)
                continue
            contracted = _powers(part, algebra.size(index), *map(algebra.size, (lower, upper)))
            if contracted is None and lower == ONE:
                contracted = _contracted(part, index, upper)
            if contracted is None:
                contracted = _kept(part, "sum", index, variable, lower, upper)
            parts.append(contracted * rest)
    return term.total(parts)


def _fresh_index(algebra: Algebra, body: Node) -> Node:
    """Declare an integer that is named by how deeply sums nest below it, as far as that is free."""

    def depth(node: Node) -> int:
        return (node.op in BINDERS) + max(map(depth, node.args), default=0)

    taken = free_names(body)
    name = next(name for k in count(depth(body)) if (name := f"#k{k}") not in taken)
    variables = {**algebra.scope.variables, name: Variable(symbol(name), "integer")}
    algebra.scope = replace(algebra.scope, variables=variables)
    return symbol(name)


def _separated(value: Ratio, index: Node) -> list[tuple[Ratio, Ratio]]:
    """Write a ratio as a sum of products of what depends on the index and what does not."""

    def varies(atom: Atom) -> bool:
        return index.name in free_names(atom.node)

    field = value.field
    below = field.one
    for factor, exponent in value.denominator.factors()[1]:
        if any(map(varies, factor.atoms)):
            below *= factor**exponent
    return [(field.monomial(m) / below, rest) for m, rest in (value * below).split(varies).items()]


def _rising(term: Form, index: Ratio, count: Ratio) -> Form | None:
    """Multiply positive scalars that rise or fall by one, as the index runs from one."""
    algebra = term.algebra
    for slope, least in ((1, index.field.one), (-1, -count)):
        start = term.scalar - index * slope
        steady = index.atoms[0].node.name not in free_names(write_ratio(start))
        if term.is_scalar and steady and sign(algebra, start + least) == Sign.POSITIVE:
            top, bottom = (
                function(algebra, "gamma", [x]) for x in (start + least + count, start + least)
            )
            return algebra.scalar(top / bottom)
    return None


def _powers(term: Form, index: Ratio, first: Ratio, last: Ratio) -> Form | None:
    """Sum a power of the index by Faulhaber's formula."""
    ((word, value),) = term.terms.items()
    degree = int(value.top.total_degree())
    if value != index**degree or any(index.atoms[0].node.name in free_names(x.node) for x in word):
        return None
    coefficients = fmpq_poly.bernoulli_poly(degree + 1).coeffs()
    bernoulli: dict[tuple[int, ...], fmpq] = {(k,): c for k, c in enumerate(coefficients)}
    upper, lower = (index.field.evaluate(bernoulli, [end]) for end in (last + 1, first))
    return term.like([(word, (upper - lower) / (degree + 1))])


def _contracted(term: Form, index: Node, size: Node) -> Form | None:
    """Sum over an index that only picks entries, as matrix products do."""
    algebra = term.algebra

    def picks(letter: Letter) -> bool:
        return letter.kind == "unit" and letter.parts[2] == index and letter.rows == size

    def is_plain(letter: Letter) -> bool:
        return picks(letter) or picks(letter.T) or index.name not in free_names(letter.node)

    only_loops = all(
        c.bottom.is_one() and all(atom.kind == "loop" for atom in c.atoms)
        for c in term.terms.values()
    )
    if not only_loops or not all(map(is_plain, term.all_letters)):
        return None
    probe = Probe(algebra, term.rows, term.columns)

    def is_kept(letter: Letter) -> bool:
        return letter in probe.tests or (letter.kind == "unit" and "#" in repr(letter.parts[2]))

    (selector,) = unit(algebra, index, size).letters
    value = summed(algebra, probe.scalar(term), selector, is_kept)
    return None if value is None else probe.matrix(value)


def _kept(term: Form, op: Op, index: Node, variable: Node, lower: Node, upper: Node) -> Form:
    """Return a sum or product as an atom or a letter, the same whichever way its index runs."""
    algebra, body = term.algebra, write(term)
    bounds = [write_ratio(algebra.size(bound)) for bound in (lower, upper)]
    if algebra.thorough and (op == "sum" or term.is_scalar) and not contains(body, "entry"):
        backwards = substitute(body, {index: sub(add(lower, upper), index)})
        body = min(body, write(algebra.read(backwards)), key=repr)
    key = make(op, body, index, *bounds)
    if variable.name not in free_names(body):
        body, index = substitute(body, {index: variable}), variable
    node = make(op, body, index, *bounds)
    if term.is_scalar:
        return algebra.scalar(opaque(algebra, node, key=key, real=is_real(term.scalar)))
    assert sizes(node) == (term.rows, term.columns)
    return algebra.word(algebra.alphabet.formal("opaque", key if algebra.thorough else node))
