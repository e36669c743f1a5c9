"""`mdlsym.check` as users call it, through worker processes."""

import select
import subprocess
import sys
import time
from functools import partial

import pytest
import sympy as sp

import mdlsym
from mdlsym import runner


def test_a_plain_script_needs_no_main_guard_and_its_neighbours_shadow_nothing(tmp_path):
    (tmp_path / "verify.py").write_text("raise SystemExit('the wrong module')")
    script = tmp_path / "script.py"
    script.write_text("import mdlsym\nprint(mdlsym.check('x + x = 2x', ['x in R']).status)")
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert (run.stdout, run.stderr) == ("proved\n", "")


def test_the_bare_package_and_the_runtime_load_no_sympy():
    code = "import sys; from mdlsym import ica, mdl, rmt; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_caller_of_a_check_does_not_load_the_engine():
    code = "import sys, mdlsym; mdlsym.check('1 + 1 = 2'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_check_that_is_stopped_still_shows_its_reading():
    verdict = mdlsym.check(
        r"\operatorname{erf}(x) \le \sqrt{1 - e^{-4 x^2/\pi}}", "x > 0", timeout=0.01
    )
    assert (verdict.status, verdict.premises[-1]) == ("undecided", "x > 0")


def test_sympy_relations_are_declared_by_their_assumptions():
    positive, real, plain = sp.Symbol("x", positive=True), sp.Symbol("x", real=True), sp.Symbol("x")
    statuses = [mdlsym.check(sp.Gt(sp.exp(x), 1 + x)).status for x in (positive, real, plain)]
    assert statuses == ["proved", "refuted", "undecided"]
    assert mdlsym.check(sp.Gt(sp.exp(plain), 1 + plain), ["x > 0"]).status == "proved"


@pytest.mark.parametrize("job", [partial(time.sleep, 3600), partial(sum, range(10**15))])
def test_the_time_limit_stops_the_work_and_the_next_check_runs(job):
    ((_, verdict),) = runner.run([job], timeout=0.05)
    assert verdict.status == "undecided"
    assert "Out of time" in verdict.evidence
    assert mdlsym.check("1 + 1 = 2").status == "proved"


@pytest.mark.skipif(sys.platform == "win32", reason="the limit is on the clock")
def test_time_spent_waiting_does_not_count():
    ((_, result),) = runner.run([partial(select.select, [], [], [], 0.6)], timeout=0.3)
    assert result == ([], [], [])


def test_a_failing_job_is_undecided():
    ((_, verdict),) = runner.run([partial(int, "x")], timeout=30)
    assert verdict.status == "undecided"


def test_what_cannot_be_read_is_unread():
    verdict = mdlsym.check(r"x = \nosuch{y}")
    assert verdict.status == "unread"
    assert "nosuch" in verdict.evidence


def test_huge_numbers_are_refused():
    assert "limit" in mdlsym.check("9^{9^{9^9}} > 1").evidence
    for function in (mdlsym.derive, mdlsym.emit):
        with pytest.raises(mdlsym.InputError, match="limit"):
            function("9^{9^{9^9}}")


@pytest.mark.parametrize(
    "arguments",
    [
        {"formula": 3},
        {"formula": " "},
        {"formula": "x = x", "where": ["x in"]},
        {"formula": "x = x", "where": [1]},
        {"formula": "x = x", "timeout": 0},
        {"formula": "x = x", "timeout": float("nan")},
    ],
)
def test_bad_input_raises(arguments):
    with pytest.raises(mdlsym.InputError):
        mdlsym.check(**arguments)


def test_the_assertion_helper():
    assert mdlsym.assert_holds("x^2 >= 0", ["x in R"], proved=True).status == "proved"
    with pytest.raises(AssertionError, match="refuted"):
        mdlsym.assert_holds("x^2 > 0", ["x in R"])
    with pytest.raises(AssertionError, match="supported"):
        mdlsym.assert_holds(r"\Gamma(x) > 0.88", ["x > 0"], proved=True)


def test_a_derivation_is_callable_and_can_be_emitted():
    moment = mdlsym.derive("E[x^4]", ["s > 0", "m in R", "x ~ N(m, s)"])
    assert moment(2, 1) == pytest.approx(1 + 6 * 2 + 3 * 4)
    assert "def moment(s: ArrayLike, m: ArrayLike)" in mdlsym.emit(moment, name="moment")
