"""The special functions other than Bessel's. Their arguments are in SymPy's order."""

from fractions import Fraction
from functools import partial
from importlib import import_module
from math import exp, factorial, inf, log, pi, prod

import numpy as np
from flint import acb, arb

from mdlsym.catalogue import balls, coefficients, primitive_balls
from mdlsym.catalogue.balls import except_at, off_poles, with_parameter
from mdlsym.catalogue.batches import Batch, of_reals, one_by_one, scipy, whole
from mdlsym.catalogue.coefficients import bernoulli, lambert_at_branch
from mdlsym.catalogue.elementary import OFF_THE_CUT, odd
from mdlsym.catalogue.primitives import UP_TO_LARGEST, Call, Expansion, Primitive, both, fails_where
from mdlsym.catalogue.records import Asymptote, Function
from mdlsym.catalogue.values import integer, real

_gamma = scipy("gamma")


def _no_pole(x: str) -> str:
    return f"(re({x}) > 0 or floor(re({x})) != {x})"


def _double_factorial(n: Batch) -> Batch:
    return np.asarray(2 ** (n / 2) * _gamma(n / 2 + 1) * (2 / np.pi) ** (n % 2 / 2))


@of_reals
def _marcum(m: Batch, a: Batch, b: Batch) -> Batch:
    return np.asarray(import_module("scipy.stats").ncx2.sf(b**2, 2 * m, a**2))


def _log(x: float) -> float:
    return log(abs(x) or 1)


def _zeta_error(s: float, a: float) -> float:
    """The zeta function of JAX and PyTorch needs s > 1, and its first term within range."""
    return inf if s < 1 or s * _log(a) > 690 else 0


def _kummer_error(a: float, b: float, z: complex) -> float:
    """SciPy sums the plain series for a complex argument, whose terms may cancel."""
    if isinstance(z, complex):
        return exp(min(abs(z) - abs(z.real) * (z.real > 0), 99))
    return inf if z < -1e5 else 0


_by_complement = fails_where(lambda a, x: a < 0.02 and x < 1.2)


