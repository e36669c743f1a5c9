"""Read what a user passes: LaTeX or SymPy, and declarations."""

from collections.abc import Iterable
from typing import Any

from mdlsym.claims import Reading
from mdlsym.errors import InputError
from mdlsym.formula.scope import Scope
from mdlsym.latex import read_formula, read_scope


def declared(where: Iterable[str]) -> Scope:
    return read_scope(lines_of(where))


def lines_of(where: Iterable[str]) -> list[str]:
    """Take one declaration or several."""
    lines = [where] if isinstance(where, str) or not isinstance(where, Iterable) else list(where)
    if not all(isinstance(line, str) for line in lines):
        raise InputError("where takes declarations as text, such as ['x > 0']")
    return lines


def read(formula: Any, scope: Scope) -> Reading:
    if isinstance(formula, str):
        return read_formula(formula, scope)
    if not hasattr(formula, "free_symbols"):
        raise InputError(f"a formula is LaTeX or a SymPy object, not {type(formula).__name__}")
    from mdlsym.formula.symbolic import from_sympy

    return Reading(*from_sympy(formula, scope))
