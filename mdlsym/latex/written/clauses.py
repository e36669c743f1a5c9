"""Cut a display or an inline formula into clauses, and read each side of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node
from mdlsym.latex.declarations.remarks import KEYWORDS, pieces_of
from mdlsym.latex.grammar import laws
from mdlsym.latex.grammar.cursor import Cursor, has, outermost, split, texts
from mdlsym.latex.grammar.ellipses import without_dots
from mdlsym.latex.grammar.names import lone_name
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, RELATION_SIGNS
from mdlsym.latex.source.rows import flattened
from mdlsym.latex.written.habits import Habits
from mdlsym.latex.written.parser import EVERYWHERE, Lenient, Notebook
from mdlsym.latex.written.trees import verbatim, with_narrow_derivatives

SIGNS: dict[str, str] = {
    **RELATION_SIGNS,
    **dict.fromkeys((r"\gets", r"\leftarrow", r"\longleftarrow", r"\mapsto"), "becomes"),
    **dict.fromkeys((r"\in", r"\notin", r"\subset", r"\subseteq"), "in"),
    **dict.fromkeys((r"\ll", r"\gg", r"\lesssim", r"\gtrsim", r"\gtrless", r"\lessgtr"), "versus"),
    **dict.fromkeys((r"\lessapprox", r"\gtrapprox", r"\asymp"), "versus"),
    r"\propto": "propto",
    r"\to": "tends",
}
_CONNECTIVES = (r"\implies", r"\iff", r"\therefore", r"\Leftarrow", r"\impliedby", "or", r"\lor")
_PROSE = {*KEYWORDS, "and", "or", "otherwise", "else", "all", "that", "any", "every", "such"}
_MOST_READINGS = 6


@dataclass(frozen=True)
class Side:
    """One side of a relation. ``others`` are its less usual readings, and ``fault`` says why a
    part of it is an atom."""

    tree: Node
    tokens: list[Token] = field(compare=False)
    others: tuple[Node, ...] = ()
    fault: str = ""


@dataclass(frozen=True)
class Clause:
    """Sides with a sign between each two. It has one sign more if it continues a chain."""

    sides: tuple[Side, ...]
    signs: tuple[Token, ...]
    is_remark: bool = False
    is_implied: bool = False
    """Whether an arrow draws it from the clause before."""
    has_words: bool = False
    """Whether words were left out of it, which may be units or restrictions."""

    @property
    def continues(self) -> bool:
        return len(self.signs) == len(self.sides)


def read_side(tokens: list[Token], habits: Habits, formula: list[Token] | None = None) -> Side:
    def read(flipped: int | None, signs: str = "+-") -> tuple[Node, Notebook]:
        chosen = dict(zip((r"\pm", r"\mp"), signs, strict=True))
        notebook = Notebook(
            Scope(), formula or tokens, lenient=True, habits=habits, flipped=flipped
        )
        return Lenient([], notebook).tree(
            [replace(t, text=chosen.get(t.text, t.text)) for t in tokens]
        ), notebook

    tree, notebook = read(None)
    places = list(dict.fromkeys(notebook.ambiguities))[:_MOST_READINGS]
    others = dict.fromkeys(other for place in places if (other := read(place)[0]) != tree)
    if len(places) > 1 and (other := read(EVERYWHERE)[0]) != tree:
        others[other] = None
    if (narrow := with_narrow_derivatives(tree)) != tree:
        others[narrow] = None
    if r"\pm" in texts(tokens):
        others[read(None, "-+")[0]] = None
    return Side(tree, tokens, tuple(others), str(notebook.refusals[0]) if notebook.refusals else "")


def read_law(tokens: list[Token], habits: Habits) -> Node:
    """Read a law, which may name its variable too, as N(x | m, S) does."""
    start = next((k + 1 for k, token in enumerate(tokens) if token.text in "(["), 0)
    point, *given = split(tokens[start:-1], "|", r"\mid", ";")
    if len(given) == 1 and lone_name(point) and has(given[0], ","):
        tokens = [*tokens[:start], *given[0], tokens[-1]]
    parser = Lenient(tokens, Notebook(Scope(), tokens, lenient=True, habits=habits))
    return parser.node(parser.finish(laws.law(parser)))


def read_clauses(tokens: list[Token], habits: Habits) -> list[Clause]:
    tokens = [
        replace(t, text=t.text[1:], kind="word", font="rm") if t.text in habits.commands else t
        for t in tokens
    ]
    tokens = [
        replace(token, font="bb")
        if habits.is_operator(token)
        and (after.text in "([" or (token.text == "E" and after.kind == "letter"))
        else token
        for token, after in pairwise([*tokens, Token("=", "mark", 0)])
    ]
    tokens = without_dots(_with_phrases_whole(_with_arrows_as_words(tokens)))
    clauses: list[Clause] = []
    for number, part in enumerate(map(_unbraced, split(tokens, *_CONNECTIVES))):
        is_remark = False
        for piece, is_listed in _pieces(part):
            is_remark |= bool(clauses) and (piece[0].text in KEYWORDS or is_listed)
            clause = _clause(piece, habits, tokens)
            if clause is None or is_listed:
                clauses[-1:] = [replace(c, has_words=True) for c in clauses[-1:] if not clause] or (
                    clauses[-1:]
                )
            elif clause.continues and clauses:
                last = clauses.pop()
                sides, signs = last.sides + clause.sides, last.signs + clause.signs
                clauses.append(replace(last, sides=sides, signs=signs))
            elif not clause.signs and clauses and not is_remark:
                clauses[-1] = _with_tail(clauses[-1], piece, habits, tokens)
            elif clause.signs or not clauses:
                clauses.append(replace(clause, is_remark=is_remark, is_implied=number > 0))
    stated = [clause for clause in clauses if clause.signs]
    if stated and not clauses[0].signs and has(tokens, ":"):  # each is a hypothesis, by its name
        return [replace(clause, is_remark=True) for clause in stated]
    return clauses


def _with_arrows_as_words(tokens: list[Token]) -> list[Token]:
    """An arrow between two equations draws one from the other."""
    if not all(has(part, "=") for part in split(tokens, r"\to")):
        return tokens
    arrows = {k for k, token in outermost(tokens) if token.text == r"\to"}
    return [replace(t, text=r"\implies") if k in arrows else t for k, t in enumerate(tokens)]


def _with_tail(clause: Clause, tail: list[Token], habits: Habits, formula: list[Token]) -> Clause:
    """What follows a wide space may be a factor, unless it is a label or follows a comma."""
    last = clause.sides[-1]
    between = (token for token in formula if last.tokens[-1].at < token.at < tail[0].at)
    is_label = re.fullmatch(
        r"\(([A-Z]?[\d.]+[a-z]?|\*+|[a-z]|[iv]+)\)|\\\w*square", "".join(texts(tail))
    )
    if is_label or tail[0].font == "text" or any(token.text != r"\quad" for token in between):
        return clause
    joined = read_side([*last.tokens, *tail], habits, formula)
    side = replace(joined, others=(*joined.others, last.tree))
    return replace(clause, sides=(*clause.sides[:-1], side), has_words=True)


def _unbraced(tokens: list[Token]) -> list[Token]:
    """Take the brace off a system of equations."""
    inner = tokens[texts(tokens[:1]) == [r"\{"] :]
    if not inner or not inner[0].text.startswith(r"\begin{") or "matrix" in inner[0].text:
        return tokens
    ends = [
        k for k, token in enumerate(inner) if token.text == inner[0].text.replace("begin", "end")
    ]
    if len(ends) != 1 or any(t.text not in (*".,", r"\}", r"\quad") for t in inner[ends[0] + 1 :]):
        return tokens
    body = Cursor(inner[1 : ends[0]])
    if "array" in inner[0].text and body.text == "{":
        body.enclosed()
    rows = body.rest()
    return flattened(rows) if has(rows, *RELATION_SIGNS) else tokens


def _pieces(tokens: list[Token]) -> Iterator[tuple[list[Token], bool]]:
    """Yield the pieces, each with whether it opens a list such as k = 1, ..., n."""
    found = pieces_of(tokens)
    for k, piece in enumerate(found):
        if k and piece[0].text == "(" and piece[-1].text == ")" and has(piece[1:-1], *SIGNS):
            piece = [Token("for", "word", piece[0].at), *piece[1:-1]]
        after = [texts(later) for later in found[k + 1 : k + 4]]
        short = len(split(piece, "=")[-1]) < 3
        numbered = bool(after) and re.fullmatch(r"\d+|\\ldots.*", "".join(after[0])) is not None
        yield piece, short and numbered and has(piece, "=")


def _clause(tokens: list[Token], habits: Habits, formula: list[Token]) -> Clause | None:
    tokens = tokens[4 * (texts(tokens[:4]) == [*"s.t."]) :]
    while tokens and (tokens[0].text in _PROSE or _is_comment(tokens, 0)):
        tokens = tokens[1:]
    signs = tuple(token for _, token in outermost(tokens) if token.text in SIGNS)
    parts = split(tokens, *SIGNS)
    kept = [_without_comment(part) for part in (parts[1:] if signs and not parts[0] else parts)]
    if len(kept) > 1 and not kept[-1]:  # the sign is repeated on the next row
        kept, signs = kept[:-1], signs[:-1]
    if not all(kept):
        doubled = [k for k, part in enumerate(kept) if not part]
        offset = len(signs) - len(kept)
        signs = tuple(sign for k, sign in enumerate(signs) if k - offset - 1 not in doubled)
        kept = [part for part in kept if part]
    if not kept or (not signs and all(token.kind == "word" for token in tokens)):
        return None
    has_words = sum(map(len, kept)) < sum(map(len, parts))
    sides = tuple(read_side(part, habits, formula) for part in kept)
    return Clause(sides, signs, has_words=has_words)


def _is_comment(tokens: list[Token], k: int) -> bool:
    """Tell words in a text font that stand beside an operand, and are not a name in it."""
    token, after = tokens[k], texts(tokens[k + 1 : k + 2])
    if token.kind != "word" or token.font != "text" or token.text in FUNCTION_WORDS:
        return False
    joins = (*SIGNS, *"+-/^_([", r"\cdot", r"\times", r"\{")
    return not (after and after[0] in joins) and not (k and tokens[k - 1].text in joins)


def _without_comment(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 1 and (tokens[-1].text in (*".,", r"\quad") or _ends_in_words(tokens)):
        tokens = tokens[:-1]
    return tokens


def _ends_in_words(tokens: list[Token]) -> bool:
    return _is_comment(tokens, len(tokens) - 1) or tokens[-1].text in (r"\blacksquare", r"\square")


def _with_phrases_whole(tokens: list[Token]) -> list[Token]:
    """Make one word of each run of text, unless a word in it parts the clauses."""

    def is_text(token: Token) -> bool:
        worded = token.kind != "mark" or token.text in ("-", "_", r"\_", "'")
        return token.font == "text" and worded and token.text not in _PROSE

    merged: list[Token] = []
    for textual, group in groupby(tokens, is_text):
        run = list(group)
        if textual and len(run) > 1 and any(token.kind == "word" for token in run):
            word = re.sub(r"\\operatorname|\W", "", verbatim(run))
            run = [replace(run[0], text=word, kind="word", end=run[-1].end)] if word else run
        merged += run
    return merged
