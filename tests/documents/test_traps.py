"""Documents that invite a wrong verdict. The labels in traps.txt are model-labelled."""

from pathlib import Path

import pytest

LINES = Path(__file__).with_name("traps.txt").read_text(encoding="utf-8").splitlines()[1:]
STATUSES = {"holds": {"proved", "supported"}, "flagged": {"refuted", "suspect"}}


@pytest.mark.parametrize("line", LINES, ids=range(2, len(LINES) + 2))
def test_the_last_equation_does_not_get_the_wrong_verdict(judge, line):
    wrong, _, text = line.partition(" | ")
    text, _, declarations = text.partition(" @@ ")
    verdict = judge(text, declarations=declarations.replace("¶", "\n"))[-1]
    assert verdict.status not in STATUSES.get(wrong, {wrong}), verdict.evidence
