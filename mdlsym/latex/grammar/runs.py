"""Find the terms that stand on each side of an ellipsis."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from mdlsym.latex.grammar.cursor import step, texts
from mdlsym.latex.grammar.patterns import COUNTING, generic
from mdlsym.latex.grammar.tokens import SPACED, Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

DOTS = (r"\ldots", r"\vdots", r"\ddots")
LISTS = {",": r"\row", "&": r"\row", ";": r"\column", "\\\\": r"\column"}
_TIMES = (r"\cdot", r"\times")
_BREAKS = (*RELATION_SIGNS, *LISTS, r"\mid", r"\quad", r"\iff", r"\in", r"\to", ":", "|")
Span = tuple[int, int]


@dataclass(frozen=True)
class Run:
    """The terms on each side of the dots, nearest first, as spans of tokens."""

    operator: str
    before: list[Span]
    after: list[Span]
    endless: bool = False


def without_dotted_rows(tokens: list[Token]) -> list[Token]:
    r"""Let one \vdots stand for a matrix's row of dots."""
    done: list[Token] = []
    for token in tokens:
        dotted = texts(done[-2:]) == ["\\\\", r"\vdots"]
        if not (dotted and token.text in ("&", *DOTS)):
            done.append(token)
    return done


def with_commas(tokens: list[Token], depths: list[int], dots: int) -> list[Token]:
    r"""Part the members of a row that has only spaces, as [a_1 \; \cdots \; a_n] has."""
    outside = [k for k, depth in enumerate(depths) if depth < depths[dots]]
    start = max((k for k in outside if k < dots), default=0)
    end = min((k for k in outside if k > dots), default=0)
    if (tokens[start].text, tokens[end].text) != ("[", "]"):
        return []
    if any(
        depths[k] == depths[dots] and tokens[k].text in (*_BREAKS, *"+-", *_TIMES)
        for k in range(start, end)
        if tokens[k].text != r"\quad"
    ):
        return []
    called = start and (tokens[start - 1].text == "E" or tokens[start - 1].kind == "word")
    if called and tokens[start - 1].text not in ("diag", "Diag"):
        return []
    inside = [k for k in range(start + 1, end) if depths[k] == depths[dots]]
    cuts = [k for k in inside if tokens[k].gap == SPACED or tokens[k - 1].text == r"\quad"]
    if dots not in cuts:
        spans = (*_factors(tokens, start + 1, dots), *_factors(tokens, dots + 1, end))
        cuts = [dots, *(low for low, _ in spans)]
    comma, done = Token(",", "mark", tokens[dots].at), tokens[: start + 1]
    for k in range(start + 1, end):
        done += [comma] * (k in cuts and k > start + 1) + [tokens[k]] * (tokens[k].text != r"\quad")
    return [*done, *tokens[end:]]


def depths_of(tokens: list[Token]) -> list[int]:
    """Give each token's depth among brackets and bars. A bracket has that of its outside."""
    stack, depths = list[str](), list[int]()
    for before, token in pairwise([Token("+", "mark", 0), *tokens]):
        change = step(token)
        if token.text in ("|", r"\|"):
            operand = before.kind != "mark" or step(before) < 0 or before.text in ("|", r"\|", "!")
            closes = stack[-1:] == [token.text] and (token.side == "close" or operand)
            change = -1 if closes and token.side != "open" else 1
        elif change < 0:
            while stack[-1:] in (["|"], [r"\|"]):
                stack.pop()
        if change < 0 and stack:
            stack.pop()
        depths.append(len(stack))
        stack += [token.text] * (change > 0)
    return depths


def run_around(tokens: list[Token], depths: list[int], dots: int) -> Run | None:
    sign = tokens[dots - 1].text if dots else ""
    marks: tuple[str, ...]
    if sign in LISTS:
        operator, marks = LISTS[sign], (sign,)
        walls = [
            mark
            for mark in _BREAKS
            if mark != sign and (sign, mark) not in (("\\\\", "&"), (";", ","))
        ]
    elif sign in ("+", "-"):
        operator, marks, walls = r"\sum", ("+", "-"), [*_BREAKS]
    else:
        operator, marks, walls = r"\prod", _TIMES, [*_BREAKS, "+", "-", "/"]
    walls.remove("|")

    def is_wall(k: int) -> bool:
        return depths[k] < depths[dots] or (depths[k] == depths[dots] and tokens[k].text in walls)

    low = next((k + 1 for k in range(dots, -1, -1) if is_wall(k)), 0)
    high = next((k for k in range(dots, len(tokens)) if is_wall(k)), len(tokens))
    if sign in LISTS and not _is_array(tokens, depths, dots):
        return None
    if texts(tokens[low - 1 : low + 1]) == [r"\begin{array}", "{"]:
        low = next(k + 1 for k in range(low + 1, high) if depths[k] == depths[dots])
    if operator == r"\prod":
        spans = [*_factors(tokens, low, dots), (dots, dots + 1), *_factors(tokens, dots + 1, high)]
    else:
        cuts = [
            k for k in range(low, high) if depths[k] == depths[dots] and tokens[k].text in marks
        ]
        cuts = [k for k in cuts if tokens[k - 1].text not in ("^", "_")]
        kept = operator == r"\sum"  # a term keeps its sign
        spans = [
            (a + (not kept and a in cuts), b) for a, b in pairwise([low, *cuts, high]) if a < b
        ]
    middle = next(j for j, (a, b) in enumerate(spans) if a <= dots < b)
    if {*texts(tokens[slice(*spans[middle])])} - {*DOTS, "+", "-"}:
        return None
    before, after = spans[:middle][::-1], spans[middle + 1 :]
    if operator == r"\sum" and not after:  # the general term stands between two runs of dots
        again = [j for j, (a, b) in enumerate(before[:2]) if tokens[b - 1].text == r"\ldots"]
        if again != [1] or len(before) < 3:
            return None
        return Run(operator, before[2:], [before[0], spans[middle]], endless=True)
    return Run(operator, before, after) if before and after else None


def _is_array(tokens: list[Token], depths: list[int], dots: int) -> bool:
    """Tell the list of a vector or of a function's arguments from that of a set or a range."""
    start = next((k for k in range(dots, -1, -1) if depths[k] < depths[dots]), None)
    if start is None:
        return False
    opening, called = tokens[start].text, start > 0 and tokens[start - 1].kind == "word"
    matrix = "matrix" in opening or "array" in opening
    return opening in "([|" or matrix or (opening == r"\{" and called)


def _factors(tokens: list[Token], low: int, high: int) -> Iterator[Span]:
    parser = generic(tokens[low:high])
    while parser.accept(*_TIMES) or parser.text:
        if not parser.text or parser.text in DOTS:
            return
        start = parser.k
        called = parser.peek().kind == "letter" and parser.text not in COUNTING - {"p", "P"}
        parser.factor()
        if called and parser.text == "(" and "+" not in texts(parser.inside()[:2]):
            parser.factor()
        if len(parser.tokens) != high - low:
            raise Refusal("the factors cannot be told apart", 0)
        yield low + start, low + parser.k
