"""Formulas with their declarations, their statements in mpmath, inputs, and the digits needed."""

import mpmath as mp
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
from mpmath import det, exp, eye, fprod, fsum, gamma, log, log1p, sqrt


def mean(values):
    return fsum(values) / len(values)


def softmax(z, temperature=1):
    weights = [exp((x - max(z)) / temperature) for x in z]
    return [weight / fsum(weights) for weight in weights]


def log_sum_exp(values):
    *others, top = sorted(values)
    return top + log1p(fsum(exp(value - top) for value in others))


def trace(matrix):
    return fsum(matrix[k, k] for k in range(matrix.rows))


def tail(x):
    return mp.erfc(x / sqrt(2)) / 2


def marcum(m, a, b):
    weights = (exp(-a * a / 2) * (a * a / 2) ** k / mp.factorial(k) for k in range(160))
    return fsum(w * mp.gammainc(m + k, b * b / 2, regularized=True) for k, w in enumerate(weights))


def correlation(x, y):
    u, v = x - mean(x), y - mean(y)
    return (u.T * v)[0] / mp.norm(u) / mp.norm(v)


def moderate(length=6, field=float):
    return [vector for vector in vectors(length, field) if 1e-99 < abs(vector).max() < 1e99]


def definite(name, size, field="R"):
    kind = "symmetric" if field == "R" else "hermitian"
    return f"{name} in {field}^{{{size} x {size}}} {kind} positive definite"


X, Y = r"\frac{1}{n} \sum_j x_j", r"\frac{1}{n} \sum_j y_j"

