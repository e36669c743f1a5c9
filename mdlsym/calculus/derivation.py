"""A derived result, with the steps that lead to it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from mdlsym.claims import Step
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node

if TYPE_CHECKING:
    import sympy as sp

Line: TypeAlias = "Step | tuple[str, Node | sp.Basic]"
"""A step, or its title and its result as a tree or a SymPy object, to be printed on demand."""


@dataclass(frozen=True, repr=False)
class Derivation:
    """A closed form and how it was reached. Nothing is converted or printed until asked for.

    Attributes
    ----------
    tree, scope
        The result and the declarations of its symbols.
    working
        What ``steps`` prints.
    conditions
        Relations, beyond the declarations, under which the result exists.
    convention
        A sentence that states the convention used, where books disagree.
    exact
        False if a step rests on SymPy's word, on numbers or on a heuristic. It is then no proof.
    shown
        What is printed in place of ``tree``, if defined names make it shorter.
    presumed
        Parts that the rules took to have values, each with its scope. A proof must show that.
    """

    tree: Node
    scope: Scope = field(default_factory=Scope)
    working: tuple[Line, ...] = ()
    conditions: tuple[Node, ...] = ()
    convention: str = ""
    exact: bool = True
    shown: Node | None = None
    presumed: tuple[tuple[Node, Scope], ...] = ()

    @classmethod
    def from_sympy(
        cls,
        expr: sp.Basic,
        scope: Scope | None = None,
        *,
        steps: Iterable[Line] = (),
        conditions: Iterable[Node | sp.Rel] = (),
    ) -> Derivation:
        """Wrap a SymPy result, which ``expr`` hands back unchanged.

        ``conditions`` are trees or SymPy relations.
        """
        from mdlsym.formula.symbolic import from_sympy

        tree, known = from_sympy(expr, scope or Scope())
        relations = []
        for condition in conditions:
            if not isinstance(condition, Node):
                condition, known = from_sympy(condition, known)
            relations.append(condition)
        derivation = cls(tree, known, tuple(steps), tuple(relations))
        vars(derivation)["expr"] = expr
        return derivation

    @cached_property
    def expr(self) -> sp.Basic:
        """The result as a SymPy expression."""
        from mdlsym.formula.symbolic import to_sympy

        return to_sympy(self.tree, self.scope)

    @cached_property
    def latex(self) -> str:
        """The result as LaTeX that can be read back."""
        return _printed(self.shown or self.tree, self.scope)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """What was done, line by line."""
        return tuple(
            line if isinstance(line, Step) else Step(line[0], _printed(line[1], self.scope))
            for line in self.working
        )

    def __repr__(self) -> str:
        return f"Derivation({self._with_conditions()})"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self._with_conditions()}$"

    def _with_conditions(self) -> str:
        parts = (self.shown or self.tree, *self.conditions)
        return r", \quad ".join(_printed(part, self.scope) for part in parts)


def _printed(result: Node | sp.Basic, scope: Scope) -> str:
    if isinstance(result, Node):
        from mdlsym.formula.printing import to_latex

        return to_latex(result, scope)
    import sympy

    return str(sympy.latex(result))
