"""Predict, simulate and run MDL source enumeration."""

from mdlsym.mdl.array import signal_eigenvalues
from mdlsym.mdl.simulation import Simulation, simulate

__all__ = ["Simulation", "signal_eigenvalues", "simulate"]
