"""Check derivations, audit a paper's equations and generate closed-form code.

Names are loaded on first use, so that the numeric runtime never imports SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mdlsym.errors import AccuracyWarning, InputError

if TYPE_CHECKING:
    from mdlsym import calculus, ica, mdl, rmt
    from mdlsym.api.checking import assert_holds, check
    from mdlsym.api.deriving import Derivation, derive
    from mdlsym.api.documents import check_document
    from mdlsym.api.emitting import emit
    from mdlsym.claims import Verdict

__version__ = "0.2.0"
__all__ = [
    "AccuracyWarning",
    "Derivation",
    "InputError",
    "Verdict",
    "assert_holds",
    "calculus",
    "check",
    "check_document",
    "derive",
    "emit",
    "ica",
    "mdl",
    "rmt",
]

_HOMES = {
    "Verdict": "claims",
    **dict.fromkeys(("assert_holds", "check"), "api.checking"),
    **dict.fromkeys(("Derivation", "derive"), "api.deriving"),
    "check_document": "api.documents",
    "emit": "api.emitting",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"mdlsym.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"mdlsym.{name}")
    raise AttributeError(f"module 'mdlsym' has no attribute {name!r}")
