"""The eigenvalues of the model, and of noise alone, (14) to (18), judged by simulation."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.tree import contains, free_names, walk
from mdlsym.rmt import tracy_widom
from mdlsym_verify.judging import (
    HARMLESS,
    MINOR,
    Judge,
    Judges,
    defining,
    prefaced,
    qualified,
    read,
    stands,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.samplers import Floats
from mdlsym_verify.simulating import FALSE_ALARM, Estimate, compiled, monte_carlo, quoted, together

EDGE_SIZES = ((10, 100), (32, 64), (128, 512))
BULK_SENSORS = 60
_EXAMPLE = {"L": 10, "n": 100}
_MEAN, _VARIANCE = "E(l_1)", r"\mathrm{Var}(l_1)"


def distinct(reading: Reading) -> Verdict:
    """Test the order on the covariance itself, where eigenvalues within rounding count as equal."""

    def at(doas_deg: Floats) -> Verdict:
        steering = np.exp(1j * np.pi * np.outer(np.arange(4), np.sin(np.radians(doas_deg))))
        spectrum = np.linalg.eigvalsh(steering @ steering.conj().T + 4 * np.eye(4))[::-1]
        values = {rf"\lambda_{k}": Estimate(x) for k, x in enumerate(spectrum, 1)}
        point = {"sigma": 2, "theta_1": doas_deg[0], "theta_2": doas_deg[1]}
        return monte_carlo(reading, lambda _: values, point, 1e-9)

    def caveat() -> str:
        return (
            "It is an assumption, and does not follow from the model. With 4 sensors, equal sources"
            " at 0° and 30° have equal eigenvalues."
        ) * (not stands(at(np.array([0, 30]))))

    pairs = experiments.generator("distinct").uniform(-80, 80, (8, 2)).round(1)
    if stands(verdict := weakest(map(at, pairs))):
        verdict = Verdict("supported", f"It holds for {len(pairs)} random pairs of directions.")
    return qualified(
        verdict, MINOR, caveat, "(41) has a pole there, and the theorems do not apply."
    )


@cache
def _bulk(ratio: int, seed: int) -> Floats:
    rng = experiments.generator("bulk", ratio, seed)
    return samplers.sample_eigenvalues(rng, np.ones(BULK_SENSORS), ratio * BULK_SENSORS, 300)


def bulk_density(reading: Reading) -> Verdict:
    """Integrate both sides against powers of l, with simulated spectra in place of the density."""
    scope, (left, right) = reading.scope, reading.tree.args
    factor = build.substitute(left, {read("g(l)", scope): build.ONE})
    if contains(factor, "apply") or free_names(build.add(factor, right)) - {"l", "gamma"}:
        return Verdict("undecided", "It speaks of more than the density of the eigenvalues.")
    weight, density, low, high = (
        compiled(tree, scope) for tree in (factor, right, read("a", scope), read("b", scope))
    )
    angles = (np.arange(400) + 0.5) * np.pi / 400
    moments = replace(reading, tree=build.make(reading.tree.op, *map(build.symbol, "mM")))

    def test(ratio: int, k: int) -> Verdict:
        a, b = low(gamma=ratio), high(gamma=ratio)
        l = a + (b - a) * np.sin(angles / 2) ** 2
        mass = density(l=l, gamma=ratio) * (b - a) / 2 * np.sin(angles) * np.pi / len(angles)

        def simulate(seed: int) -> dict[str, Estimate]:
            drawn = _bulk(ratio, seed)
            moment = Estimate.mean((weight(l=drawn, gamma=ratio) * drawn**k).mean(axis=1))
            return {"m": moment, "M": Estimate(float(mass @ l**k))}

        point = {"L": BULK_SENSORS, "gamma": ratio, "k": k}
        return monte_carlo(moments, simulate, point, abs(mass @ l**k) / BULK_SENSORS**2)

    verdict = weakest(test(*case) for case in product((4, 1), (2, 0, 1, 3, 4)))
    if verdict.status != "supported":
        return prefaced("Integrate both sides against $l^k$, and call the left $m$.", verdict)
    return Verdict(
        "supported",
        f"Its mass and first four moments are those of spectra simulated at $L = {BULK_SENSORS}$,"
        rf" for $\gamma = 1$ and 4, at a false-alarm rate of {FALSE_ALARM:g}, allowing a relative"
        r" error of $1/L^2$. For $\gamma < 1$ there is also a mass of $1 - \gamma$ at zero.",
    )


def edges(reading: Reading) -> Verdict:
    """The extreme eigenvalues near the edges as L^(-2/3), so twice that is allowed."""

    def simulate(seed: int) -> dict[str, Estimate]:
        return {"a": Estimate.mean(_bulk(4, seed)[:, -1]), "b": Estimate.mean(_bulk(4, seed)[:, 0])}

    point = {"L": BULK_SENSORS, "gamma": 4}
    return monte_carlo(reading, simulate, point, 2 * BULK_SENSORS ** (-2 / 3))


@cache
def _largest(sensors: int, snapshots: int, seed: int = 0) -> Floats:
    rng = experiments.generator("largest", sensors, snapshots, seed)
    return samplers.largest_noise_eigenvalue(rng, sensors, snapshots, 20_000)


@cache
def _limit_law() -> tuple[float, float]:
    law = tracy_widom(2)
    return float(law.mean()), float(law.std())


def scale(largest: Floats) -> Estimate:
    """Return the scale that gives the sample the deviation of the Tracy-Widom law."""
    return Estimate.deviation(largest / _limit_law()[1])


def centre(largest: Floats) -> Estimate:
    """Return the centre that, with that scale, gives the sample the law's mean."""
    mean, unit, shift = Estimate.mean(largest), scale(largest), _limit_law()[0]
    return Estimate(mean.value - shift * unit.value, mean.error + abs(shift) * unit.error)


