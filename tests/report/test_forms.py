"""Verdicts in a terminal, as JSON, as Markdown and in a notebook."""

import json
import re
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
    terminal.Screen().show(terminal.document([verdict], everything=True))
    out = capsys.readouterr().out
    assert out.count(r"[bold]x[/bold] :smile: \x1b[2J \x9b \u202e") == 5
    assert out.replace("\n", "").isprintable()


def test_an_overview_puts_refutations_first_and_hides_nothing_open():
    late = Verdict("undecided", "Out of time.", "4")
    section = Section("Toy", [SHAKY, replace(SHAKY, label="2"), REFUTED, late], ["Mind."], name="t")
    assert [line.plain for line in terminal.overview(section)] == [
        "t: Toy",
        "  refuted    (3.1): The sides differ.",
        "  caveat     (1), (2): It has a pole: at 1.",
        "  undecided  (4): Out of time.",
        "4 statements: 1 refuted, 0 suspect, 1 undecided, 0 unread, 2 supported, 0 proved, "
        "0 definition",
        "Decided 3 of 4 claims; 1 is neither confirmed nor refuted.",
        "Note: Mind.",
    ]


def test_findings_are_ranked_by_weight_and_a_harmless_one_says_so():
    harmless = replace(REFUTED, consequence="Harmless: it is a start.", weight=0.1)
    lines = terminal.overview(Section("Toy", [harmless, SHAKY], name="t"))
    assert [line.plain for line in lines][1:3] == [
        "  caveat     (1): It has a pole: at 1.",
        "  refuted    (3.1): Harmless. The sides differ.",
    ]


def test_a_long_document_fits_a_screen_and_keeps_every_finding():
    found = [replace(REFUTED, label=f"{k}", weight=k / 20) for k in range(12)]
    chain = Verdict("unread", "Why.", "99", parts=(Verdict("unread", "Why."), SHAKY))
    verdicts = [*found, *[chain] * 200, Verdict("definition", "New.")]
    lines = [line.plain for line in terminal.document(verdicts, 200, notes=["Declare $x^2$."])]
    assert len(lines) <= terminal.HEIGHT + 6
    assert re.findall(r"refuted +\((\d+)\)", "\n".join(lines)) == [*map(str, range(11, -1, -1))]
    assert lines[-4].startswith("213 equations in 413 steps: 12 refuted, 0 suspect, 0 undecided")
    assert lines[-3] == "Decided 212 of 412 claims; 200 are neither confirmed nor refuted."
    assert lines[-1] == "Note: Declare x²."
    everything = [line.plain for line in terminal.document(verdicts, everything=True)]
    assert everything.count("unread (99)") == 200


def test_each_step_and_the_edit_are_shown():
    first = Verdict(
        "suspect", r"Unlike $\alpha^2$.", "1", "a = b", correction="a = -b", edit=(4, 5)
    )
    second = Verdict("undecided", "Declare c.", latex="b = c")
    chain = replace(first, parts=(first, second), uses=("(3)", "$a > 0$"), reading="a = b = c")
    assert str(chain).splitlines()[2:] == [
        "  uses       (3); a > 0",
        "  evidence   Unlike α².",
        "  corrected  a = −b",
        "  edit       a = -b",
        "                 ^",
        "  suspect    step 1 of 2: a = b",
        "  undecided  step 2 of 2: b = c",
        "  evidence   Declare c.",
    ]
    (record,) = json.loads(to_json([chain]))["verdicts"]
    assert [part["status"] for part in record["parts"]] == ["suspect", "undecided"]


def test_json_keeps_a_witness_exact():
    (record,) = json.loads(to_json([REFUTED]))["verdicts"]
    assert record["witness"] == {"alpha": "1/2 + I", "A": [["1", "2"]]}
    assert record["steps"] == [{"title": "Square it", "latex": r"\alpha^{2}"}]
    assert record["paper"] == "toy"
    assert "file" not in record


def test_markdown_lists_the_findings_alone():
    starred = replace(REFUTED, evidence="a*b <i> [x](y)")
    page = to_markdown([Section("Toy", [SHAKY, Verdict("proved", "Exact.", "2"), starred])])
    assert "| Toy | 3 | 1 | 0 | 0 | 0 | 1 | 1 | 0 | 1 |" in page
    assert page.index("### (3.1): refuted") < page.index("### (1): supported, with a caveat")
    assert "```math\n\\alpha^{2} \\neq A\n```" in page
    assert r"a\*b \<i> [x\](y)" in page
    assert "Exact." not in page
