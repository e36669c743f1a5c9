"""The Gamma and Beta functions and their kin. Their arguments are in SymPy's order."""

from functools import partial
from math import inf, log

import numpy as np
from flint import acb

from mdlsym.catalogue import balls, coefficients, primitive_balls
from mdlsym.catalogue.balls import off_poles, with_parameter
from mdlsym.catalogue.batches import Batch, of_reals, scipy
from mdlsym.catalogue.coefficients import bernoulli
from mdlsym.catalogue.elementary import OFF_THE_CUT
from mdlsym.catalogue.primitives import UP_TO_LARGEST, Call, Expansion, Primitive, both, fails_where
from mdlsym.catalogue.records import Asymptote, Function

_gamma = scipy("gamma")


def _no_pole(x: str) -> str:
    return f"(re({x}) > 0 or floor(re({x})) != {x})"


def _double_factorial(n: Batch) -> Batch:
    return np.asarray(2 ** (n / 2) * _gamma(n / 2 + 1) * (2 / np.pi) ** (n % 2 / 2))


def _log(x: float) -> float:
    return log(abs(x) or 1)


def zeta_error(s: float, a: float) -> float:
    """The zeta function of JAX and PyTorch needs s > 1, and its first term within range."""
    return inf if s < 1 or s * _log(a) > 690 else 0


_by_complement = fails_where(lambda a, x: a < 0.02 and x < 1.2)


