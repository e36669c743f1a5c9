"""Section IV: what the paper says of its simulations, of earlier analyses, and of false alarms."""

from dataclasses import replace
from itertools import product

import numpy as np

from mdlsym.claims import Reading, Verdict
from mdlsym_derivations.mdl.criterion import compare
from mdlsym_verify.judging import (
    HARMLESS,
    LIMITING,
    MINOR,
    Judge,
    Judges,
    against,
    in_notation,
    prefaced,
    qualified,
    stands,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.earlier import gaussian_miss_probability, unbiased_miss_probability
from mdlsym_verify.mdl.events import GENERAL
from mdlsym_verify.mdl.experiments import FIGURES, Predictor
from mdlsym_verify.simulating import Estimate, last_digit, monte_carlo, quoted

LEVELS = (0.9, 0.5, 0.1)
SCENARIOS = {
    "with no source": (),
    "with a faint source, of eigenvalue 1.5": (1.5,),
    "with a clear source, of eigenvalue 11": (11.0,),
}


def _false_alarms(signal: tuple[float, ...], sensors: int, snapshots: int, seed: int) -> Estimate:
    drawn = experiments.eigenvalues(signal, sensors, snapshots, seed=seed)
    return Estimate.mean(experiments.counted(drawn, snapshots) > len(signal))


def false_alarms(reading: Reading) -> Verdict:
    """The text names no sources, so the number stands if it fits one scenario."""

    def given(signal: tuple[float, ...]) -> Verdict:
        return monte_carlo(
            reading,
            lambda seed: {"p_{fa}": _false_alarms(signal, 3, 30, seed)},
            {"L": 3, "n": 30, "d": len(signal)},
            last_digit(reading.tree),
        )

    verdicts = {name: given(signal) for name, signal in SCENARIOS.items()}
    name = max(verdicts, key=lambda name: stands(verdicts[name]))
    rates = (f"{_false_alarms(signal, 3, 30, 0)} {name}" for name, signal in SCENARIOS.items())
    caveat = "It holds in some scenarios only, and the paper names none."
    caveat += f" The rate is {'; '.join(rates)}."
    return qualified(
        prefaced(f"It is simulated {name}.", verdicts[name]),
        MINOR,
        lambda: caveat * (not all(map(stands, verdicts.values()))),
        "False alarms can be more common than stated at this size, and still fall as it grows.",
    )


def false_alarms_fall(reading: Reading) -> Verdict:
    return monte_carlo(
        reading,
        lambda seed: {f"p_{L}": _false_alarms((), L, 10 * L, seed) for L in (3, 6)},
        {"d": 0},
    )


def own_accuracy(reading: Reading) -> Verdict:
    """Take the median distance over the six figures and three miss rates for most cases."""
    cases = list(product(FIGURES, LEVELS))
    distances = {(figure, p): FIGURES[figure].distance_db(p) for figure, p in cases}
    sizes = np.array([abs(distance.value) for distance in distances.values()])

    def caveat() -> str:
        worst = sorted(cases, key=lambda case: -abs(distances[case].value))[:3]
        listed = ", ".join(f"{distances[case]} dB in Fig. {case[0]} at {case[1]}" for case in worst)
        return (
            f"It is off by over 0.1 dB at {np.sum(sizes > 0.1)} of {len(cases)} points. The worst"
            f" are {listed}; the paper concedes Fig. 4. At a rate of 0.01 Fig. 2 is off by"
            f" {FIGURES[2].distance_db(0.01)} dB."
        )

    error = np.median([distance.error for distance in distances.values()]) / len(cases) ** 0.5
    verdict = quoted(reading, {"D": Estimate(float(np.median(sizes)), error)}, {"sigma": 1})
    text = (
        "$D$ is the median horizontal distance from simulation, in dB, over Figs. 2 to 7 at miss"
        f" rates of {', '.join(map(str, LEVELS))}."
    )
    return qualified(prefaced(text, verdict), LIMITING - 0.1, caveat)


def earlier_accuracy(predictor: Predictor, sign: int) -> Judge:
    """Judge the range quoted for an earlier analysis, by its mean distance in Figs. 2 to 5."""

    def distances(seed: int) -> list[Estimate]:
        found = (FIGURES[figure].distance_db(0.5, predictor, seed=seed) for figure in range(2, 6))
        return [Estimate(sign * distance.value, distance.error) for distance in found]

    def simulate(seed: int) -> dict[str, Estimate]:
        return {"D": Estimate(*np.mean([(x.value, x.error) for x in distances(seed)], axis=0))}

    def judge(reading: Reading) -> Verdict:
        text = (
            "Rebuilt from the paper's description, that analysis has distances in Figs. 2 to 5 of"
            f" {', '.join(map(str, distances(0)))} dB, and $D$ is their mean."
        )
        return prefaced(text, monte_carlo(reading, simulate, {"p": 0.5}))

    return judge


def _skewness(setting: experiments.Experiment, seed: int = 0) -> Estimate:
    """Of the difference of the two criteria, where half of the trials miss."""
    values = samplers.criterion(setting.draw(setting.snr_db(0.5), seed=seed), setting.snapshots)
    sources = len(setting.doas_deg)
    gap = values[:, sources - 1] - values[:, sources]
    z = (gap - gap.mean()) / gap.std()
    return Estimate.mean(z**3 - 3 * z)  # the second term allows for the estimated mean


def not_normal(reading: Reading) -> Verdict:
    point = {"L": 10, "n": 100, "p": 0.5}
    verdict = monte_carlo(reading, lambda seed: {"S": _skewness(FIGURES[2], seed)}, point)
    later = _skewness(replace(FIGURES[2], snapshots=1000))
    note = f"At $n = 1000$, where the paper finds a normal law adequate, it is {later}."
    return replace(verdict, evidence=f"{verdict.evidence} {note}")


def _gaussian_distance(figure: int, seed: int = 0) -> Estimate:
    return FIGURES[figure].distance_db(0.5, gaussian_miss_probability, seed=seed)


def mean_difference(reading: Reading) -> Verdict:
    def caveat() -> str:
        return (
            "As the paper says, it leaves the biases out of the mean. At a miss rate of a half it"
            f" is off by {_gaussian_distance(6)} dB in Fig. 6, {_gaussian_distance(7)} dB in Fig. 7"
            f" and {_gaussian_distance(2)} dB in Fig. 2."
        )

    difference = compare().difference
    value = in_notation(difference.expr, reading.scope, x=r"\lambda_d / \sigma_n^2")
    text = (
        "It is tested with the derived difference of the criteria, at the population eigenvalues."
    )
    verdict = prefaced(text, against(reading, {r"\mu": value}, difference.steps))
    return qualified(verdict, HARMLESS, caveat, "Harmless: the paper quotes it to make that point.")


def depends_on_directions(reading: Reading) -> Verdict:
    return monte_carlo(
        reading,
        lambda seed: {f"D_{k}": _gaussian_distance(k, seed) for k in (6, 7)},
        {"L": 7, "n": 900, "p": 0.5},
    )


JUDGES: Judges = {
    "false-alarms-0.003": (("p_{fa} > 0",), false_alarms),
    "false-alarms-fall": (("p_3, p_6 > 0",), false_alarms_fall),
    "reference-3-too-low": (("D in R",), earlier_accuracy(unbiased_miss_probability, -1)),
    "reference-8-too-high": (("D in R",), earlier_accuracy(gaussian_miss_probability, 1)),
    "accuracy-0.03-dB": (("D > 0",), own_accuracy),
    "47": ((*GENERAL, r"\mu in R", r"\sigma_n > 0", r"\lambda_d > \sigma_n^2"), mean_difference),
    "not-normal-for-small-n": (("S in R",), not_normal),
    "reference-8-by-direction": (("D_6, D_7 in R",), depends_on_directions),
}
