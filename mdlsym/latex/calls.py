"""Functions and their arguments: named ones, standard letters, moments and laws."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.functions import FUNCTIONS
from mdlsym.latex import operators
from mdlsym.latex.cursor import Term, built, has, is_relation, multiplied, split, texts
from mdlsym.latex.names import Name, lone_name
from mdlsym.latex.tokens import SPACED, Refusal, Token, spelled
from mdlsym.latex.vocabulary import FUNCTION_WORDS, INVERSES, LAWS, MOMENT_WORDS, RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.parser import Parser

_OPEN = ("(", "[", r"\{")
_WAVES = ("sin", "cos", "tan", "cot", "sinh", "cosh", "tanh")
_LETTERS = {
    ("Gamma", 1): "gamma",
    ("Gamma", 2): "uppergamma",
    ("gamma", 2): "lowergamma",
    ("psi", 1): "digamma",
    ("Psi", 1): "digamma",
    ("B", 2): "beta",
    ("zeta", 1): "zeta",
    ("zeta", 2): "hurwitz",
    ("Q", 1): "Q",
    ("Qcal", 1): "Q",
    ("Phi", 1): "Phi",
    ("W", 1): "lambertw",
}
_ORDERED = {
    "J": "besselj",
    "Y": "bessely",
    "I": "besseli",
    "K": "besselk",
    "E": "expint",
    "psi": "polygamma",
    "W": "lambertw",
}
_PARAMETERS = {"N": (2,), "CN": (2, 3), "W": (2, 3), "CW": (2, 3), "Gamma": (2,), "CGGD": (2,)}


def arguments(parser: Parser) -> tuple[Term, ...]:
    return tuple(map(parser.read, split(parser.enclosed(), ",", ";")))


def function(parser: Parser) -> Term:
    """Read a function that is named by a word, such as sin or tr."""
    word = parser.take()
    op, at = FUNCTION_WORDS[word.text], word.at
    lower, upper = parser.scripts()
    if op in MOMENT_WORDS:
        return moment(parser, op, Name(word.text, "", at, lower, upper))
    if lower and op not in ("log", "polylog"):
        raise Refusal(f"a subscript on {word.text} cannot be read", at)
    if upper and texts(upper) == ["-", "1"]:
        if op not in INVERSES:
            raise Refusal(f"{word.text}^{{-1}} may be an inverse or a reciprocal", at)
        op, upper = INVERSES[op], None
    args = _operand(parser, op, word.text, scripted=upper is not None)
    if lower and op == "polylog":
        args = (parser.read(lower), *args)
    term = _applied(op, args, at)
    if lower and op == "log":
        term = Term("div", (term, Term("log", (parser.read(lower),))), at=at)
    return scripted(parser, term, upper)


def _applied(op: str, args: tuple[Term, ...], at: int) -> Term:
    if op in ("min", "max") and len(args) > 2:
        return (
            _applied(op, (Term(op, args[:2], at=at), *args[2:]), at)
            if len(args) < 50
            else _wrong(op, at)
        )
    if op == "diag" and len(args) > 1:
        args = (Term("block", args, 1, at),)
    if op == "lambertw" and len(args) == 1:
        args = (*args, built(build.ZERO))
    if len(args) != FUNCTIONS.get(op, 1):
        return _wrong(op, at)
    match op:
        case "etr":
            return Term("exp", (Term("trace", args, at=at),), at=at)
        case "logdet":
            return Term("log", (Term("det", args, at=at),), at=at)
        case "Phi":
            return Term("Q", (Term("neg", args),), at=at)
        case "adjugate":
            inverse = Term("pow", (args[0], built(build.MINUS_ONE)), at=at)
            return Term("mul", (Term("det", args, at=at), inverse), at=at)
    return Term(op, args, at=at)


def _wrong(op: str, at: int) -> Term:
    raise Refusal(f"{op} takes {FUNCTIONS.get(op, 1)} argument(s)", at)


def _operand(parser: Parser, op: str, word: str, *, scripted: bool) -> tuple[Term, ...]:
    """Read what a function applies to, with or without brackets."""
    if parser.text == "{":
        inside = parser.enclosed()
        if has(inside, "+", "-", "/", r"\over") or not inside or inside[0].text not in _OPEN:
            if parser.text == "^":
                raise parser.refuse(f"this power may be inside or outside {word}; add brackets")
            return (parser.read([Token("{", "mark", 0), *inside, Token("}", "mark", 0)]),)
        parser.tokens[parser.k : parser.k] = inside
    if parser.text in _OPEN and parser.peek(1).text != r"\begin{array}":
        start, args = parser.k, arguments(parser)
        mark = texts(parser.tokens[parser.k + 1 : parser.k + 4]) if parser.text == "^" else []
        inverse = op == "trace" and args[0].op in ("add", "mul")
        compound = op == "log" and args[0].op in ("add", "div")
        if mark and not scripted and parser.tokens[start].text == "(" and (inverse or compound):
            raise parser.refuse(f"this power may be inside or outside {word}; add brackets")
        if op in _WAVES and _is_harmonic(args[0]) and _is_plain_letter(parser):
            return (Term("mul", (args[0], parser.factor()), at=args[0].at),)  # cos (n+1)x
        return args
    at, negative = parser.peek().at, parser.accept("-")
    factors = [parser.factor()]
    while parser.starts_factor() and not _ends_operand(parser):
        token = parser.peek()
        if (
            op in _WAVES
            and token.text == "("
            and not any(p.symbol for f in factors for p in f.parts())
        ):
            factors.append(parser.factor())  # sin 2(a+b)
            continue
        plain = token.kind == "letter" and token.gap != SPACED and token.text != "e"
        simple = factors[-1].symbol or factors[-1].op in ("built", "transpose", "adjoint", "div")
        logarithm = op == "log" and not factors[0].is_number
        if not (plain and simple) or logarithm or op in ("re", "im", "sign", "arg"):
            if token.gap == SPACED and (token.kind != "letter" or token.text == "e"):
                break
            raise parser.refuse(f"it is not clear where the argument of {word} ends; add brackets")
        factors.append(parser.factor())
    if parser.text == "/" and parser.peek(1).kind != "word":
        raise parser.refuse(f"it is not clear where the argument of {word} ends; add brackets")
    term = multiplied(factors, at)
    return (Term("neg", (term,), at=at) if negative else term,)


def _is_harmonic(term: Term) -> bool:
    names = {part.symbol for part in term.parts()} - {""}
    constant = any(part.op == "built" and part.value.op == "constant" for part in term.parts())
    return term.op == "add" and bool(names) and names <= {*"jklmnKLMN"} and not constant


def _is_plain_letter(parser: Parser) -> bool:
    token = parser.peek()
    return token.kind == "letter" and token.text != "e" and parser.peek(1).text not in _OPEN


def _ends_operand(parser: Parser) -> bool:
    token = parser.peek()
    called = token.text in ("Gamma", "Q", "E") and parser.peek(1).text in _OPEN
    return token.kind == "word" or token.text in operators.BIG or called or _is_moment(token)


def _is_moment(token: Token) -> bool:
    return (token.text, token.font) == ("E", "bb") or FUNCTION_WORDS.get(token.text) in MOMENT_WORDS


def scripted(parser: Parser, call: Term, upper: list[Token] | None) -> Term:
    """Apply the superscript on a function's name: primes differentiate, and the rest raise."""
    marks = texts(upper or [])
    order = len(marks) if set(marks) == {"'"} else 0
    if marks[:1] == ["("]:
        if not re.fullmatch(r"\(\d\)", "".join(marks)):
            raise Refusal("a derivative's order must be a number", call.at)
        order = int(marks[1])
    elif marks == ["-", "1"]:
        raise Refusal("this may be an inverse function or a reciprocal", call.at)
    elif not order:
        return parser.raised(call, upper)
    if call.op == "call" and len(call.args) != 1:
        raise Refusal("a prime needs a function of one variable", call.at)
    return Term("prime", (call,), order, call.at)


