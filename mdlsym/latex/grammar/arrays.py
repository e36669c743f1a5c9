"""Brackets and what they hold: bars, norms, matrices, cases, entries, and marks such as ^T."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.spelling import name_to_latex
from mdlsym.latex.grammar import calls, sets
from mdlsym.latex.grammar.cursor import (
    Cursor,
    Term,
    built,
    has,
    is_relation,
    outermost,
    split,
    substituted,
    texts,
)
from mdlsym.latex.grammar.names import Name, lone_name, names_in
from mdlsym.latex.grammar.tokens import SPACED, Refusal, Token, spelled, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser

NUMERIC_FRACTION = re.compile(r"\\frac(\d\d|\{\d\}\{\d\})")
_NORMS = {"1": "1", "2": "2", "infty": "inf", "F": "fro", "*": "nuc", "op": "2"}
_NORMS |= {"fro": "fro", "Fro": "fro", "nuc": "nuc", "ell_1": "1", "ell_2": "2"}
_MARKS = {"T": "transpose", r"\top": "transpose", "H": "adjoint", "*": "conj", r"\star": "conj"}
_FILLER = ("if", "for", "when", "whenever", r"\quad", ",", ".", ";", ":")


def bracketed(parser: Parser) -> Term:
    first = parser.peek()
    if first.text == r"\{" and parser.peek(1).text == r"\begin{array}":
        parser.take()
        return _cases(parser, _rows(parser), first.at)
    inside = parser.enclosed()
    listed = first.text == "[" or (first.text == "(" and has(inside, r"\row"))
    if listed and has(inside, ",", ";"):
        return _block(parser, [split(row, ",") for row in split(inside, ";")], first.at)
    term = parser.read(inside)
    if first.text == "(" and inside[0].text == r"\begin{array}":
        term = _stacked(term)
    spaced = sum(token.gap == SPACED for _, token in outermost(inside[1:]))
    if (
        first.text == "["
        and term.op == "mul"
        and spaced == len(term.args) - 1
        and all(a.symbol for a in term.args)
    ):
        reason = "this may be a row or a product; write a row with commas"
        if not parser.ambiguous(reason, first.at):
            return Term("block", term.args, len(term.args), first.at)
    return replace(term, bracket=first.text)


def fenced(parser: Parser) -> Term:
    token = parser.peek()
    if token.text in ("|", r"\|"):
        return _bars(parser)
    if token.text in (r"\lfloor", r"\lceil"):
        op = "floor" if token.text == r"\lfloor" else "ceiling"
        return Term(op, (parser.read(parser.enclosed()),), at=token.at)
    if token.text == r"\langle":
        sides = split(parser.enclosed(), ",")
        if len(sides) > 2 or has(sides[0], "|", r"\mid"):
            raise Refusal("angle brackets are read only as a mean or an inner product", token.at)
        return Term(
            "inner" if len(sides) == 2 else "expectation",
            tuple(map(parser.read, sides)),
            at=token.at,
        )
    if re.fullmatch(r"\\begin\{[dr]?cases\}", token.text):
        return _cases(parser, _rows(parser), token.at)
    if re.fullmatch(r"\\begin\{([pbBv]?(small)?matrix|array)\}", token.text):
        block = _block(parser, _rows(parser), token.at)
        block = _stacked(block) if "{p" in token.text else block
        return Term("det", (block,), at=token.at) if "{v" in token.text else block
    raise parser.unexpected()


def _stacked(block: Term) -> Term:
    """Two whole numbers in round brackets, one above the other, may be a binomial coefficient."""
    leaves = [part for part in block.parts() if not part.args]
    whole = all(part.is_number or part.symbol in (*"ijklmnpqrKLMN", "ell") for part in leaves)
    plain = all(
        part.op in ("add", "neg", "mul") for a in block.args for part in a.parts() if part.args
    )
    paired = block.op == "block" and (len(block.args), block.value) == (2, 1)
    return replace(block, op="stack") if paired and whole and plain else block


def _bars(parser: Parser) -> Term:
    first = parser.take()
    closed = first.text == "|" == parser.peek(1).text
    if closed and (members := sets.indicator(parser, [parser.peek()])):
        parser.k += 2
        return Term("trace", (Term("diag", (built(members),)),), at=first.at)
    bars = (k for k in range(parser.k + 1, len(parser.tokens)) if parser.tokens[k].text == "|")
    later = list(islice(bars, 2))
    doubled = first.text == parser.text == "|" and len(later) > 1 and later[0] + 1 == later[1]
    doubled = doubled and parser.tokens[later[0]].side != "open"
    if doubled:
        parser.take()
    parser.bars.append(first.text)
    body = parser.expression()
    parser.bars.pop()
    if not all(parser.accept(first.text) for _ in range(1 + doubled)):
        raise parser.unexpected() if parser.text else Refusal("this bar is never closed", first.at)
    if first.text == "|" and not doubled:
        return Term("bars", (body,), at=first.at)
    lower, upper = parser.scripts()
    kind = _NORMS.get(spelled(lower)) if lower else ""
    if kind is None and spelled(lower or []) not in (*"pqr3456789", "3/2"):
        raise Refusal("the norms that can be read are 1, 2, p, \\infty, F and *", first.at)
    order = (parser.read(lower or []),) if kind is None else ()
    return parser.raised(Term("norm", (body, *order), kind, first.at), upper)


def _rows(parser: Parser) -> list[list[list[Token]]]:
    columns = parser.text == r"\begin{array}"
    cursor = Cursor(parser.enclosed())
    if columns:
        cursor.argument()
    rows = split([token for token in cursor.rest() if token.text != r"\hline"], "\\\\")
    return [split(row, "&") for row in rows if row]


def _block(parser: Parser, rows: list[list[list[Token]]], at: int) -> Term:
    if not rows or any(len(row) != len(rows[0]) for row in rows):
        raise Refusal("the rows of this matrix differ in length", at)
    cells = tuple(parser.read(cell) if cell else built(build.ZERO) for row in rows for cell in row)
    return Term("block", cells, len(rows[0]), at) if len(cells) > 1 else cells[0]


def _trimmed(tokens: list[Token]) -> list[Token]:
    kept = [k for k, token in enumerate(tokens) if token.text not in _FILLER]
    return tokens[kept[0] : kept[-1] + 1] if kept else []


def _cases(parser: Parser, rows: list[list[list[Token]]], at: int) -> Term:
    branches: list[Term] = []
    for row in rows:
        cells = row if len(row) > 1 else split(row[0], *_FILLER)
        value, *rest = [cell for cell in map(_trimmed, cells) if cell] or [[]]
        if len(rest) != 1 or len(branches) % 2:
            raise Refusal("each case needs a value and a condition", at)
        branches.append(parser.read(value))
        if spelled(rest[0]).lower() not in ("otherwise", "else", "elsewhere", "o.w", "o/w"):
            branches.append(_condition(parser, rest[0]))
    if not branches:
        raise Refusal("each case needs a value and a condition", at)
    return Term("cases", tuple(branches), at=at)


def _condition(parser: Parser, tokens: list[Token]) -> Term:
    if tokens[-1].text in ("even", "odd"):
        number = parser.read([token for token in tokens[:-1] if token.text != "is"])
        sign = Term("pow", (built(build.MINUS_ONE), number))
        return Term(
            "eq", (sign, built(build.ONE if tokens[-1].text == "even" else build.MINUS_ONE))
        )
    condition = parser.read_relation(sets.as_membership(tokens))
    if not is_relation(condition):
        raise Refusal("a case needs a condition, such as x > 0", tokens[0].at)
    return condition


def filled(parser: Parser, op: str, at: int) -> Term:
    """Read a bold 0 or 1, with its size if it has one, or an indicator."""
    lower = parser.script("_")
    for event in (lower, parser.tokens[parser.k :] if parser.text in ("(", "[", r"\{") else None):
        if op == "ones" and event:
            inside = Cursor(event).enclosed() if event[0].text in ("(", "[", r"\{") else event
            if has(inside, *RELATION_SIGNS):
                return calls.indicator(parser, inside if lower else parser.enclosed())
    if not lower:
        return Term("ones", at=at) if op == "ones" else built(build.ZERO, at)
    sizes = [parser.read(part) for part in split(lower, r"\times", ",")]
    if len(sizes) > 2:
        raise Refusal("a matrix has two sizes", at)
    if op == "zeros" and len(sizes) == 1:  # a column or a square, whichever fits
        return Term("zeros", (sizes[0],), at=at)
    return Term(op, (*sizes, built(build.ONE))[:2], at=at)


def identity(parser: Parser, name: Name) -> Term | None:
    if not name.lower:
        return Term("identity", at=name.at)
    if any(token.font or token.kind == "word" for token in name.lower):
        return None
    size = split(name.lower, r"\times", ",")
    if any(texts(other) != texts(size[0]) for other in size):
        if has(name.lower, ","):
            return None  # such as an indicator, or a family of integrals
        raise Refusal("an identity matrix is square", name.at)
    return Term("identity", (parser.read(size[0]),), at=name.at)


def index_parts(lower: list[Token]) -> list[list[Token]]:
    """Cut a subscript into its indices: at commas, or between two characters."""
    if len(lower) == 2 and all(t.kind != "mark" or t.text in (":", r"\cdot") for t in lower):
        return [lower[:1], lower[1:]]
    return split(lower, ",")


def is_array_range(ends: tuple[Term, ...]) -> bool:
    """Tell whether an index runs from 1 to a plain size, or over all of something."""
    low, high = map(substituted, ends) if len(ends) == 2 else (None, None)
    return not (low and high) or (low.value == build.ONE and bool(high.symbol or high.is_number))


def indexed(parser: Parser, base: Term, lower: list[Token], *, vector: bool, columns: bool) -> Term:
    parts, at = [lower] if vector else index_parts(lower), lower[0].at
    whole = [texts(part) in ([":"], [r"\cdot"]) for part in parts]
    if len(parts) > 2 or all(whole):
        raise Refusal("a matrix has two indices", at)
    if any(whole):
        index = parser.read(parts[whole.index(False)])
        if whole[0]:
            return Term("index", (base, index), ("column", [None]), at)
        row = Term("index", (Term("transpose", (base,)), index), ("column", [None]), at)
        return Term("transpose", (row,), at=at)
    indices = tuple(map(parser.read, parts))
    lengths = [_length(parser, index) for index in indices]
    kind = "column" if columns and not vector and len(parts) == 1 else "entry"
    return Term("index", (base, *indices), (kind, lengths), at)


def _length(parser: Parser, index: Term) -> Term | str | None:
    """Return how far a bound index runs, or its name if that is left open."""
    ends = parser.bound.get(index.symbol)
    if ends is None or not is_array_range(ends):
        return None
    return (
        index.symbol
        if not ends
        else None
        if ends[1].symbol in parser.bound
        else substituted(ends[1])
    )


def subscripted(parser: Parser, base: Term, lower: list[Token], at: int) -> Term:
    """Read the subscript of a bracket: an entry, or Pochhammer's symbol."""
    if not lower or not (
        base.bracket or base.op in ("block", "array", "pow", "transpose", "adjoint", "diag", "vec")
    ):
        raise Refusal("this subscript cannot be read", at)
    multiple = len(lower) == 2 and lower[0].kind == "digit" and lower[1].kind == "letter"
    single = multiple or (
        is_scalar(parser, base) and not has(lower, ",") and lower[-1].kind != "letter"
    )
    return indexed(parser, base, lower, vector=single, columns=False)


