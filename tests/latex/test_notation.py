"""Probability, optima, integrals, sets, conventions and the forms that people type."""

import pytest

from mdlsym.checks import decide
from mdlsym.errors import ReadError
from mdlsym.formula.printing import premises, to_latex
from mdlsym.latex import read_formula, read_scope

REAL = ["x, y, a, b in R", "n in N"]
CHAIN = ["x ~ N(m, 1)", "y ~ N(x, 1)", "z ~ Exp(r)"]
ARRAYS = ["R in C^{n x n} hpd", "A in C^{m x n}", "a, w in C^n", "u in R^n"]
TONE = ["y_n ~ N(A n + b, 1)", "n = 0, ..., N-1"]


def read(latex, where=()):
    return read_formula(latex, read_scope(where))


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        (r"E[x \mid y]", CHAIN, "expectation(given(x, y))"),
        ("E[|x| | |y| > 1]", CHAIN, "expectation(given(abs(x), gt(abs(y), 1)))"),
        ("E[x | m]", CHAIN, "expectation(x)"),
        ("E_z[x z]", CHAIN, "expectation(given(mul(x, z), x))"),
        (r"\mathrm{Cov}(x, y | z)", CHAIN, "covariance(given(x, z), given(y, z))"),
        (r"\Pr(x > 0 | y = 1)", CHAIN, "probability(given(gt(x, 0), eq(y, 1)))"),
        ("p(x, y; m)", CHAIN, "mul(pdf(given(y, x)), pdf(x))"),
        (r"p(x|y) \propto p(x)", CHAIN, "propto(pdf(given(x, y)), pdf(x), x)"),
        (r"\ln p(x) = x + \text{const}", CHAIN, "eq_const(log(pdf(x)), x, x)"),
        (r"D_{KL}(z \| \mathrm{Exp}(2))", CHAIN, "divergence(law[Exp](r), law[Exp](2))"),
        (r"\operatorname{CRB}_y(A; b)", TONE, "crb[1](y, A, b)"),
        (r"\operatorname{FIM}_y(A, b)", TONE, "fisher(y, A, b)"),
        ("Q_n(a, b) Q(a, b)", REAL, "mul(marcumq(n, a, b), marcumq(1, a, b))"),
        ("I_x(a, b)", REAL, "div(betainc(x, a, b), beta(a, b))"),
        (r"\min_x x^2 - x + 1", REAL, "add(minimum(add(pow(x, 2), mul(-1, x)), x), 1)"),
        (r"\arg\max_{x > 0} x + 1", REAL, "argmax(add(x, 1), x, gt(x, 0))"),
        (r"\max_i u_i", ARRAYS, "maximum(entry(u, i, 1), i, ge(i, 1), le(i, n), eq(floor(i), i))"),
        (r"\int x \, dx = x + C", REAL, "eq_const(antiderivative(x, x), x, x)"),
        (r"\int \|u\| \, du", ARRAYS, "integral(norm[2](u), u, mul(-1, infinity), infinity)"),
        (r"[x^2]_a^b", REAL, "add(pow(b, 2), mul(-1, pow(a, 2)))"),
        (r"\left. x \right|_0^\infty", REAL, "add(limit[](x, x, infinity), 0)"),
        (r"x > 0 \iff y > 0", REAL, "iff(gt(x, 0), gt(y, 0))"),
        (r"o(x) \quad (x \to 0)", REAL, "little_o[](x, x, 0)"),
        (r"\sum_{s \in \{-1, 1\}} x^s", REAL, "add(pow(x, -1), pow(x, 1))"),
    ],
)
def test_new_forms_print_and_read_back(latex, where, expected):
    reading = read(latex, where)
    assert repr(reading.tree) == expected
    assert read_formula(to_latex(reading.tree, reading.scope), reading.scope).tree == reading.tree


