"""A declaration of one member reaches its whole family, and a label stays a label."""

import pytest

from mdlsym.checks import decide
from mdlsym.errors import ReadError
from mdlsym.formula.printing import premises, to_latex
from mdlsym.latex import read_formula, read_scope

CHANNELS = ["k = 1, ..., K", "h_k ~ CN(0, beta_k I_M)"]
SAMPLES = ["y[n] := A n + w[n]", "w[n] ~ N(0, 1)", "A in R", "N in N"]
GROWTH = ["x_{k+1} := a x_k + b", "a, b, x_0 in R", "n in N"]


def read(latex, where):
    return read_formula(latex, read_scope(where))


@pytest.mark.parametrize(
    ("left", "right", "wrong", "where"),
    [
        ("E[x_i x_j]", r"\delta_{ij}", "0", ["i, j in N", "x_i ~ N(0,1)", "x_j ~ N(0,1)"]),
        ("E[x_i x_j]", "0", "1", ["x_i ~ N(0,1)", "x_j ~ N(0,1)"]),
        ("E[x_1 x_2] + E[x_1^2]", "1", "2", ["x_i ~ N(0, 1) i.i.d."]),
        (r"E[\|H x\|^2]", r"M \|x\|^2", "0", ["x in C^K", "H in C^{M x K}", "H_{ij} ~ CN(0,1)"]),
        ("E[h_1^H h_k]", r"M \beta_1 \delta_{1k}", r"M \beta_1", CHANNELS),
        ("a^H a", "M", "1", ["a in C^M", "omega in R", r"a_m := e^{j(m-1)\omega}"]),
        ("a^T a", "14", "5", ["a in R^3", "a_m := m"]),
        ("a^T a", "5", "14", ["a in R^3", "m = 0, 1, ..., 2", "a_m := m"]),
        (r"\operatorname{tr} R", "2", "3", ["R in R^{2 x 2}", "[R]_{i,j} := 2^{|i-j|}"]),
        (r"E[\sum_{n=0}^{N-1} y[n]]", "A N (N-1)/2", "A N (N+1)/2", SAMPLES),
        (r"\sum_{k=1}^n (x_{k+1} - x_k)", "x_{n+1} - x_1", "x_n - x_1", ["x_k in R", "n in N"]),
        (r"\sum_{k=1}^2 h_k", "h_1 + h_2", "2 h_1", ["h_1, h_2 > 0"]),
        ("x_2", "a^2 x_0 + a b + b", "a^2 x_0 + b", GROWTH),
        ("x_n", r"a^n x_0 + b \sum_{l=0}^{n-1} a^l", "a^n x_0 + b", GROWTH),
        ("F_7", "13", "8", ["F_{n+1} := F_n + F_{n-1}", "F_0 := 0", "F_1 := 1"]),
        ("e_{k+1}", "2 e_k + m", "2 e_k", ["e_k := x_k - m", "x_{k+1} := 2 x_k", "x_k, m in R"]),
        ("E[X X^T]", "S", "2 S", ["S in R^{d x d} spd", "X ~ N(0, S)"]),
        ("E[S^2]", "v", "2 v", ["x_1, ..., x_3 ~ N(0, v)", r"S^2 := (x_1^2 + x_2^2)/2"]),
    ],
)
def test_members_mean_what_was_declared(left, right, wrong, where):
    assert decide(read(f"{left} = {right}", where)).status in ("proved", "supported")
    assert decide(read(f"{left} = {wrong}", where)).status == "refuted"


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        (r"\sigma_n + \sigma_1", ["sigma_n > 0", "n in N"]),
        ("e_i e_j", ["e_i, e_j > 0"]),
        ("E[x_i]", ["x_i ~ N(0, 1)"]),
        (r"\sum_{k=1}^2 k R_x", ["R_x > 0"]),
    ],
)
def test_a_subscript_stays_a_label_until_it_counts(latex, where):
    assert not any(v.symbol.shape for v in read(latex, where).scope.variables.values())


def test_the_parameters_of_a_family_form_families_too():
    reading = read(r"\sum_{i=1}^K \|h_i\|", CHANNELS)
    said = premises(reading.scope.around(reading.tree))
    assert r"h_{k} \sim \mathcal{CN}(\mathbf{0}_{M}, \beta_{k} I_{M})" in said
    assert r"\operatorname{diag}(\beta) \succ \mathbf{0}_{K \times K}" in said


def test_indices_from_zero_print_as_they_were_written():
    reading = read(r"\sum_{n=0}^{N-1} y_n", ["y_n ~ N(A n, 1)", "n = 0, ..., N-1"])
    assert repr(reading.tree.args[0]) == "entry(y, add(n, 1), 1)"
    assert to_latex(reading.tree, reading.scope) == r"\sum_{n=0}^{N - 1} y_{n}"
    assert r"y_{n} \sim \mathcal{N}(A n, 1)" in premises(reading.scope)


def test_an_ordered_family():
    where = [r"x_1 \ge \dots \ge x_n > 0"]
    assert decide(read(r"\sum_i x_i \le n x_1", where)).status in ("proved", "supported")
    assert decide(read(r"\sum_i x_i \le n x_n", where)).status == "refuted"


def test_a_family_leaves_its_letter_to_the_constant():
    tree = read(r"\sum_{k=1}^2 \pi_k \pi", ["pi_k > 0"]).tree
    assert repr(tree.args[0]) == "mul(entry(pibold, k, 1), pi)"


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        (r"\sum_{k=1}^K A_k", ["A_k in R^{n x n}"], "only scalars and vectors"),
        (r"\sum_{k=1}^\infty a_k", ["a_k > 0"], "infinite"),
        (r"\sum_{k=0}^K h_k", CHANNELS, "runs past"),
        (r"\sum_{i=1}^2 x^{(i)}", ["x^{(i)} in R"], "subscript"),
        ("x_{-1}", GROWTH, "starts at 0"),
        ("F_{99}", ["F_{n+1} := F_n + F_{n-1}", "F_0 := 0", "F_1 := 1"], "too large"),
        ("x_1", ["x in R^n", "x ~ N(0, I_n)", "x_i ~ Exp(1)"], "another law"),
        ("x_1", ["x_1, x_3, ..., x_n > 0"], "x_1, ..., x_n"),
        ("y", ["y ~ N(0, 1)", "y := 2"], "has a law"),
        ("a", ["a in R^n", "a := 3"], "one shape"),
    ],
)
def test_what_cannot_be_used_is_refused(latex, where, reason):
    with pytest.raises(ReadError, match=reason):
        read(latex, where)


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        ("E[x^T x] = y", ["x in R^2", "x_1 ~ N(0, 1)", "y ~ N(0, 1)"]),
        (r"E[\sum_{i=1}^3 x_i] = 0", ["x_i ~ N(0, 1)", "x_1 ~ N(5, 1)"]),
        (r"E[\|x\|^2] = n", ["x_i ~ N(0, 1)", "n in N"]),
        (r"x_n \le 1", ["x_{k+1} := x_k^2", "x_0 := 1/2", "n in N"]),
        (r"E[\sum_{n=1}^N w_n^2] = N \sigma_n^2", ["w_n ~ N(0, sigma_n^2)", "N in N"]),
    ],
)
def test_a_guess_about_a_family_never_refutes(latex, where):
    reading = read(latex, where)
    assert reading.doubt or reading.missing
