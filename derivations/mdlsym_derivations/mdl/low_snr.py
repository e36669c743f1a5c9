"""The two signal models where the weakest source nears the noise: (43) to (46)."""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import eigenvalue_cumulant
from mdlsym.calculus.eigen.cumulants import n as snapshots

L, n = sp.symbols("L n", integer=True, positive=True)
sigma, lambda_d, lambda_i = sp.symbols("sigma lambda_d lambda_i", positive=True)

EDGE = sigma**2 * (1 + sp.sqrt(L / n)) ** 2
"""The model, (44): the weakest signal eigenvalue is at the upper edge of the noise's."""


def _cumulant(indices: tuple[int, ...], model: str) -> sp.Expr:
    spectrum = [lambda_d, lambda_i]
    general = eigenvalue_cumulant(indices, spectrum, order=1, model=model, noise_power=sigma**2)
    return general.subs(snapshots, n)


@cache
def bias_near_noise(model: str) -> Derivation:
    """Derive the bias that lambda_i gives to l_d, to leading order as lambda_d nears the noise."""
    bias = _cumulant((0,), model) - lambda_d
    top, bottom = sp.fraction(bias)
    # The gap is what becomes small, so only the numerator may take its limit.
    leading = top.subs(lambda_d, sigma**2) / bottom
    steps = [
        ("One term of the bias", bias),
        ("Put the noise power for λ_d in the numerator, and keep the gap", leading),
    ]
    return Derivation.from_sympy(leading, steps=steps)


@cache
def variance(model: str) -> Derivation:
    """Derive Var l_d to order 1/n."""
    result = _cumulant((0, 0), model)
    return Derivation.from_sympy(result, steps=[("The variance to order 1/n", result)])


@cache
def variance_at_edge(model: str) -> Derivation:
    """Derive Var l_d at the edge, to first order in the square root of L/n."""
    small = sp.Dummy(positive=True)
    at_edge = variance(model).expr.subs(lambda_d, EDGE)
    in_small = at_edge.subs(L, n * small**2)
    linear = sp.factor(in_small.subs(small, 0) + small * in_small.diff(small).subs(small, 0))
    result = linear.subs(small, sp.sqrt(L / n))
    steps = [
        *variance(model).working,
        ("Put λ_d at the edge", at_edge),
        ("Keep the first order in the square root of L/n", result),
    ]
    return Derivation.from_sympy(result, steps=steps)
