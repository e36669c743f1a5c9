"""Verdicts in a terminal, as JSON, as Markdown and in a notebook."""

import json
from dataclasses import replace

import sympy as sp

from mdlsym.claims import Step, Verdict
from mdlsym.report import terminal
from mdlsym.report.contents import Section
from mdlsym.report.markdown import to_markdown
from mdlsym.report.records import to_json

REFUTED = Verdict(
    "refuted",
    "The sides differ.",
    label="3.1",
    latex=r"\alpha^2 = A",
    reading=r"\alpha^{2} = A",
    premises=(r"\alpha > 0",),
    witness={"alpha": sp.Rational(1, 2) + sp.I, "A": sp.Matrix([[1, 2]])},
    correction=r"\alpha^{2} \neq A",
    consequence="It is harmless.",
    steps=(Step("Square it", r"\alpha^{2}"),),
    paper="toy",
)
SHAKY = Verdict("supported", "Close.", "1", "a = b", caveat="It has a pole: at 1.", paper="toy")


def test_a_verdict_prints_readably():
    assert str(REFUTED).splitlines() == [
        "refuted (3.1)",
        "  printed    α² = A",
        "  read as    α² = A",
        "  premises   α > 0",
        "  evidence   The sides differ.",
        "  witness    α = 1/2 + i; A = [1, 2]",
        "  corrected  α² ≠ A",
        "  effect     It is harmless.",
    ]


def test_a_verdict_is_typeset_in_a_notebook():
    html = replace(REFUTED, evidence="<b>bold</b>")._repr_html_()
    assert "<msup><mi>α</mi><mn>2</mn></msup>" in html
    assert "Square it" in html
    assert "&lt;b&gt;bold" in html


def test_text_cannot_steer_the_terminal(capsys):
    text = "[bold]x[/bold] :smile: \x1b[2J \x9b \u202e"
    verdict = Verdict("unread", f"{text}\n{text}", label=text, latex=text, file=text, line=1)
    terminal.Screen().show(terminal.document([verdict]))
    out = capsys.readouterr().out
    assert out.count(r"[bold]x[/bold] :smile: \x1b[2J \x9b \u202e") == 5
    assert out.replace("\n", "").isprintable()


def test_an_overview_puts_refutations_first_and_hides_nothing_open():
    late = Verdict("undecided", "Out of time.", "4")
    section = Section("Toy", [SHAKY, replace(SHAKY, label="2"), REFUTED, late], ["Mind."], name="t")
    assert [line.plain for line in terminal.overview(section)] == [
        "t: Toy",
        "  refuted    (3.1): The sides differ.",
        "  caveat     (1), (2): It has a pole.",
        "  undecided  (4): Out of time.",
        "4 claims: 1 refuted, 1 undecided, 0 unread, 2 supported, 0 proved, 0 definition",
        "Note: Mind.",
    ]


def test_json_keeps_a_witness_exact():
    (record,) = json.loads(to_json([REFUTED]))["verdicts"]
    assert record["witness"] == {"alpha": "1/2 + I", "A": [["1", "2"]]}
    assert record["steps"] == [{"title": "Square it", "latex": r"\alpha^{2}"}]
    assert record["paper"] == "toy"
    assert "file" not in record


def test_markdown_lists_the_findings_alone():
    starred = replace(REFUTED, evidence="a*b <i> [x](y)")
    page = to_markdown([Section("Toy", [SHAKY, Verdict("proved", "Exact.", "2"), starred])])
    assert "| Toy | 3 | 1 | 0 | 0 | 1 | 1 | 0 |" in page
    assert page.index("### (3.1): refuted") < page.index("### (1): supported, with a caveat")
    assert "```math\n\\alpha^{2} \\neq A\n```" in page
    assert r"a\*b \<i> [x\](y)" in page
    assert "Exact." not in page
