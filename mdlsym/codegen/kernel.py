"""A scalar function that is ready to print."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mdlsym.codegen.ir.expr import Expr, Routine, node, results
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.ir.wide import narrow, widen


@dataclass(frozen=True, eq=False)
class Kernel:
    """One value, or a tuple, in doubles and, if those can leave their range, in wide numbers.

    The value is NaN where ``outside`` holds. ``terms`` has the kernel of each sum's term.
    ``slopes`` has the derivatives by a parameter, or by its real and its imaginary part.
    """

    parameters: tuple[Expr, ...]
    stable: Expr
    is_wide: bool
    terms: Mapping[Routine, Kernel] = field(default_factory=dict)
    outside: Expr | None = None
    slopes: Mapping[Expr, tuple[Kernel, ...]] | None = None

    @cached_property
    def direct(self) -> Expr:
        return lower(self.stable)

    @cached_property
    def wide(self) -> Expr | None:
        if not self.is_wide:
            return None
        values = [narrow(widen(value)) for value in results(self.direct)]
        return node("tuple", *values) if self.direct.op == "tuple" else values[0]
