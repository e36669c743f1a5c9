"""A value that SymPy proposes is taken only if the numbers agree, within the bounds."""

import pytest
import sympy as sp

from mdlsym.calculus.confirmation import proposed
from mdlsym.errors import OutOfReach

x, a = sp.symbols("x a", positive=True)
INTEGRAL = sp.Integral(sp.exp(-a * x), (x, 0, sp.oo))


def test_a_right_value_is_confirmed():
    assert proposed(INTEGRAL, []) == 1 / a


def test_a_value_is_judged_within_the_bounds(monkeypatch):
    monkeypatch.setattr(sp.Integral, "doit", lambda *_, **__: 1 / sp.Max(a, 1))
    assert proposed(INTEGRAL, [a > 1]) == 1 / sp.Max(a, 1)
    with pytest.raises(OutOfReach):
        proposed(INTEGRAL, [])
