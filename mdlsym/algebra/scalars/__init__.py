"""Rational functions over scalar atoms."""
