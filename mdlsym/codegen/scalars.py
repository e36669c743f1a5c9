"""Build the function for formulas without arrays."""

import cmath
from contextlib import suppress
from dataclasses import replace

from mdlsym.codegen.fitting import Fit, slopes
from mdlsym.codegen.ir.domain import outside
from mdlsym.codegen.ir.expr import Expr, results, variable, walk
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.ir.translate import UNDEFINED, Translator
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Accuracy
from mdlsym.codegen.measure.sampling import Domain
from mdlsym.codegen.problem import MOST_OPERATIONS, Problem
from mdlsym.codegen.targets.base import Function
from mdlsym.errors import OutOfReach


def translated(problem: Problem) -> tuple[list[Expr], Domain]:
    leaves = {
        declared.symbol: variable(name, declared.field)
        for name, declared in problem.scope.variables.items()
    }
    translate = Translator(leaves)
    formulas = [translate(value) for value in problem.values]
    if sum(bool(part.args) for part in walk(*formulas)) > MOST_OPERATIONS:
        raise OutOfReach(f"a formula may have at most {MOST_OPERATIONS} operations")
    bounds = []
    for constraint in problem.scope.constraints:
        with suppress(OutOfReach):  # one that involves anything else only widens the domain
            bounds.append(translate(constraint))
    return formulas, Domain(tuple(leaves.values()), tuple(bounds))


def scalar_function(
    name: str, problem: Problem, library: Library, *, checks_domain: bool = True
) -> tuple[Function, Accuracy]:
    formulas, domain = translated(problem)
    test = outside(domain.variables, domain.conditions) if checks_domain else None
    if test:
        library.check(test := spell(test, library))
    fit = Fit(formulas, domain, library)
    kernel, accuracy = replace(fit.kernel, outside=test), fit.accuracy(test)
    if not library.is_differentiable:
        return Function(name, kernel), accuracy
    fits = slopes(formulas, domain, library)
    others, notes = list(accuracy.others), list(accuracy.notes)
    for unknown, own in fits.items():
        for rate in own:
            found = rate.accuracy()
            finite = (sample for sample in found.samples if cmath.isfinite(sample.value))
            new = (note for note in found.notes if note not in accuracy.notes)
            notes += [f"Of the derivative by {unknown.value}: {note}" for note in new]
            others += [replace(sample, by=unknown.value) for sample in finite]
        if any(UNDEFINED in results(rate.kernel.stable) for rate in own):
            notes.append(f"The derivative by {unknown.value} has no closed form here, and is NaN.")
    rates = {
        v: tuple(replace(rate.kernel, outside=test) for rate in own) for v, own in fits.items()
    }
    return Function(name, replace(kernel, slopes=rates)), replace(
        accuracy, others=others, notes=notes
    )
