import numpy as np
import pytest
from scipy.stats import ks_2samp

from mdlsym_verify.mdl import samplers

TRIALS = 8000


def from_snapshots(rng, spectrum, snapshots, model, field, noise_power):
    """Build every snapshot, with the sources in a basis of their own."""
    sensors = len(spectrum)
    basis = np.linalg.qr(samplers.gaussian(rng, sensors, sensors, field=field))[0]
    if model == "stochastic":
        signal = samplers.gaussian(rng, TRIALS, sensors, snapshots, field=field)
    else:
        signal = np.linalg.qr(samplers.gaussian(rng, snapshots, sensors, field=field))[0].T
        signal = signal * np.sqrt(snapshots)
    noise = np.sqrt(noise_power) * samplers.gaussian(rng, TRIALS, sensors, snapshots, field=field)
    data = basis * np.sqrt(np.array(spectrum) - noise_power) @ signal + noise
    return np.linalg.eigvalsh(samplers.sample_covariance(data))[:, ::-1]


@pytest.mark.parametrize("model", ["stochastic", "deterministic"])
@pytest.mark.parametrize("field", ["complex", "real"])
def test_the_shortcut_has_the_law_of_whole_snapshots(model, field, false_alarm):
    rng, spectrum = np.random.default_rng(0), [9, 4, 2, 2]
    options = {"model": model, "field": field, "noise_power": 2}
    quick = samplers.sample_eigenvalues(rng, spectrum, 5, TRIALS, **options)
    whole = from_snapshots(rng, spectrum, 5, **options)
    assert ks_2samp(quick, whole, method="asymp").pvalue.min() > false_alarm


def test_bisection_finds_the_largest_noise_eigenvalue(false_alarm):
    rng = np.random.default_rng(1)
    quick = samplers.largest_noise_eigenvalue(rng, 5, 7, TRIALS)
    whole = from_snapshots(rng, [1] * 5, 7, "stochastic", "complex", 1)[:, 0]
    assert ks_2samp(quick, whole, method="asymp").pvalue > false_alarm


def test_the_spectrum_of_figure_2():
    expected = [12.439142577209768, 2.1800043123940953] + [1] * 8
    np.testing.assert_allclose(samplers.ula_spectrum(10, [-2, 2], -2), expected)
