"""Moments against exact quadrature, Monte Carlo and published recursions."""

from itertools import product
from math import prod

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus import derive, resolve
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import add, make, sub
from mdlsym.formula.printing import to_latex
from mdlsym.latex import read_formula, read_scope

FIELDS = {
    "real": ("R", "symmetric", "N", "W"),
    "complex": ("C", "hermitian", "CN", "CW"),
}


def declared(field, *laws):
    letter, symmetry, gaussian, wishart = FIELDS[field]
    return read_scope(
        [
            f"S in {letter}^{{L x L}} {symmetry} positive definite",
            f"M in {letter}^{{L x n}}",
            f"m in {letter}^L",
            *(f"{name} in C^{{L x L}}" for name in "AB"),
            *(f"{name} in C^L" for name in "ab"),
            *(law.replace("Normal", gaussian).replace("Wishart", wishart) for law in laws),
        ]
    )


def derived(latex, scope):
    reading = read_formula(latex, scope)
    return derive(reading.tree, reading.scope)


def hermite_grid(field, shape, order):
    """Return standard Gaussian points and weights that are exact below degree 2 * order."""
    count = prod(shape) * (1 + (field == "complex"))
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    picks = np.array(list(product(range(order), repeat=count)))
    z = nodes[picks]
    if field == "complex":
        z = (z[:, ::2] + 1j * z[:, 1::2]) / np.sqrt(2)
    return z.reshape(-1, *shape), np.prod(weights[picks] / weights.sum(), axis=1)


def assert_mean(latex, scope, point, draws, weights, evaluate):
    inside = evaluate(read_formula(latex, scope).tree, point | draws)
    expected = np.tensordot(weights, inside, 1)
    result = derived(rf"E[{latex}]", scope)
    assert np.allclose(evaluate(result.tree, point), expected, rtol=1e-9, atol=1e-9)
    assert vanishes(sub(read_formula(result.latex, scope).tree, result.tree), scope)


@st.composite
def polynomials(draw, factors, most):
    """Draw a product of square matrices and traces, with up to ``most`` of the random factors."""
    random = draw(st.lists(st.sampled_from(factors), min_size=1, max_size=most))
    constant = draw(st.lists(st.sampled_from(["A", "B^H", "S", "a b^H"]), max_size=3))
    letters = draw(st.permutations(random + constant))
    cuts = sorted(draw(st.sets(st.integers(0, len(letters) - 1), max_size=3)))
    spans = zip(cuts, [*cuts[1:], None], strict=False)
    traces = [rf"\tr({' '.join(letters[i:j])})" for i, j in spans]
    return " ".join(traces + letters[: cuts[0] if cuts else None])


@pytest.mark.parametrize("field", FIELDS)
@given(latex=polynomials(["Y Y^H", "Y Y^T", "Y M^H", r"Y^* Y^T", r"M Y^T"], 2))
def test_gaussian_matrix(field, latex, evaluate, generic_point):
    scope = declared(field, "Y ~ Normal(M, S)")
    point = generic_point(scope, np.random.default_rng(0), L=2, n=2)
    z, weights = hermite_grid(field, (2, 2), 3)
    draws = {"Y": point["M"] + np.linalg.cholesky(point["S"]) @ z}
    assert_mean(latex, scope, point, draws, weights, evaluate)


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize("central", [True, False])
@settings(max_examples=15)
@given(data=st.data())
def test_wishart(field, central, data, evaluate, generic_point):
    scope = declared(field, "W ~ Wishart(n, S)" if central else "W ~ Wishart(n, S, M M^H)")
    n = 2 if field == "real" else 1
    point = generic_point(scope, np.random.default_rng(1), L=2, n=n)
    z, weights = hermite_grid(field, (2, n), 5)
    y = point["M"] * (not central) + np.linalg.cholesky(point["S"]) @ z
    latex = data.draw(polynomials(["W", "W", "W^T"], 4))
    assert_mean(latex, scope, point, {"W": y @ y.conj().swapaxes(1, 2)}, weights, evaluate)


