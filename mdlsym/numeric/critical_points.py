"""Find where an expression may have a kink, pole or peak, and how fast it oscillates."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise, product

from flint import acb, fmpq

from mdlsym.catalogue import FUNCTIONS, functions
from mdlsym.catalogue.values import Undefined, Unknown, Value, rational, sign_of, widen
from mdlsym.formula import build
from mdlsym.formula.templates import about
from mdlsym.formula.tree import BINDERS, RELATIONS, Node, contains, free_names, walk
from mdlsym.numeric.context import Function

_WAVES = functions(lambda f: f.oscillates)
_QUOTIENTS = functions(lambda f: f.has_periodic_poles)


def guards(node: Node) -> list[Node]:
    """Return the scalars at whose zeros the expression may stop being smooth, or peak."""
    found = (factor for part in walk(node) for g in _guards(part) for factor in factors(g))
    return [guard for guard in dict.fromkeys(found) if not guard.shape and free_names(guard)]


def _guards(node: Node) -> Iterator[Node]:
    if node.op in FUNCTIONS and not node.args[0].shape:
        yield from (about(node, edge) for edge in FUNCTIONS[node.op].edges)
    elif node.op in ("pow", "div"):
        yield node.args[node.op == "div"]
    elif node.op in RELATIONS:
        yield build.sub(*node.args)


def factors(node: Node) -> list[Node]:
    """Split a scalar into parts, at whose zeros it is zero or has a pole."""
    if node.op == "mul" and not any(arg.shape for arg in node.args):
        return [factor for arg in node.args for factor in factors(arg)]
    return factors(node.args[0]) if node.op in ("div", "pow", "sqrt", "abs") else [node]


def switches(node: Node) -> list[Node]:
    """Return the guards at which the expression turns from one formula to another."""
    parts = (part for part in walk(node) if part.op in {*RELATIONS, "min", "max", "sign"})
    return [factor for part in parts for guard in _guards(part) for factor in factors(guard)]


def critical_values(node: Node) -> list[tuple[Node, Node]]:
    """Return parts of a formula, each with a value at which the formula may lose its own."""
    has_derivative = contains(node, "derivative")
    pairs = []
    for part in walk(node):
        if part.op == "pow" and part.args[1].op == "number" and part.args[1].fraction > 0:
            is_harmless = part.args[1].fraction.denominator == 1 or not has_derivative
        else:
            is_harmless = part.op in ("abs", "sqrt", "min", "max") and not has_derivative
        if not is_harmless and (part.op not in RELATIONS or part is not node):
            pairs += [(factor, build.ZERO) for g in _guards(part) for factor in factors(g)]
        if part.op == "sum" and contains(part.args[3], "constant"):  # a series' radius
            powers = (p for p in walk(part.args[0]) if p.op == "pow" and free_names(p.args[1]))
            pairs += [(p.args[0], end) for p in powers for end in (build.ONE, build.MINUS_ONE)]
    return [(part, value) for part, value in pairs if not part.shape]


def with_plain_poles(node: Node) -> Node:
    """Write tan and its kin as the quotients that they are."""
    node = build.rebuild(node, with_plain_poles)
    return about(node, FUNCTIONS[node.op].definition) if node.op in _QUOTIENTS else node


def summands(node: Node) -> list[Node]:
    """Multiply out into the first few terms, each of which may have a peak of its own."""
    if node.op == "add":
        return [term for arg in node.args for term in summands(arg)]
    if node.op == "mul":
        return [build.mul(*terms) for terms in islice(product(*map(summands, node.args)), 16)]
    if node.op == "div":
        return [build.div(term, node.args[1]) for term in summands(node.args[0])]
    return [node]


def divisors(node: Node) -> list[Node]:
    """Return the factors that an expression divides by."""
    found: list[Node] = []
    for part in walk(node):
        exponent = part.args[1] if part.op == "pow" else build.ONE
        if part.op in ("div", *_QUOTIENTS) or (exponent.op == "number" and exponent.fraction < 0):
            found += (factor for guard in _guards(part) for factor in factors(guard))
    return [divisor for divisor in dict.fromkeys(found) if free_names(divisor)]


def swings(node: Node) -> list[Node]:
    """Return the parts that may pass through zero again and again."""
    waves = [part for part in walk(node) if part.op in (*_WAVES, *_QUOTIENTS)]
    poles = [divisor for divisor in divisors(node) if contains(divisor, *_WAVES)]
    return [
        part
        for part in dict.fromkeys(waves + poles)
        if free_names(part) <= free_names(node) and not contains(part, "order", *BINDERS)
    ]


def depends_only_outside(node: Node, variable: Node, body: Node) -> bool:
    """Tell whether a part of ``body`` varies with ``variable`` and needs no inner binder."""
    names = free_names(node)
    return variable.name in names and names <= free_names(body) and not contains(node, *BINDERS)


def phases(body: Node) -> list[Node]:
    """Return the arguments through which an expression may oscillate."""
    found = []
    for node in walk(body):
        if node.op in _WAVES:
            found.append(build.make("re", node.args[-1]))
        elif node.op == "exp" and not node.shape:
            found.append(build.make("im", node.args[0]))
        elif node.op == "pow" and not node.shape and node.args[1].op != "number":
            exponent = build.mul(node.args[1], build.make("log", node.args[0]))
            found.append(build.make("im", exponent))
    return found


def linear_root(function: Function) -> tuple[Value, int] | None:
    """Return the zero and the sign of the slope, if a real function is a straight line."""
    with suppress(Unknown, Undefined):
        at_zero = function(fmpq(0))
        slope = function(fmpq(1)) - at_zero
        probes = (fmpq(5, 11), fmpq(-(10**9) - 7, 3), fmpq(10**9 + 9, 7))
        misses = (not acb(function(x) - at_zero - slope * x).contains(0) for x in probes)
        if sign_of(slope) and acb(at_zero).imag.contains(0) and not any(misses):
            return -at_zero / slope, sign_of(slope)
    return None


def roots(function: Function, grid: list[fmpq], bits: int, *, all_: bool = False) -> list[Value]:
    """Find the sign changes over a grid, exactly where they are simple fractions.

    If there are many, return none, or raise Unknown if ``all_`` are needed.
    """

    def sign(x: fmpq) -> int:
        try:
            return sign_of(function(x))
        except (Unknown, Undefined):
            return 0

    found = []
    signed = [(x, s) for x in grid if (s := sign(x))]
    changes = [(a, b, s) for (a, s), (b, t) in pairwise(signed) if s != t]
    if all_ and len(changes) > 12:
        raise Unknown("the integrand switches too often")
    for low, high, low_sign in changes if len(changes) <= 12 else []:
        for _ in range(bits):
            middle = (low + high) / 2
            low, high = (middle, high) if sign(middle) == low_sign else (low, middle)
        simple = simplest_near(low, 10**6)
        found.append(simple if low <= simple <= high else widen(acb(low), abs(acb(high - low))))
    return found


def turning_points(function: Function, grid: list[fmpq]) -> list[fmpq]:
    """Find roughly where a real function stops rising or falling."""
    step = fmpq(1, 2**40)
    return [*map(rational, roots(lambda x: function(x + step) - function(x), grid, 64))]


def simplest_near(value: Value, largest_denominator: int) -> fmpq:
    exact = rational(value)
    near = Fraction(int(exact.p), int(exact.q)).limit_denominator(largest_denominator)
    return fmpq(near.numerator, near.denominator)
