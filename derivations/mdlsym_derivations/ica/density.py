"""The scale, the density (3.84) and the score (3.85) of a source of unit power."""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.derivatives import wirtinger
from mdlsym.calculus.integrals import densities
from mdlsym.claims import Step
from mdlsym.codegen import ClosedForm
from mdlsym_derivations.ica.model import DOMAIN, GGD, Family, alpha, s
from mdlsym_derivations.steps import mean_of, step


@cache
def scale(family: Family = GGD) -> Derivation:
    """Find the alpha that gives unit power."""
    power, conditions = densities.expectation(sp.Abs(s) ** 2, {s: family.law})
    (solution,) = sp.solve(power - 1, alpha, check=False, simplify=False)
    steps = [
        _model(family),
        step("Its power, in elliptical coordinates", mean_of("|s|^2"), power),
        step("Set that to 1", alpha, solution),
    ]
    return Derivation.from_sympy(solution, steps=steps, conditions=conditions)


@cache
def density(family: Family = GGD) -> Derivation:
    """Normalise the density. The result holds alpha as a symbol."""
    mass = family.law.mass
    pdf = family.kernel / mass
    steps = [
        *scale(family).working,
        step("The integral of the right side over the plane", "Z", mass),
        step("Divide by that", "p(s)", pdf),
    ]
    return Derivation.from_sympy(pdf, steps=steps)


@cache
def score(family: Family = GGD) -> Derivation:
    """Differentiate -ln p by the conjugate of s. The result holds alpha as a symbol."""
    phi = sp.factor_terms(wirtinger.derivative(-family.log_kernel, s, conjugate=True))
    steps = [
        _model(family),
        step(r"The score is Wirtinger's derivative of $-\ln p$ by $s^*$", r"\varphi(s)", phi),
    ]
    return Derivation.from_sympy(phi, steps=steps)


def _model(family: Family) -> Step:
    title = (
        r"The density of a source $s$, with noncircularity $0 \le \gamma < 1$ and scale $\alpha$"
    )
    return step(title, "p(s)", family.kernel, r"\propto")


def closed_forms() -> list[ClosedForm]:
    x, y, unit = sp.symbols("x y unit", real=True)
    cartesian = {sp.re(s): x, sp.im(s): y, sp.I: unit, alpha: scale().expr}
    front, exponential = density().expr.as_independent(s)
    log_pdf = (sp.log(front) + exponential.exp).xreplace(cartesian)
    phi = score().expr.xreplace(cartesian)
    point = ("x in R", "y in R", *DOMAIN)
    return [
        ClosedForm("log_alpha", sp.log(scale().expr), ["c > 0"], "Log of the scale in (3.84)."),
        ClosedForm("log_pdf", log_pdf, point, "Log of the density (3.84) at x + iy."),
        ClosedForm("score_real", phi.subs(unit, 0), point, "Real part of the score (3.85)."),
        ClosedForm("score_imag", phi.diff(unit), point, "Imaginary part of the score (3.85)."),
    ]