def opaque(
    parser: Parser,
    name: Name,
    spelling: str,
    indices: tuple[Term, ...] = (),
    *,
    called: bool = True,
) -> Term:
    """Read a function whose meaning is not known."""
    args = indices
    if called and parser.text in ("(", "["):
        inside = parser.enclosed()
        args += tuple(map(parser.read, split(inside, ",", ";", "|", r"\mid")))
    what = "sequence" if indices else "function"
    parser.notes.missing.append(
        f"the {what} {spelling} is not defined: declare it, or define it with `:=`"
    )
    if name.upper and (name.decorated or texts(name.upper) == ["-", "1"]):
        return Term("apply", args, name.decorated or spelling + "^(-1)", name.at)
    return parser.raised(Term("apply", args, spelling, name.at), name.upper)


def is_standard(parser: Parser, name: Name) -> bool:
    return parser.text == "(" and name.stem in (*_ORDERED, *(stem for stem, _ in _LETTERS))


def standard(parser: Parser, name: Name) -> Term | None:
    """Read an undeclared letter that has a standard meaning before a bracket."""
    stem, lower, at = name.stem, name.lower, name.at
    if stem == "delta" and lower and not name.bold:
        parts = split(lower, ",") if has(lower, ",") else [[token] for token in lower]
        if len(parts) == 2:
            return parser.raised(Term("delta", tuple(map(parser.read, parts)), at=at), name.upper)
    random = any(variable.law for variable in parser.notes.scope.variables.values())
    bare = stem == "Ebb" or (name.full == "E" and random and parser.starts_factor())
    if parser.text not in _OPEN and not bare:
        return None
    inside = parser.inside() if parser.text in _OPEN else []
    numbered = bool(lower) and parser.text == "(" and not name.bold and stem == "E"
    if numbered and lower and lower[0].text in parser.notes.scope.variables:
        numbered = parser.notes.scope.variables[lower[0].text].law is None
    if stem in ("E", "Ebb", "Ecal") and not numbered and stem not in parser.notes.bare:
        return moment(parser, "expectation", name)
    if stem == "Vbb":
        return moment(parser, "variance", name)
    if stem in ("P", "p", "Pbb") and has(inside, *RELATION_SIGNS):
        return moment(parser, "probability", name)
    if stem in ("I", "Ibb") and has(inside, *RELATION_SIGNS):
        return indicator(parser, parser.enclosed())
    if stem in ("O", "Ocal") and not lower and not name.upper:
        return operators.order(parser, parser.read(parser.enclosed()), at)
    if stem == "o":
        raise Refusal("o() cannot be checked; state the remainder with O()", at)
    if stem in ("lambda", "sigma") and texts(lower or []) in (["min"], ["max"]):
        op = "eigenvalue" if stem == "lambda" else "singular"
        term = Term(op, (parser.read(parser.enclosed()),), spelled(lower or []), at)
        return parser.raised(term, name.upper)
    if name.bold or name.full in parser.notes.bare or _holds_arrays(parser, inside):
        return None
    return _special(parser, name, len(split(inside, ",", ";")))


