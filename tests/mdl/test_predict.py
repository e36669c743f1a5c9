"""The predictors against dense simulations, exact integrals and each other."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import ive
from scipy.stats import beta

from mdlsym import mdl
from mdlsym.errors import InputError
from mdlsym.mdl import tails
from mdlsym.mdl.scenario import Scenario

S, D = "stochastic", "deterministic"
FIG_2 = {"sensors": 10, "snapshots": 100}

# L, n, eigenvalues, model, and the miss and false-alarm rates in 200,000 or more trials of
# Bartlett draws with a dense eigensolver.
SIMULATED = [
    (10, 100, [9.09829, 1.83538], S, 0.9156, 0),
    (10, 100, [12.43914, 2.18], S, 0.43046, 0),
    (10, 100, [15.40103, 2.48554], S, 0.0900825, 0),
    (10, 100, [21.34199, 3.09838], S, 0.0006325, 0),
    (10, 100, [9.09829, 1.83538], D, 0.92546, 0),
    (10, 100, [12.43914, 2.18], D, 0.391035, 0),
    (10, 100, [18.11565, 2.76556], D, 0.00212, 0),
    (10, 900, [4.22399, 1.33257], S, 0.91623, 0),
    (10, 900, [5.05876, 1.41868], S, 0.370175, 0),
    (10, 900, [6.41244, 1.55832], S, 0.0021075, 0),
    (32, 64, [4.95829, 4.22263], S, 0.59082, 0),
    (32, 64, [6.92253, 5.82181], S, 0.01103, 0),
    (32, 64, [4.2], S, 0.44097, 0),
    (32, 64, [5.78795], S, 0.006605, 0),
    (7, 900, [1.38487, 1.3168], S, 0.85306, 0),
    (7, 900, [1.43183, 1.35545], S, 0.52426, 0),
    (7, 900, [1.60997, 1.50209], S, 0.001495, 0),
    (7, 900, [1.48372, 1.30356], S, 0.76612, 0),
    (7, 900, [1.54275, 1.34059], S, 0.470055, 0),
    (7, 900, [1.81207, 1.50961], S, 0.0005675, 0),
    (10, 100, [1.01], S, 1, 0),
    (10, 100, [3.11349], S, 0.001195, 0),
    (10, 100, [1.05733, 1.00591], S, 1, 0),
    (3, 30, [2.19432], S, 0.488773, 0.013002),
    (3, 30, [31.0], S, 0, 0.022453),
    (3, 4, [4.0], S, 0.17962, 0.4568),
    (8, 10, [4.18486], S, 0.35265, 0.060535),
    (8, 8, [10.81164, 7.18836], S, 0.04116, 0.728215),
    (4, 20, [3.61787, 2.88086], S, 0.531845, 0.0283325),
    (8, 100, [2.26792, 2.26791], S, 0.461275, 0),
    (8, 200, [3.14393, 2.73056, 2.19788], S, 0.0008975, 0),
    (4, 100, [2.00475, 2.00475, 2.00475], S, 0.966385, 0),
    (16, 16, [1e9] * 15, D, 0.234545, 0),
    (8, 8, [1e9] * 6 + [100], S, 0.000587, 0),
]
# The same, importance-sampled in the weakest eigenvalue, to 2.5% or better.
RARE = [
    (10, 100, [3.4], 8.335e-05),
    (10, 100, [30, 3.6], 4.38e-06),
    (7, 900, [3.0, 1.6], 6.566e-07),
    (4, 12, [25.0], 1.543e-07),
]


def as_promised(truth):
    return pytest.approx(truth, abs=min(0.005, 0.15 * truth) + 1e-15, rel=0)


@pytest.mark.parametrize(("sensors", "snapshots", "values", "model", "miss", "alarm"), SIMULATED)
def test_reference_rates(sensors, snapshots, values, model, miss, alarm):
    case = {"sensors": sensors, "snapshots": snapshots, "model": model}
    assert mdl.miss_probability(values, **case) == as_promised(miss)
    assert mdl.false_alarm_probability(values, **case) == pytest.approx(alarm, abs=0.005)
    if snapshots >= 50 * len(values):
        closed = mdl.miss_probability(values, **case, method="closed_form")
        assert closed == pytest.approx(miss, abs=0.004)


@pytest.mark.parametrize(("sensors", "snapshots", "values", "miss"), RARE)
def test_reference_tails(sensors, snapshots, values, miss):
    assert mdl.miss_probability(values, sensors=sensors, snapshots=snapshots) == as_promised(miss)


# From plain simulation with 900 false alarms or more.
RARE_ALARMS = [
    (6, 50, [30, 20], S, 8.6e-4),
    (3, 30, [1.0], S, 4.57e-4),
    (4, 40, [1.5, 1.5], D, 4.78e-05),
    (16, 16, [], S, 2.08e-3),
]


@pytest.mark.parametrize(("sensors", "snapshots", "values", "model", "alarm"), RARE_ALARMS)
def test_rare_false_alarms(sensors, snapshots, values, model, alarm):
    case = {"sensors": sensors, "snapshots": snapshots, "model": model}
    assert mdl.false_alarm_probability(values, **case) == as_promised(alarm)


@pytest.mark.parametrize("n", [5, 300, 20_000])
def test_false_alarms_of_two_sensors_against_the_exact_law(n):
    # In noise, 4 det / trace² follows Beta(n - 1, 3/2), and MDL counts a source below a level.
    truth = beta.cdf(n ** (-1.5 / n), n - 1, 1.5)
    assert truth > 1e-6
    assert mdl.false_alarm_probability([], sensors=2, snapshots=n) == as_promised(truth)


@pytest.mark.parametrize("unknown", ["sensors", "snapshots"])
def test_the_required_size_is_the_first_that_meets_the_target(unknown):
    sizes = {"sensors": 8, "snapshots": 120}
    del sizes[unknown]
    sources = {"doas_deg": [-3, 4], "source_cov": [2, 1]}
    targets = np.array([0.3, 0.01])
    found = getattr(mdl, f"required_{unknown}")(targets, snr_db=-4, **sources, **sizes)
    sizes[unknown] = np.array([found - 1, found])
    values = mdl.signal_eigenvalues(sizes["sensors"], snr_db=-4, **sources)
    before, after = mdl.miss_probability(values, **sizes)
    assert np.all((after <= targets) & (targets < before))


@pytest.mark.parametrize(
    ("doas", "snr", "cause"),
    [([5, 5], 0, "singular"), ([0], -40, "far below"), ([0], -9, "never falls to 1e-09: with")],
)
def test_a_target_that_no_array_meets_is_refused(doas, snr, cause):
    with pytest.raises(InputError, match=cause):
        mdl.required_sensors(1e-9, snapshots=30, doas_deg=doas, snr_db=snr, method="closed_form")


def two_sensor_miss(value, n, model):
    """Integrate James's exact density of the two sample eigenvalues over the miss region."""
    limit = brentq(lambda x: n * np.log((1 + x) ** 2 / (4 * x)) - 1.5 * np.log(n), 1, 100)
    u, w = np.polynomial.legendre.leggauss(400)
    reach = 2 * np.sqrt(n * (value + 1)) + 8
    root, w = reach * (u + 1) / 2, w * reach / 2

    def tilt(g):
        if model == S:
            return g * (1 - 1 / value)
        z = 2 * np.sqrt(n * (value - 1) * g)
        return np.log(ive(n - 2, z)) + z - (n - 2) * np.log(z / 2)

    def density(log_ratio):
        big, small = root**2, root**2 * np.exp(-log_ratio)
        common = (n - 1) * np.log(big * small / n**2) - big - small + tilt(big)
        pair = (big - small) * -np.expm1(tilt(small) - tilt(big))
        return np.sum(w / root * pair * np.exp(common - (n * (value - 1) if model == D else 0)))

    missed = quad(density, 0, np.log(limit), epsabs=0)[0]
    return missed / (missed + quad(density, np.log(limit), 30, epsabs=0, epsrel=1e-5)[0])


