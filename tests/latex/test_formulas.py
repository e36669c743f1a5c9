"""What formulas mean as authors type them, and which are refused."""

import subprocess
import sys

import pytest

from mdlsym.errors import ReadError
from mdlsym.formula.printing import premises
from mdlsym.latex import read_formula, read_scope

REAL = ["x, y, a, b in R", "n in N", "z, w in C"]
ARRAYS = ["A, B in C^{n x n}", "X in C^{m x n}", "u, v in C^n", "t in R"]


def tree(latex, where=REAL):
    return repr(read_formula(latex, read_scope(where)).tree)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\tfrac12 x", "mul(div(1, 2), x)"),
        (r"-x^2", "mul(-1, pow(x, 2))"),
        (r"a/b \cdot x", "mul(div(a, b), x)"),
        (r"{a \over b} + {n \choose 2}", "add(div(a, b), binomial(n, 2))"),
        (r"a\left(x+y\right)", "mul(a, add(x, y))"),
        (r"\sin 2x \cos y", "mul(sin(mul(2, x)), cos(y))"),
        (r"\sin^2 x + \sin^{-1} x", "add(pow(sin(x), 2), asin(x))"),
        (r"\ln x^2", "log(pow(x, 2))"),
        (r"\log_2 x", "div(log(x), log(2))"),
        (r"e^{-x^2/2a}", "exp(mul(-1, div(pow(x, 2), mul(2, a))))"),
        (r"\mathrm{e}^{j\pi}", "exp(mul(i, pi))"),
        (r"||x|-|y||", "abs(add(abs(x), mul(-1, abs(y))))"),
        (r"\bar{z} \overline{zw} w^*", "mul(conj(z), conj(mul(z, w)), conj(w))"),
        (r"\mathfrak{R}z + \Im\{w\}", "add(re(z), im(w))"),
        (r"\varGamma^2(x) \Gamma(a,x)", "mul(pow(gamma(x), 2), uppergamma(a, x))"),
        (r"\psi'(x) + \psi^{(n)}(x)", "add(polygamma(1, x), polygamma(n, x))"),
        (r"I_0(x) E_1(x) W_{-1}(x)", "mul(besseli(0, x), expint(1, x), lambertw(x, -1))"),
        (r"x\,{}_0F_1(;a;y)", "mul(x, hyper[0](a, y))"),
        (r"(a)_n (2n)!!", "mul(rising(a, n), factorial2(mul(2, n)))"),
        (r"\psi(1) = -\gamma", "eq(digamma(1), mul(-1, euler))"),
        (r"\sum_{i \ge 1} i + 1", "add(sum(i, i, 1, infinity), 1)"),
        (r"\prod_{k=1}^n k \prod_{l=1}^n l", "mul(product(k, k, 1, n), product(l, l, 1, n))"),
        (r"\int_0^1 \frac{t\,dt}{a}", "integral(div(t, a), t, 0, 1)"),
        (r"\int_0^1 dt\, t + 1", "add(integral(t, t, 0, 1), 1)"),
        (r"\int_0^1\int_0^t s\,ds\,dt", "integral(integral(s, s, 0, t), t, 0, 1)"),
        (r"\lim_{t \downarrow 0} t", "limit[+](t, t, 0)"),
        (r"\frac{d^2}{dx^2} xy", "derivative(derivative(mul(x, y), x), x)"),
        (r"\frac{\partial z}{\partial \bar z}", "derivative[conj](z, z)"),
        (r"\left. x + y \right|_{x=1}", "add(1, y)"),
        (r"\pdv{x^2}{x} = \abs*{x}", "eq(derivative(pow(x, 2), x), abs(x))"),
        (r"O(x) \quad (x \to 0^+)", "order[+](x, x, 0)"),
        (r"a < b \le x.", "and(lt(a, b), le(b, x))"),
        (
            r"a \pm b = x \mp y",
            "and(eq(add(a, b), add(x, mul(-1, y))), eq(add(a, mul(-1, b)), add(x, y)))",
        ),
        (
            r"\begin{cases} x, & \text{if } x>0 \\ 0 & \text{otherwise} \end{cases}",
            "cases(x, gt(x, 0), 0)",
        ),
        (
            r"\begin{aligned} a &= \left(x + \right. \\ &\left. y\right) \end{aligned}",
            "eq(a, add(x, y))",
        ),
        (r"a^2 = x, \qquad b = y", "and(eq(pow(a, 2), x), eq(b, y))"),
        (r"\boxed{a \overset{(i)}{=} \underbrace{b}_{c}}", "eq(a, b)"),
        (r"1^2 + 2^2 + \cdots + n^2", "sum(pow(k, 2), k, 1, n)"),
        (r"\cos(n+1)x \sin(y+1) a", "mul(cos(mul(add(n, 1), x)), sin(add(y, 1)), a)"),
        ("s[n - 1]", "apply[s](add(n, -1))"),
        ("α ≤ π", "le(alpha, pi)"),
    ],
)
def test_scalars(latex, expected):
    assert tree(latex) == expected


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\mathbf{AB}^{\mathsf T}", "mul(A, transpose(B))"),
        (r"A^{-H} X^{+} X", "mul(pow(adjoint(A), -1), pinv(X), X)"),
        (r"|I + A|", "det(add(identity(n), A))"),
        (r"{\rm tr}\, AB", "trace(mul(A, B))"),
        (r"\|u\| \|X\|_F ||A||_2", "mul(norm[2](u), norm[fro](X), norm[2](A))"),
        (r"tA \otimes B", "kron(mul(t, A), B)"),
        (r"e^{tA} \circ B", "hadamard(exp(mul(t, A)), B)"),
        (
            r"a_{12} + [AB]_{i,j} u_i",
            "add(entry(A, 1, 2), mul(entry(mul(A, B), i, j), entry(u, i, 1)))",
        ),
        (r"\sum_{j \neq i} u_j", "sum(cases(entry(u, j, 1), ne(j, i), 0), j, 1, n)"),
        (
            r"\begin{bmatrix} I & X \\ 0 & A \end{bmatrix}",
            "block[2](identity(m), X, zeros(n, m), A)",
        ),
        (r"\sum_{n=0}^2 A^n", "sum(pow(A, nprime), nprime, 0, 2)"),
        (r"\nabla_{u^*} u^H v", "derivative[conj](mul(adjoint(u), v), u)"),
        (
            r"\mathbb{E}\{u\} + \mathrm{cov}[u, v] u",
            "add(expectation(u), mul(covariance(u, v), u))",
        ),
    ],
)
def test_arrays(latex, expected):
    assert tree(latex, ARRAYS) == expected


