"""Check derivations, audit a paper's equations and generate closed-form code."""
