from itertools import product
from math import factorial

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from mdlsym.calculus import eigenvalue_cumulant
from mdlsym.calculus.eigen.cumulants import cumulant_in_sums
from mdlsym.calculus.eigen.perturbation import SPECTRUM, L
from mdlsym.errors import InputError

n = sp.Symbol("n")
lam = sp.symbols("lambda1:4", positive=True)
FIELDS = {"real": 2, "complex": 1}
spectra = st.lists(st.integers(2, 30), min_size=2, max_size=4, unique=True)


def through(expr, order):
    return [sp.expand(expr).coeff(n, -k) for k in range(order + 1)]


@pytest.mark.parametrize(("field", "two"), FIELDS.items())
def test_lawleys_formulas(field, two):
    r = [lam[0] * other / (lam[0] - other) for other in lam[1:]]
    for indices, order, known in [
        ((0,), 1, lam[0] + sum(r) / n),
        ((0, 0), 2, two * lam[0] ** 2 / n - two * sum(x**2 for x in r) / n**2),
        ((0, 1), 2, two * r[0] ** 2 / n**2),
        ((0, 0, 0), 2, 2 * two**2 * lam[0] ** 3 / n**2),
    ]:
        assert sp.cancel(eigenvalue_cumulant(indices, lam, order=order, field=field) - known) == 0


@given(spectra, st.sampled_from(list(FIELDS)), st.booleans(), st.integers(1, 3))
def test_the_cumulants_add_up_to_those_of_the_trace(spectrum, field, stochastic, count):
    model = "stochastic" if stochastic else "deterministic"
    total = sum(
        eigenvalue_cumulant(indices, spectrum, order=3, field=field, model=model, noise_power=2)
        for indices in product(range(len(spectrum)), repeat=count)
    )
    powers = [
        x**count if stochastic else 2**count + count * 2 ** (count - 1) * (x - 2) for x in spectrum
    ]
    assert total == factorial(count - 1) * (FIELDS[field] / n) ** (count - 1) * sum(powers)


@pytest.mark.parametrize(("field", "two"), FIELDS.items())
def test_the_mean_determinant_of_two_by_two_is_exact(field, two):
    def cumulant(*indices):
        return eigenvalue_cumulant(indices, [5, 2], order=4, field=field)

    assert through(cumulant(0, 1) + cumulant(0) * cumulant(1), 4) == [10, -10, 0, 0, 0]


@pytest.mark.parametrize(("field", "two"), FIELDS.items())
def test_deterministic_means_obey_the_diffusion_equation_of_the_eigenvalues(field, two):
    """As the noise power t grows, the eigenvalues diffuse from those of the signal, c."""
    t, c = sp.Symbol("t", positive=True), lam
    mean = eigenvalue_cumulant(
        (0,), [x + t for x in c], order=3, field=field, model="deterministic", noise_power=t
    )
    drifts = [1 + sum((x + y) / (x - y) for y in c if y != x) / n for x in c]
    generated = sum(
        two * x / n * mean.diff(x, 2) + drift * mean.diff(x)
        for x, drift in zip(c, drifts, strict=True)
    )
    assert mean.subs(t, 0) == c[0]
    for point in ([7, 3, 2, 5], [2, 11, 4, 1]):
        residual = (generated - mean.diff(t)).xreplace(
            dict(zip([*c, t], map(sp.S, point), strict=True))
        )
        assert through(residual, 3) == [0] * 4
        assert through(residual, 4)[-1] != 0 or field == "complex"


@pytest.mark.parametrize("model", ["stochastic", "deterministic"])
def test_a_repeated_noise_eigenvalue_is_the_limit_of_distinct_ones(model):
    options = {"order": 2, "field": "real", "model": model}
    distinct = eigenvalue_cumulant((0,), lam, **options).subs({lam[1]: 1, lam[2]: 1})
    listed = eigenvalue_cumulant((0,), [lam[0], 1, 1], **options)
    counted = eigenvalue_cumulant((0,), [lam[0], (1, L - 1)], **options)
    assert sp.cancel(listed - distinct) == 0
    assert sp.cancel(counted.subs(L, 3) - distinct) == 0


@pytest.mark.parametrize("places", [(1,), (1, 1), (1, 3), (3, 3, 1)])
def test_symbolic_dimension_agrees_with_a_listed_spectrum(places):
    names = {1: sp.Symbol("i", integer=True), 3: sp.Symbol("j", integer=True)}
    options = {"order": 3, "field": "real", "model": "deterministic"}
    terms = cumulant_in_sums([names[k] for k in places], **options)
    listed = eigenvalue_cumulant([k - 1 for k in places], [9, 1, 4, 1], **options)
    fixed = [term.subs({names[1]: 1, names[3]: 3}) for term in terms]
    written = [
        term.replace(sp.Sum, lambda f, at: sum(f.subs(at[0], k + 1) for k in range(4)))
        for term in fixed
    ]
    table = {SPECTRUM[k, 0]: value for k, value in enumerate([9, 1, 4, 1])}
    assert [term.subs(table) for term in written] == through(listed, 3)


def test_floats_give_floats_and_a_long_spectrum_is_quick():
    mean = eigenvalue_cumulant(np.array([0]), np.array([1.5] + [1.0] * 4095), order=2)
    assert mean.atoms(sp.Float)
    assert float(mean.subs(n, 10**5)) == pytest.approx(1.5 + 4095 * 3e-5, rel=1e-14)


@pytest.mark.parametrize(
    ("indices", "spectrum", "options", "cause"),
    [
        ((1,), [3, 1, 1], {}, "repeated"),
        ((1,), [3, (1, L)], {}, "repeated"),
        ((3,), [3, 1, 1], {}, "not a place"),
        ((), [3, 1], {}, "at least one"),
        (0, [3, 1], {}, "sequence"),
        ((0,), [3, -1], {}, "no eigenvalue"),
        ((0,), [3, (1, 1.5)], {}, "multiplicity"),
        ((0,), [n, 1], {}, "depend on n"),
        ((0,), [3, 1], {"field": "quaternion"}, "field"),
        ((0,), [3, 1], {"model": "deterministic", "noise_power": 2}, "below noise_power"),
        ((0,), [3, 1], {"noise_power": 0}, "positive"),
        ((0,), [3, 1], {"order": 9}, "limit"),
    ],
)
def test_bad_input_names_its_cause(indices, spectrum, options, cause):
    with pytest.raises(InputError, match=cause):
        eigenvalue_cumulant(indices, spectrum, **{"order": 2} | options)
