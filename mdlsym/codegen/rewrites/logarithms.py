"""Move products into the log domain, where what would overflow or round badly can cancel."""

from fractions import Fraction
from math import gcd, lcm

from mdlsym.codegen.ir.expr import (
    HALF,
    ONE,
    PI,
    ZERO,
    Expr,
    add,
    apply,
    base_and_degree,
    coefficient,
    every,
    factors,
    mul,
    node,
    terms,
)
from mdlsym.codegen.measure.trouble_spot import TroubleSpot, at_most
from mdlsym.codegen.rewrites.algebra import atoms, collect, distribute, factor, flatten
from mdlsym.codegen.rewrites.series import nested, series

_FAST = Fraction(2, 5)  # forty terms that fall by this ratio reach double precision


def scaled(spot: TroubleSpot, expr: Expr) -> tuple[Expr, Expr]:
    """Write an expression as ``factor * exp(exponent)``, with all its growth in the exponent."""
    if not expr.args or not expr.names:
        return expr, ZERO
    u = expr.args[-1]
    match expr.op:
        case "exp":
            return ONE, u
        case "mul":
            parts = [scaled(spot, part) for part in expr.args]
            return mul(*(part for part, _ in parts)), flatten(add(*(log for _, log in parts)))
        case "add":
            parts = [scaled(spot, part) for part in expr.args]
            largest = max(expr.args, key=lambda term: spot.ratio(term, expr))
            top = parts[expr.args.index(largest)][1]
            if spot.ratio(top) > 1:
                for _, log in parts:
                    spot.above(spot.tidy(top - log))
                return add(*(p * apply("exp", spot.tidy(log - top)) for p, log in parts)), top
        case "pow" if u.op == "number" and abs(u.value) <= 16:
            part, log = scaled(spot, expr.args[0])
            if u.field == "integer" or not log.is_complex:
                return part**u, u * log
        case "pow" if expr.args[0].is_complex or spot.above(expr.args[0]):
            return ONE, u * logarithm(spot, expr.args[0], whole=True)
        case "pow" if u.field == "integer":
            return (-ONE) ** u, u * logarithm(spot, -expr.args[0], whole=True)
        case "gamma" if spot.above(u):
            return ONE, apply("lgamma", u)
        case "erfc" if not u.is_complex and not spot.library.lacks("erfcx") and spot.above(u, 1):
            return apply("erfcx", u), -(u**2)
        case "erfc" if not u.is_complex and spot.above(u, 6):
            return series("erfc", 1 / u) / (u * PI**HALF), -(u**2)
        case "sinh" | "cosh" if spot.ratio(apply("re", u)) > 1:
            sign = spot.sign(u)
            spot.above(sign * u, 1)
            other = apply("exp", -2 * sign * u)
            return ((1 + other) if expr.op == "cosh" else sign * (1 - other)) / 2, sign * u
        case "expm1" if spot.above(u, 1):
            return -apply("expm1", -u), u
        case "expint" if expr.args[0].op == "number" and spot.above(u, 64):
            return series("expint", 1 / u, expr.args[0].value) / u, -u
        case "Ei" if not u.is_complex and spot.small(1 / u, Fraction(1, 64)):
            return series("expint", -1 / u, Fraction(1)) / u, u
        case "gammaincc" if expr.args[0].op == "number" and spot.above(u, 64):
            a = expr.args[0]
            return series("expint", 1 / u, 1 - a.value) * u ** (a - 1) / apply("gamma", a), -u
        case "gammainc" if spot.note(valid := at_most(u / ((a := expr.args[0]) + 1), _FAST)):
            total = nested(lambda k: u / (a + k), 40, valid)
            return total / a, a * apply("log", u) - u - apply("lgamma", a)
        case "beta_cdf":
            a, b, _ = expr.args
            if spot.note(valid := at_most(u * (1 + b / (a + 1)), _FAST)):
                total = nested(lambda k: u * (a + b + (k - 1)) / (a + k), 40, valid)
                gammas = apply("lgamma", a + b) - apply("lgamma", a) - apply("lgamma", b)
                return total / a, flatten(a * apply("log", u) + b * apply("log1p", -u) + gammas)
        case "gammaincc" if tail := _far_tail(spot, 1 - (a := expr.args[0]), u):
            return tail, (a - 1) * apply("log", u) - u - apply("lgamma", a)
        case "expint" if tail := _far_tail(spot, expr.args[0], u):
            return tail / u, -u
        case "hyp1f1" if far := _kummer_far_out(spot, *expr.args):
            return far
        case "abs" if not u.is_complex:
            return scaled(spot, spot.sign(u) * u)
        case "where":
            return scaled(spot, taken(spot, expr))
    return expr, ZERO


