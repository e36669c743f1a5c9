"""Split a function's value into a simple leading part and an accurate remainder.

When leading parts then cancel symbolically, the remainders give the result without cancellation.
"""

from fractions import Fraction
from math import factorial

from flint import arb, ctx

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import (
    HALF,
    ONE,
    PI,
    ZERO,
    Expr,
    add,
    apply,
    base_and_degree,
    every,
    factors,
    lift,
    mul,
    node,
    substitute,
    terms,
    transform,
    variable,
    walk,
)
from mdlsym.codegen.ir.slopes import slope
from mdlsym.codegen.ir.translate import from_record
from mdlsym.codegen.measure.trouble_spot import TroubleSpot, at_most
from mdlsym.codegen.rewrites.algebra import factor, flatten
from mdlsym.codegen.rewrites.bessel import bessel
from mdlsym.codegen.rewrites.logarithms import logarithm, merge_exponentials, taken
from mdlsym.codegen.rewrites.series import (
    EXPANSIONS,
    first_term_and_rest,
    nested,
    series,
    small_order,
)

_QUARTER, _NEAR = Fraction(1, 4), Fraction(1, 8)
f = apply


def dominant(spot: TroubleSpot, expr: Expr) -> Expr:
    """Drop whatever is a small correction here."""
    base, degree = base_and_degree(expr)
    if expr.op == "add":
        parts = terms(flatten(expr))
        large = [term for term in parts if spot.ratio(term, expr) > _QUARTER]
        if len(large) == 1 or (large and len(large) < len(parts)):
            return add(*(dominant(spot, term) if not large[1:] else term for term in large))
    elif expr.op == "mul":
        return mul(*(dominant(spot, part) for part in expr.args))
    elif degree != 1:
        return _positive_power(spot, dominant(spot, base), lift(degree))
    elif expr.op in ("exp", "cos", "cosh") and spot.ratio(expr.args[0]) < _QUARTER:
        return ONE
    elif expr.op == "series":
        return dominant(spot, first_term_and_rest(expr))
    return expr


def _positive_power(spot: TroubleSpot, base: Expr, exponent: Expr) -> Expr:
    """Raise each factor on its own, so that the root of a square is that factor again."""
    if exponent.field == "integer" or not spot.is_positive(base):
        return base**exponent
    parts = map(base_and_degree, factors(base))
    return mul(*((spot.sign(part) * part) ** (degree * exponent) for part, degree in parts))


def _expanded(
    spot: TroubleSpot, name: str, u: Expr, parameter: Fraction = Fraction(0)
) -> Expr | None:
    whole = series(name, u, parameter)
    return first_term_and_rest(whole) if spot.ratio(u) < whole.value.radius else None


