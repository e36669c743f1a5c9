"""Convert between formula trees and SymPy."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import ParamSpec, TypeVar

import sympy as sp

from mdlsym.catalogue import FUNCTIONS, OPERATORS
from mdlsym.errors import OutOfReach, ReadError
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Field, Scope, Variable
from mdlsym.formula.templates import about
from mdlsym.formula.tree import BINDERS, Node, Op, operation

P = ParamSpec("P")
T = TypeVar("T")

_CONSTANTS = {"pi": sp.pi, "e": sp.E, "i": sp.I, "euler": sp.EulerGamma, "infinity": sp.oo}

# Operations that SymPy has under one class, with the same operands.
_CLASSES: dict[Op, Callable[..., sp.Basic]] = {
    **{record.name: getattr(sp, record.sympy) for record in OPERATORS.values() if record.sympy},
    **{
        record.name: getattr(sp, record.sympy or record.name)
        for record in FUNCTIONS.values()
        if record.sympy != "definition"
    },
    "identity": sp.Identity,
    "zeros": sp.ZeroMatrix,
    "ones": sp.OneMatrix,
    "eq": sp.Eq,
    "ne": sp.Ne,
    "lt": sp.Lt,
    "le": sp.Le,
    "gt": sp.Gt,
    "ge": sp.Ge,
    "and": sp.And,
    "or": sp.Or,
}
_OPS = {kind: op for op, kind in _CLASSES.items() if op != "hurwitz"}
_SPELLED_OUT: dict[Op, Callable[..., sp.Basic]] = {
    "add": lambda *terms: (sp.MatAdd if terms[0].is_Matrix else sp.Add)(*terms),
    "div": operator.truediv,
    "pow": operator.pow,
    "sum": lambda body, *limits: sp.Sum(body, limits),
    "product": lambda body, *limits: sp.Product(body, limits),
    "integral": lambda body, *limits: sp.Integral(body, limits),
}
_LAWS = {"Normal": "N", "Gamma": "Gamma", "StudentT": "t", "Uniform": "U"}


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Keep results in SymPy's cache, which is cleared before each claim so that steps repeat."""
    wrapped: Callable[P, T] = sp.cacheit(function)
    return wrapped


def sympy_symbols(scope: Scope) -> dict[str, sp.Symbol]:
    """Return the scalar variables, with the fields and signs that the scope gives them."""
    symbols = {
        name: sp.Symbol(name, **{variable.field: True})
        for name, variable in scope.variables.items()
        if not variable.symbol.shape
    }
    bounds = [bound for bound in scope.constraints if bound.op in ("lt", "le", "gt", "ge")]
    for bound in bounds * 2:  # twice, since one bound may rest on a later one
        low, high = bound.args if bound.op in ("lt", "le") else bound.args[::-1]
        for subject, other, sign in ((high, low, 1), (low, high, -1)):
            if subject.op != "symbol" or subject.name not in symbols:
                continue
            try:
                edge = sign * _convert(other, symbols)
            except OutOfReach:
                continue
            if edge.is_nonnegative:
                strict = bound.op in ("lt", "gt") or edge.is_positive
                facts = ("nonnegative", "positive") if sign > 0 else ("nonpositive", "negative")
                known = symbols[subject.name].assumptions0 | {facts[bool(strict)]: True}
                try:
                    symbols[subject.name] = sp.Symbol(subject.name, **known)
                except ValueError:
                    raise ReadError(f"the declarations of {subject.name} contradict") from None
    return symbols


def to_sympy(node: Node, scope: Scope) -> sp.Basic:
    """Convert a tree, or raise OutOfReach. SymPy simplifies as it builds: ``x/x`` becomes 1."""
    return _convert(node, sympy_symbols(scope))


