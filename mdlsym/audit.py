"""Find the papers, and judge their claims."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mdlsym import runner
from mdlsym.claims import Claim, Paper, Reading, Verdict
from mdlsym.errors import InputError, ReadError
from mdlsym.report.contents import Figure, Section

if TYPE_CHECKING:
    from mdlsym.theory.document import Document

T = TypeVar("T")

GROUP = "mdlsym.papers"
TIMEOUT = 600.0
"""Seconds for one claim or figure: far more than any needs, so that load changes no verdict."""


@dataclass(frozen=True)
class Outline:
    """What there is to do for a paper. A worker finds it, so that the caller need not load it."""

    name: str
    title: str
    note: str
    latex: dict[str, str]
    figures: int
    citation: str = ""
    left_out: int = 0


def paper_names() -> list[str]:
    """Return the names of the installed papers."""
    return sorted(entry_points(group=GROUP).names, reverse=True)


def _require_paper(name: str) -> None:
    if name not in paper_names():
        raise InputError(f"there is no paper {name!r}; choose from {', '.join(paper_names())}")


@cache
def load_paper(name: str) -> Paper:
    _require_paper(name)
    paper: Paper = entry_points(group=GROUP)[name].load()
    return paper


def judge(claim: Claim) -> Verdict:
    """Read a claim as a user's formula is read, and judge it in this process."""
    from mdlsym.latex import read_formula, read_scope

    if claim.document and not claim.judge:
        verdict = _in_its_document(claim, *claim.document)
    else:
        try:
            verdict = _judged(read_formula(claim.latex, read_scope(claim.where)), claim.judge)
        except ReadError as error:
            verdict = Verdict("unread", str(error))
    verdict = replace(verdict, place=claim.place, paraphrase=claim.paraphrase, file="", line=0)
    return replace(verdict, label=claim.label, latex=claim.latex)


def _judged(reading: Reading, judge: Callable[[Reading], Verdict] | None) -> Verdict:
    from mdlsym.checks import decide
    from mdlsym.formula.printing import premises, to_latex

    return replace(
        (judge or decide)(reading),
        reading=to_latex(reading.tree),
        premises=premises(reading.scope.around(reading.tree)),
    )


def _in_its_document(claim: Claim, path: Path, declarations: Path) -> Verdict:
    """Check a document with the claim's formula under the claim's label."""
    from mdlsym.checks.steps.judging import judge_chain
    from mdlsym.theory.verdicts import judge_document

    (printed,) = (e for e in _document(path, declarations).entries if e.label == claim.label)
    is_printed = printed.passage.quoted.split() == claim.latex.split()
    document = _document(path, declarations, *() if is_printed else (claim.label, claim.latex))
    return judge_document(document, partial(map, judge_chain), [claim.label])[0]


@lru_cache(4)
def _document(path: Path, declarations: Path, label: str = "", latex: str = "") -> "Document":
    """Read a document, with another formula under one label if that is given."""
    from mdlsym.latex.source import Text, read_source
    from mdlsym.theory.document import read_document

    source = read_source(path)
    for display in (event for event in source.events if not isinstance(event, Text)):
        for k, passage in enumerate(display):
            if label and passage.number == label:
                display[k] = replace(passage, source=latex, quoted=latex, macros=[])
    return read_document(source, (), declarations)


def judge_by_label(name: str, label: str) -> Verdict:
    """Judge one claim of an installed paper. A worker process can be sent this call."""
    claim = next(claim for claim in load_paper(name).claims if claim.label == label)
    return replace(judge(claim), paper=name)


def outlines(names: Sequence[str]) -> list[Outline]:
    """Load the papers in workers, which then stand ready for their claims."""
    for name in names:
        _require_paper(name)
    found = []
    for name, outline in zip(names, _results([partial(_outline, n) for n in names]), strict=True):
        if isinstance(outline, Verdict):
            raise InputError(f"the paper {name!r} could not be loaded. {outline.evidence}")
        found.append(outline)
    return found


def run(papers: Sequence[Outline], advance: Callable[[], object] = int) -> list[Section]:
    """Judge the claims and draw the figures on all cores, calling ``advance`` as each ends."""
    drawings = [partial(_draw, paper.name, k) for paper in papers for k in range(paper.figures)]
    claims = [
        partial(judge_by_label, paper.name, label) for paper in papers for label in paper.latex
    ]
    results: list[Any] = _results([*drawings, *claims], advance)
    drawn, judged = iter(results), iter(results[len(drawings) :])
    sections = []
    for paper in papers:
        verdicts = [
            replace(next(judged), label=label, latex=latex, paper=paper.name)
            for label, latex in paper.latex.items()
        ]
        figures = [_figure(next(drawn)) for _ in range(paper.figures)]
        notes = [paper.note] if paper.note else []
        about = paper.name, paper.citation, paper.left_out
        sections.append(Section(paper.title, verdicts, notes, figures, *about))
    return sections


def _outline(name: str) -> Outline:
    paper = load_paper(name)
    latex = {claim.label: claim.latex for claim in paper.claims}
    if len(latex) < len(paper.claims):
        raise InputError("two claims have the same label")
    return Outline(name, paper.title, paper.note, latex, len(paper.figures), paper.citation)


def _draw(name: str, position: int) -> Figure:
    from mdlsym.report.drawing import draw

    return draw(load_paper(name).figures[position], f"{name}{position}")


def _figure(result: Figure | Verdict) -> Figure:
    if isinstance(result, Verdict):
        return Figure("", f"This figure could not be drawn. {result.evidence}")
    return result


def _results(
    jobs: Sequence[Callable[[], T]], advance: Callable[[], object] = int
) -> list[T | Verdict]:
    """Return each job's result, or the undecided verdict that says why it has none."""
    results = {}
    with closing(runner.run(jobs, TIMEOUT)) as ending:
        for position, result in ending:
            results[position] = result
            advance()
    return [results[position] for position in range(len(jobs))]
