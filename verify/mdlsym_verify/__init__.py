"""The two papers as printed, their claims, and independent samplers."""
