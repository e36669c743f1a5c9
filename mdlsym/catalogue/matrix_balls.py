"""Matrix functions of balls."""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np
from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.budget import spend
from mdlsym.catalogue import balls
from mdlsym.catalogue.values import (
    Imprecise,
    Pole,
    Unknown,
    Value,
    ball,
    integer,
    magnitude,
    radius,
    widen,
)

MOST_ENTRIES = 40_000


def as_matrix(value: Value) -> acb_mat:
    return value if isinstance(value, acb_mat) else acb_mat([[value]])


def tabulate(rows: int, columns: int, entry: Callable[[int, int], Value]) -> acb_mat:
    if not 0 < rows * columns <= MOST_ENTRIES or rows < 0:
        raise Unknown("a matrix is empty or too large")
    spend(3 * rows * columns)
    return acb_mat([[entry(i, j) for j in range(columns)] for i in range(rows)])


def identity(size: int) -> acb_mat:
    return tabulate(size, size, lambda i, j: int(i == j))


def _charge(a: acb_mat, passes: float = 1) -> None:
    """Report the work of a few products with a matrix."""
    spend(passes * a.nrows() * a.ncols() * min(a.nrows(), a.ncols()) * (0.2 + ctx.prec / 2000))


def times(a: Value, b: Value) -> Value:
    if isinstance(a, acb_mat) and isinstance(b, acb_mat):
        _charge(a)
    return ball(a) * ball(b)


def adjoint(a: acb_mat) -> acb_mat:
    return a.transpose().conjugate()


def determinant(a: acb_mat) -> acb:
    _charge(a)
    value = a.det()
    if value.contains(0) and a.nrows() <= 20:  # this way has no divisions, so zero is exact
        return a.charpoly()[0] * (-1) ** a.nrows()
    return value


def inverse(a: acb_mat) -> acb_mat:
    _charge(a, 3)
    try:
        return a.inv()
    except ZeroDivisionError:
        if determinant(a).is_zero():
            raise Pole("it inverts a singular matrix") from None
        raise Imprecise("a matrix is close to singular") from None


def power(a: acb_mat, exponent: Value) -> acb_mat:
    if not (isinstance(exponent, fmpq) and exponent.q == 1):
        return spectral(a, lambda x: balls.power(x, exponent))
    base = inverse(a) if exponent < 0 else a
    if exponent == 0:
        return identity(a.nrows())
    result = base
    _charge(a, 2 * int(exponent.p).bit_length())
    for bit in bin(abs(int(exponent.p)))[3:]:
        result = result * result * base if bit == "1" else result * result
    return result


