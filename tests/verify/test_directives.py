"""Declarations that the two papers' files rely on, each in a document of its own."""

import pytest

from mdlsym.audit import judge
from mdlsym.claims import Claim


@pytest.fixture
def last(tmp_path):
    def verdict(formulas, declarations, preamble=""):
        body = "".join(rf"\begin{{equation}}{latex}\end{{equation}}" for latex in formulas)
        paths = tmp_path / "equations.tex", tmp_path / "declarations.txt"
        paths[0].write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
        paths[1].write_text(declarations)
        return judge(Claim(str(len(formulas)), formulas[-1], document=paths))

    return verdict


@pytest.mark.parametrize(("right", "status"), [("-1/a", "proved"), ("1/a", "refuted")])
def test_a_cited_equation_is_assumed(last, right, status):
    said = "[2]\nrole: claim\nfrom: 1\nz in C; a > 0"
    assert last(["a z + a z^* = -2", rf"\Re z = {right}"], said).status == status


def test_a_declaration_ends_the_equation_of_a_name_with_a_subscript(last):
    said = "n > 0\n[2]\nT_1 > 0\nrole: claim"
    assert last(["T_1 = 2 n", "T_1 + n = 3 n"], said).status == "refuted"


def test_a_finding_keeps_its_formula_with_the_macros_expanded(last):
    formula = r"(\est + b)^2 = \est^2 - 2 \est b + b^2"
    found = last([formula], r"\hat{x}, b in R", r"\newcommand{\est}{\hat{x}}")
    assert found.status == "refuted"
    assert r"\hat" in found.expanded_latex
    assert r"\est" not in found.expanded_latex + found.expanded_correction