@pytest.mark.parametrize(
    ("latex", "name"),
    [
        (r"\lambda_{1}", "lambda_1"),
        (r"\hat{\boldsymbol{R}}", "Rhat"),
        ("x'", "xprime"),
        (r"T_{1\,x}^{(i+1)}", "T_1x^(i+1)"),
        (r"\bar{{\mathbf R}}_{-1}", "Rbar_-1"),
        (r"\mathrm{SNR}", "SNR"),
    ],
)
def test_names(latex, name):
    assert tree(latex, []) == name


def test_a_declared_name_beats_a_built_in_one():
    assert tree(r"e^x Q(x) \pi", ["e, Q, pi, x > 0"]) == "mul(pow(e, x), Q, x, pi)"
    assert tree(r"\kappa_i", ["kappa in R^n", "kappa_i in R^n"]) == "kappa_i"
    assert tree(r"\delta_{ij}", ["Delta in R^{n x n}"]) == "delta(i, j)"
    assert tree("H^H H", ["H in C^{m x n}"]) == "mul(adjoint(H), H)"
    assert tree(r"x \mathbf{x}", ["x > 0", r"\mathbf{x} \in R^n"]) == "mul(x, xbold)"


@pytest.mark.parametrize(
    ("latex", "place"),
    [
        ("a/bx", "x"),
        (r"\sin x / 2", "/ 2"),
        (r"\ln x (1 + y)", "(1 + y)"),
        (r"\ln(1+x)^2", "^2"),
        ("2^10", "0"),
        (r"2\frac{1}{3}", r"\frac"),
        ("{a+b}^2", "{a+b}"),
        ("|2|x|-1|", "|-1|"),
        (r"\sum_{k=1}^n k + k^2", "2"),
        (r"\prod_{k=1}^n k\, a", "a"),
        (r"\int_0^1 x", r"\int"),
        (r"x = \pm 1", r"\pm"),
        (r"1 + 3 + \cdots + n", r"\cdots"),
        (r"1 + \frac{1}{2} + \frac{1}{4} + \cdots + \frac{1}{n}", r"\cdots"),
        ("x = 1 + O(x)", "O(x)"),
        (r"x = y \unknown", r"\unknown"),
        (r"x = y \quad a b", "a b"),
        (r"x = y \quad \text{eventually}", "eventually"),
        (r"\sum_{k=1,3}^9 k", "k=1"),
        ("q(1 + x)", "q("),
        ("(x", "(x"),
    ],
)
def test_refusals_point_at_the_place(latex, place):
    with pytest.raises(ReadError) as refusal:
        tree(latex)
    assert f"`{place}" in str(refusal.value) or "side remark" in str(refusal.value)


