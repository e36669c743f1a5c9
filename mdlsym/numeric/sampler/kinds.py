"""Recognise the premises on an array that can be met by construction, with no equation to solve."""

from collections.abc import Iterator
from dataclasses import dataclass

from mdlsym.catalogue import LAWS
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.templates import support_ends
from mdlsym.formula.tree import Node, free_names


@dataclass(frozen=True)
class Kind:
    """What an array is. Besides the declared properties, it may have those of ``_patterns``.

    ``low`` and ``high`` bound each entry, and ``premises`` are the constraints that say all this.
    """

    properties: frozenset[str] = frozenset()
    is_complex: bool = False
    is_integer: bool = False
    rank: Node | None = None
    low: Node | None = None
    high: Node | None = None
    premises: frozenset[Node] = frozenset()

    def has(self, *properties: str) -> bool:
        """Tell whether it has any of these properties."""
        return not self.properties.isdisjoint(properties)


def kind_of(variable: Variable, scope: Scope) -> Kind:
    a, properties, premises = variable.symbol, set(variable.properties), set[Node]()
    rank, ends = None, list(_support(variable))
    if variable.law and LAWS[variable.law.name].shape == "square":
        rank = make("min", variable.law.args[0], a.shape[0])
    patterns = list(_patterns(variable))
    for constraint in scope.constraints:
        for flipped, (left, right) in enumerate(_both_ways(constraint)):
            if a.name in free_names(right) and constraint.op != "eq":
                continue
            if constraint.op != "eq":
                if (level := _entry_bound(a, left, right)) is not None:
                    ends[flipped ^ (constraint.op in ("lt", "le"))] = level
            elif left == make("rank", a) and a.name not in free_names(right):
                rank = right
                premises.add(constraint)
            elif found := {name for name, *sides in patterns if sides == [left, right]}:
                properties |= found
                premises.add(constraint)
    is_complex = variable.field == "complex" and not {"symmetric", "hermitian"} <= properties
    if not is_complex and "symmetric" in properties:
        properties.add("hermitian")
    is_integer = variable.field == "integer"
    low, high = ends
    return Kind(frozenset(properties), is_complex, is_integer, rank, low, high, frozenset(premises))


def _support(variable: Variable) -> tuple[Node | None, Node | None]:
    """Return the ends of the values that a scalar law gives, where they are finite."""
    law = variable.law
    if law is None or (variable.symbol.shape and LAWS[law.name].shape != "scalar"):
        return None, None
    return support_ends(law)


def _both_ways(constraint: Node) -> tuple[tuple[Node, ...], ...]:
    is_simple = constraint.op in ("eq", "succ", "succeq", "lt", "le", "gt", "ge")
    return (constraint.args, constraint.args[::-1]) if is_simple else ()


def _patterns(variable: Variable) -> Iterator[tuple[str, Node, Node]]:
    """Yield each property with the sides of an equation that states it."""
    a, (rows, columns) = variable.symbol, variable.symbol.shape
    transposed = make("transpose", a)
    adjoints = [make("adjoint", a)] + [transposed] * (variable.field != "complex")
    for adjoint in adjoints if build.ONE not in a.shape else ():
        yield "orthonormal columns", build.mul(adjoint, a), make("identity", columns)
        yield "orthonormal rows", build.mul(a, adjoint), make("identity", rows)
    if rows == columns:
        yield "idempotent", build.power(a, 2), a
        yield "idempotent", build.mul(a, a), a
        yield "symmetric", transposed, a
        yield "hermitian", adjoints[0], a
        yield "skew", transposed, build.neg(a)
        yield "skew-hermitian", adjoints[0], build.neg(a)


def _entry_bound(a: Node, left: Node, right: Node) -> Node | None:
    """Return c from a comparison of diag(a) with c I."""
    if build.ONE not in a.shape or left != make("diag", a):
        return None
    if right.op in ("zeros", "identity"):
        return build.number(int(right.op == "identity"))
    is_multiple = right.op == "mul" and right.args[-1].op == "identity"
    return build.mul(*right.args[:-1]) if is_multiple and not right.args[0].shape else None
