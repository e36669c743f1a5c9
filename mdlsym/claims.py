"""Claims, papers and verdicts: the plain data that the other packages exchange."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    import sympy as sp
    from matplotlib.figure import Figure

    from mdlsym.formula.scope import Scope
    from mdlsym.formula.tree import Node

Status = Literal["refuted", "suspect", "undecided", "unread", "supported", "proved", "definition"]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Every status, the weakest first."""

SEED = 20_240
"""The seed of every search, so that a run can be repeated."""


@dataclass(frozen=True)
class Step:
    """One line of a derivation: what was done, in words, and its result, in LaTeX."""

    title: str
    latex: str


@dataclass(frozen=True)
class Verdict:
    """What the checks found of one claim.

    Attributes
    ----------
    evidence
        Why, in plain text.
    reading, premises
        The formula as it was read and what was assumed, in LaTeX.
    witness
        A point of the domain where the claim fails, as exact SymPy values by name.
    correction
        A form that holds, in LaTeX.
    caveat
        Where an approximation or a reading that stands breaks down. It makes this a finding.
    consequence
        What a finding does to the paper's conclusions.
    script
        A standalone program that reproduces a refutation.
    parts
        The verdict on each step, if the equation has several. It has the status of the weakest.
    uses
        The equations and sentences that the verdict rests on, in plain text.
    edit
        Where the correction differs from the source: a start and an end in ``correction``.
    expanded_latex, expanded_correction
        ``latex`` and ``correction`` with the author's macros expanded, if they use any.
    weight
        How likely a finding is to be a real error, or how much it matters, from 0 to 1.
    missing
        The names, in LaTeX, whose meaning an undecided step may be waiting for.
    place, paraphrase
        For an audited paper, as in `Claim`.
    """

    status: Status
    evidence: str
    label: str = ""
    latex: str = ""
    reading: str = ""
    premises: tuple[str, ...] = ()
    witness: Mapping[str, sp.Basic] | None = None
    correction: str = ""
    caveat: str = ""
    consequence: str = ""
    steps: tuple[Step, ...] = ()
    script: str = field(default="", repr=False)
    paper: str = ""
    file: str = ""
    line: int = 0
    parts: tuple[Verdict, ...] = ()
    uses: tuple[str, ...] = ()
    edit: tuple[int, int] | None = None
    weight: float = 0.5
    missing: tuple[str, ...] = ()
    place: str = ""
    paraphrase: str = ""
    expanded_latex: str = field(default="", repr=False)
    expanded_correction: str = field(default="", repr=False)

    @property
    def is_finding(self) -> bool:
        return self.status in ("refuted", "suspect") or bool(self.caveat)

    def __str__(self) -> str:
        return DISPLAYS.get("text", repr)(self)

    def _repr_html_(self) -> str | None:
        return DISPLAYS["html"](self) if "html" in DISPLAYS else None


DISPLAYS: dict[str, Callable[[Verdict], str]] = {}
"""How a verdict shows itself, as ``text`` and as ``html``. :mod:`mdlsym.report` supplies them."""


@dataclass(frozen=True)
class Reading:
    """A formula's tree, with a scope that holds every free symbol.

    ``doubt`` says why the formula may be a condition, a model or an equation to solve rather
    than an identity; a counterexample then leaves it undecided. ``missing`` names a declaration
    without which the formula can be neither proved nor refuted.

    ``tree`` has every definition in place; ``written`` keeps their names, if it uses any.
    ``alternatives`` are the readings under other conventions, each with the choices that give it.
    """

    tree: Node
    scope: Scope
    doubt: str = ""
    missing: str = ""
    written: Node | None = None
    alternatives: tuple[tuple[Mapping[str, str], Reading], ...] = ()


@dataclass(frozen=True)
class Claim:
    """A statement of an audited paper.

    ``latex`` is read under the declarations ``where``. The reading goes to ``judge``, which sets
    it against a derivation or a simulation; with no judge it gets the checks of any formula.
    ``place`` says where the paper makes it. A statement from the prose has a ``paraphrase``, and
    its ``latex`` is then the auditor's own. ``document`` names a source and its declarations file,
    in which the claim is then checked, under its label, as ``mdlsym check`` would.
    """

    label: str
    latex: str
    where: tuple[str, ...] = ()
    judge: Callable[[Reading], Verdict] | None = None
    place: str = ""
    paraphrase: str = ""
    document: tuple[Path, Path] | None = None


@dataclass(frozen=True)
class Paper:
    """A paper to audit, found through the ``mdlsym.papers`` entry point group.

    Each of ``figures`` draws on a Matplotlib figure and returns its caption.
    """

    name: str
    title: str
    claims: Sequence[Claim]
    note: str = ""
    figures: Sequence[Callable[[Figure], str]] = ()
    citation: str = ""