@pytest.mark.parametrize("latex", ["X X", "A + 1", r"\|A\|", r"A^\dagger", "A > B", r"\frac{1}{A}"])
def test_matrix_refusals(latex):
    with pytest.raises(ReadError, match="at character"):
        tree(latex, ARRAYS)


@pytest.mark.parametrize(
    ("latex", "shapes"),
    [
        ("AB = BA", {"A": "(n, n)", "B": "(n, n)"}),
        (
            r"\operatorname{tr}(\mathbf{AB}) = \operatorname{tr}(\mathbf{BA})",
            {"A": "(n, m)", "B": "(m, n)"},
        ),
        ("x^T A y = y^T A^T x", {"x": "(n, 1)", "A": "(n, m)", "y": "(m, 1)"}),
        (r"\det(cA) = c^n \det A", {"c": "()", "A": "(n, n)"}),
        (r"[A, B] [x; y] = Ax + By", {"A": "(n, m)", "y": "(p, 1)"}),
        ("N(N + 1) = M", {"N": "()", "M": "()"}),
        (r"\sum_{i=1}^K x_i^2 \ge 0", {"x": "(K, 1)"}),
    ],
)
def test_shapes_are_the_most_general_that_fit(latex, shapes):
    reading = read_formula(latex)
    variables = reading.scope.variables
    assert {name: repr(variables[name].symbol.shape) for name in shapes} == shapes
    assert all(variables[name].origin == "guess" for name in shapes)
    assert reading.doubt


def test_guessed_divisors_are_not_zero():
    said = premises(read_formula(r"(A + B)^{-1} = A^{-H}").scope)
    assert r"A \in \mathbb{C}^{n \times n} \text{ invertible}" in said
    assert r"\det(A + B) \neq 0" in said


def test_declared_divisors_are_left_alone():
    reading = read_formula("x/x = 1", read_scope(["x in R"]))
    assert not reading.scope.constraints
    assert not reading.doubt


@pytest.mark.parametrize("latex", ["E[xy] = E[x]E[y]", r"\frac{dy}{dx} = 0", "f(x) = f(x)"])
def test_what_cannot_be_decided_says_what_is_missing(latex):
    assert read_formula(latex).missing


def test_a_member_with_a_running_index_declares_a_vector():
    reading = read_formula(r"\prod_{i=1}^n x_i > 0", read_scope(["x_i > 0"]))
    assert repr(reading.scope.variables["x"].symbol.shape) == "(n, 1)"
    assert r"\operatorname{diag}(x) \succ \mathbf{0}_{n \times n}" in premises(reading.scope)
    assert not reading.doubt


def test_remarks_declare():
    reading = read_formula(r"\sqrt{x^2} = x \quad \text{for all } x > 0")
    assert premises(reading.scope) == (r"x \in \mathbb{R}", "x > 0")
    assert not reading.doubt


def test_an_approximation_keeps_its_limit():
    reading = read_formula(r"\sin x \approx x \quad (x \to 0)")
    assert (reading.tree.op, repr(reading.scope.limit)) == ("approx", "order[](1, x, 0)")
    assert not reading.missing


def test_a_limit_may_come_from_outside():
    given = read_formula("O(1/n)", limit=r"n \to \infty").tree
    assert given == read_formula("O(1/n)", read_scope(["n -> inf"])).tree
    assert repr(given) == "order[](div(1, n), n, infinity)"


