"""Parse the mathematics of one formula."""
