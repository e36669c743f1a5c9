"""Changes of variable that bring a range, and an integrand, within reach of the rules."""

from collections.abc import Iterator

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.integrals.densities import SupportPart
from mdlsym.calculus.integrals.moment_rules import HALF_LINE, LINE, Range

_R, _Y = sp.Dummy("r", positive=True), sp.Dummy("y", real=True)
_MOST_QUADRANTS = 4


def substitutions(
    f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises
) -> Iterator[list[SupportPart]]:
    """Yield ways to cover a range, each as pieces whose weight is the length element.

    ``f`` only suggests which are worth trying. A finite range may run backwards.
    """
    if low == -sp.oo and high != sp.oo:
        for pieces in substitutions(f.xreplace({x: -x}), x, -high, sp.oo, known):
            yield [piece._replace(value=-piece.value) for piece in pieces]
        return
    powers = [1 / c for c in _inner_powers(f, x) if known.sign(c) > 0]
    rates = [rate * known.sign(rate) for rate in _inner_rates(f, x) if known.sign(rate)]
    if (low, high) == LINE:
        yield [_piece(_Y, LINE)]
        for c in (1, *powers):
            yield [_piece(_R**c), _piece(-(_R**c), turned=True)]
        yield from ([_piece(sp.log(_R) / rate)] for rate in rates)
        return
    span, is_ordered = high - low, high == sp.oo or known.sign(high - low) > 0
    if is_ordered and (low.is_nonnegative or known.sign(low) > 0):
        yield [_piece(_R, (low, high))]
    if (low, high) != HALF_LINE:
        yield [_piece(_Y, (low, high))]
    if high == sp.oo:
        yield from ([_piece(low + _R**c)] for c in (1, *powers) if (low, c) != (0, 1))
        if known.sign(low) > 0:
            yield from ([_piece(low * (1 + _R) ** c)] for c in powers)
            yield [_piece(low * sp.exp(_R))]
        yield from ([_piece(low + sp.log(1 + _R) / rate)] for rate in rates)
        return
    share = _R / (1 + _R)
    yield [_piece((low + high * _R) / (1 + _R))]
    yield [_piece(low + span * sp.exp(-_R), turned=True)]
    for c in powers if 0 in (low, low + high) else ():
        mirror = [_piece(low * share**c, turned=True)] if low else []
        yield [_piece(high * share**c), *mirror]
    first, last = 2 * low / sp.pi, 2 * high / sp.pi
    if first.is_Integer and last.is_Integer and 0 < last - first <= _MOST_QUADRANTS:
        for turn in (1, -1):  # by the squared tangent from one end of each quadrant, or the other
            ends = range(first + (turn < 0), last + (turn < 0))
            yield [
                _piece(k * sp.pi / 2 + turn * sp.atan(sp.sqrt(_R)), turned=turn < 0) for k in ends
            ]


def substituted(f: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """Put an angle's value into the circular functions, which makes them algebraic."""
    if not value.has(sp.atan):
        return f
    return f.replace(
        lambda part: isinstance(part, TrigonometricFunction) and part.has(x),
        lambda wave: sp.expand_trig(wave.xreplace({x: value})),
    ).xreplace({x: value})


def _piece(value: sp.Expr, bounds: Range = HALF_LINE, *, turned: bool = False) -> SupportPart:
    v = _R if value.has(_R) else _Y
    element = sp.factor(value.diff(v))
    return SupportPart(value, -element if turned else element, ((v, bounds),))


def _inner_powers(f: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """List the exponents of the variable in sums, as the 2 of 1 + x**2."""
    powers = (power for total in f.atoms(sp.Add) for power in total.atoms(sp.Pow))
    return list(sp.ordered({p.exp for p in powers if p.base == x and not p.exp.has(x)}))


def _inner_rates(f: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """List the rates of the exponentials in sums, as the 2 of 1 + exp(2 x)."""
    parts = (part for total in f.atoms(sp.Add) for part in total.atoms(sp.Pow, sp.exp))
    slopes = {part.exp.diff(x) * sp.log(part.base) for part in parts if not part.base.has(x)}
    slopes |= {part.args[0].diff(x) for part in f.atoms(sp.cosh, sp.sinh, sp.tanh, sp.sech)}
    return list(sp.ordered(slope for slope in slopes if slope != 0 and not slope.has(x)))
