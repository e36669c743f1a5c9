"""Formulas with vectors and matrices, as programs of array steps around scalar kernels."""
