"""Sums and products over vectors, at inputs where the formula as written fails."""

import math

import pytest

import mdlsym

MEAN = r"\frac{1}{n} \sum_j x_j"
CASES = {
    "shifted": (r"\log\sum_i e^{x_i}", [], [-1000, -1000], math.log(2) - 1000),
    "shifted, near 0": (r"\log\sum_i e^{x_i}", [], [0, -50], math.exp(-50)),
    "softmax": (r"e^{x_1} / \sum_j e^{x_j}", [], [1891, -981, -1047], 1),
    "scaled": (r"\|x\|", [], [3e200, 4e200], 5e200),
    "centred": (rf"\frac{{1}}{{n}} \sum_i x_i^2 - ({MEAN})^2", [], [1e9 + 1, 1e9 + 3], 1),
    "rounded mean": (
        rf"(\sum_i (x_i - {MEAN})^4) / (\sum_i (x_i - {MEAN})^2)^2",
        [],
        [1, 1 + 2**-52],
        0.5,
    ),
    "log domain": (r"(\prod_i x_i)^{1/n}", ["x_i > 0"], [1e200, 1e250, 1e150], 1e200),
    "product near 1": (r"1 - \prod_i (1 - x_i)", ["0 <= x_i <= 1"], [1e-20, 2e-20], 3e-20),
    "compensated": (r"\sum_i x_i", [], [1e16, 1, -1e16], 1),
    "largest apart": (r"(\sum_i x_i)^2 - \sum_i x_i^2", ["x_i > 0"], [1, 1e20], 2e20),
    "odd roots": (r"\sum_i \sqrt[3]{x_i}", [], [-8, 27], 1),
    "extremes": (r"\max_i x_i - \min_i x_i", [], [2, -1, 7], 8),
}


@pytest.mark.parametrize("title", CASES)
def test_a_reduction_keeps_its_digits(title):
    latex, bounds, vector, true = CASES[title]
    namespace = {}
    exec(mdlsym.emit(latex, ["x in R^n", *bounds]), namespace)
    assert namespace["f"](vector) == pytest.approx(true, rel=1e-12, abs=0)
    assert namespace["f"]([vector] * 3).tolist() == [namespace["f"](vector)] * 3
