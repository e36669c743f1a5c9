"""The probability laws."""

import numpy as np

from mdlsym.catalogue.batches import Batch, Noise, adjoint, root, scipy, whole
from mdlsym.catalogue.records import Law
from mdlsym.catalogue.values import Unknown

_POSITIVE = ("0", "oo")
_GGD_SCALE = "sqrt(gamma(1/a)/gamma(3/a))"
_CGGD_POWER = "(gamma(2/c)/gamma(1/c))"


def _coloured(spread: Batch, white: Batch) -> Batch:
    return np.asarray(root(spread) * white if white.shape[1] == 1 else root(spread) @ white)


def _complex_normal(noise: Noise, mean: Batch, spread: Batch, pseudo: Batch | None = None) -> Batch:
    rows, columns = noise.shape
    if pseudo is None:
        return np.asarray(mean + _coloured(spread, noise.circular(rows, columns)))
    total, gap = spread + pseudo, spread - pseudo
    stacked = np.block([[total.real, -gap.imag], [total.imag, gap.real]]) / 2
    if np.linalg.eigvalsh(stacked).min() < -1e-12 or not np.allclose(pseudo, pseudo.mT):
        raise Unknown("no law has this pseudo-covariance")
    parts = root(stacked) @ noise.normal(2 * rows, columns)
    return np.asarray(mean + parts[:, :rows] + 1j * parts[:, rows:])


def _gram(white: Batch, scale: Batch, shift: Batch | None = None) -> Batch:
    data, (rows, count) = root(scale) @ white, white.shape[1:]
    if shift is not None:
        if np.linalg.matrix_rank(shift).max() > count:
            raise Unknown("no law has this noncentrality")
        data[:, :, :rows] += root(shift)[:, :, ::-1][:, :, :count]
    return np.asarray(data @ adjoint(data))


def _ggd(noise: Noise, a: Batch) -> Batch:
    unit = np.sqrt(1 / scipy("poch")(1 / a, 2 / a))
    return np.asarray(unit * noise.gamma(1 / a) ** (1 / a) * noise.sign())


def _complex_ggd(noise: Noise, c: Batch, g: Batch) -> Batch:
    power = noise.gamma(1 / c) ** (1 / c) / scipy("poch")(1 / c, 1 / c)
    z = np.sqrt(power) * np.exp(2j * np.pi * noise.rng.random(noise.scalars))
    return np.asarray(np.sqrt(1 + g) * z.real + 1j * np.sqrt(1 - g) * z.imag)


def _chi_squared(noise: Noise, n: Batch, shift: Batch | float = 0) -> Batch:
    return 2 * noise.gamma(n / 2 + noise.rng.poisson(shift / 2, noise.scalars))


def _binomial(noise: Noise, n: Batch, p: Batch) -> Batch:
    return 1.0 * noise.rng.binomial(np.rint(n).astype(int), p, noise.scalars)


