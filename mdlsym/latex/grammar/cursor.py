"""Terms as they were parsed, before shapes are known, and a position in a list of tokens."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from mdlsym.formula.spelling import ACCENTS
from mdlsym.formula.tree import BINDERS, OPTIMA, Node, free_names
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

MAX_HEIGHT = 100

OPENING = frozenset({"(", "[", "{", r"\{", r"\langle", r"\lfloor", r"\lceil"})
CLOSING = frozenset({")", "]", "}", r"\}", r"\rangle", r"\rfloor", r"\rceil"})


@dataclass(eq=False, slots=True)
class Term:
    """An operation of the formula tree, or one whose meaning waits for the shapes.

    The leaves are ``built``, whose value is a finished node, and ``unknown``, an undeclared name.
    A ``defined`` term holds its meaning and then its arguments, and its value is its name.
    """

    op: str
    args: tuple[Term, ...] = ()
    value: Any = None
    at: int = 0
    bracket: str = ""
    height: int = field(init=False)

    def __post_init__(self) -> None:
        self.height = 1 + max((arg.height for arg in self.args), default=0)
        if self.height > MAX_HEIGHT:
            raise Refusal(f"operations may be nested at most {MAX_HEIGHT} deep", self.at)

    @property
    def symbol(self) -> str:
        """The name, if this is a lone symbol."""
        if self.op == "built" and self.value.op == "symbol":
            return str(self.value.name)
        return self.value if self.op == "unknown" else ""

    @property
    def is_number(self) -> bool:
        return self.op == "built" and self.value.op == "number"

    def parts(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            term = pending.pop()
            yield term
            pending.extend(reversed(term.args))

    def mentions(self, name: str) -> bool:
        """Tell whether a symbol occurs free."""
        if self.op in ("built", "unknown"):
            return bool(
                name == self.value if self.op == "unknown" else name in free_names(self.value)
            )
        if self.op in BINDERS and self.args[1].symbol == name:
            return self.op not in OPTIMA and any(arg.mentions(name) for arg in self.args[2:])
        if self.op == "call" and name in free_names(self.value.args[1]) - free_names(
            self.value.args[0]
        ):
            return True
        return any(arg.mentions(name) for arg in self.args)


def substituted(term: Term) -> Term:
    """Put each defined name's meaning in its place."""
    if term.op == "defined":
        return replace(substituted(term.args[0]), bracket=term.bracket)
    args = tuple(map(substituted, term.args))
    return term if args == term.args else replace(term, args=args)


def built(node: Node, at: int = 0) -> Term:
    return Term("built", value=node, at=at)


def multiplied(factors: list[Term], at: int) -> Term:
    return Term("mul", tuple(factors), at=at) if len(factors) > 1 else factors[0]


def joined(op: str, parts: list[Term]) -> Term:
    flat = tuple(step for part in parts for step in (part.args if part.op == op else [part]))
    return Term(op, flat, at=parts[0].at) if len(flat) > 1 else flat[0]


def is_relation(term: Term) -> bool:
    return term.op in ("and", "or", "iff", "eq_const", *RELATION_SIGNS.values())


def step(token: Token) -> int:
    """Return the change in bracket depth at a token."""
    if token.text in OPENING or token.text.startswith(r"\begin{"):
        return 1
    return -(token.text in CLOSING or token.text.startswith(r"\end{"))


def outermost(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """Yield the tokens outside all brackets, with their places."""
    depth = 0
    for k, token in enumerate(tokens):
        change = step(token)
        depth += change
        if not depth and not change:
            yield k, token


def split(tokens: list[Token], *marks: str) -> list[list[Token]]:
    """Cut at these marks where they stand outside all brackets."""
    cuts = [-1, *(k for k, token in outermost(tokens) if token.text in marks), len(tokens)]
    return [tokens[a + 1 : b] for a, b in pairwise(cuts)]


def has(tokens: list[Token], *marks: str) -> bool:
    return any(token.text in marks for _, token in outermost(tokens))


def texts(tokens: list[Token]) -> list[str]:
    return [token.text for token in tokens]


class Cursor:
    """A position in a list of tokens."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.k = 0

    def peek(self, ahead: int = 0) -> Token:
        if self.k + ahead < len(self.tokens):
            return self.tokens[self.k + ahead]
        return Token("", "mark", self.tokens[-1].at + 1 if self.tokens else 0)

    @property
    def text(self) -> str:
        return self.tokens[self.k].text if self.k < len(self.tokens) else ""

    def take(self) -> Token:
        if not self.text:
            raise self.refuse("something is missing")
        self.k += 1
        return self.tokens[self.k - 1]

    def accept(self, *marks: str) -> str:
        text = self.text
        if text not in marks:
            return ""
        self.k += 1
        return text

    def rest(self) -> list[Token]:
        rest, self.k = self.tokens[self.k :], len(self.tokens)
        return rest

    def refuse(self, reason: str) -> Refusal:
        return Refusal(reason, self.peek().at)

    def closing(self) -> int:
        """Find the bracket that closes the one at the cursor."""
        depth = 0
        for k in range(self.k, len(self.tokens)):
            depth += step(self.tokens[k])
            if not depth:
                return k
        raise self.refuse("this bracket is never closed")

    def enclosed(self) -> list[Token]:
        """Take a bracket and return what it holds."""
        start, end = self.k, self.closing()
        first, last = self.text, self.tokens[end].text
        wanted = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}.get(first)
        if last != (wanted or first.replace(r"\begin", r"\end").replace(r"\l", r"\r")):
            raise Refusal(f"`{last}` does not match the opening `{first}`", self.tokens[end].at)
        self.k = end + 1
        return self.tokens[start + 1 : end]

    def inside(self) -> list[Token]:
        """Return what the bracket at the cursor holds, without taking it."""
        return self.tokens[self.k + 1 : self.closing()]

    def argument(self) -> list[Token]:
        """Take a braced group or one token, as TeX does."""
        return self.enclosed() if self.text == "{" else [self.take()]

    def command(self) -> list[Token]:
        r"""Take an argument, or a command such as \frac with its own."""
        start, text = self.k, self.text
        count = 2 if text in (r"\frac", r"\binom") else text == r"\sqrt" or text[1:] in ACCENTS
        if not count:
            return self.argument()
        for _ in range(1 + count):
            self.argument()
        return self.tokens[start : self.k]

    def script(self, mark: str) -> list[Token] | None:
        """Take a subscript or superscript if one follows."""
        if not self.accept(mark):
            return None
        tokens = self.command()
        while tokens and tokens[0].text == "{" and Cursor(tokens).closing() == len(tokens) - 1:
            tokens = tokens[1:-1]
        return tokens or None

    def scripts(self) -> tuple[list[Token] | None, list[Token] | None]:
        """Take a subscript and a superscript in either order; primes count as a superscript."""
        lower = self.script("_")
        primes = []
        while self.text == "'":
            primes.append(self.take())
        upper = primes or self.script("^")
        if upper and all(token.text == r"\prime" for token in upper):
            upper = [Token("'", "mark", token.at) for token in upper]
        return self.script("_") if lower is None else lower, upper
