"""Study a matrix through the scalar that it gives between test vectors.

The scalar (a kron b)^T F (c kron d) is free of the Kronecker products and vecs in F. Whatever
linear map is applied to it, the result is linear in each test vector, and so gives back a matrix.
"""

from __future__ import annotations

from collections.abc import Callable

from mdlsym.algebra.matrices.contractions import through_entries
from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import TRANSPOSED, Letter
from mdlsym.algebra.matrices.loops import Diagram, Loops, places
from mdlsym.algebra.matrices.structure import factors, kron, unstacked, vec
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, dimension, make, mul
from mdlsym.formula.tree import Node, free_names


class Probe:
    """Test vectors for a matrix, whose rows and columns may each be a product of two sizes."""

    def __init__(self, algebra: Algebra, a: Node, c: Node, b: Node = ONE, d: Node = ONE) -> None:
        self.algebra, self.loops = algebra, Loops(algebra)
        self.tests = [self.loops.marker(size, ONE, "real", kind="symbol") for size in (a, b, c, d)]
        vectors = [algebra.word(*[test] * (not test.is_row)) for test in self.tests]
        self.left, self.right = kron(*vectors[:2]), kron(*vectors[2:])

    def scalar(self, form: Form) -> Ratio:
        return (self.left.T @ form @ self.right).scalar

    def matrix(self, value: Ratio) -> Form:
        """Undo ``scalar``, for a value that is linear in each test vector."""

        def is_tested(atom: Atom) -> bool:
            return atom.kind == "loop" and any({x, x.T} & set(self.tests) for x in atom.parts)

        return self.algebra.zeros(self.left.rows, self.right.rows).total(
            self._assembled(tuple(atom.parts for atom, _ in powers)) * rest
            for powers, rest in value.split(is_tested).items()
        )

    def _assembled(self, diagram: Diagram) -> Form:
        strands, partners, tests = {}, set(), self.tests
        for k, test in enumerate(tests):
            found = [loop for loop, _ in places(diagram, {test.T}.__contains__)]
            if len(found) != (not test.is_row):
                raise OutOfReach("a matrix function or a Kronecker product hides the variable")
            word = found[0][1:] if found else ()
            if word and word[-1] in tests:
                partners.add((k, tests.index(word[-1])))
                word = word[:-1]
            strands[k] = self.algebra.word(*word, size=test.rows)

        def between(i: int, j: int) -> Form:
            return strands[i] if (i, j) in partners else strands[i] @ strands[j].T

        if not partners & {(0, 1), (2, 3), (0, 3), (1, 2)}:
            return kron(between(0, 2), between(1, 3))
        if partners & {(0, 1), (2, 3)}:
            return vec(between(1, 0)) @ vec(between(3, 2)).T
        return kron(between(0, 3), between(1, 2)) @ self._commutation(tests[2].rows, tests[3].rows)

    def _commutation(self, first: Node, second: Node) -> Form:
        """Return the matrix that turns c kron d into d kron c, for vectors of these sizes."""
        algebra = self.algebra
        if ONE in (first, second):
            return algebra.identity(second if first == ONE else first)
        k = algebra.unused_index()
        unit = make("column", make("identity", first), k)
        term = make("kron", make("kron", make("transpose", unit), make("identity", second)), unit)
        return algebra.read(make("sum", term, k, ONE, first))


def probed(form: Form, names: set[str], linear: Callable[[Form], Form]) -> Form:
    """Apply a linear map, for which all that is free of ``names`` is constant.

    The map meets those names in plain products only, not in kron, vec, diag or Hadamard letters.
    """
    algebra = form.algebra
    kinds = ("kron", "vec", "diag", "hadamard")
    if not any(x.kind in kinds and free_names(x.node) & names for x in form.all_letters):
        return linear(form)
    a, b = _legs(algebra, [word[0] for word in form.terms if word], form.rows)
    c, d = _legs(algebra, [word[-1].T for word in form.terms if word], form.columns)
    probe = Probe(algebra, a, c, b, d)
    return probe.matrix(through_entries(algebra, probe.scalar(form), names, probe.tests, linear))


def _legs(algebra: Algebra, starts: list[Letter], size: Node) -> tuple[Node, Node]:
    """Find the two sizes whose product is the number of rows of these letters."""
    for letter in starts:
        if letter.kind == "vec" and not letter.parts[2] & TRANSPOSED:
            matrix = unstacked(algebra, letter)
            return matrix.columns, matrix.rows
        if letter.kind == "kron" and not letter.is_row:
            first, *others = factors(algebra, letter)
            return first.rows, dimension(mul(*(other.rows for other in others)))
    return size, ONE
