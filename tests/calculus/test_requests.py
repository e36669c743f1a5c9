"""Requests as a researcher types them, through the public interface."""

import numpy as np
import pytest
import sympy
from scipy import linalg, special, stats

import mdlsym

S = "S in C^{L x L} hermitian positive definite"
WISHART = [S, "W ~ CW(n, S)"]
GAUSSIAN = [S, "m in C^L", "x ~ CN(m, S)", "b in C^L"]
WHITE = ["a in C^L", "x ~ CN(0, I_L)", "y ~ CN(0, I_L)"]
GAMMA = ["k > 0", "x ~ Gamma(k, 1)"]
REGRESSION = ["X in R^{n x p} full column rank", "b in R^p", "s > 0", "y ~ N(X b, s I_n)"]
SQUARES = ["S in R^{p x p} symmetric positive definite", "A in R^{p x p}", "t > 0"]


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        (r"\lim_{k \to \infty} k \operatorname{Var}(\ln x)", GAMMA, "1"),
        (r"\lim_{m \to 0} E[x^2]", ["m in R", "x ~ N(m, 1)"], "1"),
        (r"\lim_{\nu \to \infty} E[x^4]", ["nu > 0", "x ~ t(nu)"], "3"),
        (r"\lim_{n \to \infty} E[(W/n)^2]", WISHART, "S^{2}"),
        (r"E[\|W/n - S\|_F^2]", WISHART, r"\frac{1}{n} (\operatorname{tr}(S))^{2}"),
        (r"E[\sqrt{\det W}]", ["W ~ W(2, I_3)"], "0"),
        (r"E[|x - 1/3|]", ["x ~ U(0, 1)"], r"\frac{5}{18}"),
        (r"\operatorname{Var}(1/x)", GAMMA, r"\frac{1}{(k - 1)^{2} (k - 2)}, \quad k > 2"),
        (r"\frac{\partial}{\partial X} \ln\det(X^T X)", REGRESSION[:1], r"2 X (X^{T} X)^{-1}"),
    ],
)
def test_results(latex, where, expected):
    assert mdlsym.derive(latex, where).latex == expected


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        (r"E[\frac{|x^H y|^2}{\|x\|^2 \|y\|^2}]", WHITE, r"\frac{1}{L}"),
        (r"E[\frac{x x^H}{x^H S^{-1} x}]", [S, "x ~ CN(0, S)"], r"\frac{1}{L} S"),
        (r"E[\sum_{i=1}^p \frac{x_i^4}{\|x\|^4}]", ["x ~ N(0, I_p)"], r"\frac{3}{p + 2}"),
        (r"E[\frac{x}{\|x\|^2}]", ["x ~ N(0, I_p)"], r"\mathbf{0}_{p}, \quad p > 1"),
        (r"E[\|x\|^{-2}]", ["x ~ N(0, I_p)"], r"\frac{1}{p - 2}, \quad p > 2"),
    ],
)
def test_functions_of_a_length(latex, where, expected):
    assert mdlsym.derive(latex, where).latex == expected


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        (r"\operatorname{Cov}((X^T X)^{-1} X^T y)", REGRESSION, r"s (X^{T} X)^{-1}"),
        (r"E[\|y - X (X^T X)^{-1} X^T y\|^2]", REGRESSION, "s (n - p)"),
        (r"E[S^{-1/2} W S^{-1/2}]", WISHART, "n I_{L}"),
        (r"E[|a^H W a|^2]", ["a in C^L unit norm", "W ~ CW(n, I_L)"], "n (n + 1)"),
        (r"\operatorname{Cov}(\ln x, x)", GAMMA, "1"),
        (r"\frac{d^2}{dt^2} \sqrt{1 + t^2}", ["t in R"], r"\frac{1}{(\sqrt{t^{2} + 1})^{3}}"),
        (r"\nabla_x^2 \sum_{k=1}^n x_k^4", ["x in R^n"], r"12 (\operatorname{diag}(x))^{2}"),
        (r"\operatorname{Std}(2 x)", ["x ~ N(0, 1)"], "2"),
        (r"E[|b^H x|^2]", GAUSSIAN, r"b^{H} S b + |b^{H} m|^{2}"),
        (r"E[b^H x + x^H b]", GAUSSIAN, r"2 \operatorname{Re}(b^{H} m)"),
        (r"E[(1 + b^H b) x x^H]", GAUSSIAN, r"(1 + b^{H} b) (S + m m^{H})"),
        (r"\operatorname{Var}(e^x)", ["v > 0", "x ~ N(0, v)"], "e^{2 v} - e^{v}"),
        (
            r"E[\ln\det(S^{-1} W/n)]",
            WISHART,
            r"\sum_{k=1}^{L} \psi(n - k + 1) - L \ln(n), \quad n \geq L",
        ),
    ],
)
def test_written_as_a_person_would(latex, where, expected):
    result = mdlsym.derive(latex, where)
    assert result.latex == expected
    assert expected.startswith(result.steps[-1].latex.split(" = ")[-1])


