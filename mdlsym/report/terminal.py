"""Verdicts as lines for a terminal. Text is never read as markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.text import Text

from mdlsym.claims import STATUSES, Verdict
from mdlsym.report import contents
from mdlsym.report.contents import UNCHECKED, Section, place, title, visible
from mdlsym.report.plain import flattened, plain

WIDTH = 100
HEIGHT = 40
"""The lines that a document gets, unless it has more findings than that."""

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
    """Yield all that is known of one verdict, and with ``steps`` its derivation."""
    yield Text.assemble((verdict.status, _STYLES[verdict.status]), " ", sentence(_name(verdict)))
    if verdict.paraphrase:
        yield from _said("our words", verdict.paraphrase, width)
        yield from _field("tested as", plain(verdict.latex), width)
    elif verdict.paper or verdict.file:
        yield from _field("printed", plain(contents.printed(verdict)), width)
    elif not verdict.reading:
        yield from _field("source", verdict.latex, width)
    yield from _field("read as", plain(verdict.reading), width)
    yield from _field("premises", "; ".join(map(plain, verdict.premises)), width)
    yield from _said("uses", "; ".join(verdict.uses), width)
    for number, step in enumerate(verdict.steps if steps else (), 1):
        yield from _said(f"step {number}", step.title, width)
        yield from _field("", plain(step.latex), width)
    yield from _outcome(verdict, width)
    for number, part in enumerate(verdict.parts, 1):
        line = f"step {number} of {len(verdict.parts)}: {plain(part.latex or part.reading)}"
        yield from _brief(part.status, line, width, 1)
        if _needs_attention(part) and contents.further(verdict, part):
            yield from _outcome(part, width)


def document(
    verdicts: Sequence[Verdict],
    width: int = WIDTH,
    everything: bool = False,
    notes: Iterable[str] = (),
) -> Iterator[Text]:
    """Yield the findings, the weightiest first, and a summary, on about one screen.

    Every finding gets a line at least, and what was not checked is listed if there is room.
    With ``everything``, both are shown in full, and each other equation gets a line.
    """
    findings = list(Section("", verdicts).findings.values())
    others = sorted(
        (verdict for verdict in verdicts if not verdict.is_finding),
        key=lambda verdict: STATUSES.index(verdict.status),
    )
    unchecked = [verdict for verdict in others if verdict.status in UNCHECKED]
    queue = findings + unchecked if everything else findings
    lines: list[Text] = []
    shown = 0
    for verdict in queue:
        block = [*details(verdict, width), Text()]
        if shown and not everything and len(lines + block) + len(queue) - shown > HEIGHT:
            break
        lines += block
        shown += 1
    briefs = [line for verdict in queue[shown:] for line in _in_brief(verdict, width, 1)]
    if everything:
        for verdict in others[len(unchecked) :]:
            line = f"{title(verdict)} {plain(contents.printed(verdict))}"
            briefs += _brief(verdict.status, line, width, 1)
    elif len(lines + briefs) + 2 * len(unchecked) <= HEIGHT:
        briefs += [line for verdict in unchecked for line in _in_brief(verdict, width, 2)]
    yield from (*lines, *briefs, *[Text()] * bool(briefs))
    yield from _summary(verdicts, "equation", width)
    if not everything and shown < len(findings + unchecked):
        yield Text("--all shows every equation, and --html FILE writes them to a page.", "dim")
    yield from _notes(notes, width)


def overview(section: Section, width: int = WIDTH) -> Iterator[Text]:
    """Yield a paper's findings in brief, whatever was left open, and the counts."""
    yield sentence(f"{section.name}: {section.title}", "bold")
    alike: dict[tuple[str, str], list[str]] = {}
    unchecked = (v for v in section.verdicts if v.status in UNCHECKED and not v.is_finding)
    for verdict in (*section.findings.values(), *unchecked):
        key = contents.kind(verdict), contents.gist(verdict)
        alike.setdefault(key, []).append(title(verdict))
    for (kind, gist), titles in alike.items():
        yield from _brief(kind, f"{', '.join(titles)}: {flattened(gist)}", width, 2)
    yield from _summary(section.verdicts, section.noun, width)
    yield from _notes(section.notes, width)


