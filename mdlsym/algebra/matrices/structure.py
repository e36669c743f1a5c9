"""Kronecker and Hadamard products, vec, diag, entries and blocks."""

from __future__ import annotations

from functools import reduce

from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.letters import (
    CONJUGATED,
    TRANSPOSED,
    Letter,
    LetterKind,
    Word,
    flipped,
    spelling,
)
from mdlsym.algebra.matrices.writing import word_node, write_ratio
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.algebra.scalars.scalars import function
from mdlsym.formula.build import (
    MINUS_ONE,
    ONE,
    add,
    dimension,
    make,
    mul,
    number,
    sizes,
    substitute,
)
from mdlsym.formula.tree import Node, operation

Factor = tuple[Word, Node]
"""An operand of a Kronecker or Hadamard product: a word and its number of rows."""

_INHERITED = frozenset({"positive definite", "positive semidefinite", "invertible"})


def unit(algebra: Algebra, index: Node, size: Node) -> Form:
    """Return a column of the identity."""
    if size == ONE:
        return algebra.identity(ONE)
    index = write_ratio(algebra.size(index))
    node = make("column", make("identity", size), index)
    return algebra.word(algebra.alphabet.formal("unit", node, {"real"}, index))


def ones(algebra: Algebra, size: Node) -> Form:
    if size == ONE:
        return algebra.identity(ONE)
    return algebra.word(algebra.alphabet.formal("ones", make("ones", size, ONE), {"real"}))


def pieces(algebra: Algebra, heights: tuple[Node, ...]) -> list[Form]:
    """Return the block columns of the identity, for blocks of these heights."""
    size = dimension(add(*heights))
    if len(heights) == 1:
        return [algebra.identity(size)]
    if set(heights) == {ONE}:
        return [unit(algebra, number(k + 1), size) for k in range(len(heights))]
    columns = []
    for k, width in enumerate(heights):
        blocks = [_zeros(height, width) for height in heights]
        blocks[k] = word_node((), width)
        node = make("block", *blocks, value=1)
        columns.append(algebra.word(algebra.alphabet.formal("piece", node, {"real"}, heights, k)))
    return columns


def _zeros(rows: Node, columns: Node) -> Node:
    return number(0) if rows == ONE == columns else make("zeros", rows, columns)


def assemble(grid: list[list[Form]]) -> Form:
    """Return the block matrix with these rows."""
    algebra = grid[0][0].algebra
    down = pieces(algebra, tuple(row[0].rows for row in grid))
    across = pieces(algebra, tuple(block.columns for block in grid[0]))
    return algebra.zeros(down[0].rows, across[0].rows).total(
        left @ block @ right.T
        for left, row in zip(down, grid, strict=True)
        for block, right in zip(row, across, strict=True)
    )


def blocks(form: Form) -> list[list[Form]] | None:
    """Split a form along the partitions that its words begin and end with, if there are any."""

    def cuts(ends: list[Letter], size: Node) -> list[Form]:
        found = (x.parts[2] for x in ends if x.kind == "piece" and not x.parts[1] & TRANSPOSED)
        return pieces(form.algebra, next(found, (size,)))

    down = cuts([word[0] for word in form.terms if word], form.rows)
    across = cuts([word[-1].T for word in form.terms if word], form.columns)
    if len(down) == len(across) == 1:
        return None
    return [[left.T @ form @ right for right in across] for left in down]


def factors(algebra: Algebra, letter: Letter) -> list[Form]:
    """Return the operands of a Kronecker or Hadamard letter."""
    return [algebra.word(*word, size=rows) for word, rows in letter.parts]


def _operands(kind: str, word: Word, rows: Node) -> tuple[Factor, ...]:
    return word[0].parts if len(word) == 1 and word[0].kind == kind else ((word, rows),)


def _columns(factor: Factor) -> Node:
    return factor[0][-1].columns if factor[0] else factor[1]


def _product_letter(algebra: Algebra, kind: LetterKind, operands: list[Factor]) -> Form:
    def parts(flip: int) -> tuple[Factor, ...]:
        turned = [
            (flipped(f[0], flip), _columns(f) if flip & TRANSPOSED else f[1]) for f in operands
        ]
        return tuple(turned if kind == "kron" else sorted(turned, key=lambda f: spelling(f[0])))

    def write(*variant: Factor) -> Node:
        return reduce(
            lambda a, b: make(operation(kind), a, b), (word_node(*factor) for factor in variant)
        )

    traits: frozenset[str] = frozenset()
    if all(len(word) < 2 for word, _ in operands):
        traits = _INHERITED.intersection(*(word[0].traits for word, _ in operands if word))
    if kind == "hadamard" and "positive semidefinite" not in traits:  # Schur's theorem needs it
        traits = frozenset()
    return algebra.word(algebra.alphabet.family(kind, parts, write, traits))


