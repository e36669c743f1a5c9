"""Evaluate sums, products and integrals."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from operator import add, mul

from flint import acb, ctx, fmpq

from mdlsym.formula import build
from mdlsym.formula.tree import BINDERS, Node, contains
from mdlsym.numeric import critical_points
from mdlsym.numeric.binders import quadrature, tails
from mdlsym.numeric.critical_points import Function, along
from mdlsym.numeric.values import (
    TARGET,
    WARY,
    Bindings,
    Divergent,
    Evaluator,
    Indeterminate,
    Undefined,
    Unknown,
    Value,
    attempt,
    integer,
    rational,
    real,
)

Compile = Callable[[Node], Evaluator]
Ray = tuple[Evaluator, int]
"""A start and a direction. Going down, the variable is reflected, and the start with it."""
MOST_TERMS = 40_000


def infinite_sign(node: Node) -> int:
    """Return 1 or -1 for a literal infinity, else 0."""
    if node.op == "mul" and node.args[0] == build.MINUS_ONE and len(node.args) == 2:
        return -infinite_sign(node.args[1])
    return int(node == build.INFINITY)


def depth(node: Node) -> int:
    """Count the nested operations whose error is estimated and not enclosed."""
    endless = node.op in ("sum", "product") and any(map(infinite_sign, node.args[2:]))
    own = endless or node.op in ("integral", "limit")
    return own + max(map(depth, node.args), default=0)


def finer(values: Bindings) -> Bindings:
    """Ask more of an inner integral or sum than the outer one must deliver."""
    return values | {TARGET: values[TARGET] + 14}


class _Body:
    """The body of a sum or integral, with what is known of its shape."""

    def __init__(self, node: Node, compile_: Compile) -> None:
        body, variable = node.args[:2]
        self.name, self.value = variable.name, compile_(body)
        terms = critical_points.summands(body) if not body.shape else []
        sizes = [build.make("abs", term) for term in terms if len(terms) > 1]
        self.guards, self.phases, self.sizes = (
            [compile_(n) for n in found if critical_points.depends_only_outside(n, variable, body)]
            for found in (critical_points.guards(body), critical_points.phases(body), sizes)
        )

    def phase(self, values: Bindings, direction: int) -> Function | None:
        """Return the radians turned so far, if the body oscillates for ever."""
        endless = []
        for phase in (along(part, self.name, values, direction) for part in self.phases):
            with suppress(Unknown, Undefined):
                if acb(phase(fmpq(2**60)) - phase(fmpq(2**20))).abs_lower() > 1000:
                    endless.append(phase)
        return (lambda x: sum(acb(abs(acb(part(x)))) for part in endless)) if endless else None

    def features(self, values: Bindings, direction: int, grid: list[fmpq]) -> list[Value]:
        """Return the zeros of the guards in the grid's span and, if wary, the terms' peaks."""

        def turns(part: Evaluator) -> list[fmpq]:
            function = along(part, self.name, values, direction)
            return critical_points.turning_points(function, grid) if WARY in values else []

        found: list[Value] = [peak for size in self.sizes for peak in turns(size)]
        for part in self.guards:
            guard = along(part, self.name, values, direction)
            if line := critical_points.linear_root(guard):
                found.append(line[0])
            else:  # a turn may lie between two zeros that the grid steps over
                found += critical_points.roots(
                    guard, sorted(grid + turns(part)), 3 * values[TARGET]
                )
        return sorted(found, key=rational)


def summation(node: Node, compile_: Compile) -> Evaluator:
    low, high = node.args[2:]
    if infinite_sign(low) or infinite_sign(high):
        return (
            _infinite_product(node, compile_) if node.op == "product" else _series(node, compile_)
        )
    body, first, last = (compile_(part) for part in (node.args[0], low, high))
    if node.op == "sum":
        combine, empty = add, build.make("zeros", *build.sizes(node))
    else:
        combine, empty = mul, build.make("identity", build.sizes(node)[0])
    start = compile_(empty) if node.shape else lambda _: fmpq(node.op == "product")

    def finite(values: Bindings) -> Value:
        begin, end = integer(first(values)), integer(last(values))
        if end - begin > MOST_TERMS:
            raise Unknown("a sum has too many terms")
        term = along(body, node.args[1].name, values)
        total = start(values)
        for k in range(begin, end + 1):
            total = combine(total, term(fmpq(k)))
            if isinstance(total, fmpq) and total.height_bits() > 4000:
                total = acb(total)
        return total

    return finite


def _infinite_product(node: Node, compile_: Compile) -> Evaluator:
    logarithm = compile_(build.make("sum", build.make("log", node.args[0]), *node.args[1:]))

    def product(values: Bindings) -> Value:
        try:
            return logarithm(values).exp()
        except Undefined as error:
            if isinstance(error, Divergent) and error.sign > 0:
                raise Divergent("the product diverges", 1) from None
            raise Unknown("the product may vanish") from None

    return product


def _half_lines(node: Node, compile_: Compile, origins: tuple[int, int]) -> list[Ray]:
    """Split an endless range into rays."""
    low, high = node.args[2:]
    match infinite_sign(low), infinite_sign(high):
        case 0, 1:
            return [(compile_(low), 1)]
        case -1, 0:
            return [(compile_(build.neg(high)), -1)]
        case -1, 1:
            return [(compile_(build.number(k)), d) for k, d in zip(origins, (1, -1), strict=True)]
    raise Unknown("the range runs backwards from infinity")


def _joined(parts: list[Value]) -> Value:
    """Add up the rays, any of which may have no value."""
    errors = [part for part in parts if isinstance(part, Undefined)]
    signs = {error.sign if isinstance(error, Divergent) else 0 for error in errors}
    if len(signs) > 1 and isinstance(errors[0], Divergent):
        raise Divergent(str(errors[0]))
    if errors:
        raise errors[0]
    return reduce(add, parts)


def _series(node: Node, compile_: Compile) -> Evaluator:
    body, rays = _Body(node, compile_), _half_lines(node, compile_, (0, 1))
    stepwise = ("floor", "ceiling", "cases", "delta", "entry", "factorial2", "tan", "cot", *BINDERS)
    analytic = not contains(node.args[0], *stepwise) and not node.shape

    def ray(first: Evaluator, direction: int, values: Bindings) -> Value:
        start = integer(first(values))
        smooth = analytic and body.phase(values, direction) is None
        grid = [start + fmpq(2**k) for k in range(30 if WARY in values else 12) if smooth]
        features = body.features(values, direction, grid)
        beyond = int(max([fmpq(0), *map(rational, features)]).ceil())
        term = along(body.value, body.name, finer(values), direction)
        return tails.infinite_sum(term, start, values[TARGET], smooth=smooth, beyond=beyond)

    def total(values: Bindings) -> Value:
        parts = [attempt(partial(ray, *each), values) for each in rays]
        if {part.sign for part in parts if isinstance(part, Divergent)} == {1, -1}:
            raise Unknown("the sum may be meant as a limit of symmetric partial sums")
        if any(isinstance(part, Indeterminate) for part in parts):
            raise Unknown("a term is 0/0, which may stand for its limit")
        return _joined(parts)

    return total


def integral(node: Node, compile_: Compile) -> Evaluator:
    body = _Body(node, compile_)

    def through(values: Bindings, direction: int, low: Value, high: Value | None) -> Value:
        bits, start = values[TARGET], rational(low)
        phase = body.phase(values, direction) if high is None else None
        if high is None:
            grid = [start + fmpq(3, 2) ** k for k in range(-24, 36)]
        else:
            grid = [start + (rational(high) - start) * fmpq(2 * k + 1, 122) for k in range(61)]
        points = [low]
        with ctx.workprec(4 * bits):
            for point in body.features(values, direction, grid):
                if real(point - points[-1]) > 0 and (high is None or real(high - point) > 0):
                    points.append(point)
        function = along(body.value, body.name, finer(values), direction)
        if phase:
            return tails.oscillating_integral(function, phase, points, bits)
        return quadrature.integrate(function, [*points, high], bits)

    def precisely(end: Evaluator, values: Bindings) -> Value:
        with ctx.workprec(2000):  # nodes come very close to the ends
            value = end(values)
            real(value)
            return value

    if any(map(infinite_sign, node.args[2:])):
        rays = _half_lines(node, compile_, (0, 0))

        def ray(start: Evaluator, direction: int, values: Bindings) -> Value:
            return through(values, direction, precisely(start, values), None)

        return lambda values: _joined([attempt(partial(ray, *each), values) for each in rays])
    ends = list(map(compile_, node.args[2:]))

    def finite(values: Bindings) -> Value:
        low, high = (precisely(end, values) for end in ends)
        if low == high:
            return compile_(build.make("zeros", *node.shape))(values) if node.shape else fmpq(0)
        if real(high - low) < 0:
            return -through(values, 1, high, low)
        return through(values, 1, low, high)

    return finite