def _far_tail(spot: TroubleSpot, order: Expr, x: Expr) -> Expr | None:
    """Return x exp(x) E(x) of any order by its asymptotic series, if x is large enough."""
    for length, ratio in ((10, Fraction(1, 48)), (40, _FAST)):
        if spot.note(valid := at_most((apply("abs", order) + length) / x, ratio)):
            return nested(lambda k: -flatten(order + (k - 1)) / x, length, valid)
    return None


def _kummer_far_out(spot: TroubleSpot, a: Expr, b: Expr, z: Expr) -> tuple[Expr, Expr] | None:
    """Expand 1F1 for a large real argument, of either sign, as a factor and an exponent."""
    if z.is_complex:
        return None
    sign = spot.sign(z)
    growth, a = (z, b - a) if sign > 0 else (ZERO, a)  # Kummer's transformation
    # Twelve terms are enough if the k-th ratio is under 1/(4k), or each is under 1/24.
    p, q = apply("abs", a), apply("abs", a - b)
    size = apply("min", (p + 12) * (q + 13), 6 * ((p + 1) * (q + 1) + 11)) / z
    valid = every([at_most(size, Fraction(1, 4)), node("lt", 0, flatten(b - a)), node("lt", 0, b)])
    if not spot.note(valid):
        return None
    tail = nested(lambda k: (a + (k - 1)) * (a - b + k) / (sign * k * z), 12, valid)
    gammas = apply("gamma", b) / apply("gamma", flatten(b - a))
    return gammas * (sign * z) ** -a * tail, growth


def taken(spot: TroubleSpot, branch: Expr) -> Expr:
    """Return the side of a branch that holds here, valid only under its condition."""
    condition, then, otherwise = branch.args
    if spot.note(condition):
        return then
    spot.note(apply("not", condition))
    return otherwise


def logarithm(spot: TroubleSpot, expr: Expr, *, whole: bool = False) -> Expr:
    """Expand ``log(expr)`` into a sum; with ``whole``, the algebraic factors stay together."""
    if expr.is_complex:
        return apply("log", expr)
    rest, exponent = scaled(spot, expr)
    if whole:
        return exponent + apply("log", rest)
    logs = []
    for base, degree in map(base_and_degree, factors(rest)):
        positive = spot.sign(base) * base
        inner = logarithm(spot, positive) if base.op == "mul" else apply("log", positive)
        logs.append(degree * inner)
    return flatten(add(exponent, *logs))


def merge_exponentials(spot: TroubleSpot, expr: Expr) -> Expr:
    rest, exponent = scaled(spot, expr)
    return rest * apply("exp", exponent)


def gather_logarithms(spot: TroubleSpot, expr: Expr, *, by_monomial: bool) -> Expr:
    """Join the logarithms that have one multiplier, so that their arguments can cancel."""
    logs = [a for a in atoms(expr) if a.op in ("log", "log1p") and not a.is_complex]
    groups: dict[Expr, list[tuple[Fraction, Expr]]] = {}
    others = []
    for term in distribute(expr, logs):
        inside = [part for part in factors(term) if part in logs]
        if len(inside) != 1:
            others.append(term)
            continue
        (log,) = inside
        argument = log.args[0] + 1 if log.op == "log1p" else log.args[0]
        multiplier = term / log
        parts = distribute(multiplier, atoms(multiplier)) if by_monomial else [multiplier]
        for scale, shared in map(coefficient, terms(add(*parts)) if by_monomial else parts):
            groups.setdefault(shared, []).append((scale, argument))
    for shared, members in groups.items():
        scales = [scale for scale, _ in members]
        unit = Fraction(gcd(*(s.numerator for s in scales)), lcm(*(s.denominator for s in scales)))
        if not unit or max(map(abs, scales)) > 8 * unit:
            others += [shared * scale * apply("log", argument) for scale, argument in members]
            continue
        product = mul(*(argument ** (scale / unit) for scale, argument in members))
        log = apply("log", min(product, factor(product), key=spot.rank))
        if log.op == "log" and spot.ratio(product - 1) < 0.5:
            log = apply("log1p", spot.tidy(product - 1))
            spot.small(log.args[0])
        others.append(shared * unit * log)
    return collect(add(*others))
