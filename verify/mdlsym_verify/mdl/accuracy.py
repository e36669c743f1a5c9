"""Section IV: what the paper says of its simulations, of earlier analyses, and of false alarms."""

from dataclasses import replace
from itertools import product

import numpy as np

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula.tree import Node
from mdlsym_derivations.mdl.criterion import compare
from mdlsym_verify.judging import (
    Estimate,
    Judge,
    approximation,
    equals,
    in_notation,
    last_digit,
    links,
    monte_carlo,
    quoted,
    read,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.earlier import gaussian_miss_probability, unbiased_miss_probability
from mdlsym_verify.mdl.experiments import FIGURES, Predictor
from mdlsym_verify.mdl.model import SIZES

LEVELS = (0.9, 0.5, 0.1)


def _false_alarms(signal: tuple[float, ...], sensors: int, snapshots: int, seed: int) -> Estimate:
    drawn = experiments.eigenvalues(signal, sensors, snapshots, seed=seed)
    return Estimate.mean(experiments.counted(drawn, snapshots) > len(signal))


def false_alarms(reading: Reading) -> Verdict:
    """The text names no sources, so the number stands if it fits none or one clear source."""
    rate, allowance = reading.tree.args[0], last_digit(reading.tree)

    def given(*signal: float) -> Verdict:
        return monte_carlo(
            reading.tree,
            reading.scope,
            lambda seed: {rate: _false_alarms(signal, 3, 30, seed)},
            {"L": 3, "n": 30, "d": len(signal)},
            allowance=allowance,
        )

    verdicts = [given(), given(11.0)]
    if fitting := [verdict for verdict in verdicts if verdict.status != "refuted"]:
        return fitting[0]
    none, clear, faint = (_false_alarms(signal, 3, 30, 0) for signal in ((), (11.0,), (1.5,)))
    return replace(
        verdicts[0],
        evidence=f"At L = 3, n = 30 the false-alarm rate is {none} with no source, and {clear} "
        f"with one of eigenvalue 11. {verdicts[0].evidence} A source that is seldom found at all, "
        f"of eigenvalue 1.5, gives {faint}.",
        correction=rf"p_{{fa}} \approx {none.value:.3f} \text{{ with no source, }} "
        rf"{clear.value:.3f} \text{{ with one}}",
        consequence="Small: false alarms are more common than stated at this size, and still fall "
        "quickly as it grows.",
    )


def false_alarms_fall(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        return {
            read(f"p_{{{L}}}", reading.scope): _false_alarms((), L, 10 * L, seed) for L in (3, 6)
        }

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"d": 0})
    note = "p_L is the false-alarm rate with L sensors and 10 L snapshots."
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


def own_accuracy(reading: Reading) -> Verdict:
    """Take the median distance over the six figures and three miss rates for most cases."""
    cases = list(product(FIGURES, LEVELS))
    distances = {(figure, p): FIGURES[figure].distance_db(p) for figure, p in cases}
    sizes = np.array([abs(distance.value) for distance in distances.values()])
    error = float(np.median([distance.error for distance in distances.values()]))
    verdict = quoted(reading.tree.args[1], float(np.median(sizes)), error)
    if verdict.status != "supported":
        return verdict
    worst = sorted(cases, key=lambda case: -abs(distances[case].value))[:3]
    listed = ", ".join(f"{distances[case]} dB in Fig. {case[0]} at {case[1]}" for case in worst)
    return replace(
        verdict,
        evidence="D is the median horizontal distance from simulation, in dB, over Figs. 2 to 7 at "
        f"miss rates of {', '.join(map(str, LEVELS))}. {verdict.evidence}",
        caveat=f"{np.sum(sizes > 0.1)} of these {len(cases)} points are off by over 0.1 dB: "
        f"{listed}. The paper concedes Fig. 4. At a rate of 0.01 Fig. 2 is off by "
        f"{FIGURES[2].distance_db(0.01)} dB.",
    )


