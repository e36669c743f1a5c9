"""The error of small false-alarm probabilities, on scenarios drawn at random.

Usage: python benchmarks/false_alarms.py [SCENARIOS [SEED]]

The reference is plain simulation, with trials enough for 400 false alarms. The scenarios are shared
evenly among the decades from 1e-6 to 1e-2, and one of the rarest takes about a minute.
"""

import sys
import time

import numpy as np

from mdlsym import mdl
from mdlsym.mdl.scenario import MODELS, Scenario
from mdlsym.mdl.splitting import false_alarm_probability


def random_scenario(rng: np.random.Generator, decade: int) -> Scenario:
    """Sizes and powers at random, until a rough estimate falls in the decade."""
    while True:
        sensors = round(np.exp(rng.uniform(np.log(2), np.log(20))))
        snapshots = round(sensors * 10 ** (3 * rng.random() ** 2))
        sources = int(rng.integers(0, rng.choice([min(sensors - 1, 4), sensors - 1])))
        gains = np.sqrt(sensors / snapshots) * 10 ** rng.uniform(rng.choice([-0.5, 1]), 2, sources)
        values = tuple(np.sort(1 + gains)[::-1].tolist())
        scenario = Scenario(values, sensors, snapshots, str(rng.choice(MODELS)))
        if 10.0**decade <= false_alarm_probability(scenario, enough=0) < 10.0 ** (decade + 1):
            return scenario


def compare(rng: np.random.Generator, decade: int) -> tuple[float, float, float]:
    """The relative gap, the reference's relative standard error, and the prediction's CPU time."""
    scenario = random_scenario(rng, decade)
    sizes = {"sensors": scenario.sensors, "snapshots": scenario.snapshots, "model": scenario.model}
    start = time.process_time()
    ours = float(mdl.false_alarm_probability(scenario.eigenvalues, **sizes))
    seconds = time.process_time() - start
    trials, seed = max(round(400 / ours), 10**6), int(rng.integers(2**32))
    run = mdl.simulate(scenario.eigenvalues, **sizes, trials=trials, seed=seed, workers=1)
    print(ours, run.false_alarm_rate, scenario, sep="\t", file=sys.stderr, flush=True)
    return ours / run.false_alarm_rate - 1, run.false_alarms**-0.5, seconds


def main(scenarios: int = 4, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    print("| False alarm | Scenarios | RMS gap | Worst gap | Reference's RMS error | Median time |")
    print("|---|---|---|---|---|---|")
    for decade in range(-3, -7, -1):
        gaps, errors, seconds = np.array([compare(rng, decade) for _ in range(scenarios // 4)]).T
        figures = np.sqrt(np.mean(gaps**2)), np.abs(gaps).max(), np.sqrt(np.mean(errors**2))
        shares = " | ".join(f"{figure:.1%}" for figure in figures)
        span = f"1e{decade} to 1e{decade + 1}"
        print(f"| {span} | {len(gaps)} | {shares} | {np.median(seconds):.2f} s |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
