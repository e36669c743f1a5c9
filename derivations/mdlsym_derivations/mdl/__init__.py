"""Derivations for "Statistical Performance Analysis of MDL Source Enumeration in Array Processing".

Each module starts from the paper's model, in the paper's letters, and computes one result.
"""
