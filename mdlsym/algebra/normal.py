"""Decide and tidy matrix, trace and scalar expressions by their normal form."""

from __future__ import annotations

from contextlib import suppress

from mdlsym.algebra.matrices.entrywise import EntrywiseReader, entries, is_small
from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.indices import vanishes_by_indices
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.rewriting import follows, modulo
from mdlsym.algebra.matrices.structure import blocks
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import make, sub
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import SCOPED, Node, walk


def vanishes(node: Node, scope: Scope) -> bool:
    """Prove that an expression is zero at every declared point where it is defined.

    Whether it is defined is the caller's question: ``x/x - 1`` and ``A^{-1} A - I`` vanish.
    Equations among the scope's constraints are used. Expectations and derivatives are opaque,
    so pass the tree through :func:`mdlsym.calculus.resolve` first.

    Returns
    -------
    bool
        True is a proof. False only means that none was found.
    """
    scope = scope.around(node)
    with suppress(OutOfReach):
        reader = Reader(scope, thorough=True)
        if _is_zero(_read(reader, node), declared_zeros(reader)):
            return True
    if any(part.shape and is_small(part) for part in walk(node)):
        with suppress(OutOfReach):
            reader = EntrywiseReader(scope, thorough=True)
            return _is_zero(reader.read(node), declared_zeros(reader))
    return False


def collect(node: Node, scope: Scope) -> Node:
    """Expand an expression and collect it by matrix products, then by traces and functions.

    Raises
    ------
    OutOfReach
        If the expansion is too large, or the tree holds a relation or an ``O()`` term.
    """
    return tidy(Reader(scope.around(node)).read(node))


def tidy(form: Form) -> Node:
    """Write a form, with its blocks or entries in their places."""
    form = form.like((word, _rationalised(c)) for word, c in form.terms.items())
    grid = blocks(form)
    shell = make("zeros", form.rows, form.columns)
    units = [letter.kind == "unit" and letter.parts[2].op == "number" for letter in form.letters]
    if units and all(units) and is_small(shell):
        grid = [[form.algebra.scalar(value) for value in row] for row in entries(form)]
    if grid is None:
        return write(form)
    return make("block", *(write(block) for row in grid for block in row), value=len(grid[0]))


def _rationalised(value: Ratio) -> Ratio:
    """Write x^2/|x| as |x|, which is defined at zero too."""
    for atom in value.denominator.atoms:
        if atom.kind == "power" or atom.node.value == "i":
            root = value.field.of(atom)
            other = (value.numerator * root) / (value.denominator * root)
            if other.bottom.is_one():
                return other
    return value


def _read(reader: Reader, node: Node) -> Form:
    """Read the inverses first, the smallest first, so that each rule knows what is invertible."""
    divisions = [part for part in walk(node, skip=SCOPED) if part.op in ("pow", "div")][::-1]
    if any(part.shape for part in divisions):
        for part in sorted(divisions, key=lambda part: sum(1 for _ in walk(part))):
            reader.read(part)
    return reader.read(node)


def declared_zeros(reader: Reader) -> list[Form]:
    """List what the declared equations set to zero. Squaring one frees it of a norm."""
    zeros = []
    for relation in reader.scope.relations:
        if relation.op == "eq":
            with suppress(OutOfReach):
                left, right = map(reader.read, relation.args)
                gap = reader.read(sub(*relation.args))
                zeros += [gap, left @ left - right @ right] if gap.is_scalar else [gap]
                if isinstance(reader, EntrywiseReader) and is_small(relation.args[0]):
                    zeros += [reader.scalar(value) for row in entries(gap) for value in row]
    return [zero for zero in zeros if zero]


def _is_zero(form: Form, zeros: list[Form]) -> bool:
    form = modulo(form, zeros)
    if not form:
        return True
    if grid := blocks(form):
        return all(_is_zero(block, zeros) for row in grid for block in row)
    return vanishes_by_indices(form) or follows(form, zeros)
