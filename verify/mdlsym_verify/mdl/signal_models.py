"""Section III-B: deterministic against stochastic signals, (43) to (46)."""

from dataclasses import replace

import sympy as sp

from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, contains
from mdlsym_derivations.mdl import low_snr
from mdlsym_verify.judging import (
    LIMITING,
    MINOR,
    Judge,
    Judges,
    against,
    by_name,
    defining,
    in_notation,
    links,
    prefaced,
    qualified,
    read,
    stands,
    weakest,
)
from mdlsym_verify.mdl import noise
from mdlsym_verify.mdl.experiments import FIGURES
from mdlsym_verify.simulating import Estimate, monte_carlo

_MEAN = r"E(l_{d\,\textrm{det}})"


def mean_near_noise(reading: Reading) -> Verdict:
    """The sum runs over the noise eigenvalues too, so it is tested on a spectrum that has one."""
    scope, bias = reading.scope, low_snr.bias_near_noise("deterministic")
    mean = rf"\lambda_{{d}}+\sum_{{i\neq d}} {to_latex(bias.tree)}"
    spectrum = read(r"\begin{bmatrix} 4 \sigma^2 \\ 2 \sigma^2 \\ \sigma^2 \end{bmatrix}", scope)
    numbers = {build.symbol("L"): build.number(3), build.symbol("d"): build.TWO}
    tree = build.substitute(
        build.substitute(reading.tree, {read(_MEAN, scope): read(mean, scope)}), numbers
    )
    table = {build.symbol("lambda", build.number(3)): spectrum}
    verdict = against(replace(reading, tree=tree), table, bias.steps)
    if stands(verdict):
        return replace(prefaced("These terms lead near the noise.", verdict), status="supported")
    printed = build.substitute(tree.args[1], table)
    if contains(printed, "expectation") or not to_sympy(printed, scope).doit().has(sp.zoo):
        return verdict
    same = sp.cancel(bias.expr - low_snr.bias_near_noise("stochastic").expr) == 0
    return Verdict(
        "refuted",
        "It divides by zero. The sum runs over the noise eigenvalues, of which there is always one,"
        r" and each has $\lambda_i = \sigma^2$.",
        witness={"sigma": sp.S.One, "lambda": sp.Matrix([4, 2, 1]), "d": sp.S(2)},
        correction=rf"{_MEAN}\simeq{mean}",
        consequence="The conclusion stands: (10) has the same leading term."
        if same
        else "(10) has another leading term.",
        steps=bias.steps,
        weight=MINOR,
    )


def edge(reading: Reading) -> Verdict:
    def caveat() -> str:
        critical = FIGURES[2].signal(FIGURES[2].snr_db(0.5))[-1]
        return (
            r"The edge holds up the sample eigenvalue $l_d$, and not $\lambda_d$, which falls to"
            rf" $\sigma^2$. In Fig. 2 half of the trials miss at $\lambda_d = {critical:.2f}$, and"
            f" the edge is at {float(by_name(low_snr.EDGE, {'sigma': 1, 'L': 10, 'n': 100})):.2f}."
        )

    verdict = noise.at_the_edge(r"\lambda_d", noise.centre, power=4)(reading)
    text = r"It assumes that $\lambda_d$ is at the upper edge of the noise eigenvalues."
    return qualified(prefaced(text, verdict), MINOR, caveat)