@pytest.mark.parametrize(
    ("latex", "same", "where"),
    [
        (
            r"\min_w w^H R w \quad \text{s.t.} \quad a^H w = 1",
            r"\min_{w : a^H w = 1} w^H R w",
            ARRAYS,
        ),
        (
            r"\underset{x \in [0, 1]}{\operatorname{arg\,min}} x",
            r"\arg\min_{x : x \ge 0, x \le 1} x",
            [],
        ),
        (r"\sum_{k \in [n] \setminus \{2\}} k", r"\sum_{k=1, k \ne 2}^n k", REAL),
        (r"\Pi_A^\perp", "I - A A^+", ARRAYS),
        (
            r"\mathrm{Gamma}(x | 2, b)",
            r"\frac{x e^{\frac{-x}{b}}}{b^2 \Gamma(2)}",
            ["x, b > 0"],
        ),
        (r"\mathbb{E}_{x \sim \mathcal{N}(0, 1)}[x]", "E[x]", ["x ~ N(0, 1)"]),
        (r"x^\frac{1}{2}", r"x^{\frac12}", REAL),
        (r"\cos 30^\circ", r"\cos(30 \frac{\pi}{180})", []),
        (r"2.5e-3 + \num{3e2}", r"2.5 \cdot 10^{-3} + 3 \cdot 10^2", []),
        ("3*x*y", "3 x y", REAL),
        ("12{,}3 + 1{,}000", "12.3 + 1000", []),
        (r"\left(\begin{array}{c} n \\ 2 \end{array}\right)", r"\binom{n}{2}", REAL),
        (r"\accentset{\circ}{x} + ŷ", r"\mathring{x} + \hat{y}", []),
        ("‖𝐮‖² ≥ u₁² + ½", r"\|u\|^2 \ge u_1^2 + \frac12", ["𝐮 ∈ ℝⁿ"]),
        (r"x^{\mathrm{2}}", "x^2", REAL),
        ("K_{xy}(R + I)", r"K_{xy} \cdot (R + I)", ARRAYS),
        ("(x-m)^T Q^{-1}(x-m)", r"(x-m)^T Q^{-1} \cdot (x-m)", []),
    ],
)
def test_other_spellings(latex, same, where):
    assert read(latex, where).tree == read(same, where).tree


@pytest.mark.parametrize(("latex", "name"), [(r"\bar w", "wbar"), (r"x^{\text{d}}", "x^d")])
def test_marks_that_make_a_name(latex, name):
    assert repr(read(latex).tree) == name


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        ("2e-1", [], "power of ten"),
        ("3{,}142", [], "decimal point"),
        ("f(x) * g(x)", ["f(x) := x", "g(x) := x"], "convolution"),
        ("O(h^3)", ["h > 0", r"s -> \infty"], "needs its limit"),
        ("E[x | m = 1]", CHAIN, "nothing in this condition is random"),
        ("E[z]", [*CHAIN, "z > 1"], "truncated"),
        ("x", ["x ~ Bernoulli(2)"], "out of range"),
        ("x", ["x ~ N(0, s)", "s ~ N(0, 1)"], "does not suit"),
        ("x", ["x ~ N(y, 1)", "y ~ N(x, 1)"], "itself"),
        ("x", [r"x ~ U\{-1, 1\}"], "discrete"),
        ("E[x]", ["x random"], "named law"),
        ("x", ["convention log = 3"], "e, 10, 2"),
    ],
)
def test_refusals(latex, where, reason):
    with pytest.raises(ReadError, match=reason):
        read(latex, where)


def test_a_law_bounds_its_parameters_unless_they_are_random():
    assert r"p \leq 1" in premises(read_scope(["k ~ Binomial(n, p)"]))
    assert not read_scope(["k ~ Poisson(s)", "s ~ Gamma(2, 1)"]).constraints


def test_a_constraint_leaves_the_constants_alone():
    assert list(read_scope(["|1 + e^{j t}| = 1"]).variables) == ["t"]


def test_a_later_limit_replaces_an_earlier_one():
    assert repr(read("O(h)", [r"s -> \infty", "h -> 0"]).tree) == "order[](h, h, 0)"


