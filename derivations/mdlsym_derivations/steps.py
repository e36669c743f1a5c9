"""Write the lines of a derivation. Each is a whole relation, with a left side."""

from typing import TypeAlias

import sympy as sp

from mdlsym.claims import Step
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import Node

Quantity: TypeAlias = str | Node | sp.Basic


def latex(quantity: Quantity) -> str:
    """Write a tree or a SymPy expression. Text is LaTeX already."""
    if isinstance(quantity, str):
        return quantity
    return to_latex(quantity) if isinstance(quantity, Node) else str(sp.latex(quantity))


def step(title: str, left: Quantity, right: Quantity, relation: str = "=") -> Step:
    return Step(title, f"{latex(left)} {relation} {latex(right)}")


def mean_of(quantity: Quantity) -> str:
    return rf"\mathbb{{E}}\left[{latex(quantity)}\right]"
