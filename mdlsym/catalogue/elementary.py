"""The elementary functions."""

from dataclasses import replace
from fractions import Fraction
from math import factorial, inf, pi

import numpy as np
from flint import acb, fmpq

from mdlsym.catalogue import balls, coefficients
from mdlsym.catalogue.balls import exact_or, except_at, of_reciprocal
from mdlsym.catalogue.batches import continued
from mdlsym.catalogue.primitives import Call, Expansion, everywhere
from mdlsym.catalogue.records import Asymptote, Function
from mdlsym.catalogue.values import real

OFF_THE_CUT = "re(x) > 0 or im(x) != 0"
_INSIDE = "-1 < re(x) < 1 or im(x) != 0"
_OUTSIDE = "x**2 > 1 or im(x) != 0"
_UNIT_ENDS = ("x - 1", "x + 1")
_SIGN_OF_X = {"y > 0": "x > 0", "y >= 0": "x >= 0", "y < 0": "x < 0", "y <= 0": "x <= 0"}


def odd(*others: str) -> dict[str, str]:
    """Return the bounds of a function that has the sign of its argument, and any others."""
    return _SIGN_OF_X | dict.fromkeys(others, "")


# fmt: off
ELEMENTARY = (
    Function(
        "exp", words="exp expm", latex=r"\exp", derivatives=("exp(x)",),
        bounds={"y > 0": "", "y >= 1 + x": "", "y <= 1": "x <= 0", "y < 1": "x < 0",
                "y <= 1/(1 - x)": "x < 1"},
        growth="exponential",
        ball=except_at("exp"), batch=np.exp,
        primitives=(
            everywhere("exp", exits=True, values={-inf: 0, 0: 1, inf: inf}),
            replace(everywhere("expm1", c=("expm1", "complex_expm1"), exits=True),
                    numpy=Call("np.expm1({0})", "special.expm1({0})"),
                    tangent="1", values={-inf: -1, inf: inf}),
        ),
        expansions={"expm1": Expansion(1, "1", lambda k, _: Fraction(1, factorial(k + 1)))},
    ),
    Function(
        "log", words="log ln Log Ln", latex=r"\ln", derivatives=("1/x",),
        defined="x != 0", smooth=OFF_THE_CUT, edges=("x",), real="x > 0",
        bounds={"y <= x - 1": "", "y >= 1 - 1/x": ""},
        ball=balls.log, batch=np.emath.log,
        primitives=(
            everywhere("log", cut="negative", values={0: -inf, 1: 0, inf: inf}),
            replace(everywhere("log1p", c=("log1p", "complex_log1p"), cut="negative"),
                    numpy=Call("np.log1p({0})", "special.log1p({0})"),
                    tangent="1", values={-1: -inf, inf: inf}),
        ),
        expansions={"log1p": Expansion(1, "1/4", lambda k, _: Fraction((-1) ** k, k + 1))},
    ),
    Function(
        "sqrt", sympy="definition", definition="x**(1/2)", derivatives=("1/(2*sqrt(x))",),
        smooth=OFF_THE_CUT, edges=("x",), real="x >= 0", bounds={"y >= 0": "", "y > 0": "x > 0"},
        ball=balls.sqrt, batch=np.emath.sqrt,
        primitives=(everywhere("sqrt", cut="negative"),), code=lambda f, x: x ** Fraction(1, 2),
        expansions={"binomial": Expansion(1, "1/4", coefficients.binomial)},
    ),
    Function(
        "abs", fence=("|", "|"), sympy="Abs", smooth="x != 0", edges=("x",), always_real=True,
        bounds={"y >= 0": "", "y > 0": "x != 0", "y >= re(x)": "", "y >= -re(x)": ""},
        growth="power", mpmath="abs({})",
        ball=exact_or(abs, lambda x: acb(abs(x))), batch=np.abs,
        primitives=(everywhere("abs", c=("fabs", "cabs"), values={1: 1}),),
    ),
    Function(
        "re", words="re Re", latex=r"\operatorname{Re}", always_real=True, growth="power",
        ball=exact_or(lambda x: x, lambda x: acb(x.real)), batch=np.real,
        primitives=(everywhere("re", "real", c=("creal", "creal"), matlab="real"),),
    ),
    Function(
        "im", words="im Im", latex=r"\operatorname{Im}", always_real=True, growth="power",
        ball=exact_or(lambda x: fmpq(0), lambda x: acb(x.imag)), batch=np.imag,
        primitives=(everywhere("im", "imag", c=("cimag", "cimag"), matlab="imag"),),
    ),
    Function(
        "conj", sympy="conjugate", growth="power",
        ball=exact_or(lambda x: x, lambda x: x.conjugate()), batch=np.conj,
        primitives=(replace(everywhere("conj", c=("conj", "conj")),
                            torch=Call("_conj({0})", "_conj({0})")),),
    ),
    Function(
        "arg", words="arg Arg", latex=r"\arg", defined="x != 0", smooth=OFF_THE_CUT, edges=("x",),
        always_real=True, bounds={"y > -pi": "", "y <= pi": ""},
        ball=lambda x: acb(balls.log(x).imag), batch=np.angle,
        primitives=(everywhere("arg", "angle", c=("carg", "carg"), matlab="angle",
                               cut="negative"),),
    ),
    Function(
        "sign", words="sign sgn", smooth="x != 0", edges=("x",), bounds=odd("y >= -1", "y <= 1"),
        growth="bounded",
        ball=lambda x: acb(x).sgn(), batch=np.sign,
        primitives=(replace(everywhere("sign", c=("sign", "")), torch=Call("_sign({0})")),),
        code=lambda f, x: x / f("abs", x) if x.is_complex else f("sign", x),
    ),
    Function(
        "floor", fence=(r"\lfloor ", r"\rfloor"), defined="im(x) == 0", smooth="floor(x) != x",
        bounds={"y <= x": "", "y > x - 1": "", "y >= 0": "x >= 0"}, always_whole=True,
        ball=balls.floor, batch=lambda x: np.floor(x.real),
        primitives=(everywhere("floor", c=("floor", "")),
                    replace(everywhere("rint", c=("rint", ""), matlab="round"),
                            torch=Call("torch.round({0})"))),
    ),
    Function(
        "ceiling", words="ceiling ceil", fence=(r"\lceil ", r"\rceil"),
        defined="im(x) == 0", smooth="floor(x) != x", bounds={"y >= x": "", "y < x + 1": ""},
        always_whole=True, mpmath="mp.ceil({})",
        ball=lambda x: -balls.floor(-x), batch=lambda x: np.ceil(x.real),
        primitives=(everywhere("ceiling", "ceil", c=("ceil", ""), matlab="ceil"),),
    ),
    Function(
        "min", "a b", latex=r"\min", sympy="Min", definition="(a + b - abs(a - b))/2",
        defined="im(a) == 0 and im(b) == 0", smooth="a != b", edges=("a - b",),
        bounds={"y <= a": "", "y <= b": "", "y > 0": "a > 0 and b > 0",
                "y >= 0": "a >= 0 and b >= 0"},
        growth="power", mpmath="min({}, {})",
        ball=balls.least, batch=lambda a, b: np.minimum(a.real, b.real),
        primitives=(everywhere("min", "minimum", c=("fmin", ""), arguments="{0}, {1}"),),
    ),
    Function(
        "max", "a b", latex=r"\max", sympy="Max", definition="(a + b + abs(a - b))/2",
        defined="im(a) == 0 and im(b) == 0", smooth="a != b", edges=("a - b",),
        bounds={"y >= a": "", "y >= b": ""}, growth="power", mpmath="max({}, {})",
        ball=lambda a, b: -balls.least(-a, -b), batch=lambda a, b: np.maximum(a.real, b.real),
        primitives=(everywhere("max", "maximum", c=("fmax", ""), arguments="{0}, {1}"),),
    ),
    Function(
        "delta", "a b", sympy="KroneckerDelta", defined="im(a) == 0 and im(b) == 0",
        smooth="a != b", edges=("a - b",),
        bounds={"y >= 0": "", "y <= 1": ""}, always_whole=True, mpmath="mp.mpf({} == {})",
        ball=lambda a, b: fmpq(int(balls.order(a, b) == 0)), batch=lambda a, b: 1.0 * (a == b),
        code=lambda f, a, b: f("where", f("eq", a, b), 1, 0),
    ),
    Function(
        "atan2", "b a", derivatives=("a/(a**2 + b**2)", "-b/(a**2 + b**2)"),
        defined="im(a) == 0 and im(b) == 0 and (a != 0 or b != 0)", smooth="a > 0 or b != 0",
        edges=("b",), bounds={"y > -pi": "", "y <= pi": ""},
        ball=lambda b, a: acb(balls.log(acb(real(a), real(b))).imag),
        batch=lambda b, a: np.arctan2(b.real, a.real),
        primitives=(everywhere("atan2", "arctan2", c=("atan2", ""), arguments="{0}, {1}"),),
    ),
    Function(
        "sin", latex=r"\sin", inverse="asin", derivatives=("cos(x)",),
        definition="(exp(I*x) - exp(-I*x))/(2*I)",
        bounds={"y >= -1": "", "y <= 1": "", "y > 0": "0 < x < pi", "y >= 0": "0 <= x <= pi",
                "y <= x": "x >= 0", "y >= -x": "x >= 0", "y != 0": "-pi < x < pi and x != 0"},
        growth="bounded", oscillates=True,
        ball=except_at("sin"), batch=np.sin,
        primitives=(everywhere("sin", tangent="1"),),
        expansions={"sin": Expansion(2, "1", lambda k, _: Fraction((-1) ** k, factorial(2*k + 1)))},
    ),
    Function(
        "cos", latex=r"\cos", inverse="acos", derivatives=("-sin(x)",),
        definition="(exp(I*x) + exp(-I*x))/2",
        bounds={"y >= -1": "", "y <= 1": "", "y > 0": "-pi/2 < x < pi/2",
                "y >= 0": "-pi/2 <= x <= pi/2", "y >= 1 - x**2/2": ""},
        growth="bounded", oscillates=True,
        ball=except_at("cos"), batch=np.cos,
        primitives=(everywhere("cos", values={0: 1}),),
    ),
    Function(
        "tan", latex=r"\tan", inverse="atan", definition="sin(x)/cos(x)",
        derivatives=("tan(x)**2 + 1",), defined="cos(x) != 0", edges=("cos(x)",),
        bounds={"y >= x": "0 <= x < pi/2"}, ball=except_at("tan"), batch=np.tan,
        primitives=(everywhere("tan", tangent="1"),),
        expansions={"tan": Expansion(2, "1/2", lambda k, _: (-1) ** k * coefficients.tanh(k))},
    ),
    Function(
        "cot", latex=r"\cot", inverse="acot", definition="cos(x)/sin(x)",
        derivatives=("-cot(x)**2 - 1",), defined="sin(x) != 0", edges=("sin(x)",),
        ball=except_at("cot", 0), batch=lambda x: 1 / np.tan(x),
        code=lambda f, x: 1 / f("tan", x),
    ),
    Function(
        "sec", latex=r"\sec", inverse="asec", definition="1/cos(x)",
        derivatives=("tan(x)*sec(x)",), defined="cos(x) != 0", edges=("cos(x)",),
        ball=except_at("sec"), batch=lambda x: 1 / np.cos(x),
    ),
    Function(
        "csc", latex=r"\csc", inverse="acsc", definition="1/sin(x)",
        derivatives=("-cot(x)*csc(x)",), defined="sin(x) != 0", edges=("sin(x)",),
        ball=except_at("csc", 0), batch=lambda x: 1 / np.sin(x),
    ),
    Function(
        "sinh", latex=r"\sinh", inverse="asinh", definition="(exp(x) - exp(-x))/2",
        growth="exponential",
        derivatives=("cosh(x)",), bounds=odd(), ball=except_at("sinh"), batch=np.sinh,
        primitives=(everywhere("sinh", exits=True, tangent="1", values={-inf: -inf, inf: inf}),),
        expansions={"sinh": Expansion(2, "1", lambda k, _: Fraction(1, factorial(2*k + 1)))},
    ),
    Function(
        "cosh", latex=r"\cosh", inverse="acosh", definition="(exp(x) + exp(-x))/2",
        growth="exponential",
        derivatives=("sinh(x)",), bounds={"y >= 1": ""}, ball=except_at("cosh"), batch=np.cosh,
        primitives=(everywhere("cosh", exits=True, values={-inf: inf, 0: 1, inf: inf}),),
    ),
    Function(
        "tanh", latex=r"\tanh", inverse="atanh", definition="sinh(x)/cosh(x)",
        derivatives=("1 - tanh(x)**2",), defined="cosh(x) != 0", bounds=odd("y > -1", "y < 1"),
        growth="bounded",
        ball=except_at("tanh"), batch=np.tanh,
        primitives=(everywhere("tanh", tangent="1", values={-inf: -1, inf: 1}),),
        expansions={"tanh": Expansion(2, "1/2", lambda k, _: coefficients.tanh(k))},
    ),
    Function(
        "coth", latex=r"\coth", inverse="acoth", definition="cosh(x)/sinh(x)",
        derivatives=("-1/sinh(x)**2",), defined="sinh(x) != 0", edges=("x",),
        bounds={"y > 1": "x > 0"}, ball=except_at("coth", 0), batch=lambda x: 1 / np.tanh(x),
        code=lambda f, x: 1 / f("tanh", x),
    ),
    Function(
        "sech", definition="1/cosh(x)", derivatives=("-tanh(x)*sech(x)",), defined="cosh(x) != 0",
        growth="bounded",
        bounds={"y > 0": "", "y <= 1": ""}, ball=except_at("sech"), batch=lambda x: 1 / np.cosh(x),
    ),
    Function(
        "csch", definition="1/sinh(x)", derivatives=("-coth(x)*csch(x)",), defined="sinh(x) != 0",
        edges=("x",), bounds=odd(), ball=except_at("csch", 0), batch=lambda x: 1 / np.sinh(x),
    ),
    Function(
        "asin", words="asin arcsin arsin", latex=r"\arcsin", derivatives=("1/sqrt(1 - x**2)",),
        smooth=_INSIDE, edges=_UNIT_ENDS, real="-1 <= x <= 1", growth="power",
        bounds=odd("y >= -pi/2", "y <= pi/2"), ball=except_at("asin"), batch=continued(np.arcsin),
        primitives=(everywhere("asin", "arcsin", cut="falling", tangent="1", span="1 - abs(x)"),),
        expansions={"asin": Expansion(2, "1/2", lambda k, _: coefficients.asin(k))},
    ),
    Function(
        "acos", words="acos arccos arcos", latex=r"\arccos", definition="pi/2 - asin(x)",
        derivatives=("-1/sqrt(1 - x**2)",), smooth=_INSIDE, edges=_UNIT_ENDS, real="-1 <= x <= 1",
        growth="power",
        bounds={"y >= 0": "", "y <= pi": ""}, ball=except_at("acos"), batch=continued(np.arccos),
        primitives=(everywhere("acos", "arccos", cut="rising", span="1 - abs(x)"),),
    ),
    Function(
        "atan", words="atan arctan artan", latex=r"\arctan", derivatives=("1/(x**2 + 1)",),
        defined="x**2 + 1 != 0", smooth="-1 < im(x) < 1 or re(x) != 0", growth="bounded",
        bounds=odd("y > -pi/2", "y < pi/2"), ball=except_at("atan", 1j, -1j), batch=np.arctan,
        primitives=(everywhere("atan", "arctan", cut="imaginary", tangent="1",
                               values={-inf: -pi/2, inf: pi/2}),),
        expansions={"atan": Expansion(2, "1/2", lambda k, _: Fraction((-1) ** k, 2*k + 1))},
        asymptotes=(
            Asymptote("oo", "pi/2 - atan(1/x)"),
            Asymptote("-oo", "-atan(-x)"),
        ),
    ),
    Function(
        "acot", words="acot arccot arcot", definition="atan(1/x)", derivatives=("-1/(x**2 + 1)",),
        defined="re(x) > 0", edges=("x",), bounds={"y > 0": ""},
        ball=of_reciprocal("atan"), batch=lambda x: np.arctan(1 / x),
    ),
    Function(
        "asec", words="asec arcsec arsec", definition="acos(1/x)",
        derivatives=("1/(x**2*sqrt(1 - 1/x**2))",), defined="x != 0", smooth=_OUTSIDE,
        edges=_UNIT_ENDS, real="x**2 >= 1",
        ball=of_reciprocal("acos"), batch=lambda x: continued(np.arccos)(1 / x),
    ),
    Function(
        "acsc", words="acsc arccsc arcsc", definition="asin(1/x)",
        derivatives=("-1/(x**2*sqrt(1 - 1/x**2))",), defined="x != 0", smooth=_OUTSIDE,
        edges=_UNIT_ENDS, real="x**2 >= 1",
        ball=of_reciprocal("asin"), batch=lambda x: continued(np.arcsin)(1 / x),
    ),
    Function(
        "asinh", words="asinh arcsinh arsinh", definition="log(x + sqrt(x**2 + 1))",
        derivatives=("1/sqrt(x**2 + 1)",), smooth="-1 < im(x) < 1 or re(x) != 0", bounds=odd(),
        growth="power",
        ball=except_at("asinh"), batch=np.arcsinh,
        primitives=(everywhere("asinh", "arcsinh", cut="imaginary", tangent="1",
                               span="1 + abs(x)"),),
        expansions={"asinh": Expansion(2, "1/2", lambda k, _: (-1) ** k * coefficients.asin(k))},
    ),
    Function(
        "acosh", words="acosh arccosh arcosh", definition="log(x + sqrt(x - 1)*sqrt(x + 1))",
        derivatives=("1/(sqrt(x - 1)*sqrt(x + 1))",), smooth="re(x) > 1 or im(x) != 0",
        edges=_UNIT_ENDS, real="x >= 1", bounds={"y >= 0": ""},
        ball=except_at("acosh"), batch=continued(np.arccosh),
        primitives=(everywhere("acosh", "arccosh", cut="negative", span="x - 1"),),
    ),
    Function(
        "atanh", words="atanh arctanh artanh", definition="(log(1 + x) - log(1 - x))/2",
        derivatives=("1/(1 - x**2)",), defined="x**2 != 1", smooth=_INSIDE, edges=_UNIT_ENDS,
        real="-1 < x < 1", bounds=odd(),
        ball=except_at("atanh", 1, -1), batch=continued(np.arctanh),
        primitives=(everywhere("atanh", "arctanh", cut="falling", tangent="1"),),
        expansions={"atanh": Expansion(2, "1/2", lambda k, _: Fraction(1, 2*k + 1))},
    ),
    Function(
        "acoth", words="acoth arccoth arcoth", definition="atanh(1/x)",
        derivatives=("1/(1 - x**2)",), defined="x != 0 and x**2 != 1", smooth=_OUTSIDE,
        edges=_UNIT_ENDS, real="x**2 > 1",
        ball=of_reciprocal("atanh"), batch=lambda x: continued(np.arctanh)(1 / x),
    ),
)
# fmt: on
