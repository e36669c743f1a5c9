"""Evaluate formulas in ball arithmetic, so that every value carries its error."""
