"""Section III-B: deterministic against stochastic signals, (43) to (46)."""

from dataclasses import replace

import sympy as sp

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node
from mdlsym_derivations.mdl import low_snr
from mdlsym_verify.judging import (
    Estimate,
    Judge,
    approximation,
    equals,
    links,
    monte_carlo,
    read,
    rewrite,
    weakest,
)
from mdlsym_verify.mdl import noise
from mdlsym_verify.mdl.experiments import FIGURES

WHERE = ("L in Z", "L >= 2", "n in Z", "n >= L", r"\sigma > 0", r"\lambda_d > \sigma^2", "l_d > 0")
RATES = (r"p_{\textrm{det}} > 0", r"p_{\textrm{sto}} > 0")


def mean_near_noise(reading: Reading) -> Verdict:
    """The sum runs over the noise eigenvalues too, so its terms must be finite there."""
    derived = low_snr.bias_near_noise("deterministic")

    def one_term(node: Node) -> Node | None:
        if node.op == "sum":
            return rewrite(node.args[0].args[0], one_term)
        return build.symbol(f"lambda_{node.args[1]}") if node.op == "entry" else None

    printed = rewrite(reading.tree.args[1], one_term)
    point = {"sigma": sp.S.One, "lambda_d": sp.S(2), "lambda_i": sp.S.One, "n": sp.S(100)}
    expr = to_sympy(printed, derived.scope)
    if not expr.subs({s: point[s.name] for s in expr.free_symbols}).has(sp.zoo, sp.nan):
        mean = build.add(build.symbol("lambda_d"), derived.tree)
        verdict = equals(mean, printed, derived.scope, derived.steps)
        return approximation(verdict, lambda: ("They lead as λ_d nears σ².", ""))
    same = sp.cancel(derived.expr - low_snr.bias_near_noise("stochastic").expr) == 0
    return Verdict(
        "refuted",
        "It divides by zero. The sum runs over the noise eigenvalues, of which there is always "
        "one, and each has λ_i = σ², where the printed term is infinite.",
        witness=point,
        correction=rf"E(l_d) \approx \lambda_d + \sum_{{i \neq d}} {to_latex(derived.tree)}",
        consequence="The conclusion stands: (10) has the same leading term."
        if same
        else "(10) has another leading term.",
        steps=derived.steps,
    )


def edge(reading: Reading) -> Verdict:
    verdict = noise.at_the_edge(noise.centre, noise_power=4.0)(reading)
    if verdict.status != "supported":
        return verdict
    critical = FIGURES[2].signal(FIGURES[2].snr_db(0.5))[-1]
    at_edge = low_snr.EDGE.subs({low_snr.sigma: 1, low_snr.L: 10, low_snr.n: 100})
    return replace(
        verdict,
        evidence=f"It is the upper edge of the noise eigenvalues. {verdict.evidence}",
        caveat="The edge holds up the sample eigenvalue l_d, not λ_d, which falls to σ². "
        f"In Fig. 2 half of the trials miss at λ_d = {critical:.2f}, and the edge is at "
        f"{float(at_edge):.2f}.",
    )


def variance(model: str) -> Judge:
    exact, linear = low_snr.variance, low_snr.variance_at_edge

    def measured() -> tuple[str, str]:
        def ratio(L: int, n: int) -> str:
            point = {low_snr.sigma: 1, low_snr.L: L, low_snr.n: n}
            full = exact(model).expr.subs(low_snr.lambda_d, low_snr.EDGE)
            return f"{float(1 - (linear(model).expr / full).subs(point)):.0%}"

        return (
            f"The expansion is {ratio(10, 900)} low at L = 10, n = 900.",
            f"It needs L much below n: it is {ratio(10, 100)} low at the sizes of Fig. 2, and "
            f"{ratio(32, 64)} low at those of Fig. 4.",
        )

    def judge(reading: Reading) -> Verdict:
        parts = [
            equals(derived.tree, link.args[1], reading.scope, derived.steps)
            for derived, link in zip(
                (exact(model), linear(model)), links(reading.tree), strict=True
            )
        ]
        return approximation(weakest(reversed(parts)), measured)

    return judge