def test_a_result_reads_back_with_its_conditions():
    result = mdlsym.derive("E[W^{-1}]", WISHART)
    assert mdlsym.check(f"E[W^{{-1}}] = {result.latex}", WISHART).status == "proved"


def test_the_gradient_of_a_sum_of_functions_of_entries():
    latex = r"\nabla_x \ln \sum_{k=1}^n e^{x_k}"
    gradient = mdlsym.derive(latex, ["x in R^n"])
    assert gradient.latex.endswith(r"\sum_{k=1}^{n} e^{x_{k}} \mathbf{e}_{k}")
    assert mdlsym.check(f"{latex} = {gradient.latex}", ["x in R^n"]).status == "proved"


def test_a_kink_off_the_origin():
    call = mdlsym.derive(r"E[\max(x - K, 0)]", ["K in R", "m in R", "s > 0", "x ~ N(m, s^2)"])
    assert call(1, 0.5, 2) == pytest.approx(stats.norm(0.5, 2).expect(lambda x: x - 1, lb=1))


def test_any_power_of_a_length():
    moment = mdlsym.derive(r"E[\|x\|^q]", ["q > 0", "x ~ N(0, I_3)"])
    assert moment(1.5) == pytest.approx(stats.chi(3).expect(lambda r: r**1.5))


def test_an_expansion_is_evaluated_without_its_remainder():
    series = mdlsym.derive(r"e^x E_1(x) + O(x^{-4}) \quad (x \to \infty)", ["x > 0"])
    assert series(100) == pytest.approx(np.exp(100) * special.exp1(100), abs=1e-7)


@pytest.mark.parametrize(
    ("latex", "exact"),
    [
        (r"(S + t A)^{-1}", lambda s, a, t: np.linalg.inv(s + t * a)),
        (r"\ln\det(S + t A)", lambda s, a, t: np.log(np.linalg.det(s + t * a))),
        (r"S e^{t A}", lambda s, a, t: s @ linalg.expm(t * a)),
        (r"\sin(t) S A", lambda s, a, t: np.sin(t) * s @ a),
    ],
)
def test_taylor_polynomials_of_matrices(latex, exact):
    series = mdlsym.derive(rf"{latex} + O(t^4) \quad (t \to 0)", SQUARES)
    point = np.array([[2, 0.5], [0.5, 1]]), np.array([[1, -2], [0.5, 0.25]]), 1e-3
    assert np.abs(series(*point) - exact(*point)).max() < 1e-11


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        (sympy.Symbol("x") ** 4, GAMMA, "no expectation"),
        (r"\sum_{k=1}^3 E[x]", GAMMA, "rename"),
        (r"\lim_{\nu \to 1} E[x^4]", ["nu > 0", "x ~ t(nu)"], "exist"),
        (r"E[1/\|x\|^2]", ["x ~ N(0, I_2)"], "diverges"),
        (r"e^{A + t S} + O(t^2) \quad (t \to 0)", SQUARES, "about zero"),
    ],
)
def test_refusals(latex, where, reason):
    with pytest.raises(mdlsym.InputError, match=reason):
        mdlsym.derive(latex, where)


def test_poles_that_cancel_are_no_divergence():
    result = mdlsym.derive(r"\operatorname{CRB}_x(b; m)", ["b > 0", "m in R", "x ~ Laplace(m, b)"])
    assert result.latex == "b^{2}"


def test_a_request_is_stopped_at_its_time_limit():
    with pytest.raises(mdlsym.InputError, match="Out of time"):
        mdlsym.derive(r"E[\operatorname{tr}(W^{30})]", WISHART, timeout=0.02)


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        ("g(x)", ["x > 0"], "no definition"),
        ("x + 1", ["e^x = x + 2"], "neither linear nor quadratic"),
        ("x", ["x^2 = 2"], "single out"),
        (r"\begin{bmatrix} 1 & 2 \\ 2 & 4 \end{bmatrix}^{-1}", [], "singular"),
    ],
)
def test_nothing_comes_back_unevaluated(latex, where, reason):
    with pytest.raises(mdlsym.InputError, match=reason):
        mdlsym.derive(latex, where)


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        ("E[c]", ["c in R"], "c"),
        ("x", ["x + y = 3", "x - y = 1"], "2"),
        (r"E[\sin x]", ["m in R", "x ~ N(m, 2)"], r"\sin(m)"),
        (r"E[\Pi_X^\perp y y^T \Pi_X^\perp]", REGRESSION, r"s \Pi_{X}^{\perp}"),
    ],
)
def test_plain_results(latex, where, expected):
    found = mdlsym.derive(latex, where).latex
    assert expected in found
    assert r"\mathrm{i}" not in found
    assert len(found) < len(expected) + 20
