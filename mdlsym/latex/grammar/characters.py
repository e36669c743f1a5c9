"""Respell as LaTeX what is typed otherwise: Unicode mathematics, and numbers such as 1e3."""

import re
import unicodedata

from mdlsym.latex.grammar.vocabulary import SYNONYMS

RAISED, LOWERED = "⁰¹²³⁴-⁾ⁱⁿᵀᴴᵏᵐˣ", "₀-₎ₐ-ₜᵢ-ᵥⱼ"
# 2e-1 may be Euler's number at work, which 1e-1, 2.0e-1 and 2e1 are not.
SCIENTIFIC = (
    r"(?<![\w^.])(?:(?:\d*\.\d+|1)[eE][-+]?\d+|\d+[eE](?:\d+|[-+]\d\d+)|\d+E[-+]\d)(?![\d.]?\d)"
)
_ALPHABETS = {
    "BOLD": "mathbf",
    "DOUBLE-STRUCK": "mathbb",
    "SCRIPT": "mathcal",
    "FRAKTUR": "mathfrak",
    "BLACK-LETTER": "mathfrak",
}
COMBINING = {
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0307": "dot",
    "\u20d7": "vec",
}


def in_latex(text: str) -> str:
    """Respell a number such as 1e3, or characters such as ℝ, ² and α. Else return nothing."""
    if text.startswith(r"\num") and "{" in text:
        text = re.sub(r"[\s{}]", "", text[4:]).replace(",", ".").lower()
        mantissa, _, exponent = text.partition("e")
        return rf"({mantissa or 1} \cdot 10^{{{exponent}}})" if exponent else f"{{{mantissa}}}"
    if len(text) > 2 and re.fullmatch(r"[\d.]+[eE][-+]?\d+", text):
        return in_latex(rf"\num{{{text}}}")
    if text.isascii() or text in SYNONYMS or text.isspace() or text[0] in "\\%":
        return ""
    plain, name = unicodedata.normalize("NFKD", text), unicodedata.name(text[0], "")
    kind = unicodedata.decomposition(text[0]).partition(" ")[0]
    if kind in ("<super>", "<sub>"):
        return f"{'^' if kind == '<super>' else '_'}{{{plain}}}"
    if kind == "<fraction>":
        return r"\frac{%s}{%s}" % tuple(plain.partition("⁄")[::2])  # noqa: UP031
    if font := next((font for word, font in _ALPHABETS.items() if word in name), None):
        return rf"\{font}{{{plain}}}" if plain != text else ""
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].replace("LAMDA", "LAMBDA")
        return "\\" + (letter.lower() if greek[1] == "SMALL" else letter.capitalize())
    return plain if plain != text else ""
