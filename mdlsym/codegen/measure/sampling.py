"""Draw points that cover a declared domain, crowding where formulas break.

Each variable in turn is drawn at a random magnitude or beside a critical value: a domain bound,
another variable, a zero of a sum, or a value that puts a function's argument somewhere notable.
Only exact operations are used, so every machine draws the same points.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ldexp, pi
from random import Random
from typing import TypeVar

import numpy as np

from mdlsym.codegen.ir.expr import (
    COMPARISONS,
    ONE,
    ZERO,
    Expr,
    apply,
    base_and_degree,
    node,
    substitute,
    variable,
    walk,
)
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.measure.model import Array, Model, Points, magnitude
from mdlsym.codegen.rewrites.algebra import flatten
from mdlsym.errors import InputError

T = TypeVar("T")
_TARGET = variable("target value")
_CORNER = 3
"""The spread of the points that lie on several edges of the domain at once."""
_SPREADS = (2, 4, 4, 8, 16, 50, 200, 996, 996) * 2 + (_CORNER,)
_SIMPLE = (0.0, 1.0, 1.0, 1.0, 2.0, 0.5, 3.0)
_INVERSES = {"exp": "log", "log": "exp", "expm1": "log1p", "log1p": "expm1"}
_TRIES = 10


@dataclass(frozen=True)
class Domain:
    """Variables, and the conditions that they meet."""

    variables: tuple[Expr, ...]
    conditions: tuple[Expr, ...]


def sampled_terms(loop: Expr) -> int:
    """Return the most terms that a sum or product gets at a sample point."""
    length = flatten(loop.args[1] - loop.args[0])
    if length.op == "number":
        return int(length.value) + 1
    return 20 if any(part.op in ("sum", "product") for part in walk(loop.value.body)) else 400


def solve(expr: Expr, unknown: Expr, value: Expr) -> Expr | None:
    """Find one solution of ``expr = value``, where the unknown occurs once or linearly."""
    if expr is unknown:
        return value
    holding = [arg for arg in expr.args if unknown.value in arg.names]
    if len(holding) > 1:
        if not _is_linear(expr, unknown):
            return None
        offset = substitute(expr, {unknown: ZERO})
        return (value - offset) / (substitute(expr, {unknown: ONE}) - offset)
    (inner,) = holding
    base, degree = base_and_degree(expr)
    if expr.op in ("add", "mul"):
        rest = substitute(expr, {inner: ZERO if expr.op == "add" else ONE})
        return solve(inner, unknown, value - rest if expr.op == "add" else value / rest)
    if base is inner:
        return solve(
            inner, unknown, (value if degree == -1 else node("abs", value)) ** (1 / degree)
        )
    if expr.op in _INVERSES:
        return solve(inner, unknown, apply(_INVERSES[expr.op], value))
    return solve(inner, unknown, value) if expr.op == "abs" else None


def _is_linear(expr: Expr, unknown: Expr) -> bool:
    holding = [arg for arg in expr.args if unknown.value in arg.names]
    fits = expr.op == "add" or (expr.op == "mul" and len(holding) == 1)
    return expr is unknown or (fits and all(_is_linear(arg, unknown) for arg in holding))


def _critical_values(roots: Sequence[Expr]) -> Iterator[tuple[Expr, str]]:
    """Yield quantities, each with the kind of value that is worth giving it."""
    for expr in walk(*roots):
        if expr.op in COMPARISONS:
            yield expr.args[0] - expr.args[1], "edge"
        elif expr.op == "add":
            yield expr, "zero"
        elif expr.op in ("sum", "product"):
            yield expr.args[1] - expr.args[0], "count"
        elif expr.op in ("sin", "cos", "tan"):
            yield expr.args[0], "angle"
        elif expr.op == "pow" and expr.args[1].names:
            yield expr.args[0], "one"
            yield expr.args[1] * apply("log", expr.args[0]), "exponent"
        elif expr.op == "gamma":
            yield expr.args[0], "gamma"
        elif expr.op in ("exp", "sinh", "cosh", "erfc", "ive", "kve"):
            yield expr.args[-1], "exponent"
        elif expr.args and expr.op not in (
            "mul",
            "pow",
            "where",
            "and",
            "or",
            "not",
            "within",
            "shared",
        ):
            yield expr.args[-1], "one"


class HardPoints:
    """A repeatable source of points."""

    def __init__(self, domain: Domain, seed: int = 0) -> None:
        self.domain = domain
        self.random = Random(seed).random  # the one method whose stream Python guarantees

    def draw(self, expr: Expr, count: int) -> Points:
        """Draw about this many points of the domain, aimed at the weak spots of an expression."""
        variables = self.domain.variables
        limits = [
            node("lt", part.args[1] - part.args[0], sampled_terms(part))
            for part in walk(expr)
            if part.op in ("sum", "product") and part.args[0].names | part.args[1].names
        ]
        conditions = [*self.domain.conditions, *limits]
        critical_values = [*dict.fromkeys(_critical_values([expr, *self.domain.conditions]))]
        batches: list[Points] = []
        while variables and sum(len(b[variables[0]]) for b in batches) < count * 0.8:
            if len(batches) == 12:
                break
            order = sorted(variables, key=lambda _: self.random()) if batches else variables
            batches.append(self._batch(order, conditions, critical_values, count // 3 + 1))
        points = {v: np.concatenate([batch[v] for batch in batches]) for v in variables}
        if any(not len(column) for column in points.values()):
            raise InputError(
                "found no point that meets all the declarations; numbers were tried up to 1e300, "
                "and integers up to 2^53"
            )
        return points

    def _batch(
        self,
        order: Sequence[Expr],
        conditions: Sequence[Expr],
        critical_values: Sequence[tuple[Expr, str]],
        count: int,
    ) -> Points:
        points: dict[Expr, Array] = {}
        spreads = np.array([self._pick(_SPREADS) for _ in range(count)])
        has_gamma = any(kind == "gamma" for _, kind in critical_values)
        for unknown in order:
            known = {unknown.value, *(other.value for other in points)}
            due = [c for c in conditions if unknown.value in c.names and c.names <= known]
            aims = [
                (solution, kind)
                for quantity, kind in critical_values
                if unknown.value in quantity.names and quantity.names <= known
                if (solution := solve(quantity, unknown, _TARGET)) is not None
            ]
            aims += [(other, "zero") for other in points if unknown.is_complex >= other.is_complex]
            if has_gamma and len(points) == 2:  # where a density with large parameters peaks
                a, b = points
                peaks = (a * b, a / b, b / a, a / (a + b), b / (a + b))
                aims += [(peak, "zero") for peak in peaks if not peak.is_complex]
            values, missing = np.zeros(len(spreads), complex), np.arange(len(spreads))
            for _ in range(_TRIES):
                rest = {other: column[missing] for other, column in points.items()}
                trial = self._values(unknown, aims, rest, spreads[missing])
                size = magnitude(trial)
                top = 2.0**53 if unknown.field == "integer" else 1e300
                good = (size <= top) & ((size >= 1e-300) | (size == 0))
                model = Model(rest | {unknown: trial}, len(missing))
                for condition in due:
                    good &= model.wide(condition)
                values[missing[good]], missing = trial[good], missing[~good]
                if not len(missing):
                    break
            points[unknown] = values if unknown.is_complex else values.real + 0.0
            points = {name: np.delete(column, missing) for name, column in points.items()}
            spreads = np.delete(spreads, missing)
        return points

    def _values(
        self, unknown: Expr, aims: Sequence[tuple[Expr, str]], rest: Points, spreads: Array
    ) -> Array:
        count = len(spreads)
        chosen = np.array([int(self.random() * 1.8 * len(aims)) for _ in range(count)])
        corners = [place for place, (_, kind) in enumerate(aims) if kind == "edge"]
        for row in np.flatnonzero(spreads == _CORNER) if corners else ():
            chosen[row] = self._pick([*corners, *corners, len(aims)])
        values, free = np.zeros(count, complex), chosen >= len(aims)
        values[free] = [self._free(unknown, spread) for spread in spreads[free].tolist()]
        edges = [s for s, kind in aims if kind == "edge"]
        with np.errstate(all="ignore"):
            for place, (solution, kind) in enumerate(aims):
                (rows,) = np.nonzero(chosen == place)
                if not len(rows):
                    continue
                targets = np.array([self._target(kind) for _ in rows], float)
                inner = {name: column[rows] for name, column in rest.items()}
                model = Model({**inner, _TARGET: targets}, len(rows))
                found = model(lower(solution)).tolist()
                across = (
                    model(lower(edges[int(self.random() * len(edges))])) if kind == "edge" else ()
                )
                for k, row in enumerate(rows):
                    if spreads[row] == _CORNER and self.random() < 0.8:
                        values[row] = found[k]
                    elif len(across) and across[k] != found[k] and self.random() < 0.5:
                        values[row] = found[k] + (across[k].item() - found[k]) * self.random()
                    else:
                        values[row] = self._beside(found[k], unknown, spreads[row].item())
            if unknown.is_complex:
                return values
            return np.rint(values.real) if unknown.field == "integer" else values.real

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def _signed(self, lowest: float, highest: float) -> float:
        """Draw a number whose binary exponent is uniform between two others."""
        exponent = int((lowest + (highest - lowest) * self.random()) // 1)
        return ldexp(1 + self.random(), exponent) * self._pick((1, -1))

    def _free(self, unknown: Expr, spread: float) -> complex:
        if len(self.domain.variables) > 1 and self.random() < 0.4:
            spread = 3
        if unknown.field == "integer":
            return self._signed(-1, min(spread + 1, 53))
        if self.random() < 0.12:
            return self._beside(self._pick(_SIMPLE) * self._pick((1, 1, -1)), unknown, spread)
        real = self._signed(-spread, spread)
        if unknown.is_complex and self.random() < 0.12:  # branch cuts lie on the axes
            return real * self._pick((1, 1j))
        return complex(real, self._imaginary(real)) if unknown.is_complex else real

    def _imaginary(self, real: float) -> float:
        return real * self._signed(-(spread := self._pick((1, 2, 3, 30))), spread)

    def _beside(self, centre: complex, unknown: Expr, spread: float) -> complex:
        chance = self.random()
        if chance < 0.12:
            return centre
        if unknown.field == "integer":
            return centre + self._signed(-1, self._pick((1, 4, min(spread, 50))))
        if chance < 0.3 or not centre:
            step = self._signed(-spread, min(spread, 3))
        else:
            step = max(abs(centre.real), abs(centre.imag)) * self._signed(
                -self._pick((6, 20, 53)), 0
            )
        if unknown.is_complex:
            return centre + complex(step, self._imaginary(step))
        return centre + step if chance < 0.93 else step - centre

    def _target(self, kind: str) -> float:
        match kind:
            case "angle":
                return self._pick((0, 0, 1, -1, 2, 3, 4, 6)) * pi / 2 or self._signed(-30, 3)
            case "one":
                return self._pick((1, 1, -1, 2, 0)) if self.random() < 0.6 else self._signed(-8, 6)
            case "exponent" if self.random() < 0.25:
                return (700 + 50 * self.random()) * self._pick((1, -1))
            case "exponent":
                return self._signed(self._pick((-30, -2, 2)), 10)
            case "gamma":
                return abs(self._signed(self._pick((-8, 3, 6)), 15))
            case "count":
                return abs(self._signed(-1, 6)) // 1
        return 0.0
