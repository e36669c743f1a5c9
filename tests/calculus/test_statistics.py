"""Families, quadratic forms and conditioning, against Monte Carlo on the model itself."""
# ruff: noqa: E501  (one case a line)

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import exp, log, log1p, sqrt
from scipy import stats

DRAWS = 20_000
SIZES = "L >= 2; n >= L + 6; t > 0; a, b in C^L; S in C^{L x L} hermitian positive definite"
WISHART, VECTOR, WHITE = "W ~ CW(n, S)", "x ~ CN(b, S)", "x ~ CN(0, I_L)"
USERS = "p in R_+^L; k = 1, ..., L; h_k ~ CN(0, p_k S)"


class Model(SimpleNamespace):
    """Fixed parameters, and draws from the laws of the cases."""

    def white(self, *shape):
        return self.rng.normal(size=(DRAWS, *shape, 2)) @ [1, 1j] / sqrt(2)

    def columns(self, count):
        return np.linalg.cholesky(self.S) @ self.white(self.L, count)

    def gram(self):
        return (data := self.columns(self.n)) @ data.conj().mT

    def solved(self):
        return np.linalg.solve(self.gram(), self.a)

    def form(self, x, matrix):
        return np.einsum("...i,...ij,...j", x.conj(), matrix, x).real

    def members(self, law, *parameters):
        return getattr(self.rng, law)(*parameters, (DRAWS, self.n))


def loss(m):
    w = m.solved()
    return abs(w @ m.a.conj()) ** 2 / m.form(w, m.S) / m.form(m.a, np.linalg.inv(m.S))


def weights(m):
    w = m.solved()
    return w / (w @ m.a.conj())[:, None]


def interference(m, first):
    h = m.columns(m.L) * sqrt(m.p)
    return (abs(np.einsum("di,dik->dk", h[:, :, 0].conj(), h)) ** 2)[:, first:].sum(1)


def zero_forcing(m):
    h = m.white(m.n, m.L)
    return log1p(m.t / np.linalg.inv(h.conj().mT @ h)[:, 0, 0].real)


def coherence(m):
    x = m.white(m.L)
    return abs(x @ m.a.conj()) ** 2 / np.vdot(m.a, m.a).real / (abs(x) ** 2).sum(1)


def pair(m):
    x = m.rng.normal(size=DRAWS)
    return x, x + sqrt(m.t) * m.rng.normal(size=DRAWS)


