"""Mark, in typeset mathematics, what a correction changes."""

from difflib import SequenceMatcher
from xml.etree.ElementTree import Element

from mdlsym.report.mathml import typeset

_TINT, _TINTED = r"\color[RGB]{1,2,3}", "color:#010203;"


def marked(
    printed: str, correction: str, edit: tuple[int, int] | None
) -> tuple[Element | None, Element | None]:
    """Typeset a formula and its correction, with the class ``edit`` on the signs that differ.

    ``edit`` is a span of the correction. Where there is none, or it cuts through a group, the
    two forms are compared. A correction that keeps little of the formula gets no marks.
    """
    before, after = typeset(printed, lenient=True), typeset(correction, lenient=True)
    old, new = _signs(before), _signs(after)
    removed: list[Element] = []
    added: list[Element] = []
    matcher = SequenceMatcher(None, _texts(old), _texts(new), autojunk=False)
    if len(old) * len(new) < 250_000 and matcher.ratio() >= 0.6:
        for change, start, end, new_start, new_end in matcher.get_opcodes():
            if change != "equal":
                removed += old[start:end]
                added += new[new_start:new_end]
    for sign in removed + ((edit and _within(correction, edit, new)) or added):
        sign.set("class", "edit")
    return before, after


def _within(latex: str, span: tuple[int, int], signs: list[Element]) -> list[Element]:
    """Find the signs that a span of the source gives, by typesetting it again in a colour."""
    start, end = span
    tinted = typeset(f"{latex[:start]}{{{_TINT} {latex[start:end]}}}{latex[end:]}", lenient=True)
    if tinted is None or _texts(_signs(tinted)) != _texts(signs):
        return []
    inside = {sign for row in tinted.iter() if row.get("style") == _TINTED for sign in row.iter()}
    return [sign for sign, twin in zip(signs, _signs(tinted), strict=True) if twin in inside]


def _signs(math: Element | None) -> list[Element]:
    return [] if math is None else [sign for sign in math.iter() if (sign.text or "").strip()]


def _texts(signs: list[Element]) -> list[str | None]:
    return [sign.text for sign in signs]