def _pivots(a: acb_mat) -> list[tuple[int, int]]:
    """Eliminate with full pivoting until only rounding error is left."""
    found: list[tuple[int, int]] = []
    cells = list(product(range(a.nrows()), range(a.ncols())))
    noise = magnitude(a) * arb(2) ** -(ctx.prec * 3 // 4)
    while cells:
        spend(30 + 6 * len(cells))
        i, j = max(cells, key=lambda cell: a[cell].abs_lower())
        if a[i, j].contains(0):
            if max(a[cell].abs_upper() for cell in cells) > noise:
                raise Imprecise("the rank is not clear")
            break
        found.append((i, j))
        a = a - _part(a, range(a.nrows()), [j]) * _part(a, [i], range(a.ncols())) / a[i, j]
        cells = [cell for cell in cells if cell[0] != i and cell[1] != j]
    return found


def _part(a: acb_mat, rows: range | list[int], columns: range | list[int]) -> acb_mat:
    return acb_mat([[a[i, j] for j in columns] for i in rows])


def pseudoinverse(a: acb_mat) -> acb_mat:
    if not (pivots := _pivots(a)):
        return acb_mat(a.ncols(), a.nrows())
    rows = adjoint(_part(a, [i for i, _ in pivots], range(a.ncols())))
    columns = adjoint(_part(a, range(a.nrows()), [j for _, j in pivots]))
    return rows * inverse(columns * a * rows) * columns


def is_hermitian(a: acb_mat) -> bool:
    return bool(a.overlaps(adjoint(a)))


def _decompose(a: acb_mat) -> tuple[list[acb], acb_mat]:
    """Diagonalise a Hermitian matrix. By Weyl's inequality, the nudge that splits ties is small."""
    size = a.nrows()
    if is_hermitian(a) and a == diagonal_matrix(diagonal := diagonal_of(a)):
        return diagonal.entries(), identity(size)
    if not is_hermitian(a) or size > 20:
        raise Unknown("only Hermitian matrices of moderate size are diagonalised")
    _charge(a, 100)
    nudge = (magnitude(a) + arb(2) ** -ctx.prec) * arb(2) ** -(ctx.prec // 2)
    split = a + tabulate(size, size, lambda i, j: nudge * (i + 1) * (i == j))
    values, vectors = split.mid().eig(right=True, algorithm="approx")
    error = size * (radius(a) + 2 * nudge)
    return [widen(acb(value.real.mid()), error) for value in values], vectors.mid()


def _decompose_general(a: acb_mat) -> tuple[list[acb], acb_mat]:
    try:
        values, vectors = a.eig(right=True)
    except ValueError:
        raise Unknown("a matrix has eigenvalues that cannot be told apart") from None
    return values, vectors


def eigenvalues(a: acb_mat) -> list[acb]:
    """Return those of a Hermitian matrix, in ascending order."""
    is_large = a.nrows() > 12 and is_hermitian(a) and a != diagonal_matrix(diagonal_of(a))
    values = _rough_eigenvalues(a) if is_large else _decompose(a)[0]
    return sorted(values, key=lambda value: value.real.mid())


def _rough_eigenvalues(a: acb_mat) -> list[acb]:
    """Enclose LAPACK's eigenvalues by Kahan's bound, from the residual of its eigenvectors."""
    _charge(a, 4)
    scale = magnitude(a)
    roots, vectors = np.linalg.eigh([[complex(z / scale) for z in row] for row in a.tolist()])
    values, basis = [acb(root) * scale for root in roots], acb_mat(vectors.tolist())
    residual = norm(a * basis - basis * diagonal_matrix(acb_mat([values])), "fro")
    defect = norm(adjoint(basis) * basis - identity(a.nrows()), "fro")
    return [widen(value, (2 * residual / (1 - defect).sqrt()).abs_upper()) for value in values]


def spectral(a: acb_mat, function: Callable[[Value], Value]) -> acb_mat:
    values, vectors = _decompose(a) if is_hermitian(a) else _decompose_general(a)
    images, size = list(map(function, values)), a.nrows()
    diagonal = tabulate(size, size, lambda i, j: images[i] * (i == j))
    return widen(vectors * diagonal * inverse(vectors), size * max(map(radius, images)))


def singular_values(a: acb_mat) -> list[acb]:
    gram = adjoint(a) * a if a.nrows() >= a.ncols() else a * adjoint(a)
    return [acb(value.real.nonnegative_part().sqrt()) for value in eigenvalues(gram)]


def norm(a: acb_mat, kind: str) -> Value:
    is_vector = 1 in (a.nrows(), a.ncols())
    if kind == "fro" or (kind in ("2", "nuc") and is_vector):
        return acb(arb(sum(abs(x) * abs(x) for x in a.entries())).nonnegative_part().sqrt())
    if kind in ("2", "nuc"):
        return singular_values(a)[-1] if kind == "2" else sum(singular_values(a))
    if kind not in ("1", "inf"):
        p = acb(fmpq(kind))
        return sum(acb(abs(x)) ** p for x in a.entries()) ** (1 / p)
    lines = (a.transpose() if (kind == "1") != (a.nrows() == 1) else a).tolist()
    return acb(reduce(arb.max, (sum(map(abs, line)) for line in lines)))


def block(blocks: list[acb_mat], width: int) -> acb_mat:
    bands = (blocks[k : k + width] for k in range(0, len(blocks), width))
    lines = (line for band in bands for line in zip(*(b.tolist() for b in band), strict=True))
    return acb_mat([[entry for piece in line for entry in piece] for line in lines])


def kronecker(a: acb_mat, b: acb_mat) -> acb_mat:
    p, q = b.nrows(), b.ncols()
    return tabulate(a.nrows() * p, a.ncols() * q, lambda i, j: a[i // p, j // q] * b[i % p, j % q])


def _index(position: Value, size: int) -> int:
    if not 1 <= (k := integer(ball(position)[0, 0])) <= size:
        raise Unknown("an index is out of range")
    return k - 1


def diagonal_matrix(a: acb_mat) -> acb_mat:
    values = a.entries()
    return tabulate(len(values), len(values), lambda i, j: values[i] if i == j else 0)


def diagonal_of(a: acb_mat) -> acb_mat:
    return tabulate(a.nrows(), 1, lambda i, _: a[i, i])


def rank(a: acb_mat) -> fmpq:
    return fmpq(len(_pivots(a)))


def entry(a: acb_mat, i: acb_mat, j: acb_mat) -> acb:
    return a[_index(i, a.nrows()), _index(j, a.ncols())]


def column(a: acb_mat, j: acb_mat) -> acb_mat:
    return _part(a, range(a.nrows()), [_index(j, a.ncols())])
