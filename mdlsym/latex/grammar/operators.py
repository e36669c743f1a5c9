"""Sums, products, limits and derivatives, and how far to the right each reaches."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.tree import free_names
from mdlsym.latex.grammar import sets
from mdlsym.latex.grammar.cursor import (
    Cursor,
    Term,
    built,
    has,
    is_relation,
    joined,
    multiplied,
    outermost,
    split,
    substituted,
    texts,
)
from mdlsym.latex.grammar.names import counters, lone_name
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

BIG = (r"\sum", r"\prod", r"\int", r"\lim", r"\row", r"\column")
MAX_ORDER = 12

_TERM_ENDS = ("+", "-", *RELATION_SIGNS)


def operator(parser: Parser) -> Term:
    sign = parser.take()
    lower, upper = parser.scripts()
    if sign.text == r"\partial" and not lower:
        return differential(parser, sign, upper)
    if not lower:
        raise Refusal(f"{sign.text} needs its variable as a subscript", sign.at)
    if sign.text == r"\lim":
        return _limit(parser, lower, sign.at)
    if sign.text in (r"\row", r"\column"):
        (name,), ends, _ = _range(parser, lower, upper)
        inner = parser.binding(name, *ends)
        body, parser.k = replace(inner.factor(), bracket=""), inner.k
        return Term("array", (body, built(build.symbol(name)), *ends), sign.text[1:], sign.at)
    if sign.text in BIG:
        return _repeated(parser, "sum" if sign.text == r"\sum" else "product", lower, upper)
    variable, order = parser.read(lower), _order(upper)
    variables = [variable] * order
    if sign.text == r"\nabla" and order == 2:
        variables[1] = Term("transpose", (variable,))
    slope = _differentiated(_reach(parser, variables), variables, sign.at)
    return (
        Term("gradient", (slope,), at=sign.at) if sign.text == r"\nabla" and order == 1 else slope
    )


def summed(parser: Parser, terms: list[Term], at: int) -> Term:
    """Add terms. A sum or limit whose variable turns up again after a plus sign may reach there."""
    k = len(terms) - 1
    while (k := k - 1) >= 0:
        path = [terms[k]]
        while path[-1].op in ("neg", "mul") and not path[-1].bracket:
            path.append(path[-1].args[-1])
        binder = path.pop()
        if binder.op not in ("sum", "product", "limit") or binder.bracket:
            continue
        name = binder.args[1].symbol
        uses = [j for j in range(k + 1, len(terms)) if terms[j].mentions(name)]
        reason = f"{name} occurs after the sum or limit over it has ended; add brackets"
        if uses and not parser.ambiguous(reason, terms[uses[0]].at):
            body = Term("add", (binder.args[0], *terms[k + 1 : uses[-1] + 1]), at=binder.at)
            term = replace(binder, args=(body, *binder.args[1:]))
            for outer in reversed(path):
                term = replace(outer, args=(*outer.args[:-1], term))
            terms[k : uses[-1] + 1] = [term]
    return Term("add", tuple(terms), at=at) if len(terms) > 1 else terms[0]


def _variable(tokens: list[Token], at: int) -> str:
    name = lone_name(tokens)
    if name is None or name.bold:
        raise Refusal("a bound variable must be one scalar symbol", at)
    return name.whole


def _repeated(parser: Parser, op: str, lower: list[Token], upper: list[Token] | None) -> Term:
    at = lower[0].at
    if lower[0].text == r"\substack":
        lower = [replace(t, text=",") if t.text == "\\\\" else t for t in lower[2:-1]]
    parts = split(sets.as_membership(lower), ",", ":")
    if len(parts) == 1 and len(lower) > 1 and all(token.kind == "letter" for token in lower):
        parts = [[token] for token in lower]
    count = next((k for k, part in enumerate(parts) if not lone_name(part)), len(parts) - 1)
    names = [_variable(part, at) for part in parts[:count]]
    if values := _listed(parser, parts[count]):
        return _over_values(
            parser, op, [*parts[:count], split(parts[count], r"\in")[0]], values, parts[count + 1 :]
        )
    last, ends, conditions = _range(parser, parts[count], upper)
    last += _partner(parser, parts[count])
    inner = parser
    for name in (names := [*names, *last]):
        inner = inner.binding(name, *ends)
    tests = [inner.read_relation(part) for part in (*conditions, *parts[count + 1 :])]
    if not all(map(is_relation, tests)):
        raise Refusal("after the start of a sum, a comma must be followed by a condition", at)
    body = inner.signed() if op == "sum" else _multiplicand(inner, names)
    parser.k = inner.k
    tests = [step for test in tests for step in _steps(test) if not _is_implied(step, names)]
    if tests:
        neutral = built(build.ZERO if op == "sum" else build.ONE)
        body = Term("cases", (body, joined("and", tests), neutral), at=at)
    for name in reversed(names):
        body = Term(op, (body, built(build.symbol(name)), *ends), at=at)
    return body


def _steps(test: Term) -> tuple[Term, ...]:
    return test.args if test.op == "and" else (test,)


def _is_implied(test: Term, names: list[str]) -> bool:
    return test.op == "eq" and test.args[0].op == "floor" and test.args[1].symbol in names


def _listed(parser: Parser, lower: list[Token]) -> list[Term]:
    """Read the members of a set that lists them all."""
    sides = split(lower, r"\in")
    if len(sides) != 2 or texts(sides[1][:1]) != [r"\{"] or has(sides[1], r"\setminus"):
        return []
    return list(map(parser.read, sets.read_set(sides[1]).members))


def _over_values(
    parser: Parser,
    op: str,
    variables: list[list[Token]],
    values: list[Term],
    rest: list[list[Token]],
) -> Term:
    at, inner = variables[0][0].at, parser
    names = [_variable(tokens, at) for tokens in variables]
    if rest or len(values) ** len(names) > 256:
        raise Refusal("a listed set may give at most 256 terms, and takes no condition", at)
    for name in names:
        inner = inner.binding(name, values[0], values[-1])
    body = inner.signed() if op == "sum" else _multiplicand(inner, names)
    parser.k = inner.k
    for name in names:
        terms = tuple(Term("at", (body, built(build.symbol(name)), v), "", at) for v in values)
        body = Term("add" if op == "sum" else "mul", terms, at=at) if terms[1:] else terms[0]
    return body


def _partner(parser: Parser, lower: list[Token]) -> list[str]:
    """A sum over i < j runs over j too, if its body has j and nothing else in the formula does."""
    if len(lower) != 3 or lower[1].text not in ("<", ">", r"\neq") or lower[2].kind != "letter":
        return []
    first, sign, second = texts(lower)
    body = split(parser.tokens[parser.k :], *_TERM_ENDS)[0]
    if second in (*parser.bound, *parser.notes.known) or second not in counters(body):
        return []
    for term in split(parser.notes.tokens, *_TERM_ENDS):
        cursor = Cursor(term)
        while cursor.text:
            if (text := cursor.take().text) == second:
                return []
            if text in BIG and second in texts(cursor.script("_") or []):
                break
    if sign == r"\neq":
        parser.notes.caveats.append(f"the sum may run over {first} alone, or over {second} too")
    return [second] if sign != r"\neq" or first < second else []


def _range(
    parser: Parser, lower: list[Token], upper: list[Token] | None
) -> tuple[list[str], tuple[Term, ...], list[list[Token]]]:
    """Read the variables, ends and conditions of a sum; the ends may be left to its body."""
    at = lower[0].at if lower else 0
    signs = [token.text for _, token in outermost(lower) if token.text in (*RELATION_SIGNS, r"\in")]
    sides = split(lower, *signs)
    one, infinity = built(build.ONE), built(build.INFINITY)
    high = parser.read(upper) if upper else None
    match signs:
        case ["="] if high:
            return [_variable(sides[0], at)], (parser.read(sides[1]), high), []
        case [r"\geq" | ">"] if not lone_name(sides[1]) or high:
            low = parser.read(sides[1])
            low = Term("add", (low, one)) if signs == [">"] else low
            return [_variable(sides[0], at)], (low, high or infinity), []
        case [r"\in"] if vector := sets.indicator(parser, sides[1]):
            partial = vector.op != "ones" or has(sides[1], r"\setminus")
            return [_variable(sides[0], at)], (one, built(vector.shape[0])), [lower] * partial
        case [r"\in"] if (
            sides[1] and not high and (space := sets.read_set(sides[1])).field == "integer"
        ):
            given = {op: parser.read(end) for op, end in space.bounds}
            low = one if "gt" in given else given.get("ge", Term("neg", (infinity,)))
            sign = Token(r"\neq", "mark", at)
            holes = [[*sides[0], sign, *end] for op, end in space.bounds if op == "ne"]
            if "lt" not in given and not space.sizes and not space.members:
                return [_variable(sides[0], at)], (low, given.get("le", infinity)), holes
        case [r"\leq", *_, r"\leq"] if not high and set(signs) <= {r"\leq", "<"}:
            names = [_variable(side, at) for side in sides[1:-1]]
            middle = lower[len(sides[0]) + 1 : -len(sides[-1]) - 1]
            ends = parser.read(sides[0]), parser.read(sides[-1])
            return names, ends, [middle] if len(names) > 1 else []
        case []:
            return [_variable(lower, at)], (one, high) if high else (), []
        case [r"\neq" | "<" | ">"]:
            return [_variable(sides[0], at)], (one, high) if high else (), [lower]
    raise Refusal("this range cannot be read; write it as k=1 below and n above", at)


def _multiplicand(parser: Parser, names: list[str]) -> Term:
    """Read the body of a product, which must not swallow a factor that is free of its index."""
    at, factors = parser.peek().at, [parser.factor()]
    while parser.starts_factor() or parser.text in (r"\cdot", r"\times", "/"):
        start, sign = parser.k, parser.accept(r"\cdot", r"\times", "/")
        big = parser.text in BIG
        factor = parser.divisor(factors) if sign == "/" else parser.factor()
        reason = "this may be inside or outside the product; add brackets"
        if not any(map(factor.mentions, names)) and (big or parser.ambiguous(reason, factor.at)):
            parser.k = start
            break
        factors.append(Term("div", (built(build.ONE), factor)) if sign == "/" else factor)
    return multiplied(factors, at)


def approach(parser: Parser, variable: list[Token], point: list[Token]) -> tuple[Term, str]:
    """Read the point that a variable tends to, and from which side."""
    marks, side = "".join(texts(point)), ""
    for sign in "+-":
        for ending in ("^{" + sign + "}", "^" + sign, "_{" + sign + "}", "_" + sign, sign):
            if marks.endswith(ending) and not side:
                point, side = point[: -len(ending)], sign
    if not point:
        raise Refusal(
            "a limit needs the point that is approached", variable[0].at if variable else 0
        )
    return parser.read(point), side


def _limit(parser: Parser, lower: list[Token], at: int) -> Term:
    arrows = {r"\to": "", r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}
    sides = split(lower, *arrows)
    if len(sides) != 2:
        raise Refusal("a limit needs one variable and its point, as in x \\to 0", at)
    name = _variable(sides[0], at)
    point, side = approach(parser, *sides)
    inner = parser.binding(name, point, built(build.INFINITY))
    body = inner.signed()
    parser.k = inner.k
    side = side or arrows[lower[len(sides[0])].text]
    return Term("limit", (body, built(build.symbol(name)), point), side, at)


def order(parser: Parser, gauge: Term, at: int, op: str = "order") -> Term:
    """Attach the formula's limit to a gauge."""
    if parser.notes.limit:
        variable, point = parser.notes.limit
        _variable(variable, at)
        target, side = approach(parser, variable, point)
        return Term(op, (gauge, parser.read(variable), target), side, at)
    if (limit := parser.notes.scope.limit) and _depends(parser, gauge, limit.args[1].name):
        return Term(op, (gauge, *map(built, limit.args[1:])), limit.value, at)
    if parser.notes.lenient:
        parser.notes.missing.append("O() needs its limit: declare, say, `n -> \\infty`")
        return Term("apply", (gauge,), "Ocal", at)
    raise Refusal("O() needs its limit: end the formula with, say, \\quad (x \\to \\infty)", at)


