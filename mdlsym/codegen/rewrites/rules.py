"""The rewrites that may cure a loss of accuracy at one node, given the numbers at one point."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations

from mdlsym.codegen.ir.expr import (
    HALF,
    PI,
    ZERO,
    Expr,
    add,
    apply,
    base_and_degree,
    factors,
    fraction,
    lift,
    mul,
    node,
    terms,
    walk,
)
from mdlsym.codegen.measure.trouble_spot import GOOD, HOPELESS, TroubleSpot
from mdlsym.codegen.rewrites.algebra import (
    atoms,
    collect,
    distribute,
    factor,
    flatten,
    is_function,
    replace_atoms,
)
from mdlsym.codegen.rewrites.expansions import difference, split
from mdlsym.codegen.rewrites.logarithms import (
    gather_logarithms,
    logarithm,
    merge_exponentials,
    scaled,
)
from mdlsym.codegen.rewrites.series import series

Rule = Callable[[], Expr | None]
_CIRCULAR = ("sin", "cos", "tan")
f = apply


def rules(spot: TroubleSpot, expr: Expr) -> Iterator[tuple[str, Rule]]:
    """Yield each rewrite worth trying, with a word for the code that it leads to."""
    if expr.op == "add":
        yield from _for_sums(spot, expr)
    if expr.op in ("add", "mul", "pow"):
        yield "logarithmic", partial(merge_exponentials, spot, expr)
        below = fraction(expr)[1]
        if spot.vanishes(below) or spot.loss(below) > GOOD:
            yield "series", partial(_cancel_zeros, spot, expr)
    else:
        yield (
            "rearranged",
            partial(_half_turns if expr.op in _CIRCULAR else _complement, spot, expr),
        )
        if expr.op in ("sin", "cos") and expr.args[0].op == "add":
            yield "rearranged", partial(_add_angles, expr)
        if expr.op in ("log", "log1p"):
            inside = expr.args[0] + 1 if expr.op == "log1p" else expr.args[0]
            yield "logarithmic", partial(logarithm, spot, inside, whole=True)
            yield "logarithmic", partial(logarithm, spot, inside)
        elif spot.loss(expr) == HOPELESS:
            yield "series", partial(split, spot, expr)


def _for_sums(spot: TroubleSpot, expr: Expr) -> Iterator[tuple[str, Rule]]:
    parts = terms(flatten(expr))
    large = [term for term in parts if spot.ratio(term, expr) > 2]
    rest = [term for term in parts if term not in large]
    yield "rearranged", partial(flatten, expr)
    if not large:
        angles = [atom for atom in atoms(expr) if atom.op in _CIRCULAR]
        yield "difference", partial(_differences, spot, expr, angles)
        return
    cancelling = add(*large)
    spot.small(expr / max(large, key=lambda term: spot.ratio(term, expr)), Fraction(1, 8))

    def on_large(rule: Callable[..., Expr | None], *args: object, **options: bool) -> Rule:
        def applied() -> Expr | None:
            result = rule(spot, cancelling, *args, **options)
            return result and add(result, *rest)

        return applied

    yield "factored", partial(factor, expr)
    yield "factored", on_large(lambda _, part: factor(part))
    yield "factored", on_large(lambda _, part: collect(part))
    yield "shifted", on_large(_shift)
    functions = [atom for atom in atoms(cancelling) if is_function(atom) and atom.names]
    if any(base_and_degree(atom)[1].denominator == 2 for atom in functions):
        yield "conjugate", on_large(_conjugate)
    if sum(atom.op in ("log", "log1p") for atom in atoms(cancelling)) > 1:
        yield "logarithmic", on_large(gather_logarithms, by_monomial=True)
        yield "logarithmic", on_large(gather_logarithms, by_monomial=False)
    if functions:
        yield "difference", on_large(_differences, functions)
        yield "rearranged", on_large(_ratio)
        yield "series", on_large(_split, functions)
        for op in dict.fromkeys(atom.op for atom in functions):
            yield "series", on_large(_split, [atom for atom in functions if atom.op == op])
        yield "rearranged", on_large(_pythagoras, functions)
        yield "difference", partial(_subtract_angles, spot, expr)


def _split(spot: TroubleSpot, expr: Expr, functions: list[Expr]) -> Expr | None:
    table = {atom: parts for atom in functions if (parts := split(spot, atom) or atom) is not atom}
    return _regroup(spot, replace_atoms(expr, table)) if table else None


def _regroup(spot: TroubleSpot, expr: Expr) -> Expr:
    """Let symbolically equal parts cancel, keeping the inner differences whole where that works."""
    inner = [arg for atom in atoms(expr) if is_function(atom) for arg in atom.args]
    kept = tuple(part for part in walk(*inner) if part.op == "add")
    forms = [flatten(expr), collect(expr)]
    if sum(atom.op in ("log", "log1p") for atom in atoms(expr)) > 1:
        forms += [gather_logarithms(spot, expr, by_monomial=flag) for flag in (True, False)]
    if sum(map(is_function, atoms(expr))) < 4:
        forms += [factor(expr), factor(expr, kept)]
    return min(forms, key=spot.rank)


def _differences(spot: TroubleSpot, expr: Expr, functions: list[Expr]) -> Expr | None:
    table: dict[Expr, Expr] = {}
    for other, atom in combinations(sorted(functions, key=lambda a: len(walk(a))), 2):
        alike = atom.op == other.op and atom not in table and other not in table
        close = alike and (spot.small((atom - other) / other) or atom.op in _CIRCULAR)
        if close and (gap := difference(spot, atom, other)):
            table[atom] = other + gap
    return _regroup(spot, replace_atoms(expr, table)) if table else None


def _pythagoras(spot: TroubleSpot, expr: Expr, functions: list[Expr]) -> Expr | None:
    """Use cos² + sin² = 1 and its relatives, on the function whose square is nearer 1."""
    squares: dict[str, Callable[[Expr], Expr]] = {
        "cos": lambda u: 1 - f("sin", u) ** 2,
        "sin": lambda u: 1 - f("cos", u) ** 2,
        "cosh": lambda u: 1 + f("sinh", u) ** 2,
        "tanh": lambda u: 1 - f("cosh", u) ** -2,
    }
    table = {
        atom**degree: squares[atom.op](atom.args[0]) ** (degree // 2)
        for atom in functions
        if atom.op in squares and spot.ratio(atom) > 0.75
        for degree in (2, -2, 4)
    }
    return _regroup(spot, replace_atoms(expr, table)) if table else None


def _subtract_angles(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Use sin a sin b = cos(a - b) - cos a cos b, and split the cosines that are then near 1."""
    for term in terms(flatten(expr)):
        sines = [part for part in factors(term) if part.op == "sin"]
        if len(sines) == 2:
            a, b = (sine.args[0] for sine in sines)
            product = f("cos", a - b) - f("cos", a) * f("cos", b)
            opened = flatten(expr - term) + term / mul(*sines) * product
            cosines = [atom for atom in atoms(opened) if atom.op == "cos"]
            return _split(spot, opened, [atom for atom in cosines if atom.args[0] not in (a, b)])
    return None