@pytest.mark.parametrize(
    ("claim", "where", "status"),
    [
        (r"\operatorname{Var}(x) = E[x^2] - E[x]^2", ["x random"], "proved"),
        ("E[x y] = E[x] E[y]", ["x, y random"], "refuted"),
        (r"\Pr(2 x < 2) = \Pr(x < 1)", ["x random"], "proved"),
        (r"x e^x < y e^y \iff x < y", ["x, y > 0"], "proved"),
        (r"x^2 < y^2 \iff x < y", ["x, y in R"], "refuted"),
        (r"1 / \frac{d}{dy} (y - \ln y) = y / (y - 1)", ["y > 1"], "proved"),
        (r"\Pr(x^2 < 1) = \Pr(x < 1)", ["x random"], "refuted"),
        ("E[x y] = E[x] E[y]", ["x, y independent random variables"], "proved"),
        ("E[x^4] = 3 E[x^2]^2", ["x random", "E[x] = 0"], "refuted"),
        (r"R^2 = U L^2 U^H", ["R in C^{n x n} hermitian", "R = U L U^H evd"], "proved"),
        (r"A^T A = V S V^T", ["A in R^{m x n}", "A = U S V^T svd"], "refuted"),
        (r"\sum_{k \in \mathcal{S}} 1 = |\mathcal{S}|", [r"\mathcal{S} := {1, 3}"], "proved"),
        (r"\sum_{k \in S} k = 1", ["S subset {1, ..., 3}"], "refuted"),
    ],
)
def test_declarations_that_stand_for_several(claim, where, status):
    assert decide(read(claim, where)).status.replace("supported", "proved") == status


@pytest.mark.parametrize(
    ("claim", "where", "convention", "default"),
    [
        (r"10 \log 100 = 20", [], "log = 10", "log = e"),
        ("H = 1", [r"H := \log 2"], "log = 2", "log = e"),
        ("(A B)^* = B^* A^*", ["A, B in C^{2 x 2}"], "star = adjoint", "star = conjugate"),
        (
            r"\nabla_X \mathrm{tr}(A X) = A",
            ["A, X in R^{2 x 2}"],
            "gradient = row",
            "gradient = column",
        ),
        (
            r"\nabla_x A x = A^T",
            ["A in R^{2 x 2}", "x in R^2"],
            "jacobian = denominator",
            "jacobian = numerator",
        ),
        (r"\nabla_w w^H w = 2 w", ["w in C^2"], "wirtinger = 2", "wirtinger = 1"),
        ("E[s] = 1/2", ["s ~ Gamma(1, 2)"], "gamma = rate", "gamma = scale"),
        ("E[s] = 2", ["s ~ Exp(2)"], "exponential = mean", "exponential = rate"),
    ],
)
def test_conventions(claim, where, convention, default):
    key, _, choice = convention.partition(" = ")
    assert {key: choice} in [chosen for chosen, _ in read(claim, where).alternatives]
    fixed = read(claim, [*where, f"convention {convention}"])
    assert decide(fixed).status in ("proved", "supported")
    assert (
        read_formula(to_latex(fixed.written or fixed.tree, fixed.scope), fixed.scope).tree
        == fixed.tree
    )
    assert decide(read(claim, [*where, f"convention {default}"])).status == "refuted"


def test_a_reading_keeps_the_names_of_defined_things():
    reading = read("f(y) + c", ["f(x) := x^2", "c := 2 y", "y in R"])
    assert to_latex(reading.written) == "f(y) + c"
    assert to_latex(reading.tree) == "y^{2} + 2 y"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        (
            r"E[x_1 x_2] = \rho",
            ["-1 < rho < 1", r"x ~ N(0, \begin{bmatrix} 1 & rho \\ rho & 1 \end{bmatrix})"],
        ),
        (
            "f(2) + f(-1) = 2",
            [r"f(x) := \begin{cases} x & \text{if } x > 0 \\ 0 & \text{otherwise} \end{cases}"],
        ),
    ],
)
def test_a_declaration_may_hold_an_environment(claim, where):
    assert decide(read(claim, where)).status in ("proved", "supported")


def test_a_listed_argument_may_hold_a_quadratic_form():
    reading = read(r"\Gamma(2, 1/(a^T a))", ["a in R^n"])
    assert reading.tree.op == "uppergamma"
