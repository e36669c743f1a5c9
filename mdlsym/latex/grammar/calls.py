"""Functions and their arguments: named ones, standard letters and unknown ones."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mdlsym.catalogue import FUNCTIONS
from mdlsym.formula import build
from mdlsym.latex.grammar import laws, moments, operators, optima
from mdlsym.latex.grammar.cursor import Term, built, has, multiplied, split, texts
from mdlsym.latex.grammar.names import Name, names_in
from mdlsym.latex.grammar.tokens import SPACED, Refusal, Token, spelled
from mdlsym.latex.grammar.vocabulary import (
    FUNCTION_WORDS,
    INVERSES,
    LETTERS,
    MOMENT_WORDS,
    RELATION_SIGNS,
)

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

OPEN = ("(", "[", r"\{")
_WAVES = ("sin", "cos", "tan", "cot", "sinh", "cosh", "tanh")
_SIMPLE = ("built", "defined", "transpose", "adjoint", "div")


def arguments(parser: Parser) -> tuple[Term, ...]:
    return tuple(map(parser.read, split(parser.enclosed(), ",", ";")))


def function(parser: Parser) -> Term:
    """Read a function that is named by a word, such as sin or tr."""
    word = parser.take()
    op, at = FUNCTION_WORDS[word.text], word.at
    lower, upper = parser.scripts()
    if op in MOMENT_WORDS:
        return moments.moment(parser, op, Name(word.text, "", at, lower, upper))
    bracket = parser.inside() if parser.text == "[" and not upper else []
    if spelled(bracket).isdecimal() and parser.peek(len(bracket) + 2).text == "(":
        upper = parser.enclosed()  # the physics package's \sin[2](x)
    if lower and op not in ("log", "polylog"):
        raise Refusal(f"a subscript on {word.text} cannot be read", at)
    if upper and texts(upper) == ["-", "1"]:
        if op not in INVERSES:
            raise Refusal(f"{word.text}^{{-1}} may be an inverse or a reciprocal", at)
        op, upper = INVERSES[op], None
    args = operand(parser, op, word.text, scripted=upper is not None)
    if lower and op == "polylog":
        args = (parser.read(lower), *args)
    term = _applied(op, args, at)
    if lower and op == "log":
        term = Term("div", (term, Term("log", (parser.read(lower),))), at=at)
    elif word.text in ("log", "logdet") and (base := parser.notes.convention("log")) != "e":
        term = Term("div", (term, Term("log", (built(build.number(base)),))), at=at)
    return scripted(parser, term, upper)


def _applied(op: str, args: tuple[Term, ...], at: int) -> Term:
    if op in ("min", "max"):
        args = tuple(optima.of_list(op, arg) if arg.op == "array" else arg for arg in args)
        if len(args) == 1 and args[0].value == "whole":
            return args[0]
    if op in ("min", "max") and len(args) > 2:
        return (
            _applied(op, (Term(op, args[:2], at=at), *args[2:]), at)
            if len(args) < 50
            else _wrong(op, at)
        )
    if op == "diag" and len(args) > 1:
        args = (Term("block", args, len(args) if any(a.op == "array" for a in args) else 1, at),)
    if op == "lambertw" and len(args) == 1:
        args = (*args, built(build.ZERO))
    if len(args) != _arity(op):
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


def _arity(op: str) -> int:
    return FUNCTIONS[op].arity if op in FUNCTIONS else 1


def _wrong(op: str, at: int) -> Term:
    raise Refusal(f"{op} takes {_arity(op)} argument(s)", at)


def operand(parser: Parser, op: str, word: str, *, scripted: bool) -> tuple[Term, ...]:
    """Read what a function applies to, with or without brackets."""
    power = f"this power may be inside or outside {word}; add brackets"
    unclear = f"it is not clear where the argument of {word} ends; add brackets"
    if parser.text == "{":
        inside = parser.enclosed()
        if has(inside, "+", "-", "/", r"\over") or not inside or inside[0].text not in OPEN:
            body = parser.read([Token("{", "mark", 0), *inside, Token("}", "mark", 0)])
            if parser.text == "^" and not parser.ambiguous(power, parser.peek().at):
                body = parser.raised(body, parser.script("^"))
            return (body,)
        parser.tokens[parser.k : parser.k] = inside
    if parser.text in OPEN and parser.peek(1).text != r"\begin{array}":
        start, args = parser.k, arguments(parser)
        mark = texts(parser.tokens[parser.k + 1 : parser.k + 4]) if parser.text == "^" else []
        inverse = op == "trace" and args[0].op in ("add", "mul")
        compound = op == "log" and args[0].op in ("add", "div")
        rounded = mark and not scripted and parser.tokens[start].text == "("
        if rounded and (inverse or compound) and not parser.ambiguous(power, parser.peek().at):
            return (parser.raised(args[0], parser.script("^")),)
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
        simple = factors[-1].symbol or factors[-1].op in _SIMPLE
        logarithm = op == "log" and not factors[0].is_number
        if not (plain and simple) or logarithm or op in ("re", "im", "sign", "arg"):
            if token.gap == SPACED and (token.kind != "letter" or token.text == "e"):
                break
            if parser.ambiguous(unclear, token.at) == (token.kind == "letter"):
                break  # usually a letter is inside, and a bracket or fraction is outside
        factors.append(parser.factor())
    term = multiplied(factors, at)
    divided = parser.text == "/" and parser.peek(1).kind != "word"
    if divided and parser.ambiguous(unclear, parser.peek().at) != (op in _WAVES):
        parser.take()  # usually sin x/2 is sin(x/2), and log n/n is (log n)/n
        term = Term("div", (term, parser.divisor(factors)), at=at)
    return (Term("neg", (term,), at=at) if negative else term,)


def _is_harmonic(term: Term) -> bool:
    names = {part.symbol for part in term.parts()} - {""}
    constant = any(part.op == "built" and part.value.op == "constant" for part in term.parts())
    return term.op == "add" and bool(names) and names <= {*"jklmnKLMN"} and not constant


def _is_plain_letter(parser: Parser) -> bool:
    token = parser.peek()
    return token.kind == "letter" and token.text != "e" and parser.peek(1).text not in OPEN


def _ends_operand(parser: Parser) -> bool:
    token = parser.peek()
    called = token.text in ("Gamma", "Q", "E") and parser.peek(1).text in OPEN
    return token.kind == "word" or token.text in operators.BIG or called or moments.is_moment(token)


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
    if call.op == "defined" and len(call.args) != 2:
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
    return parser.text == "(" and any(name.stem == stem.rstrip("_") for stem, _ in LETTERS)


def standard(parser: Parser, name: Name) -> Term | None:
    """Read an undeclared letter that has a standard meaning before a bracket."""
    stem, lower, at = name.stem, name.lower, name.at
    if stem == "delta" and lower and not name.bold:
        parts = split(lower, ",") if has(lower, ",") else [[token] for token in lower]
        if len(parts) == 2:
            return parser.raised(Term("delta", tuple(map(parser.read, parts)), at=at), name.upper)
    scope = parser.notes.scope
    random = scope.arbitrary or any(variable.law for variable in scope.variables.values())
    bare = stem == "Ebb" or (name.full == "E" and random and parser.starts_factor())
    if parser.text not in OPEN and not bare:
        return None
    inside = parser.inside() if parser.text in OPEN else []
    numbered = bool(lower) and parser.text == "(" and not name.bold and stem == "E"
    if numbered and lower and lower[0].text in parser.notes.scope.variables:
        numbered = parser.notes.scope.variables[lower[0].text].law is None
    if stem in ("E", "Ebb", "Ecal") and not numbered and stem not in parser.notes.bare:
        return moments.moment(parser, "expectation", name)
    if term := laws.information(parser, name):
        return term
    if stem == "Vbb":
        return moments.moment(parser, "variance", name)
    if stem in ("P", "p", "Pbb") and has(inside, *RELATION_SIGNS):
        return moments.moment(parser, "probability", name)
    if stem in ("I", "Ibb") and has(inside, *RELATION_SIGNS):
        return indicator(parser, parser.enclosed())
    if stem in ("O", "Ocal") and not lower and not name.upper:
        return operators.order(parser, parser.read(parser.enclosed()), at)
    if name.full == "o" and not name.upper:
        return operators.order(parser, parser.read(parser.enclosed()), at, "little_o")
    if stem in ("lambda", "sigma") and texts(lower or []) in (["min"], ["max"]):
        op = "eigenvalue" if stem == "lambda" else "singular"
        term = Term(op, (parser.read(parser.enclosed()),), spelled(lower or []), at)
        return parser.raised(term, name.upper)
    if name.bold or _is_own(parser, name) or _holds_arrays(parser, inside):
        return None
    return _special(parser, name, len(split(inside, ",", ";")))


def _is_own(parser: Parser, name: Name) -> bool:
    """Tell a letter that the author uses for a thing of their own, and not for a function."""
    notes, lower = parser.notes, name.lower or []
    labelled = sum(token.kind == "letter" for token in lower) == len(lower) > 1
    start = next((k for k, token in enumerate(parser.tokens) if token.at == name.at), 0)
    before = "".join(texts(parser.tokens[max(start - 4, 0) : start]))
    turned = re.search(r"\^\{?(T|H|\\top)\}?$", before) and texts(name.upper or []) == ["-", "1"]
    return bool(labelled or turned or {name.full, name.stem} & {*notes.bare, *notes.plain})


def _holds_arrays(parser: Parser, inside: list[Token]) -> bool:
    """Tell whether a bracket's value is a matrix, so that the letter before it is one too."""
    if has(inside, "|", r"\|", r"\frac", r"\sqrt", "^") or has(inside, *FUNCTION_WORDS):
        return False
    if has(inside, ",") and "^" in texts(inside):  # as in Gamma(n, t/(a^H S a))
        return False
    variables = parser.notes.scope.variables
    shaped = (n.full in variables and variables[n.full].symbol.shape for n in names_in(inside))
    return any(token.font == "bold" for token in inside) or any(shaped)


