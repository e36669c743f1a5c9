"""The bias in noise: (3.92), (3.97)-(3.100), and the conditions that the prose puts on them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import sympy as sp

from mdlsym.calculus.derivatives import wirtinger
from mdlsym.claims import Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym.latex import read_scope
from mdlsym_derivations.ica import bias, mixtures, moments
from mdlsym_derivations.ica.model import c, gamma
from mdlsym_verify.ica import example
from mdlsym_verify.judging import (
    HARMLESS,
    MINOR,
    Judge,
    Judges,
    against,
    agreement,
    by_name,
    confirmed,
    equals,
    links,
    prefaced,
    qualified,
    rewrite,
    stands,
    weakest,
)

_MATRICES = {"C": bias.C, "R_-1": bias.R, "Rbar_-1": bias.Rbar}
_yhat = sp.Symbol("yhat", complex=True)


def taylor(reading: Reading) -> Verdict:
    """Test the series on a general quadratic, for which its second order must be exact."""
    verdict = _on_a_quadratic(reading)
    y, yhat = build.symbol("y"), build.symbol("yhat")
    last = links(reading.tree)[-1].args[1]
    mended = build.make("eq", links(reading.tree)[0].args[0], build.substitute(last, {y: yhat}))
    if verdict.status != "refuted" or not stands(_on_a_quadratic(replace(reading, tree=mended))):
        return verdict
    evidence = (
        r"The last line takes its coefficients at $y$, but the series is about $\hat{y}$."
        " That makes the terms of second order three times too large. Take the quadratic with the"
        " value and the derivatives named below at that point."
    )
    return replace(
        verdict,
        evidence=f"{evidence} {verdict.evidence}",
        correction=to_latex(mended),
        consequence="Harmless: (3.97) and (3.98) are what the right series gives.",
        weight=HARMLESS,
    )


def _on_a_quadratic(reading: Reading) -> Verdict:
    quadratic = bias.expansion().expr
    points = (node.args for node in walk(reading.tree) if node.op == "apply" and node.args[1:])
    if any(second != build.make("conj", first) for first, second in points):
        return Verdict("undecided", "A function is not taken at a point and its conjugate.")
    names = {
        moments.named_partial(m, n).name: (m, n) for m in range(3) for n in range(3 - m) if m + n
    }
    scope = from_sympy(quadratic, read_scope(_SERIES))[1]

    def at(function: sp.Expr, point: Node) -> Node:
        offset = by_name(to_sympy(point, scope), {"y": _yhat + bias.offset, "yhat": _yhat}) - _yhat
        return from_sympy(function.xreplace({bias.offset: offset}))[0]

    def unwound(node: Node) -> sp.Expr:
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


def _by_quadrature() -> tuple[bool, str]:
    witness = "Quadrature of the stationarity condition on two noncircular sources"
    return agreement(witness, example.gap())


def _less(link: Node, derived: sp.Expr, scope: Scope, op: str, steps: Iterable[Step]) -> Verdict:
    """Decide that a relation has the sign ``op``, and that its sides differ by a derived amount."""
    if link.op != op:
        return Verdict("refuted", "The derivation gives another relation between these sides.")
    difference, scope = from_sympy(derived, scope)
    return equals(difference, _with_scalars(build.sub(*link.args)), scope, steps)


def stationarity(*entries: str) -> Judge:
    """Judge printed equations for C against entries of the stationarity condition."""

    def judge(reading: Reading) -> Verdict:
        conditions = (bias.stationarity(*entry) for entry in entries)
        verdict = weakest(
            _less(link, condition.expr, reading.scope, "eq", condition.steps)
            for link, condition in zip(links(reading.tree), conditions, strict=True)
        )
        text = "It is set against the stationarity condition, for any smooth densities."
        return confirmed(prefaced(text, verdict), _by_quadrature)

    return judge


def _solution(reading: Reading, column: str) -> Verdict:
    """Judge the printed parts of C_ii or C_ij against the solution of the derived equations."""
    real, imag = (bias.solution("i", column, part) for part in (sp.re, sp.im))
    scope = from_sympy(real.expr + imag.expr, reading.scope)[1]
    scope = scope.given(*real.conditions, *imag.conditions)
    solved = {from_sympy(bias.C("i", column))[0]: real.expr + sp.I * imag.expr}
    verdict = against(Reading(_with_scalars(reading.tree), scope), solved, real.steps + imag.steps)
    text = "It is tested with the derived solution, where that is unique."
    return confirmed(prefaced(text, verdict), _by_quadrature)


def diagonal(reading: Reading) -> Verdict:
    def caveat() -> str:
        phase = bias.solution("i", "i", sp.im).expr
        denominator = mixtures.specialised(sp.denom(phase))
        (root,) = sp.solve(by_name(denominator, {"gamma_i": gamma}), gamma)
        size = by_name(mixtures.specialised(phase), {"Rbar_ii": sp.I, "e_i": 0, "gamma_i": 0.01})
        return (
            "It leaves out every circular source, whose phase is free. For the density (3.84) the"
            rf" denominator of $\Im C_{{ii}}$ vanishes at $\gamma = {root}$. Near there it grows"
            rf" like $1/\gamma$: for a Gaussian with $\gamma = 0.01$ it is {float(size):.0f} times"
            " the imaginary part of the noise's pseudo-variance."
        )

    effect = "None for the SINR, which a phase does not change. For a circular source take 0."
    return qualified(_solution(reading, "i"), MINOR, caveat, effect)


def _solvable(reading: Reading, column: str) -> Verdict:
    """Judge whether the printed conditions say that the derived systems can be solved."""
    solutions = (bias.solution("i", column, part) for part in (sp.re, sp.im))
    verdict = weakest(
        _less(link, sp.denom(solution.expr), reading.scope, "ne", solution.steps)
        for link, solution in zip(links(reading.tree), solutions, strict=True)
    )
    return prefaced("It is set against the determinants of the derived equations.", verdict)


def identifiable(reading: Reading) -> Verdict:
    def caveat() -> str:
        determinant = mixtures.specialised(sp.denom(bias.solution("i", "j", sp.re).expr))
        gaussian = dict.fromkeys(("e_i", "e_j"), mixtures.excess().subs(c, 1))
        (twin,) = sp.solve(by_name(determinant, gaussian | {"gamma_i": gamma}), gamma)
        return (
            "Two Gaussian sources of equal noncircularity cannot be told apart. The first condition"
            rf" fails for $c = 1$ and $\gamma_i = {sp.latex(twin)}$, where neither a finite bias"
            " nor a bound exists."
        )

    effect = "The results need sources that ICA can identify."
    return qualified(_solvable(reading, "j"), MINOR, caveat, effect)


def symmetry(reading: Reading) -> Verdict:
    """Find the map of s under which the density is said to be the same, and what it makes real."""
    x, y = sp.symbols("x y", real=True)
    sides = [by_name(to_sympy(a, reading.scope), {"s": x + sp.I * y}) for a in reading.tree.args]
    calls = [side for side in sides if isinstance(side, sp.core.function.AppliedUndef)]
    maps = [sp.Matrix(call.args).jacobian([x, y]) for call in calls]
    if reading.tree.op != "eq" or [abs(J.det()) for J in maps] != [1, 1]:
        return Verdict("refuted", "No density has this symmetry, which would change its mass.")
    mirror = maps[0] * maps[1].inv()
    u = mirror[0, 0] + sp.I * mirror[1, 0]
    if mirror.det() != -1 or any(u ** moments.turn(name) != 1 for name in moments.CURVATURES):
        return Verdict("undecided", "This map does not take each moment to its conjugate.")
    sign = "minus " if u == -1 else ""
    evidence = (
        f"The map takes $s$ to {sign}its conjugate, and each moment to its own conjugate."
        r" So they are real, and $\gamma_i$ is too, which (3.100) needs and the text does not list."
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

JUDGES: Judges = {
    "3.92": (_SERIES, taylor),
    "3.97": ((*_ENTRIES, *_declared("C", *_OWN)), stationarity("ii")),
    "3.98": ((*_ENTRIES, *_declared("C", *_PAIR)), stationarity("ij", "ji")),
    "symmetry in Re s makes the moments real": (("s in C",), symmetry),
    "symmetry in Im s makes the moments real": (("s in C",), symmetry),
    "condition for 3.99": (_declared("R", "rho_i", "delta_i"), partial(_solvable, column="i")),
    "3.99": ((*_ENTRIES, *_declared("R", *_OWN)), diagonal),
    "conditions for 3.100": (_declared("R", *_PAIR), identifiable),
    "3.100": ((*_ENTRIES, *_declared("R", *_PAIR)), partial(_solution, column="j")),
}
