"""The notation of probability: moments, probabilities and what they are conditioned on."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.latex.grammar import calls, indexing, laws, operators
from mdlsym.latex.grammar.cursor import (
    Term,
    built,
    has,
    is_relation,
    joined,
    multiplied,
    outermost,
    split,
    texts,
)
from mdlsym.latex.grammar.names import Name, lone_name
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, MOMENT_WORDS, RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser


def is_moment(token: Token) -> bool:
    return (token.text, token.font) == ("E", "bb") or FUNCTION_WORDS.get(token.text) in MOMENT_WORDS


def moment(parser: Parser, op: str, name: Name) -> Term:
    """Read an expectation, variance, covariance or probability."""
    at = name.at
    label, over, given = _subscript(parser, name.lower or [])
    if parser.text not in calls.OPEN:
        args = _unbracketed(parser, op, name.stem.removesuffix("bb"))
    else:
        rounded = parser.text == "("
        inside, condition = at_bar(parser, parser.enclosed())
        if op == "probability":
            return parser.raised(_probability(parser, inside, condition, at), name.upper)
        args = tuple(map(parser.read, split(inside, ",")))
        given += conditions(parser, condition)
        if op == "expectation":
            args = (_averaged(parser, args[0], rounded=rounded), *args[1:])
    if op == "covariance" and len(args) == 1:
        op = "variance"
    if len(args) != 1 + (op == "covariance"):
        raise Refusal(f"{name.stem} has the wrong number of arguments", at)
    if given or over:
        args = tuple(Term("given", (arg, *given), over, at) for arg in args)
    term = Term("variance" if op == "deviation" else op, args, label, at)
    return parser.raised(Term("sqrt", (term,)) if op == "deviation" else term, name.upper)


def _subscript(parser: Parser, lower: list[Token]) -> tuple[str | None, list[str], list[Term]]:
    """Read E_x or E_{x|y}: a label that is not understood, or what is averaged and what given."""
    if not lower:
        return None, [], []
    averaged, condition = at_bar(parser, lower)
    names = [name.whole if (name := lone_name(part)) else "" for part in split(averaged, ",")]
    variables = parser.notes.scope.variables
    if all(name in variables and variables[name].law for name in names):
        return None, names, conditions(parser, condition)
    label = spelled(lower)
    parser.notes.missing.append(f"it is not known what the subscript {label} averages over")
    return label, [], []


def at_bar(parser: Parser, inside: list[Token]) -> tuple[list[Token], list[Token]]:
    """Cut at the bar that conditions, which is the one that pairs with no other."""
    bars = [k for k, token in outermost(inside) if token.text in ("|", r"\mid") and not token.side]
    cuts = [k for k in bars if inside[k].text == r"\mid"]
    if not cuts and len(bars) % 2:
        followed = [k for k in bars[::2] if texts(inside[k + 1 : k + 2]) == ["|"]]
        related = [k for k in bars[::2] if not has(inside[k:], *RELATION_SIGNS) or k == bars[0]]
        cuts = followed or (related if has(inside, *RELATION_SIGNS) else bars[::2])[-1:]
    if cuts and not inside[cuts[0] + 1 :]:
        raise Refusal("a condition is missing after this bar", inside[cuts[0]].at)
    return (inside[: cuts[0]], inside[cuts[0] + 1 :]) if cuts else (inside, [])


def conditions(parser: Parser, tokens: list[Token]) -> list[Term]:
    """Read a list of quantities and events. A family's letter stands for all its members."""
    found: list[Term] = []
    for part in split(tokens, ",", ";") if tokens else ():
        indexing.take_whole(parser, part)
        term = parser.read_relation(part)
        found += term.args if term.op == "and" else [term]
    return found


def _unbracketed(parser: Parser, op: str, word: str) -> tuple[Term, ...]:
    """An expectation with no brackets takes the whole product, up to the next moment."""
    factors = list(calls.operand(parser, op, word, scripted=False))
    count = len(factors)
    unclear = f"it is not clear where the argument of {word} ends; add brackets"
    while (dotted := parser.text == r"\cdot") or parser.starts_factor():
        if parser.peek(dotted).text == "E" or is_moment(parser.peek(dotted)):
            break
        unsure = dotted or op != "expectation" or count > 1
        if unsure and not parser.ambiguous(unclear, parser.peek().at):
            break
        parser.k += dotted
        factors.append(parser.factor())
    if len(factors) == count:
        return tuple(factors)
    if parser.text == "/" and parser.ambiguous(unclear, parser.peek().at):
        parser.take()
        factors.append(Term("div", (built(build.ONE), parser.divisor(factors))))
    return (multiplied(factors, factors[0].at),)


def _averaged(parser: Parser, body: Term, *, rounded: bool) -> Term:
    """In E(x - m)^2 the bracket belongs to the power, and some authors write E[x - m]^2 too."""
    summed = body.op in ("add", "sum", "integral")
    if rounded and summed and parser.text in ("^", "("):
        reason = "it is not clear where the expectation ends; write E[...]"
        if parser.ambiguous(reason, parser.peek().at):
            return body
        factors = [parser.raised(body, parser.script("^"))]
        while parser.text == "(":
            factors.append(parser.factor())
        return multiplied(factors, body.at)
    if parser.text == "^" and (summed or (rounded and body.op in ("mul", "div"))):
        parser.notes.caveats.append("a power is read as outside an expectation, but may be inside")
    return body


def _probability(parser: Parser, inside: list[Token], condition: list[Token], at: int) -> Term:
    event = parser.read_relation(inside)
    if not is_relation(event):
        raise Refusal("a probability needs an event, such as x > 0", at)
    if not condition:
        return Term("probability", (event,), at=at)
    hypothesis = lone_name(condition)
    if hypothesis and hypothesis.stem not in parser.notes.known and hypothesis.stem[0] == "H":
        parser.notes.missing.append(f"the hypothesis {hypothesis.whole} is not defined")
        return Term("probability", (event,), hypothesis.whole, at)
    given = conditions(parser, condition)
    if any(part.op not in ("lt", "le", "gt", "ge", "or") for part in given):
        return Term("probability", (Term("given", (event, *given), at=at),), at=at)
    both = Term("probability", (joined("and", [event, *given]),), at=at)
    return Term("div", (both, Term("probability", (joined("and", given),), at=at)), at=at)


def barred(parser: Parser, body: Term, at: int) -> Term:
    """Read a bar over an expression as a conjugate; over a real random one it may be a mean."""
    used = [v for name, v in parser.notes.scope.variables.items() if body.mentions(name)]
    if any(v.law for v in used) and all(v.field != "complex" for v in used):
        parser.notes.caveats.append("a bar is read as a conjugate, but may be a mean")
    return Term("conj", (body,), at=at)


def similar(parser: Parser, left: Term, at: int) -> Term:
    """Read what follows a tilde: a law, or an asymptotic equivalent if a limit is stated."""
    if parser.notes.limit is None:
        return Term("follows", (left, laws.law(parser)), at=at)
    ratio = Term("div", (left, parser.expression()), at=at)
    limit = replace(operators.order(parser, ratio, at), op="limit")
    return Term("eq", (limit, built(build.ONE)), at=at)
