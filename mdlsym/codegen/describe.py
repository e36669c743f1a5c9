"""Word the documentation of a generated function."""

import textwrap
from collections.abc import Sequence
from decimal import ROUND_UP, Context
from math import isfinite

from mdlsym.codegen.exact import MOST_TERMS
from mdlsym.codegen.kernel import Accuracy, Kernel

_WIDTH = 88
MATRICES = (
    "Accuracy: the matrix steps use solves and log-determinants. Their error was not measured; "
    "it grows with the condition numbers of the matrices. Sizes are read from the arrays, "
    "and leading axes broadcast."
)


def paragraph(text: str, indent: str = "") -> list[str]:
    """Wrap text, with a space for each character that is not printable."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.wrap(printable, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def heading(summary: str, formula: str, domain: Sequence[str]) -> list[str]:
    return [
        *paragraph(summary or "Evaluate a formula."),
        "",
        *paragraph(f"Formula: {formula}", "    "),
        *paragraph(f"Domain: {'; '.join(domain) or 'no variables'}", "    "),
    ]


def _at_most(number: float) -> str:
    return f"{float(Context(1, ROUND_UP).create_decimal_from_float(number)):.1g}"


def measured(kernel: Kernel) -> list[str]:
    """State the errors that were measured."""
    accuracy = kernel.accuracy
    text = (
        f"Accuracy: worst relative error {_at_most(accuracy.worst)} on "
        f"{len(accuracy.held_out)} held-out points, in simulated double precision"
    )
    if accuracy.worst_multiple:
        text += (
            "; where the formula is ill-conditioned, "
            f"{float(_at_most(accuracy.worst_multiple)):g} x condition number x epsilon"
        )
    if accuracy.misses:
        text += ", apart from the misses below"
    text += "."
    if kernel.terms:
        text += f" Sums and products were measured with up to {MOST_TERMS} terms."
    if accuracy.undefined:
        text += " Part of the domain was left out: the value there is not real, or not known."
    return paragraph(text, "    ") + missed(accuracy)


def missed(accuracy: Accuracy) -> list[str]:
    if not accuracy.misses:
        return []
    worst = accuracy.misses[0]
    place = ", ".join(f"{name.value} = {value!r}" for name, value in worst.arguments.items())
    error = (
        "not a number" if not isfinite(worst.error) else f"off by {_at_most(worst.error)} relative"
    )
    text = (
        f"TARGET NOT MET: {len(accuracy.misses)} of {accuracy.searched} points miss a relative "
        f"error of 1e-12 (or 100 x condition number x epsilon). At the worst, {place}, "
        f"the true value is {worst.value:.6g} and the result is {error}."
    )
    return paragraph(text, "    ")
