"""More sensors than sources, in circular noise of covariance sigma^2 R_v.

ICA then has further outputs u = U^H x that hold noise alone, with U^H A = 0. They must be
independent of y = W x, so W R_v U = 0; circular noise has no pseudo-covariance to ask for more.
What remains is the square problem of ``bias``, with another R and with Rbar = 0.
"""

from functools import cache
from typing import Any

import sympy as sp

from mdlsym.calculus import Derivation

M, N = sp.symbols("M N", integer=True, positive=True)
A, R_v = sp.MatrixSymbol("A", M, N), sp.MatrixSymbol("R_v", M, M)


@cache
def left_inverse() -> Derivation:
    """Find what takes the place of the inverse of A."""
    K = sp.MatrixSymbol("K", N, N)
    uncorrelated = K * A.adjoint() * R_v.inv()
    gain = (uncorrelated * A).subs(K, sp.Identity(N)).doit()
    P = uncorrelated.subs(K, sp.Inverse(gain))
    steps = [
        (
            "The rows of W R_v are orthogonal to U, so they lie in the row space of A^H",
            uncorrelated,
        ),
        ("Without noise W A = I, so K is the inverse of", gain),
        ("The demixing matrix without noise", P),
    ]
    return Derivation.from_sympy(P, steps=steps)


@cache
def noise_covariance() -> Derivation:
    """Find the covariance R of the noise after the left inverse."""
    P = left_inverse().expr
    product = sp.MatMul(P, R_v, _adjoint(P))
    R = product.doit(inv_expand=False)
    steps = [*left_inverse().working, ("Pass the noise through it", product), ("Cancel", R)]
    return Derivation.from_sympy(R, steps=steps)


def _adjoint(matrix: Any) -> Any:
    """Take the adjoint, knowing that R_v is Hermitian."""
    if isinstance(matrix, sp.MatMul):
        return sp.MatMul(*map(_adjoint, reversed(matrix.args)))
    if isinstance(matrix, sp.Inverse):
        return sp.Inverse(_adjoint(matrix.arg))
    return matrix if matrix == R_v else matrix.adjoint()
