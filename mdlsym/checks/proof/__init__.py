"""Exact proofs. None is trusted alone: a verdict also needs the numeric search to agree."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.premises import STRICT, gap_of
from mdlsym.calculus import Derivation
from mdlsym.calculus.resolution import prepared, resolve
from mdlsym.calculus.scopes import assuming, support
from mdlsym.calculus.shortening import simplified
from mdlsym.catalogue import FUNCTIONS
from mdlsym.checks.proof import convexity, events, expansions, induction, slopes
from mdlsym.errors import InputError
from mdlsym.formula.build import INFINITY, ZERO, make
from mdlsym.formula.scope import Scope
from mdlsym.formula.templates import about
from mdlsym.formula.tree import SCOPED, Node, Op, contains, free_names, walk

Method = Callable[[Node, Facts], bool]

_AGAINST_ZERO: dict[Op, Op] = {"lt": "gt", "le": "ge"}
_BY_INDUCTION = "It follows by induction"


@dataclass(frozen=True)
class Proof:
    """An argument, and the conditions that it needs and the declarations do not give.

    It proves its relation only if none is ``open``.
    """

    argument: str
    open: tuple[Node, ...] = ()


def prove(written: Node, scope: Scope, derivation: Derivation | None = None) -> Proof | None:
    """Look for a proof of a relation, in the closed form that the calculus derived, if it did."""
    derivation, facts = derivation or Derivation(written), _facts(written, scope)
    if written.op in STRICT and contains(written, "expectation"):
        with suppress(InputError):
            if convexity.by_jensen(written, facts):
                return Proof("It follows from Jensen's inequality")
    if written.op in STRICT and derivation.tree != written and contains(written, "sum"):
        with suppress(InputError):  # the terms may be easier to bound than the closed form
            if facts.is_defined(written) and induction.by_induction(written, facts):
                return Proof(_BY_INDUCTION)
    if not derivation.exact:
        return None
    relation = expansions.with_limits_taken(derivation.tree, facts)
    needs = [condition for condition in derivation.conditions if not facts.shows(condition)]
    for part, inner in derivation.presumed:
        needs += _side_conditions(part, _facts(part, inner), evaluated=False, within=written)
    if written != relation:
        unshown = _side_conditions(written, facts, evaluated=True, within=written)
        needs += [need for stated in unshown for need in _in_closed_form(stated, facts)]
    needs += _side_conditions(relation, facts, evaluated=False, within=relation)
    proof = _proof(relation, facts, needs)
    if proof is None and (real := _for_real_values(relation, facts)):
        return _proof(relation, facts, real + needs)
    return proof


def _facts(node: Node, scope: Scope) -> Facts:
    known = prepared(node, scope)
    return Facts(assuming(known, *(end for v in known.variables.values() for end in support(v))))


def _side_conditions(node: Node, facts: Facts, *, evaluated: bool, within: Node) -> list[Node]:
    """An expansion claims nothing away from its point, and has its own checks near it."""
    moving = {part.args[1].name for part in walk(within) if part.op in ("order", "little_o")}
    found = facts.side_conditions(node, evaluated=evaluated)
    return [condition for condition in found if not moving & free_names(condition)]


def _in_closed_form(need: Node, facts: Facts) -> list[Node]:
    """Restate a condition such as E[x] != 0 without the calculus, or drop it if it then holds."""
    if INFINITY not in need.args and contains(need, *SCOPED):
        with suppress(InputError):
            derived = resolve(need, facts.scope, symmetric=True)
            closed = expansions.with_limits_taken(derived.tree, facts)
            return [part for part in (*derived.conditions, closed) if not facts.shows(part)]
    return [need]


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
            (_BY_INDUCTION, induction.by_induction),
            ("The sides agree at a point and have one derivative", slopes.from_a_point),
            ("The sides agree at infinity and have one derivative", slopes.from_infinity),
        ]
    return [
        ("The difference of the sides has a known sign", _by_facts),
        (_BY_INDUCTION, induction.by_induction),
        ("It holds at a point, and the gap only widens away from it", slopes.from_a_point),
        ("The gap only narrows towards infinity, and never closes", slopes.from_infinity),
    ]


def _by_facts(relation: Node, facts: Facts) -> bool:
    if facts.shows(relation):
        return True
    if not contains(relation, "array") or relation.op not in ("eq", *STRICT):
        return False
    gap = simplified(gap_of(relation), facts.scope)  # this spells out products of given entries
    return facts.shows(make(_AGAINST_ZERO.get(relation.op, relation.op), gap, ZERO))
