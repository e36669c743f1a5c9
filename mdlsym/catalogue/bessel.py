"""The Bessel functions, each of an order n and an argument x."""

from dataclasses import replace
from math import ceil

from mdlsym.catalogue import coefficients, primitive_balls
from mdlsym.catalogue.balls import with_parameter
from mdlsym.catalogue.batches import continued, scipy
from mdlsym.catalogue.elementary import OFF_THE_CUT
from mdlsym.catalogue.primitives import UP_TO_LARGEST, Call, Expansion, Primitive, both, fails_where
from mdlsym.catalogue.records import Asymptote, Function

_BESSEL = "1/(factorial(k)*gamma(n + k + 1))"
_HANKEL = "rising(1/2 - n, k)*rising(1/2 + n, k)/(factorial(k)*2**k)"
_WAVE = "exp(I*(x - n*pi/2 - pi/4))*S*sqrt(2/(pi*x))"
_WHOLE_ORDER = f"floor(re(n)) == n or {OFF_THE_CUT}"
_REGULAR_BESSEL = "x != 0 or n >= 0 or floor(re(n)) == n"
_far = fails_where(lambda *args: abs(args[-1]) > 1e9)


def _octave_order(n: float, _: complex) -> float:
    """Octave's Bessel functions round an order to single precision, to find its whole part."""
    return 1e10 * (0 < ceil(2 * abs(n)) - 2 * abs(n) < 2e-7 * abs(n))


def _octave_far(n: float, x: complex) -> float:
    return _octave_order(n, x) + _far(x)


_SCALED_I = ("special.i0e({1})", "special.i1e({1})")

# fmt: off
BESSEL = (
    Function(
        "besselj", "n x", letters="J_", latex="J_{%s}",
        derivatives=(None, "besselj(n - 1, x)/2 - besselj(n + 1, x)/2"), defined=_REGULAR_BESSEL,
        smooth=_WHOLE_ORDER, real="x >= 0 or floor(n) == n",
        bounds={"y <= 1": "n >= 0", "y >= -1": "n >= 0"}, growth="bounded", oscillates=True,
        ball=with_parameter("bessel_j"), batch=continued(scipy("jv")), slow=True,
        primitives=(Primitive(
            "besselj", both("special.jv({0}, {1})"),
            matlab=both("besselj({0}, {1})", _octave_order),
            cut="negative", title="the Bessel function J",
            error=16, reach=UP_TO_LARGEST, exits=True),),
        expansions={"besselj": Expansion(
            2, "2", lambda k, n: (-1) ** k * coefficients.bessel(k, n))},
        asymptotes=(
            Asymptote("0", "(x/2)**n*S", "-x**2/4", _BESSEL, "n > -1"),
            Asymptote("oo", f"re({_WAVE})", "-I/x", _HANKEL),
        ),
    ),
    Function(
        "bessely", "n x", letters="Y_", latex="Y_{%s}",
        derivatives=(None, "bessely(n - 1, x)/2 - bessely(n + 1, x)/2"), defined="x != 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x > 0", slow=True, oscillates=True,
        ball=with_parameter("bessel_y", singular_at_zero=True), batch=continued(scipy("yv")),
        primitives=(Primitive(
            "bessely", both("special.yv({0}, {1})"),
            matlab=both("bessely({0}, {1})", _octave_far),
            cut="negative", title="the Bessel function Y",
            error=16, reach=UP_TO_LARGEST, exits=True),),
        asymptotes=(
            Asymptote("oo", f"im({_WAVE})", "-I/x", _HANKEL),
        ),
    ),
    Function(
        "besseli", "n x", letters="I_", latex="I_{%s}",
        derivatives=(None, "besseli(n - 1, x)/2 + besseli(n + 1, x)/2"), defined=_REGULAR_BESSEL,
        smooth=_WHOLE_ORDER, real="x >= 0 or floor(n) == n",
        bounds={"y > 0": "x > 0 and n >= -1", "y >= 1": "n == 0"}, growth="exponential",
        ball=with_parameter("bessel_i"), batch=continued(scipy("iv")), slow=True,
        primitives=(Primitive(
            "ive", replace(both("special.ive({0}, {1})", _far), orders=_SCALED_I),
            Call(orders=_SCALED_I), Call(orders=tuple(f"torch.{code}" for code in _SCALED_I)),
            matlab=both("besseli({0}, {1}, 1)", _octave_far),
            title="the Bessel function I", cut="negative",
            ball=primitive_balls.scaled_bessel_i, error=16, reach=UP_TO_LARGEST, exits=True),),
        code=lambda f, n, x: f("ive", n, x) * f("exp", f("abs", f("re", x))),
        expansions={"besseli": Expansion(2, "2", coefficients.bessel),
                    "hankel": Expansion(1, "1/32", coefficients.hankel)},
        asymptotes=(
            Asymptote("0", "(x/2)**n*S", "x**2/4", _BESSEL, "n > -1"),
            Asymptote("oo", "exp(x)/sqrt(2*pi*x)*S", "1/x", _HANKEL),
        ),
    ),
    Function(
        "besselk", "n x", letters="K_", latex="K_{%s}",
        derivatives=(None, "-besselk(n - 1, x)/2 - besselk(n + 1, x)/2"), defined="x != 0",
        smooth=OFF_THE_CUT, edges=("x",), real="x > 0", bounds={"y > 0": ""}, slow=True,
        growth="bounded",
        ball=with_parameter("bessel_k", singular_at_zero=True), batch=continued(scipy("kv")),
        primitives=(Primitive(
            "kve", replace(both("special.kve({0}, {1})", _far),
                           orders=("special.k0e({1})", "special.k1e({1})")),
            torch=Call(orders=("torch.special.scaled_modified_bessel_k0({1})",
                               "torch.special.scaled_modified_bessel_k1({1})")),
            matlab=both("besselk({0}, {1}, 1)", _octave_far),
            title="the Bessel function K", cut="negative",
            ball=primitive_balls.scaled_bessel_k, error=16, reach=UP_TO_LARGEST, exits=True),),
        code=lambda f, n, x: f("kve", n, x) * f("exp", -x),
        expansions={"besselk": Expansion(2, "1", coefficients.harmonic_bessel)},
        asymptotes=(
            Asymptote("0", "S - log(x/2)*besseli(0, x)", "x**2/4", f"digamma(k + 1)*{_BESSEL}",
                      "n == 0"),
            Asymptote("0", "1/x + log(x/2)*besseli(1, x) - x/4*S", "x**2/4",
                      f"(digamma(k + 1) + digamma(k + 2))*{_BESSEL}", "n == 1"),
            Asymptote("oo", "exp(-x)*sqrt(pi/(2*x))*S", "-1/x", _HANKEL),
        ),
    ),
)
# fmt: on
