"""More sensors than sources, in circular noise of covariance sigma^2 R_v.

ICA then has further outputs u = U^H x that hold noise alone, with U^H A = 0. They must be
independent of y = W x, and circular noise has no pseudo-covariance to ask for more than that they
are uncorrelated. So no mix of them lowers the noise in y: among the left inverses of A, W passes
the least. What remains is the square problem of ``bias``, with another R and with Rbar = 0.
"""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation, resolve
from mdlsym.latex import read_formula, read_scope
from mdlsym_derivations.steps import step

NOISE = "W R_v W^H"
"""The model: the covariance of the noise in the outputs."""

_SCOPE = read_scope(
    [
        "A in C^{M x N}",
        "R_v in C^{M x M} hermitian positive definite",
        "W in C^{N x M}",
        "K in C^{N x N}",
    ]
)


def _resolved(latex: str) -> sp.Expr:
    return resolve(read_formula(latex, _SCOPE).tree, _SCOPE).expr


A, R_v, W, K = map(_resolved, ("A", "R_v", "W", "K"))


@cache
def left_inverse(noise: str = NOISE) -> Derivation:
    """Find what takes the place of the inverse of A, with Lagrange's multipliers K."""
    cost = rf"\operatorname{{tr}}({noise} - (W A - I) K^H - K (W A - I)^H)"
    slope = _resolved(rf"\frac{{\partial}}{{\partial W^*}} {cost}")
    stationary = _solved(slope, W)
    multiplier = _solved(stationary * A - sp.Identity(A.cols), K)
    inverse = stationary.subs(K, multiplier)
    steps = [
        step("The noise in the outputs, with multipliers $K$ for $W A = I$", "J", cost),
        step("Differentiate", r"\frac{\partial J}{\partial W^*}", slope),
        step("Set that to 0", W, stationary),
        step("Then $W A = I$ gives the multipliers", K, multiplier),
        step("The demixing matrix as the noise fades", W, inverse),
    ]
    return Derivation.from_sympy(inverse, steps=steps)


@cache
def noise_covariance() -> Derivation:
    """Find the covariance R of the noise after the left inverse."""
    P = left_inverse().expr
    product = sp.MatMul(P, R_v, _adjoint(P))
    R = product.doit(inv_expand=False)
    steps = [step("Pass the noise through it", "R", product), step("Cancel", "R", R)]
    return Derivation.from_sympy(R, steps=[*left_inverse().working, *steps])


def _solved(equation: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """Solve ``unknown F + G = 0``."""
    rest = equation.subs(unknown, sp.ZeroMatrix(*unknown.shape)).doit()
    scale, (first, *factors) = sp.MatMul(
        *sp.MatMul.make_args((equation - rest).doit())
    ).as_coeff_matrices()
    if first != unknown:
        raise ArithmeticError(f"{unknown} does not lead its term in {equation}")
    rest = -rest / scale
    return (rest * sp.Inverse(sp.MatMul(*factors))).doit(inv_expand=False) if factors else rest


def _adjoint(matrix: sp.Expr) -> sp.Expr:
    """Take the adjoint, knowing that R_v is Hermitian."""
    if isinstance(matrix, sp.MatMul):
        return sp.MatMul(*map(_adjoint, reversed(matrix.args)))
    if isinstance(matrix, sp.Inverse):
        return sp.Inverse(_adjoint(matrix.arg))
    return matrix if matrix == R_v else matrix.adjoint()
