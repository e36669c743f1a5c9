"""The two signal models where the weakest source nears the noise: (43) to (46)."""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import eigenvalue_cumulant
from mdlsym.calculus.eigen.cumulants import n as snapshots
from mdlsym_derivations.steps import step

L, n = sp.symbols("L n", integer=True, positive=True)
sigma, lambda_d, lambda_i = sp.symbols("sigma lambda_d lambda_i", positive=True)

EDGE = sigma**2 * (1 + sp.sqrt(L / n)) ** 2
"""The model, (44): the weakest signal eigenvalue is at the upper edge of the noise's."""

_VARIANCE = r"\operatorname{Var}(l_d)"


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
        step(
            rf"The bias of $l_d$ from $\lambda_i$, to order $1/n$, for {model} signals", "b_i", bias
        ),
        step(
            r"Put the noise power $\sigma^2$ for $\lambda_d$ in the numerator, and keep the gap",
            "b_i",
            leading,
            r"\approx",
        ),
    ]
    return Derivation.from_sympy(leading, steps=steps)


@cache
def variance(model: str) -> Derivation:
    """Derive Var l_d to order 1/n."""
    result = _cumulant((0, 0), model)
    title = f"The variance of the weakest source's eigenvalue to order $1/n$, for {model} signals"
    return Derivation.from_sympy(result, steps=[step(title, _VARIANCE, result, r"\approx")])


def at_edge(expr: sp.Expr) -> sp.Expr:
    """Put lambda_d at the edge, and keep the first order in the square root of L/n."""
    small = sp.Dummy(positive=True)
    in_small = expr.subs(lambda_d, EDGE).subs(L, n * small**2)
    linear = sp.factor(in_small.subs(small, 0) + small * in_small.diff(small).subs(small, 0))
    return linear.subs(small, sp.sqrt(L / n))


@cache
def variance_at_edge(model: str) -> Derivation:
    """Derive Var l_d at the edge, to first order in the square root of L/n."""
    result = at_edge(variance(model).expr)
    steps = [
        *variance(model).working,
        step(r"Assume (44), and that $L \ll n$", lambda_d, EDGE),
        step(r"Keep the first order in $\sqrt{L/n}$", _VARIANCE, result, r"\approx"),
    ]
    return Derivation.from_sympy(result, steps=steps)
