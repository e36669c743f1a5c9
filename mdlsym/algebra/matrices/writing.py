"""Write forms as trees, collected as a person would."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby
from typing import TYPE_CHECKING

from mdlsym.algebra.matrices.letters import TRANSPOSED, Word, flipped, spelling
from mdlsym.algebra.scalars.ratios import Atom, Monomial, Ratio
from mdlsym.formula.build import MINUS_ONE, ONE, ZERO, add, div, make, mul, number, power
from mdlsym.formula.tree import Node, operands

if TYPE_CHECKING:
    from mdlsym.algebra.matrices.forms import Form

_MOST_FACTORED = 60
"""With more terms than this, factoring costs more time than it saves the reader."""


def write(form: Form) -> Node:
    """Write a sum of words, each after its coefficient."""
    if form.is_scalar:
        return write_ratio(form.scalar)
    if not form:
        return make("zeros", form.rows, form.columns)
    terms = []
    for word in sorted(form.terms, key=lambda word: (len(word), spelling(word))):
        matrix, parts = word_node(word, form.rows), _parts(form.terms[word])
        if len(parts) == 1:
            terms.append(_term(*parts[0], matrix))
        elif all(part[0] < 0 for part in parts):
            terms.append(mul(MINUS_ONE, write_ratio(-form.terms[word]), matrix))
        else:
            terms.append(mul(write_sum(_term(*part) for part in parts), matrix))
    return write_sum(terms)


def write_ratio(ratio: Ratio) -> Node:
    """Write a scalar, collected by its traces and functions."""
    return write_sum(_term(*part) for part in _parts(ratio))


def word_node(word: Word, size: Node = ONE) -> Node:
    """Write a product, with repeated letters as powers."""
    if not word:
        return make("identity", size) if size != ONE else ONE
    last = word[-1]
    if len(word) > 1 and last.kind == "unit" and last.is_column:
        return make("column", word_node(word[:-1]), last.parts[2])
    factors = []
    for letter, run in groupby(word):
        count = len(list(run))
        if letter.kind == "inverse":
            factors.append(power(letter.node.args[0], -count))
        else:
            factors.append(letter.node if count == 1 else power(letter.node, count))
    return mul(*factors)


def loop_node(word: Word) -> Node:
    """Write a trace, an inner product or an entry."""
    if not word[0].is_row:
        return make("trace", word_node(word))
    if word[0].kind != "unit":
        word = flipped(word, TRANSPOSED) if word[-1].kind == "unit" else word
    if word[0].kind != "unit":
        return word_node(word)
    if word[-1].kind != "unit":
        return make("entry", word_node(word[1:]), word[0].parts[2], ONE)
    return make("entry", word_node(word[1:-1]), word[0].parts[2], word[-1].parts[2])


Part = tuple[Fraction, list[Node], list[Node], list[Node]]
"""A number, plain factors above and below the line, and the factors that follow them."""


def _is_bulky(atom: Atom) -> bool:
    return atom.kind not in ("symbol", "constant")


def _parts(ratio: Ratio) -> list[Part]:
    if any(map(_is_bulky, ratio.denominator.atoms)):
        return [(*_factored(ratio), [])]
    groups = ratio.split(_is_bulky)
    factor = len(groups) <= _MOST_FACTORED
    return [
        (*_factored(groups[powers], fully=factor), _powers(powers))
        for powers in sorted(groups, key=lambda powers: _order(powers, lowest_first=True))
    ]


def _factored(ratio: Ratio, *, fully: bool = True) -> tuple[Fraction, list[Node], list[Node]]:
    if not fully and ratio.bottom.is_one():
        content, polynomial = _primitive(ratio)
        return content, [] if polynomial == ONE else [polynomial], []
    content, factors = ratio.factors()
    above: list[Node] = []
    below: list[Node] = []
    written = [(*_primitive(factor), exponent) for factor, exponent in factors]
    if len(written) == 1 and written[0][2] == 1 and content * written[0][0] < 0:
        written = [(*_primitive(factors[0][0], turned=True), 1)]  # 1 - x, not -(x - 1)
    for scale, node, exponent in sorted(written, key=lambda w: (len(repr(w[1])), repr(w[1]))):
        content *= scale**exponent
        (above if exponent > 0 else below).append(_raised(node, abs(exponent)))
    return content, above, below


def _primitive(polynomial: Ratio, *, turned: bool = False) -> tuple[Fraction, Node]:
    """Split off the number that leaves coprime integers, the first positive unless ``turned``."""
    if (content := polynomial.constant) is not None:
        return content, ONE
    content = polynomial.content
    terms = list((polynomial / content).terms())
    if len(polynomial.atoms) > 1:  # in one atom, they come in this order
        terms.sort(key=lambda term: _order(term[0]))
    if (terms[0][1] < 0) != (turned and len({value < 0 for _, value in terms}) > 1):
        content, terms = -content, [(powers, -value) for powers, value in terms]
    return content, write_sum(_times(value, _powers(powers)) for powers, value in terms)


def _times(value: Fraction, factors: list[Node]) -> Node:
    """Multiply scalars, whose shapes need no check."""
    if value != 1 or not factors:
        factors = [Node("number", value=value), *factors]
    return Node("mul", tuple(factors)) if len(factors) > 1 else factors[0]


def _order(powers: Monomial, *, lowest_first: bool = False) -> tuple[int, list[tuple[str, int]]]:
    degree = sum(exponent for _, exponent in powers)
    names = sorted((atom.name, -exponent) for atom, exponent in powers)
    return (degree if lowest_first else -degree), names


def _powers(powers: Monomial) -> list[Node]:
    ordered = sorted(powers, key=lambda p: (p[0].kind != "constant", _is_bulky(p[0]), p[0].name))
    return [atom.raised(exponent) for atom, exponent in ordered]


def _raised(node: Node, exponent: int) -> Node:
    return node if exponent == 1 else power(node, exponent)


def _term(
    value: Fraction, above: list[Node], below: list[Node], after: list[Node], *matrix: Node
) -> Node:
    if not below and value.denominator == 1:
        if not matrix:
            return _times(value, above + after)
        factors = [*above, *after, *matrix]
        return mul(*([] if value == 1 else [number(value)]), *_flat(factors, matrix))
    top = [number(abs(value.numerator))] if abs(value.numerator) != 1 else []
    bottom = [number(value.denominator)] if value.denominator != 1 else []
    fraction = div(mul(*top, *above), mul(*bottom, *below))
    return mul(*([MINUS_ONE] if value < 0 else []), *_flat([fraction, *after, *matrix], matrix))


def _flat(factors: list[Node], matrix: tuple[Node, ...]) -> list[Node]:
    """Merge the matrix product that ends a term into the term."""
    return [*factors[:-1], *matrix[0].args] if matrix and matrix[0].op == "mul" else factors


def write_sum(terms: Iterable[Node]) -> Node:
    """Add, starting with a term that has no minus sign if there is one."""
    flat = [part for term in terms for part in (operands(term, "add"))]
    first = next((k for k, term in enumerate(flat) if not _is_negative(term)), 0)
    return add(flat.pop(first), *flat) if flat else ZERO


def _is_negative(term: Node) -> bool:
    lead = term.args[0] if term.op == "mul" else term
    return lead.op == "number" and lead.fraction < 0
