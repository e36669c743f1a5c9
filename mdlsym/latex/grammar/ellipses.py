r"""Write out the dots in a sum, a product or a list, where its terms leave only one pattern.

A list becomes ``\row`` or ``\column``, which take their limits as ``\sum`` does.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex.families.bounds import minus, plus
from mdlsym.latex.grammar.cursor import step, texts
from mdlsym.latex.grammar.names import names_in
from mdlsym.latex.grammar.patterns import COUNTING, Pattern, generic, paired, patterns, with_slots
from mdlsym.latex.grammar.tokens import Refusal, Token, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

MAX_DOTS = 24
_MOST_TERMS = 8
_DOTS = (r"\ldots", r"\vdots", r"\ddots")
_LISTS = {",": r"\row", "&": r"\row", ";": r"\column", "\\\\": r"\column"}
_TIMES = (r"\cdot", r"\times")
_BREAKS = (*RELATION_SIGNS, *_LISTS, r"\mid", r"\quad", r"\iff", r"\in", r"\to", ":", "|")
Span = tuple[int, int]


@dataclass(frozen=True)
class _Run:
    """The terms on each side of the dots, nearest first, as spans of tokens."""

    operator: str
    before: list[Span]
    after: list[Span]
    endless: bool = False


def without_dots(tokens: list[Token], taken: Iterable[str] = ()) -> list[Token]:
    """Rewrite each run that has a pattern, the innermost first. Leave all else alone."""
    if not any(token.text in _DOTS for token in tokens):
        return tokens
    used, tried, fixed = {*taken, *texts(tokens)}, set[int](), set[str]()
    names = [name for name in (*"kjlrqsuv", "nu", "kappa") if name not in used]
    tokens = _without_dotted_rows(tokens)
    while len(tried) < MAX_DOTS:
        depths = _depths(tokens)
        places = [k for k, t in enumerate(tokens) if t.text in _DOTS and t.at not in tried]
        if not places:
            break
        dots = max(places, key=lambda k: (depths[k], tokens[k].text == r"\ldots", k))
        tried.add(tokens[dots].at)
        with suppress(Refusal):
            if run := _run(tokens, depths, dots):
                spans = (*run.before, *run.after)
                inside = {t.text for low, high in spans for t in tokens[low:high]}
                for index in [name for name in names if name not in inside][:1]:
                    tokens = _rewritten(tokens, run, index, frozenset(fixed)) or tokens
                    fixed.add(index)
    return tokens


def _without_dotted_rows(tokens: list[Token]) -> list[Token]:
    r"""Let one \vdots stand for a matrix's row of dots."""
    done: list[Token] = []
    for token in tokens:
        dotted = texts(done[-2:]) == ["\\\\", r"\vdots"]
        if not (dotted and token.text in ("&", *_DOTS)):
            done.append(token)
    return done


def _depths(tokens: list[Token]) -> list[int]:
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


def _run(tokens: list[Token], depths: list[int], dots: int) -> _Run | None:
    sign = tokens[dots - 1].text if dots else ""
    marks: tuple[str, ...]
    if sign in _LISTS:
        operator, marks = _LISTS[sign], (sign,)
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
    if sign in _LISTS and not _is_array(tokens, depths, dots):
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
    if {*texts(tokens[slice(*spans[middle])])} - {*_DOTS, "+", "-"}:
        return None
    before, after = spans[:middle][::-1], spans[middle + 1 :]
    if operator == r"\sum" and not after:  # the general term stands between two runs of dots
        again = [j for j, (a, b) in enumerate(before[:2]) if tokens[b - 1].text == r"\ldots"]
        if again != [1] or len(before) < 3:
            return None
        return _Run(operator, before[2:], [before[0], spans[middle]], endless=True)
    return _Run(operator, before, after) if before and after else None


def _is_array(tokens: list[Token], depths: list[int], dots: int) -> bool:
    """Tell the list of a vector or of a function's arguments from that of a set or a range."""
    start = next((k for k in range(dots, -1, -1) if depths[k] < depths[dots]), None)
    if start is None:
        return False
    opening, called = tokens[start].text, start > 0 and tokens[start - 1].kind == "word"
    return opening in "([|" or opening.startswith(r"\begin") or (opening == r"\{" and called)


def _factors(tokens: list[Token], low: int, high: int) -> Iterator[Span]:
    parser = generic(tokens[low:high])
    while parser.accept(*_TIMES) or parser.text:
        if not parser.text or parser.text in _DOTS:
            return
        start = parser.k
        called = parser.peek().kind == "letter" and parser.text not in COUNTING - {"p", "P"}
        parser.factor()
        if called and parser.text == "(" and "+" not in texts(parser.inside()[:2]):
            parser.factor()
        if len(parser.tokens) != high - low:
            raise Refusal("the factors cannot be told apart", 0)
        yield low + start, low + parser.k


