"""What a side comes down to once premises are put in, as far as its names can tell."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache

from mdlsym.formula.tree import Node
from mdlsym.theory.names import (
    BINDING,
    RUNNING,
    arguments,
    flattened,
    free_set,
    indices,
    is_density,
    is_name,
    law_called,
    size,
)
from mdlsym.theory.premises import Premise, constant

_NONE = frozenset[str]()


def shifted(index: Node) -> tuple[Node | None, Fraction]:
    """Split an index such as k - 1 into what varies and a number."""
    if index.op == "number":
        return None, index.fraction
    if index.op == "add" and len(index.args) == 2 and (shift := constant(index.args[1])):
        return index.args[0], shift.fraction
    return index, Fraction(0)


def may_apply(premise: Premise, node: Node) -> bool:
    """Tell whether an equation speaks of a node: P_{k|k} does of P_{j|j}, and not of P_{k|k-1}."""
    left = premise.left
    if left.value != node.value or premise.relation != "eq":
        return False
    if not is_name(left):
        return left.op == node.op and size(node) == size(left) and free_set(node) == free_set(left)
    if not is_name(node) or (node.args and len(flattened(node.args)) > len(flattened(left.args))):
        return False
    if is_density(left) and [arg.op == "given" for arg in left.args] != [
        arg.op == "given" for arg in node.args
    ]:
        return False
    moves: dict[Node, object] = {}
    for pattern, actual in zip(indices(left), indices(node), strict=False):
        (letter, offset), (other, shift) = shifted(pattern), shifted(actual)
        if letter is None or letter.value not in RUNNING:
            if pattern != actual:
                return False
        elif moves.setdefault(letter, (other, shift - offset)) != (other, shift - offset):
            return False
    return True


def primitives(node: Node, premises: tuple[Premise, ...]) -> frozenset[str]:
    """Return the names that a side comes down to, once these premises are put in."""
    return _unfolder(premises)(node, frozenset())


@lru_cache(512)
def _unfolder(
    premises: tuple[Premise, ...],
) -> Callable[[Node, frozenset[Premise]], frozenset[str]]:
    """Remember each part, as the edits of a side share nearly all of theirs."""
    rules: dict[object, list[Premise]] = {}
    scales: dict[str, frozenset[str]] = {}
    known: dict[Premise, frozenset[str]] = {}
    for premise in premises:
        rules.setdefault(premise.left.value or premise.left.op, []).append(premise)
        if premise.about and not premise.moment:
            scales[premise.about.name] = premise.brings - RUNNING

    @cache
    def of(node: Node, unfolding: frozenset[Premise]) -> frozenset[str]:
        if node.op == "profile" and (law := law_called(node.args[0])):
            return _NONE.union(*(of(arg, unfolding) for arg in law.args))
        fitting = (p for p in rules.get(node.value or node.op, ()) if p not in unfolding)
        rule = next((premise for premise in fitting if may_apply(premise, node)), None)
        is_opened = rule is None or is_name(node)
        found = _NONE.union(*(of(arg, unfolding) for arg in node.args if is_opened))
        if rule:
            if rule not in known:
                known[rule] = of(rule.right, unfolding | {rule})
            own = (*indices(rule.left), *(arguments(rule.left) if arguments(node) else ()))
            return found | (known[rule] - free_set(*own))
        if is_name(node):
            return found | {node.name} | scales.get(node.name, _NONE)
        return found - {node.args[1].value} if node.op in BINDING else found

    return of