# fmt: off
_RECORDS = (
    Law(
        "N", "m S", "N Normal normal Gaussian N_R", r"\mathcal{N}", shape="array", valid="S > 0",
        density="exp(-(x - m)**2/(2*S))/sqrt(2*pi*S)",
        matrix_density="exp(-trace(transpose(x - m)*S**-1*(x - m))/2)"
        "/((2*pi)**rows(x)*det(S))**(columns(x)/2)",
        tail="Q((x - m)/sqrt(S))", mean="m", variance="S", standard=("m + sqrt(S)*x", "0", "1"),
        draw=lambda noise, m, spread: m + _coloured(spread, noise.normal(*noise.shape)),
    ),
    Law(
        "CN", "m S P", "CN N_C N_c NC", r"\mathcal{CN}", optional=1, values="complex",
        shape="array", valid="S > 0 and abs(P) <= S", density="exp(-abs(x - m)**2/S)/(pi*S)",
        full_density="exp(-(S*abs(x - m)**2 - re(conj(P)*(x - m)**2))/(S**2 - abs(P)**2))"
        "/(pi*sqrt(S**2 - abs(P)**2))",
        matrix_density="exp(-trace(adjoint(x - m)*S**-1*(x - m)))/(pi**rows(x)*det(S))**columns(x)",
        mean="m", variance="S", moment="m**k", draw=_complex_normal,
    ),
    Law(
        "W", "n S M", "W Wishart", r"\mathcal{W}", optional=1, shape="square",
        valid="n > 0 and floor(n) == n and S > 0 and M >= 0", support=_POSITIVE,
        density="x**(n/2 - 1)*exp(-x/(2*S))/((2*S)**(n/2)*gamma(n/2))",
        full_density="(x/M)**(n/4 - 1/2)*exp(-(x + M)/(2*S))*besseli(n/2 - 1, sqrt(M*x)/S)/(2*S)",
        matrix_density="det(x)**((n - rows(x) - 1)/2)*exp(-trace(S**-1*x)/2)/(det(2*S)**(n/2)"
        "*pi**(rows(x)*(rows(x) - 1)/4)*product(gamma((n + 1 - j)/2), j, 1, rows(x)))",
        tail="marcumq(n/2, sqrt(M/S), sqrt(x/S))", mean="n*S + M", variance="2*n*S**2 + 4*S*M",
        moment="(2*S)**k*rising(n/2, k)",
        draw=lambda noise, n, *rest: _gram(noise.normal(noise.shape[0], whole(n)), *rest),
    ),
    Law(
        "CW", "n S M", "CW W_C W_c", r"\mathcal{CW}", optional=1, values="complex", shape="square",
        valid="n > 0 and floor(n) == n and S > 0 and M >= 0", support=_POSITIVE,
        density="x**(n - 1)*exp(-x/S)/(S**n*gamma(n))",
        full_density="(x/M)**((n - 1)/2)*exp(-(x + M)/S)*besseli(n - 1, 2*sqrt(M*x)/S)/S",
        matrix_density="det(x)**(n - rows(x))*exp(-trace(S**-1*x))/(det(S)**n"
        "*pi**(rows(x)*(rows(x) - 1)/2)*product(gamma(n + 1 - j), j, 1, rows(x)))",
        tail="marcumq(n, sqrt(2*M/S), sqrt(2*x/S))", mean="n*S + M", variance="n*S**2 + 2*S*M",
        moment="S**k*rising(n, k)",
        draw=lambda noise, n, *rest: _gram(noise.circular(noise.shape[0], whole(n)), *rest),
    ),
    Law(
        "Gamma", "a b", "Gamma gamma Ga", valid="a > 0 and b > 0", support=_POSITIVE,
        density="x**(a - 1)*exp(-x/b)/(b**a*gamma(a))", tail="uppergamma(a, x/b)/gamma(a)",
        mean="a*b", variance="a*b**2", moment="b**k*rising(a, k)", standard=("b*x", "a", "1"),
        draw=lambda noise, a, b: b * noise.gamma(a),
        total=("x", "Gamma", "count*a", "b"),
    ),
    Law(
        "Exp", "r", "Exp Exponential", valid="r > 0", support=_POSITIVE, density="r*exp(-r*x)",
        tail="exp(-r*x)", mean="1/r", variance="1/r**2", moment="factorial(k)/r**k",
        standard=("x/r", "1"), draw=lambda noise, r: noise.gamma(1) / r,
        total=("x", "Gamma", "count", "1/r"),
    ),
    Law(
        "chi2", "n d", "chi", r"\chi^2", optional=1, valid="n > 0 and d >= 0", support=_POSITIVE,
        density="x**(n/2 - 1)*exp(-x/2)/(2**(n/2)*gamma(n/2))",
        full_density="(x/d)**(n/4 - 1/2)*exp(-(x + d)/2)*besseli(n/2 - 1, sqrt(d*x))/2",
        tail="marcumq(n/2, sqrt(d), sqrt(x))", mean="n + d", variance="2*n + 4*d",
        moment="2**k*rising(n/2, k)", draw=_chi_squared,
        total=("x", "chi2", "count*n", "count*d"),
    ),
    Law(
        "t", "n", "t Student StudentT", valid="n > 0",
        density="gamma((n + 1)/2)/(sqrt(n*pi)*gamma(n/2))*(1 + x**2/n)**(-(n + 1)/2)",
        tail="1/2 - sign(x)*betainc(x**2/(n + x**2), 1/2, n/2)/(2*beta(1/2, n/2))",
        variance="n/(n - 2)", has_moment="k < n",
        moment="(1 + (-1)**k)/2*n**(k/2)*gamma((k + 1)/2)*gamma((n - k)/2)/(sqrt(pi)*gamma(n/2))",
        draw=lambda noise, n: noise.rng.standard_t(n, noise.scalars),
    ),
    Law(
        "U", "a b", "U Uniform Unif uniform", valid="a < b", support=("a", "b"),
        density="1/(b - a)", tail="(b - x)/(b - a)", mean="(a + b)/2", variance="(b - a)**2/12",
        moment="(b**(k + 1) - a**(k + 1))/((k + 1)*(b - a))",
        draw=lambda noise, a, b: noise.rng.uniform(a, b, noise.scalars),
    ),
    Law(
        "GGD", "a", "GGD", valid="a > 0",
        density=f"a*exp(-abs(x/{_GGD_SCALE})**a)/(2*{_GGD_SCALE}*gamma(1/a))",
        tail=f"1/2 - sign(x)*lowergamma(1/a, abs(x/{_GGD_SCALE})**a)/(2*gamma(1/a))",
        moment=f"(1 + (-1)**k)/2*{_GGD_SCALE}**k*gamma((k + 1)/a)/gamma(1/a)", draw=_ggd,
    ),
    Law(
        "CGGD", "c g", "CGGD", values="complex", valid="c > 0 and -1 < g < 1",
        density=f"c*{_CGGD_POWER}/(pi*gamma(1/c)*sqrt(1 - g**2))"
        f"*exp(-({_CGGD_POWER}*(re(x)**2/(1 + g) + im(x)**2/(1 - g)))**c)",
        draw=_complex_ggd,
    ),
    Law(
        "Beta", "a b", "Beta beta Be", valid="a > 0 and b > 0", support=("0", "1"),
        density="x**(a - 1)*(1 - x)**(b - 1)/beta(a, b)", tail="betainc(1 - x, b, a)/beta(a, b)",
        mean="a/(a + b)", variance="a*b/((a + b)**2*(a + b + 1))",
        moment="rising(a, k)/rising(a + b, k)",
        draw=lambda noise, a, b: noise.rng.beta(a, b, noise.scalars),
    ),
    Law(
        "Laplace", "m b", "Laplace Lap", valid="b > 0", density="exp(-abs(x - m)/b)/(2*b)",
        tail="1/2 - sign(x - m)*(1 - exp(-abs(x - m)/b))/2", mean="m", variance="2*b**2",
        standard=("m + b*x", "0", "1"),
        draw=lambda noise, m, b: m + b * noise.gamma(1) * noise.sign(),
        total=("abs(x - m)", "Gamma", "count", "b"),
    ),
    Law(
        "Rayleigh", "s", "Rayleigh", valid="s > 0", support=_POSITIVE,
        density="x/s**2*exp(-x**2/(2*s**2))", tail="exp(-x**2/(2*s**2))", mean="s*sqrt(pi/2)",
        variance="(2 - pi/2)*s**2", moment="(2*s**2)**(k/2)*gamma(1 + k/2)", standard=("s*x", "1"),
        draw=lambda noise, s: s * np.sqrt(2 * noise.gamma(1)),
        total=("x**2", "Gamma", "count", "2*s**2"),
    ),
    Law(
        "Rice", "v s", "Rice Rician Ricean", valid="v >= 0 and s > 0", support=_POSITIVE,
        density="x/s**2*exp(-(x**2 + v**2)/(2*s**2))*besseli(0, x*v/s**2)",
        tail="marcumq(1, v/s, x/s)", mean="s*sqrt(pi/2)*hyper(-1/2, 1, -v**2/(2*s**2), value=1)",
        variance="2*s**2 + v**2 - pi*s**2/2*hyper(-1/2, 1, -v**2/(2*s**2), value=1)**2",
        moment="(2*s**2)**(k/2)*gamma(1 + k/2)*hyper(-k/2, 1, -v**2/(2*s**2), value=1)",
        standard=("s*x", "v/s", "1"),
        draw=lambda noise, v, s: np.abs(v + 2**0.5 * s * noise.circular()),
    ),
    Law(
        "Nakagami", "m w", "Nakagami", valid="m > 0 and w > 0", support=_POSITIVE,
        density="2*(m/w)**m*x**(2*m - 1)*exp(-m*x**2/w)/gamma(m)",
        tail="uppergamma(m, m*x**2/w)/gamma(m)", mean="sqrt(w/m)*rising(m, 1/2)",
        variance="w - w/m*rising(m, 1/2)**2", moment="(w/m)**(k/2)*rising(m, k/2)",
        standard=("sqrt(w)*x", "m", "1"), draw=lambda noise, m, w: np.sqrt(w / m * noise.gamma(m)),
        total=("x**2", "Gamma", "count*m", "w/m"),
    ),
    Law(
        "Bernoulli", "p", "Bernoulli Bern Ber", values="integer", valid="0 <= p <= 1",
        support=("0", "1"), density="p**x*(1 - p)**(1 - x)", tail="p*(1 - x)", mean="p",
        variance="p*(1 - p)", draw=lambda noise, p: _binomial(noise, np.ones(1), p),
        falling="rising(2 - k, k)*p**k", total=("x", "Binomial", "count", "p"),
    ),
    Law(
        "Binomial", "n p", "Binomial Bin Binom", values="integer",
        valid="n >= 1 and floor(n) == n and 0 <= p <= 1", support=("0", "n"),
        density="binomial(n, x)*p**x*(1 - p)**(n - x)",
        tail="sum(binomial(n, j)*p**j*(1 - p)**(n - j), j, x + 1, n)", mean="n*p",
        variance="n*p*(1 - p)", draw=_binomial,
        falling="rising(n + 1 - k, k)*p**k", total=("x", "Binomial", "count*n", "p"),
    ),
    Law(
        "Poisson", "m", "Poisson Pois Poi Po", values="integer", valid="m > 0", support=_POSITIVE,
        density="m**x*exp(-m)/factorial(x)", tail="lowergamma(x + 1, m)/factorial(x)", mean="m",
        variance="m", draw=lambda noise, m: 1.0 * noise.rng.poisson(m, noise.scalars),
        falling="m**k", total=("x", "Poisson", "count*m"),
    ),
)
# fmt: on
LAWS = {record.name: record for record in _RECORDS}
GAUSSIAN = ("N", "CN")
