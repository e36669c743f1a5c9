"""The bias in noise: (3.92), (3.97)-(3.100), and the conditions that the prose puts on them."""

from dataclasses import replace
from typing import Any

import sympy as sp

from mdlsym.calculus.derivatives import wirtinger
from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym.latex import read_scope
from mdlsym_derivations.ica import bias, mixtures, moments
from mdlsym_derivations.ica.model import c, gamma
from mdlsym_verify.ica import example
from mdlsym_verify.ica.crosscheck import by_name, confirmed, prefaced, same, stands
from mdlsym_verify.ica.printed import EQUATIONS
from mdlsym_verify.judging import Judge, against, links, rewrite, weakest

_WITNESS = "Quadrature of the stationarity condition on two noncircular sources"
_MATRICES = {"C": bias.C, "R_-1": bias.R, "Rbar_-1": bias.Rbar}
_yhat = sp.Symbol("yhat", complex=True)


def judge_taylor(reading: Reading) -> Verdict:
    """Test the series on a general quadratic, for which its second order must be exact."""
    verdict = _on_a_quadratic(reading)
    y, yhat = build.symbol("y"), build.symbol("yhat")
    last = links(reading.tree)[-1].args[1]
    mended = build.make("eq", links(reading.tree)[0].args[0], build.substitute(last, {y: yhat}))
    if verdict.status != "refuted" or not stands(_on_a_quadratic(replace(reading, tree=mended))):
        return verdict
    evidence = (
        "The last line takes its coefficients at y, but the series is about the point with the hat."
        " That makes the terms of second order three times too large. Take the quadratic with the"
        " value and the derivatives named below at that point."
    )
    return replace(
        verdict,
        evidence=f"{evidence} {verdict.evidence}",
        correction=to_latex(mended),
        consequence="A slip of notation only: (3.97) and (3.98) are what the right series gives.",
    )


def _on_a_quadratic(reading: Reading) -> Verdict:
    quadratic = bias.expansion().expr
    names = {
        moments.named_partial(m, n).name: (m, n) for m in range(3) for n in range(3 - m) if m + n
    }
    scope = from_sympy(quadratic, read_scope(_SERIES))[1]

    def at(function: Any, point: Node) -> Node:
        offset = by_name(to_sympy(point, scope), {"y": _yhat + bias.offset, "yhat": _yhat}) - _yhat
        return from_sympy(function.xreplace({bias.offset: offset}))[0]

    def unwound(node: Node) -> Any:
        if node.op != "derivative":
            return quadratic if node.op == "conj" else quadratic.conjugate()
        return wirtinger.derivative(
            unwound(node.args[0]), bias.offset, conjugate=node.value == "conj"
        )

    def meaning(node: Node) -> Node | None:
        if node.op == "derivative":  # no point is printed, so it gets the one that is right
            return at(unwound(node), build.symbol("yhat"))
        if node.op != "apply":
            return None
        if node.name in names:
            return at(wirtinger.partial(quadratic, bias.offset, *names[node.name]), node.args[0])
        return at(quadratic.conjugate(), node.args[0]) if node.args else build.ZERO

    return against(Reading(rewrite(reading.tree, meaning), scope), {}, bias.expansion().steps)


def _with_scalars(node: Node) -> Node:
    """Name each entry of C and of the noise's two matrices as the derivation does."""

    def entry(part: Node) -> Node | None:
        if part.op != "entry":
            return None
        matrix, row, column = part.args
        names = (m for m in walk(matrix) if m.op == "symbol" and m.shape)
        entries = {m: from_sympy(_MATRICES[m.name](row.name, column.name))[0] for m in names}
        return build.substitute(matrix, entries)

    return rewrite(node, entry)


def stationarity_judge(*entries: str) -> Judge:
    """Judge printed equations for C against entries of the stationarity condition."""

    def judge(reading: Reading) -> Verdict:
        verdicts = (
            same(derived.expr, _with_scalars(build.sub(*link.args)), reading.scope, derived.steps)
            for link, entry in zip(links(reading.tree), entries, strict=True)
            for derived in [bias.stationarity(*entry)]
        )
        text = "Set against the stationarity condition, for any smooth densities."
        return confirmed(prefaced(text, weakest(verdicts)), _WITNESS, example.gap)

    return judge


def solution_judge(column: str) -> Judge:
    """Judge the printed parts of C_ii or C_ij against the solution of the derived equations."""

    def judge(reading: Reading) -> Verdict:
        real, imag = (bias.solution("i", column, part) for part in (sp.re, sp.im))
        scope = from_sympy(real.expr + imag.expr, reading.scope)[1]
        scope = replace(scope, constraints=(*scope.constraints, *real.conditions, *imag.conditions))
        solved = {from_sympy(bias.C("i", column))[0]: from_sympy(real.expr + sp.I * imag.expr)[0]}
        steps = (*real.steps, *imag.steps[len(bias.stationarity("i", column).steps) :])
        verdict = against(Reading(_with_scalars(reading.tree), scope), solved, steps)
        text = "Set against the derived solution, where that is unique."
        return confirmed(prefaced(text, verdict), _WITNESS, example.gap)

    return judge


