"""Perturbation and fluctuation of eigenvalues."""
