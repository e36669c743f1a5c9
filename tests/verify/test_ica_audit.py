from dataclasses import replace
from functools import cache

import pytest
from matplotlib.figure import Figure

from mdlsym.audit import judge
from mdlsym_verify.ica import PAPER, example, figures

CLAIMS = {claim.label: claim for claim in PAPER.claims}
NOT_PROVED = {
    "refuted": {"3.92", "range of gamma", "W from C"},
    "definition": {"3.84", "3.93", "3.95", "3.96", "alpha", "score"},
    "supported": {
        *("remainder of W", "noise-free outputs", "SINR close to MMSE"),
        *("transformed covariance", "transformed pseudo-covariance"),
    },
}
CAVEATS = {"3.85", "3.99", "conditions for 3.100", "remainder of W", "SINR close to MMSE"}


@cache
def verdict(label):
    return judge(CLAIMS[label])


def test_every_equation_has_one_claim():
    labels = [claim.label for claim in PAPER.claims]
    assert [label for label in labels if label.startswith("3.")] == [
        f"3.{number}" for number in range(84, 101)
    ]
    assert len(set(labels)) == len(labels)


@pytest.mark.parametrize("label", CLAIMS)
def test_verdicts(label):
    expected = next((status for status in NOT_PROVED if label in NOT_PROVED[status]), "proved")
    found = verdict(label)
    assert (found.status, bool(found.caveat)) == (expected, label in CAVEATS), found.evidence


@pytest.mark.parametrize("label", sorted(NOT_PROVED["refuted"]))
def test_a_refutation_is_complete(label):
    found = verdict(label)
    assert all((found.witness, found.correction, found.consequence, found.steps))


def test_the_series_stands_with_its_coefficients_at_the_right_point():
    first, last = CLAIMS["3.92"].latex.rsplit("&=", 1)
    mended = first + "&=" + last.replace("(y,y^*)", r"(\hat{y},\hat{y}^*)")
    assert judge(replace(CLAIMS["3.92"], latex=mended)).status == "proved"


def test_the_remainder_is_measured_to_be_larger_for_heavy_tails():
    assert r"c > \frac{1}{2}" in verdict("remainder of W").caveat
    assert r"$\sigma^{3.00}$ at $c = 0.25$" in verdict("remainder of W").caveat


def test_a_witness_that_disagrees_withholds_the_verdict(monkeypatch):
    monkeypatch.setattr(example, "gap", lambda: example.residual(example.derived_bias().T))
    assert judge(CLAIMS["3.98"]).status == "undecided"


@pytest.mark.parametrize("draw", PAPER.figures)
def test_figures_hold_lines_and_simulated_points(draw, monkeypatch):
    monkeypatch.setattr(figures, "TRIALS", 4)
    monkeypatch.setattr(figures, "LONG_RECORD", 2000)
    figure = Figure()
    assert "nan" not in draw(figure)
    for axes in figure.axes:
        assert {"o", "None"} <= {line.get_marker() for line in axes.lines}
