"""``mdlsym audit``, on the real papers and on a small one that a third party might ship."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mdlsym import audit

TOY = r"""
import os, time
from pathlib import Path
from mdlsym.claims import Claim, Paper

def draw(figure):
    Path("drawn").touch()
    figure.subplots().plot([0, 1])
    return "A rising line."

def hang(reading):
    Path("pid").write_text(f"{os.getpid()}\n")
    time.sleep(100)

CLAIMS = [
    Claim("1", "2x = x + x", ("x in R",)),
    Claim("2", "|x| = x", ("x in R",)),
    Claim("faulty", "x = x", ("x in R",), lambda reading: 1 / 0),
]
toy = Paper("toy", "A Toy", CLAIMS, "Mind the note.", [draw, lambda figure: 1 / 0])
slow = Paper("slow", "A Slow One", [Claim("1", "x = x", ("x in R",), hang)])
twice = Paper("twice", "One Label Twice", CLAIMS[:1] * 2)
"""


@pytest.fixture
def start(tmp_path):
    site = tmp_path / "site"
    (info := site / "toys-1.dist-info").mkdir(parents=True)
    (site / "toys.py").write_text(TOY)
    (info / "METADATA").write_text("Name: toys\nVersion: 1\n")
    points = "".join(f"{name} = toys:{name}\n" for name in ("toy", "slow", "twice"))
    (info / "entry_points.txt").write_text(f"[mdlsym.papers]\n{points}")
    return lambda *arguments: subprocess.Popen(
        [sys.executable, "-c", "from mdlsym.cli import main; main()", "audit", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path]), "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )


def test_findings_are_its_result_and_no_figure_is_drawn_unasked(start, tmp_path):
    out, _ = (process := start("toy", "--markdown", "findings.md")).communicate()
    assert process.returncode == 0
    assert out.startswith("toy: A Toy\n  refuted    (2): ")
    assert "3 statements: 1 refuted, 0 suspect, 1 undecided, 0 unread, 0 supported, 1 proved" in out
    assert "Mind the note." in out
    assert "### (2): refuted" in (tmp_path / "findings.md").read_text(encoding="utf-8")
    assert not (tmp_path / "drawn").exists()


def test_a_faulty_judge_or_figure_is_reported_in_its_place(start, tmp_path):
    out, _ = start("toy", "--json", "--html", "r.html").communicate()
    assert [
        (v["paper"], v["label"], v["latex"], v["status"]) for v in json.loads(out)["verdicts"]
    ] == [
        ("toy", "1", "2x = x + x", "proved"),
        ("toy", "2", "|x| = x", "refuted"),
        ("toy", "faulty", "x = x", "undecided"),
    ]
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert html.count("<svg") == 1
    assert html.index("A rising line.") < html.index("This figure could not be drawn")


def test_a_paper_that_cannot_be_loaded_is_named(start):
    _, err = (process := start("twice")).communicate()
    assert process.returncode == 2
    assert "same label" in err


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
def test_ctrl_c_stops_the_workers_and_keeps_the_old_report(start, tmp_path):
    (report := tmp_path / "r.html").write_text("old")
    process, pid = start("slow", "--html", "r.html"), tmp_path / "pid"
    while not (pid.exists() and pid.read_text().endswith("\n")):
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate(timeout=30)
    assert (process.returncode, out, err.strip()) == (130, "", "")
    assert report.read_text() == "old"
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


def test_one_equation_is_shown_step_by_step(mdlsym):
    code, out, _ = mdlsym("audit", "MDL", "--equation", "(29)")
    assert code == 0
    assert out.startswith("refuted (29) Section III-A\n")
    parts = ("printed", "premises", "step 1", "step 2", "evidence", "witness", "corrected")
    places = [out.index(f"\n  {part} ") for part in parts]
    assert places == sorted(places)
    assert "Note: An excerpt: 1 of the " in out


def test_an_equation_is_found_in_either_paper(mdlsym):
    (verdict,) = json.loads(mdlsym("audit", "--equation", "3.91", "--json").out)["verdicts"]
    assert (verdict["paper"], verdict["label"], verdict["status"]) == ("ica", "3.91", "proved")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["physics"], "choose from mdl, ica"),
        (["ica", "--equation", "12"], "3.86, 3.87"),
        (["--html", "nowhere/r.html"], "cannot write"),
        (["--html", "r", "--markdown", "r"], "would overwrite"),
    ],
)
def test_bad_input_is_refused_before_the_work(mdlsym, monkeypatch, arguments, cause):
    monkeypatch.delattr(audit, "run")
    code, out, err = mdlsym("audit", *arguments)
    assert (code, out) == (2, "")
    assert cause in err
    assert list(Path().iterdir()) == []
