"""The special functions. Their arguments are in SymPy's order."""

from importlib import import_module

import numpy as np
from flint import acb, arb

from mdlsym.catalogue import balls
from mdlsym.catalogue.balls import except_at, off_poles, with_parameter
from mdlsym.catalogue.batches import Batch, continued, one_by_one, scipy, whole
from mdlsym.catalogue.elementary import OFF_THE_CUT, odd
from mdlsym.catalogue.records import Function
from mdlsym.catalogue.values import integer, real

_gamma = scipy("gamma")
_WHOLE_ORDER = f"floor(re(n)) == n or {OFF_THE_CUT}"
_REGULAR_BESSEL = "x != 0 or n >= 0 or floor(re(n)) == n"


def _no_pole(x: str) -> str:
    return f"(re({x}) > 0 or floor(re({x})) != {x})"


def _double_factorial(n: Batch) -> Batch:
    return np.asarray(2 ** (n / 2) * _gamma(n / 2 + 1) * (2 / np.pi) ** (n % 2 / 2))


def _marcum(m: Batch, a: Batch, b: Batch) -> Batch:
    return np.asarray(import_module("scipy.stats").ncx2.sf(b**2, 2 * m, a**2))


# fmt: off
SPECIAL = (
    Function(
        "gamma", letters="Gamma", latex=r"\Gamma", derivatives=("gamma(x)*digamma(x)",),
        defined=_no_pole("x"), edges=("x",), bounds={"y > 0": "x > 0"},
        ball=balls.gamma, batch=_gamma,
    ),
    Function(
        "digamma", letters="psi Psi", latex=r"\psi", derivatives=("polygamma(1, x)",),
        defined=_no_pole("x"), edges=("x",),
        bounds={"y < log(x) - 1/(2*x)": "x > 0", "y > log(x) - 1/x": "x > 0"},
        ball=lambda x: off_poles(x).digamma(), batch=scipy("digamma"),
    ),
    Function(
        "polygamma", "n x", letters="psi_", latex=r"\psi^{(%s)}",
        derivatives=(None, "polygamma(n + 1, x)"),
        defined=f"floor(re(n)) == n and n >= 0 and {_no_pole('x')}", edges=("x",),
        bounds={"y > 1/x + 1/(2*x**2)": "n == 1 and x > 0", "y < 1/x + 1/x**2": "n == 1 and x > 0",
                "y < 0": "n == 2 and x > 0"},
        ball=lambda n, x: off_poles(x).polygamma(acb(n)), batch=scipy("polygamma"), slow=True,
    ),
    Function(
        "factorial", definition="gamma(x + 1)", derivatives=("gamma(x + 1)*digamma(x + 1)",),
        defined=_no_pole("x + 1"), edges=("x + 1",), bounds={"y > 0": "x > -1"},
        ball=lambda x: balls.gamma(x + 1), batch=lambda x: _gamma(x + 1),
    ),
    Function(
        "factorial2", defined="floor(re(x)) == x and x >= -1", smooth="floor(x) != x",
        bounds={"y >= 1": ""}, ball=balls.double_factorial, batch=_double_factorial,
    ),
    Function(
        "beta", "a b", words="beta Beta", letters="B", latex=r"\mathrm{B}",
        definition="gamma(a)*gamma(b)/gamma(a + b)",
        derivatives=("(digamma(a) - digamma(a + b))*beta(a, b)",
                     "(digamma(b) - digamma(a + b))*beta(a, b)"),
        defined="re(a) > 0 and re(b) > 0", edges=("a", "b"), bounds={"y > 0": ""},
        ball=lambda a, b: balls.gamma(a) * balls.gamma(b) * acb(a + b).rgamma(),
        batch=scipy("beta"),
    ),
    Function(
        "binomial", "n k", definition="gamma(n + 1)/(gamma(k + 1)*gamma(n - k + 1))",
        derivatives=("(digamma(n + 1) - digamma(n - k + 1))*binomial(n, k)",
                     "(digamma(n - k + 1) - digamma(k + 1))*binomial(n, k)"),
        defined=f"{_no_pole('n + 1')} or (floor(re(k)) == k and k >= 0)",
        smooth="re(k) > -1 and re(n - k) > -1 and re(n) > -1", edges=("n - k",),
        bounds={"y > 0": "0 <= k <= n"}, ball=balls.binomial, batch=scipy("binom"),
    ),
    Function(
        "rising", "x n", sympy="RisingFactorial", definition="gamma(x + n)/gamma(x)",
        derivatives=("(digamma(x + n) - digamma(x))*rising(x, n)", "digamma(x + n)*rising(x, n)"),
        defined="re(x + n) > 0 or (floor(re(n)) == n and n >= 0)",
        smooth="re(x) > 0 and re(x + n) > 0", bounds={"y > 0": "x > 0 and x + n > 0"},
        ball=balls.rising, batch=scipy("poch"),
    ),
    Function(
        "uppergamma", "a x", letters="Gamma", latex=r"\Gamma",
        derivatives=(None, "-x**(a - 1)*exp(-x)"), defined="x != 0 or re(a) > 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x >= 0", bounds={"y > 0": ""},
        ball=with_parameter("gamma_upper"), slow=True,
        batch=lambda a, x: scipy("gammaincc")(a, x) * _gamma(a),
    ),
    Function(
        "lowergamma", "a x", letters="gamma", latex=r"\gamma",
        definition="gamma(a) - uppergamma(a, x)", derivatives=(None, "x**(a - 1)*exp(-x)"),
        defined="re(a) > 0", smooth=OFF_THE_CUT, edges=("x",), real="x >= 0",
        bounds={"y >= 0": "", "y > 0": "x > 0"}, ball=with_parameter("gamma_lower"), slow=True,
        batch=lambda a, x: scipy("gammainc")(a, x) * _gamma(a),
    ),
    Function(
        "betainc", "x a b", letters="B", latex=r"\mathrm{B}", sympy="definition",
        definition="x**a/a*hyper(a, 1 - b, a + 1, x, value=2)",
        derivatives=("x**(a - 1)*(1 - x)**(b - 1)", None, None),
        defined="0 <= x <= 1 and re(a) > 0 and re(b) > 0", smooth="0 < x < 1",
        edges=("x", "x - 1"), bounds={"y >= 0": "", "y <= beta(a, b)": ""},
        ball=lambda x, a, b: acb(x).beta_lower(acb(a), acb(b)), slow=True,
        batch=lambda x, a, b: scipy("betainc")(a, b, x) * scipy("beta")(a, b),
    ),
    Function(
        "erf", words="erf Erf", inverse="erfinv", derivatives=("2*exp(-x**2)/sqrt(pi)",),
        bounds=odd("y > -1", "y < 1"), ball=except_at("erf"), batch=scipy("erf"),
    ),
    Function(
        "erfc", words="erfc Erfc", inverse="erfcinv", definition="1 - erf(x)",
        derivatives=("-2*exp(-x**2)/sqrt(pi)",),
        bounds={"y > 0": "", "y < 2": "", "y <= exp(-x**2)": "x >= 0"},
        ball=except_at("erfc"), batch=scipy("erfc"),
    ),
    Function(
        "erfi", derivatives=("2*exp(x**2)/sqrt(pi)",), bounds=odd(),
        ball=except_at("erfi"), batch=scipy("erfi"),
    ),
    Function(
        "erfinv", latex=r"\operatorname{erf}^{-1}", derivatives=("sqrt(pi)*exp(erfinv(x)**2)/2",),
        defined="-1 < x < 1", edges=("x - 1", "x + 1"), bounds=odd(),
        ball=lambda x: acb(arb(real(x)).erfinv()), batch=scipy("erfinv"),
    ),
    Function(
        "erfcinv", latex=r"\operatorname{erfc}^{-1}", definition="erfinv(1 - x)",
        derivatives=("-sqrt(pi)*exp(erfcinv(x)**2)/2",), defined="0 < x < 2", edges=("x", "x - 2"),
        ball=lambda x: acb(arb(real(x)).erfcinv()), batch=scipy("erfcinv"),
    ),
    Function(
        "Q", words="qfunc", letters="Q Qcal", latex="Q", inverse="Qinv", sympy="definition",
        definition="erfc(x/sqrt(2))/2", derivatives=("-exp(-x**2/2)/sqrt(2*pi)",),
        bounds={"y > 0": "", "y < 1": "", "y <= exp(-x**2/2)/2": "x >= 0",
                "y < exp(-x**2/2)/(x*sqrt(2*pi))": "x > 0",
                "y > x*exp(-x**2/2)/((1 + x**2)*sqrt(2*pi))": ""},
        ball=lambda x: (x / acb(2).sqrt()).erfc() / 2, batch=lambda x: scipy("ndtr")(-x),
    ),
    Function(
        "Qinv", words="Qinv qfuncinv", latex="Q^{-1}", sympy="definition",
        definition="sqrt(2)*erfcinv(2*x)", derivatives=("-sqrt(2*pi)*exp(Qinv(x)**2/2)",),
        defined="0 < x < 1", edges=("x", "x - 1"), bounds={"y > 0": "x < 1/2"},
        ball=lambda x: acb(arb(real(2 * x)).erfcinv() * arb(2).sqrt()),
        batch=lambda x: -scipy("ndtri")(x),
    ),
    Function(
        "marcumq", "m a b", letters="Q_", latex="Q_{%s}",
        derivatives=(None, "a*(marcumq(m + 1, a, b) - marcumq(m, a, b))",
                     "-b*(b/a)**(m - 1)*exp(-(a**2 + b**2)/2)*besseli(m - 1, a*b)"),
        defined="m > 0 and a >= 0 and b >= 0", smooth="a > 0 and b > 0", edges=("b",),
        bounds={"y > 0": "", "y <= 1": ""}, ball=balls.marcum, batch=_marcum, slow=True,
    ),
    Function(
        "Ei", derivatives=("exp(x)/x",), defined="x != 0", smooth=OFF_THE_CUT, edges=("x",),
        bounds={"y < 0": "x < 0"}, ball=except_at("ei", 0), batch=scipy("expi"),
    ),
    Function(
        "Si", derivatives=("sin(x)/x",), bounds=odd(),
        ball=except_at("si"), batch=lambda x: scipy("sici")(x)[0],
    ),
    Function(
        "Ci", derivatives=("cos(x)/x",), defined="x != 0", smooth=OFF_THE_CUT, edges=("x",),
        real="x > 0", ball=except_at("ci", 0),
        batch=lambda x: np.real_if_close(scipy("sici")(x + 0j)[1]),
    ),
    Function(
        "li", definition="Ei(log(x))", derivatives=("1/log(x)",), defined="x != 1",
        smooth="re(x) > 1 or im(x) != 0", edges=("x", "x - 1"), real="x >= 0",
        ball=except_at("li", 1), batch=lambda x: scipy("expi")(np.emath.log(x)),
    ),
    Function(
        "expint", "n x", letters="E_", latex="E_{%s}",
        definition="x**(n - 1)*uppergamma(1 - n, x)", derivatives=(None, "-expint(n - 1, x)"),
        defined="x != 0", smooth=OFF_THE_CUT, edges=("x",), real="x > 0", bounds={"y > 0": ""},
        ball=with_parameter("expint"), batch=lambda n, x: scipy("expn")(whole(n), x), slow=True,
    ),
    Function(
        "zeta", letters="zeta", latex=r"\zeta", derivatives=(None,), defined="x != 1",
        edges=("x - 1",), bounds={"y > 1": "x > 1"},
        ball=except_at("zeta", 1), batch=scipy("zeta"), slow=True,
    ),
    Function(
        "hurwitz", "s a", letters="zeta", latex=r"\zeta", sympy="zeta",
        derivatives=(None, "-s*hurwitz(s + 1, a)"), defined="s != 1 and re(a) > 0",
        edges=("s - 1", "a"), bounds={"y > 0": "s > 1"},
        ball=lambda s, a: acb(s).zeta(acb(a)), batch=scipy("zeta"), slow=True,
    ),
    Function(
        "polylog", "s x", words="polylog Li", latex=r"\operatorname{Li}_{%s}",
        derivatives=(None, "polylog(s - 1, x)/x"), defined="x != 1 or re(s) > 1",
        smooth="re(x) < 1 or im(x) != 0", edges=("x - 1",), real="x <= 1",
        ball=with_parameter("polylog"), batch=one_by_one(with_parameter("polylog")), slow=True,
    ),
    Function(
        "lambertw", "x k", words="lambertw LambertW", letters="W W_", sympy="LambertW",
        derivatives=("lambertw(x, k)/(x*(lambertw(x, k) + 1))", None),
        defined="k == 0 or (floor(re(k)) == k and x != 0)", smooth=OFF_THE_CUT,
        edges=("x + 1/E",), real="k == 0 and x >= -1/E", bounds=odd("y >= -1"),
        ball=lambda x, k: acb(x).lambertw(integer(k)),
        batch=lambda x, k: np.real_if_close(scipy("lambertw")(x, whole(k))),
    ),
    Function(
        "besselj", "n x", letters="J_", latex="J_{%s}",
        derivatives=(None, "besselj(n - 1, x)/2 - besselj(n + 1, x)/2"), defined=_REGULAR_BESSEL,
        smooth=_WHOLE_ORDER, real="x >= 0 or floor(n) == n",
        bounds={"y <= 1": "n >= 0", "y >= -1": "n >= 0"},
        ball=with_parameter("bessel_j"), batch=continued(scipy("jv")), slow=True,
    ),
    Function(
        "bessely", "n x", letters="Y_", latex="Y_{%s}",
        derivatives=(None, "bessely(n - 1, x)/2 - bessely(n + 1, x)/2"), defined="x != 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x > 0", slow=True,
        ball=with_parameter("bessel_y", singular_at_zero=True), batch=continued(scipy("yv")),
    ),
    Function(
        "besseli", "n x", letters="I_", latex="I_{%s}",
        derivatives=(None, "besseli(n - 1, x)/2 + besseli(n + 1, x)/2"), defined=_REGULAR_BESSEL,
        smooth=_WHOLE_ORDER, real="x >= 0 or floor(n) == n",
        bounds={"y > 0": "x > 0 and n >= -1", "y >= 1": "n == 0"},
        ball=with_parameter("bessel_i"), batch=continued(scipy("iv")), slow=True,
    ),
    Function(
        "besselk", "n x", letters="K_", latex="K_{%s}",
        derivatives=(None, "-besselk(n - 1, x)/2 - besselk(n + 1, x)/2"), defined="x != 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x > 0", bounds={"y > 0": ""}, slow=True,
        ball=with_parameter("bessel_k", singular_at_zero=True), batch=continued(scipy("kv")),
    ),
)
# fmt: on
