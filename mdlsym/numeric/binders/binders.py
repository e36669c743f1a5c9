"""Evaluate sums, products and integrals."""

from contextlib import suppress
from functools import partial, reduce
from operator import add, mul

from flint import acb, ctx, fmpq

from mdlsym.catalogue import functions
from mdlsym.catalogue.matrix_balls import as_matrix, block
from mdlsym.catalogue.values import (
    Divergent,
    Indeterminate,
    Undefined,
    Unknown,
    Value,
    integer,
    rational,
    real,
)
from mdlsym.formula import build
from mdlsym.formula.tree import BINDERS, OPTIMA, Node, Op, contains
from mdlsym.numeric import critical_points
from mdlsym.numeric.binders import quadrature, tails
from mdlsym.numeric.context import Compile, Context, Evaluator, Function, along, attempt

Ray = tuple[Evaluator, int]
"""A start and a direction. Going down, the variable is reflected, and the start with it."""
MOST_TERMS = 40_000
_STEPWISE: tuple[Op, ...] = (
    *("cases", "entry", "factorial2"),
    *functions(lambda f: f.always_whole or f.has_periodic_poles),
)


def infinite_sign(node: Node) -> int:
    """Return 1 or -1 for a literal infinity, else 0."""
    if node.op == "mul" and node.args[0] == build.MINUS_ONE and len(node.args) == 2:
        return -infinite_sign(node.args[1])
    return int(node == build.INFINITY)


def depth(node: Node) -> int:
    """Count the nested operations whose error is estimated and not enclosed."""
    endless = node.op in ("sum", "product") and any(map(infinite_sign, node.args[2:]))
    is_search = node.op in OPTIMA and not any(contains(bound, "floor") for bound in node.args[2:])
    own = endless or is_search or node.op in ("integral", "limit")
    return own + max(map(depth, node.args), default=0)


class TooLong(Unknown):
    """A sum that could be estimated, but has too many terms to be enclosed."""


class _Body:
    """The body of a sum or integral, with what is known of its shape."""

    def __init__(self, node: Node, compile_: Compile) -> None:
        body, variable = node.args[:2]
        self.name, self.value = variable.name, compile_(body)
        terms = critical_points.summands(body) if not body.shape else []
        sizes = [build.make("abs", term) for term in terms if len(terms) > 1]

        def usable(parts: list[Node]) -> list[Node]:
            return [p for p in parts if critical_points.depends_only_outside(p, variable, body)]

        switches = usable(critical_points.switches(body))
        self.switches_for_ever = any(map(critical_points.swings, switches))
        inner_first = usable(critical_points.guards(body))[::-1]
        self.guards = [(compile_(guard), guard in switches) for guard in inner_first]
        self.phases = [*map(compile_, usable(critical_points.phases(body)))]
        self.sizes = [*map(compile_, usable(sizes))]
        self.is_analytic = not contains(body, *_STEPWISE, *BINDERS) and not node.shape

    def phase(self, context: Context, direction: int) -> Function | None:
        """Return the radians turned so far, if the body oscillates for ever."""
        endless = []
        for phase in (along(part, self.name, context, direction) for part in self.phases):
            with suppress(Unknown, Undefined):
                if acb(phase(fmpq(2**60)) - phase(fmpq(2**20))).abs_lower() > 1000:
                    endless.append(phase)
        return (lambda x: sum(acb(abs(acb(part(x)))) for part in endless)) if endless else None

    def features(self, context: Context, direction: int, grid: list[fmpq]) -> list[Value]:
        """Return the zeros of the guards in the grid's span and, if wary, the terms' peaks."""

        def turns(part: Evaluator, *, always: bool = False) -> list[fmpq]:
            function = along(part, self.name, context, direction)
            return (
                critical_points.turning_points(function, grid) if always or context.is_wary else []
            )

        found: list[Value] = [peak for size in self.sizes for peak in turns(size)]
        for part, is_switch in self.guards:
            guard = along(part, self.name, context, direction)
            if line := critical_points.linear_root(guard):
                found.append(line[0])
            else:  # two zeros that the grid steps over have a turn or a kink between them
                finer = sorted({*grid, *turns(part, always=is_switch), *map(rational, found)})
                found += critical_points.roots(guard, finer, 3 * context.bits, all_=is_switch)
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

    def finite(context: Context) -> Value:
        begin, end = integer(first(context)), integer(last(context))
        if end - begin > MOST_TERMS:
            return _long(node, compile_, begin, end, context)
        term = along(body, node.args[1].name, context)
        total = start(context)
        for k in range(begin, end + 1):
            total = combine(total, term(fmpq(k)))
            if isinstance(total, fmpq) and total.height_bits() > 1000:
                total = acb(total)
        return total

    return finite