@pytest.mark.parametrize(
    "latex",
    ["(" * 500 + "x" + ")" * 500, "{" * 500, "x" + "/x" * 500, r"\sin " * 500, "x+" * 200_000],
    ids=range(5),
)
def test_limits_of_size_are_stated(latex):
    with pytest.raises(ReadError, match="at most"):
        read_formula(latex)


def test_a_tower_is_read_without_being_computed():
    assert tree("9^{9^{9^9}}") == "pow(9, pow(9, pow(9, 9)))"


def test_reading_loads_no_sympy():
    code = "import sys, mdlsym.latex as m; m.read_formula('x=x'); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_bound_on_a_random_variable_is_not_dropped_in_silence():
    with pytest.raises(ReadError, match="truncated"):
        tree("E[|x|]", ["x ~ N(0, 1)", "x > 0"])
    assert tree("E[x]", ["x ~ N(m, 1)", "m > 0"]) == "expectation(x)"
    assert tree("E[s]", ["s ~ Gamma(2, 1)", "s > 0"]) == "expectation(s)"


def test_a_symbol_that_an_equation_ties_to_the_variable_puts_a_derivative_in_doubt():
    claim = r"\frac{d}{dx} y = 2 x"
    assert "holds y fixed" in read_formula(claim, read_scope(["x, y in R", "y = x^2"])).doubt
    assert not read_formula(claim, read_scope(["x in R", "y := x^2"])).doubt


LAWS = ["x ~ N(0, 1)", "y ~ N(0, 1)"]
SQUARE = ["f(x) := x^2", "x, a in R"]


@pytest.mark.parametrize(
    ("latex", "where", "expected"),
    [
        (r"A^T_{ij}", ARRAYS, "entry(transpose(A), i, j)"),
        (r"(AB)_{ij}^{\mathsf H}", ARRAYS, "entry(adjoint(mul(A, B)), i, j)"),
        (r"A_{ij}^T", [*ARRAYS, "T in N"], "pow(entry(A, i, j), T)"),
        (r"(A_{ij})^{-1}", ARRAYS, "pow(entry(A, i, j), -1)"),
        (r"a_{ij}(t)", ARRAYS, "apply[a_ij](t)"),
        (r"\mathbb{E} x \cos y", LAWS, "expectation(mul(x, cos(y)))"),
        (r"\mathbb{E} x \mathbb{E} y", LAWS, "mul(expectation(x), expectation(y))"),
        (r"\frac{df}{dx}(x)", SQUARE, "derivative(pow(x, 2), x)"),
        (r"\sum_{i=1}^2 x^{(i)}", [], "sum(apply[x^(i)](i), i, 1, 2)"),
        (r"\sum_{k'=0}^2 x_{k'}", [], "sum(entry(x, add(kprime, 1), 1), kprime, 0, 2)"),
        (r"\sum_{k=1}^2 w_k (x + 1)^k", [], "sum(mul(entry(w, k, 1), pow(add(x, 1), k)), k, 1, 2)"),
        (r"\sigma(a + b)", [], "apply[sigma](add(a, b))"),
        ("w", [r"w := e^{j2\pi}"], "exp(mul(i, 2, pi))"),
        (r"w \quad \text{where } w = x2", [], "mul(x, 2)"),
    ],
)
def test_forms_that_look_like_others(latex, where, expected):
    assert tree(latex, where) == expected


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        (r"A^{-1}_{ij}", ARRAYS, "entry of the inverse"),
        (r"\left[\frac{d}{dx} + a\right] x", REAL, "must stand before"),
        (r"\frac{df}{dx}(0)", SQUARE, "a point or a factor"),
        (r"\operatorname{Var} x \cos y", LAWS, "not clear where"),
        (r"\mathbb{E} x \cdot y", LAWS, "not clear where"),
        (r"E\left(\sum_{k=1}^2 k x\right)^2", LAWS, "not clear where"),
        (r"\sum_{i=1}^2 \mathbf{x}^{(i)}", [], "family"),
        ("g(y)", ["g(x) := x_1 + x_2"], "entries of x"),
    ],
)
def test_forms_with_two_meanings(latex, where, reason):
    with pytest.raises(ReadError, match=reason):
        tree(latex, where)