def _convert(node: Node, symbols: Mapping[str, sp.Symbol]) -> sp.Basic:
    op = node.op
    if op == "number":
        return sp.Rational(node.fraction.numerator, node.fraction.denominator)
    if op == "constant" and node.name in _CONSTANTS:
        return _CONSTANTS[node.name]
    if op == "symbol" and node.shape:
        return sp.MatrixSymbol(node.name, *(_convert(size, symbols) for size in node.shape))
    if op == "symbol":
        return symbols.get(node.name, sp.Symbol(node.name))
    on_matrix = bool(node.args and node.args[0].shape)
    if op in OPERATORS and OPERATORS[op].on_scalar and not on_matrix:
        return _convert(about(node, OPERATORS[op].on_scalar), symbols)
    if op in FUNCTIONS and FUNCTIONS[op].sympy == "definition" and op != "sqrt":
        return _convert(about(node, FUNCTIONS[op].definition), symbols)
    outer = symbols
    if op in BINDERS:
        name = node.args[1].name
        kind = "integer" if op in ("sum", "product") else "real"
        symbols = {**symbols, name: sp.Symbol(name, **{kind: True})}
    args = [_convert(arg, symbols if k < 2 else outer) for k, arg in enumerate(node.args)]
    match op:
        case "mul":
            product = sp.prod(args)
            return sp.Trace(product) if product.is_Matrix and not node.shape else product
        case "conj" if on_matrix:
            return sp.Adjoint(sp.Transpose(args[0]))
        case "norm" if node.value == "fro" or (
            node.value == "2" and build.ONE in node.args[0].shape
        ):
            return sp.sqrt(sp.Trace(sp.Adjoint(args[0]) * args[0]))
        case "diag" if on_matrix and build.ONE in node.args[0].shape:
            return sp.DiagMatrix(args[0])
        case "block":
            assert isinstance(node.value, int)
            rows = [args[k : k + node.value] for k in range(0, len(args), node.value)]
            if not any(arg.is_Matrix for arg in args):
                return sp.ImmutableMatrix(rows)
            cells = [[b if b.is_Matrix else sp.ImmutableMatrix([b]) for b in row] for row in rows]
            return sp.BlockMatrix(cells)
        case "entry":
            return args[0][args[1] - 1, args[2] - 1]
        case "column":
            return args[0][:, args[1] - 1]
        case "hyper":
            assert isinstance(node.value, int)
            return sp.hyper(args[: node.value], args[node.value : -1], args[-1])
        case "cases":
            return sp.Piecewise(*zip(args[::2], [*args[1::2], True], strict=False))
        case "limit":
            return sp.Limit(*args, dir=node.value or "+-")
        case "order":
            return sp.Order(args[0], (args[1], args[2]))
        case "derivative" if not node.shape and not node.value and args[1].is_real:
            return sp.Derivative(*args)
        case "apply":
            return sp.Function(node.name)(*args)
        case "sqrt":
            return args[0] ** sp.S.Half
        case _ if op in _SPELLED_OUT:
            return _SPELLED_OUT[op](*args)
        case _ if op in _CLASSES and not (on_matrix and op in FUNCTIONS):
            return _CLASSES[op](*args)
    raise OutOfReach(f"SymPy has no form for this use of {op}")


