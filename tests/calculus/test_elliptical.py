from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from mdlsym.calculus.integrals.densities import vanishes
from mdlsym.calculus.moments.elliptical import elliptical
from mdlsym.calculus.moments.scalars import expect
from mdlsym.calculus.working import Diverges, Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.symbolic import sympy_symbols, to_sympy
from mdlsym.latex import read_formula, read_scope

GAMMA = ["k > 0", "theta > 0", "x ~ Gamma(k, theta)"]
NORMAL = ["v > 0", "x ~ N(0, v)"]
STUDENT = ["nu > 0", "x ~ t(nu)"]
CGGD = ["c > 0", "0 <= g < 1", "x ~ CGGD(c, g)"]


def mean(latex, where):
    reading = read_formula(latex, read_scope(["p in R", "t in R", *where]))
    value = expect(reading.tree, reading.scope, working := Working())
    return to_sympy(value, reading.scope), [to_sympy(c, reading.scope) for c in working.conditions]


def at(expr, **point):
    return expr.subs({s: sp.nsimplify(point[s.name]) for s in expr.free_symbols})


@pytest.mark.parametrize(
    ("latex", "where", "expected", "conditions"),
    [
        ("x^p", GAMMA, r"\theta^p \Gamma(k+p)/\Gamma(k)", ["k + p > 0"]),
        (r"\ln x", GAMMA, r"\psi(k) + \ln\theta", []),
        ("e^{t x}", GAMMA, r"(1 - t\theta)^{-k}", [r"t \theta < 1"]),
        ("x/y", [*GAMMA, "y ~ Gamma(k, theta)"], "k/(k-1)", ["k > 1"]),
        ("x/(x + y)", [*GAMMA, "m > 0", "y ~ Gamma(m, theta)"], "k/(k+m)", []),
        (r"\ln(x + y)", [*GAMMA, "y ~ Gamma(2, theta)"], r"\psi(k+2) + \ln\theta", []),
        ("e^{t x^2}", NORMAL, r"1/\sqrt{1 - 2 t v}", ["t v < 1/2"]),
        (r"\cos(t x)", NORMAL, "e^{-t^2 v/2}", []),
        (r"\max(x, 0)", NORMAL, r"\sqrt{v/(2\pi)}", []),
        ("x^4", STUDENT, r"\frac{3\nu^2}{(\nu-2)(\nu-4)}", [r"\nu > 4"]),
        ("x", STUDENT, "0", [r"\nu > 1"]),
        ("x^4", ["a > 0", "x ~ GGD(a)"], r"\Gamma(1/a)\Gamma(5/a)/\Gamma(3/a)^2", []),
        ("x^2", CGGD, "g", []),
        ("|x|^2", CGGD, "1", []),
        ("|x|", ["v > 0", "x ~ CN(0, v)"], r"\sqrt{\pi v}/2", []),
        ("|x|", ["x ~ U(-1, 2)"], "5/6", []),
    ],
)
def test_known_means_and_their_conditions(latex, where, expected, conditions):
    scope = read_scope(["p in R", "t in R", *where])
    value, found = mean(latex, where)
    assert sp.simplify(value - to_sympy(read_formula(expected, scope).tree, scope)) == 0
    assert found == [to_sympy(read_formula(c, scope).tree, scope) for c in conditions]


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        ("1/x", NORMAL),
        ("x", ["x ~ t(1)"]),
        ("e^x", STUDENT),
        ("e^{x^2}", ["x ~ N(0, 1)"]),
        ("y/x", [*NORMAL, "y ~ N(0, 1)"]),
        ("1/|x|^2", CGGD),
        ("1/x", ["x ~ U(0, 1)"]),
    ],
)
def test_a_mean_that_symmetry_would_hide_still_diverges(latex, where):
    with pytest.raises(Diverges):
        mean(latex, where)


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        ("(e^{-x} - 1)/x", GAMMA),  # each term has a pole that the sum lacks
        (r"\ln(1 + x^2/\nu)/|x|^p", STUDENT),
        (r"\sqrt{|x|}", ["x ~ N(1, 1)"]),
        ("1/(x - 1)", GAMMA),
        (r"\sqrt{x - 1}", GAMMA),
        (r"\tan x", NORMAL),
        ("e^{x y}", [*NORMAL, "y ~ t(3)"]),
        ("y", [*GAMMA, "y ~ N(0, x)"]),
        ("(1 + x)^{100000}", GAMMA),
    ],
)
def test_what_no_rule_covers_is_refused(latex, where):
    with pytest.raises(OutOfReach):
        mean(latex, where)


