"""Make a result look as a person would write it: real if it is real, and with defined names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from math import prod

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import rewritten
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import collect, tidy, vanishes
from mdlsym.calculus.indices import spelled_out, unit
from mdlsym.calculus.scopes import fresh, holds, inside
from mdlsym.calculus.shortening import polished
from mdlsym.errors import InputError
from mdlsym.formula.build import (
    IMAGINARY,
    ONE,
    ZERO,
    add,
    make,
    mul,
    rebuild,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Field, Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk


def in_real_terms(tree: Node, scope: Scope) -> Node:
    """Rid a scalar that is known to be real of the imaginary unit, where that can be done."""
    if tree.shape or IMAGINARY not in walk(tree):
        return tree
    from mdlsym.calculus.scalars import real_part

    with suppress(InputError):
        if not contains(real := real_part(tree, scope), "re", "im", "arg"):
            return collect(real, scope)
    return tree


def with_sums(tree: Node, scope: Scope) -> Node:
    """Write the inner products of a family, or of a vector of ones, as sums over members."""
    families = {v.symbol for v in scope.variables.values() if v.indices}
    if not contains(tree, "ones") or any(
        part.op == "ones" for part in walk(_without_scalars(tree))
    ):
        return tree
    with suppress(InputError):
        return spelled_out(tree, scope, lambda array: array.op == "ones" or array in families)
    return tree


def _without_scalars(tree: Node) -> Node:
    parts = {p: make("conj", IMAGINARY) for p in walk(tree) if not p.shape and p.args}
    return substitute(tree, parts)


def with_members(tree: Node, scope: Scope) -> Node:
    """Write X e_k as the member x_k, and so too within entries and before a vector of ones."""
    if not contains(tree, "column", "entry", "ones"):
        return tree
    families = {
        v.symbol
        for v in scope.variables.values()
        if v.symbol.shape and ONE not in v.symbol.shape and v.symbol.name[0].islower()
    }

    def visit(node: Node) -> Node:
        if node.op == "entry" and node.args[0].op == "mul" and families & set(walk(node.args[0])):
            picks = (unit(*pair) for pair in zip(node.args[1:], sizes(node.args[0]), strict=True))
            row, column = picks
            ends = [make("transpose", row), *node.args[0].args, *[column] * bool(column.shape)]
            factors = _paired_with_units([visit(f) for f in ends], families, scope)
            if not any(contains(factor, "identity") for factor in factors):
                return mul(*factors)
        node = rebuild(node, visit)
        return (
            mul(*_paired_with_units(list(node.args), families, scope)) if node.op == "mul" else node
        )

    return visit(tree) if families else tree


def with_own_indices(tree: Node, scope: Scope) -> Node:
    """Let a sum over a family start where the author's indices do."""
    tree = rebuild(tree, lambda arg: with_own_indices(arg, scope))
    if tree.op not in ("sum", "product"):
        return tree
    body, index, *ends = tree.args
    for pick in (p for p in walk(body) if p.op in ("entry", "column") and p.args[1] == index):
        family = scope.variables.get(str(pick.args[0].value))
        if family and family.shifts:
            moved = substitute(body, {index: add(index, family.shifts[0])})
            first, last = (collect(sub(end, family.shifts[0]), scope) for end in ends)
            moved, index, inner = inside(make(tree.op, moved, index, first, last), scope)
            return make(tree.op, collect(moved, inner), index, first, last)
    return tree


def _paired_with_units(factors: list[Node], families: set[Node], scope: Scope) -> list[Node]:
    def is_unit(node: Node) -> bool:
        return node.op == "column" and node.args[0].op == "identity"

    for k, (a, b) in enumerate(pairwise(factors)):
        if a in families and is_unit(b):
            joined = make("column", a, b.args[1])
        elif a in families and b == make("ones", a.shape[1], ONE):
            index = fresh(scope, "iklm", avoiding=factors)
            joined = make("sum", make("column", a, index), index, ONE, a.shape[1])
        elif (
            {a.op, b.op} <= {"transpose", "adjoint"} and is_unit(*a.args) and b.args[0] in families
        ):
            joined = make(b.op, make("column", *b.args, a.args[0].args[1]))
        else:
            continue
        return _paired_with_units([*factors[:k], joined, *factors[k + 2 :]], families, scope)
    return factors


