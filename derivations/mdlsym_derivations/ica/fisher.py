"""The Cramér-Rao bound on G = W A, from the Fisher matrix at G = I.

For real sources it is (3.90), (3.91). The chapter's complex bound is not among the pages at
hand; the one here is derived from the same likelihood.
"""

from functools import cache
from itertools import product

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym_derivations.ica.sources import SourceMoments, expectation
from mdlsym_derivations.steps import step

L = sp.Symbol("L", integer=True, positive=True)

INDICES = "ijkl"
"""Two entries of G involve at most four sources, so four stand for any number."""

Parameter = tuple[str, str, sp.Expr]
"""A row, a column, and 1 or i for the real or the imaginary part."""


@cache
def sensitivity(parameter: Parameter, real: bool) -> sp.Expr:
    """Differentiate one sample's log-likelihood, ln det + sum of ln p((G s)_i), at G = I."""
    row, column, direction = parameter
    t = sp.Symbol("t", real=True)
    sources = [SourceMoments(index, real) for index in INDICES]
    G = sp.eye(len(sources))
    G[INDICES.index(row), INDICES.index(column)] += t * direction
    y = G * sp.Matrix([source.s for source in sources])
    # The conjugate score is minus the derivative of ln p by its argument.
    slope = sp.log(G.det()).diff(t).subs(t, 0) - sum(
        source.partial(0, 0) * output.diff(t) for source, output in zip(sources, y, strict=True)
    )
    # A complex likelihood has |det G|^2, and p depends on the conjugate too.
    return sp.expand(slope if real else slope + slope.conjugate())


@cache
def information(first: Parameter, second: Parameter, real: bool) -> sp.Expr:
    """Return an entry of one sample's Fisher matrix."""
    sources = [SourceMoments(index, real) for index in INDICES]
    return expectation(sensitivity(first, real) * sensitivity(second, real), sources)


@cache
def part_bound(parameter: Parameter, *, real: bool = False) -> Derivation:
    """Bound the variance of one real parameter, by inverting the block that it belongs to."""
    everything = list(product(INDICES, INDICES, [sp.S.One] if real else [sp.S.One, sp.I]))
    block = [parameter]
    for member in block:
        block += [p for p in everything if p not in block and information(member, p, real) != 0]
    fisher = sp.Matrix([[information(p, q, real) for q in block] for p in block])
    bound = sp.factor(fisher.cofactor(0, 0) if len(block) > 1 else 1) / sp.factor(L * fisher.det())
    names = ", ".join(_name(p, real) for p in block)
    steps = [
        *(
            step(
                r"Differentiate one sample's log-likelihood $\ell$ at $G = W A = I$, for"
                r" independent sources $s_i$ of unit power with scores $\varphi_i$",
                rf"\frac{{\partial \ell}}{{\partial {_name(p, real)}}}",
                sensitivity(p, real),
            )
            for p in block
        ),
        step(f"The Fisher matrix of ${names}$; it is 0 against every other parameter", "F", fisher),
        step("Invert it, for $L$ samples", "[F^{-1}]_{11} / L", bound),
    ]
    return Derivation.from_sympy(bound, steps=steps, conditions=[sp.Gt(fisher.det(), 0)])


@cache
def bound(row: str, column: str, *, real: bool = False) -> Derivation:
    """Bound the variance of an unbiased estimate of G_ii or G_ij."""
    directions = [sp.S.One] if real else [sp.S.One, sp.I]
    parts = [part_bound((row, column, direction), real=real) for direction in directions]
    total = sp.Add(*(part.expr for part in parts))
    steps = [line for part in parts for line in part.working]
    steps.append(
        step("The bound on an unbiased estimate", rf"\mathrm{{CRB}}_{{{row}{column}}}", total)
    )
    conditions = [condition for part in parts for condition in part.conditions]
    return Derivation.from_sympy(total, steps=steps, conditions=conditions)


def demixing_share() -> Derivation:
    """Find what the bound B on G_ij adds to the bound on W_ik, where W = G inv(A).

    Entry jk of inv(A) is u + iv. No two parameters of one row of G share a block, so their errors
    are uncorrelated.
    """
    u, v = sp.symbols("u v", real=True)
    B, B_re, B_im = sp.symbols("B B_re B_im", nonnegative=True)
    slopes = {B_re: u + sp.I * v, B_im: sp.I * (u + sp.I * v)}
    spread = sp.Add(*(part * sp.Abs(slope) ** 2 for part, slope in slopes.items()))
    share = sp.factor(spread.subs(B_im, B - B_re))
    steps = [
        step("Carry the bounds on both parts of $G_{ij}$ to $W_{ik}$", "b", spread),
        step("Add them", "b", share),
    ]
    return Derivation.from_sympy(share, steps=steps)


def _name(parameter: Parameter, real: bool) -> str:
    row, column, direction = parameter
    return ("" if real else r"\Re " if direction == 1 else r"\Im ") + f"G_{{{row}{column}}}"
