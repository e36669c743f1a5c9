"""Section III-A: the event of a miss, from the criterion to a threshold on x = l_d/a_d.

These are (19) to (26) for one source and (35) to (39) for two: special cases of one derivation.
"""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex import read_scope
from mdlsym.mdl.threshold import threshold
from mdlsym_derivations.mdl.criterion import a_d, compare, d, exponential, g_d, l_d, mdl, x
from mdlsym_derivations.mdl.threshold import step_factor
from mdlsym_verify.judging import (
    Estimate,
    Judge,
    against,
    approximation,
    definition,
    equals,
    in_notation,
    monte_carlo,
    read,
)
from mdlsym_verify.mdl import experiments, samplers

INCREASING = r"\frac{d}{dx}\log(Q_{m1}(x))>0"


def sizes(sources: int) -> tuple[str, ...]:
    return ("L in Z", f"L >= {sources + 1}", "n in Z", "n >= L")


def where(k: int) -> tuple[str, ...]:
    """Declare what the equations for k sources speak of."""
    positive = (f"l_{k}", f"a_{k - 1}", f"g_{k - 1}", f"a_{k}", f"g_{k}", f"T_{k}", f"p_{{m{k}}}")
    functions = (r"\Lambda function", f"Q_{{m{k}}} function")
    return (*sizes(k), "x > 1", f"T_{{{k}x}} > 1", *(f"{s} > 0" for s in positive), *functions)


@cache
def _scope(k: int) -> Scope:
    return read_scope(where(k))


def derived(expr: Any, k: int) -> Node:
    """Write a result for d sources in the printed symbols for k."""
    return in_notation(expr.subs(d, k), _scope(k), a_d=f"a_{k}", g_d=f"g_{k}", l_d=f"l_{k}")


def _in_ratio(tree: Node, k: int) -> Node:
    """Put in what the criterion, its means, Q and T are, and then l_k = x a_k."""
    c = compare()
    meanings = {
        rf"\Lambda({k - 1},L,n)": mdl(d - 1, c.a_before, c.g_before),
        rf"\Lambda({k},L,n)": mdl(d, a_d, g_d),
        f"a_{k - 1}": c.a_before,
        f"g_{k - 1}": c.g_before,
        f"T_{k}": c.level,
        rf"Q_{{m{k}}}(\frac{{l_{k}}}{{a_{k}}})": sp.exp(c.log_q),
    }
    table = {
        read(name, _scope(k)): derived(e.subs(l_d, x * a_d), k) for name, e in meanings.items()
    }
    return build.substitute(tree, table)


def is_the_miss(k: int) -> Judge:
    """Judge that the event under a probability is the derived one, x below the threshold."""

    def judge(reading: Reading) -> Verdict:
        event = reading.tree.args[1]
        if event.op != "probability":
            return Verdict("refuted", "The right side is not the probability of the derived event.")
        relation, steps = event.args[0], compare().difference.steps
        low, high = relation.args if relation.op in ("lt", "le") else relation.args[::-1]
        margin = _in_ratio(build.sub(low, high), k)
        if refutation := _disagreement(margin, k):
            return replace(refutation, steps=steps)
        if f"T_{k}x" in free_names(margin):
            verdict = equals(read(f"x - T_{{{k}x}}", _scope(k)), margin, _scope(k), steps)
            verdict = increasing(_increasing(k), k) if verdict.status == "proved" else verdict
            return replace(verdict, evidence=f"log Q rises for x > 1. {verdict.evidence}")
        per_snapshot = r"\Lambda" not in to_latex(relation)
        gap = compare().log_q - compare().level if per_snapshot else compare().difference.expr
        verdict = equals(derived(gap, k), margin, _scope(k), steps)
        note = "Its left side less its right is set against the difference of the criteria (5)."
        return replace(verdict, evidence=f"{note} {verdict.evidence}")

    return judge


def _disagreement(margin: Node, k: int) -> Verdict | None:
    """Look on both sides of the threshold for a point where the printed event is not a miss."""
    expr = to_sympy(margin, _scope(k))
    for sensors, n, side in product((10, k + 1), (100, 10), (1.1, 0.9, 1.001, 0.999)):
        root = float(threshold(sensors, n, k))
        point = {"L": sensors, "n": n, "x": sp.Rational(f"{root * side:.4f}")}
        point |= {f"a_{k}": 2, f"g_{k}": sp.Rational(3, 2)}
        values = point | {f"T_{k}x": root}
        value = expr.evalf(30, subs={s: values[s.name] for s in expr.free_symbols})
        if not value.is_real or bool(value < 0) != (side < 1):
            evidence = (
                f"At x = {float(point['x'])}, L = {sensors}, n = {n} the threshold is {root:.5f}, "
                f"but the printed left side less the right is {value.n(5)}."
            )
            return Verdict("refuted", evidence, witness=point)
    return None


def _increasing(k: int) -> Reading:
    return Reading(read(INCREASING, _scope(k)), _scope(k))


def increasing(reading: Reading, k: int = 1) -> Verdict:
    slope = derived(1 / step_factor().expr, k)
    return against(reading, {read(INCREASING, reading.scope).args[0]: slope}, step_factor().steps)


