"""Read an operator with no known meaning as an unknown function of what it acts on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from mdlsym.formula.tree import Node
from mdlsym.latex.grammar.cursor import Term, built, has, outermost, split, step, texts
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.written.trees import SLOT, verbatim

if TYPE_CHECKING:
    from mdlsym.latex.written.parser import Lenient

_INFIX = r"\vee \wedge \oplus \ominus \star \circledast \bullet \oslash \cup \cap \setminus \bmod"
_BIG = (r"\bigoplus", r"\bigotimes", r"\bigcup", r"\bigcap")
_SEPARATORS = (",", ":", r"\mid", ";")


def infixed(parser: Lenient, operand: Callable[[], Term]) -> Term:
    term = operand()
    while parser.text in _INFIX.split():
        name = f"{SLOT} {parser.take().text} {SLOT}"
        term = Term("apply", (term, operand()), name, term.at)
    return term


def is_prefix(parser: Lenient) -> bool:
    """Tell a command that takes an argument or a range, and so stands for a quantity."""
    is_command = parser.text[:1] == "\\" and parser.text[1:].isalpha()
    is_sign = parser.text in (*RELATION_SIGNS, *_INFIX.split(), r"\cdot", r"\times", r"\over")
    return parser.text in _BIG or (is_command and not is_sign and _is_braced(parser))


def _is_braced(parser: Lenient) -> bool:
    return parser.peek(1).text == "{" and not parser.peek(1).gap and not step(parser.peek())


def collection(parser: Lenient) -> Term | None:
    """Read a tuple or a set, or a dot that holds the place of an argument."""
    first = parser.peek()
    if texts(parser.tokens) == [r"\cdot"]:
        return built(Node("apply", value=parser.take().text + SLOT), first.at)
    marks = {"(": (",",), r"\{": _SEPARATORS}.get(first.text)
    if not marks or not has(inside := parser.inside(), *marks):
        return None
    if has(inside, r"\row") or (first.text == "(" and has(inside, *RELATION_SIGNS)):
        return None
    parser.k = parser.closing() + 1
    return _function(parser, first, inside, parser.tokens[parser.k - 1].text)


def fenced(parser: Lenient) -> Term | None:
    """Read brackets or bars of the author's own, such as those of a norm in a named space."""
    first, rest = parser.peek(), texts(parser.tokens[parser.k + 1 :])
    if first.text == r"\|" and first.text in rest:
        end = parser.k + 1 + rest.index(first.text)
    elif step(first) > 0 and first.text != "{" and not first.text.startswith(r"\begin"):
        end = parser.closing()
    else:
        return None
    inside, closing = parser.tokens[parser.k + 1 : end], parser.tokens[end].text
    if not all(split(inside, *_SEPARATORS)):
        return None
    parser.k = end + 1
    lower, upper = parser.scripts()
    if closing == r"\|" and lower and _is_a_weight(lower):
        vector, weight = parser.tree(inside), parser.tree(lower)
        form = Node("mul", (Node("adjoint", (vector,), "norm"), weight, vector))
        return parser.raised(built(Node("sqrt", (form,)), first.at), upper)
    label = f"_{{{verbatim(lower)}}}" if lower else ""
    return parser.raised(_function(parser, first, inside, closing + label), upper)


def _is_a_weight(lower: list[Token]) -> bool:
    """Tell the matrix of a weighted norm from the name of a space."""
    base, *_ = split(lower, "^")
    name = lone_name(base)
    is_capital = name is not None and name.stem[0].isupper()
    return is_capital and (lower[0].font == "bold" or texts(lower[-3:-1]) == ["-", "1"])


def _function(parser: Lenient, first: Token, inside: list[Token], closing: str) -> Term:
    marks = [token.text for _, token in outermost(inside) if token.text in _SEPARATORS]
    slots = "".join(f"{SLOT} {mark} " for mark in marks) if set(marks) - {","} else ""
    args = tuple(map(parser.statement, split(inside, *_SEPARATORS)))
    return built(Node("apply", args, f"{first.text} {slots}{SLOT} {closing}"), first.at)
