import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm

from mdlsym.errors import InputError
from mdlsym.mdl.paper import paper_miss_probability
from mdlsym.mdl.threshold import threshold
from mdlsym_derivations.mdl import miss
from mdlsym_verify.mdl import samplers

MODELS = ["stochastic", "deterministic"]


def test_two_sources_give_the_printed_formulas():
    L, n, strong, weak = 10, 100, 12.4, 2.18
    mean = weak + (L - 2) * weak / (n * (weak - 1)) - strong * weak / (n * (strong - weak))
    noise = 1 - strong / (n * (strong - 1)) - weak / (n * (weak - 1))
    printed = norm.cdf(threshold(L, n, 2), mean / noise, weak / np.sqrt(n) / noise)
    assert paper_miss_probability(np.array([strong, weak]), L, n) == pytest.approx(printed, 1e-12)


@settings(max_examples=10)
@given(st.lists(st.integers(15, 60), min_size=1, max_size=4, unique=True), st.sampled_from(MODELS))
def test_any_number_of_sources_follows_the_derivation(tenths, model):
    signal = [sp.Rational(k, 10) for k in sorted(tenths, reverse=True)]
    mean, variance, noise = (
        float(derive(signal, model=model).expr.subs({miss.L: 12, "n": 200, miss.sigma: 1}))
        for derive in (miss.weakest_mean, miss.weakest_variance, miss.noise_mean)
    )
    derived = norm.cdf(threshold(12, 200, len(signal)) * noise, mean, np.sqrt(variance))
    found = paper_miss_probability(np.array(signal, float), 12, 200, model)
    assert found == pytest.approx(derived, rel=1e-10, abs=0)


@pytest.mark.parametrize("model", MODELS)
def test_the_median_for_three_sources_against_simulation(model, false_alarm):
    def excess(weakest):
        return paper_miss_probability(np.array([30, 12, weakest]), 6, 3000, model) - 0.5

    spectrum, trials = [30, 12, brentq(excess, 1.1, 2), 1, 1, 1], 40_000
    drawn = samplers.sample_eigenvalues(
        np.random.default_rng(0), spectrum, 3000, trials, model=model
    )
    rate = np.mean(samplers.criterion(drawn, 3000).argmin(axis=-1) < 3)
    assert abs(rate - 0.5) < norm.isf(false_alarm / 2) * 0.5 / np.sqrt(trials)


def test_arrays_broadcast():
    signal = np.array([[[9.0, 2.0]], [[9.0, 2.4]], [[5.0, 1.8]]])
    sensors, snapshots = np.array([8, 10]), np.array([100, 140])
    one_by_one = [
        [paper_miss_probability(row[0], L, n) for L, n in zip(sensors, snapshots, strict=True)]
        for row in signal
    ]
    np.testing.assert_allclose(paper_miss_probability(signal, sensors, snapshots), one_by_one)


@pytest.mark.parametrize("signal", [[2.0, 2.0], [2.0, 1.0]])
def test_a_pole_is_an_error(signal):
    with pytest.raises(InputError, match="pole"):
        paper_miss_probability(np.array(signal), 10, 100)
