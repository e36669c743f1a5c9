"""Take a paper's claims from its ``equations.tex`` and ``declarations.txt``."""

from collections.abc import Iterator
from pathlib import Path

from mdlsym.claims import Claim
from mdlsym.latex.source import Text, read_source
from mdlsym_verify.judging import Judges


def claims(folder: Path, judges: Judges) -> list[Claim]:
    """Return a claim for each display, in order. A few have a judge as well.

    Among a judge's declarations, ``(LABEL)`` stands for the definitions printed under that label.
    """
    document = folder / "equations.tex", folder / "declarations.txt"
    found = list(_displays(document[0]))
    printed = {f"({label})": latex.replace("=", ":=").rstrip(".") for label, latex, *_ in found}
    if strays := judges.keys() - {label for label, *_ in found}:
        raise LookupError(f"{document[0].name} has no display labelled {min(strays)}")
    listed = []
    for label, latex, place, paraphrase in found:
        where, judge = judges.get(label, ((), None))
        where = tuple(printed.get(line, line) for line in where)
        listed.append(Claim(label, latex, where, judge, place, paraphrase, document))
    return listed


def _displays(path: Path) -> Iterator[tuple[str, str, str, str]]:
    """Yield each label and formula, its place, and the paraphrase of one that has no number."""
    section = after = sentence = ""
    for event in read_source(path).events:
        if isinstance(event, Text):
            if event.kind == "section":
                section, after = event.text, ""
            sentence = " ".join(event.text.split())
            continue
        (passage,) = event
        latex = " ".join(passage.quoted.split())
        if passage.number.replace(".", "").isdigit():
            after = f", after ({passage.number})"
            yield passage.number, latex, section, ""
        else:
            yield passage.number, latex, section + after, sentence
