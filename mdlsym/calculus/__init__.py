"""The exact calculus: matrix identities, Gaussian moments, derivatives and expansions.

Names are loaded on first use, so that importing one module does not import the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdlsym.calculus.derivation import Derivation

if TYPE_CHECKING:
    from mdlsym.calculus.cumulants import eigenvalue_cumulant
    from mdlsym.calculus.resolution import derive, resolve

__all__ = ["Derivation", "derive", "eigenvalue_cumulant", "resolve"]

_HOMES = {"derive": "resolution", "resolve": "resolution", "eigenvalue_cumulant": "cumulants"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