def earlier_accuracy(predictor: Predictor, sign: int) -> Judge:
    """Judge the range quoted for an earlier analysis, by its mean distance in Figs. 2 to 5."""

    def distances(seed: int) -> list[Estimate]:
        found = (FIGURES[figure].distance_db(0.5, predictor, seed=seed) for figure in range(2, 6))
        return [Estimate(sign * distance.value, distance.error) for distance in found]

    def judge(reading: Reading) -> Verdict:
        def simulate(seed: int) -> dict[Node, Estimate]:
            value, error = np.mean([(each.value, each.error) for each in distances(seed)], axis=0)
            return {read("D", reading.scope): Estimate(value, error)}

        tests = (
            monte_carlo(link, reading.scope, simulate, {"p": 0.5}) for link in links(reading.tree)
        )
        verdict = weakest(tests)
        note = (
            "Rebuilt from the paper's description, that analysis has distances in Figs. 2 to 5 "
            f"of {', '.join(map(str, distances(0)))} dB, and D is their mean."
        )
        return replace(verdict, evidence=f"{note} {verdict.evidence}")

    return judge


def _skewness(setting: experiments.Setting, seed: int) -> Estimate:
    """Of the difference of the two criteria, where half of the trials miss."""
    values = samplers.criterion(setting.draw(setting.snr_db(0.5), seed=seed), setting.snapshots)
    sources = len(setting.doas_deg)
    gap = values[:, sources - 1] - values[:, sources]
    z = (gap - gap.mean()) / gap.std()
    return Estimate.mean(z**3 - 3 * z)  # the second term allows for the estimated mean


def not_normal(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        return {read("S", reading.scope): _skewness(FIGURES[2], seed)}

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "n": 100, "p": 0.5})
    later = _skewness(replace(FIGURES[2], snapshots=1000), 0)
    note = (
        "S is the skewness of the difference of the criteria, which a normal law would make 0. "
        f"At n = 1000, where the paper finds that law adequate, it is {later}."
    )
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


def _gaussian_distance(figure: int, seed: int = 0) -> Estimate:
    return FIGURES[figure].distance_db(0.5, gaussian_miss_probability, seed=seed)


def mean_difference(reading: Reading) -> Verdict:
    def measured() -> tuple[str, str]:
        return (
            "It is the difference of the criteria at the population eigenvalues.",
            "As the paper says, it is not the mean of that difference, for it leaves out the "
            f"biases. At a miss rate of a half it is off by {_gaussian_distance(6)} dB in Fig. 6, "
            f"{_gaussian_distance(7)} dB in Fig. 7 and {_gaussian_distance(2)} dB in Fig. 2.",
        )

    difference = compare().difference
    derived = in_notation(difference.expr, reading.scope, x=r"\lambda_d / \sigma_n^2")
    verdict = equals(derived, reading.tree.args[1], reading.scope, difference.steps)
    return approximation(verdict, measured)


def depends_on_directions(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        return {read(f"D_{k}", reading.scope): _gaussian_distance(k, seed) for k in (6, 7)}

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 7, "n": 900, "p": 0.5})
    note = (
        "D is the distance in dB from simulation of the analysis built on (47), in Figs. 6 and 7."
    )
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


CLAIMS = (
    Claim(
        "47",
        r"\mu=n\log\bigg{(}\frac{\sigma_{n}^{2}}{\lambda_{d}}\bigg{[}1+\frac{1}{L-d+1}"
        r"\Big{(}\,\frac{\lambda_{d}}{\sigma_{n}^{2}}-1\Big{)}\bigg{]}^{L-d+1}\,\bigg{)}"
        r"+\;0.5\Big{(}2d-2L-1\Big{)}\log(n)",
        (*SIZES, r"\mu in R", r"\sigma_n > 0", r"\lambda_d > \sigma_n^2"),
        mean_difference,
    ),
    Claim("not-normal-for-small-n", "S>0", ("S in R",), not_normal),
    Claim("false-alarms-0.003", r"p_{fa}\simeq 0.003", ("p_{fa} > 0",), false_alarms),
    Claim("false-alarms-fall", "p_{6}<p_{3}/10", ("p_3 > 0", "p_6 > 0"), false_alarms_fall),
    Claim("accuracy-0.03-dB", r"D\simeq 0.03", ("D > 0",), own_accuracy),
    Claim(
        "reference-3-too-low",
        r"0.5\leq D\leq 2",
        ("D in R",),
        earlier_accuracy(unbiased_miss_probability, -1),
    ),
    Claim(
        "reference-8-too-high",
        r"0.5\leq D\leq 1",
        ("D in R",),
        earlier_accuracy(gaussian_miss_probability, 1),
    ),
    Claim(
        "reference-8-by-direction",
        "|D_{6}|<|D_{7}|",
        ("D_6 in R", "D_7 in R"),
        depends_on_directions,
    ),
)
