"""Sums of SymPy expressions, by exact rules alone.

A term is a rational function of the index, times z**k, times Gamma functions of the index.
"""

from typing import NamedTuple

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals.densities import Moment
from mdlsym.calculus.integrals.hypergeometric import MOST_TERMS, hypergeometric
from mdlsym.errors import OutOfReach

_WAVES = (sp.sin, sp.cos, sp.sinh, sp.cosh)
_KINKS = (sp.Abs, sp.Min, sp.Max)
_GAMMAS = (sp.gamma, sp.factorial, sp.binomial, sp.RisingFactorial)


class _Range(NamedTuple):
    k: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    known: Premises


def summed(f: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises) -> Moment:
    """Sum over whole numbers, with conditions that are enough for the value to be right."""
    if (count := high - low + 1).is_Integer and count <= MOST_TERMS:
        return Moment(sp.Add(*(f.subs(k, low + j) for j in range(count))), ())
    if low == -sp.oo:
        if high != sp.oo:
            return summed(f.subs(k, -k), k, -high, sp.oo, known)
        j = sp.Dummy(integer=True, positive=True)
        halves = (summed(f.subs(k, side), j, sp.S.One, sp.oo, known) for side in (j, -j))
        return _total([Moment(f.subs(k, 0), ()), *halves])
    if not (low.is_integer and (high == sp.oo or high.is_integer)):
        raise OutOfReach("the ends of a sum must be declared whole numbers")
    span, f = _Range(k, low, high, known), f.rewrite(sp.KroneckerDelta, sp.Piecewise)
    f = f.replace(lambda g: g.func in _KINKS and g.has(k), lambda g: g.rewrite(sp.Piecewise))
    ordered = Moment(sp.S.Zero, () if high == sp.oo else (sp.Ge(high + 1, low),))
    for test in sp.ordered(f.atoms(sp.core.relational.Relational)):
        if test.has(k):
            return _total([ordered, *_by_cases(f, test, span)])
    groups: dict[tuple[sp.Expr, sp.Expr], sp.Expr] = {}
    waves = f.replace(lambda g: g.func in _WAVES and g.has(k), lambda g: g.rewrite(sp.exp))
    for term in sp.Add.make_args(sp.expand(waves, power_base=False, power_exp=False, log=False)):
        z, weight, rational = _parts(term, k)
        groups[z, weight] = groups.get((z, weight), 0) + rational
    return _total([ordered, *(_group(z, w, factored(r), span) for (z, w), r in groups.items())])


def _total(parts: list[Moment]) -> Moment:
    conditions = (c for part in parts for c in part.conditions if c is not sp.true)
    return Moment(sp.Add(*(part.value for part in parts)), tuple(dict.fromkeys(conditions)))


def _by_cases(f: sp.Expr, test: sp.Rel, span: _Range) -> list[Moment]:
    """Cut the range where a comparison of the index with a whole number changes."""
    k, low, high, known = span
    gap = sp.expand(test.lhs - test.rhs)
    root = sp.expand(k - gap / gap.diff(k))
    if not gap.diff(k).is_Rational or not root.is_integer:
        raise OutOfReach("a case distinction in a sum must compare the index with a whole number")
    below, at, above = (test.func(gap.diff(k) * side, 0) for side in (-1, 0, 1))
    last, first = root - int(at != below), root + int(at != above)
    parts = [
        summed(f.xreplace({test: below}), k, low, last, known),
        summed(f.xreplace({test: above}), k, first, high, known),
        Moment(sp.S.Zero, (sp.Ge(last + 1, low), sp.Ge(high + 1, first))),
    ]
    return [*parts, Moment(f.xreplace({test: at}).subs(k, root) * (first - last - 1), ())]


