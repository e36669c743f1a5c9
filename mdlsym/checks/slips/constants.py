"""Solve a failing step for one of its numbers, or for a factor that a term lacks."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np

from mdlsym.checks.slips.edits import Edit, Site, times
from mdlsym.formula import build
from mdlsym.formula.tree import Node
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.values import NoValue, Unevaluable, alike
from mdlsym.theory.names import UP_TO, free_set

_SECANT_STEPS, _LARGEST_TERM = 6, 120


def solved_edits(instance: Instance, side: Node, other: Node) -> Iterator[Edit]:
    """Yield the edits to a simple fraction under which the sides agree at one point."""
    for site in Site(side).below() if free_set(side) else ():
        node, parent = site.node, site.parent
        is_number = node.op == "number" and not node.text and not site.is_index
        is_term = (parent is None or parent.op == "add") and not site.is_index
        if is_number and parent and parent.op in ("add", "mul", "div"):
            yield from _solved(instance, site, other, build.number, float(node.fraction))
        elif is_term and node.op not in ("number", "order", *UP_TO):
            yield from _solved(instance, site, other, partial(_scaled, node), 1.0)


def _scaled(term: Node, factor: Fraction) -> Node:
    return times(build.number(factor), term)


def _solved(
    instance: Instance, site: Site, other: Node, make: Callable[[Fraction], Node], start: float
) -> Iterator[Edit]:
    def residual(x: float) -> float:
        first, second = alike([instance(site.with_node(make(Fraction(x)))), instance(other)])
        return float(np.real(np.sum(first - second)))

    with suppress(NoValue, Unevaluable, ZeroDivisionError), np.errstate(all="ignore"):
        is_divisor = site.parent is not None and site.parent.op == "div" and site.above[-1][1] == 1
        turn = -1 if is_divisor else 1  # a quotient is linear in the reciprocal of its divisor
        x, y = start**turn, 1.25 * start**turn + 0.01
        at_x, at_y = residual(x**turn), residual(y**turn)
        for _ in range(_SECANT_STEPS):
            x, y, at_x = y, y - at_y * (y - x) / (at_y - at_x), at_y
            if not 1e-4 < abs(y) < 1e4:
                return
            guess = Fraction(y**turn).limit_denominator(12)
            if 0 < guess.numerator <= _LARGEST_TERM and abs(guess / y**turn - 1) < 1e-5:
                if (new := make(guess)).op == "number" and guess.denominator > 1:
                    return
                yield Edit(
                    "number" if new.op == "number" else "factor", site, new, site.with_node(new)
                )
                return
            at_y = residual(y**turn)
