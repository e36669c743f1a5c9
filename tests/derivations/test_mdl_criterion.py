import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from mdlsym_derivations.mdl import threshold
from mdlsym_derivations.mdl.criterion import L, a_d, compare, d, g_d, l_d, n, x
from mdlsym_verify.mdl import samplers


@given(st.lists(st.floats(0.1, 50), min_size=2, max_size=12), st.integers(12, 5000), st.data())
def test_the_difference_is_that_of_the_plain_criterion(values, snapshots, data):
    l = np.sort(values)[::-1]
    k = data.draw(st.integers(1, len(l) - 1))
    point = {L: len(l), n: snapshots, d: k, l_d: l[k - 1], x: l[k - 1] / l[k:].mean()}
    point |= {a_d: l[k:].mean(), g_d: np.exp(np.log(l[k:]).mean())}
    plain, derived = samplers.criterion(l, snapshots), compare()
    assert float(derived.difference.expr.subs(point)) == pytest.approx(
        plain[k - 1] - plain[k], abs=1e-8
    )
    assert float(derived.a_before.subs(point)) == pytest.approx(l[k - 1 :].mean())
    assert float(derived.g_before.subs(point)) == pytest.approx(np.exp(np.log(l[k - 1 :]).mean()))


def test_another_penalty_changes_only_the_level():
    aic = compare(lambda k, a, g: n * (L - k) * sp.log(a / g) + k * (2 * L - k))
    assert aic.log_q == compare().log_q
    assert sp.simplify(aic.level - (2 * (L - d) + 1) / n) == 0


def test_real_data_halve_the_likelihood_and_count_other_parameters():
    real = compare(
        lambda k, a, g: n * (L - k) * sp.log(a / g) / 2 + k * (2 * L - k + 1) * sp.log(n) / 4
    )
    assert sp.simplify(2 * real.log_q - compare().log_q) == 0
    assert sp.simplify(real.level - (L - d + 1) * sp.log(n) / (2 * n)) == 0


def test_the_quadratic_start_nears_the_root_faster_than_the_root_nears_one():
    start = threshold.quadratic_start().expr
    residual = (
        threshold.log_q().subs({threshold.u: start - 1, threshold.m: 10**12}) / threshold.T - 1
    )
    far, near = (abs(residual.subs(threshold.T, sp.Rational(1, k)).n(30)) for k in (10**4, 10**6))
    assert near == pytest.approx(far / 10, rel=0.05)


def test_the_step_converges_quadratically():
    sizes = {L: 9, d: 3}
    log_q, factor = compare().log_q.subs(sizes), threshold.step_factor().expr.subs(sizes)
    stepped = x + (log_q.subs(x, 2) - log_q) * factor
    assert stepped.subs(x, 2) == 2
    assert stepped.diff(x).subs(x, 2) == 0
