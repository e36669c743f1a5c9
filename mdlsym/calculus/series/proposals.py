"""Guess the terms of an expansion in STEP. Every guess is checked numerically elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import mpmath
import sympy as sp

from mdlsym.calculus.series.approach import STEP

FAILURES = (
    ArithmeticError,
    AttributeError,
    KeyError,
    NameError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
    sp.PoleError,
    sp.PolynomialError,
    mpmath.libmp.NoConvergence,
)
"""What SymPy and mpmath raise when a series, a limit or a value is beyond them."""


def proposals(f: Any, gauge: Any) -> Iterator[list[Any]]:
    """Yield guesses at the terms of ``f`` that are not O(gauge), largest first."""
    weight, power = sp.powsimp(gauge).as_coeff_exponent(STEP)
    for spare in (1, 4):
        count = max(int(sp.ceiling(power)), 0) + spare
        for method in _METHODS:
            with suppress(*FAILURES):
                yield _above(method(_at_large_arguments(f / weight, count), count), power, weight)


def _in_large_variable(f: Any, count: int) -> Any:
    large = sp.Dummy(positive=True)
    found = sp.series(f.subs(STEP, 1 / large), large, sp.oo, count)
    return found.removeO().subs(large, 1 / STEP)


def _by_parts(f: Any, count: int) -> Any:
    """Expand each special function before the whole."""
    special = f.atoms(sp.Function) - f.atoms(sp.exp, sp.log)
    return _series(f.xreplace({g: _series(g, count) for g in special if g.has(STEP)}), count)


def _series(f: Any, count: int) -> Any:
    return sp.series(f, STEP, 0, count).removeO()


_METHODS: tuple[Callable[[Any, int], Any], ...] = (
    lambda f, _: f,
    _series,
    _in_large_variable,
    _by_parts,
)


def _at_large_arguments(f: Any, count: int) -> Any:
    """Put in the known asymptotic series of functions whose last argument grows."""

    def gamma(z: Any) -> Any:
        shift, y = sp.expand(z).as_independent(STEP, as_Add=True)
        orders = range(2, count + 2)
        tail = sum(
            (-1) ** k * sp.bernoulli(k, shift) / (k * (k - 1) * y ** (k - 1)) for k in orders
        )
        return sp.sqrt(2 * sp.pi) * sp.exp((z - sp.S.Half) * sp.expand_log(sp.log(y)) - y + tail)

    def erfc(z: Any) -> Any:
        terms = (sp.rf(sp.S.Half, k) / (-(z**2)) ** k for k in range(count))
        return sp.exp(-(z**2)) / (sp.sqrt(sp.pi) * z) * sum(terms)

    def hankel(order: Any, z: Any) -> Any:
        tops = (sp.rf(sp.S.Half - order, k) * sp.rf(sp.S.Half + order, k) for k in range(count))
        return sum(top / (sp.factorial(k) * (2 * z) ** k) for k, top in enumerate(tops))

    def expint(order: Any, z: Any) -> Any:
        return sp.exp(-z) / z * sum(sp.rf(order, k) / (-z) ** k for k in range(count))

    rules: dict[Any, Callable[..., Any]] = {
        sp.gamma: gamma,
        sp.erfc: erfc,
        sp.expint: expint,
        sp.besseli: lambda order, z: sp.exp(z) / sp.sqrt(2 * sp.pi * z) * hankel(order, z),
        sp.besselk: lambda order, z: sp.exp(-z) * sp.sqrt(sp.pi / (2 * z)) * hankel(order, -z),
    }
    plain = f.rewrite([sp.factorial, sp.binomial], sp.gamma)
    written = plain.replace(
        lambda part: part.func in rules and sp.limit(part.args[-1], STEP, 0) == sp.oo,
        lambda part: rules[part.func](*part.args),
    )
    if written == plain:
        return f
    written = sp.expand_log(written, force=True).replace(
        lambda part: part.is_Pow and part.has(STEP) and not part.exp.is_number,
        lambda part: sp.exp(part.exp * sp.expand_log(sp.log(part.base))),
    )
    return sp.powsimp(written, combine="exp").replace(sp.exp, lambda x: _exponential(x, count))


def _exponential(exponent: Any, count: int) -> Any:
    """Expand the part of an exponential that tends to 1."""
    terms = _terms(exponent)
    terms = _terms(sum(_series(term, count) if _unexpanded(term) else term for term in terms))
    small = sp.Add(*(term for term in terms if term.as_coeff_exponent(STEP)[1] > 0))
    taylor = power = sp.S.One
    for k in range(1, count):
        kept = (t for t in _terms(power * small / k) if t.as_coeff_exponent(STEP)[1] < count)
        power = sp.Add(*kept)
        taylor += power
    return sp.exp(sp.Add(*terms) - small).expand() * taylor


def _terms(expr: Any) -> tuple[Any, ...]:
    return tuple(sp.Add.make_args(sp.expand(expr)))


def _above(series: Any, power: Any, weight: Any) -> list[Any]:
    """Collect the terms by powers of STEP, and keep those that exceed STEP**power."""
    if _unexpanded(series):
        raise NotImplementedError("a part was left unexpanded")
    groups: dict[tuple[Any, Any], Any] = {}
    for term in _terms(series):
        coefficient, varying = term.as_independent(STEP, as_Add=False)
        exponent = varying.as_powers_dict().get(STEP, 0)
        other = varying / STEP**exponent
        size = sp.limit(sp.Abs(varying / STEP**power), STEP, 0) if other != 1 else None
        if exponent < power if size is None else size.has(sp.oo):
            groups[exponent, other] = groups.get((exponent, other), 0) + coefficient
    order = sorted(groups, key=lambda key: (key[0], -sp.count_ops(key[1]), str(key[1])))
    terms = (sp.factor(groups[k, other]) * other * STEP**k * weight for k, other in order)
    return [term for term in terms if term != 0]


def _unexpanded(expr: Any) -> bool:
    """Tell whether more is left than powers of STEP, its logarithm, and waves or exponentials."""

    def is_a_scale(part: Any) -> bool:
        if part.is_Pow:
            whole = part.exp.is_Integer and part.exp > 0
            return not part.exp.has(STEP) and (whole or not part.base.is_Add)
        elementary = part.func in (sp.exp, sp.sin, sp.cos)
        return bool(
            part == sp.log(STEP) or (elementary and not part.args[0].subs(STEP, 0).is_finite)
        )

    return not all(is_a_scale(part) for part in expr.atoms(sp.Pow, sp.Function) if part.has(STEP))
