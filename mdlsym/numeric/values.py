"""Numbers with error bounds, and the ways in which a value can be missing."""

from collections.abc import Callable
from typing import Any

from flint import acb, arb, ctx

from mdlsym.catalogue.values import (
    MOST_BITS,
    Divergent,
    Imprecise,
    Indeterminate,
    Infinite,
    Undefined,
    Unknown,
    Value,
    ball,
    entries,
    integer,
    is_finite,
    is_zero,
    magnitude,
    radius,
    rational,
    real,
    sign_of,
    widen,
)

__all__ = [
    "MOST_BITS",
    "TARGET",
    "WARY",
    "Bindings",
    "Divergent",
    "Evaluator",
    "Imprecise",
    "Indeterminate",
    "Infinite",
    "Undefined",
    "Unknown",
    "Value",
    "accurately",
    "attempt",
    "ball",
    "entries",
    "integer",
    "is_finite",
    "is_zero",
    "magnitude",
    "radius",
    "rational",
    "real",
    "sign_of",
    "widen",
]

from mdlsym.budget import spend

Bindings = dict[str, Value]
Evaluator = Callable[[Bindings], Value]

TARGET = "#bits"
"""The key of the bindings that says how many bits an integral, sum or limit should have."""
WARY = "#wary"
"""The key that is present while a failure is confirmed, and asks for a hunt for hidden peaks."""


def attempt(function: Callable[[Any], Value], argument: Any) -> Value:
    """Return the value, or the reason why there is none."""
    try:
        return function(argument)
    except Undefined as error:
        return error


def accurately(
    function: Callable[[Any], Value],
    x: Any,
    bits: int,
    floor: arb | None = None,
    most: int = MOST_BITS,
) -> Value:
    """Raise the precision until a value has ``bits`` good bits or an error below ``floor``."""
    precision = bits + 32
    while precision <= most:
        with ctx.workprec(precision):
            spend(12)
            try:
                value = ball(function(x))
            except Imprecise:
                value = acb("nan")
            if is_finite(value):
                error = radius(value)
                if error <= magnitude(value) * arb(2) ** -bits or (floor and error <= floor):
                    return value
        precision *= 3
    raise Imprecise("no working precision was enough")