def two_hypotheses(k: int) -> Judge:
    """The event is right, but MDL takes the least of all L values of the criterion, not of two."""

    def rates(signal: tuple[float, ...], sensors: int, n: int) -> str:
        criterion = samplers.criterion(experiments.eigenvalues(signal, sensors, n), n)
        pair, miss = criterion[:, k - 1] < criterion[:, k], criterion.argmin(axis=1) < k
        return f"{Estimate.mean(pair)} against a miss rate of {Estimate.mean(miss)}"

    def measured() -> tuple[str, str]:
        usual = experiments.FIGURES[2] if k == 2 else experiments.EXAMPLE
        signal = usual.signal(usual.snr_db(0.5))
        error = f"At L = 10, n = 100 the event's simulated probability is {rates(signal, 10, 100)}."
        if k == 1:
            worst = f"at L = 3, n = 6 and an eigenvalue of 2 it is {rates((2.0,), 3, 6)}"
        else:
            signal = experiments.FIGURES[6].signal(-13)
            worst = f"in Fig. 6 at -13 dB it is {rates(signal, 7, 900)}, and for two eigenvalues "
            worst += f"of 1.9 at L = 4, n = 100 it is {rates((1.9, 1.9), 4, 100)}"
        return error, f"It compares two counts, where MDL takes the best of all L: {worst}."

    return lambda reading: approximation(is_the_miss(k)(reading), measured)


def body(k: int, expr: Any) -> Judge:
    """Judge the right side of a formula against a part of the derivation."""

    def judge(reading: Reading) -> Verdict:
        steps = compare().difference.steps
        return equals(derived(expr(), k), reading.tree.args[1], _scope(k), steps)

    return judge


def geometric_mean(reading: Reading) -> Verdict:
    table = {read("g_0", reading.scope): derived(exponential(compare().g_before.exp), 1)}
    return against(reading, table, compare().difference.steps[1:2])


def ratio_above_one(reading: Reading) -> Verdict:
    def simulate(seed: int) -> dict[Node, Estimate]:
        l = experiments.eigenvalues((), 10, 100, seed=seed)
        return {read("x", reading.scope): Estimate(float(np.min(l[:, 0] / l[:, 1:].mean(axis=1))))}

    verdict = monte_carlo(reading.tree, reading.scope, simulate, {"L": 10, "n": 100})
    note = "The largest eigenvalue exceeds the mean of the others; x is its least simulated ratio."
    return replace(verdict, evidence=f"{note} {verdict.evidence}")


CLAIMS = (
    Claim(
        "19",
        r"p_{m1}=p\,\big{(}\Lambda(0,L,n)<\Lambda(1,L,n)\,|\,H_{1}\big{)}.",
        where(1),
        two_hypotheses(1),
    ),
    Claim(
        "20",
        r"p_{m1}=p\,\big{(}L\log\bigg{(}\frac{a_{0}}{\,g_{0}}\bigg{)}"
        r"-(L-1)\log\bigg{(}\frac{a_{1}}{g_{1}}\bigg{)}\qquad"
        r"<\frac{1}{2n}(2L-1)\log(n)\big{)}",
        where(1),
        is_the_miss(1),
    ),
    Claim(
        "21",
        r"a_{0}=\frac{1}{L}\,l_{1}+\frac{L-1}{L}\,a_{1}",
        where(1),
        body(1, lambda: compare().a_before),
    ),
    Claim("22", r"g_{0}^{L}=l_{1}\,g_{1}^{L-1}", where(1), geometric_mean),
    Claim(
        "23",
        r"p_{m1}=p\,\big{(}\log Q_{m1}\big{(}\textstyle{\frac{l_{1}}{a_{1}}}\big{)}<T_{1}\big{)}",
        where(1),
        is_the_miss(1),
    ),
    Claim(
        "24",
        r"Q_{m1}(x)\triangleq\frac{1}{x}\Big{(}\,1+\frac{x-1}{L}\,\Big{)}^{L}",
        where(1),
        body(1, lambda: exponential(compare().log_q)),
    ),
    Claim("25", r"T_{1}=\frac{1}{2n}(2L-1)\log(n)", where(1), body(1, lambda: compare().level)),
    Claim("26", r"p_{m1}=p\,(x<T_{1\,x})", where(1), is_the_miss(1)),
    Claim(
        "35",
        r"p_{m2}\simeq p\,\big{(}\Lambda(1,L,n)<\Lambda(2,L,n)\,|\,H_{2}\big{)}",
        where(2),
        two_hypotheses(2),
    ),
    Claim(
        "36",
        r"p_{m2}=p\,\big{(}\log Q_{m2}\big{(}\textstyle{\frac{l_{2}}{a_{2}}}\big{)}<T_{2}\big{)}",
        where(2),
        is_the_miss(2),
    ),
    Claim("37", r"T_{2}=\frac{1}{2n}(2L-3)\log(n)", where(2), body(2, lambda: compare().level)),
    Claim(
        "38",
        r"Q_{m2}(x)=\frac{1}{x}\,\Big{(}\,1+\frac{x-1}{L-1}\,\Big{)}^{L-1}",
        where(2),
        body(2, lambda: exponential(compare().log_q)),
    ),
    Claim(
        "39", r"x\triangleq\frac{l_{2}}{a_{2}}", where(2), definition("the ratio for two sources")
    ),
    Claim("log-Q-increases", INCREASING, where(1), increasing),
    Claim("ratio-above-1", "x>1", where(1), ratio_above_one),
)
