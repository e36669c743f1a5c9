"""Number equations as LaTeX does."""

import re
from string import ascii_lowercase, ascii_uppercase

_BOOKS = re.compile(r"book|report|rprt|memoir|thesis|svmono")
_ROMAN = (("X", 10), ("IX", 9), ("V", 5), ("IV", 4), ("I", 1))
COMMANDS = (
    r"\\(?:documentclass|(?:set|addto|step)counter|(?:number|counter)with(?:in|out)"
    r"|appendix|appendices|numbering)\b(?:\[[^\]]*\])?(?:\s*\{(?:[^{}]|\{[^{}]*\})*\}){0,2}"
    r"|\\(?:begin|end)\{(?:subequations|appendices)\}"
)


class Numbering:
    """LaTeX's counters of chapters, sections and equations."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(("chapter", "section", "subsection", "equation"), 0)
        self.top, self.within, self.pattern = "section", "", r"\arabic{equation}"
        self.appendix = False
        self.letters: int | None = None

    def heading(self, level: str) -> None:
        levels = list(self.counts)[:-1]
        if level in levels:
            self.counts[level] += 1
            self.counts |= dict.fromkeys(levels[levels.index(level) + 1 :], 0)
            if self.within in levels[levels.index(level) :]:
                self.counts["equation"] = 0

    def obey(self, command: str) -> None:
        """Follow a command that matches COMMANDS."""
        name = re.split(r"\W", command[1:])[0]
        first, second, *_ = *re.findall(r"\{((?:[^{}]|\{[^{}]*\})*)\}", command), "", ""
        if name == "documentclass" and _BOOKS.search(first):
            self.top = "chapter"
            self.obey(r"\numberwithin{equation}{chapter}")
        elif name.endswith("within") and first == "equation":
            self.within, self.pattern = second, rf"\the{second}.\arabic{{equation}}"
        elif name.endswith("without") and first == "equation":
            self.within, self.pattern = "", r"\arabic{equation}"
        elif name.endswith("counter") and first in self.counts:
            amount = int(second) if re.fullmatch(r"-?\d{1,9}", second) else int(name[1] == "t")
            self.counts[first] = amount + self.counts[first] * (name != "setcounter")
        elif name == "numbering":
            self.pattern = first
        elif first == "subequations":
            self.counts["equation"] += name == "begin"
            self.letters = 0 if name == "begin" else None
        elif name.startswith("appendi") or (name, first) == ("begin", "appendices"):
            self.appendix, self.counts[self.top] = True, 0

    def next(self) -> str:
        if self.letters is None:
            self.counts["equation"] += 1
            return self.shown(self.pattern)
        self.letters += 1
        return self.shown(self.pattern) + ascii_lowercase[(self.letters - 1) % 26]

    def shown(self, pattern: str) -> str:
        def counter(found: re.Match[str]) -> str:
            style, name = found[1] or "the", found[2] or found[3]
            value = self.counts.get(name, 0)
            if style == "the" and name != self.top and name in ("section", "subsection"):
                parent = "section" if name == "subsection" else "chapter"
                return f"{self.shown(chr(92) + 'the' + parent)}.{value}"
            if style == "Alph" or (style == "the" and self.appendix):
                return ascii_uppercase[(value - 1) % 26]
            return _roman(value) if style == "Roman" else str(value)

        shown = re.sub(r"\\(\w+)\{(\w+)\}|\\the([a-z]+) ?", counter, pattern)
        return re.sub(r"[{}\s]", "", shown).removeprefix("0.")


def _roman(value: int) -> str:
    text, value = "", value % 100
    for letters, worth in _ROMAN:
        text, value = text + letters * (value // worth), value % worth
    return text
