import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from mdlsym.calculus.eigen.cumulants import cumulant_in_sums, eigenvalue_cumulant
from mdlsym.calculus.eigen.perturbation import SPECTRUM, i, j
from mdlsym_derivations.mdl import eigenvalues, low_snr, miss
from mdlsym_derivations.mdl.eigenvalues import n, sigma
from mdlsym_derivations.mdl.lemma import bilinear_covariance
from mdlsym_verify.mdl import samplers

MODELS, FIELDS = ["stochastic", "deterministic"], ["complex", "real"]
every_model = pytest.mark.parametrize("model", MODELS)
every_field = pytest.mark.parametrize("field", FIELDS)
few = settings(max_examples=2)
spectra = st.tuples(st.floats(9, 12), st.floats(3.5, 5), st.integers(1, 2)).map(
    lambda drawn: [drawn[0], drawn[1]] + [1.0] * drawn[2]
)


def agrees(samples, expected, false_alarm, allowance=0):
    error = samples.std() / np.sqrt(len(samples))
    return abs(samples.mean() - expected) <= norm.isf(false_alarm / 4) * error + allowance


def at(expr, spectrum, snapshots):
    """Evaluate a result in symbolic dimension for the first two eigenvalues of a spectrum."""
    expr = expr.replace(sp.Sum, lambda f, k: sum(f.subs(k[0], m + 1) for m in range(len(spectrum))))
    expr = expr.subs({i: 1, j: 2, n: snapshots, sigma: 1})
    return float(expr.subs({SPECTRUM[k, 0]: x for k, x in enumerate(spectrum)}))


def written(product, point):
    """Multiply out a product of matrix symbols and their transposes."""
    if product.is_MatMul:
        return np.linalg.multi_dot([written(factor, point) for factor in product.args])
    if product.is_symbol:
        return point[product.name]
    return written(product.arg, point).conj().T


@every_field
@settings(max_examples=5)
@given(st.integers(2, 3), st.integers(2, 4), st.data())
def test_lemma_1_against_the_sampler(field, false_alarm, sensors, snapshots, data):
    def array(*shape):
        count = 2 * int(np.prod(shape))
        parts = np.reshape(
            data.draw(st.lists(st.integers(-2, 2), min_size=count, max_size=count)), (2, *shape)
        )
        return parts[0] + (1j * parts[1] if field == "complex" else 0) + 0.5

    root, mu = array(sensors, sensors), array(sensors, snapshots)
    vectors = {name: array(sensors, 1) for name in ("alpha", "beta", "gamma", "zeta")}
    noise = samplers.gaussian(np.random.default_rng(1), 40_000, sensors, snapshots, field=field)
    sample = samplers.sample_covariance(mu + root @ noise)
    first, second = (
        (vectors[left].conj().T @ sample @ vectors[right]).ravel()
        for left, right in (("alpha", "beta"), ("gamma", "zeta"))
    )
    point = {"L": sensors, "n": snapshots, "Sigma": root @ root.conj().T, "mu": mu, **vectors}
    lemma = bilinear_covariance(field).expr
    lemma = lemma.replace(sp.Trace, lambda form: sp.S(written(form, point).item()))
    derived = complex(lemma.subs({s: point[s.name] for s in lemma.free_symbols}))
    assert agrees((first - first.mean()) * (second - second.mean()).conj(), derived, false_alarm)


@every_model
@every_field
def test_lemma_1_and_the_general_calculus_give_the_same_theorems(model, field):
    spectrum, options = [7, 4, 2, 2], {"field": field, "model": model, "noise_power": sigma**2}
    for indices, derived in [
        ((i,), eigenvalues.mean(model, field)),
        ((i, i), eigenvalues.covariance(i, model, field)),
        ((i, j), eigenvalues.covariance(j, model, field)),
    ]:
        constant, first = cumulant_in_sums(indices, order=1, **options)
        assert at(derived.expr, spectrum, 10) == pytest.approx(
            at(constant + first / n, spectrum, 10)
        )


@every_model
def test_real_data_double_the_variance_and_keep_the_bias(model):
    assert eigenvalues.mean(model, "real").expr == eigenvalues.mean(model).expr
    real, circular = (eigenvalues.covariance(i, model, field).expr for field in FIELDS[::-1])
    assert sp.cancel(real / circular) == 2


