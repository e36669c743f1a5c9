"""Run a theory forward in floating point: draw its primitives, and compute all that it defines.

Whatever has no definition is generic: a name is a fixed random value, a function a fixed random
smooth one, and a sum, integral or mean with no usable range a fixed linear functional. An identity
that holds in such an instance holds in any context.
"""