def _special(parser: Parser, name: Name, count: int) -> Term | None:
    stem, lower, upper = name.stem, name.lower, name.upper
    if stem == "psi" and upper and upper[0].text == "(" and not lower:
        lower, upper = upper[1:-1], None
    elif stem == "psi" and upper and set(texts(upper)) == {"'"} and not lower:
        lower, upper = [Token(str(len(upper)), "digit", name.at)], None
    op = LETTERS.get((stem + "_" * bool(lower), count))
    if (stem, count) == ("Q", 2) and not lower:
        op, lower = "marcumq", [Token("1", "digit", name.at)]
    elif stem in ("B", "I") and count == 2 and lower:
        op = "betainc"
    if op is None or (lower and any(token.font or token.kind == "word" for token in lower)):
        return None
    if op == "besseli" and lower and _is_dimension(parser, spelled(lower)):
        return None
    parser.notes.borrowed.add(stem)
    args = arguments(parser)
    if lower:
        args = (*args, parser.read(lower)) if op == "lambertw" else (parser.read(lower), *args)
    if op == "Phi" and parser.notes.convention("phi") == "erf":
        op, upper = ("erfinv", None) if texts(upper or []) == ["-", "1"] else ("erf", upper)
    if op in ("Q", "Phi") and texts(upper or []) == ["-", "1"]:
        inverse = Term("Qinv", args, at=name.at)
        return inverse if op == "Q" else Term("neg", (inverse,))
    if (stem, op) == ("I", "betainc"):
        whole = Term("beta", args[1:], at=name.at)
        return parser.raised(Term("div", (Term(op, args, at=name.at), whole), at=name.at), upper)
    return scripted(parser, _applied(op, args, name.at), upper)


def _is_dimension(parser: Parser, name: str) -> bool:
    variables = parser.notes.scope.variables
    shapes = (variables[t.text].symbol.shape for t in parser.notes.tokens if t.text in variables)
    return any(build.symbol(name) in shape for shape in shapes)


def indicator(parser: Parser, condition: list[Token]) -> Term:
    branches = built(build.ONE), parser.read_relation(condition), built(build.ZERO)
    return Term("cases", branches, at=condition[0].at)


def hypergeometric(parser: Parser) -> Term:
    at = parser.peek().at
    above = spelled(parser.script(r"\prescript") or [])
    parser.take()
    below = spelled(parser.script("_") or [])
    if parser.text not in OPEN or not (above.isdecimal() and below.isdecimal()):
        raise parser.refuse("a hypergeometric function needs its arguments")
    parts = split(parser.enclosed(), ",", ";")
    args = tuple(parser.read(part) for part in parts if texts(part) not in ([], ["-"]))
    if len(args) != int(above) + int(below) + 1:
        raise Refusal(f"this function takes {int(above) + int(below) + 1} arguments", at)
    return Term("hyper", args, int(above), at)
