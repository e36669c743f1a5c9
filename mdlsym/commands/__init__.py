"""One module for each command: its arguments, its output and its exit code."""
