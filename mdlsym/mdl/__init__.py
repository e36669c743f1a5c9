"""Predict, simulate and run MDL source enumeration."""

from mdlsym.mdl.array import signal_eigenvalues

__all__ = ["signal_eigenvalues"]