def equal_performance(reading: Reading) -> Verdict:
    """Test the two miss rates in Fig. 2 where they are near a half, allowing 0.05."""
    setting = FIGURES[2]
    snr_db = setting.snr_db(0.5)

    def simulate(seed: int) -> dict[Node, Estimate]:
        return {
            read(rf"p_{{\textrm{{{model[:3]}}}}}", reading.scope): setting.simulated(
                snr_db, model, seed
            )
            for model in ("deterministic", "stochastic")
        }

    point = {"L": 10, "n": 100, "SNR": round(snr_db, 2)}
    verdict = monte_carlo(reading.tree, reading.scope, simulate, point, allowance=0.05)
    if verdict.status != "supported":
        return verdict
    tail = setting.snr_db(0.01)
    return replace(
        verdict,
        caveat=f"It holds only near a miss rate of a half. In Fig. 2 the curves are {_gap(2, 0.5)} "
        f"dB apart there, but {_gap(2, 0.1)} dB at 0.1; where stochastic signals are missed at a "
        f"rate of {setting.simulated(tail)}, deterministic ones are at "
        f"{setting.simulated(tail, 'deterministic')}.",
        consequence="A prediction for stochastic signals is pessimistic for deterministic ones.",
    )


def _gap(figure: int, level: float, seed: int = 0) -> Estimate:
    """Return how much more SNR stochastic signals need than deterministic ones, in dB."""
    first, second = (
        FIGURES[figure].distance_db(level, model=model, seed=seed)
        for model in ("deterministic", "stochastic")
    )
    return Estimate(first.value - second.value, first.error + second.error)


def gap_closes(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        return {read(f"D_{k}", reading.scope): _gap(k, 0.1, seed) for k in (2, 3)}

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "p": 0.1})
    note = "D is the gap in dB between the two models, in Fig. 2 (n = 100) and Fig. 3 (n = 900)."
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


CLAIMS = (
    Claim(
        "43",
        r"E(l_{d\,\textrm{det}})\simeq\lambda_{d}+\sum_{i\neq d}"
        r"\frac{\sigma^{2}\lambda_{i}}{n(\sigma^{2}-\lambda_{i})}",
        (r"\lambda in R^L", "d in Z", "n in Z", "n >= L", r"\sigma > 0", r"l_{d\textrm{det}} > 0"),
        mean_near_noise,
    ),
    Claim(
        "44",
        r"\lambda_{d}\simeq\sigma^{2}\bigg{(}1+\sqrt{\frac{L}{n}}\,\bigg{)}^{2}",
        WHERE,
        edge,
    ),
    Claim(
        "45",
        r"\textrm{Var}_{\textrm{sto}}\,(l_{d})=\frac{1}{n}\,\lambda_{d}^{2}"
        r"\simeq\frac{1}{n}\,\sigma^{4}\bigg{(}1+4\sqrt{\frac{L}{n}}\;\bigg{)}",
        WHERE,
        variance("stochastic"),
    ),
    Claim(
        "46",
        r"\textrm{Var}_{\textrm{det}}\,(l_{d})=\frac{1}{n}\,\big{(}2\lambda_{d}\sigma^{2}"
        r"-\sigma^{4}\big{)}\qquad\qquad\qquad\qquad"
        r"\simeq\frac{1}{n}\,\sigma^{4}\bigg{[}2\bigg{(}1+2\sqrt{\frac{L}{n}}\;\bigg{)}-1\bigg{]}",
        WHERE,
        variance("deterministic"),
    ),
    Claim(
        "46-reduces-to-45",
        r"2\bigg{(}1+2\sqrt{\frac{L}{n}}\bigg{)}-1=1+4\sqrt{\frac{L}{n}}",
        WHERE,
    ),
    Claim(
        "equal-performance", r"p_{\textrm{det}}\simeq p_{\textrm{sto}}", RATES, equal_performance
    ),
    Claim("models-converge", "D_{3}<D_{2}", ("D_2 in R", "D_3 in R"), gap_closes),
)
