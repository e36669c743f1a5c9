"""What ``mdlsym check`` makes of each paper's two files, without the judges."""

from dataclasses import replace

import pytest

from mdlsym.audit import judge, load_paper

NUMBERED = {
    claim.label: claim
    for name in ("mdl", "ica")
    for claim in load_paper(name).claims
    if not claim.paraphrase
}
NEED_A_JUDGE = "10 11 12 13 14 15 16 19 31 33 35 41 43 52 55 3.85 3.90 3.91 3.94 3.97 3.98"
CHECKED = [label for label in NUMBERED if label not in NEED_A_JUDGE.split()]


def test_the_checker_is_enough_for_most_equations():
    assert (len(CHECKED), len(NUMBERED)) == (51, 72)


@pytest.mark.parametrize("label", [label for label in CHECKED if NUMBERED[label].judge])
def test_the_checker_agrees_with_the_judge(label):
    checked = judge(replace(NUMBERED[label], judge=None))
    assert checked.status == judge(NUMBERED[label]).status, checked.evidence


@pytest.mark.parametrize(
    ("label", "old", "new"),
    [("20", "2L-1", "2L+1"), ("40", "L-2", "L-1"), ("3.99", r"\omega _i +", r"\omega _i -")],
)
def test_the_checker_finds_a_slip_in_the_document(label, old, new):
    claim = replace(NUMBERED[label], judge=None)
    assert judge(replace(claim, latex=claim.latex.replace(old, new, 1))).status == "refuted"
