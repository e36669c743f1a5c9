"""One record for each function, matrix operator and law.

The records state their mathematics as templates: text in Python's syntax whose names are the
record's parameters and the tree's operations. :func:`mdlsym.formula.templates.fill` makes trees of
them. To add a function, add its name to ``names.py`` and its record; the tests check the record's
parts against each other.
"""

from collections.abc import Callable

from mdlsym.catalogue.bessel import BESSEL
from mdlsym.catalogue.elementary import ELEMENTARY
from mdlsym.catalogue.gammas import GAMMAS
from mdlsym.catalogue.laws import LAWS
from mdlsym.catalogue.names import FunctionName
from mdlsym.catalogue.operators import OPERATORS
from mdlsym.catalogue.records import Function, Law, Operator
from mdlsym.catalogue.special import HYPERGEOMETRIC, SPECIAL

FUNCTIONS: dict[str, Function] = {
    record.name: record for record in (*ELEMENTARY, *GAMMAS, *SPECIAL, *BESSEL)
}
PRIMITIVES = {
    primitive.name: primitive
    for primitives in (*(record.primitives for record in FUNCTIONS.values()), HYPERGEOMETRIC)
    for primitive in primitives
}

__all__ = [
    "FUNCTIONS",
    "LAWS",
    "OPERATORS",
    "PRIMITIVES",
    "Function",
    "Law",
    "Operator",
    "functions",
]


def functions(test: Callable[[Function], object]) -> tuple[FunctionName, ...]:
    """Name the functions whose records pass a test."""
    return tuple(record.name for record in FUNCTIONS.values() if test(record))