def from_sympy(expr: sp.Basic, scope: Scope | None = None) -> tuple[Node, Scope]:
    """Convert a SymPy object, and add its undeclared symbols to the scope.

    A symbol's own assumptions count as its declaration. One with none is guessed to be real.
    """
    scope = scope or Scope()
    if isinstance(expr, sp.MatrixBase):
        expr = expr.as_immutable()
    tree = _tree(expr)
    variables, constraints = dict(scope.variables), list(scope.constraints)
    drawn = sorted(filter(_is_random, expr.free_symbols), key=str)
    laws = {symbol: _law(symbol) for symbol in drawn}
    free = expr.free_symbols.difference(drawn).union(
        *(symbol.pspace.distribution.free_symbols for symbol in drawn)
    )
    sizes = {s for m in free if m.is_Matrix for size in m.shape for s in size.free_symbols}
    for free_symbol in sorted(free | sizes, key=lambda s: (s.is_Matrix, s.name)):
        node = _tree(free_symbol)
        if node.name in variables:
            if len(variables[node.name].symbol.shape) != len(node.shape):
                raise ReadError(f"{node.name} does not have its declared shape")
        elif node.shape:
            variables[node.name] = Variable(node, "complex", origin="guess")
        elif free_symbol in sizes:
            variables[node.name] = Variable(node, "integer")
            constraints.append(make("ge", node, build.ONE))
        else:
            variables[node.name], bounds = _declared_by_assumptions(free_symbol, node)
            constraints += bounds
    variables |= {_tree(x).name: Variable(_tree(x), law=law) for x, law in laws.items()}
    return tree, replace(scope, variables=variables, constraints=tuple(constraints))


def _is_random(expr: sp.Basic) -> bool:
    return type(expr).__name__ == "RandomSymbol"  # sympy.stats is slow to import


def _law(symbol: sp.Basic) -> Node:
    distribution = getattr(symbol.pspace, "distribution", None)
    family = type(distribution).__name__.removesuffix("Distribution")
    if distribution is None or family not in _LAWS or distribution.has(type(symbol)):
        raise ReadError(f"{symbol} must be {', '.join(_LAWS)}, with parameters that are not random")
    first, *others = distribution.args
    others = [others[0] ** 2] if family == "Normal" else others
    return make("law", *map(_tree, (first, *others)), value=_LAWS[family])


def _declared_by_assumptions(free: sp.Symbol, node: Node) -> tuple[Variable, list[Node]]:
    field: Field = "complex" if free.is_complex and not free.is_real else "real"
    signs = {"positive": "gt", "negative": "lt", "nonnegative": "ge", "nonpositive": "le"}
    ops = [op for fact, op in signs.items() if getattr(free, f"is_{fact}")][:1]
    if not ops and free.is_zero is False:
        ops = ["ne"]
    bounds = [make(operation(op), node, build.ZERO) for op in ops]
    # Assumptions that a scope cannot hold, such as "even", narrow the domain in an unknown way.
    narrower = free.is_even or free.is_odd or free.is_prime or free.is_imaginary or free.is_zero
    known = free.is_complex and not narrower and not free.is_noninteger
    variable = Variable(node, "integer" if free.is_integer else field)
    return (variable if known else replace(variable, origin="guess")), bounds


def _plain_name(name: str) -> str:
    return re.sub(r"[\\{}]", "", name)


