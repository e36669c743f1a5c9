"""Lemma 1, Theorems 1 and 2 and their proofs: (8) to (13), and (52) to (55)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.calculus.eigen.cumulants import cumulant_in_sums, eigenvalue_cumulant
from mdlsym.calculus.eigen.perturbation import (
    eigenvalue_series,
    eigenvalue_term,
    eigenvector_series,
    eigenvector_term,
    i,
    j,
)
from mdlsym.claims import Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym_derivations.mdl import eigenvalues, lemma
from mdlsym_derivations.mdl.eigenvalues import n, sigma
from mdlsym_derivations.steps import step
from mdlsym_verify.judging import (
    Judge,
    Judges,
    Meaning,
    against,
    confirmed,
    defining,
    links,
    prefaced,
    read,
    rewrite,
    stands,
    weakest,
)
from mdlsym_verify.mdl import experiments, samplers
from mdlsym_verify.simulating import ERRORS, Estimate

TESTED = (8, 2, 1)
"""The spectrum on which simulation and an eigensolver check the derivations."""

_SCALARS = ("n in Z", "n >= 1", r"\sigma > 0", "p > 0", *(f"{k} in Z" for k in "ijkr"))
_ARRAYS = (*_SCALARS, r"\lambda in R^L", "l in R^L", "t in C^{L x L}", r"n \to \infty")
_MATRICES = (*_ARRAYS, r"\Delta in C^{L x L} hermitian", "v in C^{L x L}", "w in C^{L x L}")
_FORMS = r"\mathrm{Cov}(\alpha^H \hat{R} \beta, \gamma^H \hat{R} \zeta)"
_LEMMA = (*lemma.model(), r"\hat{R} in C^{L x L}")


def by_wick(*, central: bool) -> Judge:
    def judge(reading: Reading) -> Verdict:
        covariance = lemma.bilinear_covariance(central=central)
        meanings: dict[str | Node, Meaning] = {
            _FORMS: covariance,
            build.symbol("c"): covariance.tree,
        }
        verdict = against(reading, meanings)
        return prefaced("It is tested with the covariance that Wick's theorem gives.", verdict)

    return judge


def _at(tree: Node, **places: sp.Expr) -> Node:
    """Give the indices values, and so settle each Kronecker delta."""
    table = {build.symbol(old): from_sympy(sp.S(new))[0] for old, new in places.items()}

    def rule(node: Node) -> Node | None:
        return build.number(int(node.args[0] == node.args[1])) if node.op == "delta" else None

    return rewrite(build.substitute(tree, table), rule)


def theorem(model: str, *patterns: tuple[sp.Expr, ...]) -> Judge:
    """Judge a mean or a covariance: its terms, and that none is left above its remainder."""

    def part(indices: tuple[sp.Expr, ...], reading: Reading) -> Verdict:
        if len(indices) == 1:
            quantity, printed, first = "E(l_i)", reading.tree, eigenvalues.mean(model)
        else:
            quantity = rf"\mathrm{{Cov}}(l_i, l_{indices[1]})"
            printed = _at(reading.tree, j=indices[1])
            first = eigenvalues.covariance(indices[1], model)
        gauges = (to_sympy(o.args[0], reading.scope) for o in walk(printed) if o.op == "order")
        order = min((-int(gauge.as_base_exp()[1]) - 1 for gauge in gauges), default=2)
        terms = cumulant_in_sums(indices, order=max(order, 1), model=model, noise_power=sigma**2)
        more = (from_sympy(term / n**k)[0] for k, term in enumerate(terms) if k > 1)
        bare = rewrite(printed, lambda node: build.ZERO if node.op == "order" else None)
        series = {quantity: build.add(first.tree, *more)}
        return against(replace(reading, tree=bare), series, first.steps)

    def judge(reading: Reading) -> Verdict:
        verdict = weakest(part(indices, reading) for indices in patterns)
        if stands(verdict):
            evidence = (
                "The derived series has these terms, and none between them and the remainder."
            )
            verdict = replace(verdict, status="supported", evidence=evidence)
        return confirmed(verdict, lambda: _remainder(patterns[0], model))

    return judge


@cache
def _remainder(indices: tuple[sp.Expr, ...], model: str, size: int = 160) -> tuple[bool, str]:
    """Measure the remainder. Parts of l_1 with known moments are taken off, to cut the noise."""
    rng = experiments.generator("theorem", model, size)
    sample = samplers.sample_matrices(rng, TESTED, size, 100_000, model=model)
    l, entry = np.linalg.eigvalsh(sample)[:, -1], sample[:, 0, 0].real
    second = (abs(sample[:, 0, 1:]) ** 2 / (TESTED[0] - np.array(TESTED[1:]))).sum(axis=1)
    spread = (l - l.mean()) ** 2 - (entry - entry.mean()) ** 2
    found = Estimate.mean(size**2 * (l - entry - second if len(indices) == 1 else spread))
    series = eigenvalue_cumulant([0] * len(indices), TESTED, order=2, model=model)
    limit = float(series.coeff(sp.Symbol("n"), -2))
    return abs(found.value - limit) <= ERRORS * found.error + abs(limit) / size**0.5, (
        f"For the largest of the eigenvalues {', '.join(map(str, TESTED))} and $n = {size}$, the"
        f" simulated remainder times $n^2$ is {found}; its derived limit is {limit:.3g}."
    )


def limiting_law(reading: Reading) -> Verdict:
    """The leading mean and variance are as printed, and higher cumulants fall faster."""
    variance = eigenvalues.covariance(i, "stochastic")
    verdict = against(reading, {"E(l_i)": eigenvalue_term(0).tree, r"\mathrm{Var}(l_i)": variance})
    if not stands(verdict):
        return verdict
    third, fourth = (
        next(k for k, term in enumerate(cumulant_in_sums([i] * count, order=3)) if term != 0)
        for count in (3, 4)
    )
    evidence = (
        "The mean and variance are the derived ones, to leading order. The third and fourth"
        f" cumulants start at $n^{{-{third}}}$ and $n^{{-{fourth}}}$."
    )
    vanish = third > 3 / 2 and fourth > 4 / 2  # once they are standardised
    return replace(verdict, status="supported" if vanish else "refuted", evidence=evidence)


_BASIS = sp.Matrix([[1, 2 * sp.I, 2], [2, sp.I, -2], [2 * sp.I, 2, sp.I]]) / 3
_DELTA = sp.Matrix([[1, 2 + sp.I, -sp.I], [2 - sp.I, 0, 3], [sp.I, 3, -2]])
"""A unitary matrix of eigenvectors, and a perturbation in their basis."""


@cache
def _perturbed(p: sp.Expr) -> dict[str, Any]:
    """Return an example's arrays, with w and l as far as the recursion of the series takes them."""
    places = range(len(TESTED))
    vectors = [eigenvector_series(TESTED, _DELTA, k, order=1) for k in places]
    values = [eigenvalue_series(TESTED, _DELTA, k, order=2) for k in places]
    return {
        "v": _BASIS,
        "lambda": sp.Matrix(TESTED),
        "Delta": _BASIS * _DELTA * _BASIS.H,
        "t": sp.Matrix.hstack(*(first for _, first in vectors)).T,
        "w": _BASIS * sp.Matrix.hstack(*(zeroth + p * first for zeroth, first in vectors)),
        "l": sp.Matrix([sum(c * p**k for k, c in enumerate(series)) for series in values]),
    }


