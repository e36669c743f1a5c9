"""Generated NumPy against mpmath, at points that the generator never saw."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest

import mdlsym

WIDE = [
    1e-300,
    3e-160,
    1e-20,
    2e-9,
    1e-4,
    0.03,
    0.3,
    1.7,
    9.0,
    45.0,
    400.0,
    800.0,
    1e7,
    1e30,
    1e299,
]
SIGNED = [*WIDE, *(-x for x in WIDE)]


def tail(x):
    return mp.erfc(x / mp.sqrt(2)) / 2


# Formula, the values of each declared argument, and an independent statement of the formula.
CASES = {
    "kappa": (
        r"\frac{c^2 \Gamma(2/c)}{(1 - \gamma^2) \Gamma(1/c)^2}",
        {"c > 0": [0.002, 0.01, 0.4, 3, 1e200], "0 <= gamma < 1": [0, 0.5, 1 - 1e-9]},
        lambda c, g: c**2 * mp.gamma(2 / c) / (1 - g**2) / mp.gamma(1 / c) ** 2,
    ),
    "starting value": (
        r"1 + \sqrt{e^{2T} - 1}",
        {"T > 0": [1e-12, *WIDE[:-3]]},
        lambda t: 1 + mp.sqrt(mp.exp(2 * t) - 1),
    ),
    "log Q": (
        r"\log\left(\frac{1}{x} \left(1 + \frac{x - 1}{L}\right)^L\right)",
        {"x > 1": [1 + 1e-14, 1 + 1e-8, 1.01, 1.3, 7, 1e6, 1e300], "L >= 2": [2, 10, 1000, 1e12]},
        lambda x, n: n * mp.log(1 + (x - 1) / n) - mp.log(x),
    ),
    "normal cdf": ("1 - Q(t)", {"t in R": [-37, -9, -1, 0, 2, 30]}, lambda t: tail(-t)),
    "gamma ratio": (
        r"\frac{\Gamma(n + 1/2)}{\sqrt{n} \Gamma(n)}",
        {"n > 0": [200, *WIDE]},
        lambda n: mp.exp(mp.loggamma(n + 0.5) - mp.loggamma(n)) / mp.sqrt(n),
    ),
    "Bessel ratio": (
        r"\frac{I_1(x)}{I_0(x)}",
        {"x > 0": WIDE},
        lambda x: mp.besseli(1, x) / mp.besseli(0, x),
    ),
    "series": (r"\frac{x - \sin x}{x^3}", {"x in R": SIGNED}, lambda x: (x - mp.sin(x)) / x**3),
    "Langevin": (r"\coth x - 1/x", {"x in R": SIGNED}, lambda x: mp.coth(x) - 1 / x),
    "softplus": (r"\log(1 + e^x)", {"x in R": SIGNED}, lambda x: mp.log1p(mp.exp(x))),
    "Mills ratio": (
        r"Q(x) e^{x^2/2}",
        {"x > 0": WIDE[:-1]},
        lambda x: tail(x) * mp.exp(x**2 / 2),
    ),
    "quadratic root": (
        r"\frac{-b + \sqrt{b^2 - 4ac}}{2a}",
        {"a > 0": [1e-200, 3], "b in R": SIGNED[::3], "c < 0": [-1e-90, -2, -1e250]},
        lambda a, b, c: (-b + mp.sqrt(b**2 - 4 * a * c)) / (2 * a),
    ),
    "logarithmic mean": (
        r"\frac{x - y}{\log x - \log y}",
        {"x > 0": [1e-300, 3.0, 1e200], "y > 0": [3 + 1e-13, 3.001, 1.0001e200, 1e300]},
        lambda x, y: (x - y) / (mp.log(x) - mp.log(y)),
    ),
    "Poisson": (
        r"\frac{\lambda^k e^{-\lambda}}{k!}",
        {"k in Z, k >= 0": [0, 3, 170, 900, 10**9], "lambda > 0": [1e-50, 2.5, 880, 1e9 + 50]},
        lambda k, rate: rate**k * mp.exp(-rate) / mp.factorial(k),
    ),
    "Erlang B": (
        r"\frac{A^n / n!}{\sum_{k=0}^{n} A^k / k!}",
        {"A > 0": [0.1, 250], "n in Z, n >= 0": [0, 5, 300]},
        lambda a, n: 1 / mp.fsum(mp.ff(n, k) / a**k for k in range(int(n) + 1)),
    ),
    "cases": (
        r"\begin{cases} (1 - e^{-x})/x & x > 0 \\ 2 & \text{otherwise} \end{cases}",
        {"x in R": [0, *SIGNED]},
        lambda x: -mp.expm1(-x) / x if x > 0 else mp.mpf(2),
    ),
    "complex": (
        r"\sqrt{z^2 + 1} - z",
        {"z in C": [3e8 + 1j, 1e200 - 2e200j, -4e9 + 1j, 0.3j, 1e-200 + 0j]},
        lambda z: mp.sqrt(z**2 + 1) - z,
    ),
    "Lambert at its branch point": (
        r"-W_{-1}(-e^{-1-t}) - 1",
        {"t > 0": [0.008224015222693013, *WIDE[1:-1]]},
        lambda t: -mp.lambertw(-mp.exp(-1 - t), -1) - 1,
    ),
    "Lambert beside its branch point": (
        "W(x)",
        {"x >= -1/e": [-0.367879, -0.3678785, -0.367878, -0.3678, -0.3658]},
        mp.lambertw,
    ),
    "trigamma": (r"\psi'(x) - 1/x", {"x > 0": WIDE[2:-1]}, lambda x: mp.psi(1, x) - 1 / x),
    "double Rayleigh": (
        "1 - x K_1(x)",
        {"x > 0": WIDE[2:10]},
        lambda x: 1 - x * mp.besselk(1, x),
    ),
    "Bessel of large order": (
        r"\log I_\nu(x)",
        {"x > 0": [1e-9, 0.3, 40, 3000], "nu >= 0": [2.5, 180, 1500]},
        lambda x, nu: mp.log(mp.besseli(nu, x)),
    ),
    "Matérn": (
        r"\frac{2^{1-\nu}}{\Gamma(\nu)} x^\nu K_\nu(x)",
        {"x > 0": [1e-30, 0.01, 3, 50], "nu >= 10, nu <= 120": [12.5, 40.25, 119.5]},
        lambda x, nu: 2 ** (1 - nu) / mp.gamma(nu) * x**nu * mp.besselk(nu, x),
    ),
    "lower gamma": (
        r"\gamma(a, x) / x^a",
        {"a > 0": [0.3, 7, 171, 1500], "x > 0": [1e-200, 0.65, 30, 400]},
        lambda a, x: mp.gammainc(a, 0, x) / x**a,
    ),
    "constant beyond doubles": (
        r"x^{400} 10^{-350}",
        {"x > 0": [1.5, 7.0, 40.0]},
        lambda x: x**400 / mp.mpf(10) ** 350,
    ),
}


FEWER_BITS = {
    "kappa": 300,
    "trigamma": 300,
    "double Rayleigh": 300,
    "lower gamma": 100,
    "Bessel of large order": 100,
    "Matérn": 100,
    "Lambert at its branch point": 1200,
    "Poisson": 300,
    "Erlang B": 100,
    "Bessel ratio": 100,
    "gamma ratio": 1100,
}


def load(source):
    namespace = {}
    exec(source, namespace)
    return namespace["f"]


@pytest.mark.parametrize("title", CASES)
def test_the_result_is_right_across_the_domain(title):
    latex, domain, formula = CASES[title]
    function = load(mdlsym.emit(latex, [part for key in domain for part in key.split(",")]))
    points = list(itertools.product(*domain.values()))
    with mp.workprec(FEWER_BITS.get(title, 3200)):
        true = np.array([complex(formula(*map(mp.mpmathify, point))) for point in points])
    normal = (abs(true) > 2.3e-308) & np.isfinite(true)
    together = function(*map(np.array, zip(*points, strict=True)))
    alone = np.array([function(*point) for point in points])
    assert normal.any()
    for result in (together, alone):
        np.testing.assert_allclose(result[normal], true[normal], rtol=1e-12)
        assert not np.isnan(result).any()
    assert "NOT MET" not in function.__doc__


@pytest.mark.parametrize(
    ("latex", "where", "point", "limit"),
    [
        (r"\frac{1 - \cos x}{x^2}", ["x in R"], (0,), 0.5),
        (r"-p \log p - (1 - p) \log(1 - p)", ["0 <= p <= 1"], (1,), 0),
        (r"\frac{x^a - 1}{a}", ["x > 0", "a in R"], (5, 0), math.log(5)),
        (r"\frac{e^{-at} - e^{-bt}}{b - a}", ["a > 0", "b > 0", "t > 0"], (2, 2, 3), 3 / math.e**6),
    ],
)
def test_a_removable_singularity_gets_its_limit(latex, where, point, limit):
    assert load(mdlsym.emit(latex, where))(*point) == pytest.approx(limit, rel=1e-14, abs=0)


def test_a_jump_gets_no_invented_value():
    assert np.isnan(load(mdlsym.emit(r"\frac{\sin|x|}{x}"))(0))


def test_the_docstring_states_formula_domain_and_error():
    text = " ".join(load(mdlsym.emit(r"\sqrt{x + 1} - \sqrt{x}", ["x > 0"])).__doc__.split())
    assert r"\sqrt{x + 1} - \sqrt{x}" in text
    assert "x > 0" in text
    assert "within a relative error of 1e-12" in text
