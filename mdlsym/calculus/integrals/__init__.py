"""Definite integrals, by rules whose conditions are known."""
