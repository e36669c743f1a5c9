import mpmath
import numpy as np
import pytest
from scipy.stats import kstest

from mdlsym import rmt
from mdlsym.errors import InputError

RATIOS = [1e-10, 0.01, 0.25, 0.7, 0.999999, 1.0, 1.000001, 1.5, 4.0, 1e6]


def exact(ratio, x):
    """The density at x and the mass above it, by 40-digit quadrature of equation (14)."""
    with mpmath.workdps(40):
        c, x = mpmath.mpf(ratio), mpmath.mpf(x)
        a, b = (1 - mpmath.sqrt(c)) ** 2, (1 + mpmath.sqrt(c)) ** 2

        def density(t):
            return mpmath.sqrt(abs((b - t) * (t - a))) / (2 * mpmath.pi * c * t)

        return float(density(x)), float(mpmath.quad(density, [x, mpmath.sqrt(x * b), b]))


@pytest.mark.parametrize("ratio", RATIOS)
def test_density_and_tails_against_quadrature(ratio):
    law = rmt.marchenko_pastur(ratio)
    low, high = (1 - ratio**0.5) ** 2, (1 + ratio**0.5) ** 2
    inner = low + (high - low) * np.array([1e-9, 0.01, 0.3, 0.49, 0.51, 0.9])
    points = np.append(inner, high * (1 - 1e-15))
    density, above = np.transpose([exact(ratio, x) for x in points])
    np.testing.assert_allclose(law.pdf(points), density, rtol=1e-12)
    np.testing.assert_allclose(law.sf(points), above, rtol=1e-12)
    np.testing.assert_allclose(law.cdf(points), 1 - above, rtol=0, atol=1e-14)


@pytest.mark.parametrize("ratio", RATIOS)
def test_quantiles_invert_the_tails(ratio):
    law = rmt.marchenko_pastur(ratio)
    above = np.array([1e-6, 0.1, 0.5, 0.9, 0.9999]) / max(ratio, 1)
    np.testing.assert_allclose(law.sf(law.isf(above)), above, rtol=1e-6)
    np.testing.assert_allclose(law.cdf(law.ppf(1 - above)), 1 - above, rtol=0, atol=1e-11)
    assert tuple(law.ppf([0, 1])) == law.support()
    assert (law.ppf(1e-200), law.isf(1e-200)) == pytest.approx(law.support())


def test_more_sensors_than_snapshots_puts_an_atom_at_zero():
    law = rmt.marchenko_pastur(4)
    assert law.cdf([-1e-300, 0, 0.5, 9, np.inf]).tolist() == [0, 0.75, 0.75, 1, 1]
    assert law.sf([-1, 0]).tolist() == [1, 0.25]
    assert law.ppf([0.1, 0.75]).tolist() == [0, 0]
    assert law.pdf([-np.inf, 0, 0.5, np.inf]).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("ratio", [0.3, 2.5])
def test_moments_are_those_of_the_quantiles(ratio):
    law = rmt.marchenko_pastur(ratio)
    x = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    z = (x - x.mean()) / x.std()
    expected = x.mean(), x.var(), np.mean(z**3), np.mean(z**4) - 3
    assert law.stats("mvsk") == pytest.approx(expected, rel=1e-3)
    assert [law.moment(k) for k in (0, 5)] == pytest.approx([1, np.mean(x**5)], rel=1e-3)


def test_it_is_the_law_of_noise_eigenvalues():
    noise = np.random.default_rng(0).standard_normal((200, 500))
    eigenvalues = np.linalg.eigvalsh(noise @ noise.T / 500)
    assert kstest(eigenvalues, rmt.marchenko_pastur(0.4).cdf).statistic < 0.03
    assert kstest(eigenvalues, rmt.marchenko_pastur(0.6).cdf).statistic > 0.06


@pytest.mark.parametrize("ratio", [0, -1, np.nan, [0.1, 0.2]])
def test_bad_ratios_are_refused(ratio):
    with pytest.raises(InputError, match="ratio"):
        rmt.marchenko_pastur(ratio)
