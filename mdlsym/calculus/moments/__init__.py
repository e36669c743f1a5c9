"""Expectations of expressions in random variables."""
