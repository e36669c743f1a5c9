"""Prune the conditions under which moments exist."""

from collections.abc import Iterable
from dataclasses import replace

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.scalars.ratios import Ratio, Sign
from mdlsym.algebra.scalars.scalars import sign
from mdlsym.formula.build import INFINITY, sub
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


def holds_eventually(condition: Node, limit: Node, scope: Scope) -> bool:
    """Tell whether a condition is met once the variable of a limit has grown enough."""
    if condition.op not in _NEEDS or limit.args[2] != INFINITY:
        return False
    reader = Reader(scope)
    margin, (variable,) = _margin(reader, condition), reader.size(limit.args[1]).atoms
    slope = margin.derivative(variable)
    is_plain = all(atom.kind == "symbol" for atom in margin.atoms) and variable not in slope.atoms
    return is_plain and sign(reader, slope) == Sign.POSITIVE


def _margin(reader: Reader, condition: Node) -> Ratio:
    gap = reader.size(sub(*condition.args))
    return gap if condition.op in ("gt", "ge") else -gap
