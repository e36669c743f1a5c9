import subprocess
import sys
from dataclasses import astuple

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mdlsym import ica
from mdlsym.errors import InputError
from mdlsym_verify.ica import quadrature, samplers

# By two-dimensional quadrature: c, gamma, kappa, xi, eta, beta, rho, delta, omega, tau, lambda.
REFERENCE = [
    (
        0.2,
        0.3,
        27.6923076923077,
        -8.30769230769231,
        1.25934065934066,
        1.14065934065934,
        -0.859340659340659,
        0.259340659340659,
        9.96923076923077,
        3.32307692307692,
        -22.1538461538462,
    ),
    (0.4, 0.0, 2.17299548968134, 0.0, 1.4, 1.4, -0.6, 0.4, 0.0, 0.0, -1.30379729380881),
    (
        0.75,
        0.9,
        5.58598697726802,
        -5.02738827954122,
        5.48026315789474,
        -1.98026315789474,
        -3.98026315789474,
        4.48026315789474,
        1.88527060482796,
        0.628423534942653,
        -1.39649674431701,
    ),
    (1.0, 0.6, 1.5625, -0.9375, 2.5625, 1.4375, -0.5625, 1.5625, 0.0, 0.0, 0.0),
    (2.0, 0.0, 1.27323954473516, 0.0, 3.0, 3.0, 1.0, 2.0, 0.0, 0.0, 1.27323954473516),
    (
        3.0,
        0.95,
        17.4168209342511,
        -16.5459798875385,
        22.5128205128205,
        -14.5128205128205,
        -16.5128205128205,
        21.5128205128205,
        -49.6379396626155,
        -16.5459798875385,
        34.8336418685021,
    ),
]
shapes = st.floats(0.2, 8)
noncircularities = st.floats(0, 0.95)


@pytest.mark.parametrize("row", REFERENCE)
def test_reference_values(row):
    found = astuple(ica.ggd_moments(*row[:2]))
    np.testing.assert_allclose(found, row[2:], rtol=1e-13, atol=1e-14)


@settings(max_examples=12)
@given(shapes, noncircularities)
def test_moments_agree_with_quadrature(c, gamma):
    expected = quadrature.moments(c, gamma)
    for name, value in vars(ica.ggd_moments(c, gamma)).items():
        size = abs(expected["kappa"]) * c + 1
        assert value == pytest.approx(expected[name.rstrip("_")], abs=1e-8 * size), name


@pytest.mark.parametrize("c", [1e-4, 0.0015, 0.002, 0.01, 1 + 1e-9, 1e6, 1e200])
@pytest.mark.parametrize("gamma", [0, 1e-200, 0.5, 1 - 1e-9])
def test_moments_are_right_wherever_they_fit_a_double(c, gamma):
    with mp.workdps(250):
        C, g = mp.mpf(c), mp.mpf(gamma)
        kappa = C**2 * mp.gamma(2 / C) / mp.gamma(1 / C) ** 2 / (1 - g**2)
        eta, beta = ((C + 1) * (2 - k * g**2) / (2 * (1 - g**2)) for k in (1, 3))
        tau = -(C - 1) * g * kappa / 2
        exact = kappa, -g * kappa, eta, beta, beta - 2, eta - 1, 3 * tau, tau, (C - 1) * kappa
    found = astuple(ica.ggd_moments(c, gamma))
    np.testing.assert_allclose(found, list(map(float, exact)), rtol=2e-12, atol=1e-300)


def test_every_moment_has_the_broadcast_shape():
    moments = ica.ggd_moments([[0.5], [2]], [0, 0.3, 0.6])
    assert {value.shape for value in astuple(moments)} == {(2, 3)}


@given(shapes, noncircularities)
def test_the_density_has_unit_mass(c, gamma):
    # In the logarithm of the radius, and an angle that follows the ellipse.
    u, angle = np.arange(-30, 10, 0.02)[:, None], np.arange(4) * np.pi / 2
    ring = np.sqrt(1 + gamma) * np.cos(angle) + 1j * np.sqrt(1 - gamma) * np.sin(angle)
    values = ica.ggd_pdf(np.exp(u) * ring, c, gamma) * np.exp(2 * u) * np.sqrt(1 - gamma**2)
    assert values.sum() * 0.02 * np.pi / 2 == pytest.approx(1, rel=1e-9)


@given(shapes, noncircularities)
def test_the_score_is_the_slope_of_the_log_density(c, gamma):
    s, h = np.array([0.3 + 0.2j, -1 + 0.1j, 0.5j, -0.7]), 1e-6
    x, y = (ica.ggd_logpdf(s + d, c, gamma) - ica.ggd_logpdf(s - d, c, gamma) for d in (h, 1j * h))
    score = ica.ggd_score(s, c, gamma)
    np.testing.assert_allclose(score, -(x + 1j * y) / (4 * h), rtol=1e-5, atol=1e-8)
    witness = samplers.conjugate_score(s, s.conj(), c, gamma)
    np.testing.assert_allclose(score, witness.conj(), rtol=1e-11)


@pytest.mark.parametrize("c", [0.01, 0.3, 1, 4])
def test_the_origin_is_no_special_case_for_the_caller(c):
    assert ica.ggd_score(0, c, 0.4) == 0
    assert np.isfinite(ica.ggd_logpdf(0, c, 0.4))


@given(shapes, noncircularities)
def test_samples_follow_the_plain_sampler(false_alarm, c, gamma):
    ours = ica.ggd_sample(c, gamma, 4000, seed=1)
    plain = samplers.complex_ggd(c, gamma, 4000, np.random.default_rng(2))
    for part in (np.real, np.imag, np.abs):
        assert stats.ks_2samp(part(ours), part(plain), method="asymp").pvalue > false_alarm


@pytest.mark.parametrize("c", [0.005, 1e4])
def test_samples_neither_overflow_nor_vanish_at_extreme_shapes(c):
    sizes = abs(ica.ggd_sample(c, 0.5, 1000, seed=0))
    assert np.all((sizes > 0) & np.isfinite(sizes))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ica.ggd_moments(1, 1), "noncircularity must be below 1"),
        (lambda: ica.ggd_moments(1, -0.1), "noncircularity must be at least 0"),
        (lambda: ica.ggd_moments([1, 0], 0), "shape must be above 0"),
        (lambda: ica.ggd_moments(np.nan, 0), "shape must be finite"),
        (lambda: ica.ggd_moments([1, 2], [0, 0.1, 0.2]), "do not broadcast"),
        (lambda: ica.ggd_pdf(np.nan, 1, 0), "s must be finite"),
        (lambda: ica.ggd_sample([1, 2], 0, 3), "do not broadcast"),
        (lambda: ica.ggd_sample([[1], [2]], 0, 3), "cannot hold"),
        (lambda: ica.ggd_sample(1, 0, 3, seed=-1), "seed"),
    ],
)
def test_impossible_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_the_runtime_loads_no_sympy():
    program = "import sys, mdlsym.ica; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
