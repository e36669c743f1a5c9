"""Turn parsed terms into a tree with no shapes, in which each node knows where it was written."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from mdlsym.formula import build
from mdlsym.formula.tree import Node, Op, operation
from mdlsym.latex.grammar.cursor import Term
from mdlsym.latex.grammar.tokens import Token

SLOT = "·"
"""In the name of an operator that has no known meaning, this stands for the operands."""
_RENAMED = {"bars": "abs", "dagger": "adjoint", "primed": "transpose", "index": "entry"}
_RENAMED |= {"stack": "binomial"}
_FONTS = {"bold": "boldsymbol", "cal": "mathcal", "bb": "mathbb", "frak": "mathfrak"}


def node(term: Term, spans: Mapping[Term, tuple[int, int]], spelled: Mapping[str, Node]) -> Node:
    def convert(term: Term) -> Node:
        made = _made(term, tuple(map(convert, term.args)), spelled)
        return replace(made, span=spans[term]) if term in spans else made

    return convert(term)


def _made(term: Term, args: tuple[Node, ...], spelled: Mapping[str, Node]) -> Node:
    match term.op:
        case "built":
            leaf: Node = term.value
            is_bound = leaf.op == "symbol" and leaf.span == (0, 0)
            return replace(spelled.get(leaf.name, leaf), span=(0, 0)) if is_bound else leaf
        case "neg":
            return Node("mul", (build.MINUS_ONE, *args))
        case "leibniz":
            conjugated, transposed = term.value
            slope = Node("derivative", args, "conj" if conjugated else None)
            return Node("transpose", (slope,), "gradient") if transposed else slope
        case "transpose" | "adjoint" | "conj" | "dagger" | "primed":
            letter, inverted = term.value if isinstance(term.value, tuple) else (None, False)
            if letter and _has_a_number(args[0]):  # so it is no array, and the letter a power
                power = Node("symbol", value=letter)
                exponent = Node("mul", (build.MINUS_ONE, power)) if inverted else power
                return Node("pow", (args[0], exponent))
            marked = Node(operation(_RENAMED.get(term.op, term.op)), args, letter)
            return Node("pow", (marked, build.MINUS_ONE)) if inverted else marked
        case "inner":
            return Node("mul", (Node("adjoint", args[:1]), args[1]))
        case "sum" | "product" if len(args) == 2:
            return Node("functional", args, r"\sum_{@}" if term.op == "sum" else r"\prod_{@}")
        case "array" if term.value == "row":
            return Node("transpose", (Node("array", args),), "row")
        case "apply" if term.value == "...":
            return Node("order")
        case "expectation":  # angle brackets, which have too many other meanings
            return Node("apply", args, rf"\langle {SLOT} \rangle")
        case "gradient":
            return args[0]
        case "const":
            return Node("symbol", value="const")
        case "zeros":
            return build.ZERO
    value = term.value if isinstance(term.value, str | int) and term.op != "stack" else None
    op = _RENAMED.get(term.op, term.op)
    return Node(operation(op), args, value) if op in get_args(Op) else Node("apply", args, op)


def _has_a_number(node: Node) -> bool:
    return node.op == "add" and any(term.op == "number" and term.fraction for term in node.args)


def substituted(tree: Node, old: Node, new: Node) -> Node:
    """Put one part for another throughout. Unlike in a strict tree, no shapes are worked out."""
    args = tuple(substituted(arg, old, new) for arg in tree.args)
    return new if tree == old else replace(tree, args=args)


def with_narrow_derivatives(tree: Node) -> Node:
    """Let each derivative of a product apply to the first factor alone."""
    args = tuple(map(with_narrow_derivatives, tree.args))
    if tree.op == "derivative" and args[0].op == "mul" and args[0].args[0].op != "number":
        first, *rest = args[0].args
        return Node("mul", (replace(tree, args=(first, args[1])), *rest))
    return tree if args == tree.args else replace(tree, args=args)


def atom(tokens: list[Token]) -> Node:
    """Keep unreadable tokens as one quantity, which varies with each letter among them."""
    letters = (t.text + "bold" * (t.font == "bold") for t in tokens if t.kind == "letter")
    symbols = tuple(Node("symbol", value=name) for name in dict.fromkeys(letters))
    return Node("atom", symbols, verbatim(tokens), span=(tokens[0].at, tokens[-1].end))


def verbatim(tokens: list[Token]) -> str:
    """Write tokens as LaTeX again, in one spelling."""
    words = []
    for token in tokens:
        text = "\\" + token.text if token.kind == "letter" and len(token.text) > 1 else token.text
        if token.kind == "word" or token.font in _FONTS:
            text = rf"\{_FONTS.get(token.font, 'operatorname')}{{{text}}}"
        words.append(text)
    return " ".join(words)
