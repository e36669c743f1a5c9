from dataclasses import replace
from functools import cache

import pytest

from mdlsym.audit import judge
from mdlsym_verify.mdl import PAPER

CLAIMS = {claim.label: claim for claim in PAPER.claims}
EXPECTED = {
    "definition": "1 2 3 4 5 6 7 27 34 39 51",
    "proved": """8 9 20 21 22 23 24 25 26 28 36 37 38 40 48 49 50 54 55
        deterministic-covariance stochastic-covariance likelihood-ratio lemma-terms-of-order-1/n
        signal-part-of-R log-Q-increases null-mean unbiased-trace 46-reduces-to-45
        covariance-of-vec""",
    "supported": """10 11 12 13 14 15 16 17 18 52 53
        gaussian-limit noise-mean-1.55 noise-std-0.09 usually-above-1.3 ratio-above-1 noise-bias-2%
        models-converge false-alarms-fall reference-3-too-low reference-8-too-high
        reference-8-by-direction not-normal-for-small-n""",
    "supported with a caveat": """19 31 32 33 35 41 42 44 45 46 47
        distinct-eigenvalues example-std-0.15 small-noise-variance equal-performance
        accuracy-0.03-dB""",
    "refuted": """29 30 43 independent-samples variance-grows-with-mean example-mean-2.2
        example-bias-0.7 false-alarms-0.003""",
}
OUTCOMES = {label: outcome for outcome, labels in EXPECTED.items() for label in labels.split()}


@cache
def verdict(label):
    return judge(CLAIMS[label])


def changed(label, old, new):
    assert old in CLAIMS[label].latex
    return judge(replace(CLAIMS[label], latex=CLAIMS[label].latex.replace(old, new)))


def test_every_equation_has_one_claim():
    labels = [claim.label for claim in PAPER.claims]
    assert labels[:55] == [str(number) for number in range(1, 56)]
    assert sorted(labels) == sorted(OUTCOMES)


@pytest.mark.parametrize(("label", "outcome"), OUTCOMES.items())
def test_the_verdict(label, outcome):
    found = verdict(label)
    assert found.status + " with a caveat" * bool(found.caveat) == outcome, found.evidence
    if outcome == "refuted":
        assert found.witness and found.correction and found.consequence


@pytest.mark.parametrize("label", ["29", "30"])
def test_a_corrected_equation_is_proved(label):
    assert judge(replace(CLAIMS[label], latex=verdict(label).correction)).status == "proved"


def test_the_corrected_mean_near_the_noise_stands():
    assert changed("43", r"n(\sigma^{2}-", r"n(\lambda_{d}-").status == "supported"


def test_the_wrong_step_is_reported_as_harmless():
    assert "still reaches the right root" in verdict("30").consequence


@pytest.mark.parametrize("label", ["11", "12", "13"])
def test_a_smaller_remainder_is_refuted(label):
    assert changed(label, "n^{-2}", "n^{-3}").status == "refuted"


def test_the_stochastic_mean_has_no_term_of_second_order():
    assert changed("10", "n^{-2}", "n^{-3}").status == "supported"


@pytest.mark.parametrize(
    ("label", "right"), [("example-mean-2.2", "1.8"), ("false-alarms-0.003", "0.007")]
)
def test_a_corrected_number_is_supported(label, right):
    assert changed(label, label.split("-")[-1], right).status == "supported"
