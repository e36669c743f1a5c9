"""Check a formula. This process only reads it; a worker does the checking."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from mdlsym import runner
from mdlsym.api.inputs import Formula, declared, read
from mdlsym.claims import Reading, Verdict
from mdlsym.errors import InputError, ReadError
from mdlsym.formula.printing import premises, to_latex

TIMEOUT = 30.0


def check(formula: Formula, where: Iterable[str] = (), *, timeout: float = TIMEOUT) -> Verdict:
    r"""Decide whether a formula holds at every declared point.

    Parameters
    ----------
    formula
        LaTeX, or a SymPy relation.
    where
        Declarations, such as ``"x > 0"`` or ``"A in C^{m x n}"``.
    timeout
        Seconds of processor time after which the work is stopped, with ``undecided``.

    Raises
    ------
    InputError
        If a declaration or an option cannot be used. A formula that cannot be read is ``unread``.
    """
    scope, limit = declared(where), runner.limit_of(timeout)
    text = formula if isinstance(formula, str) else str(formula)
    if not text.strip():
        raise InputError("the formula is empty")
    try:
        reading = read(formula, scope)
    except ReadError as error:
        return Verdict("unread", str(error), label="formula", latex=text)
    ((_, verdict),) = runner.run([partial(_decide, reading)], limit)
    if not verdict.reading:
        scope = reading.scope.around(reading.tree)
        verdict = replace(verdict, reading=to_latex(reading.tree, scope), premises=premises(scope))
    text = text if isinstance(formula, str) else to_latex(reading.tree)
    return replace(verdict, label="formula", latex=text)


def assert_holds(
    formula: Formula, where: Iterable[str] = (), *, proved: bool = False, timeout: float = TIMEOUT
) -> Verdict:
    """Fail a test unless a formula is proved, or supported if ``proved`` is false."""
    __tracebackhide__ = True  # pytest then points at the caller
    verdict = check(formula, where, timeout=timeout)
    if verdict.status not in (("proved",) if proved else ("proved", "supported")):
        raise AssertionError(f"{verdict.latex} is {verdict.status}. {verdict.evidence}")
    return verdict


def _decide(reading: Reading) -> Verdict:
    from mdlsym.checks import decide

    return decide(reading, explain=True)
