"""Rewrite an expression so that it keeps its digits."""
