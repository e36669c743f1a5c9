"""Write a row's pieces out as a passage, which keeps track of what the author typed."""

import re

from mdlsym.latex.source.displays import Row
from mdlsym.latex.source.events import MacroUse, Passage
from mdlsym.latex.source.numbering import Labels
from mdlsym.latex.source.pieces import FAULT, Piece, Use, is_command

_NOT_QUOTED = re.compile(
    r"(\\[^A-Za-z])|%[^\n]*|\x02[^\x02]*\x02|\\(?:label|tag\*?)\s*\{[^{}]*\}|\\(?:nonumber|notag)\b",
    re.DOTALL,
)


def rendered(row: Row, labels: Labels) -> Passage:
    source, previous, fault = [], " ", row.fault
    spans: dict[Use, list[int]] = {}
    length = 0
    for part in row.parts:
        if part.text[0] == FAULT:
            fault = fault or part.text[1:]
            continue
        text = re.sub(r"\s+", " ", labels.resolve(part.text, in_math=True))
        if previous[-1] == " ":
            text = text.lstrip()
        elif is_command(previous) and text[0].isalpha():
            text = " " + text
        use = part.use if text.strip() else None
        while use:
            span = spans.setdefault(use, [length + len(text) - len(text.lstrip()), 0])
            span[1], use = length + len(text.rstrip()), use.outer
        source.append(text)
        length, previous = length + len(text), text or previous
    file = row.place.file
    own = [part for part in row.parts if part.file is file and not part.text.isspace()]
    return Passage(
        "".join(source).removesuffix(" " if previous != "\\ " else "\\ "),
        quoted=_quoted(own),
        number=labels.resolve(row.number.text, bare=True),
        key=row.keys[0] if row.keys else "",
        number_is_sure=row.number.is_sure,
        file=file.name,
        line=row.place.line,
        last_line=max(row.place.line, file.line(max((part.end - 1 for part in own), default=0))),
        cell=file.cell,
        macros=[
            MacroUse(use.name, start, end, use.definition.file.name, use.definition.line)
            for use, (start, end) in spans.items()
            if not use.name.startswith((r"\begin{", r"\end{"))
        ],
        fault=fault,
    )


def _quoted(parts: list[Piece]) -> str:
    if not parts:
        return ""
    text = parts[0].file.text[min(part.start for part in parts) : max(part.end for part in parts)]
    return " ".join(_NOT_QUOTED.sub(lambda found: found[1] or "", text).split())
