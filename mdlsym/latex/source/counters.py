"""LaTeX's counters, and the numbers that TeX reads."""

import re
from collections.abc import Callable
from string import ascii_lowercase

from mdlsym.latex.source.definitions import each
from mdlsym.latex.source.expander import Expander, Macro, Meaning, Primitive
from mdlsym.latex.source.pieces import STAR, Piece, written

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def number(tex: Expander, by: Piece) -> int | None:
    """Read an integer; return None if it is not known."""
    sign = 1
    with tex.deeper(by):
        while piece := tex.next(execute=False):
            if piece.text[0] == "\\":
                name = piece.text.removeprefix(r"\c@")
                is_known = name in tex.counters and name not in tex.unsure
                return sign * tex.counters[name] if is_known else None
            tex.pending.append(piece)
            if signs := re.match(r"[-+\s]+", piece.text):
                sign *= (-1) ** tex.take(signs.end()).text.count("-")
            else:
                digits = tex.match("[0-9]{1,9}")
                return sign * int(digits) if digits else None
    return None


def value(tex: Expander, by: Piece, parts: list[Piece]) -> int | None:
    """Read an argument that is an integer, or a sum of integers as the calc package has them."""
    total: int | None = 0
    with tex.only(parts):
        while total is not None and tex.peek():
            term = number(tex, by)
            total = None if term is None else total + term
    return total


def set_counter(tex: Expander, name: str, to: int | None) -> None:
    if to is None or abs(to) >= 2**31 or tex.doubt:
        tex.unsure.add(name)
    else:
        tex.counters[name] = to
        tex.unsure.discard(name)


def add(tex: Expander, name: str, amount: int | None) -> None:
    tex.counters[name] = tex.counters.get(name, 0) + (amount or 0)
    if amount is None or tex.doubt or abs(tex.counters[name]) >= 2**31:
        tex.counters[name] %= 2**31
        tex.unsure.add(name)


def step(tex: Expander, name: str) -> None:
    """Add one to a counter, and reset those that are numbered within it."""
    add(tex, name, 1)
    within, seen = [*tex.resets.get(name, ())], {name}
    while within:
        tex.count(1)
        if (inner := within.pop()) not in seen:
            seen.add(inner)
            set_counter(tex, inner, 0)
            within += tex.resets.get(inner, ())


def _new_counter(tex: Expander, by: Piece) -> None:
    name, outer = tex.name(), written(tex.optional())
    tex.counters.setdefault(name, 0)
    tex.resets.setdefault(outer, set()).add(name)
    tex.meanings.setdefault(rf"\the{name}", Macro((), by.spelling(rf"\arabic{{{name}}}")))


def _change(tex: Expander, by: Piece) -> None:
    name, parts, unsure = tex.name(), tex.argument(), tex.unsure
    is_sure, tex.unsure = value(tex, by, parts) is not None, set()
    guess, tex.unsure = value(tex, by, parts), unsure
    (set_counter if by.text == r"\setcounter" else add)(tex, name, guess)
    tex.unsure |= set() if is_sure else {name}


def _register(tex: Expander, by: Piece) -> None:
    """Follow TeX's own ``\\count=3`` and ``\\advance\\count by 1``."""
    is_sum = by.text == r"\advance"
    name = (written(tex.token()) if is_sum else by.text).removeprefix(r"\c@")
    if name in tex.counters:
        tex.match("by|=")
        (add if is_sum else set_counter)(tex, name, number(tex, by))


def _new_register(tex: Expander, by: Piece) -> None:
    name = tex.word()
    tex.counters[name.removeprefix(r"\c@")] = 0
    tex.define(by, name, Primitive(_register))


def _reset(tex: Expander, by: Piece) -> None:
    name, outer = tex.name(), tex.name()
    inner = tex.resets.setdefault(outer, set())
    (inner.add if by.text == r"\@addtoreset" else inner.discard)(name)
    tex.unsure |= {name} if tex.doubt else set()


def _within(tex: Expander, by: Piece) -> None:
    starred, style = tex.optional(STAR), written(tex.optional()) or r"\arabic"
    name, outer = tex.name(), tex.name()
    within = by.text.endswith("within")
    latex = rf"\@{'addto' if within else 'removefrom'}reset{{{name}}}{{{outer}}}"
    if not starred:
        prefix = rf"\csname the{outer}\endcsname." if within else ""
        latex += rf"\expandafter\gdef\csname the{name}\endcsname{{{prefix}{style}{{{name}}}}}"
    tex.push(by.spelling(latex))


def _letter(count: int) -> str:
    return ascii_lowercase[(count - 1) % 26] if count else ""


def _roman(count: int) -> str:
    text, count = "", count % 5000
    for letters, worth in _ROMAN.items():
        text, count = text + letters * (count // worth), count % worth
    return text


def _shown(style: Callable[[int], str], *, by_name: bool) -> Primitive:
    def run(tex: Expander, by: Piece) -> None:
        tex.match(r"\\value$")
        name = tex.name().removeprefix(r"\c@")
        is_number = not by_name and re.fullmatch("[0-9]{1,9}", name)
        count = int(name) if is_number else tex.counters.get(name, 0)
        is_sure = is_number or (name in tex.counters and name not in tex.unsure)
        tex.push(by.spelling(style(count) + ("" if is_sure else r"\@unsure ")))

    return Primitive(run, expands=True)


_STYLES: dict[str, Callable[[int], str]] = {
    "arabic": str,
    "alph": _letter,
    "Alph": lambda count: _letter(count).upper(),
    "roman": _roman,
    "Roman": lambda count: _roman(count).upper(),
}

COUNTERS: dict[str, Meaning] = {
    **each("newcounter @definecounter", Primitive(_new_counter)),
    **each("setcounter addtocounter", Primitive(_change)),
    **each("stepcounter", Primitive(lambda tex, _: step(tex, tex.name()))),
    **each("advance c@equation c@section c@chapter c@subsection", Primitive(_register)),
    **each("newcount", Primitive(_new_register)),
    **each("@addtoreset @removefromreset", Primitive(_reset)),
    **each("numberwithin counterwithin counterwithout", Primitive(_within)),
    **each("the number", _shown(str, by_name=False)),
    **each("romannumeral", _shown(_roman, by_name=False)),
    **{"\\" + name: _shown(style, by_name=True) for name, style in _STYLES.items()},
    **{r"\@" + name: _shown(style, by_name=False) for name, style in _STYLES.items()},
}
