"""Typeset LaTeX as MathML. What cannot be typeset faithfully is not typeset at all."""

import re
from html.entities import html5
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

from math_core import LatexError, LatexToMathML

LONGEST = 20_000
"""Characters. A longer formula is shown as its source."""

DEEPEST = 100
"""Levels of nesting. The converter recurses, and some thousands would overflow its stack."""

_TAGS = """math mrow mi mn mo mtext mspace msub msup msubsup munder mover munderover mmultiscripts
mprescripts none mfrac msqrt mroot mtable mtr mtd mstyle mpadded mphantom merror span"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy symmetric largeop form fence
movablelimits accent accentunder lspace rspace minsize maxsize width height depth voffset
linethickness columnspan style class"""
_BREAKS = frozenset("=≠<>≤≥≈≃≔≜+−")
_CONVERTERS = {
    lenient: LatexToMathML(
        fancy_error=False, allow_unreliable_rendering=True, ignore_unknown_commands=lenient
    )
    for lenient in (False, True)
}
_RESPELLED = (
    (r"(\\[Bb]igg?[lrm]?)\s*\{(\\?[^{}\\]|\\[{}]|\\[a-zA-Z]+)\}", r"\1\2 "),
    (r"\\(?:nonumber|notag)\b|\\(?:label|tag\*?)\{[^{}]*\}", ""),
    (r"\\(?:[hm]box|textrm|textnormal)\b", r"\\text"),
    (r":=", r"\\coloneqq "),
    (r"\\fancyscript\b", r"\\mathcal"),
    (r"\\(?:varvec|pmb)\b", r"\\boldsymbol"),
    (r"\\var(?=Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega)", r"\\"),
    (r"\\mathfrak\s*(?:\{\s*I\s*\}|I)", r"{\\Im}"),  # the converter would set it as ℍ
    (r"\\mathop\s*\{([^{}]*)\}\s*\\limits\s*\^\s*(\{[^{}]*\})", r"\\overset\2{\1}"),
    (r"\\substack\{((?:[^{}]|\{[^{}]*\})*)\}", r"\\begin{subarray}{c} \1 \\end{subarray}"),
)


def respelled(latex: str) -> str:
    """Drop numbering, and write commands of publishers and of plain TeX in their usual form."""
    for pattern, replacement in _RESPELLED:
        latex = re.sub(pattern, replacement, latex)
    return latex


def typeset(latex: str, *, lenient: bool = False) -> Element | None:
    """Return a ``math`` element that holds nothing but mathematics, or None.

    If ``lenient``, a command that is not known is shown by its name.
    """
    if len(latex) > LONGEST or not latex.strip() or _nesting(latex) > DEEPEST:
        return None
    latex = respelled(latex)
    # Rows of a display come without their environment.
    for text in (latex, rf"\begin{{aligned}} {latex} \end{{aligned}}"):
        try:
            markup = _CONVERTERS[lenient].convert_with_local_state(text, displaystyle=True)
            math = fromstring(re.sub(r"&(\w+;)", _numeric_entity, markup))
        except (LatexError, ParseError, UnicodeError):
            continue
        return math if _is_plain(math, DEEPEST) else None
    return None


def breakable(math: Element, *, inline: bool = False) -> str:
    """Write a formula as several, cut before its outermost signs, so that a line can wrap."""
    pieces: list[Element] = []
    items = list(math)
    while len(items) == 1 and items[0].tag == "mrow" and not _has_fence(items[0]):
        items = list(items[0])
    last, opened, is_long = None, 0, not inline or _width(math) > 12
    for item in items:
        sign = item.text if item.tag == "mo" else None
        opened += (sign in ("(", "[", "{")) - (sign in (")", "]", "}"))
        cut = is_long and sign in _BREAKS and not item.get("lspace")
        cut = cut and (not opened or len(pieces[-1]) > 20)
        if not pieces or cut or (last is not None and last.get("width") in ("1em", "2em")):
            pieces.append(Element("math", displaystyle="false" if inline else "true"))
            if cut and last is not None:
                SubElement(pieces[-1], "mi")  # so that the sign is spaced as between two terms
        pieces[-1].append(last := item)
    for piece in pieces:
        if (width := _width(piece)) > 15:
            piece.set("style", f"--ems: {width:.0f}")  # a style sheet can then shrink it to fit
    return "".join(tostring(piece, "unicode", short_empty_elements=False) for piece in pieces)


def _width(element: Element) -> float:
    """Estimate the typeset width, in ems, from above."""
    widths = [_width(child) for child in element]
    if element.tag in ("mfrac", "mtable", "munder", "mover", "munderover"):
        return max(widths, default=0) + 0.2
    if element.tag in ("msub", "msup", "msubsup"):
        return widths[0] + 0.85 * max(widths[1:])
    if element.tag == "mspace":
        return float(element.get("width") in ("1em", "2em")) or 0.1
    return sum(widths) + (1.3 if element.text in _BREAKS else 0.7 * len(element.text or ""))


def _has_fence(row: Element) -> bool:
    return len(row) > 0 and row[0].tag == "mo"


def _nesting(latex: str) -> int:
    """Bound the depth of the groups and brackets that are open at once."""
    signs = re.findall(r"([{([]|\\left\b|\\begin\b)|[})\]]|\\right\b|\\end\b", latex)
    return max(accumulate(signs, lambda n, opens: n + 1 if opens else max(n - 1, 0), initial=0))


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
