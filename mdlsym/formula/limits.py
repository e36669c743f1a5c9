"""Refuse numbers too large to compute."""

from math import inf, log2

from mdlsym.errors import OutOfReach
from mdlsym.formula.tree import Node

MOST_BITS = 4_000_000


def refuse_huge_numbers(node: Node) -> None:
    """Raise OutOfReach if a part made of numbers alone has over about a million digits."""
    _bits(node)


def _bits(node: Node) -> float | None:
    """Bound the bits of an exact number from above; None for anything else."""
    if node.op == "number":
        return log2(max(abs(node.fraction.numerator), node.fraction.denominator))
    found = list(map(_bits, node.args))
    sizes = [size for size in found if size is not None]
    if len(sizes) < len(found) or not sizes:
        return None
    last = 2 ** sizes[-1] if sizes[-1] < 64 else inf
    if node.op == "pow":
        whole = node.args[1].op != "div"
        size = sizes[0] * (last if whole else 1) if sizes[0] else 0
    elif node.op in ("factorial", "gamma", "factorial2") and node.args[0].op != "div":
        size = last * sizes[0]
    elif node.op in ("mul", "div"):
        size = sum(sizes)
    elif node.op == "add":
        size = max(sizes) + log2(len(sizes))
    else:
        return None
    if size > MOST_BITS:
        raise OutOfReach("a number is past the limit of a million digits")
    return size
