"""Verdicts as lines for a terminal. Text is never read as markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from mdlsym.claims import STATUSES, Verdict
from mdlsym.report.contents import Section, place, summary, title, visible, witness_latex, wording
from mdlsym.report.plain import plain

WIDTH = 100
_STYLES = {
    "refuted": "bold red",
    "suspect": "red",
    "undecided": "yellow",
    "unread": "magenta",
    "supported": "cyan",
    "proved": "green",
    "definition": "dim",
    "caveat": "yellow",
}
_MARGIN = 13


class Screen:
    """Standard output, or standard error."""

    def __init__(self, *, stderr: bool = False) -> None:
        self.console = Console(stderr=stderr, soft_wrap=True)
        self.width = max(self.console.width, 40) if self.console.is_terminal else WIDTH

    def show(self, lines: Iterable[Text]) -> None:
        encoding = self.console.encoding
        for line in lines:
            line.plain = line.plain.encode(encoding, "backslashreplace").decode(encoding)
            self.console.print(line)


def sentence(text: str, style: str = "") -> Text:
    return Text(" ".join(visible(text).split()), style)


def to_text(verdict: Verdict) -> str:
    return "\n".join(line.plain for line in details(verdict))


def details(verdict: Verdict, width: int = WIDTH, *, steps: bool = False) -> Iterator[Text]:
    """Yield all that is known of one verdict."""
    where = place(verdict) if verdict.label != f"line {verdict.line}" else ""
    heading = sentence(f"{title(verdict) if where else place(verdict) or title(verdict)} {where}")
    yield Text.assemble((verdict.status, _STYLES[verdict.status]), " ", heading)
    if verdict.paper:
        yield from _field(wording(verdict), plain(verdict.latex), width)
    elif verdict.file or not verdict.reading:
        yield from _field("source", verdict.latex, width)
    yield from _field("read as", plain(verdict.reading), width)
    yield from _field("premises", "; ".join(map(plain, verdict.premises)), width)
    for number, step in enumerate(verdict.steps if steps else (), 1):
        yield from _field(f"step {number}", step.title, width)
        yield from _field("", plain(step.latex), width)
    yield from _field("evidence", verdict.evidence, width)
    yield from _field("witness", "; ".join(map(plain, witness_latex(verdict))), width)
    yield from _field("caveat", verdict.caveat, width)
    yield from _field("corrected", plain(verdict.correction), width)
    yield from _field("effect", verdict.consequence, width)


def document(verdicts: Sequence[Verdict], width: int = WIDTH) -> Iterator[Text]:
    """Yield what did not pass in full, the worst first, then a line for each that did."""
    passed = []
    for verdict in sorted(verdicts, key=lambda verdict: STATUSES.index(verdict.status)):
        if verdict.is_finding or verdict.status in ("undecided", "unread"):
            yield from (*details(verdict, width), Text())
        else:
            passed.append(verdict)
    for verdict in passed:
        yield from _brief(verdict.status, f"{title(verdict)} {plain(verdict.reading)}", width, 1)
    if passed:
        yield Text()
    yield sentence(summary(verdicts, "equation"), "bold")


def overview(section: Section, width: int = WIDTH) -> Iterator[Text]:
    """Yield a paper's findings in brief, whatever was left open, and the counts."""
    yield sentence(f"{section.name}: {section.title}", "bold")
    caveats: dict[str, list[str]] = {}
    for verdict in section.findings.values():
        if verdict.status == "refuted":
            yield from _brief("refuted", f"{title(verdict)}: {verdict.evidence}", width, 2)
        else:
            gist = re.split(r": |\. (?=[A-Z])", verdict.caveat)[0].rstrip(".")
            caveats.setdefault(gist, []).append(title(verdict))
    for gist, titles in caveats.items():
        yield from _brief("caveat", f"{', '.join(titles)}: {gist}.", width, 1)
    for verdict in section.verdicts:
        if verdict.status in ("undecided", "unread") and not verdict.is_finding:
            yield from _brief(verdict.status, f"{title(verdict)}: {verdict.evidence}", width, 2)
    yield sentence(summary(section.verdicts, "claim"), "bold")
    yield from notes(section, width)


def notes(section: Section, width: int = WIDTH) -> Iterator[Text]:
    for note in section.notes:
        yield from (Text(line, "dim") for line in _wrapped(f"Note: {note}", width))


def _field(name: str, text: str, width: int) -> Iterator[Text]:
    if "\n" in text.strip() and name == "evidence":  # it may point at a place in the line above
        first, *others = visible(text).split("\n")
        lines = [*_wrapped(first, width - _MARGIN), *others]
    else:
        lines = _wrapped(text, width - _MARGIN)
    for number, line in enumerate(lines):
        yield Text.assemble((f"  {'' if number else name}".ljust(_MARGIN), "dim"), line)


def _brief(word: str, text: str, width: int, most: int) -> Iterator[Text]:
    for number, line in enumerate(_wrapped(text, width - _MARGIN, most)):
        yield Text.assemble((f"  {'' if number else word}".ljust(_MARGIN), _STYLES[word]), line)


def _wrapped(text: str, width: int, most: int = 60) -> list[str]:
    text = " ".join(visible(text[: 4 * width * most]).split())
    return textwrap.wrap(text, width, max_lines=most, placeholder=" …", break_on_hyphens=False)
