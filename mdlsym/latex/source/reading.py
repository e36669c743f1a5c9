"""Read a document, from its files to its passages and text."""

import re
from pathlib import Path

from mdlsym.errors import InputError
from mdlsym.latex.source import macros
from mdlsym.latex.source.displays import Style
from mdlsym.latex.source.events import Source
from mdlsym.latex.source.expander import Expander, Macro
from mdlsym.latex.source.includes import lexed
from mdlsym.latex.source.inputs import LATEX, MARKDOWN, MAX_SIZE, MAX_TEXT, Files, open_document
from mdlsym.latex.source.numbering import Labels
from mdlsym.latex.source.pieces import MARKS, File
from mdlsym.latex.source.rows import passages
from mdlsym.latex.source.scanner import Scanner

_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, AssertionError, RecursionError)
_SIGNS_OF_LATEX = re.compile(r"\\(documentclass|section|begin\{document\})")
_SIGNS_OF_MARKDOWN = re.compile(r"^(#+ |> |```|~~~|:::|---$|\\\\\[.*\\\\\])|<!--|\*\*\w", re.M)


def read_source(path: str | Path, main: str | None = None) -> Source:
    """Read a LaTeX or Markdown file, a notebook, or a folder or archive that holds one.

    Parameters
    ----------
    main
        The file to read, in a folder or an archive that holds several documents.

    Raises
    ------
    InputError
        If there is no such document, or it is past a limit of size.
    """
    files, name = open_document(Path(path), main)
    if name.lower().endswith(".ipynb"):
        return _read(_cells(name, files.text(name, MAX_TEXT)), name, files, is_markdown=True)
    return _read_text(files.text(name), name, files)


def read_text_source(text: str) -> Source:
    """Read a document that is given as text, in LaTeX or Markdown. It can include no files."""
    if len(text) > MAX_SIZE:
        raise InputError(f"the text is larger than the limit of {MAX_SIZE:,} characters")
    return _read_text(_clean(text), "", None)


def _clean(text: str) -> str:
    return re.sub(r"\r\n?", "\n", MARKS.sub("", text))


def _read_text(text: str, name: str, files: Files | None) -> Source:
    is_markdown = name.lower().endswith(MARKDOWN)
    if not (is_markdown or name.lower().endswith(LATEX) or _SIGNS_OF_LATEX.search(text)):
        is_markdown = bool(_SIGNS_OF_MARKDOWN.search(text))
    if is_markdown:
        from mdlsym.latex.source.markdown import as_latex

        text = as_latex(text)
    return _read([File(name, text)], name, files, is_markdown=is_markdown)


def _cells(name: str, text: str) -> list[File]:
    """Return a notebook's cells of Markdown and of ``%%latex``."""
    import nbformat

    from mdlsym.latex.source.markdown import as_latex

    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        cells = [(cell.cell_type, _clean(cell.source)) for cell in notebook.cells]
    except (nbformat.ValidationError, *_MALFORMED) as error:
        raise InputError(f"{name} is not a Jupyter notebook: {str(error)[:100]}") from None
    return [
        File(name, (as_latex(source) if kind == "markdown" else source) + "\n\n", number)
        for number, (kind, source) in enumerate(cells, 1)
        if kind == "markdown" or source.startswith("%%latex")
    ]


def _read(parts: list[File], name: str, files: Files | None, *, is_markdown: bool) -> Source:
    def scanned(only: set[str] | None) -> Scanner:
        tex = macros.latex()
        tex.files = files
        scanner = Scanner(tex, Style(_noted_labels(files, name), is_markdown, only))
        for part in reversed(parts):
            tex.push(lexed(part))
        scanner.scan()
        return scanner

    scanner = scanned(None)
    if (only := _shown_labels(scanner.tex)) is not None:  # LaTeX too needs a second run for this
        scanner = scanned(only)
    events = list(passages(scanner.events, scanner.style.labels))
    tex = scanner.tex
    return Source(events, [*tex.warnings], [*tex.missing], name, [*files.paths] if files else [])


def _noted_labels(files: Files | None, name: str) -> Labels:
    """Read the labels that LaTeX noted in its .aux files."""
    labels = Labels()
    if files and (aux := files.find(name.rpartition(".")[0] + ".aux")):
        labels.read_aux(text := files.text(aux))
        for part in re.findall(r"\\@input\{([^{}]*)\}", text):
            labels.read_aux(files.text(found) if (found := files.find(part)) else "")
    return labels


def _shown_labels(tex: Expander) -> set[str] | None:
    """Return the labels referred to, if the document numbers no other equations."""
    settings = tex.meanings.get(r"\@mathtools")
    options = [
        *tex.packages.get("mathtools", ()),
        settings.text if isinstance(settings, Macro) else "",
    ]
    if "autonum" in tex.packages:
        return {key for _, key in tex.referred}
    if re.search(r"showonlyrefs(?!\s*=\s*false)", ",".join(options)):
        return {key for command, key in tex.referred if "eq" in command}
    return None
