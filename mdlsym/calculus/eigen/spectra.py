"""Check the spectra, indices and orders that the eigenvalue calculus is given."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import TypeAlias, TypeVar

import sympy as sp

from mdlsym.errors import InputError, OutOfReach

T = TypeVar("T")
Scalar: TypeAlias = sp.Expr | complex
"""What a user may give for an eigenvalue or an entry."""


def as_list(values: Iterable[T], name: str) -> list[T]:
    """Return the items of an ordered collection."""
    ordered = isinstance(values, Iterable) and not isinstance(values, str | Mapping | Set)
    if not (ordered or isinstance(values, sp.MatrixBase)) or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{name} must be a sequence, not {values!r:.60}")
    return list(values)


def scalar(value: object, name: str) -> sp.Expr:
    """Return a finite number or a scalar SymPy expression. Text is never parsed."""
    try:
        converted = sp.sympify(value, strict=True)
    except sp.SympifyError:
        converted = None
    if not isinstance(converted, sp.Expr) or converted.is_Matrix:
        raise InputError(f"{name} must hold numbers or SymPy scalars, not {value!r:.60}")
    if converted.has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        raise InputError(f"{name} must be finite, but got {converted}")
    return converted


def scalars(values: Iterable[object], name: str) -> list[sp.Expr]:
    """Return a list of finite numbers or scalar SymPy expressions."""
    return [scalar(value, name) for value in as_list(values, name)]


def same(a: sp.Expr, b: sp.Expr) -> bool:
    """Tell whether two eigenvalues are equal for all values of their symbols."""
    gap = a - b
    if all(value.is_Atom for value in (a, b)):
        return bool(gap.is_Number and gap.is_zero)
    return bool(sp.simplify(gap).is_zero)


def check_order(order: object, highest: int) -> None:
    """Require a whole order within the limit."""
    if not isinstance(order, Integral) or isinstance(order, bool) or int(order) < 0:
        raise InputError(f"order must be a whole number, 0 or more, not {order!r}")
    if int(order) > highest:
        raise OutOfReach(f"order {order} is beyond the limit of {highest}")


def check_index(index: object, size: int) -> None:
    """Require a place in a spectrum of this size."""
    if not isinstance(index, Integral) or isinstance(index, bool) or not 0 <= int(index) < size:
        raise InputError(f"index {index!r} is not a place in a spectrum of {size}, counted from 0")


def require_simple(values: Sequence[sp.Expr], index: int) -> None:
    """Require that the eigenvalue at ``index`` stands apart from the others."""
    if any(same(value, values[index]) for j, value in enumerate(values) if j != index):
        raise OutOfReach(
            f"the eigenvalue {values[index]} at index {index} is repeated: it splits at the first "
            "order, so it has no series of its own"
        )
