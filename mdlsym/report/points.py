"""Mark as mathematics the points and ranges that evidence writes in plain text, for a terminal."""

import re

from mdlsym.formula.spelling import name_to_latex
from mdlsym.report.contents import runs

_NAME = r"[A-Za-z]\w*(?:_-\d+)?(?:\^\([\w+-]+\))?"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_TERM = rf"(?:{_NUMBER}i?|-?i)(?:[/^]\d+)?"
_VALUE = rf"\[\[[-+\d\s.,/^ei\[\]]*\]\]|{_TERM}(?: [+-] {_TERM})?"
_STATED = re.compile(
    rf"(?<![^\s(])(?:(?P<name>{_NAME}|\|{_NAME}\|)"
    rf"(?: (?P<sign>[=≈≤≥<>]) (?P<value>{_VALUE})(?=[,;:.]?(?:\s|$))(?! [-+*/])"
    rf"|(?= [=≈] | from {_NUMBER} to ))"
    r"|(?P<number>-?\d+(?:\.\d+)?e[+-]?\d+)\b)"
)


def marked(text: str) -> str:
    """Put dollar signs around each ``rho_i = 1/2``, ``rho_i from 0 to 1`` and ``1e-8``."""
    return "".join(
        f"${run}$" if is_math else _STATED.sub(_latex, run) for run, is_math in runs(text)
    )


def _latex(found: re.Match[str]) -> str:
    if found["number"]:
        return f"${_value(found['number'])}$"
    bar = "|" * found["name"].startswith("|")
    name = bar + name_to_latex(found["name"].strip("|")) + bar
    return f"${name} {found['sign']} {_value(found['value'])}$" if found["sign"] else f"${name}$"


def _value(text: str) -> str:
    text = re.sub(r"\^(\d+)", r"^{\1}", text)
    text = re.sub(r"(?<![\d.])1e([+-]?\d+)", lambda power: f"10^{{{int(power[1])}}}", text)
    text = re.sub(r"e([+-]?\d+)", lambda power: rf" \cdot 10^{{{int(power[1])}}}", text)
    if not text.startswith("[["):
        return text
    rows = text[2:-2].replace("], [", r" \\ ").replace(",", " &")
    return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"