def _on_the_example(reading: Reading, **places: int) -> Verdict:
    arrays = _perturbed(sp.Symbol("p", positive=True))
    scope, size = reading.scope, build.number(len(TESTED))
    sized = {name: _at(scope.variables[name].symbol, L=len(TESTED)) for name in arrays}
    table = {sized[name]: from_sympy(array.expand())[0] for name, array in arrays.items()}
    tree = build.substitute(_at(reading.tree, **places), {build.symbol("L"): size})
    return against(replace(reading, tree=tree), table)


def perturbation(name: str, order: int) -> Judge:
    """Judge the series of the eigenvectors w or the eigenvalues l, at each index of an example."""

    def error(p: float) -> float:
        arrays = {key: np.array(array, complex) for key, array in _perturbed(p).items()}
        v = arrays["v"]
        l, w = np.linalg.eigh(v @ np.diag(TESTED) @ v.conj().T + p * arrays["Delta"])
        w = w[:, ::-1] / np.diag(v.conj().T @ w[:, ::-1])
        return float(np.linalg.norm(arrays[name] - (w if name == "w" else l[::-1, None])))

    def witness() -> tuple[bool, str]:
        slope = np.log10(error(1e-2) / error(1e-3))
        return round(
            slope
        ) > order, f"Against an eigensolver, the rest falls as $p^{{{slope:.2f}}}$."

    def judge(reading: Reading) -> Verdict:
        verdict = weakest(_on_the_example(reading, i=k) for k in (2, 1, 3))
        if stands(verdict):
            evidence = f"On a 3 × 3 example it is the derived series to order {order}, at each $i$."
            verdict = replace(verdict, status="supported", evidence=evidence)
        return confirmed(replace(verdict, steps=_series_steps(name, order)), witness)

    return judge


