import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsym import ica
from mdlsym.errors import InputError
from mdlsym_derivations.ica import overdetermined
from mdlsym_verify.ica import quadrature, samplers

SHAPES, GAMMAS = [2.0, 3.0], [0.5, 0.3]
A = np.array([[1, 0.5 + 0.3j], [-0.2 + 0.4j, 0.9 - 0.1j]])
COV = np.array([[1, 0.3 - 0.2j], [0.3 + 0.2j, 0.8]])
PSEUDO = np.array([[0.3 + 0.2j, 0.1 - 0.15j], [0.1 - 0.15j, -0.2 + 0.1j]])
NOISY = {"mixing": A, "noise_cov": COV, "noise_pseudo_cov": PSEUDO}

entries = st.floats(-0.4, 0.4)


@st.composite
def matrices(draw, rows, columns):
    """Draw a complex matrix that is well away from singular."""
    parts = np.array(
        draw(st.lists(entries, min_size=2 * rows * columns, max_size=2 * rows * columns))
    )
    return 2 * np.eye(rows, columns) + parts.view(complex).reshape(rows, columns)


def test_the_reference_bias():
    real = [[-0.6323971008637129, 0.10721465219032064], [-0.08417560657162372, -0.7281947597193027]]
    imag = [[-0.16408770482689367, 0.09337525433024267], [-0.07311508226993131, 0.4714249567392233]]
    C = ica.demixing_bias(SHAPES, GAMMAS, **NOISY)
    np.testing.assert_allclose(C, np.array(real) + 1j * np.array(imag), atol=1e-6)


@settings(max_examples=4)
@given(
    st.tuples(st.floats(1, 3), st.floats(1.5, 4)),
    st.tuples(*[st.just(0.0) | st.floats(0.2, 0.8)] * 2),
    matrices(2, 2),
    matrices(2, 4),
)
def test_the_bias_cancels_the_first_order_of_the_stationarity_condition(c, gamma, mixing, factor):
    cov, pseudo = factor @ factor.conj().T, factor @ factor.T
    C = ica.demixing_bias(c, gamma, mixing=mixing, noise_cov=cov, noise_pseudo_cov=pseudo)
    V, power = np.linalg.inv(mixing), 1e-8
    noise = power * V @ cov @ V.conj().T, power * V @ pseudo @ V.T
    quiet = quadrature.stationarity(np.eye(2), 0 * cov, 0 * cov, c, gamma)
    unmoved, moved = (
        quadrature.stationarity(G, *noise, c, gamma) - quiet
        for G in (np.eye(2), np.eye(2) + power * C)
    )
    assert abs(moved).max() < 1e-3 * abs(unmoved).max()


@settings(max_examples=10)
@given(
    st.tuples(st.floats(0.3, 0.8), st.floats(1, 4)),
    st.tuples(*[st.floats(0.1, 0.9)] * 2),
    matrices(2, 2),
)
def test_the_bound_inverts_the_whole_fisher_matrix(c, gamma, mixing):
    (s, u), (t, v) = (quadrature.grid(*p, step=0.35, depth=25) for p in zip(c, gamma, strict=True))
    scores = [
        samplers.conjugate_score(z, z.conj(), *p) for z, *p in zip((s, t), c, gamma, strict=True)
    ]
    # Each derivative by an entry of W is a sum of products f(s) g(t), so its means factor.
    first = np.array([1 + 0 * s, s, scores[0], s * scores[0]])
    second = np.array([1 + 0 * t, t, scores[1], t * scores[1]])
    first, second = (np.vstack([f, f[1:].conj()]) for f in (first, second))
    gram = np.kron((first * u) @ first.T, (second * v) @ second.T)
    by_G = np.zeros((2, 2, 7, 7), complex)
    by_G[0, 0, 0, 0] = by_G[1, 1, 0, 0] = 1
    by_G[0, 0, 3, 0] = by_G[0, 1, 2, 1] = by_G[1, 0, 1, 2] = by_G[1, 1, 0, 3] = -1
    by_W = np.einsum("ijab,kj->ikab", by_G, mixing).reshape(4, 7, 7)
    slopes = np.concatenate([by_W, 1j * by_W])
    mirror = [0, 4, 5, 6, 1, 2, 3]
    slopes = (slopes + slopes[:, mirror][:, :, mirror].conj()).reshape(8, 49)
    variances = np.diag(np.linalg.inv(50 * (slopes @ gram @ slopes.T).real))
    expected = (variances[:4] + variances[4:]).reshape(2, 2)
    np.testing.assert_allclose(ica.crb(c, gamma, samples=50, mixing=mixing), expected, rtol=1e-5)


