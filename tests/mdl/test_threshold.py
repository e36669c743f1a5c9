import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mdlsym.errors import InputError
from mdlsym.mdl.threshold import threshold


def exact(sensors, snapshots, sources):
    with mpmath.workdps(50):
        m = mpmath.mpf(sensors - sources + 1)
        level = (2 * m - 1) * mpmath.log(snapshots) / (2 * snapshots)
        low, high = mpmath.mpf(1), mpmath.mpf(1000)
        for _ in range(80):
            x = (low + high) / 2
            above = m * mpmath.log(1 + (x - 1) / m) - mpmath.log(x) > level
            low, high = (low, x) if above else (x, high)
        return float(low)


@st.composite
def sizes(draw):
    sensors = draw(st.integers(2, 4096))
    snapshots = max(sensors, int(10 ** draw(st.floats(0, 9))))
    return sensors, snapshots, draw(st.integers(1, sensors - 1))


@given(sizes())
@example((2, 2, 1))
@example((2, 10**9, 1))
@example((128, 128, 1))
@example((4096, 4096, 1))
@example((4096, 10**9, 1))
@example((4096, 10**9, 4095))
@example((3, 10**15, 1))
def test_the_root_is_right_to_rounding(size):
    assert threshold(*size) == pytest.approx(exact(*size), rel=1e-14)


def test_arrays_broadcast():
    sensors, snapshots = np.array([[3], [128]]), np.array([128, 1e4, 1e9])
    expected = [[exact(L, int(n), 2) for n in snapshots] for L in (3, 128)]
    np.testing.assert_allclose(threshold(sensors, snapshots, 2), expected, rtol=1e-14)
    assert threshold([], 100).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((4, 100, 4), "fewer than sensors"),
        ((10, 9), "as many as sensors"),
        ((10, float("nan")), "finite"),
        ((10.5, 100), "whole"),
        ((10, 100, 0), "at least 1"),
        (([4, 5], [10, 20, 30]), "broadcast"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        threshold(*arguments)
