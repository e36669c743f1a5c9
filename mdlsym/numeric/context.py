"""What an evaluation needs besides the formula: a point, and how carefully to work."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from flint import acb, arb, ctx

from mdlsym.budget import spend
from mdlsym.catalogue.values import (
    MOST_BITS,
    Imprecise,
    Undefined,
    Value,
    ball,
    is_finite,
    magnitude,
    radius,
)
from mdlsym.formula.tree import Node

Point = dict[str, Value]
"""The values of symbols, by name."""


@dataclass(frozen=True, slots=True)
class Context:
    point: Point
    bits: int = 64
    """How many bits an integral, series, limit or derivative should have."""
    is_wary: bool = False
    """Whether to hunt for hidden peaks, as is done before a failure counts."""
    estimates_long_sums: bool = False
    """Whether a long sum may be taken as an integral, with an estimated error."""
    simulate: Callable[[Node, Context], Value] | None = None
    """Estimates a moment."""

    def given(self, name: str, value: Value) -> Context:
        return replace(self, point=self.point | {name: value})

    def finer(self, extra_bits: int = 14) -> Context:
        """Ask more of an inner integral or sum than the outer one must deliver."""
        return replace(self, bits=self.bits + extra_bits)


Evaluator = Callable[[Context], Value]
Compile = Callable[[Node], Evaluator]
Function = Callable[[Value], Value]


def along(evaluator: Evaluator, name: str, context: Context, direction: int = 1) -> Function:
    """Turn an evaluator into a function of one variable, reflected if ``direction`` is -1."""
    local = context.given(name, None)

    def at(x: Value) -> Value:
        local.point[name] = x if direction > 0 else -x
        return evaluator(local)

    return at


def attempt(function: Function, argument: Value) -> Value:
    """Return the value, or the reason why there is none."""
    try:
        return function(argument)
    except Undefined as error:
        return error


def accurately(
    function: Function,
    x: Value,
    bits: int,
    floor: arb | None = None,
    most: int = MOST_BITS,
) -> Value:
    """Raise the precision until a value has ``bits`` good bits or an error below ``floor``."""
    precision, tolerance = bits + 32, arb((1, -bits))
    while precision <= most:
        with ctx.workprec(precision):
            spend(12)
            try:
                value = ball(function(x))
            except Imprecise:
                value = acb("nan")
            if is_finite(value):
                error = radius(value)
                if error <= magnitude(value) * tolerance or (floor and error <= floor):
                    return value
        precision *= 3
    raise Imprecise("no working precision was enough")