# fmt: off
CASES = [
    (r"E[\ln(a^H W a)]", WISHART, lambda m: log(m.form(m.a, m.gram()))),
    (r"E[1/(a^H W^{-1} a)^2]", WISHART, lambda m: (m.solved() @ m.a.conj()).real ** -2),
    (r"E[\ln\frac{(a^H W^{-1} a)^2}{(a^H W^{-1} S W^{-1} a)(a^H S^{-1} a)}]", WISHART, lambda m: log(loss(m))),
    (r"\Pr(\frac{(a^H W^{-1} a)^2}{(a^H W^{-1} S W^{-1} a)(a^H S^{-1} a)} < 4/5)", WISHART, lambda m: loss(m) < 0.8),
    (r"E[|\frac{b^H W^{-1} a}{a^H W^{-1} a}|^2]", WISHART, lambda m: abs(weights(m) @ m.b.conj()) ** 2),
    (r"E[e^{-\operatorname{tr}(W)/(t n L)}]", WISHART, lambda m: exp(-np.linalg.trace(m.gram()).real / (m.t * m.n * m.L))),
    (r"E[\ln(1 + t/[(H^H H)^{-1}]_{11})]", "H in C^{n x L}; H_{ij} ~ CN(0, 1)", zero_forcing),
    (r"E[\frac{1}{a^H (\sum_{i=1}^n x_i x_i^H)^{-1} a}]", "x_i ~ CN(0, S)", lambda m: 1 / (m.solved() @ m.a.conj()).real),
    (r"E[e^{-t \|x\|^2/9}]", VECTOR, lambda m: exp(-m.t * (abs(m.columns(1)[..., 0] + m.b) ** 2).sum(1) / 9)),
    (r"\Pr(x^H S^{-1} x > t L)", VECTOR, lambda m: m.form(m.columns(1)[..., 0] + m.b, np.linalg.inv(m.S)) > m.t * m.L),
    (r"\Pr(\operatorname{Re}(a^H x) > t)", VECTOR, lambda m: ((m.columns(1)[..., 0] + m.b) @ m.a.conj()).real > m.t),
    (r"\Pr(\frac{|a^H x|^2}{\|a\|^2 \|x\|^2} > 1/3)", WHITE, lambda m: coherence(m) > 1 / 3),
    (r"\Pr(|t + u| < |v|)", "u, v ~ CN(0, 1)", lambda m: abs(m.t + m.white()) < abs(m.white())),
    (r"\Pr(x > 0, y > 0)", "x ~ N(0, 1); y ~ N(x, t)", lambda m: np.minimum(*pair(m)) > 0),
    (r"E[\sum_{i=1}^L |h_1^H h_i|^2]", USERS, lambda m: interference(m, 0)),
    (r"E[\sum_{i=2}^L |h_1^H h_i|^2]", USERS, lambda m: interference(m, 1)),
    (r"E[n/\sum_{i=1}^n x_i]", "x_i ~ Exp(t)", lambda m: 1 / m.members("exponential", 1 / m.t).mean(1)),
    (r"E[(\sum_{i=1}^n (x_i^2 - t))^3]", "x_i ~ U(0, 1)", lambda m: (m.members("uniform", 0, 1) ** 2 - m.t).sum(1) ** 3),
    (r"E[\sum_{i=1}^n (x_i - \frac1n \sum_{k=1}^n x_k)^2]", "x_i ~ Poisson(t)", lambda m: m.n * m.members("poisson", m.t).var(1)),
    (r"E[\sqrt{\sum_{i=1}^n (x_i - \frac1n \sum_{k=1}^n x_k)^2}]", "x_i ~ N(1, t^2)", lambda m: sqrt(m.n * m.members("normal", 1, m.t).var(1))),
    (r"E[\max_{1 \le i \le n} x_i]", "x_i ~ Exp(t)", lambda m: m.members("exponential", 1 / m.t).max(1)),
    (r"\Pr(\min_{1 \le i \le n} |x_i|^2 > t/9)", "x_i ~ CN(0, 1)", lambda m: (abs(m.white(m.n)) ** 2).min(1) > m.t / 9),
    (r"E[x^3]", "g ~ Gamma(n, t); x ~ Poisson(g)", lambda m: m.rng.poisson(m.rng.gamma(m.n, m.t, DRAWS)) ** 3),
    (r"E[x \mid x > t - 1]", "x ~ N(0, 1)", lambda m: (x := m.rng.normal(size=DRAWS))[x > m.t - 1]),
    (r"E[\|x - E[x \mid y]\|^2]", "x ~ CN(0, S); y ~ CN(x, t I_L)", lambda m: (abs((x := m.columns(1)) - m.S @ np.linalg.solve(m.S + m.t * np.eye(m.L), x + sqrt(m.t) * m.white(m.L, 1))) ** 2).sum((1, 2))),
]
# fmt: on


@pytest.mark.parametrize(("latex", "laws", "simulate"), CASES, ids=[case[0] for case in CASES])
@settings(max_examples=2)
@given(size=st.integers(2, 3), spare=st.integers(6, 8), t=st.floats(0.6, 2))
def test_against_monte_carlo(derived, false_alarm, latex, laws, simulate, size, spare, t):
    rng = np.random.default_rng(0)
    a, b, *rows = (rng.normal(size=(size + 2, size, 2)) @ [1, 1j]) / 2
    spread = np.array(rows) @ np.array(rows).conj().T + np.eye(size) / 2
    point = {"L": size, "n": size + spare, "t": t, "a": a, "b": b, "S": spread}
    point["p"] = np.linspace(0.5, 2, size)
    draws = simulate(Model(rng=rng, **point))
    error = stats.norm.isf(false_alarm / 2) * draws.std() / sqrt(len(draws))
    assert abs(derived(latex, f"{SIZES}; {laws}", **point) - draws.mean()) < error
