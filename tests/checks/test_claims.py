"""Verdicts on true and false claims of every kind."""

from pathlib import Path

import pytest

from mdlsym.checks import decide
from mdlsym.latex import read_formula, read_scope

ALLOWED = {"P": {"proved"}, "T": {"proved", "supported"}, "F": {"refuted"}}
ALLOWED |= {"N": ALLOWED["T"] | {"undecided"}, "U": {"undecided"}}


def load():
    files = sorted(Path(__file__).parent.glob("*.txt"))
    for line in (line for file in files for line in file.read_text().splitlines()[1:]):
        truth, rest = line.split(" | ", 1)
        latex, where = f"{rest} ".rsplit(" | ", 1)
        yield pytest.param(truth, latex, [d for d in where.split(" ; ") if d.strip()], id=latex)


@pytest.mark.parametrize(("truth", "latex", "where"), list(load()))
def test_verdict(truth, latex, where):
    reading = read_formula(latex, read_scope(where))
    verdict = decide(reading)
    assert verdict.status in ALLOWED[truth], verdict.evidence
    if truth == "F":
        assert verdict.witness is not None
