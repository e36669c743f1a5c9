"""Make a formula ready to print: stabilise it, and measure the result on fresh points."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from mdlsym.codegen.ir.expr import Expr, Routine, node, transform, walk
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.measure.exact import MOST_TERMS, nearest
from mdlsym.codegen.measure.model import Model
from mdlsym.codegen.measure.reference import FINE, TARGET, Point, Reference, true_values
from mdlsym.codegen.measure.sampling import Domain, Sampler, sampled_terms
from mdlsym.codegen.measure.wide import narrow, widen
from mdlsym.codegen.rewrites.stabilise import Stabiliser
from mdlsym.errors import InputError, OutOfReach

_POINTS = 600
_ROUNDS = 6
_CASES = 50
_MAGNIFYING = ("*", "/", "sqrt", "pow", "log")


@dataclass(frozen=True)
class Sample:
    """A point with its true value, the error there, and the error allowed."""

    arguments: dict[Expr, Any]
    value: complex
    error: float
    allowed: float


@dataclass(frozen=True)
class Accuracy:
    """What was measured. ``misses`` holds every known miss, the worst first.

    ``cases`` are a few points for tests, each with the full allowance of its condition number.
    """

    held_out: Sequence[Sample]
    misses: Sequence[Sample]
    cases: Sequence[Sample]
    searched: int
    undefined: bool
    terms: int

    @property
    def worst(self) -> float:
        """The worst error where the problem is well conditioned."""
        return max((s.error for s in self.held_out if s.error <= s.allowed == TARGET), default=0)

    @property
    def worst_multiple(self) -> float:
        """The worst error elsewhere, as a multiple of condition number times epsilon."""
        relaxed = (s for s in self.held_out if TARGET < s.allowed < 1 and s.error <= s.allowed)
        return max((100 * s.error / s.allowed for s in relaxed), default=0)


@dataclass(frozen=True)
class Kernel:
    """A function in machine operations: in doubles and, if those can overflow, in wide numbers."""

    parameters: tuple[Expr, ...]
    stable: Expr
    direct: Expr
    wide: Expr | None
    accuracy: Accuracy
    terms: dict[Routine, "Kernel"] = field(default_factory=dict)


def build_kernel(formula: Expr, domain: Domain, missing: Container[str] = ()) -> Kernel:
    """Stabilise a formula over a domain, using none of the ``missing`` functions."""
    sampler = Sampler(domain)
    loops = [part for part in walk(formula) if part.op in ("sum", "product")]
    longest, work = max(map(sampled_terms, loops), default=0), _work(formula)
    if longest > MOST_TERMS or work > 4 * MOST_TERMS:
        raise OutOfReach(f"sums and products of over {MOST_TERMS} terms in all cannot be measured")
    terms = {loop.value: _term(loop, domain, missing) for loop in loops}
    count = min(_POINTS // 4, 15 + 60_000 // work) if loops else _POINTS
    drawn = sampler.draw(formula, count)
    formula = _without_idle_parts(formula, Model(drawn, len(next(iter(drawn.values()), [0]))))
    points = true_values(formula, drawn)
    if not points:
        raise InputError(
            "the formula has no finite value at any point tried; "
            "if it is meant to be complex, declare a variable in C"
        )
    undefined = len(points) < 0.8 * len(set(zip(*drawn.values(), strict=True)))
    stabiliser, reference = Stabiliser(formula, missing), Reference(formula, points)
    seen, clean = [reference], 0
    stabiliser.fit(reference)
    for _ in range(_ROUNDS):
        is_intricate = sum(bool(edit.conditions) for edit in stabiliser.edits) > 1
        fresh = _draw(sampler, formula, stabiliser.result, count * (1 + is_intricate)) or reference
        seen.append(fresh)
        errors = fresh.errors(stabiliser.result)
        (rows,) = np.nonzero(errors > fresh.allowed(errors) / 4)
        clean = 0 if len(rows) else clean + 1
        if clean > bool(stabiliser.edits):
            break
        if len(rows):
            before = stabiliser.result
            reference = Reference(formula, reference.points + fresh.points)
            stabiliser.fit(reference)
            if stabiliser.result is before:
                break
    stable = stabiliser.result
    direct = lower(stable)
    is_wide = any(_leaves_range(stable, reference) for reference in seen)
    held_out = _draw(sampler, formula, stable, 2 * count) or reference
    samples = [_samples(r, stable if is_wide else direct, is_wide) for r in (held_out, *seen)]
    misses = [sample for group in samples for sample in group if sample.error > sample.allowed]
    misses.sort(key=lambda miss: (-min(miss.error, 1), Point(miss.arguments).extremity()))
    normal = [s for s, fits in zip(samples[0], held_out.is_normal(), strict=True) if fits]
    chosen = list(compress(held_out.points, held_out.is_normal()))
    few = Reference(formula, chosen[:: len(chosen) // _CASES + 1] or held_out.points[:_CASES])
    cases = _samples(few, stable if is_wide else direct, is_wide, every_condition=True)
    accuracy = Accuracy(normal, misses, cases, sum(map(len, samples)), undefined, longest)
    wide = narrow(widen(direct)) if is_wide else None
    return Kernel(domain.variables, stable, direct, wide, accuracy, terms)


def _work(expr: Expr) -> int:
    """Estimate how many terms one evaluation takes."""
    loops = (part for part in walk(expr) if part.op in ("sum", "product"))
    return 1 + sum(sampled_terms(loop) * _work(loop.value.body) for loop in loops)


def _term(loop: Expr, domain: Domain, missing: Container[str]) -> Kernel:
    """Stabilise the term of a sum or product, over the outer domain and the index's range."""
    routine, (first, last) = loop.value, loop.args[:2]
    index = routine.parameters[0]
    bounds = (node("le", first, index), node("le", index, last), node("le", last - first, 1000))
    inner = Domain((*domain.variables, index), (*domain.conditions, *bounds))
    kernel = build_kernel(routine.body, inner, missing)
    routine.stable = kernel.stable
    return replace(kernel, parameters=routine.parameters)