def at_the_edge(quantity: str, statistic: Callable[[Floats], Estimate], power: float = 1) -> Judge:
    """Judge a formula for a statistic of the largest eigenvalue of noise, at three sizes.

    The limit law is reached as L^(-2/3), so that share of the scale is allowed as its error.
    """

    def test(reading: Reading, L: int, n: int) -> Verdict:
        point = {"L": L, "n": n} | ({"sigma": power**0.5} if power != 1 else {})
        allowance = power * scale(_largest(L, n)).value * L ** (-2 / 3)
        return monte_carlo(
            reading,
            lambda seed: {quantity: statistic(power * _largest(L, n, seed))},
            point,
            allowance,
        )

    return lambda reading: together([test(reading, *sizes) for sizes in EDGE_SIZES])


def example(reading: Reading) -> Verdict:
    """Judge a moment of the largest noise eigenvalue at L = 10 and n = 100."""
    largest = _largest(10, 100)
    values = {_MEAN: Estimate.mean(largest), _VARIANCE: Estimate.variance(largest)}
    return prefaced("By simulation:", quoted(reading, values, _EXAMPLE))


def usually_above(reading: Reading) -> Verdict:
    chances = [node for node in walk(reading.tree) if node.op == "probability"]
    events = {p: compiled(p.args[0], reading.scope) for p in chances if free_names(p) == {"l_1"}}
    return monte_carlo(
        reading,
        lambda seed: {p: Estimate.mean(f(l_1=_largest(10, 100, seed))) for p, f in events.items()},
        _EXAMPLE,
    )


def independent(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[str, Estimate]:
        l = experiments.eigenvalues((), 10, 100, seed=seed)
        return {
            r"\mathrm{Var}(t)": Estimate.variance(l.sum(axis=1)),
            r"\mathrm{Var}(l)": Estimate.mean(((l - 1) ** 2).mean(axis=1)),
        }

    if (verdict := monte_carlo(reading, simulate, _EXAMPLE)).status != "refuted":
        return verdict
    return replace(
        prefaced("The eigenvalues are not independent.", verdict),
        correction=r"\textrm{Var}(t)=\textrm{Var}(l)",
        consequence="Harmless: the eigenvalues repel each other, so their mean varies even less"
        " than the paper assumes when it neglects that variance.",
        weight=HARMLESS,
    )


def variance_grows(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[str, Estimate]:
        l = experiments.eigenvalues((), 10, 900, seed=seed)
        return {rf"\mathrm{{Var}}(l_{{{k}}})": Estimate.variance(l[:, k - 1]) for k in (7, 10)}

    if (verdict := monte_carlo(reading, simulate, {"L": 10, "n": 900})).status != "refuted":
        return verdict
    return replace(
        prefaced("The variance rises again at the lower edge of the noise eigenvalues.", verdict),
        correction=r"\textrm{Var}(l_{7})<\textrm{Var}(l_{10})",
        consequence="Harmless: it only motivates neglecting the variance of $a_1$, which is small.",
        weight=HARMLESS,
    )


_SIZES = ("L in Z", "L >= 2", "n in Z", "n >= L", "l_1 > 0")
_SPECTRUM = (r"\sigma > 0", *(rf"\lambda_{k} > 0" for k in range(1, 5)))

JUDGES: Judges = {
    "distinct-eigenvalues": (_SPECTRUM, distinct),
    "edges": ((r"\gamma > 0", "a, b > 0"), defining(edges)),
    "14": ((r"\gamma > 0", "l > 0", "g function", "(edges)"), bulk_density),
    "independent-samples": ((*_SIZES, "t > 0", "l > 0"), independent),
    "15": ((*_SIZES, "(17)", "(18)"), at_the_edge(_MEAN, Estimate.mean)),
    "16": ((*_SIZES, "(17)", "(18)"), at_the_edge(r"\mathrm{Std}(l_1)", Estimate.deviation)),
    "17": ((*_SIZES, r"\mu_{nL} > 0"), defining(at_the_edge(r"\mu_{nL}", centre))),
    "18": ((*_SIZES, "(17)", r"\sigma_{nL} > 0"), defining(at_the_edge(r"\sigma_{nL}", scale))),
    "noise-mean-1.55": (_SIZES, example),
    "noise-std-0.09": (_SIZES, example),
    "usually-above-1.3": (_SIZES, usually_above),
    "variance-grows-with-mean": (("l_7 > 0", "l_{10} > 0"), variance_grows),
}
