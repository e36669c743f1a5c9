"""Work with indices: sum away Kronecker deltas, and spell products of arrays out as sums."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.normal import collect
from mdlsym.calculus.scopes import differ, fresh, holds, inside
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, ZERO, add, make, mul, rebuild, sizes, sub, substitute
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk

_MARKS = ("transpose", "conj", "adjoint")


def unit(index: Node, size: Node) -> Node:
    return make("column", make("identity", size), index)


def without_deltas(node: Node, scope: Scope) -> Node:
    """Apply sum f(i, delta_ij) = sum f(i, 0) + f(j, 1) - f(j, 0), for each j within the range."""
    if not contains(node, "delta"):
        return node
    if node.op == "delta":
        return ZERO if differ(node.args[0], node.args[1], scope) else node
    if node.op != "sum":
        return node if node.op in BINDERS else rebuild(node, lambda x: without_deltas(x, scope))
    body, index, inner = inside(node, scope)
    body, ends = without_deltas(body, inner), node.args[2:]
    with suppress(OutOfReach):
        body = collect(body, inner)
        for delta, other in _deltas(body, index, inner):
            if holds(make("and", make("le", ends[0], other), make("le", other, ends[1])), scope):
                off, on = (substitute(body, {delta: value}) for value in (ZERO, ONE))
                jump = collect(substitute(sub(on, off), {index: other}), scope)
                return without_deltas(add(make("sum", off, index, *ends), jump), scope)
    return make("sum", body, index, *ends)


def _deltas(body: Node, index: Node, scope: Scope) -> Iterator[tuple[Node, Node]]:
    """Yield each delta that picks one value of an index, and that value."""
    bound = {part.args[1].name for part in walk(body) if part.op in BINDERS}
    for delta in dict.fromkeys(part for part in walk(body) if part.op == "delta"):
        for a, b in (delta.args, delta.args[::-1]):
            if index.name in free_names(a) and bound.isdisjoint(free_names(delta)):
                value = b if a == index else collect(add(sub(b, a), index), scope)
                if index.name not in free_names(value):
                    yield delta, value


def as_deltas(node: Node) -> Node:
    """Write a term that a sum skips or singles out, as in sum_{i != k}, with a delta."""
    node = rebuild(node, as_deltas)
    if node.op == "cases" and len(node.args) == 3 and node.args[1].op in ("eq", "ne"):
        same, other = node.args[::2] if node.args[1].op == "eq" else node.args[::-2]
        delta = make("delta", *node.args[1].args)
        if not any(contains(value, "div", "log") for value in (same, other)):
            return add(mul(delta, same), mul(sub(ONE, delta), other))
    return node


def member(array: Node, index: Node) -> Node:
    """Return an entry of a column, or a column of a matrix."""
    if array.op == "array":
        body, variable, low, _ = array.args
        return substitute(body, {variable: index if low == ONE else add(index, sub(low, ONE))})
    return (
        make("entry", array, index, ONE) if sizes(array)[1] == ONE else make("column", array, index)
    )


def as_sum(array: Node, index: Node) -> tuple[Node, Node]:
    """Return a term, and a number of terms, whose sum over the index is the array."""
    rows, columns = sizes(array)
    if columns == ONE:
        return mul(member(array, index), unit(index, rows)), rows
    return mul(member(array, index), make("transpose", unit(index, columns))), columns


def spelled_out(node: Node, scope: Scope, is_chosen: Callable[[Node], bool]) -> Node:
    """In a collected tree, write each inner product that has a chosen array as a sum."""
    if node.op in ("sum", "product", "array"):
        body, index, inner = inside(node, scope)
        return make(node.op, spelled_out(body, inner, is_chosen), index, *node.args[2:])
    if node.op in BINDERS:
        return node
    node = rebuild(node, lambda arg: spelled_out(arg, scope, is_chosen))
    if node.shape or node.op not in ("mul", "trace", "entry") or not node.args[0].shape:
        return node
    index = fresh(scope, "mlkjr", avoiding=[node])
    if node.op == "entry" and node.args[0].op == "symbol":
        return node
    if (found := _first_spelled(node, index, is_chosen)) is None:
        return node
    body, index, inner = inside(make("sum", found[0], index, ONE, found[1]), scope)
    body = write(Reader(inner.around(body), thorough=contains(body, "exp")).read(body))
    return make("sum", spelled_out(body, inner, is_chosen), index, ONE, found[1])


def _first_spelled(
    node: Node, index: Node, is_chosen: Callable[[Node], bool]
) -> tuple[Node, Node] | None:
    """Put one term of its sum for the first chosen array in which a product is linear."""
    for k, arg in enumerate(node.args):
        found = None
        if arg.shape and is_chosen(arg):
            found = as_sum(arg, index)
        elif arg.shape and arg.op in ("mul", "diag", *_MARKS):
            found = _first_spelled(arg, index, is_chosen)
        if found:
            return make(node.op, *node.args[:k], found[0], *node.args[k + 1 :]), found[1]
    return None
