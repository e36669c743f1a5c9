"""Build the nodes that bind a variable and depend on shapes: lists, optima and p-norms."""

from itertools import count

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.tree import BINDERS, FLIPPED, Node, contains, free_names, operation, walk
from mdlsym.latex.grammar.cursor import Term


def listed(layout: str, body: Node, *reach: Node) -> Node:
    """Build a row or a column from a list with dots, whose members may be vectors."""
    rows, columns = build.sizes(body)
    if columns != ONE and (rows != ONE or layout == "row"):
        raise ShapeError("a list with dots may hold scalars or vectors")
    if columns != ONE:
        across = body.args[0] if body.op == "transpose" else make("transpose", body)
        return make("transpose", make("array", across, *reach))
    array = make("array", body, *reach)
    if body.shape:
        return array if layout == "row" else make("vec", array)
    return make("transpose", array) if layout == "row" else array


def optimum(term: Term, body: Node, variable: Node, *tests: Node) -> Node:
    """Build an optimum. That over an index states its range first, and that it is whole."""
    said = [test for test in tests if test.args]
    if term.value == "whole":
        sides = {test.op if test.args[0] == variable else FLIPPED.get(test.op) for test in said}
        if not sides & {"le", "lt", "or"}:
            said = [make("ge", variable, ONE), make("le", variable, length(body, variable)), *said]
        said.append(make("eq", make("floor", variable), variable))
    return make(operation(term.op), body, variable, *dict.fromkeys(said))


def is_improper(body: Node, end: Node) -> bool:
    """Tell an end of [F]_a^b at which F has only a limit."""
    return build.INFINITY in walk(end) or (end == ZERO and contains(body, "log"))


def p_norm(vector: Node, order: Node) -> Node:
    if len(vector.shape) != 2 or vector.shape[1] != ONE:
        raise ShapeError("the matrix norms that can be read are 1, 2, \\infty, F and *")
    taken = free_names(vector) | free_names(order)
    index = build.symbol(
        next(name for k in count() if (name := f"k_{k}" if k else "k") not in taken)
    )
    size = build.power(make("abs", make("entry", vector, index, ONE)), order)
    return build.power(make("sum", size, index, ONE, vector.shape[0]), build.div(ONE, order))


def length(body: Node, index: Node) -> Node:
    """Find the size of what an index runs over."""
    sizes = set()
    for part in walk(body):
        if part.op in ("entry", "column") and part.args[0].shape:
            shape = part.args[0].shape[part.op == "column" :]
            sizes |= {size for size, k in zip(shape, part.args[1:], strict=True) if k == index}
    shadowed = any(part.op in BINDERS and part.args[1] == index for part in walk(body))
    if len(sizes) != 1 or shadowed:
        raise ShapeError(f"the range of {index} is not stated, and no vector fixes it")
    return sizes.pop()