# fmt: off
FIRST = [
    # Sums and products
    (r"-T \log\left(\frac{1}{n} \sum_i e^{-u_i/T}\right)", "u in R^n; T > 0",
     lambda u, t: -t * (log_sum_exp(-u / t) - log(len(u))), grid(moderate(), POSITIVE)),
    (r"\log\frac{\sum_i e^{a_i}}{\sum_i e^{b_i}}", "a in R^n; b in R^n",
     lambda a, b: log_sum_exp(a) - log_sum_exp(b), grid(moderate(), moderate())),
    (r"-\sum_i y_i \log\frac{e^{z_i}}{\sum_j e^{z_j}}", "y in R^n; z in R^n; y_i >= 0",
     lambda y, z: fsum(w * log_sum_exp(z - x) for w, x in zip(y, z, strict=True)),
     grid(probabilities(), moderate())),
    (r"\frac{(\sum_i e^{l_i})^2}{\sum_i e^{2 l_i}}", "l in R^n",
     lambda l: 1 / fsum(p * p for p in softmax(l)), grid(vectors())),
    (r"10 \log_{10} \sum_i 10^{g_i/10}", "g in R^n",
     lambda g: 10 * log_sum_exp(g * log(10) / 10) / log(10), grid(vectors())),
    (rf"\frac{{\sum_i (x_i - {X})(y_i - {Y})}}"
     rf"{{\sqrt{{\sum_i (x_i - {X})^2}} \sqrt{{\sum_i (y_i - {Y})^2}}}}",
     "x in R^n; y in R^n; n >= 2", correlation, grid(vectors(), vectors())),
    (r"\frac{n \sum_i x_i y_i - (\sum_i x_i)(\sum_i y_i)}{n \sum_i x_i^2 - (\sum_i x_i)^2}",
     "x in R^n; y in R^n; n >= 2",
     lambda x, y: ((x - mean(x)).T * y)[0] / mp.norm(x - mean(x)) ** 2, grid(vectors(), vectors())),
    (r"\frac{n}{\sum_i 1/r_i}", "r in R^n; r_i > 0",
     lambda r: 1 / mean([1 / x for x in r]), grid(positive_vectors())),
    (r"\frac{1}{1 - \alpha} \log\sum_i p_i^\alpha", "p in R^n; 0 < p_i <= 1; alpha > 1",
     lambda p, a: log(fsum(x**a for x in p)) / (1 - a), grid(probabilities(), [1.5, 2.0, 400.0])),
    (r"\frac{\prod_i p_i}{\prod_i p_i + \prod_i (1 - p_i)}", "p in R^n; 0 < p_i < 1",
     lambda p: 1 / (1 + fprod((1 - x) / x for x in p)), grid(probabilities())),
    (r"\left(\prod_i (1 + r_i)\right)^{1/n} - 1", "r in R^n; r_i > -1",
     lambda r: mp.expm1(mean([log1p(x) for x in r])), grid(positive_vectors())),
    (r"\log\prod_i \Phi(z_i)", "z in R^n",
     lambda z: fsum(log1p(-tail(x)) if x > 0 else log(tail(-x)) for x in z), grid(moderate())),
    (r"\sum_i \log\cosh(x_i)", "x in R^n",
     lambda x: fsum(log1p(2 * mp.sinh(t / 2) ** 2) for t in x), grid(moderate())),
    (r"\frac{|a^H x|^2}{\|a\|^2 \|x\|^2}", "a in C^n; x in C^n",
     lambda a, x: (abs((a.H * x)[0]) / mp.norm(a) / mp.norm(x)) ** 2,
     grid(vectors(field=complex), vectors(field=complex))),
    (r"\sum_i (\sqrt{p_i} - \sqrt{q_i})^2", "p in R^n; q in R^n; p_i >= 0; q_i >= 0",
     lambda p, q: mp.norm(p.apply(sqrt) - q.apply(sqrt)) ** 2,
     grid(probabilities(), probabilities())),
    (r"\sum_i \log I_0(\kappa r_i)", "r in R^n; r_i > 0; kappa > 0",
     lambda r, k: fsum(log(mp.besseli(0, k * x)) for x in r),
     grid(positive_vectors()[5:], POSITIVE[1:])),
    # Matrices
    (r"\operatorname{tr}(A (A^H A)^{-1} A^H R)", f"A in C^{{m x k}}; {definite('R', 'm', 'C')}",
     lambda a, r: trace(a * (a.H * a) ** -1 * a.H * r),
     grid(matrices(5, 2), covariances(5), most=12)),
    (r"\frac{y^T X (X^T X)^{-1} X^T y}{y^T (I - X (X^T X)^{-1} X^T) y}",
     "X in R^{m x k}; y in R^m; m > k",
     lambda x, y: 1 / ((y.T * y)[0] / (y.T * x * (x.T * x) ** -1 * x.T * y)[0] - 1),
     grid(matrices(6, 3, float), moderate(), most=12)),
    (r"(H^T C^{-1} H)^{-1} H^T C^{-1} y", f"H in R^{{m x k}}; {definite('C', 'm')}; y in R^m",
     lambda h, c, y: (h.T * c**-1 * h) ** -1 * h.T * c**-1 * y,
     grid(matrices(6, 2, float), covariances(6, float), moderate(), most=12)),
    (r"R^{-1} C (C^H R^{-1} C)^{-1} g", f"{definite('R', 'm', 'C')}; C in C^{{m x k}}; g in C^k",
     lambda r, c, g: r**-1 * c * (c.H * r**-1 * c) ** -1 * g,
     grid(covariances(5), matrices(5, 2), moderate(2, complex), most=12)),
    (r"\frac{|s^H R^{-1} x|^2}{(s^H R^{-1} s)(x^H R^{-1} x)}",
     f"s in C^m; x in C^m; {definite('R', 'm', 'C')}",
     lambda s, x, r: abs((s.H * r**-1 * x)[0]) ** 2 / (s.H * r**-1 * s)[0] / (x.H * r**-1 * x)[0],
     grid(moderate(4, complex), moderate(4, complex), covariances(4), most=12)),
    (r"\log_2\det(I + \frac{1}{\sigma^2} H Q H^H)",
     f"H in C^{{m x k}}; {definite('Q', 'k', 'C')}; sigma > 0",
     lambda h, q, s: log(det(eye(4) + h * q * h.H / s**2), 2),
     grid(matrices(4, 2), covariances(2), POSITIVE[1:], most=12)),
    (r"\log\det(I + H^H H) - \log\det(I + G^H G)", "H in C^{m x k}; G in C^{r x k}",
     lambda h, g: log(det(eye(2) + h.H * h) / det(eye(2) + g.H * g)),
     grid(matrices(4, 2), matrices(3, 2), most=12)),
    (r"x^T (X^T X + \lambda I)^{-1} x", "x in R^k; X in R^{m x k}; lambda > 0",
     lambda v, x, s: (v.T * (x.T * x + s * eye(3)) ** -1 * v)[0],
     grid(moderate(3), matrices(5, 3, float), POSITIVE, most=12)),
    (r"\sqrt{\det(J J^T)}", "J in R^{k x m}",
     lambda j: sqrt(det(j * j.T)), grid(matrices(3, 5, float))),
    (r"\frac12 \log\frac{\det((A + B)/2)}{\sqrt{\det A \det B}}",
     f"{definite('A', 'n')}; {definite('B', 'n')}",
     lambda a, b: log(det((a + b) / 2) / sqrt(det(a) * det(b))) / 2,
     grid(covariances(3, float), covariances(3, float), most=12)),
    (r"(P^{-1} + H^T H / s)^{-1}", f"{definite('P', 'k')}; H in R^{{m x k}}; s > 0",
     lambda p, h, s: (p**-1 + h.T * h / s) ** -1,
     grid(covariances(3, float), matrices(2, 3, float), POSITIVE[1:], most=12)),
    (r"\frac{a^H a}{a^H (I - U (U^H U)^{-1} U^H) a}", "a in C^m; U in C^{m x k}; m > k",
     lambda a, u: (a.H * a)[0] / (a.H * (eye(6) - u * (u.H * u) ** -1 * u.H) * a)[0],
     grid(moderate(6, complex), matrices(6, 3), most=12)),
    # Less common functions, cuts and edges
    (r"e^x E_{3/2}(x)", "x > 0", lambda x: exp(x) * mp.expint(1.5, x), grid(POSITIVE), 40),
    (r"\zeta(1/3, a) - \zeta(1/3, a + 1/2)", "0 < a < 100",
     lambda a: mp.zeta(mp.mpf(1) / 3, a) - mp.zeta(mp.mpf(1) / 3, a + 0.5), grid(POSITIVE[:9]), 40),
    (r"\log {}_0F_1(; 3/2; x)", "x > 0", lambda x: log(mp.hyp0f1(1.5, x)), grid(POSITIVE), 60),
    (r"{}_1F_1(-1/2; 1; -K)", "K >= 0", lambda k: mp.hyp1f1(-0.5, 1, -k), grid(POSITIVE), 40),
    (r"\frac{1}{{}_2F_1(1, -1/2; 1/2; -T)}", "T > 0",
     lambda t: 1 / mp.hyp2f1(1, -0.5, 0.5, -t), grid(POSITIVE), 40),
    (r"Q_2(\sqrt{2 \gamma}, \sqrt{\lambda})", "gamma > 0; lambda > 0",
     lambda g, t: marcum(2, sqrt(2 * g), sqrt(t)), grid([1e-6, 1.0, 30.0], [1e-3, 9.0, 400.0]), 30),
    (r"\frac12 I_{\nu/(\nu + t^2)}(\nu/2, 1/2)", "nu >= 1; t > 0",
     lambda n, t: mp.betainc(n / 2, 0.5, 0, n / (n + t * t), regularized=True) / 2,
     grid(ORDERS[2:], POSITIVE), 100),
    (r"\frac{\gamma(a + 1, x)}{\gamma(a, x)}", "a > 0; x > 0",
     lambda a, x: mp.gammainc(a + 1, 0, x) / mp.gammainc(a, 0, x), grid(ORDERS, POSITIVE), 40),
    (r"\log\Gamma(a) + (1 - a) \psi(a) + a", "a > 0",
     lambda a: log(gamma(a)) + (1 - a) * mp.digamma(a) + a, grid(POSITIVE)),
    (r"\sqrt[5]{x + 1} - \sqrt[5]{x}", "x in R",
     lambda x: fsum(s * mp.sign(t) * mp.root(abs(t), 5) for s, t in ((1, x + 1), (-1, x))),
     grid(REAL)),
    (r"p \log\frac{p}{q} + (1 - p) \log\frac{1 - p}{1 - q}", "0 <= p <= 1; 0 < q < 1",
     lambda p, q: fsum(a * log(a / b) for a, b in ((p, q), (1 - p, 1 - q)) if a),
     grid([0.0, 1.0, *UNIT], UNIT), 300),
    (r"\log\frac{1 + z}{1 - z}", "z in C", lambda z: log((1 + z) / (1 - z)),
     grid([1e-12j, 1e-9 + 1e-9j, 0.3 - 2j, 3 + 1e-9j, -3 - 1e-9j, 1e9j, 1 + 1e-8j])),
]
SECOND = [
    (r"z_2 - \log\sum_j e^{z_j}", "z in R^6", lambda z: -log_sum_exp(z - z[1]), grid(moderate())),
    (r"\log(1 + \sum_i e^{z_i})", "z in R^n", lambda z: log_sum_exp([0, *z]), grid(vectors())),
    (r"\frac{\sum_i v_i e^{s_i}}{\sum_i e^{s_i}}", "v in R^n; s in R^n",
     lambda v, s: mp.fdot(v, softmax(s)), grid(vectors(), vectors())),
    (r"\log_2 \sum_i 2^{-c_i}", "c in R^n",
     lambda c: log_sum_exp(-c * log(2)) / log(2), grid(vectors())),
    (r"\sqrt{\frac{1}{n} \sum_i (x_i - y_i)^2}", "x in R^n; y in R^n",
     lambda x, y: mp.norm(x - y) / sqrt(len(x)), grid(vectors(), vectors())),
    (r"\frac{(\sum_i x_i)^2}{n \sum_i x_i^2}", "x in R^n; x_i > 0",
     lambda x: mean(x) * fsum(x) / mp.norm(x) ** 2, grid(positive_vectors())),
    (r"\frac{\sum_i m_i / v_i}{\sum_i 1 / v_i}", "m in R^n; v in R^n; v_i > 0",
     lambda m, v: mp.fdot(m, [1 / t for t in v]) / fsum(1 / t for t in v),
     grid(vectors(), positive_vectors())),
    (rf"\frac{{x_1 - {X}}}{{\sqrt{{\frac{{1}}{{n}} \sum_i (x_i - {X})^2}}}}", "x in R^6",
     lambda x: (x[0] - mean(x)) * sqrt(6) / mp.norm(x - mean(x)), grid(vectors())),
    (r"1 - \prod_i (1 - e^{-g_i})", "g in R^n; g_i > 0",
     lambda g: -mp.expm1(fsum(log1p(-exp(-t)) if t > 1 else log(-mp.expm1(-t)) for t in g)),
     grid(positive_vectors()[5:])),
    (r"\prod_i \frac{1}{1 + s b_i}", "b in R^n; b_i > 0; s > 0",
     lambda b, s: 1 / fprod(1 + s * t for t in b), grid(positive_vectors(), POSITIVE)),
    (r"\sum_i \log_2(1 + \rho h_i^2)", "h in R^n; rho > 0",
     lambda h, r: fsum(log1p(r * t * t) for t in h) / log(2), grid(vectors(), POSITIVE)),
    (r"\frac{\|x\|_1}{\|x\|}", "x in C^n",
     lambda x: mp.norm(x, 1) / mp.norm(x), grid(vectors(field=complex))),
    (r"\frac{\max_i |x_i|^2}{\frac{1}{n} \sum_i |x_i|^2}", "x in C^n",
     lambda x: len(x) * (mp.norm(x, mp.inf) / mp.norm(x)) ** 2, grid(vectors(field=complex))),
    (r"\sum_i \left(\frac{p_i}{q_i} - \log\frac{p_i}{q_i} - 1\right)",
     "p in R^n; q in R^n; p_i > 0; q_i > 0",
     lambda p, q: fsum(a / b - log(a / b) - 1 for a, b in zip(p, q, strict=True)),
     grid(positive_vectors(), positive_vectors())),
    (r"\sum_i \sqrt[3]{x_i}", "x in R^n",
     lambda x: fsum(mp.sign(t) * mp.cbrt(abs(t)) for t in x), grid(vectors())),
    (r"\sum_i (\sqrt{1 + r_i^2} - 1)", "r in R^n",
     lambda r: fsum(t * t / (sqrt(1 + t * t) + 1) for t in r), grid(vectors())),
    (r"\|y - A (A^H A)^{-1} A^H y\|^2", "A in C^{m x k}; y in C^m; m > k",
     lambda a, y: mp.norm(y - a * (a.H * a) ** -1 * a.H * y) ** 2,
     grid(matrices(6, 2), moderate(6, complex), most=12)),
    (r"\operatorname{tr}((J^T J)^{-1})", "J in R^{m x k}",
     lambda j: trace((j.T * j) ** -1), grid(matrices(6, 3, float))),
    (r"H^H (H H^H + \alpha I)^{-1}", "H in C^{k x m}; alpha > 0",
     lambda h, a: h.H * (h * h.H + a * eye(2)) ** -1, grid(matrices(2, 4), POSITIVE, most=12)),
    (r"\frac{1}{a^H (X X^H)^{-1} a}", "a in C^k; X in C^{k x m}",
     lambda a, x: 1 / (a.H * (x * x.H) ** -1 * a)[0],
     grid(moderate(3, complex), matrices(3, 6), most=12)),
    (r"\log\det(A^H R^{-1} A)", f"A in C^{{m x k}}; {definite('R', 'm', 'C')}",
     lambda a, r: log(det(a.H * r**-1 * a)), grid(matrices(4, 2), covariances(4), most=12)),
    (r"P H^T (H P H^T + R)^{-1}", f"{definite('P', 'k')}; H in R^{{m x k}}; {definite('R', 'm')}",
     lambda p, h, r: p * h.T * (h * p * h.T + r) ** -1,
     grid(covariances(3, float), matrices(2, 3, float), covariances(2, float), most=12)),
    (r"\log\det S + \operatorname{tr}(S^{-1} R)", f"{definite('S', 'n')}; {definite('R', 'n')}",
     lambda s, r: log(det(s)) + trace(s**-1 * r),
     grid(covariances(3, float), covariances(3, float), most=12)),
    (r"(x - y)^T S^{-1} (x - y)", f"x in R^n; y in R^n; {definite('S', 'n')}",
     lambda x, y, s: ((x - y).T * s**-1 * (x - y))[0],
     grid(moderate(3), moderate(3), covariances(3, float), most=12)),
    (r"\frac{\det(A^T A)}{\det(B^T B)}", "A in R^{m x k}; B in R^{m x k}",
     lambda a, b: det(a.T * a) / det(b.T * b),
     grid(matrices(4, 2, float), matrices(4, 2, float), most=12)),
    (r"h^H (G G^H + s I)^{-1} h", "h in C^m; G in C^{m x k}; s > 0",
     lambda h, g, s: (h.H * (g * g.H + s * eye(4)) ** -1 * h)[0],
     grid(moderate(4, complex), matrices(4, 2), POSITIVE[1:], most=12)),
    (r"I - U (U^T U)^{-1} U^T", "U in R^{m x k}; m > k",
     lambda u: eye(5) - u * (u.T * u) ** -1 * u.T, grid(matrices(5, 2, float))),
    (r"(\operatorname{Re}(J^H J))^{-1}", "J in C^{m x k}",
     lambda j: (j.H * j).apply(mp.re) ** -1, grid(matrices(5, 3))),
    (r"\frac{E_2(x)}{E_1(x)}", "x > 0",
     lambda x: mp.expint(2, x) / mp.e1(x), grid(POSITIVE), 40),
    (r"-e^{x} \operatorname{Ei}(-x)", "x > 0", lambda x: exp(x) * mp.e1(x), grid(POSITIVE), 40),
    (r"\frac{\gamma(4, x)}{\Gamma(4)}", "x >= 0",
     lambda x: mp.gammainc(4, 0, x) / 6, grid(POSITIVE), 40),
    (r"Q_1(a, 2 a)", "0 < a < 8", lambda a: marcum(1, a, 2 * a), grid([1e-3, 1.0, 7.0]), 30),
    (r"1 - I_x(2, 7/2)", "0 <= x <= 1",
     lambda x: mp.betainc(3.5, 2, 0, 1 - x, regularized=True), grid(UNIT), 60),
    (r"\psi(x + 1/2) - \psi(x)", "x > 0",
     lambda x: mp.digamma(x + 0.5) - mp.digamma(x), grid(POSITIVE), 60),
    (r"\frac{K_1(x)}{K_0(x)}", "x > 0",
     lambda x: mp.besselk(1, x) / mp.besselk(0, x), grid(POSITIVE), 30),
    (r"\log\frac{I_{3/2}(x)}{x^{3/2}}", "x > 0",
     lambda x: log(mp.besseli(1.5, x) / x**1.5), grid(POSITIVE), 40),
    (r"\sqrt[3]{1 + x} + \sqrt[3]{1 - x}", "x in R",
     lambda x: fsum(mp.sign(t) * mp.cbrt(abs(t)) for t in (1 + x, 1 - x)), grid(REAL)),
    (r"k \log\frac{k}{\mu} - k + \mu", "k >= 0; mu > 0",
     lambda k, m: (k * log(k / m) if k else 0) - k + m, grid([0.0, *POSITIVE], POSITIVE)),
    (r"\sqrt{z - 1} \sqrt{z + 1}", "z in C", lambda z: sqrt(z - 1) * sqrt(z + 1),
     grid([0.5 + 0j, -3 + 0j, 1e200j, -2 - 1e-9j, 1 + 1e-12j])),
    (r"Q^{-1}(e^{-t})", "0 < t < 600",
     lambda t: sqrt(2) * mp.erfinv(1 - 2 * exp(-t)), grid(POSITIVE[:9]), 80),
]
# fmt: on