def test_a_difference_of_powers_of_negative_numbers_vanishes_only_if_it_should():
    s, c, g = sp.Symbol("s", complex=True), *sp.symbols("c g", positive=True)
    law = elliptical(lambda q: sp.exp(-q), g)
    form = g * (s**2 + s.conjugate() ** 2) - 2 * s * s.conjugate()
    left, right = form ** (c - 1) / (g - 1) ** c, (-form) ** (c - 1) / (1 - g) ** c
    assert vanishes(left + right, s, law)
    assert not vanishes(left - right, s, law)


def test_gamma_variables_of_unequal_scale():
    value, _ = mean("x/(x + y)", ["x ~ Gamma(1, 1)", "y ~ Gamma(1, 3)"])
    assert float(value) == pytest.approx((3 * np.log(3) - 2) / 4)


def test_an_exponent_of_minus_one_on_an_interval_is_no_pole():
    value, conditions = mean("x^p", ["x ~ U(1, 2)"])
    assert (at(value, p=-1), conditions) == (sp.log(2), [])


def test_gamma_functions_gain_no_pole_when_they_are_gathered():
    value, _ = mean("x^p + x^{p+1}", ["x ~ Gamma(1, 1)"])
    assert at(value, p=0) == 2


LAWS = {
    "x ~ Gamma(5/2, 2/3)": stats.gamma(2.5, scale=2 / 3),
    "x ~ Gamma(3, 1/2)": stats.gamma(3, scale=0.5),
    "x ~ N(0, 3)": stats.norm(0, 3**0.5),
    "x ~ N(1/2, 2)": stats.norm(0.5, 2**0.5),
    "x ~ t(9)": stats.t(9),
    "x ~ GGD(1)": stats.laplace(0, 0.5**0.5),
    "x ~ GGD(3)": stats.gennorm(3, scale=1 / stats.gennorm(3).std()),
    "x ~ U(-1, 3)": stats.uniform(-1, 4),
    "x ~ U(1/2, 2)": stats.uniform(0.5, 1.5),
}
FACTORS = [
    "x",
    "(x - 2)^2",
    "|x|^p",
    r"\sqrt{|x|}",
    r"\ln|x|",
    "e^{t x}",
    r"\sin(x)",
    r"\frac{1}{9 + x^2}",
    r"\max(x, 0)",
    "e^{-x^2}",
    r"\ln(1 + 3|x|)",
    "(2 + |x|)^{-p}",
]


@pytest.mark.parametrize("law", LAWS)
def test_products_agree_with_quadrature(law):
    point, answered = {"p": 1.25, "t": -0.5}, 0
    x = sympy_symbols(scope := read_scope(["p in R", "t in R", law]))["x"]
    rng = np.random.default_rng(len(law))
    for latex in [*FACTORS, *(r" \cdot ".join(rng.choice(FACTORS, 2)) for _ in range(8))]:
        try:
            value, conditions = mean(latex, [law])
        except OutOfReach:
            continue
        if not all(at(condition, **point) for condition in conditions):
            assert "e^{t x}" in latex
            continue
        body = to_sympy(read_formula(latex, scope).tree, scope)
        f = sp.lambdify(x, body.subs({s: point[s.name] for s in body.free_symbols - {x}}), "math")
        low, high = np.clip(LAWS[law].support(), -150, 150)
        density = LAWS[law].pdf
        cuts = np.unique(np.clip([low, -4, 0, 4, high], low, high))
        numeric = sum(
            integrate.tanhsinh(
                lambda u, f=f, density=density: np.vectorize(f)(u + 1e-300) * density(u), a, b
            ).integral
            for a, b in pairwise(cuts)
        )
        assert complex(at(value, **point)) == pytest.approx(numeric, rel=1e-7, abs=1e-8), latex
        answered += 1
    assert answered >= 6


@given(
    st.sampled_from([0.5, 1, 2.5]), st.sampled_from([0, 0.25, 0.75]), st.sampled_from([-1, 0.5, 3])
)
def test_powers_of_the_modulus_of_a_noncircular_source(c, g, p):
    value, _ = mean("|x|^p", CGGD)
    angle = np.linspace(0, np.pi, 200, endpoint=False)
    radial = stats.gengamma(1 / c, 2 * c)
    expected = radial.expect(lambda r: r**p) / radial.moment(2) ** (p / 2)
    expected *= np.mean((1 + g * np.cos(2 * angle)) ** (p / 2))
    assert float(at(value, c=c, g=g, p=p)) == pytest.approx(expected, rel=1e-6)
