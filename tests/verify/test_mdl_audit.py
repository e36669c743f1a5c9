from dataclasses import replace
from functools import cache

import pytest

from mdlsym.audit import judge
from mdlsym.report.contents import Section
from mdlsym_verify.mdl import PAPER

CLAIMS = {claim.label: claim for claim in PAPER.claims}
EXPECTED = {
    "definition": "1 2 3 4 5 6 7 17 18 24 25 27 37 38 39 51 54 edges",
    "definition with a caveat": "44",
    "proved": """8 9 20 23 26 28 34 36 40 48 49 50 55
        deterministic-covariance stochastic-covariance likelihood-ratio lemma-terms-of-order-1/n
        signal-part-of-R null-mean unbiased-trace 46-reduces-to-45 covariance-of-vec
        log-Q-increases""",
    "proved with a caveat": "47",
    "supported": """10 11 12 13 14 15 16 21 22 52 53
        gaussian-limit noise-mean-1.55 noise-std-0.09 usually-above-1.3 noise-bias-0.02
        models-converge false-alarms-fall reference-3-too-low reference-8-too-high
        reference-8-by-direction not-normal-for-small-n""",
    "supported with a caveat": """19 31 32 33 35 41 42 45 46
        distinct-eigenvalues example-std-0.15 small-noise-variance equal-performance
        accuracy-0.03-dB false-alarms-0.003""",
    "refuted": "29 30 43 independent-samples variance-grows-with-mean example-mean-2.2",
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
    assert list(filter(str.isdigit, labels)) == [str(number) for number in range(1, 56)]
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
    ("label", "old", "new"),
    [
        ("10", r"j\neq i", "j>i"),
        ("12", "E(l_{i})", "7E(l_{i})"),
        ("21", "a_{0}", "7a_{0}"),
        ("25", "=", "<"),
        ("34", r"\sqrt{2\pi}", r"\sqrt{\pi}"),
        ("48", "n^{2}c", "nc"),
        ("52", "t_{ij}", "t_{ji}"),
    ],
)
def test_a_slip_anywhere_in_the_relation_is_found(label, old, new):
    assert changed(label, old, new).status in ("refuted", "suspect")


def test_a_moment_that_the_derivation_does_not_give_never_passes():
    assert changed("11", "l_{j}", "l_{i}").status == "undecided"


def test_the_step_is_refuted_for_many_sensors_as_the_text_assumes():
    assert verdict("30").witness["L"] >= 1000


def test_findings_are_ranked_by_what_they_do_to_the_conclusions():
    first, *others = Section("", [*map(verdict, CLAIMS)]).findings.values()
    assert first.label == "33"
    harmless = [found.consequence.startswith("Harmless") for found in others]
    assert harmless == sorted(harmless)


def test_each_statement_from_the_prose_has_its_place_and_our_paraphrase():
    for claim in PAPER.claims:
        assert claim.place.startswith(("Section", "Appendix"))
        assert bool(claim.paraphrase) != claim.label.isdigit()
