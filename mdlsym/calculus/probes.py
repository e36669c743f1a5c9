"""Apply a linear map, such as an expectation, through Kronecker products and vec.

Between test vectors, (a kron b)^T F (c kron d) is a scalar with no Kronecker product in it. The
image of that scalar is linear in each test vector, which gives back the image of F.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from mdlsym.calculus.matrices.forms import Form
from mdlsym.calculus.matrices.letters import TRANSPOSED, Letter
from mdlsym.calculus.matrices.loops import Diagram, Loops, places
from mdlsym.calculus.matrices.structure import factors, kron, unstacked, vec
from mdlsym.formula.build import ONE, make, symbol
from mdlsym.formula.tree import Node, free_names


def probed(form: Form, names: set[str], linear: Callable[[Form], Form]) -> Form:
    """Apply ``linear``, for which a matrix that is free of ``names`` is a constant."""
    algebra = form.algebra
    hiding = [x for x in form.letters if x.kind in ("kron", "vec") and free_names(x.node) & names]
    if not hiding:
        return linear(form)
    down = _legs(form, [word[0] for word in form.terms if word], form.rows)
    across = _legs(form, [word[-1].T for word in form.terms if word], form.columns)
    loops = Loops(algebra)
    tests = [loops.marker(size, ONE, "real") for size in down + across]
    a, b, c, d = vectors = [algebra.word(test) if test.rows != ONE else None for test in tests]
    left, right = (
        reduce(kron, filter(None, pair), algebra.identity(ONE)) for pair in ((a, b), (c, d))
    )
    image = linear(left.T @ form @ right)
    used = {test for test, vector in zip(tests, vectors, strict=True) if vector}
    diagrams, end = loops.open(
        image, lambda atom: atom.kind == "loop" and any({x, x.T} & used for x in atom.parts)
    )
    return form.total(
        _assembled(loops, tuple(loop for loop in diagram if loop[0] not in (end, end.T)), tests) * c
        for diagram, c in diagrams.items()
    )


def _legs(form: Form, ends: list[Letter], size: Node) -> list[Node]:
    """Find the two sizes whose product is the number of rows of these letters."""
    for letter in ends:
        if letter.kind == "vec" and not letter.parts[2] & TRANSPOSED:
            matrix = unstacked(form.algebra, letter)
            return [matrix.columns, matrix.rows]
        if letter.kind == "kron" and not letter.is_row:
            first, *others = factors(form.algebra, letter)
            return [first.rows, reduce(kron, others).rows]
    return [size, ONE]


def _assembled(loops: Loops, diagram: Diagram, tests: list[Letter]) -> Form:
    """Return the F for which (a kron b)^T F (c kron d) is this product of inner products."""
    algebra = loops.algebra
    strands, partners = {}, set()
    for k, test in enumerate(tests):
        strands[k] = algebra.identity(ONE)
        for loop, _ in places(diagram, {test.T}.__contains__):
            paired = loop[-1] in tests
            strands[k] = loops.value(loop[1 : len(loop) - paired], test.rows)
            if paired:
                partners.add((k, tests.index(loop[-1])))

    def between(i: int, j: int) -> Form:
        return strands[i] if (i, j) in partners else strands[i] @ strands[j].T

    if not partners & {(0, 1), (2, 3), (0, 3), (1, 2)}:
        return kron(between(0, 2), between(1, 3))
    if partners & {(0, 1), (2, 3)}:
        return vec(between(1, 0)) @ vec(between(3, 2)).T
    return kron(between(0, 3), between(1, 2)) @ _commutation(loops, tests[2].rows, tests[3].rows)


def _commutation(loops: Loops, first: Node, second: Node) -> Form:
    """Return the matrix that turns c kron d into d kron c, for vectors of these sizes."""
    algebra = loops.algebra
    if ONE in (first, second):
        return algebra.identity(second if first == ONE else first)
    k = symbol(
        next(name for name in ("k", "j", "m", "kprime") if name not in algebra.scope.variables)
    )
    unit = make("column", make("identity", first), k)
    term = make("kron", make("kron", make("transpose", unit), make("identity", second)), unit)
    return algebra.read(make("sum", term, k, ONE, first))
