"""Prune the conditions under which a result exists."""

from collections.abc import Iterable

from mdlsym.calculus.scopes import assuming, holds
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names


def independent(conditions: Iterable[Node], scope: Scope) -> tuple[Node, ...]:
    """Drop each condition that follows from the others and the declarations."""
    kept = list(dict.fromkeys(conditions))
    for condition in reversed(kept.copy()):
        others = [other for other in kept if other != condition]
        if holds(condition, assuming(scope, *filter(free_names, others))):
            kept = others
    return tuple(kept)
