"""The Cramér-Rao bound for real sources: (3.90), (3.91) and the identity for eta."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import sympy as sp

from mdlsym.calculus.integrals import densities
from mdlsym.calculus.moments import elliptical
from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node
from mdlsym_derivations.ica import fisher, moments, sources
from mdlsym_derivations.steps import mean_of, step
from mdlsym_verify.ica import quadrature
from mdlsym_verify.judging import (
    Judge,
    Judges,
    against,
    agreement,
    by_name,
    confirmed,
    links,
    prefaced,
    rewrite,
    stands,
    weakest,
)

a = sp.Symbol("a", positive=True)
EXPONENTS = {"i": 4, "j": 2}
"""The real generalised Gaussian sources on which quadrature cross-checks the bound."""


def _generator(q: sp.Expr) -> sp.Expr:
    return sp.exp(-(q ** (a / 2)))


@cache
def _gap(column: str) -> float:
    values = {
        f"{name}_{index}": moment.expr.subs(a, exponent)
        for name, moment in moments.real_moments(_generator, a).items()
        for index, exponent in EXPONENTS.items()
    }
    derived = by_name(fisher.bound("i", column, real=True).expr, {"L": 1, **values})
    witnessed = quadrature.real_bound(*EXPONENTS.values())[0, "ij".index(column)]
    return abs(float(derived / witnessed) - 1)


def bound(column: str) -> Judge:
    """Judge whether the printed limit is the bound, and holds for any variance from there up."""

    def judge(reading: Reading) -> Verdict:
        found = fisher.bound("i", column, real=True)
        names = (x.name for x in found.expr.free_symbols)
        least = by_name(found.expr, {n: sp.Symbol(n.replace("_", "mathring_")) for n in names})
        variance = rf"\mathrm{{var}}(\hat{{G}}_{{i{column}}})"
        tight = replace(reading, tree=build.make("eq", *reading.tree.args))
        cases = (tight, least), (reading, least + sp.Symbol("excess", nonnegative=True))
        verdict = weakest(against(case, {variance: value}, found.steps) for case, value in cases)
        verdict = prefaced("It is tested with the inverse of the derived Fisher matrix.", verdict)
        witness = "The whole Fisher matrix by quadrature"
        return confirmed(verdict, lambda: agreement(witness, _gap(column)))

    return judge


def real_eta(reading: Reading) -> Verdict:
    """Check the identity on real generalised Gaussians, and prove it by parts for any density."""
    x, phi, slope = sp.symbols("x phi slope", real=True)
    law, score = elliptical.symmetric(_generator, a), a * sp.Abs(x) ** a / x

    def integrand(node: Node, function: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        expr = by_name(to_sympy(node, reading.scope), {"smathring": x})
        return expr.replace(sp.Function("varphimathring"), function).doit()

    def mean(node: Node) -> Node | None:
        if node == build.symbol("etamathring"):
            return moments.real_moments(_generator, a)["eta"].tree
        if node.op != "expectation":
            return None
        body = integrand(node.args[0], lambda point: score.subs(x, point))
        return from_sympy(densities.expectation(body, {x: law}).value)[0]

    verdict = against(replace(reading, tree=rewrite(reading.tree, mean)), {})
    if not stands(verdict):
        return verdict
    last = build.sub(*links(reading.tree)[-1].args)
    f = sp.Function("f")
    body = integrand(rewrite(last, lambda n: n.args[0] if n.op == "expectation" else None), f)
    reduced = sources.without_slope(body.subs({f(x).diff(x): slope}).subs(f(x), phi), x, phi, slope)
    source = sources.SourceMoments("i", real=True)
    named = reduced.subs({x: source.s, phi: source.partial(0, 0)})
    if reduced.has(f, slope) or sources.expectation(named, [source]) != 0:
        text = "It holds for real generalised Gaussian sources."
        return replace(prefaced(text, verdict), status="supported")
    title = "By parts, the sides differ by this mean, which by parts again is 0"
    steps = (step(title, mean_of(named), 0),)
    evidence = (
        "Integration by parts proves it for any density whose boundary terms vanish. Both sides"
        " were also evaluated for the real generalised Gaussian of any exponent."
    )
    return replace(verdict, evidence=evidence, steps=steps)


_KAPPAS = (r"\mathring{\kappa}_i > 1", r"\mathring{\kappa}_j >= 1")

JUDGES: Judges = {
    "real eta": (("a > 0", r"\mathring{s} in R", r"\mathring{\eta} > 1"), real_eta),
    "3.90": (("L >= 1", r"\mathring{\eta}_i > 1", r"\hat{G}_{ii} in R"), bound("i")),
    "3.91": (("L >= 1", *_KAPPAS, r"\hat{G}_{ij} in R"), bound("j")),
}
