"""The scalar functions that a formula may use, with how many arguments each takes.

Names and argument orders are SymPy's, but for ``Q`` (the Gaussian tail), ``Qinv``, ``conj``,
``abs``, ``min``, ``max``, ``lambertw(x, branch)``, ``hurwitz(s, a)``, ``rising(x, n)`` and
``delta(i, j)``. ``exp``, ``log``, ``sqrt``, ``conj``, ``re`` and ``im`` take matrices too.
"""

_UNARY = """
    exp log sqrt abs re im conj arg sign floor ceiling
    sin cos tan cot sec csc sinh cosh tanh coth sech csch
    asin acos atan acot asec acsc asinh acosh atanh acoth
    gamma digamma factorial factorial2 zeta erf erfc erfi erfinv erfcinv Q Qinv Ei Si Ci li
"""
_BINARY = """
    min max atan2 beta binomial rising delta polygamma hurwitz polylog lambertw expint
    besselj bessely besseli besselk uppergamma lowergamma
"""

FUNCTIONS = dict.fromkeys(_UNARY.split(), 1) | dict.fromkeys(_BINARY.split(), 2)
FUNCTIONS |= {"marcumq": 3, "betainc": 3}
