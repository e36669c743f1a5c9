"""Integrals of one special function against a Gamma or a Gaussian weight.

Each rule gives the integral of ``w**(mu - 1) exp(-a w) f(w)`` over the half-line, or None. It asks
for convergence to be certain, since a special function may soften a pole of its neighbours.
"""

from collections.abc import Callable, Mapping

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.calculus.integrals.hypergeometric import hypergeometric
from mdlsym.calculus.integrals.monomials import Special
from mdlsym.errors import OutOfReach

_HALF = sp.S.Half


def against_gamma(
    f: Special, count: sp.Expr, p: sp.Expr, rates: Mapping[sp.Expr, sp.Expr], known: Premises
) -> sp.Expr:
    """Integrate ``v**p exp(rate v**c) f(v)**count`` over the half-line, through w = v**c."""
    scale = sp.S.One
    if f.function is sp.erfc and known.sign(f.scale) <= 0:
        return _with_any_slope(f, count, p, rates, known)
    if f.function is sp.erfc:
        f = Special(sp.uppergamma, (_HALF,), 1, f.scale**2, 2 * f.c)
        scale = 1 / sp.sqrt(sp.pi) ** count
    c, rate = next(iter(rates.items()), (f.c, sp.S.Zero))
    mu, f, value = sp.expand((p + 1) / c), f._replace(c=f.c / c), None
    if known.sign(c) > 0 and (rate == 0 or known.sign(rate) < 0):
        if count == 1:
            value = _RULES[f.function](f, mu, -rate, known)
        elif (count, f.function, f.others, f.c) == (2, sp.uppergamma, (_HALF,), 1):
            value = _by_powers(lambda a: _squared_tail(f.scale, a), mu, -rate)
    if value is None:
        raise OutOfReach(f"no rule of integration covers {f.function.__name__} with this weight")
    return scale * value / c


def _with_any_slope(
    f: Special, count: sp.Expr, p: sp.Expr, rates: Mapping[sp.Expr, sp.Expr], known: Premises
) -> sp.Expr:
    """Integrate ``v**p exp(-a v**(2 c)) erfc(b v**c)`` for a real b, as an orthant needs."""
    c, b, t = 2 * f.c, f.scale, sp.Dummy(positive=True)
    mu = sp.expand((p + 1) / c)
    is_whole = (2 * mu).is_Integer and mu > 0
    if count != 1 or set(rates) != {c} or known.sign(rates[c]) >= 0 or not is_whole:
        raise OutOfReach("no rule of integration covers erfc of something whose sign varies")
    if mu.is_Integer:
        plain = (1 - b / sp.sqrt(t + b**2)) / t
    else:
        plain = (sp.pi - 2 * sp.atan(b / sp.sqrt(t))) / sp.sqrt(sp.pi * t)
    order = sp.ceiling(mu) - 1
    return (-1) ** order * plain.diff(t, order).xreplace({t: -rates[c]}) / c


def as_marcum(
    f: Special, p: sp.Expr, c: sp.Expr, rate: sp.Expr, low: sp.Expr, high: sp.Expr, known: Premises
) -> sp.Expr:
    """Integrate a noncentral chi-squared density, up to its scale, over a part of the half-line."""
    order, a, b = (*f.others, sp.S.Zero)[0], -rate, f.scale
    fits = f.function is sp.besseli and 2 * f.c == c and sp.expand((p + 1) / c - order / 2) == 1
    if not (fits and all(known.sign(part) > 0 for part in (a, c, order + 1))):
        raise OutOfReach("no rule of integration covers this product with a special function")

    def tail(end: sp.Expr) -> sp.Expr:
        if end in (0, sp.oo):
            return sp.Integer(end == 0)
        signal, level = b / sp.sqrt(2 * a), sp.sqrt(2 * a) * known.power(end, f.c)
        return sp.marcumq(order + 1, signal, level)

    mass = known.power(b / 2, order) * known.power(a, -order - 1) * sp.exp(b**2 / (4 * a)) / c
    return mass * (tail(low) - tail(high))


def against_gaussian(f: Special, k: sp.Expr, a: sp.Expr, b: sp.Expr, known: Premises) -> sp.Expr:
    """Integrate ``v**k exp(a v + b v**2) erfc(shift + scale v)`` over the line."""
    if known.sign(b) >= 0:
        raise OutOfReach("no rule of integration covers erfc with this weight")
    t, spread = sp.Dummy(), known.power(factored(1 - f.scale**2 / b), -_HALF)
    tail = sp.erfc((f.shift - f.scale * t / (2 * b)) * spread)
    plain = sp.sqrt(sp.pi) * known.power(-b, -_HALF) * sp.exp(-(t**2) / (4 * b)) * tail
    return plain.diff(t, k).xreplace({t: a})


