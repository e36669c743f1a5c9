"""Apply an operation to values: the tree's own arithmetic here, and the rest by the catalogue."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from math import e, inf, pi
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, OPERATORS
from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import values
from mdlsym.numeric.forward.values import (
    Mismatch,
    Multiple,
    NoValue,
    Unevaluable,
    Value,
    as_array,
    is_plain,
    is_scalar,
    shape,
    solid,
    whole,
)

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Instance

_CONSTANTS = {"pi": pi, "e": e, "euler": np.euler_gamma, "infinity": inf}
_TESTS: dict[str, Callable[[Value, Value], Value]] = {
    name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")
}
_OWN = {"constant", "add", "mul", "div", "pow", "identity", "ones", "block", "cases", "and", "or"}
_OWN |= {*_TESTS, "given"}
_STEPS_PER_MATRIX = 100
_ON_SQUARES = ("trace", "det", "eigenvalue")


def knows(node: Node) -> bool:
    return node.op in _OWN or node.op in FUNCTIONS or node.op in OPERATORS


def apply(instance: Instance, node: Node, args: list[Value]) -> Value:
    first = args[0] if args else None
    match node.op:
        case "constant":
            return np.complex128(1j) if node.value == "i" else np.float64(_CONSTANTS[node.name])
        case "add":
            return values.total(args)
        case "mul":
            return values.product(args)
        case "div" if is_scalar(args[1]):
            return values.product([first, np.float64(1) / args[1]])
        case "div":
            raise Mismatch(shape(first), shape(args[1]))
        case "pow":
            return values.power(*args)
        case "transpose" | "adjoint" if node.value in ("T", "H") and _is_power(instance, node):
            return values.power(first, instance(Node("symbol", value=node.value)))
        case "transpose":
            return values.transpose(first)
        case "adjoint":
            return values.conjugate(values.transpose(first))
        case "identity":
            size = whole(first) if args and node.args[0].value not in instance.model.indices else 0
            if not 0 <= size <= 100:
                raise NoValue("a size is out of range")
            return (
                1.0 if instance.is_scalar else solid(Multiple(1.0), size) if size else Multiple(1.0)
            )
        case "ones":
            sizes = (*map(whole, args), 1) if args else (instance.size, 1)
            if min(sizes) < 1 or max(sizes) > 100:
                raise NoValue("a size is out of range")
            return np.ones((1, *sizes[:2]))
        case "block":
            assert isinstance(node.value, int)
            return _block([solid(arg, instance.size) for arg in args], node.value)
        case "cases":
            return _cases(args)
        case "and" | "or":
            return reduce(np.logical_and if node.op == "and" else np.logical_or, args)
        case "given":
            return first
    args = [solid(arg, instance.size) for arg in args]
    if node.op in _TESTS:
        args = args if any(map(is_scalar, args)) else values.alike(args)
        return _TESTS[node.op](*(np.real(arg) for arg in args))
    try:
        return _catalogued(instance, node, args)
    except (Unknown, Undefined) as error:
        raise NoValue(str(error)) from None
    except TypeError:  # SciPy has no complex form of it
        if not any(map(np.iscomplexobj, args)):
            raise
        raise NoValue("an argument is complex") from None


def _is_power(instance: Instance, node: Node) -> bool:
    """An italic T on a scalar is an exponent, where T is in use as a number."""
    model = instance.model
    is_number = node.name in model.names and not model.kind(node.name)
    return is_number and not any(model.kind(name) for name in model.names)


def _catalogued(instance: Instance, node: Node, args: list[Value]) -> Value:
    op, first = node.op, args[0]
    if op == "abs" and not is_scalar(first):
        op = "det" if min(shape(first)) > 1 else "norm"
    if op == "entry":
        return entry(first, args[1:])
    if op == "column":
        j = _cell(first, [args[1]] * 2)[1]
        return as_array(first)[..., j : j + 1]
    is_entrywise = min(shape(first)) == 1 and op in FUNCTIONS
    if op in FUNCTIONS and (is_entrywise or op not in OPERATORS):
        if len(args) != FUNCTIONS[op].arity:
            raise Unevaluable("a function has the wrong number of arguments")
        args = [np.real_if_close(arg) if np.iscomplexobj(arg) else arg for arg in args]
        value = FUNCTIONS[op].batch(*args)
        fixed = instance.model.conventions.get("log")
        base = instance.setting.log_base if fixed is None else 0 if fixed == "e" else float(fixed)
        return value / np.log(base) if op == "log" and base else value
    if op in ("exp", "log", "sqrt", *_ON_SQUARES):
        spend(_STEPS_PER_MATRIX * np.size(values.square(first)[..., 0, 0]) * (op in FUNCTIONS))
    if op == "hadamard":
        args = values.alike(args)
    batches = list(map(as_array, args))
    if any(batch.ndim > 3 for batch in batches):
        if op in ("kron", "diag", "vec") or len(batches) > 1:
            raise Unevaluable("this matrix operation is not integrated")
        flat = _catalogued(instance, node, [first.reshape(-1, *shape(first))])
        return flat.reshape(*first.shape[:-2], *shape(flat))
    if op == "norm":
        if len(args) > 1:
            return np.power((np.abs(batches[0]) ** args[1]).sum((1, 2), keepdims=True), 1 / args[1])
        return OPERATORS[op].batch(batches[0], node.value or "fro")
    return OPERATORS[op].batch(*batches, *[node.value] * (op in ("eigenvalue", "singular")))


def _cell(array: Value, places: Sequence[Value]) -> tuple[int, int]:
    """Indices wrap around, so that a sum from 0 meets every entry too."""
    rows, columns = shape(array)
    if len(places) == 1 and min(rows, columns) > 1:
        raise Mismatch((rows, columns))
    i, j = (whole(place) - 1 for place in (places[0], places[-1]))
    return i % rows, j % columns


def entry(array: Value, places: Sequence[Value]) -> Value:
    if is_scalar(array):
        raise Unevaluable("a scalar has no entries")
    i, j = _cell(array, places)
    return array[..., i : i + 1, j : j + 1]


def with_entry(array: Value, places: Sequence[Value], value: Value) -> Value:
    if is_scalar(array) or isinstance(array, Multiple):
        raise Unevaluable("a scalar has no entries")
    mask = np.zeros(shape(array), bool)
    mask[_cell(array, places)] = True
    return np.where(mask, value, array)


def _block(cells: list[Value], width: int) -> Value:
    grid = [cells[k : k + width] for k in range(0, len(cells), width)]
    heights = [max(shape(cell)[0] for cell in row) for row in grid]
    widths = [max(shape(row[j])[1] for row in grid) for j in range(width)]
    lead = np.broadcast_shapes(*(as_array(cell).shape[:-2] for cell in cells))

    def fitted(cell: Value, size: tuple[int, int]) -> Value:
        if shape(cell) != size and not values.is_zero(cell):
            raise Mismatch(shape(cell), size)
        return np.broadcast_to(cell, (*lead, *size))

    return np.block(
        [
            [fitted(cell, (height, across)) for cell, across in zip(row, widths, strict=True)]
            for row, height in zip(grid, heights, strict=True)
        ]
    )


def _cases(args: list[Value]) -> Value:
    value = args[-1] if len(args) % 2 else np.float64(np.nan)
    for branch, condition in reversed(list(zip(args[::2], args[1::2], strict=False))):
        if is_plain(condition):
            value = branch if condition else value
        else:
            value = np.where(condition, *values.alike([branch, value]))
    return value
