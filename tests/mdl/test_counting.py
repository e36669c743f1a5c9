"""Counting in recordings with the faults that receivers have."""

import numpy as np
import pytest
from scipy import signal, stats

from mdlsym import mdl
from mdlsym.errors import InputError
from mdlsym.mdl.counting.edge import ENDLESS, count_beyond_edge
from mdlsym_verify.mdl import samplers


def parts(sensors=8, snapshots=2000, real=False, seed=0):
    """What three sources at 10 dB contribute, and white noise."""
    rng = np.random.default_rng(seed)
    draw = (lambda _, *shape: rng.normal(size=shape)) if real else samplers.gaussian
    phases = np.outer(np.arange(sensors), [0.9, 1.7, 2.6]) + 0.5
    steering = np.cos(phases) * np.sqrt(2) if real else np.exp(1j * phases)
    return 3 * steering @ draw(rng, 3, snapshots), draw(rng, sensors, snapshots)


def uneven(noise):
    return noise * 10 ** (np.linspace(-1, 1, len(noise))[:, None] ** 3 * 1.5 / 20)


def oversampled(noise):
    return signal.lfilter(signal.firwin(65, 1 / 8), 0.35, noise)


def referenced(x):
    return x - x.mean(axis=0)


def projected(x):
    direction = np.arange(1.0, len(x) + 1) / np.linalg.norm(np.arange(1, len(x) + 1))
    return x - np.outer(direction, direction @ x)


FAULTS = {
    "offsets": (lambda s, v: s + v + 128 + np.c_[: len(s)], "Removed the means"),
    "uneven noise": (lambda s, v: s + uneven(v), "sensor 8 has"),
    "one noisy sensor": (lambda s, v: s + v * np.c_[[1, 1, 2, 1, 1, 1, 1, 1]], "sensor 3 has"),
    "oversampling": (lambda s, v: s + oversampled(v), "effective snapshots"),
    "a dead sensor": (lambda s, v: np.r_[s + v, 0 * v[:1] + 0.1], "sensor 9, which is dead"),
    "a copy": (lambda s, v: (s + v)[[0, *range(8)]], "sensor 2, which repeats sensor 1"),
    "a scaled copy": (lambda s, v: np.r_[-3 * (s + v)[:1], s + v], "combinations of others"),
    "interpolation": (lambda s, v: np.r_[s + v, [(s + v)[:2].mean(axis=0)]], "rank 8 of 9"),
    "an average reference": (lambda s, v: referenced(s + v), "average reference"),
    "the same, rounded": (lambda s, v: np.round(5 * referenced(s + v)), "average reference"),
    "a rounded projection": (lambda s, v: np.round(projected(s + v), 2), "rank 7 of 8"),
    "all at once": (
        lambda s, v: np.round(referenced(s + 3 * uneven(oversampled(v))) + 9, 3),
        "rank",
    ),
}


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_defeats_the_textbook_is_found_and_named(fault, real):
    spoil, words = FAULTS[fault]
    data = spoil(*parts(snapshots=4000, real=real))
    found = mdl.count_sources(data)
    assert found.sources == 3
    assert words in " ".join(found.notes)
    if fault != "oversampling":  # which defeats it only now and then
        try:
            assert mdl.count_sources(data, textbook=True).sources > 3
        except InputError as error:
            assert "singular" in str(error)


def test_clean_data_need_no_note():
    assert mdl.count_sources(sum(parts())) == mdl.SourceCount(3, 8, 2000, 8, 1999, "mdl")


def test_effective_snapshots_follow_the_noise_and_not_the_sources():
    waves, noise = parts(snapshots=8000)
    held = np.repeat(noise[:, :2000], 4, axis=1)  # ρ = 1, 3/4, 1/2, 1/4
    assert mdl.count_sources(waves + held).effective_snapshots == pytest.approx(8000 / 2.75, 0.05)
    assert mdl.count_sources(oversampled(waves) + noise).effective_snapshots == 7999


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(("sensors", "snapshots"), [(32, 12), (16, 16), (200, 10)])
def test_fewer_snapshots_than_sensors(sensors, snapshots, real):
    found = mdl.count_sources(sum(parts(sensors, snapshots, real)))
    assert (found.sources, found.sensors, found.method) == (3, sensors, "tracy-widom")


