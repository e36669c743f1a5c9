"""Read LaTeX: formulas, their declarations, and the source of documents."""

from mdlsym.latex.declarations.scopes import read_scope
from mdlsym.latex.formula import read_formula

__all__ = ["read_formula", "read_scope"]
