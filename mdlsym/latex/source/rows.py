"""Join the rows of displays into equations: an equation may run on, and a chain has steps."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from mdlsym.latex.grammar.cursor import Cursor, has, split, step
from mdlsym.latex.grammar.tokens import Refusal, Token, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.source.displays import MAX_DISPLAY, Row
from mdlsym.latex.source.events import Passage, Text
from mdlsym.latex.source.macros import RUNAWAY

_OPERATORS = ("+", "-", r"\times", r"\cdot", r"\pm", r"\otimes", "/")
_LAYOUT = ("aligned", "split", "gathered", "equation", "align", "multline", "gather", "multlined")
_WRAPPERS = {rf"\{end}{{{name}}}" for name in _LAYOUT for end in ("begin", "end")}
_WRAPPERS |= {"$", r"\[", r"\]", r"\(", r"\)"}
_REMARKS = ("for", "where", "if", "with", "when", "as", r"\forall")


def _cut(tokens: list[Token], mark: str) -> list[list[Token]]:
    """Cut outside braces and environments; a bracket may stay open from one row to the next."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += step(token) if token.text[-1] in "{}" and token.text[1:] not in ("{", "}") else 0
        if token.text == mark and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _unboxed(tokens: list[Token]) -> list[Token]:
    """Take off the braces around a whole relation, such as those of a box."""
    for _ in range(3):
        cursor = Cursor(tokens)
        if cursor.text == "{" and (
            has(inside := cursor.enclosed(), *RELATION_SIGNS) or not cursor.text
        ):
            tokens = inside + cursor.rest()
    return tokens


def without_alignment(tokens: list[Token]) -> list[Token]:
    """Drop a row's first ampersand; later ones part columns, as a wide space does."""
    first, *cells = _cut(tokens, "&")
    aligned = bool(cells) and not (has(first, *RELATION_SIGNS) and has(cells[0], *RELATION_SIGNS))
    row = [*first, *(cells[0] if aligned else [])]
    for cell in filter(None, cells[aligned:]):
        row += [Token(r"\quad", "mark", cell[0].at), *cell]
    while row and row[0].text == r"\quad":
        del row[0]
    return row


def runs_on(before: list[Token], row: list[Token]) -> bool:
    """Tell whether a row finishes the side that the rows before it left open."""
    marks = [token.text for token in before if token.text not in (r"\quad", r"\ldots")]
    if not marks or not row:
        return True
    if _is_open(before, row):
        return True
    if row[0].text in RELATION_SIGNS:
        return not has(before, *RELATION_SIGNS)
    opening = split(row, r"\quad", ",")[0]
    if row[0].text == "-" and has(opening, *RELATION_SIGNS) and has(before, *RELATION_SIGNS):
        return False
    return row[0].text in _OPERATORS or (
        marks[-1] not in ",.;"
        and not has(row, *RELATION_SIGNS, r"\in", r"\to")
        and row[0].kind != "word"
    )


def flattened(tokens: list[Token]) -> list[Token]:
    """Put rows on one line, with a wide space between those that are formulas of their own."""
    flat: list[Token] = []
    tokens = [token for token in _unboxed(tokens) if token.text not in _WRAPPERS]
    for row in map(without_alignment, _cut(tokens, "\\\\")):
        if row and not runs_on(flat, row) and row[0].text not in RELATION_SIGNS:
            flat.append(Token(";", "mark", row[0].at))
        flat += _unboxed(row) if sum(map(step, row)) == 0 else row
    return flat


def _tokens(row: Row) -> list[Token]:
    try:
        return without_alignment(tokenize(row.latex[:MAX_DISPLAY]))
    except Refusal:
        return [Token(mark, "mark", 0) for mark in ("?", "=", "?")]


