"""Let the rules that work on SymPy's expressions ask :class:`~mdlsym.algebra.facts.Facts`."""

from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from mdlsym.algebra.facts import Facts
from mdlsym.errors import InputError
from mdlsym.formula.build import ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.symbolic import cached, from_sympy


@dataclass(frozen=True)
class Premises:
    """Expressions that are given to be positive, such as ``1 - gamma``."""

    positives: tuple[sp.Expr, ...] = ()

    def sign(self, expr: sp.Expr) -> int:
        """Return 1 or -1 where that sign is certain, and 0 otherwise."""
        return _sign(expr, self)

    def conjugate(self, expr: sp.Expr) -> sp.Expr:
        """Conjugate, knowing that what is positive is real."""
        if expr.is_extended_real or self.sign(expr):
            return expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self.conjugate, expr.args))
        if expr.is_Pow and (expr.exp.is_integer or self.sign(expr.base) > 0):
            return self.conjugate(expr.base) ** self.conjugate(expr.exp)
        return sp.conjugate(expr)

    def real_part(self, expr: sp.Expr) -> sp.Expr:
        mirrored = self.conjugate(expr)
        if mirrored == expr:
            return expr
        return sp.re(expr) if mirrored.has(sp.conjugate) else sp.expand((expr + mirrored) / 2)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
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

    def oriented(self, product: sp.Expr) -> sp.Expr:
        """Turn each factor that is known to be negative, so ``gamma - 1`` is ``1 - gamma``."""
        factors = []
        for factor in sp.Mul.make_args(product):
            root, degree = factor.as_base_exp()
            turn = root.is_Add and degree.is_Integer and self.sign(root) < 0
            factors += [sp.S.NegativeOne**degree, (-root) ** degree] if turn else [factor]
        return sp.Mul(*factors)


@cached
def factored(expr: sp.Expr) -> sp.Expr:
    """Factor over the rationals, leaving the insides of functions and radicals alone."""
    once = _factor(expr)
    # Radicals that the first pass has paired give new polynomials.
    paired = any(p.exp.is_Rational and not p.exp.is_Integer for p in expr.atoms(sp.Pow))
    return _factor(once) if paired else once


def _factor(expr: sp.Expr) -> sp.Expr:
    if not expr.has(sp.Add):
        return expr
    table, names = {}, dict[sp.Expr, sp.Expr]()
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


@cached
def _sign(expr: sp.Expr, premises: Premises) -> int:
    if expr.is_Rational or expr.is_infinite:
        return int(bool(expr.is_extended_positive)) - int(bool(expr.is_extended_negative))
    with suppress(InputError):
        tree, scope = from_sympy(expr, _scope(premises))
        return Facts(_with_unknowns_complex(scope, expr)).sign(tree, at_a_glance=True)
    return 0


@cached
def _scope(premises: Premises) -> Scope:
    scope = Scope()
    for positive in premises.positives:
        with suppress(InputError):
            tree, scope = from_sympy(positive, scope)
            scope = scope.given(make("gt", tree, ZERO))
            scope = _with_unknowns_complex(scope, positive)
    return scope


def _with_unknowns_complex(scope: Scope, expr: sp.Expr) -> Scope:
    """A SymPy symbol with no assumptions is any number, and not the real one of our guess."""
    unknown = (from_sympy(symbol)[0] for symbol in expr.free_symbols if not symbol.is_real)
    variables = {x.name: Variable(x, "complex") for x in unknown}
    return replace(scope, variables={**scope.variables, **variables})
