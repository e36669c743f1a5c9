"""Laws and what is made of them: densities, divergences and Fisher information."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mdlsym import catalogue
from mdlsym.latex.grammar import calls, indexing, moments
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, split
from mdlsym.latex.grammar.names import Name, lone_name, read_name
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled
from mdlsym.latex.grammar.vocabulary import LAWS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

_INFORMATION = {"FIM": "fisher", "CRB": "crb", "CRLB": "crb"}


def _family(cursor: Cursor) -> tuple[str | None, list[Token]]:
    """Take a law's name, and any subscript that is not part of it."""
    head = ""
    while cursor.peek().kind in ("letter", "word"):
        head += cursor.take().text
    lower = cursor.scripts()[0] or []
    if family := LAWS.get(f"{head}_{spelled(lower)}"):
        return family, []
    return LAWS.get(head), lower


def has_name(tokens: list[Token]) -> bool:
    """Tell tokens that begin with the name of a law."""
    return _family(Cursor(tokens))[0] is not None


def law(parser: Parser) -> Term:
    at, (family, lower) = parser.peek().at, _family(parser)
    if family is None:
        known = ", ".join(catalogue.LAWS)
        raise Refusal(f"after \\sim comes a law ({known}), or an equivalent with its limit", at)
    if family == "U" and parser.text in ("{", r"\{"):
        raise Refusal("a discrete uniform law is not read; for two values, scale a Bernoulli", at)
    parts = split(parser.enclosed(), ",", ";") if parser.text in calls.OPEN else []
    return _with_parameters(
        parser, family, [lower, *parts] if _counts(family, lower) else parts, at
    )


def _counts(family: str, lower: list[Token]) -> bool:
    """Tell a subscript that gives the degrees of freedom from one that gives a dimension."""
    return bool(lower) and family in ("chi2", "t")


def _with_parameters(parser: Parser, family: str, parts: list[list[Token]], at: int) -> Term:
    record = catalogue.LAWS[family]
    if len(parts) not in record.arities:
        raise Refusal(f"the law {family} has the wrong number of parameters", at)
    return Term("law", tuple(map(parser.read, parts)), family, at)


def density(parser: Parser) -> Term | None:
    """Read N(x | mean, covariance), or the same with a semicolon or for another law."""
    first, cursor = parser.peek(), Cursor(parser.tokens)
    cursor.k = parser.k
    plain = first.kind == "letter" and first.font != "cal"
    if first.kind not in ("letter", "word") or (plain and first.text not in "NC"):
        return None
    family, lower = _family(cursor)
    own = first.text in parser.notes.known and first.font != "cal"
    if family is None or own or cursor.text != "(":
        return None
    point, *given = split(cursor.enclosed(), "|", r"\mid", ";")
    parts = [lower] * _counts(family, lower) + (split(given[0], ",") if len(given) == 1 else [])
    spread = lone_name(parts[-1]) if parts and family == "N" else None
    if not given or len(parts) not in catalogue.LAWS[family].arities:
        return None
    is_open = "normal" not in parser.notes.scope.conventions
    if is_open and spread and spread.stem in ("sigma", "s"):  # it may be a variance or its root
        return None
    parser.k = cursor.k
    args = parser.read(point), _with_parameters(parser, family, parts, first.at)
    return Term("density", args, at=first.at)


def is_random(parser: Parser, term: Term) -> bool:
    return any(v.law and term.mentions(name) for name, v in parser.notes.scope.variables.items())


def pdf(parser: Parser, name: Name) -> Term | None:
    """Read p(x), p(x, y | z; a) or f_X(t), where these have laws."""
    scope = parser.notes.scope
    if name.stem not in ("p", "f", "P") or name.bold or parser.text != "(":
        return None
    if not any(variable.law for variable in scope.variables.values()):
        return None
    first, *others = split(parser.inside(), ";")
    points, condition = moments.at_bar(parser, first)
    subject = scope.variables.get(spelled(name.lower or []))
    if subject and subject.law and not (condition or others or subject.indices):
        args = parser.read(parser.enclosed()), built(subject.law)
        return parser.raised(Term("density", args, at=name.at), name.upper)
    named = [Cursor(part) for part in split(points, ",")]
    simple = all(part.text == r"\row" or (read_name(part) and not part.text) for part in named)
    if not simple or (name.stem != "p" and not (condition or others)):
        return None
    quantities = moments.conditions(parser, points)
    if not all(is_random(parser, quantity) for quantity in quantities):
        return None
    if name.lower and spelled(name.lower).lower() != spelled(first).lower().replace("mid", "|"):
        return None
    parser.enclosed()
    given = [term for part in (condition, *others) for term in moments.conditions(parser, part)]
    point = Term("joint", tuple(quantities), at=name.at)
    return parser.raised(Term("pdf", (point, *given), at=name.at), name.upper)


def divergence(parser: Parser) -> Term | None:
    """Read D_KL(law || law). A random variable stands for its law."""
    cursor, at = Cursor(parser.tokens), parser.peek().at
    cursor.k = parser.k
    if cursor.text not in ("D", "K", "KL") or cursor.text in parser.notes.known.keys() - {"K", "D"}:
        return None
    head = "".join(cursor.take().text for _ in range(1 + (cursor.peek(1).text == "L")))
    head += spelled(cursor.script("_") or [])
    if head not in ("D", "KL", "DKL") or cursor.text not in calls.OPEN:
        return None
    inside = cursor.enclosed()
    sides = [side for side in split(inside, r"\|", "|", r"\mid", *[","] * (head != "D")) if side]
    if len(sides) != 2 or (head == "D" and not has(inside, r"\|")):
        return None
    parser.k = cursor.k
    return Term("divergence", tuple(_law_of(parser, side) for side in sides), at=at)


def _law_of(parser: Parser, tokens: list[Token]) -> Term:
    name = lone_name(tokens)
    variable = parser.notes.scope.variables.get(name.whole) if name else None
    if variable and variable.law and not variable.indices:
        return Term("law", tuple(map(built, variable.law.args)), variable.law.name, tokens[0].at)
    if not has_name(tokens):
        raise Refusal("a divergence needs two laws, or two random variables", tokens[0].at)
    inner = parser.inner(tokens)
    return inner.finish(law(inner))


def information(parser: Parser, name: Name) -> Term | None:
    """Read FIM_y(a, b), or CRB_y(a; b) in which b is a nuisance."""
    if name.stem not in _INFORMATION or not name.lower or parser.text not in calls.OPEN:
        return None
    data, *more = moments.conditions(parser, name.lower)
    if more or not is_random(parser, data):
        raise Refusal(f"the subscript of {name.stem} is one random variable or family", name.at)
    wanted, *others = (split(group, ",") for group in split(parser.enclosed(), ";"))
    if len(others) > (_INFORMATION[name.stem] == "crb"):
        raise Refusal("only CRB takes a semicolon, and then one", name.at)
    parts = [*wanted, *(others[0] if others else ())]
    for part in parts:
        indexing.take_whole(parser, part)
    op = _INFORMATION[name.stem]
    count = len(wanted) if op == "crb" else None
    return parser.raised(Term(op, (data, *map(parser.read, parts)), count, name.at), name.upper)
