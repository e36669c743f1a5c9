"""Scalars that come from arrays, as variables of the formulas that use them."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from mdlsym.codegen.arrays.steps import Formula, Role, Step, free_indices, number, step
from mdlsym.codegen.ir.expr import ONE, Expr, node, power_of_two, variable, variables
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.measure.model import Array, Model
from mdlsym.codegen.measure.sampling import Domain, HardPoints
from mdlsym.errors import InputError

LONGEST = 2**30
"""No array is longer, which spares the formulas in its length a search over all integers."""


class Quantities:
    """The variable that stands for each scalar step, and the conditions that these meet."""

    def __init__(self) -> None:
        self.steps: dict[Expr, Step] = {}
        self.exponents: dict[Expr, Expr] = {}
        self.conditions: dict[Expr, None] = {}
        self._variables: dict[Step, Expr] = {}

    def of(self, source: Step, name: str, field: str = "real") -> Expr:
        """Return the variable of a step. A new one is named after ``name``."""
        if source not in self._variables:
            taken = {known.value for known in self.steps}
            names = (f"{name}_{count}" if count > 1 else name for count in range(1, len(taken) + 2))
            made = variable(next(name for name in names if name not in taken), field)
            self._variables[source], self.steps[made] = made, source
        return self._variables[source]

    def assume(self, *conditions: Expr) -> None:
        self.conditions.update(dict.fromkeys(conditions))

    def named(self, expr: Expr, name: str) -> Expr:
        """Compute an expression once, and return its variable, with the sign that it has."""
        if expr.op == "variable" and expr not in self.exponents:
            return expr
        made = self.of(self.step(expr), name, "complex" if expr.is_complex else "real")
        self.assume(*self.signs(expr, made))
        return made

    def named_wide(self, expr: Expr, name: str) -> Expr:
        """Do as ``named``, and keep a power of two apart where the value is huge or tiny."""
        size = self.of(self.step(expr, role="size"), "size")
        is_far = node(
            "and", node("lt", 200, node("abs", size)), node("lt", node("abs", size), 9999)
        )
        level = self.step(node("where", is_far, node("floor", size), 0), role="test")
        exponent = self.of(level, "exponent")
        source = self.step(expr, unit=power_of_two(-exponent))
        made = self.of(source, name, "complex" if expr.is_complex else "real")
        self.exponents[made] = exponent
        self.assume(*self.signs(expr, made))
        return made

    def depends(self, expr: Expr, index: Step) -> bool:
        return any(index in free_indices(self.steps[part]) for part in variables(expr))

    def step(self, expr: Expr, *, unit: Expr = ONE, role: Role = "value") -> Step:
        """Return the step that computes an expression, times a power of two."""
        is_plain = unit is ONE and role != "size"
        if is_plain and expr.op == "variable" and expr not in self.exponents:
            return self.steps[expr]
        if is_plain and expr.op == "number" and expr.value.denominator == 1:
            with suppress(OverflowError):
                return number(float(expr.value) if abs(expr.value) > LONGEST else int(expr.value))
        domain = self._domain(expr)
        scales = tuple(
            (part, power_of_two(self.exponents[part]))
            for part in domain.variables
            if part in self.exponents
        )
        formula = Formula(expr, domain, scales, unit, role)
        return step("formula", *(self.steps[part] for part in parameters(formula)), data=formula)

    def signs(self, expr: Expr, of: Expr) -> list[Expr]:
        """State of a variable the sign that an expression has at all points tried."""
        if expr.is_complex:
            return []
        values = self.sampled(expr)[0]
        return [
            node("lt" if values.all() else "le", *sides)
            for sides, is_wrong in (((0, of), values < 0), ((of, 0), values > 0))
            if values.any() and not is_wrong.any()
        ]

    def is_positive(self, expr: Expr) -> bool:
        return not expr.is_complex and bool((self.sampled(expr)[0] > 0).all())

    def is_nonnegative(self, expr: Expr) -> bool:
        return not expr.is_complex and bool((self.sampled(expr)[0] >= 0).all())

    def sampled(self, expr: Expr) -> Array:
        """Return an expression's mantissas and binary exponents, at points of its domain.

        What they show only chooses between forms, and the chosen form is then measured.
        """
        return _sampled(expr, self._domain(expr))

    def _domain(self, expr: Expr) -> Domain:
        own = variables(expr)
        return Domain(tuple(own), tuple(_within(self.conditions, expr.names)))


def parameters(formula: Formula) -> list[Expr]:
    powers = (formula.unit, *(power for _, power in formula.scales))
    return list(dict.fromkeys([*formula.domain.variables, *variables(*powers)]))


def _within(conditions: Iterable[Expr], names: frozenset[str]) -> list[Expr]:
    return [condition for condition in conditions if condition.names <= names]


@lru_cache(maxsize=256)
def _sampled(expr: Expr, domain: Domain) -> Array:
    formula = spell(expr)
    try:
        points = HardPoints(domain).draw(formula, 150)
    except InputError:
        return np.array([[1.0, -1.0], [np.inf, -np.inf]])
    values = Model(points, len(next(iter(points.values()), [0]))).wide(formula)
    known: Array = values[:, ~np.isnan(values[0])]
    return known
