"""One noisy mixture, on which quadrature cross-checks the derived bias."""

from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mdlsym_derivations.ica import bias, moments
from mdlsym_verify.ica import quadrature
from mdlsym_verify.ica.samplers import Array
from mdlsym_verify.judging import by_name

SHAPES, GAMMAS = (2, 3), (0.6, 0.2)
A = np.array([[1, 0.6 - 0.2j], [0.3j, 0.7]])
R = np.array([[1, 0.4 + 0.3j], [0.4 - 0.3j, 1.5]])
RBAR = np.array([[0.2 - 0.3j, 0.1 + 0.2j], [0.1 + 0.2j, 0.4j]])
_ITERATIONS = 3


@cache
def derived_bias() -> Array:
    """Evaluate the derived C."""

    def entry(i: int, j: int) -> complex:
        values: dict[str, Any] = {"R_ii": R[i, i].real, "Rbar_ii": RBAR[i, i]}
        values |= {"R_ij": R[i, j], "Rbar_ij": RBAR[i, j]}
        for name in moments.CURVATURES:
            for index, k in (("i", i), ("j", j)):
                source = {"c": SHAPES[k], "gamma": GAMMAS[k]}
                values[f"{name}_{index}"] = by_name(moments.moment(name).expr, source).evalf()
        parts = (bias.solution("i", "ij"[i != j], part).expr for part in (sp.re, sp.im))
        return complex(*(float(by_name(part, values)) for part in parts))

    return np.array([[entry(i, j) for j in range(2)] for i in range(2)])


def residual(C: Array) -> float:
    """Return what W = (I + sigma^2 C) inv(A) leaves of the first-order error of inv(A)."""
    return float(abs(_change(C) - _quiet()).max() / abs(_unmoved() - _quiet()).max())


@cache
def gap() -> float:
    return residual(derived_bias())


@cache
def gains(power: float) -> Array:
    """Solve the stationarity condition for G = W A in noise of this power, by the chord method."""
    G: Array = np.eye(2, dtype=complex)
    for _ in range(_ITERATIONS):
        error = _error(G, power) - _quiet()
        G = G - np.linalg.solve(_slopes(), error.ravel().view(float)).view(complex).reshape(2, 2)
    return G


@cache
def _slopes(step: float = 1e-7) -> Array:
    """Differentiate the noise-free condition by the real and imaginary parts of G."""
    moves = np.eye(8).view(complex).reshape(8, 2, 2)
    changes = (_error(np.eye(2) + step * move, 0) - _quiet() for move in moves)
    return np.array([change.ravel().view(float) / step for change in changes]).T


def _error(G: Array, power: float) -> Array:
    return quadrature.stationarity(G, power * R, power * RBAR, SHAPES, GAMMAS)


def _change(C: Array, power: float = 1e-8) -> Array:
    return _error(np.eye(2) + power * C, power)


_quiet = cache(lambda: _change(0 * R, 0))
_unmoved = cache(lambda: _change(0 * R))
