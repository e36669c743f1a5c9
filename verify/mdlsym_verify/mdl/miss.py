"""Section III-A: the statistics of the ratio, (31) to (34), (41) and (42), and their examples."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import n
from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.tree import Node
from mdlsym_derivations.mdl import miss
from mdlsym_verify.judging import (
    Estimate,
    Judge,
    approximation,
    compiled,
    definition,
    equals,
    in_notation,
    monte_carlo,
    quoted,
    read,
    weakest,
)
from mdlsym_verify.mdl import experiments
from mdlsym_verify.mdl.events import sizes
from mdlsym_verify.mdl.samplers import Floats

SIGNAL = sp.symbols("lambda_1 lambda_2", positive=True)
SETTINGS = {1: experiments.EXAMPLE, 2: experiments.FIGURES[2]}
LOW_SNR_DB = {1: -25, 2: -20}
EXAMPLE_EIGENVALUE = 1.5


def where(k: int) -> tuple[str, ...]:
    order = (r"\lambda_1 > \lambda_2", r"\lambda_2 > \sigma^2") if k == 2 else ()
    return (*sizes(k), r"\sigma > 0", r"\lambda_1 > \sigma^2", *order, f"l_{k} > 0", f"a_{k} > 0")


@cache
def _derived(derive: Callable[..., Derivation], k: int) -> Derivation:
    return derive(SIGNAL[:k])


def _value(derive: Callable[..., Derivation], signal: tuple[float, ...]) -> float:
    """Evaluate a derived moment at L = 10, n = 100 and unit noise power."""
    point = {miss.L: 10, n: 100, miss.sigma: 1, **dict(zip(SIGNAL, signal, strict=False))}
    return float(_derived(derive, len(signal)).expr.subs(point))


def _is(derive: Callable[..., Derivation], k: int, printed: Node, reading: Reading) -> Verdict:
    derived = _derived(derive, k)
    return equals(derived.tree, printed, reading.scope, derived.steps)


def _measured(
    derive: Callable[..., Derivation], statistic: Callable[[Floats], Estimate], k: int, name: str
) -> tuple[str, str]:
    """Compare a moment with simulation where half of the trials miss, and far below."""
    setting = SETTINGS[k]
    near, far = (
        f"{name} {_value(derive, setting.signal(snr)):.4g} against a simulated "
        f"{statistic(setting.draw(snr))}, for a weakest eigenvalue of {setting.signal(snr)[-1]:.3f}"
        for snr in (setting.snr_db(0.5), LOW_SNR_DB[k])
    )
    return (
        f"At L = 10, n = 100, where half of the trials miss, it gives {near}.",
        f"It fails near its pole, where the weakest eigenvalue meets the noise power: {far}.",
    )


def weakest_eigenvalue(k: int) -> Judge:
    def measured() -> tuple[str, str]:
        mean, caveat = _measured(
            miss.weakest_mean, lambda l: Estimate.mean(l[:, k - 1]), k, "a mean of"
        )
        setting = SETTINGS[k]
        snr = setting.snr_db(0.5)
        variance = _value(miss.weakest_variance, setting.signal(snr))
        simulated = Estimate.variance(setting.draw(snr)[:, k - 1])
        error = f"{mean} The variance is {variance:.3g} against {simulated}."
        return error, caveat + " Two equal signal eigenvalues are a pole too." * (k > 1)

    def judge(reading: Reading) -> Verdict:
        moments = zip(
            (miss.weakest_mean, miss.weakest_variance), reading.tree.args[1].args, strict=True
        )
        parts = (_is(derive, k, printed, reading) for derive, printed in moments)
        return approximation(weakest(parts), measured)

    return judge


def noise_mean(k: int) -> Judge:
    def measured() -> tuple[str, str]:
        return _measured(miss.noise_mean, lambda l: Estimate.mean(l[:, k:].mean(1)), k, "a mean of")

    return lambda reading: approximation(
        _is(miss.noise_mean, k, reading.tree.args[1], reading), measured
    )


@cache
def _gaussian_tail() -> Derivation:
    mean, deviation = sp.symbols("mu_x sigma_x", positive=True)
    return miss.below_threshold(mean, deviation, miss.T_x)


def miss_probability(reading: Reading) -> Verdict:
    def measured() -> tuple[str, str]:
        setting = SETTINGS[1]
        half, small, low = (
            f"{setting.predicted(snr):.2g} against a simulated {setting.simulated(snr)}"
            for snr in (setting.snr_db(0.5), setting.snr_db(0.01), LOW_SNR_DB[1])
        )
        return (
            f"With (31) and (32), at L = 10, n = 100, it gives {half}, and {small}.",
            f"It is not monotone in the SNR: at {LOW_SNR_DB[1]} dB it gives {low}. Use it only "
            "where the weakest eigenvalue is well above the noise power.",
        )

    derived = in_notation(_gaussian_tail().expr, reading.scope, T_x="T_{1x}")
    verdict = equals(derived, reading.tree.args[1], reading.scope, _gaussian_tail().steps)
    return approximation(verdict, measured)


def example(derive: Callable[..., Derivation], then: Callable[[Any], Any], name: str) -> Judge:
    """Judge a number of the example after (31), which the text computes from that equation."""

    def judge(reading: Reading) -> Verdict:
        signal = (EXAMPLE_EIGENVALUE,)
        verdict = quoted(reading.tree.args[1], then(_value(derive, signal)))
        l = experiments.eigenvalues(signal, 10, 100)[:, 0]
        simulated = then(l.mean() if derive is miss.weakest_mean else l.var())
        verdict = replace(
            verdict,
            evidence=f"By (31), at L = 10, n = 100 and an eigenvalue of {EXAMPLE_EIGENVALUE}: "
            f"{verdict.evidence} Simulation gives {simulated:.3g}.",
            steps=_derived(derive, 1).steps,
        )
        if verdict.status != "refuted":
            reached = quoted(reading.tree.args[1], simulated).status != "refuted"
            caveat = (
                f"So close to the noise (31) is not accurate: simulation gives {simulated:.3g}."
            )
            return replace(verdict, caveat="" if reached else caveat)
        critical = SETTINGS[1].signal(SETTINGS[1].snr_db(0.5))
        return replace(
            verdict,
            witness={"L": sp.S(10), "n": sp.S(100), "lambda_1": sp.Rational(EXAMPLE_EIGENVALUE)},
            correction=f"{name} = {verdict.correction}",
            consequence="The example overstates the bias, which still matters: half of the trials "
            f"miss at an eigenvalue of {critical[0]:.2f}, where (31) gives a mean of "
            f"{_value(miss.weakest_mean, critical):.2f}.",
        )

    return judge


def _critical(seed: int) -> tuple[Floats, Floats]:
    """Draw l_1 and a_1 for the example's sizes, where half of the trials miss."""
    l = SETTINGS[1].draw(SETTINGS[1].snr_db(0.5), seed=seed)
    return l[:, 0], l[:, 1:].mean(axis=1)


