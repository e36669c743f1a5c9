"""Write mathematics on one line of Unicode, with the brackets that a flat line needs."""

import re
import unicodedata
from xml.etree.ElementTree import Element

from mdlsym.report.contents import runs
from mdlsym.report.mathml import typeset

_RAISED = dict(zip("0123456789+−()inTH′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵀᴴ′*", strict=True))
_LOWERED = dict(zip("0123456789+−", "₀₁₂₃₄₅₆₇₈₉₊₋", strict=True))
_ACCENTS = {"ˆ": "\u0302", "^": "\u0302", "˜": "\u0303", "~": "\u0303", "¯": "\u0304"}
_ACCENTS |= {"ˉ": "\u0304", "˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "ˇ": "\u030c"}
_BARS = frozenset("\u0332\u0305‾_¯")
_SPACED = frozenset("=≠<>≤≥≈≃∼≔≜≻⪰∈→+−±∓∣")
_OPENING, _CLOSING = "([{⟨⌊⌈", ")]}⟩⌋⌉"
_INVISIBLE = re.compile("[\u2061-\u2064\ufe00-\ufe0f]")


class _NotFlat(Exception):
    """A construct with no faithful form on one line."""


def plain(latex: str) -> str:
    """Return readable Unicode, or the LaTeX itself where that would mislead."""
    math = typeset(latex)
    try:
        text = latex if math is None else _flat(math)
    except _NotFlat:
        text = latex
    return " ".join(text.split())


def flattened(text: str) -> str:
    """Write the mathematics between a sentence's dollar signs in Unicode."""
    return "".join(plain(run) if is_math else run for run, is_math in runs(text))


def _flat(element: Element) -> str:
    if element.tag in ("math", "mrow", "mstyle", "mpadded", "mtd"):
        return _row(element)
    if element.tag in ("mi", "mn", "mo", "mtext"):
        text = _INVISIBLE.sub("", "".join(element.itertext()))
        return text.replace("∗", "*").replace("∕", "/")
    parts = [_flat(child) for child in element]
    match element.tag, *parts:
        case ["mspace" | "mphantom", *_]:
            return ""
        case ["mfrac", top, bottom] if element.get("linethickness"):
            return f"{_grouped(top)} choose {_grouped(bottom)}"
        case ["mfrac", top, bottom]:
            return f"{_grouped(top)}/{_grouped(bottom, divisor=True)}"
        case ["msqrt", *_]:
            return f"√({_row(element)})"
        case ["mroot", base, degree]:
            return f"{_grouped(base)}^(1/{_grouped(degree)})"
        case ["mover", base, mark] if element.get("accent"):
            return _accented(base, mark)
        case ["msub" | "munder", base, low] if not element.get("accentunder"):
            return _base(element, base) + _script(low, "_", _LOWERED)
        case ["msup" | "mover", base, high]:
            return _base(element, base) + _script(high, "^", _RAISED)
        case ["msubsup" | "munderover", base, low, high]:
            return _base(element, base) + _script(low, "_", _LOWERED) + _script(high, "^", _RAISED)
        case ["mtr", *_]:
            return "\t".join(parts)
        case ["mtable", *_] if element.get("displaystyle") == "true":
            rows = (row if row.strip()[:1] in _SPACED else f"; {row}" for row in parts)
            return " ".join(rows).removeprefix("; ")
        case ["mtable", *_]:
            return "; ".join(parts).replace("\t", ", ")
    raise _NotFlat


def _row(element: Element) -> str:
    """Join what stands side by side. A fraction beside a factor gets brackets."""
    items = [(child, text) for child in element if (text := _flat(child))]
    texts = ["", *(text for _, text in items), ""]
    line = ""
    for (child, text), before, after in zip(items, texts, texts[2:], strict=False):
        alone = (before in _SPACED or before[:1] in f",;∑∏{_OPENING}") and (
            after in _SPACED or after[:1] in f",;{_CLOSING}"
        )
        if _is_fraction(child) and not alone:
            text = f"({text})"
        line += " " * _is_apart(line, before, text) + text
    return line


def _is_fraction(element: Element) -> bool:
    if element.tag in ("mrow", "mstyle") and len(element) == 1:
        return _is_fraction(element[0])
    return element.tag == "mfrac"


def _is_apart(line: str, before: str, text: str) -> bool:
    if not line or line[-1] in f"{_OPENING}/" or text[0] in f"{_CLOSING},;!./":
        return False
    if before in ("+", "−") and line[:-1].rstrip()[-1:] in {"", *_OPENING, *_SPACED, ","}:
        return False  # a sign, and no sum
    if before in ("|", "‖") and line.count(before) % 2:
        return False
    if text[0] in "|‖" and line.count(text[0]) % 2:
        return False
    return not (text[0] in "([" and before.isalpha())


def _base(element: Element, text: str) -> str:
    """Bracket a base that only its height would set apart."""
    base = element[0]
    while base.tag == "mrow" and len(base) == 1:
        base = base[0]
    stacked = base.tag in ("msup", "msubsup") or _is_fraction(base)
    return f"({text})" if stacked else text


def _script(text: str, sign: str, small: dict[str, str]) -> str:
    if all(character in small or character == " " for character in text):
        return "".join(small.get(character, "") for character in text)
    text = re.sub(r" ?([=+−→≠,]) ?", r"\1", text)
    simple = len(text) == 1 or (sign == "_" and text.replace(" ", "").isalnum())
    return sign + (text.replace(" ", "") if simple else f"({text})")


def _accented(base: str, mark: str) -> str:
    if mark in _BARS and len(base) > 1:
        return f"bar({base})"
    combining = "\u0304" if mark in _BARS else _ACCENTS.get(mark, mark)
    if len(base) > 1 or len(combining) != 1 or not unicodedata.combining(combining):
        raise _NotFlat
    return base + combining


def _grouped(text: str, *, divisor: bool = False) -> str:
    """Bracket a text unless it is one word, number or bracket already."""
    outside, count = text, 1
    while count:
        outside, count = re.subn(r"\([^()]*\)|\[[^][]*\]|\|[^| ]*\||‖[^‖]*‖", "", outside)
    product = divisor and outside != text and outside[:1].isalnum()
    return f"({text})" if product or re.search(r"[ /^+−]", outside) else text
