"""The names of the records, as types, so that a misspelt one is caught before it runs."""

from typing import Literal

# fmt: off
FunctionName = Literal[
    "exp", "log", "sqrt", "abs", "re", "im", "conj", "arg", "sign", "floor", "ceiling",
    "min", "max", "delta", "atan2",
    "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "sech", "csch",
    "asin", "acos", "atan", "acot", "asec", "acsc", "asinh", "acosh", "atanh", "acoth",
    "gamma", "digamma", "polygamma", "factorial", "factorial2", "beta", "binomial", "rising",
    "uppergamma", "lowergamma", "betainc", "erf", "erfc", "erfi", "erfinv", "erfcinv", "Q", "Qinv",
    "marcumq", "Ei", "Si", "Ci", "li", "expint", "zeta", "hurwitz", "polylog", "lambertw",
    "besselj", "bessely", "besseli", "besselk",
]
OperatorName = Literal[
    "transpose", "adjoint", "conj", "re", "im", "exp", "log", "sqrt", "trace", "det", "rank",
    "pinv", "vec", "diag", "kron", "hadamard", "entry", "column", "norm", "eigenvalue", "singular",
]
# fmt: on
