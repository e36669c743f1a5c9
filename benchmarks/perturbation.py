"""Time the eigenvalue series of a dense symbolic matrix against pymablock, and compare values."""

import random
import time
from functools import cache

import sympy as sp
from pymablock import block_diagonalize

from mdlsym.calculus.eigen.perturbation import eigenvalue_series

CASES = [(size, order) for size in (3, 5, 10) for order in (4, 6, 8)]
REPEATS = 3


def problem(size):
    """Return a symbolic spectrum and a dense Hermitian perturbation."""

    def entry(j, k):
        symbol = sp.Symbol(f"v_{min(j, k)}_{max(j, k)}", real=True if j == k else None)
        return symbol if j <= k else symbol.conjugate()

    return sp.symbols(f"lambda:{size}", real=True), sp.Matrix(size, size, entry)


def ours(spectrum, delta, order):
    return eigenvalue_series(spectrum, delta, order=order)[order]


def theirs(spectrum, delta, order):
    blocks = [0] + [1] * (len(spectrum) - 1)
    effective, *_ = block_diagonalize([sp.diag(*spectrum), delta], subspace_indices=blocks)
    return effective[0, 0, order][0, 0]


def timed(solver, *arguments):
    """Return the result and the least CPU time of a few runs, with SymPy's cache cleared."""
    times = []
    while len(times) < REPEATS and sum(times) < 5:
        sp.core.cache.clear_cache()
        start = time.process_time()
        result = solver(*arguments)
        times.append(time.process_time() - start)
    return result, min(times)


def equal(first, second):
    """Compare exactly at a random rational point, visiting each shared part once."""
    rng = random.Random(0)

    @cache
    def value(expr):
        if expr.is_Symbol:
            real, imaginary = rng.sample(range(10**6), 2)
            return sp.QQ_I(real, 0 if expr.is_real else imaginary)
        if expr.is_Number:
            return sp.QQ_I.from_sympy(expr)
        if expr.is_Pow:
            return value(expr.base) ** int(expr.exp)
        if isinstance(expr, sp.conjugate | sp.adjoint):
            inner = value(expr.args[0])
            return sp.QQ_I(inner.x, -inner.y)
        return (sum if expr.is_Add else sp.prod)([value(arg) for arg in expr.args])

    return value(first) == value(second)


def main():
    print("| N | Order | mdlsym, ms | pymablock, ms | Ratio | Equal in value |")
    print("|---|---|---|---|---|---|")
    for size, order in CASES:
        (mine, fast), (peer, slow) = (timed(f, *problem(size), order) for f in (ours, theirs))
        cells = (size, order, f"{1e3 * fast:.1f}", f"{1e3 * slow:.0f}", f"{slow / fast:.1f}")
        print(
            "|",
            " | ".join(map(str, (*cells, "yes" if equal(mine, peer) else "NO"))),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
