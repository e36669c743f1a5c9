"""The audit of "Statistical Performance Analysis of MDL Source Enumeration in Array Processing".

Its claims are in ``equations.tex``, under ``declarations.txt``. The modules here judge those that
need a derivation or a simulation.
"""

from pathlib import Path


def __getattr__(name: str) -> object:
    """Build ``PAPER`` on first use, so that the samplers can be imported with NumPy alone."""
    if name != "PAPER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mdlsym.claims import Paper
    from mdlsym_verify.documents import claims
    from mdlsym_verify.mdl import accuracy, events, figures, miss, noise, signal_models, theorems

    parts = (theorems, noise, events, miss, signal_models, accuracy)
    judges = {label: judge for part in parts for label, judge in part.JUDGES.items()}
    return Paper(
        "mdl",
        "Statistical Performance Analysis of MDL Source Enumeration in Array Processing",
        claims(Path(__file__).parent, judges),
        note="Simulations use circular Gaussian data and a noise power of 1 unless they say so.",
        figures=figures.FIGURES,
        citation="A correspondence in the EDICS categories SAM-PERF and SAM-SDET. The text at hand"
        " names no authors, journal or year, and lacks its list of references.",
    )