def test_circular_sources_have_only_their_scale_bounded_and_no_phase_bias():
    np.testing.assert_allclose(np.diag(ica.crb([2, 0.5], 0, samples=10)), [1 / 80, 1 / 20])
    assert not np.diag(ica.demixing_bias([2, 0.5], 0, **NOISY)).imag.any()


@pytest.mark.parametrize("offset", [1e-2, 1e-4, -1e-7, 1e-11, 2**-52])
@pytest.mark.parametrize("gammas", [(0, 0), (0.5, 0.5), (0.5, 0.5 + 1e-8)])
def test_the_bound_keeps_its_digits_near_gaussian_sources(offset, gammas):
    with mp.workdps(80):
        c, (g, h) = mp.mpf(1 + offset), map(mp.mpf, gammas)
        ki, kj = c**2 * mp.gamma(2 / c) / mp.gamma(1 / c) ** 2 / (1 - g**2), 1 / (1 - h**2)
        exact = sum(kj * f / (ki * kj * f**2 - 1) for f in (1 - g * h, 1 + g * h)) / 2
    assert ica.crb([1 + offset, 1], gammas, samples=1)[0, 1] == pytest.approx(
        float(exact), rel=1e-10
    )


def test_very_heavy_tails_give_finite_results():
    assert np.all(ica.crb([0.002, 0.003], [0.1, 0.2], samples=1) > 0)
    assert np.isfinite(ica.demixing_bias([0.003, 0.003], [0.1, 0.2], **NOISY)).all()


def test_sinr_agrees_with_its_definition():
    power = 1e-3
    found = ica.sinr(SHAPES, GAMMAS, **NOISY, noise_power=power)
    mmse = A.conj().T @ np.linalg.inv(A @ A.conj().T + power * COV)
    np.testing.assert_allclose(found.mmse, samplers.sinr(mmse, A, power * COV))
    np.testing.assert_allclose(found.inverse, samplers.sinr(np.linalg.inv(A), A, power * COV))
    W = ica.demixing_matrix(SHAPES, GAMMAS, **NOISY, noise_power=power)
    np.testing.assert_allclose(found.ica, samplers.sinr(W, A, power * COV), rtol=power**2)


@given(
    st.tuples(st.floats(0.4, 0.8), st.floats(1.5, 4), st.just(1)), st.floats(0, 0.8), matrices(4, 3)
)
def test_the_loss_is_the_limit_of_the_gap_to_mmse(c, gamma, mixing):
    found = ica.sinr(c, gamma, mixing=mixing, noise_cov=np.eye(4), noise_power=1e-6)
    np.testing.assert_allclose(found.mmse - found.ica, found.loss, rtol=1e-3, atol=1e-6)


def test_ica_can_do_worse_than_the_plain_inverse():
    found = ica.sinr(1, [0.3, 0.6], mixing=[[1, 1], [0, 1]], noise_cov=np.eye(2), noise_power=1e-3)
    assert np.any(found.ica < found.inverse)


def test_strong_noise_is_flagged():
    with pytest.warns(RuntimeWarning, match="too strong"):
        ica.sinr([1.001, 1], 0.5, **NOISY, noise_power=10)


def test_the_left_inverse_follows_from_the_noise():
    A = np.array([[1.0, 2], [0, 1], [3, 1]])
    white = sp.lambdify([overdetermined.A], overdetermined.left_inverse("W W^H").expr)
    np.testing.assert_allclose(white(A), np.linalg.pinv(A))


