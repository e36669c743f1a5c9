"""Make a result look as a person would write it: real if it is real, and with defined names."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import rewritten
from mdlsym.algebra.normal import collect, tidy, vanishes
from mdlsym.calculus.indices import spelled_out
from mdlsym.calculus.scopes import declaring, random_variables
from mdlsym.calculus.shortening import polished
from mdlsym.errors import InputError
from mdlsym.formula.build import IMAGINARY, make, sub, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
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


def _named(definition: Node, scope: Scope) -> Variable:
    name, body = definition.args
    traits = (
        {"hermitian"}
        if body.shape
        and body.shape[0] == body.shape[1]
        and vanishes(sub(body, make("adjoint", body)), scope)
        else set()
    )
    return Variable(
        name, "real" if vanishes(make("im", body), scope) else "complex", frozenset(traits)
    )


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
                declaring(scope, _named(definition, scope)),
            )
    return tree, scope


def folded(tree: Node, scope: Scope) -> Node:
    """Use each defined name that shortens a result."""
    for definition in reversed(_definitions(scope)):
        name, body = definition.args
        if (
            not body.args
            or not free_names(body) & free_names(tree)
            or name.name in free_names(tree)
        ):
            continue
        with suppress(InputError):
            scope = declaring(scope, _named(definition, scope))
            reader = Reader(replace(scope, definitions={}))
            options = [tree, substitute(tree, dict.fromkeys([body, collect(body, scope)], name))]
            if body.shape and not contains(body, *BINDERS):
                zero = reader.read(sub(name, body))
                options.append(polished(tidy(rewritten(reader.read(tree), [zero])), scope))
            tree = min(options, key=lambda option: len(to_latex(option)))
    return tree