def judge_diagonal(reading: Reading) -> Verdict:
    verdict = solution_judge("i")(reading)
    if not stands(verdict):
        return verdict
    phase = bias.solution("i", "i", sp.im).expr
    denominator = mixtures.specialised(sp.denom(phase))
    (root,) = sp.solve(by_name(denominator, {"gamma_i": gamma}), gamma)
    per_noise = by_name(mixtures.specialised(phase), {"Rbar_ii": sp.I, "e_i": 0, "gamma_i": 0.01})
    caveat = (
        "It leaves out every circular source, whose phase is free. For the density (3.84) the"
        f" denominator of Im C_ii vanishes at gamma = {root}. Near there Im C_ii grows"
        f" like 1/gamma: for a Gaussian with gamma = 0.01 it is {float(per_noise):.0f} times the"
        " imaginary part of the noise's pseudo-variance."
    )
    consequence = "None for the SINR, which a phase does not change. For a circular source take 0."
    return replace(verdict, caveat=caveat, consequence=consequence)


def condition_judge(column: str) -> Judge:
    """Judge whether the printed inequalities say that the derived systems can be solved."""

    def judge(reading: Reading) -> Verdict:
        solutions = [bias.solution("i", column, part) for part in (sp.re, sp.im)]
        verdict = weakest(
            same(sp.denom(solution.expr), build.sub(*link.args), reading.scope, solution.steps)
            for link, solution in zip(links(reading.tree), solutions, strict=True)
        )
        return prefaced("Set against the determinants of the derived equations.", verdict)

    return judge


def judge_identifiable(reading: Reading) -> Verdict:
    verdict = condition_judge("j")(reading)
    if not stands(verdict):
        return verdict
    determinant = mixtures.specialised(sp.denom(bias.solution("i", "j", sp.re).expr))
    gaussian = dict.fromkeys(("e_i", "e_j"), mixtures.excess().subs(c, 1))
    (twin,) = sp.solve(by_name(determinant, gaussian | {"gamma_i": gamma}), gamma)
    caveat = (
        "Two Gaussian sources of equal noncircularity cannot be told apart. The first condition"
        f" fails for c = 1 and gamma_i = {twin}, where neither a finite bias nor a bound exists."
    )
    return replace(
        verdict, caveat=caveat, consequence="The results need sources that ICA can identify."
    )


def judge_symmetry(reading: Reading) -> Verdict:
    """Find the map of s under which the density is said to be the same, and what it makes real."""
    x, y = sp.symbols("x y", real=True)
    sides = [by_name(to_sympy(a, reading.scope), {"s": x + sp.I * y}) for a in reading.tree.args]
    calls = [side for side in sides if isinstance(side, sp.core.function.AppliedUndef)]
    maps = [sp.Matrix(call.args).jacobian([x, y]) for call in calls]
    if [abs(J.det()) for J in maps] != [1, 1]:
        return Verdict("refuted", "No density has this symmetry, which would change its mass.")
    symmetry = maps[0] * maps[1].inv()
    u = symmetry[0, 0] + sp.I * symmetry[1, 0]
    if symmetry.det() != -1 or any(u ** moments.turn(name) != 1 for name in moments.CURVATURES):
        return Verdict("undecided", "This map does not take each moment to its conjugate.")
    sign = "minus " if u == -1 else ""
    evidence = (
        f"The map takes s to {sign}its conjugate, and each moment to its own conjugate."
        " So they are real, and gamma_i is too, which (3.100) needs and the text does not list."
    )
    return Verdict("proved", evidence)


def _declared(field: str, *names: str) -> tuple[str, ...]:
    return tuple(f"{name} in {field}" for name in names)


_ENTRIES = (
    "C in C^{N x N}",
    "R_{-1} in C^{N x N} hermitian",
    r"\bar{R}_{-1} in C^{N x N} symmetric",
    "i in Z",
    "j in Z",
    r"i \ne j",
)
_OWN = ("rho_i", "delta_i", "kappa_i", "lambda_i", "xi_i", "omega_i", "tau_i")
_PAIR = ("kappa_i", "kappa_j", "xi_i", "xi_j", "gamma_i", "gamma_j")
_SERIES = (*_declared("C", "y", r"\hat{y}", r"\Delta y"), "zeta function")

CLAIMS = [
    Claim("3.92", EQUATIONS["3.92"], _SERIES, judge_taylor),
    Claim("3.97", EQUATIONS["3.97"], (*_ENTRIES, *_declared("C", *_OWN)), stationarity_judge("ii")),
    Claim(
        "3.98",
        EQUATIONS["3.98"],
        (*_ENTRIES, *_declared("C", *_PAIR)),
        stationarity_judge("ij", "ji"),
    ),
    Claim("3.99", EQUATIONS["3.99"], (*_ENTRIES, *_declared("R", *_OWN)), judge_diagonal),
    Claim("3.100", EQUATIONS["3.100"], (*_ENTRIES, *_declared("R", *_PAIR)), solution_judge("j")),
    Claim(
        "condition for 3.99",
        r"\rho _i + 1 \pm \delta _i \ne 0",
        _declared("R", "rho_i", "delta_i"),
        condition_judge("i"),
    ),
    Claim(
        "conditions for 3.100",
        r"(\gamma _j \xi _i+\kappa _i)(\gamma _i \xi _j + \kappa _j) \ne 1, \qquad"
        r" (\gamma _j \xi _i-\kappa _i)(\gamma _i \xi _j - \kappa _j) \ne 1",
        _declared("R", *_PAIR),
        judge_identifiable,
    ),
    Claim(
        "symmetry in Re s makes the moments real",
        r"p(-\mathfrak {R}s, \mathfrak {I}s)=p(\mathfrak {R}s, \mathfrak {I}s)",
        ("s in C",),
        judge_symmetry,
    ),
    Claim(
        "symmetry in Im s makes the moments real",
        r"p(\mathfrak {R}s, -\mathfrak {I}s)=p(\mathfrak {R}s, \mathfrak {I}s)",
        ("s in C",),
        judge_symmetry,
    ),
]
