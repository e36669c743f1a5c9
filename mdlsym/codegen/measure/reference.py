"""True values and condition numbers at sample points, and errors measured against them."""

from collections.abc import Sequence
from functools import cached_property
from math import frexp, inf, nan
from typing import Any

import numpy as np
from flint import arb, ctx

from mdlsym.codegen.ir.expr import LOGIC, Expr, walk
from mdlsym.codegen.library import NUMPY, Library
from mdlsym.codegen.measure.accuracy import EPSILON, TARGET
from mdlsym.codegen.measure.exact import NAN, PRECISIONS, Ball, Exact, ball, is_sharp, nearest
from mdlsym.codegen.measure.model import Array, Model, Points, magnitude, scale

FINE = TARGET / 16
"""An error this small needs no look at the condition number."""
_NO_SHIFT = np.zeros(1)
_RESIDUE, _VANISHING, _SMALLEST, _LARGEST = (arb(2) ** k for k in (-20_000, -1100, -1022, 1024))


class Point:
    """One point, with the true value of each part of a formula there.

    At a removable singularity these are limits, and ``beside`` is a point just next to it.
    """

    def __init__(self, coordinates: dict[Expr, Any]) -> None:
        self.coordinates = coordinates
        self.values: dict[Expr, Ball] = {}
        self.precision = PRECISIONS[0]
        self.beside: dict[Expr, Ball] | None = None
        self.sensitivity: float | None = None

    def balls(self) -> dict[Expr, Ball]:
        return {name: ball(value) for name, value in self.coordinates.items()}

    def extremity(self) -> int:
        """Tell how many binary orders of magnitude the coordinates are from 1, in all."""
        return sum(abs(frexp(abs(v.real) + abs(v.imag))[1]) for v in self.coordinates.values())


def _evaluate(places: Sequence[dict[Expr, Ball]]) -> Exact:
    return Exact({name: [place[name] for place in places] for name in places[0]}, len(places))


def true_values(formula: Expr, points: Points) -> list[Point]:
    """Evaluate a formula and its parts, leaving out the points where it has no value."""
    rows = zip(*(column.tolist() for column in points.values()), strict=True) if points else [()]
    drawn = [Point(dict(zip(points, row, strict=True))) for row in dict.fromkeys(rows)]
    pending = drawn
    parts = [part for part in walk(formula) if part.op not in LOGIC]
    for precision in PRECISIONS:
        if not pending:
            break
        with ctx.workprec(precision):
            exact = _evaluate([point.balls() for point in pending])
            columns = zip(*map(exact, parts), strict=True)
            for point, values in zip(pending, columns, strict=True):
                point.values, point.precision = dict(zip(parts, values, strict=True)), precision
        pending = [
            point
            for point in pending
            if not _is_known(point.values[formula])
            and (precision < 8 * point.extremity() + 600 or point.values[formula].is_finite())
        ]
    for point in drawn:
        if not point.values[formula].is_finite() and point.extremity() < 16 * len(points):
            _take_limit(point, formula)
    return [point for point in drawn if _is_known(point.values[formula])]


def _is_known(value: Ball) -> bool:
    return is_sharp(value) or bool(abs(value) < _VANISHING)


