"""The steps of a program on arrays. Equal steps are one object, so their work is shared.

A step gives a matrix, a scalar, a whole number or the terms of a sum. Each printer spells the
operations in its ``array_steps``; these few have a meaning of their own:

========  ===================  ==========================================================
op        args                 meaning
========  ===================  ==========================================================
argument                       the argument, or the size, that ``data`` names
number                         the number in ``data``
formula   its variables        the scalar :class:`Formula` in ``data``
index     first, last          runs over a range; ``data`` tells nested indices apart
terms     scalar, index        the scalar at each value of the index
repeat    matrix, index, unit  joins the matrix at each index to the unit, by the op ``data``
========  ===================  ==========================================================
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal
from weakref import WeakValueDictionary

from mdlsym.codegen.ir.expr import ONE, Expr, walk
from mdlsym.codegen.measure.sampling import Domain
from mdlsym.formula.scope import Variable

BINDERS = ("terms", "repeat")
Role = Literal["value", "size", "test"]


@dataclass(frozen=True, eq=False)
class Step:
    """One operation. ``indices`` are those that it depends on, and that it does not bind."""

    op: str
    args: tuple[Step, ...]
    data: Hashable
    indices: frozenset[Step]


_KNOWN: WeakValueDictionary[Hashable, Step] = WeakValueDictionary()


def step(op: str, *args: Step, data: Hashable = None) -> Step:
    known = _KNOWN.get((op, args, data))
    if known is None:
        indices = frozenset[Step]().union(*(free_indices(arg) for arg in args))
        indices -= {args[1]} if op in BINDERS else set()
        known = _KNOWN[op, args, data] = Step(op, args, data, indices)
    return known


def free_indices(of: Step) -> frozenset[Step]:
    return of.indices | {of} if of.op == "index" else of.indices


def number(value: float) -> Step:
    return step("number", data=value)


@dataclass(frozen=True)
class Formula:
    """A scalar function of the variables of its domain, and of the exponents in ``scales``.

    A variable in ``scales`` is passed without its power of two, and the value is returned times
    ``unit``. A formula that serves as a "size" returns the binary logarithm of its modulus. That
    and a "test" only steer the program, so they have no gradient, and a test is not stabilised.
    """

    expr: Expr
    domain: Domain
    scales: tuple[tuple[Expr, Expr], ...] = ()
    unit: Expr = ONE
    role: Role = "value"


@dataclass(frozen=True)
class Result:
    step: Step
    axes: int
    is_complex: bool


@dataclass(frozen=True)
class Program:
    """The results in terms of the variables. They are NaN where ``outside`` is not zero."""

    variables: Mapping[str, Variable]
    results: tuple[Result, ...]
    outside: Step | None

    @property
    def parameters(self) -> list[str]:
        """The arguments. A size that an array shows is not one."""
        shown = {size for declared in self.variables.values() for size in declared.symbol.shape}
        return [name for name, declared in self.variables.items() if declared.symbol not in shown]

    @property
    def steps(self) -> list[Step]:
        return walk(*(r.step for r in self.results), *filter(None, [self.outside]))