def outer_product(algebra: Algebra, word: Word) -> tuple[Form, Form] | None:
    """Cut a word into a column and a row, if it passes through size one."""
    for k, letter in enumerate(word[:-1]):
        if letter.is_column:
            return algebra.word(*word[: k + 1]), algebra.word(*word[k + 1 :])
    return None


def kron(left: Form, right: Form) -> Form:
    algebra = left.algebra
    if left.is_scalar or right.is_scalar or left.columns == right.rows == ONE:
        return left @ right
    if left.rows == right.columns == ONE:
        return right @ left
    rows, columns = (
        dimension(mul(left.rows, right.rows)),
        dimension(mul(left.columns, right.columns)),
    )

    def pair(first: Word, second: Word) -> Form:
        one, other = outer_product(algebra, first), outer_product(algebra, second)
        if one and other:
            return kron(one[0], other[0]) @ kron(one[1], other[1])
        operands: list[Factor] = []
        for word, size in _operands("kron", first, left.rows) + _operands(
            "kron", second, right.rows
        ):
            if operands and not word and not operands[-1][0]:
                size = dimension(mul(operands.pop()[1], size))
            operands.append((word, size))
        return (
            _product_letter(algebra, "kron", operands) if operands[1:] else algebra.identity(rows)
        )

    return left.linear(lambda a: right.linear(lambda b: pair(a, b), rows, columns), rows, columns)


def hadamard(left: Form, right: Form) -> Form:
    algebra, shape = left.algebra, (left.rows, left.columns)
    if left.is_scalar:
        return left @ right

    def pair(first: Word, second: Word) -> Form:
        for one, other in ((first, second), (second, first)):
            neutral = one and all(letter.kind == "ones" for letter in one)
            if neutral or (not one and all(letter.is_diagonal for letter in other)):
                return algebra.word(*other, size=left.rows)
        operands = _operands("hadamard", first, left.rows) + _operands(
            "hadamard", second, left.rows
        )
        masks = [operand for operand in operands if not operand[0]]  # I o I is I
        return _product_letter(algebra, "hadamard", masks[:1] + [f for f in operands if f[0]])

    return left.linear(lambda a: right.linear(lambda b: pair(a, b), *shape), *shape)


def vec(form: Form) -> Form:
    algebra = form.algebra
    if ONE in (form.rows, form.columns):
        return form if form.columns == ONE else form.T

    def stack(word: Word) -> Form:
        if outer := outer_product(algebra, word):
            return kron(outer[1].T, outer[0])
        if algebra.thorough and len(word) == 1 and word[0].kind == "hadamard":
            return reduce(hadamard, map(vec, factors(algebra, word[0])))

        def write(word: Word, rows: Node, transposed: int) -> Node:
            node = make("vec", word_node(word, rows))
            if transposed and any(letter.clutter for letter in word):
                mirror = flipped(word, CONJUGATED)
                if spelling(mirror) < spelling(word):
                    return make("adjoint", make("vec", word_node(mirror)))
            return make("transpose", node) if transposed else node

        return algebra.word(
            algebra.alphabet.family(
                "vec", lambda f: (flipped(word, f & CONJUGATED), form.rows, f & TRANSPOSED), write
            )
        )

    return form.linear(stack, dimension(mul(form.rows, form.columns)), ONE)


def unstacked(algebra: Algebra, letter: Letter) -> Form:
    """Return the matrix whose columns a vec letter stacks."""
    return algebra.word(*letter.parts[0], size=letter.parts[1])


def diag(form: Form) -> Form:
    """Turn a vector into a diagonal matrix, or a matrix into its diagonal."""
    algebra = form.algebra
    if form.is_scalar:
        return form
    if form.rows == form.columns:
        return hadamard(algebra.identity(form.rows), form) @ ones(algebra, form.rows)
    column = form if form.columns == ONE else form.T

    def spread(word: Word) -> Form:
        if word[-1].kind == "ones" and all(map(_is_diagonal, word[:-1])):
            return algebra.word(*word[:-1], size=column.rows)
        if word[0].kind == "diag":
            return algebra.word(word[0]) @ spread(word[1:])
        letter = algebra.alphabet.family(
            "diag",
            lambda flip: (flipped(word, flip & CONJUGATED),),
            lambda word: make("diag", word_node(word)),
            {"diagonal"},
        )
        return algebra.word(letter)

    return column.linear(spread, column.rows, column.rows)