@pytest.mark.parametrize(
    ("value", "n", "model"),
    [
        (3, 2, S),
        (3e4, 2, S),
        (200, 5, S),
        (11, 30, S),
        (3, 3, D),
        (45, 2, D),
        (25, 5, D),
        (6.5, 30, D),
    ],
)
def test_two_sensors_against_the_exact_law(value, n, model):
    truth = two_sensor_miss(value, n, model)
    assert truth > 1e-9
    assert mdl.miss_probability([value], sensors=2, snapshots=n, model=model) == as_promised(truth)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((2.9, 2.9, 2.9), 6, 100, S),
        Scenario((3.5, 3.5, 3.5), 4, 100, D),
        Scenario((1e30, 30.0, 15.0, 12.0), 5, 15, S),
        Scenario((40.0, 30.0, 20.0), 4, 6, D),
        Scenario((13.0,) * 4, 8, 8, D),
    ],
    ids=str,
)
def test_importance_sampling_agrees_with_plain_simulation(scenario, false_alarm):
    sizes = {"sensors": scenario.sensors, "snapshots": scenario.snapshots, "model": scenario.model}
    run = mdl.simulate(scenario.eigenvalues, **sizes, trials=400_000, seed=1, workers=1)
    low, high = run.miss_interval(1 - false_alarm)
    assert run.misses > 300
    assert 0.9 * low < tails.miss_probability(scenario) < 1.1 * high


