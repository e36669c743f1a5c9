"""Derivatives by scalars, vectors and matrices."""
