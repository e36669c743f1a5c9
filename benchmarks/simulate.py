"""The simulator on one core, beside batched Bartlett draws with eigvalsh and a plain loop."""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

from mdlsym import mdl

SIZES = [(10, 100, 2), (32, 64, 1), (10, 900, 2), (3, 30, 1), (6, 50, 3), (16, 200, 4), (12, 12, 8)]
LARGE = [(64, 256, 3), (256, 512, 2)]


def spectrum(sensors: int, snapshots: int, sources: int) -> np.ndarray:
    """The weakest source is at the threshold, where about half of the trials miss it."""
    weakest = mdl.threshold(sensors, snapshots, sources)
    return np.r_[weakest * np.arange(sources, 0, -1), np.ones(sensors - sources)]


def counted(ascending: np.ndarray, snapshots: int) -> np.ndarray:
    sensors = ascending.shape[-1]
    rest = np.arange(1, sensors + 1)
    misfit = rest * np.log(ascending.cumsum(-1) / rest) - np.log(ascending).cumsum(-1)
    values = snapshots * misfit + (sensors**2 - rest**2) * np.log(snapshots) / 2
    return sensors - rest[values.argmin(-1)]


def plain_loop(powers: np.ndarray, snapshots: int, trials: int) -> None:
    rng, scale = np.random.default_rng(0), np.sqrt(powers / 2)[:, None]
    for _ in range(trials):
        data = scale * rng.standard_normal((len(powers), 2 * snapshots)).view(complex)
        counted(np.linalg.eigvalsh(data @ data.conj().T / snapshots), snapshots)


def bartlett(powers: np.ndarray, snapshots: int, trials: int) -> None:
    rng, sensors = np.random.default_rng(0), len(powers)
    diagonal, (row, column) = np.arange(sensors), np.tril_indices(sensors, -1)
    batch = max(1, 2**17 // sensors**2)
    for start in range(0, trials, batch):
        size = min(batch, trials - start)
        factor = np.zeros((size, sensors, sensors), complex)
        factor[:, row, column] = rng.standard_normal((size, 2 * len(row))).view(complex) / 2**0.5
        factor[:, diagonal, diagonal] = rng.gamma(snapshots - diagonal, size=(size, sensors)) ** 0.5
        factor *= np.sqrt(powers / snapshots)[:, None]
        counted(np.linalg.eigvalsh(factor @ factor.conj().mT), snapshots)


def ours(powers: np.ndarray, snapshots: int, trials: int, model: str = "stochastic") -> None:
    sizes = {"sensors": len(powers), "snapshots": snapshots, "trials": trials}
    mdl.simulate(powers[powers > 1], **sizes, model=model, seed=0, workers=1, progress=False)


def seconds_per_trial(run: Callable[..., None], powers: np.ndarray, snapshots: int, *more) -> float:
    """The CPU time of the first run, in a growing series, that lasts 0.3 s."""
    run(powers, snapshots, 1, *more)
    for trials in 4 ** np.arange(2, 15):
        start = time.process_time()
        run(powers, snapshots, int(trials), *more)
        if (elapsed := time.process_time() - start) > 0.3:
            break
    return elapsed / trials


def peak_megabytes(sensors: int, snapshots: int, trials: int) -> float:
    """Of a fresh process, as Linux reports it."""
    script = (
        "from mdlsym import mdl\n"
        f"mdl.simulate([9, 3], sensors={sensors}, snapshots={snapshots}, trials={trials})\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", script])) / 1024


def main() -> None:
    print("| L, n, d | µs a trial | Against Bartlett | Against the plain loop |", end="")
    print(" Deterministic, µs | 1e8 trials, projected |\n|---|---|---|---|---|---|")
    for sensors, snapshots, sources in SIZES + LARGE:
        case = spectrum(sensors, snapshots, sources), snapshots
        own, batched, plain = (
            seconds_per_trial(run, *case) for run in (ours, bartlett, plain_loop)
        )
        fixed = seconds_per_trial(ours, *case, "deterministic")
        print(
            f"| {sensors}, {snapshots}, {sources} | {own * 1e6:.3g} | {batched / own:.0f}× |",
            f"{plain / own:.0f}× | {fixed * 1e6:.3g} | {own * 1e8 / 60:.3g} min |",
        )
    print("\n| L, n | Trials | Peak memory |\n|---|---|---|")
    for case in (10, 100, 10**4), (10, 100, 10**7), (256, 512, 10**3), (256, 512, 2 * 10**4):
        print(f"| {case[0]}, {case[1]} | {case[2]:,} | {peak_megabytes(*case):.0f} MB |")


if __name__ == "__main__":
    main()
