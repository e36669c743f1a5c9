"""Limit laws of sample eigenvalues, with the methods of a frozen scipy.stats distribution."""

from mdlsym.rmt.bulk import MarchenkoPastur, marchenko_pastur
from mdlsym.rmt.distribution import Distribution
from mdlsym.rmt.edge import TracyWidom, tracy_widom

__all__ = ["Distribution", "MarchenkoPastur", "TracyWidom", "marchenko_pastur", "tracy_widom"]