def split(spot: TroubleSpot, atom: Expr) -> Expr | None:
    """Rewrite an atom as leading part plus remainder, if it is near a point where it has one."""
    if not atom.args or not atom.names:
        return None
    op, u = atom.op, atom.args[0]
    record = PRIMITIVES.get(op)
    if record and record.tangent and op in EXPANSIONS and (near_zero := _expanded(spot, op, u)):
        return from_record(op, record.tangent, (u,)) * u * near_zero
    match op:
        case "series":
            return first_term_and_rest(atom)
        case "where":
            return taken(spot, atom)
        case "abs" if not u.is_complex and all(part.op != "rint" for part in walk(u)):
            return spot.sign(u) * u
        case "min" | "max":
            return u if (spot.sign(atom.args[1] - u) > 0) == (op == "min") else atom.args[1]
        case "exp" | "expm1":
            return _exponential(spot, u) - (op == "expm1")
        case "pow":
            return _power(spot, *atom.args)
        case "log" | "log1p":
            return _logarithm(spot, spot.tidy(u + 1) if op == "log1p" else u)
        case "ive" | "kve" | "besselj":
            return bessel(spot, op, *atom.args)
        case "lambertw" if atom.args[1] is ZERO and (near_zero := _expanded(spot, op, u)):
            return u * near_zero
        case "lambertw" if not atom.is_complex and spot.small(d := f("exp", ONE) * u + 1, _NEAR):
            p = (2 * spot.tidy(d)) ** HALF * (1 if atom.args[1] is ZERO else -1)
            return -1 + p * first_term_and_rest(series("lambertw_branch", p))
        case "erfc" if spot.small(u):
            return 1 - f("erf", u)
        case "cos" if not u.is_complex and spot.value(atom) < 0:
            return 2 * f("cos", u / 2) ** 2 - 1
        case "cos":
            return 1 - 2 * f("sin", u / 2) ** 2
        case "cosh" if spot.small(u, Fraction(1)):
            return 1 + 2 * f("sinh", u / 2) ** 2
        case "sin" if not u.is_complex and spot.ratio(atom) > 0.8:
            sign = spot.sign(atom)
            return sign * (1 - f("cos", u) ** 2 / (1 + sign * atom))
        case "zeta" if not u.is_complex and spot.above(u, 2):
            return 1 + f("hurwitz", u, 2)
        case "zeta" if spot.small(d := spot.tidy(u - 1)):
            return 1 / d + series("zeta", d)
        case "hyp0f1" | "hyp1f1" | "hyp2f1":
            return _hypergeometric(spot, *atom.args)
        case "acos" if spot.small(u):
            return PI / 2 - f("asin", u)
        case "gammaincc" if near_zero := _upper_gamma_of_small_shape(spot, *atom.args):
            return near_zero
        case _ if record and record.complement and spot.ratio(atom) > 0.5:
            spot.above(atom, HALF)
            return 1 - f(record.complement, *atom.args)
        case "gammainc" | "beta_cdf":
            return merge_exponentials(spot, atom)
        case "gamma" if spot.small(u, _QUARTER):
            return (1 + f("expm1", u * series("log_factorial", u))) / u
        case "gamma" if spot.small(d := spot.tidy(u - 1), _QUARTER):
            return 1 + f("expm1", d * series("log_factorial", d))
        case "lgamma" | "digamma" if spot.small(u, _QUARTER):
            return f(op, u + 1) - (f("log", u) if op == "lgamma" else 1 / u)
        case "polygamma" if (n := small_order(u)) and spot.small(x := atom.args[1], _QUARTER):
            return f(op, n, x + 1) + factorial(n) / (-x) ** (n + 1)
        case "hurwitz" if spot.small(a := atom.args[1], _QUARTER):
            return f(op, u, a + 1) + a**-u
        case "lgamma" if spot.small(d := spot.tidy(u - 1), _QUARTER):
            return d * first_term_and_rest(series("log_factorial", d))
    return _at_infinity(spot, atom)


def _exponential(spot: TroubleSpot, u: Expr) -> Expr:
    if spot.small(u, Fraction(1)):
        return 1 + f("expm1", u)
    parts = terms(flatten(u))
    slight = [term for term in parts if spot.ratio(term) < 0.5 and term.names]
    if slight and spot.small(add(*slight), Fraction(1)):
        return f("exp", add(*(t for t in parts if t not in slight))) * (
            1 + f("expm1", add(*slight))
        )
    return f("exp", u)


def _power(spot: TroubleSpot, base: Expr, exponent: Expr) -> Expr | None:
    if not base.is_complex and not spot.is_positive(base):
        return None
    lead = dominant(spot, base)
    excess = spot.tidy(base / lead - 1)
    is_root = exponent.op == "number" and lead is not base
    if is_root and (tail := _expanded(spot, "binomial", excess, exponent.value)):
        return _positive_power(spot, lead, exponent) * tail
    if spot.small(exponent * f("log", base), Fraction(1)):
        return 1 + f("expm1", exponent * f("log", base))
    if lead is not base and spot.small(exponent * excess, Fraction(1)) and spot.small(excess):
        growth = f("expm1", exponent * f("log1p", excess))
        return _positive_power(spot, lead, exponent) * (1 + growth)
    whole = add(*(t for t in terms(flatten(exponent)) if t.op == "number"))
    if whole is not ZERO and exponent.names:
        return base**whole * base ** flatten(exponent - whole)
    return None


