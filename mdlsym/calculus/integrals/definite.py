"""Definite integrals of SymPy expressions, by exact rules alone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.integrals.densities import Density, Moment, integral
from mdlsym.calculus.integrals.kinks import crossings, innermost_kink
from mdlsym.calculus.integrals.residues import by_residues
from mdlsym.calculus.integrals.substitutions import substituted, substitutions
from mdlsym.errors import OutOfReach

Method = Callable[[sp.Expr, sp.Symbol, sp.Expr, sp.Expr, Premises], Moment]


def definite(
    f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises, piece: Method
) -> Moment:
    """Integrate over a real range, with the conditions for absolute convergence.

    ``piece`` integrates between kinks. Where the value depends on which side of an end a kink
    lies, it is given by cases.
    """
    gaps = tuple(gap for gap in (x - low, high - x) if not gap.has(sp.oo, -sp.oo))
    if f == 0 or low == high:
        return Moment(sp.S.Zero, ())
    if (kink := innermost_kink(f, x, known)) is None:
        return piece(f, x, low, high, known)
    if len(gaps) == 2 and _order(low, high, known) <= 0:
        raise OutOfReach("the ends of the range are not known to be in order")
    sign, roots = crossings(kink.guard, x, _with(known, *gaps))
    for root in roots:
        for gap in ((low, root), (root, high)):
            if not _order(*gap, known):
                cases = [_with(known, a - b) for a, b in (gap, gap[::-1])]
                if not all(_order(*gap, case) for case in cases):
                    raise OutOfReach("it is not known where a kink lies")
                sides = [definite(f, x, low, high, case, piece) for case in cases]
                turn = (
                    -1 if (gap[0] - gap[1]).could_extract_minus_sign() else 1
                )  # one test for both
                (a, b), (yes, no) = gap[::turn], sides[::turn]
                value = sp.Piecewise((yes.value, a > b), (no.value, True))
                if sides[0].conditions != sides[1].conditions:
                    raise OutOfReach("convergence depends on where a kink lies")
                return Moment(value, sides[0].conditions)
        is_below, is_above = _order(root, low, known) > 0, _order(high, root, known) > 0
        if not is_below and not is_above:
            parts = [definite(f, x, *ends, known, piece) for ends in ((low, root), (root, high))]
            return Moment(sum(p.value for p in parts), parts[0].conditions + parts[1].conditions)
        sign *= 1 if is_below else -1
    plain = f.xreplace({kink.part: kink.above if sign > 0 else kink.below})
    return definite(plain, x, low, high, known, piece)


def _with(known: Premises, *positives: sp.Expr) -> Premises:
    return replace(known, positives=(*known.positives, *positives))


def _order(a: sp.Expr, b: sp.Expr, known: Premises) -> int:
    """Return 1 if a <= b, else -1 if a >= b, else 0."""
    if a == -sp.oo or b == sp.oo or (gap := sp.expand(b - a)).is_nonnegative:
        return 1
    return -1 if a == sp.oo or b == -sp.oo or gap.is_nonpositive else known.sign(gap)


def smooth_or_periodic(
    f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises
) -> Moment:
    """Take a function of a phase by its residues, and any other by the rules."""
    if high - low in (sp.pi, 2 * sp.pi):
        with suppress(OutOfReach):
            return Moment(by_residues(f, x, low, high, known), ())
    return smooth(f, x, low, high, known)


def smooth(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises) -> Moment:
    """Try each substitution. A hypergeometric value is the last resort."""
    found, refusal = None, OutOfReach("no rule of integration covers this range")
    for pieces in substitutions(f, x, low, high, known):
        try:
            law = Density(
                tuple(
                    p._replace(value=sp.S.Zero, weight=p.weight * substituted(f, x, p.value))
                    for p in pieces
                )
            )
            if any(piece.weight.has(x) for piece in law.pieces):
                moment = integral(f, {x: Density(tuple(pieces))}, known.positives)
            else:
                moment = integral(sp.S.One, {x: law}, known.positives)
        except OutOfReach as error:
            refusal = error
            continue
        if not moment.value.has(sp.nan, sp.zoo, sp.hyper):
            return moment
        if not moment.value.has(sp.nan, sp.zoo):
            found = found or moment
    if found is None:
        raise refusal
    return found
