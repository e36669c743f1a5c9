"""One generalised Gaussian source: (3.84)-(3.89), (3.93)-(3.96) and the prose around them."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.integrals import densities
from mdlsym.checks import decide
from mdlsym.claims import Claim, Reading, Step, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym_derivations.ica import density, moments
from mdlsym_derivations.ica.model import DOMAIN, GGD, Q, alpha, c, gamma, s
from mdlsym_verify.ica import quadrature, samplers
from mdlsym_verify.ica.crosscheck import by_name, confirmed, same, stands
from mdlsym_verify.ica.printed import EQUATIONS
from mdlsym_verify.judging import Judge, against, definition, links

POINT = {"c": 0.4, "gamma": 0.6}
"""Where quadrature cross-checks the derivations."""

_ORDERS = {"varpi": (1, 0), "vartheta": (0, 1), "nu": (2, 0), "zeta": (0, 2), "epsilon": (1, 1)}
_OURS = {"s": s, "s_i": s, "c": c, "gamma": gamma, "alpha": alpha}
_witnessed = cache(lambda: quadrature.moments(*POINT.values()))


def _at(function: Any, first: Any, second: Any = None) -> Any:
    """Evaluate a function of s, with ``second`` in place of the conjugate if it is given."""
    if first == s and second is None:
        return function
    a, b = sp.Dummy(), sp.Dummy()
    parts = {sp.re(s): (a + b) / 2, sp.im(s): (a - b) / (2 * sp.I)}
    joined = {Q: sp.factor(Q.xreplace(parts)), **parts}
    return function.xreplace(joined).xreplace({a: first, b: second or first.conjugate()})


def _with_functions(node: Node, reading: Reading) -> Any:
    """Convert a printed tree, with the derived density, score and derivatives put in."""

    def meaning(call: Any) -> Any:
        name = call.name.removesuffix("_i")
        if name in _ORDERS:
            return _at(moments.partial(*_ORDERS[name]), *call.args)
        return _at((density.density() if name == "p" else density.score()).expr, *call.args)

    expr = by_name(to_sympy(node, reading.scope), _OURS)
    return expr.replace(lambda part: isinstance(part, sp.core.function.AppliedUndef), meaning)


def function_judge(derive: Any) -> Judge:
    """Judge a formula for the density or the score."""

    def judge(reading: Reading) -> Verdict:
        left, right = reading.tree.args
        derived = _with_functions(left, reading)
        verdict = same(derived, right, reading.scope, derive().steps)
        difference = derived - _with_functions(right, reading)
        with suppress(OutOfReach):
            if verdict.status == "supported" and densities.vanishes(difference, s, GGD.law):
                proof = "In elliptical coordinates the difference reduces to zero."
                verdict = replace(verdict, status="proved", evidence=f"{proof} {verdict.evidence}")
        return verdict

    return judge


def judge_score(reading: Reading) -> Verdict:
    verdict = function_judge(density.score)(reading)
    if not stands(verdict):
        return verdict
    printed = _with_functions(reading.tree.args[1], reading)
    function = sp.lambdify([s, c, gamma, alpha], printed, "numpy")
    scale = float(by_name(density.scale().expr, POINT))
    draws = samplers.complex_ggd(POINT["c"], POINT["gamma"], 4000, np.random.default_rng(0))
    truth = samplers.conjugate_score(draws, draws.conj(), *POINT.values()).conj()
    wrong = np.mean(~np.isclose(function(draws, *POINT.values(), scale), truth))
    caveat = (
        "Right on paper, but NaN or wrong when it is coded as printed."
        " It raises two negative numbers to powers that are not whole, and both must take"
        " the same branch. In real floating point it is NaN. In complex floating point, rounding"
        f" picks the branch: at c = {POINT['c']}, NumPy gives a wrong value on {wrong:.0%} of"
        f" {len(draws)} samples."
    )
    return replace(
        verdict,
        caveat=caveat,
        correction=rf"\varphi = {density.score().latex}",
        consequence="None for the results. Code should use the form whose bases are positive.",
    )


def _means(reading: Reading) -> dict[Node, Derivation]:
    """Evaluate each printed expectation under the derived density."""
    return {
        node: moments.average(_with_functions(node.args[0], reading))
        for node in walk(reading.tree)
        if node.op == "expectation"
    }


def moment_judge(*names: str) -> Judge:
    """Judge a chain of a moment's name, its definition and its value."""

    def judge(reading: Reading) -> Verdict:
        means = _means(reading)
        table = {node: mean.tree for node, mean in means.items()}
        for name, index in product(moments.INTEGRANDS, ("", "_i")):
            table[build.symbol(name + index)] = moments.moment(name).tree
        steps = [*density.score().steps]
        for node, mean in means.items():
            steps += [Step("The mean to find", to_latex(node)), *mean.steps]
        needed = tuple(condition for mean in means.values() for condition in mean.conditions)
        scope = replace(reading.scope, constraints=(*reading.scope.constraints, *needed))
        verdict = against(replace(reading, scope=scope), table, steps)
        if stands(verdict):
            where = " and ".join(map(to_latex, needed)) or "all c > 0 and gamma < 1"
            proof = f"Derived by moment rules, which converge for {where}."
            caveat = f"The mean exists only for {where}." if needed else ""
            verdict = replace(verdict, evidence=f"{proof} {verdict.evidence}", caveat=caveat)

        def gap() -> float:
            values = [complex(by_name(mean.expr, POINT)) for mean in means.values()]
            return max(min(abs(value - _witnessed()[name]) for value in values) for name in names)

        return confirmed(verdict, "Quadrature at c = 0.4, gamma = 0.6", gap)

    return judge


