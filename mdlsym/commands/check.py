"""``mdlsym check``: judge the user's own formula or document."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from mdlsym.commands.reporting import Html, Json, progress, require_writable, tell
from mdlsym.errors import InputError

if TYPE_CHECKING:
    from mdlsym.claims import Verdict
    from mdlsym.theory.document import Document


def check(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="LaTeX, Markdown, a notebook, a folder or an archive."),
    ] = None,
    formula: Annotated[
        str | None, Option(metavar="LATEX", help="One formula, in place of a file.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="DECLARATION", help="Such as 'x > 0' or 'A in C^{m x n}'. Repeatable."),
    ] = None,
    declarations: Annotated[
        Path | None, Option(metavar="FILE", help="Declarations for the document, one a line.")
    ] = None,
    draft: Annotated[
        Path | None, Option(metavar="FILE", help="Write such a file for you to correct, and stop.")
    ] = None,
    main: Annotated[
        str | None, Option(metavar="NAME", help="The file to read, where there are several.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="List every equation.")] = False,
    as_json: Json = False,
    html: Html = None,
    scripts: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Save a script that reproduces each refutation."),
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="The limit for each equation; 30 by default.")
    ] = None,
) -> None:
    r"""Check a formula, or every displayed equation of a document.

    Exits with 1 if anything is refuted or suspect, else 3 if anything is left open, else 0.

    Example: mdlsym check --formula '\sqrt{x^2} = x' --where 'x in R'
    """
    from mdlsym.api import checking
    from mdlsym.files import write_atomically
    from mdlsym.report import terminal
    from mdlsym.report.contents import Section, wanted
    from mdlsym.report.records import to_json

    if (file is None) == (formula is None):
        raise InputError("give either a FILE or --formula LATEX")
    if file is None and (declarations or draft or main):
        raise InputError(
            "--declarations, --draft and --main go with a FILE; a formula takes --where"
        )
    if draft and (as_json or html or scripts):
        raise InputError("--draft checks nothing, so it takes no --json, --html or --scripts")

    document = file and _read(file, main, where or [], declarations)
    if document and draft:
        return _write_draft(document, draft)
    inputs = [file, declarations, *map(Path, document.source.paths if document else ())]
    if html:
        require_writable(html, [*inputs, scripts])
    if scripts:
        _require_folder(scripts)

    limit = checking.TIMEOUT if timeout is None else timeout
    if document:
        from mdlsym.api.documents import judged

        with progress("Checking", len(document.chains)) as advance:
            verdicts = judged(document, timeout=limit, advance=advance)
    else:
        verdicts = [checking.check(formula, where or [], timeout=limit)]

    notes = wanted(verdicts)
    if html:
        from mdlsym.report.page import to_html

        notes_in_full = [*notes, *(document.warnings if document else ())]
        section = Section(file.name if file else "A formula", verdicts, notes_in_full)
        write_atomically(html, to_html([section]))
    screen = terminal.Screen()
    if as_json:
        print(to_json(verdicts))
    elif file:
        screen.show(terminal.document(verdicts, screen.width, everything, notes))
    else:
        screen.show(terminal.details(verdicts[0], screen.width))
    if html:
        tell(f"wrote {html}")
    if scripts:
        _save_scripts(verdicts, scripts, inputs)
    statuses = {verdict.status for verdict in verdicts}
    is_faulty = statuses & {"refuted", "suspect"}
    raise Exit(1 if is_faulty else 3 if statuses & {"undecided", "unread"} else 0)


def _read(file: Path, main: str | None, where: list[str], declarations: Path | None) -> "Document":
    from mdlsym.api.documents import opened
    from mdlsym.latex.source import read_source

    if re.search(r"[=<>]", str(file)) and not file.exists():
        raise InputError(f"there is no file {file}; a formula goes after --formula")
    document = opened(read_source(file, main), where, declarations)
    for warning in document.warnings:
        tell(f"warning: {warning}")
    return document


def _write_draft(document: "Document", path: Path) -> None:
    from mdlsym.files import write_atomically
    from mdlsym.theory.drafts import draft

    require_writable(path)
    if path.exists():
        raise InputError(f"{path} exists and may hold your corrections; remove it or name another")
    write_atomically(path, draft(document))
    tell(f"wrote {path}; uncomment what is right, then check with --declarations {path}")


def _require_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    require_writable(folder / "refuted.py")


def _save_scripts(verdicts: Sequence["Verdict"], folder: Path, inputs: list[Path | None]) -> None:
    from mdlsym.files import write_atomically

    taken: set[str] = set()
    for verdict in verdicts:
        if verdict.status != "refuted":
            continue
        if not verdict.script:
            tell(f"no script for {verdict.label}: its evidence is not a plain evaluation")
            continue
        name = "refuted_" + re.sub(r"[^a-z0-9]+", "_", verdict.label.lower()).strip("_")[:60]
        while name in taken:
            name += "_"
        taken.add(name)
        require_writable(path := folder / f"{name}.py", inputs)
        write_atomically(path, verdict.script)
        tell(f"wrote {path}")
