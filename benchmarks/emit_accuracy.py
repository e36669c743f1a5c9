"""Run the NumPy generated for textbook formulas on fresh points, against ball arithmetic."""

import time
from pathlib import Path
from statistics import median

import numpy as np
import sympy

from mdlsym import codegen
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.measure.exact import nearest
from mdlsym.codegen.measure.reference import Reference, true_values
from mdlsym.codegen.measure.sampling import HardPoints
from mdlsym.codegen.scalars import translated
from mdlsym.codegen.targets.numpy import run
from mdlsym.errors import InputError
from mdlsym.formula.symbolic import sympy_symbols, to_sympy
from mdlsym.latex import read_formula, read_scope

POINTS = 2000


def fresh_reference(tree, scope):
    """Draw points with a seed that the generator does not use."""
    (formula,), domain = translated(codegen.pose([tree], scope))
    formula = spell(formula)
    return Reference(
        formula, true_values(formula, HardPoints(domain, seed=1).draw(formula, POINTS))
    )


def misses(function, reference, *, examined=POINTS):
    """Count the points with a normal value at which a function misses the target."""
    true = np.array([nearest(point.values[reference.formula]) for point in reference.points])
    with np.errstate(all="ignore"):
        errors = np.abs(function(*reference.model.points.values()) - true) / np.abs(true)
    errors = np.where(reference.is_normal(), np.nan_to_num(errors, nan=np.inf), 0)
    errors[np.flatnonzero(errors > 1e-12)[examined:]] = 0
    errors[errors <= 1e-12] = 0
    return int((errors > reference.allowed(errors)).sum())


def as_written(tree, scope, reference):
    try:
        function = sympy.lambdify(list(sympy_symbols(scope).values()), to_sympy(tree, scope))
        return misses(function, reference, examined=40) or misses(function, reference)
    except (InputError, NameError, TypeError, ValueError):
        return POINTS


def main():
    lines = Path(__file__).with_name("emit_formulas.txt").read_text().splitlines()[1:]
    seconds, ours, theirs = [], 0, 0
    print("| Formula that misses | Fresh points missed | Its docstring says so |\n|---|---|---|")
    for line in lines:
        latex, where = line.split("@")
        reading = read_formula(latex, read_scope(where.split(";")))
        start = time.process_time()
        problem = codegen.pose([reading.tree], reading.scope)
        function = run(codegen.emit(problem, allow_inaccurate=True).source)["f"]
        seconds.append(time.process_time() - start)
        reference = fresh_reference(reading.tree, reading.scope)
        count, stated = misses(function, reference), "NOT MET" in function.__doc__
        if count or stated:
            print(f"| `{latex.strip()}` | {count} | {'yes' if stated else 'no'} |", flush=True)
        ours += not (count or stated)
        theirs += not as_written(reading.tree, reading.scope, reference)
    print(f"\nOf {len(lines)} formulas, {ours} meet the target; with lambdify, {theirs} do.")
    print(f"Emitting takes {median(seconds):.1f} s at the median and {max(seconds):.1f} s at most.")


if __name__ == "__main__":
    main()
