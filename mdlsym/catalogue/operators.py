"""The matrix operators. Sums, products, powers and blocks belong to the tree itself."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
from flint import acb_mat

from mdlsym.catalogue import balls, batches, matrix_balls
from mdlsym.catalogue.batches import Batch, whole
from mdlsym.catalogue.matrix_balls import spectral, tabulate
from mdlsym.catalogue.records import Operator
from mdlsym.catalogue.values import Unknown, Value

_SAME, _SQUARE, _TURNED = ("mn -> m,n",), ("nn -> n,n",), ("mn -> n,m",)
_ENDS = {"min": 0, "max": -1}


def _scalar(function: Callable[..., Batch]) -> Callable[..., Batch]:
    return lambda *args: np.asarray(function(*args))[:, None, None]


def _spectral(function: Callable[[Batch], Batch]) -> Callable[[Batch], Batch]:
    def values(a: Batch) -> Batch:
        if np.allclose(a, batches.adjoint(a)):
            roots, vectors = np.linalg.eigh(a)
            return np.asarray(vectors * function(roots)[:, None, :] @ batches.adjoint(vectors))
        roots, vectors = np.linalg.eig(a)
        return np.asarray(vectors * function(roots)[:, None, :] @ np.linalg.inv(vectors))

    return values


def _kronecker(a: Batch, b: Batch) -> Batch:
    cells = a[:, :, None, :, None] * b[:, None, :, None, :]
    return cells.reshape(len(cells), a.shape[1] * b.shape[1], -1)


def _diag(a: Batch) -> Batch:
    if 1 in a.shape[1:]:
        return np.asarray(a * np.eye(max(a.shape[1:])))
    return np.linalg.diagonal(a)[:, :, None]


def _ball_diag(a: acb_mat) -> Value:
    is_vector = 1 in (a.nrows(), a.ncols())
    return matrix_balls.diagonal_matrix(a) if is_vector else matrix_balls.diagonal_of(a)


def _place(index: Batch, size: int) -> list[int]:
    if not 1 <= whole(index) <= size:
        raise Unknown("an index is out of range")
    return [whole(index) - 1]


def _norm(a: Batch, kind: str) -> Batch:
    if 1 in a.shape[1:] or kind not in ("1", "2", "inf", "fro", "nuc"):
        top, _, bottom = kind.replace("fro", "2").replace("nuc", "2").partition("/")
        return np.asarray(np.linalg.vector_norm(a, axis=(1, 2), ord=float(top) / int(bottom or 1)))
    if kind in ("fro", "nuc"):
        return np.asarray(np.linalg.matrix_norm(a, ord="fro" if kind == "fro" else "nuc"))
    return np.asarray(np.linalg.matrix_norm(a, ord=float(kind)))


def _eigenvalue(a: Batch, end: str) -> Batch:
    if not np.allclose(a, batches.adjoint(a)):
        raise Unknown("only the eigenvalues of a Hermitian matrix are in order")
    return np.linalg.eigvalsh(a)[:, _ENDS[end]]


# fmt: off
_RECORDS = (
    Operator(
        "transpose", _TURNED, latex="^T", sympy="Transpose", on_scalar="A", linear=True,
        ball=acb_mat.transpose, batch=lambda a: a.mT,
    ),
    Operator(
        "adjoint", _TURNED, latex="^H", sympy="Adjoint", on_scalar="conj(A)",
        differential="adjoint(dA)", ball=matrix_balls.adjoint, batch=batches.adjoint,
    ),
    Operator(
        "conj", _SAME, latex="^*", differential="conj(dA)", ball=acb_mat.conjugate, batch=np.conj,
    ),
    Operator("re", _SAME, differential="re(dA)", ball=lambda a: acb_mat(a.real), batch=np.real),
    Operator("im", _SAME, differential="im(dA)", ball=lambda a: acb_mat(a.imag), batch=np.imag),
    Operator(
        "exp", _SQUARE, ball=acb_mat.exp,
        batch=lambda a: np.asarray(import_module("scipy.linalg").expm(a)),
    ),
    Operator("log", _SQUARE, ball=lambda a: spectral(a, balls.log), batch=_spectral(np.emath.log)),
    Operator(
        "sqrt", _SQUARE, ball=lambda a: spectral(a, balls.sqrt), batch=_spectral(np.emath.sqrt),
    ),
    Operator(
        "trace", ("nn -> 1,1",), words="tr Tr trace Trace", latex=r"\operatorname{tr}",
        sympy="Trace", on_scalar="A", linear=True,
        ball=acb_mat.trace, batch=_scalar(np.linalg.trace),
    ),
    Operator(
        "det", ("nn -> 1,1",), words="det Det", latex=r"\det", sympy="Determinant", on_scalar="A",
        differential="det(A)*trace(A**-1*dA)",
        ball=matrix_balls.determinant, batch=_scalar(np.linalg.det),
    ),
    Operator(
        "rank", ("mn -> 1,1",), words="rank Rank rk",
        ball=matrix_balls.rank, batch=_scalar(np.linalg.matrix_rank),
    ),
    Operator("pinv", _TURNED, latex="^+", ball=matrix_balls.pseudoinverse, batch=np.linalg.pinv),
    Operator(
        "vec", ("mn -> mn,1",), words="vec Vec", on_scalar="A", linear=True,
        ball=lambda a: acb_mat(a.nrows() * a.ncols(), 1, a.transpose().entries()),
        batch=lambda a: a.mT.reshape(len(a), -1, 1),
    ),
    Operator(
        "diag", ("n1 -> n,n", "1n -> n,n", "nn -> n,1"), words="diag Diag", on_scalar="A",
        linear=True, ball=_ball_diag, batch=_diag,
    ),
    Operator(
        "kron", ("mn pq -> mp,nq",), "A B", latex=r"\otimes", sympy="KroneckerProduct",
        linear=True, ball=matrix_balls.kronecker, batch=_kronecker,
    ),
    Operator(
        "hadamard", ("mn mn -> m,n",), "A B", latex=r"\odot", sympy="HadamardProduct", linear=True,
        ball=lambda a, b: tabulate(a.nrows(), a.ncols(), lambda i, j: a[i, j] * b[i, j]),
        batch=np.multiply,
    ),
    Operator(
        "entry", ("mn 11 11 -> 1,1",), "A i j", linear=True, ball=matrix_balls.entry,
        batch=lambda a, i, j: a[:, _place(i, a.shape[1])][:, :, _place(j, a.shape[2])],
    ),
    Operator(
        "column", ("mn 11 -> m,1",), "A j", linear=True, ball=matrix_balls.column,
        batch=lambda a, j: a[:, :, _place(j, a.shape[2])],
    ),
    Operator(
        "norm", ("mn -> 1,1",), on_scalar="abs(A)", ball=matrix_balls.norm, batch=_scalar(_norm),
    ),
    Operator(
        "eigenvalue", ("nn -> 1,1",), latex=r"\lambda_{\%s}",
        ball=lambda a, end: matrix_balls.eigenvalues(a)[_ENDS[end]], batch=_scalar(_eigenvalue),
    ),
    Operator(
        "singular", ("mn -> 1,1",), latex=r"\sigma_{\%s}", on_scalar="abs(A)",
        ball=lambda a, end: matrix_balls.singular_values(a)[_ENDS[end]],
        batch=_scalar(lambda a, end: np.linalg.svdvals(a)[:, ::-1][:, _ENDS[end]]),
    ),
)
# fmt: on
OPERATORS: dict[str, Operator] = {record.name: record for record in _RECORDS}