def _parts(term: sp.Expr, k: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """Write a term as z**k times a weight times a rational function of k."""
    z, weight, rational = sp.S.One, sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(factored(term)):
        base, exponent = factor.as_base_exp()
        slope = exponent.diff(k)
        if factor.is_rational_function(k):
            rational *= factor
        elif not base.has(k) and not slope.has(k):
            z, rational = z * base**slope, rational * base ** exponent.subs(k, 0)
        else:
            weight *= factor
    return z, weight, rational


def _group(z: sp.Expr, weight: sp.Expr, rational: sp.Expr, span: _Range) -> Moment:
    k, low, high, known = span
    if rational == 0:
        return Moment(rational, ())
    if weight.is_Pow and z == 1 and high == sp.oo and not rational.has(k):
        start, s = weight.base.subs(k, low), -weight.exp
        if weight.base.diff(k) == 1 and not s.has(k) and s.is_real and known.sign(start) > 0:
            return Moment(rational * sp.zeta(s, start), (sp.Gt(s, 1),))
    if weight != 1:
        return _hypergeometric(z, weight, rational, span)
    top, bottom = (sp.Poly(side, k) for side in sp.fraction(sp.together(rational)))
    polynomial, rest = top.div(bottom)
    if rest and z != 1 and not all(root.is_Integer for root in bottom.ground_roots()):
        return _hypergeometric(z, weight, rational, span)
    parts = [_geometric(z, polynomial, span)] if polynomial else []
    return _total(
        parts + ([_fractions(z, rest.as_expr() / bottom.as_expr(), span)] if rest else [])
    )


def _inside_the_circle(z: sp.Expr, known: Premises) -> sp.Expr:
    return sp.Lt(z if known.sign(z) > 0 else sp.Abs(z), 1)


def _geometric(z: sp.Expr, polynomial: sp.Expr, span: _Range) -> Moment:
    """Sum a polynomial times z**k, by applying z d/dz to the plain series."""
    _, low, high, known = span
    coefficients = list(enumerate(reversed(polynomial.all_coeffs())))
    if z == 1 and high != sp.oo:
        powers = (
            c * (sp.bernoulli(j + 1, high + 1) - sp.bernoulli(j + 1, low)) / (j + 1)
            for j, c in coefficients
        )
        return Moment(sp.Add(*powers), ())
    y, value = sp.Dummy(), sp.S.Zero
    current = (y**low - (0 if high == sp.oo else y ** (high + 1))) / (1 - y)
    for _, coefficient in coefficients:
        value, current = value + coefficient * current, sp.expand_mul(y * current.diff(y))
    condition = _inside_the_circle(z, known) if high == sp.oo else sp.Ne(z, 1)
    return Moment(sp.powsimp(value).xreplace({y: z}), (condition,))


def _fractions(z: sp.Expr, rational: sp.Expr, span: _Range) -> Moment:
    """Sum partial fractions: by polygamma functions, or with z**k by polylogarithms."""
    k, low, high, known = span
    value, residue = sp.S.Zero, sp.S.Zero
    for term in sp.Add.make_args(sp.apart(rational, k)):
        scale, power = factored(term).as_independent(k, as_Add=False)
        line, s = power.base if power.is_Pow else k**2, -power.as_base_exp()[1]
        slope = line.diff(k)
        scale, start = scale / slope**s, sp.expand(line.subs(k, low) / slope)
        if (
            slope.has(k)
            or known.sign(start) <= 0
            or (z != 1 and (high != sp.oo or not start.is_Integer))
        ):
            raise OutOfReach("no rule of summation covers this rational function")
        if z == 1:
            end = 0 if high == sp.oo else sp.polygamma(s - 1, start + high - low + 1)
            value += scale * (sp.polygamma(s - 1, start) - end) * (-1) ** s / sp.factorial(s - 1)
            residue += scale * int(s == 1 and high == sp.oo)
        else:
            whole = -sp.log(1 - z) if s == 1 else sp.polylog(s, z)
            value += (
                scale * z ** (low - start) * (whole - sum(z**j / j**s for j in range(1, start)))
            )
    if factored(residue) != 0:
        raise OutOfReach("the sum diverges")
    return Moment(value, () if z in (1, -1) else (_inside_the_circle(z, known),))


def _hypergeometric(z: sp.Expr, weight: sp.Expr, rational: sp.Expr, span: _Range) -> Moment:
    """Read the parameters of a hypergeometric series off the ratio of neighbouring terms."""
    k, low, high, known = span
    top, bottom = sp.fraction(sp.together(rational))
    upper, lower, ratio = _parameters(weight / bottom, span)
    first = sp.expand_func(z**low * (weight / bottom).subs(k, low))
    ends = high != sp.oo and sp.expand(low - high) in upper
    if high != sp.oo and not ends:
        stops = [sp.expand(low - a) for a in upper if a.is_integer and known.sign(1 - a) > 0]
        rest = [span._replace(low=start, high=(*stops, sp.oo)[0]) for start in (low, high + 1)]
        whole, tail = (_hypergeometric(z, weight, rational, part) for part in rest)
        return _total([whole, tail._replace(value=-tail.value)])
    z, j, conditions = factored(z * ratio), sp.Dummy(), []
    if not ends and len(upper) > len(lower):
        gap = sum(lower) + 1 - sum(upper) - sp.degree(top, k)
        if len(upper) > len(lower) + 1:
            raise OutOfReach("the sum diverges")
        by_size = sp.Gt(gap, 1 if z == 1 else 0) if z in (1, -1) else _inside_the_circle(z, known)
        conditions.append(by_size)
    if z == 1 and not (upper[1:] or lower):
        raise OutOfReach("no rule of summation covers alternating binomial coefficients")
    terms = []
    for (degree,), c in sp.Poly(top.subs(k, low + j), j).terms():
        for m in range(bool(degree), degree + 1):  # j**degree, in falling factorials
            above, below = (sp.prod(a + i for a in row for i in range(m)) for row in (upper, lower))
            series = hypergeometric([a + m for a in upper], [b + m for b in lower], z, known)
            terms.append(c * stirling(degree, m) * z**m * above / below * series)
    return _total([Moment(sp.expand_power_base(first * sp.Add(*terms)), tuple(conditions))])


def _parameters(weight: sp.Expr, span: _Range) -> tuple[list[sp.Expr], list[sp.Expr], sp.Expr]:
    """Return the upper and lower parameters, and the constant factor of the ratio of terms."""
    k, low, _, known = span
    upper, lower, ratio = [sp.S.One], list[sp.Expr](), sp.S.One
    gammas: list[tuple[sp.Expr, sp.Expr]] = []
    for base, n in (f.as_base_exp() for f in sp.Mul.make_args(factored(weight)) if f.has(k)):
        if base.func in _GAMMAS and n.is_Integer:
            written = base.rewrite(sp.gamma, piecewise=False)
            parts = (f.as_base_exp() for f in sp.Mul.make_args(written) if f.has(k))
            gammas += [(g.args[0], n * m) for g, m in parts]
        elif n.is_Integer and not base.diff(k).has(k) and base.diff(k):
            line = sp.expand(base / base.diff(k))
            gammas += [(line + 1, n), (line, -n)]
        else:
            raise OutOfReach(f"no rule of summation covers {type(base).__name__} of the index")
    for argument, n in gammas:
        step, start = argument.diff(k), sp.expand(argument.subs(k, low))
        is_general = step.is_negative and low == 0 and not start.is_integer
        if not step.is_Integer or (step < 0 < n) or not (known.sign(start) > 0 or is_general):
            raise OutOfReach("a Gamma function in the sum may meet a pole")
        start, m = (start if step > 0 else 1 - start), abs(step)
        row = upper if n * step > 0 else lower
        row += [sp.expand((start + i) / m) for i in range(m)] * abs(n)
        ratio *= step ** (step * n)
    for b in list(lower):
        if b in upper:
            upper.remove(b)
            lower.remove(b)
    return upper, lower, ratio
