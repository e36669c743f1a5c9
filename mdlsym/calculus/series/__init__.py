"""Limits, series and asymptotic expansions."""
