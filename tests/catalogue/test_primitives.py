"""What a primitive's record says of it agrees with its value in ball arithmetic."""

from math import inf, isfinite

import numpy as np
import pytest
from flint import arb, ctx

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import apply, lift, variable
from mdlsym.codegen.ir.slopes import slope
from mdlsym.codegen.ir.translate import from_record
from mdlsym.codegen.measure.exact import ball_function, constant
from mdlsym.codegen.measure.model import Model


@pytest.mark.parametrize("name", PRIMITIVES)
def test_facts_agree(name):
    primitive, function, x = PRIMITIVES[name], ball_function(name), variable("x")
    with ctx.workprec(400):
        tiny = arb(2) ** -100
        for point, value in primitive.values.items():
            far = 1 / tiny if not primitive.exits else arb(1000)
            near = float(function(point + tiny if isfinite(point) else far * (point > 0 or -1)))
            if isfinite(value):
                assert near == pytest.approx(value, abs=1e-15)
            else:
                assert abs(near) > 60
                assert near * inf == value
        if primitive.tangent:
            tangent = constant(from_record(name, primitive.tangent, (lift(0),)))
            assert float(function(tiny) / tiny) == pytest.approx(tangent, rel=1e-15)
        if primitive.span:
            point = arb(1.5 if function(arb(1.5)).is_finite() else 0.5)
            rate = Model({x: np.array([float(point)])}, 1).double(slope(apply(name, x), x))
            assert float((function(point + tiny) - function(point)) / tiny) == pytest.approx(
                rate[0]
            )
        if primitive.complement:
            args = [arb(2), arb(3), arb(0.5)][-primitive.numpy.real.count("{") :]
            assert float(function(*args) + ball_function(primitive.complement)(*args)) == 1
