"""Solve a system of real equations, which may be redundant and have many solutions.

A damped least-squares iteration in floating point comes near the set of solutions. Most unknowns
are then fixed at short numbers, and Newton's method finds the others to about 900 bits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

from mdlsym.budget import spend
from mdlsym.catalogue.values import Undefined, Unknown

System = Callable[[list[arb]], list[arb]]
Floats = NDArray[np.float64]

_TINY, _SMALL = arb(2) ** -900, arb(2) ** -380


@dataclass(frozen=True)
class Root:
    """Balls around a solution. It ``is_regular`` if no equation was left out as redundant."""

    unknowns: list[arb]
    is_regular: bool


def find_root(system: System, count: int) -> Root | None:
    """Look for a solution in ``count`` unknowns, starting from zero."""
    try:
        with ctx.workprec(160), np.errstate(all="ignore"):
            near = _approach(system, count)
        return _refine(system, *near) if near else None
    except (Unknown, Undefined, ZeroDivisionError, np.linalg.LinAlgError):
        return None


def _approach(system: System, count: int) -> tuple[Floats, Floats] | None:
    """Return a point near a solution and the Jacobian there. A linear system needs no approach."""
    x, step = np.zeros(count), arb(2) ** -60
    scale = max(value.abs_upper() for value in system([arb(0)] * count)).max(arb(2) ** -40)

    def floats(values: list[arb]) -> Floats:
        spend(20 + 2 * len(values))
        result = np.array([float(value / scale) for value in values])
        if not np.isfinite(result).all():
            raise Unknown("an equation is out of range")
        return result

    def misfit(y: Floats) -> float:
        try:
            return float(np.linalg.norm(floats(system([*map(arb, y)]))))
        except (Unknown, Undefined):
            return np.inf

    for iteration in range(30):
        here = [*map(arb, x)]
        values = system(here)
        jacobian = np.array(
            [floats(_slopes(system, here, values, k, step)) for k in range(count)]
        ).T
        residual = floats(values)
        move = np.linalg.lstsq(jacobian, -residual, rcond=1e-10)[0]
        size = float(np.linalg.norm(residual))
        if np.linalg.norm(move) < 1e-7 or (iteration == 0 and misfit(x + move) < 1e-12 * size):
            is_consistent = np.linalg.norm(residual + jacobian @ move) <= max(size / 100, 1e-12)
            return (x, jacobian) if is_consistent else None
        better = (x + move / 2**k for k in range(7) if misfit(x + move / 2**k) < 0.98 * size)
        if (found := next(better, None)) is None:
            return None
        x = found
    return None


def _slopes(system: System, here: list[arb], values: list[arb], k: int, step: arb) -> list[arb]:
    beside = system([*here[:k], here[k] + step, *here[k + 1 :]])
    return [((new - old) / step).mid() for new, old in zip(beside, values, strict=True)]


def _pivots(jacobian: Floats) -> tuple[list[int], list[int]]:
    """Choose independent equations, and as many unknowns, by elimination with full pivoting."""
    rest, rows, columns = jacobian.copy(), [], []
    while np.abs(rest).max() > 1e-5 * np.abs(jacobian).max():
        i, j = map(int, np.unravel_index(np.abs(rest).argmax(), rest.shape))
        rest -= np.outer(rest[:, j], rest[i] / rest[i, j])
        rows.append(i)
        columns.append(j)
    return rows, columns


def _refine(system: System, start: Floats, jacobian: Floats) -> Root | None:
    """Enclose a solution by Kantorovich's bound: it lies within twice the last step.

    That holds unless the second derivatives are some 2^380 times as large as the first.
    """
    rows, columns = _pivots(jacobian)
    x = [arb(v if k in columns else round(v * 256) / 256) for k, v in enumerate(start)]
    inverse = None
    for _ in range(12 * bool(rows)):
        values = system(x)
        residual = arb_mat([[values[i]] for i in rows])
        if inverse is not None:
            steps = (inverse * residual).entries()
            error = max(step.abs_upper() for step in steps)
            if error < _TINY or (error < _SMALL and all(step.contains(0) for step in steps)):
                for k in columns:
                    x[k] += arb(0, 2 * error + _TINY**1.2)
                values = system(x)
                if not all(value.contains(0) and value.is_finite() for value in values):
                    return None
                return Root(x, sum(not value.is_zero() for value in values) <= len(rows))
        slopes = [_slopes(system, x, values, k, arb(2) ** -240) for k in columns]
        inverse = arb_mat([[slope[i] for slope in slopes] for i in rows]).inv().mid()
        for k, step in zip(columns, (inverse * residual).entries(), strict=True):
            x[k] = (x[k] - step).mid()
    return None