def is_scalar(parser: Parser, term: Term) -> bool:
    """Tell a term in which nothing is, or looks like, an array."""
    unknowns = parser.notes.unknowns
    return not any(
        part.op in ("block", "identity", "array")
        or (part.op == "built" and part.value.shape)
        or (part.op == "unknown" and (unknowns[part.value].bold or unknowns[part.value].capital))
        for part in term.parts()
    )


def projector(parser: Parser, name: Name) -> Term | None:
    r"""Read \Pi_A, the projector on the columns of A, and \Pi_A^\perp or P_A^\perp."""
    notes, apart = parser.notes, texts(name.upper or []) == [r"\perp"]
    if name.stem not in ("Pi", "P", "Pcal") or name.decorated in notes.known:
        return None
    if name.full in notes.known:
        if not apart:
            return None
        onto = parser.read(tokenize(name_to_latex(name.full)))
    else:
        matrix = lone_name(name.lower or [])
        marked = any(
            n.full == name.full and texts(n.upper or []) == [r"\perp"]
            for n in names_in(notes.tokens)
        )
        if not (matrix and (marked or (name.stem == "Pi" and matrix.whole in notes.known))):
            return None
        columns = parser.read(name.lower or [])
        if is_scalar(parser, columns):
            return None
        onto = Term("projector", (columns,), at=name.at)
    meaning = Term("complement", (onto,), at=name.at) if apart else onto
    term = Term("defined", (meaning,), name.decorated if apart else name.full, name.at)
    return term if apart else parser.raised(term, name.upper)


