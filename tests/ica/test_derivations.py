import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mdlsym.formula.symbolic import to_sympy
from mdlsym_derivations.ica import bias, density, fisher, mixtures, moments, sinr
from mdlsym_derivations.ica.model import Family, alpha, c, gamma, s
from mdlsym_verify.ica import samplers

nu, a = sp.symbols("nu a", positive=True)
STUDENT = Family(lambda q: (1 + q) ** (-nu / 2 - 1), (nu,))
GAUSSIAN = Family(lambda q: sp.exp(-q))


def real_ggd(q):
    return sp.exp(-(q ** (a / 2)))


def at(expr, **point):
    return expr.subs({x: point[x.name] for x in expr.free_symbols if x.name in point})


def agrees(draws, expected, false_alarm):
    return abs(draws.mean() - float(expected)) <= stats.norm.isf(false_alarm / 2) * stats.sem(draws)


def test_the_curvature_moments_follow_from_the_others():
    m = {name: moments.moment(name).expr for name in moments.INTEGRANDS}
    expected = {
        "rho": m["beta"] - 2,
        "delta": m["eta"] - 1,
        "kappa": m["kappa"],
        "xi": m["xi"],
        "omega": 3 * (c - 1) * m["xi"] / 2,
        "tau": (c - 1) * m["xi"] / 2,
        "lambda": (c - 1) * m["kappa"],
        "gamma": gamma,
    }
    for name, value in expected.items():
        derived = moments.moment(name, curvature=True)
        assert (sp.cancel(derived.expr - value), derived.conditions) == (0, ())


def test_a_gaussian_density_gives_the_gaussian_results():
    assert density.scale(GAUSSIAN).expr == 1
    linear = (s - gamma * s.conjugate()) / (1 - gamma**2)
    assert sp.simplify(sp.expand_complex(density.score(GAUSSIAN).expr.subs(alpha, 1) - linear)) == 0
    assert mixtures.excess(GAUSSIAN) == 0
    assert moments.moment("lambda", GAUSSIAN).expr == 0


def test_a_student_density_needs_a_finite_variance():
    kappa = moments.moment("kappa", STUDENT)
    assert [to_sympy(bound, kappa.scope) for bound in kappa.conditions] == [nu > 2]


@given(st.floats(5, 30), st.floats(0, 0.9))
def test_a_student_density_gives_other_moments_which_are_right(false_alarm, dof, g):
    rng = np.random.default_rng(0)
    z = samplers.complex_ggd(1, g, 20_000, rng) * np.sqrt((dof - 2) / rng.chisquare(dof, 20_000))
    form = z.real**2 / (1 + g) + z.imag**2 / (1 - g)
    score = (dof + 2) / (dof - 2 + 2 * form) * (z.conj() - g * z) / (1 - g**2)
    draws = {
        "kappa": abs(score) ** 2,
        "xi": score**2,
        "eta": abs(z * score) ** 2,
        "beta": (z * score) ** 2,
    }
    for name, values in draws.items():
        derived = at(moments.moment(name, STUDENT).expr, nu=dof, gamma=g)
        assert agrees(values.real, derived, false_alarm), name


def test_the_real_generalised_gaussian_has_infinite_information_at_a_sharp_cusp():
    kappa, eta = moments.real_moments(real_ggd, a).values()
    assert kappa.expr == a**2 * sp.gamma(2 - 1 / a) * sp.gamma(3 / a) / sp.gamma(1 / a) ** 2
    assert [to_sympy(bound, kappa.scope) for bound in kappa.conditions] == [a > sp.S.Half]
    assert (eta.expr, eta.conditions) == (a + 1, ())


@given(st.floats(1, 1.7), st.floats(2.5, 5))
def test_the_real_fisher_matrix_agrees_with_sampling(false_alarm, first, second):
    rng = np.random.default_rng(0)
    x, y = (samplers.real_ggd(exponent, 20_000, rng) for exponent in (first, second))
    f, g = samplers.real_score(x, first), samplers.real_score(y, second)
    slopes = {"ii": 1 - f * x, "ij": -f * y, "ji": -g * x}
    known = {
        f"{name}_{index}": at(result.expr, a=exponent)
        for name, result in moments.real_moments(real_ggd, a).items()
        for index, exponent in (("i", first), ("j", second))
    }
    for p, q in [("ii", "ii"), ("ii", "ij"), ("ij", "ij"), ("ij", "ji"), ("ji", "ji")]:
        entry = fisher.information((*p, sp.S.One), (*q, sp.S.One), True)
        assert agrees(slopes[p] * slopes[q], at(entry, **known), false_alarm)


def test_circular_complex_sources_give_the_real_bound_off_the_diagonal():
    circular = at(fisher.bound("i", "j").expr, xi_i=0, xi_j=0, gamma_i=0, gamma_j=0)
    assert sp.cancel(circular - fisher.bound("i", "j", real=True).expr) == 0


def test_the_errors_in_one_row_of_g_are_uncorrelated():
    row = [("i", column, unit) for column in "ijk" for unit in (sp.S.One, sp.I)]
    assert not any(fisher.information(p, q, False) for p in row for q in row if p != q)


def test_another_density_gives_another_bias():
    r = sp.Symbol("r")
    scale = at(bias.solution("i", "i", sp.re).expr, R_ii=r, Rbar_ii=0)
    # One Gaussian source: W^2 (1 + sigma^2 r) = 1 if it is circular.
    assert at(mixtures.specialised(scale, family=GAUSSIAN), gamma_i=0) == -r / 2
    heavy = sp.cancel(at(mixtures.specialised(scale, family=STUDENT), gamma_i=0, nu_i=6) / r)
    u = np.linspace(0, 1, 200_001)[1:-1]
    power = 2 * (u ** (-1 / 3) - 1)  # quantiles of |s|^2, for six degrees of freedom
    # The condition is E h(|y|^2) = 1 with h(t) = 4t/(2 + t); noise adds the Laplacian of h.
    slope, curve = 8 / (2 + power) ** 2, -16 / (2 + power) ** 3
    expected = -np.mean(slope + power * curve) / np.mean(2 * power * slope)
    assert float(heavy) == pytest.approx(expected, rel=1e-4)


def test_mmse_undoes_the_noise_correlation_and_loses_nothing():
    assert sinr.mmse().expr == -bias.R("i", "j")
    assert sinr.loss().expr.subs(bias.C("i", "j"), sinr.mmse().expr) == 0
