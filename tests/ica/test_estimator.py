import numpy as np
import pytest
from scipy import stats

from mdlsym import ica
from mdlsym.errors import InputError
from mdlsym_verify.ica import samplers

A = np.array([[1, 0.5 + 0.3j], [-0.2 + 0.4j, 0.9 - 0.1j]])
COV = np.array([[1, 0.3 - 0.2j], [0.3 + 0.2j, 0.8]])
PSEUDO = np.array([[0.3 + 0.2j, 0.1 - 0.15j], [0.1 - 0.15j, -0.2 + 0.1j]])


def draw(shapes, gammas, samples, rng):
    return np.array(
        [samplers.complex_ggd(*p, samples, rng) for p in zip(shapes, gammas, strict=True)]
    )


def gain(W, mixing):
    G = W @ mixing
    return np.sign(np.diag(G).real)[:, None] * G


@pytest.mark.parametrize(("shapes", "gammas"), [((0.75, 3), (0.5, 0.7)), ((1, 1), (0.3, 0.8))])
def test_the_estimator_reaches_the_bound(shapes, gammas, false_alarm):
    rng, samples, trials = np.random.default_rng(0), 1000, 150
    data = np.array([A @ draw(shapes, gammas, samples, rng) for _ in range(trials)])
    errors = np.array([gain(W, A) for W in ica.estimate_demixing(data, shapes, gammas)]) - np.eye(2)
    ratios = (abs(errors) ** 2 / ica.crb(shapes, gammas, samples=samples)).mean(axis=(1, 2))
    assert abs(ratios.mean() - 1) < stats.t.isf(false_alarm / 2, trials - 1) * stats.sem(ratios)


def test_the_estimator_shows_the_predicted_bias(false_alarm):
    shapes, gammas, power = (2, 3), (0.5, 0.3), 1e-3
    rng, shifts = np.random.default_rng(1), []
    for _ in range(16):
        # With the noise, its negative and none, all that is left is of order sigma^2.
        x, v = A @ draw(shapes, gammas, 5000, rng), samplers.noise(COV, PSEUDO, 5000, rng)
        data = x + np.sqrt(power) * np.array([v, -v, 0 * v])
        plus, minus, quiet = (gain(W, A) for W in ica.estimate_demixing(data, shapes, gammas))
        shifts.append(((plus + minus) / 2 - quiet) / power)
    C = ica.demixing_bias(shapes, gammas, mixing=A, noise_cov=COV, noise_pseudo_cov=PSEUDO)
    shifts = np.array(shifts).view(float)
    margin = stats.t.isf(false_alarm / 2, len(shifts) - 1) * stats.sem(shifts)
    assert np.all(abs(shifts.mean(axis=0) - C.view(float)) < margin)
    assert np.linalg.norm(margin) < np.linalg.norm(C)


@pytest.mark.parametrize("seed", range(4))
def test_five_unlike_sources_come_out_in_order_from_a_blind_start(seed):
    shapes, gammas = (0.3, 0.6, 1, 1, 10), (0, 0.5, 0.2, 0.9, 0.4)
    rng = np.random.default_rng(seed)
    mixing = rng.standard_normal((5, 10)).view(complex) * [[1e-20], [1], [1], [1e20], [1]]
    W = ica.estimate_demixing(mixing @ draw(shapes, gammas, 3000, rng), shapes, gammas)
    np.testing.assert_allclose(abs(W @ mixing), np.eye(5), atol=0.12)


def test_more_sensors_than_sources_lead_to_the_predicted_matrix():
    shapes, gammas, rng = (0.8, 3), (0.5, 0.7), np.random.default_rng(2)
    mixing, cov = np.vstack([A, [0.5, 1j]]), np.diag([1.0, 0.2, 5])
    x = mixing @ draw(shapes, gammas, 30_000, rng) + 0.1 * samplers.noise(cov, 0 * cov, 30_000, rng)
    W = ica.estimate_demixing(x, shapes, gammas, noise_cov=cov)
    expected = ica.demixing_matrix(shapes, gammas, mixing=mixing, noise_cov=cov, noise_power=0.01)
    np.testing.assert_allclose(np.sign(np.diag(W @ mixing).real)[:, None] * W, expected, atol=0.03)


def test_an_offset_does_not_change_the_estimate():
    shapes, gammas = (0.75, 3), (0.5, 0.7)
    x = A @ draw(shapes, gammas, 2000, np.random.default_rng(4))
    plain, offset = ica.estimate_demixing([x, x + np.c_[[128 + 128j, -3]]], shapes, gammas)
    np.testing.assert_allclose(gain(offset, A), gain(plain, A), atol=1e-4)


DATA = np.random.default_rng(3).standard_normal((2, 200)).view(complex)


@pytest.mark.parametrize(
    ("data", "shapes", "cause"),
    [
        (DATA.T, 2, "sensors by samples"),
        (DATA[[0, 0]], 2, "singular"),
        (DATA * [[1], [0]], 2, "singular"),
        (DATA * [[1], [0]] + 0.1j, 2, "singular"),
        ((DATA[[0, 0]] * [[1], [0.3]]).astype(np.complex64), 2, "singular"),
        (DATA.real, 2, "real-valued"),
        (DATA * np.nan, 2, "finite"),
        (DATA, [2, 3, 4], "fewer sensors"),
        (DATA, 1, "cannot be identified"),
    ],
)
def test_impossible_input_is_named(data, shapes, cause):
    with pytest.raises(InputError, match=cause):
        ica.estimate_demixing(data, shapes, 0.3)