@given(latex=polynomials(["x x^H", "x x^T", r"x^* a^T", "x y^T", "y y^T"], 3))
def test_noncircular_and_independent_vectors(latex, evaluate, generic_point):
    scope = declared(
        "complex", "P in C^{L x L} symmetric", "x ~ CN(m, S, P)", "t > 0", "y ~ N(0, t I_L)"
    )
    rng = np.random.default_rng(2)
    mixing = rng.normal(size=(2, 4)) + 1j * rng.normal(size=(2, 4))
    point = generic_point(scope, rng, L=2, S=mixing @ mixing.conj().T, P=mixing @ mixing.T)
    z, weights = hermite_grid("real", (6, 1), 4)
    draws = {"x": point["m"] + mixing @ z[:, :4], "y": np.sqrt(point["t"]) * z[:, 4:]}
    assert_mean(latex, scope, point, draws, weights, evaluate)


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize(
    "latex",
    [
        r"x \otimes x",
        r"(x x^H) \otimes (x x^H)",
        r"(A x) \otimes (B x x^H)",
        r"(x x^H) \otimes A",
        r"\operatorname{vec}(x x^H + A) \operatorname{vec}(x x^T)^H",
        r"\tr((x x^H) \otimes (x x^T))",
        r"(x x^H) \circ (x x^H)",
        r"\operatorname{diag}(x) A \operatorname{diag}(x)^H",
        r"x \circ x^*",
        r"\tr((x x^H) \circ A \circ B) \|x\|^2",
        r"x_1 x_2^* |x_2|^2",
        r"\sum_{i=1}^L |x_i|^4",
        r"(\sum_{i=1}^L |x_i|^2)^2",
        r"\|A x - b\|^4",
        r"(\operatorname{Re}(a^H x))^2",
        r"\begin{bmatrix} x \\ x^* \end{bmatrix} \begin{bmatrix} x \\ x^* \end{bmatrix}^H",
    ],
)
def test_structured_products(field, latex, evaluate, generic_point):
    scope = declared(field, "x ~ Normal(m, S)")
    point = generic_point(scope, np.random.default_rng(3), L=3)
    z, weights = hermite_grid(field, (3, 1), 3)
    x = point["m"] + np.linalg.cholesky(point["S"]) @ z
    if "bmatrix" in latex:
        result = derived(rf"E[{latex}]", scope)
        stacked = np.concatenate([x, x.conj()], axis=1)
        expected = np.tensordot(weights, stacked @ stacked.conj().swapaxes(1, 2), 1)
        assert np.allclose(evaluate(result.tree, point), expected)
    else:
        assert_mean(latex, scope, point, {"x": x}, weights, evaluate)


@pytest.mark.parametrize("field", FIELDS)
def test_exponential_of_a_linear_function(field, evaluate, generic_point):
    scope = declared(field, "x ~ Normal(m, S)")
    point = generic_point(scope, np.random.default_rng(5), L=2)
    z, weights = hermite_grid(field, (2, 1), 12)
    draws = {"x": point["m"] + np.linalg.cholesky(point["S"]) @ z}
    latex = r"x x^H \exp((a^H x + x^H b + 1) / 4) + A"
    assert_mean(latex, scope, point, draws, weights, evaluate)


def test_a_small_determinant_is_a_polynomial(evaluate, generic_point):
    scope = read_scope(
        ["S in R^{2 x 2} symmetric positive definite", "M in R^{2 x 2}", "Y ~ N(M, S)"]
    )
    point = generic_point(scope, np.random.default_rng(6))
    z, weights = hermite_grid("real", (2, 2), 3)
    draws = {"Y": point["M"] + np.linalg.cholesky(point["S"]) @ z}
    assert_mean(r"\det(Y)^2", scope, point, draws, weights, evaluate)


