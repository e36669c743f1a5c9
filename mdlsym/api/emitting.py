"""Turn formulas into code."""

from collections.abc import Iterable
from typing import Any

from mdlsym.api.deriving import as_reading


def emit(formula: Any, where: Iterable[str] = (), *, target: str = "numpy", name: str = "f") -> str:
    """Return source code that evaluates a formula accurately over its declared domain.

    Parameters
    ----------
    formula
        LaTeX, a SymPy expression or a derivation.
    where
        Declarations. The function takes its arguments in this order.
    target
        ``"numpy"``, ``"c"`` or ``"matlab"``.
    """
    from mdlsym.codegen import generate

    reading = as_reading(formula, where)
    return generate(reading.tree, reading.scope, target=target, name=name)
