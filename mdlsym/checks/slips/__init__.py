"""Find the small change that makes a failing step hold."""
