"""Small documents, each with what some of its lines should get. The labels are model-labelled."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("small_documents.json").read_text(encoding="utf-8"))
HOLDS, FLAGGED = {"proved", "supported"}, {"refuted", "suspect"}
TESTS = {
    "holds": HOLDS.__contains__,
    "flagged": FLAGGED.__contains__,
    "clear": lambda status: status not in FLAGGED,
    "unproved": lambda status: status not in HOLDS,
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_line_gets_its_verdict(judge, case):
    verdicts = judge(case["text"], case["name"])
    for expected in case["expect"]:
        first, last = expected["lines"]
        (verdict,) = (verdict for verdict in verdicts if first <= verdict.line <= last)
        assert TESTS[expected["is"]](verdict.status), verdict
        assert verdict.label == expected.get("label", verdict.label)