def _series_steps(name: str, order: int) -> tuple[Step, ...]:
    term, left = (eigenvector_term, "v_j^H w_i") if name == "w" else (eigenvalue_term, "l_i")
    title = (
        r"Project $(R + p \Delta) w_i = l_i w_i$ on an eigenvector of $R$, with $v_i^H w_i = 1$ and"
        r" $\Delta_{ij} = v_i^H \Delta v_j$. The coefficient of "
    )
    return tuple(
        step(f"{title}$p^{k}$", rf"[p^{k}]\, {left}", term(k).tree) for k in range(1, order + 1)
    )


def mixing(reading: Reading) -> Verdict:
    def in_basis(node: Node) -> Node | None:
        if node.op != "entry" or node.args[0].value != "Delta":
            return None
        return read(r"v_{}^H \Delta v_{}".format(*node.args[1:]), reading.scope)

    coefficient = rewrite(eigenvector_term(1).tree, in_basis)
    verdict = against(reading, {"t_{ij}": coefficient}, _series_steps("w", 1))
    return prefaced("It is tested with the derived coefficient.", verdict)


def mixing_covariance(reading: Reading) -> Verdict:
    """Try every way in which the indices of t_ik and t_jr can coincide."""
    a, b, c, d = sp.symbols(list("ikjr"), integer=True, positive=True)
    quantity = read(r"\mathrm{Cov}(t_{ik}, t_{jr})", reading.scope)

    def cases() -> Iterator[Verdict]:
        for third, fourth in product((a, b, c), (b, a, d)):
            if third != fourth:
                found = eigenvalues.mixing_covariance((a, b, third, fourth))
                value = build.div(found.tree, read("p^2", reading.scope))
                for link in links(reading.tree):
                    case = _at(build.substitute(link, {quantity: value}), j=third, r=fourth)
                    yield against(replace(reading, tree=case), {}, found.steps)

    text = (
        "It is tested with the derived covariance, for each way in which the indices can coincide."
    )
    return prefaced(text, weakest(cases()))


JUDGES: Judges = {
    "8": (_LEMMA, by_wick(central=True)),
    "9": (_LEMMA, by_wick(central=False)),
    "10": (_ARRAYS, theorem("stochastic", (i,))),
    "11": (_ARRAYS, theorem("stochastic", (i, i), (i, j))),
    "gaussian-limit": (_ARRAYS, limiting_law),
    "12": (_ARRAYS, theorem("deterministic", (i,))),
    "13": (_ARRAYS, theorem("deterministic", (i, i), (i, j))),
    "52": (_MATRICES, perturbation("w", 1)),
    "53": (_MATRICES, perturbation("l", 2)),
    "54": ((*_MATRICES, r"\lambda_i \neq \lambda_j"), defining(mixing)),
    "55": ((*_ARRAYS, r"\lambda_i \neq \lambda_k"), mixing_covariance),
}
