"""Turn a scalar formula tree into an expression in the functions that libraries have."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from math import factorial

from mdlsym.codegen.ir.expr import (
    HALF,
    ONE,
    PI,
    Expr,
    Routine,
    add,
    apply,
    base_and_degree,
    every,
    lift,
    mul,
    node,
    variable,
    walk,
)
from mdlsym.errors import OutOfReach
from mdlsym.formula.tree import Node

_LONGEST_UNROLLED = 24
_ROOT_2 = lift(2) ** HALF
_SAME = """
    add mul pow exp log abs re im conj arg floor ceiling sin cos tan sinh cosh tanh
    asin acos atan asinh acosh atanh gamma digamma zeta erf erfc erfi erfinv erfcinv Ei Si Ci
    min max atan2 polygamma hurwitz expint besselj bessely lt le eq ne
"""
_REAL_ONLY = """
    floor ceiling erfinv erfcinv min max atan2 polygamma hurwitz lt le gammainc gammaincc expint
"""


def _gamma(x: Expr) -> Expr:
    if x.op == "number" and x.field == "integer" and 0 < x.value < 30:
        return lift(factorial(int(x.value) - 1))
    return apply("gamma", x)


def _is_small_count(k: Expr) -> bool:
    return k.op == "number" and k.field == "integer" and 0 <= k.value <= _LONGEST_UNROLLED


def _binomial(n: Expr, k: Expr) -> Expr:
    if _is_small_count(k):
        return mul(*(n - j for j in range(int(k.value)))) / _gamma(k + 1)
    ratio = _gamma(n + 1) / (_gamma(k + 1) * _gamma((n - k) + 1))
    if k.field == "integer" == n.field:
        ratio = node("where", node("lt", n, k), 0, ratio, value="pole")
    return (
        node("where", node("lt", k, 0), 0, ratio, value="pole") if k.field == "integer" else ratio
    )


def _rising(x: Expr, n: Expr) -> Expr:
    if _is_small_count(n):
        return mul(*(x + j for j in range(int(n.value))))
    return _gamma(x + n) / _gamma(x)


def _double_factorial(n: Expr) -> Expr:
    odd = node("where", node("eq", 2 * node("floor", n / 2), n), 1, (2 / PI) ** HALF)
    return odd * lift(2) ** (n / 2) * _gamma(n / 2 + 1)


def _lambertw(x: Expr, branch: Expr) -> Expr:
    if branch.op != "number" or branch.field != "integer":
        raise OutOfReach("the branch of Lambert's W must be a whole number")
    return apply("lambertw", x, branch)


_SPELLED_OUT: dict[str, Callable[..., Expr]] = {
    "div": lambda a, b: a / b,
    "sqrt": lambda x: x**HALF,
    "sign": lambda x: x / apply("abs", x) if x.is_complex else apply("sign", x),
    "cot": lambda x: 1 / apply("tan", x),
    "sec": lambda x: 1 / apply("cos", x),
    "csc": lambda x: 1 / apply("sin", x),
    "coth": lambda x: 1 / apply("tanh", x),
    "sech": lambda x: 1 / apply("cosh", x),
    "csch": lambda x: 1 / apply("sinh", x),
    "acot": lambda x: apply("atan", 1 / x),
    "asec": lambda x: apply("acos", 1 / x),
    "acsc": lambda x: apply("asin", 1 / x),
    "acoth": lambda x: apply("atanh", 1 / x),
    "gamma": _gamma,
    "factorial": lambda n: _gamma(n + 1),
    "factorial2": _double_factorial,
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "binomial": _binomial,
    "rising": _rising,
    "delta": lambda i, j: node("where", node("eq", i, j), 1, 0),
    "Q": lambda x: apply("erfc", x / _ROOT_2) / 2,
    "Qinv": lambda p: _ROOT_2 * apply("erfcinv", 2 * p),
    "li": lambda x: apply("Ei", apply("log", x)),
    "lambertw": _lambertw,
    "besseli": lambda v, x: apply("ive", v, x) * apply("exp", apply("abs", apply("re", x))),
    "besselk": lambda v, x: apply("kve", v, x) * apply("exp", -x),
    "lowergamma": lambda a, x: _gamma(a) * apply("gammainc", a, x),
    "uppergamma": lambda a, x: (
        x**a * apply("expint", 1 - a, x)
        if a.op == "number" and a.field == "integer" and a.value <= 0
        else _gamma(a) * apply("gammaincc", a, x)
    ),
    "gt": lambda a, b: node("lt", b, a),
    "ge": lambda a, b: node("le", b, a),
    "and": lambda *parts: every(parts),
    "or": lambda first, *rest: node("or", first, _SPELLED_OUT["or"](*rest)) if rest else first,
    "transpose": lambda x: x,
    "trace": lambda x: x,
    "det": lambda x: x,
    "adjoint": lambda x: apply("conj", x),
    "norm": lambda x: apply("abs", x),
}


class Translator:
    """Translates trees, given the expression that stands for each symbol or other leaf."""

    def __init__(self, leaves: Mapping[Node, Expr]) -> None:
        self.leaves = leaves

    def __call__(self, tree: Node) -> Expr:
        if tree in self.leaves:
            return self.leaves[tree]
        match tree.op:
            case "number":
                return lift(tree.fraction)
            case "constant" if tree.name == "e":
                return apply("exp", ONE)
            case "constant" if tree.name in ("pi", "i", "euler"):
                return node("constant", value=tree.name)
            case "constant":
                raise OutOfReach("code cannot be generated for a formula that reaches infinity")
            case "pow" if tree.args[0] == Node("constant", value="e"):
                return apply("exp", self(tree.args[1]))
            case "symbol":
                raise OutOfReach(f"{tree.name} is not an argument")
            case "sum" | "product":
                return self._loop(tree)
            case "apply":
                raise OutOfReach(
                    f"the function {tree.name} has no definition to generate code from"
                )
        if tree.op not in (*_SAME.split(), *_SPELLED_OUT, "cases", "hyper"):
            raise OutOfReach(f"code cannot be generated for a formula that holds: {tree.op}")
        result = self._operation(tree, [self(arg) for arg in tree.args])
        for part in (result, *result.args):
            if part.op in _REAL_ONLY.split() and any(arg.is_complex for arg in part.args):
                raise OutOfReach(f"{tree.op} needs real arguments")
        return _into_loop(result)

    def _operation(self, tree: Node, args: list[Expr]) -> Expr:
        if tree.op == "cases":
            result = args.pop() if len(args) % 2 else node("pow", -1, HALF)  # no case: NaN
            for value, condition in reversed(list(zip(args[::2], args[1::2], strict=True))):
                result = apply("where", condition, value, result, value="case")
            return result
        if tree.op == "hyper":
            name = f"hyp{tree.value}f{len(args) - 1 - int(tree.value or 0)}"
            if name not in ("hyp0f1", "hyp1f1", "hyp2f1"):
                raise OutOfReach(f"no target has the hypergeometric function {name[3:].upper()}")
            if any(parameter.is_complex for parameter in args[:-1]):
                raise OutOfReach("a hypergeometric function needs real parameters")
            return apply(name, *args)
        return _SPELLED_OUT[tree.op](*args) if tree.op in _SPELLED_OUT else apply(tree.op, *args)

    def _loop(self, tree: Node) -> Expr:
        body, symbol, *limits = tree.args
        first, last = map(self, limits)
        if first.op == last.op == "number" and last.value - first.value < _LONGEST_UNROLLED:
            steps = range(int((last.value - first.value) // 1) + 1)
            parts = (Translator({**self.leaves, symbol: first + k})(body) for k in steps)
            return (add if tree.op == "sum" else mul)(*parts)
        name = symbol.name
        while any(name in leaf.names for leaf in self.leaves.values()):
            name += "_"
        index = variable(name, first.field)
        return loop(tree.op, Translator({**self.leaves, symbol: index})(body), index, first, last)


def loop(op: str, body: Expr, index: Expr, first: Expr, last: Expr) -> Expr:
    """Build a sum or product whose term is a routine of the index and the outer variables."""
    outer = [
        part for part in walk(first, last, body) if part.op == "variable" and part is not index
    ]
    return node(op, first, last, *outer, value=Routine(repr(body), (index, *outer), body, body))


def _into_loop(expr: Expr) -> Expr:
    """Move exponential factors into the terms of a sum, which may overflow without them."""
    sums = [factor for factor in expr.args if base_and_degree(factor)[0].op == "sum"]
    if expr.op != "mul" or len(sums) != 1:
        return expr
    total, degree = base_and_degree(sums[0])
    rest = expr / sums[0]
    growing = any(
        part.op in ("exp", "gamma") or (part.op == "pow" and part.args[1].names)
        for part in walk(rest)
    )
    if abs(degree) != 1 or not growing:
        return expr
    body = total.value.body * rest ** Fraction(degree)
    return loop("sum", body, total.value.parameters[0], *total.args[:2]) ** degree
