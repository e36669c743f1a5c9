"""Word the documentation of a generated function."""

import textwrap
from collections.abc import Sequence
from decimal import ROUND_UP, Context
from math import isfinite

from mdlsym.codegen.kernel import Accuracy, Kernel, Sample
from mdlsym.codegen.measure.reference import TARGET

_WIDTH = 88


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
        text += f" Sums and products were measured with up to {accuracy.terms} terms."
    if accuracy.undefined:
        text += " Part of the domain was left out: the value there is not real, or not known."
    return paragraph(text, "    ") + missed(accuracy)


def measured_matrices(samples: Sequence[Sample]) -> list[str]:
    """State a bound coarse enough to hold with any LAPACK."""
    worst = max(
        (sample.error for sample in samples if sample.error <= sample.allowed), default=None
    )
    found = (
        "not measured, for want of a reference value"
        if worst is None
        else f"under {'1e-12' if worst < TARGET else '1e-10'} of the largest entry, on "
        f"{len(samples)} small random inputs"
    )
    return paragraph(
        f"Accuracy: error {found}. It grows with the condition numbers of the matrices. "
        "Sizes are read from the arrays, and leading axes broadcast.",
        "    ",
    )


def missed_matrices(samples: Sequence[Sample], scalar_parts: Sequence[Accuracy]) -> list[str]:
    lines = [line for accuracy in scalar_parts for line in missed(accuracy)]
    misses = [sample for sample in samples if sample.error > sample.allowed]
    if misses:
        worst = max(misses, key=lambda sample: sample.error)
        text = f"TARGET NOT MET: {len(misses)} inputs miss an error of 1e-10."
        lines += paragraph(f"{text} The worst is {_place(worst)}.", "    ")
    return lines


def _place(sample: Sample) -> str:
    return ", ".join(f"{name.value} = {value!r}" for name, value in sample.arguments.items())


def missed(accuracy: Accuracy) -> list[str]:
    if not accuracy.misses:
        return []
    worst = accuracy.misses[0]
    error = (
        "not finite, or far off"
        if not isfinite(worst.error)
        else f"off by {_at_most(worst.error)} relative"
    )
    text = (
        f"TARGET NOT MET: {len(accuracy.misses)} of {accuracy.searched} points miss a relative "
        f"error of 1e-12 (or 100 x condition number x epsilon). At the worst, {_place(worst)}, "
        f"the true value is {worst.value:.6g} and the result is {error}."
    )
    return paragraph(text, "    ")
