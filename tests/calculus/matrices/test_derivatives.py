"""Derivatives against finite differences."""

import numpy as np
import pytest
import sympy

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import add, make, mul, number, sub, symbol
from mdlsym.formula.symbolic import to_sympy
from mdlsym.latex import read_formula, read_scope

SCOPE = read_scope(
    [
        *(f"{name} in C^{{m x m}}" for name in "ABZ"),
        "X in R^{m x m}",
        "Y in C^{m x n}",
        "S in R^{m x m} symmetric positive definite",
        "R in C^{m x m} hermitian positive definite",
        "U in C^{m x m} unitary",
        *("a in C^m", "w in C^m", "x in R^m", "t > 0", "z in C"),
    ]
)


def tree(latex):
    return read_formula(latex, SCOPE).tree


@pytest.mark.parametrize("conjugate", [False, True])
@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"(S + t A)^{-2} B", "t"),
        (r"\ln\det(S + t^2 R)", "t"),
        (r"\exp(t A) \otimes (t a)", "t"),
        (r"\sum_{k=1}^m t^k / k", "t"),
        (r"t^t \sqrt{1 + t}", "t"),
        (r"|z|^3 \operatorname{Re}(z^2) + \operatorname{Im}(\exp(z))", "z"),
        (r"\|A - z B\|_F", "z"),
        (r"w^H A w", "w"),
        (r"\frac{w^H R w}{w^H w}", "w"),
        (r"|a^H w|^4 + \|A w - a\|", "w"),
        (r"\exp(-x^T A x / 2)", "x"),
        (r"A x / \|x\|", "x"),
        (r"(w^H A w) w + B \bar{w}", "w"),
        (r"x \circ (A x)", "x"),
        (r"\tr(A X B X^T) + \tr(X^3)", "X"),
        (r"a^H X^{-1} w \det(X)", "X"),
        (r"\tr(X \otimes X^T)", "X"),
        (r"\tr((X \circ A) B)", "X"),
        (r"\operatorname{vec}(X)^T (A \otimes B) \operatorname{vec}(X)", "X"),
        (r"\tr(\exp(X))", "X"),
        (r"\sum_{i=1}^m \sum_{j=1}^m X_{ij}^2", "X"),
        (r"\ln\det(I + Y^H R Y)", "Y"),
        (r"\tr((Y^H Y)^{-1} Y^H R Y)", "Y"),
        (r"\|A Z - B\|_F^2 + |\det Z|^2", "Z"),
    ],
)
def test_against_differences(latex, name, conjugate, evaluate, generic_point):
    function, variable = tree(latex), SCOPE.variables[name]
    rng = np.random.default_rng(0)
    point = generic_point(SCOPE, rng)
    step = rng.normal(size=np.shape(point[name]))

    def slope(direction):
        ends = [
            evaluate(function, point | {name: point[name] + h * direction}) for h in (1e-6, -1e-6)
        ]
        return (ends[0] - ends[1]) / 2e-6

    expected = slope(step)
    if variable.field == "complex":
        expected = (expected + (1j if conjugate else -1j) * slope(1j * step)) / 2
    result = evaluate(differentiate(function, variable.symbol, SCOPE, conjugate), point)
    if variable.symbol.shape:
        result = result @ step if function.shape else np.sum(result * step)
    else:
        result = result * step
    assert np.allclose(result, expected, rtol=1e-6, atol=1e-6)


NO_DERIVATIVE = {"delta", "factorial2", "zeta", "marcumq", "betainc"}
FIRST_VARIES = {"rising", "hurwitz", "lambertw", "beta", "binomial", "atan2", "min", "max"}


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - NO_DERIVATIVE))
def test_every_function(name):
    t = symbol("t")
    inner = add(mul(t, t), number(1 if name in ("acosh", "acoth", "asec", "acsc", "li") else 0))
    args = [number(2), inner][2 - FUNCTIONS[name].arity :]
    if name in FIRST_VARIES - {"hurwitz"}:
        args = [inner, number(0 if name == "lambertw" else 2)]
    function = make(name, *args)
    result, function = (
        to_sympy(node, SCOPE).replace(sympy.erfcinv, lambda x: sympy.erfinv(1 - x))
        for node in (differentiate(function, t, SCOPE), function)
    )
    at, h, variable = sympy.Rational(5, 7), sympy.Rational(1, 10**12), to_sympy(t, SCOPE)
    above, below = (function.subs(variable, at + s).evalf(40) for s in (h, -h))
    expected = complex((above - below) / (2 * h))
    assert complex(result.subs(variable, at).evalf(20)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("latex", "name", "expected"),
    [
        (r"\ln\det S", "S", r"S^{-1}"),
        (r"\tr(X S)", "S", r"(X + X^T) / 2"),
        (r"\ln\det R + a^H R a", "R", r"R^{-T} + \bar{a} a^T"),
    ],
)
def test_a_symmetric_variable_needs_the_convention(latex, name, expected):
    variable = SCOPE.variables[name].symbol
    with pytest.raises(OutOfReach, match="conventions differ"):
        differentiate(tree(latex), variable, SCOPE)
    result = differentiate(tree(latex), variable, SCOPE, symmetric=True)
    assert vanishes(sub(result, tree(expected)), SCOPE)


@pytest.mark.parametrize(
    ("latex", "variable", "expected"),
    [
        (r"\int_0^{t^2} \exp(-y^2) dy", "t", r"2 t \exp(-t^4)"),
        (r"\int_0^1 \sin(t y) dy", "t", r"\int_0^1 \cos(t y) y dy"),
        (r"\det(X)", "X_{12}", r"\det(X) [X^{-1}]_{21}"),
        (r"w^H A w", "w^H", r"(A w)^T"),
        (r"|t - 1|^3", "t", r"3 (t - 1) |t - 1|"),
    ],
)
def test_known_results(latex, variable, expected):
    result = differentiate(tree(latex), tree(variable), SCOPE)
    assert vanishes(sub(result, tree(expected)), SCOPE)


@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"\int_0^\infty \frac{\sin(t y)}{y} dy", "t"),
        (r"\int_0^1 \frac{t - 1}{(t - 1)^2 + y^2} dy", "t"),
        (r"\sum_{k=1}^\infty \frac{\sin(k t)}{k}", "t"),
        (r"\exp(A + t B)", "t"),
        (r"\tr(U)", "U"),
        (r"m^2", "m"),
        (r"\|X\|_2", "X"),
    ],
)
def test_refusals(latex, name):
    with pytest.raises(OutOfReach):
        differentiate(tree(latex), SCOPE.variables[name].symbol, SCOPE)
