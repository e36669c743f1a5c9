"""Exact proofs. None is trusted alone: a verdict also needs the numeric search to agree."""

from mdlsym.calculus.normal import vanishes
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node


def prove(relation: Node, scope: Scope, conditions: tuple[Node, ...]) -> str:
    if relation.op == "eq" and not conditions and vanishes(build.sub(*relation.args), scope):
        return "The difference of the sides reduces to zero in the normal form"
    return ""
