"""What a whole document shows of its author's notation."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from mdlsym.latex.grammar.cursor import Cursor, has, split, texts
from mdlsym.latex.grammar.names import Name, lone_name, names_in, read_name
from mdlsym.latex.grammar.tokens import TIGHT, Refusal, Token
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

_COMMAND = re.compile(
    r"\\(?!infty|[lcvd]dots|sum|prod|i+nt|nabla|partial|cdot|times|quad|(in|to|mid)$)[a-zA-Z]{2,}"
)
_UPPER_INDEX = re.compile(r"([ijklmntA-GI-SU-Z]|ell)( [+-] \d)?|[01]")
_OF_MATRICES = re.compile(r"\^\{?(T|H|\\top|\\dagger)|[A-Z]\)?\^\{-1\}|det|tr|matrix")


@dataclass(frozen=True)
class Habits:
    """``functions`` are the names that are plainly called more often than they stand alone."""

    functions: frozenset[str] = frozenset()
    imaginary: frozenset[str] = frozenset()
    is_complex: bool = False
    has_complex_signals: bool = False
    """Whether it is complex by more than a phase factor."""
    primes_transpose: bool = False
    has_arrays: bool = False
    """Whether light letters are transposed or inverted as matrices are."""
    commands: frozenset[str] = frozenset()
    """Undefined commands that are used as names, as those of a missing style file are."""
    own_constants: frozenset[str] = frozenset()
    """Which of pi and e the document gives a value, a set or a law of its own."""
    bold_capitals: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """Runs of italic capitals that are one name, such as SNR, and a Delta that is no increment."""
    densities: Mapping[str, list[Token]] = field(default_factory=dict)
    """The densities that have an equation, such as q(z | x), by their names."""
    iterates: frozenset[str] = frozenset()
    """The light letters whose superscript is an index or a label, and no power."""

    def is_operator(self, token: Token) -> bool:
        """Where no other capital is bold, a bold E or P is an expectation or a probability."""
        return token.font == "bold" and token.text in self.bold_capitals <= {"E", "P"}


def stem_of(name: Name) -> str:
    return name.stem + "bold" * name.bold


def is_plain_call(inside: list[Token]) -> bool:
    """Tell a bracket that holds a list, a condition or one small thing, as no factor would."""
    listed = has(inside, ",", ";", r"\mid") or len(split(inside, "|")) == 2
    try:
        return listed or len(inside) == 1 or bool(lone_name(inside))
    except Refusal:
        return False


def _is_a_head(cursor: Cursor) -> bool:
    """Tell the bracket of a left side such as L(s^2), which as a factor would need none."""
    inner, after = Cursor(cursor.inside()), cursor.tokens[cursor.closing() + 1 :]
    is_one_name = read_name(inner) is not None and not inner.text
    return is_one_name and [t.text for t in after if t.text != "&"][:1] in (["="], [":="])


def is_upper_index(upper: list[Token]) -> bool:
    return bool(_UPPER_INDEX.fullmatch(" ".join(texts(upper))))


def habits_of(formulas: Iterable[list[Token]]) -> Habits:
    formulas = list(formulas)
    words = frozenset(_words(formulas))
    calls: Counter[str] = Counter()
    imaginary: set[str] = set()
    commands: set[str] = set()
    capitals: set[str] = set()
    own: set[str] = set()
    is_complex = primes = arrays = False
    for tokens in formulas:
        cursor = Cursor(tokens)
        marks = "".join(texts(tokens))
        is_complex |= "^H" in marks or "^{H}" in marks
        is_complex |= any(t.text == "C" and t.font in ("bb", "cal") for t in tokens)
        primes |= ")'" in marks and ")'(" not in marks
        arrays |= bool(_OF_MATRICES.search(marks))
        own.update(
            re.findall(r"^(pi|e)(?:&?=(?!3\.?1|2\.7|\\frac|\\lim|\\sum|[24])|\\in|\\sim)", marks)
        )
        own.update({"e"} & {marks})
        capitals |= {t.text for t in tokens if t.font == "bold" and t.text[0].isupper()}
        commands |= set(_named_commands(tokens))
        while cursor.text:
            start = cursor.k
            try:
                if (name := read_name(cursor, words)) is None:
                    cursor.take()
                    continue
                called = cursor.text == "(" and (
                    is_plain_call(cursor.inside()) or (not start and _is_a_head(cursor))
                )
                calls[stem_of(name)] += 3 if called else -(cursor.text != "(")
                if name.stem in ("e", "exp"):
                    exponent = name.upper or (cursor.inside() if cursor.text == "(" else [])
                    imaginary |= _units(exponent, tokens)
            except Refusal:
                cursor.k = start + 1
    functions = frozenset(name for name, count in calls.items() if count > 0)
    arrays |= primes
    return Habits(
        functions,
        frozenset(imaginary),
        is_complex or bool(imaginary),
        is_complex or (bool(imaginary) and any("^*" in "".join(texts(f)) for f in formulas)),
        primes,
        arrays,
        frozenset(commands),
        frozenset(own),
        frozenset(capitals),
        words,
        dict(filter(None, map(_density, reversed(formulas)))),
        frozenset(stem for tokens in formulas for stem in _iterates(tokens)),
    )


def _words(formulas: list[list[Token]]) -> Iterator[str]:
    """Find the runs that open an equation, and that have a letter which stands nowhere else."""
    runs: set[str] = set()
    heads: set[str] = set()
    for tokens in formulas:
        line = "".join(
            " " * (token.gap != TIGHT) + token.text
            if token.kind == "letter" and not token.font and len(token.text) == 1
            else f" {token.text.lower()} "
            for token in tokens
        )
        runs.update(re.findall("[A-Z]+", line))
        heads.update(re.findall(r"^ *([A-Z]{2,}) +(?:[(=]|:=|_ [^=+-]*=)", line))
        pairs = pairwise([*texts(tokens), ""])
        if any(a == "Delta" and b in (*RELATION_SIGNS, "^", "") for a, b in pairs):
            yield "Delta"
    yield from (head for head in heads if set(head) - set("".join(runs - {head})))


def _density(tokens: list[Token]) -> tuple[str, list[Token]] | None:
    left, *rights = split([token for token in tokens if token.text != "&"], "=", ":=")
    cursor = Cursor(left[texts(left[:1]) in (["log"], ["ln"]) :])
    with suppress(Refusal):
        name = read_name(cursor) if rights else None
        is_called = cursor.text == "(" and cursor.closing() == len(cursor.tokens) - 1
        if name and name.stem in ("p", "q") and is_called:
            return name.full, cursor.tokens
    return None


def _iterates(tokens: list[Token]) -> Iterator[str]:
    """Find a small letter whose superscript tells which quantity an equation defines."""
    left, *rights = split([token for token in tokens if token.text != "&"], "=", ":=", r"\gets")
    cursor = Cursor(left)
    with suppress(Refusal):
        name = read_name(cursor)
        if not (rights and name and name.upper and is_upper_index(name.upper)) or cursor.text:
            return
        if name.stem[0].isupper() or name.stem in ("e", "i", "j") or name.upper[0].kind == "digit":
            return
        others, marks = list(names_in(rights[0])), texts(name.upper)
        alike = [other for other in others if other.lower and texts(other.upper or []) == marks]
        own = [texts(other.upper or []) for other in others if other.stem == name.stem]
        pairs = pairwise(["", *texts(rights[0])])
        is_a_factor = any(b == marks[0] and a not in "^{_(" for a, b in pairs)
        is_next = len(marks) > 1 and all(own) and marks[0].islower()
        is_labelled = marks[0].isupper() and not (own or name.lower)
        if not is_a_factor and (is_next or is_labelled or (name.lower and alike and not own)):
            yield from map(stem_of, [name, *alike])


def _named_commands(tokens: list[Token]) -> Iterator[str]:
    """Find a command that is a whole formula or its left side, but for its scripts."""
    side = split([token for token in tokens if token.text != "&"], *RELATION_SIGNS)[0]
    cursor = Cursor(side[1:])
    with suppress(Refusal):
        if side and _COMMAND.fullmatch(side[0].text) and cursor.scripts() and not cursor.text:
            yield side[0].text


def _units(exponent: list[Token], formula: list[Token]) -> set[str]:
    """Find an i or j that multiplies in an exponent, and that no sum of the formula counts."""
    pairs = list(zip(["", *texts(exponent)], texts(exponent), strict=False))
    bare = {b for a, b in pairs if b in ("i", "j") and a not in ("_", "{", ",", "(")}
    return {unit for unit in bare if f"{unit}=" not in "".join(texts(formula))}
