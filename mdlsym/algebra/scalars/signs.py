"""Signs and conjugates of parameters, under premises that SymPy's assumptions cannot hold."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp


@dataclass(frozen=True)
class Premises:
    """Expressions that are given to be positive, such as ``1 - gamma``."""

    positives: tuple[Any, ...] = ()

    def sign(self, expr: Any) -> int:
        """Return 1 or -1 where that sign is certain, and 0 otherwise."""
        return _sign(expr, self)

    def conjugate(self, expr: Any) -> Any:
        """Conjugate, knowing that what is positive is real."""
        if expr.is_extended_real or self.sign(expr):
            return expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self.conjugate, expr.args))
        if expr.is_Pow and (expr.exp.is_integer or self.sign(expr.base) > 0):
            return self.conjugate(expr.base) ** self.conjugate(expr.exp)
        return sp.conjugate(expr)

    def real_part(self, expr: Any) -> Any:
        mirrored = self.conjugate(expr)
        if mirrored == expr:
            return expr
        return sp.re(expr) if mirrored.has(sp.conjugate) else sp.expand((expr + mirrored) / 2)

    def power(self, base: Any, exponent: Any) -> Any:
        """Raise each factor of known sign on its own, so that equal powers look alike."""
        if exponent.is_Integer:
            return base**exponent
        result, rest = sp.S.One, sp.S.One
        for factor in sp.Mul.make_args(factored(base)):
            root, degree = factor.as_base_exp()
            sign = self.sign(root)
            if (sign > 0 and degree.is_real) or (sign < 0 and degree.is_Integer):
                rest *= sp.Integer(sign) ** degree
                for part in sp.Add.make_args(sp.expand(degree * exponent)):
                    result *= (sign * root) ** part
            else:
                rest *= factor
        return result * (sp.expand(rest) if rest.has(sp.I) else rest) ** exponent

    def oriented(self, product: Any) -> Any:
        """Turn each factor that is known to be negative, so ``gamma - 1`` is ``1 - gamma``."""
        factors = []
        for factor in sp.Mul.make_args(product):
            root, degree = factor.as_base_exp()
            turn = root.is_Add and degree.is_Integer and self.sign(root) < 0
            factors += [sp.S.NegativeOne**degree, (-root) ** degree] if turn else [factor]
        return sp.Mul(*factors)


@lru_cache(maxsize=4096)
def factored(expr: Any) -> Any:
    """Factor over the rationals, leaving the insides of functions and radicals alone."""
    once = _factor(expr)
    # Radicals that the first pass has paired give new polynomials.
    paired = any(p.exp.is_Rational and not p.exp.is_Integer for p in expr.atoms(sp.Pow))
    return _factor(once) if paired else once


def _factor(expr: Any) -> Any:
    if not expr.has(sp.Add):
        return expr
    table, names = {}, dict[Any, Any]()
    for part in sp.ordered(expr.atoms(sp.Pow, sp.Function)):
        if not (part.is_Pow and part.exp.is_Rational):
            table[part] = names.setdefault(part, sp.Dummy())
    for part in sp.ordered(expr.atoms(sp.Pow)):
        if part.exp.is_Rational and not part.exp.is_Integer:
            whole = part.exp.floor()
            root = names.setdefault(part.base ** (part.exp - whole), sp.Dummy())
            table[part] = part.base.xreplace(table) ** whole * root
    product = sp.factor(expr.xreplace(table)).xreplace({v: k for k, v in names.items()})
    return sp.S.Zero if product.is_Mul and 0 in product.args else product  # SymPy can leave 0*I


@lru_cache(maxsize=4096)
def _sign(expr: Any, premises: Premises) -> int:
    if expr.is_positive or expr.is_negative:
        return 1 if expr.is_positive else -1
    if expr.is_Mul:
        return int(sp.prod(map(premises.sign, expr.args)))
    if expr.is_Pow:
        base = premises.sign(expr.base)
        if expr.exp.is_Integer:
            return int(base ** abs(expr.exp))
        return int(base > 0 and premises.conjugate(expr.exp) == expr.exp)
    if isinstance(expr, sp.gamma):
        return int(premises.sign(expr.args[0]) > 0)
    for known in premises.positives:
        for sign in (1, -1):
            if sp.expand(sign * expr - known).is_nonnegative:
                return sign
    if not expr.is_Add:
        return 0
    signs = set(map(premises.sign, expr.args))
    if signs in ({1}, {-1}):
        return signs.pop()
    product = factored(expr)
    return 0 if product.is_Add else premises.sign(product)
