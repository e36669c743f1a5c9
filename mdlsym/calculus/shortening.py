"""Choose, among exact forms of a result, the one that a person would write."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, permutations

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import rewritten
from mdlsym.algebra.matrices.writing import write_ratio, write_sum
from mdlsym.algebra.normal import collect, declared_zeros, tidy, vanishes
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.algebra.scalars.scalars import opaque
from mdlsym.calculus.arranging import arranged, shorter
from mdlsym.calculus.indices import spelled_out, without_deltas
from mdlsym.calculus.scopes import fresh, holds, inside
from mdlsym.catalogue import FUNCTIONS, functions
from mdlsym.errors import InputError
from mdlsym.formula.build import (
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    neg,
    power,
    rebuild,
    sub,
    substitute,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.templates import about, fill
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, operands, walk

_RECURRENT = functions(lambda f: f.recurrence)
_BETAS = (
    ("0 < z < 1 and a > 0 and b < 1", "z", "1 - b", "z"),
    ("z < 0 and b > a > 0", "z/(z - 1)", "b - a", "-z"),
)
"""When 2F1(a, b; a + 1; z) is a s^-a B_x(a, q), with x, q and s."""
_MOST_STEPS_DOWN, _MOST_TESTS, _MOST_VECTORS = 4, 2, 4
MOST_NODES = 1500
"""A longer result is for a machine to read, and stays as it is."""


def polished(tree: Node, scope: Scope) -> Node:
    """Keep each rewriting that shortens a collected result, then arrange its terms and factors."""
    if next(islice(walk(tree), MOST_NODES, None), None):
        return tree
    if tree.op == "block" and not any(block.shape for block in tree.args):
        entries = rebuild(tree, lambda entry: polished(entry, scope))
        return shorter(entries, *_over_one_divisor(tree, scope))
    scope = scope.around(tree)
    if not tree.shape and (split := _by_cases(tree, scope)):
        return split
    for rewrite in _REWRITINGS:
        with suppress(InputError):
            other = rewrite(tree, scope)
            if "#" not in repr(other):  # the mark of an internal name
                tree = shorter(tree, other)
    return shorter(*(arranged(option, scope) for option in (tree, *_by_differences(tree, scope))))


def as_one_term(term: Node, scope: Scope) -> Node:
    """Polish a term of a series, unless that would make several of it."""
    whole = polished(collect(term, scope), scope)
    is_split = whole.op == "add" and term.op != "add"
    return arranged(term, scope) if is_split or contains(term, "exp") else whole


def _over_one_divisor(matrix: Node, scope: Scope) -> Iterator[Node]:
    reader = Reader(scope)
    divisor = max(
        (reader.size(entry).denominator for entry in matrix.args),
        key=lambda d: len(repr(write_ratio(d))),
    )
    sides = sorted((divisor, -divisor), key=lambda side: to_latex(write_ratio(side)))
    for side in sides[:1] if divisor.constant is None else ():
        entries = (polished(write_ratio(reader.size(entry) * side), scope) for entry in matrix.args)
        yield mul(div(ONE, write_ratio(side)), make("block", *entries, value=matrix.value))


def _by_differences(tree: Node, scope: Scope) -> Iterator[Node]:
    """Yield the result in terms of u - v, wherever two vectors enter only so."""
    if tree.op == "sum":
        body, index, inner = inside(tree, scope)
        yield from (make("sum", x, index, *tree.args[2:]) for x in _by_differences(body, inner))
    parts = walk(tree, skip={*BINDERS, "column"})
    vectors = dict.fromkeys(
        p for p in parts if p.op in ("symbol", "column") and p.shape[1:] == (ONE,)
    )
    for u, v in combinations(vectors if len(vectors) <= _MOST_VECTORS else (), 2):
        if u.shape == v.shape and not contains(sub(u, v), "identity"):
            gap = fresh(scope, "d", *u.shape, avoiding=[tree])
            field: Field = "real" if Facts(scope).is_real(sub(u, v)) else "complex"
            moved = collect(
                substitute(tree, {u: add(v, gap)}), scope.declaring(Variable(gap, field))
            )
            if v not in walk(moved):
                yield substitute(moved, {gap: sub(u, v)})


def _by_cases(tree: Node, scope: Scope) -> Node | None:
    """Drop the cases that the declarations exclude, and join those that have one test."""
    choices = [part for part in walk(tree, skip=BINDERS) if part.op == "cases"]
    tests = {choice.args[1] for choice in choices}
    if not 0 < len(tests) <= _MOST_TESTS or any(len(choice.args) != 3 for choice in choices):
        return None
    test = choices[0].args[1]

    def branch(k: int) -> Node:
        value = substitute(tree, {c: c.args[k] for c in choices if c.args[1] == test})
        return polished(collect(value, scope), scope)

    if (answer := Facts(scope).holds(test)) is not None:
        return branch(0 if answer else 2)
    yes, no = branch(0), branch(2)
    return yes if yes == no else make("cases", yes, test, no)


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
                    tree = shorter(tree, other)
    return tree


def _through_arrays(tree: Node, scope: Scope) -> Node:
    """Evaluate the inner products of arrays that are given by their entries."""
    if contains(tree, "array"):
        tree = collect(spelled_out(tree, scope, lambda array: array.op == "array"), scope)
    return collect(without_deltas(tree, scope), scope) if contains(tree, "delta") else tree


def _by_relations(tree: Node, scope: Scope) -> Node:
    """Cancel what inverses, roots and the declared equations allow."""
    reader = Reader(scope)
    return tidy(rewritten(reader.read(tree), declared_zeros(reader)))


def _taken_apart(tree: Node, scope: Scope) -> Node:
    """Split logarithms and powers, so that their parts may cancel."""
    return tidy(Reader(scope, thorough=True).read(tree))


def _by_recurrences(tree: Node, scope: Scope) -> Node:
    """Relate Gamma functions whose arguments differ by whole numbers."""
    special = {part for part in walk(tree) if part.op in (*_RECURRENT, "beta")}
    if len(special) < 2 or tree.shape:
        return tree
    from mdlsym.calculus.scalars import with_gammas_gathered

    return collect(with_gammas_gathered(tree, scope), scope)


def _by_lower_arguments(tree: Node, scope: Scope) -> Node:
    """Apply the recurrences, as in writing psi(x + 2) by psi(x), where x is positive."""

    def lowered(node: Node) -> Node:
        node = node if node.op in BINDERS else rebuild(node, lowered)
        if node.op not in _RECURRENT:
            return node
        x = collect(sub(node.args[-1], ONE), scope)
        constant = next((c for powers, c in Reader(scope).size(x).terms() if not powers), 0)
        if not (
            0 <= constant < _MOST_STEPS_DOWN
            and x.op != "number"
            and holds(make("gt", x, ZERO), scope)
        ):
            return node
        below = make(node.op, *node.args[:-1], x)
        return about(below, FUNCTIONS[node.op].recurrence, y=lowered(below))

    return collect(lowered(tree), scope) if contains(tree, *_RECURRENT) and not tree.shape else tree


def _with_joined_sums(tree: Node, scope: Scope) -> Node:
    """Write the sums over one range as one, and count from zero if that is shorter."""
    if tree.op in BINDERS and tree.op != "sum":
        return tree
    if not contains(tree, "sum") or tree.op not in ("add", "sum"):
        return (
            rebuild(tree, lambda arg: _with_joined_sums(arg, scope))
            if contains(tree, "sum")
            else tree
        )
    groups, rest = dict[tuple[Node, ...], list[Node]](), []
    for term in operands(tree, "add"):
        *scale, last = operands(term, "mul")
        if last.op == "sum" and not any(
            x.shape or last.args[1].name in free_names(x) for x in scale
        ):
            groups.setdefault(last.args[1:], []).append(mul(*scale, last.args[0]))
        else:
            rest.append(_with_joined_sums(term, scope))
    for (index, low, high), terms in groups.items():
        body, index, inner = inside(make("sum", add(*terms), index, low, high), scope)
        options = [(collect(body, inner), index, low, high)]
        if low == ONE and not contains(body, "entry", "column"):
            early = collect(
                substitute(body, {index: add(index, ONE)}),
                inside(make("sum", ZERO, index, ZERO, high), scope)[2],
            )
            options.append((early, index, ZERO, collect(sub(high, ONE), scope)))
        rest.append(shorter(*(make("sum", *option) for option in options)))
    return write_sum(rest)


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
    if not contains(tree, "erf", "erfc", "Q"):
        return tree
    tails = {part.args[0] for part in walk(tree) if part.op == "Q"}

    def by_q(node: Node) -> Node:
        node = rebuild(node, by_q)
        if node.op == "Q" and to_latex(node.args[0]).startswith("-"):
            turned = collect(neg(*node.args), scope)
            return sub(ONE, make("Q", turned)) if turned in tails else node
        if node.op not in ("erf", "erfc"):
            return node
        tail = mul(TWO, make("Q", _taken_apart(mul(make("sqrt", TWO), *node.args), scope)))
        return tail if node.op == "erfc" else sub(ONE, tail)

    return collect(by_q(tree), scope)


def _by_incomplete_betas(tree: Node, scope: Scope) -> Node:
    """Write 2F1(a, b; a + 1; z) as an incomplete beta function, from either end."""
    for series in (p for p in walk(tree, skip=BINDERS) if p.op == "hyper" and p.value == 2):
        *upper, c, z = series.args
        for a, b in permutations(upper) if len(upper) == 2 else ():
            if not vanishes(sub(c, add(a, ONE)), scope):
                continue
            for needs, end, other, scale in _BETAS:
                if holds(fill(needs, a=a, b=b, z=z), scope):
                    x, q, size = (
                        collect(fill(t, a=a, b=b, z=z), scope) for t in (end, other, scale)
                    )
                    parts = (
                        fill(t, x=x, y=collect(sub(ONE, x), scope), a=a, q=q)
                        for t in ("betainc(x, a, q)", "beta(q, a) - betainc(y, q, a)")
                    )
                    values = (mul(a, power(size, neg(a)), part) for part in parts)
                    return shorter(
                        *(_taken_apart(substitute(tree, {series: v}), scope) for v in values)
                    )
    return tree


def _by_sines(tree: Node, scope: Scope) -> Node:
    """Write arctan(r/sqrt(1 - r^2)) as arcsin(r)."""

    def by_sine(node: Node) -> Node:
        node = node if node.op in BINDERS else rebuild(node, by_sine)
        if node.op != "atan" or not contains(node, "sqrt") or not Facts(scope).is_real(*node.args):
            return node
        secant = make("sqrt", collect(add(ONE, power(node.args[0], 2)), scope))
        sine = _taken_apart(div(node.args[0], secant), scope)
        if to_latex(sine).startswith("-"):
            return shorter(neg(make("asin", collect(neg(sine), scope))), node)
        return shorter(make("asin", sine), node)

    return collect(by_sine(tree), scope) if contains(tree, "atan") else tree


_REWRITINGS: tuple[Callable[[Node, Scope], Node], ...] = (
    _by_relations,
    _taken_apart,
    _by_incomplete_betas,
    _by_recurrences,
    _by_lower_arguments,
    _term_by_term,
    _with_roots_below,
    _by_tails,
    _by_powers,
    _by_sines,
    _with_joined_sums,
)
