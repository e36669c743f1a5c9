"""The bias of the demixing matrix in weak noise: (3.92) and (3.97)-(3.100).

With x = A s + v and W = (I + sigma^2 C) inv(A), the outputs are y = (I + sigma^2 C)(s + sigma n),
where n has covariance R and pseudo-covariance Rbar. ICA stops where E[conj(phi(y)) y^T] = I.
"""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.calculus.derivatives import wirtinger
from mdlsym_derivations.ica.moments import named_partial
from mdlsym_derivations.ica.sources import SourceMoments, expectation
from mdlsym_derivations.steps import mean_of, step

sigma = sp.Symbol("sigma", positive=True)
offset = sp.Symbol(r"\Delta{y}", complex=True)

INDICES = "ijk"
"""The two sources of an entry, and a third that stands for all the rest."""


def C(row: str, column: str) -> sp.Expr:
    return sp.Symbol(f"C_{row}{column}", complex=True)


def R(row: str, column: str) -> sp.Expr:
    """An entry of the Hermitian covariance of n."""
    if row > column:
        return R(column, row).conjugate()
    return sp.Symbol(f"R_{row}{column}", **{"positive" if row == column else "complex": True})


def Rbar(row: str, column: str) -> sp.Expr:
    """An entry of the symmetric pseudo-covariance of n."""
    return sp.Symbol(f"Rbar_{min(row, column)}{max(row, column)}", complex=True)


def _noise(index: str) -> sp.Expr:
    return sp.Symbol(f"n_{index}", complex=True)


def _over_noise(polynomial: sp.Expr) -> sp.Expr:
    """Take the mean over the noise of a polynomial of at most second degree in it."""
    means = {sp.S.One: sp.S.One}
    for a in INDICES:
        means |= {_noise(a): 0, _noise(a).conjugate(): 0}
        for b in INDICES:
            means[_noise(a) * _noise(b).conjugate()] = R(a, b)
            means[_noise(a) * _noise(b)] = Rbar(a, b)
            means[(_noise(a) * _noise(b)).conjugate()] = Rbar(a, b).conjugate()
    terms = sp.Add.make_args(sp.expand(polynomial))
    split = (term.as_independent(*map(_noise, INDICES), as_Add=False) for term in terms)
    return sp.Add(*(rest * means[noise] for rest, noise in split))


@cache
def expansion() -> Derivation:
    """Expand the conjugate score to second order about a point, at which all of it is taken."""
    series = wirtinger.taylor(named_partial, offset, 2)
    title = (
        r"Taylor's series in $y$ and $y^*$, with the score and its derivatives taken at $\hat{y}$"
    )
    line = step(title, r"\varphi^*(\hat{y} + \Delta y)", series, r"\approx")
    return Derivation.from_sympy(series, steps=[line])


@cache
def stationarity(row: str, column: str, *, order: int = 2, symmetric: bool = False) -> Derivation:
    """Return the term in sigma^0, sigma^1 or sigma^2 of one entry of E[conj(phi(y)) y^T] - I."""
    sources = {index: SourceMoments(index, symmetric=symmetric) for index in INDICES}

    def error(index: str) -> sp.Expr:
        leak = sum(C(index, other) * source.s for other, source in sources.items())
        return sigma * _noise(index) + sigma**2 * leak

    score = wirtinger.taylor(sources[row].partial, error(row), 2)
    output = sources[column].s + error(column)
    term = _over_noise(sp.expand(score * output - int(row == column)).coeff(sigma, order))
    residual = expectation(term, list(sources.values()))
    steps = [
        step(
            r"An output of $W = (I + \sigma^2 C) A^{-1}$, for independent sources $s$ of unit"
            r" power. The noise $n = A^{-1} v / \sigma$ has covariance $R$ and pseudo-covariance"
            r" $\bar{R}$",
            f"y_{row}",
            sources[row].s + error(row),
            r"\approx",
        ),
        *expansion().working,
        step(
            r"ICA stops where $\mathbb{E}[\varphi^*(y) y^T] = I$. Take the term in"
            rf" $\sigma^{order}$ of entry ${row}{column}$, and average over the noise",
            mean_of(term),
            0,
        ),
        step("The sources are independent; integrate by parts", residual, 0),
    ]
    return Derivation.from_sympy(residual, steps=steps)


@cache
def solution(row: str, column: str, part: sp.FunctionClass) -> Derivation:
    """Solve for ``sp.re`` or ``sp.im`` of C_ii or C_ij, where the sources' moments are real."""
    entries = list(dict.fromkeys([(row, column), (column, row)]))
    residuals = [stationarity(*entry, symmetric=True) for entry in entries]
    equations = [sp.expand(part(sp.expand_complex(r.expr))) for r in residuals]
    unknowns = [part(C(*entry)) for entry in entries]
    system = sp.Matrix([[eq.coeff(unknown) for unknown in unknowns] for eq in equations])
    known = -sp.Matrix(equations).subs(dict.fromkeys(unknowns, 0))
    value = _by_noise(known.row_join(system[:, 1:]).det()) / system.det()
    steps = [
        *residuals[0].working,
        *(step("With real moments, the parts separate", eq, 0) for eq in equations),
        step("Solve by Cramer's rule", unknowns[0], value),
    ]
    return Derivation.from_sympy(value, steps=steps, conditions=[sp.Ne(system.det(), 0)])


def _by_noise(expr: sp.Expr) -> sp.Expr:
    return sp.collect(sp.expand(expr), [R("i", "i"), *sp.ordered(expr.atoms(sp.re, sp.im))])
