"""The record of a derivation in progress: its steps, and what its result needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from mdlsym.calculus.derivation import Line
from mdlsym.calculus.scopes import assuming, holds
from mdlsym.errors import OutOfReach
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names

T = TypeVar("T")


class Diverges(OutOfReach):
    """A mean that exists for no values of the parameters."""


class NoPolynomial(OutOfReach):
    """A rule for polynomials does not apply. Any later way's reason says more."""


@dataclass
class Working:
    """What a derivation has done so far.

    A ``strict`` one serves a proof. It takes nothing on SymPy's word, and adds no condition
    without which the result might still hold.
    """

    strict: bool = True
    lines: list[Line] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    exact: bool = True

    def step(self, title: str, result: Node) -> None:
        if (title, result) not in self.lines:
            self.lines.append((title, result))

    def require(self, conditions: Iterable[Node], scope: Scope) -> None:
        """Note conditions without which there is no value."""
        self.conditions += [c for c in conditions if not holds(c, scope)]

    def assume(self, conditions: Iterable[Node], scope: Scope) -> Scope:
        """Note conditions that the method needs, and return the scope in which they hold."""
        for condition in conditions:
            if holds(condition, scope):
                continue
            if self.strict or not free_names(condition):
                raise OutOfReach(f"the calculus needs {to_latex(condition)}")
            self.conditions.append(condition)
            scope = assuming(scope, condition)
        return scope

    def trust(self, title: str, result: Node) -> None:
        """Note a step that is no exact argument."""
        assert not self.strict
        self.exact = False
        self.step(title, result)

    def aside(self) -> "Working":
        """Start a record of the same kind, for work that may be thrown away."""
        return Working(self.strict)

    def adopt(self, other: "Working") -> None:
        self.lines += [line for line in other.lines if line not in self.lines]
        self.conditions += other.conditions
        self.exact &= other.exact

    def first(self, *ways: Callable[["Working"], T | None]) -> T:
        """Return the result of the first way that has one, and keep only that way's record.

        A way that does not apply returns None. If all fail, the first reason is raised.
        """
        refusal: OutOfReach | None = None
        for way in ways:
            attempt = self.aside()
            try:
                result = way(attempt)
            except Diverges:
                self.adopt(attempt)
                raise
            except OutOfReach as error:
                refusal = error if refusal is None or isinstance(refusal, NoPolynomial) else refusal
                continue
            if result is not None:
                self.adopt(attempt)
                return result
        raise refusal or OutOfReach("no rule of the calculus applies")