def _rewritten(tokens: list[Token], run: _Run, index: str, fixed: frozenset[str]) -> list[Token]:
    """Put an operator for the terms that fit, whichever end has the general term."""
    for mirrored in (False, True)[: 2 - run.endless]:
        first, last = (run.after, run.before) if mirrored else (run.before, run.after)
        general = tokens[slice(*last[0])]
        for spelling in (paired, list) if _has_lettered_pair(general) else (list, paired):
            sides = [
                [spelling(tokens[a:b]) for a, b in side[:_MOST_TERMS]] for side in (first, last)
            ]
            if fit := _fit(sides[0], sides[1], fixed):
                pattern, *counts = fit
                before, after = counts[::-1] if mirrored else counts
                start, end = run.before[before - 1][0], run.after[after - 1 + run.endless][1]
                if run.endless and (pattern.direction < 0 or not free_names(pattern.last)):
                    return []
                falls = (pattern.direction < 0) != mirrored
                written = _operator(run, pattern, index, falls, tokens[start].at)
                return [*tokens[:start], *written[tokens[start].text not in "+-" :], *tokens[end:]]
    return []


def _has_lettered_pair(tokens: list[Token]) -> bool:
    """Tell a_{1n} and a_{n1}, in which two indices are likelier than one."""
    pairs = (name.lower for name in names_in(tokens) if name.lower and len(name.lower) == 2)
    return any(token.kind == "letter" for pair in pairs for token in pair)


def _fit(
    first: list[list[Token]], last: list[list[Token]], fixed: frozenset[str]
) -> tuple[Pattern, int, int] | None:
    """Choose the pattern that explains the most terms, and count those on each side."""
    fits = []
    for pattern in patterns(last[0], first[0], len(first), fixed):
        before = _count(pattern, pattern.first, -1, first, fixed)
        after = _count(pattern, pattern.last, 1, last, fixed)
        if before and after:
            ends = (
                pattern.beyond(pattern.first, 1 - before),
                pattern.beyond(pattern.last, after - 1),
            )
            slots = [pattern.slot(j, ends[1]) for j in range(len(pattern.slots))]
            fits.append((replace(pattern, slots=slots, first=ends[0], last=ends[1]), before, after))

    def merit(fit: tuple[Pattern, int, int]) -> tuple[int, bool, bool]:
        pattern = fit[0]
        symbolic = bool(free_names(minus(pattern.last, pattern.first)))
        return fit[1] + fit[2], symbolic, pattern.direction > 0

    best = [fit for fit in fits if merit(fit) == max(map(merit, fits))]
    return best[0] if len({pattern.length for pattern, _, _ in best}) == 1 else None


def _count(
    pattern: Pattern, end: Node, way: int, terms: list[list[Token]], fixed: frozenset[str]
) -> int:
    """Count the terms that go on with a pattern. If the next looks like them, none does."""
    for count, tokens in enumerate(terms[1:], 1):
        try:
            term = generic(tokens).read(tokens)
        except Refusal:
            return count
        if not pattern.gives(pattern.beyond(end, way * count), term):
            skips = any(pattern.gives(pattern.beyond(end, way * (count + n)), term) for n in (1, 2))
            alike = _outline(tokens, fixed) == _outline(terms[count - 1], fixed)
            return 0 if skips or alike else count
    return len(terms)


def _outline(tokens: list[Token], fixed: frozenset[str]) -> list[str]:
    marks = texts(with_slots(tokens, fixed, grouped=True)[0])
    return [mark[0] if mark[0] == "#" else mark for mark in marks if mark not in "+-{}()"]


def _operator(run: _Run, pattern: Pattern, index: str, falls: bool, at: int) -> list[Token]:
    """Spell the operator with its limits and its body, after a plus sign."""
    low, high = (pattern.first, pattern.last)[:: pattern.direction]
    k = build.symbol(index)
    k = minus(plus(low, high), k) if falls and run.operator != r"\sum" else k

    def spelled(latex: str) -> list[Token]:
        return [replace(token, at=at, end=0) for token in tokenize(latex)]

    body: list[Token] = []
    for before, token, after in zip(
        *([*spelled("+"), *pattern.tokens, *spelled("+")][j:] for j in range(3)), strict=False
    ):
        if token.text[0] != "#":
            body.append(token)
            continue
        slot = spelled(to_latex(pattern.slot(int(token.text[1:]), k)))
        if before.text in ("^", "_", r"\frac", r"\binom"):
            marks = "{}"
        else:
            alone = before.text in "({," and after.text in ")},"
            marks = (
                ""
                if alone or (slot[0].kind == "letter" == slot[-1].kind and len(slot) == 1)
                else "()"
            )
        body += [
            *(Token(m, "mark", at) for m in marks[:1]),
            *slot,
            *(Token(m, "mark", at) for m in marks[1:]),
        ]
    top = r"\infty" if run.endless else to_latex(high)
    head = spelled(rf"{run.operator}_{{{to_latex(build.symbol(index))}={to_latex(low)}}}^{{{top}}}")
    inner = [*head, *spelled("("), *body, *spelled(")")]
    listed = run.operator in _LISTS.values()
    return [*spelled("+"), *(inner if listed else [*spelled("("), *inner, *spelled(")")])]