def _draw(sampler: Sampler, formula: Expr, stable: Expr, count: int) -> Reference | None:
    """Draw points, and more of them where few have a value within the range of doubles."""
    aim = node("add", formula, stable)
    points = true_values(formula, sampler.draw(aim, count))
    if not points:
        return None
    if 0 < Reference(formula, points).is_normal().mean() < 0.6:
        extra = true_values(formula, sampler.draw(aim, 2 * count)) or points
        points += compress(extra, Reference(formula, extra).is_normal())
    return Reference(formula, points)


def _without_idle_parts(formula: Expr, model: Model) -> Expr:
    """Drop the absolute values of variables, and the guards against poles, that never act."""

    def drop(_: Expr, expr: Expr) -> Expr:
        if expr.op == "abs" and not expr.args[0].is_complex:
            plain = all(
                part.op in ("variable", "number", "mul", "pow") for part in walk(*expr.args)
            )
            if plain and not model.wide(node("lt", expr.args[0], 0)).any():
                return expr.args[0]
        if (expr.op, expr.value) == ("where", "pole") and not model.wide(expr.args[0]).any():
            return expr.args[2]
        return expr

    return transform(formula, drop)


def _leaves_range(stable: Expr, reference: Reference) -> bool:
    """Tell whether doubles fall short, or could: something out of range is scaled back."""
    direct = lower(stable)
    errors = reference.errors(direct, wide=False)
    if (errors > np.maximum(4 * reference.errors(stable), FINE)).any():
        return True
    # The points where it is scaled back may be too few to sample, so the chance is enough.
    for part in (part for part in walk(direct) if part.op in _MAGNIFYING):
        factor = next((abs(arg.value) for arg in part.args if arg.op == "literal"), None)
        for arg in (arg for arg in part.args if arg.args):
            with np.errstate(all="ignore"):
                k = reference.model(widen(arg))[1].real
            # A sum of large arguments overflows just beyond where the samples end.
            is_sum = arg.op in ("+", "-") and all(term.names for term in arg.args)
            over, under = (k > (700 if is_sum else 1024)).any(), ((k < -1021) & (k > -1e306)).any()
            if factor is None or part.op == "pow":
                is_risky = over or under
            elif part.op == "/":
                is_risky = (over and (factor > 1)) or (under and arg is part.args[1])
            else:
                is_risky = (over and arg.op != "*") if factor < 1 else under
            if is_risky:
                return True
    return False


def _samples(
    reference: Reference, form: Expr, is_wide: bool, *, every_condition: bool = False
) -> list[Sample]:
    errors = reference.errors(form, wide=is_wide)
    allowed = reference.allowed(errors + every_condition)
    rows = zip(reference.points, errors.tolist(), allowed.tolist(), strict=True)
    return [
        Sample(point.coordinates, nearest(point.values[reference.formula]), error, allowed)
        for point, error, allowed in rows
    ]
