"""Read how a name is spelled: its letter, accents, font and scripts."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from mdlsym.formula.spelling import ACCENTS
from mdlsym.latex.grammar.cursor import Cursor, texts
from mdlsym.latex.grammar.tokens import MAX_DEPTH, TIGHT, Refusal, Token, spelled
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS


@dataclass(frozen=True)
class Name:
    stem: str
    font: str
    at: int
    lower: list[Token] | None = None
    upper: list[Token] | None = None

    @property
    def bold(self) -> bool:
        return self.font == "bold"

    @property
    def full(self) -> str:
        """The stem and its subscript."""
        return f"{self.stem}_{spelled(self.lower)}" if self.lower else self.stem

    @property
    def decorated(self) -> str:
        """The name with its superscript, if that can be part of a name."""
        upper = self.upper or []
        marks = texts(upper)
        if marks and (set(marks) == {"'"} or marks == [r"\star"]):
            suffix = "prime" * len(marks) if marks[0] == "'" else "star"
            return replace(self, stem=self.stem + suffix).full
        counted = marks[:1] == ["("] and marks[-1] == ")" and marks.count("(") == 1
        counted |= self.bold and "".join(marks).replace(",", "") in ("ij", "ji", "kl", "mn", "nm")
        letter = ("letter", "rm") if self.font != "rm" else None
        upright = [t.text for t in upper if t.kind == "word" or (t.kind, t.font) == letter]
        meant = {*"TH", *(("e", "i", "j", *FUNCTION_WORDS) if upper[1:] else ())}
        listed = all(t.text in (",", *upright) or "," in marks for t in upper)
        worded = (upright and listed and not meant & {*upright}) or marks == [r"\perp"]
        return f"{self.full}^{spelled(upper)}" if counted or worded or marks == ["-"] else ""

    @property
    def whole(self) -> str:
        """The name that a declaration gives: empty if the superscript is a power."""
        return self.decorated if self.upper else self.full


def read_name(cursor: Cursor, known: Container[str] = (), depth: int = 0) -> Name | None:
    """Take a name with its scripts, or take nothing."""
    start, token = cursor.k, cursor.peek()
    if token.kind in ("letter", "word"):
        name = Name(_stem(cursor, known), token.font, token.at)
    elif token.text[1:] in ACCENTS and depth < MAX_DEPTH:
        cursor.take()
        inner = Cursor(cursor.argument())
        below = read_name(inner, known, depth + 1)
        if below is None or inner.text or below.upper:
            cursor.k = start
            return None
        name = replace(below, stem=below.stem + ACCENTS[token.text[1:]], at=token.at)
        if token.text == r"\vec" and name.stem not in known:  # an arrow is as good as bold
            name = replace(below, font="bold", at=token.at)
    elif token.text == "{" and depth < MAX_DEPTH:
        inner = Cursor(cursor.enclosed())
        below = read_name(inner, known, depth + 1)
        if below is None or inner.text or below.upper:
            cursor.k = start
            return None
        name = below
    else:
        return None
    lower, upper = cursor.scripts()
    if lower and name.lower:
        raise Refusal("this name has two subscripts", lower[0].at)
    return Name(name.stem, name.font, name.at, lower or name.lower, upper or None)


def _stem(cursor: Cursor, known: Container[str]) -> str:
    token = cursor.take()
    if token.font in ("cal", "bb", "frak"):
        return token.text + token.font
    run, longest = token.text, 0
    for ahead in range(12):  # a declared name of several letters, such as SNR
        following = cursor.peek(ahead)
        if following.kind != "letter" or following.gap != TIGHT or len(following.text) > 1:
            break
        run += following.text
        longest = ahead + 1 if run in known else longest
    after = cursor.peek()
    increment = token.text == "Delta" and token.font == after.font == "" and after.kind == "letter"
    if increment and not longest and "Delta" not in known:
        longest = 1
    return token.text + "".join(cursor.take().text for _ in range(longest))


def lone_name(tokens: list[Token]) -> Name | None:
    """Read tokens that are one name and nothing else."""
    cursor = Cursor(tokens)
    name = read_name(cursor)
    return name if name and name.whole and not cursor.text else None


def names_in(tokens: list[Token]) -> Iterator[Name]:
    """Yield all that could be a name, within scripts and under accents too."""
    cursor = Cursor(tokens)
    for k, token in enumerate(tokens):
        if token.kind in ("letter", "word") or token.text[1:] in ACCENTS:
            cursor.k = k
            try:
                name = read_name(cursor)
            except Refusal:
                continue
            if name:
                yield name


def spellings(tokens: list[Token]) -> set[str]:
    """Return every name under which a symbol of these tokens could be declared."""
    found, run = set(), ""
    for name in names_in(tokens):
        found |= {name.stem, name.full, name.decorated}
        if name.bold:
            found.add(replace(name, stem=name.stem + "bold").full)
        if name.lower and len(name.lower) > 1:
            found.add(name.stem.capitalize())
    for token in tokens:
        run = (run if token.gap == TIGHT else "") + token.text if token.kind == "letter" else ""
        found.add(run)
    return found - {""}


def keys(tokens: list[Token]) -> set[tuple[str, bool]]:
    """Return the names that these tokens may refer to, each with whether it is bold."""
    found = set()
    for name in names_in(tokens):
        found |= {(name.full, name.bold), (name.decorated, name.bold)}
        if name.lower:  # an entry of an array, or a member of a family
            found |= {(name.stem, True), (name.stem, name.bold)}
            found |= {(f"{name.stem}_{index}", name.bold) for index in "ijkmnd"}
    return found


def counters(tokens: list[Token]) -> set[str]:
    """Return the letters that stand in a subscript, or in the superscript of an iterate."""
    cursor = Cursor(tokens)
    found: set[str] = set()
    for k, token in enumerate(tokens[:-1]):
        if token.text in ("_", "^"):
            cursor.k = k + 1
            script = texts(cursor.argument())
            iterate = script[:1] + script[-1:] == ["(", ")"] and tokens[k - 1].text != "e"
            ranges = k and tokens[k - 1].text in (r"\int", r"\lim")
            found.update(script if iterate or (token.text == "_" and not ranges) else ())
    return found
