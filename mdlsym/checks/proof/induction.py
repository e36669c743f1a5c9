"""Prove a bound on a sum, or the closed form of a sum or a product, by induction on its length."""

from mdlsym.algebra.facts import Facts
from mdlsym.checks.proof.slopes import ends
from mdlsym.formula.build import ONE, add, make, mul, number, substitute
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import BINDERS, FLIPPED, Node, Op, contains, free_names

_MOST_FIRST_TERMS = 20
_REVERSED: dict[Op, Op] = FLIPPED | {"eq": "eq"}
_LOOSE: dict[Op, Op] = {"lt": "le", "gt": "ge"}


def by_induction(relation: Node, facts: Facts) -> bool:
    if relation.op not in _REVERSED:
        return False
    for op, (total, closed) in (
        (relation.op, relation.args),
        (_REVERSED[relation.op], relation.args[::-1]),
    ):
        is_covered = total.op == "sum" or (total.op == "product" and op == "eq")
        if is_covered and not total.shape and not contains(closed, *BINDERS):
            body, _, low, high = total.args
            names = sorted(free_names(high) - free_names(body) - free_names(low))
            lengths = (facts.scope.variables[name].symbol for name in names)
            if any(_along(n, make(op, total, closed), facts) for n in lengths):
                return True
    return False


def _along(n: Node, relation: Node, facts: Facts) -> bool:
    total, closed = relation.args
    body, index, low, high = total.args
    start, following = ends(n, facts)[0], {n: add(n, ONE)}
    if not (start and start.is_closed and start.value.op == "number" and facts.is_integer(n)):
        return False
    # The step must hold for every later n, whatever else restricts it.
    later = facts.declaring(n, "integer").given(make("ge", n, start.value))
    extent = fill("b - a + 1", a=low, b=substitute(high, {n: start.value}))
    count = next(
        (k for k in range(_MOST_FIRST_TERMS) if later.shows(make("eq", extent, number(k)))), None
    )
    if count is None or not facts.is_integer(start.value) or not facts.is_integer(low):
        return False
    join = add if total.op == "sum" else mul
    first = join(*(substitute(body, {index: add(low, number(k))}) for k in range(count)))
    grown = join(closed, substitute(body, {index: add(high, ONE)}))
    steps = (
        make("eq", substitute(high, following), add(high, ONE)),
        make(relation.op, first, substitute(closed, {n: start.value})),
        make(_LOOSE.get(relation.op, relation.op), grown, substitute(closed, following)),
    )
    return all(later.is_defined(step) and later.shows(step) for step in steps)
