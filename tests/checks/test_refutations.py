"""What comes with a refutation, and when a counterexample is not one."""

import re
import subprocess
import sys

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from mdlsym.checks import decide
from mdlsym.latex import read_formula, read_scope

HERMITIAN = "S in C^{L x L} hermitian positive definite"


def verdict_on(latex, *where, explain=True):
    return decide(read_formula(latex, read_scope(where)), explain=explain)


def test_the_witness_is_simple_and_inside_the_domain():
    witness = verdict_on(r"\ln x < x^{1/20}", "x > 100").witness
    assert witness["x"].is_Integer
    assert 100 < witness["x"] < 1000


def test_a_matrix_witness_has_the_least_size_and_the_declared_kind():
    kind = "S in R^{p x p} symmetric positive definite"
    witness = verdict_on(r"(\operatorname{tr} S)^2 \le 5 \operatorname{tr}(S^2)", kind).witness
    assert witness["p"] == 6
    assert witness["S"].is_symmetric()
    assert witness["S"].is_positive_definite
    assert witness["S"].trace() ** 2 > 5 * (witness["S"] ** 2).trace()


@given(st.integers(1, 70), st.integers(1, 9))
def test_a_gap_of_any_small_size_is_found(exponent, k):
    latex = rf"\cos^2({k}x) + \sin^2({k}x) = 1 + 10^{{-{exponent}}}"
    assert verdict_on(latex, "x in R", explain=False).status == "refuted"


def test_an_integral_is_told_from_a_neighbour_at_1e_30():
    latex = r"\int_0^\infty \frac{dx}{1+x^4} = \frac{\pi}{2\sqrt{2}} + 10^{-30}"
    assert verdict_on(latex, explain=False).status == "refuted"


@pytest.mark.parametrize(
    ("latex", "where", "words"),
    [
        (r"\int_0^\infty x e^{-a x^2} dx = 1/a", ["a > 0"], "a factor 1/2"),
        ("(AB)^T = B^H A^T", ["A in C^{m x n}", "B in C^{n x p}"], "T for H"),
        (r"x^2 \ge x", ["x > 0"], "x ≥ 1"),
        ("E[x^4] = s^2 + 1", ["s > 0", "x ~ N(0, s)"], "the derived form"),
        (r"|\sin z| \le 1", ["z in C"], "real values"),
    ],
)
def test_a_repair_is_offered_and_holds(latex, where, words):
    verdict = verdict_on(latex, *where)
    assert words in verdict.evidence
    assert verdict_on(verdict.correction, *where).status in ("proved", "supported")


def test_a_repair_that_fails_by_a_minute_gap_is_not_offered():
    assert not verdict_on(r"\operatorname{erf}(x+9) = 1", "x >= 0").correction


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        (r"Q(x) = \operatorname{erfc}(x)/2", ["x > 0"]),
        (r"\int_0^1 x^a dx = \sum_{k=1}^{3} \binom{3}{k} a", ["a > 0"]),
        (
            r"\det(A \otimes B) = \|A\|_F \operatorname{tr}(B^+)",
            ["A in C^{2 x 2}", "B in C^{2 x 2}"],
        ),
        (r"b^H \frac{\partial}{\partial w^*} \|w\|^2 = 2 b^H w", ["w in C^2", "b in C^2"]),
        (r"\frac{d^2}{dx^2} \sin x = \sin x", ["x > 0"]),
    ],
)
def test_the_script_stands_alone_and_prints_the_same_values(latex, where):
    verdict = verdict_on(latex, *where)
    assert "mdlsym" not in verdict.script
    run = subprocess.run(
        [sys.executable, "-I", "-c", verdict.script], capture_output=True, text=True
    )
    printed = [complex(line.split(" = ")[1].replace(" ", "")) for line in run.stdout.splitlines()]
    told = (
        verdict.evidence.split(" (by")[0].split("left side is ")[1].split(" and the right side is ")
    )
    values = [
        complex(sp.Rational(t) if "/" in t else t.replace("i", "j").replace(" ", "")) for t in told
    ]
    assert printed == pytest.approx(values, rel=1e-7)


@pytest.mark.parametrize(
    ("latex", "where", "true_value"),
    [
        (r"\operatorname{Var}(x^H S^{-1} x) = 2 L", [HERMITIAN, "x ~ CN(0, S)"], lambda w: w["L"]),
        (
            r"E[\operatorname{tr}(S^{-1} W)] = n + L",
            [HERMITIAN, "W ~ CW(n, S)"],
            lambda w: w["n"] * w["L"],
        ),
        ("E[s] = k + t", ["k > 0", "t > 0", "s ~ Gamma(k, t)"], lambda w: w["k"] * w["t"]),
        (r"E[\|x\|] = 1", ["x in R^3", "x ~ N(0, I)"], lambda _: (8 / sp.pi) ** 0.5),
    ],
)
def test_the_script_simulates_a_moment_without_the_calculus(latex, where, true_value):
    verdict = verdict_on(latex, *where)
    run = subprocess.run(
        [sys.executable, "-I", "-c", verdict.script], capture_output=True, text=True
    )
    printed = dict(line.split(" = ") for line in run.stdout.splitlines())
    simulated = complex(printed["left, from 4000 trials"].replace(" ", ""))
    # The relative standard error is at most 4.5%, and the seed is fixed.
    assert simulated == pytest.approx(float(true_value(verdict.witness)), rel=0.16)


