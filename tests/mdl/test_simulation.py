import os
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from mdlsym import mdl
from mdlsym.errors import InputError
from mdlsym.mdl import banded, simulation
from mdlsym.mdl.scenario import MODELS, Scenario
from mdlsym_verify.mdl import samplers

CASE = {"eigenvalues": [3.6, 2.9], "sensors": 4, "snapshots": 20, "trials": 400_001, "seed": 7}


def dense_criteria(band, snapshots):
    sensors, columns, trials = band.shape
    matrix = np.zeros((trials, sensors, sensors), complex)
    for offset in range(columns):
        rows = np.arange(offset, sensors)
        matrix[:, rows, rows - offset] = band[offset:, offset].T
    return samplers.criterion(np.linalg.svd(matrix, compute_uv=False) ** 2, snapshots)


def assert_matches_dense(scenario, trials):
    variates = banded.draw(np.random.default_rng(0), banded.layout(scenario), trials)
    band = banded.add_sources(scenario, variates)
    values, expected = banded.criteria(scenario, band), dense_criteria(band, scenario.snapshots)
    counts, sources = expected.argmin(axis=1), scenario.sources
    np.testing.assert_allclose(values[:-1].T, expected[:, : sources + 1], rtol=0, atol=1e-3)
    np.testing.assert_array_equal(banded.miss_margin(values) < 0, counts < sources)
    np.testing.assert_array_equal(banded.false_alarm_margin(values) < 0, counts > sources)


@given(
    st.lists(st.sampled_from([1.0, 2.0, 5.0, 40.0, 1e30]), max_size=6),
    st.integers(1, 12),
    st.sampled_from([0, 1, 10, 1000]),
    st.sampled_from(MODELS),
)
def test_the_band_solver_matches_a_dense_one(values, spare_sensors, spare_snapshots, model):
    sensors = max(len(values) + spare_sensors, 2)
    ordered = tuple(sorted(values, reverse=True))
    assert_matches_dense(Scenario(ordered, sensors, sensors + spare_snapshots, model), 150)


@pytest.mark.parametrize("snapshots", [40, 41, 44, 80])
@pytest.mark.parametrize("hidden", [1.0, 4.0, 6.0])
def test_stopping_early_never_changes_the_best_criterion(snapshots, hidden):
    """Weak sources that the search is not told of make larger counts win."""
    truth = Scenario((9.0,) + (hidden,) * 5, 40, snapshots, "stochastic")
    variates = banded.draw(np.random.default_rng(0), banded.layout(truth), 30)
    for band in np.split(banded.add_sources(truth, variates), 30, axis=-1):
        values = banded.criteria(Scenario((9.0,), 40, snapshots, "stochastic"), band.copy())
        assert values.min() == pytest.approx(dense_criteria(band, snapshots).min(), abs=1e-3)


def test_512_sensors_do_not_overflow():
    assert_matches_dense(Scenario((1e100, 9.0), 512, 512, "stochastic"), 2)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("values", "sensors", "snapshots"),
    [
        ([], 3, 5),
        ([4.0], 3, 4),
        ([1e9, 4.0], 5, 12),
        ([30.0, 20.0, 9.0], 4, 4),
        ([9.0, 6.0, 5.0], 7, 9),
    ],
)
def test_rates_match_snapshots_drawn_one_by_one(values, sensors, snapshots, model, false_alarm):
    rng, trials, sources = np.random.default_rng(2), 30_000, len(values)
    waveforms = np.fft.fft(np.eye(snapshots))[:sources]
    if model == "stochastic":
        waveforms = samplers.gaussian(rng, trials, sources, snapshots)
    data = samplers.gaussian(rng, trials, sensors, snapshots)
    data[:, :sources] += np.sqrt(np.array(values) - 1)[:, None] * waveforms
    drawn = np.linalg.eigvalsh(samplers.sample_covariance(data))[:, ::-1]
    counts = samplers.criterion(drawn, snapshots).argmin(axis=1)
    run = mdl.simulate(
        values, sensors=sensors, snapshots=snapshots, trials=trials, model=model, seed=3
    )
    for ours, plain in (
        (run.misses, sum(counts < sources)),
        (run.false_alarms, sum(counts > sources)),
    ):
        assert fisher_exact([[ours, trials - ours], [plain, trials - plain]]).pvalue > false_alarm


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "values", [[1e9] * 15, [1e16] + [1e8] * 14, np.geomspace(1e12, 1e8, 15), [1e12] * 12 + [30] * 3]
)
def test_many_strong_sources_keep_their_strength(values, model, false_alarm):
    """With one noise dimension, even 70 dB sources can pass for noise together."""
    rng, trials = np.random.default_rng(2), 2000
    waveforms = np.fft.fft(np.eye(16))[:15]
    if model == "stochastic":
        waveforms = samplers.gaussian(rng, trials, 15, 16)
    data = samplers.gaussian(rng, trials, 16, 16)
    data[:, :15] += np.sqrt(np.array(values) - 1)[:, None] * waveforms
    counts = samplers.criterion(np.linalg.svd(data, compute_uv=False) ** 2, 16).argmin(axis=1)
    plain = sum(counts < 15)
    ours = mdl.simulate(values, sensors=16, snapshots=16, trials=trials, model=model, seed=3).misses
    assert fisher_exact([[ours, trials - ours], [plain, trials - plain]]).pvalue > false_alarm


