"""Generate numeric code from formulas."""

import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.printing.numpy import SciPyPrinter

from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node

_HEAD = '''# ruff: noqa
# fmt: off
# mypy: ignore-errors
import functools

import numpy
import scipy.constants
import scipy.special
from numpy.typing import ArrayLike, NDArray
'''


@dataclass(frozen=True)
class ClosedForm:
    """A derived result to generate: ``where`` declares its symbols, in argument order."""

    name: str
    expr: sympy.Expr
    where: Sequence[str]
    summary: str


def _function(name: str, expr: sympy.Expr, scope: Scope, summary: str) -> str:
    used = {symbol.name: symbol for symbol in expr.free_symbols}
    names = [*scope.variables, *sorted(used.keys() - scope.variables.keys())]
    legal = {n: re.sub(r"\W", "", n) + "_" * keyword.iskeyword(n) for n in names}
    expr = expr.xreplace({symbol: sympy.Symbol(legal[n]) for n, symbol in used.items()})
    signature = ", ".join(f"{n}: ArrayLike" for n in legal.values())
    lines = [f"def {name}({signature}) -> NDArray[numpy.float64]:", f"    {summary!r}"]
    lines += [f"    {n} = numpy.asarray({n}) + 0.0" for n in legal.values()]
    lines += [f"    return {SciPyPrinter().doprint(expr)}"]
    return "\n\n" + "\n".join(lines) + "\n"


def module(forms: Sequence[ClosedForm], banner: str) -> str:
    """Write a NumPy module with one function for each closed form."""
    from mdlsym.latex import read_scope

    bodies = (_function(f.name, f.expr, read_scope(f.where), f.summary) for f in forms)
    return f'"""{banner}"""\n\n' + _HEAD + "".join(bodies)


def generate(tree: Node, scope: Scope, *, target: str = "numpy", name: str = "f") -> str:
    """Write the source of a function that evaluates a formula."""
    from mdlsym.formula.symbolic import to_sympy

    body = tree.args[1] if tree.op in ("eq", "define") else tree
    return _HEAD + _function(name, to_sympy(body, scope), scope, "Evaluate the formula.")


def compile_function(tree: Node, scope: Scope) -> Callable[..., Any]:
    """Return the generated NumPy function itself."""
    namespace: dict[str, Any] = {}
    exec(generate(tree, scope), namespace)  # noqa: S102
    function: Callable[..., Any] = namespace["f"]
    return function
