"""Put integrals, sums and limits in closed form, by rules whose conditions are proved."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.integrals import densities
from mdlsym.calculus.integrals.densities import Law, Piece
from mdlsym.calculus.integrals.moment_rules import HALF_LINE, LINE
from mdlsym.calculus.series import expansion
from mdlsym.checks.proof.identities import is_zero
from mdlsym.checks.proof.inequalities import at_infinity, is_smooth, plain_limit
from mdlsym.checks.proof.intervals import ends, has_sign, is_positive
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, operation, walk
from mdlsym.numeric.binders.binders import infinite_sign


def closed_form(node: Node, scope: Scope) -> Node:
    """Replace each scalar integral, infinite sum and limit that a rule covers."""
    if node.op not in BINDERS:
        return build.rebuild(node, lambda arg: closed_form(arg, scope))
    if node.op == "integral" and contains(node.args[0], "integral"):
        body = closed_form(node.args[0], _within(node, scope, closed=False))
        node = make("integral", body, *node.args[1:])
    has_arrays = any(part.shape for part in walk(node))
    if contains(node.args[0], *BINDERS) or (has_arrays and node.op != "limit"):
        return node
    rules = {
        "integral": (_by_moment_rules, _by_antiderivative),
        "sum": (_power_series,),
        "limit": (plain_limit,),
    }
    for rule in rules.get(node.op, ()):
        with suppress(OutOfReach):
            return rule(node, scope)
    return node


def has_these_terms(relation: Node, scope: Scope) -> bool:
    """Expand the difference of the sides as far as the remainder, and find nothing."""
    left, right = relation.args
    if right.op == "mul" and right.args[-1].op == "add" and not right.shape:  # a relative error
        left, right = build.div(left, build.mul(*right.args[:-1])), right.args[-1]
    *terms, tail = right.args if right.op == "add" else (right,)
    gap = build.sub(left, build.add(*terms))
    bare = expansion.as_scalar(tail)
    if bare.op != "order" or contains(gap, "order") or relation.op != "eq":
        return False
    derivation = expansion.expand(build.add(gap, tail), scope)
    rest = build.substitute(
        derivation.tree, {n: build.ZERO for n in walk(derivation.tree) if n.op == "order"}
    )
    if derivation.conditions or not is_zero(rest, scope):
        return False
    return all(
        _has_no_other_root(build.sub(*bound.args), scope.variables[name].symbol, scope)
        for bound in scope.constraints
        if bound.op == "eq"
        for name in free_names(bound) & free_names(gap) - {bare.args[1].name}
    )


def _has_no_other_root(residual: Node, unknown: Node, scope: Scope) -> bool:
    """The calculus weighs every root of a rational equation. Any other must be monotone."""
    w = to_sympy(unknown, scope)
    if to_sympy(residual, scope).is_rational_function(w):
        return True
    bounds = (c for c in scope.constraints if c.op in ("lt", "le", "gt", "ge"))
    interval = replace(scope, constraints=tuple(bounds))
    slope = differentiate(residual, unknown, interval)
    return bool(w.is_real and is_smooth(residual, unknown, interval)) and any(
        has_sign(signed, interval, strict=True) for signed in (slope, build.neg(slope))
    )


def _by_moment_rules(node: Node, scope: Scope) -> Node:
    integral = to_sympy(node, scope)
    x, low, high = integral.limits[0]
    r, y = sp.Dummy(positive=True), sp.Dummy(real=True)
    half = ((r, HALF_LINE),)
    if (low, high) == LINE:
        charts = [(Piece(y, 1, ((y, LINE),)),), (Piece(r, 1, half), Piece(-r, 1, half))]
    elif high == sp.oo and low.is_real:
        charts = [(Piece(low + r, 1, half),)]
    elif low.is_real and high.is_real:
        span = high - low
        charts = [
            (Piece((low + high * r) / (1 + r), span / (1 + r) ** 2, half),),
            (Piece(low + span * sp.exp(-r), span * sp.exp(-r), half),),
        ]
    else:
        raise OutOfReach("no chart covers this range")
    for chart in charts:
        law = Law(tuple(piece._replace(weight=sp.S.One * piece.weight) for piece in chart))
        with suppress(OutOfReach):
            value, conditions = densities.integral(integral.function, {x: law})
            margins = (condition.gts - condition.lts for condition in conditions)
            if not value.has(sp.oo, sp.nan, sp.zoo) and all(
                is_positive(m, scope, strict=True) for m in margins
            ):
                return from_sympy(value)[0]
    raise OutOfReach("no moment rule applies")


def _within(integral: Node, scope: Scope, *, closed: bool) -> Scope:
    """Declare the variable of an integral, between its ends where their order is known."""
    _, variable, low, high = integral.args
    outer = list(scope.constraints_without(variable.name))
    if variable.name in free_names(build.add(low, high)):
        raise OutOfReach("an end of the range has the name of the variable")
    if infinite_sign(low) > 0 or infinite_sign(high) < 0:
        raise OutOfReach("the range runs backwards from infinity")
    ops = ("ge", "le") if closed else ("gt", "lt")
    bounds = [make(operation(op), variable, end) for op, end in zip(ops, (low, high), strict=True)]
    bounds = [bound for bound in bounds if not infinite_sign(bound.args[1])]
    if len(bounds) < 2 or has_sign(build.sub(high, low), scope, strict=not closed):
        outer += bounds
    variables = {name: v for name, v in scope.variables.items() if name != variable.name}
    return Scope(variables | {variable.name: Variable(variable)}, tuple(outer))


def _by_antiderivative(node: Node, scope: Scope) -> Node:
    """SymPy proposes an antiderivative. We differentiate it, and show that it has no jump."""
    body, variable, low, high = node.args
    if infinite_sign(low):
        raise OutOfReach("the range has no lower end")
    inner = _within(node, scope, closed=True)
    if not is_smooth(body, variable, inner):
        raise OutOfReach("the integrand may be singular")
    from sympy.integrals.manualintegrate import manualintegrate

    proposal = manualintegrate(to_sympy(body, inner), to_sympy(variable, inner))
    if proposal.has(sp.Integral, sp.Piecewise):
        raise OutOfReach("no antiderivative was proposed")
    primitive = from_sympy(proposal)[0]
    slope = differentiate(primitive, variable, inner)
    if not (is_smooth(primitive, variable, inner) and is_zero(build.sub(slope, body), inner)):
        raise OutOfReach("the antiderivative was not confirmed")
    first = build.substitute(primitive, {variable: low})
    if infinite_sign(high):
        return build.sub(at_infinity(primitive, variable, inner), first)
    return build.sub(build.substitute(primitive, {variable: high}), first)


def _power_series(node: Node, scope: Scope) -> Node:
    """Sum a polynomial times z^k, or times z^k / k!, by applying z d/dz to the plain series."""
    total = to_sympy(node, scope)
    k, first, last = total.limits[0]
    if last != sp.oo or not (first.is_Integer and 0 <= first <= 20):
        raise OutOfReach("the sum does not run from a number to infinity")
    term, z = total.function, sp.Dummy()
    is_exponential = term.has(sp.factorial(k))
    rest = term * sp.factorial(k) if is_exponential else term
    ratio, polynomial = sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(sp.factor_terms(rest)):
        base, exponent = factor.as_base_exp()
        slope = exponent.diff(k)
        if slope and not base.has(k) and not slope.has(k):
            ratio, polynomial = ratio * base**slope, polynomial * base ** exponent.subs(k, 0)
        else:
            polynomial *= factor
    margins = [1 - ratio**2] if ratio.is_real else []
    margins += [-sp.expand_log(sp.log(ratio))] if ratio.is_positive else []
    converges = is_exponential or any(is_positive(m, scope, strict=True) for m in margins)
    bounded = make("lt", make("abs", from_sympy(ratio)[0]), build.ONE) in scope.constraints
    if not polynomial.is_polynomial(k) or not (converges or bounded):
        raise OutOfReach("the sum is not a convergent power series")
    value, current = sp.S.Zero, sp.exp(z) if is_exponential else 1 / (1 - z)
    for coefficient in reversed(sp.Poly(polynomial, k).all_coeffs()):
        value, current = value + coefficient * current, z * current.diff(z)
    skipped: Any = sum(term.subs(k, j) for j in range(first))
    return from_sympy(value.subs(z, ratio) - skipped)[0]


def by_induction(relation: Node, scope: Scope) -> bool:
    """Prove that a sum up to n, of terms free of n, has a closed form."""
    for total, other in (relation.args, relation.args[::-1]):
        if total.op != "sum" or contains(other, *BINDERS):
            continue
        body, index, low, high = total.args
        for name in sorted(free_names(high) - free_names(body) - free_names(low)):
            n = scope.variables[name].symbol
            start = ends(to_sympy(n, scope), scope, set())[0]
            if (
                not start
                or not start.value.is_Integer
                or not to_sympy(build.sub(high, n), scope).is_Integer
            ):
                continue
            # The step must hold for every later n, whatever else restricts it.
            base = build.number(int(start.value))
            kept = scope.constraints_without(name)
            wide = replace(scope, constraints=(*kept, make("ge", n, base)))
            following = {n: build.add(n, build.ONE)}
            added = build.substitute(body, {index: build.substitute(high, following)})
            step = build.sub(build.substitute(other, following), build.add(other, added))
            first, last = (to_sympy(build.substitute(end, {n: base}), scope) for end in (low, high))
            if not (first.is_Integer and last.is_Integer and -1 <= last - first < 20):
                continue
            terms = (
                build.substitute(body, {index: build.number(k)}) for k in range(first, last + 1)
            )
            initial = build.sub(build.substitute(other, {n: base}), build.add(*terms))
            if (
                scope.variables[name].field == "integer"
                and is_zero(initial, wide)
                and is_zero(step, wide)
            ):
                return True
    return False
