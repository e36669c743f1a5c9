"""Stabilise scalar formulas over a domain, and measure the result on fresh points."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import (
    HALF,
    IMAGINARY,
    ONE,
    ZERO,
    Expr,
    apply,
    factors,
    fraction,
    mul,
    node,
    results,
    transform,
    walk,
)
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.ir.slopes import slope
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.ir.translate import UNDEFINED
from mdlsym.codegen.ir.wide import widen
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Accuracy, Sample, has_few_digits
from mdlsym.codegen.measure.exact import MOST_TERMS, nearest
from mdlsym.codegen.measure.model import Model
from mdlsym.codegen.measure.reference import FINE, Reference, true_values
from mdlsym.codegen.measure.sampling import Domain, HardPoints, sampled_terms
from mdlsym.codegen.rewrites.algebra import atoms, collect, flatten, is_function
from mdlsym.codegen.rewrites.stabilise import Edit, Stabiliser
from mdlsym.codegen.targets.numpy import evaluator
from mdlsym.errors import InputError, OutOfReach

_POINTS = 600
_ROUNDS = 6
_CASES = 50
_SECOND_LOOKS = 20
_MAGNIFYING = ("*", "/", "sqrt", "pow", "log")


class _Search:
    """The stable form of one formula, and the points that led to it."""

    def __init__(
        self, formula: Expr, domain: Domain, library: Library, inherited: Sequence[Edit] = ()
    ) -> None:
        self.library, self.sampler = library, HardPoints(domain)
        self.loops = [part for part in walk(formula) if part.op in ("sum", "product")]
        self.longest, work = max(map(sampled_terms, self.loops), default=0), _work(formula)
        if self.longest > MOST_TERMS or work > 4 * MOST_TERMS:
            raise OutOfReach(f"sums and products of over {MOST_TERMS} terms cannot be measured")
        self.count = min(_POINTS // 4, 15 + 60_000 // work) if self.loops else _POINTS
        drawn = self.sampler.draw(formula, self.count)
        model = Model(drawn, len(next(iter(drawn.values()), [0])))
        self.formula = _without_idle_parts(formula, model)
        library.check(self.formula)
        self.terms = {loop.value: _term(loop, domain, library) for loop in self.loops}
        points = true_values(self.formula, drawn)
        if not points:
            raise InputError(
                "the formula has no finite value at any point tried; "
                "if it is meant to be complex, declare a variable in C"
            )
        self.has_gaps = len(points) < 0.8 * len(set(zip(*drawn.values(), strict=True)))
        self.drawn, self.seen = drawn, [Reference(self.formula, points, library)]
        stabiliser = Stabiliser(self.formula, library, inherited)
        self._refine(stabiliser)
        self.stable, self.edits = stabiliser.result, stabiliser.edits
        self.is_wide = any(_leaves_range(self.stable, reference) for reference in self.seen)

    def _refine(self, stabiliser: Stabiliser) -> None:
        reference, clean = self.seen[0], 0
        stabiliser.fit(reference)
        for _ in range(_ROUNDS):
            is_intricate = sum(bool(edit.conditions) for edit in stabiliser.edits) > 1
            fresh = self.draw(stabiliser.result, self.count * (1 + is_intricate))
            self.seen.append(fresh)
            errors = fresh.errors(stabiliser.result)
            (rows,) = np.nonzero(errors > fresh.allowed(errors) / 4)
            clean = 0 if len(rows) else clean + 1
            if clean > bool(stabiliser.edits):
                return
            if len(rows):
                before = stabiliser.result
                reference = Reference(self.formula, reference.points + fresh.points, self.library)
                stabiliser.fit(reference)
                if stabiliser.result is before:
                    return

    def draw(self, stable: Expr, count: int) -> Reference:
        """Draw points, and more of them where few have a value within the range of doubles."""
        formula, aim = self.formula, node("add", self.formula, stable)
        points = true_values(formula, self.sampler.draw(aim, count)) or self.seen[0].points
        if 0 < Reference(formula, points).is_normal().mean() < 0.6:
            extra = true_values(formula, self.sampler.draw(aim, 2 * count)) or points
            points = [*points, *compress(extra, Reference(formula, extra).is_normal())]
        return Reference(formula, points, self.library)

    @property
    def serious(self) -> int:
        """The number of points seen at which few digits are right."""
        errors = [(seen, seen.errors(self.stable)) for seen in self.seen]
        return sum(int(has_few_digits(e, seen.allowed(e)).sum()) for seen, e in errors)

    def notes(self) -> list[str]:
        bodies = (self.formula, *(loop.value.body for loop in self.loops))
        used = (part for part in walk(*bodies) if part.op in PRIMITIVES and part.names)
        limits = [
            PRIMITIVES[part.op].reach
            for part in used
            if part.op == "marcumq" or any(arg.names for arg in part.args[:-1])
        ]
        limits += [f"sums and products of up to {self.longest} terms"] * bool(self.loops)
        notes = [f"The points had only {limit}." for limit in dict.fromkeys(limits) if limit]
        gaps = "Part of the domain was left out: the value there is not real, or not known."
        return notes + [gaps] * self.has_gaps + list(self._horizons())

    def _horizons(self) -> Iterator[str]:
        """Say where the true values end, if many points were drawn far beyond."""
        for name, column in self.drawn.items():
            largest = max(abs(seen.model.points[name]).max() for seen in self.seen)
            if np.mean(abs(column) / 1000 > largest) > 0.02:
                yield f"Nothing was measured for |{name.value}| above {largest:.2g}."


class Fit:
    """The kernel of one or more formulas. What they have in common gets one form."""

    def __init__(self, formulas: Sequence[Expr], domain: Domain, library: Library) -> None:
        domain = replace(domain, conditions=tuple(map(spell, domain.conditions)))
        spelled, common = _share([spell(formula, library) for formula in formulas])
        edits = [edit for part in common for edit in _Search(part, domain, library).edits]
        self._searches: list[_Search | None] = []
        for formula in spelled:
            search = None if formula is UNDEFINED else _by_parts(formula, domain, library, edits)
            self._searches.append(search)
            edits += [edit for edit in search.edits if edit not in edits] if search else []
        found = [search for search in self._searches if search]
        forms = [search.stable if search else UNDEFINED for search in self._searches]
        self.kernel = Kernel(
            domain.variables,
            node("tuple", *forms) if forms[1:] else forms[0],
            any(search.is_wide for search in found),
            {routine: term for search in found for routine, term in search.terms.items()},
        )

    def accuracy(self, outside: Expr | None = None) -> Accuracy:
        """Measure the worse of the model of the target's library and a run of NumPy and SciPy."""
        evaluate = evaluator(replace(self.kernel, outside=outside))

        def samples(reference: Reference, place: int, *, exact: bool = False) -> list[Sample]:
            form = results(self.kernel.stable)[place]
            is_wide = self.kernel.is_wide
            modelled = reference.errors(form if is_wide else lower(form), wide=is_wide)
            values = evaluate(list(reference.model.points.values()), len(reference.points))[place]
            errors = np.maximum(modelled, reference.errors_of(values))
            limits = reference.allowed(errors + exact)
            for row in np.flatnonzero(errors > limits)[:_SECOND_LOOKS]:
                limits[row] = max(limits[row], reference.beside_a_zero(reference.points[row]))
            rows = zip(reference.points, errors, limits, strict=True)
            return [
                Sample(
                    {name.value: value for name, value in point.coordinates.items()},
                    nearest(point.values[reference.formula]),
                    float(error),
                    float(allowed),
                    place,
                )
                for point, error, allowed in rows
            ]

        held_out, others, cases, notes = [], [], [], []
        for place, search in enumerate(self._searches):
            if search:
                fresh = search.draw(search.stable, 2 * search.count)
                normal = list(compress(fresh.points, fresh.is_normal())) or fresh.points
                few = normal[:: len(normal) * len(self._searches) // _CASES + 1]
                held_out += samples(fresh, place)
                others += [sample for seen in search.seen for sample in samples(seen, place)]
                cases += samples(Reference(search.formula, few, search.library), place, exact=True)
                notes += search.notes()
        return Accuracy(held_out, others, cases, list(dict.fromkeys(notes)))


def _by_parts(formula: Expr, domain: Domain, library: Library, edits: list[Edit]) -> _Search:
    """Stabilise first, and alone, each difference of special functions in fewer variables.

    If few digits remain somewhere, start again with the common functions factored out.
    """
    formula = transform(formula, _near_one)
    for part in walk(formula):
        special = [a.op for a in atoms(part) if a.op in PRIMITIVES and PRIMITIVES[a.op].error]
        is_difference = part.op == "add" and len(special) == 2 and len(set(special)) == 1
        if is_difference and part.names < formula.names:
            with suppress(InputError):
                edits = [*edits, *_Search(part, domain, library).edits]
    search = _Search(formula, domain, library, edits)
    if search.serious and (other := collect(formula)) is not formula:
        return min(search, _Search(other, domain, library, edits), key=lambda one: one.serious)
    return search


def _near_one(_: Expr, expr: Expr) -> Expr:
    """Give log(a/b) a form for a near b, if a function cancels in their difference."""
    if expr.op != "log" or expr.is_complex:
        return expr
    top, bottom = fraction(expr.args[0])
    gap = flatten(top - bottom)
    if not any(is_function(atom) and atom not in atoms(gap) for atom in atoms(top)):
        return expr
    is_near = node("lt", apply("abs", gap / bottom), HALF)
    return node("where", is_near, apply("log1p", gap / bottom), expr, value="near_one")


def slopes(formulas: Sequence[Expr], domain: Domain, library: Library) -> dict[Expr, list[Fit]]:
    """Fit the derivatives by each variable. One that the target cannot compute is NaN."""
    fits: dict[Expr, list[Fit]] = {}
    for unknown in domain.variables:
        for direction in (ONE, IMAGINARY)[: 1 + unknown.is_complex]:
            rates = [slope(formula, unknown, direction) or UNDEFINED for formula in formulas]
            if unknown.field == "integer" or (
                all(r is ZERO for r in rates) and not unknown.is_complex
            ):
                continue
            fit = None
            with suppress(InputError):
                fit = Fit(rates, domain, library)
            fits.setdefault(unknown, []).append(
                fit or Fit([UNDEFINED] * len(rates), domain, library)
            )
    return fits


def _share(formulas: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Bracket the factors that the same several formulas have, and list these products."""
    groups: dict[tuple[int, ...], list[Expr]] = {}
    for part in dict.fromkeys(part for formula in formulas for part in factors(formula)):
        users = tuple(k for k, formula in enumerate(formulas) if part in factors(formula))
        if users[1:] and part.names and part.op != "variable":
            groups.setdefault(users, []).append(part)
    changed, common = list(formulas), [mul(*parts) for parts in groups.values()]
    for users, product in zip(groups, common, strict=True):
        for k in users:
            changed[k] = changed[k] / product * node("shared", product)
    return changed, common


def _term(loop: Expr, domain: Domain, library: Library) -> Kernel:
    """Stabilise the term of a sum or product, over the outer domain and the index's range."""
    routine, (first, last) = loop.value, loop.args[:2]
    index = routine.parameters[0]
    bounds = (node("le", first, index), node("le", index, last), node("le", last - first, 1000))
    inner = Domain((*domain.variables, index), (*domain.conditions, *bounds))
    search = _Search(routine.body, inner, library)
    routine.stable = search.stable
    return Kernel(routine.parameters, search.stable, search.is_wide, search.terms)


def _work(expr: Expr) -> int:
    """Estimate how many terms one evaluation takes."""
    loops = (part for part in walk(expr) if part.op in ("sum", "product"))
    return 1 + sum(sampled_terms(loop) * _work(loop.value.body) for loop in loops)


def _without_idle_parts(formula: Expr, model: Model) -> Expr:
    """Drop the absolute values of variables, and the guards of our own making, that never act."""

    def drop(_: Expr, expr: Expr) -> Expr:
        if expr.op == "abs" and not expr.args[0].is_complex:
            plain = all(
                part.op in ("variable", "number", "mul", "pow") for part in walk(*expr.args)
            )
            if plain and not model.wide(node("lt", expr.args[0], 0)).any():
                return expr.args[0]
        is_guard = expr.op == "where" and not expr.value and expr.args[0].op in ("lt", "le")
        if is_guard and not model.wide(expr.args[0]).any():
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
