"""Choose, among exact forms of a result, the one that a person would write."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from itertools import islice, permutations

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import rewritten
from mdlsym.algebra.matrices.writing import write_ratio, write_sum
from mdlsym.algebra.normal import collect, declared_zeros, tidy
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.algebra.scalars.scalars import opaque
from mdlsym.calculus.indices import spelled_out, without_deltas
from mdlsym.errors import InputError
from mdlsym.formula.build import MINUS_ONE, ONE, TWO, add, make, mul, number, power, rebuild, sub
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, contains, walk

_GAMMAS = ("gamma", "digamma", "polygamma", "factorial", "beta")
MOST_NODES = 1500
"""A longer result is for a machine to read, and stays as it is."""


def polished(tree: Node, scope: Scope) -> Node:
    """Keep each rewriting that shortens a collected result, then pair its terms and factors."""
    if next(islice(walk(tree), MOST_NODES, None), None):
        return tree
    if tree.op == "block" and not any(block.shape for block in tree.args):
        return rebuild(tree, lambda entry: polished(entry, scope))
    scope = scope.around(tree)
    for rewrite in _REWRITINGS:
        with suppress(InputError):
            other = rewrite(tree, scope)
            if "#" not in repr(other):  # the mark of an internal name
                tree = _shorter(tree, other)
    return _with_fewer_minuses(_paired(tree, Reader(scope)))


def simplified(tree: Node, scope: Scope) -> Node:
    """Collect an intermediate result, and cancel all that can be shown to cancel."""
    scope = scope.around(tree)
    tree = _taken_apart(tree, scope) if contains(tree, "array") else collect(tree, scope)
    tree = _through_arrays(tree, scope)
    for rewrite in (_by_relations, _taken_apart):
        if tree.args:
            with suppress(InputError):
                if "#" not in repr(other := _through_arrays(rewrite(tree, scope), scope)).replace(
                    "#c", ""
                ):
                    tree = _shorter(tree, other)
    return tree


def _through_arrays(tree: Node, scope: Scope) -> Node:
    """Evaluate the inner products of arrays that are given by their entries."""
    if contains(tree, "array"):
        tree = collect(spelled_out(tree, scope, lambda array: array.op == "array"), scope)
    return collect(without_deltas(tree, scope), scope) if contains(tree, "delta") else tree


def _shorter(first: Node, second: Node) -> Node:
    return first if first == second else min(first, second, key=lambda node: len(to_latex(node)))


def _by_relations(tree: Node, scope: Scope) -> Node:
    """Cancel what inverses, roots and the declared equations allow."""
    reader = Reader(scope)
    return tidy(rewritten(reader.read(tree), declared_zeros(reader)))


def _taken_apart(tree: Node, scope: Scope) -> Node:
    """Split logarithms and powers, so that their parts may cancel."""
    return tidy(Reader(scope, thorough=True).read(tree))


def _by_recurrences(tree: Node, scope: Scope) -> Node:
    """Relate Gamma functions whose arguments differ by whole numbers."""
    special = {part for part in walk(tree) if part.op in _GAMMAS}
    if len(special) < 2 or tree.shape:
        return tree
    from mdlsym.calculus.scalars import with_gammas_gathered

    return collect(with_gammas_gathered(tree, scope), scope)


def _by_powers(tree: Node, scope: Scope) -> Node:
    """Join the exponentials and the powers in each product."""
    if tree.shape or not contains(tree, "exp", "Ei"):
        return tree
    from mdlsym.calculus.scalars import with_powers_joined

    return with_powers_joined(tree, scope)


def _term_by_term(tree: Node, scope: Scope) -> Node:
    """Write (a f + b g)/f as a + b g/f."""
    if tree.shape:
        return tree
    value = Reader(scope).size(tree)
    parts = value.split(lambda atom: atom.kind != "symbol").items()
    terms = [write_ratio(value.field.monomial(powers) * rest) for powers, rest in parts]
    return (
        write_sum(terms) if any(atom.kind != "symbol" for atom in value.denominator.atoms) else tree
    )


def _with_roots_below(tree: Node, scope: Scope) -> Node:
    """Write sqrt(q)/q^2 as 1/sqrt(q)^3."""
    reader = Reader(scope)

    def lowered(value: Ratio) -> Ratio:
        for atom in value.atoms:
            if atom.kind == "power" and atom.parts[1] == Fraction(1, 2):
                rest, square, count = value / reader.field.of(atom), atom.parts[0], 0
                while (
                    square.constant is None
                    and square.bottom.is_one()
                    and not rest.denominator.modulo(square)
                ):
                    rest, count = rest * square, count + 1
                if count and atom not in rest.atoms:
                    root = opaque(reader, atom.node, key=make("sqrt", atom.node))
                    value = rest / root ** (2 * count - 1)
        return value

    form = reader.read(tree)
    return tidy(form.like((word, lowered(c)) for word, c in form.terms.items()))


def _by_tails(tree: Node, scope: Scope) -> Node:
    """Write error functions as Gaussian tails."""
    if not contains(tree, "erf", "erfc"):
        return tree

    def by_q(node: Node) -> Node:
        node = rebuild(node, by_q)
        if node.op not in ("erf", "erfc"):
            return node
        tail = mul(TWO, make("Q", _taken_apart(mul(make("sqrt", TWO), *node.args), scope)))
        return tail if node.op == "erfc" else sub(ONE, tail)

    return collect(by_q(tree), scope)


_REWRITINGS: tuple[Callable[[Node, Scope], Node], ...] = (
    _by_relations,
    _taken_apart,
    _by_recurrences,
    _term_by_term,
    _with_roots_below,
    _by_tails,
    _by_powers,
)


def _paired(node: Node, reader: Reader) -> Node:
    if node.op in (*BINDERS, "cases", "apply"):
        return node
    node = rebuild(node, lambda arg: _paired(arg, reader))
    if node.op == "add":
        return _grouped(node) if node.shape else _with_real_parts(node, reader)
    if node.op in ("mul", "pow"):
        factors = list(node.args) if node.op == "mul" else [node]
        return mul(*_with_moduli(_with_one_exponential(factors, reader), reader))
    return node


def _with_fewer_minuses(node: Node) -> Node:
    """Write -p (p - 1) as p (1 - p)."""
    if node.op in BINDERS or node.shape:
        return node
    node = rebuild(node, _with_fewer_minuses)
    if node.op == "mul" and node.args[0] == MINUS_ONE:
        return _negated(mul(*node.args[1:])) or node
    return node


def _negated(node: Node) -> Node | None:
    """Turn the first factor that is a difference."""
    if node.op == "add" and not node.shape:
        has_minus = any(to_latex(term).startswith("-") for term in node.args)
        return write_sum(map(_opposite, node.args)) if has_minus else None
    for k, arg in enumerate(node.args if node.op in ("mul", "div") else ()):
        if turned := _negated(arg):
            return make(node.op, *node.args[:k], turned, *node.args[k + 1 :])
    return None


def _opposite(term: Node) -> Node:
    factors = term.args if term.op == "mul" else (term,)
    scale, *rest = factors if factors[0].op == "number" else (ONE, *factors)
    return mul(*[number(-scale.fraction)] * (scale != MINUS_ONE or not rest), *rest)


def _as_power(factor: Node) -> tuple[Node, int]:
    if factor.op == "pow" and factor.args[1].op == "number":
        exponent = factor.args[1].fraction
        if exponent > 0 and exponent.denominator == 1:
            return factor.args[0], int(exponent)
    return factor, 1


def _are_conjugates(first: Node, second: Node, reader: Reader) -> bool:
    if first.shape or second.shape:
        return False
    value, other = reader.size(first), reader.size(second)
    return value != other and value.conjugate() == other


def _with_one_exponential(factors: list[Node], reader: Reader) -> list[Node]:
    found = [f for f in factors if not f.shape and _as_power(f)[0].op == "exp"]
    if not found or [f.op for f in found] == ["exp"]:
        return factors
    exponent = add(*(mul(number(k), base.args[0]) for base, k in map(_as_power, found)))
    rest = [factor for factor in factors if factor not in found]
    rest.insert(factors.index(found[0]), make("exp", write_ratio(reader.size(exponent))))
    return rest


def _with_moduli(factors: list[Node], reader: Reader) -> list[Node]:
    """Write z z^* as |z|^2."""
    for (i, (a, j)), (k, (b, m)) in permutations(enumerate(map(_as_power, factors)), 2):
        if j <= m and _are_conjugates(a, b, reader):
            factors[i] = power(make("abs", _shorter(a, b)), 2 * j)
            factors[k : k + 1] = [power(b, m - j) if m > j + 1 else b] * (m > j)
            return _with_moduli(factors, reader)
    return factors


def _with_real_parts(total: Node, reader: Reader) -> Node:
    """Write z + z^* as 2 Re z."""
    terms = list(total.args)
    values = [reader.size(term) for term in terms]
    for k, value in enumerate(values):
        if (mirror := value.conjugate()) != value and mirror in values[k + 1 :]:
            term = _shorter(terms[k], terms.pop(values.index(mirror, k + 1)))
            has_number = term.op == "mul" and term.args[0].op == "number"
            scale, *rest = term.args if has_number else (ONE, term)
            terms[k] = mul(number(2 * scale.fraction), make("re", mul(*rest)))
            return _with_real_parts(add(*terms), reader) if terms[1:] else terms[0]
    return total


def _grouped(total: Node) -> Node:
    """Write c A + c B as c (A + B), where c is long."""
    groups: dict[tuple[Node, ...], list[Node]] = {}
    for term in total.args:
        factors = term.args if term.op == "mul" else (term,)
        start = next(k for k, factor in enumerate(factors) if factor.shape)
        is_long = start and contains(mul(*factors[:start]), "add", "exp")
        key = factors[:start] if is_long else (term,)
        groups.setdefault(key, []).append(term)
    return add(
        *(
            mul(*key, add(*(mul(*term.args[len(key) :]) for term in terms)))
            if terms[1:] and not key[0].shape
            else add(*terms)
            for key, terms in groups.items()
        )
    )
