"""Section III-A: the statistics of the ratio, (31) to (33), (41) and (42), and their examples."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.claims import Reading, Verdict
from mdlsym.mdl.threshold import threshold
from mdlsym_derivations.mdl import miss
from mdlsym_verify.judging import (
    LIMITING,
    MINOR,
    MISLEADING,
    Judge,
    Judges,
    against,
    approximation,
    by_name,
    in_notation,
    links,
    prefaced,
    qualified,
    stands,
)
from mdlsym_verify.mdl import experiments
from mdlsym_verify.mdl.events import sizes
from mdlsym_verify.mdl.samplers import Floats
from mdlsym_verify.simulating import Estimate, monte_carlo, quoted, together

Derive = Callable[..., Derivation]

SIGNAL = sp.symbols("lambda_1 lambda_2", positive=True)
SETTINGS = {1: experiments.EXAMPLE, 2: experiments.FIGURES[2]}
LOW_SNR_DB = {1: -25, 2: -20}
EXAMPLE = (1.5,)

_STATISTICS: dict[Derive, Callable[[Floats, int], Estimate]] = {
    miss.weakest_mean: lambda l, k: Estimate.mean(l[:, k - 1]),
    miss.weakest_variance: lambda l, k: Estimate.variance(l[:, k - 1]),
    miss.noise_mean: lambda l, k: Estimate.mean(l[:, k:].mean(axis=1)),
}


def _where(k: int) -> tuple[str, ...]:
    order = (r"\lambda_1 > \lambda_2", r"\lambda_2 > \sigma^2") if k == 2 else ()
    return (*sizes(k), r"\sigma > 0", r"\lambda_1 > \sigma^2", *order, f"l_{k} > 0", f"a_{k} > 0")


@cache
def _derived(derive: Derive, k: int) -> Derivation:
    return derive(SIGNAL[:k])


def _point(signal: tuple[float, ...]) -> dict[str, float]:
    return {"L": 10, "n": 100, "sigma": 1, **{f"lambda_{k}": x for k, x in enumerate(signal, 1)}}


def _value(derive: Derive, signal: tuple[float, ...], **other: float) -> float:
    return float(by_name(_derived(derive, len(signal)).expr, _point(signal) | other))


def _critical(k: int) -> tuple[float, ...]:
    """Return the signal eigenvalues at which half of the trials miss."""
    return SETTINGS[k].signal(SETTINGS[k].snr_db(0.5))


def _simulated(derive: Derive, signal: tuple[float, ...], seed: int = 0) -> Estimate:
    return _STATISTICS[derive](experiments.eigenvalues(signal, 10, 100, seed=seed), len(signal))


def moments(k: int, quantities: dict[str, Derive]) -> Judge:
    """Judge moments to order 1/n. Simulation may differ by a quarter of the term of that order."""

    def test(reading: Reading, name: str, derive: Derive) -> Verdict:
        signal = _critical(k)
        term = abs(_value(derive, signal) - _value(derive, signal, n=1e30))
        return monte_carlo(
            reading, lambda seed: {name: _simulated(derive, signal, seed)}, _point(signal), term / 4
        )

    def caveat() -> str:
        signal, (mean, *_) = SETTINGS[k].signal(LOW_SNR_DB[k]), quantities.values()
        return (
            "It fails near its pole, where the weakest eigenvalue meets the noise power. At"
            rf" $\lambda_{k} = {signal[-1]:.3f}$ it gives a mean of {_value(mean, signal):.4g}"
            f" against a simulated {_simulated(mean, signal)}."
        ) + " Two equal signal eigenvalues are a pole too." * (len(quantities) == k == 2)

    def judge(reading: Reading) -> Verdict:
        terms = against(reading, {name: _derived(each, k) for name, each in quantities.items()})
        parts = zip(links(reading.tree), quantities.items(), strict=True)
        verdict = approximation(
            terms, lambda: together([test(replace(reading, tree=link), *q) for link, q in parts])
        )
        effect = "This is why the miss probability (33) collapses at low SNR."
        return qualified(verdict, (MISLEADING + LIMITING) / 2, caveat, effect)

    return judge


def miss_probability(reading: Reading) -> Verdict:
    setting = SETTINGS[1]
    mean, deviation = sp.symbols("mu_x sigma_x", positive=True)
    tail = miss.below_threshold(mean, deviation, miss.T_x)
    value = in_notation(tail.expr, reading.scope, T_x="T_{1x}")

    def test(level: float) -> Verdict:
        """The paper speaks of distances in dB. A tenth of a dB moves the rate by the allowance."""
        snr = setting.snr_db(level)
        noise, centre, variance = (
            _value(derive, setting.signal(snr))
            for derive in (miss.noise_mean, miss.weakest_mean, miss.weakest_variance)
        )
        point = {"T_1x": float(threshold(10, 100)), "mu_x": centre / noise}
        point["sigma_x"] = variance**0.5 / noise
        allowance = setting.predicted(snr - 0.1) - level
        return monte_carlo(
            reading, lambda seed: {"p_{m1}": setting.simulated(snr, seed=seed)}, point, allowance
        )

    def caveat() -> str:
        snr = LOW_SNR_DB[1]
        return (
            f"At low SNR it gives {setting.predicted(snr):.1g} where MDL misses at a rate of"
            f" {setting.simulated(snr)}. That is with (31) and (32), at {snr} dB, $L = 10$ and"
            " $n = 100$: their pole makes it fall again as the source fades."
        )

    verdict = approximation(
        against(reading, {"p_{m1}": value}, tail.steps), lambda: together([test(0.5), test(0.01)])
    )
    effect = (
        "The paper's main result calls an undetectable source easy to detect. Use it only where the"
        " weakest eigenvalue is well above the noise power."
    )
    return qualified(verdict, MISLEADING, caveat, effect)


def example_mean(reading: Reading) -> Verdict:
    """Judge the mean in the example after (31), which the text computes from that equation."""
    mean = _value(miss.weakest_mean, EXAMPLE)
    verdict = quoted(reading, {"E(l_1)": Estimate(mean)}, _point(EXAMPLE))
    verdict = replace(verdict, steps=_derived(miss.weakest_mean, 1).steps)
    if verdict.status != "refuted":
        return verdict
    text = (
        f"By (31) the mean is {mean:.2f} and the bias {mean - EXAMPLE[0]:.2f}. Simulation gives a"
        f" mean of {_simulated(miss.weakest_mean, EXAMPLE)}."
    )
    return replace(
        prefaced(text, verdict),
        correction=rf"E(l_{{1}})={mean:.2f}, \qquad"
        rf" E(l_{{1}})-\lambda_{{1}}={mean - EXAMPLE[0]:.2f}",
        consequence="One slip gives both numbers. The example overstates the bias, which still"
        f" matters: half of the trials miss at an eigenvalue of {_critical(1)[0]:.2f}, where (31)"
        f" gives a mean of {_value(miss.weakest_mean, _critical(1)):.2f}.",
        weight=MINOR,
    )


def example_deviation(reading: Reading) -> Verdict:
    name, simulated = r"\mathrm{Var}(l_1)", _simulated(miss.weakest_variance, EXAMPLE)
    variance = Estimate(_value(miss.weakest_variance, EXAMPLE))
    verdict = prefaced("By (31):", quoted(reading, {name: variance}, _point(EXAMPLE)))
    caveat = (
        f"So close to the noise (31) is not accurate: simulation gives {simulated.value**0.5:.3g}."
    )
    reached = stands(quoted(reading, {name: simulated}, _point(EXAMPLE)))
    return qualified(verdict, MINOR, lambda: "" if reached else caveat)


def noise_bias(reading: Reading) -> Verdict:
    power, mean = 4, _simulated(miss.noise_mean, _critical(1))
    values = {"E(a_1)": Estimate(power * mean.value, power * mean.error)}
    point = _point((power * _critical(1)[0],)) | {"sigma": power**0.5}
    return prefaced(
        "It is simulated where half of the trials miss.", quoted(reading, values, point)
    )


def small_variance(reading: Reading) -> Verdict:
    def variances(l: Floats) -> dict[str, Estimate]:
        return {
            r"\mathrm{Var}(l_1)": Estimate.variance(l[:, 0]),
            r"\mathrm{Var}(a_1)": Estimate.variance(l[:, 1:].mean(axis=1)),
        }

    def caveat() -> str:
        few = experiments.Experiment(3, 900, (0,))
        snr = few.snr_db(0.01)
        source, noise = variances(few.draw(snr)).values()
        return (
            "It needs many sensors, and more snapshots do not help. At $L = 3$, $n = 900$ the ratio"
            f" of the variances is {noise.value / source.value:.2f}, and where (33) gives 0.01 the"
            f" miss rate is {few.simulated(snr)}."
        )

    signal = _critical(1)
    verdict = monte_carlo(
        reading,
        lambda seed: variances(experiments.eigenvalues(signal, 10, 100, seed=seed)),
        _point(signal),
    )
    return qualified(verdict, LIMITING, caveat, "For a small array (33) predicts too few misses.")


def _law(k: int) -> dict[str, Derive]:
    return {f"E(l_{k})": miss.weakest_mean, rf"\mathrm{{Var}}(l_{k})": miss.weakest_variance}


JUDGES: Judges = {
    "31": (_where(1), moments(1, _law(1))),
    "example-mean-2.2": (_where(1), example_mean),
    "example-std-0.15": (_where(1), example_deviation),
    "noise-bias-0.02": (_where(1), noise_bias),
    "small-noise-variance": (_where(1), small_variance),
    "32": (_where(1), moments(1, {"a_1": miss.noise_mean})),
    "33": (("p_{m1} > 0", "T_{1x} > 1", r"\mu_x > 0", r"\sigma_x > 0"), miss_probability),
    "41": (_where(2), moments(2, _law(2))),
    "42": (_where(2), moments(2, {"E(a_2)": miss.noise_mean})),
}
