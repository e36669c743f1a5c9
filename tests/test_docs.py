"""Run the examples in the README and the manual.

A page's ``pycon`` and ``console`` blocks run in order, in one empty folder; ``...`` matches any
text. ``<!-- file: NAME -->`` before a block saves it there. ``<!-- slow -->`` skips a block that
another test covers.
"""

import doctest
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:^<!-- ([^\n]*?) -->\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def failures(page):
    names = {}
    for mark, language, text in BLOCK.findall(page):
        if mark.startswith("file: "):
            Path(mark.removeprefix("file: ")).write_text(text, encoding="utf-8")
        elif mark != "slow" and language == "pycon":
            yield from python_failures(text, names)
        elif mark != "slow" and language == "console":
            yield from shell_failures(text)


def python_failures(text, names):
    test, found = doctest.DocTestParser().get_doctest(text, names, "example", None, 0), []
    doctest.DocTestRunner(False, optionflags=FLAGS).run(test, out=found.append, clear_globs=False)
    names.update(test.globs)
    return found


def shell_failures(text):
    path = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
    status = 0
    for command, shown in COMMAND.findall(text):
        assert not re.search(r"\b(pip|pytest)\b", command), f"mark as slow: {command}"
        run = subprocess.run(
            ["sh", "-c", f"(exit {status}); {command}"],  # so that `echo $?` works
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        status = run.returncode
        outputs = (run.stdout, run.stderr + run.stdout, run.stdout + run.stderr)
        matches = any(doctest.OutputChecker().check_output(shown, got, FLAGS) for got in outputs)
        refused = status not in (0, 1, 3) and "error" not in shown.lower()
        if (shown.strip() and not matches) or refused or "Traceback" in run.stderr:
            yield f"$ {command}\nExpected:\n{shown}Got, with status {status}:\n{outputs[1]}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_hold(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if found := list(failures(page.read_text(encoding="utf-8"))):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\(([\w./-]+\.(?:md|py))[#)]", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("page", "count"),
    [
        ("```pycon\n>>> x = 2\n```\n```pycon\n>>> x\n2\n>>> x + 1\n4\n```", 1),
        ("<!-- file: a -->\n```\none\n```\n```console\n$ cat a\no...\n$ cat a\ntwo\n```", 1),
        ("```console\n$ mdlsym --no-such-option\n```", 1),
        ("<!-- slow -->\n```console\n$ exit 9\n```", 0),
    ],
)
def test_a_wrong_example_is_noticed(page, count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(list(failures(page))) == count
