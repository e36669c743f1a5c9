"""Read sums, integrals and optima over ranges that are not spelled out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.tree import Node, operation, walk
from mdlsym.latex.grammar.cursor import Cursor, Term, built, outermost, split, texts
from mdlsym.latex.grammar.names import lone_name, read_name
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.written.trees import substituted, verbatim

if TYPE_CHECKING:
    from mdlsym.latex.written.parser import Lenient

INTEGRALS = (r"\int", r"\iint", r"\iiint", r"\oint")
_CONDITIONS = ([r"\neq"], ["<"], [">"])
_OPTIMA = {"min": "minimum", "max": "maximum", r"\inf": "minimum", r"\sup": "maximum"}
_OPTIMA |= {"inf": "minimum", "sup": "maximum", "argmin": "argmin", "argmax": "argmax"}


def repeated(parser: Lenient) -> Term:
    """Read a sum or product over a set, or over whatever its body counts."""
    sign = parser.take()
    lower, upper = parser.scripts()
    head = split(lower or [], r"\in", *RELATION_SIGNS)[0]
    letters = [part for part in split(head, ",") if part and lone_name(part)]
    inner = parser
    for part in letters:
        inner = inner.binding(part[0].text)
    node = parser.node(inner.term())
    parser.k = inner.k
    variables = [parser.tree(part) for part in letters] or _counted(node)
    if len(variables) == 1 and (members := _members((lower or [])[len(head) :])):
        terms = (substituted(node, variables[0], parser.tree(member)) for member in members)
        return built(Node("add" if sign.text == r"\sum" else "mul", tuple(terms)), sign.at)
    where = verbatim([*(lower or [])[len(head) :], *(upper or [])])
    if letters and lower and texts(lower[len(head) :])[:1] in _CONDITIONS and len(letters) == 1:
        neutral = build.ZERO if sign.text == r"\sum" else build.ONE
        node, where = Node("cases", (node, inner.statement(lower), neutral)), ""
    for variable in reversed(variables):
        node = Node("functional", (node, variable), f"{sign.text}_{{@ {where}}}".replace(" }", "}"))
    return built(node, sign.at)


def _members(condition: list[Token]) -> list[list[Token]]:
    """Return the members of a set that is listed in full."""
    marks = texts(condition)
    if marks[:2] != [r"\in", r"\{"] or marks[-1] != r"\}" or {r"\ldots", r"\row"} & {*marks}:
        return []
    members = split(condition[2:-1], ",")
    return members if len(members) > 1 and all(members) else []


def _counted(body: Node) -> list[Node]:
    indices = (
        index
        for part in walk(body)
        if part.op == "apply"
        for index in part.args[: part.name.count("@")]
    )
    return [next((index for index in indices if index.op == "symbol"), Node("symbol", value="i"))]


def integral(parser: Lenient) -> Term:
    """Read an integral, or several in a row, up to the differentials."""
    first, ranges = parser.peek(), list[tuple[list[Token] | None, list[Token] | None]]()
    while parser.text in INTEGRALS or (ranges and parser.text == r"\ldots"):
        if parser.take().text != r"\ldots":
            ranges.append(parser.scripts())
    rest = split(parser.tokens[parser.k :], *RELATION_SIGNS)[0]
    start, stop, variables = _differentials(rest)
    inner = parser
    for tokens in variables:
        inner = inner.binding(tokens[0].text)
    if start:
        node = parser.node(inner.read(rest[:start]))
        parser.k += stop
    else:
        inner.k = parser.k + stop
        node = parser.node(inner.term())
        parser.k = inner.k
    for tokens, (lower, upper) in zip(variables, ranges[::-1] + ranges * 9, strict=False):
        variable = parser.tree(tokens)
        if lower and upper:
            node = Node("integral", (node, variable, parser.tree(lower), parser.tree(upper)))
        else:
            node = Node("functional", (node, variable), r"\int" + _region(lower or []))
    return built(node, first.at)


def _region(lower: list[Token]) -> str:
    """Name a region that may be a part of the space. A lone set or variable is the whole."""
    is_part = any(mark in RELATION_SIGNS or mark in ",[" for mark in texts(lower))
    return f"_{{{verbatim(lower)}}}" if is_part else ""


def _differentials(tokens: list[Token]) -> tuple[int, int, list[list[Token]]]:
    """Find the first run of differentials that no inner integral claims."""
    cursor, waiting = Cursor(tokens), 0
    for k, token in outermost(tokens):
        waiting += token.text in INTEGRALS
        cursor.k, variables = k, []
        while cursor.text == "d" and tokens[cursor.k - 1].text not in ("^", "_"):
            cursor.take()
            cursor.script("^")
            start = cursor.k
            if not (name := read_name(cursor)) or not name.whole:
                break
            variables.append(tokens[start : cursor.k])
            if cursor.text == "(" and lone_name(cursor.inside()):  # a measure, as in dF(x)
                raise Refusal("an integral by a measure is not read", token.at)
            cursor.accept(r"\ldots")
        if variables and not waiting:
            return k, cursor.k, variables
        waiting -= bool(variables)
    raise Refusal("this integral has no differential", tokens[0].at if tokens else 0)


def optimum(parser: Lenient) -> Term | None:
    """Read a minimum or maximum over a variable. Its constraints only tell it from others."""
    start, first = parser.k, parser.peek()
    word = parser.take().text
    word += parser.take().text if word == "arg" and parser.text in ("min", "max") else ""
    lower = parser.script("_") if word in _OPTIMA else None
    if not lower:
        parser.k = start
        return None
    head = split(lower, r"\in", ":", *RELATION_SIGNS)[0]
    body = parser.node(parser.expression())
    if lone_name(head) and (head == lower or texts(lower[len(head) :])[:2] in ([r"\in", "R"],)):
        return built(Node(operation(_OPTIMA[word]), (body, parser.tree(head))), first.at)
    return built(Node("apply", (body,), f"{word}_{''.join(texts(lower))}"), first.at)


def gradient(parser: Lenient) -> Term:
    """Read a nabla with no subscript, which differentiates a function in its argument."""
    sign = parser.take()
    order = 1 + (parser.script("^") is not None)
    body = parser.node(parser.factor())
    if body.op == "apply" and len(body.args) == body.name.count("@") + 1:
        return built(Node("prime", (body,), order), sign.at)
    return built(Node("apply", (body,), "nabla" + "prime" * (order - 1)), sign.at)
