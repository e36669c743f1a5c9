"""Evaluate sums, integrals, limits and derivatives."""
