"""The SINR of output i in weak noise, for ICA and for the linear MMSE estimator.

The chapter's own formulas are not among the pages at hand. The model is that of ``bias``.
"""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.derivatives import wirtinger
from mdlsym_derivations.ica.bias import INDICES, C, R
from mdlsym_derivations.steps import step

power = sp.Symbol("sigma^2", positive=True)
G = {j: sp.Symbol(f"G_i{j}", complex=True) for j in INDICES}
FIRST_ORDER = {G[j]: int(j == "i") + power * C("i", j) for j in INDICES}
"""Row i of G = W A = I + sigma^2 C."""


def _squared(z: sp.Expr) -> sp.Expr:
    return z * z.conjugate()


def _noise_power() -> sp.Expr:
    return power * sum(G[j] * R(j, k) * G[k].conjugate() for j in INDICES for k in INDICES)


@cache
def expansion() -> Derivation:
    """Expand the SINR through its constant term. Two interferers stand for any number."""
    ratio = _squared(G["i"]) / (sum(_squared(G[j]) for j in INDICES[1:]) + _noise_power())
    signal, disturbance = sp.fraction(ratio.xreplace(FIRST_ORDER))
    scaled = signal / sp.expand(disturbance / power)
    leading, constant = scaled.subs(power, 0), sp.expand(scaled.diff(power).subs(power, 0))
    series = leading / power + constant
    steps = [
        step(
            r"Output $i$ has gains $G_{ij}$ on sources of unit power, and noise of covariance"
            r" $\sigma^2 R$ at the sources. Divide its signal by the rest",
            r"\mathrm{SINR}",
            ratio,
        ),
        step(
            r"Put $G = I + \sigma^2 C$ and expand in $\sigma^2$",
            r"\mathrm{SINR}",
            series,
            r"\approx",
        ),
    ]
    return Derivation.from_sympy(series, steps=steps)


@cache
def mmse(column: str = "j") -> Derivation:
    """Find the C_ij that minimises the mean square error of output i, to first order."""
    error = sum(_squared(G[j] - int(j == "i")) for j in INDICES) + _noise_power()
    slope = wirtinger.derivative(error, G[column], conjugate=True)
    (best,) = sp.solve(sp.expand(slope.xreplace(FIRST_ORDER)).coeff(power, 1), C("i", column))
    steps = [
        step("The mean square error of output $i$", "J", error),
        step("Differentiate", rf"\frac{{\partial J}}{{\partial G_{{i{column}}}^*}}", slope),
        step("Set the leading term to 0", C("i", column), best),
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
    lost = r"\mathrm{SINR}_{\mathrm{MMSE}} - \mathrm{SINR}"
    steps = [*expansion().working, *mmse().working, step("Subtract, for one interferer", lost, gap)]
    return Derivation.from_sympy(gap, steps=steps)
