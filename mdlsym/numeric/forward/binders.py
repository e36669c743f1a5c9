"""Evaluate what binds or varies a variable: sums, integrals, limits, derivatives and optima."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import gaussians, generic, optima
from mdlsym.numeric.forward.values import (
    Mismatch,
    NoValue,
    Unevaluable,
    Value,
    as_array,
    is_plain,
    is_scalar,
    product,
    settled,
    shape,
    solid,
    total,
    whole,
)
from mdlsym.theory.names import RUNNING, free, free_set, is_name

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Frame, Instance

Function = Callable[[Value], Value]

MOST_TERMS, _SERIES_TERMS = 300, 600
_NODES = (0.27, 0.52, 0.81)
_STEP = 2e-3
_FITTED, _RADIUS, _POLES = 12, 0.03, 1
_ABSCISSAE = np.linspace(-4, 4, 257)


def along(instance: Instance, node: Node, frame: Frame) -> Function:
    """Return a binder's body as a function of its variable."""
    body, variable = node.args[:2]
    return lambda x: instance.value(body, instance.moved(variable, frame, x))


def _repeated(instance: Instance, node: Node, frame: Frame) -> Value:
    term, combine = along(instance, node, frame), total if node.op == "sum" else product
    low, high = (instance.value(end, frame) for end in node.args[2:])
    if not (is_plain(low) and is_plain(high)):
        raise Unevaluable("the range of a sum varies")
    if np.isinf(high) and instance.setting.actual and node.op == "sum":
        if np.isfinite(low):
            return _series(term, whole(low), frame.depth)
        return _series(term, 0, frame.depth) + _series(lambda k: term(-k), 1, frame.depth)
    if np.isinf(low) or np.isinf(high):
        instance.opaque.add("series")
    counts = range(-2 if np.isinf(low) else whole(low), 6 if np.isinf(high) else whole(high) + 1)
    if len(counts) > MOST_TERMS:
        raise Unevaluable("a sum is too long")
    return combine([term(np.float64(k)) for k in counts])


def _series(term: Function, start: int, depth: int) -> Value:
    """Add the first terms, all at once, if they die away."""
    if depth > 1:
        raise Unevaluable("series are nested too deeply")
    places = np.arange(start, start + _SERIES_TERMS, dtype=float).reshape(-1, *(1,) * (3 + depth))
    terms = solid(term(places), 1) * np.ones_like(places)
    sizes = np.abs(terms).reshape(len(terms), -1).max(1)
    count = int(np.argmin(np.isfinite([*sizes, np.nan])))  # a factorial overflows before the end
    if count < 20 or not sizes[count - 5 : count].max() <= 1e-10 * sizes[:count].max():
        raise NoValue("a series does not converge quickly")
    return terms[:count].sum(0)


def _array(instance: Instance, node: Node, frame: Frame) -> Value:
    if instance.is_scalar:
        raise Unevaluable("a list of entries is no scalar")
    low, high = (whole(instance.value(end, frame)) for end in node.args[2:])
    if not 0 <= high - low < MOST_TERMS:
        raise NoValue("an array is empty or too long")
    term = along(instance, node, frame)
    cells = np.broadcast_arrays(*(as_array(term(np.float64(k))) for k in range(low, high + 1)))
    return np.concatenate(cells, -2 if is_scalar(cells[0]) else -1)


def nodes(instance: Instance, variable: Node, frame: Frame) -> list[Value]:
    """Return the few points that stand for all values of a variable."""
    if variable.name in RUNNING:
        if ends := instance.model.ranges.get(variable.name) or instance.model.ranges.get(""):
            low, high = (whole(instance.value(end, instance.root)) for end in ends)
            return [np.float64(k) for k in range(low, min(high, low + MOST_TERMS) + 1)]
        return [np.float64(k + 1) for k in range(instance.size if instance.size > 1 else 3)]
    size = shape(instance.value(variable, frame))
    if size == (1, 1):
        return [np.float64(x) for x in _NODES]
    points = (generic.wave(instance.seed, "node", [9 * x], size) for x in _NODES)
    return [generic.with_properties(p, frozenset({"hermitian"}), "small") for p in points]


def _functional(instance: Instance, node: Node, frame: Frame) -> Value:
    """A range that is not spelled out is a fixed set of points, with weights of its own."""
    if instance.setting.actual and node.name == r"\int":
        with suppress(Unevaluable):
            return _over_the_space(instance, node, frame)
    instance.opaque.add("functional")
    term, points = along(instance, node, frame), nodes(instance, node.args[1], frame)
    region = node.name.partition("@")[2].strip(" }") or node.name.partition(r"\int")[2]
    is_whole = not region or (region.startswith(r"\in") and node.args[1].name not in RUNNING)
    if node.name.startswith(r"\prod"):
        return product([term(x) for x in points[: None if is_whole else -1]])
    weights = np.ones(len(points)) if is_whole else generic.uniform(0, region, len(points))
    return total([product([weight, term(x)]) for weight, x in zip(weights, points, strict=True)])


