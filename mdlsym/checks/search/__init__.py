"""Search for a counterexample."""