def marked(parser: Parser, base: Term, upper: list[Token]) -> Term | None:
    """Read a superscript that is a mark: T, H, a star, a plus, a dagger or a prime."""
    if upper and base.op == "index" and len(base.args) == 3 and not base.bracket:
        return _marked_entry(parser, base, upper)
    return _marked(parser, base, upper)


def _marked_entry(parser: Parser, entry: Term, upper: list[Token]) -> Term | None:
    """A^T_{ij} is an entry of the transpose, while A^{-1}_{ij} has two meanings."""
    if texts(upper) == ["-", "1"]:
        reason = "this may be an entry of the inverse; write [A^{-1}]_{ij} or 1/A_{ij}"
        if not parser.ambiguous(reason, upper[0].at):
            inverse = Term("pow", (entry.args[0], built(build.MINUS_ONE)), at=entry.at)
            return replace(entry, args=(inverse, *entry.args[1:]))
    letter = upper[-1]
    power = not letter.font and letter.text in (*parser.notes.known, *parser.notes.bare)
    flips = letter.text in ("T", "H", r"\top", r"\dagger", "+") and not power
    if flips and (matrix := _marked(parser, entry.args[0], upper)):
        return replace(entry, args=(matrix, *entry.args[1:]))
    return _marked(parser, entry, upper)


def _marked(parser: Parser, base: Term, upper: list[Token]) -> Term | None:
    marks, at = texts(upper), upper[0].at if upper else 0
    if marks in (["+"], [r"\dagger"], ["'"]):
        op = {"+": "pinv", "'": "primed"}.get(marks[0], "dagger")
        others = set(texts(parser.notes.tokens)) & {"T", r"\top", "H"}
        return Term(op, (base,), bool(others) if op == "dagger" else None, at)
    inverted = marks[:1] == ["-"]
    letters = upper[inverted:]
    if not 0 < len(letters) <= 2 or any(token.text not in _MARKS for token in letters):
        return None
    italic = letters[0].kind == "letter" and not letters[0].font
    exponential = base.op == "built" and (base.is_number or base.value == build.E)
    if italic and (exponential or letters[0].text in parser.bound):
        return None
    for token in letters:
        exponent = (token.text, inverted) if italic and len(letters) == 1 else None
        op = _MARKS[token.text]
        if op == "conj" and len(letters) == 1 and parser.notes.convention("star") == "adjoint":
            op = "adjoint"
        base = Term(op, (base,), exponent, at)
    if inverted and base.value is None:
        return Term("pow", (base, built(build.MINUS_ONE)), at=at)
    return base
