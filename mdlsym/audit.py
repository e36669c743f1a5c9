"""Find the papers, and judge their claims."""

from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points

from mdlsym.claims import Claim, Paper, Verdict
from mdlsym.errors import InputError, ReadError

GROUP = "mdlsym.papers"


def paper_names() -> list[str]:
    """Return the names of the installed papers."""
    return sorted(entry_points(group=GROUP).names, reverse=True)


@cache
def load_paper(name: str) -> Paper:
    if name not in paper_names():
        raise InputError(f"there is no paper {name!r}; choose from {', '.join(paper_names())}")
    paper: Paper = entry_points(group=GROUP)[name].load()
    return paper


def judge(claim: Claim) -> Verdict:
    """Read a claim as a user's formula is read, and judge it in this process."""
    from mdlsym.checks import decide
    from mdlsym.formula.printing import premises, to_latex
    from mdlsym.latex import read_formula, read_scope

    try:
        reading = read_formula(claim.latex, read_scope(claim.where))
    except ReadError as error:
        return Verdict("unread", str(error), claim.label, claim.latex)
    return replace(
        (claim.judge or decide)(reading),
        label=claim.label,
        latex=claim.latex,
        reading=to_latex(reading.tree),
        premises=premises(reading.scope.around(reading.tree)),
    )


def judge_by_label(name: str, label: str) -> Verdict:
    """Judge one claim of an installed paper. A worker process can be sent this call."""
    claim = next(claim for claim in load_paper(name).claims if claim.label == label)
    return replace(judge(claim), paper=name)