def claim(section: Section, width: int = WIDTH) -> Iterator[Text]:
    """Yield an excerpt of a paper in full."""
    for verdict in section.verdicts:
        yield from details(verdict, width, steps=True)
    yield from _notes(filter(None, (section.excerpt, *section.notes)), width)


def _needs_attention(verdict: Verdict) -> bool:
    return verdict.is_finding or verdict.status in UNCHECKED


def _name(verdict: Verdict) -> str:
    if verdict.file and verdict.label == f"line {verdict.line}":
        return place(verdict)
    return f"{title(verdict)} {place(verdict)}".strip()


def _outcome(verdict: Verdict, width: int) -> Iterator[Text]:
    yield from _said("evidence", verdict.evidence, width)
    yield from _field("witness", "; ".join(map(plain, contents.witness_latex(verdict))), width)
    yield from _said("caveat", verdict.caveat, width)
    yield from _field("corrected", plain(contents.corrected(verdict)), width)
    if verdict.edit:
        yield from _edit(verdict.correction, *verdict.edit, width - _MARGIN)
    yield from _said("effect", verdict.consequence, width)


def _edit(source: str, start: int, end: int, width: int) -> Iterator[Text]:
    """Show the corrected source around an edit, and point at it."""
    pieces = source[:start], source[start:end], source[end:]
    before, edit, after = (re.sub(r"\s+", " ", visible(piece)) for piece in pieces)
    room = max((width - len(edit)) // 2, 8)
    before = before if len(before) <= room else "…" + before[1 - room :]
    after = after if len(after) <= room else after[: room - 1] + "…"
    yield Text.assemble(("  edit".ljust(_MARGIN), "dim"), before, (edit, "bold"), after)
    yield Text(" " * (_MARGIN + len(before)) + "^" * max(len(edit), 1), "bold")


def _summary(verdicts: Sequence[Verdict], noun: str, width: int) -> Iterator[Text]:
    yield from (Text(line, "bold") for line in _wrapped(contents.summary(verdicts, noun), width))
    yield sentence(contents.coverage(verdicts))


def _notes(notes: Iterable[str], width: int) -> Iterator[Text]:
    for note in notes:
        yield from (Text(line, "dim") for line in _wrapped(f"Note: {flattened(note)}", width))


def _said(name: str, text: str, width: int) -> Iterator[Text]:
    """Yield a sentence. Further lines point at a place in a source, so they stay as they are."""
    first, *others = text.split("\n")
    yield from _field(name, flattened(first), width)
    yield from (Text(" " * _MARGIN + visible(line)) for line in others)


def _field(name: str, text: str, width: int) -> Iterator[Text]:
    for number, line in enumerate(_wrapped(text, width - _MARGIN)):
        yield Text.assemble((f"  {'' if number else name}".ljust(_MARGIN), "dim"), line)


def _in_brief(verdict: Verdict, width: int, most: int) -> Iterator[Text]:
    text = verdict.evidence.split("\n")[0] if most > 1 else contents.gist(verdict)
    return _brief(contents.kind(verdict), f"{_name(verdict)}: {flattened(text)}", width, most)


def _brief(word: str, text: str, width: int, most: int) -> Iterator[Text]:
    for number, line in enumerate(_wrapped(text, width - _MARGIN, most)):
        yield Text.assemble((f"  {'' if number else word}".ljust(_MARGIN), _STYLES[word]), line)


def _wrapped(text: str, width: int, most: int = 60) -> list[str]:
    text = " ".join(visible(text[: 4 * width * most]).split())
    return textwrap.wrap(text, width, max_lines=most, placeholder=" …", break_on_hyphens=False)