@given(a=st.integers(0, 4), b=st.integers(1, 4))
def test_noncircular_scalar(a, b, evaluate):
    scope = read_scope(["c in C", "v > 0", "p in C", "z ~ CN(c, v, p)"])
    mixing = np.array([1 + 0.5j, 0.3 - 1j])
    point = {"c": 0.4 - 0.2j, "v": mixing @ mixing.conj(), "p": mixing @ mixing}
    z, weights = hermite_grid("real", (2,), 5)
    draws = {"z": point["c"] + z @ mixing}
    assert_mean(rf"z^{a} \bar{{z}}^{b}", scope, point, draws, weights, evaluate)


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize(
    "latex",
    [
        r"W^{-1} A W^{-1}",
        r"\tr(W^{-1}) \tr(A W^{-2})",
        r"W^{-1} A W^{-1} B W^{-T}",
        r"\tr(W) W^{-1} A W",
        r"\det(W) W",
        r"\frac{\tr(W^{-1})}{\det W}",
        r"\sqrt{\det(W / 3)}",
        r"\ln\det(2 W) \tr(W^{-1})",
        r"(\ln\det W)^2 W",
    ],
)
def test_inverses_and_determinants(field, latex, evaluate, generic_point, false_alarm):
    scope = declared(field, "W ~ Wishart(n, S)")
    rng = np.random.default_rng(4)
    point = generic_point(scope, rng, L=2, n=24)
    z = rng.normal(size=(2, 20_000, 2, 24))
    y = np.linalg.cholesky(point["S"]) @ (z[0] if field == "real" else (z[0] + 1j * z[1]) / 2**0.5)
    values = evaluate(read_formula(latex, scope).tree, point | {"W": y @ y.conj().swapaxes(1, 2)})
    error = values.mean(axis=0) - evaluate(derived(f"E[{latex}]", scope).tree, point)
    allowed = stats.norm.isf(false_alarm / 2) * values.std(axis=0) / np.sqrt(len(values))
    assert np.all(np.abs(error) < allowed)


@pytest.mark.parametrize(("field", "alpha"), [("real", 2), ("complex", 1)])
@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_inverse_moments_of_size_one_are_those_of_a_gamma_law(field, alpha, degree, evaluate):
    scope = declared(field, "W ~ Wishart(n, S)")
    result = derived(rf"E[\tr(W^{{-{degree}}})]", scope)
    expected = stats.invgamma(13.5 / alpha, scale=1 / (alpha * 0.7)).moment(degree)
    assert evaluate(result.tree, {"L": 1, "n": 13.5, "S": [[0.7]]}).item() == pytest.approx(
        expected
    )
    (condition,) = result.conditions
    assert evaluate(condition.args[1], {"L": 1}).item() == alpha * degree + 1


def test_complex_trace_moments_obey_the_haagerup_thorbjornsen_recursion():
    scope = read_scope(["L in Z", "L >= 1", "n in Z", "n >= 1", "W ~ CW(n, I_L)"])
    before, now, after = (derived(rf"E[\tr(W^{{{k}}})]", scope).expr for k in (18, 19, 20))
    (L, n), k = sorted(now.free_symbols, key=str), 19
    step = (2 * k + 1) * (n + L) * now + (k - 1) * (k**2 - (n - L) ** 2) * before
    assert sympy.Poly((k + 2) * after - step, n, L).is_zero


def test_the_real_moment_of_degree_24_is_exact():
    scope = read_scope(["s in R^L", "n in Z", "n >= 1", "W ~ W(1, s s^T)"])
    result = derived(r"E[\tr(W^{24})]", scope)
    expected = read_formula(rf"{prod(range(1, 48, 2))} (s^T s)^{{24}}", scope).tree
    assert vanishes(sub(result.tree, expected), scope)


@pytest.mark.parametrize("field", FIELDS)
def test_partitions_agree_with_wick(field):
    scope = declared(field, "W ~ Wishart(n, S)", "Y ~ Normal(0 M, S)")
    latex = r"E[\tr(W^2) \tr(W) \tr(A W^3)]"
    spelled = latex.replace("W", "(Y I_n Y^H)")  # so that it is not taken for a Wishart
    gap = sub(derived(latex, scope).tree, derived(spelled, scope).tree)
    assert vanishes(gap, scope)


