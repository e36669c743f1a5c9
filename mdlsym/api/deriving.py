"""Derive closed forms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import cached_property, partial
from typing import Any

from mdlsym import calculus, runner
from mdlsym.api.inputs import Formula, declared, read
from mdlsym.claims import Reading
from mdlsym.errors import InputError
from mdlsym.formula.build import add
from mdlsym.formula.limits import refuse_huge_numbers
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names

TIMEOUT = 30.0


class Derivation(calculus.Derivation):
    """A closed form with its steps. Call it with numbers, in order of declaration."""

    @cached_property
    def latex(self) -> str:
        """The result and its conditions, as LaTeX that can be read back."""
        return self._with_conditions()

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The NumPy function that :func:`mdlsym.emit` writes."""
        from mdlsym.codegen import compile_function

        reading = as_reading(self, ())
        return compile_function(reading.tree, reading.scope)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Evaluate the result, or raise InputError if the numbers break a condition."""
        import numpy as np

        value = self.function(*args, **kwargs)
        given = (*args, *kwargs.values())
        # The generated code gives NaN outside its domain.
        if self.conditions and np.isnan(value).any() and all(np.isfinite(x).all() for x in given):
            needs = " and ".join(to_latex(condition, self.scope) for condition in self.conditions)
            raise InputError(f"the result holds only within its declarations, and for {needs}")
        return value


def derive(formula: Formula, where: Iterable[str] = (), *, timeout: float = TIMEOUT) -> Derivation:
    """Return the closed form of a moment, bound, optimum, integral or series, with its steps.

    Parameters
    ----------
    formula
        LaTeX, or a SymPy expression.
    where
        Declarations, such as ``"W ~ CW(n, S)"``.
    timeout
        Seconds of processor time after which the work is stopped.

    Raises
    ------
    InputError
        If the formula cannot be read, lies outside the calculus, or runs out of time.
    """
    reading = as_reading(formula, where)
    if not isinstance(formula, str):
        _refuse_lost_expectation(reading)
    return runner.call(partial(derived, reading), timeout, "mdlsym.calculus.requests")


def derived(reading: Reading) -> Derivation:
    """Derive in this process, with no limit but that on steps."""
    result = calculus.derive(reading.tree, reading.scope, reading.written)
    return Derivation(**{f.name: getattr(result, f.name) for f in fields(result) if f.init})


def _refuse_lost_expectation(reading: Reading) -> None:
    """SymPy takes Expectation(x**4) of a plain symbol for x**4, before it reaches us."""
    tree, variables = reading.tree, reading.scope.variables
    drawn = [name for name in variables if variables[name].law and name in free_names(tree)]
    if drawn and not contains(tree, *MOMENTS, "derivative", "limit", "order"):
        raise InputError(
            f"{drawn[0]} has a law, but no expectation is taken: SymPy drops one around plain "
            "symbols, so use a variable of sympy.stats, or write E[...] in LaTeX"
        )


def as_reading(formula: Formula | calculus.Derivation, where: Iterable[str]) -> Reading:
    """Return an expression with its domain. A derivation's conditions narrow the domain.

    Of an expansion, only the terms are returned.
    """
    scope = declared(where)
    if isinstance(formula, calculus.Derivation):
        own = formula.scope.around(formula.tree, *formula.conditions)
        variables = {**scope.variables, **own.variables, **scope.variables}
        constraints = own.constraints + formula.conditions + scope.constraints
        return Reading(without_remainder(formula.tree), type(scope)(variables, constraints))
    reading = read(formula, scope)
    refuse_huge_numbers(reading.tree)
    return reading


def without_remainder(tree: Node) -> Node:
    terms = tree.args if tree.op == "add" else (tree,)
    return add(*(term for term in terms if not contains(term, "order")))
