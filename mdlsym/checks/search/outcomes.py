"""What a relation does at one point."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from mdlsym.catalogue.values import Value

Kind = Literal["holds", "tie", "fails", "singular", "undefined", "unknown", "doubtful", "rare"]
STRICT = ("lt", "gt", "succ", "ne")
NO_RATIO = 1000
"""About the margin of sides that differ in sign, or of which one is zero."""


@dataclass(frozen=True)
class Outcome:
    """The result of one comparison.

    A ``tie`` is an inequality whose margin is lost in the errors. At a ``singular`` point, the
    ``side`` (0 or 1) has no value, and at an ``undefined`` one neither has. A ``doubtful`` point
    could not be decided for a reason that may be a failure, so the claim cannot be supported.
    At a ``rare`` one, a simulation did not see an event.
    """

    kind: Kind
    text: str = ""
    sides: tuple[Value, ...] = ()
    side: int | None = None
    slack: float = inf
    """By how much an inequality holds."""
    margin: float = inf
    """The same without regard to scale: the logarithm of the sides' ratio, if they have one."""
    blur: float = 0
    """A bound on the error of the slack."""
    digits: float | None = None
    """How well the sides of an equation agree, unless they do exactly."""

    @property
    def breaks(self) -> bool:
        return self.kind in ("fails", "singular")
