"""Cut declarations, in plain or LaTeX spelling, into statements about named symbols."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, takewhile
from typing import Literal

from mdlsym.formula.scope import Origin
from mdlsym.formula.spelling import GREEK
from mdlsym.latex.declarations import subjects
from mdlsym.latex.declarations.respelling import from_plain, is_description, meanings, with_words
from mdlsym.latex.families.members import member_of
from mdlsym.latex.grammar.cursor import Cursor, has, outermost, split, texts
from mdlsym.latex.grammar.ellipses import without_dots
from mdlsym.latex.grammar.names import (
    Name,
    counters,
    keys,
    lone_name,
    names_in,
    read_name,
    spellings,
)
from mdlsym.latex.grammar.tokens import TIGHT, Refusal, Token, spelled, tokenize
from mdlsym.latex.grammar.vocabulary import CONVENTIONS, FUNCTION_WORDS, RELATION_SIGNS

Kind = Literal[
    "member", "law", "words", "definition", "limit", "constraint", "convention", "subset"
]

_ORDER = ("<", r"\leq", ">", r"\geq")
_CONVENTION = re.compile(
    r"(?i)\s*(?:\\text\{)?convention\b[\s:]*\\?(\w*)\s*=?\s*(.*?)[\s}]*", re.DOTALL
)
_VERBS = (*RELATION_SIGNS, r"\in", r"\subseteq", r"\to")


@dataclass(frozen=True, eq=False)
class Statement:
    """One thing said of some symbols. ``rest`` is what is said, and ``words`` describe them."""

    kind: Kind
    names: tuple[Name, ...]
    tokens: list[Token]
    rest: list[Token]
    words: frozenset[str]
    origin: Origin
    source: str
    signal: bool = False
    """Whether its subject's index was written in brackets, as in x[n]."""
    ends: tuple[list[Token], ...] = ()
    """The first and last index, if its subjects were written x_1, ..., x_n."""

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        return tuple(name.whole or name.full for name in self.names)

    @cached_property
    def uses(self) -> set[str]:
        named = self.kind in ("member", "law") and self.rest[0].kind == "letter"
        tokens = [t for t in self.tokens if not (named and t is self.rest[0])]  # as R is in R^n
        return spellings(tokens).union(self.subjects, *map(spellings, self.ends))

    @cached_property
    def stems(self) -> set[str]:
        """The letters of the families that this may speak of."""
        return {member.stem for member in map(member_of, self.subjects) if member}

    @cached_property
    def keys(self) -> set[tuple[str, bool]]:
        return keys(self.tokens)


def statements(text: str, origin: Origin = "user", *, plain: bool = True) -> list[Statement]:
    """Read one declaration, which may say several things; raise Refusal if it cannot be read.

    Unless ``plain``, it is LaTeX alone, in which ``ab`` is a product and ``x2`` no name.
    """
    if fixed := _CONVENTION.fullmatch(text):
        return [_convention(fixed[1].lower(), fixed[2].lower(), origin, text)]
    tokens = tokenize(from_plain(text) if plain else with_words(text))
    tokens = _without_quantifiers(tokens[:-1] if texts(tokens[-1:]) == ["."] else tokens)
    parts = [part for part in split(without_dots(tokens), ",", ";", r"\quad") if part]
    found: list[Statement] = []
    listed: list[list[Token]] = []
    while parts:
        part = parts.pop(0)
        while parts and is_description(parts[0][0]):
            part = part + parts.pop(0)
        if has(part, "=") and parts and not has(parts[0], *_VERBS):
            part = _enumeration(part, parts)
        if not has(part, *_VERBS) and not any(is_description(t) for _, t in outermost(part)):
            listed.append(part)
            continue
        if subjects.is_chain(part):
            member, ends, said = subjects.ordered(part)
            found.append(replace(statement_of(member, origin, text), ends=ends))
            found += [statement_of(relation, origin, text) for relation in said]
            continue
        if _is_open_range(part, parts):  # 0 < x, y < 1
            end = next(k for k, later in enumerate(parts) if has(later, *_VERBS))
            last, *_ = split(parts[end], *_ORDER)
            cut = len(split(part, *_ORDER)[0]) + 1
            names = [part[cut:], *parts[:end], last]
            tail = parts[end][len(last) :]
            found += [statement_of(part[:cut] + name + tail, origin, text) for name in names]
            del parts[: end + 1]
            continue
        cut = next(k for k, t in outermost(part) if t.text in _VERBS or is_description(t))
        heads, ends = subjects.counted([*listed, part[:cut]])
        found += [replace(statement_of(h + part[cut:], origin, text), ends=ends) for h in heads]
        listed = []
    if listed:
        raise Refusal("nothing is said of this; write, say, `x > 0` or `x in R`", listed[0][0].at)
    return found


