"""What a report holds, and the words that all its forms share."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from mdlsym.claims import STATUSES, Status, Verdict

UNCHECKED = ("undecided", "unread")
_INLINE = re.compile(r"(?<![\\$])\$([^$\n]+)\$(?!\$)")


@dataclass(frozen=True)
class Figure:
    """A drawing, as SVG."""

    svg: str
    caption: str


@dataclass(frozen=True)
class Section:
    """The verdicts on one paper or document.

    Attributes
    ----------
    notes
        What was assumed or skipped.
    name, citation
        An audited paper's short name, and its reference.
    left_out
        How many of its statements an excerpt does not show.
    """

    title: str
    verdicts: Sequence[Verdict]
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    name: str = ""
    citation: str = ""
    left_out: int = 0

    @property
    def findings(self) -> dict[int, Verdict]:
        """The findings by their positions, the weightiest first."""
        found = ((k, verdict) for k, verdict in enumerate(self.verdicts) if verdict.is_finding)
        return dict(sorted(found, key=lambda kv: (-kv[1].weight, STATUSES.index(kv[1].status))))

    @property
    def noun(self) -> str:
        return "statement" if self.name else "equation"

    @property
    def excerpt(self) -> str:
        shown, total = len(self.verdicts), len(self.verdicts) + self.left_out
        return f"An excerpt: {shown} of the {total} {self.noun}s." if self.left_out else ""

    @property
    def anchors(self) -> list[str]:
        """A name for each verdict that is safe in an address, and stays as others come and go."""
        seen: Counter[str] = Counter()
        names = []
        for verdict in self.verdicts:
            name = re.sub(r"[^\w.]+", "-", f"{self.name} {verdict.label}", flags=re.ASCII)
            seen[name := name.strip("-")] += 1
            names.append(name if seen[name] == 1 else f"{name}--{seen[name]}")
        return names

    def anonymous(self) -> "Section":
        """Leave out the folders around the document, which may name the person who checked it."""
        folders = {os.path.dirname(os.path.abspath(v.file)) for v in self.verdicts if v.file}
        root = os.path.commonpath(folders or [os.getcwd()])
        known = [os.path.join(path, "") for path in (root, os.getcwd(), os.path.expanduser("~"))]
        prefixes = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))

        def cut(text: str) -> str:
            text = re.sub(rf"(?<![^\s'\"(])(?:{prefixes})(?=\S)", "", text)
            return re.sub(r"(?<![^\s'\"(])(?:/|[A-Z]:\\|\.\.[/\\])[\w.][\w./\\-]*[/\\]", "", text)

        def moved(verdict: Verdict) -> Verdict:
            return replace(
                verdict,
                file=verdict.file and os.path.relpath(verdict.file, root),
                place=cut(verdict.place),
                evidence=cut(verdict.evidence),
                uses=tuple(map(cut, verdict.uses)),
                parts=tuple(map(moved, verdict.parts)),
            )

        verdicts, notes = [*map(moved, self.verdicts)], [*map(cut, self.notes)]
        return replace(self, title=cut(self.title), verdicts=verdicts, notes=notes)


def steps_of(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [step for verdict in verdicts for step in verdict.parts or (verdict,)]


def counts(verdicts: Iterable[Verdict]) -> dict[Status, int]:
    """Count each status, the weakest first."""
    seen = Counter(verdict.status for verdict in verdicts)
    return {status: seen[status] for status in STATUSES}


def extent(verdicts: Sequence[Verdict], noun: str) -> str:
    """Say how many equations there are, and how many steps if that is more."""
    steps = len(steps_of(verdicts))
    return plural(len(verdicts), noun) + f" in {steps} steps" * (steps > len(verdicts))


def summary(verdicts: Sequence[Verdict], noun: str) -> str:
    """Account for every step in one line."""
    tally = counts(steps_of(verdicts)).items()
    return f"{extent(verdicts, noun)}: {', '.join(f'{n} {status}' for status, n in tally)}"


def coverage(verdicts: Sequence[Verdict]) -> str:
    """Say how many of the claims, the steps that are no definitions, were decided."""
    claims = [step for step in steps_of(verdicts) if step.status != "definition"]
    unchecked = sum(step.status in UNCHECKED for step in claims)
    if not claims:
        return "There was no claim to decide."
    decided = f"Decided {len(claims) - unchecked} of {plural(len(claims), 'claim')}"
    rest = f"; {unchecked} {'is' if unchecked == 1 else 'are'} neither confirmed nor refuted"
    return f"{decided}{rest * (unchecked > 0)}."


def wanted(verdicts: Sequence[Verdict]) -> list[str]:
    """Name the few symbols that the most undecided steps are waiting for."""
    waiting = Counter(name for step in steps_of(verdicts) for name in step.missing)
    named = [f"${name}$ ({plural(count, 'step')})" for name, count in waiting.most_common(5)]
    return [f"Declare or define these first: {', '.join(named)}."] * bool(named)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def title(verdict: Verdict) -> str:
    """Put an equation's number in brackets, as a paper does."""
    numbered = re.fullmatch(r"(?:[A-Z]\.?)?\d[\w.]*", verdict.label)
    return f"({verdict.label})" if numbered else verdict.label


def printed(verdict: Verdict) -> str:
    """Return the formula as LaTeX that needs none of the author's macros."""
    return verdict.expanded_latex or verdict.latex


def corrected(verdict: Verdict) -> str:
    return verdict.expanded_correction or verdict.correction


def kind(verdict: Verdict) -> str:
    """Name a finding: by its status, or as a caveat where it stands."""
    stands = verdict.caveat and verdict.status not in ("refuted", "suspect")
    return "caveat" if stands else verdict.status


def gist(verdict: Verdict) -> str:
    """Say in a sentence what a finding is, and first that it is harmless, if it is."""
    text = verdict.caveat if kind(verdict) == "caveat" else verdict.evidence
    first = re.split(r"(?<=\.) (?=[A-Z])|\n", text.strip())[0]
    return f"Harmless. {first}" if verdict.consequence.startswith("Harmless") else first


def further(verdict: Verdict, part: Verdict) -> bool:
    """Tell whether a step has something to say that its equation's verdict does not."""
    return part.evidence not in verdict.evidence


def place(verdict: Verdict) -> str:
    return verdict.place or (f"{verdict.file}:{verdict.line}" if verdict.file else "")


def runs(text: str) -> list[tuple[str, bool]]:
    """Cut a sentence at its dollar signs. Each run comes with whether it is mathematics."""
    return [(run, k % 2 == 1) for k, run in enumerate(_INLINE.split(text)) if run]


def witness_latex(verdict: Verdict) -> list[str]:
    """Write the witness as one equation a symbol."""
    from mdlsym.formula.spelling import name_to_latex

    values = (verdict.witness or {}).items()
    return [f"{name_to_latex(name)} = {_latex(value)}" for name, value in values]


def _latex(value: object) -> str:
    import sympy

    return str(sympy.latex(value, mat_str="bmatrix", mat_delim=""))


def visible(text: str) -> str:
    """Spell out the characters that would steer a terminal, reorder a line or not encode."""
    hidden = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(hidden, lambda found: ascii(found[0])[1:-1], text)
