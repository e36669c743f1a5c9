"""Prune the conditions under which moments exist."""

from collections.abc import Iterable
from dataclasses import replace

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.scalars.ratios import Ratio, Sign
from mdlsym.algebra.scalars.scalars import sign
from mdlsym.formula.build import sub
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node

_NEEDS = {"gt": Sign.POSITIVE, "lt": Sign.POSITIVE, "ge": Sign.NONNEGATIVE, "le": Sign.NONNEGATIVE}


def independent(conditions: Iterable[Node], scope: Scope) -> tuple[Node, ...]:
    """Drop each condition that follows from the others and the declarations."""
    kept = list(dict.fromkeys(conditions))
    for condition in [condition for condition in kept if condition.op in _NEEDS]:
        others = [other for other in kept if other is not condition]
        reader = Reader(replace(scope, constraints=(*others, *scope.constraints)))
        if sign(reader, _margin(reader, condition)) >= _NEEDS[condition.op]:
            kept = others
    return tuple(kept)


def _margin(reader: Reader, condition: Node) -> Ratio:
    gap = reader.size(sub(*condition.args))
    return gap if condition.op in ("gt", "ge") else -gap
