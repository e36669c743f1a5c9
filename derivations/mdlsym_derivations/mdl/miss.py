"""The miss probability for any number of sources: (31) to (33), (41) and (42).

The method: the weakest source's eigenvalue l_d is Gaussian, with its mean and variance to order
1/n; the mean a_d of the smaller ones is constant; and a miss is l_d < T_x a_d.
"""

from collections.abc import Sequence

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import eigenvalue_cumulant
from mdlsym.codegen import ClosedForm
from mdlsym_derivations.steps import latex, mean_of, step

L = sp.Symbol("L", integer=True, positive=True)
sigma, T_x, a, v = sp.symbols("sigma T_x a v", positive=True)
mu = sp.Symbol("mu", real=True)
MODELS = ("stochastic", "deterministic")


def cumulant(indices: Sequence[int], signal: Sequence[sp.Expr], **data: str) -> sp.Expr:
    """The model: the signal eigenvalues stand above L - d that equal the noise power."""
    spectrum = [*signal, (sigma**2, L - len(signal))]
    return eigenvalue_cumulant(indices, spectrum, order=1, noise_power=sigma**2, **data)


def weakest_mean(signal: Sequence[sp.Expr], **data: str) -> Derivation:
    """Derive E l_d, as in (31) and (41)."""
    mean = cumulant([len(signal) - 1], signal, **data)
    title = (
        r"The sources' eigenvalues are distinct, and the others equal the noise power $\sigma^2$."
        " Sum the bias of order $1/n$ over all of them"
    )
    line = step(title, mean_of(f"l_{len(signal)}"), mean, r"\approx")
    return Derivation.from_sympy(mean, steps=[line])


def weakest_variance(signal: Sequence[sp.Expr], **data: str) -> Derivation:
    """Derive Var l_d, as in (31) and (41)."""
    variance = cumulant([len(signal) - 1] * 2, signal, **data)
    left = rf"\operatorname{{Var}}(l_{len(signal)})"
    line = step("The variance to order $1/n$", left, variance, r"\approx")
    return Derivation.from_sympy(variance, steps=[line])


def noise_mean(signal: Sequence[sp.Expr], **data: str) -> Derivation:
    """Derive E a_d, as in (32) and (42), from the trace, which has no bias."""
    d = len(signal)
    trace = sum(signal) + (L - d) * sigma**2
    means = [cumulant([k], signal, **data) for k in range(d)]
    rest = (trace - sum(means)) / (L - d)
    # What two sources do to each other cancels, which leaves each one's push on the noise.
    pushes = [sp.factor((value - mean).diff(L)) for value, mean in zip(signal, means, strict=True)]
    rational, *_ = sp.field(list(sp.ordered(rest.free_symbols)), sp.QQ)
    mean = rational(rest - sum(pushes)).as_expr() + sum(pushes)
    steps = [
        step(
            r"The trace has no bias, and the noise eigenvalues of $R$ equal $\sigma^2$",
            mean_of(r"\operatorname{tr} \hat{R}"),
            trace,
        ),
        step(
            "Take away the signal eigenvalues' means, to order $1/n$, and share the rest",
            mean_of(f"a_{d}"),
            rest,
            r"\approx",
        ),
        step("The biases between sources cancel in pairs", mean_of(f"a_{d}"), mean, r"\approx"),
    ]
    return Derivation.from_sympy(mean, steps=steps)


def below_threshold(mean: sp.Expr, deviation: sp.Expr, threshold: sp.Expr) -> Derivation:
    """Derive (33): the chance that a Gaussian ratio falls short of the threshold."""
    u, z = sp.symbols("u z", real=True)
    density = sp.exp(-(u**2) / 2) / sp.sqrt(2 * sp.pi)
    primitive = sp.integrate(density, u)
    if sp.simplify(primitive.diff(u) - density) != 0:
        raise ArithmeticError("the primitive does not give back the density")
    # The density is even, so this is also the tail above -z, where erfc loses no digits.
    tail = sp.expand((primitive.subs(u, sp.oo) - primitive).rewrite(sp.erfc))
    probability = tail.subs(u, (mean - threshold) / deviation)
    event = rf"\Pr(x < {latex(threshold)})"
    steps = [
        step(
            f"Take the ratio $x$ to be Gaussian, with mean ${latex(mean)}$ and deviation"
            f" ${latex(deviation)}$. Standardise the threshold",
            z,
            (threshold - mean) / deviation,
        ),
        step("Integrate the density up to it", event, sp.Integral(density, (u, -sp.oo, z))),
        step("In closed form", event, probability),
    ]
    return Derivation.from_sympy(probability, steps=steps)


def closed_forms() -> list[ClosedForm]:
    """What the runtime sums over the sources, with the noise power as the unit."""
    own, other = sp.symbols("x y", positive=True)
    forms = []
    for model in MODELS:
        mean, variance = (
            eigenvalue_cumulant(indices, [own, other], order=1, model=model)
            for indices in ([0], [0, 0])
        )
        forms += [
            ClosedForm(
                f"{model}_bias",
                mean - own,
                ("x >= 1", "y >= 1", "n >= 2"),
                f"The bias that an eigenvalue y gives to the estimate of x, in the {model} model.",
            ),
            ClosedForm(
                f"{model}_variance",
                variance,
                ("x >= 1", "n >= 2"),
                f"The variance of the estimate of an eigenvalue x, in the {model} model.",
            ),
        ]
    miss = below_threshold(mu, sp.sqrt(v), T_x * a).expr
    where = ("mu in R", "v > 0", "a in R", "T_x > 1")
    return [*forms, ClosedForm("miss", miss, where, "(33): P(l < T_x a) for l ~ N(mu, v).")]
