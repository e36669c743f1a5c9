"""The special functions other than Gamma's and Bessel's, with arguments in SymPy's order."""

from fractions import Fraction
from importlib import import_module
from math import exp, factorial, inf, pi, prod

import numpy as np
from flint import acb, arb

from mdlsym.catalogue import balls, coefficients, primitive_balls
from mdlsym.catalogue.balls import except_at
from mdlsym.catalogue.batches import Batch, of_reals, one_by_one, scipy, whole
from mdlsym.catalogue.coefficients import lambert_at_branch
from mdlsym.catalogue.elementary import OFF_THE_CUT, odd
from mdlsym.catalogue.gammas import zeta_error
from mdlsym.catalogue.primitives import UP_TO_LARGEST, Call, Expansion, Primitive, both, fails_where
from mdlsym.catalogue.records import Asymptote, Function
from mdlsym.catalogue.values import integer, real


@of_reals
def _marcum(m: Batch, a: Batch, b: Batch) -> Batch:
    return np.asarray(import_module("scipy.stats").ncx2.sf(b**2, 2 * m, a**2))


def _kummer_error(a: float, b: float, z: complex) -> float:
    """SciPy sums the plain series for a complex argument, whose terms may cancel."""
    if isinstance(z, complex):
        return exp(min(abs(z) - abs(z.real) * (z.real > 0), 99))
    return inf if z < -1e5 else 0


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
            Call("_zeta({0}, {1})", error=zeta_error), Call("_zeta({0}, {1})", error=zeta_error),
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
