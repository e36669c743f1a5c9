"""Find the value of a formula at a removable singularity."""

from fractions import Fraction

from mdlsym.codegen.ir.expr import ZERO, Expr, every, lift, node, transform, walk
from mdlsym.codegen.measure.trouble_spot import TroubleSpot
from mdlsym.codegen.rewrites.series import coefficients


def limit(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Specialise a form to the points at which the same parts vanish as here."""
    vanishing = [part for part in walk(expr) if part.names and spot.vanishes(part)]
    zeros = [zero for zero in vanishing if not set(walk(*zero.args)).intersection(vanishing)]
    if not zeros:
        return None

    def vanish(old: Expr, new: Expr) -> Expr:
        if new.op == "series" and new.args[0] is ZERO:
            return lift(coefficients(new.value)[0])
        return ZERO if old in vanishing else new

    value = transform(expr, vanish)
    if not spot.ratio(value - expr, expr) < 1e-9:
        # The number beside the point serves if it is 0, as for x log x, or depends on no other.
        if spot.ratio(expr) < 2.0**-40:
            value = ZERO
        elif len(expr.names) == 1 and not expr.is_complex and spot.ratio(expr) < 2.0**40:
            value = lift(Fraction(float(spot.value(expr))))
        else:
            return None
    return node("within", value, every(node("eq", zero, 0) for zero in zeros))