def _sides(spot: TroubleSpot, expr: Expr) -> tuple[Expr, Expr]:
    """Write a sum as ``a - b``, by the signs of its terms."""
    parts = terms(expr)
    along = [term for term in parts if spot.value(term / parts[0]).real > 0]
    return add(*along), add(*(-term for term in parts if term not in along))


def _conjugate(spot: TroubleSpot, expr: Expr) -> Expr:
    a, b = _sides(spot, expr)
    for side in (a, b):
        for part in factors(side):
            spot.sign(base_and_degree(part)[0])
    return spot.tidy(a**2 - b**2) / (a + b)


def _ratio(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Use a - b = b expm1(log(a / b)), where the logarithm turns products into sums."""
    a, b = sorted(_sides(spot, expr), key=lambda side: -len(walk(side)))
    if b is ZERO or scaled(spot, a / b)[1] is ZERO:
        return None
    sign = 1 if a is _sides(spot, expr)[0] else -1
    rest, exponent = scaled(spot, a / b)
    spot.small(expr / b)
    return sign * b * f("expm1", flatten(exponent + f("log", rest)))


def _shift(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Expand about the constants, or other variables, that some variables are close to."""
    table: dict[Expr, Expr] = {}
    gaps: list[Expr] = []
    variables = [atom for atom in atoms(expr) if atom.op == "variable"]
    for place, moved in enumerate(variables):
        value = spot.value(moved).real
        if not 2.0**-6 < abs(value) < 1000:
            constants = []
        else:
            constants = [lift(Fraction(float(value)).limit_denominator(q)) for q in (1, 2, 12)]
        others = [sign * v for v in variables[:place] if v not in table for sign in (1, -1)]
        closeness = {c: spot.ratio(moved - c, moved) for c in (*others, *constants)}
        centre = min(closeness, key=closeness.__getitem__, default=None)
        limit = min(1 / 16, 16 * spot.ratio(expr, terms(expr)[0]) ** 0.25)
        if (
            centre is not None
            and closeness[centre] < limit
            and spot.small((moved - centre) / centre)
        ):
            gaps.append(moved - centre)
            table[moved] = node("add", centre, gaps[-1])
    return factor(replace_atoms(expr, table), tuple(gaps)) if table else None


def _cancel_zeros(spot: TroubleSpot, expr: Expr) -> Expr:
    """Bring the zeros of a quotient's factors into the open, where they cancel."""
    table: dict[Expr, Expr] = {}
    for part in (base_and_degree(part)[0] for part in factors(expr)):
        if spot.vanishes(part) or spot.loss(part) > GOOD:
            for atom in filter(is_function, atoms(part)):
                shifted = (_complement(spot, atom) if spot.ratio(atom) < 0.5 else None) or atom
                parts = {inner: split(spot, inner) or inner for inner in atoms(shifted)}
                table[atom] = replace_atoms(shifted, parts)
    opened = replace_atoms(expr, table)
    kept = [part for part in factors(opened) if spot.loss(part) <= GOOD and not spot.vanishes(part)]
    return min(opened, factor(opened / mul(*kept)) * mul(*kept), factor(opened), key=spot.rank)


def _complement(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Hand a function the distance of its argument from the point where it is sensitive."""
    if not expr.args or expr.op in ("where", "within"):
        return None
    u = expr.args[0]
    if expr.op in _CIRCULAR:
        return _reduce_angle(spot, expr.op, u)
    centre = round(float(spot.value(u).real)) if spot.ratio(u) < 3 else 0
    d = spot.tidy(u - centre)
    if not centre or not spot.small(d):
        return None
    match expr.op, centre:
        case "log", 1:
            spot.small(expr)  # as a guard this is cheap, since the other branch needs its value
            return f("log1p", d)
        case "log1p", -1:
            return f("log", d)
        case "acos" | "asin", 1 | -1:
            angle = 2 * f("asin", (-centre * d / 2) ** HALF)
            return (
                centre * (PI / 2 - angle)
                if expr.op == "asin"
                else (1 - centre) * PI / 2 + centre * angle
            )
        case "acosh", 1:
            return 2 * f("asinh", (d / 2) ** HALF)
        case "atanh", 1 | -1:
            return f("log", spot.tidy(1 + u) / spot.tidy(1 - u)) / 2
        case "erfinv", 1 | -1:
            return centre * f("erfcinv", -centre * d)
        case "erfcinv", 1 | 2:
            return f("erfinv", -d) if centre == 1 else -f("erfcinv", -d)
        case "lgamma", 1 | 2:
            return d * series("log_factorial", d) + (centre - 1) * f("log1p", d)
        case "gamma", -1 | -2 | -3:
            return f("gamma", d) / apply("mul", *(d - k for k in range(1, 1 - centre)))
    return None


def _add_angles(expr: Expr) -> Expr:
    """Avoid rounding a sum of angles."""
    a, *others = terms(expr.args[0])
    b = add(*others)
    if expr.op == "sin":
        return f("sin", a) * f("cos", b) + f("cos", a) * f("sin", b)
    return f("cos", a) * f("cos", b) - f("sin", a) * f("sin", b)


def _half_turns(spot: TroubleSpot, expr: Expr) -> Expr | None:
    """Reduce an angle that is a multiple of π exactly, before multiplying by π."""
    (angle,) = expr.args
    if angle.is_complex or PI not in atoms(angle):
        return None
    turns = spot.tidy(add(*distribute(angle / PI, [PI])))
    whole = f("rint", turns)
    sign = 1 - 2 * f("abs", whole - 2 * f("rint", whole / 2))
    rest = node("add", turns, -whole)
    sine, cosine = f("sin", PI * rest), f("sin", PI * (HALF - f("abs", rest)))
    return {"sin": sign * sine, "cos": sign * cosine, "tan": sine / cosine}[expr.op]


def _reduce_angle(spot: TroubleSpot, op: str, u: Expr) -> Expr | None:
    """Take multiples of π/2 out of an angle that is itself a multiple of π."""
    if u.is_complex or PI not in atoms(u) or not 0.4 < spot.ratio(u, PI) < 20:
        return None
    quarters = round(2 * float(spot.value(u / PI)))
    d = PI * spot.tidy(add(*distribute(u / PI, [PI]), -HALF * quarters))
    spot.small(d, Fraction(1))
    cycle = [f("sin", d), f("cos", d), -f("sin", d), -f("cos", d)]
    sine, cosine = cycle[quarters % 4], cycle[(quarters + 1) % 4]
    return {"sin": sine, "cos": cosine, "tan": sine / cosine}[op]