def _without_quantifiers(tokens: list[Token]) -> list[Token]:
    """Drop "for all", which goes without saying of an index. Of another symbol it says too much."""
    kept, *tails = split(tokens, r"\forall")
    for tail in tails:
        pieces = split(tail, ",", ";", r"\quad")
        bare = list(takewhile(lone_name, pieces))
        following = [split(piece, *_VERBS)[0] for piece in pieces[len(bare) :][:1]]
        fixed = spellings(kept) - counters(kept) if not has(kept, ":=") else set()
        for name in filter(None, map(lone_name, bare + following)):
            if name.whole in fixed:
                raise Refusal("a condition can hold for all values only of an index", name.at)
        if not (kept and len(bare) == len(pieces)):
            kept = [*kept, Token(",", "mark", 0), *tail]
    return kept


def unknown_words(statement: Statement) -> list[str]:
    """List in order the words that would be read as factors, as in n > 0 even."""
    return [
        word.text
        for before, word in pairwise(statement.tokens)
        if before.kind in ("digit", "letter") and word.kind == "word" and word.text.islower()
        if word.text not in FUNCTION_WORDS
    ]


def _convention(key: str, choice: str, origin: Origin, source: str) -> Statement:
    if key not in CONVENTIONS:
        raise Refusal(f"the conventions are {', '.join(CONVENTIONS)}", 0)
    if choice not in CONVENTIONS[key]:
        raise Refusal(f"the choices for {key} are {', '.join(CONVENTIONS[key])}", 0)
    said = [Token(key, "word", 0), Token(choice, "word", 0)]
    return Statement("convention", (), [], said, frozenset(), origin, source)


def _is_open_range(part: list[Token], later: list[list[Token]]) -> bool:
    sides = split(part, "<", r"\leq")
    closing = next((other for other in later if has(other, *_VERBS)), [])
    ends = split(closing, "<", r"\leq")
    if len(sides) != 2 or len(ends) != 2 or lone_name(sides[0]):
        return False
    return bool(lone_name(sides[1]) and lone_name(ends[0]))


def _enumeration(part: list[Token], parts: list[list[Token]]) -> list[Token]:
    """Rewrite k = 1, ..., n as membership of a set."""
    count = next((k for k, later in enumerate(parts) if has(later, *_VERBS)), len(parts))
    cut, at = len(split(part, "=")[0]), part[0].at
    members = part[cut + 1 :]
    for later in parts[:count]:
        members += [Token(",", "mark", at), *later]
    del parts[:count]
    return [
        *part[:cut],
        *(Token(mark, "mark", at) for mark in (r"\in", r"\{")),
        *members,
        Token(r"\}", "mark", at),
    ]


def _subject(tokens: list[Token], *, long: int = 2) -> Name | None:
    """Read a symbol that is being declared; here a run of letters is one name."""
    run = "".join(texts(tokens))
    tight = all(t.kind == "letter" and len(t.text) == 1 for t in tokens)
    if tight and len(run) >= long and all(token.gap == TIGHT for token in tokens[1:]):
        return Name(run, "", tokens[0].at)
    return lone_name(tokens)


