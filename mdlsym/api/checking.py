"""Check a formula. A worker reads and checks it, so that only one process loads the engine."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from mdlsym import runner
from mdlsym.api.inputs import Formula, declared, lines_of, read
from mdlsym.claims import Reading, Verdict
from mdlsym.errors import InputError, ReadError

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
    lines, limit = lines_of(where), runner.limit_of(timeout)
    text = formula if isinstance(formula, str) else str(formula)
    if not text.strip():
        raise InputError("the formula is empty")
    verdict = _run(partial(_read_and_decide, text, lines), limit) if text is formula else None
    if verdict and verdict.reading:
        return replace(verdict, label="formula", latex=text)

    # Read it here: it is a SymPy object, or the worker was stopped, or could not read it.
    from mdlsym.formula.printing import premises, to_latex

    scope = declared(lines)
    try:
        reading = read(formula, scope)
    except ReadError as error:
        return Verdict("unread", str(error), label="formula", latex=text)
    verdict = verdict or _run(partial(_decide, reading), limit)
    if not verdict.reading:
        scope = reading.scope.around(reading.tree)
        verdict = replace(verdict, reading=to_latex(reading.tree, scope), premises=premises(scope))
    return replace(
        verdict, label="formula", latex=text if text is formula else to_latex(reading.tree)
    )


def assert_holds(
    formula: Formula, where: Iterable[str] = (), *, proved: bool = False, timeout: float = TIMEOUT
) -> Verdict:
    """Fail a test unless a formula is proved, or supported if ``proved`` is false."""
    __tracebackhide__ = True  # pytest then points at the caller
    verdict = check(formula, where, timeout=timeout)
    if verdict.status not in (("proved",) if proved else ("proved", "supported")):
        raise AssertionError(f"{verdict.latex} is {verdict.status}. {verdict.evidence}")
    return verdict


def _run(job: Callable[[], Verdict], limit: float) -> Verdict:
    ((_, verdict),) = runner.run([job], limit)
    return verdict


def _read_and_decide(latex: str, where: list[str]) -> Verdict:
    return _decide(read(latex, declared(where)))


def _decide(reading: Reading) -> Verdict:
    from mdlsym.checks import decide

    return decide(reading, explain=True)
