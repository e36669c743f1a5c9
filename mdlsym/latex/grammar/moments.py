"""The notation of probability: moments, probabilities, laws and the Gaussian density."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym import catalogue
from mdlsym.formula import build
from mdlsym.latex.grammar import calls, operators
from mdlsym.latex.grammar.cursor import Term, built, has, is_relation, multiplied, split
from mdlsym.latex.grammar.names import Name, lone_name
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, LAWS, MOMENT_WORDS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser


def is_moment(token: Token) -> bool:
    return (token.text, token.font) == ("E", "bb") or FUNCTION_WORDS.get(token.text) in MOMENT_WORDS


def moment(parser: Parser, op: str, name: Name) -> Term:
    """Read an expectation, variance, covariance or probability."""
    label, at = spelled(name.lower) if name.lower else None, name.at
    if label:
        variables = parser.notes.scope.variables
        random = {key for key, variable in variables.items() if variable.law}
        if random and random == set(label.split(",")):
            label = None
        else:
            parser.notes.missing.append(f"it is not known what the subscript {label} averages over")
    if parser.text not in calls.OPEN:
        args = _unbracketed(parser, op, name.stem.removesuffix("bb"))
        return parser.raised(Term(op, args, label, at), name.upper)
    rounded, inside = parser.text == "(", parser.enclosed()
    given = [k for k, token in enumerate(inside) if token.text in ("|", r"\mid") and not token.side]
    condition: list[Token] = []
    if has(inside, r"\mid") or len(given) % 2:
        cut = next((k for k in given if inside[k].text == r"\mid"), given[-1])
        inside, condition = inside[:cut], inside[cut + 1 :]
    if op == "probability":
        return parser.raised(_probability(parser, inside, condition, at), name.upper)
    if condition:
        raise Refusal("a conditional moment cannot be read", condition[0].at)
    args = tuple(map(parser.read, split(inside, ",")))
    if op == "expectation":
        args = (_averaged(parser, args[0], rounded=rounded), *args[1:])
    if op == "covariance" and len(args) == 1:
        op = "variance"
    if len(args) != 1 + (op == "covariance"):
        raise Refusal(f"{name.stem} has the wrong number of arguments", at)
    term = Term("variance" if op == "deviation" else op, args, label, at)
    return parser.raised(Term("sqrt", (term,)) if op == "deviation" else term, name.upper)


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
        parser.notes.doubts.append("a power is read as outside an expectation, but may be inside")
    return body


def _probability(parser: Parser, inside: list[Token], condition: list[Token], at: int) -> Term:
    event = parser.read_relation(inside)
    if not is_relation(event):
        raise Refusal("a probability needs an event, such as x > 0", at)
    if not condition:
        return Term("probability", (event,), at=at)
    if hypothesis := lone_name(condition):
        parser.notes.missing.append(f"the hypothesis {hypothesis.whole} is not defined")
        return Term("probability", (event,), hypothesis.whole, at)
    given = parser.read_relation(condition)
    both = Term("probability", (Term("and", (event, given)),), at=at)
    return Term("div", (both, Term("probability", (given,), at=at)), at=at)


def barred(parser: Parser, body: Term, at: int) -> Term:
    """Read a bar over an expression as a conjugate; over a real random one it may be a mean."""
    used = [v for name, v in parser.notes.scope.variables.items() if body.mentions(name)]
    if any(v.law for v in used) and all(v.field != "complex" for v in used):
        parser.notes.doubts.append("a bar is read as a conjugate, but may be a mean")
    return Term("conj", (body,), at=at)


def similar(parser: Parser, left: Term, at: int) -> Term:
    """Read what follows a tilde: a law, or an asymptotic equivalent if a limit is stated."""
    if parser.notes.limit is None:
        return Term("follows", (left, law(parser)), at=at)
    ratio = Term("div", (left, parser.expression()), at=at)
    limit = replace(operators.order(parser, ratio, at), op="limit")
    return Term("eq", (limit, built(build.ONE)), at=at)


def law(parser: Parser) -> Term:
    at, head = parser.peek().at, ""
    while parser.peek().kind in ("letter", "word"):
        head += parser.take().text
    lower, _ = parser.scripts()
    family = LAWS.get(f"{head}_{spelled(lower or [])}") or LAWS.get(head)
    if family is None:
        laws = "N, CN, W, CW, Gamma, GGD, CGGD, t, U, chi^2"
        raise Refusal(f"after \\sim comes a law ({laws}), or an equivalent with its limit", at)
    args = calls.arguments(parser) if parser.text in calls.OPEN else (parser.read(lower or []),)
    two = built(build.TWO)
    if family == "chi2" and len(args) == 1:
        family, args = "Gamma", (Term("div", (args[0], two)), two)
    elif family == "Exp":
        if len(args) != 1 or args[0].value != build.ONE:
            raise Refusal("Exp may take a rate or a mean; write Gamma(1, mean)", at)
        family, args = "Gamma", args * 2
    if len(args) not in catalogue.LAWS[family].arities:
        raise Refusal(f"the law {head} has the wrong number of parameters", at)
    return Term("law", args, family, at)


def density(parser: Parser, name: Name) -> Term | None:
    """Read N(x | mean, covariance), or the same with a semicolon."""
    point, *given = split(parser.inside(), "|", r"\mid", ";")
    parameters = split(given[0], ",") if len(given) == 1 else []
    spread = lone_name(parameters[-1]) if parameters else None
    deviation = spread and spread.stem in ("sigma", "s")  # it may be a variance or its root
    if len(parameters) != 2 or name.lower or deviation:
        return None
    parser.enclosed()
    args = tuple(map(parser.read, (point, *parameters)))
    return parser.raised(Term("density", args, at=name.at), name.upper)
