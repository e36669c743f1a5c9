"""Spare the prover the goals that floating point shows to be false at a declared point.

This only saves time: no proof rests on it. What it cannot evaluate is NaN, and rules nothing out.
"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, partial, reduce
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from flint import acb_mat, ctx

from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.budget import OutOfSteps, at_a_flat_rate
from mdlsym.catalogue.batches import Batch
from mdlsym.catalogue.values import Undefined, Unknown, ball, entries
from mdlsym.formula.build import ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import SCOPED, Node, contains, free_names
from mdlsym.numeric.context import Point
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler import Reach, Sampler

if TYPE_CHECKING:
    from mdlsym.algebra.matrices.forms import Form

_POINTS, _POINTS_WITH_ARRAYS, _MOST_MISSES, _ROUNDING = 20, 8, 4, 1e-7
_STEPS, _LARGEST = 60_000, Fraction(10**300)
_COSTLY = SCOPED - {"sum", "product", "array", "cases"}


class SpotChecks:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._values: dict[Node, list[Batch]] = {}
        self._numbers: dict[Node, Batch] = {}

    def refute(self, value: Ratio) -> bool:
        """Tell whether a real ratio is clearly negative somewhere."""
        with np.errstate(all="ignore"):
            (top, above), (bottom, below) = map(self._sum, (value.numerator, value.denominator))
            return bool(((top * bottom.conj()).real < -_ROUNDING * above * below).any())

    def refute_matrix(self, form: Form) -> bool:
        """Tell whether a square form clearly has a negative eigenvalue somewhere."""
        with np.errstate(all="ignore"):
            weights = [
                self._sum(c.numerator)[0] / self._sum(c.denominator)[0] for c in form.terms.values()
            ]
            for k, eye in enumerate(self._of(make("identity", form.rows))):
                factors = [[eye, *(self._of(x.node)[k] for x in word)] for word in form.terms]
                if not all(np.isfinite(x).all() for row in factors for x in row):
                    continue
                terms = [
                    reduce(np.dot, row) * c[k] for row, c in zip(factors, weights, strict=True)
                ]
                total, size = reduce(np.add, terms), max(np.abs(term).max() for term in terms)
                is_finite = np.isfinite(total).all()
                if is_finite and np.linalg.eigvalsh(total + total.conj().T)[0] < -_ROUNDING * size:
                    return True
        return False

    def _sum(self, polynomial: Ratio) -> tuple[Batch, Batch]:
        """Return a polynomial's values, and the sums of the sizes of its terms."""
        total = size = np.zeros(len(self._points))
        for powers, coefficient in polynomial.terms():
            term = np.float64(max(-_LARGEST, min(coefficient, _LARGEST)))
            for atom, exponent in powers:
                if atom.node not in self._numbers:
                    self._numbers[atom.node] = np.array([x[0, 0] for x in self._of(atom.node)])
                term = term * self._numbers[atom.node] ** exponent
            total, size = total + term, size + np.abs(term)
        return total, size

    @cached_property
    def _points(self) -> list[Point]:
        draw = partial(_drawn, tuple(self.scope.variables.values()), self.scope.constraints)
        return at_a_flat_rate(2000, draw, most=_STEPS)

    def _of(self, node: Node) -> list[Batch]:
        if node not in self._values:
            values = self._values[node] = [np.full((1, 1), np.nan)] * len(self._points)
            names = free_names(node)
            if contains(node, *_COSTLY) or not all(names <= p.keys() for p in self._points):
                return values
            with suppress(Unknown), ctx.workprec(96):
                formula = compile_tree(node, self.scope)
                for k, point in enumerate(self._points):
                    with suppress(Unknown, Undefined):
                        value = ball(formula(point))
                        rows = value.nrows() if isinstance(value, acb_mat) else 1
                        if all(z.rad() < 1e-12 * (abs(z.mid()) + 1e-9) for z in entries(value)):
                            values[k] = np.reshape(list(map(complex, entries(value))), (rows, -1))
        return self._values[node]


@lru_cache(maxsize=256)
def _drawn(variables: tuple[Variable, ...], constraints: tuple[Node, ...]) -> list[Point]:
    scope = Scope({variable.symbol.name: variable for variable in variables}, constraints)
    wanted = _POINTS_WITH_ARRAYS if any(v.symbol.shape for v in variables) else _POINTS
    points: list[Point] = []
    with suppress(Unknown, OutOfSteps):
        sampler = Sampler(scope, ZERO, Reach(decades=2, size=4, count=6), Random(0))
        for tries in range(2 * wanted):
            if len(points) < wanted and tries - len(points) < _MOST_MISSES + len(points):
                points += [point for point in [sampler.draw(1)] if point is not None]
    return points
