"""Dots are read where the terms around them leave one pattern."""

import pytest

from mdlsym.errors import ReadError
from mdlsym.formula.printing import to_latex
from mdlsym.latex import read_formula, read_scope

SCOPE = read_scope(["n, m in N", "t in R", "x, y in R^n", "A in R^{m x n}", "B in R^{n x n}"])


def tree(latex, scope=SCOPE):
    return read_formula(latex, scope).tree


@pytest.mark.parametrize(
    ("dotted", "meant"),
    [
        (r"1 + t + t^2 + \cdots + t^n", r"\sum_{k=0}^n t^k"),
        (r"1 + 3 + \cdots + (2n-1)", r"\sum_{k=1}^n (2k - 1)"),
        (r"1 + \frac12 + \cdots + \frac{1}{2^n}", r"\sum_{k=0}^n \frac{1}{2^k}"),
        (r"1 - t + t^2 - \cdots + (-1)^n t^n", r"\sum_{k=0}^n (-1)^k t^k"),
        (r"t^n + t^{n-1} + \cdots + t + 1", r"\sum_{k=0}^n t^k"),
        (r"1 + 2 + \cdots + 100", r"\sum_{k=1}^{100} k"),
        (r"1 + t + \cdots + \frac{t^n}{n!} + \cdots", r"\sum_{k=0}^\infty \frac{t^k}{k!}"),
        (r"x_1 y_n + x_2 y_{n-1} + \dots + x_n y_1", r"\sum_{k=1}^n x_k y_{-k+n+1}"),
        (r"x_{n-m} + \dots + x_1", r"\sum_{k=1}^{-m+n} x_k"),
        (r"t + x_1 + \dots + x_n", r"t + \sum_{k=1}^n x_k"),
        (r"|x_1 - y_1| + \dots + |x_n - y_n|", r"\sum_{k=1}^n |x_k - y_k|"),
        (r"\binom{n}{0} + \dots + \binom{n}{n}", r"\sum_{k=0}^n \binom{n}{k}"),
        (r"a_{11} + \dots + a_{1n}", r"\sum_{k=1}^n A_{1k}"),
        (r"I + B + \dots + B^{m-1}", r"\sum_{k=0}^{m-1} B^k"),
        (r"t (t+1) \cdots (t+n-1)", r"\prod_{k=1}^n (t + k - 1)"),
        (r"1 \cdot 3 \cdots (2n-1)", r"\prod_{k=1}^n (2k - 1)"),
        (r"[x_1, \dots, x_n]^T", "x"),
        (r"[x_1 \; x_2 \; \cdots \; x_n]", "x^T"),
        (r"\begin{bmatrix} x_1 \\ \vdots \\ x_n \end{bmatrix}", "x"),
        (r"\max(x_1, \dots, x_n)", r"\max_k x_k"),
        (
            r"\begin{bmatrix} a_{11} & \cdots & a_{1n} \\ \vdots & \ddots & \vdots \\"
            r" a_{m1} & \cdots & a_{mn} \end{bmatrix}",
            "A",
        ),
    ],
)
def test_patterns(dotted, meant):
    assert tree(dotted) == tree(meant)


@pytest.mark.parametrize(
    "dotted",
    [
        r"1 + 3 + \cdots + n",
        r"1 + t^2 + \cdots + t^n",
        r"t^n + t^{n-2} + \cdots + 1",
        r"x_1 + x_3 + \cdots + x_n",
        r"1 + \cdots + (2n-1)",
        r"[1, t, \dots]",
    ],
)
def test_no_pattern_or_two_are_refused(dotted):
    with pytest.raises(ReadError, match="no single pattern"):
        tree(dotted)


def test_a_series_with_no_general_term_stays_open():
    assert read_formula(r"e^t = 1 + t + \frac{t^2}{2} + \cdots", SCOPE).missing


@pytest.mark.parametrize(
    "vector", [r"[1, e^{jt}, \dots, e^{j(m-1)t}]^T", r"[1, e^{jt}, e^{j2t}, \dots]^T"]
)
def test_a_steering_vector_prints_and_reads_back(vector):
    scope = read_scope(["t in R", "a in C^m", f"a := {vector}"])
    read = tree("a", scope)
    assert repr(read) == "array(exp(mul(i, k, t)), k, 0, add(m, -1))"
    assert tree(to_latex(read, scope), scope) == read