def statement_of(tokens: list[Token], origin: Origin, source: str) -> Statement:
    words, at = meanings(tokens), tokens[0].at
    stretches = [[*run] for described, run in groupby(tokens, is_description) if not described]
    for before, after in pairwise(stretches):
        if before[-1].text not in _VERBS and after[0].text not in _VERBS:
            raise Refusal("a word stands within the mathematics; part it with commas", after[0].at)
    tokens = [token for stretch in stretches for token in stretch]
    verbs = [(k, token.text) for k, token in outermost(tokens) if token.text in _VERBS]
    cut, verb = verbs[0] if verbs else (len(tokens), "")
    head, rest = tokens[:cut], tokens[cut + 1 :]
    if not head or (verb and not rest):
        raise Refusal("something is missing", at)
    signal = subjects.as_subscript(head, verb)
    head = signal or subjects.plain_subject(head, verb)
    if verb == ":=" and (root := _square_root(head)):  # S^2 := ... defines S
        marks = [Token(mark, "mark", at) for mark in (r"\sqrt", "{", "}")]
        head, rest = root, [*marks[:2], *rest, marks[2]]
    tokens, name = [*head, *tokens[cut : cut + 1], *rest], _subject(head)

    def made(kind: Kind, *names: Name) -> Statement:
        return Statement(kind, names, tokens, rest, words, origin, source, bool(signal))

    kinds: dict[str, Kind] = {
        r"\in": "member",
        r"\subseteq": "subset",
        r"\sim": "law",
        r"\to": "limit",
        "": "words",
    }
    if verb in kinds:
        if name is None:
            raise Refusal("this must be said of one symbol", at)
        return made(kinds[verb], name)
    if name and verb in (r"\succ", r"\succeq") and texts(rest) == ["0"]:
        words |= {"positive definite" if verb == r"\succ" else "positive semidefinite"}
        return made("words", name)
    if verb == "=" and (symmetry := _symmetry(head, rest)):
        words |= {symmetry[1]}
        return made("words", symmetry[0])
    listed = rest and rest[0].text in ("{", r"\{") and has(rest[1:-1], ",")
    if name and verb in (":=", "=") and listed:
        return made("subset", name)
    if verb in (":=", "=", r"\equiv") and len(verbs) == 1:
        cursor = Cursor(head)
        function = read_name(cursor)
        if function and cursor.text == "(" and cursor.closing() == len(head) - 1:
            name = function if verb == ":=" or function.stem not in FUNCTION_WORDS else None
        if name and (verb == ":=" or name.whole not in spellings(rest)):
            return made("definition", name)
    if verb == ":=":
        raise Refusal("a definition names one symbol or function on its left", at)
    sides = [_subject(side, long=3) for side in split(tokens, *_VERBS) if side]
    lone = [side for side in sides if side and side.whole != "pi"]
    if len(verbs) == 1 or len(lone) > 1:
        lone = [side for side in lone[:1] if len(verbs) == 1] or [n for n in lone if n.whole != "e"]
    constants = {"e", "i", "j"} if re.search(r"e\^|exp", "".join(texts(tokens))) else set()
    others = [
        replace(other, upper=None)
        for other in names_in(head if len(verbs) == 1 else tokens)
        if other.font != "rm" and other.full not in constants
        if other.stem not in FUNCTION_WORDS or other.stem in GREEK
    ]
    return made("constraint", *(lone or others))


def _square_root(head: list[Token]) -> list[Token]:
    base, *power = split(head, "^")
    return base if [spelled(part) for part in power] == ["2"] and lone_name(base) else []


def _symmetry(left: list[Token], right: list[Token]) -> tuple[Name, str] | None:
    short, long = sorted((left, right), key=len)
    mark = "".join(texts(long[len(short) :])).strip("^{}")
    word = {"T": "symmetric", r"\top": "symmetric", "H": "hermitian"}.get(mark)
    name = lone_name(short)
    return (name, word) if name and word and texts(long[: len(short)]) == texts(short) else None
