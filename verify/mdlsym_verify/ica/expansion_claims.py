"""The prose's expansions of the demixing matrix, and of what depends on it, in the noise power."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.checks import decide
from mdlsym.claims import Claim, Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, contains, walk
from mdlsym.latex import read_formula, read_scope
from mdlsym_derivations.ica import bias, mixtures, moments
from mdlsym_verify.ica import example, quadrature
from mdlsym_verify.ica.crosscheck import by_name, prefaced, stands
from mdlsym_verify.judging import against, approximation, links, rewrite, weakest

_SQUARE = [
    f"{name} in C^{{N x N}}"
    for name in ("B", "C", "D", "W", r"W_{\text{ICA}}", "R_{-1}", r"\bar{R}_{-1}")
]
_WHERE = (
    "A in C^{N x N} invertible",
    *_SQUARE,
    "R_v in C^{N x N} hermitian",
    r"\bar{R}_v in C^{N x N} symmetric",
    *(f"{name} in C^N" for name in ("s", "b", r"\hat{y}")),
    "sigma > 0",
)
_LIMIT = r" \quad (\sigma \to 0)"


@cache
def _model() -> dict[Node, Node]:
    """Return what the chapter's symbols stand for. D is whatever follows the first order."""
    scope = read_scope(_WHERE)
    W = rf"A^{{-1}} + \sigma^2 B + \sigma^{{{round(_remainder_order(2))}}} D"
    meanings = {
        r"W_{\text{ICA}}": W,
        "W": W,
        "C": "B A",
        "b": "B A s",
        r"\hat{y}": f"({W}) A s",
        "R_{-1}": f"({W}) R_v ({W})^H",
        r"\bar{R}_{-1}": rf"({W}) \bar{{R}}_v ({W})^T",
    }
    return {read_formula(k, scope).tree: read_formula(v, scope).tree for k, v in meanings.items()}


@cache
def _remainder_order(shape: float, power: float = 1e-5) -> float:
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


def _by_power(node: Node, reading: Reading) -> dict[Any, Node]:
    """Split a polynomial in sigma, with matrix coefficients, by powers."""
    sigma = to_sympy(build.symbol("sigma"), reading.scope)

    def split(part: Node) -> list[tuple[Any, Node]]:
        if not any(leaf == build.symbol("sigma") for leaf in walk(part)):
            return [(sp.S.Zero, part)]
        if not part.shape:
            factor, degree = to_sympy(part, reading.scope).as_coeff_exponent(sigma)
            return [(degree, from_sympy(factor)[0])]
        if part.op == "add":
            return [term for arg in part.args for term in split(arg)]
        if part.op == "mul":
            head, tail = split(part.args[0]), split(build.mul(*part.args[1:]))
            return [(m + n, build.mul(a, b)) for m, a in head for n, b in tail]
        if part.op in ("adjoint", "transpose", "conj"):
            return [(n, build.make(part.op, a)) for n, a in split(part.args[0])]
        return [(sp.S.Zero, part)]

    groups = defaultdict(list)
    for degree, term in split(node):
        groups[degree].append(term)
    return {degree: build.add(*groups[degree]) for degree in sorted(groups)}


def judge_orders(reading: Reading) -> Verdict:
    """Compare the sides of each link power by power, up to its stated remainder."""

    def judge(link: Node) -> Verdict:
        gauges = [_by_power(part.args[0], reading) for part in walk(link) if part.op == "order"]
        limit = min((degree for gauge in gauges for degree in gauge), default=sp.oo)
        bare = rewrite(link, _without_remainder)
        left, right = (_by_power(build.substitute(side, _model()), reading) for side in bare.args)
        degrees = sorted(degree for degree in {*left, *right} if degree < limit)
        pairs = ((left.get(n, build.ZERO), right.get(n, build.ZERO)) for n in degrees)
        return weakest(_equal(*pair) for pair in pairs)

    verdict = weakest(map(judge, links(reading.tree)))
    shown = [
        Step("The model", to_latex(build.make("eq", *item)))
        for item in _model().items()
        if item[0] in set(walk(reading.tree))
    ]
    return replace(prefaced("Compared power by power of sigma.", verdict), steps=tuple(shown))


@cache
def _equal(left: Node, right: Node) -> Verdict:
    return decide(Reading(build.make("eq", left, right), read_scope(_WHERE)))


def _without_remainder(node: Node) -> Node | None:
    if node.op != "add" or not contains(node, "order"):
        return None
    return build.add(*(term for term in node.args if not contains(term, "order")))


