"""Predict and measure the performance of ICA on complex generalised Gaussian sources."""

from mdlsym.ica.estimator import estimate_demixing
from mdlsym.ica.ggd import GGDMoments, ggd_logpdf, ggd_moments, ggd_pdf, ggd_sample, ggd_score
from mdlsym.ica.performance import SINR, crb, demixing_bias, demixing_matrix, sinr

__all__ = [
    "SINR",
    "GGDMoments",
    "crb",
    "demixing_bias",
    "demixing_matrix",
    "estimate_demixing",
    "ggd_logpdf",
    "ggd_moments",
    "ggd_pdf",
    "ggd_sample",
    "ggd_score",
    "sinr",
]
