"""``mdlsym audit``: re-derive the installed papers and judge each of their claims."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mdlsym.commands.reporting import Html, Json, progress, require_writable, tell
from mdlsym.errors import InputError

if TYPE_CHECKING:
    from mdlsym.audit import Outline
    from mdlsym.report.contents import Section


def audit(
    paper: Annotated[
        str | None, Argument(metavar="[mdl|ica]", help="One paper; by default all of them.")
    ] = None,
    equation: Annotated[
        str | None, Option(metavar="LABEL", help="Show one claim, with its derivation.")
    ] = None,
    as_json: Json = False,
    html: Html = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the findings as Markdown.")
    ] = None,
) -> None:
    """Re-derive two published papers, and judge every equation in them.

    Example: mdlsym audit mdl --equation 12
    """
    from mdlsym import audit
    from mdlsym.files import write_atomically
    from mdlsym.report.records import to_json

    for path, other in ((html, markdown), (markdown, html)):
        if path:
            require_writable(path, [other])
    papers = audit.outlines(audit.paper_names() if paper is None else [paper.lower()])
    if equation is not None:
        papers = _narrowed(papers, equation.strip("() "))
    if not html or equation is not None:
        papers = [replace(each, figures=0) for each in papers]
    with progress("Auditing", sum(len(each.latex) + each.figures for each in papers)) as advance:
        sections = audit.run(papers, advance)

    if html:
        from mdlsym.report.page import to_html

        write_atomically(html, to_html(sections))
    if markdown:
        from mdlsym.report.markdown import to_markdown

        write_atomically(markdown, to_markdown(sections))
    if as_json:
        print(to_json(verdict for section in sections for verdict in section.verdicts))
    else:
        _show(sections, in_full=equation is not None)
    for path in filter(None, (html, markdown)):
        tell(f"wrote {path}")


def _narrowed(papers: list["Outline"], label: str) -> list["Outline"]:
    having = [paper for paper in papers if label in paper.latex]
    if not having:
        known = "".join(f"\n{paper.name} has {', '.join(paper.latex)}" for paper in papers)
        raise InputError(f"no claim is labelled {label!r}{known}")
    return [
        replace(paper, latex={label: paper.latex[label]}, left_out=len(paper.latex) - 1)
        for paper in having
    ]


def _show(sections: list["Section"], *, in_full: bool) -> None:
    from mdlsym.report import terminal

    screen = terminal.Screen()
    for section in sections:
        if in_full:
            screen.show(terminal.claim(section, screen.width))
        else:
            screen.show([*terminal.overview(section, screen.width), terminal.sentence("")])
    if not in_full:
        hint = "One claim in full: mdlsym audit --equation LABEL. All of them: --html report.html"
        screen.show([terminal.sentence(hint)])
