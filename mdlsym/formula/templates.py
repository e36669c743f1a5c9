"""Make trees from templates, which are our own formulas written in Python's syntax.

A template has numbers, ``+ - * / **``, comparisons, ``and``, ``or`` and calls of the tree's
operations, where the keyword ``value`` gives a node's value. ``pi``, ``E``, ``I``, ``euler`` and
``oo`` are the constants, ``rows`` and ``columns`` give sizes, and any other name that is not filled
in is a bound variable. Templates are parsed and never run, and no user's text is one.
"""

import ast
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from operator import add, mul, sub, truediv

from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.tree import Node, Op, free_names, operation

_CONSTANTS = {
    "pi": build.PI,
    "E": build.E,
    "I": build.IMAGINARY,
    "euler": build.EULER,
    "oo": build.INFINITY,
}
_RELATIONS: dict[type, Op] = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
_ON_NUMBERS = {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.Div: truediv}


def fill(template: str, /, **nodes: Node) -> Node:
    """Build the tree of a template, with these trees for its names."""
    return _tree(_parsed(template), nodes)


def about(node: Node, template: str, /, **others: Node) -> Node:
    """Fill a template from the record of a function, operator or law with a node's operands."""
    is_operator = node.op not in FUNCTIONS or node.args[0].shape
    record = (
        LAWS[node.name] if node.op == "law" else (OPERATORS if is_operator else FUNCTIONS)[node.op]
    )
    operands = (*node.args, build.ZERO)  # a law's optional parameter is zero
    return fill(template, **dict(zip(record.parameters.split(), operands, strict=False)), **others)


def density(law: Node, x: Node) -> Node | None:
    """Return a law's density at a point inside its support, if the catalogue has it."""
    record = LAWS[law.name]
    is_full = len(law.args) > record.arities[0] and law.args[-1] != build.ZERO
    if x.shape:
        template = "" if is_full else record.matrix_density
    else:
        template = record.full_density if is_full else record.density
    return about(law, template, x=x) if template else None


def support_ends(law: Node) -> tuple[Node | None, Node | None]:
    """Return the least and the largest value of a scalar law, where they are finite."""
    low, high = (None if "oo" in end else about(law, end) for end in LAWS[law.name].support)
    return low, high


def in_support(x: Node, law: Node) -> list[Node]:
    """State the bounds that a scalar of this law keeps almost surely."""
    ops: tuple[Op, Op] = ("ge", "le") if LAWS[law.name].values == "integer" else ("gt", "lt")
    return [make(op, x, end) for op, end in zip(ops, support_ends(law), strict=True) if end]


@cache
def _parsed(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def _tree(expr: ast.expr, nodes: Mapping[str, Node]) -> Node:
    match expr:
        case ast.Constant(int(value)):
            return build.number(value)
        case ast.Name(name):
            return nodes.get(name) or _CONSTANTS.get(name) or _fresh(name, nodes)
        case ast.UnaryOp(ast.USub(), operand):
            return build.neg(_tree(operand, nodes))
        case ast.BinOp(left, operator, right):
            return _arithmetic(operator, _tree(left, nodes), _tree(right, nodes), left)
        case ast.Compare(left, operators, others):
            pairs = pairwise(_tree(side, nodes) for side in (left, *others))
            steps = [make(_RELATIONS[type(op)], *next(pairs)) for op in operators]
            return make("and", *steps) if len(steps) > 1 else steps[0]
        case ast.BoolOp(operator, values):
            op: Op = "and" if isinstance(operator, ast.And) else "or"
            return make(op, *(_tree(value, nodes) for value in values))
        case ast.Call(ast.Name("rows" | "columns" as name), [matrix]):
            return build.sizes(_tree(matrix, nodes))[name == "columns"]
        case ast.Call(ast.Name(name), args, keywords):
            options = {str(word.arg): ast.literal_eval(word.value) for word in keywords}
            return make(operation(name), *(_tree(arg, nodes) for arg in args), **options)
    raise SyntaxError(f"a template cannot hold {ast.unparse(expr)}")


def _arithmetic(operator: ast.operator, left: Node, right: Node, written: ast.expr) -> Node:
    """Apply an operator. A run of sums or products makes one node, without 0 or 1 in it."""
    if left.op == right.op == "number" and right.fraction and type(operator) in _ON_NUMBERS:
        return build.number(_ON_NUMBERS[type(operator)](left.fraction, right.fraction))
    if right == (build.ZERO if isinstance(operator, ast.Add | ast.Sub) else build.ONE):
        return left
    run = left.args if isinstance(written, ast.BinOp) else (left,)
    match operator:
        case ast.Add() | ast.Sub():
            term = right if isinstance(operator, ast.Add) else build.neg(right)
            return build.add(*(run if left.op == "add" else (left,)), term)
        case ast.Mult():
            return build.mul(*(run if left.op == "mul" else (left,)), right)
        case ast.Div():
            return build.div(left, right)
        case ast.Pow():
            return build.power(left, right)
    raise SyntaxError(f"a template cannot hold {type(operator).__name__}")


def _fresh(name: str, nodes: Mapping[str, Node]) -> Node:
    return build.symbol(build.unused(name, set[str]().union(*map(free_names, nodes.values()))))
