"""Spare the prover the goals that floating point shows to be false at a declared point.

This only saves time: no proof rests on it. What it cannot evaluate is NaN, and rules nothing out.
"""

from __future__ import annotations

import operator
from contextlib import suppress
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.catalogue import FUNCTIONS, OPERATORS
from mdlsym.catalogue.batches import Batch, adjoint, whole
from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.formula.build import sizes
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names

if TYPE_CHECKING:
    from mdlsym.algebra.matrices.forms import Form

_DRAWN, _KEPT, _LARGEST, _ROUNDING = 300, 24, 12, 1e-7
_CONSTANTS = {"pi": np.pi, "e": np.e, "i": 1j, "euler": np.euler_gamma}
_NOTHING = np.full((1, 1, 1), np.nan)


def _times(a: Batch, b: Batch) -> Batch:
    return a * b if (1, 1) in (a.shape[1:], b.shape[1:]) else a @ b


class SpotChecks:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.rng = scope, np.random.default_rng(0)
        self.values: dict[Node, Batch] = {}

    def refute(self, value: Ratio) -> bool:
        """Tell whether a real ratio is clearly negative somewhere."""
        with np.errstate(all="ignore"):
            if not self._has_points:
                return False
            (top, above), (bottom, below) = map(self._sum, (value.numerator, value.denominator))
            return bool(((top * bottom.conj()).real < -_ROUNDING * above * below).any())

    def refute_matrix(self, form: Form) -> bool:
        """Tell whether a square form clearly has a negative eigenvalue somewhere."""
        with np.errstate(all="ignore"), suppress(Unknown, ValueError):
            if not self._has_points:
                return False
            eye = self._of(Node("identity", (form.rows,)))
            if any(self._of(letter.node) is _NOTHING for letter in form.letters):
                return False
            terms = [
                reduce(_times, (self._of(letter.node) for letter in word), eye)
                * (self._sum(c.numerator)[0] / self._sum(c.denominator)[0])
                for word, c in form.terms.items()
            ]
            total, size = reduce(np.add, terms), max(np.abs(term).max() for term in terms)
            return bool(np.linalg.eigvalsh(total + adjoint(total)).min() < -_ROUNDING * size)
        return False

    def _sum(self, polynomial: Ratio) -> tuple[Batch, Batch]:
        """Return a polynomial's values, and the sums of the sizes of its terms."""
        total = size = np.zeros((1, 1, 1))
        for powers, coefficient in polynomial.terms():
            term = np.float64(max(-1e300, min(coefficient, 1e300)))
            for atom, exponent in powers:
                term = term * self._of(atom.node) ** exponent
            total, size = total + term, size + np.abs(term)
        return total, size

    @cached_property
    def _has_points(self) -> bool:
        """Draw points and keep those that meet the constraints. They share their sizes."""
        variables = list(self.scope.variables.values())
        stages = [variables]
        if any(v.symbol.shape for v in variables):
            stages.insert(0, [v for v in variables if v.field == "integer" and not v.symbol.shape])
        for stage in stages:
            try:
                drawn = {v.symbol: self._draw(v) for v in stage if v.symbol not in self.values}
            except Unknown:
                return False
            fixed = dict(self.values)
            self.values |= drawn
            is_met = np.ones(_DRAWN, bool)
            for bound in self.scope.constraints:
                if stage is variables or free_names(bound) <= {x.name for x in drawn}:
                    is_met &= self._holds(bound)
            if not is_met.any():
                return False
            kept = np.flatnonzero(is_met)[: _KEPT if stage is variables else 1]
            self.values = fixed | {symbol: draws[kept] for symbol, draws in drawn.items()}
        return True

    def _draw(self, variable: Variable) -> Batch:
        rows, columns = (whole(np.nan_to_num(self._of(n))) for n in sizes(variable.symbol))
        if not 0 < min(rows, columns) <= max(rows, columns) <= _LARGEST:
            raise Unknown("the matrix is too large")
        shape, has = (_DRAWN, rows, columns), variable.properties
        if variable.field == "integer":
            return 1.0 * self.rng.choice([2, 2, 3, 3, 3, 4, 5, 8, -1], shape)
        x = self.rng.normal(size=shape) * np.exp(self.rng.normal(size=(_DRAWN, 1, 1)))
        x = np.where(self.rng.random((_DRAWN, 1, 1)) < 0.6, np.abs(x), x)
        x = x * np.exp(7j * self.rng.random(shape)) if variable.field == "complex" else x
        x = x * np.eye(rows) if "diagonal" in has else x
        if "positive semidefinite" in has:
            x = x @ adjoint(x) + np.abs(x).mean(axis=(1, 2), keepdims=True) ** 2 * np.eye(rows) / 9
        elif has & {"hermitian", "symmetric"}:
            x = x + (adjoint(x) if "hermitian" in has else x.mT)
        if "unitary" in has:
            left, _, right = np.linalg.svd(x)
            x = left @ right
        if {"hermitian", "symmetric"} <= has:
            x = x.real
        return np.asarray(x)

    def _holds(self, relation: Node) -> Batch:
        if relation.op in ("and", "or"):
            join = np.logical_and if relation.op == "and" else np.logical_or
            return np.asarray(reduce(join, map(self._holds, relation.args)))
        gap = self._of(relation.args[0]) - self._of(relation.args[1])
        if relation.op in ("succ", "succeq") and np.isfinite(gap).all():
            return np.asarray(np.linalg.eigvalsh(gap)[:, 0] > 0)
        if relation.op == "eq":
            return np.asarray((gap == 0).all(axis=(1, 2)))
        if relation.op not in ("ne", "lt", "le", "gt", "ge"):
            return np.zeros(1, bool)
        is_met = getattr(operator, relation.op)(gap if relation.op == "ne" else gap.real, 0)
        return np.asarray((is_met & np.isfinite(gap)).all(axis=(1, 2)))

    def _of(self, node: Node) -> Batch:
        if node not in self.values:
            self.values[node] = _NOTHING
            # SciPy raises TypeError for the complex arguments that it does not take.
            with suppress(Unknown, Undefined, TypeError, ValueError, OverflowError):
                self.values[node] = self._value(node)
        return self.values[node]

    def _value(self, node: Node) -> Batch:
        if not node.args:
            if node.op == "number":
                return np.full((1, 1, 1), float(node.fraction))
            is_known = node.op == "constant" and node.name in _CONSTANTS
            return np.full((1, 1, 1), _CONSTANTS[node.name]) if is_known else _NOTHING
        args = list(map(self._of, node.args))
        if any(arg is _NOTHING for arg in args):
            return _NOTHING
        match node.op:
            case "add" | "mul" | "div":
                return reduce({"add": np.add, "mul": _times, "div": np.divide}[node.op], args)
            case "identity":
                return np.eye(whole(args[0]))[None]
            case "zeros" | "ones":
                return np.full((1, *map(whole, args)), float(node.op == "ones"))
            case "pow" if not node.shape:
                return np.asarray(np.emath.power(*args))
            case "pow" if node.args[1].op == "number" and node.args[1].fraction % 1 == 0:
                return np.linalg.matrix_power(args[0], whole(args[1]))
            case op if op in FUNCTIONS and not node.args[0].shape:
                return np.asarray(FUNCTIONS[op].batch(*map(np.real_if_close, args)))
            case op if op in OPERATORS and np.isfinite(args[0]).all():
                return OPERATORS[op].batch(*args, *([node.value] if node.value else []))
        return _NOTHING
