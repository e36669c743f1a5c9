"""Exact means of functions of independent scalar variables, under elliptical and other laws."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from typing import Any

import sympy as sp

from mdlsym.calculus.integrals.densities import Law, Piece, expectation
from mdlsym.calculus.integrals.moment_rules import HALF_LINE, LINE
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, sympy_symbols, to_sympy
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names

MOST_ATTEMPTS = 81

Generator = Callable[[Any], Any]
"""An elliptical density, up to a constant, as a function of the squared radius."""


def symmetric(generator: Generator, *positives: Any) -> Law:
    """Return the real law with density ``generator(x**2)``."""
    r = sp.Dummy("r", positive=True)
    weight = generator(r) / (2 * sp.sqrt(r))
    pieces = (Piece(sign * sp.sqrt(r), weight, ((r, HALF_LINE),)) for sign in (1, -1))
    return Law(tuple(pieces), positives)


def elliptical(generator: Generator, noncircularity: Any, *positives: Any) -> Law:
    """Return the law of ``x + i y`` with density ``generator(x**2/(1+g) + y**2/(1-g))``."""
    r, v = sp.Dummy("r", positive=True), sp.Dummy("v", positive=True)  # radius and slope, squared
    wide, narrow = sp.sqrt(1 + noncircularity), sp.sqrt(1 - noncircularity)
    x, y = wide * sp.sqrt(r) / sp.sqrt(1 + v), narrow * sp.sqrt(r) * sp.sqrt(v) / sp.sqrt(1 + v)
    weight = generator(r) * wide * narrow / (4 * sp.sqrt(v) * (1 + v))
    ranges = ((r, HALF_LINE), (v, HALF_LINE))
    quadrants = (Piece(a * x + sp.I * b * y, weight, ranges) for a in (1, -1) for b in (1, -1))
    return Law(tuple(quadrants), (1 + noncircularity, 1 - noncircularity, *positives))


def expect(node: Node, scope: Scope) -> tuple[Node, tuple[Node, ...]]:
    """Return the mean of a scalar formula in the scope's scalar random variables.

    Returns
    -------
    value, conditions
        The mean exists, and has this value, where all the conditions hold.

    Raises
    ------
    OutOfReach
        If no moment rule applies.
    """
    random = {name for name, variable in scope.variables.items() if variable.law}
    drawn = {n: v for n, v in scope.variables.items() if v.law and n in free_names(node)}
    if node.shape or contains(node, *MOMENTS) or any(v.symbol.shape for v in drawn.values()):
        raise OutOfReach("moment rules cover scalar functions of scalar random variables")
    bounds = tuple(bound for bound in scope.constraints if not free_names(bound) & random)
    scope = replace(scope, constraints=bounds)
    declared = [variable.law for variable in drawn.values() if variable.law]
    if any(free_names(law) & random for law in declared):
        raise OutOfReach("no moment rule covers a law whose parameters are random")
    families = [law.name for law in declared]
    parameters = [[to_sympy(parameter, scope) for parameter in law.args] for law in declared]
    choices = [_forms(family, *given) for family, given in zip(families, parameters, strict=True)]
    symbols = sympy_symbols(scope)
    integrand = to_sympy(node, scope)
    positives = [
        to_sympy(build.sub(*(bound.args if bound.op == "gt" else bound.args[::-1])), scope)
        for bound in bounds
        if bound.op in ("lt", "gt") and not bound.args[0].shape
    ]
    refusal, variables = None, [symbols[name] for name in drawn]
    attempts = [
        (integrand, dict(zip(variables, laws, strict=True)))
        for laws in islice(product(*choices), MOST_ATTEMPTS)
    ]
    if families == ["Gamma", "Gamma"]:
        pair = sp.Dummy()
        joined = integrand.xreplace(dict(zip(variables, (sp.re(pair), sp.im(pair)), strict=True)))
        attempts.append((joined, {pair: _gamma_pair(*parameters[0], *parameters[1])}))
    if families in (["N"], ["U"]):
        attempts += _from_kinks(integrand, variables[0], families[0], *parameters[0])
    for body, laws in attempts:
        try:
            value, conditions = expectation(body, laws, positives)
        except OutOfReach as error:
            refusal = refusal or error
            continue
        if value.has(sp.nan, sp.zoo):
            raise OutOfReach("the moment rules give no finite value here")
        return from_sympy(value, scope)[0], tuple(from_sympy(c, scope)[0] for c in conditions)
    assert refusal
    raise refusal


@lru_cache(maxsize=256)
def _forms(family: str, *parameters: Any) -> Sequence[Law]:
    """Return a declared law in each of the coordinate systems that are worth trying."""
    x, y, r = sp.Dummy("x", real=True), sp.Dummy("y", real=True), sp.Dummy("r", positive=True)
    match family, parameters:
        case "N", (mean, variance):
            plain = Law((Piece(x, sp.exp(-(x**2) / 2), ((x, LINE),)),))
            forms = plain, symmetric(lambda q: sp.exp(-q / 2))
            sides = (
                Piece(side, sp.exp((2 * mean - side) * side / (2 * variance)), ((r, HALF_LINE),))
                for side in (r, -r)
            )
            return [
                *(_spread(form, mean, variance) for form in forms),
                Law(tuple(sides), (variance,)),
            ]
        case "CN", (mean, variance) | (mean, variance, 0):
            plain = Law((Piece(x + sp.I * y, sp.exp(-(x**2) - y**2), ((x, LINE), (y, LINE))),))
            forms = plain, elliptical(lambda q: sp.exp(-q), sp.S.Zero)
            return [_spread(form, mean, variance) for form in forms]
        case "Gamma", (k, theta):
            piece = Piece(theta * r, r ** (k - 1) * sp.exp(-r), ((r, HALF_LINE),))
            return [Law((piece,), (k, theta))]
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
    raise OutOfReach(f"no moment rule covers the law {family} with these parameters")


def _from_kinks(
    integrand: Any, x: Any, family: str, first: Any, second: Any
) -> Iterator[tuple[Any, dict[Any, Law]]]:
    """Move the origin to where a modulus, a sign or a maximum of a linear function bends."""
    for part in sp.ordered(integrand.atoms(sp.Abs, sp.sign, sp.Max, sp.Min)):
        line = part.args[0] - sum(part.args[1:])
        slope = line.diff(x)
        if slope.is_nonzero and not slope.has(x) and (kink := -line.subs(x, 0) / slope).is_real:
            laws = _forms(family, first - kink, second - kink if family == "U" else second)
            yield from ((integrand.xreplace({x: x + kink}), {x: law}) for law in laws)


def _gamma_pair(k: Any, theta: Any, m: Any, phi: Any) -> Law:
    """Return the law of x + i y, for Gamma variables x and y, by their sum and their ratio."""
    r, v = sp.Dummy("r", positive=True), sp.Dummy("v", positive=True)
    value = (theta + sp.I * phi * v) * r / (1 + v)
    weight = r ** (k + m - 1) * sp.exp(-r) * v ** (m - 1) * (1 + v) ** (-k - m)
    return Law((Piece(value, weight, ((r, HALF_LINE), (v, HALF_LINE))),), (k, theta, m, phi))


def _spread(law: Law, mean: Any, variance: Any) -> Law:
    if variance.is_zero:
        raise OutOfReach("no moment rule covers a variance of zero")
    return replace(law.scaled(sp.sqrt(variance), mean), positives=(variance,))


def _uniform(low: Any, high: Any, x: Any, r: Any) -> list[Law]:
    """Cut an interval at zero, where the signs of its ends are known."""
    sides = [(1, sp.Max(low, 0), high)] if high.is_positive else []
    sides += [(-1, sp.Max(-high, 0), -low)] if low.is_negative else []
    known = all(end.is_zero or end.is_positive or end.is_negative for end in (low, high))
    cut = tuple(Piece(sign * r, sp.S.One, ((r, (a, b)),)) for sign, a, b in sides)
    whole = (Piece(x, sp.S.One, ((x, (low, high)),)),)
    return [Law(pieces, (high - low,)) for pieces in (whole, cut)[: 1 + known]]
