"""The chapter, as the audit finds it."""

from mdlsym.claims import Claim, Paper
from mdlsym_verify.ica import (
    bias_claims,
    bound_claims,
    expansion_claims,
    figures,
    sinr_claims,
    source_claims,
)
from mdlsym_verify.ica.printed import EQUATIONS


def _place(claim: Claim) -> int:
    """Put the equations in their printed order, and the prose after them."""
    return list(EQUATIONS).index(claim.label) if claim.label in EQUATIONS else len(EQUATIONS)


_MODULES = source_claims, bound_claims, bias_claims, expansion_claims, sinr_claims

PAPER = Paper(
    "ica",
    "Performance Study for Complex Independent Component Analysis",
    sorted((claim for module in _MODULES for claim in module.CLAIMS), key=_place),
    note=(
        "Only the abstract and the appendices are at hand. The chapter has a published erratum,"
        " which was not seen and may already mend some of these findings. The stationarity"
        " condition (3.51) is taken to be E[conj(phi(y)) y^T] = I, with the noise-free score."
    ),
    figures=(figures.bound_against_estimator, figures.sinr_against_mmse),
)
