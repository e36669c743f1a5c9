"""Theorems 1 and 2 and the proof of the second: (10) to (13) and (51) to (55)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.eigen.cumulants import cumulant_in_sums, eigenvalue_cumulant
from mdlsym.calculus.eigen.perturbation import (
    eigenvalue_series,
    eigenvalue_term,
    eigenvector_series,
    eigenvector_term,
    i,
    j,
)
from mdlsym.claims import Claim, Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node
from mdlsym.latex import read_scope
from mdlsym_derivations.mdl import eigenvalues
from mdlsym_derivations.mdl.eigenvalues import sigma
from mdlsym_verify.judging import (
    Estimate,
    Judge,
    approximation,
    definition,
    equals,
    read,
    rewrite,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers

PLACES = "ijkr"
SCALARS = ("n in Z", "n >= 1", r"\sigma > 0", "p > 0")
COMMON = (*SCALARS, r"\Delta in C^{L x L} hermitian")
ARRAYS = (r"\lambda in R^L", "l in R^L", "t in C^{L x L}", *(f"{place} in Z" for place in PLACES))
WHERE = (*SCALARS, *ARRAYS, r"n \to \infty")
PROOF = (*COMMON, *ARRAYS, "v in C^{L x L} unitary", "w in C^{L x L}")
TESTED = (8.0, 2.0, 1.0)


@cache
def _one_term_scope() -> Scope:
    return read_scope(
        [
            *COMMON,
            *("M in Z", "M >= 1"),
            *(rf"\lambda_{a} >= \sigma^2" for a in PLACES),
            *(rf"\lambda_{a} \neq \lambda_{b}" for a, b in combinations(PLACES, 2)),
            *(f"v_{a} in C^L" for a in PLACES),
        ]
    )


def one_term(tree: Node) -> Node:
    """Write a sum over j != i as M times its term, and name the entries of the arrays.

    Formulas that are linear in such a sum agree for every spectrum when they agree here. Where
    they do not, M equal eigenvalues are a witness.
    """
    scope = _one_term_scope()

    def rule(node: Node) -> Node | None:
        if node.op == "sum":
            body, index = node.args[:2]
            term = build.substitute(body.args[0], {index: build.symbol("j")})
            return build.mul(build.symbol("M"), one_term(term))
        if node.op not in ("entry", "column"):
            return None
        array, *places = (part.value for part in node.args)
        if array == "Delta":
            return read(rf"v_{places[0]}^H \Delta v_{places[1]}", scope)
        if array == "t":
            return one_term(eigenvector_term(1).tree)
        return scope.variables[f"{array}_{places[0]}"].symbol

    return rewrite(tree, rule)


def _same(derived: Derivation, printed: Node, tree: Node | None = None) -> Verdict:
    sides = one_term(tree or derived.tree), one_term(printed)
    return equals(*sides, _one_term_scope(), derived.steps)


def _coinciding(tree: Node, **places: Any) -> Node:
    """Rename indices, and let different names stand for different places."""
    table = {build.symbol(old): build.symbol(str(new)) for old, new in places.items()}

    def rule(node: Node) -> Node | None:
        return build.number(int(node.args[0] == node.args[1])) if node.op == "delta" else None

    return rewrite(build.substitute(tree, table), rule)


def theorem(model: str, *patterns: tuple[Any, ...]) -> Judge:
    """Judge a mean or a covariance: its terms, and that none is left above its remainder."""

    def part(indices: tuple[Any, ...], reading: Reading) -> Verdict:
        single = len(indices) == 1
        derived = eigenvalues.mean(model) if single else eigenvalues.covariance(indices[1], model)
        printed = _coinciding(reading.tree.args[1], j=j if single else indices[1])
        gauges: list[Node] = []
        printed = rewrite(printed, lambda node: _without_remainder(node, gauges))
        gauge = to_sympy(gauges[0], reading.scope)
        order = -int(gauge.as_base_exp()[1]) - 1
        terms = cumulant_in_sums(indices, order=order, model=model, noise_power=sigma**2)
        more = (from_sympy(t / eigenvalues.n**k)[0] for k, t in enumerate(terms) if k > 1)
        return _same(derived, printed, build.add(derived.tree, *more))

    def judge(reading: Reading) -> Verdict:
        verdict = weakest(part(indices, reading) for indices in patterns)
        return approximation(verdict, lambda: (_measured(patterns[0], model), ""))

    return judge


def _without_remainder(node: Node, gauges: list[Node]) -> Node | None:
    if node.op != "order":
        return None
    gauges.append(node.args[0])
    return build.ZERO


@cache
def _measured(indices: tuple[Any, ...], model: str) -> str:
    """Measure the remainder. Parts of l_1 with known moments are taken off, to cut the noise."""
    found = []
    for n in (40, 160):
        rng = experiments.generator("theorem", model, n)
        sample = samplers.sample_matrices(rng, TESTED, n, 100_000, model=model)
        l, entry = np.linalg.eigvalsh(sample)[:, -1], sample[:, 0, 0].real
        second = (abs(sample[:, 0, 1:]) ** 2 / (TESTED[0] - np.array(TESTED[1:]))).sum(axis=1)
        spread = (l - l.mean()) ** 2 - (entry - entry.mean()) ** 2
        left = l - entry - second if len(indices) == 1 else spread
        found.append(f"{Estimate.mean(n**2 * left)} at n = {n}")
    series = eigenvalue_cumulant([0] * len(indices), TESTED, order=2, model=model)
    derived = float(series.coeff(sp.Symbol("n"), -2))
    return (
        "It leaves none larger than the stated remainder. "
        f"For the largest of the eigenvalues {', '.join(f'{x:g}' for x in TESTED)}, n² times the "
        f"simulated remainder is {' and '.join(found)}; its derived limit is {derived:.3g}."
    )


def limiting_law(reading: Reading) -> Verdict:
    """The leading mean and variance are as printed, and higher cumulants fall faster."""
    mean, variance = reading.tree.args[1].args
    verdict = weakest(
        [
            _same(eigenvalue_term(0), mean),
            _same(eigenvalues.covariance(i, "stochastic"), variance),
        ]
    )
    firsts = {
        count: next(k for k, term in enumerate(cumulant_in_sums([i] * count, order=3)) if term != 0)
        for count in (3, 4)
    }
    if any(2 * first <= count for count, first in firsts.items()):
        return Verdict("refuted", f"A standardised cumulant stays; first powers of 1/n: {firsts}.")
    note = f"The third and fourth cumulants start at n^-{firsts[3]} and n^-{firsts[4]}, so the "
    return approximation(verdict, lambda: (f"{note}standardised ones vanish in the limit.", ""))


def eigenvector(reading: Reading) -> Verdict:
    first = eigenvector_term(1)
    derived = read(r"v_i + \sum_{j \neq i} p t_{ij} v_j", reading.scope)
    verdict = _same(first, reading.tree.args[1], derived)
    return approximation(verdict, lambda: (_truncation_error(vector=True), ""))


def eigenvalue(reading: Reading) -> Verdict:
    p = build.symbol("p")
    terms = (build.mul(build.power(p, k), eigenvalue_term(k).tree) for k in range(3))
    verdict = _same(eigenvalue_term(2), reading.tree.args[1], build.add(*terms))
    return approximation(verdict, lambda: (_truncation_error(vector=False), ""))


def _truncation_error(*, vector: bool) -> str:
    delta = np.array([[1, 2 + 1j, -1j], [2 - 1j, 0, 3], [1j, 3, -2]])
    expand = eigenvector_series if vector else eigenvalue_series
    series = [np.array(c, complex).ravel() for c in expand(TESTED, delta, order=2 - vector)]
    errors = []
    for p in (0.1, 0.01):
        values, vectors = np.linalg.eigh(np.diag(TESTED) + p * delta)
        exact = vectors[:, -1] / vectors[0, -1] if vector else values[-1]
        errors.append(np.linalg.norm(exact - sum(c * p**k for k, c in enumerate(series))))
    return (
        f"The rest is of order p^{len(series)}: for a 3 x 3 example it is {errors[0]:.1e} at "
        f"p = 0.1 and {errors[1]:.1e} at p = 0.01."
    )


def mixing(reading: Reading) -> Verdict:
    return _same(eigenvector_term(1), reading.tree.args[1])


def mixing_covariance(reading: Reading) -> Verdict:
    """Try every way in which the indices of t_ik and t_jr can coincide."""
    a, b, c, d = sp.symbols(list(PLACES), integer=True, positive=True)

    def cases() -> Iterator[Verdict]:
        for third, fourth in product((a, b, c), (b, a, d)):
            if third != fourth:
                derived = eigenvalues.mixing_covariance((a, b, third, fourth))
                printed = _coinciding(reading.tree.args[1], i=a, k=b, j=third, r=fourth)
                yield _same(derived, printed, build.div(derived.tree, read("p^2", reading.scope)))

    verdict = weakest(cases())
    note = " So for each way in which the indices can coincide, i = r with j = k among them."
    return replace(verdict, evidence=verdict.evidence + note * (verdict.status == "proved"))


CLAIMS = (
    Claim(
        "10",
        r"E(l_{i})=\lambda_{i}+\sum_{j\neq i}\frac{\lambda_{i}\lambda_{j}}"
        r"{n(\lambda_{i}-\lambda_{j})}+\mathcal{O}(n^{-2})",
        WHERE,
        theorem("stochastic", (i,)),
    ),
    Claim(
        "11",
        r"\textrm{Cov}(l_{i},l_{j})=\delta_{ij}n^{-1}\lambda_{i}^{2}+\mathcal{O}(n^{-2}).\quad",
        WHERE,
        theorem("stochastic", (i, i), (i, j)),
    ),
    Claim(
        "12",
        r"E(l_{i})=\lambda_{i}+\sum_{j\neq i}\frac{(\lambda_{i}+\lambda_{j})\,\sigma^{2}"
        r"-\sigma^{4}}{n(\lambda_{i}-\lambda_{j})}+\mathcal{O}(n^{-2})",
        WHERE,
        theorem("deterministic", (i,)),
    ),
    Claim(
        "13",
        r"\textrm{Cov}(l_{i},l_{j})=\delta_{ij}\,n^{-1}(2\lambda_{i}\sigma^{2}-\sigma^{4})"
        r"+\mathcal{O}(n^{-2})",
        WHERE,
        theorem("deterministic", (i, i), (i, j)),
    ),
    Claim(
        "51",
        r"\hat{\boldsymbol{R}}=\boldsymbol{R}+p\boldsymbol{\Delta}",
        (*COMMON, r"\hat{R} in C^{L x L}", "R in C^{L x L}"),
        definition("the perturbation"),
    ),
    Claim(
        "52",
        r"\boldsymbol{w}_{i}\simeq\boldsymbol{v}_{i}+\sum_{j\neq i}t_{ij}p\,\boldsymbol{v}_{j}",
        PROOF,
        eigenvector,
    ),
    Claim(
        "53",
        r"l_{i}=\lambda_{i}+p\,\boldsymbol{v}_{i}^{\textrm{H}}\!\boldsymbol{\Delta\,v}_{i}"
        r"+\sum_{j\neq i}t_{ij}p^{2}\boldsymbol{v}_{i}^{\textrm{H}}\boldsymbol{\Delta\,v}_{j}",
        PROOF,
        eigenvalue,
    ),
    Claim(
        "54",
        r"t_{ij}=\frac{\boldsymbol{v}_{j}^{\textrm{H}}\boldsymbol{\Delta\,v}_{i}}"
        r"{\lambda_{i}-\lambda_{j}}.\qquad\qquad\qquad",
        PROOF,
        mixing,
    ),
    Claim(
        "55",
        r"\textrm{Cov}\big{(}\,t_{ik},t_{jr}\big{)}=\delta_{ij}\,\delta_{kr}"
        r"\frac{(\lambda_{i}+\lambda_{k})\,\sigma^{2}-\sigma^{4}}"
        r"{np^{2}(\lambda_{i}-\lambda_{k})^{2}}\qquad",
        WHERE,
        mixing_covariance,
    ),
    Claim(
        "gaussian-limit",
        r"l_{i}\sim\mathcal{N}(\lambda_{i},\lambda_{i}^{2}/n)",
        WHERE,
        limiting_law,
    ),
)
