"""The command line where its streams or its folders are not the usual ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mdlsym

MAIN = [sys.executable, "-c", "import mdlsym.cli; mdlsym.cli.main()"]
posix_only = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs sh and /dev/full")


def redirected(line, redirection):
    command = ["sh", "-c", f'"$@" {line} {redirection}', "sh", *MAIN]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_redirected_output_is_utf_8_whatever_the_locale(tmp_path):
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for arguments in (["check", "--formula", r"\sigma = 1 \sigma"], ["estimate", "σ.npy"]):
        run = subprocess.run([*MAIN, *arguments], env=windows, cwd=tmp_path, capture_output=True)
        assert "σ" in (run.stdout + run.stderr).decode()


@posix_only
@pytest.mark.parametrize("line", ["--version", "--help"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_is_an_error(line, redirection):
    run = redirected(line, redirection)
    assert run.returncode == 2
    assert run.stderr.startswith("error: cannot write to standard output")
    assert run.stderr.count("\n") == 1


@posix_only
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_an_error_keeps_its_exit_code_without_standard_error(redirection):
    run = redirected("estimate absent.npy", redirection)
    assert (run.returncode, run.stdout) == (2, "")


@posix_only
def test_a_reader_that_has_left_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*MAIN, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


@posix_only
def test_loops_compile_where_no_cache_can_be_written(tmp_path):
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(mdlsym.__file__).parent, tmp_path / "mdlsym", ignore=skip)
    # A file in the folder's place stops even a user whom permissions do not.
    (tmp_path / "mdlsym/mdl/__pycache__").touch()
    homeless = {"HOME": os.devnull, "PYTHONPATH": str(tmp_path)}
    code = "from mdlsym.mdl import spectrum as s; print(s._settled(s.np.zeros((2, s.LANES)), 1.0))"
    run = subprocess.run(
        [sys.executable, "-c", code], env=homeless, cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("True\n", "")
