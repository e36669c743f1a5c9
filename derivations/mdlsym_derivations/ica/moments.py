"""The moments (3.86)-(3.89) and (3.93)-(3.96) of a source, with their conditions."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.derivatives import wirtinger
from mdlsym.calculus.integrals import densities
from mdlsym.calculus.moments import elliptical
from mdlsym.codegen import ClosedForm
from mdlsym.formula.symbolic import from_sympy
from mdlsym_derivations.ica import density
from mdlsym_derivations.ica.model import DOMAIN, GGD, Family, alpha, s
from mdlsym_derivations.steps import latex, mean_of, step

Partials = Callable[[int, int], sp.Expr]
"""The conjugate score, differentiated m times by s and n times by its conjugate."""

INTEGRANDS: dict[str, Callable[[sp.Expr, Partials], sp.Expr]] = {
    "kappa": lambda s, d: d(0, 0) * d(0, 0).conjugate(),
    "xi": lambda s, d: d(0, 0) ** 2,
    "eta": lambda s, d: s * s.conjugate() * d(0, 0) * d(0, 0).conjugate(),
    "beta": lambda s, d: s**2 * d(0, 0) ** 2,
}
"""What the bound's moments are the means of."""

CURVATURES: dict[str, Callable[[sp.Expr, Partials], sp.Expr]] = {
    "rho": lambda s, d: d(1, 0) * s**2,
    "delta": lambda s, d: d(0, 1) * s.conjugate() * s,
    "kappa": lambda s, d: d(0, 1),
    "xi": lambda s, d: d(1, 0),
    "omega": lambda s, d: d(2, 0) * s,
    "tau": lambda s, d: d(0, 2) * s,
    "lambda": lambda s, d: d(1, 1) * s,
    "gamma": lambda s, d: s**2,
}
"""What the bias's moments are the means of. Kappa and xi have a second definition here."""


@cache
def partial(m: int, n: int, family: Family = GGD) -> sp.Expr:
    """Differentiate the conjugate score m times by s and n times by its conjugate."""
    return wirtinger.partial(-family.log_kernel, s, m + 1, n)


@cache
def average(integrand: sp.Expr, family: Family = GGD, name: str = "m") -> Derivation:
    """Find the mean, called ``name``, of a function of s and alpha for a source of unit power."""
    scale = density.scale(family)
    general, conditions = densities.expectation(integrand, {s: family.law})
    value = family.tidy(general.xreplace({alpha: scale.expr}))
    steps = [
        step(
            "Expand in elliptical coordinates; each term is a Gamma or Beta integral", name, general
        ),
        step("Unit power fixes the scale", alpha, scale.expr),
        step("Substitute", name, value),
    ]
    needed = dict.fromkeys((*scale.conditions, *(from_sympy(c)[0] for c in conditions)))
    return Derivation.from_sympy(value, steps=steps, conditions=needed)


@cache
def moment(name: str, family: Family = GGD, *, curvature: bool = False) -> Derivation:
    """Evaluate a named moment; with ``curvature``, kappa and xi as in (3.94)."""
    integrand = (INTEGRANDS | CURVATURES if curvature else CURVATURES | INTEGRANDS)[name]
    result = average(
        integrand(s, lambda m, n: partial(m, n, family)), family, latex(sp.Symbol(name))
    )
    steps = [
        *density.score(family).working,
        step("The definition", sp.Symbol(name), mean_of(integrand(s, named_partial))),
        *result.working,
    ]
    return Derivation.from_sympy(result.expr, steps=steps, conditions=result.conditions)


@cache
def smoothness(family: Family = GGD) -> Derivation:
    """Find when the stationarity condition has a term in sigma^4.

    Circular noise acts on a mean as a power series in the Laplacian. By parts, its square may be
    shared between the score and the density, and the mean that is left must converge.
    """
    phi = density.score(family).expr
    laplacian = s * (phi * partial(0, 0, family) - partial(0, 1, family)) - phi  # of s p, over p
    return average(partial(1, 1, family) * laplacian, family)


def turn(name: str) -> int:
    """Return the power of u by which a moment changes when the source is rotated by u."""
    u = sp.Symbol("u", complex=True)
    rotated = CURVATURES[name](u, lambda m, n: u ** (n - m - 1))
    return int(rotated.subs(u.conjugate(), 1 / u).diff(u).subs(u, 1))


def named_partial(m: int, n: int, index: str = "") -> sp.Expr:
    """Return the chapter's letter for a derivative of the conjugate score."""
    letters = {(1, 0): "varpi", (0, 1): "vartheta", (2, 0): "nu", (0, 2): "zeta", (1, 1): "epsilon"}
    letter = sp.Symbol(letters.get((m, n), "varphi") + (index and f"_{index}"), complex=True)
    return letter if m + n else letter.conjugate()


@cache
def real_moments(generator: elliptical.Generator, *positives: sp.Expr) -> dict[str, Derivation]:
    """Return kappa and eta for the real source of unit power with density ``generator(a x**2)``."""
    x = sp.Symbol("x", real=True)
    law = elliptical.symmetric(generator, *positives)
    phi = -generator(x**2).diff(x) / generator(x**2)
    power = densities.expectation(x**2, {x: law})
    results = {}
    for name, integrand in (("kappa", power.value * phi**2), ("eta", x**2 * phi**2)):
        value, conditions = densities.expectation(integrand, {x: law})
        results[name] = Derivation.from_sympy(value, conditions=(*power.conditions, *conditions))
    return results


def closed_forms() -> list[ClosedForm]:
    names = [name for name in {**INTEGRANDS, **CURVATURES} if name != "gamma"]
    summary = f"The moments {', '.join(names)} of a source."
    return [ClosedForm("moments", tuple(moment(name).expr for name in names), DOMAIN, summary)]
