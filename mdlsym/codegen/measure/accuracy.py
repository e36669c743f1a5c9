"""What measuring a function found."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import frexp
from typing import Any

import numpy as np

TARGET = 1e-12
EPSILON = 2.0**-52


def has_few_digits(error: Any, allowed: Any) -> Any:
    """Tell whether under three digits are right, where the conditioning allows three more."""
    return (error > 1e-3) & (error > 1000 * allowed)


@dataclass(frozen=True)
class Sample:
    """Arguments with the true value of one result, the error there, and the error allowed.

    ``place`` says which result it is. For a derivative, ``by`` names the variable.
    """

    arguments: dict[str, Any]
    value: Any
    error: float
    allowed: float
    place: int = 0
    by: str = ""

    @property
    def is_miss(self) -> bool:
        return self.error > self.allowed

    @property
    def is_serious(self) -> bool:
        """Whether few digits are right. A value beyond the range of doubles has none to lose."""
        return bool(has_few_digits(self.error, self.allowed) and np.isfinite(self.value).all())

    @property
    def is_fit_for_a_test(self) -> bool:
        """Whether the value is a normal double, and any sound library comes close to it."""
        size = np.max(np.abs(self.value))
        return bool(1e-300 < size < 1e300 and self.error <= self.allowed < 1e6 * TARGET)

    @property
    def extremity(self) -> int:
        """How many binary orders of magnitude the arguments are from 1, in all."""
        sizes = (abs(entry) for value in self.arguments.values() for entry in np.ravel(value))
        return sum(abs(frexp(size)[1]) for size in sizes)


@dataclass(frozen=True)
class Accuracy:
    """The samples that had no part in choosing the forms, and the others.

    ``cases`` are a few samples for tests, each with the full allowance of its condition number.
    ``notes`` are sentences on what the samples did not cover.
    """

    held_out: Sequence[Sample]
    others: Sequence[Sample]
    cases: Sequence[Sample]
    notes: Sequence[str]

    @property
    def samples(self) -> list[Sample]:
        return [*self.held_out, *self.others]

    @property
    def misses(self) -> list[Sample]:
        """Every miss, with the worst first, and of equally bad ones the plainest."""
        found = (sample for sample in self.samples if sample.is_miss)
        return sorted(found, key=lambda s: (not s.is_serious, -min(s.error, 1), s.extremity))

    @property
    def is_serious(self) -> bool:
        return any(sample.is_serious for sample in self.samples)
