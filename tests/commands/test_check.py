"""``mdlsym check``."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mdlsym import runner

PAPER = r"""\newcommand{\sq}[1]{#1^2}
\input{absent}
% where: x in R
First, \begin{equation} \sq{(x + 1)} = \sq{x} + 2x + 1 \end{equation}
and then \begin{equation} \sqrt{\sq{x}} = x \end{equation}
but also \begin{equation} y^3 = 4y \end{equation}
and last \begin{equation} \mystery{x} = 1 \end{equation}
"""
MAIN = [sys.executable, "-c", "from mdlsym.cli import main; main()"]


@pytest.fixture(autouse=True)
def paper(tmp_path):
    (tmp_path / "paper.tex").write_text(PAPER)


@pytest.mark.parametrize(
    ("formula", "code", "status"),
    [
        ("2x = x + x", 0, "proved"),
        ("|x| = x", 1, "refuted"),
        ("y = 2y", 3, "undecided"),
        (r"\frac{x", 3, "unread"),
    ],
)
def test_exit_codes(mdlsym, formula, code, status):
    run = mdlsym("check", "--formula", formula, "--where", "x in R")
    assert (run.code, run.out.split()[0]) == (code, status)


def test_a_document_shows_findings_first_and_counts_everything(mdlsym):
    code, out, err = mdlsym("check", "paper.tex")
    assert code == 1
    assert out.startswith("refuted (2) paper.tex:5\n")
    assert "read as    √(x²) = x\n  premises   x ∈ ℝ\n" in out
    assert "\n  undecided  (3) paper.tex:6: " in out
    assert "\n5 equations: 1 refuted, 0 suspect, 1 undecided, 2 unread, 0 supported, 1 pr" in out
    assert "absent" in err


def test_json_stands_alone_beside_a_report_and_scripts(mdlsym):
    run = mdlsym("check", "paper.tex", "--json", "--html", "r.html", "--scripts", "out")
    verdicts = json.loads(run.out)["verdicts"]
    assert [(v["label"], v["status"], v.get("file"), v.get("line")) for v in verdicts] == [
        ("1", "proved", "paper.tex", 4),
        ("2", "refuted", "paper.tex", 5),
        ("3", "undecided", "paper.tex", 6),
        ("4", "unread", "paper.tex", 7),
        ("missing inputs", "unread", None, None),
    ]
    assert all(v["latex"] and v["evidence"] for v in verdicts[:-1])
    html = Path("r.html").read_text(encoding="utf-8")
    assert "absent" in html
    assert "import mp" in html
    (script,) = Path("out").iterdir()
    assert script.read_text() == verdicts[1]["script"]
    shown = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    left, right = (float(line.split()[-1]) for line in shown.stdout.splitlines())
    assert left == -right > 0


def test_a_draft_changes_no_verdict_until_it_is_edited_and_is_never_overwritten(mdlsym):
    def statuses(*options):
        run = mdlsym("check", "paper.tex", "--json", *options)
        return [verdict["status"] for verdict in json.loads(run.out)["verdicts"]]

    assert mdlsym("check", "paper.tex", "--draft", "paper.where")[:2] == (0, "")
    assert statuses("--declarations", "paper.where") == statuses()
    draft = Path("paper.where")
    draft.write_text(draft.read_text().replace("\n# y in", "\ny in"))
    assert statuses("--declarations", "paper.where")[2] == "refuted"
    Path("paper.where").write_text("y = 2")
    assert mdlsym("check", "paper.tex", "--draft", "paper.where").code == 2
    assert Path("paper.where").read_text() == "y = 2"


def test_a_suspect_step_is_a_finding(mdlsym):
    Path("slip.md").write_text("$$ (a + b)^2 - (a - b)^2 = a^2 + 2ab + b^2 - (a - b)^2 = 2ab $$")
    code, out, _ = mdlsym("check", "slip.md")
    assert (code, out.split()[0]) == (1, "suspect")


def test_a_missing_input_rules_out_success(mdlsym):
    Path("part.tex").write_text(r"\[ 1 + 1 = 2 \]")
    assert mdlsym("check", "part.tex").code == 0
    Path("part.tex").write_text(r"\input{absent} \[ 1 + 1 = 2 \]")
    assert mdlsym("check", "part.tex").code == 3


def test_the_time_limit_leaves_a_claim_undecided(mdlsym):
    run = mdlsym("check", "--formula", r"\sin 2x = 2 \sin x \cos x", "--timeout", "0.0001")
    assert run.code == 3
    assert "Out of time" in run.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a FILE or --formula"),
        (["paper.tex", "--formula", "1 = 1"], "either a FILE or --formula"),
        (["missing.tex"], "cannot read missing.tex"),
        (["x^2 = x x"], "after --formula"),
        (["prose.tex"], "no displayed equation"),
        (["--formula", " "], "empty"),
        (["--formula", "x = x", "--draft", "d"], "go with a FILE"),
        (["paper.tex", "--draft", "d", "--json"], "checks nothing"),
        (["paper.tex", "--html", "nowhere/r.html"], "cannot write"),
        (["paper.tex", "--html", "."], "not a regular file"),
        (["paper.tex", "--html", "./paper.tex"], "would overwrite"),
        (["paper.tex", "--html", "prose.tex"], "LaTeX source"),
        (["paper.tex", "--declarations", "d.txt", "--html", "d.txt"], "would overwrite"),
        (["paper.tex", "--scripts", "paper.tex"], "cannot make the folder"),
    ],
)
def test_bad_input_is_refused_before_the_work(mdlsym, monkeypatch, arguments, cause):
    monkeypatch.delattr(runner, "run")
    Path("prose.tex").write_text("Only $x = y$ in a sentence.")
    Path("d.txt").write_text("y > 0")
    code, out, err = mdlsym("check", *arguments)
    assert (code, out) == (2, "")
    assert cause in err
    assert Path("paper.tex").read_text() == PAPER


def test_a_bad_declaration_is_refused(mdlsym):
    code, out, err = mdlsym("check", "--formula", "x = x", "--where", "x in")
    assert (code, out) == (2, "")
    assert "x in" in err


def test_a_failed_run_keeps_the_old_report(mdlsym):
    Path("r.html").write_text("old")
    assert mdlsym("check", "paper.tex", "--html", "r.html", "--timeout", "-1").code == 2
    assert Path("r.html").read_text() == "old"


def test_the_command_line_starts_without_heavy_libraries():
    listing = "import sys, mdlsym.cli, mdlsym.audit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert not {"sympy", "numpy", "flint", "jinja2", "matplotlib"} & set(loaded)