def _holds_arrays(parser: Parser, inside: list[Token]) -> bool:
    """Tell whether a bracket's value is a matrix, so that the letter before it is one too."""
    if has(inside, "|", r"\|", r"\frac", r"\sqrt", "^", "_") or has(inside, *FUNCTION_WORDS):
        return False
    variables = parser.notes.scope.variables
    shaped = (t.text in variables and variables[t.text].symbol.shape for t in inside)
    return any(token.font == "bold" for token in inside) or any(shaped)


def _special(parser: Parser, name: Name, count: int) -> Term | None:
    stem, lower, upper = name.stem, name.lower, name.upper
    if stem == "psi" and upper and upper[0].text == "(" and not lower:
        lower, upper = upper[1:-1], None
    elif stem == "psi" and upper and set(texts(upper)) == {"'"} and not lower:
        lower, upper = [Token(str(len(upper)), "digit", name.at)], None
    op = (_ORDERED.get(stem) if count == 1 else None) if lower else _LETTERS.get((stem, count))
    if op is None or (lower and any(token.font or token.kind == "word" for token in lower)):
        return None
    if op == "besseli" and lower and _is_dimension(parser, spelled(lower)):
        return None
    parser.notes.borrowed.add(stem)
    args = arguments(parser)
    if lower:
        args = (*args, parser.read(lower)) if op == "lambertw" else (parser.read(lower), *args)
    if op in ("Q", "Phi") and texts(upper or []) == ["-", "1"]:
        inverse = Term("Qinv", args, at=name.at)
        return inverse if op == "Q" else Term("neg", (inverse,))
    return scripted(parser, _applied(op, args, name.at), upper)


