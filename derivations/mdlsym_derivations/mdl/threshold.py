"""The threshold equation log Q(x) = T of (27), its quadratic (29) and its step (30), (40)."""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.codegen import ClosedForm
from mdlsym_derivations.mdl.criterion import L, compare, d, exponential, x
from mdlsym_derivations.steps import latex, step

T, u, m = sp.symbols("T u m", positive=True)


@cache
def log_q() -> sp.Expr:
    """Return log Q at x = 1 + u, in the number m = L - d + 1 of eigenvalues that it weighs."""
    general = compare().log_q.subs({x: 1 + u, L: m + d - 1})
    return general.replace(sp.log, lambda argument: sp.log(sp.expand(argument)))


@cache
def quadratic_start() -> Derivation:
    """Follow the text to (29): expand the left of (28) to second order, with L large."""
    left = exponential(log_q()) * (1 + u)
    taylor = sum(sp.factor(left.diff(u, k).subs(u, 0)) * u**k / sp.factorial(k) for k in range(3))
    quadratic = sp.Eq(sp.limit(taylor, m, sp.oo), (1 + u) * sp.exp(T))
    root = max(sp.solve(quadratic, u, check=False), key=lambda value: value.subs(T, 1))
    start = sp.expand(1 + root).replace(sp.Pow, lambda base, power: sp.expand(base) ** power)
    steps = [
        step(
            r"Exponentiate $\log Q(x) = T$, with $x = 1 + u$ and $m = L - d + 1$",
            left,
            quadratic.rhs,
        ),
        step("Expand the left side to second order in $u$", left, taylor, r"\approx"),
        step("Let $m$ be large", *quadratic.args),
        step("Take the root above 1", x, start),
    ]
    return Derivation.from_sympy(start, steps=steps)


@cache
def step_factor() -> Derivation:
    """Derive what multiplies T - log Q(x) in the first-order step towards the root."""
    slope = sp.factor(compare().log_q.diff(x).subs(L, u + d)).subs(u, L - d)
    steps = [
        step(
            r"The threshold for $d$ sources solves $\log Q(x) = T$", r"\log Q(x)", compare().log_q
        ),
        step("Its slope", r"\frac{d}{dx} \log Q(x)", slope),
        step(
            "A first-order step divides the residual by the slope",
            r"x_{\text{next}} - x",
            rf"(T - \log Q(x)) {latex(1 / slope)}",
        ),
    ]
    return Derivation.from_sympy(1 / slope, steps=steps)


def closed_forms() -> list[ClosedForm]:
    """What the runtime needs to solve the threshold equation by Newton's method in log x."""
    slope = sp.factor((1 + u) * log_q().diff(u))
    curvature = sp.factor(slope.diff(u).subs(u, 0))
    point = ("u > 0", "m >= 2")
    return [
        ClosedForm(
            "level",
            compare().level,
            ("L >= 2", "n >= L", "1 <= d <= L - 1"),
            "The level T of (25) and (37), for d sources.",
        ),
        ClosedForm("log_q", log_q(), point, "log Q(1 + u) of (24) and (38), with m = L - d + 1."),
        ClosedForm("log_slope", slope, point, "The slope of log Q against log x, at x = 1 + u."),
        ClosedForm(
            "log_start",
            sp.sqrt(2 * T / curvature),
            ("T > 0", "m >= 2"),
            "The logarithm of the threshold, to leading order in a small level T.",
        ),
    ]
