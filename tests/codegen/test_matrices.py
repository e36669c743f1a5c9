"""Matrix formulas, against plain NumPy and where that fails."""

import mpmath as mp
import numpy as np
import pytest

import mdlsym

HERMITIAN = "S in C^{L x L} hermitian positive definite"
inv = np.linalg.inv


def load(latex, where):
    source, namespace = mdlsym.emit(latex, where), {}
    exec(source, namespace)
    assert "linalg.inv" not in source
    assert "linalg.det" not in source
    assert "NOT MET" not in source
    return namespace["f"]


@pytest.mark.parametrize(
    ("latex", "plain"),
    [
        (r"\frac{S^{-1} a}{a^H S^{-1} a}", lambda a, S: inv(S) @ a / (a.conj() @ inv(S) @ a)),
        (r"a a^H S^{-2} - 2 S^T", lambda a, S: np.outer(a, a.conj()) @ inv(S @ S) - 2 * S.T),
        (r"\log\det(S + a a^H)", lambda a, S: np.log(np.linalg.det(S + np.outer(a, a.conj())))),
        (r"\|S^{-1/2} a\|^2 / L", lambda a, S: a.conj() @ inv(S) @ a / 4),
        (r"\sum_{i=1}^L |a_i|^2 S_{ii}", lambda a, S: abs(a) ** 2 @ np.diag(S)),
    ],
)
def test_a_stack_of_inputs_equals_plain_numpy(latex, plain):
    generator = np.random.default_rng(0)
    a, root = (generator.normal(size=(*shape, 2)) @ [1, 1j] for shape in ((3, 4), (4, 6)))
    S = root @ root.conj().T
    function = load(latex, ["a in C^L", HERMITIAN])
    np.testing.assert_allclose(function(a, S), [plain(row, S) for row in a], rtol=1e-11)
    with pytest.raises(ValueError, match="size L"):
        function(a[:, :3], S)


def test_determinants_may_lie_beyond_doubles():
    ratio = load(r"\frac{\det A}{\det B}", ["A in R^{n x n}", "B in R^{n x n}"])
    large = 1e4 * np.eye(101)
    assert ratio(-2 * large, large) == pytest.approx(-(2.0**101), rel=1e-11)


def test_capacity_keeps_its_digits_at_low_power():
    capacity = load(r"\log\det(I + \rho H H^H)", ["H in C^{m x n}", "rho > 0"])
    assert capacity([[1, 2j], [0, 3]], 1e-20) == pytest.approx(14e-20, rel=1e-13, abs=0)


def test_the_stochastic_bound_keeps_its_digits_for_close_sources():
    left = "D^H (I - A (A^H A)^{-1} A^H) D"
    right = r"A^H (A A^H + s I)^{-1} A"
    where = ["A in C^{6 x 2}", "D in C^{6 x 2}", "s > 0"]
    bound = load(
        rf"\frac{{s}}{{2}} (\operatorname{{Re}}[({left}) \odot ({right})^T])^{{-1}}", where
    )
    sensors = np.arange(6)[:, None]
    A = np.exp(1j * sensors * [0.3, 0.3 + 1e-5])
    D = 1j * sensors * A
    with mp.workdps(60):
        a, d = mp.matrix(A.tolist()), mp.matrix(D.tolist())
        x = d.H * (mp.eye(6) - a * (a.H * a) ** -1 * a.H) * d
        y = a.H * (a * a.H + 1e-3 * mp.eye(6)) ** -1 * a
        fisher = mp.matrix([[2e3 * mp.re(x[i, j] * y[j, i]) for j in (0, 1)] for i in (0, 1)])
        true = np.array((fisher**-1).tolist(), float)
    # Rounding A to doubles alone changes the bound by some 5e-6.
    np.testing.assert_allclose(bound(A, D, 1e-3), true, rtol=1e-4)


def test_a_distance_between_close_covariances_keeps_its_digits():
    where = [f"{name} in R^{{n x n}} symmetric positive definite" for name in "AB"]
    distance = load(r"\log\frac{\det((A + B)/2)}{\sqrt{\det A \det B}}", where)
    gap = 2.0**-24
    found = distance(np.diag([1, 1 + gap]), np.eye(2))
    assert found == pytest.approx(gap**2 / 8, rel=1e-6, abs=0)


def test_a_gram_determinant_is_taken_from_the_factor():
    function = load(r"\log\det(X^T X)", ["X in R^{m x k}"])
    assert function([[1, 1], [0, 1e-9]]) == pytest.approx(np.log(1e-18), rel=1e-12)


def test_an_update_of_rank_one_keeps_what_is_left():
    namespace = {}
    where = ["P in R^{k x k} symmetric positive definite", "h in R^k", "r > 0"]
    exec(mdlsym.emit(r"P - \frac{P h h^T P}{r + h^T P h}", where), namespace)
    assert namespace["f"]([[1]], [1e10], 1).item() == pytest.approx(1e-20, rel=1e-12, abs=0)


def test_a_small_update_of_a_determinant_keeps_its_digits():
    namespace = {}
    where = ["S in R^{m x m} symmetric positive definite", "U in R^{m x k}"]
    exec(mdlsym.emit(r"\log\det(S + U U^T) - \log\det S", where), namespace)
    assert namespace["f"]([[4]], [[2e-10]]) == pytest.approx(1e-20, rel=1e-12, abs=0)
