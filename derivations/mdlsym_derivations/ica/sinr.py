"""The SINR of output i in weak noise, for ICA and for the linear MMSE estimator.

The chapter's own formulas are not among the pages at hand. The model is that of ``bias``.
"""

from functools import cache
from typing import Any

import sympy as sp

from mdlsym.calculus import Derivation, wirtinger
from mdlsym_derivations.ica.bias import INDICES, C, R
from mdlsym_derivations.ica.model import equation

power = sp.Symbol("sigma^2", positive=True)
ROW = {j: int(j == "i") + power * C("i", j) for j in INDICES}
"""Row i of G = W A."""


def _squared(z: Any) -> Any:
    return z * z.conjugate()


def _noise_power() -> Any:
    return power * sum(ROW[j] * R(j, k) * ROW[k].conjugate() for j in INDICES for k in INDICES)


@cache
def expansion() -> Derivation:
    """Expand the SINR through its constant term. Two interferers stand for any number."""
    signal = _squared(ROW["i"])
    disturbance = sum(_squared(ROW[j]) for j in INDICES[1:]) + _noise_power()
    scaled = signal / sp.expand(disturbance / power)
    leading, constant = scaled.subs(power, 0), sp.expand(scaled.diff(power).subs(power, 0))
    series = leading / power + constant
    steps = [
        ("Signal over interference and noise", equation("SINR", signal / disturbance)),
        ("Expand in the noise power; C_ii drops out, and each interferer adds a term", series),
    ]
    return Derivation.from_sympy(series, steps=steps)


@cache
def mmse() -> Derivation:
    """Find the C_ij that minimises the mean square error of output i, to first order."""
    error = sum(_squared(ROW[j] - int(j == "i")) for j in INDICES) + _noise_power()
    slope = sp.expand(wirtinger.derivative(error, C("i", "j"), conjugate=True))
    (best,) = sp.solve(slope.coeff(power, 2), C("i", "j"))
    steps = [
        ("The mean square error", error),
        ("Its derivative by the conjugate of C_ij", slope),
        ("Set the leading term to 0", equation(C("i", "j"), best)),
    ]
    return Derivation.from_sympy(best, steps=steps)


@cache
def loss() -> Derivation:
    """Find what interferer j costs a demixer with bias C, against MMSE, as the noise fades."""
    series = expansion().expr
    gap = sp.factor(series.subs(C("i", "j"), mmse().expr) - series)
    for factor in sorted(gap.args, key=sp.count_ops):
        if factor.is_Add and factor.conjugate() in gap.args:
            gap *= sp.Abs(factor) ** 2 / _squared(factor)
    steps = [*expansion().working, *mmse().working, ("Subtract", gap)]
    return Derivation.from_sympy(gap, steps=steps)
