"""Part a display into its claims, its limit, and the side remarks that declare its symbols."""

import re
from dataclasses import dataclass, field

from mdlsym.latex.declarations.respelling import DESCRIPTION
from mdlsym.latex.grammar.cursor import Cursor, has, outermost, split, step, texts
from mdlsym.latex.grammar.laws import has_name
from mdlsym.latex.grammar.names import lone_name, spellings
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, OPTIMA, RELATION_SIGNS

KEYWORDS = {"for", "where", "if", "with", "when", "whenever", "provided", "as", r"\forall"}
KEYWORDS |= {"For", "assuming", "valid", "given"}
_RESTRICTIONS = {*KEYWORDS, "mod", "only", "dB", "eventually", "asymptotically", "approximately"}
_BREAKS = {",", ";", ":", r"\quad", "and"}
_ENDS = {".", *_BREAKS} - {"and"}
_OR = ("or", r"\lor")
_JOINS = {*RELATION_SIGNS, "+", "-", r"\cdot", r"\times", "/", r"\pm", r"\otimes", r"\iff", *_OR}
_LABEL = re.compile(
    r"\(([A-Z]?\.?\d[\d.]*[a-z]?|(\*|\\star|\\dagger)+|ref|[ivx]+)\)"
    r"|\\(qed\w*|(black)?square|Box|checkmark)"
)
_VERBS = (*RELATION_SIGNS, r"\in", r"\to")


