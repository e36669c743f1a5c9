"""Exact expectations of functions of independent scalar random variables.

A law is a density up to a constant, in coordinates that cut its support into products of
half-lines and intervals. There an integrand falls into products of simple atoms, each with a
moment rule and a condition for convergence. Normalising constants come from the same rules.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

import sympy as sp

from mdlsym.calculus import moment_rules
from mdlsym.calculus.moment_rules import HALF_LINE, LINE, Range, gathered
from mdlsym.calculus.monomials import Expander
from mdlsym.calculus.signs import Premises, factored
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, sympy_symbols, to_sympy
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names

MOST_PIECES = 256

Generator = Callable[[Any], Any]
"""An elliptical density, up to a constant, as a function of the squared radius."""


class Piece(NamedTuple):
    """Part of a support: the variable's value and density element in coordinates, with ranges."""

    value: Any
    weight: Any
    ranges: tuple[tuple[Any, Range], ...]


class Moment(NamedTuple):
    """An integral, and the relations under which it converges absolutely."""

    value: Any
    conditions: tuple[Any, ...]


@dataclass(frozen=True)
class Law:
    """The pieces of a distribution, and what must be positive for it to exist."""

    pieces: tuple[Piece, ...]
    positives: tuple[Any, ...] = ()

    @cached_property
    def mass(self) -> Any:
        """The integral of the density as it was given."""
        return integral(sp.S.One, {sp.Dummy(): self}).value

    def scaled(self, factor: Any, shift: Any = 0) -> "Law":
        pieces = (piece._replace(value=shift + factor * piece.value) for piece in self.pieces)
        return replace(self, pieces=tuple(pieces))

    def standardised(self) -> "Law":
        """Scale to unit power."""
        s = sp.Dummy()
        power = expectation(s * s.conjugate(), {s: self}).value
        return self.scaled(Premises(self.positives).power(power, -sp.S.Half))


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


def integral(integrand: Any, laws: Mapping[Any, Law], positives: Iterable[Any] = ()) -> Moment:
    """Integrate against the densities as they were given, without normalising them."""
    if prod(len(law.pieces) for law in laws.values()) > MOST_PIECES:
        raise OutOfReach("the expectation involves too many random variables at once")
    premises = Premises((*(p for law in laws.values() for p in law.positives), *positives))
    total, margins, refusal = sp.S.Zero, set[Any](), None
    for pieces in product(*map(_with_own_coordinates, laws.values(), range(len(laws)))):
        ranges = dict(bounds for piece in pieces for bounds in piece.ranges)
        values = {symbol: piece.value for symbol, piece in zip(laws, pieces, strict=True)}
        weighted = sp.Mul(*(piece.weight for piece in pieces), integrand, evaluate=False)
        try:
            terms = Expander(ranges, values, premises)(weighted)
            value, needed = moment_rules.integrate(terms, ranges, premises)
        except OutOfReach as error:
            refusal = error  # unless another piece diverges, which settles the matter
            continue
        total, margins = total + value, margins | needed
    conditions = _conditions(margins, premises)
    if any(premises.sign(m) < 0 or m == 0 for m in margins):
        return Moment(sp.oo, conditions)
    if refusal:
        raise refusal
    inside = Premises((*premises.positives, *sp.ordered(margins)))
    return Moment(gathered(total, inside), conditions)


def expectation(integrand: Any, laws: Mapping[Any, Law], positives: Iterable[Any] = ()) -> Moment:
    """Return the mean of a SymPy expression in independent variables with these laws.

    A mean that never exists has the value infinity, and a condition that is false.
    """
    return integral(integrand / sp.prod(law.mass for law in laws.values()), laws, positives)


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
    symbols, choices = sympy_symbols(scope), []
    for variable in drawn.values():
        assert variable.law
        if free_names(variable.law) & random:
            raise OutOfReach("no moment rule covers a law whose parameters are random")
        parameters = (to_sympy(parameter, scope) for parameter in variable.law.args)
        choices.append(_forms(variable.law.name, *parameters))
    integrand = to_sympy(node, scope)
    positives = [
        to_sympy(build.sub(*(bound.args if bound.op == "gt" else bound.args[::-1])), scope)
        for bound in bounds
        if bound.op in ("lt", "gt") and not bound.args[0].shape
    ]
    refusal = None
    for laws in product(*choices):
        try:
            by_symbol = {symbols[name]: law for name, law in zip(drawn, laws, strict=True)}
            value, conditions = expectation(integrand, by_symbol, positives)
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
            return [_spread(form, mean, variance) for form in forms]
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


@lru_cache(maxsize=256)
def _with_own_coordinates(law: Law, place: int) -> tuple[Piece, ...]:
    """Rename coordinates, so that variables that share a law stay independent."""
    names = {v: sp.Dummy(**v.assumptions0) for piece in law.pieces for v, _ in piece.ranges}
    return tuple(
        Piece(value.xreplace(names), weight.xreplace(names), tuple((names[v], b) for v, b in ends))
        for value, weight, ends in law.pieces
    )


def _conditions(margins: Iterable[Any], premises: Premises) -> tuple[Any, ...]:
    """Write margins as relations, without factors of known sign or what another implies."""
    reduced = set()
    for margin in margins:
        factors = sp.Mul.make_args(factored(margin))
        core = sp.Mul(*(premises.sign(factor) or factor for factor in factors))
        reduced.add(sp.expand(core))
    slack = {m for m in reduced for other in reduced - {m} if _implies(other, m)}
    relations = []
    for margin in sp.ordered(reduced - slack):
        terms = sp.Add.make_args(margin)
        below = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
        scale, above = (margin + below).as_coeff_Mul()
        if above == 1 or not above:
            scale, rest = below.as_coeff_Mul()
            relations.append(sp.Lt(rest, (margin + below) / (scale or 1), evaluate=False))
        else:
            relations.append(sp.Gt(above, below / scale, evaluate=False))
    return tuple(relations)


def _implies(strong: Any, weak: Any) -> bool:
    strong, weak = (m / abs(m.as_ordered_terms()[0].as_coeff_Mul()[0] or 1) for m in (strong, weak))
    return bool((weak - strong).is_positive)