def variance(model: str) -> Judge:
    """Judge a chain from the variance to its expansion, whose sides must agree to first order."""
    exact, linear = low_snr.variance, low_snr.variance_at_edge

    def shortfall(L: int, n: int) -> str:
        ratio = linear(model).expr / exact(model).expr.subs(low_snr.lambda_d, low_snr.EDGE)
        return f"{1 - float(by_name(ratio, {'sigma': 1, 'L': L, 'n': n})):.0%}"

    def caveat() -> str:
        return (
            f"It needs far fewer sensors than snapshots. It is {shortfall(10, 900)} low at the"
            f" sizes of Fig. 3, {shortfall(10, 100)} at those of Fig. 2 and {shortfall(32, 64)} at"
            " those of Fig. 4."
        )

    def judge(reading: Reading) -> Verdict:
        scope = reading.scope
        own = {symbol.name: symbol for symbol in (low_snr.lambda_d, *low_snr.EDGE.free_symbols)}
        name = read(rf"\textrm{{Var}}_{{\textrm{{{model[:3]}}}}}(l_d)", scope)

        def expanded(side: Node) -> Node:
            return from_sympy(low_snr.at_edge(by_name(to_sympy(side, scope), own)))[0]

        def test(link: Node) -> Verdict:
            link = build.substitute(link, {name: exact(model).tree})
            if link.op == "approx" and not contains(link, "variance"):
                link = build.rebuild(link, expanded)
            table = {r"\lambda_d": in_notation(low_snr.EDGE, scope)} if link.op != "eq" else {}
            return against(replace(reading, tree=link), table, linear(model).steps)

        if stands(verdict := weakest(map(test, links(reading.tree)))):
            evidence = (
                r"It is the derived variance, and its expansion to first order in $\sqrt{L/n}$."
            )
            verdict = replace(verdict, status="supported", evidence=evidence)
        return qualified(verdict, MINOR, caveat)

    return judge


def _gap(figure: int, level: float, seed: int = 0) -> Estimate:
    """Return how much more SNR stochastic signals need than deterministic ones, in dB."""
    first, second = (
        FIGURES[figure].distance_db(level, model=model, seed=seed)
        for model in ("deterministic", "stochastic")
    )
    return Estimate(first.value - second.value, first.error + second.error)


def equal_performance(reading: Reading) -> Verdict:
    """Test the two miss rates in Fig. 2 where they are near a half, allowing 0.05."""
    setting = FIGURES[2]
    snr_db, tail = setting.snr_db(0.5), setting.snr_db(0.01)

    def simulate(seed: int) -> dict[str, Estimate]:
        return {
            rf"p_{{\textrm{{{model[:3]}}}}}": setting.simulated(snr_db, model, seed)
            for model in ("deterministic", "stochastic")
        }

    def caveat() -> str:
        return (
            f"It holds only near a miss rate of a half. In Fig. 2 the curves are {_gap(2, 0.5)} dB"
            f" apart there, but {_gap(2, 0.1)} dB at 0.1. Where stochastic signals are missed at a"
            f" rate of {setting.simulated(tail)}, deterministic ones are at"
            f" {setting.simulated(tail, 'deterministic')}."
        )

    verdict = monte_carlo(reading, simulate, {"L": 10, "n": 100, "SNR": snr_db}, 0.05)
    effect = (
        "One of the paper's two conclusions fails in the tail: a prediction for stochastic signals"
        " is pessimistic for deterministic ones."
    )
    return qualified(verdict, LIMITING + 0.1, caveat, effect)


def gap_closes(reading: Reading) -> Verdict:
    return monte_carlo(
        reading, lambda seed: {f"D_{k}": _gap(k, 0.1, seed) for k in (2, 3)}, {"L": 10, "p": 0.1}
    )


_SIZES = ("L in Z", "L >= 2", "n in Z", "n >= L", r"\sigma > 0")
_WEAKEST = (*_SIZES, r"\lambda_d > \sigma^2", "l_d > 0")

JUDGES: Judges = {
    "43": ((*_SIZES, r"\lambda in R^L", "d in Z", r"l_{d\textrm{det}} > 0"), mean_near_noise),
    "44": (_WEAKEST, defining(edge)),
    "45": (_WEAKEST, variance("stochastic")),
    "46": (_WEAKEST, variance("deterministic")),
    "equal-performance": ((r"p_{\textrm{det}}, p_{\textrm{sto}} > 0",), equal_performance),
    "models-converge": (("D_2, D_3 in R",), gap_closes),
}