def _long(node: Node, compile_: Compile, first: int, last: int, context: Context) -> Value:
    if not context.estimates_long_sums:
        raise TooLong("a sum has too many terms")
    body = _Body(node, compile_)
    if node.op == "sum" and body.is_analytic and body.phase(context, 1) is None:
        grid = [first + fmpq(2**k) for k in range(5, (last - first).bit_length())]
        if not any(first + 32 < rational(x) < last - 32 for x in body.features(context, 1, grid)):
            return tails.long_sum(along(body.value, body.name, context), first, last, context.bits)
    raise Unknown("a sum has too many terms")


def array(node: Node, compile_: Compile) -> Evaluator:
    body, first, last = (compile_(part) for part in (node.args[0], *node.args[2:]))

    def value(context: Context) -> Value:
        places = range(integer(first(context)), integer(last(context)) + 1)
        if not 0 < len(places) <= MOST_TERMS:
            raise Unknown("an array is empty or too large")
        member = along(body, node.args[1].name, context)
        members = [as_matrix(member(fmpq(k))) for k in places]
        joined = block(members, len(members) if node.args[0].shape else 1)
        return joined if node.shape else joined[0, 0]

    return value


def _infinite_product(node: Node, compile_: Compile) -> Evaluator:
    logarithm = compile_(build.make("sum", build.make("log", node.args[0]), *node.args[1:]))

    def product(context: Context) -> Value:
        try:
            return logarithm(context).exp()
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

    def ray(first: Evaluator, direction: int, context: Context) -> Value:
        start = integer(first(context))
        smooth = body.is_analytic and body.phase(context, direction) is None
        grid = [start + fmpq(2**k) for k in range(30 if context.is_wary else 12) if smooth]
        features = body.features(context, direction, grid)
        beyond = int(max([fmpq(0), *map(rational, features)]).ceil())
        term = along(body.value, body.name, context.finer(), direction)
        return tails.infinite_sum(term, start, context.bits, smooth=smooth, beyond=beyond)

    def total(context: Context) -> Value:
        parts = [attempt(partial(ray, *each), context) for each in rays]
        if {part.sign for part in parts if isinstance(part, Divergent)} == {1, -1}:
            raise Unknown("the sum may be meant as a limit of symmetric partial sums")
        if any(isinstance(part, Indeterminate) for part in parts):
            raise Unknown("a term is 0/0, which may stand for its limit")
        return _joined(parts)

    return total


def integral(node: Node, compile_: Compile) -> Evaluator:
    body = _Body(node, compile_)

    def through(context: Context, direction: int, low: Value, high: Value | None) -> Value:
        bits, start = context.bits, rational(low)
        phase = body.phase(context, direction) if high is None else None
        if high is None and body.switches_for_ever:
            raise Unknown("the integrand switches too often")
        if high is None:
            grid = [start + fmpq(3, 2) ** k for k in range(-24, 36)]
        else:
            grid = [start + (rational(high) - start) * fmpq(2 * k + 1, 122) for k in range(61)]
        points = [low]
        with ctx.workprec(4 * bits):
            for point in body.features(context, direction, grid):
                if real(point - points[-1]) > 0 and (high is None or real(high - point) > 0):
                    points.append(point)
        function = along(body.value, body.name, context.finer(), direction)
        if phase:
            return tails.oscillating_integral(function, phase, points, bits)
        return quadrature.integrate(function, [*points, high], bits)

    def precisely(end: Evaluator, context: Context) -> Value:
        with ctx.workprec(2000):  # nodes come very close to the ends
            value = end(context)
            real(value)
            return value

    if any(map(infinite_sign, node.args[2:])):
        rays = _half_lines(node, compile_, (0, 0))

        def ray(start: Evaluator, direction: int, context: Context) -> Value:
            return through(context, direction, precisely(start, context), None)

        return lambda context: _joined([attempt(partial(ray, *each), context) for each in rays])
    ends = list(map(compile_, node.args[2:]))

    def finite(context: Context) -> Value:
        low, high = (precisely(end, context) for end in ends)
        if low == high:
            return compile_(build.make("zeros", *node.shape))(context) if node.shape else fmpq(0)
        if real(high - low) < 0:
            return -through(context, 1, high, low)
        return through(context, 1, low, high)

    return finite
