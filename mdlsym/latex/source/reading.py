"""Read a document, from its files to its passages and text."""

import re
from itertools import islice
from pathlib import Path

from mdlsym.errors import InputError
from mdlsym.files import read_text
from mdlsym.latex.source.displays import Row, Scanner, from_markdown
from mdlsym.latex.source.events import Source
from mdlsym.latex.source.macros import MAX_SIZE, RUNAWAY, WHERE, Expander
from mdlsym.latex.source.rows import passages

MAX_ROWS = 20_000
_MARKDOWN = (".md", ".markdown", ".rmd", ".qmd", ".mdx")
_BINARY = (".pdf", ".doc", ".docx", ".dvi", ".zip", ".gz", ".ipynb")


def read_source(path: str | Path) -> Source:
    """Read a LaTeX or Markdown file."""
    path = Path(path)
    if path.suffix.lower() in _BINARY:
        raise InputError(f"{path} is not LaTeX or Markdown; give the document's source")
    text = read_text(path, limit=MAX_SIZE)
    return _read(text, path.suffix.lower() in _MARKDOWN, path.parent, str(path))


def read_text_source(text: str) -> Source:
    """Read a document that is given as text, in LaTeX or Markdown."""
    return _read(text, not re.search(r"\\(documentclass|section)\b|(?m:^%)", text), None, "")


def _read(text: str, markdown: bool, folder: Path | None, name: str) -> Source:
    text = re.sub(f"[{WHERE}{RUNAWAY}\ufeff]", "", text)
    expander = Expander(folder)
    scanner = Scanner(expander.expand(from_markdown(text) if markdown else text, name))
    events = list(islice(scanner.scan(), 4 * MAX_ROWS))
    if len(events) == 4 * MAX_ROWS or sum(isinstance(event, Row) for event in events) > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} displayed rows")
    warnings = list(dict.fromkeys(expander.warnings))
    missing = [warning.split("`")[1] for warning in warnings if "skipped `" in warning]
    return Source(list(passages(events)), warnings, missing, Path(name).name, [name])
