"""Read what a user passes: LaTeX or SymPy, and declarations. The readers load on first use."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from mdlsym.claims import Reading
from mdlsym.errors import InputError

if TYPE_CHECKING:
    import sympy as sp

    from mdlsym.formula.scope import Scope

Formula: TypeAlias = "str | sp.Basic | sp.MatrixBase"
"""LaTeX, or a SymPy object."""


def declared(where: Iterable[str]) -> Scope:
    from mdlsym.latex import read_scope

    return read_scope(lines_of(where))


def lines_of(where: Iterable[str]) -> list[str]:
    """Take one declaration or several."""
    lines = [where] if isinstance(where, str) or not isinstance(where, Iterable) else list(where)
    if not all(isinstance(line, str) for line in lines):
        raise InputError("where takes declarations as text, such as ['x > 0']")
    return lines


def read(formula: Formula, scope: Scope) -> Reading:
    if isinstance(formula, str):
        from mdlsym.latex import read_formula

        return read_formula(formula, scope)
    if not hasattr(formula, "free_symbols"):
        raise InputError(f"a formula is LaTeX or a SymPy object, not {type(formula).__name__}")
    from mdlsym.formula.symbolic import from_sympy

    return Reading(*from_sympy(formula, scope))
