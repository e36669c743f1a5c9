"""Perturbation series of eigenvalues and eigenvectors, to any order.

For diag(lambda) + p Delta, let v be the eigenvector that is followed, and S the sum over the other
eigenvectors of v_j v_j^H / (lambda_i - lambda_j). With w_0 = v, the coefficients of p^k obey

    l_k = v^H Delta w_{k-1},        w_k = S (Delta w_{k-1} - sum_{0<m<k} w_{k-m} l_m).

Only the eigenvalue that is followed must stand apart: the others may be repeated.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import TypeAlias

import sympy as sp

from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.eigen.spectra import (
    Scalar,
    as_list,
    check_index,
    check_order,
    require_simple,
    same,
    scalars,
)
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import Node

Chain = tuple[int, ...]
"""The powers (a, ..., z) of S in the number v^H Delta S^a Delta ... S^z Delta v."""
Product = tuple[Chain, ...]

HIGHEST_ORDER = 64
HIGHEST_ORDER_IN_SUMS = 10  # the number of terms triples with each order

_ZERO = sp.S.Zero
L, i, j = sp.symbols("L i j", integer=True, positive=True)
SPECTRUM = sp.MatrixSymbol("lambda", L, 1)
DELTA = sp.MatrixSymbol("Delta", L, L)
Square: TypeAlias = sp.MatrixBase | sp.MatrixExpr | Iterable[Iterable[Scalar]]


@cache
def eigenvalue_chains(order: int) -> dict[Product, int]:
    """Return l_order in any dimension, as whole multiples of products of chains."""
    terms: Counter[Product] = Counter()
    for (factors, tail), count in _eigenvector_chains(order - 1).items():
        terms[tuple(sorted((*factors, tail)))] += count
    return dict(terms)


@cache
def _eigenvector_chains(order: int) -> dict[tuple[Product, Chain], int]:
    """Return w_order: products of chains, each times a vector S^a Delta ... S^z Delta v."""
    if order == 0:
        return {((), ()): 1}
    terms: Counter[tuple[Product, Chain]] = Counter()
    for (factors, tail), count in _eigenvector_chains(order - 1).items():
        terms[factors, (1, *tail)] += count
    for m in range(1, order):
        for (factors, (head, *rest)), count in _eigenvector_chains(order - m).items():
            for more, weight in eigenvalue_chains(m).items():
                terms[tuple(sorted(factors + more)), (head + 1, *rest)] -= count * weight
    return dict(terms)


def eigenvalue_term(order: int) -> Derivation:
    """Return the coefficient of p^order in the i-th eigenvalue, in symbolic dimension L.

    The matrix is diag(lambda) + p Delta, and each sum runs over the indices other than i.
    """
    check_order(order, HIGHEST_ORDER_IN_SUMS)
    steps = [("Start from the unperturbed eigenvalue", _tree(SPECTRUM[i - 1, 0]))]
    for k in range(1, order + 1):
        terms = (_times(count, factors) for factors, count in eigenvalue_chains(k).items())
        steps.append((f"Project the eigenvalue equation on v_i, at order {k}", build.add(*terms)))
    return _derivation(steps)


def eigenvector_term(order: int) -> Derivation:
    """Return the coefficient of p^order in entry j != i of the eigenvector whose entry i is 1."""
    check_order(order, HIGHEST_ORDER_IN_SUMS)
    steps = [("Start from the unperturbed eigenvector", build.ZERO)]
    for k in range(1, order + 1):
        terms = (
            _times(count, factors, _path(j, tail[1:], tail[0]))
            for (factors, tail), count in _eigenvector_chains(k).items()
        )
        steps.append((f"Project the eigenvalue equation on v_j, at order {k}", build.add(*terms)))
    return _derivation(steps)


def sum_over_others(
    summand: sp.Expr, indices: Sequence[sp.Symbol], left_out: Sequence[sp.Expr]
) -> sp.Expr:
    """Sum over each index from 1 to L, leaving some places out."""
    # One Piecewise holds every condition: SymPy would lift a nested one out of its own sum.
    other = sp.And(*(sp.Ne(index, place) for index in indices for place in left_out))
    limits = ((index, 1, L) for index in reversed(indices))
    return sp.Sum(sp.Piecewise((summand, other), (0, True), evaluate=False), *limits)


def _derivation(steps: list[tuple[str, Node]]) -> Derivation:
    scope = from_sympy(SPECTRUM[i - 1, 0] * DELTA[i - 1, j - 1])[1]
    return Derivation(steps[-1][1], scope.around(steps[-1][1]), tuple(steps))


def _tree(expr: sp.Expr) -> Node:
    return from_sympy(expr)[0]


def _times(count: int, factors: Product, *more: Node) -> Node:
    powers = [(_path(i, chain), k) for chain, k in Counter(factors).items()]
    numbers = [build.power(path, k) if k > 1 else path for path, k in powers]
    return build.mul(*[build.number(count)] * (count != 1), *numbers, *more)


@cache
def _path(start: sp.Symbol, chain: Chain, first: int = 0) -> Node:
    """Write entry ``start`` of S^first Delta S^a Delta ... S^z Delta v as a multiple sum."""
    indices = sp.symbols(
        "k" if len(chain) == 1 else f"k_1:{len(chain) + 1}", integer=True, seq=True
    )
    places = [start, *indices]
    summand = sp.Mul(*(DELTA[a - 1, b - 1] for a, b in pairwise([*places, i])))
    for k, power in zip(places, (first, *chain), strict=True):
        summand /= (SPECTRUM[i - 1, 0] - SPECTRUM[k - 1, 0]) ** power
    return _tree(sum_over_others(summand, indices, [i]) if chain else summand)


def eigenvalue_series(
    spectrum: Sequence[Scalar], perturbation: Square, index: int = 0, *, order: int
) -> list[sp.Expr]:
    """Return the coefficients of p^0 to p^order in an eigenvalue of diag(spectrum) + p Delta.

    Parameters
    ----------
    spectrum
        The unperturbed eigenvalues, as numbers or SymPy expressions.
    perturbation
        The square matrix Delta, which need not be Hermitian.
    index
        The place in ``spectrum`` of the eigenvalue to follow, which must not be repeated.

    Notes
    -----
    The coefficients are nested, and share their parts. Expanded, they grow as N^order.
    """
    values, rows = _checked(spectrum, perturbation, index, order)
    require_simple(values, index)
    # Wigner's rule: the left and right eigenvectors to half of the order are enough.
    _, (right,) = _recur(values, rows, [index], order // 2)
    _, (left,) = _recur(values, list(zip(*rows, strict=True)), [index], order // 2)
    pushed = [[_dot(row, vector) for row in rows] for vector in right[: (order + 1) // 2]]
    overlap = cache(lambda r, s: _dot(left[r], right[s]))
    series = [values[index]]
    for k in range(1, order + 1):
        a, b = k // 2, (k - 1) // 2
        counted = [
            series[k - r - s] * overlap(r, s) for r in range(1, a + 1) for s in range(1, b + 1)
        ]
        series.append(_dot(left[a], pushed[b]) - sp.Add(*counted))
    return series


def eigenvector_series(
    spectrum: Sequence[Scalar], perturbation: Square, index: int = 0, *, order: int
) -> list[sp.ImmutableMatrix]:
    """Return the coefficients of p^0 to p^order in the eigenvector whose entry ``index`` is 1.

    The arguments are those of :func:`eigenvalue_series`.
    """
    values, rows = _checked(spectrum, perturbation, index, order)
    require_simple(values, index)
    _, (vectors,) = _recur(values, rows, [index], order)
    return [sp.ImmutableMatrix(vector) for vector in vectors]


def cluster_series(
    spectrum: Sequence[Scalar], perturbation: Square, index: int = 0, *, order: int
) -> list[sp.ImmutableMatrix]:
    """Return the series of the small matrix into whose eigenvalues a repeated one splits.

    It has a row for each place where ``spectrum[index]`` stands. This is Bloch's effective matrix:
    from the third order on it is not Hermitian, but is similar to a Hermitian one if Delta is.
    The arguments are those of :func:`eigenvalue_series`.
    """
    values, rows = _checked(spectrum, perturbation, index, order)
    members = [j for j, value in enumerate(values) if same(value, values[index])]
    blocks, _ = _recur(values, rows, members, order)
    return [sp.ImmutableMatrix(block) for block in blocks]


def _recur(
    values: list[sp.Expr], rows: Sequence[Sequence[sp.Expr]], members: list[int], order: int
) -> tuple[list[list[list[sp.Expr]]], list[list[list[sp.Expr]]]]:
    """Run the recursion on a cluster: return l[k][row][column] and w[column][k][entry]."""
    centre, places = values[members[0]], range(len(values))
    resolvent = [sp.S.Zero if j in members else 1 / (centre - values[j]) for j in places]
    l = [[[centre * int(a == b) for b in members] for a in members]]
    w = [[[sp.Integer(j == member) for j in places]] for member in members]
    for k in range(1, order + 1):
        pushed = [[_dot(row, column[k - 1]) for row in rows] for column in w]
        l.append([[vector[member] for vector in pushed] for member in members])
        earlier = [(a, m) for a in range(len(members)) for m in range(1, k)]
        for b, vector in enumerate(pushed):
            shifts = [l[m][a][b] for a, m in earlier]
            lost = [_dot([w[a][k - m][j] for a, m in earlier], shifts) for j in places]
            w[b].append([resolvent[j] * (vector[j] - lost[j]) for j in places])
    return l, w


def _dot(left: Sequence[sp.Expr], right: Sequence[sp.Expr]) -> sp.Expr:
    return sp.Add(
        *(a * b for a, b in zip(left, right, strict=True) if a is not _ZERO and b is not _ZERO)
    )


def _checked(
    spectrum: Sequence[Scalar], perturbation: Square, index: int, order: int
) -> tuple[list[sp.Expr], list[list[sp.Expr]]]:
    check_order(order, HIGHEST_ORDER)
    values = scalars(spectrum, "spectrum")
    check_index(index, len(values))
    if isinstance(perturbation, sp.MatrixExpr) and all(n.is_Integer for n in perturbation.shape):
        perturbation = perturbation.as_explicit()
    listed = perturbation.tolist() if hasattr(perturbation, "tolist") else perturbation
    rows = [scalars(row, "a row of perturbation") for row in as_list(listed, "perturbation")]
    if any(len(row) != len(values) for row in [rows, *rows]):
        raise InputError(f"perturbation must be {len(values)} x {len(values)}, like the spectrum")
    return values, rows
