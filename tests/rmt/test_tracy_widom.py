"""Painlevé's equation against Fredholm determinants, an independent route to the same laws."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import airy

from mdlsym import rmt
from mdlsym.errors import InputError


def fredholm_log_cdf(s, beta):
    """F₁ = det(1 - K) and F₂ = det(1 - K²), for the kernel K(x, y) = Ai(s + x + y) on (0, ∞)."""
    x, w = np.polynomial.legendre.leggauss(60)
    half = (max(10 - s, 0) + 6) / 2
    x, root = half * (x + 1), np.sqrt(half * w)
    spectrum = np.linalg.eigvalsh(root[:, None] * airy(s + x[:, None] + x)[0] * root)
    return np.log1p(-(spectrum**beta)).sum()


@pytest.mark.parametrize("beta", [1, 2])
def test_cdf_is_within_1e_13(beta):
    points = np.linspace(-8, 8, 75)
    expected = np.exp([fredholm_log_cdf(s, beta) for s in points])
    np.testing.assert_allclose(rmt.tracy_widom(beta).cdf(points), expected, rtol=0, atol=1e-13)
    np.testing.assert_allclose(rmt.tracy_widom(beta).cdf(points), expected, rtol=1e-5)


@pytest.mark.parametrize("beta", [1, 2])
def test_upper_tail_keeps_nine_digits_beyond_1e_30(beta):
    points = np.linspace(0, 24, 38)
    expected = -np.expm1([fredholm_log_cdf(s, beta) for s in points])
    assert expected[-1] < 1e-30
    np.testing.assert_allclose(rmt.tracy_widom(beta).sf(points), expected, rtol=1e-9)


def test_far_left_tail_follows_its_known_expansion():
    s = np.array([12.0, 18.0])
    constant = np.log(2) / 24 - 0.1654211437004509  # the second term is ζ'(-1)
    expected = constant - s**3 / 12 - np.log(s) / 8 + 3 / (64 * s**3)
    np.testing.assert_allclose(rmt.tracy_widom(2).logcdf(-s), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("beta", "expected"),
    [
        (1, (-1.2065335745820, 1.607781034581, 0.29346452408, 0.1652429384)),
        (2, (-1.7710868074116, 0.8131947928329, 0.224084203610, 0.0934480876)),
    ],
)
def test_published_moments(beta, expected):
    law = rmt.tracy_widom(beta)
    assert (law.mean(), law.var()) == pytest.approx(expected[:2], abs=1e-12, rel=0)
    assert law.stats("sk") == pytest.approx(expected[2:], abs=1e-10, rel=0)
    assert law.moment(2) == pytest.approx(law.std() ** 2 + law.mean() ** 2, rel=1e-13)


@pytest.mark.parametrize("beta", [1, 2])
def test_density_and_quantiles_agree_with_the_cdf(beta):
    law = rmt.tracy_widom(beta)
    assert quad(law.pdf, -3, 1)[0] == pytest.approx(law.cdf(1) - law.cdf(-3), rel=1e-12)
    p = np.array([1e-300, 1e-30, 1e-5, 0.3, 0.5, 0.99])
    np.testing.assert_allclose(law.cdf(law.ppf(p)), p, rtol=1e-10)
    np.testing.assert_allclose(law.sf(law.isf(p)), p, rtol=1e-10)
    assert np.all(np.diff(law.cdf(np.linspace(-40, 5, 100_001))) >= 0)


def test_ends_shapes_and_missing_values():
    law = rmt.tracy_widom(1)
    np.testing.assert_array_equal(law.cdf([[-np.inf, np.nan, 1e300]]), [[0, np.nan, 1]])
    np.testing.assert_array_equal(law.pdf([-np.inf, np.inf]), [0, 0])
    np.testing.assert_array_equal(law.sf([-np.inf, np.inf]), [1, 0])
    np.testing.assert_array_equal(law.ppf([0, 1, 2]), [-np.inf, np.inf, np.nan])
    assert isinstance(law.cdf(0), float)
    grid = np.linspace(-3, 3, 6).reshape(2, 3)
    np.testing.assert_array_equal(law.cdf(grid.T), law.cdf(grid).T)
    assert law.rvs((2, 3), random_state=1).shape == (2, 3)


@pytest.mark.parametrize("beta", [0, 4, 1.5, "2"])
def test_other_betas_are_refused(beta):
    with pytest.raises(InputError, match="beta"):
        rmt.tracy_widom(beta)


def test_logarithms_keep_their_digits_near_probability_one():
    law = rmt.tracy_widom(2)
    np.testing.assert_allclose(law.logcdf(10), fredholm_log_cdf(10, 2), rtol=1e-9)
    np.testing.assert_allclose(law.logsf(-10), -law.cdf(-10), rtol=1e-15)


@pytest.mark.parametrize("bad", [{"size": -1}, {"random_state": "a"}])
def test_bad_sampling_options_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        rmt.tracy_widom(2).rvs(**bad)
