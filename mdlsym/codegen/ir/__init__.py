"""The expressions that the generator works on."""
