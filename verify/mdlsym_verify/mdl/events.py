"""Section III-A: from the criterion to a threshold on x = l_d/a_d, and the search for it.

These are (19) to (30) for one source and (35) to (40) for two: special cases of one derivation.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp

from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, contains, free_names, walk
from mdlsym.mdl.generated.threshold import level, log_q
from mdlsym.mdl.threshold import threshold
from mdlsym_derivations.mdl import criterion
from mdlsym_derivations.mdl.criterion import (
    CriterionGap,
    L,
    a_d,
    compare,
    d,
    exponential,
    g_d,
    l_d,
    mdl,
    x,
)
from mdlsym_derivations.mdl.threshold import quadratic_start, step_factor
from mdlsym_derivations.steps import latex
from mdlsym_verify.judging import (
    HARMLESS,
    LIMITING,
    Judge,
    Judges,
    against,
    approximation,
    by_name,
    defining,
    derived,
    equals,
    in_notation,
    prefaced,
    qualified,
    read,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.mdl.samplers import Floats
from mdlsym_verify.simulating import Compiled, Estimate, compiled, monte_carlo

MOST_STEPS = 2000


def sizes(sources: int) -> tuple[str, ...]:
    return ("L in Z", f"L >= {sources + 1}", "n in Z", "n >= L")


def _where(k: int) -> tuple[str, ...]:
    """Declare what the equations for k sources speak of."""
    positive = (f"l_{k}", f"a_{k - 1}", f"g_{k - 1}", f"a_{k}", f"g_{k}", f"T_{k}", f"p_{{m{k}}}")
    ratios = ("x", *(f"T_{{{k}x}}{mark}" for mark in ("", "^{(1)}", "^{(i)}", "^{(i+1)}")))
    return (
        *sizes(k),
        *(f"{name} > 1" for name in ratios),
        *(f"{name} > 0" for name in (*positive, f"T_{k}^{{(i)}}")),
        *(r"\Lambda function", f"Q_{{m{k}}} function"),
    )


def _for(k: int, expr: sp.Expr, scope: Scope, **names: str) -> Node:
    """Write a result for d sources in the printed symbols for k."""
    return in_notation(expr.subs(d, k), scope, a_d=f"a_{k}", g_d=f"g_{k}", l_d=f"l_{k}", **names)


def part(k: int, quantity: str, value: Callable[[CriterionGap], sp.Expr]) -> Judge:
    """Judge a formula for one quantity that the comparison of two criteria brings up."""

    def judge(reading: Reading) -> Verdict:
        meaning = {quantity: _for(k, value(compare()), reading.scope)}
        verdict = against(reading, meaning, compare().difference.steps)
        return prefaced(f"It is tested with the ${quantity}$ that follows from (5).", verdict)

    return defining(judge)


def _is_the_miss(event: Node, k: int, scope: Scope) -> Verdict:
    """Decide whether an event is the derived one: that x is below the threshold."""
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
        read(name, scope): _for(k, e.subs(l_d, x * a_d), scope) for name, e in meanings.items()
    }
    if event.op not in ("lt", "le", "gt", "ge"):
        return Verdict("refuted", "A miss is an inequality between the criteria.")
    low, high = event.args if event.op in ("lt", "le") else event.args[::-1]
    margin = build.substitute(build.sub(low, high), table)
    if contains(margin, "apply") or free_names(margin) - {*"Lnx", f"a_{k}", f"g_{k}", f"T_{k}x"}:
        return Verdict("undecided", "The event speaks of more than the comparison derives.")
    if refutation := _disagreement(to_sympy(margin, scope), k):
        return refutation
    if f"T_{k}x" not in free_names(margin):
        of_criteria = any(node.value == "Lambda" for node in walk(event))
        gap = c.difference.expr if of_criteria else c.log_q - c.level
        return equals(_for(k, gap, scope), margin, scope)
    rising = build.make("gt", _for(k, 1 / step_factor().expr, scope), build.ZERO)
    verdicts = (
        equals(read(f"x - T_{{{k}x}}", scope), margin, scope),
        against(Reading(rising, scope), {}),
    )
    return prefaced(r"The derived $\log Q$ rises for $x > 1$.", weakest(verdicts))


def _disagreement(margin: sp.Expr, k: int) -> Verdict | None:
    """Look on both sides of the threshold for a point where the printed event is not a miss."""
    for sensors, n, side in product((10, k + 1), (100, 10), (1.1, 0.9, 1.001, 0.999)):
        root = float(threshold(sensors, n, k))
        point = {"L": sensors, "n": n, "x": sp.Rational(f"{root * side:.4f}")}
        point |= {f"a_{k}": 2, f"g_{k}": sp.Rational(3, 2)}
        value = by_name(margin, point | {f"T_{k}x": root}).evalf(30)
        if not value.is_real or bool(value < 0) != (side < 1):
            evidence = (
                f"At $x = {float(point['x'])}$, $L = {sensors}$, $n = {n}$ the threshold is"
                f" {root:.5f}, but the event's left side less its right is {value.n(5)}."
            )
            return Verdict("refuted", evidence, witness=point)
    return None


def _probabilities(reading: Reading) -> list[Node]:
    return [node for node in walk(reading.tree) if node.op == "probability"]


def miss_event(k: int) -> Judge:
    """Judge each event under a probability, and then the relation between the probabilities."""

    def judge(reading: Reading) -> Verdict:
        chances = _probabilities(reading)
        events = [_is_the_miss(chance.args[0], k, reading.scope) for chance in chances]
        whole = against(reading, dict.fromkeys(chances, read(f"p_{{m{k}}}", reading.scope)))
        verdict = replace(weakest([*events, whole]), steps=compare().difference.steps)
        return prefaced("Its event is set against the difference of the criteria (5).", verdict)

    return judge


def two_hypotheses(k: int) -> Judge:
    """The event is right, but MDL takes the least of all L values of the criterion, not of two."""
    usual = experiments.FIGURES[2] if k == 2 else experiments.EXAMPLE

    def rates(signal: tuple[float, ...], sensors: int, n: int, seed: int = 0) -> list[Estimate]:
        values = samplers.criterion(experiments.eigenvalues(signal, sensors, n, seed=seed), n)
        pair, miss = values[:, k - 1] < values[:, k], values.argmin(axis=1) < k
        return [Estimate.mean(pair), Estimate.mean(miss)]

    def caveat() -> str:
        first = "It compares two counts, where MDL takes the best of all."
        if k == 1:
            case = "At $L = 3$, $n = 6$ and an eigenvalue of 2 it is {} against a miss rate of {}."
            return f"{first} {case.format(*rates((2.0,), 3, 6))}"
        cases = (
            "In Fig. 6 at -13 dB it is {} against a miss rate of {}. For two eigenvalues of 1.9 at"
            " $L = 4$, $n = 100$ it is {} against {}."
        )
        found = *rates(experiments.FIGURES[6].signal(-13), 7, 900), *rates((1.9, 1.9), 4, 100)
        return f"{first} {cases.format(*found)}"

    def judge(reading: Reading) -> Verdict:
        def simulate(seed: int) -> dict[str | Node, Estimate]:
            pair, miss = rates(usual.signal(usual.snr_db(0.5)), 10, 100, seed)
            return {f"p_{{m{k}}}": miss, **dict.fromkeys(_probabilities(reading), pair)}

        verdict = approximation(
            miss_event(k)(reading), lambda: monte_carlo(reading, simulate, {"L": 10, "n": 100})
        )
        effect = "The analysis errs where several eigenvalues are near the threshold together."
        return qualified(verdict, LIMITING, caveat, effect)

    return judge


def start(reading: Reading) -> Verdict:
    scope, name = reading.scope, "T_{1x}^{(1)}"
    root = in_notation(quadratic_start().expr, scope, T="T_1")
    verdict = against(reading, {name: root}, quadratic_start().steps)
    if verdict.status != "refuted" or free_names(reading.tree.args[1]) != {"T_1"}:
        return verdict
    values = [compiled(tree, scope)(T_1=level(10, 100, 1)) for tree in (reading.tree.args[1], root)]
    return replace(
        prefaced("The expansion that the text describes gives another root.", verdict),
        correction=f"{name} = {to_latex(root)}",
        consequence="Harmless, as it only starts an iteration. At $L = 10$, $n = 100$ it gives"
        f" {values[0]:.3f} and the corrected form {values[1]:.3f}, for a root of"
        f" {threshold(10, 100):.3f}.",
        weight=HARMLESS,
    )


def iteration(k: int) -> Judge:
    """Judge the iteration for k sources against the first-order step."""
    after, before = f"T_{{{k}x}}^{{(i+1)}}", f"T_{{{k}x}}^{{(i)}}"
    aim, reached = f"T_{k}", f"T_{k}^{{(i)}}"

    def judge(reading: Reading) -> Verdict:
        scope, factor = reading.scope, step_factor().expr.subs(d, k)
        line = rf"{before} + ({aim} - {reached}) {to_latex(in_notation(factor, scope, x=before))}"
        levels = {
            read(name, scope): _for(k, value, scope, x=before)
            for name, value in ((aim, compare().level), (reached, compare().log_q))
        }
        following = build.substitute(read(line, scope), levels)
        verdict = against(reading, {read(after, scope): following, **levels}, step_factor().steps)
        names = [read(name, scope).name for name in (before, aim, reached)]
        if verdict.status != "refuted" or free_names(reading.tree.args[1]) - {"L", *names}:
            return prefaced("It is tested with the derived first-order step.", verdict)
        text = (
            "It is not the first-order step that the text describes, even for many sensors. The"
            f" step's factor then tends to ${latex(sp.limit(factor, L, sp.oo))}$, at"
            f" $x = {before}$."
        )
        steps = [compiled(tree, scope) for tree in (reading.tree.args[1], read(line, scope))]
        return replace(
            prefaced(text, verdict),
            correction=f"{after} = {line}",
            consequence=_convergence(steps, names, k),
            weight=HARMLESS,
        )

    return judge


def _convergence(iterations: list[Compiled], names: list[str], k: int) -> str:
    """Run the printed and the derived iteration from the start (29), over a grid of sizes."""
    L, ratio = (a.ravel() for a in np.meshgrid(2 ** np.arange(k, 13), [1, 2, 10, 100, 1000]))
    aim, root = level(L, L * ratio, k), threshold(L, L * ratio, k)

    def steps_taken(advance: Compiled) -> Floats:
        x, count = 1 + np.sqrt(np.expm1(2 * aim)), np.zeros(len(L))
        for _ in range(MOST_STEPS):
            count += (far := ~(abs(x - root) < 1e-6))
            if not (far & np.isfinite(x)).any():
                break
            with np.errstate(all="ignore"):
                values = (x, aim, log_q(x - 1, L - k + 1))
            x = advance(L=L, **dict(zip(names, values, strict=True)))
        return np.where(far, np.inf, count)

    slow, fast = map(steps_taken, iterations)
    if not np.isfinite(slow).all():
        return f"It fails to reach the root at {np.isinf(slow).sum()} of {len(L)} sizes."
    return (
        f"Harmless: from (29) it still reaches the right root at all {len(L)} sizes tried ($L$ up"
        f" to {L.max()}, $n$ from $L$ to $1000 L$), to 1e-6 in a median of {np.median(slow):.0f}"
        f" steps and at most {slow.max():.0f}. The corrected step's median is"
        f" {np.median(fast):.0f}; it"
        f" fails from that start at {np.isinf(fast).sum()} sizes."
    )


GENERAL = ("L in Z", "n in Z", "n >= L", "d in Z", "1 <= d <= L - 1")
_MEANS = (*GENERAL, "a_d > 0", "g_d > 0", "G in R")

JUDGES: Judges = {
    "likelihood-ratio": (_MEANS, derived(lambda _: {"G": criterion.sphericity()})),
    "19": (_where(1), two_hypotheses(1)),
    "20": (_where(1), miss_event(1)),
    "23": (_where(1), miss_event(1)),
    "24": (_where(1), part(1, "Q_{m1}(x)", lambda c: exponential(c.log_q))),
    "25": (_where(1), part(1, "T_1", lambda c: c.level)),
    "26": (_where(1), miss_event(1)),
    "29": (_where(1), start),
    "30": ((*_where(1), "L >= 1000"), iteration(1)),
    "35": (_where(2), two_hypotheses(2)),
    "36": (_where(2), miss_event(2)),
    "37": (_where(2), part(2, "T_2", lambda c: c.level)),
    "38": (_where(2), part(2, "Q_{m2}(x)", lambda c: exponential(c.log_q))),
    "40": (_where(2), iteration(2)),
}
