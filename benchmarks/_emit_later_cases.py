"""More formulas in the layout of ``_emit_cases.py``, written after the generator passed those."""

import mpmath as mp
from _emit_cases import definite, log_sum_exp, marcum, mean, moderate, softmax, tail, trace
from _emit_inputs import (
    ORDERS,
    POSITIVE,
    REAL,
    UNIT,
    covariances,
    grid,
    matrices,
    positive_vectors,
    probabilities,
    vectors,
)
from mpmath import det, exp, expm1, eye, fprod, fsum, gamma, log, log1p, sqrt


def pairs(x, y):
    return list(zip(x, y, strict=True))


def moment(x, order):
    return mean([(t - mean(x)) ** order for t in x])


def odd_root(x, degree):
    return mp.sign(x) * mp.root(abs(x), degree)


def projector(a):
    return a * (a.H * a) ** -1 * a.H


X = r"\frac{1}{n} \sum_j x_j"

# fmt: off
THIRD = [
    # Sums and products
    (r"-\beta \log\left(\frac{1}{n} \sum_k e^{-g_k/\beta}\right)", "g in R^n; g_k > 0; beta > 0",
     lambda g, b: -b * log1p(mean([expm1(-t / b) for t in g])) if min(g) < b
     else -b * (log_sum_exp(-g / b) - log(len(g))), grid(positive_vectors(), POSITIVE, most=20)),
    (r"\log\sum_i w_i e^{-(t - m_i)^2/2}", "w in R^n; m in R^n; t in R; w_i > 0",
     lambda w, m, t: log_sum_exp([log(a) - (t - b) ** 2 / 2 for a, b in pairs(w, m)]),
     grid(probabilities(), moderate(), REAL, most=20)),
    (r"\frac{\sum_i E_i^2 e^{-\beta E_i}}{\sum_i e^{-\beta E_i}}", "E in R^n; beta > 0",
     lambda e, b: mp.fdot([t * t for t in e], softmax(-e * b)),
     grid(moderate(), POSITIVE, most=20)),
    (r"\frac{\left(\prod_i l_i\right)^{1/n}}{\frac{1}{n} \sum_i l_i}", "l in R^n; l_i > 0",
     lambda l: mp.root(fprod(l), len(l)) / mean(l), grid(positive_vectors())),
    (rf"\frac{{\frac{{1}}{{n}} \sum_i (x_i - {X})^3}}"
     rf"{{\left(\frac{{1}}{{n}} \sum_i (x_i - {X})^2\right)^{{3/2}}}}", "x in R^n; n >= 3",
     lambda x: moment(x, 3) / moment(x, 2) ** 1.5, grid(vectors())),
    (r"\left(\sum_i |x_i|^p\right)^{1/p}", "x in R^n; p >= 1",
     lambda x, p: fsum(abs(t) ** p for t in x) ** (1 / p), grid(vectors(), ORDERS[2:], most=20)),
    (r"2 \operatorname{artanh}\left(\prod_i \tanh(l_i/2)\right)", "l in R^n; l_i > 0",
     lambda l: 2 * mp.atanh(fprod(mp.tanh(t / 2) for t in l)),
     grid([v for v in positive_vectors() if v.min() < 200])),
    (r"\frac{1}{\prod_i (1 + 1/g_i) - 1}", "g in R^n; g_i > 0",
     lambda g: 1 / expm1(fsum(log1p(1 / t) for t in g)), grid(positive_vectors())),
    (r"\sum_i \log(1 + e^{-y_i s_i})", "y in R^n; s in R^n",
     lambda y, s: fsum(log1p(exp(-a * b)) for a, b in pairs(y, s)),
     grid(moderate(), moderate(), most=20)),
    (r"\sum_i \log\Gamma(a_i) - \log\Gamma\left(\sum_i a_i\right)", "a in R^n; a_i > 0; n >= 2",
     lambda a: fsum(map(mp.loggamma, a)) - mp.loggamma(fsum(a)), grid(positive_vectors()), 400),
    (r"-\log\sum_i \sqrt{p_i q_i}", "p in R^n; q in R^n; p_i > 0; q_i > 0",
     lambda p, q: -log(fsum(sqrt(a * b) for a, b in pairs(p, q))),
     grid(probabilities(), positive_vectors(), most=20)),
    (r"\frac{\sum_i |x_i|^4}{(\sum_i |x_i|^2)^2}", "x in C^n",
     lambda x: (mp.norm(x, 4) / mp.norm(x)) ** 4, grid(vectors(field=complex))),
    (r"1 - \frac{x^T y}{\|x\| \|y\|}", "x in R^n; y in R^n; n >= 2",
     lambda x, y: 1 - mp.fdot(x, y) / mp.norm(x) / mp.norm(y), grid(vectors(), vectors(), most=20)),
    (r"20 \log_{10} \frac{\|s\|}{\|s - x\|}", "s in C^n; x in C^n",
     lambda s, x: 20 * log(mp.norm(s) / mp.norm(s - x), 10),
     grid(moderate(field=complex), moderate(field=complex), most=20)),
    (r"1 - \prod_i (1 - Q(d_i))", "d in R^n",
     lambda d: -expm1(fsum(log1p(-tail(t)) if t > 0 else log(tail(-t)) for t in d)),
     grid([*moderate(), *(v + 9 for v in moderate())])),
    (r"\sum_i \left(k_i \log\frac{k_i}{m_i} - k_i + m_i\right)",
     "k in R^n; m in R^n; k_i >= 0; m_i > 0",
     lambda k, m: fsum((a * log(a / b) if a else 0) - a + b for a, b in pairs(k, m)),
     grid([v * (v > v.min()) for v in positive_vectors()], positive_vectors(), most=20)),
    # Matrices
    (r"\frac{1}{d^H (I - A (A^H A)^{-1} A^H) d}", "A in C^{m x k}; d in C^m; m > k",
     lambda a, d: 1 / (d.H * (eye(5) - projector(a)) * d)[0],
     grid(matrices(5, 2), moderate(5, complex), most=10)),
    (r"\|(I - A (A^H A)^{-1} A^H) Y\|_F^2", "A in C^{m x k}; Y in C^{m x r}; m > k",
     lambda a, y: mp.mnorm(y - projector(a) * y, "f") ** 2,
     grid(matrices(5, 2), matrices(5, 3), most=10)),
    (r"(X^T X + \lambda I)^{-1} X^T y", "X in R^{m x k}; y in R^m; lambda > 0",
     lambda x, y, s: (x.T * x + s * eye(3)) ** -1 * x.T * y,
     grid(matrices(6, 3, float), moderate(), POSITIVE, most=10)),
    (r"\operatorname{tr}(X (X^T X + \lambda I)^{-1} X^T)", "X in R^{m x k}; lambda > 0",
     lambda x, s: trace(x * (x.T * x + s * eye(3)) ** -1 * x.T),
     grid(matrices(5, 3, float), POSITIVE, most=10)),
    (r"A^H (A A^H)^{-1} b", "A in C^{k x m}; b in C^k",
     lambda a, b: a.H * (a * a.H) ** -1 * b, grid(matrices(2, 5), moderate(2, complex), most=10)),
    (r"y^T (F F^T + s I)^{-1} y + \log\det(F F^T + s I)", "y in R^m; F in R^{m x k}; s > 0",
     lambda y, f, s: (y.T * (f * f.T + s * eye(4)) ** -1 * y)[0] + log(det(f * f.T + s * eye(4))),
     grid(moderate(4), matrices(4, 2, float), POSITIVE[1:], most=10)),
    (r"\log\det(I + H^H R^{-1} H)", f"H in C^{{m x k}}; {definite('R', 'm', 'C')}",
     lambda h, r: log(det(eye(2) + h.H * r**-1 * h)),
     grid(matrices(4, 2), covariances(4), most=10)),
    (r"\frac{\det(X X^H)}{(\operatorname{tr}(X X^H)/k)^k}", "X in C^{k x m}; m >= k",
     lambda x: det(x * x.H) / (trace(x * x.H) / 3) ** 3, grid(matrices(3, 6))),
    (r"c^T (H^T W H)^{-1} c", f"c in R^k; H in R^{{m x k}}; {definite('W', 'm')}; m >= k",
     lambda c, h, w: (c.T * (h.T * w * h) ** -1 * c)[0],
     grid(moderate(2), matrices(4, 2, float), covariances(4, float), most=10)),
    (r"P - P h (h^T P h + r)^{-1} h^T P", f"{definite('P', 'k')}; h in R^k; r > 0",
     lambda p, h, r: p - p * h * h.T * p / ((h.T * p * h)[0] + r),
     grid(covariances(3, float), moderate(3), POSITIVE[1:], most=10)),
    (r"\operatorname{tr}(A (A^T A)^{-1} A^T B (B^T B)^{-1} B^T)",
     "A in R^{m x k}; B in R^{m x r}; m > k; m > r",
     lambda a, b: trace(projector(a) * projector(b)),
     grid(matrices(6, 2, float), matrices(6, 3, float), most=10)),
    (r"\frac{|a^H R^{-1} x|^2}{a^H R^{-1} a \, (1 + x^H R^{-1} x)}",
     f"a in C^m; x in C^m; {definite('R', 'm', 'C')}",
     lambda a, x, r: abs((a.H * r**-1 * x)[0]) ** 2 / (a.H * r**-1 * a)[0]
     / (1 + (x.H * r**-1 * x)[0]),
     grid(moderate(3, complex), moderate(3, complex), covariances(3), most=10)),
    # Less common functions, cuts and edges
    (r"\sqrt{x} E_{5/2}(x)", "x > 0", lambda x: sqrt(x) * mp.expint(2.5, x), grid(POSITIVE), 60),
    (r"\zeta(3, a) - \frac{1}{2 a^2}", "a > 0",
     lambda a: mp.zeta(3, a) - 1 / (2 * a * a), grid(POSITIVE), 90),
    (r"e^{-x} {}_1F_1(2; 7/2; x)", "x >= 0",
     lambda x: exp(-x) * mp.hyp1f1(2, 3.5, x), grid(POSITIVE), 60),
    (r"1 - Q_1(a, b)", "0 < a < 10; 0 < b < 10", lambda a, b: 1 - marcum(1, a, b),
     grid([1e-3, 1.5, 6.0], [1e-6, 0.5, 9.0]), 60),
    (r"I_p(3, b)", "0 <= p <= 1; b > 0", lambda p, b: mp.betainc(3, b, 0, p, regularized=True),
     grid(UNIT, ORDERS, most=20), 90),
    (r"\log\frac{\Gamma(5/2, x)}{\Gamma(5/2)}", "x > 0",
     lambda x: log(mp.gammainc(2.5, x) / gamma(2.5)), grid(POSITIVE), 150),
    (r"\log I_0(\kappa) - \kappa \frac{I_1(\kappa)}{I_0(\kappa)}", "kappa > 0",
     lambda k: log(mp.besseli(0, k)) - k * mp.besseli(1, k) / mp.besseli(0, k),
     grid(POSITIVE), 150),
    (r"x \psi'(x) - 1", "x > 0", lambda x: x * mp.psi(1, x) - 1, grid(POSITIVE), 90),
    (r"\sqrt[3]{q + \sqrt{q^2 + 1}} + \sqrt[3]{q - \sqrt{q^2 + 1}}", "q in R",
     lambda q: fsum(odd_root(q + s * sqrt(q * q + 1), 3) for s in (1, -1)), grid(REAL)),
    (r"1 + p \log_2 p + (1 - p) \log_2\frac{1 - p}{3}", "0 <= p <= 1",
     lambda p: 1 + fsum(a * log(a / b, 2) for a, b in ((p, 1), (1 - p, 3)) if a),
     grid([0.0, 1.0, *UNIT])),
    (r"\frac{1 - \sqrt{1 - z}}{1 + \sqrt{1 - z}}", "z in C",
     lambda z: (1 - sqrt(1 - z)) / (1 + sqrt(1 - z)),
     grid([1e-12j, 1e-9 + 0j, 3 + 0j, 3 - 1e-9j, -1e200 + 0j, 0.3 + 2j, 1 + 1e-12j])),
    (r"\frac{\operatorname{erf}^{-1}(1 - 2 p)^2}{1 - p}", "0 < p < 1",
     lambda p: mp.erfinv(1 - 2 * p) ** 2 / (1 - p), grid(UNIT[1:])),
]
# fmt: on