@settings(max_examples=5)
@given(matrices(4, 2), matrices(4, 4))
def test_more_sensors_than_sources_follow_the_derivation(mixing, factor):
    cov, arguments = factor @ factor.conj().T, (overdetermined.A, overdetermined.R_v)
    P, R = (
        sp.lambdify(arguments, result.expr)(mixing, cov)
        for result in (overdetermined.left_inverse(), overdetermined.noise_covariance())
    )
    tall = {"mixing": mixing, "noise_cov": cov}
    C = ica.demixing_bias(SHAPES, GAMMAS, **tall)
    square = ica.demixing_bias(SHAPES, GAMMAS, mixing=np.eye(2), noise_cov=R)
    np.testing.assert_allclose(C, square, atol=1e-12)
    np.testing.assert_allclose(
        ica.demixing_matrix(SHAPES, GAMMAS, **tall, noise_power=0), P, atol=1e-12
    )
    mmse = mixing.conj().T @ np.linalg.inv(mixing @ mixing.conj().T + 0.01 * cov)
    found = ica.sinr(SHAPES, GAMMAS, **tall, noise_power=0.01)
    np.testing.assert_allclose(found.mmse, samplers.sinr(mmse, mixing, 0.01 * cov))


def test_leading_axes_broadcast():
    shapes, mixings = np.array([[[2, 3]], [[0.5, 4]]]), np.array([A, A.T, 2 * A])
    bias = ica.demixing_bias(shapes, 0.3, mixing=mixings, noise_cov=COV)
    bound = ica.crb(shapes, 0.3, samples=[10, 20, 30], mixing=mixings)
    ratio = ica.sinr(shapes, 0.3, mixing=A, noise_cov=COV, noise_power=[1e-3, 2e-3, 3e-3])
    assert bias.shape == bound.shape == (2, 3, 2, 2)
    assert {value.shape for value in vars(ratio).values()} == {(2, 3, 2)}
    np.testing.assert_allclose(
        bias[1, 1], ica.demixing_bias([0.5, 4], 0.3, mixing=A.T, noise_cov=COV)
    )
    np.testing.assert_allclose(bound[1, 2], ica.crb([0.5, 4], 0.3, samples=30, mixing=2 * A))


def test_the_units_of_a_sensor_do_not_matter():
    units = np.diag([1e-30, 1e20])
    scaled = {
        "mixing": units @ A,
        "noise_cov": units @ COV @ units,
        "noise_pseudo_cov": units @ PSEUDO @ units,
    }
    np.testing.assert_allclose(
        ica.demixing_bias(SHAPES, GAMMAS, **scaled), ica.demixing_bias(SHAPES, GAMMAS, **NOISY)
    )


TALL = np.vstack([A, [1, 1]])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"shapes": [1, 1], "noncircularities": 0.4}, "sources 0 and 1 cannot be identified"),
        ({"shapes": 1, "noncircularities": 0}, "cannot be identified"),
        ({"shapes": [2, 3, 4], "noncircularities": 0}, "2 columns, but there are 3 sources"),
        ({"shapes": [0.001, 2]}, "kappa fits a double"),
        ({"noncircularities": [0.5, 1]}, "below 1"),
        ({"mixing": [[1, 2], [2, 4]]}, "singular"),
        ({"mixing": [[1, np.nan], [2, 4]]}, "mixing must be finite"),
        ({"mixing": [[1, 2]]}, "fewer sensors"),
        ({"mixing": [1, 2]}, "must be a matrix"),
        ({"noise_cov": [[1, 0.5], [0, 1]]}, "not Hermitian"),
        ({"noise_cov": [[1, 2], [2, 1]]}, "negative eigenvalue"),
        ({"noise_cov": np.eye(3)}, "2 x 2"),
        ({"noise_pseudo_cov": [[0, 0.1], [-0.1, 0]]}, "not symmetric"),
        ({"noise_pseudo_cov": 2 * np.eye(2)}, "too large"),
        ({"mixing": TALL, "noise_cov": np.eye(3), "noise_pseudo_cov": np.eye(3) / 2}, "must be 0"),
        ({"mixing": TALL, "noise_cov": np.ones((3, 3)), "noise_pseudo_cov": None}, "invertible"),
    ],
)
def test_impossible_input_is_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        ica.demixing_bias(**{"shapes": SHAPES, "noncircularities": GAMMAS, **NOISY, **changes})
