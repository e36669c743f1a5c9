"""The prose on the demixing matrix in weak noise, and on the SINR that it reaches."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mdlsym import ica
from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym_derivations.ica import bias, mixtures, moments, sinr
from mdlsym_verify.ica import example, quadrature
from mdlsym_verify.ica.samplers import Array
from mdlsym_verify.judging import (
    LIMITING,
    MISLEADING,
    Judges,
    against,
    by_name,
    links,
    prefaced,
    qualified,
    read,
    rewrite,
    stands,
    weakest,
)
from mdlsym_verify.simulating import Estimate, monte_carlo

POWERS = (1 / 400, 1 / 1600)
"""The two noise powers between which the fall of a remainder is measured."""

_W = r"{\mathbf W}_{\text {ICA}}"


@cache
def _quantities(power: float) -> dict[str, Any]:
    """Return the chapter's symbols on the example: W as ICA finds it, and B and C as derived."""
    A, C, s = example.A, example.derived_bias(), np.array([[1 - 1j], [0.5j]])
    W = example.gains(power) @ np.linalg.inv(A)
    R_v, Rbar_v = A @ example.R @ A.conj().T, A @ example.RBAR @ A.T
    arrays = {"A": A, "B": C @ np.linalg.inv(A), "C": C, "W": W, "W_ICA": W, "s": s, "b": C @ s}
    arrays |= {"yhat": W @ A @ s, "R_v": R_v, "Rbar_v": Rbar_v}
    arrays |= {"R_-1": W @ R_v @ W.conj().T, "Rbar_-1": W @ Rbar_v @ W.T}
    return {"sigma": power**0.5} | {name: sp.ImmutableMatrix(x) for name, x in arrays.items()}


def _size(node: Node, reading: Reading, power: float) -> float:
    expr = to_sympy(build.substitute(node, {build.symbol("N"): build.TWO}), reading.scope)
    return float(np.linalg.norm(np.array(by_name(expr, _quantities(power)).doit(), complex)))


def expansion(reading: Reading) -> Verdict:
    """Measure how fast the sides of each link meet as the noise fades, on the solved example.

    They must meet as fast as the stated remainder. With none stated, a formula in sigma is taken
    to first order in the noise power, and any other must be exact.
    """

    def fall(node: Node) -> float:
        first, second = (_size(node, reading, power) for power in POWERS)
        return np.inf if first < 1e-12 else float(np.log2(first / second))

    def bare(node: Node) -> Node | None:
        if node.op != "add" or not any(_gauges(term) for term in node.args):
            return None
        return build.add(*(term for term in node.args if not _gauges(term)))

    def test(link: Node) -> Verdict:
        if link.op != "eq":
            return Verdict("undecided", "Only an equation can be tested by its remainder.")
        in_sigma = build.symbol("sigma") in walk(link)
        wanted = min(map(fall, _gauges(link)), default=3 if in_sigma else np.inf)
        found = fall(build.sub(*rewrite(link, bare).args))
        meet = "agree" if found == np.inf else rf"differ by a multiple of $\sigma^{{{found:.2f}}}$"
        evidence = f"${to_latex(link.args[0])}$ and the right side {meet}."
        if found >= wanted - 0.25:
            return Verdict("supported", evidence)
        witness = {"sigma": sp.nsimplify(POWERS[0] ** 0.5), "A": sp.nsimplify(sp.Matrix(example.A))}
        return Verdict("refuted", evidence, witness=witness)

    text = "On two noncircular sources, with the stationarity condition solved by quadrature,"
    verdict = prefaced(text, weakest(map(test, links(reading.tree))))
    return replace(verdict, steps=bias.stationarity("i", "j").steps)


def _gauges(node: Node) -> list[Node]:
    return [part.args[0] for part in walk(node) if part.op == "order"]


def _lone_remainder(shape: float, power: float) -> float:
    """Measure the power of sigma in what the derived first order leaves, for a lone source."""
    source = {
        "e_i": by_name(mixtures.excess(), {"c": shape}),
        "gamma_i": 0,
        "R_ii": 1,
        "Rbar_ii": 0,
    }
    C = float(by_name(mixtures.specialised(bias.solution("i", "i", sp.re).expr), source))
    errors = [quadrature.lone_gain(shape, p) - p * C for p in (power, power / 4)]
    return float(np.log2(errors[0] / errors[1]))


def remainder(reading: Reading) -> Verdict:
    def caveat() -> str:
        needed = " and ".join(f"${to_latex(bound)}$" for bound in moments.smoothness().conditions)
        return (
            "For a source with a sharp cusp the remainder is larger. Under (3.84) it is of order"
            rf" $\sigma^4$ only if {needed}. It falls like"
            rf" $\sigma^{{{_lone_remainder(0.25, 1e-12):.2f}}}$ at $c = 0.25$ and like"
            rf" $\sigma^{{{_lone_remainder(0.4, 1e-9):.2f}}}$ at $c = 0.4$, as $\sigma^{{2 + 4c}}$"
            rf" does."
        )

    effect = "$C$ stays right for every $c$, but for heavy tails it needs weaker noise to apply."
    return qualified(expansion(reading), LIMITING - 0.1, caveat, effect)