def _depends(parser: Parser, gauge: Term, name: str) -> bool:
    """A declared limit is not that of a gauge in other symbols, unless an equation ties them."""
    scope = parser.notes.scope
    ties = [free_names(bound) for bound in scope.constraints if bound.op == "eq"]
    related = {name}.union(*(tie for tie in ties if name in tie))
    others = {*scope.variables, *parser.notes.unknowns}
    return any(map(gauge.mentions, related)) or not any(map(gauge.mentions, others))


def is_leibniz(parser: Parser, top: list[Token], bottom: list[Token]) -> bool:
    if not top or len(bottom) < 2 or top[0].text not in ("d", r"\partial"):
        return False
    if top[0].text == r"\partial":
        return True
    if bottom[0].text != "d" or bottom[1].kind != "letter":
        return False
    return bool(top[0].font) or len(top) == 1 or "d" not in parser.notes.known or top[1].text == "^"


def _order(upper: list[Token] | None) -> int:
    digits = "".join(texts(upper)) if upper else "1"
    if not digits.isdecimal() or not 1 <= int(digits[:3]) <= MAX_ORDER:
        at = upper[0].at if upper else 0
        raise Refusal(f"a derivative's order must be a number up to {MAX_ORDER}", at)
    return int(digits)


def derivative(parser: Parser, top: list[Token], bottom: list[Token], at: int) -> Term | None:
    """Read a fraction in Leibniz's notation, if it is one."""
    if not is_leibniz(parser, top, bottom):
        return None
    above = Cursor(top)
    sign, order = above.take().text, _order(above.script("^"))
    if bottom[0].text == "(":  # (\partial y)^2
        bottom = [*(below := Cursor(bottom)).enclosed(), *below.rest()]
    first, *parts = split(bottom, sign)
    if first or not parts:
        raise Refusal(f"each variable of a derivative needs its own {sign}", at)
    variables = []
    for part in parts:
        variable = parser.read(part)
        counted = order > 1 and variable.op == "pow" and variable.args[1].is_number
        count = _order([Token(str(variable.args[1].value), "digit", at)]) if counted else 1
        variables += [variable.args[0] if counted else variable] * count
    if len(variables) != order:
        raise Refusal("the orders above and below this derivative differ", at)
    if not above.text:
        return _differentiated(_reach(parser, variables), variables, at)
    body = parser.read(operand := above.rest())
    if parser.text == "(" and lone_name(operand):
        _skip_point(parser, body, variables)
    return _differentiated(body, variables, at)


