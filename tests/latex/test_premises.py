"""A declaration is used or refused. It is never accepted and then ignored."""

import pytest

from mdlsym.checks import decide
from mdlsym.errors import ReadError
from mdlsym.formula.tree import free_names
from mdlsym.latex import read_formula, read_scope

X, A = "x in R^n", "A in R^{n x n}"


def status(latex, where):
    return decide(read_formula(latex, read_scope(where))).status


@pytest.mark.parametrize(
    ("claim", "base", "declaration"),
    [
        ("x_1 > 0", [X], "x_i > 0, i = 1, ..., n"),
        ("x_1 > 1", [X], r"x_i > 1 \forall i"),
        ("x_1 > 1", [X], "x_i > 1 for all i"),
        (r"x_1 \le 1", [X], "0 <= x_i <= 1"),
        (r"x_1 \le 1", [X], "x_m in [0, 1]"),
        ("x_1 > 0", [X], "x_k positive"),
        ("x_1^2 = 1", [X], "x_i in {-1, 1}"),
        ("x_1^2 = 1", [X], "x in {-1, 1}^n"),
        (r"\sin(\pi x_1) = 0", [X], "x_i in Z"),
        (r"\sum_{i=1}^1 x_i = 3", [X], "x_1 := 3"),
        (r"\det B = B_{11} B_{22}", ["B in R^{2 x 2}"], "B_{12} = 0"),
        (r"\operatorname{tr} B = 2", ["B in R^{2 x 2}"], "B_{ii} = 1"),
        ("B_{21} = 1", ["B in R^{2 x 2}"], "b_{ml} := m - l"),
        ("B_{21} = 0", ["B in R^{2 x 2}"], "b_{i1} := 0"),
        ("B = B^T", ["B in R^{2 x 2}"], "B_{ij} = B_{ji}"),
        ("B_{21} = 0", ["B in R^{2 x 2}"], "B_{ij} = 0 for i > j"),
        (r"\|z\|^2 = 3", ["z in C^3"], "|z_m| = 1, m = 0, ..., 2"),
        (r"t^2 \le 1", ["t in R", "y := t^2"], "y in [0, 1]"),
        ("A A^T = I", ["A in R^{2 x 2}", "U := A^T"], "U orthogonal"),
        ("d_1 > 0", ["d in R^2", r"D := \operatorname{diag}(d)"], "D_{ii} > 0"),
        ("x_1 = 0", ["x in R^2", "b := 2 x"], "b_1 = 0"),
        ("|z| = 1", ["z in C"], "z unitary"),
        ("E[u v] = E[u] E[v]", ["u, v random"], "u, v independent"),
        (r"\ln(2) = 2", [], r"\ln(t) := t"),
        ("t > 1", ["t in R"], "t > 1 with y > 0"),
        (r"p_1 \le 1", ["p_i >= 0", "i = 1, ..., 2"], r"\sum_{i=1}^2 p_i = 1"),
    ],
)
def test_a_declaration_takes_effect(claim, base, declaration):
    assert status(claim, base) == "refuted"
    assert status(claim, [*base, declaration]) in ("proved", "supported")


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x_1 > 0", [X, "x_i > 0, i = 2, ..., n"]),
        ("x_3 > 0", ["x in R^3", "x_i > 0 for i = 1, 2"]),
        ("x_1 = 1", [X, "x_n := 1"]),
        ("A_{11} = 0", [A, "A_{ij} = 0 for i != j"]),
        ("A_{11} = 0", [A, "A_{ij} = 0", "i != j"]),
        ("A_{11} = 0", [A, "a_{m1} := 0"]),
        ("A_{11} = 0", [A, "a_{ml} := 0"]),
    ],
)
def test_what_is_said_of_some_entries_leaves_the_others_free(claim, where):
    assert status(claim, where) == "refuted"


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        (["snr > 10 dB"], "units"),
        (["n >= 2 even"], "the word `even`"),
        (["n > 2 odd + 3 big + 4 wide + 5 tall"], "the word `odd`"),
        ([A, "a_{n1} := 0"], "a new name or an entry of A"),
        (["x > 0 if y > 0"], "cannot have a condition"),
        (["x > 1 positive y"], "a word stands within"),
        (["a x^2 > b for all x"], "only of an index"),
        (["x in R", "x ~ CN(0, 1)"], "x is real"),
        ([A + " symmetric", "A ~ N(0, I_n)"], "A is symmetric"),
        ([X, "x_i ~ N(0, 1), i = 2, ..., n"], "every entry"),
        ([X, "x_1, ..., x_d > 0"], "not all the entries"),
        (["f(x) := a x", "f positive"], "is a function"),
        (["x random", "x symmetric"], "only a matrix"),
        (["x, y iid random"], "identical laws"),
        ([A + " unit norm"], "several norms"),
        ([r"\frac{dy}{dx} = 1"], "define it"),
    ],
)
def test_a_declaration_that_cannot_be_used_is_refused(where, reason):
    with pytest.raises(ReadError, match=reason):
        read_scope(where)


def test_vectors_that_may_be_a_matrix_s_columns_keep_it_from_being_refuted():
    where = ["H in C^{M x K}", "h_k in C^M", r"\|h_k\| = 1"]
    assert status(r"\|H\|_F^2 = K", where) == "undecided"
    assert status(r"\|H\|_F^2 = K", where[:2]) == "refuted"


def test_a_labelled_name_beside_its_capital_is_defined_as_itself():
    reading = read_formula("a_{m1} = 1/2", read_scope([A, "a_{m1} := 1/2"]))
    assert "A" not in free_names(reading.tree)
    assert decide(reading).status == "proved"


def test_the_letter_of_a_set_may_name_a_defined_matrix():
    assert status("R = R^T", ["R := A A^T", A]) == "proved"


def test_a_side_remark_may_end_in_for_all():
    assert status(r"x_1 > 0, \quad x_i > 1 \ \forall i", [X]) in ("proved", "supported")


def test_a_power_in_square_brackets_is_the_physics_package_s():
    assert status(r"\sin[2](t) + \cos[2](t) = 1", ["t in R"]) == "proved"
