"""Derive the closed form of a request, and see to it that nothing comes back unevaluated."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.entrywise import LARGEST_DETERMINANT, EntrywiseReader, is_small
from mdlsym.algebra.normal import collect, tidy
from mdlsym.budget import MILLION, within
from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.equations import with_roots
from mdlsym.calculus.moments.conditions import independent
from mdlsym.calculus.presentation import (
    folded,
    in_real_terms,
    plainly_stated,
    with_members,
    with_observations,
    with_own_indices,
    with_sums,
)
from mdlsym.calculus.resolution import Resolver, prepared
from mdlsym.calculus.scopes import all_observed, assuming, holds
from mdlsym.calculus.shortening import polished, simplified
from mdlsym.calculus.working import Diverges, Working
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import IMAGINARY, INFINITY, ONE, ZERO, add, make, neg, rebuild
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import (
    BINDERS,
    MOMENTS,
    OPTIMA,
    RELATIONS,
    UP_TO_A_CONSTANT,
    Node,
    contains,
    free_names,
    operands,
    walk,
)

MOST_STEPS = 15 * MILLION


def derive(node: Node, scope: Scope, written: Node | None = None) -> Derivation:
    """Return the closed form of an expression, collected, with its steps and conditions.

    ``written`` is the expression with its defined names, which the result may then use.

    Raises
    ------
    InputError
        If the tree is a relation.
    OutOfReach
        If a part has no closed form in the calculus, or the work is past its limit.
    """
    if node.op in (*RELATIONS, *UP_TO_A_CONSTANT, "and", "or", "iff", "define", "follows"):
        raise InputError("derive takes an expression, such as one side of this; check takes both")
    for call in (part for part in walk(node) if part.op == "apply"):
        raise OutOfReach(
            f"the function {call.name} has no definition; give one, as in {call.name}(x) := x^2"
        )
    result = within(MOST_STEPS, lambda: _derived(node, scope, written or node))
    if result is None:
        raise OutOfReach("the derivation is past its limit of work")
    return result


def _derived(node: Node, scope: Scope, written: Node) -> Derivation:
    known = prepared(node, scope)
    if contains(node, "order"):
        series = _expanded(node, known)
        terms = operands(series.tree, "add")
        conditions = _stated(series.conditions, known)
        shown = add(
            *(t if contains(t, "order") else folded(t, known, written, node) for t in terms)
        )
        return replace(series, scope=known, conditions=conditions, shown=shown)
    resolver = Resolver(working := Working(strict=False), symmetric=True)
    tree = resolver.visit(_with_limits(node, known, working), known)
    if tree in (INFINITY, neg(INFINITY)):
        return resolver.derivation(tree, scope)
    tree, known = with_observations(tree, known)
    scope = replace(scope, variables={**known.variables, **scope.variables})
    known = assuming(all_observed(known), *working.conditions)
    is_plain = tree == node
    tree, unsolved = with_roots(tree, known, working)
    tree = _with_small_inverses(tree, known, working)
    if node.op not in (*MOMENTS, "derivative") or contains(tree, "array", "delta"):
        tree = simplified(tree, known) if contains(tree, "array", "delta") else collect(tree, known)
        working.step("Collect", tree)
    _refuse_leftovers(node, tree, resolver.obstacles)
    result = with_sums(polished(tree, known), known)
    if IMAGINARY in walk(result) and not result.shape and Facts(known).is_real(tree):
        result = polished(in_real_terms(tree, known), known)
    for name in sorted(unsolved.keys() & free_names(result)) if is_plain else ():
        raise unsolved[name]
    shown = folded(with_members(with_own_indices(result, known), known), known, written, node)
    if shown != tree:
        working.step("Simplify", shown)
    working.conditions = list(_stated(working.conditions, all_observed(prepared(node, scope))))
    return replace(resolver.derivation(result, scope), shown=shown)


def _stated(conditions: Iterable[Node], scope: Scope) -> tuple[Node, ...]:
    return independent((plainly_stated(c, scope) for c in dict.fromkeys(conditions)), scope)


def _with_limits(node: Node, scope: Scope, working: Working) -> Node:
    if node.op != "limit":
        return (
            rebuild(node, lambda arg: _with_limits(arg, scope, working))
            if contains(node, "limit") and node.op not in BINDERS
            else node
        )
    inner = make(
        "limit", _with_limits(node.args[0], scope, working), *node.args[1:], value=node.value
    )
    found = _expanded(inner, scope)
    working.adopt(Working(False, list(found.working), list(found.conditions), found.exact))
    return found.tree


def _expanded(node: Node, scope: Scope) -> Derivation:
    """Expand the exact closed form if there is one, and else apply the delta method."""
    from mdlsym.calculus.series.delta import by_the_delta_method
    from mdlsym.calculus.series.expansion import expand, lasting

    def exactly(working: Working) -> Derivation:
        resolver = Resolver(working, symmetric=True)
        tree = resolver.visit(node, scope)
        if contains(tree, "array"):
            tree = rebuild(
                tree, lambda arg: arg if contains(arg, "order") else simplified(arg, scope)
            )
        if any(c.args == (ONE, ZERO) for c in working.conditions):
            raise Diverges(f"{to_latex(node)} has no value: the expectation diverges")
        tail = next(part for part in walk(tree) if part.op in ("order", "limit"))
        working.strict, working.conditions = False, lasting(working.conditions, tail, scope)
        return replace(expand(tree, scope, working), convention=resolver.convention)

    has_moments = contains(node, *MOMENTS)
    try:
        return exactly(Working(strict=has_moments))
    except Diverges:
        raise
    except OutOfReach:
        if not has_moments or contains(node, "given", "probability"):
            raise
    return by_the_delta_method(node, scope, Working(strict=False))


def _with_small_inverses(node: Node, scope: Scope, working: Working) -> Node:
    """Work out the inverse and the determinant of a matrix that is written entry by entry."""
    if node.op in BINDERS:
        return node
    node = rebuild(node, lambda arg: _with_small_inverses(arg, scope, working))
    if (
        node.op in ("pow", "det")
        and node.args[0].shape
        and is_small(node.args[0], LARGEST_DETERMINANT)
    ):
        inner = collect(node.args[0], scope)
        if inner.op == "block" or contains(node, "block"):
            if node.op == "pow" and not holds(make("ge", node.args[1], ZERO), scope):
                volume = tidy(EntrywiseReader(scope).read(make("det", inner)))
                if volume == ZERO:
                    raise OutOfReach(f"{to_latex(inner)} is singular, and has no inverse")
                working.require([make("ne", volume, ZERO)], scope)
            return tidy(EntrywiseReader(scope).read(node))
    return node


def _refuse_leftovers(node: Node, tree: Node, obstacles: list[tuple[Node, OutOfReach]]) -> None:
    """Refuse an integral or a sum that no rule covered, unless it has gone in another way."""
    for part, obstacle in obstacles:
        if contains(tree, part.op) and (part.op == "integral" or node.op != "derivative"):
            raise OutOfReach(f"the calculus has no closed form for {to_latex(part)}: {obstacle}")
    for part in (part for part in walk(tree) if part.op in OPTIMA):
        raise OutOfReach(f"the calculus has no closed form for {to_latex(part)}")