def noiseless(reading: Reading) -> Verdict:
    entries = [bias.stationarity("i", column, order=0) for column in "ij"]
    if any(entry.expr != 0 for entry in entries):
        return Verdict("undecided", "The derivation does not find $W A = I$ stationary.")
    steps = [step for entry in entries for step in entry.steps[-2:]]
    verdict = against(reading, {_W: read("A^{-1}", reading.scope)}, steps)
    return prefaced("Without noise, $W A = I$ meets the stationarity condition.", verdict)


def from_bias(reading: Reading) -> Verdict:
    """Judge a formula for W in terms of C = B A, to first order."""
    mended = _W + r" = {\mathbf A}^{-1} + \sigma ^2 {\mathbf C} {\mathbf A}^{-1}"
    verdict = expansion(reading)
    if verdict.status != "refuted":
        return verdict
    if not stands(expansion(replace(reading, tree=read(mended, reading.scope)))):
        return verdict
    text = (
        r"A factor $A^{-1}$ is missing. The appendix sets $W = A^{-1} + \sigma^2 B$ and $C = B A$,"
        " and (3.97) and (3.98) are equations for that $C$."
    )
    return replace(
        prefaced(text, verdict),
        correction=mended,
        consequence="(3.97) to (3.100) stand. But unless $A = I$, a $W$ built from this line is"
        " wrong at first order, the very order that the appendix computes.",
        weight=MISLEADING,
    )


def near_mmse(reading: Reading) -> Verdict:
    """The plain inverse is near MMSE in weak noise too, so ICA must close half of its gap."""
    noisy: dict[str, Any] = {"mixing": example.A, "noise_cov": np.eye(2), "noise_power": 0.01}
    shapes = np.array([0.3, 0.5, 2, 4])[:, None, None]
    wide = ica.sinr(shapes, np.array([[0, 0], [0.3, 0.3], [0.2, 0.7]]), **noisy)
    best, reached, plain = (_decibels(x).mean(axis=-1) for x in (wide.mmse, wide.ica, wide.inverse))
    worst = np.unravel_index(np.argmax(best - reached), reached.shape)
    best, plain = (np.broadcast_to(x, reached.shape)[worst] for x in (best, plain))
    values = {r"S_{\text{ICA}}": Estimate(reached[worst]), r"S_{\text{MMSE}}": Estimate(best)}
    verdict = monte_carlo(reading, lambda _: values, {"sigma": 0.1}, (best - plain) / 2)

    def caveat() -> str:
        near = ica.sinr(1, [0.5, 0.6], **noisy)
        return (
            "Near sources that cannot be identified, ICA can be worse than the plain inverse. For"
            r" Gaussian sources with $\gamma = 0.5$ and 0.6, the first-order bias loses"
            f" {_decibels(near.mmse / near.ica).max():.2f} dB, and $A^{{-1}}$ loses"
            f" {_decibels(near.mmse / near.inverse).max():.2f} dB."
        )

    text = (
        r"This is the worst, in dB, of $c = 0.3$, 0.5, 2 or 4 and $\gamma$ up to 0.7, with the"
        " derived bias. It may fall short by half of what $A^{-1}$ does."
    )
    verdict = replace(prefaced(text, verdict), steps=sinr.loss().steps)
    return qualified(verdict, LIMITING, caveat, "The abstract's claim needs sources far from that.")


def _decibels(ratios: Array) -> Array:
    return np.asarray(10 * np.log10(ratios))


_SQUARE = ("B", "C", "W", r"W_{\text{ICA}}", "R_{-1}", r"\bar{R}_{-1}", "R_v", r"\bar{R}_v")
_WHERE = (
    "A in C^{N x N} invertible",
    *(f"{name} in C^{{N x N}}" for name in _SQUARE),
    *(f"{name} in C^N" for name in ("s", "b", r"\hat{y}")),
    *("sigma > 0", r"\sigma \to 0"),
)

JUDGES: Judges = {
    "SINR close to MMSE": ((r"S_{\text{ICA}}, S_{\text{MMSE}} > 0",), near_mmse),
    "W without noise": (_WHERE, noiseless),
    "remainder of W": (_WHERE, remainder),
    "noise-free outputs": (_WHERE, expansion),
    "W from C": (_WHERE, from_bias),
    "transformed covariance": (_WHERE, expansion),
    "transformed pseudo-covariance": (_WHERE, expansion),
}
