"""Generated NumPy against ``lambdify(cse=True)``, on inputs where both are right."""

import time
from functools import partial

import numpy as np
import sympy
from scipy.special import logsumexp, softmax

from mdlsym.codegen import compile_function
from mdlsym.formula.symbolic import sympy_symbols, to_sympy
from mdlsym.latex import read_formula, read_scope

POINTS = 1_000_000
REAL = (0.1, 0.9)

# Title, formula, and for each argument its declaration and the range that it is drawn from.
CASES = [
    (
        "Noise bias (3.100)",
        r"\frac{(k_j - k_i(g_i x_j + k_j)) r + (x_j - x_i(g_i x_j + k_j)) p}"
        r"{(g_j x_i + k_i)(g_i x_j + k_j) - 1}",
        {"k_i > 0": (2, 4), "k_j > 0": (2, 4), "0 <= g_i < 1": REAL, "0 <= g_j < 1": REAL}
        | {f"{name} in R": (-0.9, -0.1) for name in ("x_i", "x_j", "r", "p")},
    ),
    (
        "Cubic Hermite spline",
        r"(2t^3 - 3t^2 + 1)a + (t^3 - 2t^2 + t)b + (3t^2 - 2t^3)c + (t^3 - t^2)d",
        {"0 <= t <= 1": REAL} | {f"{name} in R": (1, 2) for name in "abcd"},
    ),
    (
        "3 x 3 determinant",
        r"a(k s - l r) - b(h s - l q) + c(h r - k q) + a b c (h + k + l)",
        {f"{name} in R": (1, 2) for name in "abchklqrs"},
    ),
    (
        "Padé approximant",
        r"\frac{1680 + 840x + 180x^2 + 20x^3 + x^4}{1680 - 840x + 180x^2 - 20x^3 + x^4}",
        {"x in R": (-1, 1)},
    ),
    ("a x + b", "a x + b", {f"{name} in R": (1, 2) for name in "axb"}),
    (
        "Gaussian density",
        r"\frac{1}{\sqrt{2\pi}\sigma} e^{-(x - \mu)^2 / (2\sigma^2)}",
        {"x in R": (-3, 3), "mu in R": (-1, 1), "sigma > 0": (0.5, 2)},
    ),
    (
        "κ of (3.86)",
        r"\frac{c^2 \Gamma(2/c)}{(1 - g^2) \Gamma(1/c)^2}",
        {"c > 0": (0.2, 4), "0 <= g < 1": (0, 0.9)},
    ),
    (
        "log Q of (24)",
        r"\log\left(\frac{1}{x} \left(1 + \frac{x - 1}{L}\right)^L\right)",
        {"x > 1": (1.1, 5), "L >= 2": (4, 40)},
    ),
    ("1 + √(exp 2T − 1)", r"1 + \sqrt{e^{2T} - 1}", {"T > 0": (0.1, 5)}),
    ("1 − Q(t)", "1 - Q(t)", {"t in R": (-2, 3)}),
    ("Γ(n+½)/(√n Γ(n))", r"\frac{\Gamma(n + 1/2)}{\sqrt{n} \Gamma(n)}", {"n > 0": (1, 100)}),
    ("I₁(x)/I₀(x)", r"\frac{I_1(x)}{I_0(x)}", {"x > 0": (0.1, 50)}),
    ("(1 − cos x)/x²", r"\frac{1 - \cos x}{x^2}", {"x in R": (0.1, 3)}),
    ("(exp x − 1 − x)/x²", r"\frac{e^x - 1 - x}{x^2}", {"x in R": (0.1, 3)}),
    ("Logistic", r"\frac{1}{1 + e^{-x}}", {"x in R": (-10, 10)}),
    ("log(1 + exp x)", r"\log(1 + e^x)", {"x in R": (-5, 10)}),
    ("Logit", r"\log\frac{p}{1 - p}", {"0 < p < 1": (0.01, 0.99)}),
    ("Binary entropy", r"-p \log p - (1 - p) \log(1 - p)", {"0 <= p <= 1": (0.01, 0.99)}),
    (
        "Quadratic root",
        r"\frac{-b + \sqrt{b^2 - 4ac}}{2a}",
        {"a > 0": (1, 2), "b in R": (-2, 2), "c < 0": (-2, -1)},
    ),
    ("Logarithmic mean", r"\frac{x - y}{\log x - \log y}", {"x > 0": (1, 9), "y > 0": (1, 9)}),
]


def best_times(functions, arguments, calls):
    """Time the functions in turn, so that a busy machine slows them alike."""
    best = [float("inf")] * len(functions)
    for _ in range(9):
        for place, function in enumerate(functions):
            start = time.process_time()
            for _ in range(calls):
                function(*arguments)
            best[place] = min(best[place], (time.process_time() - start) / calls)
    return best


def reductions(generator):
    print("\n| Formula | Shape | Time (ms) | SciPy (ms) | Speed-up |\n|---|---|---|---|---|")
    for latex, theirs in (
        (r"\log\sum_i e^{z_i}", partial(logsumexp, axis=-1)),
        (r"e^{z_1} / \sum_j e^{z_j}", lambda z: softmax(z, axis=-1)[..., 0]),
    ):
        reading = read_formula(latex, read_scope(["z in R^n"]))
        ours = compile_function(reading.tree, reading.scope)
        for shape in ((POINTS,), (1000, 1000), (POINTS // 10, 10)):
            z = generator.normal(0, 10, shape)
            np.testing.assert_allclose(ours(z), theirs(z), rtol=1e-12)
            mine, peer = best_times((ours, theirs), [z], 1)
            size = " × ".join(f"{length:,}" for length in shape)
            print(
                f"| `{latex}` | {size} | {mine * 1e3:.1f} | {peer * 1e3:.1f} | {peer / mine:.2f} |"
            )


def main():
    generator = np.random.default_rng(0)
    print(
        "| Formula | Emit (s) | 1e6 points (ms) | lambdify (ms) | Speed-up "
        "| One point (µs) | Speed-up |"
    )
    print("|---|---|---|---|---|---|---|")
    for title, latex, ranges in CASES:
        reading = read_formula(latex, read_scope(list(ranges)))
        start = time.process_time()
        ours = compile_function(reading.tree, reading.scope)
        emitting = time.process_time() - start
        symbols = list(sympy_symbols(reading.scope).values())
        theirs = sympy.lambdify(symbols, to_sympy(reading.tree, reading.scope), cse=True)
        arrays = [generator.uniform(*limits, POINTS) for limits in ranges.values()]
        assert np.median(np.abs(ours(*arrays) / theirs(*arrays) - 1)) < 1e-12
        many = best_times((ours, theirs), arrays, 1)
        one = best_times((ours, theirs), [float(array[0]) for array in arrays], 300)
        print(
            f"| {title} | {emitting:.1f} | {many[0] * 1e3:.1f} | {many[1] * 1e3:.1f} "
            f"| {many[1] / many[0]:.2f} | {one[0] * 1e6:.1f} | {one[1] / one[0]:.2f} |"
        )
    reductions(generator)


if __name__ == "__main__":
    main()
