"""Read the text between formulas."""
