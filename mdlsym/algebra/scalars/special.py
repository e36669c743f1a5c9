"""Show that an expression is zero, by writing special functions in a few basic ones."""

from collections.abc import Callable

import sympy as sp

from mdlsym.algebra.normal import vanishes
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import InputError
from mdlsym.formula.build import rebuild
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.templates import about
from mdlsym.formula.tree import Node

_MOST_SHIFT = 12
_CIRCULAR = (sp.functions.elementary.trigonometric.TrigonometricFunction,)
_HYPERBOLIC = (sp.functions.elementary.hyperbolic.HyperbolicFunction,)
# Each Bessel function satisfies f(v + 1) = a (2 v / x) f(v) + b f(v - 1).
_BESSEL = {sp.besselj: (1, -1), sp.bessely: (1, -1), sp.besseli: (-1, 1), sp.besselk: (1, 1)}
# At the orders 1/2 and -1/2, each is sqrt(2 / (pi x)) times one of these.
_HALF_ORDERS: dict[sp.FunctionClass, Callable[[sp.Expr], tuple[sp.Expr, sp.Expr]]] = {
    sp.besselj: lambda x: (sp.sin(x), sp.cos(x)),
    sp.bessely: lambda x: (-sp.cos(x), sp.sin(x)),
    sp.besseli: lambda x: (sp.sinh(x), sp.cosh(x)),
    sp.besselk: lambda x: (sp.pi / 2 * sp.exp(-x),) * 2,
}


def is_zero(node: Node, scope: Scope) -> bool:
    """Prove that a scalar with no binders is zero wherever it is defined."""
    try:
        expr = _unfolded(to_sympy(_by_definitions(node), scope))
        if expr.has(sp.nan, sp.zoo, sp.oo):
            return False
        if expr == 0 or vanishes(from_sympy(expr)[0], scope):
            return True
    except (InputError, ValueError):  # SymPy's word for arguments outside a function's domain
        return False
    # Multiplying out joins exponentials, such as those of half an angle and the whole.
    return bool(expr.has(sp.exp) and sp.expand(sp.numer(sp.together(expr))) == 0)


def _by_definitions(node: Node) -> Node:
    """Replace each analytic function that the catalogue defines by others."""
    node, record = rebuild(node, _by_definitions), FUNCTIONS.get(node.op)
    if record and record.definition and record.derivatives:
        return _by_definitions(about(node, record.definition))
    return node


def _unfolded(expr: sp.Expr) -> sp.Expr:
    rules = {
        sp.Abs: lambda z: sp.Abs(z) if z.is_real else sp.sqrt(z * sp.conjugate(z)),
        sp.uppergamma: _upper_gamma,
        sp.expint: _exponential_integral,
        sp.factorial2: _double_factorial,
        sp.polygamma: _polygamma,
        **{kind: lambda v, x, kind=kind: _bessel(kind, v, x) for kind in _BESSEL},
    }
    arguments = [sp.expand(psi.args[1]) for psi in expr.atoms(sp.polygamma)]
    expr = expr.replace(
        sp.polygamma, lambda n, x: _multiplied_polygamma(n, sp.expand(x), arguments)
    )
    for kind, rule in rules.items():
        expr = expr.replace(kind, rule)
    arguments = [sp.expand(gamma.args[0]) for gamma in expr.atoms(sp.gamma)]
    expr = expr.replace(sp.gamma, lambda x: _gamma(sp.expand(x), arguments))
    expr = expr.replace(
        lambda e: isinstance(e, _CIRCULAR + _HYPERBOLIC), lambda e: e.rewrite(sp.exp)
    )
    return expr.replace(sp.exp, _exponential)


def _exponential(x: sp.Expr) -> sp.Expr:
    """Split off roots of unity and Lambert's function."""
    result = sp.S.One
    for term in sp.Add.make_args(sp.expand(x)):
        count, rest = term.as_coeff_Mul()
        if rest == sp.I * sp.pi:
            result *= sp.cos(count * sp.pi) + sp.I * sp.sin(count * sp.pi)
        elif isinstance(rest, sp.LambertW) and count.is_Integer:
            result *= (rest.args[0] / rest) ** count
        else:
            result *= sp.exp(term)
    return result