# fmt: off
GAMMAS = (
    Function(
        "gamma", letters="Gamma", latex=r"\Gamma", derivatives=("gamma(x)*digamma(x)",),
        defined=_no_pole("x"), edges=("x",), bounds={"y > 0": "x > 0"}, recurrence="x*y",
        ball=balls.gamma, batch=_gamma,
        primitives=(
            Primitive("gamma", both("special.gamma({0})"),
                      Call("special.gamma({0})", error=lambda x: 4 * (1 + abs(x)) * abs(_log(x))),
                      Call("_gamma({0})", error=lambda x: 2 * (1 + abs(x)) * abs(_log(x))),
                      Call("tgamma({0})"), Call("gamma({0})"), error=4, exits=True,
                      values={1: 1, 2: 1}),
            Primitive("lgamma", Call("special.gammaln({0})", "special.loggamma({0})"),
                      Call("special.gammaln({0})"), Call("torch.lgamma({0})"), Call("lgamma({0})"),
                      Call("gammaln({0})"), error=4, cut="negative",
                      derivative="digamma(x)", span="x"),
        ),
        expansions={
            "log_factorial": Expansion(1, "1/4", lambda k, _: coefficients.log_factorial(k)),
            "lgamma": Expansion(2, "1/10", lambda k, _: bernoulli(2*k + 2) / (2*k + 2) / (2*k + 1)),
        },
        asymptotes=(
            Asymptote("0", "gamma(1 + x)/x"),
            Asymptote("oo", "sqrt(2*pi/x)*exp(x*log(x) - x + S/x)", "1/x", "-zeta(-k - 1)/(k + 1)"),
        ),
    ),
    Function(
        "digamma", letters="psi Psi", latex=r"\psi", derivatives=("polygamma(1, x)",),
        defined=_no_pole("x"), edges=("x",),
        bounds={"y < log(x) - 1/(2*x)": "x > 0", "y > log(x) - 1/x": "x > 0"},
        growth="power", recurrence="y + 1/x",
        ball=lambda x: off_poles(x).digamma(), batch=scipy("digamma"),
        primitives=(Primitive(
            "digamma", both("special.digamma({0})"), Call("special.digamma({0})"),
            Call("torch.digamma({0})"), matlab=Call("digamma({0})"), error=4, span="x"),),
        expansions={"digamma": Expansion(2, "1/10", lambda k, _: bernoulli(2*k + 2) / (2*k + 2))},
        asymptotes=(
            Asymptote("0", "digamma(1 + x) - 1/x"),
            Asymptote("oo", "log(x) - 1/(2*x) + S/x**2", "1/x", "zeta(-k - 1)"),
        ),
    ),
    Function(
        "polygamma", "n x", letters="psi_", latex=r"\psi^{(%s)}",
        derivatives=(None, "polygamma(n + 1, x)"),
        defined=f"floor(re(n)) == n and n >= 0 and {_no_pole('x')}", edges=("x",),
        bounds={"y > 1/x + 1/(2*x**2)": "n == 1 and x > 0", "y < 1/x + 1/x**2": "n == 1 and x > 0",
                "y < 0": "n == 2 and x > 0"},
        growth="power", recurrence="y + (-1)**n*factorial(n)/x**(n + 1)",
        ball=lambda n, x: off_poles(x).polygamma(acb(n)), batch=of_reals(scipy("polygamma")),
        slow=True,
        primitives=(Primitive(
            "polygamma", Call("special.polygamma({0}, {1})"),
            Call("_polygamma({0}, {1})", error=lambda n, x: zeta_error(n + 1, x)),
            Call("_polygamma({0}, {1})", error=lambda n, x: zeta_error(n + 1, x)),
            matlab=Call("polygamma({0}, {1})", error=fails_where(lambda n, x: x < 0 or n > 100)),
            error=8, reach=UP_TO_LARGEST, exits=True),),
        expansions={"polygamma": Expansion(2, "1/16", coefficients.polygamma)},
        asymptotes=(
            Asymptote("0", "polygamma(n, 1 + x) + factorial(n)/(-x)**(n + 1)"),
            Asymptote("oo", "-(factorial(n - 1) + factorial(n)/(2*x) - S/x**2)/(-x)**n", "1/x",
                      "zeta(-k - 1)*factorial(k + n + 1)/factorial(k + 1)", "n >= 1"),
        ),
    ),
    Function(
        "factorial", definition="gamma(x + 1)", derivatives=("gamma(x + 1)*digamma(x + 1)",),
        defined=_no_pole("x + 1"), edges=("x + 1",), bounds={"y > 0": "x > -1"},
        recurrence="(x + 1)*y",
        ball=lambda x: balls.gamma(x + 1), batch=lambda x: _gamma(x + 1),
    ),
    Function(
        "factorial2", defined="floor(re(x)) == x and x >= -1", smooth="floor(x) != x",
        mpmath="mp.fac2({})",
        bounds={"y >= 1": ""}, ball=balls.double_factorial, batch=of_reals(_double_factorial),
        code=lambda f, n: 2 ** (n / 2) * f("gamma", n / 2 + 1) * f(
            "where", f("eq", 2 * f("floor", n / 2), n), 1, f("sqrt", 1 / f("acos", 0))),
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
        mpmath="mp.rf({}, {})",
        ball=balls.rising, batch=scipy("poch"),
    ),
    Function(
        "uppergamma", "a x", letters="Gamma", latex=r"\Gamma",
        derivatives=(None, "-x**(a - 1)*exp(-x)"), defined="x != 0 or re(a) > 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x >= 0", bounds={"y > 0": ""},
        mpmath="mp.gammainc({}, {})",
        ball=with_parameter("gamma_upper"), slow=True,
        batch=lambda a, x: scipy("gammaincc")(a, x) * _gamma(a),
        primitives=(Primitive(
            "gammaincc", Call("special.gammaincc({0}, {1})"),
            Call("special.gammaincc({0}, {1})", error=_by_complement),
            Call("torch.special.gammaincc({0}, {1})",
                 error=lambda a, x: 2e7 * (a > 20) + _by_complement(a, x)),
            matlab=Call("gammainc({1}, {0}, 'upper')", error=_by_complement),
            title="the incomplete gamma function",
            ball=partial(primitive_balls.incomplete_gamma, upper=True), error=64,
            complement="gammainc",
            reach=UP_TO_LARGEST, exits=True),),
        code=lambda f, a, x: f("where", f("le", a, 0), x**a * f("expint", 1 - a, x),
                               f("gamma", a) * f("gammaincc", a, x)),
        asymptotes=(
            Asymptote("0", "gamma(a) - lowergamma(a, x)", when="a > 0"),
            Asymptote("0", "expint(1, x)", when="a == 0"),
            Asymptote("oo", "x**(a - 1)*exp(-x)*S", "-1/x", "rising(1 - a, k)"),
        ),
    ),
    Function(
        "lowergamma", "a x", letters="gamma", latex=r"\gamma",
        definition="gamma(a) - uppergamma(a, x)", derivatives=(None, "x**(a - 1)*exp(-x)"),
        defined="re(a) > 0", smooth=OFF_THE_CUT, edges=("x",), real="x >= 0",
        mpmath="mp.gammainc({}, 0, {})",
        bounds={"y >= 0": "", "y > 0": "x > 0"}, ball=balls.lower_gamma, slow=True,
        batch=lambda a, x: scipy("gammainc")(a, x) * _gamma(a),
        primitives=(Primitive(
            "gammainc", Call("special.gammainc({0}, {1})"), Call("special.gammainc({0}, {1})"),
            Call("torch.special.gammainc({0}, {1})", error=lambda a, _: 2e7 * (a > 20)),
            matlab=Call("gamma_tail({1}, {0}, 'lower')"), title="the incomplete gamma function",
            ball=partial(primitive_balls.incomplete_gamma, upper=False), error=64,
            complement="gammaincc",
            reach=UP_TO_LARGEST, exits=True),),
        code=lambda f, a, x: f("gamma", a) * f("gammainc", a, x),
        asymptotes=(
            Asymptote("0", "x**a*S", "-x", "1/(factorial(k)*(a + k))", "a > 0"),
        ),
    ),
    Function(
        "betainc", "x a b", letters="B", latex=r"\mathrm{B}", sympy="definition",
        definition="x**a/a*hyper(a, 1 - b, a + 1, x, value=2)",
        derivatives=("x**(a - 1)*(1 - x)**(b - 1)", None, None),
        defined="0 <= x <= 1 and re(a) > 0 and re(b) > 0", smooth="0 < x < 1",
        edges=("x", "x - 1"), bounds={"y >= 0": "", "y <= beta(a, b)": ""},
        mpmath="mp.betainc({1}, {2}, 0, {0})",
        ball=lambda x, a, b: acb(x).beta_lower(acb(a), acb(b)), slow=True,
        batch=lambda x, a, b: scipy("betainc")(a, b, x) * scipy("beta")(a, b),
        primitives=(
            Primitive("beta_cdf", Call("_beta(special.betainc, {0}, {1}, {2})"),
                      Call("special.betainc({0}, {1}, {2})",
                           error=lambda a, b, _: 5e4 * (a < 0.1 or max(a, b) > 100) + 5e3 / b),
                      matlab=Call("beta_tail({2}, {0}, {1}, 'lower')",
                                  error=lambda a, b, _: 8 * (a + b)),
                      title="the incomplete beta function", ball=primitive_balls.incomplete_beta,
                      error=64, reach=UP_TO_LARGEST, exits=True, complement="beta_tail"),
            Primitive("beta_tail", Call("_beta(special.betaincc, {0}, {1}, {2})"),
                      matlab=Call("beta_tail({2}, {0}, {1}, 'upper')",
                                  error=lambda a, b, _: 8 * (a + b)),
                      ball=lambda a, b, x: primitive_balls.incomplete_beta(b, a, 1 - x),
                      error=64, reach=UP_TO_LARGEST, exits=True, complement="beta_cdf"),
        ),
        code=lambda f, x, a, b: f("beta", a, b) * f("beta_cdf", a, b, x),
    ),
)
# fmt: on
