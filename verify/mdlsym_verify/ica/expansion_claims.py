"""The prose's expansions in the noise power, and the abstract's claim about the SINR."""

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from mdlsym import ica
from mdlsym.checks import decide
from mdlsym.claims import Claim, Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, contains, walk
from mdlsym.latex import read_formula, read_scope
from mdlsym_derivations.ica import bias, mixtures, moments, sinr
from mdlsym_verify.ica import example, quadrature
from mdlsym_verify.ica.crosscheck import by_name, stands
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
        verdicts = (decide(Reading(build.make("eq", *pair), reading.scope)) for pair in pairs)
        return weakest(verdicts)

    verdict = weakest(map(judge, links(reading.tree)))
    shown = [
        Step("The model", to_latex(build.make("eq", *item)))
        for item in _model().items()
        if item[0] in set(walk(reading.tree))
    ]
    evidence = f"Compared power by power of sigma. {verdict.evidence}"
    return replace(verdict, evidence=evidence, steps=tuple(shown))


def _without_remainder(node: Node) -> Node | None:
    if node.op != "add" or not contains(node, "order"):
        return None
    return build.add(*(term for term in node.args if not contains(term, "order")))


def judge_remainder(reading: Reading) -> Verdict:
    def measure() -> tuple[str, str]:
        smooth = moments.smoothness()
        needed = " and ".join(str(to_sympy(bound, smooth.scope)) for bound in smooth.conditions)
        error = f"For one source with c = 2 the measured remainder falls like sigma^{_remainder_order(2):.2f}."
        caveat = (
            f"For the density (3.84) a term in sigma^4 exists only if {needed}. With a sharper cusp"
            f" the remainder is larger: it falls like sigma^{_remainder_order(0.25, 1e-12):.2f} at c = 0.25"
            f" and like sigma^{_remainder_order(0.4, 1e-9):.2f} at c = 0.4, as sigma^(2 + 4c) does."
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
    evidence = f"Without noise, W A = I meets the stationarity condition. {verdict.evidence}"
    return replace(verdict, evidence=evidence)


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
            "The appendix sets W = inv(A) + sigma^2 B and C = B A, and (3.97), (3.98) are equations"
            f" for that C. {verdict.evidence} On an example, the printed W leaves {left:.0%} of the"
            f" first-order error in the stationarity condition, and the corrected one {example.gap():.0e}."
        ),
        correction=to_latex(mended),
        consequence=(
            "(3.97)-(3.100) stand. But unless A = I, a W built from this line is wrong at first"
            " order, the very order that the appendix computes."
        ),
        steps=bias.stationarity("i", "j").steps,
    )


def judge_sinr(reading: Reading) -> Verdict:
    """Compare the leading terms of the two derived series, and measure what the next ones do."""
    series = sinr.expansion().expr
    best = series.subs({bias.C("i", j): -bias.R("i", j) for j in "jk"})
    leading = [
        by_name(x.coeff(sinr.power, -1) / sinr.power, {"sigma^2": bias.sigma**2})
        for x in (series, best)
    ]
    scope = from_sympy(sp.Add(*leading), reading.scope)[1]
    table = {
        build.symbol(name): from_sympy(x)[0]
        for name, x in zip(("S_ICA", "S_MMSE"), leading, strict=True)
    }
    verdict = against(
        Reading(build.make("eq", *reading.tree.args), scope), table, sinr.loss().steps
    )

    def measure() -> tuple[str, str]:
        noisy: dict[str, Any] = {"mixing": example.A, "noise_cov": np.eye(2), "noise_power": 0.01}
        shapes, gammas = (
            np.array([0.3, 0.5, 2, 4])[:, None, None],
            np.array([[0, 0], [0.3, 0.3], [0.2, 0.7]]),
        )
        wide, near = ica.sinr(shapes, gammas, **noisy), ica.sinr(1, [0.5, 0.6], **noisy)
        loss, worse, plain = (
            10 * np.log10(a / b).max()
            for a, b in ((wide.mmse, wide.ica), (near.mmse, near.ica), (near.mmse, near.inverse))
        )
        error = f"On an example at 20 dB, with c from 0.3 to 0.5 or from 2 to 4, ICA loses at most {loss:.2f} dB."
        caveat = (
            "The loss is unbounded near sources that cannot be identified, and ICA can then be worse"
            f" than inv(A): for Gaussian sources with gamma = 0.5 and 0.6 it loses {worse:.2f} dB"
            f" where inv(A) loses {plain:.2f} dB."
        )
        return error, caveat

    return approximation(verdict, measure)


_REST = r"+ \fancyscript{O}(\sigma ^4)"

CLAIMS = [
    Claim(
        "W without noise", r"{\mathbf W}_{\text {ICA}} = {\mathbf A}^{-1}", _WHERE, judge_noiseless
    ),
    Claim(
        "remainder of W",
        rf"{{\mathbf W}}_{{\text {{ICA}}}} = {{\mathbf A}}^{{-1}} + \sigma ^2 {{\mathbf B}} {_REST}{_LIMIT}",
        _WHERE,
        judge_remainder,
    ),
    Claim(
        "noise-free outputs",
        r"\hat{\mathbf{y}} = {\mathbf{s}} + \sigma ^2 {\mathbf B} {\mathbf A} {\mathbf{s}}"
        + _REST
        + r"= {\mathbf{s}} + \sigma ^2 {\mathbf C} {\mathbf{s}}"
        + _REST
        + r"={\mathbf{s}}+\sigma ^2 {\mathbf{b}}"
        + _REST
        + _LIMIT,
        _WHERE,
        judge_orders,
    ),
    Claim(
        "W from C",
        r"{\mathbf W}_{\text {ICA}} = {\mathbf A}^{-1} + \sigma ^2 {\mathbf C}",
        _WHERE,
        judge_demixing,
    ),
    Claim(
        "transformed covariance",
        r"{\mathbf R}_{-1} = {\mathbf W} {\mathbf R}_{\mathbf{v}} {\mathbf W}^H ={\mathbf A}^{-1}"
        r" {\mathbf R}_{\mathbf{v}} {\mathbf A}^{-H} + \fancyscript{O}(\sigma ^2)" + _LIMIT,
        _WHERE,
        judge_orders,
    ),
    Claim(
        "transformed pseudo-covariance",
        r"\bar{{\mathbf R}}_{-1}\!=\! {\mathbf W} \bar{{\mathbf R}}_{\mathbf{v}} {\mathbf W}^T ="
        r" {\mathbf A}^{-1} \bar{{\mathbf R}}_{\mathbf{v}} {\mathbf A}^{-T} + \fancyscript{O}(\sigma ^2)"
        + _LIMIT,
        _WHERE,
        judge_orders,
    ),
    Claim(
        "symmetry of the covariances",
        r"{\mathbf R}_{-1}^H = {\mathbf R}_{-1}, \qquad \bar{{\mathbf R}}_{-1}^T = \bar{{\mathbf R}}_{-1}",
        _WHERE,
        judge_orders,
    ),
    Claim(
        "SINR close to MMSE",
        r"S_{\text{ICA}} \approx S_{\text{MMSE}}",
        (r"S_{\text{ICA}} > 0", r"S_{\text{MMSE}} > 0"),
        judge_sinr,
    ),
]
