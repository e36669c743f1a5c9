"""Draw points at which every premise holds."""
