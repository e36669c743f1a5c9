"""Numbers, with their decimal points, commas and spaces."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.latex.grammar import arrays
from mdlsym.latex.grammar.cursor import Term, built
from mdlsym.latex.grammar.tokens import TIGHT, Refusal

if TYPE_CHECKING:
    from mdlsym.latex.grammar.parser import Parser


def is_decimal_point(parser: Parser) -> bool:
    return (
        parser.peek(1).kind == "digit" and parser.peek(1).gap == TIGHT and not parser.peek(1).font
    )


def number(parser: Parser) -> Term:
    first, digits = parser.peek(), ""
    while parser.peek().kind == "digit" or (
        parser.text == "." and "." not in digits and is_decimal_point(parser)
    ):
        thousands = [parser.peek(k).kind == "digit" for k in range(4)] == [True] * 3 + [False]
        if digits and (parser.peek().font != first.font or (parser.peek().gap and not thousands)):
            break
        digits += parser.take().text
    if parser.text == "{,}":
        digits = _with_commas(parser, digits)
    if len(digits) > 1000:
        raise Refusal("a number may have at most 1,000 digits", first.at)
    if digits in ("0", "1") and (first.font in ("bold", "bb") or parser.text == "_"):
        return arrays.filled(parser, "ones" if digits == "1" else "zeros", first.at)
    if "." in digits:
        parser.accept(r"\ldots")  # a decimal holds to its last digit, with or without dots
    return built(build.number(digits), first.at)


def _with_commas(parser: Parser, whole: str) -> str:
    """Read on through 12{,}3, a decimal, or 1{,}000{,}000."""
    at, groups = parser.peek().at, [""]
    while parser.peek(parser.text in ("{,}", ".")).kind == "digit":
        token = parser.take()
        groups += [""] * (token.text == "{,}")
        groups[-1] += token.text.removeprefix("{,}")
    digits = "".join(groups)
    thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", whole + ",".join(groups))
    sure = len(groups) > 2 or "." in digits or digits.endswith("0")
    reason = "this comma may be a decimal point or mark thousands"
    if thousands and (sure or not parser.ambiguous(reason, at)):
        return whole + digits
    if len(groups) > 2 or "." in whole + digits:
        raise Refusal("the commas of this number cannot be read", at)
    return f"{whole}.{digits}"
