"""Exact proofs. None is trusted alone: a verdict also needs the numeric search to agree."""

from collections.abc import Callable
from contextlib import suppress

from mdlsym.checks.proof import analysis, identities, inequalities
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, contains

# SymPy raises all of these on input that it cannot handle; here they only mean "no proof".
FAILURES = (
    InputError,
    ArithmeticError,
    NotImplementedError,
    TypeError,
    ValueError,
    RecursionError,
)


def prove(relation: Node, scope: Scope, conditions: tuple[Node, ...] = ()) -> str:
    """Say how a relation was proved, along with its conditions, or return nothing."""
    if not all(prove(condition, scope) for condition in conditions):
        return ""
    if relation.op in ("and", "or"):
        proofs = [prove(part, scope) for part in relation.args]
        return (min if relation.op == "and" else max)(proofs)
    for how, method in _methods(relation):
        with suppress(*FAILURES):
            if method(relation, scope):
                return how
    return ""


def _methods(relation: Node) -> list[tuple[str, Callable[[Node, Scope], bool]]]:
    if contains(relation, "order"):
        return [("The series expansion gives these terms", analysis.has_these_terms)]
    if relation.op == "eq":
        return [
            ("The difference of the sides reduces to zero in the normal form", _reduces),
            ("The calculus derives the same closed form", _after_evaluation(_reduces)),
            ("It follows by induction", analysis.by_induction),
            ("The sides agree at a point and have one derivative", inequalities.by_slope),
            ("The sides agree at infinity and have one derivative", inequalities.from_infinity),
        ]
    signed = inequalities.by_signs
    return [
        ("The difference of the sides has a known sign", signed),
        ("The calculus derives a closed form of known sign", _after_evaluation(signed)),
        ("It holds at a point, and the gap only widens away from it", inequalities.by_slope),
        ("The gap only narrows towards infinity, and never closes", inequalities.from_infinity),
    ]


def _reduces(relation: Node, scope: Scope) -> bool:
    return identities.is_zero(build.sub(*relation.args), scope)


def _after_evaluation(method: Callable[[Node, Scope], bool]) -> Callable[[Node, Scope], bool]:
    def evaluated(relation: Node, scope: Scope) -> bool:
        closed = analysis.closed_form(relation, scope)
        return closed != relation and method(closed, scope)

    return evaluated
