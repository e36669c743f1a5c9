"""What generated code needs of a function: the calls that compute it, and its series."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import inf
from typing import Literal

from mdlsym.catalogue.values import Value

Target = Literal["numpy", "jax", "torch", "c", "matlab"]
LARGEST_PARAMETER = 2000
"""Functions with a parameter, such as Bessel's, get no reference value for a larger one."""
UP_TO_LARGEST = f"orders and parameters up to {LARGEST_PARAMETER:,}"


@dataclass(frozen=True)
class Call:
    """How one target computes a primitive, with ``{0}``, ``{1}`` and so on for the arguments.

    ``orders`` are the calls for a first argument of 0, 1 and so on. ``error`` takes the arguments,
    and returns what the library loses there beyond the usual, or infinity outside its range.
    """

    real: str = ""
    on_complex: str = ""
    orders: tuple[str, ...] = ()
    error: Callable[..., float] | None = None


@dataclass(frozen=True)
class Primitive:
    """A function as libraries have it: a record's own, or a scaled or regularised relative."""

    name: str
    numpy: Call | None = None
    jax: Call | None = None
    torch: Call | None = None
    c: Call | None = None
    matlab: Call | None = None
    title: str = ""
    error: int = 0
    """What libraries usually lose, in units of 2**-53, beyond a correct rounding."""
    ball: Callable[..., Value] | None = None
    """Its value, if that is neither Arb's method of this name nor its record's."""
    reach: str = ""
    """The limits within which it has a reference value."""
    cut: Literal["", "negative", "falling", "rising", "imaginary"] = ""
    """Its branch cut: on the negative axis, beyond ±i, or beyond ±1 with the imaginary part
    falling or rising from left to right."""
    exits: bool = field(default=False, kw_only=True)
    """Whether its value can leave the range of doubles while its arguments are moderate."""
    values: Mapping[float, float] = field(default_factory=dict, kw_only=True)
    """Its whole values at whole arguments, and its limits at infinity and at its poles."""
    tangent: str = field(default="", kw_only=True)
    """Its slope at 0, if it vanishes there."""
    derivative: str = field(default="", kw_only=True)
    """Its derivative, if it is not a record's own function."""
    span: str = field(default="", kw_only=True)
    """The distance from x over which its derivative changes by about its own size."""
    complement: str = field(default="", kw_only=True)
    """The primitive that is 1 less this one, if the two are the tails of a law."""


@dataclass(frozen=True)
class Expansion:
    """The sum of ``coefficient(k, parameter) * u**(step * k)``, of use for ``|u| <= radius``."""

    step: int
    radius: str
    coefficient: Callable[[int, Fraction], Fraction]


def both(code: str, error: Callable[..., float] | None = None) -> Call:
    """Return a call that takes real and complex arguments alike."""
    return Call(code, code, error=error)


def fails_where(condition: Callable[..., bool]) -> Callable[..., float]:
    return lambda *args: inf if condition(*args) else 0


def everywhere(
    name: str,
    python: str = "",
    *,
    c: tuple[str, str] | None = None,
    matlab: str = "",
    arguments: str = "{0}",
    cut: Literal["", "negative", "falling", "rising", "imaginary"] = "",
    exits: bool = False,
    values: Mapping[float, float] | None = None,
    tangent: str = "",
    span: str = "",
) -> Primitive:
    """Return an elementary function. ``c`` has its real and its complex name, if it has one."""
    real, on_complex = c or (name, f"c{name}")

    def call(word: str, other: str = "") -> Call:
        return Call(f"{word}({arguments})", f"{other or word}({arguments})" if on_complex else "")

    modules = (call(f"{module}.{python or name}") for module in ("np", "jnp", "torch"))
    numpy, jax, torch = modules
    others = call(real, on_complex), call(matlab or name)
    primitive = Primitive(name, numpy, jax, torch, *others, cut=cut, exits=exits)
    return replace(primitive, values=values or {}, tangent=tangent, span=span)
