"""Tell whether a premise speaks of a node, and at which values of its indices and arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mdlsym.formula.tree import Node
from mdlsym.numeric.forward.values import Value, is_plain
from mdlsym.theory.names import BINDING, RUNNING, flattened, free_set, indices, is_name
from mdlsym.theory.premises import Premise, constant

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Frame, Instance, Key


def matched(
    instance: Instance, premise: Premise, node: Node, frame: Frame
) -> dict[Key, Value] | None:
    bound: dict[Key, Value] = {}

    def fits(pattern: Node, actual: Node, *, is_open: bool) -> bool:
        """Bind an open variable so that the pattern has the value; compare any other."""
        value = instance.value(actual, frame)
        if pattern.op == "add" and len(pattern.args) == 2 and (shift := constant(pattern.args[1])):
            pattern, value = pattern.args[0], value - float(shift.fraction)
        elif pattern.op == "pow" and (exponent := constant(pattern.args[1])) and is_plain(value):
            pattern, value = pattern.args[0], np.power(value, 1 / float(exponent.fraction))
        is_running = pattern.op == "symbol" and pattern.name in RUNNING
        if is_running or (is_open and is_name(pattern) and pattern.name in premise.brings):
            return _same(bound.setdefault(instance.key(pattern, frame), value), value)
        return _same(instance.value(pattern, frame), value)

    def alike(pattern: Node, actual: Node, *, is_top: bool = False) -> bool:
        if (pattern.op, pattern.value) != (actual.op, actual.value):
            return False
        if pattern.op in BINDING or pattern.op == "atom":
            return pattern == actual
        ours, theirs = (flattened(n.args) if is_top else n.args for n in (pattern, actual))
        count = len(indices(pattern))
        is_conditioned = pattern.op == "apply" and pattern.name.partition("_")[0] in "pqP"
        if len(ours) != len(theirs) or (is_conditioned and len(pattern.args) != len(actual.args)):
            return False
        return all(
            fits(a, b, is_open=k >= count and (not is_conditioned or a.value == b.value))
            if k < count or (is_top and pattern.op == "apply" and a.op != "eq")
            else alike(a, b)
            for k, (a, b) in enumerate(zip(ours, theirs, strict=True))
        )

    left = premise.left
    if is_name(left) and len(node.args) == len(indices(left)) < len(left.args):
        left = Node(node.op, indices(left), left.value)  # a function, named without its arguments
    if not alike(left, node, is_top=is_name(left)):
        return None
    if premise.head in instance.model.reach(set(premise.brings)) and _is_first(bound):
        return None
    return {
        key: value for key, value in bound.items() if not _is_current(instance, key, value, frame)
    }


def member_frame(instance: Instance, premise: Premise, node: Node, frame: Frame) -> Frame | None:
    """Return the frame in which the name that a premise is about is this member of its family."""
    assert premise.about
    if not free_set(*premise.about.args) <= free_set(premise.left):  # a sum over the family
        return frame
    bound = matched(instance, Premise(premise.about, premise.right, "", 0, []), node, frame)
    return None if bound is None else frame.binding(bound)


def _is_first(bound: dict[Key, Value]) -> bool:
    """A recursion starts from a generic member, before its index reaches 0."""
    return any(
        key in RUNNING and is_plain(value) and value.real < 0 for key, value in bound.items()
    )


def _is_current(instance: Instance, key: Key, value: Value, frame: Frame) -> bool:
    current = frame.values.get(key, instance.wholes.get(key) if isinstance(key, str) else None)
    return current is not None and is_plain(current) and _same(current, value)


def _same(first: Value, second: Value) -> bool:
    return first is second or (
        np.shape(first) == np.shape(second) and bool(np.all(first == second))
    )
