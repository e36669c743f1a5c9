"""The command, and the three languages run with the tests that it writes."""

import os
import shutil
import subprocess
import sys
from itertools import product

import pytest
from typer.testing import CliRunner

from mdlsym.cli import app
from mdlsym.errors import InputError

FORMULAS = {
    "kappa": (r"\frac{c^2 \Gamma(2/c)}{(1 - \gamma^2) \Gamma(1/c)^2}", "c > 0", "0 <= gamma < 1"),
    "series": (r"\frac{e^z - 1 - z}{z^2}", "z in C"),
    "loop": (r"e^{-\lambda} \sum_{k=0}^{n} \lambda^k / k!", "lambda > 0", "n in Z", "0 <= n < 30"),
}
MATLAB_FORMULAS = {
    "log-sum-exp": (r"\log\sum_i e^{z_i} - \frac{1}{n} \sum_i z_i + \max_i z_i", "z in R^n"),
    "least squares": ("(A^H A)^{-1} A^H y", "A in C^{m x k}", "y in C^m"),
    "odd roots": (r"\sqrt[5]{x + 1} - \sqrt[5]{x}", "x in R"),
    "expint": (r"E_\nu(x)", "0 < nu < 9", "x > 0"),
    "Marcum": ("Q_1(a, b)", "0.1 < a < 5", "0.1 < b < 9"),
    "incomplete beta": ("I_x(a, b)", "0 <= x <= 1", "1 < a < 9", "1 < b < 9"),
}
GCC = "gcc -std=c99 -O2 -Wall -Wextra -pedantic -Werror test_g.c -lm -o run && ./run"
RUNNERS = {
    ".c": ("gcc", GCC),
    ".m": ("octave-cli", "octave-cli --quiet test_g.m"),
}


def emit(latex, *where, options=()):
    declarations = [word for declaration in where for word in ("--where", declaration)]
    arguments = ["emit", latex, *declarations, *map(str, options)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def run(command, folder):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        command, shell=True, env=environment, cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("title", "suffix"), [*product(FORMULAS, RUNNERS), *product(MATLAB_FORMULAS, [".m"])]
)
def test_other_languages_pass_their_own_tests(title, suffix, tmp_path):
    program, command = RUNNERS[suffix]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    formula = (FORMULAS | MATLAB_FORMULAS)[title]
    emit(*formula, options=["--output", tmp_path / f"g{suffix}", "--tests"])
    outcome = run(command, tmp_path)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr


@pytest.mark.parametrize("suffix", [".py", *RUNNERS])
def test_the_written_tests_catch_a_naive_function(suffix, tmp_path):
    program, command = RUNNERS.get(
        suffix, (sys.executable, f"{sys.executable} -m pytest -q -x --tb=no")
    )
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    path = tmp_path / f"g{suffix}"
    emit("e^x - 1", "x in R", options=["--output", path, "--tests"])
    assert run(command, tmp_path).returncode == 0
    path.write_text(path.read_text().replace("expm1(x)", "exp(x) - 1"))
    assert run(command, tmp_path).returncode == 1


def test_a_matrix_formula_gets_tests_too(tmp_path):
    where = ("A in R^{n x n}", "b in C^n")
    emit("A^{-1} b", *where, options=["--output", tmp_path / "g.py", "--tests"])
    assert run(f"{sys.executable} -m pytest -q", tmp_path).returncode == 0


def test_only_our_own_test_file_is_overwritten(tmp_path):
    options = ["--output", tmp_path / "g.py", "--tests"]
    emit("x", options=options)
    emit("2 x", options=options)
    code = (tmp_path / "g.py").read_text()
    (tmp_path / "test_g.py").write_text("def test_mine(): ...")
    with pytest.raises(InputError, match="did not write it"):
        emit("3 x", options=options)
    assert (tmp_path / "test_g.py").read_text() == "def test_mine(): ..."
    assert (tmp_path / "g.py").read_text() == code


@pytest.mark.parametrize("suffix", RUNNERS)
def test_other_languages_return_several_results(suffix, tmp_path):
    program, command = RUNNERS[suffix]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    options = ["x y", "--gradient", "x", "--output", tmp_path / f"g{suffix}", "--tests"]
    emit(r"\log(1 + x)", "x > 0", "y in R", options=options)
    assert run(command, tmp_path).returncode == 0


def test_code_goes_to_standard_output_and_a_miss_to_standard_error():
    outcome = emit(r"\zeta(s, 2)", "-9 < s < 0", options=["--allow-inaccurate"])
    assert outcome.stdout.startswith('"""Generated')
    assert outcome.stderr.startswith("warning: TARGET NOT MET")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tests"], "needs an --output"),
        (["--output", "g.py", "--target", "c"], "ends in .c"),
        (["--output", "g.m", "--name", "h"], "write to h.m"),
        (["--output", "nowhere/g.py"], "cannot write"),
    ],
)
def test_options_that_do_not_fit_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        emit("x", options=options)
    assert not list(tmp_path.iterdir())
