import pytest

from mdlsym.errors import InputError, ReadError
from mdlsym.formula.printing import premises, to_latex
from mdlsym.latex import read_formula, read_scope


@pytest.mark.parametrize(
    ("plain", "latex"),
    [
        ("0 <= g < 1", r"0 \leq g < 1"),
        ("x, y > 0", r"$x > 0$, \quad $y > 0$"),
        ("theta != 0", r"\theta \ne 0"),
        ("n in N", r"n = 1, 2, \ldots"),
        ("Re(s) > 1", r"\Re s > 1"),
        ("a in C^L", r"\mathbf{a} \in \mathbb{C}^{L \times 1}"),
        ("A in C^{m x n}", r"A \in \mathbb{C}^{m \times n}"),
        ("A in C^(mxn)", r"A \in \mathbb{C}^{m,n}"),
        ("S in R^{p x p} symmetric positive definite", r"S \in \mathbb{S}^p_{++}"),
        ("S in C^{L x L}, Hermitian", r"S \in \mathbb{C}^{L \times L} \text{ hermitian}"),
        ("x ~ CN(mu, S)", r"\mathbf{x} \sim \mathcal{CN}(\boldsymbol{\mu}, \mathbf{S})"),
        ("s ~ Gamma(k, theta)", r"s \sim \Gamma(k, \theta)"),
        ("Rhat_1 > lambda_2", r"\hat{R}_1 > \lambda_{2}"),
        ("-pi/2 < t < pi/2", r"-\frac{\pi}{2} < t < \frac\pi2"),
        ("x > 0", "x positive"),
    ],
)
def test_both_spellings_mean_the_same(plain, latex):
    assert read_scope([plain]) == read_scope([latex])


@pytest.mark.parametrize(
    ("where", "constraints"),
    [
        ("x in [0, 1)", ["x \\geq 0", "x < 1"]),
        (r"x \in (0, \infty)", ["x > 0"]),
        ("0 < a, b < 1", ["0 < a", "a < 1", "0 < b", "b < 1"]),
        ("|z| < 1", ["|z| < 1"]),
        (r"z in C \ {0}", ["z \\neq 0"]),
        ("k = 0, ..., n", ["k \\geq 0", "k \\leq n"]),
        ("s ~ Gamma(k, 2)", ["k > 0"]),
        ("x in R^2; x_i > 0", [r"\operatorname{diag}(x) \succ \mathbf{0}_{2 \times 2}"]),
    ],
)
def test_constraints(where, constraints):
    assert list(map(to_latex, read_scope([where]).constraints)) == constraints


def test_order_is_free_and_kept():
    where = ["x ~ CN(0, S)", "L >= 2", "S in C^{L x L} hermitian positive definite"]
    scope, reverse = read_scope(where), read_scope(where[::-1])
    assert list(scope.variables) == ["x", "L", "S"]
    assert dict(scope.variables) == dict(reverse.variables)
    assert repr(scope.variables["x"].symbol.shape) == "(L, 1)"
    assert scope.variables["L"].field == "integer"
    assert {"invertible", "positive semidefinite"} <= scope.variables["S"].properties
    assert all(variable.origin == "user" for variable in scope.variables.values())


def test_a_gaussian_matrix_has_independent_columns():
    law = read_scope(["Y in C^{L x n}", "Y ~ CN(mu, Sigma)"]).variables["Y"].law
    assert [repr(parameter.shape) for parameter in law.args] == ["(L, n)", "(L, L)"]


def test_definitions_are_put_in_place_without_capture():
    scope = read_scope([r"f(x) := \sum_{k=1}^3 c k x", "c := 2 a", "a > 0", "k in N"])
    tree = read_formula("f(k)", scope).tree
    assert repr(tree) == "sum(mul(mul(2, a), kprime, k), kprime, 1, 3)"
    assert list(scope.variables) == ["a", "k"]


def test_a_declared_function_is_opaque():
    tree = read_formula(r"\zeta(x, y)", read_scope(["zeta function"])).tree
    assert repr(tree) == "apply[zeta](x, y)"


def test_premises_read_back():
    where = ["W ~ CW(n, S)", "n >= L + 1", "S in C^{L x L} hpd", "U in R^{L x L} orthogonal"]
    scope = read_scope([*where, "T_1x > 1", "snr > 0", "p in {1, 2}"])
    again = read_scope(premises(scope))
    assert again.variables == scope.variables
    assert set(again.constraints) == set(scope.constraints)


@pytest.mark.parametrize(
    "where",
    [
        ["x"],
        ["x >"],
        ["x in Q"],
        ["x ~ Cauchy(0, 1)"],
        ["x ~ N(0, -1)"],
        ["A in R^{m x n} symmetric"],
        ["A in R^{0 x 2}"],
        ["A in R^n", "A in R^{n x n}"],
        ["A in R^{n x n} wonderful"],
        ["a := b + 1", "b := a + 1"],
        ["x in R^3", "S in R^{2 x 2}", "x ~ N(0, S)"],
    ],
)
def test_faulty_declarations_are_named(where):
    with pytest.raises(ReadError, match="cannot read the declaration `"):
        read_scope(where)


def test_a_declaration_must_be_text():
    with pytest.raises(InputError, match="must be text"):
        read_scope([3])


def test_definitions_cannot_double_without_end():
    where = [f"a_{k + 1} := a_{k} + a_{k}" for k in range(40)]
    with pytest.raises(ReadError, match="limited to"):
        read_scope(where)


def test_a_complex_matrix_is_not_made_real_in_silence():
    with pytest.raises(ReadError, match="unitary"):
        read_scope(["U in C^{n x n} orthogonal"])
