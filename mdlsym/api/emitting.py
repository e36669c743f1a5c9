"""Turn formulas into code."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mdlsym.api.deriving import as_reading
from mdlsym.errors import AccuracyWarning, InputError

if TYPE_CHECKING:
    from mdlsym.codegen import Emitted


def emit(
    formula: Any,
    where: Iterable[str] = (),
    *,
    target: str = "numpy",
    name: str = "f",
    gradient: str | Iterable[str] = (),
    allow_inaccurate: bool = False,
) -> str:
    """Return source code that evaluates a formula accurately over its declared domain.

    Parameters
    ----------
    formula
        LaTeX, a SymPy expression or a derivation; or a list of them, for one function that
        returns all.
    where
        Declarations. The function takes its arguments in this order.
    target
        ``"numpy"``, ``"jax"``, ``"torch"``, ``"c"`` or ``"matlab"``.
    gradient
        The variables by which the function also returns the derivatives.
    allow_inaccurate
        Whether to return code that has few or no correct digits in part of the domain.

    Warns
    -----
    AccuracyWarning
        If the code misses the accuracy target anywhere.
    """
    formulas = list(formula) if isinstance(formula, list | tuple) else [formula]
    names = (
        [gradient] if isinstance(gradient, str) or not isinstance(gradient, Iterable) else gradient
    )
    result = emitted(formulas, where, target, name, list(names), allow_inaccurate)
    if result.shortfall:
        warnings.warn(result.shortfall, AccuracyWarning, stacklevel=2)
    return result.source


def emitted(
    formulas: list[Any],
    where: Iterable[str],
    target: str,
    name: str,
    gradient: list[str],
    allow_inaccurate: bool,
) -> "Emitted":
    """Generate the source of a function for some formulas, together with its tests."""
    from mdlsym import codegen

    if not formulas:
        raise InputError("there is no formula to generate code for")
    if not all(isinstance(variable, str) for variable in gradient):
        raise InputError("gradient takes the names of variables, such as ['x']")
    where = list(where) if isinstance(where, Iterable) and not isinstance(where, str) else where
    readings = [as_reading(formula, where) for formula in formulas]
    scope = readings[0].scope
    for other in (reading.scope for reading in readings[1:]):
        for own in scope.variables.keys() & other.variables.keys():
            first, second = scope.variables[own], other.variables[own]
            if (first.symbol, first.field) != (second.symbol, second.field):
                raise InputError(f"the formulas take {own} for different things; declare it")
        variables = {**scope.variables, **other.variables}
        scope = replace(
            scope, variables=variables, constraints=scope.constraints + other.constraints
        )
    wanted = [variable.strip().replace("\\", "") for variable in gradient]
    problem = codegen.pose([reading.tree for reading in readings], scope, wanted)
    return codegen.emit(problem, target=target, name=name, allow_inaccurate=allow_inaccurate)
