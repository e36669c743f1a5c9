"""The series of the root of an implicit equation, in whole or fractional powers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import sympy as sp
from sympy.polys.ring_series import rs_pow

from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.scalars import Scalars
from mdlsym.calculus.scopes import assuming
from mdlsym.calculus.series.arithmetic import Series
from mdlsym.calculus.series.expansion import Approach
from mdlsym.calculus.series.rules import STEP, SeriesExpander
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ZERO, add, make, power, sub, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names

_U, _V, _S = sp.Dummy("u"), sp.Dummy("v"), sp.Dummy("s", positive=True)
_H = sp.Dummy("h", positive=True)
_FLATTEST = 6  # the highest multiplicity of a root that is looked for


@dataclass(frozen=True)
class Branch:
    """A root of ``residual`` that starts as u = lead * _H**slope.

    The unknown is centre + u, or 1/u if the centre is infinite.
    """

    residual: sp.Expr
    centre: sp.Expr
    lead: sp.Expr
    slope: sp.Expr
    weight: sp.Expr  # the power of _H at which the equation's leading terms balance

    def unknown(self, u: sp.Expr) -> sp.Expr:
        return 1 / u if self.centre.is_infinite else self.centre + u

    @property
    def start(self) -> sp.Expr:
        return self.unknown(self.lead * _H**self.slope)

    def series(self, extra: int) -> sp.Expr:
        """Return u, right to ``extra`` powers of _H beyond its first term."""
        p, q = self.slope.p, self.slope.q
        terms = _taylor(self.residual, self.slope, self.weight + extra)
        # With _H = s^q and u = s^p v, the equation is a polynomial in s and v. The first
        # coefficient of v stays a symbol, which keeps the arithmetic rational.
        field, (lead, *values) = sp.sfield([_V, *terms.values()])
        scaled = [
            (i, i * p + j * q - int(self.weight * q), value)
            for (i, j), value in zip(terms, values, strict=True)
        ]
        slope = sum(i * value * lead ** (i - 1) for i, shift, value in scaled if i and not shift)
        _, s = sp.ring([_S], field)
        v = s**0 * lead
        for k in range(1, extra * q + 1):  # each step with the leading slope fixes one power of s
            powers = {i: rs_pow(v, i, s, k + 1) for i, _, _ in scaled}
            error = sum(c * powers[i].get((k - shift,), 0) for i, shift, c in scaled)
            v -= s**k * (error / slope)
        u = (
            sp.factor(c.as_expr().subs(_V, self.lead)) * _H ** sp.Rational(p + k, q)
            for (k,), c in v.items()
        )
        return sp.Add(*u)


def at_the_root(
    body: Node, approach: Approach, scope: Scope
) -> tuple[Approach, Callable[[SeriesExpander], Series]]:
    """Say how to expand a formula in the one unknown of the declared equation."""
    equations = [bound for bound in scope.constraints if bound.op == "eq"]
    names = free_names(equations[0]) & free_names(body)
    if len(equations) > 1 or len(names) != 1 or equations[0].args[0].shape:
        raise OutOfReach("declare one equation, and use only its root in what is to be expanded")
    x, gap = scope.variables[names.pop()].symbol, approach.along(sub(*equations[0].args))
    bounds = [b for b in scope.constraints if b.op != "eq" and x.name in free_names(b)]
    approach = replace(
        approach,
        scope=replace(approach.scope, constraints=approach.scope.constraints_without(x.name)),
    )
    known = assuming(approach.scope.declaring(Variable(STEP)), make("gt", STEP, ZERO))
    ends = [side for bound in bounds if x in bound.args for side in bound.args if side != x]
    view = Scalars(known, gap, x, STEP, *ends)
    residual, unknown, step, *limits = view.forms
    branches = _branches(residual.xreplace({step: _H}), unknown, limits)

    def tree(expr: sp.Expr) -> Node:
        return view.tree(expr.xreplace({_H: step}))

    def is_allowed(branch: Branch) -> bool:
        start = tree(branch.start)
        if scope.variables[x.name].field != "complex" and not _may_be_real(branch, view.premises()):
            return False
        return all(approach.allows(substitute(bound, {x: start})) for bound in bounds)

    kept = list(filter(is_allowed, branches))
    if not kept:
        raise OutOfReach(f"no root {x.name} within its bounds was found as a series of powers")
    if kept[1:]:
        starts = "; ".join(to_latex(approach.back(tree(branch.start))) for branch in kept)
        raise OutOfReach(
            f"declare bounds that always single out one root {x.name}; found: {starts}"
        )

    def expanded(expander: SeriesExpander) -> Series:
        branch, extra = kept[0], expander.depth
        u = tree(branch.series(extra))
        # The root is simple, so a small residual means a small error.
        shifted = expander.of(substitute(tree(branch.residual.xreplace({_U: unknown})), {x: u}))
        if any(size.power <= branch.weight + extra for size in shifted.terms):
            raise OutOfReach("the series of the root does not solve its equation")
        error = make(
            "order",
            power(STEP, tree(branch.slope + extra + sp.Rational(1, branch.slope.q))),
            STEP,
            ZERO,
            value="",
        )
        root = substitute(tree(branch.unknown(unknown)), {x: add(u, error)})
        return expander.of(substitute(body, {x: root}))

    return approach, expanded


def _may_be_real(branch: Branch, known: Premises) -> bool:
    lead = branch.lead
    return not (
        branch.centre.is_extended_real is False or lead.is_real is False or known.sign(lead**2) < 0
    )


def _branches(residual: sp.Expr, unknown: sp.Symbol, ends: list[sp.Expr]) -> list[Branch]:
    residual = sp.numer(sp.together(residual)) if _rational_in(residual, _H) else residual
    branches: list[Branch] = []
    for centre in _centres(residual, unknown, ends):
        shifted = residual.subs(unknown, 1 / _U if centre.is_infinite else centre + _U)
        if centre.is_infinite:
            shifted = sp.numer(sp.cancel(shifted))
        branches += _balances(shifted, centre)
    return branches


def _rational_in(expr: sp.Expr, symbol: sp.Symbol) -> bool:
    return bool(expr.is_rational_function(symbol))


def _centres(residual: sp.Expr, unknown: sp.Symbol, ends: list[sp.Expr]) -> list[sp.Expr]:
    """List where a root may end: the roots in the limit, and the ends of the declared range."""
    limiting = residual.subs(_H, 0)
    if _rational_in(residual, unknown):
        polynomial = sp.Poly(sp.numer(sp.together(limiting)), unknown)
        roots = sp.roots(polynomial, cubics=False, quartics=False)
        if sum(roots.values()) != polynomial.degree():
            raise OutOfReach(f"the limit of the root {unknown} has no simple closed form")
        return [*roots, sp.oo]
    solved = []
    if limiting.count(unknown) == 1 or _rational_in(limiting, unknown):
        with suppress(NotImplementedError):
            solved = sp.solve(limiting, unknown, simplify=False)
    candidates = dict.fromkeys([sp.S.Zero, sp.S.One, *ends, *solved])
    return [x for x in candidates if not x.has(unknown) and _vanishes(limiting.subs(unknown, x))]


def _vanishes(expr: sp.Expr) -> bool:
    return bool((sp.cancel(expr) if expr.is_rational_function() else sp.simplify(expr)).is_zero)


def _balances(residual: sp.Expr, centre: sp.Expr) -> Iterator[Branch]:
    """Yield a branch for each way in which the leading terms can cancel: Newton's polygon."""
    terms = _taylor(residual, sp.S.One, _FLATTEST)
    corners = combinations(terms, 2)
    slopes = {sp.Rational(b[1] - a[1], a[0] - b[0]) for a, b in corners if a[0] != b[0]}
    for slope in sorted(slope for slope in slopes if slope > 0):
        weight = min(i * slope + j for i, j in terms)
        edge = sum(c * _V**i for (i, j), c in terms.items() if i * slope + j == weight)
        for lead, multiplicity in sp.roots(edge, _V).items():
            if lead != 0 and multiplicity > 1:
                raise OutOfReach("two roots agree in their first terms")
            if lead != 0:
                yield Branch(residual, centre, lead, slope, weight)


def _taylor(residual: sp.Expr, slope: sp.Expr, weight: sp.Expr) -> dict[tuple[int, int], sp.Expr]:
    """Return the coefficients of u^i _H^j for which i slope + j is at most ``weight``."""
    terms, residual = {}, sp.expand_log(residual, force=True)  # the series is checked afterwards
    for i in range(int(weight / slope) + 1):
        row = residual.subs(_U, 0)
        for j in range(int(weight - i * slope) + 1):
            coefficient = sp.factor(row.subs(_H, 0)) / (sp.factorial(i) * sp.factorial(j))
            if coefficient.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                raise OutOfReach("the equation is not smooth at the limit of its root")
            if not _vanishes(coefficient):
                terms[i, j] = coefficient
            row = row.diff(_H)
        residual = sp.factor_terms(residual.diff(_U))
    return terms