def _logarithm(spot: TroubleSpot, u: Expr) -> Expr:
    excess = spot.tidy(u - 1)
    if near_one := _expanded(spot, "log1p", excess):
        return excess * near_one
    lead = dominant(spot, u)
    excess = spot.tidy(u / lead - 1)
    if lead is not u and (u.is_complex or spot.is_positive(lead)) and spot.small(excess):
        return logarithm(spot, lead) + f("log1p", excess)
    return logarithm(spot, u)


def _at_infinity(spot: TroubleSpot, atom: Expr) -> Expr | None:
    op, u = atom.op, atom.args[-1]
    if spot.ratio(u) < 0.5 or (u.is_complex and op not in ("lgamma", "tanh")):
        return None
    sign = spot.sign(u)
    match op:
        case "lgamma" | "digamma" if spot.above(u, 11):
            # Counting from u - 1 keeps n whole in n!.
            shifted = ONE in terms(u)
            v = flatten(u - 1) if shifted else u
            half = HALF if shifted else -HALF
            if op == "digamma":
                return f("log", v) + half / v - first_term_and_rest(series(op, 1 / v)) / v**2
            return add((v + half) * f("log", v), -v, f("log", 2 * PI) / 2, series(op, 1 / v) / v)
        case "polygamma" if (n := small_order(atom.args[0])) and spot.above(u, 16):
            tail = first_term_and_rest(series(op, 1 / u, Fraction(n))) / u**2
            return -add(factorial(n - 1), factorial(n) / (2 * u), tail) / (-u) ** n
        case "hurwitz" if (s := atom.args[0]).op == "number" and spot.above(u, 16):
            tail = first_term_and_rest(series(op, 1 / u, s.value))
            return add(u / (s - 1), HALF, tail / u) * u**-s if abs(s.value) <= 8 else None
        case "tanh":
            return sign * (1 - 2 / (f("exp", 2 * sign * u) + 1))
        case "sinh" | "cosh":
            return (f("exp", u) + (1 if op == "cosh" else -1) * f("exp", -u)) / 2
        case "atan":
            return sign * PI / 2 - f("atan", 1 / u)
        case "erf":
            return sign * (1 - f("erfc", sign * u))
        case "erfc" if sign < 0:
            return 2 - f("erfc", -u)
        case "asinh" | "acosh" if spot.above(sign * u, 2):
            inside = (u**-2) * (1 if op == "asinh" else -1)
            tail = f("log1p", inside / (2 + 2 * (1 + inside) ** HALF))
            return sign * (logarithm(spot, 2 * sign * u) + tail)
        case "asin" if spot.above(sign * u, HALF):
            return sign * (PI / 2 - f("acos", sign * u))
        case "acos" if sign < 0:
            return PI - f("acos", -u)
        case "erfcx" if spot.above(u, 6):
            return first_term_and_rest(series("erfc", 1 / u)) / (u * PI**HALF)
        case "erfc" | "expint" | "Ei" | "gammaincc":
            return merge_exponentials(spot, atom)
    return None


def _upper_gamma_of_small_shape(spot: TroubleSpot, a: Expr, x: Expr) -> Expr | None:
    """Take the lower function's series from 1, where its first term is nearly that."""
    if not spot.note(valid := every([node("lt", 16 * a, 1), node("lt", x, 2)])):
        return None
    lead = a * (f("log", x) - series("log_factorial", a))
    rest = nested(lambda k: -x * (a + k) / ((k + 1) * (a + (k + 1))), 22, valid)
    return f("exp", lead) * a * x / (a + 1) * rest - f("expm1", lead)


