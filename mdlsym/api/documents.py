"""Check a document. This process only reads it; workers judge its chains of steps."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from os import PathLike, fspath
from warnings import warn

from mdlsym import runner
from mdlsym.api.checking import TIMEOUT
from mdlsym.api.inputs import lines_of
from mdlsym.claims import Verdict
from mdlsym.errors import InputError
from mdlsym.latex.source import Source, read_source, read_text_source
from mdlsym.theory.chains import Chain
from mdlsym.theory.document import Document, read_document
from mdlsym.theory.verdicts import Judgement, judge_document

_JUDGES = "mdlsym.checks.steps.judging"


def check_document(
    document: str | PathLike[str],
    where: Iterable[str] = (),
    *,
    declarations: str | PathLike[str] | None = None,
    main: str | None = None,
    timeout: float = TIMEOUT,
) -> list[Verdict]:
    """Give a verdict on each displayed equation, and on each inline one that is a finding.

    Parameters
    ----------
    document
        The path of a file, folder or archive, or else the text itself in LaTeX or Markdown.
    where
        Declarations that hold from the start.
    declarations
        The path of a declarations file.
    main
        The file to read, in a folder or an archive that holds several documents.
    timeout
        Seconds after which the work on one chain of steps is stopped, and it is ``undecided``.

    Raises
    ------
    InputError
        If the document or a declaration cannot be read.
    """
    if not isinstance(document, str | PathLike):
        raise InputError(f"a document is a path or a text, not {type(document).__name__}")
    is_text = isinstance(document, str) and re.search(r"\n|\$.*\$|\\\[|\\begin\{", document)
    source = read_text_source(fspath(document)) if is_text else read_source(fspath(document), main)
    theory = opened(source, where, declarations)
    for warning in theory.warnings:
        warn(warning, stacklevel=2)
    return judged(theory, timeout=timeout)


def opened(
    source: Source, where: Iterable[str], declarations: str | PathLike[str] | None
) -> Document:
    document = read_document(source, lines_of(where), declarations)
    if all(entry.is_inline for entry in document.entries) and not source.missing:
        raise InputError(f"{source.name or 'the text'} has no displayed equation to check")
    return document


def judged(
    document: Document,
    labels: Collection[str] | None = None,
    *,
    timeout: float = TIMEOUT,
    advance: Callable[[], object] = int,
) -> list[Verdict]:
    """Judge a document on all cores, calling ``advance`` as each chain ends."""
    limit, ticks = (
        runner.limit_of(timeout),
        [advance] * len(document.chains),
    )  # some are judged twice

    def run(chains: Sequence[Chain]) -> list[list[Judgement]]:
        found = {}
        for k, result in runner.run([partial(_judge, chain) for chain in chains], limit, _JUDGES):
            homes = chains[k].homes[1:] or chains[k].homes
            found[k] = (
                [Judgement(result, h) for h in homes] if isinstance(result, Verdict) else result
            )
            if ticks:
                ticks.pop()()
        return [found[k] for k in range(len(chains))]

    return judge_document(document, run, labels)


def _judge(chain: Chain) -> list[Judgement]:
    from mdlsym.checks.steps.judging import judge_chain

    return judge_chain(chain)
