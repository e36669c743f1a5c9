"""One generalised Gaussian source: (3.84)-(3.89), (3.93)-(3.96) and the prose around them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.integrals import densities
from mdlsym.claims import Reading, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym_derivations.ica import density, moments
from mdlsym_derivations.ica.model import DOMAIN, GGD, Q, alpha, c, gamma, s
from mdlsym_verify.ica import quadrature, samplers
from mdlsym_verify.judging import (
    LIMITING,
    MINOR,
    Judge,
    Judges,
    against,
    agreement,
    by_name,
    confirmed,
    defining,
    derived,
    prefaced,
    qualified,
    stands,
)

POINT = {"c": 0.4, "gamma": 0.6}
"""Where quadrature cross-checks the derivations."""

_ORDERS = {"varpi": (1, 0), "vartheta": (0, 1), "nu": (2, 0), "zeta": (0, 2), "epsilon": (1, 1)}
_OURS = {"s": s, "s_i": s, "c": c, "gamma": gamma, "alpha": alpha}
_witnessed = cache(lambda: quadrature.moments(*POINT.values()))


def _at(function: sp.Expr, first: sp.Expr, second: sp.Expr | None = None) -> sp.Expr:
    """Evaluate a function of s, with ``second`` in place of the conjugate if it is given."""
    if first == s and second is None:
        return function
    a, b = sp.Dummy(), sp.Dummy()
    parts = {sp.re(s): (a + b) / 2, sp.im(s): (a - b) / (2 * sp.I)}
    joined = {Q: sp.factor(Q.xreplace(parts)), **parts}
    return function.xreplace(joined).xreplace({a: first, b: second or first.conjugate()})


def _with_functions(node: Node, scope: Scope) -> sp.Expr:
    """Convert a printed tree, with the derived density, score and derivatives put in."""

    def meaning(call: sp.Expr) -> sp.Expr:
        name = call.name.removesuffix("_i")
        if name in _ORDERS:
            return _at(moments.partial(*_ORDERS[name]), *call.args)
        return _at((density.density() if name == "p" else density.score()).expr, *call.args)

    expr = by_name(to_sympy(node, scope), _OURS)
    return expr.replace(lambda part: isinstance(part, sp.core.function.AppliedUndef), meaning)


def function(derive: Callable[[], Derivation]) -> Judge:
    """Judge a formula for the density or the score."""

    def judge(reading: Reading) -> Verdict:
        calls = (node for node in walk(reading.tree) if node.op == "apply")
        meanings = {call: _with_functions(call, reading.scope) for call in calls}
        verdict = against(reading, meanings, derive().steps)
        difference = _with_functions(build.sub(*reading.tree.args), reading.scope)
        with suppress(OutOfReach):
            if verdict.status == "supported" and densities.vanishes(difference, s, GGD.law):
                proof = "In elliptical coordinates the difference reduces to zero."
                verdict = replace(prefaced(proof, verdict), status="proved")
        return prefaced("It is tested with the derived function.", verdict)

    return judge


def score(reading: Reading) -> Verdict:
    def caveat() -> str:
        printed = _with_functions(reading.tree.args[1], reading.scope)
        coded = sp.lambdify([s, c, gamma, alpha], printed, "numpy")
        scale = float(by_name(density.scale().expr, POINT))
        draws = samplers.complex_ggd(POINT["c"], POINT["gamma"], 4000, np.random.default_rng(0))
        truth = samplers.conjugate_score(draws, draws.conj(), *POINT.values()).conj()
        wrong = np.mean(~np.isclose(coded(draws, *POINT.values(), scale), truth))
        return bool(wrong) * (
            "Right on paper, but NaN or wrong when it is coded as printed. It raises two negative"
            " numbers to powers that are not whole, and both must take the same branch. In real"
            " floating point it is NaN. In complex floating point, rounding picks the branch: at"
            f" $c = {POINT['c']}$, NumPy gives a wrong value on {wrong:.0%} of {len(draws)}"
            f" samples."
        )

    effect = "None for the results. Code should use the form whose bases are positive."
    verdict = qualified(function(density.score)(reading), LIMITING, caveat, effect)
    safe = rf"\varphi(s,s^*) = {density.score().latex}"
    return replace(verdict, correction=safe) if verdict.caveat else verdict


def means(*names: str) -> Judge:
    """Judge relations between the moments' names, their definitions and their values."""

    def judge(reading: Reading) -> Verdict:
        scope = reading.scope
        found = {
            node: moments.average(_with_functions(node.args[0], scope), name=to_latex(node))
            for node in walk(reading.tree)
            if node.op == "expectation"
        }
        used = {node.name for node in walk(reading.tree) if node.op == "symbol"} - {"gamma"}
        named = {
            build.symbol(name + index): moments.moment(name).tree
            for name, index in product(moments.INTEGRANDS | moments.CURVATURES, ("", "_i"))
            if name + index in used
        }
        needed = tuple(bound for mean in found.values() for bound in mean.conditions)
        narrowed = replace(reading, scope=scope.given(*needed))
        verdict = against(narrowed, named | found, density.score().steps)
        where = " and ".join(f"${to_latex(bound)}$" for bound in needed)
        values = [complex(by_name(mean.expr, POINT)) for mean in found.values() if stands(verdict)]

        def witness() -> tuple[bool, str]:
            gaps = (min(abs(value - _witnessed()[name]) for value in values) for name in names)
            return agreement(r"Quadrature at $c = 0.4$, $\gamma = 0.6$", max(gaps))

        verdict = confirmed(prefaced("It is tested with the derived moments.", verdict), witness)
        return qualified(verdict, LIMITING, lambda: where and f"The mean exists only for {where}.")

    return judge


