"""The sets that a symbol may be declared to lie in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from dataclasses import field as default
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.scope import Field
from mdlsym.formula.tree import Node, Op
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, joined, split, texts
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled, tokenize

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

_FIELDS: dict[str, Field] = {"Z": "integer", "N": "integer", "R": "real", "C": "complex"}
_FIELDS |= {"Re": "real", "S": "real", "H": "complex"}
_SIGNS: dict[str, Op] = {"+": "gt", "++": "gt", ">0": "gt", "-": "lt", "<0": "lt", "leq0": "le"}
_SIGNS |= {"geq0": "ge", "*": "ne", "0": "ge", "0+": "ge", "+0": "ge"}
_CONES = {"": "hermitian", "+": "positive semidefinite", "++": "positive definite"}


@dataclass
class Space:
    """A set: its field, the sizes of its members, and the bounds that each obeys."""

    field: Field = "real"
    sizes: list[list[Token]] = default(default_factory=list)
    bounds: list[tuple[Op, list[Token]]] = default(default_factory=list)
    members: list[list[Token]] = default(default_factory=list)
    properties: frozenset[str] = frozenset()


def read_set(tokens: list[Token]) -> Space:
    """Read R, C^{m x n}, Z_+, [0, 1), {1, ..., n}, S^n_{++} and the like."""
    whole, *removed = split(tokens, r"\setminus", r"\backslash")
    first = tokens[0].text
    if first == "[" and whole[-1].text == "]" and len(split(whole[1:-1], ",", ":")) == 1:
        space = Space("integer", bounds=[("ge", tokenize("1")), ("le", whole[1:-1])])
    elif first in ("(", "[", "]"):
        return _interval(tokens)
    elif first in (r"\{", "{"):
        cursor = Cursor(whole)
        space = _listed(cursor.enclosed(), tokens[0].at)
        space.sizes = split(power, r"\times") if (power := cursor.script("^")) else []
        if cursor.text or len(space.sizes) > 2:
            raise Refusal("nothing can follow a listed set but its size", tokens[0].at)
    else:
        space = _named(whole or tokens)
    for part in removed:
        if not part or part[0].text not in (r"\{", "{"):
            raise Refusal("only listed points can be taken out of a set", tokens[0].at)
        space.bounds += [("ne", point) for point in split(part[1:-1], ",")]
    return space


def as_membership(tokens: list[Token]) -> list[Token]:
    """Rewrite k = 1, ..., n as membership of a set."""
    head, *rest = split(tokens, "=")
    if len(rest) != 1 or not has(rest[0], r"\ldots") or not has(rest[0], ","):
        return tokens
    marks = [Token(mark, "mark", tokens[0].at) for mark in (r"\in", r"\{", r"\}")]
    return [*head, *marks[:2], *rest[0], marks[2]]


def indicator(parser: Parser, tokens: list[Token]) -> Node | None:
    """Return the vector of zeros and ones that stands for a declared set of indices."""
    name = lone_name(split(tokens, r"\setminus", r"\backslash")[0])
    scope = parser.notes.scope
    if name is None or name.whole not in scope.subsets:
        return None
    rule = scope.definitions.get(name.whole)
    return rule.args[1] if rule else scope.variables[name.whole].symbol


def membership(parser: Parser, member: Term, tokens: list[Token]) -> Term:
    """State as relations that a scalar lies in a set."""
    at, tests = tokens[0].at, list[Term]()
    if vector := indicator(parser, tokens):
        flag = Term("index", (built(vector), member), ("entry", [None]), at)
        tests.append(Term("eq", (flag, built(build.ONE)), at=at))
        tokens = [*tokenize("R"), *tokens[len(split(tokens, r"\setminus", r"\backslash")[0]) :]]
    space = read_set(tokens)
    if space.sizes or space.field == "complex":
        raise Refusal("only membership of a set of real numbers can be checked", at)
    tests += [Term(op, (member, parser.read(end)), at=at) for op, end in space.bounds]
    if space.members:
        equal = [Term("eq", (member, parser.read(value)), at=at) for value in space.members]
        tests.append(joined("or", equal))
    elif space.field == "integer":
        tests.append(Term("eq", (Term("floor", (member,)), member), at=at))
    return joined("and", tests or [Term("eq", (Term("im", (member,)), built(build.ZERO)), at=at)])


def _interval(tokens: list[Token]) -> Space:
    interval, *power = split(tokens, "^") if tokens[0].text != "]" else [tokens]
    sizes = split(Cursor(power[0]).argument(), r"\times") if power and power[0] else []
    tokens, ends = interval, split(interval[1:-1], ",")
    if len(ends) != 2 or tokens[-1].text not in (")", "]", "["):
        raise Refusal("an interval has two ends, as in [0, 1)", tokens[0].at)
    low: Op = "ge" if tokens[0].text == "[" else "gt"
    return Space(
        sizes=sizes[:2],
        bounds=[(low, ends[0]), ("le" if tokens[-1].text == "]" else "lt", ends[1])],
    )


def _listed(inside: list[Token], at: int) -> Space:
    members = split(inside, ",")
    words = ["".join(texts(member)) for member in members]
    if r"\ldots" not in words:
        whole = all(re.fullmatch(r"[-+]?\d+", word) for word in words)
        return Space("integer" if whole else "real", members=members)
    dots = words.index(r"\ldots")
    start = [int(word) for word in words[:dots] if re.fullmatch(r"-?\d{1,9}", word)]
    if not dots or (dots > 1 and (len(start) < dots or start[-1] - start[0] != dots - 1)):
        raise Refusal("a list with dots must count up in steps of one", at)
    space = Space("integer", bounds=[("ge", members[0]), ("le", members[-1])])
    del space.bounds[1 + (dots < len(words) - 1) :]
    return space


def _named(tokens: list[Token]) -> Space:
    cursor = Cursor(tokens)
    letter = cursor.take()
    lower, upper = cursor.scripts()
    sign = spelled(lower or []) + spelled(cursor.rest())
    if upper and spelled(upper) in _SIGNS:
        sign, upper = sign + spelled(upper), None
    if letter.text not in _FIELDS or (sign and sign not in _SIGNS):
        known = "Z, N, R, C, R^n, C^{m x n}, R_+, an interval or a list"
        known += "; declare another as `S subset {1, ..., n}`"
        raise Refusal(f"this set is not known; the sets are {known}", letter.at)
    space = Space(_FIELDS[letter.text], split(upper, r"\times", ",") if upper else [])
    if len(space.sizes) > 2:
        raise Refusal("an array has at most two sizes", letter.at)
    if letter.text in "SH":
        if len(space.sizes) != 1 or sign not in _CONES:
            raise Refusal("symmetric matrices are written S^n, S^n_+ or S^n_{++}", letter.at)
        space.sizes, space.properties = space.sizes * 2, frozenset({_CONES[sign]})
    elif letter.text == "N" and _SIGNS.get(sign) != "ge":
        space.bounds.append(("ge", tokenize("1")))
    elif sign:
        if space.field == "complex" and sign != "*":
            raise Refusal("state a half-plane with Re or Im", letter.at)
        space.bounds.append((_SIGNS[sign], tokenize("0")))
    return space
