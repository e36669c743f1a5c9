"""Time Gaussian and Wishart moments in symbolic dimension.

Each time is the best of three, in CPU seconds, from LaTeX to the collected tree with caches
cleared. The plain baseline lists every pairing of Wick's theorem and counts its cycles.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import permutations

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus import Derivation, derive
from mdlsym.calculus.moments import partitions
from mdlsym.formula.build import sub
from mdlsym.latex import read_formula, read_scope

REAL = "S in R^{L x L} symmetric positive definite"
COMPLEX = "S in C^{L x L} hermitian positive definite"
WISHARTS = {"real": [REAL, "W ~ W(n, S)"], "complex": [COMPLEX, "W ~ CW(n, S)"]}
FOUR_FORMS = "E[x^H A x x^H B x x^H C x x^H D x]"
OTHERS = {
    "Covariance of two bilinear forms in a noncentral sample covariance": (
        r"\operatorname{Cov}(a^H Y Y^H b / n, c^H Y Y^H d / n)",
        [COMPLEX, "M in C^{L x n}", "Y ~ CN(M, S)", *(f"{v} in C^L" for v in "abcd")],
    ),
    "Four noncentral quadratic forms, complex": (
        FOUR_FORMS,
        [COMPLEX, "m in C^L", "x ~ CN(m, S)", *(f"{v} in C^{{L x L}}" for v in "ABCD")],
    ),
    "Four noncentral quadratic forms, real and not symmetric": (
        FOUR_FORMS,
        [REAL, "m in R^L", "x ~ N(m, S)", *(f"{v} in R^{{L x L}}" for v in "ABCD")],
    ),
    "E tr W^-4, real": (r"E[\tr(W^{-4})]", WISHARTS["real"]),
}


def derived(latex: str, where: list[str]) -> Derivation:
    reading = read_formula(latex, read_scope(where))
    return derive(reading.tree, reading.scope)


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        partitions._parts.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def cycle_lengths(permutation: tuple[int, ...]) -> tuple[int, ...]:
    lengths, left = [], set(permutation)
    while left:
        k, length = left.pop(), 1
        while (k := permutation[k]) in left:
            left.remove(k)
            length += 1
        lengths.append(length)
    return tuple(sorted(lengths))


def by_pairings(degree: int) -> str:
    """Return E tr W^degree for a complex Wishart matrix."""
    counts = Counter(
        (len(cycle_lengths(pairing)), cycle_lengths(pairing[1:] + pairing[:1]))
        for pairing in permutations(range(degree))
    )
    return " + ".join(
        f"{count} n^{{{columns}}} " + " ".join(rf"\tr(S^{{{length}}})" for length in lengths)
        for (columns, lengths), count in counts.items()
    )


def trace_moment(degree: int, field: str) -> Derivation:
    return derived(rf"E[\tr(W^{{{degree}}})]", WISHARTS[field])


def main() -> None:
    print("| Work | mdlsym | Listing pairings | Ratio |\n|---|---|---|---|")
    for degree in (8, 9):
        ours = trace_moment(degree, "complex")
        listed = read_formula(by_pairings(degree), ours.scope).tree
        assert vanishes(sub(ours.tree, listed), ours.scope)
        fast = seconds(partial(trace_moment, degree, "complex"))
        slow = seconds(partial(by_pairings, degree))
        print(f"| E tr W^{degree}, complex | {fast:.3f} s | {slow:.3f} s | {slow / fast:.0f}x |")
    for degree in (12, 16, 20, 24):
        for field in WISHARTS:
            fast = seconds(partial(trace_moment, degree, field))
            print(f"| E tr W^{degree}, {field} | {fast:.3f} s | | |")
    for title, (latex, where) in OTHERS.items():
        print(f"| {title} | {seconds(partial(derived, latex, where)):.3f} s | | |")


if __name__ == "__main__":
    main()
