"""Measure the accuracy of a form over its domain."""
