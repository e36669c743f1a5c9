"""The default predictor's error on scenarios drawn at random.

Usage: python benchmarks/predict_accuracy.py [SCENARIOS [SEED]]

Probabilities above 1e-3 are compared with plain simulation. Smaller ones are compared with
multilevel splitting, which needs no density and so shares nothing with importance sampling but the
banded model itself.
"""

import sys
import warnings
from contextlib import suppress

import numpy as np

from mdlsym import mdl
from mdlsym.errors import InputError
from mdlsym.mdl import banded
from mdlsym.mdl.scenario import MODELS, Scenario
from mdlsym.mdl.splitting import split


def random_scenario(rng: np.random.Generator, target: float, largest: int = 24) -> Scenario:
    """Sizes and a pattern of source powers at random, at an SNR that gives about the target."""
    sensors = round(np.exp(rng.uniform(np.log(2), np.log(largest))))
    sources = int(rng.integers(1, rng.choice([min(sensors, 4), min(sensors, 7), sensors])))
    spare = rng.choice(
        [0, rng.integers(1, 4), sensors * np.exp(rng.uniform(-1, 3)), 10 ** rng.uniform(3, 6)],
        p=[0.2, 0.15, 0.5, 0.15],
    )
    powers = np.exp(rng.choice([0, 0.05, 0.2, 1, 5]) * rng.exponential(size=sources))
    powers[: rng.choice([1, 1, 2, 3])] = powers.min()
    powers = np.sort(powers / powers.min())[::-1]
    fixed = sensors, sensors + int(spare), str(rng.choice(MODELS))
    low, high = rng.uniform(-9, -7), 14.0
    for _ in range(14):
        middle = (low + high) / 2
        scenario = Scenario(tuple((1 + np.exp(middle) * powers).tolist()), *fixed)
        value = mdl.miss_probability(scenario.eigenvalues, **options(scenario))
        if abs(value - target) < 0.5 * min(target, 0.1):
            break
        low, high = (middle, high) if value > target else (low, middle)
    return scenario


def options(scenario: Scenario) -> dict:
    return {"sensors": scenario.sensors, "snapshots": scenario.snapshots, "model": scenario.model}


def by_splitting(scenario: Scenario, rng: np.random.Generator) -> float:
    def margin(band):
        return banded.miss_margin(banded.criteria(scenario, band))

    return split(scenario, margin, rng, 4096)


def compare(rng: np.random.Generator, region: str) -> list[tuple[str, float, float, float]]:
    """Rows of (quantity, predicted, reference, the reference's standard error)."""
    exponent = {"bulk": np.log10(rng.uniform(0.02, 1)), "shoulder": rng.uniform(-3, -1.5)}
    scenario = random_scenario(
        rng, 10 ** exponent.get(region, rng.uniform(-8, -3)), 16 if region == "tail" else 32
    )
    values, sizes = scenario.eigenvalues, options(scenario)
    miss = float(mdl.miss_probability(values, **sizes))
    if region == "tail":
        fast = np.random.Generator(np.random.SFC64(rng.integers(2**32)))
        runs = [by_splitting(scenario, fast) for _ in range(12)]
        rows = [
            ("miss, 1e-8 to 1e-3", miss, np.mean(runs), np.std(runs, ddof=1) / np.sqrt(len(runs)))
        ]
    else:
        run = mdl.simulate(values, **sizes, trials=10**6, seed=int(rng.integers(2**32)), workers=1)
        alarm = float(mdl.false_alarm_probability(values, **sizes))
        name = "miss, above 0.02" if region == "bulk" else "miss, 1e-3 to 0.03"
        pairs = [(name, miss, run.miss_rate), ("false alarm", alarm, run.false_alarm_rate)]
        for method in ("closed_form", "paper"):
            with warnings.catch_warnings(action="error"), suppress(mdl.RangeWarning, InputError):
                value = float(mdl.miss_probability(values, **sizes, method=method))
                pairs.append((f"{method}, where it gives no warning", value, run.miss_rate))
        rows = [(name, ours, p, np.sqrt(p * (1 - p) / run.trials)) for name, ours, p in pairs]
    for row in rows:
        print(*row, scenario, sep="\t", file=sys.stderr, flush=True)
    return rows


def main(scenarios: int = 9, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    regions = np.resize(["bulk", "shoulder", "tail"], scenarios)
    rows = [row for region in regions for row in compare(rng, region)]
    print("| Quantity | Scenarios | RMS gap | Worst gap | Reference's RMS standard error |")
    print("|---|---|---|---|---|")
    for name in dict.fromkeys(row[0] for row in rows):
        ours, truth, error = np.array([row[1:] for row in rows if row[0] == name]).T
        unit, style = (truth, ".1%") if " to " in name else (1, ".4f")
        gap, error = np.abs(ours - truth) / unit, error / unit
        figures = np.sqrt(np.mean(gap**2)), gap.max(), np.sqrt(np.mean(error**2))
        print(f"| {name} | {len(gap)} |", *(f"{figure:{style}} |" for figure in figures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