def _over_the_space(instance: Instance, node: Node, frame: Frame) -> Value:
    body, variable = node.args[:2]
    point = instance.value(variable, frame)
    if shape(point)[1] > 1 or np.iscomplexobj(point):
        raise Unevaluable("only an integral over a real vector is worked out")
    factors = [along(instance, replace(node, args=(f, variable)), frame) for f in _factors(body)]
    return gaussians.integral(along(instance, node, frame), factors, shape(point)[0], frame.depth)


def _factors(node: Node) -> list[Node]:
    return [f for arg in node.args for f in _factors(arg)] if node.op == "mul" else [node]


def _integral(instance: Instance, node: Node, frame: Frame) -> Value:
    term = along(instance, node, frame)
    low, high = (instance.value(end, frame) for end in node.args[2:])
    if not (is_scalar(low) and is_scalar(high)):
        raise Mismatch(shape(low), shape(high))
    if instance.setting.actual:
        if not is_scalar(instance.value(node.args[1], frame)):
            if np.isneginf(low) and np.isposinf(high):
                return _over_the_space(instance, node, frame)
            raise Unevaluable("an integral over a vector is not worked out")
        return quadrature(term, low, high, frame.depth)
    is_whole = np.all(np.isinf(low)) or (np.all(low == 0) and len(instance.model.intervals) < 2)
    if np.all(np.isinf(high)) and is_whole:
        return _functional(instance, replace(node, args=node.args[:2], value=r"\int"), frame)
    instance.opaque.add("functional")
    low, high = np.where(np.isinf(low), -1.0, low), np.where(np.isinf(high), 9.0, high)
    low, high = settled(low), settled(high)
    return total(
        [product([(high - low) / 3, term(low + x * (high - low))]) for x in (0.2, 0.5, 0.8)]
    )


def quadrature(term: Function, low: Value, high: Value, depth: int = 0) -> Value:
    """Integrate by a double-exponential rule, all nodes at once."""
    if depth > 1:
        raise Unevaluable("integrals are nested too deeply")
    if np.all(np.isinf(low)) and np.all(np.isinf(high)):
        return quadrature(lambda x: total([term(x), term(-x)]), np.float64(0), high, depth)
    if np.all(np.isinf(low)):
        return quadrature(lambda x: term(-x), -high, -low, depth)
    t = _ABSCISSAE.reshape(-1, *(1,) * (3 + depth))
    u, du = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * (t[1] - t[0])
    if np.all(np.isinf(high)):
        x, weights = low + np.exp(u), np.exp(u) * du
    else:
        x = low + (high - low) / (1 + np.exp(-2 * u))
        weights = (high - low) / (2 * np.cosh(u) ** 2) * du
    terms = solid(term(x), 1) * weights
    terms = np.where(np.isfinite(terms) | (np.abs(t) < 1.8), terms, 0)
    fine, coarse = terms.sum(0), 2 * terms[::2].sum(0)
    tails = np.abs(terms[[0, -1]]).max() + np.abs(fine - coarse).max()
    if not tails < 1e-6 * np.abs(terms).sum(0).max():
        raise NoValue("an integral does not converge")
    return fine


def _limit(instance: Instance, node: Node, frame: Frame) -> Value:
    """Extrapolate from three points. A bar that evaluates is a limit that is reached."""
    term, point = along(instance, node, frame), instance.value(node.args[2], frame)
    if not is_plain(point):
        return term(point)
    if (
        node.op == "at"
        and np.isfinite(point)
        and np.all(np.isfinite(solid(value := term(point), 1)))
    ):
        return value
    side = -1 if node.value == "-" else 1
    places = (
        np.sign(point) / h if np.isinf(point) else point + side * h for h in (4e-4, 2e-4, 1e-4)
    )
    far, middle, near = (solid(term(x), instance.size) for x in places)
    limit = (8 * near - 6 * middle + far) / 3
    if not np.abs(limit - 2 * near + middle).max() < 2e-6 * (np.abs(near).max() + 0.1):
        raise Unevaluable("a limit is approached too slowly")
    instance.opaque.add("estimate")
    return np.float64(0) if np.abs(limit).max() < 1e-9 else limit


