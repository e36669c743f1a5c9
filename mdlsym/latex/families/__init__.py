"""Families of symbols, such as x_1, x_2, ..., each held in one vector or matrix."""
