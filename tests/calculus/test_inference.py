"""Information, posteriors and optima, against quadrature and numerical optimisation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg, optimize, special, stats

import mdlsym

POSITIVE = st.floats(1.2, 3)
STEP = 1e-5
few = settings(max_examples=3)


def slopes(f, point):
    """Central differences, one row for each coordinate."""
    moves = STEP * np.eye(len(point))
    return np.array([(f(*(point + move)) - f(*(point - move))) / (2 * STEP) for move in moves])


def nodes(law):
    """Points and weights that average smooth functions under a law."""
    if hasattr(law, "pmf"):
        counts = np.arange(law.isf(1e-14) + 1)
        return counts, law.pmf(counts)
    t = np.linspace(-3, 3, 600)  # the tanh-sinh rule, on the quantiles
    u = special.expit(np.pi * np.sinh(t))
    return law.ppf(u), np.pi * np.cosh(t) * u * (1 - u) * (t[1] - t[0])


def log_density(law, x):
    return law.logpmf(x) if hasattr(law, "pmf") else law.logpdf(x)


@pytest.mark.parametrize(
    ("model", "peer"),
    [
        ("y ~ Gamma(a, b)", lambda a, b: stats.gamma(a, scale=b)),
        ("y ~ Nakagami(a, a b)", lambda a, b: stats.nakagami(a, scale=np.sqrt(a * b))),
        ("y ~ Poisson(a e^b)", lambda a, b: stats.poisson(a * np.exp(b))),
        ("y ~ Binomial(4, a/(a + b))", lambda a, b: stats.binom(4, a / (a + b))),
        ("w ~ t(5); y := a + b w", lambda a, b: stats.t(5, a, b)),
        ("x ~ N(a, b); y ~ N(x, a^2)", lambda a, b: stats.norm(a, np.sqrt(b + a * a))),
    ],
)
@few
@given(a=POSITIVE, b=POSITIVE)
def test_information_is_the_covariance_of_the_score(derived, model, peer, a, b):
    x, weights = nodes(peer(a, b))
    scores = slopes(lambda *point: log_density(peer(*point), x), np.array([a, b]))
    found = derived(r"\operatorname{FIM}_y(a, b)", f"a, b > 0; {model}", a=a, b=b)
    assert found == pytest.approx(scores * weights @ scores.T, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize(
    ("request_", "model"),
    [
        (r"\operatorname{CRB}_y(u; A, f)", "w[k] ~ CN(0, s); y[k] := A e^{j(u k + f)} + w[k]"),
        (r"\operatorname{CRB}_y(u; c)", "c in C; y_k ~ CN(c e^{j u k}, s)"),
    ],
)
@few
@given(count=st.integers(2, 9), size=POSITIVE, s=POSITIVE)
def test_the_bound_on_a_frequency(derived, request_, model, count, size, s):
    k = np.arange(count)
    rows = slopes(lambda u, a, f: a * np.exp(1j * (u * k + f)), np.array([0.3, size, 1]))
    expected = np.linalg.inv(2 / s * (rows.conj() @ rows.T).real)[0, 0]
    where = f"A, s > 0; u, f in R; N >= 2; k = 0, ..., N - 1; {model}"
    found = derived(request_, where, N=count, A=size, c=size * np.exp(1j), s=s)
    assert found == pytest.approx(expected, rel=1e-6)


@few
@given(count=st.integers(2, 6), p=POSITIVE, s=POSITIVE)
def test_the_stochastic_bound_on_a_direction(derived, count, p, s):
    def covariance(u, p, s):
        a = np.exp(1j * u * np.arange(count))
        return p * np.outer(a, a.conj()) + s * np.eye(count)

    turns = np.linalg.solve(covariance(0.4, p, s), slopes(covariance, np.array([0.4, p, s])))
    expected = np.linalg.inv(np.einsum("aij,bji", turns, turns).real)[0, 0]
    where = "u in R; p, s > 0; M >= 2; a in C^M; a_m := e^{j(m-1)u}; y ~ CN(0, p a a^H + s I_M)"
    found = derived(r"\operatorname{CRB}_y(u; p, s)", where, M=count, p=p, s=s)
    assert found == pytest.approx(expected, rel=1e-6)


@few
@given(s=POSITIVE)
def test_a_function_of_a_parameter(derived, s):
    x, weights = nodes(stats.rayleigh(scale=s))
    (score,) = slopes(lambda v: stats.rayleigh.logpdf(x, scale=np.sqrt(v)), np.array([s * s]))
    found = derived(r"\operatorname{CRB}_y(s^2)", "s > 0; y ~ Rayleigh(s)", s=s)
    assert found == pytest.approx(1 / (weights @ score**2), rel=1e-6)


@pytest.mark.parametrize(
    ("model", "prior", "likelihood"),
    [
        ("q ~ Beta(a, b); y_i ~ Binomial(5, q)", stats.beta, lambda y, q: stats.binom.pmf(y, 5, q)),
        ("q ~ Gamma(a, b); y_i ~ Poisson(q)", lambda a, b: stats.gamma(a, 0, b), stats.poisson.pmf),
        (
            "q ~ Gamma(a, b); y_i ~ N(0, 1/q)",
            lambda a, b: stats.gamma(a, 0, b),
            lambda y, q: stats.norm.pdf(y, 0, q**-0.5),
        ),
        ("q ~ N(a, b^2); y_i ~ N(q, 1)", stats.norm, stats.norm.pdf),
    ],
)
@few
@given(a=POSITIVE, b=POSITIVE, y=st.lists(st.integers(0, 4), min_size=2, max_size=3))
def test_posteriors(derived, model, prior, likelihood, a, b, y):
    q, weights = nodes(prior(a, b))
    weights = weights * likelihood(np.c_[y], q).prod(0)
    where = f"a, b > 0; i = 1, ..., n; {model}"
    found = derived(r"E[q^2 \mid y]", where, a=a, b=b, y=y, n=len(y))
    assert found == pytest.approx(weights @ q**2 / weights.sum(), rel=1e-6)


@few
@given(count=st.integers(2, 6), y=POSITIVE)
def test_a_wishart_prior(derived, false_alarm, count, y):
    scale, x = np.array([[1, 0.3], [0.3, 0.5]]), np.array([y, -1]) / 2
    draws = stats.wishart(count, scale).rvs(20_000, np.random.default_rng(0))
    weights = np.sqrt(np.linalg.det(draws)) * np.exp(-x @ draws @ x / 2)
    where = "S in R^{p x p} symmetric positive definite; n >= p; W ~ W(n, S); x ~ N(0, W^{-1})"
    found = derived(r"E[\operatorname{tr} W \mid x]", where, S=scale, n=count, p=2, x=x)
    gaps = weights * (np.linalg.trace(draws) - found.real)
    assert abs(gaps.mean()) < stats.norm.isf(false_alarm / 2) * stats.sem(gaps)


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        ("Gamma", lambda a, b: stats.gamma(a, scale=b)),
        ("Beta", stats.beta),
        ("Laplace", stats.laplace),
    ],
)
@few
@given(a=POSITIVE, b=POSITIVE)
def test_divergences_and_entropies(derived, law, peer, a, b):
    first, second = peer(a, b), peer(2, 3)
    expected = integrate.quad_vec(
        lambda x: special.rel_entr(first.pdf(x), second.pdf(x)),
        *first.interval(1 - 1e-12),
        points=[a, 2],
        epsrel=1e-7,
    )[0]
    request = rf"D_{{KL}}(\operatorname{{{law}}}(a, b) \| \operatorname{{{law}}}(2, 3))"
    assert derived(request, "a, b > 0", a=a, b=b) == pytest.approx(expected, rel=1e-5, abs=1e-7)
    entropy = derived(r"-E[\ln p(x)]", f"a, b > 0; x ~ {law}(a, b)", a=a, b=b)
    assert entropy == pytest.approx(first.entropy())


def least(cost, start, basis):
    """Minimise over start + basis z by SciPy, for complex z."""
    found = optimize.minimize(
        lambda z: cost(start + basis @ z.view(complex)), np.zeros(2 * basis.shape[1])
    )
    return start + basis @ found.x.view(complex)


@few
@given(size=st.integers(3, 4), t=POSITIVE)
def test_optima(derived, size, t):
    rng = np.random.default_rng(size)
    root = rng.normal(size=(size, size, 2)) @ [1, 1j]
    s, c, y = root @ root.conj().T + np.eye(size), root[:, :2], root[-1]
    where = "S in C^{L x L} hermitian positive definite; C in C^{L x K} full column rank; t > 0"
    where += "; w, y in C^L; f in C^K; B in C^{K x L}"
    point = {"S": s, "C": c, "y": y, "f": y[:2], "t": t, "L": size, "K": 2}

    def power(w):
        return (w.conj() @ s @ w).real

    def constrained(f):
        return least(power, np.linalg.pinv(c.conj().T) @ f, linalg.null_space(c.conj().T))

    ridge = least(lambda w: np.linalg.norm(y - w) ** 2 + t * power(w), 0 * y, np.eye(size))
    for latex, expected in [
        (r"\arg\min_w \|y - w\|^2 + t w^H S w", ridge),
        (r"\arg\min_{w : C^H w = f} w^H S w", constrained(y[:2])),
        (
            r"\arg\min_{B : B C = I} \operatorname{tr}(B S B^H)",
            np.conj([*map(constrained, np.eye(2))]),
        ),
        (r"\max_w \frac{|w^H y|^2}{w^H S w}", linalg.eigvalsh(np.outer(y, y.conj()), s)[-1]),
        (r"\min_{w : \|w\| = t} w^H S w", t * t * linalg.eigvalsh(s)[0]),
    ]:
        assert derived(latex, where, **point) == pytest.approx(expected, abs=1e-4)


@few
@given(x=st.lists(POSITIVE, min_size=2, max_size=4))
def test_the_largest_likelihood(derived, x):
    best = optimize.minimize_scalar(
        lambda r: -stats.expon.logpdf(x, scale=1 / r).sum(), bounds=(0.01, 9)
    )
    latex = r"\arg\max_r \prod_{i=1}^n r e^{-r x_i}"
    assert derived(latex, "r > 0; x in R_+^n", x=x, n=len(x)) == pytest.approx(best.x, abs=1e-4)


@few
@given(q=POSITIVE, r=POSITIVE)
def test_the_root_of_an_equation(derived, q, r):
    expected = optimize.brentq(lambda p: p * p / (p + r) - q, 0, 99)
    found = derived("P", r"P, q, r > 0; P = P - \frac{P^2}{P + r} + q", q=q, r=r)
    assert found == pytest.approx(expected)


@few
@given(z=st.lists(POSITIVE, min_size=2, max_size=4), i=st.integers(1, 2), j=st.integers(1, 2))
def test_the_slope_of_softmax(derived, z, i, j):
    latex = r"\frac{\partial}{\partial z_j} \frac{e^{z_i}}{\sum_k e^{z_k}}"
    expected = slopes(lambda *z: special.softmax(z), np.array(z))[j - 1, i - 1]
    assert derived(latex, "z in R^n", z=z, n=len(z), i=i, j=j) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("latex", "where", "reason"),
    [
        (r"\operatorname{FIM}_x(t)", ["t > 0", "x ~ U(0, t)"], "support depends"),
        (r"\operatorname{CRB}_x(a; b)", ["a, b in R", "x ~ N(a + b, 1)"], "not identifiable"),
        (r"\arg\min_x (1 - x^2)", ["x in R"], "needs|sign"),
    ],
)
def test_refusals(latex, where, reason):
    with pytest.raises(mdlsym.InputError, match=reason):
        mdlsym.derive(latex, where)