def slope(function: Function, point: Value, size: int, *, conjugated: bool = False) -> Value:
    """Differentiate by each entry. In a complex variable this is Wirtinger's derivative."""

    def towards(unit: Value) -> Value:
        a, b, c, d = (solid(function(point + k * _STEP * unit), size) for k in (2, 1, -1, -2))
        fine, coarse = (8 * (b - c) - (a - d)) / (12 * _STEP), (b - c) / (2 * _STEP)
        if np.abs(fine - coarse).max() > 1e-3 * np.abs(fine).max() + 1e-5 * np.abs(b).max():
            raise NoValue("a function varies too quickly to be differentiated")
        return fine

    def partial(unit: Value) -> Value:
        if not np.iscomplexobj(point):
            return towards(unit)
        return (towards(unit) + (1j if conjugated else -1j) * towards(1j * unit)) / 2

    if is_scalar(point):
        return partial(1.0)
    rows, columns = shape(point)
    units = np.eye(rows * columns).reshape(-1, 1, rows, columns)
    parts = np.broadcast_arrays(*(as_array(partial(unit)) for unit in units))
    if is_scalar(parts[0]):
        return np.concatenate(parts, -1).reshape(*parts[0].shape[:-2], rows, columns)
    if columns > 1 or min(shape(parts[0])) > 1:
        raise Unevaluable("this derivative has more than two indices")
    return np.concatenate(parts, -1 if shape(parts[0])[1] == 1 else -2)


def _derivative(instance: Instance, node: Node, frame: Frame) -> Value:
    instance.opaque.add("estimate")
    if parameter := _reparametrised(instance, node):
        body, defined = (Node("derivative", (part, parameter)) for part in node.args)
        return product([instance.value(body, frame), 1 / instance.value(defined, frame)])
    point = solid(instance.value(node.args[1], frame), instance.size)
    function = along(instance, node, frame)
    return slope(function, point, instance.size, conjugated=node.value == "conj")


def _reparametrised(instance: Instance, node: Node) -> Node | None:
    """Return the scalar through which alone a derivative's variable reaches its body."""
    model, (body, variable) = instance.model, node.args
    rules = model.rules.get(variable.name, ()) if is_name(variable) else ()
    reached = model.reach(free_set(body))
    if not rules or variable.name in reached or model.kind(variable.name):
        return None
    found = {name for name in free(rules[0].right) if name.name in reached - {*model.indices}}
    return found.pop() if len(found) == 1 and not model.kind(min(free_set(*found))) else None


def _prime(instance: Instance, node: Node, frame: Frame) -> Value:
    """Differentiate a function in its last argument."""
    call, order = node.args[0], node.value
    if not call.args or not isinstance(order, int) or order > 3:
        return instance.unknown(node, frame)
    instance.opaque.add("estimate" if order < 3 else "rough estimate")
    variable = Node("symbol", value=f"?{len(frame.values)}")
    body = replace(call, args=(*call.args[:-1], variable))
    for _ in range(order):
        body = Node("derivative", (body, variable))
    point = instance.value(call.args[-1], frame)
    return instance.value(body, frame.binding({variable.name: point}))


def _optimum(instance: Instance, node: Node, frame: Frame) -> Value:
    if not instance.setting.actual:
        is_point = node.op.startswith("arg")
        size = shape(instance.value(node.args[1], frame)) if is_point else (1, 1)
        return instance.unknown(node, frame, size)
    instance.opaque.add("estimate")
    cost, start = along(instance, node, frame), instance.value(node.args[1], frame)
    least = instance.model.ends(node.args[1].name)[0]
    point = optima.located(cost, start, sign=1 if "min" in node.op else -1, least=least)
    return point if node.op.startswith("arg") else cost(point)


def _change(instance: Instance, node: Node, frame: Frame) -> Value:
    """Set a value against that at another point: as a difference, or else as a ratio."""
    term, point = along(instance, node, frame), instance.value(node.args[1], frame)
    here, there = term(point), term(0.8 * point + 0.03)
    if not is_scalar(here):
        raise Unevaluable("only scalars are compared up to a constant")
    return here - there if node.value else np.log(here / there + 0j)


def _truncated(instance: Instance, node: Node, frame: Frame) -> Value:
    """Add up a side's series in a variable, or in its reciprocal, below a given power."""
    assert isinstance(node.value, int)
    instance.opaque.add("estimate")
    term, count = along(instance, node, frame), abs(node.value) + _POLES
    points = np.polynomial.chebyshev.chebpts1(_FITTED)
    weights = (0.4 / _RADIUS) ** np.arange(count) @ np.linalg.inv(
        np.vander(points, increasing=True)
    )[:count]
    places = zip(weights, points * _RADIUS, strict=True)
    return total(
        [product([w * u**_POLES, term(u if node.value > 0 else 1 / u)]) for w, u in places]
    )


def _remainder(instance: Instance, node: Node, frame: Frame) -> Value:
    return np.float64(0) if instance.model.has("truncated") else instance.unknown(node, frame)


RULES: dict[str, Callable[[Instance, Node, Frame], Value]] = {
    "sum": _repeated,
    "product": _repeated,
    "array": _array,
    "functional": _functional,
    "integral": _integral,
    "limit": _limit,
    "at": _limit,
    "derivative": _derivative,
    "prime": _prime,
    "change": _change,
    "truncated": _truncated,
    "order": _remainder,
    "little_o": _remainder,
    **dict.fromkeys(("minimum", "maximum", "argmin", "argmax"), _optimum),
}
