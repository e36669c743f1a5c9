"""The predictors, in units of 20,000 trials of a plain simulation loop at Fig. 2's settings."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from simulate import plain_loop, seconds_per_trial, spectrum

from mdlsym import mdl


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def curve(sensors: int, snapshots: int, doas: list, ends: list, points: int, **options) -> Callable:
    """A curve between two miss probabilities."""
    sizes = {"sensors": sensors, "snapshots": snapshots}
    snr = np.linspace(
        *mdl.required_snr_db(ends, doas_deg=doas, method="closed_form", **sizes), points
    )
    eigenvalues = mdl.signal_eigenvalues(sensors, doas, snr)
    return partial(mdl.miss_probability, eigenvalues, **sizes, **options)


def main() -> None:
    figure, large = partial(curve, 10, 100, [-2, 2]), partial(curve, 256, 512, [-2, 2])
    figure([0.5, 1e-3], 2, model="deterministic")()  # load the compiled loops
    million = np.arange(10**6)
    jobs = {
        "100 points, 0.999 to 0.03": figure([0.999, 0.03], 100),
        "100 points, 0.9 to 0.03": figure([0.9, 0.03], 100),
        "100 points, 0.999 to 0.03, deterministic": figure(
            [0.999, 0.03], 100, model="deterministic"
        ),
        "100 points, 0.02 to 1e-8": figure([0.02, 1e-8], 100),
        "100 points, closed_form": figure([0.999, 1e-8], 100, method="closed_form"),
        "1e6 points, paper": figure([0.9, 1e-8], 10**6, method="paper"),
        "1e6 thresholds": partial(mdl.threshold, 2 + million % 500, 600 + million),
        "required_snr_db for 1e-6": partial(
            mdl.required_snr_db, 1e-6, sensors=10, snapshots=100, doas_deg=[-2, 2]
        ),
        "one point at 0.5, L = 256, n = 512, two tied sources": large([0.5, 0.4], 1),
        "one point near 1e-8, the same": large([1e-8, 1e-9], 1),
    }
    budget = 20_000 * seconds_per_trial(plain_loop, spectrum(10, 100, 2), 100)
    print(f"| Work | CPU time | Share of 20,000 plain trials ({budget:.2f} s) |\n|---|---|---|")
    for name, work in jobs.items():
        elapsed = seconds(work)
        print(f"| {name} | {elapsed:.2f} s | {elapsed / budget:.2f} |")


if __name__ == "__main__":
    main()