def _hypergeometric(spot: TroubleSpot, *args: Expr) -> Expr | None:
    *upper, lower, z = args
    # This bounds each ratio of terms, apart from the factorial that 0F1 and 1F1 also divide by.
    first = 1 + f("abs", upper[0]) / lower if upper else 1 / lower
    bound = z * first * (1 + f("abs", upper[1]) if upper[1:] else Fraction(1, 8))
    valid = every([at_most(bound, _QUARTER), node("lt", 0, lower)])
    if not spot.note(valid):
        return merge_exponentials(spot, f("hyp1f1", *args)) if len(upper) == 1 else None
    return nested(
        lambda k: mul(*(a + (k - 1) for a in upper)) * z / ((lower + (k - 1)) * k), 26, valid
    )


def difference(spot: TroubleSpot, atom: Expr, other: Expr) -> Expr | None:
    """Compute ``atom - other``, two values of one function, from their arguments' difference."""
    moved = [(a, b) for a, b in zip(atom.args, other.args, strict=True) if a is not b]
    if atom.value != other.value or (len(moved) != 1 and atom.op != "pow"):
        return None
    u, v = moved[0]
    d, middle = spot.tidy(u - v), spot.tidy((u + v) / 2)
    match atom.op:
        case "exp" | "expm1":
            spot.small(d, Fraction(1))
            return f("exp", v) * f("expm1", d)
        case "log" | "log1p":
            return f("log1p", d / (v if atom.op == "log" else v + 1))
        case "pow" if atom.args[1] is other.args[1] is HALF:
            return d / (atom + other)
        case "pow" if atom.args[1] is other.args[1]:
            return other * f("expm1", atom.args[1] * f("log1p", d / v))
        case "pow":
            logs = [side.args[1] * f("log", side.args[0]) for side in (atom, other)]
            return other * f("expm1", spot.tidy(logs[0] - logs[1]))
        case "sin" | "cos" | "sinh" | "cosh":
            partner = {"sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh"}[atom.op]
            half = f("sinh" if atom.op.endswith("h") else "sin", d / 2)
            return (-2 if atom.op == "cos" else 2) * f(partner, middle) * half
        case "tan":
            return f("sin", d) / (f("cos", u) * f("cos", v))
        case "tanh":
            return f("sinh", d) / (f("cosh", u) * f("cosh", v))
        case "atan" if not d.is_complex:
            return f("atan2", d, 1 + u * v)
        case "atanh":
            return f("atanh", d / (1 - u * v))
    if atom.op not in PRIMITIVES or not (span := PRIMITIVES[atom.op].span) or d.is_complex:
        return None
    step = d / from_record(atom.op, span, (middle,))
    stirling_serves = "gamma" in atom.op and min(spot.ratio(u) / 11, 4 * spot.ratio(d * u)) > 1
    if spot.ratio(step) > 1 / 16 or stirling_serves:
        return None
    mean = add(
        *(weight * _slope_at(atom.op, middle + place * d) for place, weight in _gauss_rule())
    )
    return d * node("within", mean, at_most(step, Fraction(1, 16)))


def _slope_at(op: str, point: Expr) -> Expr:
    """Return a derivative. It is factored, since a root of 1 - x² would lose digits near 1."""
    x = variable("x")
    rate = slope(f(op, x), x)
    assert rate, "a primitive with a span has a derivative"
    return substitute(transform(rate, lambda _, e: factor(e) if e.op == "add" else e), {x: point})


def _gauss_rule() -> list[tuple[Fraction, Fraction]]:
    """Return five Gauss-Legendre nodes and weights on [-1/2, 1/2]."""
    with ctx.workprec(100):
        pairs = [arb.legendre_p_root(5, k, weight=True) for k in range(5)]
    return [(Fraction(float(x)) / 2, Fraction(float(weight)) / 2) for x, weight in pairs]
