"""Minima and maxima over a variable, with their constraints."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.tree import free_names
from mdlsym.latex.families.members import COUNTERS
from mdlsym.latex.grammar import sets
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, is_relation, split
from mdlsym.latex.grammar.names import lone_name, names_in, read_name, spellings
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, OPTIMA, RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser


def is_optimum(parser: Parser) -> bool:
    ahead = parser.text == "arg"
    return parser.peek(ahead).text in OPTIMA and parser.peek(ahead + 1).text == "_"


def optimum(parser: Parser) -> Term:
    r"""Read \min_x f, \arg\max_{x \in S : g(x) = 0} f and the like."""
    at, where = parser.peek().at, bool(parser.accept("arg"))
    op = OPTIMA[parser.take().text]
    op = "arg" + op[:3] if where and op[:3] != "arg" else op
    lower = parser.script("_") or []
    if lower and lower[0].text == r"\substack":
        lower = [replace(t, text=":") if t.text == "\\\\" else t for t in lower[2:-1]]
    parts = [part for part in split(sets.as_membership(lower), ",", ":", r"\mid") if part]
    count = next((k for k, part in enumerate(parts) if not lone_name(part)), len(parts))
    listed, conditions = parts[:count], parts[count:]
    if conditions and (not listed or (has(conditions[0], r"\in") and not has(lower, ":"))):
        listed.append(_subject(parser, conditions[0]))
    if not listed or (len(listed) > 1 and op.startswith("arg")):
        raise Refusal("this needs one variable as its subscript", at)
    inner = parser
    for tokens in listed:
        inner = _bound(inner, tokens, conditions)
    variables = [inner.read(tokens) for tokens in listed]
    if not all(variable.symbol for variable in variables):
        raise Refusal("an optimum is taken over a symbol that has no definition", at)
    tests = [test for part in conditions for test in _tests(inner, part, variables)]
    body = _reach(inner, [variable.symbol for variable in variables], op)
    parser.k = inner.k
    for variable in reversed(variables):
        whole = variable.symbol in inner.bound.keys() - parser.bound.keys()
        term = Term(op, (body, variable, *tests), "whole" if whole else None, at)
        body, tests = term, []
    return body


def of_list(op: str, row: Term) -> Term:
    """Read the least or greatest of a list with dots."""
    body, index, low, high = row.args
    ends = Term("ge", (index, low)), Term("le", (index, high))
    return Term(OPTIMA[op], (body, index, *ends), "whole", row.at)


def _subject(parser: Parser, condition: list[Token]) -> list[Token]:
    """Find the variable in a subscript that is only a constraint."""
    sides = split(condition, *RELATION_SIGNS, r"\in")
    if len(sides) == 3 or (lone_name(sides[0]) and has(condition, r"\in")):
        return sides[len(sides) == 3]
    body = split(parser.tokens[parser.k :], *RELATION_SIGNS)[0]
    names = [
        n for n in names_in(condition) if n.stem not in FUNCTION_WORDS.keys() - {"beta", "gamma"}
    ]
    names = [name for name in names if name.full in spellings(body) - {"T", "H"}]
    own = {token.at for token in (*condition, *body)}
    outside = spellings([token for token in parser.notes.tokens if token.at not in own])
    names = [name for name in names if name.full not in outside] or names
    if not names:
        raise Refusal("name the variable of this optimum, as in x : x > 0", condition[0].at)
    if len({name.full for name in names}) > 1 and not lone_name(sides[0]):
        reason = "it is not clear which symbol varies; name it, as in x : x > 0"
        names = names[::-1] if parser.ambiguous(reason, condition[0].at) else names
    start = next(k for k, token in enumerate(condition) if token.at == names[0].at)
    cursor = Cursor(condition[start:])
    read_name(cursor)
    return split(cursor.tokens[: cursor.k], "^")[0]


def _bound(parser: Parser, tokens: list[Token], conditions: list[list[Token]]) -> Parser:
    """Bind an index. Any other variable keeps its declaration, or is guessed."""
    name = lone_name(tokens)
    if name is None:
        raise Refusal("an optimum is taken over one symbol", tokens[0].at if tokens else 0)
    body = parser.tokens[parser.k :]
    scripts = (spellings(other.lower) for other in names_in(body) if other.lower)
    if name.whole not in set[str]().union(*scripts) or name.whole not in COUNTERS:
        return parser
    ends: tuple[Term, ...] = ()
    for condition in conditions[:1]:
        sides = split(condition, r"\leq")
        if len(sides) == 3:
            ends = parser.read(sides[0]), parser.read(sides[2])
        elif len(sides := split(condition, r"\in")) == 2 and not sets.indicator(parser, sides[1]):
            bounds = dict(sets.read_set(sides[1]).bounds)
            ends = tuple(
                parser.read(bounds[op]) for op in ("ge", "le") if {"ge", "le"} <= {*bounds}
            )
    return parser.binding(name.whole, *ends)


def _tests(parser: Parser, condition: list[Token], variables: list[Term]) -> list[Term]:
    """Read a constraint. A set gives its variable a field and a shape too."""
    sides = split(condition, r"\in")
    if len(sides) != 2 or not sides[1]:
        test = parser.read_relation(condition)
        if not is_relation(test):
            raise Refusal("a constraint is a relation, such as x > 0", condition[0].at)
        return list(test.args) if test.op == "and" else [test]
    if sets.indicator(parser, sides[1]):
        return [parser.read_relation(condition)]
    member, space = parser.read(sides[0]), sets.read_set(sides[1])
    sizes = [parser.read(size) for size in space.sizes]
    if space.properties or (sizes and (space.bounds or space.field == "integer")):
        raise Refusal("declare this set for the variable, or state it as constraints", member.at)
    tests = [Term(op, (member, parser.read(end))) for op, end in space.bounds]
    if space.members:
        tests.append(Term("or", tuple(Term("eq", (member, parser.read(m))) for m in space.members)))
    names = [variable.symbol for variable in variables]
    for variable in variables[: names.index(member.symbol) + 1 if member.symbol in names else 0]:
        if variable.op == "unknown":
            parser.notes.unknowns[variable.symbol].indices = len(sizes)
            parser.notes.fields[variable.symbol] = space.field
        filled = Term("ones", (*sizes, built(build.ONE), built(build.ONE))[:2])
        tests.append(Term("within", (variable, filled), space.field, member.at))
    return tests


def _reach(parser: Parser, names: list[str], op: str) -> Term:
    """Read on to the last term that has the variable. An argmin takes all that follows."""
    rules = parser.notes.scope.definitions
    moving = {*names, *(key for key, rule in rules.items() if free_names(rule) & {*names})}
    at, terms = parser.peek().at, [parser.signed()]
    while parser.text in ("+", "-") and parser.peek(1).text != r"\ldots":
        rest = split(parser.tokens[parser.k :], *RELATION_SIGNS, *OPTIMA, "arg")[0]
        if len(rest) < 2 or not (op.startswith("arg") or moving & spellings(rest)):
            break
        terms.append(parser.signed())
    return Term("add", tuple(terms), at=at) if len(terms) > 1 else terms[0]