def passages(events: Iterable[Row | Text]) -> Iterator[list[Passage] | Text]:
    """Group rows into chains of passages. Text within a chain comes before it."""
    chain: list[Passage] = []
    before: list[Token] = []
    waiting: list[Text] = []
    for event in events:
        if isinstance(event, Text):
            waiting += [event] if event.text.strip() or event.kind != "prose" else []
            continue
        if chain and len(chain[-1].source) > MAX_DISPLAY and not event.first:
            continue  # it will be refused for its length
        row = _tokens(event)
        last = chain[-1] if chain else Passage()
        start = row[0].text if row else ""
        apart = event.first and bool(waiting or last.number or not event.bare)
        unsure = bool(chain) and not (event.first or event.tied) and _is_unsure(before, row)
        same = bool(event.number) and event.number == last.number and not event.first
        unfinished = event.tied or (
            runs_on(before, row) and not (event.first and _is_whole(before, row))
        )
        stepping = start in RELATION_SIGNS and not (event.first and waiting)
        if unsure and last.number and not same and start != "-":
            unfinished = unsure = False
        last.unsure |= unsure
        joins = same or unfinished or start in _REMARKS or (stepping and not last.number)
        if chain and not apart and joins:
            target = last
        elif chain and stepping:
            chain.append(target := Passage(continues=True))
        else:
            yield from _closed(chain)
            yield from waiting
            chain, waiting = [target := Passage()], []
        before = [*before[-2000:], *row] if target.source else row
        _extend(target, _passage(event))
    yield from _closed(chain)
    yield from waiting


def _passage(row: Row) -> Passage:
    return Passage(row.latex, number=row.number, file=row.file, line=row.line, last_line=row.line)


def _extend(passage: Passage, more: Passage) -> None:
    if not passage.source:
        passage.file, passage.line = more.file, more.line
    passage.source += (r" \\ " if passage.source else "") + more.source
    passage.number = passage.number or more.number
    passage.last_line = more.last_line
    passage.unsure |= more.unsure


def _closed(chain: list[Passage]) -> Iterator[list[Passage]]:
    """Give a chain's unnumbered last steps to the number before them."""
    if len(chain) > 1 and not chain[-1].number:
        last = chain.pop()
        _extend(chain[-1], last)
    for passage in chain:
        if RUNAWAY in passage.source:
            passage.fault = f"the macro {passage.source.split(RUNAWAY)[1]} expands without end"
        elif len(passage.source) > MAX_DISPLAY:
            passage.fault = f"a display may have at most {MAX_DISPLAY:,} characters"
        elif re.fullmatch(r"\$\$|\\\[|\\begin\{[^{}]*\}", passage.source):
            passage.fault = "this display is never closed"
        passage.quoted = passage.source = passage.source.replace(RUNAWAY, "")
    if chain:
        yield chain


def _is_unsure(before: list[Token], row: list[Token]) -> bool:
    """Tell a row that may finish the last side, or may begin a formula of its own."""
    if not row or not has(before, *RELATION_SIGNS) or before[-1].text in ",.;":
        return False
    if _is_open(before, row):
        return False
    if row[0].text == "-":
        return not runs_on(before, row)
    return runs_on(before, row) and row[0].text not in (*_OPERATORS, *RELATION_SIGNS)


def _is_whole(before: list[Token], row: list[Token]) -> bool:
    """A display goes on into the next only if an operator or an open bracket says so."""
    return not (_is_open(before, row) or Cursor(row).text in (*_OPERATORS, *RELATION_SIGNS))


def _is_open(tokens: list[Token], row: list[Token]) -> bool:
    """Tell an operator or a bracket that waits for this row. No bracket holds a whole equation."""
    *_, previous, last = (
        "",
        "",
        *(t.font or t.text for t in tokens if t.text != r"\quad"),
    )
    dangling = last in (*_OPERATORS, *RELATION_SIGNS) and previous not in ("^", "_")
    equation = has(row, "=") and min(accumulate(map(step, row))) == 0
    return dangling or (sum(map(step, tokens)) > 0 and not equation)
