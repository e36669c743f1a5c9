"""Turn a scalar formula tree into an expression in the catalogue's functions."""

from collections.abc import Callable, Mapping
from functools import reduce

from mdlsym.catalogue import FUNCTIONS, OPERATORS, PRIMITIVES
from mdlsym.codegen.ir.expr import (
    COMPARISONS,
    HALF,
    ONE,
    Expr,
    Routine,
    add,
    apply,
    lift,
    mul,
    node,
    variable,
    variables,
)
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.templates import about, fill
from mdlsym.formula.tree import Node

LONGEST_UNROLLED = 24
UNDEFINED = node("pow", -1, HALF)


class Translator:
    """Translates trees, given the expression for each symbol.

    ``special`` may translate a tree in its own way, and returns None for the rest.
    """

    def __init__(
        self, leaves: Mapping[Node, Expr], special: Callable[[Node], Expr | None] = lambda _: None
    ) -> None:
        self.leaves, self.special = leaves, special

    def __call__(self, tree: Node) -> Expr:
        if known := self.leaves.get(tree) or self.special(tree):
            return known
        match tree.op:
            case "number":
                return lift(tree.fraction)
            case "constant" if tree == build.E:
                return apply("exp", ONE)
            case "constant" if tree.name in ("pi", "i", "euler"):
                return node("constant", value=tree.name)
            case "constant":
                raise OutOfReach("code cannot be generated for a formula that reaches infinity")
            case "pow" if tree.args[0] == build.E:
                return apply("exp", self(tree.args[1]))
            case "pow":
                return _power(*map(self, tree.args), is_decimal=bool(tree.args[1].text))
            case "symbol":
                raise OutOfReach(f"{tree.name} is not an argument")
            case "sum" | "product":
                return self._loop(tree)
            case "apply":
                raise OutOfReach(
                    f"the function {tree.name} has no definition to generate code from"
                )
            case op if op not in FUNCTIONS and op in OPERATORS and OPERATORS[op].on_scalar:
                return self(about(tree, OPERATORS[op].on_scalar))
        return self._operation(tree)

    def _operation(self, tree: Node) -> Expr:
        op, args = tree.op, map(self, tree.args)
        match op:
            case "div":
                return next(args) / next(args)
            case "sqrt":
                return next(args) ** HALF
            case "and" | "or":
                return reduce(lambda a, b: node(op, a, b), args)
            case "gt" | "ge":
                return _relation("lt" if op == "gt" else "le", *reversed(list(args)))
            case _ if op in COMPARISONS:
                return _relation(op, *args)
            case "cases":
                parts = list(args)
                result = parts.pop() if len(parts) % 2 else UNDEFINED
                for value, condition in reversed(list(zip(parts[::2], parts[1::2], strict=True))):
                    result = apply("where", condition, value, result, value="case")
                return result
            case "hyper":
                name = f"hyp{tree.value}f{len(tree.args) - 1 - int(tree.value or 0)}"
                if name not in PRIMITIVES:
                    raise OutOfReach(f"no target has the function {name[3:].upper()}")
                return apply(name, *args)
            case _ if op in FUNCTIONS or op in ("add", "mul"):
                return apply(op, *args)
        raise OutOfReach(f"code cannot be generated for a formula that holds: {op}")

    def _loop(self, tree: Node) -> Expr:
        body, symbol, *limits = tree.args
        first, last = map(self, limits)
        if first.op == last.op == "number" and last.value - first.value < LONGEST_UNROLLED:
            steps = range(int((last.value - first.value) // 1) + 1)
            parts = (Translator({**self.leaves, symbol: first + k})(body) for k in steps)
            return (add if tree.op == "sum" else mul)(*parts)
        name = symbol.name
        while any(name in leaf.names for leaf in self.leaves.values()):
            name += "_"
        index = variable(name, first.field)
        return loop(tree.op, Translator({**self.leaves, symbol: index})(body), index, first, last)


def _relation(op: str, left: Expr, right: Expr) -> Expr:
    if op in ("lt", "le") and (left.is_complex or right.is_complex):
        raise OutOfReach("an inequality needs real sides")
    return node(op, left, right)


def _power(base: Expr, exponent: Expr, *, is_decimal: bool) -> Expr:
    """Raise to a power. An odd root of a real number is real."""
    if exponent.op != "number" or exponent.field == "integer" or base.is_complex or is_decimal:
        return base**exponent
    if exponent.value.denominator % 2 == 0:
        return base**exponent
    negative = (-1) ** (exponent.value.numerator % 2) * (-base) ** exponent
    return apply("where", node("lt", base, 0), negative, base**exponent)


def loop(op: str, body: Expr, index: Expr, first: Expr, last: Expr) -> Expr:
    """Build a sum or product whose term is a routine of the index and the outer variables."""
    outer = [part for part in variables(first, last, body) if part is not index]
    return node(op, first, last, *outer, value=Routine(repr(body), (index, *outer), body, body))


def from_record(op: str, template: str, args: tuple[Expr, ...]) -> Expr:
    """Fill a template from a function's record with its arguments. A primitive's is named x."""
    names = FUNCTIONS[op].parameters.split() if op in FUNCTIONS else ["x"]
    symbols = {name: build.symbol(name) for name in names}
    return Translator(dict(zip(symbols.values(), args, strict=True)))(fill(template, **symbols))
