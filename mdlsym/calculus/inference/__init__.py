"""Densities, conditioning, information and optima."""
