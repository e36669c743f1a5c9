"""Integrals, their differentials, and the evaluation of a function between two ends."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.latex.grammar import arrays, operators, sets
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, split, step, substituted, texts
from mdlsym.latex.grammar.names import Name, read_name
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

WHOLE_LINE = Term("neg", (built(build.INFINITY),)), built(build.INFINITY)


def integral(parser: Parser) -> Term:
    """Read an integral. With no limits, that of a density or over a vector covers everything."""
    at = parser.take().at
    lower, upper = parser.scripts()
    start, stop, name, nested = _differential(parser, at)
    declared = parser.notes.scope.variables.get(name.whole)
    space = sets.read_set(lower) if lower and not upper and lower[0].font == "bb" else None
    variable = built(build.symbol(name.whole))
    ends: tuple[Term, ...]
    if name.bold or (declared and declared.symbol.shape) or (space and space.sizes):
        if upper or (lower and (not space or space.bounds)):
            raise Refusal("an integral over a vector is read only over its whole space", at)
        written = parser.tokens[start + 1 : stop]
        variable = parser.read(written[next(k for k, t in enumerate(written) if t.at >= name.at) :])
        inner, ends = parser, WHOLE_LINE
        if space:
            variable = _within(parser, variable, space)
    else:
        ends = _interval(parser, lower, upper, space, at)
        inner = parser.binding(name.whole, *ends[:1] or WHOLE_LINE[:1], WHOLE_LINE[1])
    body = _integrand(parser, inner, slice(start, stop), name.whole, nested=nested)
    if not ends and any(part.op in ("density", "pdf") for part in body.parts()):
        ends = WHOLE_LINE
    return Term("integral" if ends else "antiderivative", (body, variable, *ends), at=at)


def _within(parser: Parser, variable: Term, space: sets.Space) -> Term:
    """Give an integral's variable the field and the shape of its space."""
    declared = parser.notes.scope.variables.get(variable.symbol)
    if declared and (declared.field == "complex") != (space.field == "complex"):
        raise Refusal(f"{variable.symbol} is declared with another field", variable.at)
    if variable.op == "unknown":
        parser.notes.unknowns[variable.symbol].indices = len(space.sizes)
        parser.notes.fields[variable.symbol] = space.field
    sizes = (*map(parser.read, space.sizes), built(build.ONE), built(build.ONE))[:2]
    return Term("sized", (variable, Term("ones", sizes)), at=variable.at)


def _integrand(parser: Parser, inner: Parser, place: slice, name: str, *, nested: bool) -> Term:
    tokens, start, stop, at = parser.tokens, place.start, place.stop, parser.peek().at
    if nested or start == parser.k:  # the differential leads, or stands in a numerator
        del tokens[place]
        empty = tokens[start - 1].text == "{" if nested else not inner.starts_factor()
        tokens[start:start] = [Token("1", "digit", at)] * empty
        body = inner.term()
        parser.k = inner.k
        if parser.k < start:
            raise Refusal("it is not clear where this integral ends; add brackets", at)
        return body
    inside = tokens[parser.k : start]
    body = inner.read(inside[:-1] if inside[-1].text == r"\cdot" else inside)
    parser.k = stop
    if parser.text == "/" or parser.starts_factor():
        ahead = parser.binding(name)
        ahead.tokens = list(tokens)
        ahead.accept("/")
        if ahead.text != r"\int" and ahead.factor().mentions(name):
            raise parser.refuse(f"{name} occurs after its differential; use \\frac")
    return body


def _interval(
    parser: Parser,
    lower: list[Token] | None,
    upper: list[Token] | None,
    space: sets.Space | None,
    at: int,
) -> tuple[Term, ...]:
    if lower and upper:
        return parser.read(split(lower, "=")[-1]), parser.read(upper)
    if not (lower or upper):
        return ()
    if lower and lower[0].text in ("(", "["):
        space = sets.read_set(lower)
    if space is None or space.field != "real":
        raise Refusal("an integral needs a lower and an upper limit", at)
    ends = {op[0]: parser.read(end) for op, end in space.bounds}
    return ends.get("g", WHOLE_LINE[0]), ends.get("l", WHOLE_LINE[1])


def _differential(parser: Parser, at: int) -> tuple[int, int, Name, bool]:
    """Find an integral's own differential: its place, its variable, and if it is in a numerator."""
    tokens, waiting = parser.tokens, 0
    groups: list[str] = []
    found = None
    for k in range(parser.k, len(tokens)):
        token = tokens[k]
        if step(token) > 0:
            numerator = token.text == "{" and tokens[k - 1].text == r"\frac"
            if numerator:
                cursor = Cursor(tokens[k:])
                top = cursor.argument()
                numerator = not has(top, "+", "-") and not operators.is_leibniz(
                    parser, top, cursor.argument()
                )
            groups.append("numerator" if numerator else "other")
        elif step(token) < 0:
            if not groups:
                break
            groups.pop()
        elif not groups and (token.text in RELATION_SIGNS or (found and token.text in "+-")):
            break
        elif token.text == r"\int" and not groups:
            if found:
                break
            waiting += 1
        elif (
            token.text == "d"
            and groups in ([], ["numerator"])
            and tokens[k - 1].text not in ("^", "_", r"\frac")
        ):
            cursor = Cursor(tokens)
            cursor.k = k + 1
            if token.font or "d" not in parser.notes.known:
                cursor.script("^")  # the dimension, as in d^n x
            name = read_name(cursor) if cursor.peek().kind != "word" else None
            if name is None or not name.whole or name.stem == "d":
                continue
            if waiting:
                waiting -= 1
                continue
            found = k, cursor.k, name, bool(groups)
            if token.font or "d" not in parser.notes.known:
                break
    if found is None:
        raise Refusal("this integral has no differential, such as dx", at)
    return found


def is_evaluation(parser: Parser, base: Term, lower: list[Token]) -> bool:
    """Tell [F]_a^b from a power of an entry, as [AB]_{ij}^2 is."""
    scalar = base.bracket == "[" and arrays.is_scalar(parser, base)
    return scalar or bool(base.bracket and has(lower, "="))


def evaluated(
    parser: Parser, body: Term, lower: list[Token] | None, upper: list[Token] | None
) -> Term:
    """Read the points after an evaluation bar or bracket."""
    at = lower[0].at if lower else body.at
    *named, point = split(lower or [], "=")
    if len(named) == 1:
        variable = parser.read(named[0])
    else:
        variable = _implied(parser, body, [*point, *(upper or [])]) if upper else body
    if not variable.symbol or len(named) > 1 or not (named or upper):
        raise Refusal("this needs the variable that it sets, as in x=0", at)
    below = Term("at", (body, variable, parser.read(point)), "+" if upper else "", at)
    if not upper:
        return below
    above = Term("at", (body, variable, parser.read(split(upper, "=")[-1])), "-", at)
    return Term("add", (above, Term("neg", (below,))), at=at, bracket="(")


def _implied(parser: Parser, body: Term, ends: list[Token]) -> Term:
    """Find the variable of [F]_a^b: that of an integral in the formula, or else the only one."""
    symbols = {part.symbol: part for part in substituted(body).parts() if part.symbol}
    integrated = {b.text for a, b in pairwise(parser.notes.tokens) if a.text == "d"}
    names = symbols.keys() & integrated or symbols.keys() - {*texts(ends)}
    return symbols[names.pop()] if len(names) == 1 else Term("add", (body, body))
