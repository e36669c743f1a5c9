"""Prove a relation from its truth at one point, and the slope of the gap between its sides."""

from typing import NamedTuple

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.premises import STRICT, gap_of
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.ratios import Sign
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.checks.proof.expansions import expanded
from mdlsym.formula.build import INFINITY, ONE, ZERO, make, neg, substitute
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import SCOPED, Node, Op, free_names, walk

_MOST_DERIVATIVES = 5


class End(NamedTuple):
    value: Node
    is_closed: bool


def ends(variable: Node, facts: Facts) -> tuple[End | None, End | None]:
    """Return a lower and an upper bound on a real variable. Others only narrow its range."""
    reader = Reader(facts.scope.around(variable))
    (atom,) = reader.size(variable).atoms
    found: dict[bool, End] = {}
    if atom.sign:
        found[True] = End(ZERO, atom.sign != Sign.POSITIVE)
    for bound in (bound for bound in list(reader.bounds) if atom in bound.atoms):
        rest, slope, *higher = bound.value.coefficients(atom)
        if higher or not slope.constant or variable.name in free_names(write_ratio(rest)):
            continue
        end, is_lower = (
            End(write_ratio(-rest / slope), bound.sign != Sign.POSITIVE),
            slope.constant > 0,
        )
        old = found.get(is_lower)
        if not old or facts.shows(make("ge" if is_lower else "le", end.value, old.value)):
            found[is_lower] = end
    return found.get(True), found.get(False)


def _beyond(variable: Node, end: End | None, *, is_above: bool) -> list[Node]:
    ops: tuple[Op, Op] = ("gt", "ge") if is_above else ("lt", "le")
    return [make(ops[end.is_closed], variable, end.value)] if end else []


def _real_variables(relation: Node, facts: Facts) -> list[Node]:
    if relation.op not in ("eq", *STRICT) or any(x.shape or x.op in SCOPED for x in walk(relation)):
        return []
    variables = (facts.scope.variables[name] for name in sorted(free_names(relation)))
    return [variable.symbol for variable in variables if variable.field == "real"]


def from_a_point(relation: Node, facts: Facts) -> bool:
    """Argue along one real variable, over the whole interval between its bounds."""
    variables = _real_variables(relation, facts)
    for x in variables:
        low, high = ends(x, facts)
        free = facts.declaring(x, "real")
        anchors = [*(end.value for end in (low, high) if end), ZERO, ONE, *variables]
        anchors += [fill("(a + b)/2", a=low.value, b=high.value)] if low and high else []
        for anchor in dict.fromkeys(anchor for anchor in anchors if anchor != x):
            is_left_out = End(anchor, False) in (low, high)
            sides = [
                (is_up, free.given(*_beyond(x, far, is_above=not is_up)))
                for is_up, far in ((True, high), (False, low))
                if not (far and far.value == anchor)
            ]
            if sides and all(
                _side_holds(relation, x, End(anchor, not is_left_out), *side) for side in sides
            ):
                return True
    return False


def _side_holds(relation: Node, x: Node, anchor: End, is_up: bool, facts: Facts) -> bool:
    """Show the relation on one side of a point, by the derivatives there."""
    closed, beyond = (
        facts.given(*_beyond(x, End(anchor.value, flag), is_above=is_up)) for flag in (True, False)
    )
    gap, strict = gap_of(relation), STRICT.get(relation.op, False)
    if not closed.is_smooth(gap, x):
        return False
    for order in range(_MOST_DERIVATIVES):
        start = substitute(gap, {x: anchor.value})
        gap = differentiate(gap, x, closed.scope)
        gap = gap if is_up else neg(gap)
        if relation.op == "eq":
            return all(closed.shows(make("eq", side, ZERO)) for side in (start, gap))
        is_needed = strict and not order and anchor.is_closed
        if not closed.shows(make("gt" if is_needed else "ge", start, ZERO)):
            return False
        if beyond.is_defined(gap) and beyond.shows(
            make("gt" if strict > is_needed else "ge", gap, ZERO)
        ):
            return True
        if not closed.is_smooth(gap, x):
            return False
        strict = strict > is_needed
    return False


def from_infinity(relation: Node, facts: Facts) -> bool:
    """Argue along a half-line from its far end, as for a bound on a tail."""
    for x in _real_variables(relation, facts):
        gap = gap_of(relation)
        ray = facts.declaring(x, "real").given(*_beyond(x, ends(x, facts)[0], is_above=True))
        if not ray.is_smooth(gap, x):
            continue
        fall = neg(differentiate(gap, x, ray.scope))
        op: Op = "eq" if relation.op == "eq" else "gt" if STRICT[relation.op] else "ge"
        if ray.is_defined(fall) and ray.shows(make(op, fall, ZERO)):
            last = expanded(make("limit", gap, x, INFINITY, value=""), ray)
            if ray.is_defined(last) and ray.shows(make("eq" if op == "eq" else "ge", last, ZERO)):
                return True
    return False
