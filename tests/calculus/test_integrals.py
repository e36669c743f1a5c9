"""Each rule of integration and summation, against quadrature and plain sums."""
# ruff: noqa: E501  (one case a line)

from itertools import pairwise
from math import comb, factorial, inf, pi

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import cos, exp, log, log1p, sin, sqrt
from scipy import integrate, special, stats

import mdlsym

Q = stats.norm.sf
POSITIVE, FRACTION = st.floats(0.4, 3), st.floats(0.1, 0.8)
WHERE = "a, b > 0; 0 < r < 1; n in N"

# fmt: off
INTEGRALS = [
    (r"\int_0^\infty x^a e^{-b x} \ln(x) dx", lambda x, a, b, r: x**a * exp(-b * x) * log(x), 0, inf),
    (r"\int_0^1 x^a (1-x)^b dx", lambda x, a, b, r: x**a * (1 - x) ** b, 0, 1),
    (r"\int_a^\infty x^2 e^{-b x^2} dx", lambda x, a, b, r: x**2 * exp(-b * x * x), "a", inf),
    (r"\int_0^\infty e^{-a x - b/x} dx", lambda x, a, b, r: exp(-a * x - b / x), 0, inf),
    (r"\int_0^1 |x - r| e^{a x} dx", lambda x, a, b, r: abs(x - r) * exp(a * x), 0, 1),
    (r"\int_0^\infty J_0(b x) e^{-a x} dx", lambda x, a, b, r: special.j0(b * x) * exp(-a * x), 0, inf),
    (r"\int_b^\infty x e^{-(x^2+a^2)/2} I_0(a x) dx", lambda x, a, b, r: stats.rice.pdf(x, a), "b", inf),
    (r"\int_0^\infty \frac{x^a}{e^{b x} - 1} dx", lambda x, a, b, r: x**a * exp(-b * x) / -np.expm1(-b * x), 0, inf),
    (r"\int_0^1 \frac{x^a \ln x}{1 + x} dx", lambda x, a, b, r: x**a * log(x) / (1 + x), 0, 1),
    (r"\int_0^{\pi/2} e^{-a/\sin^2(x)} dx", lambda x, a, b, r: exp(-a / sin(x) ** 2), 0, pi / 2),
    (r"\int_{-\pi}^\pi \frac{\cos x}{1 + r^2 - 2 r \cos(x)} dx", lambda x, a, b, r: cos(x) / (1 + r * r - 2 * r * cos(x)), -pi, pi),
    (r"\int_{-\pi}^\pi \ln(a + b + b \cos(x)) dx", lambda x, a, b, r: log(a + b + b * cos(x)), -pi, pi),
    (r"\int_{-\pi}^\pi e^{a \cos(x)} \cos(2 x) dx", lambda x, a, b, r: exp(a * cos(x)) * cos(2 * x), -pi, pi),
    (r"\int_{-\infty}^\infty \frac{1}{(x^2 + a^2)^2} dx", lambda x, a, b, r: (x * x + a * a) ** -2, -inf, inf),
    (r"\int_0^a x \arctan(x) dx", lambda x, a, b, r: x * np.arctan(x), 0, "a"),
]
SUMS = [
    (r"\sum_{k=0}^{n} k^3", lambda k, a, r, n: k**3, "n"),
    (r"\sum_{k=0}^{n} k r^k", lambda k, a, r, n: k * r**k, "n"),
    (r"\sum_{k=0}^{n} \binom{n}{k} k a^k", lambda k, a, r, n: comb(n, k) * k * a**k, "n"),
    (r"\sum_{k=0}^{n} \frac{1}{k + a}", lambda k, a, r, n: 1 / (k + a), "n"),
    (r"\sum_{k=0}^{2 n} r^{|k - n|}", lambda k, a, r, n: r ** abs(k - n) * (k <= 2 * n), 150),
    (r"\sum_{k=0}^\infty r^k \cos(a k)", lambda k, a, r, n: r**k * cos(a * k), 150),
    (r"\sum_{k=0}^\infty \frac{a^k}{(k!)^2}", lambda k, a, r, n: a**k / factorial(k) ** 2, 40),
]
MEANS = [
    (r"E[Q(\sqrt{2 x})]", "x ~ Gamma(a, b)", lambda a, b: stats.gamma(a, scale=b), lambda x, a, r: Q(sqrt(2 * x))),
    (r"E[Q(r x)^2]", "x ~ Rayleigh(b)", lambda a, b: stats.rayleigh(scale=b), lambda x, a, r: Q(r * x) ** 2),
    (r"E[\ln(1 + a x^2)]", "x ~ Nakagami(3, b)", lambda a, b: stats.nakagami(3, scale=sqrt(b)), lambda x, a, r: log1p(a * x * x)),
    (r"E[e^{-r x^2}]", "x ~ Rice(a, b)", lambda a, b: stats.rice(a / b, scale=b), lambda x, a, r: exp(-r * x * x)),
    (r"E[Q_2(\sqrt{x}, a)]", "x ~ Exp(b)", lambda a, b: stats.expon(scale=1 / b), lambda x, a, r: stats.ncx2.sf(a * a, 4, x)),
    (r"E[x \Phi(a + r x)]", "x ~ N(1, b^2)", lambda a, b: stats.norm(1, b), lambda x, a, r: x * Q(-a - r * x)),
    (r"E[|x| Q((r - 1/2) |x|)]", "x ~ N(0, b^2)", lambda a, b: stats.norm(0, b), lambda x, a, r: abs(x) * Q((r - 0.5) * abs(x))),
    (r"E[\cos(r x)]", "x ~ Laplace(a, b)", lambda a, b: stats.laplace(a, b), lambda x, a, r: cos(r * x)),
    (r"E[x \ln x]", "x ~ Beta(a + 1, b + 1)", lambda a, b: stats.beta(a + 1, b + 1), lambda x, a, r: x * log(x)),
    (r"E[e^{-r x}]", "x ~ chi2(3, b)", lambda a, b: stats.ncx2(3, b), lambda x, a, r: exp(-r * x)),
    (r"E[\cos(a \sin(x))]", r"x ~ U(0, 2\pi)", lambda a, b: stats.uniform(0, 2 * pi), lambda x, a, r: cos(a * sin(x))),
    (r"E[(x - a)^4]", "x ~ Poisson(b)", lambda a, b: stats.poisson(b), lambda x, a, r: (x - a) ** 4),
    (r"E[\frac{r^x}{1 + x}]", "x ~ Binomial(5, b/(a + b))", lambda a, b: stats.binom(5, b / (a + b)), lambda x, a, r: r**x / (1 + x)),
]
# fmt: on


