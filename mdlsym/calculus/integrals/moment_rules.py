"""Integrate products of atoms by rule, and say when the integrals converge absolutely."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals.hypergeometric import hypergeometric
from mdlsym.calculus.integrals.monomials import Factor, Monomial, Terms
from mdlsym.calculus.integrals.transforms import against_gamma, against_gaussian, as_marcum
from mdlsym.errors import OutOfReach

Range = tuple[sp.Expr, sp.Expr]
HALF_LINE: Range = (sp.S.Zero, sp.oo)
LINE: Range = (-sp.oo, sp.oo)

Margins = dict[sp.Expr, sp.Expr]
"""For each end of a range, what must be positive for convergence there."""


class Rule(NamedTuple):
    value: sp.Expr
    margins: Margins


def integrate(
    terms: Terms, ranges: Mapping[sp.Symbol, Range], premises: Premises
) -> tuple[sp.Expr, set[sp.Expr]]:
    """Return the integral, and the expressions that must be positive for it to converge.

    The conditions suffice. They are necessary too, but where a coefficient happens to vanish.
    """
    values = []
    singular: dict[tuple[sp.Expr, sp.Expr, sp.Expr], list[sp.Expr]] = {}
    for monomial, coefficient in terms.items():
        value = sp.S.One
        for variable, bounds in ranges.items():
            own = frozenset(item for item in monomial if item[0].variable == variable)
            rule = _rule(own, variable, bounds, premises)
            value *= rule.value
            for end, margin in rule.margins.items():
                leading = _leading(monomial, variable, end)
                group = singular.setdefault((variable, end, margin), [])
                group += [part * leading for part in sp.Add.make_args(coefficient)]
        values += [part * value for part in sp.Add.make_args(coefficient)]
    if any(len(group) > 1 and _cancels(group) for group in singular.values()):
        raise OutOfReach("singular terms cancel, so convergence cannot be judged term by term")
    return sp.Add(*values), {margin for _, _, margin in singular}


def gathered(expr: sp.Expr, premises: Premises) -> sp.Expr:
    """Bring Gamma functions whose arguments differ by whole numbers to the lowest, and factor.

    Going down to an argument that occurs, and no further, introduces no pole.
    """
    table = {}
    for kind in (sp.gamma, sp.polygamma):
        present = expr.atoms(kind)
        for function in present:
            *order, x = function.args
            gaps = [sp.expand(x - f.args[-1]) for f in present if list(f.args[:-1]) == order]
            n = max(gap for gap in gaps if gap.is_Integer and gap <= 64)
            low = sp.expand(x - n)
            if kind is sp.gamma:
                table[function] = sp.gamma(low) * sp.prod(low + k for k in range(n))
            else:
                steps = sum((low + k) ** (-order[0] - 1) for k in range(n))
                scale = (-1) ** order[0] * sp.factorial(order[0])
                table[function] = sp.polygamma(order[0], low) + scale * steps
    product = premises.oriented(factored(expr.xreplace(table)))
    return sp.powsimp(
        sp.expand(product) if product.has(sp.erf, sp.erfc) else product, combine="exp"
    )


@lru_cache(maxsize=4096)
def _rule(monomial: Monomial, v: sp.Symbol, bounds: Range, premises: Premises) -> Rule:
    exponents = dict(monomial)
    p = exponents.pop(Factor(v), sp.S.Zero)
    if specials := {atom: exponents.pop(atom) for atom in list(exponents) if atom.special}:
        return _with_special(specials, p, exponents, bounds, premises)
    logs = {atom.z: exponents.pop(atom) for atom in list(exponents) if atom.log}
    rates = {atom.c: e for atom, e in exponents.items() if atom.c is not None}
    binomials = {atom.z: e for atom, e in exponents.items() if atom.z is not None}
    binomials |= {z: sp.S.Zero for z in logs if z is not None and z not in binomials}
    if not all(m.is_Integer and m > 0 for m in logs.values()):
        raise OutOfReach("no rule of integration covers this power of a logarithm")
    decays = set(rates) == {1} and premises.sign(rates[1]) < 0
    if bounds == HALF_LINE and decays and len(binomials) == 1:
        ((z, q),) = binomials.items()
        if logs == {z: 1} and q == 0 and p.is_integer and premises.sign(p + 1) > 0:
            return _capacity(p, z, rates[1])
        if not logs and q.is_Integer and q < 0 and not p.is_Integer:
            return _stieltjes(p, z, -q, rates[1], premises)
    # A logarithm is a derivative by the exponent.
    exact = {None: p} | binomials
    free = {z: sp.Dummy() if z in logs else e for z, e in exact.items()}
    p, binomials = free[None], {z: free[z] for z in binomials}
    whole = bool(p.is_Integer and p >= 0)
    if bounds == LINE and whole and not binomials and set(rates) - {1} == {2}:
        rule = _gaussian(p, rates.get(1, sp.S.Zero), rates[2])
    elif bounds == HALF_LINE and len(rates) == 1 and not binomials:
        rule = _gamma(p, *rates.popitem(), premises)
    elif whole and not binomials and not logs and _is_bell(rates, v, premises):
        rule = _cut_gaussian(p, rates.get(1, sp.S.Zero), rates[2], *bounds)
    elif bounds == HALF_LINE and _is_two_sided(rates, premises) and not binomials and not logs:
        rule = _two_sided(p, rates, premises)
    elif bounds == HALF_LINE and whole and decays and len(binomials) == 1 and not logs:
        rule = _shifted_gamma(p, *binomials.popitem(), rates[1])
    elif bounds == HALF_LINE and not rates and len(binomials) <= (1 if logs else 2):
        rule = _beta(p, binomials, premises)
    elif sp.oo not in bounds and not binomials and whole and set(rates) == {1}:
        rule = _exponential_on_interval(p, rates[1], *bounds)
    elif sp.oo not in bounds and not binomials and not rates and (whole or v.is_positive):
        rule = _power_on_interval(p, exact[None], *bounds)
    elif v.is_positive and _falls(rates, premises) and not binomials and not logs:
        rule = _cut_gamma(p, *rates.popitem(), *bounds, premises)
    elif bounds == HALF_LINE and _explodes(rates, premises):
        return Rule(sp.oo, {sp.oo: -sp.S.One})
    else:
        raise OutOfReach("no rule of integration covers this product of functions")
    back = {free[z]: exact[z] for z in logs}
    value = rule.value
    for z, m in logs.items():
        value = value.diff(free[z], m)
    margins = {end: premises.real_part(m.xreplace(back)) for end, m in rule.margins.items()}
    margins = {end: m for end, m in margins.items() if premises.sign(m) <= 0}
    if 0 in margins and set(logs) - {None}:
        raise OutOfReach("no rule of integration covers a logarithm that softens a pole")
    return Rule(value.xreplace(back), margins)


def _with_special(
    specials: Mapping[Factor, sp.Expr],
    p: sp.Expr,
    others: Mapping[Factor, sp.Expr],
    bounds: Range,
    premises: Premises,
) -> Rule:
    """Integrate a special function against a Gamma or a Gaussian weight."""
    (atom, count), *more = specials.items()
    rates = {other.c: rate for other, rate in others.items()}
    if atom.special and not more and None not in rates:
        if bounds == HALF_LINE and len(rates) < 2:
            return Rule(against_gamma(atom.special, count, p, rates, premises), {})
        if count == 1 and len(rates) == 1 and atom.variable.is_positive:
            return Rule(as_marcum(atom.special, p, *rates.popitem(), *bounds, premises), {})
        if bounds == LINE and count == 1 and p.is_Integer and p >= 0 and set(rates) - {1} == {2}:
            a, b = rates.get(1, sp.S.Zero), rates[2]
            return Rule(against_gaussian(atom.special, p, a, b, premises), {})
    raise OutOfReach("no rule of integration covers this product with a special function")


def _is_bell(rates: Mapping[sp.Expr, sp.Expr], v: sp.Symbol, premises: Premises) -> bool:
    """A plain exp(-v**2) of a positive variable is left to the Gamma rules."""
    is_centred = set(rates) == {2} and not v.is_positive
    return (is_centred or set(rates) == {1, 2}) and (v.is_positive or premises.sign(rates[2]) < 0)


def _falls(rates: Mapping[sp.Expr, sp.Expr], premises: Premises) -> bool:
    return len(rates) == 1 and all(premises.sign(c) > 0 > premises.sign(rates[c]) for c in rates)


def _is_two_sided(rates: Mapping[sp.Expr, sp.Expr], premises: Premises) -> bool:
    falling = all(premises.sign(rate) < 0 for rate in rates.values())
    return len(rates) == 2 and sum(rates) == 0 and falling


def _explodes(rates: Mapping[sp.Expr, sp.Expr], premises: Premises) -> bool:
    """Tell whether the fastest of the exponentials is sure to grow."""
    return any(
        premises.sign(rate) > 0 < premises.sign(c)
        and all(premises.sign(c - d) > 0 for d in set(rates) - {c})
        for c, rate in rates.items()
    )


def _gaussian(k: sp.Expr, a: sp.Expr, b: sp.Expr) -> Rule:
    """Integrate ``v**k exp(a v + b v**2)`` over the line."""
    variance = -1 / (2 * b)
    moment = sum(
        sp.binomial(k, j) * sp.factorial2(j - 1) * variance ** (k - j // 2) * a ** (k - j)
        for j in range(0, k + 1, 2)
    )
    scale = sp.sqrt(sp.pi) / sp.sqrt(factored(-b)) * sp.exp(factored(a**2 * variance / 2))
    return Rule(scale * moment, {sp.oo: -b})


def _cut_gaussian(k: sp.Expr, a: sp.Expr, b: sp.Expr, low: sp.Expr, high: sp.Expr) -> Rule:
    """Integrate ``v**k exp(a v + b v**2)`` over an interval or a ray."""
    t, root = sp.Dummy(), sp.sqrt(factored(-b))
    left, right = (
        1 - sp.sign(end) if end.is_infinite else sp.erfc(root * end - t / (2 * root))
        for end in (low, high)
    )
    plain = sp.sqrt(sp.pi) / (2 * root) * sp.exp(-(t**2) / (4 * b)) * (left - right)
    return Rule(plain.diff(t, k).xreplace({t: a}), {sp.oo: -b})


def _cut_gamma(
    p: sp.Expr, c: sp.Expr, rate: sp.Expr, low: sp.Expr, high: sp.Expr, premises: Premises
) -> Rule:
    """Integrate ``v**p exp(rate v**c)`` over a part of the half-line."""
    shape = sp.expand((p + 1) / c)
    scale = premises.power(-rate, -shape) / c
    left, right = (
        factored(-rate * premises.power(end, c)) if end != sp.oo else end for end in (low, high)
    )
    if low == 0:
        return Rule(scale * sp.lowergamma(shape, right), {0: p + 1})
    rest = sp.S.Zero if high == sp.oo else sp.uppergamma(shape, right)
    return Rule(scale * (sp.uppergamma(shape, left) - rest), {})


def _two_sided(p: sp.Expr, rates: Mapping[sp.Expr, sp.Expr], premises: Premises) -> Rule:
    """Integrate ``v**p exp(-a v**c - b v**-c)`` over the half-line."""
    c = next(c for c in rates if premises.sign(c) > 0)
    a, b, order = -rates[c], -rates[-c], sp.expand((p + 1) / c)
    bessel = sp.besselk(order, 2 * premises.power(a * b, sp.S.Half))
    bessel = sp.expand_func(bessel) if (2 * order).is_odd else bessel
    return Rule(2 / c * premises.power(b / a, order / 2) * bessel, {})


def _stieltjes(p: sp.Expr, z: sp.Expr, n: sp.Expr, rate: sp.Expr, premises: Premises) -> Rule:
    """Integrate ``v**p (1 + z v)**-n exp(rate v)``, by differentiating the case n = 1."""
    c = sp.Dummy(positive=True)
    plain = sp.gamma(p + 1) * c**p * sp.exp(-rate * c) * sp.uppergamma(-p, -rate * c)
    value = plain.diff(c, n - 1) * (-1) ** (n - 1) * c**n / sp.factorial(n - 1)
    return Rule(value.xreplace({c: 1 / z}), {0: p + 1} if premises.sign(p + 1) <= 0 else {})


def _shifted_gamma(k: sp.Expr, z: sp.Expr, q: sp.Expr, rate: sp.Expr) -> Rule:
    """Integrate ``v**k (1 + z v)**q exp(rate v)`` over the half-line, in powers of ``1 + z v``."""
    x = -rate / z
    parts = (
        sp.binomial(k, j) * (-1) ** (k - j) * sp.uppergamma(q + j + 1, x) / x ** (q + j + 1)
        for j in range(k + 1)
    )
    return Rule(sp.exp(x) * sp.Add(*parts) / z ** (k + 1), {})


def _capacity(k: sp.Expr, z: sp.Expr, rate: sp.Expr) -> Rule:
    """Integrate ``v**k ln(1 + z v) exp(rate v)`` over the half-line, by parts."""
    if not k.is_Integer:
        j, x = sp.Symbol("#k", integer=True), factored(-rate / z)
        total = sp.Sum(sp.expint(j, x), (j, 1, k + 1))
        return Rule(sp.gamma(k + 1) * sp.exp(x) * total / (-rate) ** (k + 1), {})
    parts = (
        sp.ff(k, k - j) / (-rate) ** (k - j + 1) * _shifted_gamma(j, z, -1, rate).value
        for j in range(k + 1)
    )
    return Rule(z * sp.Add(*parts), {})


def _gamma(p: sp.Expr, c: sp.Expr, rate: sp.Expr, premises: Premises) -> Rule:
    """Integrate ``v**p exp(rate v**c)`` over the half-line."""
    shape = sp.expand((p + 1) / c)
    value = sp.gamma(shape) / c * premises.power(-rate, -shape)
    if premises.sign(c) < 0:
        return Rule(-value, {0: -rate, sp.oo: -p - 1})
    return Rule(value, {0: p + 1, sp.oo: -rate})


def _beta(p: sp.Expr, binomials: Mapping[sp.Expr, sp.Expr], premises: Premises) -> Rule:
    """Integrate ``v**p (1 + z v)**q``, perhaps times ``(1 + y v)**w``, over the half-line."""
    (z, q), *other = sorted(binomials.items(), key=lambda b: sp.count_ops(b[0])) or [(1, 0)]
    y, w = other[0] if other else (z, 0)
    near, far = p + 1, sp.expand(-p - 1 - q - w)
    value = sp.gamma(near) * sp.gamma(far) / sp.gamma(near + far)
    if other:
        value *= hypergeometric((-w, near), (near + far,), 1 - y / z, premises)
    return Rule(value * premises.power(sp.S(z), -near), {0: near, sp.oo: far})


def _power_on_interval(p: sp.Expr, exact: sp.Expr, low: sp.Expr, high: sp.Expr) -> Rule:
    if low == 0:
        return Rule(high ** (p + 1) / (p + 1), {0: p + 1})
    value = (high ** (p + 1) - low ** (p + 1)) / (p + 1)
    if (exact + 1).is_zero is False:
        return Rule(value, {})
    if p != exact:
        raise OutOfReach("no rule of integration covers a logarithm over its argument")
    return Rule(sp.Piecewise((value, sp.Ne(p, -1)), (sp.log(high / low), True)), {})


def _exponential_on_interval(k: sp.Expr, rate: sp.Expr, low: sp.Expr, high: sp.Expr) -> Rule:
    t = sp.Dummy()
    value = ((sp.exp(t * high) - sp.exp(t * low)) / t).diff(t, k).xreplace({t: rate})
    flat = (high ** (k + 1) - low ** (k + 1)) / (k + 1)
    return Rule(sp.Piecewise((value, sp.Ne(rate, 0)), (flat, True)), {})


def _leading(monomial: Monomial, variable: sp.Symbol, end: sp.Expr) -> sp.Expr:
    """Return what a monomial looks like as one variable nears an end of its range."""
    factors = []
    for atom, exponent in monomial:
        if atom.variable == variable and atom.c is not None and atom.c.is_negative:
            factors += [atom.raised(exponent)] * (end == 0)
        elif atom.variable != variable or (atom.z is None and (atom.c is None or end != 0)):
            factors.append(atom.raised(exponent))
        elif end != 0:
            factors.append((sp.log(variable) if atom.log else atom.z * variable) ** exponent)
    return sp.Mul(*factors)


def _cancels(terms: Iterable[sp.Expr]) -> bool:
    """Tell whether a sum may be zero, by its value at one unremarkable point."""
    symbols = sp.ordered(sp.Tuple(*terms).free_symbols)
    point = {s: sp.Rational(3 + k, 11 + 2 * k) for k, s in enumerate(symbols)}
    values = [term.xreplace(point).evalf(40) for term in terms]
    size = sp.Add(*map(abs, values))
    return not (size.is_Float and abs(sp.Add(*values)) > size / 10**25)
