"""Integrate a polynomial times Gaussian factors over a real vector, by Gauss–Hermite rules."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from mdlsym.numeric.forward.values import Unevaluable, Value, gap, is_scalar, solid

Function = Callable[[Value], Value]

_MOST_DIMENSIONS, _STENCIL = 5, 0.2


def integral(body: Function, factors: Sequence[Function], size: int, depth: int) -> Value:
    """``factors`` are those of the body. All that have a quadratic logarithm form the weight."""
    if size > _MOST_DIMENSIONS or depth > 1:
        raise Unevaluable("this integral has too many dimensions")
    fits = (_quadratic(factor, size, depth) for factor in factors)
    form = sum((fit for fit in fits if fit is not None), np.zeros((size + 1, size + 1)))
    precision = -2 * form[1:, 1:]
    if np.linalg.eigvalsh(precision).min() < 1e-8:
        raise Unevaluable("this integral has no Gaussian weight")
    centre = np.linalg.solve(precision, 2 * form[0, 1:])
    axes = np.linalg.cholesky(np.linalg.inv(precision))

    def by_rule(order: int) -> Value:
        points, weights = hermite_grid(order, size)
        weights = weights * np.exp((points**2).sum(1) / 2)  # the body holds its Gaussian factor
        terms = solid(body(_stacked(centre + points @ axes.T, depth)), size)
        return (terms * weights.reshape(-1, *(1,) * (3 + depth))).sum(0) * np.linalg.det(axes)

    coarse, fine = by_rule(3), by_rule(4)
    if gap(coarse + 1, fine + 1) > 1e-8:
        raise Unevaluable("this integral is no Gaussian moment")
    return fine


def _stacked(points: Value, depth: int) -> Value:
    return points.reshape(len(points), *(1,) * (1 + depth), -1, 1)


@cache
def hermite_grid(order: int, size: int) -> tuple[Value, Value]:
    """Return the nodes and weights of the product rule for the weight exp(-|x|^2 / 2)."""
    nodes, weights = hermegauss(order)
    picks = np.array(list(product(range(order), repeat=size)))
    return nodes[picks], weights[picks].prod(1)


def _quadratic(factor: Function, size: int, depth: int) -> Value | None:
    """Return the form Q with log factor(x) = [1, x] Q [1, x], if there is one."""
    count = (size + 1) ** 2 + 2
    points = _STENCIL * np.random.default_rng(size).standard_normal((count, size))
    heights = factor(_stacked(points, depth))
    if not is_scalar(heights) or np.size(heights) != count or np.iscomplexobj(heights):
        return None
    logs, lifted = np.log(np.ravel(heights)), np.hstack([np.ones((count, 1)), points])
    if not np.isfinite(logs).all():
        return None
    design = (lifted[:, :, None] * lifted[:, None, :]).reshape(count, -1)
    form = np.linalg.lstsq(design, logs, rcond=1e-10)[0]
    is_exact = np.abs(design @ form - logs).max() < 1e-9
    return form.reshape(size + 1, -1) if is_exact else None
