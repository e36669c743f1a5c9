"""Choose the rewrites for a formula with arrays, by running the code of each on hard inputs."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mdlsym.budget import MILLION, spend, within
from mdlsym.codegen.arrays.inputs import ALGEBRA_RANGE, LONG, InputSampler
from mdlsym.codegen.arrays.lowering import Lowering
from mdlsym.codegen.arrays.quantities import parameters
from mdlsym.codegen.arrays.reductions import Plan
from mdlsym.codegen.arrays.steps import Formula, Program, step
from mdlsym.codegen.arrays.structure import Structure
from mdlsym.codegen.arrays.truths import Truth, Truths
from mdlsym.codegen.fitting import Fit, slopes
from mdlsym.codegen.ir.expr import LOGIC, ONE, Expr, node, substitute, walk
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Accuracy, Sample
from mdlsym.codegen.targets.arrays import ENTRYWISE
from mdlsym.codegen.targets.base import Function
from mdlsym.codegen.targets.numpy import NumpyPrinter, run
from mdlsym.errors import InputError
from mdlsym.formula.build import ONE as COLUMN
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node

_INPUTS = 240
_CASES = 30
_TRIAL_STEPS = 4 * MILLION
_WITHIN_RANGE = ("variable", "number", "where", "abs", "floor", "sign", *LOGIC)


class ArrayBuilder:
    """Builds the function for some formulas, and measures it."""

    def __init__(self, trees: Sequence[Node], scope: Scope, library: Library) -> None:
        self.trees, self.scope, self.library = trees, scope, library
        self._fits: dict[tuple[Expr, object], Fit] = {}
        self.structure = Structure(scope)
        self.lowering = Lowering(trees, self.structure, Plan(shift="none", logs="none"))
        self.plain = self.lowering.program()
        results = replace(self.plain, outside=None).steps
        self.is_algebra = any(
            one.op not in (*ENTRYWISE, "argument", "whole", "stack") for one in results
        )
        self.truths = Truths(trees, scope, self.is_algebra)

    def build(self, name: str) -> tuple[Function, Accuracy]:
        seen = self._draw(0)
        program, samples = self._best(seen)
        held_out = self._draw(1)
        fresh = self._run(program, held_out)
        if any(sample.is_miss for sample in fresh) and not any(s.is_miss for s in samples):
            program, samples = self._best(seen + held_out)
            held_out = self._draw(2)
            fresh = self._run(program, held_out)
        few = [t for t in held_out if sum(map(np.size, t.given.values())) < 100] or held_out
        cases = self._run(program, few[:: len(few) // _CASES + 1], exact=True)
        function = self._function(name, program, differentiable=self.library.is_differentiable)
        return function, Accuracy(
            fresh, samples + self._beyond_numpy(program), cases, self._notes()
        )

    def _draw(self, seed: int) -> list[Truth]:
        sampler = InputSampler(self.lowering, self.plain, self.is_algebra, seed)
        found: list[Truth] = []
        work = 0
        for given in (one for _ in range(4) for one in sampler.draw(_INPUTS)):
            size = sum(map(np.size, given.values()))
            spend(500 + 50 * size)
            work += size
            found += self.truths.at(given)
            if len(found) >= _INPUTS * len(self.trees) or work > 100 * _INPUTS * 2:
                break
        return found

    def _best(self, truths: list[Truth]) -> tuple[Program, list[Sample]]:
        """Change one choice of the plan at a time, for as long as inputs are missed."""
        best: tuple[tuple[int, int], Plan, Program, list[Sample]] | None = None
        tried = set()
        for change in self._changes():
            plan = replace(best[1] if best else Plan(), **change)
            program = Lowering(self.trees, self.structure, plan).program()
            if program.results in tried:
                continue
            tried.add(program.results)
            samples = self._try(program, truths) if best else self._run(program, truths)
            if samples is None:
                continue
            score = sum(s.is_serious for s in samples), sum(s.is_miss for s in samples)
            if not best or sum(score) < sum(best[0]):
                best = score, plan, program, samples
            if not any(best[0]):
                break
        assert best
        return best[2:]

    def _try(self, program: Program, truths: list[Truth]) -> list[Sample] | None:
        """Run an alternative, unless it is out of reach or its forms take long to find."""
        with suppress(InputError):
            return within(_TRIAL_STEPS, lambda: self._run(program, truths), count_calls=False)
        return None

    def _changes(self) -> Iterator[Mapping[str, Any]]:
        yield from ({}, {"shift": "flat"}, {"logs": "all"}, {"logs": "signed"})
        declared = self.scope.variables.items()
        names = [name for name, one in declared if one.symbol.shape[1:] == (COLUMN,)]
        vectors = [step("argument", data=name) for name in names[:3]]
        steps = replace(self.plain, outside=None).steps
        if self.is_algebra or sum(one.op in ("sum", "compensated", "product") for one in steps) > 1:
            yield {"centred": True}
            for vector in vectors if vectors[1:] else ():
                yield {"centred": True, "weights": vector, "basis": None}
                yield {"centred": True, "weights": None, "basis": vector}
        yield from ({"centred": False, "apart": vector} for vector in vectors)
        yield from ({"logs": "none"}, {"shift": "none"})

    def _run(self, program: Program, truths: list[Truth], *, exact: bool = False) -> list[Sample]:
        function = run(NumpyPrinter().source([self._function("f", program)], ["Draft."]))["f"]
        samples = []
        for truth in truths:
            spend(100 * len(program.steps))
            try:
                with warnings.catch_warnings(action="ignore"):
                    result = function(*(truth.given[name] for name in program.parameters))
                result = result[truth.place] if self.trees[1:] else result
            except np.linalg.LinAlgError:
                result = np.nan
            samples.append(truth.sample(result, program.parameters, exact=exact))
        return samples

    def _function(self, name: str, program: Program, *, differentiable: bool = False) -> Function:
        formulas = (one.data for one in program.steps if isinstance(one.data, Formula))
        kernels = {formula: self._kernel(formula, differentiable) for formula in formulas}
        return Function(name, program, kernels=kernels)

    def _fit(self, formula: Formula) -> Fit:
        key = formula.expr, formula.domain
        if key not in self._fits:
            self._fits[key] = Fit([formula.expr], formula.domain, self.library)
        return self._fits[key]

    def _kernel(self, formula: Formula, differentiable: bool) -> Kernel:
        own = tuple(parameters(formula))
        if formula.role == "test":
            stable = spell(formula.expr, self.library)
            is_wide = any(part.op not in _WITHIN_RANGE for part in walk(stable))
            return _rescaled(Kernel(own, stable, is_wide, slopes={}), formula, formula.unit)
        kernel = replace(self._fit(formula).kernel, parameters=own)
        if formula.role == "size":
            stable = node("log2", node("abs", kernel.stable))
            is_wide = bool(kernel.stable.args)
            return _rescaled(
                replace(kernel, stable=stable, is_wide=is_wide, slopes={}), formula, ONE
            )
        rates = slopes([formula.expr], formula.domain, self.library) if differentiable else {}
        scales = dict(formula.scales)
        scaled = {
            name: tuple(
                _rescaled(
                    replace(fit.kernel, parameters=own), formula, formula.unit * scales.get(name, 1)
                )
                for fit in fits
            )
            for name, fits in rates.items()
        }
        return replace(_rescaled(kernel, formula, formula.unit), slopes=scaled)

    def _beyond_numpy(self, program: Program) -> list[Sample]:
        """Find the misses of functions that the target's library computes worse than SciPy."""
        formulas = (one.data for one in program.steps if isinstance(one.data, Formula))
        fits = [self._fit(formula) for formula in formulas if formula.role == "value"]
        weak = [fit for fit in fits if self.library.is_weaker(fit.kernel.stable)]
        return [miss for fit in weak for miss in fit.accuracy().misses]

    def _notes(self) -> list[str]:
        notes = [
            f"Sizes that the declarations leave open were up to {LONG}.",
            "Nonzero entries were between 1e-300 and 1e300 in modulus.",
        ]
        if self.is_algebra:
            notes = [
                f"The inputs were small, scaled by up to {ALGEBRA_RANGE:.0e} either way, with "
                "condition numbers up to about 1e8."
            ]
        if self.truths.is_normwise or any(tree.shape for tree in self.trees):
            notes.append("The errors and changes of an array are relative to its largest entry.")
        return notes


def _rescaled(kernel: Kernel, formula: Formula, unit: Expr) -> Kernel:
    """Put the powers of two in place, which the stabiliser did not have to see."""
    if unit is ONE and not formula.scales:
        return kernel
    table = {name: name * power for name, power in formula.scales}
    return replace(kernel, stable=substitute(kernel.stable, table) * unit, is_wide=True)
