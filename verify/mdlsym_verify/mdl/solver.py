"""Section III-A: solving for the threshold, (27) to (30) and (40)."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import Node
from mdlsym.mdl.generated.threshold import level, log_q
from mdlsym.mdl.threshold import threshold
from mdlsym_derivations.mdl.criterion import compare, d, exponential
from mdlsym_derivations.mdl.threshold import quadratic_start, step_factor
from mdlsym_verify.judging import (
    Judge,
    against,
    compiled,
    definition,
    equals,
    in_notation,
    read,
)
from mdlsym_verify.mdl.events import sizes, where

START = r"1+\sqrt{e^{2T_{1}}-1}"
MOST_STEPS = 2000


def iterates(k: int) -> tuple[str, ...]:
    ratios = (f"T_{{{k}x}}^{{(i)}}", f"T_{{{k}x}}^{{(i+1)}}", f"T_{{{k}x}}^{{(1)}}")
    levels = (f"T_{k}", f"T_{k}^{{(i)}}")
    return (*sizes(k), *(f"{x} > 1" for x in ratios), *(f"{t} > 0" for t in levels))


def rearranged(reading: Reading) -> Verdict:
    root = in_notation(exponential(compare().log_q.subs(d, 1)), reading.scope, x="T_{1x}")
    table = {read("T_1", reading.scope): build.make("log", root)}
    return against(reading, table, quadratic_start().steps[:1])


def start(reading: Reading) -> Verdict:
    scope, printed = reading.scope, reading.tree.args[1]
    derived = in_notation(quadratic_start().expr, scope, T="T_1")
    verdict = equals(derived, printed, scope, quadratic_start().steps)
    if verdict.status != "refuted":
        return verdict
    values = [compiled(tree, scope)(T_1=level(10, 100, 1)) for tree in (printed, derived)]
    return replace(
        verdict,
        evidence=f"The expansion that the text describes gives another root. {verdict.evidence}",
        correction=f"T_{{1x}}^{{(1)}} = {verdict.correction}",
        consequence=f"Harmless, as it only starts an iteration. At L = 10, n = 100 it gives "
        f"{values[0]:.3f} and the corrected form {values[1]:.3f}, for a root of "
        f"{threshold(10, 100):.3f}.",
    )


def step(k: int) -> Judge:
    """Judge the iteration for k sources against the first-order step."""
    x, aim, reached = f"T_{{{k}x}}^{{(i)}}", f"T_{k}", f"T_{k}^{{(i)}}"

    def judge(reading: Reading) -> Verdict:
        scope, printed = reading.scope, reading.tree.args[1]
        factor = to_latex(in_notation(step_factor().expr.subs(d, k), scope, x=x))
        derived = read(rf"{x} + ({aim} - {reached}) {factor}", scope)
        levels = {
            read(name, scope): in_notation(value.subs(d, k), scope, x=x)
            for name, value in ((aim, compare().level), (reached, compare().log_q))
        }
        sides = (build.substitute(side, levels) for side in (derived, printed))
        verdict = equals(next(sides), next(sides), scope, step_factor().steps)
        if verdict.status != "refuted":
            return verdict
        names = [read(name, scope).name for name in (x, aim, reached)]
        return replace(
            verdict,
            evidence=f"It is not the first-order step that the text describes. {verdict.evidence}",
            correction=f"{to_latex(reading.tree.args[0])} = {to_latex(derived)}",
            consequence=_convergence(printed, derived, reading, names, k),
        )

    return judge


def _convergence(printed: Node, derived: Node, reading: Reading, names: list[str], k: int) -> str:
    """Run both iterations from the printed start, over a grid of sizes."""
    L, ratio = (a.ravel() for a in np.meshgrid(2 ** np.arange(k, 13), [1, 2, 10, 100, 1000]))
    n = L * ratio
    aim, root = level(L, n, k), threshold(L, n, k)
    first = compiled(read(START.replace("T_{1}", names[1]), reading.scope), reading.scope)

    def steps_taken(tree: Node) -> Any:
        advance, x = compiled(tree, reading.scope), first(**{names[1]: aim})
        count = np.zeros(len(L))
        for _ in range(MOST_STEPS):
            count += (far := ~(abs(x - root) < 1e-6))
            if not (far & np.isfinite(x)).any():
                break
            with np.errstate(all="ignore"):
                values = (x, aim, log_q(x - 1, L - k + 1))
            x = advance(L=L, **dict(zip(names, values, strict=True)))
        return np.where(far, np.inf, count)

    slow, fast = steps_taken(printed), steps_taken(derived)
    if not np.isfinite(slow).all():
        return f"It fails to reach the root at {np.isinf(slow).sum()} of {len(L)} sizes."
    return (
        f"Harmless: from (29) it still reaches the right root at all {len(L)} sizes tried (L up to "
        f"{L.max()}, n from L to 1000 L), to 1e-6 in a median of {np.median(slow):.0f} steps and "
        f"at most {slow.max():.0f}. The corrected step's median is {np.median(fast):.0f}; it "
        f"fails from that start at {np.isinf(fast).sum()} sizes."
    )


CLAIMS = (
    Claim("27", r"\log(Q_{m1}(T_{1\,x}))=T_{1}", where(1), definition("the threshold as a root")),
    Claim(
        "28",
        r"\bigg{(}1+\frac{T_{1x}-1}{L}\bigg{)}^{L}=T_{1x}\,e^{T_{1}}",
        where(1),
        rearranged,
    ),
    Claim("29", f"T_{{1x}}^{{(1)}}={START}", iterates(1), start),
    Claim(
        "30",
        r"T_{1x}^{(i+1)}=T_{1x}^{(i)}+\big{(}\,T_{1}-T_{1}^{(i)}\big{)}"
        r"\frac{T_{1x}^{(i)}+1}{T_{1x}^{(i)}-1}",
        iterates(1),
        step(1),
    ),
    Claim(
        "40",
        r"T_{2x}^{(i+1)}=T_{2x}^{(i)}+\big{(}T_{2}-T_{2}^{(i)}\big{)}"
        r"\frac{\;T_{2x}^{(i)}(L-2+T_{2x}^{(i)})}{(L-2)(T_{2x}^{(i)}-1)}",
        iterates(2),
        step(2),
    ),
)
