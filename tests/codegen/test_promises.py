"""What generated code does at the edges of its promise, and several results in one function."""

import math
import re

import mpmath as mp
import numpy as np
import pytest

import mdlsym
from mdlsym.codegen import generator
from mdlsym.errors import Inaccurate, InputError, OutOfReach


def load(*args, **options):
    namespace = {}
    exec(mdlsym.emit(*args, **options), namespace)
    return namespace["f"]


def test_the_result_is_nan_outside_the_domain():
    function = load("x + p + n", ["x > 0", "0 <= p < 1", "n in Z", "n <= x"])
    inside = [(2.0, 0.0, 1.0), (2.0, -0.0, 2.0), (5e-324, 1 - 2**-53, -3.0)]
    outside = [(0.0, 0.5, 0.0), (-3, 0.5, -4), (2, 1, 1), (2, -1e-300, 1), (2, 0, 0.5), (2, 0, 3)]
    for point in outside:
        assert np.isnan(function(*point))
        found = function(*np.transpose([*inside, point]))
        np.testing.assert_array_equal(found, [*map(sum, inside), np.nan])


def test_an_array_outside_its_domain_gives_nan():
    entropy = load(r"-\sum_i p_i \log p_i", ["p in R^n", "0 <= p_i <= 1"])
    np.testing.assert_allclose(entropy([[0.5, 0.5], [0, 1], [0.5, 2]]), [math.log(2), 0, np.nan])
    trace = load(r"\operatorname{tr} S", ["S in R^{n x n} symmetric positive definite"])
    stack = [[[2, 1], [1, 2]], [[1, 2], [2, 1]], [[2, 1], [0, 2]]]
    np.testing.assert_array_equal(trace(stack), [4, np.nan, np.nan])


def test_few_digits_are_refused_with_a_domain_that_works():
    latex, where = r"\zeta(s, 2)", ["-9 < s < 1/2"]
    with pytest.raises(Inaccurate, match="allow_inaccurate") as refusal:
        mdlsym.emit(latex, where)
    advice = re.search(r"also declare: (.*?)\. To emit", str(refusal.value))[1]
    assert load(latex, [*where, *advice.split(";")])(0.25) == pytest.approx(mp.zeta(0.25, 2))
    with pytest.warns(mdlsym.AccuracyWarning, match="TARGET NOT MET"):
        assert "TARGET NOT MET" in load(latex, where, allow_inaccurate=True).__doc__


def test_a_pole_within_rounding_is_no_reason_to_refuse():
    where = ["k_i, k_j > 0", "0 <= g_i < 1", "0 <= g_j < 1", "x_i, x_j, r, p in R"]
    top = r"(k_j - k_i (g_i x_j + k_j)) r + (x_j - x_i (g_i x_j + k_j)) p"
    bias = load(rf"\frac{{{top}}}{{(g_j x_i + k_i)(g_i x_j + k_j) - 1}}", where)
    assert bias([2, 2], 3, 0.5, 0.5, 2, 2, 1, 1) == pytest.approx([-1, -1])


def test_emitting_gives_up_when_its_work_is_spent(monkeypatch):
    monkeypatch.setattr(generator, "MOST_STEPS", 20_000)
    with pytest.raises(OutOfReach, match="takes too long"):
        mdlsym.emit("{}_2F_1(a, b; c; x)", ["a, b, c > 0", "x < 1"])


@pytest.mark.parametrize(
    ("latex", "where", "point", "true"),
    [
        ("E_{1/2}(x)", ["x > 0"], [1], lambda: mp.expint(0.5, 1)),
        (r"\zeta(1/2, a)", ["a > 0"], [3], lambda: mp.zeta(0.5, 3)),
        ("{}_0F_1(; 500; -x)", ["0 < x < 2000"], [900], lambda: mp.hyp0f1(500, -900)),
        (r"\log I_{1/2}(x)", ["x > 1"], [1e10], lambda: mp.log(mp.besseli(0.5, 1e10))),
        ("I_{x^2}(1/2, 1/2)", ["0 < x < 1/2"], [1e-200], lambda: 2e-200 / mp.pi),
        (r"\sqrt[3]{x}", ["x in R"], [-8], lambda: -2),
        (r"\sqrt{z}", ["z in C"], [complex(-4, -0.0)], lambda: 2j),
        (r"\arcsin z", ["z in C"], [2], lambda: mp.asin(2)),
        (r"\log(x^{a-1})", ["0 <= x <= 1", "a >= 1"], [0, 1], lambda: 0),
        (r"\log(1 + e^x)", ["x in R"], [1e308], lambda: 1e308),
        ("1e6 x", ["x > 0"], [1], lambda: 1e6),
    ],
)
def test_values_that_libraries_get_wrong(latex, where, point, true):
    assert load(latex, where)(*point) == pytest.approx(complex(true()), rel=1e-12, abs=0)


def test_the_lower_tail_of_marcums_function():
    weights = (mp.exp(-242) * mp.mpf(242) ** k / mp.factorial(k) for k in range(60))
    true = mp.fsum(w * mp.gammainc(k + 1, 0, 0.5, regularized=True) for k, w in enumerate(weights))
    assert load("1 - Q_1(a, b)", ["a > 0", "b > 0"])(22, 1) == pytest.approx(true, rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", [(1,), (1, 1)])
def test_an_array_of_one_entry_keeps_its_shape(shape):
    for latex in ("2 x", r"\frac{1 - \cos x}{x^2}"):
        assert load(latex, ["x in R"])(np.full(shape, 0.01)).shape == shape


def test_several_formulas_share_their_work():
    source = mdlsym.emit([r"x \operatorname{erf}(y)", r"\operatorname{erf}(y) + 1"], ["x, y > 1"])
    direct = source[source.index("def _f_direct") :].partition("\n\n\n")[0]
    assert direct.count("special.erf(") == 1
    namespace = {}
    exec(source, namespace)
    assert namespace["f"](3, 2) == pytest.approx((3 * math.erf(2), math.erf(2) + 1))


def test_a_formula_comes_with_its_gradient():
    total, gradient = load(r"\log\sum_i e^{z_i}", ["z in R^n"], gradient="z")([1000, 1000, 0])
    assert total == pytest.approx(1000 + math.log(2))
    np.testing.assert_allclose(gradient, [0.5, 0.5, 0])
    with pytest.raises(InputError, match="no such variable"):
        mdlsym.emit("x", gradient="y")