@pytest.mark.parametrize("model", [S, D])
def test_a_curve_with_tied_sources_falls_smoothly_through_the_tail(model):
    values = np.repeat(np.geomspace(2.5, 6.5, 12)[:, None], 3, axis=1)
    curve = mdl.miss_probability(values, sensors=7, snapshots=100, model=model)
    logs = np.log(curve[curve > 1e-9])
    assert curve[0] > 0.05
    assert curve[-1] < 1e-8
    assert np.all(np.diff(logs, 2) < 0.1)


def test_vanishing_sources_are_missed_unless_noise_is_counted():
    assert mdl.miss_probability([1.0, 1.0], **FIG_2) == 1
    assert mdl.miss_probability([9.0, 1.0], **FIG_2, method="closed_form") > 0.999
    none = 1 - mdl.false_alarm_probability([], sensors=3, snapshots=4)
    assert mdl.miss_probability([1.0], sensors=3, snapshots=4) == pytest.approx(none, abs=0.005)
    assert mdl.miss_probability([], **FIG_2) == mdl.miss_probability([1e300], **FIG_2) == 0


@pytest.mark.parametrize("method", ["auto", "closed_form", "paper"])
def test_broadcasting_order_and_units(method):
    noise = np.array([1, 2.0**-300])[:, None]
    values = np.array([[2.25, 12], [2.5, 15], [3, 20]]) * noise[..., None]
    snapshots = [100, 90, 80]
    table = mdl.miss_probability(
        values, sensors=10, snapshots=snapshots, noise_power=noise, method=method
    )
    alone = mdl.miss_probability([15, 2.5], sensors=10, snapshots=90, method=method)
    assert isinstance(alone, float)
    assert table.shape == (2, 3)
    assert table[:, 1] == pytest.approx([alone, alone], rel=1e-12)


