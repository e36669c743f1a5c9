"""Read expectations, variances and divergences, whatever they average over."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula.tree import Node, Op, walk
from mdlsym.latex.grammar.cursor import Term, built, has, multiplied, split, texts
from mdlsym.latex.grammar.names import Name
from mdlsym.latex.grammar.tokens import Token, spelled
from mdlsym.latex.written import names

if TYPE_CHECKING:
    from mdlsym.latex.written.parser import Lenient

_MOMENTS: dict[str, Op] = {
    **dict.fromkeys(("E", "Ebb", "Ecal"), "expectation"),
    **dict.fromkeys(("Var", "var", "Vbb"), "variance"),
    **dict.fromkeys(("Cov", "cov"), "covariance"),
}
WORDS = frozenset({*_MOMENTS, "Pr", "Prob", "Std", "std"})


def moment(parser: Lenient, name: Name) -> Term | None:
    """Read what follows a name, if that is the sign of a moment or of a divergence."""
    bracketed = parser.text in ("(", "[", r"\{")
    if bracketed and "KL" in name.full.upper() and (node := _divergence(parser)):
        return parser.raised(built(node, name.at), name.upper)
    op, upright = _MOMENTS.get(name.stem), name.font in ("rm", "bb", "text")
    if op is None or not (bracketed or (upright and parser.starts_factor())):
        return None
    if not bracketed:
        args: tuple[Node, ...] = (parser.node(_run(parser, name.at)),)
    elif name.stem in ("E", "Ecal") and name.lower and parser.text == "(" and not upright:
        return None  # an energy, or an exponential integral
    else:
        main, conditions = names.conditioned(parser, parser.enclosed())
        args = names.listed(parser, main)
        if op == "expectation" and parser.text == "^" and _holds_the_power(parser, name):
            args = (parser.node(parser.raised(built(args[0]), parser.script("^"))),)
        if conditions:
            args = (*args[:-1], Node("given", (args[-1], *conditions)))
    op = "variance" if op == "covariance" and len(args) == 1 else op
    if len(args) != 1 + (op == "covariance"):
        return parser.raised(built(Node("apply", args, name.stem), name.at), name.upper)
    weight = _density(parser, name.lower, args[0]) if name.lower and op == "expectation" else None
    node = (
        _averaged(weight, args[0]) if weight else Node(op, args, spelled(name.lower or []) or None)
    )
    return parser.raised(built(node, name.at), name.upper)


def _holds_the_power(parser: Lenient, name: Name) -> bool:
    """E(x - m)^2 is usually a mean square, and E(x)^2 a squared mean."""
    start = max(k for k in range(parser.k) if parser.tokens[k].at <= name.at)
    summed = any(token.text in "+-" for token in parser.tokens[start + 2 : parser.k])
    return summed != parser.ambiguous("", parser.peek().at)


def _run(parser: Lenient, at: int) -> Term:
    factors = [parser.factor()]
    while parser.starts_factor() and parser.text not in WORDS:
        factors.append(parser.factor())
    return multiplied(factors, at)


def _density(parser: Lenient, label: list[Token], body: Node) -> Node | None:
    r"""Read a subscript such as ``q(z | x)``, ``z \sim q(z)``, or a ``q`` that has an equation."""
    tokens = split(label, r"\sim")[-1]
    known = parser.habits.densities.get(spelled(tokens))
    tokens = [replace(token, at=label[0].at, end=0) for token in known] if known else tokens
    node = parser.tree(tokens) if tokens and tokens[-1].text == ")" else None
    if node is None or node.op != "apply" or not _variables(node):
        return None
    return node if not known or set(_variables(node)) <= set(walk(body)) else None


def _variables(density: Node) -> tuple[Node, ...]:
    """Return what a density is a density of."""
    args = density.args[density.name.count("@") :]
    found = tuple(arg.args[0] if arg.op == "given" else arg for arg in args)
    return found if all(arg.op in ("symbol", "apply") for arg in found) else ()


def _averaged(density: Node, body: Node) -> Node:
    node = Node("mul", (density, body))
    for variable in _variables(density):
        node = Node("functional", (node, variable), r"\int")
    return node


def _divergence(parser: Lenient) -> Node | None:
    """Write the divergence of two densities as the mean of their log ratio."""
    inside = parser.inside()
    marks = texts(inside)
    for k in range(len(marks) - 1):
        if marks[k] == marks[k + 1] == "|":
            inside = [*inside[:k], Token(r"\|", "mark", inside[k].at), *inside[k + 2 :]]
            break
    if not has(inside, r"\|") or len(parts := split(inside, r"\|")) != 2 or not all(parts):
        return None
    parser.enclosed()
    first, second = map(parser.tree, parts)
    if first.op == second.op == "apply" and _variables(first) == _variables(second) != ():
        return _averaged(first, Node("log", (Node("div", (first, second)),)))
    return Node("apply", (first, second), "D_KL")
