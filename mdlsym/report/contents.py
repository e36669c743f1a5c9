"""What a report holds, and the words that all its forms share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from mdlsym.claims import STATUSES, Status, Verdict


@dataclass(frozen=True)
class Figure:
    """A drawing, as SVG."""

    svg: str
    caption: str


@dataclass(frozen=True)
class Section:
    """The verdicts on one paper or document. ``notes`` say what was assumed or skipped."""

    title: str
    verdicts: Sequence[Verdict]
    notes: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    name: str = ""

    @property
    def findings(self) -> dict[int, Verdict]:
        """The refutations and then what stands with a caveat, each by its position."""
        found = ((k, verdict) for k, verdict in enumerate(self.verdicts) if verdict.is_finding)
        return dict(sorted(found, key=lambda item: item[1].status != "refuted"))


def counts(verdicts: Iterable[Verdict]) -> dict[Status, int]:
    """Count each status, the weakest first."""
    seen = Counter(verdict.status for verdict in verdicts)
    return {status: seen[status] for status in STATUSES}


def summary(verdicts: Sequence[Verdict], noun: str) -> str:
    """Account for every verdict in one line."""
    parts = ", ".join(f"{count} {status}" for status, count in counts(verdicts).items())
    return f"{len(verdicts)} {noun}{'s' * (len(verdicts) != 1)}: {parts}"


def title(verdict: Verdict) -> str:
    """Put an equation's number in brackets, as a paper does."""
    numbered = re.fullmatch(r"(?:[A-Z]\.?)?\d[\w.]*", verdict.label)
    return f"({verdict.label})" if numbered else verdict.label


def wording(verdict: Verdict) -> str:
    """Say whether the formula is the author's own, or stands for a statement in the prose."""
    return "stated" if verdict.paper and title(verdict) == verdict.label else "printed"


def statement(verdict: Verdict) -> str:
    """Return the LaTeX to typeset. A user's source may lean on macros, so its reading stands in."""
    from mdlsym.report.mathml import typeset

    trusted = verdict.paper and typeset(verdict.latex) is not None
    return verdict.latex if trusted else verdict.reading


def place(verdict: Verdict) -> str:
    return f"{verdict.file}:{verdict.line}" if verdict.file else ""


def witness_latex(verdict: Verdict) -> list[str]:
    """Write the witness as one equation a symbol."""
    from mdlsym.formula.spelling import name_to_latex

    values = (verdict.witness or {}).items()
    return [f"{name_to_latex(name)} = {_latex(value)}" for name, value in values]


def _latex(value: Any) -> str:
    import sympy

    return str(sympy.latex(value, mat_str="bmatrix", mat_delim=""))


def visible(text: str) -> str:
    """Spell out the characters that would steer a terminal, reorder a line or not encode."""
    hidden = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(hidden, lambda found: ascii(found[0])[1:-1], text)
