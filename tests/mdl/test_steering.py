import numpy as np
import pytest

from mdlsym import mdl
from mdlsym.errors import InputError


@pytest.mark.parametrize("cov", [None, [2.0, 0.1], [[1, 0.5j], [-0.5j, 3]], np.ones((2, 2))])
def test_eigenvalues_are_those_of_the_covariance(cov):
    steering = np.exp(1j * np.pi * np.outer(range(6), np.sin(np.radians([-10, 25]))))
    matrix = np.eye(2) if cov is None else np.diag(cov) if np.ndim(cov) == 1 else np.array(cov)
    expected = np.linalg.eigvalsh(10**0.3 * steering @ matrix @ steering.conj().T + np.eye(6))
    found = mdl.signal_eigenvalues(6, [-10, 25], 3, source_cov=cov)
    np.testing.assert_allclose(found, expected[:-3:-1], rtol=1e-12)


def test_sensors_and_snr_broadcast():
    table = mdl.signal_eigenvalues([[4], [10]], [-2, 2], [-3.5, -2, 0])
    assert table.shape == (2, 3, 2)
    np.testing.assert_allclose(table[1, 0], [9.09829276450476, 1.8353790785145037])
    np.testing.assert_allclose(table[0, 2], mdl.signal_eigenvalues(4, [-2, 2], 0))


def test_the_weak_eigenvalue_of_very_close_sources_survives():
    gap = np.pi * np.radians(1e-8)
    weak = mdl.signal_eigenvalues(10, [0, 1e-8], 200)[1]
    assert weak == pytest.approx(1 + 1e20 * gap**2 * 10 * 99 / 24, rel=1e-5)


@pytest.mark.parametrize(
    ("cov", "cause"),
    [
        ([1, 2, 3], "2 powers"),
        ([[1, 2], [2, 1]], "semidefinite"),
        ([[1, 1], [0, 1]], "Hermitian"),
        ([1, -1], "semidefinite"),
    ],
)
def test_bad_covariances_are_refused(cov, cause):
    with pytest.raises(InputError, match=cause):
        mdl.signal_eigenvalues(6, [0, 20], 0, source_cov=cov)