def _is_dimension(parser: Parser, name: str) -> bool:
    variables = parser.notes.scope.variables
    shapes = (variables[t.text].symbol.shape for t in parser.notes.tokens if t.text in variables)
    return any(build.symbol(name) in shape for shape in shapes)


def indicator(parser: Parser, condition: list[Token]) -> Term:
    branches = built(build.ONE), parser.read_relation(condition), built(build.ZERO)
    return Term("cases", branches, at=condition[0].at)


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
    if parser.text not in _OPEN:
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
        _check_end(parser, args[0], rounded=rounded)
    if op == "covariance" and len(args) == 1:
        op = "variance"
    if len(args) != 1 + (op == "covariance"):
        raise Refusal(f"{name.stem} has the wrong number of arguments", at)
    term = Term("variance" if op == "deviation" else op, args, label, at)
    return parser.raised(Term("sqrt", (term,)) if op == "deviation" else term, name.upper)


def _unbracketed(parser: Parser, op: str, word: str) -> tuple[Term, ...]:
    """An expectation with no brackets takes the whole product, up to the next moment."""
    factors = list(_operand(parser, op, word, scripted=False))
    count = len(factors)
    while (dotted := parser.text == r"\cdot") or parser.starts_factor():
        if parser.peek(dotted).text == "E" or _is_moment(parser.peek(dotted)):
            break
        if dotted or op != "expectation" or count > 1:
            raise parser.refuse(f"it is not clear where the argument of {word} ends; add brackets")
        factors.append(parser.factor())
    if len(factors) == count:
        return tuple(factors)
    if parser.text == "/":
        raise parser.refuse(f"it is not clear where the argument of {word} ends; add brackets")
    return (multiplied(factors, factors[0].at),)


def _check_end(parser: Parser, body: Term, *, rounded: bool) -> None:
    """In E(x - m)^2 the bracket belongs to the power, and some authors write E[x - m]^2 too."""
    summed = body.op in ("add", "sum", "integral")
    if rounded and summed and parser.text in ("^", "("):
        raise parser.refuse("it is not clear where the expectation ends; write E[...]")
    if parser.text == "^" and (summed or (rounded and body.op in ("mul", "div"))):
        parser.notes.doubts.append("a power is read as outside an expectation, but may be inside")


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


def hypergeometric(parser: Parser) -> Term:
    at = parser.peek().at
    above = spelled(parser.script(r"\prescript") or [])
    parser.take()
    below = spelled(parser.script("_") or [])
    if parser.text not in _OPEN or not (above.isdecimal() and below.isdecimal()):
        raise parser.refuse("a hypergeometric function needs its arguments")
    parts = split(parser.enclosed(), ",", ";")
    args = tuple(parser.read(part) for part in parts if texts(part) not in ([], ["-"]))
    if len(args) != int(above) + int(below) + 1:
        raise Refusal(f"this function takes {int(above) + int(below) + 1} arguments", at)
    return Term("hyper", args, int(above), at)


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
    args = arguments(parser) if parser.text in _OPEN else (parser.read(lower or []),)
    two = built(build.TWO)
    if family == "chi2" and len(args) == 1:
        family, args = "Gamma", (Term("div", (args[0], two)), two)
    elif family == "Exp":
        if len(args) != 1 or args[0].value != build.ONE:
            raise Refusal("Exp may take a rate or a mean; write Gamma(1, mean)", at)
        family, args = "Gamma", args * 2
    if len(args) not in _PARAMETERS.get(family, (2,) if family == "U" else (1,)):
        raise Refusal(f"the law {head} has the wrong number of parameters", at)
    return Term("law", args, family, at)
