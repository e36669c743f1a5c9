"""The two papers' results, each computed from its model."""