def plainly_stated(condition: Node, scope: Scope) -> Node:
    """Rid a comparison with zero of the factors that do not matter to it, and shorten the rest."""
    if condition.op not in ("ne", "gt", "succ") or condition.args[1] != zero_like(
        condition.args[1]
    ):
        return condition
    side, reader = condition.args[0], Reader(scope)
    with suppress(InputError):
        form = reader.read(side)
        options = [side]
        if form.is_scalar and condition.op == "ne":
            options.append(write_ratio(form.scalar.conjugate()))
        scales = list(form.terms.values())
        if form.is_scalar and form:
            content, factors = form.scalar.factors()
            sure = (f**k for f, k in factors if reader.shows(make("gt", write_ratio(f), ZERO)))
            scales = [prod(sure, start=reader.field.number(abs(content)))]
        for c in scales:
            if holds(make("gt", write_ratio(c), ZERO), scope):
                options.append(tidy(form * c**-1))
        if side.shape and Facts(scope).is_hermitian(side):
            options.append(tidy(reader.read(options[-1]).T))
        side = min(options, key=lambda option: (len(text := to_latex(option)), text))
        side = with_sums(polished(side, scope), scope)
    return make(condition.op, side, condition.args[1])


def _named(definition: Node, scope: Scope) -> Variable:
    name, body = definition.args
    traits = (
        {"hermitian"}
        if body.shape
        and body.shape[0] == body.shape[1]
        and vanishes(sub(body, make("adjoint", body)), scope)
        else set()
    )
    field: Field = "real" if vanishes(make("im", body), scope) else "complex"
    is_shifted = body.op == "array" and body.args[2] != ONE
    shifts = (collect(sub(ONE, body.args[2]), scope),) if is_shifted else ()
    return Variable(name, field, frozenset(traits), shifts=shifts)


def _definitions(scope: Scope) -> list[Node]:
    return [
        d
        for d in scope.definitions.values()
        if d.args[0].op == "symbol" and d.args[0].shape == d.args[1].shape
    ]


def with_observations(tree: Node, scope: Scope) -> tuple[Node, Scope]:
    """Make a variable of each defined random quantity that stands whole in the result."""
    for definition in reversed(_definitions(scope)):
        name, body = definition.args
        if body.args and random_variables(body, scope) and body in walk(tree):
            tree, scope = (
                substitute(tree, {body: name}),
                scope.declaring(_named(definition, scope)),
            )
    return tree, scope


def _built_in(written: Node, request: Node) -> Iterator[Node]:
    """Yield the definitions of the names that need no declaration, such as a projector's."""
    if written.op == "symbol" and request.args:
        yield make("define", written, request)
    elif (written.op, len(written.args)) == (request.op, len(request.args)):
        for pair in zip(written.args, request.args, strict=True):
            yield from _built_in(*pair)


def folded(tree: Node, scope: Scope, written: Node, request: Node) -> Node:
    """Use each defined name that shortens the result of a request."""
    own = (d for d in _built_in(written, request) if d.args[0].name not in scope.definitions)
    for definition in (*dict.fromkeys(own), *reversed(_definitions(scope))):
        name, body = definition.args
        if (
            not body.args
            or not free_names(body) & free_names(tree)
            or name.name in free_names(tree)
        ):
            continue
        with suppress(InputError):
            scope = scope.declaring(_named(definition, scope))
            reader = Reader(replace(scope, definitions={}))
            options = [tree, substitute(tree, dict.fromkeys([body, collect(body, scope)], name))]
            if body.shape and not contains(body, *BINDERS):
                zero = reader.read(sub(name, body))
                options.append(polished(tidy(rewritten(reader.read(tree), [zero])), scope))
            tree = min(options, key=lambda option: len(to_latex(option)))
    return tree
