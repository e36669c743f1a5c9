"""Read a declaration such as ``x_i > 0`` as one of a vector, where a sum runs over ``i``."""

from collections.abc import Iterator
from dataclasses import replace

from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex.declarations.properties import bounded
from mdlsym.latex.grammar.cursor import Cursor, texts
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.tokens import Token, spelled

_FLIPPED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def with_families(scope: Scope, tokens: list[Token]) -> Scope:
    for index, length in _ranges(tokens):
        for name, member in list(scope.variables.items()):
            stem, _, subscript = name.partition("_")
            if subscript == index and stem not in scope.variables and not member.symbol.shape:
                scope = _as_vector(scope, member, build.symbol(stem, length)) or scope
    return scope


def _ranges(tokens: list[Token]) -> Iterator[tuple[str, Node]]:
    """Yield each index that runs from 1 to a plain size, with that size."""
    cursor = Cursor(tokens)
    for k, token in enumerate(tokens):
        if token.text in (r"\sum", r"\prod"):
            cursor.k = k + 1
            lower, upper = cursor.scripts()
            if lower and upper and texts(lower[1:]) == ["=", "1"]:
                if name := lone_name(upper):
                    yield lower[0].text, build.symbol(name.whole)
                elif spelled(upper).isdecimal() and len(upper) < 9:
                    yield lower[0].text, build.number(spelled(upper))


def _as_vector(scope: Scope, member: Variable, vector: Node) -> Scope | None:
    """Say of each entry what was said of the member, if it is a bound or a Gaussian law."""
    name, constraints = member.symbol.name, []
    for bound in scope.constraints:
        if name not in free_names(bound):
            constraints.append(bound)
            continue
        flipped = bound.args[-1] == member.symbol
        others = free_names(bound.args[not flipped]) if bound.op in _FLIPPED else {name}
        if name in others or bound.args[flipped] != member.symbol:
            return None
        op = _FLIPPED[bound.op] if flipped else bound.op
        constraints += bounded(op, vector, bound.args[not flipped])
    law, length = member.law, build.sizes(vector)[0]
    if not vector.shape or (law and (law.name not in ("N", "CN") or len(law.args) > 2)):
        return None
    if law:
        mean, variance = law.args
        filled = make("zeros" if mean == ZERO else "ones", length, ONE)
        mean = filled if mean == ZERO else build.mul(mean, filled)
        law = make("law", mean, build.mul(variance, make("identity", length)), value=law.name)
    variables = {key: old for key, old in scope.variables.items() if key != name}
    variables[vector.name] = replace(member, symbol=vector, law=law)
    if length.op == "symbol":
        variables.setdefault(length.name, Variable(length, "integer", origin=member.origin))
    return replace(scope, variables=variables, constraints=tuple(constraints))
