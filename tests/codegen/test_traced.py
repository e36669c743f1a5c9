"""JAX and PyTorch code under jit, vmap and autograd, where a branch not taken could leak NaN."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import mdlsym


@pytest.fixture(params=["jax", "torch"])
def library(request):
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        yield SimpleNamespace(
            target="torch",
            array=lambda x: module.tensor(x, dtype=module.float64),
            jit=lambda function: module.compile(function, backend="eager"),
            vmap=module.func.vmap,
            grad=module.func.grad,
        )
        return
    with module.enable_x64():
        yield SimpleNamespace(
            target="jax",
            array=lambda x: np.array(x, float),
            jit=module.jit,
            vmap=module.vmap,
            grad=module.grad,
        )


def load(library, latex, where):
    namespace = {}
    exec(mdlsym.emit(latex, where, target=library.target), namespace)
    return namespace["f"]


# Formula, declarations, and points with their values and gradients.
CASES = {
    "limit": (
        r"\frac{e^x - 1}{x}",
        ["-9 < x < 9"],
        [(0, 1, 0.5), (1e-20, 1, 0.5), (1, math.e - 1, 1)],
    ),
    "overflow": (
        r"\log(1 + e^x)",
        ["x in R"],
        [(1000, 1000, 1), (0, math.log(2), 0.5), (-50, math.exp(-50), math.exp(-50))],
    ),
    "sum": (
        r"\log\sum_i e^{z_i}",
        ["z in R^n"],
        [([1000, 1000], 1000 + math.log(2), [0.5, 0.5]), ([-900, 900], 900, [0, 1])],
    ),
    "Gram matrix": (
        r"\log\det(X^T X)",
        ["X in R^{m x k}"],
        [([[1, 1], [0, 1e-9]], math.log(1e-18), [[2, 0], [-2e9, 2e9]])],
    ),
}


@pytest.mark.parametrize("title", CASES)
def test_values_and_gradients_are_right_at_the_hard_points(library, title):
    latex, where, rows = CASES[title]
    function = load(library, latex, where)
    points, values, gradients = zip(*rows, strict=True)
    found = library.vmap(function)(library.array(points))
    np.testing.assert_allclose(found, values, rtol=1e-12)
    found = library.vmap(library.grad(function))(library.array(points))
    np.testing.assert_allclose(found, gradients, rtol=1e-12, atol=1e-6 * (title == "Gram matrix"))


def test_nested_branches_see_whether_their_conditions_left_the_range():
    latex, where = r"\frac{|a^H x|^2}{\|a\|^2 \|x\|^2}", ["a in C^n", "x in C^n"]
    pytest.importorskip("torch")
    function = load(SimpleNamespace(target="torch"), latex, where)
    assert float(function([1e200, 0], [3e-200j, 4e-200])) == pytest.approx(0.36, rel=1e-12)


def test_compiled_code_is_nan_outside_its_domain(library):
    function = library.jit(load(library, r"\sqrt{x + 1} - \sqrt{x}", ["x > 1"]))
    np.testing.assert_allclose(function(library.array([1e20, 0.5])), [5e-11, np.nan], rtol=1e-14)


def test_pytorch_neither_hides_a_lost_value_nor_defers_a_conjugate():
    torch, library = pytest.importorskip("torch"), SimpleNamespace(target="torch")
    function = load(library, r"1 - \prod_i (1 - Q(d_i))", ["d in R^n"])
    assert float(function([50.0, 0.0])) == pytest.approx(0.5, rel=1e-12)
    function = load(library, r"\operatorname{Im}(z^*)", ["z in C"])
    assert torch.func.vmap(function)(torch.tensor([2j])).tolist() == [-2]


def test_a_condition_may_hold_a_branch():
    source = mdlsym.emit(r"\log\frac{\Gamma(5/2, x)}{\Gamma(5/2)}", ["x > 0"], target="jax")
    assert "TARGET NOT MET" not in source