def noise_bias(reading: Reading) -> Verdict:
    sigma, mean = 2.0, {read("E(a_1)", reading.scope): read("a_1", reading.scope)}
    printed = compiled(build.substitute(reading.tree.args[0], mean), reading.scope)
    bias = Estimate.mean(printed(a_1=sigma**2 * _critical(0)[1], sigma=sigma))
    verdict = quoted(reading.tree.args[1], bias.value, 5 * bias.error)
    note = "Simulated at L = 10, n = 100, where half of the trials miss."
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


def small_variance(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        names = (read(rf"\textrm{{Var}}({name})", reading.scope) for name in ("l_1", "a_1"))
        return dict(zip(names, map(Estimate.variance, _critical(seed)), strict=True))

    point = {"L": 10, "n": 100, "lambda_1": SETTINGS[1].signal(SETTINGS[1].snr_db(0.5))[0]}
    verdict = monte_carlo(reading.tree, reading.scope, simulate, point)
    if verdict.status != "supported":
        return verdict
    few = experiments.Setting(3, 900, (0,))
    snr_db = few.snr_db(0.01)
    l = few.draw(snr_db)
    return replace(
        verdict,
        caveat="It needs many sensors, and more snapshots do not help. At L = 3, n = 900 the ratio "
        f"of the variances is {l[:, 1:].mean(axis=1).var() / l[:, 0].var():.2f}, and where (33) "
        f"gives 0.01 the miss rate is {few.simulated(snr_db)}.",
    )


SAMPLE = ("X in C^{L x n}", r"\hat{R} := n^{-1} X X^H")

CLAIMS = (
    Claim(
        "31",
        r"l_{1}\sim\;\mathcal{N}\bigg{(}\lambda_{1}+\frac{(L-1)\lambda_{1}\sigma^{2}}"
        r"{n(\lambda_{1}-\sigma^{2})}\;\,,\;\frac{\lambda_{1}^{2}}{n}\bigg{)}",
        where(1),
        weakest_eigenvalue(1),
    ),
    Claim(
        "32",
        r"H_{1}\quad:\quad a_{1}\simeq\;\sigma^{2}"
        r"-\frac{\sigma^{2}\lambda_{1}}{n(\lambda_{1}-\sigma^{2})}",
        where(1),
        noise_mean(1),
    ),
    Claim(
        "33",
        r"p_{m1}=1-Q\bigg{(}\frac{T_{1x}-\mu_{x}}{\sigma_{x}}\bigg{)}",
        ("p_{m1} > 0", "T_{1x} > 1", r"\mu_x > 0", r"\sigma_x > 0"),
        miss_probability,
    ),
    Claim(
        "34",
        r"Q(t)=\int_{t}^{\infty}\frac{1}{\sqrt{2\pi}}e^{-\frac{u^{2}}{2}}du.",
        ("t in R",),
        definition("the Gaussian tail"),
    ),
    Claim(
        "41",
        r"l_{2}\sim\;\mathcal{N}\bigg{(}\lambda_{2}+\frac{(L-2)\lambda_{2}\sigma^{2}}"
        r"{n(\lambda_{2}-\sigma^{2})}-\frac{\lambda_{1}\lambda_{2}}{n(\lambda_{1}-\lambda_{2})}"
        r"\;\,,\;\frac{\lambda_{2}^{2}}{n}\bigg{)}",
        where(2),
        weakest_eigenvalue(2),
    ),
    Claim(
        "42",
        r"H_{2}\quad:\quad E(a_{2})=\;\sigma^{2}"
        r"-\frac{\sigma^{2}\lambda_{1}}{n(\lambda_{1}-\sigma^{2})}"
        r"-\frac{\sigma^{2}\lambda_{2}}{n(\lambda_{2}-\sigma^{2})}",
        where(2),
        noise_mean(2),
    ),
    Claim(
        "example-mean-2.2",
        "E(l_{1})=2.2",
        where(1),
        example(miss.weakest_mean, float, "E(l_1)"),
    ),
    Claim(
        "example-bias-0.7",
        r"E(l_{1})-\lambda_{1}=0.7",
        where(1),
        example(miss.weakest_mean, lambda mean: mean - EXAMPLE_EIGENVALUE, r"E(l_1) - \lambda_1"),
    ),
    Claim(
        "example-std-0.15",
        r"\textrm{Std}(l_{1})=0.15",
        where(1),
        example(miss.weakest_variance, lambda variance: variance**0.5, r"\mathrm{Std}(l_1)"),
    ),
    Claim(
        "null-mean",
        r"\frac{1}{L}E(\textrm{Tr}(\hat{\boldsymbol{R}}))=\sigma^{2}",
        (*SAMPLE, r"\sigma > 0", r"X ~ CN(0, \sigma^2 I)"),
    ),
    Claim(
        "unbiased-trace",
        r"E(\textrm{Tr}(\hat{\boldsymbol{R}}))=\textrm{Tr}(\boldsymbol{R})",
        (*SAMPLE, "R in C^{L x L} hermitian positive definite", "X ~ CN(0, R)"),
    ),
    Claim("noise-bias-2%", r"1-E(a_{1})/\sigma^{2}\simeq 0.02", where(1), noise_bias),
    Claim(
        "small-noise-variance",
        r"\textrm{Var}(a_{1})<\textrm{Var}(l_{1})/10",
        where(1),
        small_variance,
    ),
)