def _tree(expr: sp.Basic) -> Node:
    if not isinstance(expr, sp.Basic):
        raise ReadError(f"expected LaTeX or a SymPy object, but got {type(expr).__name__}")
    if isinstance(expr, sp.logic.boolalg.BooleanAtom):
        raise ReadError(f"SymPy has already reduced this to {expr}; build it with evaluate=False")
    if expr.is_Rational:
        return build.number(Fraction(int(expr.p), int(expr.q)))
    if expr.is_Float:
        return build.number(repr(float(expr)))
    if expr == -sp.oo:
        return build.neg(build.INFINITY)
    for name, constant in _CONSTANTS.items():
        if expr is constant:
            return Node("constant", value=name)
    match expr:
        case sp.Dummy():
            return build.symbol(f"{_plain_name(expr.name)}_{expr.dummy_index}")
        case _ if _is_random(expr):
            return _tree(expr.symbol)
        case _ if (op := type(expr).__name__.lower()) in ("expectation", "variance", "covariance"):
            if len(expr.args) != 1 + (op == "covariance"):
                raise ReadError("a conditional moment is not supported")
            return make(operation(op), *map(_tree, expr.args))
        case sp.Symbol():
            return build.symbol(_plain_name(expr.name))
        case sp.MatrixSymbol():
            return build.symbol(_plain_name(expr.name), *map(_tree, expr.shape))
        case sp.MatrixBase():
            return make("block", *map(_tree, expr), value=expr.cols)
        case sp.BlockMatrix():
            return make("block", *map(_tree, expr.blocks), value=expr.blocks.cols)
        case sp.Add():
            terms = expr.args if expr.is_Matrix else expr.as_ordered_terms()
            return build.add(*map(_tree, terms))
        case sp.MatMul():
            return build.mul(*map(_tree, expr.args))
        case sp.Mul():
            return _quotient(expr.args)
        case sp.Pow() if expr.exp.is_Rational and expr.exp < 0:
            return _quotient([expr])
        case sp.Pow() | sp.MatPow():
            return _power(expr.base, expr.exp)
        case sp.Sum() | sp.Product() | sp.Integral():
            body = _tree(expr.function)
            for limits in expr.limits:
                if len(limits) != 3:
                    raise ReadError("an integral needs both of its limits")
                body = make(operation(type(expr).__name__.lower()), body, *map(_tree, limits))
            return body
        case sp.Derivative():
            body = _tree(expr.expr)
            for variable in expr.variables:
                body = make("derivative", body, _tree(variable))
            return body
        case sp.Limit():
            side = (
                "" if str(expr.args[3]) == "+-" or expr.args[2].is_infinite else str(expr.args[3])
            )
            return make("limit", *map(_tree, expr.args[:3]), value=side)
        case sp.Order() if len(expr.variables) == 1:
            return make("order", *map(_tree, (expr.expr, *expr.variables, *expr.point)), value="")
        case sp.Piecewise():
            return make(
                "cases", *(_tree(x) for pair in expr.args for x in pair if x is not sp.true)
            )
        case sp.hyper():
            return make(
                "hyper", *map(_tree, (*expr.ap, *expr.bq, expr.argument)), value=len(expr.ap)
            )
        case sp.matrices.expressions.matexpr.MatrixElement():
            return make("entry", *map(_tree, (expr.parent, expr.i + 1, expr.j + 1)))
    args = list(map(_tree, expr.args))
    match expr:
        case sp.core.function.AppliedUndef():
            return make("apply", *args, value=expr.name)
        case sp.loggamma():
            return make("log", make("gamma", *args))
        case sp.polygamma() if expr.args[0] == 0:
            return make("digamma", args[1])
        case sp.zeta() if len(args) == 2:
            return make("hurwitz", *args)
        case sp.LambertW():
            return make("lambertw", *[*args, build.ZERO][:2])
        case sp.Min() | sp.Max() | sp.KroneckerProduct() | sp.HadamardProduct() if len(args) > 2:
            return make(_OPS[type(expr)], args[0], _tree(expr.func(*expr.args[1:])))
        case _ if type(expr) in _OPS:
            return make(_OPS[type(expr)], *args)
    raise ReadError(f"SymPy's {type(expr).__name__} is not supported")


def _power(base: sp.Basic, exponent: sp.Basic) -> Node:
    if exponent == 1:
        return _tree(base)
    if exponent == sp.S.Half:
        return make("sqrt", _tree(base))
    return build.power(_tree(base), _tree(exponent))


def _quotient(factors: Sequence[sp.Basic]) -> Node:
    """Write a product as one fraction, with its sign in front."""
    top: list[Node] = []
    bottom: list[Node] = []
    negative = False
    for factor in factors:
        if factor.is_Rational:
            negative ^= bool(factor < 0)
            top += [build.number(abs(int(factor.p)))] * (abs(factor.p) != 1)
            bottom += [build.number(int(factor.q))] * (factor.q != 1)
        elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
            bottom.append(_power(factor.base, -factor.exp))
        else:
            top.append(_tree(factor))
    quotient = build.div(build.mul(*top), build.mul(*bottom)) if bottom else build.mul(*top)
    return build.neg(quotient) if negative else quotient
