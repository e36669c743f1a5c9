"""Compile a formula tree to a function of its symbols' values."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import Protocol

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, OPERATORS, balls, functions, matrix_balls
from mdlsym.catalogue.balls import hyper, order
from mdlsym.catalogue.matrix_balls import as_matrix
from mdlsym.catalogue.values import (
    Divergent,
    Imprecise,
    Indeterminate,
    Infinite,
    Pole,
    Undefined,
    Unknown,
    Value,
    ZeroTimesInfinity,
    ball,
    entries,
    integer,
    is_zero,
)
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, MOMENTS, OPTIMA, Node, Op, contains, free_names, walk
from mdlsym.numeric.binders import approach, binders, spaces
from mdlsym.numeric.context import Context, Evaluator, Point

COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}

_SLOW_FUNCTIONS: tuple[Op, ...] = ("hyper", *functions(lambda f: f.slow))

_CONSTANTS: dict[str, Callable[[], Value]] = {
    "pi": acb.pi,
    "e": lambda: acb(arb.const_e()),
    "i": lambda: acb(0, 1),
    "euler": lambda: acb(arb.const_euler()),
}


class CompiledTree(Protocol):
    def __call__(self, point: Point, bits: int = 64) -> Value:
        """Return the value at a point. ``bits`` is the accuracy of what must be estimated."""


def compile_tree(node: Node, scope: Scope) -> CompiledTree:
    """Return a function from a point to a value, or to a truth for a condition.

    The function works at the precision of flint's context. It raises Undefined where the formula
    has no value, and Unknown where none could be computed. Compiling raises Unknown too.
    """
    function = evaluator(node, scope)
    return lambda point, bits=64: function(Context(point, bits))


def is_slow(node: Node) -> bool:
    """Tell whether a formula has a function whose value can take long."""
    return contains(node, *_SLOW_FUNCTIONS)


def evaluator(node: Node, scope: Scope) -> Evaluator:
    """Compile as :func:`compile_tree` does, to a function of a whole context."""
    function, cost = _shared(node, scope), _cost(node)

    def metered(context: Context) -> Value:
        spend(3 + cost * (0.5 + (ctx.prec / 1000) ** 1.5))
        return function(context)

    return metered


def _cost(node: Node) -> int:
    """Estimate the steps of one evaluation. The body of a binder, and a matrix, report theirs."""
    if node.op in BINDERS or node.op == "derivative":
        return 20
    own = (
        100 if node.op in _SLOW_FUNCTIONS else 6 if node.op in FUNCTIONS or node.op == "pow" else 1
    )
    return 1 + own + sum(map(_cost, node.args))


def _shared(node: Node, scope: Scope) -> Evaluator:
    function = _compile(node, scope)
    if not node.args or contains(node, "symbol", *MOMENTS):
        return function
    constant = lru_cache(8)(lambda _, bits: function(Context({}, bits)))  # once for each precision
    return lambda context: constant(ctx.prec, context.bits)


def _compile(node: Node, scope: Scope) -> Evaluator:
    compile_ = partial(evaluator, scope=scope)
    match node.op:
        case "number":
            number = fmpq(node.fraction.numerator, node.fraction.denominator)
            return lambda _: number
        case "symbol":
            name = node.name
            return lambda context: context.point[name]
        case "constant" if node.name in _CONSTANTS:
            return lambda _: _CONSTANTS[node.name]()
        case "constant" if node == build.INFINITY:
            return _infinity
        case "pow" if node.args[0] == build.E:
            return compile_(build.make("exp", node.args[1]))
        case "pow" if not node.shape and node.args[1].op == "number" and node.args[1].fraction < 0:
            return compile_(
                build.div(build.ONE, build.power(node.args[0], build.neg(node.args[1])))
            )
        case "sum" | "product":
            return binders.summation(node, compile_)
        case "array":
            return binders.array(node, compile_)
        case op if op in OPTIMA:
            return spaces.optimum(node, compile_, scope)
        case "integral" if node.args[1].shape:
            return spaces.gaussian_integral(node, compile_, scope)
        case "integral":
            return binders.integral(node, compile_)
        case "limit":
            return approach.limit(node, compile_, scope)
        case "derivative":
            return approach.derivative(node, compile_, scope)
        case op if op in MOMENTS:
            return partial(_simulated, node)
        case "succ" | "succeq" if (a := _diagonal(node.args[0])) and (b := _diagonal(node.args[1])):
            gap = compile_(build.sub(a, b))  # a bound on each entry of a vector comes in this form
            return lambda context: _have_sign(entries(gap(context)), strictly=node.op == "succ")
        case "apply":
            raise Unknown(f"{node.name} is not defined; declare it, as in {node.name}(x) := ...")
    args = [_shared(arg, scope) for arg in node.args]
    match node.op:
        case "mul":
            function = _product(args, node)
        case "div":
            function = _applied(_operation(node), [args[0], _divisor(args[1])])
            if not free_names(node.args[1]) or build.ZERO in walk(node.args[1]):
                function = _at_a_written_point(function)
        case "log" if node.args[0].op == "div":
            function = _applied(balls.log, [_logged_ratio(args[0])])
        case "cases":
            return _cases(args)
        case "and" | "or":
            return lambda context: (all if node.op == "and" else any)(arg(context) for arg in args)
        case _:
            function = _applied(_operation(node), args)
    if not node.shape and node.op not in FUNCTIONS and _gives_matrix(node):
        return lambda context: as_matrix(function(context))[0, 0]
    return function


def _simulated(moment: Node, context: Context) -> Value:
    if context.simulate is None:
        raise Unknown("a moment stands where it cannot be simulated")
    return context.simulate(moment, context)


def _gives_matrix(node: Node) -> bool:
    """Tell whether a node computes a 1 x 1 matrix where the tree has a scalar."""
    if node.op == "mul":
        return any(arg.shape for arg in node.args)
    scalar_valued = ("trace", "det", "rank", "entry", "norm", "eigenvalue", "singular")
    built = ("identity", "zeros", "ones", "block")
    return node.op in built or (node.op in OPERATORS and node.op not in scalar_valued)


def _infinity(_: Context) -> Value:
    raise Unknown("arithmetic with infinity is a matter of convention")


def _applied(function: Callable[..., Value], args: list[Evaluator]) -> Evaluator:
    match args:
        case [only]:
            return lambda context: function(only(context))
        case [first, second]:
            return lambda context: function(first(context), second(context))
    return lambda context: function(*[arg(context) for arg in args])


def _product(factors: list[Evaluator], node: Node) -> Evaluator:
    first, *others = factors
    times = matrix_balls.times if any(arg.shape for arg in node.args) else operator.mul
    has_adjugate = any(
        a.op == "det" and b == build.power(a.args[0], -1) for a, b in pairwise(node.args)
    )

    def product(context: Context) -> Value:
        try:
            total = first(context)
            for factor in others:
                total = times(total, factor(context))
        except Infinite as error:
            is_removable = has_adjugate or not isinstance(error, Pole)
            if is_removable and any(_vanishes(factor, context) for factor in factors):
                raise ZeroTimesInfinity("zero times infinity is a matter of convention") from None
            raise
        except Divergent as error:
            raise Divergent(str(error)) from None  # another factor may change the sign
        return total

    return product


def _divisor(function: Evaluator) -> Evaluator:
    def value(context: Context) -> Value:
        try:
            return function(context)
        except Pole:
            raise
        except Infinite:
            raise Unknown("one over infinity is a matter of convention") from None

    return value


def _at_a_written_point(quotient: Evaluator) -> Evaluator:
    """Leave 0/0 open where the author put the point in, as with an evaluation bar."""

    def value(context: Context) -> Value:
        try:
            return quotient(context)
        except Indeterminate:
            raise Unknown("0/0 may stand for a limit; write the limit") from None

    return value


def _logged_ratio(function: Evaluator) -> Evaluator:
    """Treat log(p/q) at q = 0 as log p - log q is treated."""

    def value(context: Context) -> Value:
        try:
            return function(context)
        except Divergent:
            raise
        except Undefined as error:
            raise Infinite(str(error)) from None

    return value


def _vanishes(factor: Evaluator, context: Context) -> bool:
    try:
        return is_zero(factor(context))
    except Undefined:
        return False


def _cases(args: list[Evaluator]) -> Evaluator:
    def chosen(context: Context) -> Value:
        for k in range(0, len(args), 2):
            if k + 1 == len(args) or args[k + 1](context):
                return args[k](context)
        raise Unknown("no case applies")

    return chosen


def _truth(op: str, left: Value, right: Value) -> bool:
    if op in ("succ", "succeq"):
        return _is_definite(as_matrix(left - right), strictly=op == "succ")
    if op in ("eq", "ne") and not ball(left).overlaps(ball(right)):
        return op == "ne"
    if is_zero(left - right):
        return op in ("eq", "le", "ge")
    if isinstance(left, acb_mat):
        raise Unknown("matrices could not be compared")
    return bool(COMPARISONS[op](order(left, right), 0))


def _diagonal(node: Node) -> Node | None:
    """Return the diagonal of a matrix that is written as a diagonal one."""
    if node.op == "diag" and node.args[0].shape[1:] == (build.ONE,):
        return node.args[0]
    if node.op in ("zeros", "identity"):
        return build.make("zeros" if node.op == "zeros" else "ones", node.args[0], build.ONE)
    is_multiple = node.op == "mul" and not any(arg.shape for arg in node.args[:-1])
    last = _diagonal(node.args[-1]) if is_multiple else None
    return last and build.mul(*node.args[:-1], last)


def _is_definite(a: acb_mat, *, strictly: bool) -> bool:
    if not matrix_balls.is_hermitian(a):
        return False
    if a.nrows() > 12:
        return _have_sign(matrix_balls.eigenvalues(a), strictly=strictly)
    spend(a.nrows() ** 4)
    # The roots of det(x + A) are all negative just when its coefficients are all positive.
    return _have_sign((-a).charpoly().coeffs(), strictly=strictly)


def _have_sign(values: list[acb], *, strictly: bool) -> bool:
    if all(z.real > 0 if strictly else z.real >= 0 for z in values):
        return all(z.imag.contains(0) for z in values)
    if any(z.real <= 0 if strictly else z.real < 0 for z in values):
        return False
    raise Imprecise("a matrix is close to singular")


def _operation(node: Node) -> Callable[..., Value]:
    op, kind = node.op, node.value
    on_matrix = bool(node.args and node.args[0].shape)
    match op:
        case "add":
            return operator.add if len(node.args) == 2 else lambda first, *rest: sum(rest, first)
        case "div" if on_matrix:
            return lambda a, b: a * acb(balls.divide(fmpq(1), b))
        case "div":
            return balls.divide
        case "pow":
            return matrix_balls.power if on_matrix else balls.power
        case "identity":
            return lambda size: matrix_balls.identity(integer(size))
        case "zeros" | "ones":
            return lambda m, n: matrix_balls.tabulate(
                integer(m), integer(n), lambda *_: int(op == "ones")
            )
        case "block" if isinstance(kind, int):
            return lambda *blocks: matrix_balls.block(list(map(as_matrix, blocks)), kind)
        case "hyper" if isinstance(kind, int):
            return lambda *args: hyper(list(args[:kind]), list(args[kind:-1]), args[-1])
        case _ if op in COMPARISONS or op in ("succ", "succeq"):
            return partial(_truth, op)
        case _ if op in FUNCTIONS and not on_matrix:
            return FUNCTIONS[op].ball
        case _ if op in OPERATORS:
            ball_value, options = OPERATORS[op].ball, [kind] if kind else []
            return lambda *args: ball_value(*map(as_matrix, args), *options)
    raise Unknown(f"there is no way to evaluate {op} here")
