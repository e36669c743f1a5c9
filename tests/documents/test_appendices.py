"""Whole derivations, through the public function: three slips in each, and none in its copy."""

from pathlib import Path

import pytest

import mdlsym

FOLDER = Path(__file__).parents[2] / "benchmarks/appendices"
SLIPS = {"kalman": ["6", "7", "9"], "energy": ["3", "4", "9"]}


@pytest.mark.parametrize("name", SLIPS)
def test_the_slips_are_the_findings(name):
    def findings(path):
        return [verdict.label for verdict in mdlsym.check_document(path) if verdict.is_finding]

    assert findings(FOLDER / f"{name}.tex") == SLIPS[name]
    assert findings((FOLDER / f"{name}_ok.tex").read_text()) == []


@pytest.mark.parametrize(
    ("document", "cause"),
    [("absent.tex", "cannot read"), (3, "a path or a text"), ("Only $x = y$.", "no displayed")],
)
def test_bad_input_is_named(document, cause):
    with pytest.raises(mdlsym.InputError, match=cause):
        mdlsym.check_document(document)
