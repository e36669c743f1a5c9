"""Put what a search found into words."""

import re
from statistics import median

import sympy as sp
from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.values import Value, magnitude
from mdlsym.checks.search.outcomes import Outcome
from mdlsym.checks.search.trial import Trial
from mdlsym.checks.search.witnesses import Witness
from mdlsym.formula.tree import free_names
from mdlsym.numeric.montecarlo import TooRare

_LONGEST_POINT, _MOST_RANGES = 200, 8
_LEAST_DIGITS = 1.5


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


def place(witness: Witness) -> str:
    """Begin a sentence with a point. Long matrices are left to the witness."""
    shown = []
    for name, value in witness.items():
        is_rounded = value.has(sp.Float)
        value = value.evalf(8) if is_rounded else value
        text = re.sub(r"[*]?I", "i", str(value.tolist() if value.is_Matrix else value))
        text = re.sub(r"(?<![\d.])1(0{7,})(?!\d)", lambda zeros: f"10^{len(zeros[1])}", text)
        is_short = len(text) < _LONGEST_POINT
        shown.append(
            f"{name} {'≈' if is_rounded else '='} {text}" if is_short else f"the witness's {name}"
        )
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


def coverage(trial: Trial) -> str:
    """Say what a search that found nothing has tried."""
    found, text = trial.found, f"Checked by {trial.compare.method}"
    points = [point for point, _ in found.held] + found.ties
    if points[0]:
        text += f" at {len(points)} points" if len(points) > 1 else " at one point"
        ranges = [words for name in points[0] if (words := _range(name, [p[name] for p in points]))]
        text += f", with {', '.join(ranges[:_MOST_RANGES])}" if ranges else ""
    if found.digits:
        typical = int(median(found.digits))
        digits = f"{typical} digits" if typical >= 2 else "one digit"
        text += f"; the sides agree to {digits} or so"
    if found.ties and trial.compare.is_simulated:
        text += f"; at {len(found.ties)} the sides were too close to tell apart"
    if skipped := found.obstacles.total() + found.too_rare:
        text += f"; {skipped} more could not be evaluated"
    return text + "."


def _range(name: str, values: list[Value]) -> str:
    """Give the range of a real scalar, or of the modulus of a complex one."""
    if isinstance(values[0], acb_mat):
        return ""
    is_real = all(acb(value).imag.is_zero() for value in values)
    numbers = [(acb(value).real if is_real else abs(acb(value))).mid() for value in values]
    low, high = (
        str(x.unique_fmpz()) if x.is_integer() and abs(x) < 1e5 else _show_real(x, 3)
        for x in (min(numbers), max(numbers))
    )
    name = name if is_real else f"|{name}|"
    return f"{name} = {low}" if low == high else f"{name} from {low} to {high}"


def weakness(trial: Trial) -> str:
    """Say why a search that found nothing could not really have broken the claim, if so."""
    found, obstacles = trial.found, trial.found.obstacles
    if found.doubt:
        return found.doubt
    if trial.relation.op in ("lt", "gt", "succ") and len(found.ties) > len(found.held):
        return "at most points the two sides cannot be told apart"
    if found.passed < max(obstacles.total(), min(3, obstacles.total() + 1)):
        return f"at most points {obstacles.most_common(1)[0][0]}"
    if found.too_rare and (not trial.compare.has_seen_rare_events or len(found.held) < 4):
        return f"at some points {TooRare()}"
    if found.passed < min(8, trial.sampler.failed_draws / 10):
        return "too few points were found that meet all the declarations"
    if found.passed < 3 and trial.is_inequality and found.is_cut_short:
        return "too few points could be evaluated"
    if not trial.sampler.generic_draws:
        return "the declarations were met only at special points, and those may hide a failure"
    if trial.relation.op == "ne" and free_names(trial.relation):
        return "a search cannot show that two sides never meet"
    return "the simulation cannot tell the sides apart to 3%" if is_blunt(trial) else ""


def is_blunt(trial: Trial) -> bool:
    """Tell whether most points, and all but two, compared the sides to under the least digits."""
    digits = trial.found.digits
    return sum(each >= _LEAST_DIGITS for each in digits) < min(3, len(digits) / 2)
