"""Exact proofs. None is trusted alone: a verdict also needs the numeric search to agree."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.premises import STRICT
from mdlsym.calculus.resolution import prepared, resolve
from mdlsym.calculus.scopes import assuming, support
from mdlsym.catalogue import FUNCTIONS
from mdlsym.checks.proof import convexity, events, expansions, induction, slopes
from mdlsym.errors import InputError
from mdlsym.formula.scope import Scope
from mdlsym.formula.templates import about
from mdlsym.formula.tree import SCOPED, Node, contains, free_names, walk

Method = Callable[[Node, Facts], bool]


@dataclass(frozen=True)
class Proof:
    """An argument, and the conditions that it needs and the declarations do not give.

    It proves its relation only if none is ``open``.
    """

    argument: str
    open: tuple[Node, ...] = ()


def prove(
    relation: Node, scope: Scope, conditions: tuple[Node, ...] = (), written: Node | None = None
) -> Proof | None:
    """Look for a proof of a relation.

    Parameters
    ----------
    conditions, written
        If the calculus derived the relation: what its rules need, and the claim as it was read,
        which must have a value too.
    """
    written, known = written or relation, prepared(written or relation, scope)
    facts = Facts(assuming(known, *(end for v in known.variables.values() for end in support(v))))
    if written.op in STRICT and contains(written, "expectation"):
        with suppress(InputError):
            if convexity.by_jensen(written, facts):
                return Proof("It follows from Jensen's inequality")
    relation = expansions.with_limits_taken(relation, facts)
    needs = [condition for condition in conditions if not facts.shows(condition)]
    if written != relation:
        open_ = _side_conditions(written, facts, evaluated=True)
        needs += [need for need in open_ if not _holds_once_differentiated(need, facts)]
    needs += _side_conditions(relation, facts, evaluated=False)
    proof = _proof(relation, facts, needs)
    if proof is None and (real := _for_real_values(relation, facts)):
        return _proof(relation, facts, real + needs)
    return proof


def _side_conditions(relation: Node, facts: Facts, *, evaluated: bool) -> list[Node]:
    """An expansion claims nothing away from its point, and has its own checks near it."""
    moving = {part.args[1].name for part in walk(relation) if part.op in ("order", "little_o")}
    found = facts.side_conditions(relation, evaluated=evaluated)
    return [condition for condition in found if not moving & free_names(condition)]


def _holds_once_differentiated(need: Node, facts: Facts) -> bool:
    with suppress(InputError):
        derived = contains(need, "derivative") and resolve(need, facts.scope)
        return bool(derived and all(map(facts.shows, (*derived.conditions, derived.tree))))
    return False


def _for_real_values(relation: Node, facts: Facts) -> list[Node]:
    """List what the functions in an inequality need to be real, such as x > 0 for log x."""
    calls = (x for x in walk(relation, skip=SCOPED) if x.op in FUNCTIONS and not x.args[0].shape)
    needs = (about(call, FUNCTIONS[call.op].real) for call in calls if FUNCTIONS[call.op].real)
    return [need for need in needs if not facts.shows(need)] if relation.op in STRICT else []


def _proof(relation: Node, facts: Facts, needs: list[Node]) -> Proof | None:
    kept: list[Node] = []
    for need in dict.fromkeys(needs):
        answer = facts.given(*kept).holds(need)
        if answer is False or need == relation:  # anything would follow, or it would prove itself
            return None
        kept += [need] * (not answer)
    argument = _argument(relation, facts.given(*kept) if kept else facts)
    return Proof(argument, tuple(kept)) if argument else None


def _argument(relation: Node, facts: Facts) -> str:
    if relation.op in ("and", "or"):
        arguments = [_argument(part, facts) for part in relation.args]
        return (min if relation.op == "and" else max)(arguments)
    for argument, method in _methods(relation):
        with suppress(InputError):
            if method(relation, facts):
                return argument
    return ""


def _methods(relation: Node) -> list[tuple[str, Method]]:
    if contains(relation, "order", "little_o"):
        return [("The series expansion gives these terms", expansions.has_these_terms)]
    if relation.op == "iff":
        return [("Each side implies the other", events.are_equivalent)]
    if all(side.op == "probability" for side in relation.args):
        return [("The one event implies the other", events.by_implication)]
    if relation.op == "eq":
        return [
            ("The difference of the sides reduces to zero in the normal form", _by_facts),
            ("The limit is infinite", expansions.is_one_infinity),
            ("It follows by induction", induction.by_induction),
            ("The sides agree at a point and have one derivative", slopes.from_a_point),
            ("The sides agree at infinity and have one derivative", slopes.from_infinity),
        ]
    return [
        ("The difference of the sides has a known sign", _by_facts),
        ("It follows by induction", induction.by_induction),
        ("It holds at a point, and the gap only widens away from it", slopes.from_a_point),
        ("The gap only narrows towards infinity, and never closes", slopes.from_infinity),
    ]


def _by_facts(relation: Node, facts: Facts) -> bool:
    return facts.shows(relation)