def _is_diagonal(letter: Letter) -> bool:
    return letter.is_diagonal or (letter.kind == "hadamard" and not letter.parts[0][0])


def interact(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    """Multiply two neighbours by a rule for the pair, or for its transpose."""
    product = _interact(algebra, left, right)
    if product is None and (mirror := _interact(algebra, right.T, left.T)) is not None:
        return mirror.T
    return product


def _interact(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    if left.is_column:
        return None
    match left.kind, right.kind:
        case "unit", "unit":
            indices = [algebra.size(letter.parts[2]) for letter in (left, right)]
            return algebra.scalar(function(algebra, "delta", indices))
        case "ones", "unit":
            return algebra.identity(ONE)
        case "ones", "ones":
            return algebra.scalar(algebra.size(right.rows))
        case "piece", "piece" if left.parts[1:3] == (TRANSPOSED, right.parts[2]):
            if right.parts[1] & TRANSPOSED:
                return None
            same = left.parts[3] == right.parts[3]
            return algebra.identity(left.rows) if same else algebra.zeros(left.rows, right.columns)
        case "array", "unit" if left.is_row or not left.parts[1] & TRANSPOSED:
            body, index, low, _ = left.parts[0].args
            place = add(right.parts[2], low, MINUS_ONE)
            return algebra.read(substitute(body, {index: place})).flipped(
                left.parts[1] & CONJUGATED
            )
        case "diag", "ones":
            return algebra.word(*left.parts[0])
        case "diag", "unit":
            column = algebra.word(right)
            return column @ (column.T @ algebra.word(*left.parts[0]))
        case _, "unit" if left.is_diagonal:
            return algebra.word(right) * algebra.loop((right.T, left, right))
        case "hadamard", "unit":
            return reduce(hadamard, (f @ algebra.word(right) for f in factors(algebra, left)))
        case "unit", "hadamard" if right.is_column:
            return reduce(hadamard, (algebra.word(left) @ f for f in factors(algebra, right)))
        case "vec", "vec":
            first, second = unstacked(algebra, left), unstacked(algebra, right)
            if first.rows == second.rows:
                return algebra.scalar((first.T @ second).trace())
        case "kron", "vec" if len(left.parts) == 2:
            (outer, inner), middle = factors(algebra, left), unstacked(algebra, right)
            if inner.columns == middle.rows:
                return vec(inner @ middle @ outer.T)
        case "kron", "kron":
            return _mixed_product(factors(algebra, left), factors(algebra, right))
        case "kron", _:
            one, lefts, other = algebra.identity(ONE), factors(algebra, left), algebra.word(right)
            return _mixed_product(lefts, [other, one]) or _mixed_product(lefts, [one, other])
    return None


def _mixed_product(lefts: list[Form], rights: list[Form]) -> Form | None:
    """Apply (A kron B)(C kron D) = AC kron BD at the first place where the sizes agree."""
    for i in range(1, len(lefts)):
        for j in range(1, len(rights)):
            first, second = reduce(kron, lefts[:i]), reduce(kron, rights[:j])
            if first.columns == second.rows:
                return kron(first @ second, reduce(kron, lefts[i:]) @ reduce(kron, rights[j:]))
    return None


def trace_of_letter(algebra: Algebra, letter: Letter) -> Ratio | None:
    if letter.kind == "diag":
        return (ones(algebra, letter.rows).T @ algebra.word(*letter.parts[0])).scalar
    if letter.kind == "kron" and all(factor[1] == _columns(factor) for factor in letter.parts):
        return reduce(Ratio.__mul__, (factor.trace() for factor in factors(algebra, letter)))
    return None


def entry(form: Form, row: Node, column: Node) -> Form:
    algebra = form.algebra
    return unit(algebra, row, form.rows).T @ (form @ unit(algebra, column, form.columns))


def read_array(algebra: Algebra, node: Node) -> Form:
    """Return a letter whose entries, or columns, are the body at each index."""
    body, index, low, _ = node.args
    if sizes(node) == sizes(body):
        return algebra.read(substitute(body, {index: low}))
    return algebra.word(algebra.alphabet.formal("array", node))


def read_block(algebra: Algebra, node: Node) -> Form:
    assert isinstance(node.value, int)
    forms = [algebra.read(block) for block in node.args]
    result = assemble([forms[k : k + node.value] for k in range(0, len(forms), node.value)])
    assert (result.rows, result.columns) == sizes(node)
    return result