@dataclass
class Display:
    """The parts of a display. Each remark is a stretch of the source."""

    claims: list[list[Token]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    limit: tuple[list[Token], list[Token]] | None = None
    hypothesis: str = ""
    conditional: bool = False
    """Whether a remark is the premise of an implication, and so cannot be left out."""
    universal: bool = False
    """Whether a remark says "for all"."""


def part(tokens: list[Token]) -> Display:
    display, remarking = Display(), False
    while tokens and tokens[0].text in (r"\iff", r"\therefore", r"\quad"):
        tokens = tokens[1:]
    while tokens and tokens[-1].text in _ENDS:
        tokens = tokens[:-1]
    display.universal = any(token.text in (r"\forall", "all", "every") for token in tokens)
    tokens, laws = _without_laws(tokens)
    *premises, tokens = split(tokens, r"\implies")
    display.conditional = any(premises)
    pieces = pieces_of(_with_constraints_below(tokens))
    if len(pieces) > 1 and (label := lone_name(pieces[0])) and has(tokens, ":"):
        display.hypothesis = label.whole
        del pieces[0]
    if not pieces:
        raise Refusal("there is no formula", 0)
    display.claims.append(pieces[0])
    remarks = laws + [clause for premise in premises for clause in pieces_of(premise)]
    for k, piece in enumerate(pieces[1:], 1):
        if _is_comment(piece):
            continue
        if not remarking and _is_stray(pieces[k:]):
            raise Refusal("this is neither a relation nor a side remark", piece[0].at)
        if piece[0].text == "(" and Cursor(piece).closing() == len(piece) - 1:
            piece, remarking = piece[1:-1], True
        for clause in pieces_of(piece):
            announced = clause[0].text in KEYWORDS
            while clause and clause[0].text in (*KEYWORDS, "all", "that", "every", "any"):
                clause = clause[1:]
            remarking = remarking or announced or _is_condition(clause, pieces[0])
            if len(sides := split(clause, r"\to")) == 2 and display.limit is None:
                display.limit = sides[0], sides[1]
            elif not remarking:
                display.claims.append(clause)
            elif clause:
                remarks.append(clause)
    while display.universal and remarks and lone_name(remarks[-1]):
        remarks.pop()
    if any(has(c, *_VERBS, *_RESTRICTIONS) or not lone_name(c) for c in remarks):
        display.remarks.append(", ".join(map(_written, remarks)))
    return display


def _without_laws(tokens: list[Token]) -> tuple[list[Token], list[list[Token]]]:
    """Take the law out of a subscript such as that of E_{x ~ N(0, 1)}, as a remark."""
    cursor, kept, laws = Cursor(tokens), list[Token](), list[list[Token]]()
    while cursor.text:
        kept.append(cursor.take())
        if texts(kept[-2:]) == ["E", "_"] and cursor.text == "{":
            name, *law = split(cursor.inside(), r"\sim")
            if len(law) == 1 and lone_name(name) and has_name(law[0]):
                laws.append(cursor.enclosed())
                kept += [Token("{", "mark", name[0].at), *name, Token("}", "mark", name[0].at)]
    return kept, laws


def _with_constraints_below(tokens: list[Token]) -> list[Token]:
    """Move what follows "subject to" into the subscript of the optimum before it."""
    outer = [k for k, _ in outermost(tokens)]
    said = (k for k in outer if "".join(texts(tokens[k : k + 4])).startswith(("s.t.", "subjectto")))
    cut = next(said, 0)
    signs = [k for k in outer if k < cut and tokens[k].text in OPTIMA and tokens[k + 1].text == "_"]
    if not signs:
        return tokens
    cursor, at = Cursor(tokens[:cut]), tokens[cut].at
    cursor.k = signs[-1] + 1
    lower, body = cursor.script("_") or [], cursor.rest()
    while body and body[-1].text in _BREAKS:
        body.pop()
    lower.append(Token(":", "mark", at))
    for piece in pieces_of(tokens[cut + (4 if tokens[cut].text == "s" else 2) :]):
        lower += [*piece, Token(",", "mark", at)]
    opening, closing = (Token(mark, "mark", at) for mark in "{}")
    return [*tokens[: signs[-1] + 2], opening, *lower[:-1], closing, *body]


def pieces_of(tokens: list[Token]) -> list[list[Token]]:
    """Cut at punctuation and keywords, and at wide spaces that do not just pad an operator."""
    pieces: list[list[Token]] = [[]]
    outer = {k for k, _ in outermost(tokens)}
    for k, token in enumerate(tokens):
        if token.text == r"\quad":
            if k in outer and pieces[-1] and not _pads(pieces[-1], tokens[k + 1 : k + 200]):
                pieces.append([])
        elif k in outer and (token.text in _BREAKS or _is_full_stop(tokens[k : k + 2])):
            pieces.append([])
        elif (k in outer and token.text in KEYWORDS) or _opens_aside(tokens, k, outer):
            pieces.append([token])
        elif token.text in _OR and not pieces[-1] and len(pieces) > 1:
            pieces[-2:] = [[*pieces[-2], token]]
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def _opens_aside(tokens: list[Token], k: int, outer: set[int]) -> bool:
    """Tell a bracket set as text, after a formula."""
    if tokens[k].text != "(" or tokens[k].font != "text" or not k or tokens[k - 1].font == "text":
        return False
    return k - 1 in outer or sum(map(step, tokens[:k])) == 0


def _is_full_stop(pair: list[Token]) -> bool:
    return pair[0].text == "." and pair[-1].text in (".", r"\quad")


def _is_comment(piece: list[Token]) -> bool:
    """Tell words that only give a reason or a name, such as "by Jensen's inequality"."""
    words = [token.text for token in piece if token.kind == "word"]
    symbols = any(token.kind == "letter" and token.font != "rm" for token in piece)
    restricts = _RESTRICTIONS.intersection(words) or re.search(DESCRIPTION, " ".join(words))
    return bool(words) and not restricts and not symbols and not has(piece, *_VERBS)


def _is_stray(pieces: list[list[Token]]) -> bool:
    """Tell a tail that says nothing of any symbol, and is no label such as (3.1) or (*)."""
    tokens = [token for piece in pieces for token in piece]
    said = any(t.text in (*_VERBS, *KEYWORDS) or (t.kind == "word" and t.font) for t in tokens)
    return not said and not _LABEL.fullmatch("".join(texts(tokens)))


def _pads(before: list[Token], after: list[Token]) -> bool:
    after = next((piece for piece in split(after, *_BREAKS) if piece), [])
    if before[-1].text in (*_JOINS, *KEYWORDS) or not after or _ends_in_operator(before):
        return True
    bounded = after[0].text == "-" and has(before, "=") and has(after, "<", r"\leq")
    return after[0].text in _JOINS and not bounded


def _ends_in_operator(tokens: list[Token]) -> bool:
    signs = [
        k for k, token in outermost(tokens) if token.text in (r"\sum", r"\prod", r"\int", *OPTIMA)
    ]
    cursor = Cursor(tokens[signs[-1] + 1 :] if signs else tokens)
    return bool(signs) and bool(cursor.scripts()) and not cursor.text


def _is_condition(clause: list[Token], claim: list[Token]) -> bool:
    """Tell a remark such as x > 0 from a second claim, where no word announces it."""
    if not has(clause, *RELATION_SIGNS):
        return True
    sides = split(clause, *RELATION_SIGNS)
    if has(clause, "=", ":=", r"\approx", r"\equiv"):
        name = lone_name(sides[0]) if len(sides) == 2 else None
        subject = texts(split(claim, *RELATION_SIGNS)[0])
        return name is not None and name.whole in spellings(claim) and texts(sides[0]) != subject
    heavy = {r"\sum", r"\int", *FUNCTION_WORDS} - {"Re", "Im", "arg", "beta", "gamma", "delta"}
    return any(map(lone_name, sides)) or (len(clause) < 16 and not heavy & set(texts(clause)))


def _written(tokens: list[Token]) -> str:
    """Write tokens out again, as a declaration."""
    words: list[str] = []
    for token in tokens:
        text = token.text
        if token.kind == "letter" and len(text) > 1:
            text = "\\" + text + " "
        if token.font in ("bold", "cal", "bb", "frak"):
            text = rf"\{'mathbf' if token.font == 'bold' else 'math' + token.font}{{{text}}}"
        elif token.kind == "word" and token.font != "text":
            text = rf"\operatorname{{{text}}}"
        number = token.kind == "digit" and not (words and words[-1][-1].isalpha())
        tight = number or text in (".", "^", "_") or step(token)
        words.append(text if tight or (words and words[-1] in "^_-") or text == "-" else " " + text)
    return "".join(words).strip()
