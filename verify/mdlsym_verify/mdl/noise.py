"""Section II-B: the eigenvalues of noise alone, (14) to (18), judged by simulation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.tree import Node
from mdlsym.rmt import tracy_widom
from mdlsym_verify.judging import (
    FALSE_ALARM,
    Estimate,
    Judge,
    compiled,
    monte_carlo,
    quoted,
    read,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.samplers import Floats

CENTRE = r"\bigg{(}1+\sqrt{\frac{L}{n}}\,\bigg{)}^{2}"
SCALE = r"\sqrt{\frac{\mu_{nL}}{n}}\bigg{(}\frac{1}{\sqrt{n}}+\frac{1}{\sqrt{L}}\,\bigg{)}^{1/3}"
MEAN, DEVIATION = r"\mu_{nL}-1.8\,\sigma_{nL}", r"0.9\,\sigma_{nL}"
SIZES = ("L in Z", "L >= 2", "n in Z", "n >= L", "l_1 > 0")
WITH_CENTRE = (*SIZES, rf"\mu_{{nL}} := {CENTRE}")
WITH_BOTH = (*WITH_CENTRE, rf"\sigma_{{nL}} := {SCALE}")
EDGE_SIZES = ((10, 100), (32, 64), (128, 512))
BULK_SENSORS = 60


@cache
def _bulk(ratio: int, seed: int) -> Floats:
    rng = experiments.generator("bulk", ratio, seed)
    return samplers.sample_eigenvalues(rng, np.ones(BULK_SENSORS), ratio * BULK_SENSORS, 300)


def bulk_density(reading: Reading) -> Verdict:
    """Compare the mass and four moments of the printed density with those of simulated spectra."""
    density, low, high = (
        compiled(tree, reading.scope)
        for tree in (reading.tree.args[1], read("a", reading.scope), read("b", reading.scope))
    )
    angles = (np.arange(400) + 0.5) * np.pi / 400
    moment, integral = build.symbol("moment"), build.symbol("integral")

    def tests() -> Iterator[Verdict]:
        for ratio in (4, 1):
            a, b = low(gamma=ratio), high(gamma=ratio)
            l = a + (b - a) * np.sin(angles / 2) ** 2
            mass = density(l=l, gamma=ratio) * (b - a) / 2 * np.sin(angles) * np.pi / len(angles)
            for k in (2, 0, 1, 3, 4):
                exact = Estimate(float(mass @ l**k))

                def simulate(
                    seed: int, ratio: int = ratio, k: int = k, exact: Estimate = exact
                ) -> dict[Node, Estimate]:
                    drawn = (_bulk(ratio, seed) ** k).mean(axis=1)
                    return {moment: Estimate.mean(drawn), integral: exact}

                point = {"L": BULK_SENSORS, "gamma": ratio, "power": k}
                relation = build.make("approx", moment, integral)
                allowance = simulate(0)[moment].value / BULK_SENSORS**2
                yield monte_carlo(relation, reading.scope, simulate, point, allowance=allowance)

    verdict = weakest(tests())
    if verdict.status != "supported":
        return verdict
    return replace(
        verdict,
        evidence=f"Its mass and first four moments are those of spectra simulated at L = "
        f"{BULK_SENSORS}, for γ = 1 and 4, at a false-alarm rate of {FALSE_ALARM:g}, allowing "
        "a relative error of 1/L². For γ < 1 there is also a mass of 1 - γ at zero.",
    )


@cache
def _largest(sensors: int, snapshots: int, seed: int) -> Floats:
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


def at_the_edge(statistic: Callable[[Floats], Estimate], noise_power: float = 1.0) -> Judge:
    """Judge a formula for a statistic of the largest eigenvalue, at three sizes.

    The limit law is reached as L^(-2/3), so that share of the scale is allowed as its error.
    """

    def judge(reading: Reading) -> Verdict:
        quantity, printed = reading.tree.args
        formula = compiled(printed, reading.scope)
        verdicts, errors = [], []
        for L, n in EDGE_SIZES:

            def simulate(seed: int, L: int = L, n: int = n) -> dict[Node, Estimate]:
                return {quantity: statistic(noise_power * _largest(L, n, seed))}

            point = {"L": L, "n": n} | ({"sigma": noise_power**0.5} if noise_power != 1 else {})
            allowance = noise_power * scale(_largest(L, n, 0)).value * L ** (-2 / 3)
            relation = build.make("approx", quantity, printed)
            verdicts += [monte_carlo(relation, reading.scope, simulate, point, allowance=allowance)]
            errors += [
                f"{formula(**point):.4g} against {simulate(0)[quantity]} at L = {L}, n = {n}"
            ]
        if (verdict := weakest(verdicts)).status != "supported":
            return verdict
        evidence = (
            f"Printed against simulated: {'; '.join(errors)}. Each passes a test at a false-alarm "
            f"rate of {FALSE_ALARM:g}, allowing an error of L^(-2/3) times the scale."
        )
        return replace(verdict, evidence=evidence)

    return judge


def example(formula: str, statistic: Callable[[Floats], Estimate]) -> Judge:
    """Judge a number that the text computes from a formula, at L = 10 and n = 100."""

    def judge(reading: Reading) -> Verdict:
        value = compiled(read(formula, reading.scope), reading.scope)(L=10, n=100)
        verdict = quoted(reading.tree.args[1], float(value))
        note = f" Simulation gives {statistic(_largest(10, 100, 0))}."
        return replace(verdict, evidence=verdict.evidence + note)

    return judge


def usually_above(reading: Reading) -> Verdict:
    event = reading.tree.args[0]
    happens = compiled(event.args[0], reading.scope)

    def simulate(seed: int) -> dict[Node, Estimate]:
        return {event: Estimate.mean(happens(l_1=_largest(10, 100, seed)))}

    return monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "n": 100})


def independent(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        l = experiments.eigenvalues((), 10, 100, seed=seed)
        return {
            read(r"\textrm{Var}(t)", reading.scope): Estimate.variance(l.sum(axis=1)),
            read(r"\textrm{Var}(l)", reading.scope): Estimate.mean(((l - 1) ** 2).mean(axis=1)),
        }

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "n": 100})
    if verdict.status != "refuted":
        return verdict
    return replace(
        verdict,
        evidence="The eigenvalues are not independent: if they were, their sum t would have L "
        f"times their variance. {verdict.evidence}",
        correction=r"\mathrm{Var}(t) = L/n \approx \mathrm{Var}(l)",
        consequence="None: the eigenvalues repel each other, so their mean varies even less than "
        "the paper assumes when it neglects that variance.",
    )


def variance_grows(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        l = experiments.eigenvalues((), 10, 900, seed=seed)
        return {
            read(rf"\textrm{{Var}}(l_{{{k}}})", reading.scope): Estimate.variance(l[:, k - 1])
            for k in (7, 10)
        }

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "n": 900})
    if verdict.status != "refuted":
        return verdict
    return replace(
        verdict,
        evidence="A noise eigenvalue's variance does not always grow with its mean, as the text "
        f"says: it rises again at the lower edge. {verdict.evidence}",
        correction=r"\mathrm{Var}(l_{7}) < \mathrm{Var}(l_{10}) < \mathrm{Var}(l_{1})",
        consequence="None: it only motivates neglecting the variance of a_1, which is small.",
    )


CLAIMS = (
    Claim(
        "14",
        r"g(l)=\frac{\gamma}{2\pi l}\sqrt{(b-l)(l-a)}\quad:\quad a\leq l\leq b",
        (
            r"\gamma > 0",
            "l > 0",
            "g function",
            r"a := (1-\gamma^{-1/2})^{2}",
            r"b := (1+\gamma^{-1/2})^{2}",
        ),
        bulk_density,
    ),
    Claim("15", rf"E(l_{{1}})\simeq{MEAN}", WITH_BOTH, at_the_edge(Estimate.mean)),
    Claim(
        "16",
        rf"\textrm{{Std}}(l_{{1}})\simeq {DEVIATION}",
        WITH_BOTH,
        at_the_edge(Estimate.deviation),
    ),
    Claim("17", rf"\mu_{{nL}}={CENTRE}", (*SIZES, r"\mu_{nL} > 0"), at_the_edge(centre)),
    Claim("18", rf"\sigma_{{nL}}={SCALE}.", (*WITH_CENTRE, r"\sigma_{nL} > 0"), at_the_edge(scale)),
    Claim(
        "independent-samples",
        r"\textrm{Var}(t)=L\,\textrm{Var}(l)",
        (*SIZES, "t > 0", "l > 0"),
        independent,
    ),
    Claim("noise-mean-1.55", r"E(l_{1})\simeq 1.55", WITH_BOTH, example(MEAN, Estimate.mean)),
    Claim(
        "noise-std-0.09",
        r"\textrm{Std}(l_{1})\simeq 0.09",
        WITH_BOTH,
        example(DEVIATION, Estimate.deviation),
    ),
    Claim("usually-above-1.3", r"p(l_{1}>1.3)>0.95", SIZES, usually_above),
    Claim(
        "variance-grows-with-mean",
        r"\textrm{Var}(l_{7})>\textrm{Var}(l_{10})",
        ("l_7 > 0", "l_{10} > 0"),
        variance_grows,
    ),
)
