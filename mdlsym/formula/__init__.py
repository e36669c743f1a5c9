"""Formulas as immutable trees that keep exactly what was written, and their declarations."""
