"""Turn the pieces between displays into plain text, and find what still looks like a display."""

import re
from collections.abc import Iterator

from mdlsym.latex.source.displays import RELATION
from mdlsym.latex.source.pieces import REFERENCE, Piece, is_command, is_paragraph_end, written

_PRINTED = {rf"\{sign}": sign for sign in "%&#_{}"} | {r"\$": r"\$", "{": "", "}": ""}
_PRINTED |= dict.fromkeys(
    ("\\\\", "\\ ", "\\\n", r"\,", r"\;", r"\quad", r"\qquad", r"\newline"), " "
)
_PRINTED |= {r"\ldots": "...", r"\dots": "...", r"\par": "\n\n", r"\S": "§", r"\ss": "ß"}
_WORDS = re.compile(r"(?<![\\\w])[A-Za-z]{2,}[,.]?\s+[A-Za-z]{3,}|[A-Za-z]{3,}[,.]?\s+[A-Za-z]{2,}")
_ONLY_IN_MATH = re.compile(
    r"(?<!\\)\^|(?<!\\)_[{\\]|\\([dt]?frac|sum|int|prod|sqrt|left|partial|math(bf|cal|bb|rm)|[lg]eq?"
    r"|alpha|beta|gamma|delta|theta|lambda|mu|sigma|pi|phi|omega|cdot|log|exp)(?![A-Za-z])"
)
_NAMED_AS_DISPLAY = re.compile(r"\\begin\{[^{}]*(eq|math|align|formula|display)", re.IGNORECASE)
_OPENS = re.compile(r"\\b(?!f$|ig|ox|ullet|reak|eta)[a-z]{0,6}$|\\begin\{")
_CLOSES = re.compile(r"\\e(?!m$|mph|ta$|ll$|xp$)[a-z]{0,6}$|\\end\{")


def plain(parts: list[Piece]) -> str:
    """Return the text without its markup. Inline mathematics is one piece, and is kept."""
    texts = []
    for text, *_ in parts:
        if text in _PRINTED or text[0] == "\\":
            texts.append(_PRINTED.get(text, " " if text[-1] == "}" else ""))
        else:
            texts.append(text if text[0] in ("$", REFERENCE) else re.sub("[~&]", " ", text))
    paragraphs = re.split(r"\n[^\S\n]*\n\s*", "".join(texts))
    return "\n\n".join(re.sub(r"\s+", " ", paragraph) for paragraph in paragraphs)


def hidden_displays(parts: list[Piece]) -> Iterator[tuple[int, int]]:
    """Find mathematics that an unknown command or environment opens, as a missing style's would."""
    start, depth = None, 0
    for k, part in enumerate([*parts, *(part.saying(r"\par") for part in parts[-1:])]):
        text = part.text
        is_words = text[0] == "$" or (text[0] not in ("\\", REFERENCE) and _WORDS.search(text))
        if start is None:
            start, depth = (k if _may_open(text) else None), 0
            continue
        depth += (text == "{") - (text == "}")
        opening = parts[start].text
        is_end = opening[:7] == r"\begin{" and text == opening.replace("begin", "end", 1)
        is_end |= is_command(opening) and opening[1] == "b" and text == r"\e" + opening[2:]
        if is_end or is_paragraph_end(text) or (is_words and depth <= 0):
            yield from _display_within(parts, start, k + is_end)
            start = None


def _may_open(text: str) -> bool:
    return text != r"\par" and (is_command(text) or text.startswith(r"\begin{"))


def _display_within(parts: list[Piece], start: int, end: int) -> Iterator[tuple[int, int]]:
    closings = [k for k in range(start + 1, end) if _CLOSES.match(parts[k].text)]
    openings = [k for k in range(start, end) if _OPENS.match(parts[k].text)]
    is_paired = bool(openings and closings and openings[0] < closings[-1])
    if is_paired:
        start, end = openings[0], closings[-1] + 1
    latex = written(part for part in parts[start:end] if part.text[0] not in ("$", REFERENCE))
    formula = re.sub(r"\[[^\[\]]*=[^\[\]]*\]|\\[a-z]{5,} ?=|\\label\{[^{}]*\}", "", latex)
    is_math, has_relation = _ONLY_IN_MATH.search(formula), RELATION.search(formula)
    is_named = is_paired and (is_command(parts[start].text) or _NAMED_AS_DISPLAY.match(latex))
    is_bare = is_paired and re.fullmatch(r"\\begin\{[^{}]*\}[^{}\\]*\\end\{[^{}]*\}", formula)
    if "$" in (part.text[0] for part in parts[start:end]) and not is_named:
        return
    if (is_math and (has_relation or is_paired)) or (has_relation and (is_named or is_bare)):
        yield start, end
