"""The audit of "Performance Study for Complex Independent Component Analysis".

Numbered equations are kept as printed. A statement in the prose has a short name, and a formula
that says the same.
"""

from typing import Any


def __getattr__(name: str) -> Any:
    """Load ``PAPER`` on first use, so that the witnesses can be imported without the library."""
    if name != "PAPER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mdlsym_verify.ica.paper import PAPER

    return PAPER
