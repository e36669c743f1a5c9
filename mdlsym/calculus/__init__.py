"""The exact calculus: matrix identities, Gaussian moments, derivatives and expansions.

Names are loaded on first use, so that importing one module does not import the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdlsym.calculus.derivation import Derivation

if TYPE_CHECKING:
    from mdlsym.calculus.eigen.cumulants import cumulant_in_sums, eigenvalue_cumulant
    from mdlsym.calculus.eigen.perturbation import (
        cluster_series,
        eigenvalue_series,
        eigenvalue_term,
        eigenvector_series,
        eigenvector_term,
    )
    from mdlsym.calculus.requests import derive
    from mdlsym.calculus.resolution import resolve

__all__ = [
    "Derivation",
    "cluster_series",
    "cumulant_in_sums",
    "derive",
    "eigenvalue_cumulant",
    "eigenvalue_series",
    "eigenvalue_term",
    "eigenvector_series",
    "eigenvector_term",
    "resolve",
]

_HOMES = {
    "derive": "requests",
    "resolve": "resolution",
    "cumulant_in_sums": "eigen.cumulants",
    "eigenvalue_cumulant": "eigen.cumulants",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'eigen.perturbation')}"), name)
