"""Find the optimum of a function of a few real or complex entries."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from mdlsym.numeric.forward.values import NoValue, Unevaluable, Value, directions, is_plain, settled

Height = Callable[[Value], float]

_MOST_UNKNOWNS, _NEWTON_STEPS = 8, 12
_STEP, _REACH = 2e-4, 20
_PROBES = (-30, -3, 3, 30)


def located(cost: Callable[[Value], Value], start: Value, *, sign: int, least: float) -> Value:
    """Return where the cost, times this sign, is lowest among the points above ``least``."""
    if np.size(start) * (1 + np.iscomplexobj(start)) > _MOST_UNKNOWNS:
        raise Unevaluable("this optimum has too many unknowns")
    units = directions(start)

    def point(offsets: Value) -> Value:
        return settled(start + np.tensordot(offsets, units, 1))

    def height(offsets: Value) -> float:
        if not is_plain(value := cost(point(offsets))):
            raise Unevaluable("only a number has an optimum")
        is_real = abs(value.imag) <= 1e-9 * abs(value)
        return float(sign * value.real) if is_real and np.isfinite(value) else np.inf

    offsets = _by_newton(height, len(units))
    offsets = _by_thirds(height) if offsets is None else offsets
    probes = (size * unit for size in _PROBES for unit in np.eye(len(units)))
    allowed = (probe for probe in probes if np.all(np.real(point(probe)) > least))
    if any(height(probe) < height(offsets) - 1e-9 for probe in allowed):
        raise NoValue("an optimum is only local")
    found = point(offsets)
    return np.float64(0) if np.abs(found).max() < 1e-8 else found


def _by_newton(height: Height, count: int) -> Value:
    point, units = np.zeros(count), _STEP * np.eye(count)
    for _ in range(_NEWTON_STEPS):
        here, ups = height(point), [height(point + unit) for unit in units]
        downs = [height(point - unit) for unit in units]
        curvature = np.diag(np.add(ups, downs) - 2 * here)
        for j, k in combinations(range(count), 2):
            mixed = height(point + units[j] + units[k]) - ups[j] - ups[k] + here
            curvature[j, k] = curvature[k, j] = mixed
        if not np.isfinite(curvature).all() or np.linalg.eigvalsh(curvature).min() <= 1e-14:
            break
        step = np.linalg.solve(curvature, np.subtract(ups, downs) / 2) * _STEP
        if np.abs(step).max() < 1e-7:
            if count > 1 or curvature[0, 0] < 1e3 * _STEP**2:  # so it is no kink
                return point - step
            break
        while not height(point - step) <= here + 1e-12 and abs(step).max() > 1e-9:
            step /= 2
        point = point - step
    if count > 1:
        raise NoValue("no optimum was found")
    return None


def _by_thirds(height: Height) -> Value:
    """Find a minimum that may lie at a kink, by cutting thirds off an interval."""
    low, high = np.array([-_REACH]), np.array([_REACH])
    while high - low > 1e-9:
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, right) if height(left) < height(right) else (left, high)
    if not abs(low) < 0.99 * _REACH or not np.isfinite(height(low - _STEP) + height(low + _STEP)):
        raise NoValue("no optimum was found")
    return low
