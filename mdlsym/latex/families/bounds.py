"""State a condition of every entry of an array, or of every member of a family."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.tree import FLIPPED, Node, Op, free_names, walk


def bounded(op: Op, symbol: Node, bound: Node) -> list[Node]:
    """Give the relation that bounds a scalar, or each entry of a vector."""
    if build.INFINITY in (bound, *bound.args):
        return []
    if not symbol.shape or op == "ne":
        return [make(op, symbol, bound)]
    if ONE not in symbol.shape:
        raise ShapeError("a matrix cannot be bounded entry by entry")
    diagonal = make("diag", symbol)
    level = bound if bound == ZERO else build.mul(bound, make("identity", diagonal.shape[0]))
    sides = (diagonal, level) if op[0] == "g" else (level, diagonal)
    return [make("succ" if op[1] == "t" else "succeq", *sides)]


def plus(*terms: Node) -> Node:
    """Add indices or sizes, and collect their terms."""
    return build.dimension(build.add(*terms))


def minus(left: Node, right: Node) -> Node:
    return plus(left, build.neg(right))


def gap(left: Node, right: Node) -> Fraction | None:
    """Return how far one index lies beyond another, if that is a number."""
    difference = minus(left, right)
    return difference.fraction if difference.op == "number" else None


def axes(part: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each index of an entry or a column, with the size along which it runs."""
    if part.op in ("entry", "column"):
        sizes = part.args[0].shape[part.op == "column" :]
        yield from (pair for pair in zip(part.args[1:], sizes, strict=False) if pair[1] != ONE)


def indexing(node: Node) -> list[Node]:
    """Return the free symbols that index something."""
    indices = (index for part in walk(node) for index, _ in axes(part))
    symbols = (part for index in indices for part in walk(index) if part.op == "symbol")
    return [symbol for symbol in dict.fromkeys(symbols) if symbol.name in free_names(node)]


def for_all(
    relation: Node,
    indices: list[Node],
    ends: Mapping[Node, tuple[Node | None, Node | None]] | None = None,
    conditions: Sequence[Node] = (),
) -> list[Node]:
    """Say that a relation holds wherever these indices are within their arrays.

    They may be kept further, to their ``ends`` and to where some ``conditions`` hold.
    """
    if relation.op == "or" and all(step.op == "eq" for step in relation.args):
        relation = _as_roots(relation.args)
    if relation.op == "and":
        return [said for step in relation.args for said in for_all(step, indices, ends, conditions)]
    op: Op = relation.op
    left, right, *_ = relation.args
    names = {index.name for index in indices}
    if op in FLIPPED and not names & free_names(left):
        op, left, right = FLIPPED[op], right, left
    whole = left.op == "entry" and ONE in left.args[0].shape and indexing(left) == indices
    spans = {i: _span(relation, i, *(ends or {}).get(i, (None, None))) for i in indices}
    whole = whole and not conditions and spans[indices[0]][:2] == _reach(left, indices[0])
    if op in FLIPPED and whole and not names & (free_names(right) | free_names(left.args[0])):
        return bounded(op, left.args[0], right)
    gaps = left if right.op == "zeros" or right == ZERO else build.sub(left, right)
    if op not in (*FLIPPED, "eq", "ne") or len(indices) + bool(gaps.shape) > 2:
        raise ShapeError("this cannot be said of every member of a family")
    if op == "ne" and gaps.shape:
        gaps = make("norm", gaps, value="2")
    for condition in conditions:
        met = {"eq": ZERO, "lt": build.MINUS_ONE, "le": ZERO}.get(op, ONE)
        gaps = make("cases", gaps, condition, met)
    filled = []
    for index, (low, high, needs) in spans.items():
        filled += needs
        gaps = make("product" if op == "ne" else "array", gaps, index, low, high)
    if op in FLIPPED:
        return [*filled, *bounded(op, make("vec", gaps) if len(indices) > 1 else gaps, ZERO)]
    return [*filled, make(op, gaps, ZERO)]


def _as_roots(choices: Sequence[Node]) -> Node:
    """State that one of some equations holds as a product, with the bounds that this implies."""
    product = make("eq", build.mul(*(build.sub(*step.args) for step in choices)), ZERO)
    subjects, values = zip(*(step.args for step in choices), strict=True)
    if len(set(subjects)) > 1 or any(value.op != "number" for value in values):
        return product
    low, *_, high = sorted(values * 2, key=lambda value: value.fraction)
    return make("and", make("ge", subjects[0], low), make("le", subjects[0], high), product)


def _span(
    relation: Node, index: Node, first: Node | None, last: Node | None
) -> tuple[Node, Node, list[Node]]:
    """Return the ends of an index, and what keeps its range filled and within its arrays."""
    (low, high), needs = _reach(relation, index), []
    if first and (gap(first, low) is None or (gap(first, low) or 0) > 0):
        needs += [make("ge", first, low)] if free_names(first) else []
        low = first
    if last and (gap(last, high) is None or (gap(last, high) or 0) < 0):
        needs += [make("le", last, high)] if gap(last, high) is None else []
        high = last
    if high.args or (low != ONE and gap(high, low) is None):
        needs.append(make("ge", high, low))
    return low, high, needs


def _reach(relation: Node, index: Node) -> tuple[Node, Node]:
    """Find the range in which every use of an index stays within its array."""
    uses = [
        (offset, size)
        for part in walk(relation)
        for place, size in axes(part)
        if (offset := gap(place, index)) is not None
    ]
    if not uses:
        raise ShapeError(f"the range of {index} is not known; declare it")
    offset, size = max(uses, key=lambda use: use[0])
    return build.number(1 - min(use[0] for use in uses)), minus(size, build.number(offset))
