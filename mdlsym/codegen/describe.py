"""Word the documentation of a generated function."""

import textwrap
from collections.abc import Sequence
from decimal import ROUND_UP, Context
from typing import Any

import numpy as np

from mdlsym.codegen.library import NUMPY, Library
from mdlsym.codegen.measure.accuracy import Accuracy, Sample
from mdlsym.codegen.problem import Problem
from mdlsym.formula.printing import premises, to_latex

_WIDTH = 88
_TARGET = "a relative error of 1e-12 (or 100 x condition number x epsilon)"


def paragraph(text: str, indent: str = "    ") -> list[str]:
    """Wrap text, with a space for each character that is not printable."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.wrap(printable, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def description(
    problem: Problem, accuracy: Accuracy, library: Library, summary: str = "", checked: bool = True
) -> list[str]:
    formulas = [to_latex(value, problem.scope) for value in problem.values]
    titles = [f"Result {k + 1}" for k in range(len(formulas))] if formulas[1:] else ["Formula"]
    bounds = premises(problem.scope)
    outside = ". Outside it the result is NaN." if checked else ". The caller checks it."
    texts = [f"{title}: {formula}" for title, formula in zip(titles, formulas, strict=True)]
    texts.append(f"Domain: {'; '.join(bounds)}{outside}" if bounds else "Domain: no variables")
    texts += [_measured(problem, accuracy, library), missed(accuracy)]
    if problem.has_arrays:
        broadcast = ", and leading axes broadcast" * (library.target != "matlab")
        texts.insert(-2, f"Sizes are read from the arrays{broadcast}.")
    head = summary or ("Evaluate several formulas." if formulas[1:] else "Evaluate a formula.")
    return [*paragraph(head, ""), "", *(line for text in texts for line in paragraph(text))]


def _measured(problem: Problem, accuracy: Accuracy, library: Library) -> str:
    """State what was measured, in terms that do not depend on the machine."""
    how = "with NumPy and SciPy"
    if library != NUMPY:
        how = f"these forms, run with NumPy and SciPy in place of {library.title}"
    text = (
        f"Accuracy: within {_TARGET} on {len(accuracy.held_out)} held-out points "
        f"({how}){', apart from the misses below' * bool(accuracy.misses)}."
    )
    if library.is_differentiable and problem.has_arrays:
        text += " Derivatives were not measured."
    elif library.is_differentiable:
        text += " So are the first derivatives; higher ones were not measured."
    return " ".join([text, *accuracy.notes])


def _at_most(number: float) -> str:
    return f"{float(Context(1, ROUND_UP).create_decimal_from_float(number)):.1g}"


def _shown(value: Any, digits: str = "") -> str:
    if np.size(value) > 12:
        return f"an array of shape {np.shape(value)}"
    return format(value, digits) if digits and not np.ndim(value) else repr(value)


def _worst(sample: Sample) -> str:
    place = ", ".join(f"{name} = {_shown(value)}" for name, value in sample.arguments.items())
    what = f"derivative by {sample.by}" if sample.by else "value"
    error = "not finite, or far off"
    if sample.error < 1e300:
        error = f"off by {_at_most(sample.error)} relative"
    return (
        f"At the worst, {place}, the true {what} is {_shown(sample.value, '.6g')} and the result "
        f"is {error}."
    )


def missed(accuracy: Accuracy) -> str:
    if not (misses := accuracy.misses):
        return ""
    count = f"{len(misses)} of {len(accuracy.samples)}"
    return f"TARGET NOT MET: {count} points miss {_TARGET}. {_worst(misses[0])}"


def refusal(accuracy: Accuracy, bounds: Sequence[str]) -> str:
    advice = "No narrower domain was found in which it works."
    if bounds:
        advice = f"It works if you also declare: {'; '.join(bounds)}."
    return (
        f"the code would have few or no correct digits in part of the domain. "
        f"{_worst(accuracy.misses[0])} {advice} To emit it anyway, pass --allow-inaccurate, or "
        "allow_inaccurate=True in Python"
    )
