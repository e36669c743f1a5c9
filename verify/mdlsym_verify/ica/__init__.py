"""The audit of "Performance Study for Complex Independent Component Analysis".

Its claims are in ``equations.tex``, under ``declarations.txt``. The modules here judge those that
need a derivation or a numerical solution.
"""

from pathlib import Path


def __getattr__(name: str) -> object:
    """Build ``PAPER`` on first use, so that the witnesses can be imported without the library."""
    if name != "PAPER":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mdlsym.claims import Paper
    from mdlsym_verify.documents import claims
    from mdlsym_verify.ica import bias, bounds, demixing, figures, sources

    judges = sources.JUDGES | bounds.JUDGES | bias.JUDGES | demixing.JUDGES
    return Paper(
        "ica",
        "Performance Study for Complex Independent Component Analysis",
        claims(Path(__file__).parent, judges),
        note="Only the abstract and the appendices are at hand. The chapter has a published"
        " erratum, which was not seen and may already mend some of these findings. The stationarity"
        r" condition (3.51) is taken to be $\mathbb{E}[\varphi^*(y) y^T] = I$, with the noise-free"
        " score.",
        figures=(figures.bound_against_estimator, figures.sinr_against_mmse),
        citation="Chapter 3 of the book doi:10.1007/978-3-642-55016-4. It builds on two papers of"
        " its authors: Loesch and Yang (IEEE, 2013), and one in the Proceedings of the 20th"
        " European Signal Processing Conference (EUSIPCO 2012). Its text points to an erratum under"
        " doi:10.1007/978-3-642-55016-4_3 and doi:10.1007/978-3-642-55016-4_20.",
    )
