"""A miss probability without poles, for any number of sources.

The paper expands the sample eigenvalues about the population's, and meets poles where those tie or
reach the noise. Here they are written in the eigenvalues g of the d x d signal block, whose law is
known exactly, and the expansion is made at the threshold. The noise power is 1, m = L - d, and
y = m / n. Steps whose title starts with "Heuristic" are choices, not consequences of the model.
"""

from functools import cache

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.codegen import ClosedForm

g, y, n, T, b, j, l, s, lam = sp.symbols("g y n T b j l s lambda", positive=True)

# The model: for large n the data reduce to a bidiagonal B with the sample's singular values.
# Its diagonal is √g, 1, 1, ...; below it stands √y, √y, ...; each entry has variance 1 / 4n.
DIAGONAL, BELOW, ENTRY_VARIANCE = sp.Integer(1), sp.sqrt(y), 1 / (4 * n)


@cache
def _secular_root() -> tuple[list[sp.Expr], dict[sp.Expr, sp.Expr]]:
    """The equations of the top eigenvalue l of B Bᵀ, in the resolvent s of its noise part."""
    resolvent = sp.Eq(1 / s, l - DIAGONAL**2 - BELOW**2 - (DIAGONAL * BELOW) ** 2 * s)
    secular = sp.Eq(l, g + g * BELOW**2 * s)
    # The other root is negative, as no resolvent above the spectrum can be.
    roots = sp.solve(resolvent.subs(l, secular.rhs), s, check=False)
    (root,) = (value for value in roots if value.subs({g: 9, y: sp.S.Half}) > 0)
    return [resolvent, secular], {s: root, l: sp.factor(secular.rhs.subs(s, root))}


@cache
def sample_eigenvalue() -> Derivation:
    """Find where the noise moves an eigenvalue g > 1 + √y of the signal block."""
    (resolvent, secular), root = _secular_root()
    steps = [
        ("The noise part repeats itself, and so does its resolvent", resolvent),
        ("Take the Schur complement of the first entry", secular),
        ("Eliminate the resolvent", sp.Eq(l, root[l])),
    ]
    return Derivation.from_sympy(root[l], steps=steps)


@cache
def noise_deficit() -> Derivation:
    """Find what one source takes from the mean a of the m noise eigenvalues."""
    gain = sp.factor(sample_eigenvalue().expr - g)
    deficit = sp.factor(gain / (n * y))
    steps = [
        ("The source's eigenvalue gains", gain),
        ("The trace is fixed, so the m = n y noise eigenvalues share that loss", deficit),
    ]
    return Derivation.from_sympy(deficit, steps=steps)


@cache
def critical_quadratic() -> Derivation:
    """Write l = T a for the weakest source, where the stronger ones leave a noise mean of b."""
    crossing = sp.Eq(sample_eigenvalue().expr, T * (b - noise_deficit().expr))
    numerator, _ = sp.fraction(sp.together(crossing.lhs - crossing.rhs))
    quadratic = sp.Poly(numerator, g).monic().as_expr()
    steps = [
        ("MDL loses the source where its eigenvalue falls to T times the noise mean", crossing),
        ("Clear the denominator; the critical g is the larger root", sp.Eq(quadratic, 0)),
    ]
    return Derivation.from_sympy(quadratic, steps=steps)


@cache
def stronger_source() -> Derivation:
    """Place the block eigenvalue of the source j places above the weakest, which stands at g."""
    coupling = 2 * (j * g) ** 2 / n
    block = sp.Matrix([[lam, sp.sqrt(coupling)], [sp.sqrt(coupling), g]])
    upper = (block.trace() + sp.sqrt(sp.factor(lam - g) ** 2 + 4 * block[0, 1] ** 2)) / 2
    steps = [
        ("Heuristic: the two repel as in this matrix, so that ties leave even gaps", block),
        ("Its upper eigenvalue is a smooth maximum", upper),
    ]
    return Derivation.from_sympy(upper, steps=steps)


@cache
def coupling_variance() -> Derivation:
    """Find the variance of l given g, by first-order perturbation in the other entries of B."""
    root = _secular_root()[1]
    # The left singular vector is 1, first, first ratio, ...; the right one is Bᵀ times it over √l.
    first, ratio = sp.sqrt(g) * BELOW * root[s], DIAGONAL * BELOW * root[s]
    right = [sp.sqrt(g) + BELOW * first, first * (DIAGONAL + BELOW * ratio)]
    norm = 1 + first**2 / (1 - ratio**2)
    repeated = (first * right[1]) ** 2 * (1 + ratio**2) / (1 - ratio**4)
    sensitivity = sp.factor(4 * ((first * right[0]) ** 2 + repeated) / norm**2)
    steps = [
        ("The singular vectors fall off geometrically, with the ratio", ratio),
        ("Sum the squared slopes of l in all entries but the first", sensitivity),
        ("Multiply by the variance of an entry", sensitivity * ENTRY_VARIANCE),
    ]
    return Derivation.from_sympy(sensitivity * ENTRY_VARIANCE, steps=steps)


@cache
def crossing_slope() -> Derivation:
    """Find how fast l - T a grows with g, in units of its growth with l at a fixed trace."""
    at_fixed_trace = l - T * (b - (l - g) / (n * y))
    along_g = at_fixed_trace.subs(l, sample_eigenvalue().expr).diff(g)
    slope = sp.factor(along_g / at_fixed_trace.diff(l))
    steps = [
        ("At a fixed trace, l - T a is", at_fixed_trace),
        ("So a change of l acts like a change of g that is smaller by this factor", slope),
        (
            "Heuristic: give the block fewer degrees of freedom ν, to cover that variance too",
            sp.Eq(1 / sp.Symbol("nu"), 1 / n + coupling_variance().expr / (g * slope) ** 2),
        ),
    ]
    return Derivation.from_sympy(slope, steps=steps)


def closed_forms() -> list[ClosedForm]:
    """The pieces that the runtime puts into the law of the block's least eigenvalue."""
    _, linear, constant = sp.Poly(critical_quadratic().expr, g).all_coeffs()
    spike, sizes, level = "g > 1", ("0 < y < 1", "n >= 2"), ("T > 1", "b > 0")
    forms = [
        ("sample_eigenvalue", sample_eigenvalue().expr, (spike, sizes[0]), "l, given g."),
        ("noise_deficit", noise_deficit().expr, (spike, sizes[1]), "One source's cut in a."),
        ("root_mean", -linear / 2, (*level, *sizes), "The mean of the critical quadratic's roots."),
        ("root_product", constant, level, "The product of those roots."),
        (
            "stronger_source",
            stronger_source().expr,
            (r"\lambda >= 1", "j >= 1", spike, sizes[1]),
            "Heuristic: the block eigenvalue j places above the weakest, when that is g.",
        ),
        ("coupling_variance", coupling_variance().expr, (spike, *sizes), "Var l, given g."),
        ("crossing_slope", crossing_slope().expr, (spike, level[0], *sizes), "dl / dg at l = T a."),
    ]
    return [ClosedForm(*form) for form in forms]
