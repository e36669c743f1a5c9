"""Undo what reading did for a scope's conventions, so that a printed formula reads back."""

from collections.abc import Mapping
from dataclasses import replace

from mdlsym.formula.build import ONE, TWO, ZERO, dimension, div, make, sub
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node


def as_written(node: Node, scope: Scope) -> Node:
    """Give the top of a tree the scope's first index, parameters of laws and layout of slopes."""
    op, args = node.op, node.args
    holder = scope.variables.get(str(args[0].value)) if args else None
    if op in ("entry", "column") and holder and holder.shifts:
        places = map(dimension, map(sub, args[1:], holder.shifts))
        return replace(node, args=(args[0], *places, *args[1 + len(holder.shifts) :]))
    return (_law if op == "law" else _slope)(node, scope.conventions)


def _law(node: Node, chosen: Mapping[str, str]) -> Node:
    *rest, last = node.args
    is_rate = node.name == "Gamma" and chosen.get("gamma") == "rate"
    if is_rate or (node.name == "Exp" and chosen.get("exponential") == "mean"):
        last = last.args[1] if last.op == "div" and last.args[0] == ONE else div(ONE, last)
    elif node.name == "N" and chosen.get("normal") == "deviation" and not last.shape:
        is_square = last.op == "pow" and last.args[1] == TWO
        last = last.args[0] if is_square else last if last == ZERO else make("sqrt", last)
    return replace(node, args=(*rest, last))


def _slope(node: Node, chosen: Mapping[str, str]) -> Node:
    slope = node.args[0] if node.op == "transpose" else node
    if slope.op != "derivative" or not slope.args[1].shape or slope.text:
        return node
    body = slope.args[0]
    key, other = ("jacobian", "denominator") if body.shape else ("gradient", "row")
    if chosen.get(key) == other and body.op != "derivative":
        slope = replace(slope, text=other)
        return slope if node.op == "transpose" else Node("transpose", (slope,))
    return node