def test_mirrored_coefficients_are_uncorrelated_for_complex_data_only():
    same = eigenvalues.mixing_covariance((i, j, i, j)).expr
    assert eigenvalues.mixing_covariance((i, j, j, i)).expr == 0
    assert sp.cancel(eigenvalues.mixing_covariance((i, j, j, i), "real").expr / same) == -1


def controlled(spectrum, snapshots, model, field):
    """Draw l_1, l_2 and their parts of first and second order, whose moments are known exactly."""
    rng = np.random.default_rng(snapshots)
    sample = samplers.sample_matrices(rng, spectrum, snapshots, 40_000, model=model, field=field)
    l = np.linalg.eigvalsh(sample)[:, ::-1]
    second = sum(abs(sample[:, 0, k]) ** 2 / (spectrum[0] - x) for k, x in enumerate(spectrum) if k)
    return l, np.diagonal(sample, axis1=1, axis2=2).real, second


@every_model
@every_field
@few
@given(spectra)
def test_the_second_order_terms_are_what_the_theorems_leave(model, field, false_alarm, spectrum):
    snapshots = 400
    l, diagonal, second = controlled(spectrum, snapshots, model, field)
    spread, plain = l - l.mean(axis=0), diagonal - diagonal.mean(axis=0)
    # Each sample has the theorem's remainder for its mean.
    remainders = {
        (i,): l[:, 0] - diagonal[:, 0] - second,
        (i, i): spread[:, 0] ** 2 - plain[:, 0] ** 2,
        (i, j): spread[:, 0] * spread[:, 1] - plain[:, 0] * plain[:, 1],
    }
    for indices, samples in remainders.items():
        terms = cumulant_in_sums(indices, order=3, field=field, model=model)
        following = 2 * abs(at(terms[3], spectrum, snapshots)) / snapshots**3
        derived = at(eigenvalues.next_term(indices, model, field), spectrum, snapshots)
        assert agrees(samples, derived, false_alarm, following)


@pytest.mark.parametrize(
    ("model", "field", "spectrum", "least"),
    [("stochastic", "real", [4, 2], 100), ("deterministic", "complex", [5, 1, 1, 1, 1, 1], 40)],
)
def test_the_remainder_of_the_mean_falls_as_the_square_of_n(
    model, field, spectrum, least, false_alarm
):
    for snapshots in (least, 4 * least):
        l, diagonal, second = controlled(spectrum, snapshots, model, field)
        samples = l[:, 0] - diagonal[:, 0] - second
        terms = cumulant_in_sums((i,), order=3, field=field, model=model)
        derived, following = (at(terms[k] / n**k, spectrum, snapshots) for k in (2, 3))
        assert agrees(samples, derived, false_alarm, 2 * abs(following))
        assert snapshots > least or not agrees(samples, 0, false_alarm)


@every_model
@every_field
def test_the_third_cumulant_against_the_sampler(model, field, false_alarm):
    spectrum, snapshots = [6, 1, 1], 30
    rng = np.random.default_rng(3)
    l = samplers.sample_eigenvalues(rng, spectrum, snapshots, 100_000, model=model, field=field)
    derived = eigenvalue_cumulant((0, 0, 0), spectrum, order=4, model=model, field=field)
    cubes = (l[:, 0] - l[:, 0].mean()) ** 3
    assert agrees(cubes, float(derived.subs("n", snapshots)), false_alarm)
    assert not agrees(cubes, 0, false_alarm)


@every_model
def test_the_noise_mean_against_the_sampler(model, false_alarm):
    signal, snapshots = [9, 4], 100
    rng = np.random.default_rng(4)
    noise = samplers.sample_eigenvalues(rng, [*signal, 1, 1], snapshots, 60_000, model=model)[:, 2:]
    point = {miss.L: 4, "n": snapshots, miss.sigma: 1}
    derived = float(miss.noise_mean(sp.S(signal), model=model).expr.subs(point))
    assert agrees(noise.mean(axis=1), derived, false_alarm)
    assert not agrees(noise.mean(axis=1), 1, false_alarm)


def test_the_two_models_agree_to_first_order_near_the_noise():
    for derive in (low_snr.bias_near_noise, low_snr.variance_at_edge):
        assert sp.simplify(derive("stochastic").expr - derive("deterministic").expr) == 0
    assert low_snr.variance("stochastic").expr != low_snr.variance("deterministic").expr