@pytest.mark.parametrize(
    ("field", "law", "latex", "expected"),
    [
        ("complex", "W ~ CW(n, S)", "E[W A W]", r"n^2 S A S + n \tr(A S) S"),
        ("real", "W ~ W(n, S)", "E[W^{-1}]", r"S^{-1} / (n - L - 1)"),
        ("complex", "W ~ CW(n, S)", r"E[\det W]", r"\det(S) \prod_{j=0}^{L-1} (n - j)"),
        (
            "complex",
            "W ~ CW(n, S)",
            r"E[\ln\det W]",
            r"\ln\det S + \sum_{j=1}^{L} \psi(n - L + j)",
        ),
        ("complex", "Y ~ CN(0 M, S)", r"E[(Y Y^H)^{-1}]", r"S^{-1} / (n - L)"),
        ("real", "Y ~ N(0 M, 2 I_L)", r"E[\tr((Y^T Y)^{-1})]", r"\frac{n}{2 (L - n - 1)}"),
        ("complex", "x ~ CN(m, S)", r"\operatorname{Var}(A x)", r"A S A^H"),
        (
            "complex",
            "Y ~ CN(M, S)",
            r"\operatorname{Cov}(a^H Y Y^H b, m^H Y Y^H m)",
            r"n a^H S m m^H S b + a^H M M^H m m^H S b + a^H S m m^H M M^H b",
        ),
    ],
)
def test_known_results(field, law, latex, expected):
    scope = declared(field, law)
    result = derived(latex, scope)
    assert vanishes(sub(result.tree, read_formula(expected, scope).tree), scope)
    assert result.steps[-1].latex.endswith(result.latex)


@pytest.mark.parametrize(
    ("latex", "bound", "conditions"),
    [
        ("E[W^{-1}]", "n >= L", [r"n \geq L + 2"]),
        ("E[W^{-1}]", "n >= L + 2", []),
        ("E[W^{-2}]", "n >= L + 2", [r"n \geq L + 4"]),
        ("E[W^{-1} x]", "n >= 1", [r"n \geq L + 2"]),
        (r"E[\ln\det W]", "n >= 1", [r"n \geq L"]),
        ("E[W^{-1} W]", "n >= 1", [r"n \geq L"]),
        (r"E[\det W]", "n >= 1", []),
    ],
)
def test_conditions(latex, bound, conditions):
    scope = declared("real", bound, "W ~ W(n, S)", "x ~ N(0, S)")
    assert list(map(to_latex, derived(latex, scope).conditions)) == conditions


def test_a_condition_that_may_be_too_strict_never_refutes():
    latex = r"E[\tr(W^{-1})^2 - \tr(W^{-2})]"
    reading = read_formula(latex, declared("complex", "n >= L + 1", "W ~ CW(n, S)"))
    with pytest.raises(OutOfReach, match="declare"):
        resolve(reading.tree, reading.scope)
    assert not derived(latex, declared("complex", "n >= L + 2", "W ~ CW(n, S)")).conditions


def test_other_laws_mix_with_gaussian_vectors():
    scope = declared("complex", "k > 0", "g ~ Gamma(k, 1)", "x ~ CN(0, S)")
    result = derived(r"E[x x^H / g]", scope)
    assert vanishes(sub(result.tree, read_formula("S / (k - 1)", scope).tree), scope)
    assert len(result.conditions) == 1


@pytest.mark.parametrize(
    "latex",
    [
        r"E[\|x\|]",
        r"E[x / (x^T x)]",
        r"E[\exp((x^T x)^2)]",
        r"E[(W + S)^{-1}]",
        r"E[W^{1/2}]",
        r"E[\det(W + S)]",
        r"E[\tr(W) / \ln\det W]",
        r"E[\tr(W^{40})]",
        r"E[q]",
        r"E[u / v]",
        r"\int_0^1 \exp(\sin(y)) dy",
        r"\sum_{k=1}^L \sin(k^2)",
    ],
)
def test_refusals(latex):
    scope = declared("real", "W ~ W(n, S)", "x ~ N(m, S)", "u ~ N(0, 1)", "v ~ N(0, 1)")
    with pytest.raises(OutOfReach):
        derived(latex, scope)


def test_a_moment_expands_in_powers_of_one_over_n():
    scope = declared("complex", "W ~ CW(n, S)")
    result = derived(r"E[\tr(W^3)] / n^3 + O(n^{-2}) \quad (n \to \infty)", scope)
    *terms, remainder = result.tree.args
    expected = read_formula(r"\tr(S^3) + 3 \tr(S) \tr(S^2) / n", scope).tree
    assert remainder.op == "order"
    assert vanishes(sub(add(*terms), expected), scope)


def test_resolve_keeps_the_rest_of_a_relation_as_written():
    scope = declared("real", "x ~ N(0, S)")
    claim = read_formula(r"E[x x^T] = S S^{-1} S", scope).tree
    assert resolve(claim, scope).tree == make("eq", scope.variables["S"].symbol, claim.args[1])
    with pytest.raises(InputError, match="expression"):
        derive(claim, scope)
