"""Read LaTeX: formulas, their declarations, and whole documents."""

from mdlsym.latex.declarations import read_scope
from mdlsym.latex.formula import read_formula

__all__ = ["read_formula", "read_scope"]
