"""Time the generalised Gaussian's integrals, and its moments on a million points."""

import multiprocessing
import time
from dataclasses import astuple

import numpy as np
import sympy as sp

from mdlsym import ica
from mdlsym_derivations.ica import moments
from mdlsym_derivations.ica.model import c, gamma

POINTS = 1_000_000
PATIENCE = 30
NAMES = ["kappa", "xi", "eta", "beta", "rho", "delta", "omega", "tau", "lambda"]


def timed(work, repeats=1):
    """Return the result and the least CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def kappa_by_sympy():
    """Hand SymPy the integral for kappa, in polar coordinates."""
    r, angle, alpha = sp.symbols("r angle alpha", positive=True)
    form = r**2 * (1 - gamma * sp.cos(2 * angle)) / (1 - gamma**2)
    slope = r**2 * (1 - 2 * gamma * sp.cos(2 * angle) + gamma**2) / (1 - gamma**2) ** 2
    integrand = (c * alpha) ** 2 * (alpha * form) ** (2 * c - 2) * slope
    integrand *= sp.exp(-((alpha * form) ** c)) * r
    return sp.integrate(integrand, (r, 0, sp.oo), (angle, 0, 2 * sp.pi))


def sympy_outcome():
    with multiprocessing.Pool(1) as pool:
        start = time.perf_counter()
        try:
            result = pool.apply_async(kappa_by_sympy).get(PATIENCE)
        except multiprocessing.TimeoutError:
            return f"kappa alone: no answer in {PATIENCE} s"
    ending = "unevaluated after" if result.has(sp.Integral) else "answered in"
    return f"kappa alone: {ending} {time.perf_counter() - start:.1f} s"


def main():
    forms, seconds = timed(lambda: [moments.moment(name).expr for name in NAMES])
    print("| Work | mdlsym | Peer | Peer's time over ours |\n|---|---|---|---|")
    print(f"| Derive nine moments | {seconds:.2f} s | SymPy `integrate`, {sympy_outcome()} | |")
    plain = sp.lambdify([c, gamma], forms, "scipy", cse=True, dummify=True)
    rng = np.random.default_rng(0)
    for low in (0.2, 0.005):
        shapes, gammas = np.exp(rng.uniform(np.log(low), np.log(8), POINTS)), rng.random(POINTS)
        found, ours = timed(lambda s=shapes, g=gammas: ica.ggd_moments(s, g), 7)
        with np.errstate(all="ignore"):
            values, theirs = timed(lambda s=shapes, g=gammas: plain(s, g), 7)
        lost = [np.mean(~np.isfinite(x).all(axis=0)) for x in (astuple(found), values)]
        print(
            f"| `ggd_moments`, 1e6 points, c from {low} to 8 | {ours:.2f} s,"
            f" {lost[0]:.0%} not finite"
            f" | `lambdify(cse=True)`: {theirs:.2f} s, {lost[1]:.0%} not finite"
            f" | {theirs / ours:.2f} |"
        )


if __name__ == "__main__":
    main()