def _take_limit(point: Point, formula: Expr) -> None:
    """Approach a singular point from several sides, and keep the values on which they agree."""
    with ctx.workprec(PRECISIONS[2]):
        places = [
            {
                name: value + arb(2) ** -bits * sign * arb(2 + place * bits // 100).sqrt()
                for place, (name, value) in enumerate(point.balls().items())
            }
            for bits in (100, 300)
            for sign in (1, -1)
        ]
        if _evaluate([point.balls()])(formula)[0].is_finite():
            return  # it only lacked precision
        exact = _evaluate(places)
        sides = [k for k in (0, 1) if exact(formula)[k].is_finite()]
        if not sides:
            return
        for part in point.values:
            far, near = (exact(part)[k] for k in (sides[0], sides[-1] + 2))
            if not point.values[part].is_finite():
                if abs(far - near) <= abs(near) * 2.0**-60:
                    point.values[part] = near
                elif abs(near) < abs(far) * 2.0**-30 < 1:
                    point.values[part] = type(near)(0)
    point.beside, point.precision = places[sides[0]], PRECISIONS[2]


def _as_wide(value: Ball) -> tuple[float | complex, float]:
    if not is_sharp(value, 56):
        return (0.0, -1e306) if abs(value) < _VANISHING else (nan, 0.0)
    if value.is_zero():
        return 0.0, -1e306
    rounded = nearest(value)
    if 1e-300 < abs(rounded.real) + abs(rounded.imag) < 1e300:
        return rounded, 0.0
    mantissa, exponent = abs(value).mid().man_exp()
    k = int(exponent) + int(mantissa).bit_length()
    if abs(k) > 2**60:
        return nearest(value / abs(value)), 1e300 if k > 0 else -1e300
    return nearest(value * arb(2) ** -k), float(k)


class Reference:
    """A formula's true values at a set of points."""

    def __init__(self, formula: Expr, points: Sequence[Point], library: Library = NUMPY) -> None:
        self.formula, self.points = formula, list(points)
        columns = {
            name: np.array([point.coordinates[name] for point in points])
            for name in (points[0].coordinates if points else ())
        }
        self.model = Model(columns, len(points), library)
        self._truths: dict[Expr, tuple[Array, Array]] = {}

    def truth(self, part: Expr) -> tuple[Array, Array]:
        """Return mantissas and exponents of a part; NaN where it is not known well."""
        if part not in self._truths:
            with ctx.workprec(PRECISIONS[0]):
                m, k = zip(*(_as_wide(p.values.get(part, NAN)) for p in self.points), strict=True)
            shift = np.frexp(magnitude(np.array(m)))[1]
            self._truths[part] = scale(np.array(m), -shift), np.array(k) + shift
        return self._truths[part]

    @cached_property
    def _zeros(self) -> Array:
        """Tell where terms cancel exactly, so that a relative error has no meaning."""
        values = [(point.values[self.formula], point.beside) for point in self.points]
        return np.array(
            [
                not limit and v.contains(0) and (v.is_zero() or abs(v).upper() > _RESIDUE)
                for v, limit in values
            ]
        )

    def is_normal(self) -> Array:
        """Tell where the true value is a normal double."""
        k = self.truth(self.formula)[1]
        normal: Array = (k > -1022) & (k <= 1024)
        return normal

    def local_errors(self, form: Expr, part: Expr) -> Array:
        """Measure the relative error of a form of one part, however large or small that is."""
        m, k = self.model.wide(form)
        return self._errors(m, k.real, part, -inf)

    def errors(self, form: Expr, *, wide: bool = True) -> Array:
        """Measure the relative errors of a form, or in doubles of a lowered form."""
        with np.errstate(all="ignore"):
            return self.errors_of(*self.model.wide(form) if wide else [self.model(form)])

    def errors_of(self, m: Array, k: Array = _NO_SHIFT) -> Array:
        """Measure the errors of m * 2**k. Beyond the normal range, zero or infinity is right."""
        with np.errstate(all="ignore"):
            true_m, true_k = self.truth(self.formula)
            overflows = (true_k > 1024) & ~np.isfinite(magnitude(scale(m, k.real)))
            overflows &= ~np.isnan(m) & ((m.real * true_m.real > 0) | self.formula.is_complex)
            underflows = (true_k < -1021) & (magnitude(scale(m, k.real)) < 2.0**-1021)
            underflows |= self._zeros & np.isfinite(m)
        return np.where(overflows | underflows, 0, self._errors(m, k.real, self.formula, -1021))

    def _errors(self, m: Array, k: Array, part: Expr, floor: float) -> Array:
        true_m, true_k = self.truth(part)
        with np.errstate(all="ignore"):
            unit = np.maximum(true_k, floor)
            gap = magnitude(scale(m, k - unit) - scale(true_m, true_k - unit))
            errors = gap / np.maximum(magnitude(true_m), 0.5)
        return np.where(np.isnan(true_m), 0, np.where(np.isnan(errors), inf, errors))

    def allowed(self, errors: Array) -> Array:
        """Return the error that each point may have, given the ones that were measured."""
        (rows,) = np.nonzero(errors > FINE)
        chosen = [self.points[row] for row in rows]
        self._find_sensitivities([point for point in chosen if point.sensitivity is None])
        allowed = np.full(len(errors), TARGET)
        allowed[rows] = [max(TARGET, point.sensitivity or 0) for point in chosen]
        return np.where(allowed < 1, allowed, inf)

    def beside_a_zero(self, point: Point) -> float:
        """Find the change on moving a variable, by under 100 epsilon, to where a sum vanishes.

        A pole may hide there, between two points at which the formula has the same value.
        """
        largest, step = 0.0, 100 * arb(EPSILON)
        sums = [part for part in point.values if part.op == "add"]
        with ctx.workprec(point.precision):
            for name, value in point.balls().items() if point.beside is None else ():
                moved = _evaluate([point.balls() | {name: value * (1 + step)}])
                for part in sums if name.field == "real" else ():
                    share = point.values[part] / (point.values[part] - moved(part)[0])
                    if not part.is_complex and abs(share) < 1:
                        place = point.balls() | {name: value * (1 + step * share.mid())}
                        new = _evaluate([place])(self.formula)[0]
                        largest = max(largest, _change(point.values[self.formula], new))
        return largest if largest < 1 else inf

    def _find_sensitivities(self, points: list[Point]) -> None:
        """Find 100 x condition number x epsilon, by moving each variable that far.

        The full step both ways sees a jump close by, and a short one sees the slope of a fast
        oscillation. Integers are exact, and so add nothing.
        """
        for point in points:
            point.sensitivity = 0.0
        for precision in PRECISIONS:
            group = [p for p in points if p.precision == precision and p.beside is None]
            for name in self.model.points if group else ():
                if name.field != "integer" and name.value in self.formula.names:
                    turns = (1, -1, 2**-10, 2**-10 * 1j, -1j)[: 3 + 2 * name.is_complex]
                    changes = [self._changes(group, name, turn, precision) for turn in turns]
                    for point, *sizes in zip(group, *changes, strict=True):
                        z = point.coordinates[name]
                        sizes = sizes if z.real and z.imag else sizes[:3]  # an axis may be a cut
                        point.sensitivity = (point.sensitivity or 0) + max(sizes)

    def _changes(self, points: list[Point], name: Expr, turn: complex, bits: int) -> list[float]:
        with ctx.workprec(bits):
            places = [point.balls() for point in points]
            olds = [point.values[self.formula] for point in points]
            if not all(map(is_sharp, olds)):
                again = _evaluate(places)(self.formula)
                olds = [old if is_sharp(old) else new for old, new in zip(olds, again, strict=True)]
            for place in places:
                place[name] *= 1 + (100 - arb.pi() / 1000) * EPSILON * ball(turn)
            changes = {
                point: _change(old, new) / abs(turn)
                for point, old, new in zip(
                    points, olds, _evaluate(places)(self.formula), strict=True
                )
                if (is_sharp(new, 56) and is_sharp(old)) or bits > min(8 * point.extremity(), 2400)
            }
        if blurred := [point for point in points if point not in changes]:
            changes.update(zip(blurred, self._changes(blurred, name, turn, 4 * bits), strict=True))
        return [changes[point] for point in points]


def _change(old: Ball, new: Ball) -> float:
    """Measure a relative change, up to 1. Out of range, it must match the way back."""
    if not new.is_finite():
        return 0.0
    if abs(old) > _LARGEST or 0 < abs(old) < _SMALLEST:
        ratio = new / old
        flips = abs(old) > 1 and not ratio.real > 0
        return float(flips or abs(abs(ratio).log()) > abs(abs(old).log()) - 708 or new.is_zero())
    change = abs(new - old).lower() / max(abs(old).upper(), _SMALLEST)
    return float(f"{min(max(float(change), 0), 1):.3g}")