def quadrature(f, low, high, *cuts):
    ends = [low, *(cut for cut in sorted(cuts) if low < cut < high), high]
    return sum(integrate.quad(f, *piece)[0] for piece in pairwise(ends))


@pytest.mark.parametrize(("latex", "f", "low", "high"), INTEGRALS, ids=[x[0] for x in INTEGRALS])
@settings(max_examples=5)
@given(a=POSITIVE, b=POSITIVE, r=FRACTION)
def test_integrals(derived, latex, f, low, high, a, b, r):
    ends = ({"a": a, "b": b}.get(end, end) for end in (low, high))
    expected = quadrature(lambda x: f(x, a, b, r), *ends, r)
    assert derived(latex, WHERE, a=a, b=b, r=r) == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(("latex", "f", "last"), SUMS, ids=[case[0] for case in SUMS])
@settings(max_examples=5)
@given(a=POSITIVE, r=FRACTION, n=st.integers(1, 9))
def test_sums(derived, latex, f, last, a, r, n):
    expected = sum(f(k, a, r, n) for k in range((n if last == "n" else last) + 1))
    assert derived(latex, WHERE, a=a, r=r, n=n) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("latex", "law", "peer", "f"), MEANS, ids=[case[0] for case in MEANS])
@settings(max_examples=3)
@given(a=POSITIVE, b=POSITIVE, r=FRACTION)
def test_fading_averages(derived, latex, law, peer, f, a, b, r):
    expected = peer(a, b).expect(lambda x: f(x, a, r))
    assert derived(latex, f"{WHERE}; {law}", a=a, b=b, r=r) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("latex", "law", "peer", "f"),
    [
        (r"\arctan(x)", "N(a, 1/n)", lambda a, n: stats.norm(a, n**-0.5), np.arctan),
        (r"\psi(x)", "Gamma(n, a/n)", lambda a, n: stats.gamma(n, scale=a / n), special.psi),
        (r"\sqrt{x/n}", "Poisson(a n)", None, None),
    ],
)
@settings(max_examples=3)
@given(a=st.floats(0.7, 2))
def test_the_delta_method_errs_by_its_remainder(derived, latex, law, peer, f, a):
    n, request = 400, rf"E[{latex}] + O(n^{{-2}}) \quad (n \to \infty)"
    if peer:
        expected = peer(a, n).expect(f, lb=peer(a, n).ppf(1e-14), ub=peer(a, n).isf(1e-14))
    else:
        counts = np.arange(4 * n)
        expected = stats.poisson.pmf(counts, a * n) @ sqrt(counts / n)
    found = derived(request, f"a, n > 0; x ~ {law}", exact=False, a=a, n=n)
    assert abs(found - expected) < 3 / n**2


@pytest.mark.parametrize(
    ("latex", "reason"),
    [
        (r"E[1/x] + O(n^{-2}) \quad (n \to \infty)", "does not exist.*Formally"),
        (r"E[\tan x] + O(n^{-2}) \quad (n \to \infty)", "does not exist.*Formally"),
        (r"\int_0^1 \frac{1}{t} dt", "converge"),
        (r"\sum_{k=1}^\infty \frac{1}{k}", "diverges"),
    ],
)
def test_what_has_no_value_is_an_error(latex, reason):
    with pytest.raises(mdlsym.InputError, match=reason):
        mdlsym.derive(latex, ["n > 0", "x ~ N(1, 1/n)"])
