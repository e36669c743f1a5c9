"""Join the rows of displays into equations: an equation may run on, and a chain has steps."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from mdlsym.latex.grammar.cursor import Cursor, has, split, step
from mdlsym.latex.grammar.tokens import Refusal, Token, spelled, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.source.displays import Row
from mdlsym.latex.source.events import Passage, Text
from mdlsym.latex.source.numbering import Labels
from mdlsym.latex.source.rendering import rendered

MAX_DISPLAY = 20_000

_SUBJECT = re.compile(r"(s\.t\.|subjectto)", re.IGNORECASE)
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


def _without_reason(tokens: list[Token]) -> list[Token]:
    """Close a side before the next step: drop the words beside it, or join what a space parts."""
    side = split(tokens, *RELATION_SIGNS)[-1]
    head, *rest = split(side, r"\quad")
    aside = [token for cell in rest for token in cell]
    if not head or not aside or has(head, ",", ";"):
        return tokens
    is_worded = any(token.font == "text" for token in aside[:2]) or aside[0].text == r"\because"
    return [*tokens[: len(tokens) - len(side)], *head, *([] if is_worded else aside)]


def flattened(tokens: list[Token]) -> list[Token]:
    """Put rows on one line, with a wide space between those that are formulas of their own."""
    flat: list[Token] = []
    tokens = [token for token in _unboxed(tokens) if token.text not in _WRAPPERS]
    for row in map(without_alignment, _cut(tokens, "\\\\")):
        if row and _dangling(flat) == row[0].text:  # the sign is repeated after the break
            while flat.pop().text == r"\quad":
                pass
        if row and row[0].text in RELATION_SIGNS:
            flat = _without_reason(flat)
        elif row and not runs_on(flat, row):
            flat.append(Token(";", "mark", row[0].at))
        flat += _unboxed(row) if sum(map(step, row)) == 0 else row
    return flat


def _tokens(latex: str) -> list[Token]:
    try:
        return without_alignment(tokenize(latex[:MAX_DISPLAY]))
    except Refusal:
        return [Token(mark, "mark", 0) for mark in ("?", "=", "?")]


def passages(events: Iterable[Row | Text], labels: Labels) -> Iterator[list[Passage] | Text]:
    """Group rows into chains of passages. Text within a chain comes before it."""
    chain: list[Passage] = []
    before: list[Token] = []
    waiting: list[Text] = []
    is_constrained = False
    for event in events:
        if isinstance(event, Text):
            text, title = labels.resolve(event.text), labels.resolve(event.title)
            event = replace(event, text=text, title=title)
            waiting += [event] if text.strip() or event.kind != "prose" else []
            continue
        if chain and len(chain[-1].source) > MAX_DISPLAY and not event.first:
            continue  # it will be refused for its length
        new = rendered(event, labels)
        row = _tokens(new.source)
        last = chain[-1] if chain else Passage()
        start = row[0].text if row else ""
        is_constrained = not event.first and (is_constrained or bool(_SUBJECT.match(spelled(row))))
        tied = event.tied or is_constrained
        is_broken = event.first and bool(last.fault or new.fault or last.cell != new.cell)
        apart = is_broken or (event.first and bool(waiting or last.number or not event.bare))
        unsure = bool(chain) and not (event.first or tied) and _is_unsure(before, row)
        same = bool(new.number) and new.number == last.number and not event.first
        unfinished = tied or (runs_on(before, row) and not (event.first and _is_whole(before, row)))
        stepping = start in RELATION_SIGNS and not (is_broken or (event.first and waiting))
        if unsure and last.number and not same and start != "-":
            unfinished = unsure = False
        last.unsure |= unsure
        joins = same or unfinished or start in _REMARKS or (stepping and not last.number)
        if chain and not apart and joins:
            _extend(last, new)
            before = [*before[-2000:], *row]
            continue
        if chain and stepping:
            new.continues = True
        else:
            yield from _closed(chain)
            yield from waiting
            chain, waiting = [], []
        chain.append(new)
        before = row
    yield from _closed(chain)
    yield from waiting


def _extend(passage: Passage, more: Passage) -> None:
    if more.source:
        passage.source += r" \\ "
        shift = len(passage.source)
        passage.macros += [
            replace(m, start=m.start + shift, end=m.end + shift) for m in more.macros
        ]
        passage.source += more.source
        passage.last_line = more.last_line if more.file == passage.file else passage.last_line
    if not passage.quoted.endswith(more.quoted):  # else one macro made both rows
        passage.quoted += r" \\ " + more.quoted
    numbers = [passage.number, *passage.other_numbers, more.number, *more.other_numbers]
    passage.number, *passage.other_numbers = [*dict.fromkeys(filter(None, numbers))] or [""]
    passage.number_is_sure &= more.number_is_sure
    passage.key, passage.fault = passage.key or more.key, passage.fault or more.fault
    passage.unsure |= more.unsure


def _closed(chain: list[Passage]) -> Iterator[list[Passage]]:
    """Give a chain's unnumbered last steps to the number before them."""
    if len(chain) > 1 and not chain[-1].number:
        last = chain.pop()
        _extend(chain[-1], last)
    for passage in chain:
        if len(passage.source) > MAX_DISPLAY and not passage.fault:
            passage.fault = f"a display may have at most {MAX_DISPLAY:,} characters"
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


def _dangling(tokens: list[Token]) -> str:
    """Return the sign with which a row ends, if it waits for an operand."""
    *_, previous, last = "", "", *(t.font or t.text for t in tokens[-9:] if t.text != r"\quad")
    return last if last in (*_OPERATORS, *RELATION_SIGNS) and previous not in ("^", "_") else ""


def _is_open(tokens: list[Token], row: list[Token]) -> bool:
    """Tell an operator or a bracket that waits for this row. No bracket holds a whole equation."""
    equation = has(row, "=") and min(accumulate(map(step, row))) == 0
    return bool(_dangling(tokens)) or (sum(map(step, tokens)) > 0 and not equation)