def _skip_point(parser: Parser, function: Term, variables: list[Term]) -> None:
    """The bracket of df/dx (x) names the variable again; that of df/dx (0) is no factor."""
    inside, function = parser.inside(), substituted(function)
    point = [name.whole if (name := lone_name(part)) else "?" for part in split(inside, ",")]
    if point == [term.symbol for term in (function.args if function.op == "call" else variables)]:
        parser.enclosed()
    elif function.op == "call" or not has(inside[1:], "+", "-"):
        raise parser.refuse("this may be a point or a factor; write |_{x=a} or \\cdot")


def differential(parser: Parser, sign: Token, upper: list[Token] | None) -> Term:
    """Read dX alone, or df/dx with a slash."""
    if upper or parser.text == "^":
        raise Refusal("a higher derivative must be written with \\frac", sign.at)
    body = parser.factor()
    if parser.text == "/" and parser.peek(1).text == sign.text:
        parser.k += 2
        return _differentiated(body, [parser.factor()], sign.at)
    if not body.symbol and not body.bracket and body.op in ("pow", "index", "built", "defined"):
        raise Refusal("it is not clear what this differential applies to; add brackets", sign.at)
    return Term("differential", (body,), at=sign.at)


def _reach(parser: Parser, variables: list[Term]) -> Term:
    """Read what a derivative's sign applies to: the rest of the term."""
    if parser.text in ("+", "-"):
        raise parser.refuse("a derivative must stand before what it applies to")
    start = parser.k
    parser.operands += 1
    body = parser.signed()
    parser.operands -= 1
    if body.op == "mul" and not body.bracket and body.args[0].bracket:
        names = [part.symbol for variable in variables for part in variable.parts() if part.symbol]
        rest = [factor for factor in body.args[1:] if any(map(factor.mentions, names))]
        reason = "this may be inside or outside the derivative; add brackets"
        closed = body.args[0].bracket != "(" or body.args[0].op != "add"
        if rest and closed and not parser.ambiguous(reason, rest[0].at):
            parser.k = start
            return parser.factor()
    return body


def _differentiated(body: Term, variables: list[Term], at: int) -> Term:
    # The transposed variable of a Hessian comes last, wherever it is written.
    for variable in sorted(variables, key=lambda term: term.op in ("transpose", "adjoint")):
        conjugated = transposed = False
        while variable.op in ("conj", "transpose", "adjoint"):
            conjugated ^= variable.op != "transpose"
            transposed ^= variable.op != "conj"
            variable = variable.args[0]
        body = Term("leibniz", (body, variable), (conjugated, transposed), at)
    return body
