"""Laws in coordinates that suit the rules of integration, for means over several variables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.integrals.densities import Density, Moment, SupportPart, expectation
from mdlsym.calculus.integrals.moment_rules import HALF_LINE, LINE
from mdlsym.errors import OutOfReach

MOST_ATTEMPTS = 81

NamedLaw = tuple[str, tuple[sp.Expr, ...]]
Generator = Callable[[sp.Expr], sp.Expr]
"""An elliptical density, up to a constant, as a function of the squared radius."""


def symmetric(generator: Generator, *positives: sp.Expr) -> Density:
    """Return the real law with density ``generator(x**2)``."""
    r = sp.Dummy("r", positive=True)
    weight = generator(r) / (2 * sp.sqrt(r))
    pieces = (SupportPart(sign * sp.sqrt(r), weight, ((r, HALF_LINE),)) for sign in (1, -1))
    return Density(tuple(pieces), positives)


def elliptical(generator: Generator, noncircularity: sp.Expr, *positives: sp.Expr) -> Density:
    """Return the law of ``x + i y`` with density ``generator(x**2/(1+g) + y**2/(1-g))``."""
    r, v = sp.Dummy("r", positive=True), sp.Dummy("v", positive=True)  # radius and slope, squared
    wide, narrow = sp.sqrt(1 + noncircularity), sp.sqrt(1 - noncircularity)
    x, y = wide * sp.sqrt(r) / sp.sqrt(1 + v), narrow * sp.sqrt(r) * sp.sqrt(v) / sp.sqrt(1 + v)
    weight = generator(r) * wide * narrow / (4 * sp.sqrt(v) * (1 + v))
    ranges = ((r, HALF_LINE), (v, HALF_LINE))
    quadrants = (
        SupportPart(a * x + sp.I * b * y, weight, ranges) for a in (1, -1) for b in (1, -1)
    )
    return Density(tuple(quadrants), (1 + noncircularity, 1 - noncircularity, *positives))


def joint_mean(f: sp.Expr, laws: Mapping[sp.Symbol, NamedLaw], known: Premises) -> Moment | None:
    """Average over variables, each given with its law's name and parameters.

    Return None if one of the laws has no coordinates here.
    """
    laws = {x: _as_gamma(*law) for x, law in laws.items()}
    choices = [_forms(family, *parameters) for family, parameters in laws.values()]
    attempts = [
        (f, dict(zip(laws, forms, strict=True)))
        for forms in islice(product(*choices), MOST_ATTEMPTS)
    ]
    if [law[0] for law in laws.values()] == ["Gamma", "Gamma"]:
        pair = sp.Dummy()
        joined = f.xreplace(dict(zip(laws, (sp.re(pair), sp.im(pair)), strict=True)))
        attempts.append(
            (joined, {pair: _gamma_pair(*(p for law in laws.values() for p in law[1]))})
        )
    refusal = None
    for body, forms in attempts:
        try:
            return expectation(body, forms, known.positives)
        except OutOfReach as error:
            refusal = refusal or error
    if refusal:
        raise refusal
    return None


def _as_gamma(family: str, parameters: tuple[sp.Expr, ...]) -> NamedLaw:
    match family, parameters:
        case "Exp", [rate]:
            return "Gamma", (sp.S.One, 1 / rate)
        case "chi2", [k]:
            return "Gamma", (k / 2, sp.S(2))
    return family, parameters


@lru_cache(maxsize=256)
def _forms(family: str, *parameters: sp.Expr) -> Sequence[Density]:
    """Return a declared law in each of the coordinate systems that are worth trying."""
    x, y, r = sp.Dummy("x", real=True), sp.Dummy("y", real=True), sp.Dummy("r", positive=True)
    match family, parameters:
        case "N", (mean, variance):
            plain = Density((SupportPart(x, sp.exp(-(x**2) / 2), ((x, LINE),)),))
            forms = plain, symmetric(lambda q: sp.exp(-q / 2))
            return [_spread(form, mean, variance) for form in forms]
        case "CN", (mean, variance) | (mean, variance, 0):
            plain = Density(
                (SupportPart(x + sp.I * y, sp.exp(-(x**2) - y**2), ((x, LINE), (y, LINE))),)
            )
            forms = plain, elliptical(lambda q: sp.exp(-q), sp.S.Zero)
            return [_spread(form, mean, variance) for form in forms]
        case "Gamma", (k, theta):
            piece = SupportPart(theta * r, r ** (k - 1) * sp.exp(-r), ((r, HALF_LINE),))
            return [Density((piece,), (k, theta))]
        case "GGD", (2,):
            return _forms("N", sp.S.Zero, sp.S.One)
        case "GGD", (a,):
            return [symmetric(lambda q: sp.exp(-(q ** (a / 2))), a).standardised()]
        case "CGGD", (c, gamma):
            return [elliptical(lambda q: sp.exp(-(q**c)), gamma, c).standardised()]
        case "t", (nu,):
            return [symmetric(lambda q: (1 + q) ** (-(nu + 1) / 2), nu).scaled(sp.sqrt(nu))]
        case "U", (low, high):
            return _uniform(low, high, x, r)
    return []


def _gamma_pair(k: sp.Expr, theta: sp.Expr, m: sp.Expr, phi: sp.Expr) -> Density:
    """Return the law of x + i y, for Gamma variables x and y, by their sum and their ratio."""
    r, v = sp.Dummy("r", positive=True), sp.Dummy("v", positive=True)
    value = (theta + sp.I * phi * v) * r / (1 + v)
    weight = r ** (k + m - 1) * sp.exp(-r) * v ** (m - 1) * (1 + v) ** (-k - m)
    return Density(
        (SupportPart(value, weight, ((r, HALF_LINE), (v, HALF_LINE))),), (k, theta, m, phi)
    )


def _spread(law: Density, mean: sp.Expr, variance: sp.Expr) -> Density:
    if variance.is_zero:
        raise OutOfReach("no moment rule covers a variance of zero")
    return replace(law.scaled(sp.sqrt(variance), mean), positives=(variance,))


def _uniform(low: sp.Expr, high: sp.Expr, x: sp.Expr, r: sp.Expr) -> list[Density]:
    """Cut an interval at zero, where the signs of its ends are known."""
    sides = [(1, sp.Max(low, 0), high)] if high.is_positive else []
    sides += [(-1, sp.Max(-high, 0), -low)] if low.is_negative else []
    known = all(end.is_zero or end.is_positive or end.is_negative for end in (low, high))
    cut = tuple(SupportPart(sign * r, sp.S.One, ((r, (a, b)),)) for sign, a, b in sides)
    whole = (SupportPart(x, sp.S.One, ((x, (low, high)),)),)
    return [Density(pieces, (high - low,)) for pieces in (whole, cut)[: 1 + known]]