def _by_powers(laplace: Callable[[sp.Expr], sp.Expr], mu: sp.Expr, a: sp.Expr) -> sp.Expr | None:
    """A whole power of w is a derivative of the Laplace transform."""
    if not (mu.is_Integer and mu > 0) or a == 0:
        return None
    t = sp.Dummy(positive=True)
    return (-1) ** (mu - 1) * laplace(t).diff(t, mu - 1).xreplace({t: a})


def _squared_tail(b: sp.Expr, a: sp.Expr) -> sp.Expr:
    ratio = sp.sqrt(a + b) / sp.sqrt(b)
    return (sp.pi - 4 * sp.atan(ratio) / ratio) / a


def _incomplete_gamma(f: Special, mu: sp.Expr, a: sp.Expr, known: Premises) -> sp.Expr | None:
    (s,), b = f.others, f.scale
    if f.c == 2 and s == _HALF:
        root = known.power(b, _HALF)
        return _by_powers(
            lambda t: sp.sqrt(sp.pi) * (1 - sp.exp(t**2 / (4 * b)) * sp.erfc(t / (2 * root))) / t,
            mu,
            a,
        )
    if f.c != 1 or known.sign(mu) <= 0 or known.sign(mu + s) <= 0:
        return None

    def laplace(t: sp.Expr) -> sp.Expr:
        return sp.gamma(s) * (1 - b**s / (t + b) ** s) / t if s else sp.log(1 + t / b) / t

    if (s == 0 or known.sign(s) > 0) and (value := _by_powers(laplace, mu, a)) is not None:
        return value
    series = hypergeometric([mu, mu + s], [mu + 1], -a / b, known)
    return sp.gamma(mu + s) / mu * known.power(b, -mu) * series


def _bessel(f: Special, mu: sp.Expr, a: sp.Expr, known: Premises) -> sp.Expr | None:
    """Integrate the power series of I or J term by term."""
    (order,), b = f.others, f.scale
    sign, shape = 1 if f.function is sp.besseli else -1, mu + f.c * order
    if a == 0 or known.sign(shape) <= 0 or known.sign(order + 1) <= 0:
        return None
    if f.c == _HALF:
        series = hypergeometric([shape], [order + 1], sign * b**2 / (4 * a), known)
    elif f.c == 1 and (sign < 0 or known.sign(a - b) > 0):
        series = hypergeometric(
            [shape / 2, (shape + 1) / 2], [order + 1], sign * b**2 / a**2, known
        )
    else:
        return None
    scale = known.power(b / 2, order) * known.power(a, -shape)
    return scale * sp.gamma(shape) / sp.gamma(order + 1) * series


def _macdonald(f: Special, mu: sp.Expr, a: sp.Expr, known: Premises) -> sp.Expr | None:
    low, high = (mu - f.others[0]) / 2, (mu + f.others[0]) / 2
    if a != 0 or known.sign(low) <= 0 or known.sign(high) <= 0:
        return None
    return 2 ** (mu - 2) * known.power(f.scale, -mu) * sp.gamma(low) * sp.gamma(high)


def _marcum(f: Special, mu: sp.Expr, a: sp.Expr, known: Premises) -> sp.Expr | None:
    order, other = f.others

    def by_signal(t: sp.Expr) -> sp.Expr:
        level, gain = other**2 / 2, f.scale**2 / (2 * t)
        missed = sp.lowergamma(order, level * gain / (1 + gain)) * sp.exp(-level / (1 + gain))
        total = sp.uppergamma(order, level) + (1 + 1 / gain) ** (order - 1) * missed
        return total / (t * sp.gamma(order))

    def by_threshold(t: sp.Expr) -> sp.Expr:
        share = f.scale**2 / (f.scale**2 + 2 * t)
        return (1 - share**order * sp.exp(-(other**2) * (1 - share) / 2)) / t

    if f.c != _HALF or not f.place or known.sign(order) <= 0:
        return None
    return _by_powers(by_signal if f.place == 1 else by_threshold, mu, a)


_RULES: dict[sp.FunctionClass, Callable[[Special, sp.Expr, sp.Expr, Premises], sp.Expr]] = {
    sp.uppergamma: _incomplete_gamma,
    sp.besseli: _bessel,
    sp.besselj: _bessel,
    sp.besselk: _macdonald,
    sp.marcumq: _marcum,
}
