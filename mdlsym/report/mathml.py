"""Typeset LaTeX as MathML. What cannot be typeset faithfully is not typeset at all."""

import re
from html.entities import html5
from xml.etree.ElementTree import Element, ParseError, fromstring

from math_core import LatexError, LatexToMathML

LONGEST = 20_000
"""Characters. A longer formula is shown as its source."""

DEEPEST = 100

_TAGS = """math mrow mi mn mo mtext mspace msub msup msubsup munder mover munderover mmultiscripts
mprescripts none mfrac msqrt mroot mtable mtr mtd mstyle mpadded mphantom"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy symmetric largeop form fence
movablelimits accent accentunder lspace rspace minsize maxsize width height depth voffset
linethickness columnspan style"""
_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
_RESPELLED = (
    (r"(\\[Bb]igg?[lrm]?)\s*\{(\\?[^{}\\]|\\[{}]|\\[a-zA-Z]+)\}", r"\1\2 "),
    (r"\\(?:nonumber|notag)\b|\\(?:label|tag\*?)\{[^{}]*\}", ""),
    (r"\\[hm]box\b", r"\\text"),
    (r"\\substack\{((?:[^{}]|\{[^{}]*\})*)\}", r"\\begin{subarray}{c} \1 \\end{subarray}"),
)


def typeset(latex: str, *, display: bool = True) -> Element | None:
    """Return a ``math`` element that holds nothing but mathematics, or None."""
    if len(latex) > LONGEST or not latex.strip():
        return None
    for pattern, replacement in _RESPELLED:
        latex = re.sub(pattern, replacement, latex)
    # Rows of a display come without their environment.
    for text in (latex, rf"\begin{{aligned}} {latex} \end{{aligned}}"):
        try:
            markup = _CONVERTER.convert_with_local_state(text, displaystyle=display)
            math = fromstring(re.sub(r"&(\w+;)", _numeric_entity, markup))
        except (LatexError, ParseError, UnicodeError):
            continue
        return math if _is_plain(math, DEEPEST) else None
    return None


def _numeric_entity(found: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in html5.get(found[1], found[0]))


def _is_plain(element: Element, depth: int) -> bool:
    return (
        depth > 0
        and element.tag in _TAGS.split()
        and set(element.attrib) <= set(_ATTRIBUTES.split())
        and "(" not in element.get("style", "")
        and all(_is_plain(child, depth - 1) for child in element)
    )