def test_a_seed_fixes_the_counts_whoever_runs_the_trials():
    alone = mdl.simulate(**CASE, workers=1)
    assert mdl.simulate(**CASE, workers=3) == alone
    assert mdl.simulate(**CASE | {"seed": 8}).misses != alone.misses
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert mdl.simulate(**CASE, executor=pool) == alone
    both = mdl.simulate(**CASE | {"eigenvalues": [[9, 9], [5.8, 7.2]], "noise_power": 2})
    assert both.misses.tolist()[1] == alone.misses


def test_a_fresh_seed_is_recorded():
    first = mdl.simulate(**CASE | {"seed": None, "trials": 1000})
    assert mdl.simulate(**CASE | {"seed": first.seed, "trials": 1000}) == first


def test_a_local_dask_cluster_gives_the_same_counts(tmp_path):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp"}
    loopback |= dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    options = {
        "processes": False,
        "n_workers": 2,
        "threads_per_worker": 1,
        "local_directory": tmp_path,
    }
    with LocalCluster(**loopback, **options) as cluster, Client(cluster) as client:
        assert mdl.simulate(**CASE, executor=client.get_executor()) == mdl.simulate(**CASE)


@pytest.mark.parametrize("misses", [0, 7, 50])
def test_intervals_are_clopper_and_pearson_s(misses):
    run = mdl.Simulation(50, misses, 50 - misses, 0)
    assert run.miss_interval(0.9) == pytest.approx(binomtest(misses, 50).proportion_ci(0.9))
    assert run.false_alarm_interval() == pytest.approx(binomtest(50 - misses, 50).proportion_ci())


def test_memory_does_not_grow_with_trials_and_stopping_cancels_the_rest():
    class Failing(ThreadPoolExecutor):
        futures = ()

        def submit(self, *arguments):
            if len(self.futures) == 500:
                raise KeyboardInterrupt
            self.futures += (super().submit(*arguments),)
            return self.futures[-1]

    mdl.simulate(**CASE | {"trials": 1})
    tracemalloc.start()
    with Failing(1) as pool, pytest.raises(KeyboardInterrupt):
        mdl.simulate(**CASE | {"trials": 10**15}, executor=pool)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
    assert pool.futures[-1].cancelled()


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_a_script_needs_no_guard_and_stops_at_ctrl_c(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import signal, threading\n"
        "from mdlsym import mdl\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "mdl.simulate([2], sensors=4, snapshots=20, trials=10, workers=2)\n"
        "try:\n"
        "    threading.Timer(0.2, print, ['running'], {'flush': True}).start()\n"
        "    mdl.simulate([2], sensors=4, snapshots=20, trials=1e13, workers=2)\n"
        "except KeyboardInterrupt:\n"
        "    print(sum('Pool' in t.name for t in threading.enumerate()), 'workers left')\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == "0 workers left\n"
        finally:
            child.kill()


@pytest.mark.parametrize("progress", [True, False])
def test_progress_shows_on_a_terminal(progress, monkeypatch, capsys):
    monkeypatch.setattr(simulation, "QUIET_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    mdl.simulate(**CASE, progress=progress)
    printed = capsys.readouterr()
    assert ("Simulating" in printed.err) == progress
    assert not printed.out


@pytest.mark.parametrize("bad", [{"trials": 0}, {"seed": -1}, {"workers": 0}, {"executor": 4}])
def test_bad_options_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        mdl.simulate(**CASE | bad)
