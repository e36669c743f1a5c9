"""The Tracy–Widom cdf on a million points, beside the TracyWidom package."""

import time
import timeit

import numpy as np
from TracyWidom import TracyWidom

from mdlsym import rmt


def seconds(function, points) -> float:
    return min(timeit.repeat(lambda: function(points), timer=time.process_time, number=1, repeat=5))


def main() -> None:
    spread = np.random.default_rng(0).uniform(-8, 4, 10**6)
    print("| Tracy–Widom cdf, 1e6 points | mdlsym | TracyWidom | Ratio | Largest gap |")
    print("|---|---|---|---|---|")
    for beta in (1, 2):
        for name, points in (("random", spread), ("sorted", np.sort(spread))):
            laws = rmt.tracy_widom(beta), TracyWidom(beta)
            ours, theirs = (seconds(law.cdf, points) for law in laws)
            gap = np.abs(laws[0].cdf(points) - laws[1].cdf(points)).max()
            times = f"{ours * 1e3:.0f} ms | {theirs * 1e3:.0f} ms | {theirs / ours:.1f}×"
            print(f"| β = {beta}, {name} | {times} | {gap:.0e} |")


if __name__ == "__main__":
    main()