def test_a_failure_on_a_guessed_domain_is_undecided_and_says_what_to_declare():
    verdict = verdict_on(r"\sqrt{x^2} = x")
    assert verdict.status == "undecided"
    assert verdict.witness["x"] < 0
    assert "declare" in verdict.evidence


def test_the_first_broken_step_of_a_chain_is_named():
    verdict = verdict_on("(x+1)^2 = x^2 + 2x + 1 = x^2 + 1 = 7", "x in R")
    assert verdict.status == "refuted"
    assert verdict.evidence.startswith("Step 2 of 3")


def test_a_gradient_by_a_symmetric_matrix_is_not_refuted_for_its_convention():
    kind = "S in R^{p x p} symmetric positive definite"
    slope = r"\frac{\partial}{\partial S} \ln\det S"
    assert verdict_on(rf"{slope} = 2 S^{{-1}} - S^{{-1}} \circ I", kind).status == "undecided"
    assert verdict_on(rf"{slope} = 3 S^{{-1}}", kind).status == "refuted"


@pytest.mark.parametrize(
    ("latex", "where", "key", "other", "default"),
    [
        ("(A B)^* = B^* A^*", ["A, B in C^{n x n}"], "star", "adjoint", "conjugate"),
        (r"10 \log 100 = 20", [], "log", "10", "e"),
        ("E[s] = a/b", ["a, b > 0", "s ~ Gamma(a, b)"], "gamma", "rate", "scale"),
        ("E[s] = m", ["m > 0", "s ~ Exp(m)"], "exponential", "mean", "rate"),
        (r"E[x^2] = \sigma^2", ["sigma > 0", "x ~ N(0, sigma)"], "normal", "deviation", "variance"),
    ],
)
def test_a_convention_is_named_until_it_is_declared(latex, where, key, other, default):
    def under(*choices):
        return verdict_on(latex, *where, *choices, explain=False)

    assert under().status == "undecided"
    assert f"convention {key} = {other}" in under().evidence
    assert under(f"convention {key} = {other}").status in ("proved", "supported")
    assert under(f"convention {key} = {default}").status == "refuted"


def test_only_a_lone_sigma_may_be_a_deviation_unasked():
    claim = "E[x^2] = v^2", "v > 0", "x ~ N(0, v)"
    assert verdict_on(*claim).status == "refuted"
    fixed = verdict_on(*claim, "convention normal = deviation")
    assert fixed.status == "proved"
    assert r"x \sim \mathcal{N}(0, v)" in fixed.premises


def test_support_says_what_range_it_covered():
    verdict = verdict_on(r"E[\|x\|_\infty] \le \sqrt{2 \ln(2 n)}", "x ~ N(0, I_n)")
    assert verdict.status == "supported"
    assert int(re.search(r"n from 1 to (\d+)", verdict.evidence)[1]) >= 128


def test_a_part_of_a_rare_event_that_weighted_draws_miss_refutes_nothing():
    event = r"|x| + y^2 z^2/10^{12} > 6 \text{ or } |x| < 10^{-8}"
    laws = (f"{name} ~ N(0, 1)" for name in "xyz")
    verdict = verdict_on(rf"\Pr({event}) \ge 8 \cdot 10^{{-9}}", *laws, explain=False)
    assert verdict.status == "undecided"


def test_an_approximation_needs_its_regime_and_carries_its_error():
    assert verdict_on(r"\sin x \approx x", "x in R").status == "undecided"
    assert (
        "relative error is 0.0017" in verdict_on(r"\sin x \approx x", "x in R", r"x -> 0").evidence
    )
    assert verdict_on(r"\sin x \approx 2x", "x in R", r"x -> 0").status == "refuted"


@pytest.mark.parametrize(
    ("latex", "where"),
    [
        (r"\lim_{x \to 0} y/x = 1", ["x > 0", "y in R", r"y = \sin x"]),
        (r"y = O(x) \quad (x \to 0)", ["x > 0", "0 < y < x"]),
        (r"\lim_{n \to \infty} \|x\|^2/n = 1", ["x in R^n"]),
    ],
)
def test_a_limit_does_not_hold_fixed_what_must_move_with_it(latex, where):
    assert verdict_on(latex, *where).status == "undecided"
