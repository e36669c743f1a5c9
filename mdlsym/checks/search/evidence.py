"""Put what a search found into words."""

import re
from statistics import median
from typing import Any

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.checks.search.comparison import Outcome
from mdlsym.checks.search.counterexamples import exact
from mdlsym.checks.search.trial import Trial
from mdlsym.numeric.values import Bindings, Value, magnitude

_LONGEST_POINT = 200


def show(value: Value, digits: int = 8) -> str:
    """Write a scalar for a person."""
    if isinstance(value, fmpq) and value.height_bits() < 40:
        return str(value)
    real, imaginary = (_show_real(part, digits) for part in (acb(value).real, acb(value).imag))
    if acb(value).imag.contains(0):
        return real
    return f"{imaginary}i" if real == "0" else f"{real} + {imaginary}i".replace("+ -", "- ")


def _show_real(value: arb, digits: int) -> str:
    if value.contains(0) and value.rad() < 1e-12:
        return "0"
    if value.rel_accuracy_bits() < 14:
        return f"{float(value):.4g} ± {float(value.rad()):.2g}"
    mantissa, _, exponent = value.str(digits, radius=False).partition("e")
    mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
    return f"{mantissa}e{exponent}" if exponent else str(mantissa)


def witness_of(point: Bindings) -> dict[str, Any]:
    return {name: exact(value) for name, value in point.items()}


def place(witness: dict[str, Any]) -> str:
    """Begin a sentence with a point. Long matrices are left to the witness."""
    values = {n: str(v.tolist() if v.is_Matrix else v) for n, v in witness.items()}
    shown = [
        f"{n} = {re.sub(r'[*]?I', 'i', v)}" for n, v in values.items() if len(v) < _LONGEST_POINT
    ]
    shown += [f"the witness's {n}" for n, v in values.items() if len(v) >= _LONGEST_POINT]
    return f"At {', '.join(shown)}," if shown else "As it stands,"


def describe(outcome: Outcome) -> str:
    """Say how a point breaks a claim, with enough digits to see the gap."""
    if len(outcome.sides) != 2:
        return " ".join([outcome.text, *map(show, outcome.sides)])
    (left, right), entry = outcome.sides, ""
    with ctx.workprec(1024):
        if isinstance(left, acb_mat):
            gaps = [gap.abs_lower() for gap in (left - right).entries()]
            cell = divmod(gaps.index(max(gaps)), left.ncols())
            left, right, entry = (
                left[cell],
                right[cell],
                f"in entry ({cell[0] + 1}, {cell[1] + 1}) ",
            )
        gap, digits = acb(left - right).abs_lower(), 8
        if gap > 0:
            digits = max(8, min(int(float((magnitude(left) / gap + 1).log_base(10))) + 3, 60))
        text = f"{entry}the left side is {show(left, digits)}"
        text += f" and the right side is {show(right, digits)}"
        if digits > 8:
            text += f", a gap of {show(left - right, 3)}"
    return f"{outcome.text}: {text}" if outcome.text else text


def effort(trial: Trial) -> str:
    """Say what a search that found nothing has tried."""
    held, text = trial.found.held, f"Checked by {trial.method}"
    if trial.passed > 1 or not held or held[0][0]:
        text += f" at {trial.passed} points" if trial.passed > 1 else " at one point"
    if trial.passed > 12:
        text += " that include boundaries and extreme values"
    if trial.digits:
        typical = int(median(trial.digits))
        digits = f"{typical} digits" if typical >= 2 else "one digit"
        text += f"; the sides agree to {digits} or so"
    if skipped := trial.found.obstacles.total():
        text += f"; {skipped} more could not be evaluated"
    return text + "."
