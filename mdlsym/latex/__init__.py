"""Read LaTeX: formulas, their declarations, and whole documents."""

from mdlsym.latex.declarations import read_scope
from mdlsym.latex.document import Document, read_document
from mdlsym.latex.drafts import draft
from mdlsym.latex.formula import read_formula

__all__ = ["Document", "draft", "read_document", "read_formula", "read_scope"]
