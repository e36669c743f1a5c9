import pytest
import sympy as sp

from mdlsym.calculus.derivatives import wirtinger

z = sp.Symbol("z", complex=True)
POINT = sp.Rational(3, 5) + sp.I * sp.Rational(4, 7)
FUNCTIONS = [
    z**3 * z.conjugate(),
    sp.Abs(z - 1) ** 3,
    sp.exp(sp.re(z) * sp.im(z)) * z,
    sp.conjugate(sp.sqrt(z) * sp.log(1 + sp.Abs(z))),
    sp.arg(z) * sp.sign(z),
]


def near(expr, step=0):
    return expr.subs(z, POINT + step).evalf(50)


@pytest.mark.parametrize("f", FUNCTIONS)
@pytest.mark.parametrize("conjugate", [False, True])
def test_derivatives_agree_with_differences(f, conjugate):
    h = sp.Rational(1, 10**12)
    along_x, along_y = ((near(f, d * h) - near(f, -d * h)) / (2 * h) for d in (1, sp.I))
    expected = (along_x + (sp.I if conjugate else -sp.I) * along_y) / 2
    found = near(wirtinger.derivative(f, z, conjugate=conjugate))
    assert abs(complex(found - expected)) < 1e-18


@pytest.mark.parametrize("f", FUNCTIONS[:3])
def test_a_second_order_series_has_a_third_order_error(f):
    def error(step):
        series = wirtinger.taylor(lambda m, n: near(wirtinger.partial(f, z, m, n)), step, 2)
        return abs(complex(near(f, step) - series))

    step = (1 + 2 * sp.I) / 10**4
    assert error(step) / error(step / 2) == pytest.approx(8, rel=0.01)
