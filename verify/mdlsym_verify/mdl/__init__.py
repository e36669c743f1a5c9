"""The audit of "Statistical Performance Analysis of MDL Source Enumeration in Array Processing".

Numbered equations are kept as printed. A statement in the prose has a short name, and a formula
that says the same.
"""

from typing import Any

from mdlsym.claims import Claim, Paper


def __getattr__(name: str) -> Any:
    """Build ``PAPER`` on first use, so that the samplers can be imported with NumPy alone."""
    if name != "PAPER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mdlsym_verify.mdl import (
        accuracy,
        events,
        figures,
        lemma,
        miss,
        model,
        noise,
        signal_models,
        solver,
        theorems,
    )

    parts = (model, lemma, theorems, noise, events, solver, miss, signal_models, accuracy)
    return Paper(
        "mdl",
        "Statistical Performance Analysis of MDL Source Enumeration in Array Processing",
        sorted((claim for part in parts for claim in part.CLAIMS), key=_place),
        note="Simulations use circular Gaussian data and a noise power of 1 unless they say so.",
        figures=figures.FIGURES,
    )


def _place(claim: Claim) -> float:
    return int(claim.label) if claim.label.isdigit() else float("inf")
