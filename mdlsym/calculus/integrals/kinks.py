"""Find where a modulus, a sign, a maximum or a case distinction changes its formula."""

from typing import NamedTuple

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.errors import OutOfReach


class Kink(NamedTuple):
    """``part`` is ``above`` where ``guard`` is positive, and ``below`` where it is negative."""

    part: sp.Expr
    guard: sp.Expr
    above: sp.Expr
    below: sp.Expr


def innermost_kink(f: sp.Expr, x: sp.Symbol, known: Premises) -> Kink | None:
    """Return a kink along the real variable x, with no other inside it."""
    for part in sp.postorder_traversal(f):
        if not part.args or x not in part.free_symbols:
            continue
        first = part.args[0]
        match part:
            case sp.Abs() | sp.sign() if known.conjugate(first) == first:
                value = first if isinstance(part, sp.Abs) else sp.S.One
                return Kink(part, first, value, -value)
            case sp.Max() | sp.Min():
                rest = part.func(*part.args[1:])
                return Kink(part, first - rest, *(first, rest)[:: 1 if part.func is sp.Max else -1])
            case sp.Gt() | sp.Ge() | sp.Lt() | sp.Le():
                return Kink(part, part.gts - part.lts, sp.true, sp.false)
            case sp.Eq() | sp.Ne():
                value = sp.true if isinstance(part, sp.Ne) else sp.false
                return Kink(part, part.lhs - part.rhs, value, value)
    return None


def crossings(guard: sp.Expr, x: sp.Symbol, known: Premises) -> tuple[int, list[sp.Expr]]:
    """Return s and roots r, so that the guard has the sign of s (x - r_1) (x - r_2) ...

    Raises
    ------
    OutOfReach
        If the guard cannot be solved, or a sign that matters is not known.
    """
    if sign := known.sign(guard):
        return sign, []
    product = factored(guard)
    if product.is_Mul or (product.is_Pow and product.exp.is_Integer):
        sign, roots = 1, list[sp.Expr]()
        for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(product)):
            if not (exponent.is_Integer and exponent.is_even):
                found = crossings(base if exponent.is_Integer else base**exponent, x, known)
                sign, roots = sign * found[0], roots + found[1]
        return sign, roots
    constant, moving = sp.expand(guard, log=False, power_exp=False).as_independent(x, as_Add=True)
    slope, inner = sp.factor_terms(moving).as_independent(x, as_Add=False)
    if guard.has(x) and (sign := known.sign(slope)):
        level = factored(-constant / slope)
        if inner == x:
            return sign, [level]
        turn, roots = crossings(_solved_once(inner, level, x, known), x, known)
        return sign * turn, roots
    raise OutOfReach("it is not known where a function changes its sign; declare more bounds")


def _solved_once(inner: sp.Expr, level: sp.Expr, x: sp.Symbol, known: Premises) -> sp.Expr:
    """Undo the outer function of ``inner``, in what has the sign of ``inner - level``."""
    base, exponent = inner.as_base_exp()
    if isinstance(inner, sp.log):
        return inner.args[0] - sp.exp(level)
    is_positive = known.sign(base) > 0 or exponent == 2
    if is_positive and (level == 0 or known.sign(level) < 0) and exponent != 1:
        return sp.S.One
    if is_positive and (known.sign(level) > 0 or level.is_nonnegative):
        if not base.has(x):
            return exponent * sp.log(base) - sp.log(level)
        if exponent != 1 and not exponent.has(x) and (turn := known.sign(exponent)):
            root = known.power(level, 1 / exponent)
            if known.sign(base) > 0:
                return turn * (base - root)
            return (base - root) * (base + root)
    raise OutOfReach("it is not known where a function passes its level; declare more bounds")
