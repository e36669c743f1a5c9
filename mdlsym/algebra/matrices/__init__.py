"""The normal form of matrix expressions in symbolic dimension.

A *form* is a sum of noncommutative words in matrix *letters*. Its coefficients are *ratios* of
polynomials in scalar *atoms*, such as traces. Every rule holds wherever the expression is defined.
"""