def _shift(x: sp.Expr) -> int:
    """Return the whole part of the constant in a symbolic argument."""
    constant, rest = sp.expand(x).as_coeff_Add()
    return int(sp.floor(constant)) if rest and abs(constant) <= _MOST_SHIFT else 0


def _ratios(x: sp.Expr, others: list[sp.Expr]) -> list[sp.Expr]:
    """Compare the symbolic part of an argument with those of the others."""
    rest = x.as_coeff_Add()[1]
    return [sp.cancel(rest / r) for r in (o.as_coeff_Add()[1] for o in others) if r and rest]


def _multiplied_polygamma(order: sp.Expr, x: sp.Expr, others: list[sp.Expr]) -> sp.Expr:
    m = max((r for r in _ratios(x, others) if r.is_Integer), default=1)
    if m not in (2, 3, 4) or not order.is_Integer or order < 0:
        return sp.polygamma(order, x)
    total = sum(sp.polygamma(order, sp.expand((x + k) / m)) for k in range(m))
    return total / m ** (order + 1) + (0 if order else sp.log(m))


def _gamma(x: sp.Expr, others: list[sp.Expr]) -> sp.Expr:
    """Apply the reflection, multiplication and shift formulas."""
    rest, ratios = x.as_coeff_Add()[1], _ratios(x, others)
    if any(r.is_Rational and r < 0 for r in ratios) and rest.could_extract_minus_sign():
        if not any(symbol.is_integer for symbol in x.free_symbols):
            return sp.pi / sp.sin(sp.pi * x) / _gamma(1 - x, others)
    elif (m := max((r for r in ratios if r.is_Integer), default=1)) in (2, 3, 4):
        scale = (2 * sp.pi) ** ((1 - m) / 2) * m ** (x - sp.S.Half)
        return scale * sp.prod(_gamma(sp.expand((x + k) / m), []) for k in range(m))
    n = _shift(x)
    return sp.gamma(x - n) * sp.RisingFactorial(x - n, n)


def _polygamma(order: sp.Expr, x: sp.Expr) -> sp.Expr:
    if not (n := _shift(x)):
        return sp.polygamma(order, x)
    low = x - 1 if n > 0 else x
    step = (-1) ** order * sp.factorial(order) * low ** (-order - 1)
    return _polygamma(order, x - 1) + step if n > 0 else _polygamma(order, x + 1) - step


def _upper_gamma(s: sp.Expr, x: sp.Expr) -> sp.Expr:
    if not (n := _shift(s)):
        return sp.uppergamma(s, x)
    if n > 0:
        return (s - 1) * _upper_gamma(s - 1, x) + x ** (s - 1) * sp.exp(-x)
    return (_upper_gamma(s + 1, x) - x**s * sp.exp(-x)) / s


def _exponential_integral(n: sp.Expr, x: sp.Expr) -> sp.Expr:
    if n.is_Integer and 1 < n <= _MOST_SHIFT:
        return (sp.exp(-x) - x * _exponential_integral(n - 1, x)) / (n - 1)
    return -sp.Ei(-x) if n == 1 and x.is_positive else sp.expint(n, x)


def _double_factorial(n: sp.Expr) -> sp.Expr:
    if not (n.is_even or n.is_odd):
        return sp.factorial2(n)
    return 2 ** (n / 2) * sp.gamma(n / 2 + 1) * (1 if n.is_even else sp.sqrt(2 / sp.pi))


def _bessel(kind: sp.FunctionClass, order: sp.Expr, x: sp.Expr) -> sp.Expr:
    if abs(order) == sp.S.Half:
        return sp.sqrt(2 / sp.pi) / sp.sqrt(x) * _HALF_ORDERS[kind](x)[bool(order < 0)]
    n = int(sp.floor(order)) if order.is_Rational and abs(order) < _MOST_SHIFT else _shift(order)
    a, b = _BESSEL[kind]
    if n > 1 or (n == 1 and order == sp.Rational(3, 2)):
        return a * 2 * (order - 1) / x * _bessel(kind, order - 1, x) + b * _bessel(
            kind, order - 2, x
        )
    if n < 0:
        return b * (
            _bessel(kind, order + 2, x) - a * 2 * (order + 1) / x * _bessel(kind, order + 1, x)
        )
    return kind(order, x)