def test_another_process_gets_the_same_numbers_without_sympy():
    values = [[12, 2.2], [30, 3.6]]
    script = (
        "import sys; from mdlsym import mdl, rmt; assert 'numba' not in sys.modules;"
        f"print(mdl.miss_probability({values}, **{FIG_2}).tolist(), 'sympy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == f"{mdl.miss_probability(values, **FIG_2).tolist()} False\n"


@pytest.mark.parametrize(
    ("method", "values", "sensors", "snapshots", "cause"),
    [
        ("paper", [1.57, 1.06], 10, 100, "buried"),
        ("paper", [2.3, 2.2], 10, 100, "too close"),
        ("paper", [4.0], 8, 10, "30 snapshots"),
        ("paper", [2.0], 2, 100, "more sensors"),
        ("closed_form", [10.8, 7.2], 8, 8, "30 snapshots"),
    ],
)
def test_approximations_warn_outside_their_range(method, values, sensors, snapshots, cause):
    with pytest.warns(mdl.RangeWarning, match=cause) as caught:
        mdl.miss_probability(values, sensors=sensors, snapshots=snapshots, method=method)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("model", [S, D])
def test_closed_form_is_continuous_through_a_tie(model):
    values = 1.6 + np.array([0, 1e-12, 1e-6, 1e-3])[:, None] * [2, 1, 0, -1, -2]
    case = {"sensors": 16, "snapshots": 1000, "model": model}
    closed = mdl.miss_probability(values, **case, method="closed_form")
    assert np.ptp(closed) < 1e-3
    assert 0.05 < closed[0] < 0.95


KNOWN_GAP = pytest.mark.xfail(strict=True, reason="the heuristic steps miss by just over 0.02")


@pytest.mark.parametrize("model", [S, pytest.param(D, marks=KNOWN_GAP)])
def test_closed_form_is_near_the_truth_at_a_tie(model):
    case = {"eigenvalues": [1.6] * 5, "sensors": 16, "snapshots": 1000, "model": model}
    closed = mdl.miss_probability(**case, method="closed_form")
    assert closed == pytest.approx(mdl.miss_probability(**case), abs=0.02)


@pytest.mark.parametrize("method", ["auto", "closed_form", "paper"])
def test_required_snr_inverts_the_prediction(method):
    sources = {"doas_deg": [-3, 4], "source_cov": [[1, 0.3j], [-0.3j, 0.5]]}
    targets = np.array([0.9, 0.2, 1e-6])
    snr = mdl.required_snr_db(targets, **FIG_2, **sources, method=method)
    values = mdl.signal_eigenvalues(10, snr_db=snr, **sources)
    reached = mdl.miss_probability(values, **FIG_2, method=method)
    assert np.all(np.abs(reached - targets) < np.minimum(0.003, 0.06 * targets))


def test_required_snr_says_when_there_is_none():
    with pytest.raises(InputError, match="coherent"):
        mdl.required_snr_db(0.1, **FIG_2, doas_deg=[0, 9], source_cov=np.ones((2, 2)))
    with pytest.raises(InputError, match="never reaches"):
        mdl.required_snr_db(0.9, sensors=3, snapshots=3, doas_deg=[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"eigenvalues": [0.5]}, "at least noise_power"),
        ({"eigenvalues": [np.nan]}, "finite"),
        ({"eigenvalues": [2] * 10}, "sensors must exceed"),
        ({"eigenvalues": "2"}, "numbers"),
        ({"eigenvalues": [[2], [3]], "sensors": [4, 5, 6]}, "broadcast"),
        ({"snapshots": 9}, "at least the number of sensors"),
        ({"sensors": 4.5}, "whole number"),
        ({"sensors": 5000, "snapshots": 10**4}, "at most 4096"),
        ({"noise_power": 0}, "above 0"),
        ({"model": "random"}, "model must be"),
        ({"method": "exact"}, "method must be"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    with pytest.raises(InputError, match=cause):
        mdl.miss_probability(**{"eigenvalues": [2.0], **FIG_2, **change})


def test_the_required_snr_of_many_tied_sources_lies_far_above_the_threshold():
    case = {"sensors": 16, "snapshots": 16, "model": D}
    orthogonal = np.degrees(np.arcsin(np.arange(-7, 8) / 8))
    snr = mdl.required_snr_db(0.234545, doas_deg=orthogonal, **case)
    assert snr == pytest.approx(10 * np.log10(1e9 / 16), abs=0.1)