def test_a_power_may_be_inside_an_expectation():
    assert read_formula("E[x - y]^2 = 2", read_scope(LAWS)).doubt
    assert not read_formula("E[x y]^2 = 0", read_scope(LAWS)).doubt


def test_a_transposed_capital_is_a_matrix_among_bold_ones():
    variables = read_formula(r"\mathsf{M}^T \mathbf{C} \mathsf{M} = \mathbf{A}").scope.variables
    assert variables["M"].symbol.shape


@pytest.mark.parametrize(
    ("latex", "same", "where"),
    [
        (r"\expval{x^2} + \ev*{y}", "E[x^2] + E[y]", LAWS),
        (r"u{^\mathsf{T}} v + u{^T} v", "u^T v + u^T v", ARRAYS),
        (r"\begin{array} [c]{cc} a & b \end{array}", "[a, b]", REAL),
        (r"A^{{\mathsmaller{-1}}}", "A^{-1}", ARRAYS),
        (r"a + \angle z", r"a + \arg z", REAL),
        (r"a = \sum_{k=1}^n && k", r"a = \sum_{k=1}^n k", REAL),
        (r"\mathbf{g}'\mathbf{h}", r"\mathbf{g}^T\mathbf{h}", []),
        (r"P_2(y) + P_{n+1}(1)", "(y + 1)^2 + (1 + 1)^{n+1}", [*REAL, "P_n(x) := (x + 1)^n"]),
        (r"\mathcal{N}(x; a, b)", r"\frac{e^{\frac{-(x-a)^2}{2b}}}{\sqrt{2\pi b}}", REAL),
        (r"\mathcal{CN}(u \mid 0, A)", r"\frac{e^{-u^H A^{-1} u}}{\pi^n \det A}", ARRAYS),
    ],
)
def test_other_spellings(latex, same, where):
    assert tree(latex, where) == tree(same, where)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        ("P^+ - P^-", "add(P^+, mul(-1, P^-))"),
        (r"\sum_{i=1}^2 x_i^- x_i^+", "sum(mul(apply[x_i^-](i), apply[x_i^+](i)), i, 1, 2)"),
        (r"\sum_{i=1}^2 x_i'", "sum(apply[xprime_i](i), i, 1, 2)"),
        ("I_{n,N}", "I_n,N"),
        ("O_P(N^2)", "apply[O_P](pow(N, 2))"),
        (r"\mathcal{N}(x; 0, \sigma)", "apply[Ncal](x, 0, sigma)"),
    ],
)
def test_marks_that_make_a_name(latex, expected):
    assert tree(latex, []) == expected


@pytest.mark.parametrize(
    "latex",
    [r"\expval{A}{\psi}", r"t \angle t", r"\mathcal{N}(u; v, t)", r"\mathbf{f}(\mathbf{Au})"],
)
def test_near_misses_are_refused(latex):
    with pytest.raises(ReadError):
        tree(latex, ARRAYS)


@pytest.mark.parametrize(
    ("latex", "sums", "doubtful"),
    [
        (r"\sum_{i<j} u_i u_j = \sum_j u_j", 3, False),
        (r"\sum_{i \ne j} u_i u_j = 0", 2, True),
        (r"\sum_{j \ne i} u_i u_j = 0", 1, True),
        (r"\sum_{i<j} u_i u_j = u_j", 1, False),
        (r"\sum_{i \ne j} u_i u_j + u_j = 0", 1, False),
        (r"\sum_j \sum_{i<j} u_i u_j = 0", 2, False),
    ],
)
def test_sums_over_pairs(latex, sums, doubtful):
    reading = read_formula(latex, read_scope(ARRAYS))
    assert repr(reading.tree).count("sum(") == sums
    assert bool(reading.doubt) == doubtful


def test_a_bar_over_a_real_random_quantity_may_be_a_mean():
    assert read_formula(r"\overline{x^2} = 1", read_scope(LAWS)).doubt


@pytest.mark.parametrize("word", [r"\quad\text{or}\quad", r", \text{ or }", r"\;\lor\;"])
def test_or_is_no_comment(word):
    assert tree(f"x > 0 {word} x < 1") == "or(gt(x, 0), lt(x, 1))"