def range_of_gamma(reading: Reading) -> Verdict:
    """Look in the stated range for a gamma at which the derived density does not exist."""
    powers = density.density().expr.atoms(sp.Pow)
    divisors = (p.base for p in powers if p.exp.is_negative and p.base.free_symbols == {gamma})
    for pole in sorted({root for divisor in divisors for root in sp.solve(divisor, gamma)}):
        if stands(against(reading, {r"\gamma": pole})):
            return Verdict(
                "refuted",
                rf"At $\gamma = {pole}$ the density (3.84) divides by zero. The source is then"
                r" real, and has no density in the plane. $\kappa$, $\xi$, $\eta$ and $\beta$ have"
                " a pole there too.",
                witness={"gamma": pole},
                correction=r"\gamma \in [0,1)",
                consequence="Harmless for any other source. A real one needs (3.90) and (3.91).",
                steps=density.density().steps,
                weight=MINOR - 0.1,
            )
    if not stands(against(reading, {r"\gamma": sp.S.Half})):
        return Verdict("undecided", "It is not the range of the noncircularity.")
    return Verdict("proved", "The range holds no pole of the derived density.")


def _real(*names: str) -> tuple[str, ...]:
    return tuple(f"{name} in R" for name in names)


_POINT = ("s in C", *DOMAIN, "alpha > 0")
_SOURCE = (*DOMAIN, "s ~ CGGD(c, gamma)", *_real(*moments.INTEGRANDS))
_NAMES = _real(*(f"{name}_i" for name in moments.CURVATURES))
_INDEXED = (*DOMAIN, "s_i ~ CGGD(c, gamma)", "zeta_i function", *_NAMES)

JUDGES: Judges = {
    "range of gamma": (("gamma in R",), range_of_gamma),
    "alpha": (("c > 0", "alpha > 0"), defining(derived(lambda _: {r"\alpha": density.scale()}))),
    "3.84": (_POINT, defining(function(density.density))),
    "3.85": ((*_POINT, r"s \ne 0"), score),
    "3.86": (_SOURCE, means("kappa")),
    "3.87": (_SOURCE, means("xi")),
    "3.88": (_SOURCE, means("eta")),
    "3.89": (_SOURCE, means("beta")),
    "3.93": (_INDEXED, defining(means("rho", "delta"))),
    "3.94": (_INDEXED, means("kappa'", "xi'")),
    "3.95": (_INDEXED, defining(means("omega", "tau"))),
    "3.96": (_INDEXED, defining(means("lambda", "gamma"))),
}
