import numpy as np
import pytest

from mdlsym import mdl
from mdlsym.errors import InputError
from mdlsym_verify.mdl import samplers


def recording(*amplitudes, sensors=8, snapshots=200):
    rng = np.random.default_rng(0)
    mixing = samplers.gaussian(rng, sensors, len(amplitudes)) * amplitudes
    signal = mixing @ samplers.gaussian(rng, len(amplitudes), snapshots)
    return signal + samplers.gaussian(rng, sensors, snapshots)


@pytest.mark.parametrize("criterion", ["mdl", "aic"])
def test_batches_in_any_order_give_the_argmin(criterion):
    rng, counts = np.random.default_rng(1), np.arange(5)
    drawn = samplers.sample_eigenvalues(rng, [6, 3, 1, 1, 1], 20, 500)
    values = samplers.criterion(drawn, 20)
    if criterion == "aic":
        values += counts * (10 - counts) * (1 - np.log(20) / 2)
    found = mdl.estimate_sources(rng.permuted(drawn, axis=1), snapshots=20, criterion=criterion)
    np.testing.assert_array_equal(found, values.argmin(axis=1))
    assert len(set(found)) > 2


def test_snapshots_broadcast():
    assert mdl.estimate_sources([1.5, 1, 1], snapshots=[10, 10**4]).tolist() == [0, 1]


@pytest.mark.parametrize("unit", [1e-310, 1e-200, 1e-100, 1, 1e100, 1e200, 1e305])
def test_units_never_change_the_count(unit):
    data = recording(2, 1)
    assert mdl.estimate_sources_from_data(data * unit) == 2
    values = np.linalg.eigvalsh(samplers.sample_covariance(data))
    assert mdl.estimate_sources(values * unit, snapshots=200) == 2


def test_stacks_loud_sources_and_other_types():
    stack = [recording(0, 0), recording(1, 0), recording(1e11, 1)]
    assert mdl.estimate_sources_from_data(stack).tolist() == [0, 1, 2]
    assert mdl.estimate_sources_from_data(np.asfortranarray(recording(1), np.complex64)) == 1
    assert mdl.estimate_sources_from_data((1000 * recording(1).real).astype(np.int16)) == 2
    values = np.linalg.eigvals(samplers.sample_covariance(recording(1)))
    assert mdl.estimate_sources(values, snapshots=200) == 1


DATA = recording(2, 1)
SINGULAR = {
    "only 5 snapshots": DATA[:, :5],
    "8 sensors give rank 7": DATA * (np.arange(8) != 2)[:, None],
    "9 sensors give rank 8": np.vstack([DATA, 0.3j * DATA[1]]),
    "8 sensors give rank 2": DATA[:, :2] @ DATA[:2],
}


@pytest.mark.parametrize("cause", SINGULAR)
def test_the_textbook_criterion_refuses_singular_data_with_the_cause(cause):
    data = SINGULAR[cause]
    with pytest.raises(InputError, match=cause):
        mdl.estimate_sources_from_data(data, textbook=True)
    values = np.linalg.eigvalsh(samplers.sample_covariance(data))
    with pytest.raises(InputError, match="singular"):
        mdl.estimate_sources(values, snapshots=data.shape[1])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([2, -1], "negative"),
        ([2, np.inf], "finite"),
        ([], "each sensor"),
        ([0, 0], "singular"),
        ([2, 1j], "real"),
    ],
)
def test_bad_eigenvalues_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        mdl.estimate_sources(values, snapshots=10)


def test_the_textbook_criterion_sees_singularity_in_single_precision():
    assert mdl.estimate_sources_from_data(DATA.astype(np.complex64)) == 2
    centred = (DATA - DATA.mean(axis=0)).astype(np.complex64)
    with pytest.raises(InputError, match="8 sensors give rank 7"):
        mdl.estimate_sources_from_data(centred, textbook=True)


def test_masked_entries_are_not_counted_as_data():
    with pytest.raises(InputError, match="masked"):
        mdl.estimate_sources(np.ma.masked_greater([1, 1.1, 9999], 100), snapshots=50)


def test_the_textbook_criterion_is_that_of_the_eigenvalues():
    stack = samplers.gaussian(np.random.default_rng(2), 200, 4, 12) * np.c_[[3, 2, 1, 1]] + 0.5
    values = np.linalg.eigvalsh(stack @ stack.conj().mT)
    found = mdl.estimate_sources_from_data(stack, textbook=True)
    np.testing.assert_array_equal(found, mdl.estimate_sources(values, snapshots=12))
    assert mdl.estimate_sources_from_data(stack[0], textbook=True) == found[0]
    assert len(set(found)) > 2