# fmt: off
HYPERGEOMETRIC = tuple(
    Primitive(name, both(code, error), error=64, reach=UP_TO_LARGEST,
              ball=ball, exits=True, title=f"the function {name[3:].upper()}")
    for name, code, ball, error in (
        ("hyp0f1", "special.hyp0f1({0}, {1})", lambda b, z: acb(z).hypgeom_0f1(b),
         fails_where(lambda b, _: b > 100)),
        ("hyp1f1", "_kummer({0}, {1}, {2})", lambda a, b, z: acb(z).hypgeom_1f1(a, b),
         _kummer_error),
        ("hyp2f1", "special.hyp2f1({0}, {1}, {2}, {3})",
         lambda a, b, c, z: acb(z).hypgeom_2f1(a, b, c), None),
    )
)
SPECIAL = (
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
            Call("_polygamma({0}, {1})", error=lambda n, x: _zeta_error(n + 1, x)),
            Call("_polygamma({0}, {1})", error=lambda n, x: _zeta_error(n + 1, x)),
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
    Function(
        "erf", words="erf Erf", inverse="erfinv", derivatives=("2*exp(-x**2)/sqrt(pi)",),
        bounds=odd("y > -1", "y < 1", "y == 1 - erfc(x)"), growth="bounded",
        ball=except_at("erf"), batch=scipy("erf"),
        primitives=(Primitive(
            "erf", both("special.erf({0})"), Call("special.erf({0})"), Call("torch.erf({0})"),
            Call("erf({0})"), Call("erf({0})"), error=4,
            values={-inf: -1, inf: 1}, tangent="2/sqrt(pi)", span="2/(1 + abs(x))"),),
        expansions={"erf": Expansion(
            2, "1", lambda k, _: Fraction((-1) ** k, factorial(k) * (2*k + 1)))},
        asymptotes=(
            Asymptote("oo", "1 - erfc(x)"),
            Asymptote("-oo", "erfc(-x) - 1"),
        ),
    ),
    Function(
        "erfc", words="erfc Erfc", inverse="erfcinv", definition="1 - erf(x)",
        derivatives=("-2*exp(-x**2)/sqrt(pi)",),
        bounds={"y > 0": "", "y < 2": "", "y == 2*Q(sqrt(2)*x)": ""}, growth="bounded",
        ball=except_at("erfc"), batch=scipy("erfc"),
        primitives=(
            Primitive("erfc", both("special.erfc({0})"), Call("special.erfc({0})"),
                      Call("torch.erfc({0})"), Call("erfc({0})"), Call("erfc({0})"),
                      error=4, exits=True, values={-inf: 2, inf: 0}, span="2/(1 + abs(x))"),
            Primitive("erfcx", Call("special.erfcx({0})"), Call("_erfcx({0})"),
                      Call("torch.special.erfcx({0})"), matlab=Call("erfcx({0})"),
                      ball=primitive_balls.scaled_erfc, error=4),
        ),
        expansions={"erfc": Expansion(
            2, "1/6", lambda k, _: Fraction(prod(range(1, 2*k, 2)), (-2) ** k))},
        asymptotes=(
            Asymptote("oo", "exp(-x**2)/(sqrt(pi)*x)*S", "-1/x**2", "rising(1/2, k)"),
            Asymptote("-oo", "2 - erfc(-x)"),
        ),
    ),
    Function(
        "erfi", derivatives=("2*exp(x**2)/sqrt(pi)",), bounds=odd(),
        ball=except_at("erfi"), batch=scipy("erfi"),
        primitives=(Primitive("erfi", both("special.erfi({0})"), error=8, exits=True,
                              tangent="2/sqrt(pi)"),),
    ),
    Function(
        "erfinv", latex=r"\operatorname{erf}^{-1}", derivatives=("sqrt(pi)*exp(erfinv(x)**2)/2",),
        defined="-1 < x < 1", edges=("x - 1", "x + 1"), bounds=odd(),
        ball=lambda x: acb(arb(real(x)).erfinv()), batch=scipy("erfinv"),
        primitives=(Primitive(
            "erfinv", Call("special.erfinv({0})"), Call("_erfinv({0})"),
            Call("torch.erfinv({0})"), matlab=Call("erfinv({0})"), error=4, tangent="sqrt(pi)/2"),),
    ),
    Function(
        "erfcinv", latex=r"\operatorname{erfc}^{-1}", definition="erfinv(1 - x)",
        derivatives=("-sqrt(pi)*exp(erfcinv(x)**2)/2",), defined="0 < x < 2", edges=("x", "x - 2"),
        mpmath="mp.erfinv(1 - {})",
        ball=lambda x: acb(arb(real(x)).erfcinv()), batch=scipy("erfcinv"),
        primitives=(Primitive(
            "erfcinv", Call("special.erfcinv({0})"), Call("_erfcinv({0})"), Call("_erfcinv({0})"),
            matlab=Call("erfc_inverse({0})"), title="the inverse of erfc or Q", error=4),),
    ),
    Function(
        "Q", words="qfunc", letters="Q Qcal", latex="Q", inverse="Qinv", sympy="definition",
        definition="erfc(x/sqrt(2))/2", derivatives=("-exp(-x**2/2)/sqrt(2*pi)",),
        bounds={"y > 0": "", "y < 1": "", "y <= exp(-x**2/2)/2": "x >= 0", "y < 1/2": "x > 0",
                "y >= 1/2": "x <= 0",
                "y < exp(-x**2/2)/(x*sqrt(2*pi))": "x > 0",
                "y > x*exp(-x**2/2)/((1 + x**2)*sqrt(2*pi))": ""},
        growth="bounded", mpmath="mp.ncdf(-{})",
        ball=lambda x: (x / acb(2).sqrt()).erfc() / 2, batch=lambda x: scipy("ndtr")(-x),
    ),
    Function(
        "Qinv", words="Qinv qfuncinv", latex="Q^{-1}", sympy="definition",
        definition="sqrt(2)*erfcinv(2*x)", derivatives=("-sqrt(2*pi)*exp(Qinv(x)**2/2)",),
        defined="0 < x < 1", edges=("x", "x - 1"), bounds={"y > 0": "x < 1/2"},
        mpmath="(mp.sqrt(2) * mp.erfinv(1 - 2 * {}))",
        ball=lambda x: acb(arb(real(2 * x)).erfcinv() * arb(2).sqrt()),
        batch=lambda x: -scipy("ndtri")(x),
    ),
    Function(
        "marcumq", "m a b", letters="Q_", latex="Q_{%s}",
        derivatives=(None, "a*(marcumq(m + 1, a, b) - marcumq(m, a, b))",
                     "-b*(b/a)**(m - 1)*exp(-(a**2 + b**2)/2)*besseli(m - 1, a*b)"),
        defined="m > 0 and a >= 0 and b >= 0", smooth="a > 0 and b > 0", edges=("b",),
        mpmath="mp.quad(lambda t_: t_ * (t_ / ({1})) ** ({0} - 1) * mp.besseli({0} - 1, ({1}) * t_)"
               " * mp.exp(-(t_ ** 2 + ({1}) ** 2) / 2), [{2}, {2} + {1}, mp.inf])",
        bounds={"y > 0": "", "y <= 1": ""}, ball=balls.marcum, batch=_marcum, slow=True,
        primitives=tuple(
            Primitive(name, Call(f"_marcum({side}, {{0}}, {{1}}, {{2}})"),
                      matlab=Call(f"marcum({{0}}, {{1}}, {{2}}, '{tail}')"), ball=ball, error=64,
                      title="the Marcum Q function", exits=True,
                      complement="marcump" if tail == "upper" else "marcumq",
                      reach=f"the arguments of Marcum's Q up to {primitive_balls.LARGEST_MARCUM}")
            for name, side, tail, ball in (
                ("marcumq", "stats.ncx2.sf, special.gammaincc", "upper", primitive_balls.marcum),
                ("marcump", "stats.ncx2.cdf, special.gammainc", "lower",
                 lambda *args: 1 - primitive_balls.marcum(*args)))
        ),
    ),
    Function(
        "Ei", derivatives=("exp(x)/x",), defined="x != 0", smooth=OFF_THE_CUT, edges=("x",),
        bounds={"y < 0": "x < 0", "y == -expint(1, -x)": "x < 0"}, mpmath="mp.ei({})",
        ball=except_at("ei", 0), batch=scipy("expi"),
        primitives=(Primitive(
            "Ei", both("special.expi({0})"), Call("_ei({0})"), Call("_ei({0})"),
            matlab=Call("exponential_integral({0})"), error=8, cut="negative", exits=True),),
        asymptotes=(
            Asymptote("0", "euler + log(abs(x)) + x*S", "x", "1/((k + 1)*factorial(k + 1))"),
            Asymptote("oo", "exp(x)/x*S", "1/x", "factorial(k)"),
            Asymptote("-oo", "-expint(1, -x)"),
        ),
    ),
    Function(
        "Si", derivatives=("sin(x)/x",), bounds=odd(),
        growth="bounded", oscillates=True, mpmath="mp.si({})",
        ball=except_at("si"), batch=lambda x: scipy("sici")(x)[0],
        primitives=(Primitive("Si", both("special.sici({0})[0]"), error=8, tangent="1",
                              values={-inf: -pi/2, inf: pi/2}),),
        expansions={"Si": Expansion(
            2, "1", lambda k, _: Fraction((-1) ** k, factorial(2*k + 1) * (2*k + 1)))},
        asymptotes=(
            Asymptote("0", "x*S", "-x**2", "1/((2*k + 1)*factorial(2*k + 1))"),
            Asymptote("oo", "pi/2 - re(exp(I*x)*S)/x", "-I/x", "factorial(k)"),
        ),
    ),
    Function(
        "Ci", derivatives=("cos(x)/x",), defined="x != 0", smooth=OFF_THE_CUT, edges=("x",),
        oscillates=True, mpmath="mp.ci({})",
        real="x > 0", ball=except_at("ci", 0),
        batch=lambda x: np.real_if_close(scipy("sici")(x + 0j)[1]),
        primitives=(Primitive("Ci", both("special.sici({0})[1]"), error=8, cut="negative"),),
        asymptotes=(
            Asymptote("0", "euler + log(x) - x**2*S", "-x**2",
                      "1/((2*k + 2)*factorial(2*k + 2))"),
            Asymptote("oo", "im(exp(I*x)*S)/x", "-I/x", "factorial(k)"),
        ),
    ),
    Function(
        "li", definition="Ei(log(x))", derivatives=("1/log(x)",), defined="x != 1",
        smooth="re(x) > 1 or im(x) != 0", edges=("x", "x - 1"), real="x >= 0",
        ball=except_at("li", 1), batch=lambda x: scipy("expi")(np.emath.log(x)),
    ),
    Function(
        "expint", "n x", letters="E_", latex="E_{%s}",
        definition="x**(n - 1)*uppergamma(1 - n, x)", derivatives=(None, "-expint(n - 1, x)"),
        defined="x != 0", smooth=OFF_THE_CUT, edges=("x",), real="x > 0",
        bounds={"y > 0": "", "y <= exp(-x)/(x + n - 1)": "n >= 1", "y > exp(-x)/(x + n)": "n >= 1",
                "y < exp(-x)*log(1 + 1/x)": "n == 1", "y > exp(-x)*log(1 + 2/x)/2": "n == 1"},
        growth="bounded",
        ball=balls.exponential_integral, batch=lambda n, x: scipy("expn")(whole(n), x),
        slow=True,
        primitives=(Primitive(
            "expint", Call("_expint({0}, {1})", orders=("_expint({0}, {1})", "special.exp1({1})")),
            Call("_expint({0}, {1})"), Call("_expint({0}, {1})"),
            matlab=Call("expint_n({0}, {1})", orders=("expint_n({0}, {1})", "expint({1})")),
            error=16, reach=UP_TO_LARGEST, exits=True),),
        expansions={"expint": Expansion(
            1, "1/64", lambda k, n: Fraction(prod(-n - j for j in range(k))))},
        asymptotes=(
            Asymptote("0", "x*S - euler - log(x)", "-x", "1/((k + 1)*factorial(k + 1))", "n == 1"),
            Asymptote("0", "(exp(-x) - x*expint(n - 1, x))/(n - 1)",
                      when="n == 2 or n == 3 or n == 4"),
        ),
    ),
    Function(
        "zeta", letters="zeta", latex=r"\zeta", derivatives=(None,), defined="x != 1",
        edges=("x - 1",), bounds={"y > 1": "x > 1"},
        ball=except_at("zeta", 1), batch=scipy("zeta"), slow=True,
        primitives=(Primitive(
            "zeta", both("special.zeta({0})"),
            Call("_zeta({0}, _real(1.0))", error=fails_where(lambda s: s < 1)),
            Call("_zeta({0}, _real(1.0))", error=fails_where(lambda s: s < 1)),
            ball=primitive_balls.zeta, error=8),),
        expansions={"zeta": Expansion(1, "1/2", lambda k, _: coefficients.stieltjes(k))},
    ),
    Function(
        "hurwitz", "s a", letters="zeta", latex=r"\zeta", sympy="zeta",
        derivatives=(None, "-s*hurwitz(s + 1, a)"), defined="s != 1 and re(a) > 0",
        edges=("s - 1", "a"), bounds={"y > 0": "s > 1"},
        ball=lambda s, a: acb(s).zeta(acb(a)), batch=of_reals(scipy("zeta")), slow=True,
        primitives=(Primitive(
            "hurwitz", Call("_hurwitz({0}, {1})", error=fails_where(lambda s, _: s < -1)),
            Call("_zeta({0}, {1})", error=_zeta_error), Call("_zeta({0}, {1})", error=_zeta_error),
            ball=primitive_balls.hurwitz, error=8, exits=True,
            reach="powers up to 2,000 in Hurwitz's zeta function"),),
        expansions={"hurwitz": Expansion(2, "1/16", coefficients.hurwitz)},
    ),
    Function(
        "polylog", "s x", words="polylog Li", latex=r"\operatorname{Li}_{%s}",
        derivatives=(None, "polylog(s - 1, x)/x"), defined="x != 1 or re(s) > 1",
        smooth="re(x) < 1 or im(x) != 0", edges=("x - 1",), real="x <= 1",
        ball=balls.polylog, batch=one_by_one(balls.polylog), slow=True,
        asymptotes=(
            Asymptote("0", "x*S", "x", "1/(k + 1)**s"),
        ),
    ),
    Function(
        "lambertw", "x k", words="lambertw LambertW", letters="W W_", sympy="LambertW",
        derivatives=("lambertw(x, k)/(x*(lambertw(x, k) + 1))", None),
        defined="k == 0 or (floor(re(k)) == k and x != 0)", smooth=OFF_THE_CUT,
        edges=("x + 1/E",), real="k == 0 and x >= -1/E", bounds=odd("y >= -1"),
        growth="power", mpmath="mp.lambertw({}, int({}))",
        ball=lambda x, k: acb(x).lambertw(integer(k)),
        batch=lambda x, k: np.real_if_close(scipy("lambertw")(x, whole(k))),
        primitives=(Primitive(
            "lambertw", Call("_lambertw({0}, int({1}))", "special.lambertw({0}, int({1}), 1e-11)"),
            error=8, cut="negative"),),
        expansions={
            "lambertw": Expansion(1, "1/8", lambda k, _: Fraction((-k - 1) ** k, factorial(k + 1))),
            "lambertw_branch": Expansion(1, "1/2", lambda k, _: lambert_at_branch(k + 1)[0]),
        },
    ),
)
# fmt: on
