"""The prover on its own, with no search to catch its mistakes."""

from contextlib import suppress
from pathlib import Path

import pytest

from mdlsym.budget import MILLION, within
from mdlsym.calculus import resolve
from mdlsym.checks import decide
from mdlsym.checks.proof import prove
from mdlsym.errors import OutOfReach
from mdlsym.formula.printing import to_latex
from mdlsym.latex import read_formula, read_scope


def load(truth):
    for line in Path(__file__).with_name("proofs.txt").read_text().splitlines():
        if line.startswith(truth):
            latex, where = f"{line[4:]} ".rsplit(" | ", 1)
            yield pytest.param(latex, [d for d in where.split(" ; ") if d.strip()], id=latex)


def proof_of(latex, where=()):
    reading = read_formula(latex, read_scope(where))
    derivation = None
    with suppress(OutOfReach):
        derivation = resolve(reading.tree, reading.scope, symmetric=True)
    return within(3 * MILLION, lambda: prove(reading.tree, reading.scope, derivation))


@pytest.mark.parametrize(("latex", "where"), list(load("T")))
def test_a_true_claim_is_proved(latex, where):
    proof = proof_of(latex, where)
    assert proof and not proof.open


@pytest.mark.parametrize(("latex", "where"), list(load("F")))
def test_a_false_claim_is_not(latex, where):
    proof = proof_of(latex, where)
    assert not proof or proof.open


@pytest.mark.parametrize(
    ("latex", "where", "needs"),
    [
        (r"A^{-1} A = I", ["A in R^{n x n}"], [r"\det(A) \neq 0"]),
        (r"\frac{d}{dx} |x| = x/|x|", ["x in R"], [r"x \neq 0"]),
        (r"\tan x \cos x = \sin x", ["x > 5"], [r"\cos(x) \neq 0"]),
    ],
)
def test_a_proof_names_what_it_needs(latex, where, needs):
    assert [to_latex(need) for need in proof_of(latex, where).open] == needs


def test_conditions_on_a_guessed_domain_become_premises():
    verdict = decide(read_formula(r"\frac{d}{dx} |x| = \operatorname{sign}(x)", read_scope([])))
    assert verdict.status == "proved"
    assert r"x \neq 0" in verdict.premises