@pytest.mark.parametrize("beta", [1, 2])
@pytest.mark.parametrize(
    ("sensors", "snapshots", "reference"), [(24, 8, None), (6, 6, None), (6, 40, 15)]
)
def test_noise_seldom_passes_the_edge(sensors, snapshots, reference, beta, false_alarm):
    rng, trials = np.random.default_rng(0), 500

    def draw(columns):
        data = samplers.gaussian(rng, trials, sensors, columns)
        return data.real if beta == 1 else data

    data = draw(snapshots)
    if reference:
        noise = draw(reference)
        data = np.linalg.solve(np.linalg.cholesky(noise @ noise.conj().mT), data)
    spectra = np.linalg.svd(data, compute_uv=False) ** 2
    sizes = sensors, snapshots, beta, reference or ENDLESS
    alarms = sum(count_beyond_edge(values, *sizes) > 0 for values in spectra)
    assert alarms <= stats.binom.isf(false_alarm, trials, 0.01)


def test_real_data_get_the_real_criterion():
    # For two sensors, a source costs two parameters on half the log-likelihood.
    n = 100
    mean_ratio = np.exp(np.log(n) / n)  # of the arithmetic to the geometric mean
    correlation = np.sqrt(1 - 1 / mean_ratio**2)
    for factor, expected in ((0.99, 0), (1.01, 1)):
        covariance = [[1, factor * correlation], [factor * correlation, 1]]
        assert mdl.count_sources(covariance, snapshots=n).sources == expected
        assert mdl.count_sources(covariance, snapshots=n, textbook=True).sources == 1


@pytest.mark.parametrize("length", [30, 5000])
def test_a_noise_recording_undoes_coloured_noise(length):
    waves, noise = parts()
    colour = np.linalg.cholesky(0.9 ** np.abs(np.subtract.outer(range(8), range(8))))
    quiet = 1e3 * colour @ parts(snapshots=length, seed=1)[1] + 7
    data = waves + colour @ noise
    assert mdl.count_sources(data).sources > 3
    assert mdl.estimate_sources_from_data([data, colour @ noise], noise=quiet).tolist() == [3, 0]
    assert mdl.count_sources(referenced(data), noise=referenced(quiet)).sources == 3


@pytest.mark.parametrize("loudness", [1, 1e3, 1e6])
def test_many_equal_sources_are_not_taken_for_noise_above_a_lost_rank(loudness):
    rng = np.random.default_rng(0)
    beams = np.exp(2j * np.pi * np.outer(range(8), range(6)) / 8)
    data = loudness * beams @ samplers.gaussian(rng, 6, 500) + samplers.gaussian(rng, 8, 500)
    assert mdl.count_sources(data).sources == 6


def test_rounding_may_be_the_only_noise():
    assert mdl.count_sources(np.round(parts()[0], 3)).sources == 3


def test_a_covariance_gets_the_same_allowances():
    waves, noise = parts(snapshots=20_000)
    covariance = samplers.sample_covariance(referenced(waves + uneven(noise)))
    found = mdl.count_sources(np.round(covariance, 5), snapshots=20_000)
    assert (found.sources, found.rank, found.noise) == (3, 7, "per-sensor")


DATA = sum(parts())


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (samplers.sample_covariance(DATA), {}, "looks like a covariance"),
        (samplers.sample_covariance(DATA), {"textbook": True}, "looks like a covariance"),
        (DATA[0], {}, "or its eigenvalues"),
        (DATA.T, {}, "If each row is a snapshot"),
        (DATA[:, :100].T + 50 * np.arange(8) ** 2, {}, "If each row is a snapshot"),
        (parts()[0], {}, "free of noise, the number of sources is 3"),
        (DATA[:, :2], {}, "3 snapshots"),
        (np.ones((4, 9)), {}, "neither constant nor the same"),
        (np.where(np.c_[:8] == 2, np.inf, DATA), {}, "finite"),
        (DATA, {"noise": DATA[:7]}, "noise has 7 sensors"),
        (DATA, {"noise": DATA[:, :6]}, "too few"),
        (DATA, {"noise": DATA, "textbook": True}, "neither"),
    ],
)
def test_what_cannot_be_counted_is_refused_with_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        mdl.estimate_sources_from_data(data, **options)