def curvature_definition(reading: Reading) -> Verdict:
    """Accept two definitions, and give the closed forms that the chapter leaves out."""
    steps = []
    for link, mean in zip(links(reading.tree), _means(reading).values(), strict=True):
        where = " and ".join(map(to_latex, mean.conditions)) or "all c > 0 and gamma < 1"
        steps.append(Step(f"Under (3.84), for {where}", f"{to_latex(link)} = {mean.latex}"))
    evidence = "Defines two moments. The steps give their closed forms for the density (3.84)."
    return Verdict("definition", evidence, steps=tuple(steps))


def judge_scale(reading: Reading) -> Verdict:
    verdict = against(reading, {build.symbol("alpha"): density.scale().tree}, density.scale().steps)
    return confirmed(verdict, "The power by quadrature", lambda: abs(_witnessed()["power"] - 1))


def judge_range(reading: Reading) -> Verdict:
    """Look in the stated range for a gamma at which the derived density does not exist."""
    pdf = density.density().expr
    poles = {
        root
        for p in pdf.atoms(sp.Pow)
        if p.exp.is_negative and p.base.free_symbols == {gamma}
        for root in sp.solve(p.base, gamma)
    }
    for pole in sorted(poles):
        table = {build.symbol("gamma"): from_sympy(pole)[0]}
        if stands(decide(Reading(build.substitute(reading.tree, table), reading.scope))):
            return Verdict(
                "refuted",
                f"At gamma = {pole} the density (3.84) divides by zero: the source is then real,"
                " and has no density in the plane. Kappa, xi, eta and beta have a pole there too.",
                witness={"gamma": pole},
                correction=rf"0 \le \gamma < {pole}",
                consequence="None for gamma < 1. Real sources need the real bound (3.90), (3.91).",
                steps=density.density().steps,
            )
    return Verdict("proved", "The range holds no pole of the derived density.")


_POINT = ("s in C", *DOMAIN, "alpha > 0")
_SOURCE = (*DOMAIN, "s ~ CGGD(c, gamma)")
_INDEXED = (*DOMAIN, "s_i ~ CGGD(c, gamma)", "zeta_i function")

CLAIMS = [
    Claim("3.84", EQUATIONS["3.84"], _POINT, function_judge(density.density)),
    Claim("3.85", EQUATIONS["3.85"], (*_POINT, r"s \ne 0"), judge_score),
    *(
        Claim(label, EQUATIONS[label], (*_SOURCE, "kappa > 0", f"{name} in R"), moment_judge(name))
        for label, name in (("3.86", "kappa"), ("3.87", "xi"), ("3.88", "eta"), ("3.89", "beta"))
    ),
    Claim("3.93", EQUATIONS["3.93"], _INDEXED, curvature_definition),
    Claim(
        "3.94",
        EQUATIONS["3.94"],
        (*_INDEXED, "kappa_i > 0", "xi_i in R"),
        moment_judge("kappa'", "xi'"),
    ),
    Claim("3.95", EQUATIONS["3.95"], _INDEXED, curvature_definition),
    Claim("3.96", EQUATIONS["3.96"], _INDEXED, curvature_definition),
    Claim("zero mean", r"\mathrm{E}[s] = 0", _SOURCE, moment_judge("mean")),
    Claim("unit power", r"\mathrm{E}[|s|^2]=1", _SOURCE, moment_judge("power")),
    Claim("noncircularity", r"\gamma = \mathrm{E}[s^2]", _SOURCE, moment_judge("gamma")),
    Claim("range of gamma", r"\gamma \in [0,1]", ("gamma in R",), judge_range),
    Claim(
        "alpha", r"\alpha = \varGamma (2/c)/\varGamma (1/c)", ("c > 0", "alpha > 0"), judge_scale
    ),
    Claim(
        "score",
        r"\varphi (s,s^*) = - \frac{\partial }{\partial s^*} \ln p(s,s^*)",
        ("s in C",),
        definition("the score of a complex density"),
    ),
]
