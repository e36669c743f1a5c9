"""Check formulas and documents. This process only reads them; workers do the checking."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

from mdlsym import runner
from mdlsym.api.inputs import declared, read
from mdlsym.claims import Equation, Reading, Verdict
from mdlsym.errors import InputError, ReadError
from mdlsym.formula.printing import premises, to_latex

TIMEOUT = 30.0


def check(formula: Any, where: Iterable[str] = (), *, timeout: float = TIMEOUT) -> Verdict:
    r"""Decide whether a formula holds at every declared point.

    Parameters
    ----------
    formula
        LaTeX, or a SymPy relation.
    where
        Declarations, such as ``"x > 0"`` or ``"A in C^{m x n}"``.
    timeout
        Seconds after which the work is stopped and the verdict is ``undecided``.

    Raises
    ------
    InputError
        If a declaration or an option cannot be used. A formula that cannot be read is ``unread``.
    """
    return check_equations([as_equation(formula, where)], timeout=timeout)[0]


def assert_holds(
    formula: Any, where: Iterable[str] = (), *, proved: bool = False, timeout: float = TIMEOUT
) -> Verdict:
    """Fail a test unless a formula is proved, or supported if ``proved`` is false."""
    __tracebackhide__ = True  # pytest then points at the caller
    verdict = check(formula, where, timeout=timeout)
    if verdict.status not in (("proved",) if proved else ("proved", "supported")):
        raise AssertionError(f"{verdict.latex} is {verdict.status}. {verdict.evidence}")
    return verdict


def as_equation(formula: Any, where: Iterable[str]) -> Equation:
    """Read a lone formula. Bad declarations raise; a bad formula keeps the reason."""
    scope, text = declared(where), formula if isinstance(formula, str) else str(formula)
    if not text.strip():
        raise InputError("the formula is empty")
    try:
        reading = read(formula, scope)
    except ReadError as error:
        return Equation("formula", text, str(error))
    return Equation(
        "formula", text if isinstance(formula, str) else to_latex(reading.tree), reading
    )


def check_equations(
    equations: Sequence[Equation], *, timeout: float = TIMEOUT, advance: Callable[[], object] = int
) -> list[Verdict]:
    """Check equations on all cores, calling ``advance`` as each one ends."""
    if not (isinstance(timeout, int | float) and isfinite(timeout) and timeout > 0):
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout!r}")
    verdicts = {}
    jobs = {}
    for position, equation in enumerate(equations):
        if isinstance(equation.reading, str):
            verdicts[position] = Verdict("unread", equation.reading)
            advance()
        else:
            jobs[position] = partial(_decide, equation.reading)
    positions = list(jobs)
    for k, verdict in runner.run(list(jobs.values()), min(timeout, 1e6)):
        verdicts[positions[k]] = verdict
        advance()
    return [_located(verdicts[position], equation) for position, equation in enumerate(equations)]


def _decide(reading: Reading) -> Verdict:
    from mdlsym.checks import decide

    return decide(reading, explain=True)


def _located(verdict: Verdict, equation: Equation) -> Verdict:
    if isinstance(reading := equation.reading, Reading) and not verdict.reading:
        scope = reading.scope.around(reading.tree)
        verdict = replace(verdict, reading=to_latex(reading.tree, scope), premises=premises(scope))
    return replace(
        verdict, label=equation.label, latex=equation.latex, file=equation.file, line=equation.line
    )
