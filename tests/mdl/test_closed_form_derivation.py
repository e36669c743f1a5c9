"""The derived pieces of the closed form, against a long bidiagonal matrix and dense densities."""

import mpmath
import numpy as np
import pytest

from mdlsym.mdl.block import log_hypergeometric
from mdlsym_derivations.mdl import closed_form as derived

G, Y, N = 2.5, 0.3, 100
POINT = {derived.g: G, derived.y: Y, derived.n: N}


def test_eigenvalue_and_variance_are_those_of_the_bidiagonal_model():
    matrix = np.diag([G**0.5, *np.ones(59)]) + np.diag(np.full(59, Y**0.5), -1)
    left, values, right = np.linalg.svd(matrix)
    slopes = 2 * values[0] * np.outer(left[:, 0], right[0]) * (matrix != 0)
    variance = (np.sum(slopes**2) - slopes[0, 0] ** 2) / (4 * N)
    assert float(derived.sample_eigenvalue().expr.subs(POINT)) == pytest.approx(values[0] ** 2)
    assert float(derived.coupling_variance().expr.subs(POINT)) == pytest.approx(variance)


def test_the_critical_quadratic_vanishes_at_the_crossing():
    ratio = derived.sample_eigenvalue().expr / (0.9 - derived.noise_deficit().expr)
    residual = derived.critical_quadratic().expr.subs({derived.T: ratio, derived.b: 0.9})
    assert float(residual.subs(POINT)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(("n", "d"), [(2, 1), (3, 2), (9, 8), (100, 3)])
def test_hypergeometric_ratios_match_the_exact_determinant(n, d):
    def exact(x):
        with mpmath.workdps(120):
            x = [mpmath.mpf(value) for value in x]
            rows = [[v**i * mpmath.hyp0f1(n - d + 1 + i, v) for v in x] for i in range(d)]
            scales = rows[0]
            scaled = mpmath.matrix(
                [[v / s for v, s in zip(row, scales, strict=True)] for row in rows]
            )
            powers = mpmath.matrix([[v**i for v in x] for i in range(d)])
            return float(mpmath.log(mpmath.det(scaled) / mpmath.det(powers) * mpmath.fprod(scales)))

    drawn = n**2 * np.linspace(20, 90, d)
    shifted = drawn * np.r_[0.1, np.full(d - 1, 0.7)]
    ours = log_hypergeometric(n, drawn) - log_hypergeometric(n, shifted)
    assert ours == pytest.approx(exact(drawn) - exact(shifted), abs=0.02)
