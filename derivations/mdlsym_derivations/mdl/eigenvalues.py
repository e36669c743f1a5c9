"""Theorems 1 and 2, (10) to (13) and (51) to (55): perturbation theory joined to Lemma 1.

Write the sample covariance as R + Delta in the eigenbasis of R, taking p = 1 in (51). The entries
of Delta are bilinear forms in eigenvectors, so Lemma 1 gives their covariances. Different index
symbols stand for different eigenvalues.
"""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import cumulant_in_sums
from mdlsym.calculus.eigen.perturbation import (
    DELTA,
    SPECTRUM,
    eigenvalue_term,
    eigenvector_term,
    i,
    j,
    sum_over_others,
)
from mdlsym.claims import Step
from mdlsym.formula.symbolic import from_sympy
from mdlsym_derivations.mdl.lemma import QUESTION, bilinear_covariance
from mdlsym_derivations.steps import mean_of, step

n = sp.Symbol("n", integer=True, positive=True)
sigma = sp.Symbol("sigma", positive=True)


def eigenvalue(index: sp.Expr) -> sp.Expr:
    return SPECTRUM[index - 1, 0]


def powers(index: sp.Expr, model: str) -> dict[str, sp.Expr]:
    """The model: what Sigma and mu mu^H do to an eigenvector of R = Sigma + mu mu^H / n."""
    random = eigenvalue(index) if model == "stochastic" else sigma**2
    return {"Sigma": random, "mu": n * (eigenvalue(index) - random)}


def entry_covariance(
    first: sp.Expr, second: sp.Expr, model: str, field: str = "complex"
) -> sp.Expr:
    """Return the covariance of two entries of Delta: Lemma 1, with eigenvectors for its vectors."""
    places = (first.i + 1, first.j + 1, second.i + 1, second.j + 1)
    vectors = dict(zip(("alpha", "beta", "gamma", "zeta"), places, strict=True))

    def form(product: sp.Expr) -> sp.Expr:
        names = {matrix.name for matrix in product.atoms(sp.MatrixSymbol)}
        left, right = (vectors[name] for name in names & vectors.keys())
        (matrix,) = names - vectors.keys()
        return powers(left, model)[matrix] if left == right else sp.S.Zero

    lemma = bilinear_covariance(field).expr.replace(sp.Trace, form)
    return sp.factor(lemma.subs({s: n for s in lemma.free_symbols if s.name == "n"}))


@cache
def mean(model: str, field: str = "complex") -> Derivation:
    """Derive E l_i to order 1/n: (10) for the stochastic model, (12) for the deterministic."""
    zeroth, first, second = (eigenvalue_term(order).expr for order in range(3))
    summand = second.function.args[0].expr.subs(second.variables[0], j)
    # Delta has no mean and is Hermitian, so the mean of Delta_ij Delta_ji is a variance.
    entry, mirrored = DELTA[i - 1, j - 1], DELTA[j - 1, i - 1]
    variance = entry_covariance(entry, entry, model, field)
    result = zeroth + sum_over_others(summand.subs(entry * mirrored, variance), [j], [i])
    return _derived(
        result,
        *_model(model, field),
        _step("Perturb the eigenvalue to second order", "l_i", zeroth + first + second, r"\approx"),
        _step("Put eigenvectors into Lemma 1", mean_of(r"\Delta_{ij} \Delta_{ji}"), variance),
        _step(
            "Take the mean, in which the first order vanishes", mean_of("l_i"), result, r"\approx"
        ),
        _remainder("fourth", (i,), model, field),
    )


@cache
def covariance(other: sp.Expr, model: str, field: str = "complex") -> Derivation:
    """Derive Cov(l_i, l_other) to order 1/n: (11) and (13)."""
    first = eigenvalue_term(1).expr
    result = entry_covariance(first, first.subs(i, other), model, field)
    return _derived(
        result,
        *_model(model, field),
        _step("Perturb the eigenvalue to first order", "l_i", eigenvalue(i) + first, r"\approx"),
        _step(
            "Put eigenvectors into Lemma 1" + r", for $j \neq i$" * (other != i),
            rf"\operatorname{{Cov}}(l_i, l_{other})",
            result,
            r"\approx",
        ),
        _remainder("third", (i, other), model, field),
    )


@cache
def next_term(indices: tuple[sp.Expr, ...], model: str, field: str = "complex") -> sp.Expr:
    """Return the term in n^-2 that the theorems leave as a remainder."""
    terms = cumulant_in_sums(indices, order=2, field=field, model=model, noise_power=sigma**2)
    return terms[2] / n**2


@cache
def mixing_covariance(places: tuple[sp.Expr, ...], field: str = "complex") -> Derivation:
    """Derive (55): the covariance of the eigenvector's coefficients p t_ab and p t_cd."""
    first, second = (
        eigenvector_term(1).expr.subs({i: a, j: b}, simultaneous=True)
        for a, b in (places[:2], places[2:])
    )
    (entry, gap), (other_entry, other_gap) = sp.fraction(first), sp.fraction(second)
    result = entry_covariance(entry, other_entry, "deterministic", field) / (gap * other_gap)
    own = f"p t_{{{places[0]}{places[1]}}}"
    return _derived(
        result,
        *_model("deterministic", field),
        _step("Perturb the eigenvector to first order", own, first),
        _step(
            "Apply Lemma 1 to the two numerators",
            rf"\operatorname{{Cov}}({own}, p t_{{{places[2]}{places[3]}}})",
            result,
        ),
    )


def _model(model: str, field: str) -> list[Step]:
    """State the symbols and the premises."""
    given = r"\mu = 0" if model == "stochastic" else r"\Sigma = \sigma^2 I"
    return [
        Step(
            r"The $n$ snapshots are independent Gaussian columns of $Y$, with covariance $\Sigma$"
            rf" and means $\mu$. In the {model} model ${given}$",
            r"\hat{R} = Y Y^H / n, \quad R = \mathbb{E}[\hat{R}] = \Sigma + \mu \mu^H / n",
        ),
        Step(
            r"$l_i$ is the eigenvalue of $\hat{R}$ that tends to $\lambda_i$, which must not be"
            r" repeated. The number $L$ of sensors is fixed, and $\Delta$ is the sampling error",
            r"R v_i = \lambda_i v_i, \quad \Delta_{ij} = v_i^H (\hat{R} - R) v_j",
        ),
        step("Lemma 1, for any constant vectors", QUESTION, bilinear_covariance(field).tree),
    ]


def _remainder(order: str, indices: tuple[sp.Expr, ...], model: str, field: str) -> Step:
    title = f"The next term of the expansion, by perturbation to {order} order"
    return _step(title, r"\text{remainder}", next_term(indices, model, field), r"\approx")


def _step(title: str, left: str, right: sp.Basic, relation: str = "=") -> Step:
    return step(title, left, from_sympy(right)[0], relation)


def _derived(result: sp.Expr, *steps: Step) -> Derivation:
    return Derivation.from_sympy(result, steps=steps)