def judge_remainder(reading: Reading) -> Verdict:
    def measure() -> tuple[str, str]:
        smooth = moments.smoothness()
        needed = " and ".join(str(to_sympy(bound, smooth.scope)) for bound in smooth.conditions)
        slopes = [_remainder_order(*case) for case in ((2,), (0.25, 1e-12), (0.4, 1e-9))]
        error = f"For one source with c = 2 the remainder falls like sigma^{slopes[0]:.2f}."
        caveat = (
            f"For the density (3.84) the remainder is of order sigma^4 only if {needed}. With a"
            f" sharper cusp it falls like sigma^{slopes[1]:.2f} at c = 0.25 and like"
            f" sigma^{slopes[2]:.2f} at c = 0.4, as sigma^(2 + 4c) does."
        )
        return error, caveat

    verdict = approximation(judge_orders(reading), measure)
    consequence = "C stays right for every c, but for heavy tails it needs weaker noise to apply."
    return replace(verdict, consequence=consequence) if verdict.caveat else verdict


def judge_noiseless(reading: Reading) -> Verdict:
    entries = [bias.stationarity("i", column, order=0) for column in "ij"]
    if any(entry.expr != 0 for entry in entries):
        return Verdict("undecided", "The derivation does not find W A = I stationary.")
    table = {
        key: build.substitute(value, {build.symbol("sigma"): build.ZERO})
        for key, value in _model().items()
    }
    verdict = against(reading, table, [step for entry in entries for step in entry.steps[-2:]])
    return prefaced("Without noise, W A = I meets the stationarity condition.", verdict)


def judge_demixing(reading: Reading) -> Verdict:
    """Judge a formula for W in terms of C = B A, to first order."""
    scope = reading.scope
    mended = read_formula(r"W_{\text{ICA}} = (I + \sigma^2 C) A^{-1}", scope).tree
    first_order = {key: read_formula(r"A^{-1} + \sigma^2 B", scope).tree for key in mended.args[:1]}
    verdict = against(reading, _model() | first_order)
    if stands(verdict) or not stands(against(Reading(mended, scope), _model() | first_order)):
        return verdict
    left = example.residual(example.derived_bias() @ example.A)
    return replace(
        verdict,
        evidence=(
            "A factor inv(A) is missing. The appendix sets W = inv(A) + sigma^2 B and C = B A, and"
            f" (3.97), (3.98) are equations for that C. {verdict.evidence} On an example, the"
            f" printed W leaves {left:.0%} of the"
            " first-order error in the stationarity condition, and the corrected one a share of"
            f" {example.gap():.0e}."
        ),
        correction=to_latex(mended),
        consequence=(
            "(3.97)-(3.100) stand. But unless A = I, a W built from this line is wrong at first"
            " order, the very order that the appendix computes."
        ),
        steps=bias.stationarity("i", "j").steps,
    )


_ORDER = r" + \fancyscript{O}(\sigma ^4)"
_STATEMENTS = {
    "W without noise": (r"{\mathbf W}_{\text {ICA}} = {\mathbf A}^{-1}", judge_noiseless),
    "remainder of W": (
        r"{\mathbf W}_{\text {ICA}} = {\mathbf A}^{-1} + \sigma ^2 {\mathbf B}" + _ORDER + _LIMIT,
        judge_remainder,
    ),
    "noise-free outputs": (
        rf"\hat{{\mathbf y}} = \mathbf s + \sigma ^2 \mathbf B \mathbf A \mathbf s{_ORDER}"
        rf" = \mathbf s + \sigma ^2 \mathbf C \mathbf s{_ORDER}"
        rf" = \mathbf s + \sigma ^2 \mathbf b{_ORDER}{_LIMIT}",
        judge_orders,
    ),
    "W from C": (
        r"{\mathbf W}_{\text {ICA}} = {\mathbf A}^{-1} + \sigma ^2 {\mathbf C}",
        judge_demixing,
    ),
    "transformed covariance": (
        r"{\mathbf R}_{-1} = {\mathbf W} {\mathbf R}_{\mathbf{v}} {\mathbf W}^H ={\mathbf A}^{-1}"
        r" {\mathbf R}_{\mathbf{v}} {\mathbf A}^{-H} + \fancyscript{O}(\sigma ^2)" + _LIMIT,
        judge_orders,
    ),
    "transformed pseudo-covariance": (
        r"\bar{{\mathbf R}}_{-1}\!=\! {\mathbf W} \bar{{\mathbf R}}_{\mathbf{v}} {\mathbf W}^T ="
        r" {\mathbf A}^{-1} \bar{{\mathbf R}}_{\mathbf{v}} {\mathbf A}^{-T}"
        r" + \fancyscript{O}(\sigma ^2)" + _LIMIT,
        judge_orders,
    ),
    "symmetry of the covariances": (
        r"{\mathbf R}_{-1}^H = {\mathbf R}_{-1}, \qquad"
        r" \bar{{\mathbf R}}_{-1}^T = \bar{{\mathbf R}}_{-1}",
        judge_orders,
    ),
}

CLAIMS = [Claim(label, latex, _WHERE, judge) for label, (latex, judge) in _STATEMENTS.items()]
