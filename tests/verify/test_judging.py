import numpy as np
import pytest

from mdlsym.claims import Verdict
from mdlsym.latex import read_formula, read_scope
from mdlsym_verify.judging import against, approximation, read, weakest
from mdlsym_verify.simulating import Estimate, monte_carlo, quoted

SCOPE = read_scope(["m in R", "c in R"])


def simulated(latex, means=(1.0, 1.0), **options):
    def simulate(seed):
        samples = np.random.default_rng(seed).normal(means[seed], 1, 10_000)
        return {"m": Estimate.mean(samples)}

    return monte_carlo(read_formula(latex, SCOPE), simulate, {"c": 2}, **options)


@pytest.mark.parametrize(
    ("latex", "status"),
    [
        ("2 m = c", "supported"),
        ("m = 1.1", "refuted"),
        ("m < c", "supported"),
        ("m > c", "refuted"),
        ("m > 1", "undecided"),
        (r"m = \sqrt{1 - c}", "refuted"),
    ],
)
def test_monte_carlo_verdicts(latex, status):
    assert simulated(latex).status == status


def test_a_refutation_needs_a_second_seed_and_more_than_the_allowance():
    assert simulated("m = 1", means=(1.2, 1.0)).status == "supported"
    assert simulated("m = 1.1", allowance=0.1).status == "supported"
    assert simulated("m = 1.2", allowance=0.1).witness == {"c": 2}


@pytest.mark.parametrize(
    ("text", "value", "status"),
    [("1.55", 1.559, "supported"), ("1.55", 1.561, "refuted"), ("1.550", 1.552, "refuted")],
)
def test_a_quoted_number_may_be_off_by_one_unit(text, value, status):
    assert quoted(read_formula(f"m = {text}", SCOPE), {"m": Estimate(value)}, {}).status == status


def test_a_claim_is_as_weak_as_its_weakest_part():
    assert (
        weakest(Verdict(s, "") for s in ("proved", "undecided", "supported")).status == "undecided"
    )


@pytest.mark.parametrize(
    ("terms", "latex", "status"),
    [
        ("proved", "m = 1", "supported"),
        ("proved", "m = 2", "refuted"),
        ("refuted", "m = 1", "refuted"),
    ],
)
def test_an_approximation_needs_the_derived_terms_and_a_small_error(terms, latex, status):
    assert approximation(Verdict(terms, ""), lambda: simulated(latex)).status == status


@pytest.mark.parametrize(
    ("latex", "status"), [("m = 2 c", "proved"), ("7 m = 2 c", "refuted"), ("m < 2 c", "refuted")]
)
def test_a_derived_value_is_tested_in_the_whole_relation(latex, status):
    assert against(read_formula(latex, SCOPE), {"m": read("c + c", SCOPE)}).status == status
