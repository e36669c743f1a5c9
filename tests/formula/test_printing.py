"""A printed formula reads back as the same formula."""

import zlib
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsym.catalogue import FUNCTIONS
from mdlsym.formula import build
from mdlsym.formula.build import make, symbol
from mdlsym.formula.printing import to_latex
from mdlsym.latex import read_formula, read_scope

PRIME = 2**61 - 1
NAMES = ["x", "lambda_1", "Rhat", "xprime", "T_1x", "snr", "e", "gamma", "Q", "T", "d"]
SCOPE = read_scope([f"{', '.join(NAMES)} in R", "A, B, H in C^{2 x 2}", "u, v in C^2"])
A, B, H, u, v = (SCOPE.variables[name].symbol for name in "ABHuv")
x, k, TWO = symbol("x"), symbol("k"), build.TWO


def fingerprint(node):
    """Evaluate modulo a prime, with an arbitrary value for each other operation and its operands.

    This sees through signs and the grouping of sums and products, and through nothing else.
    """
    args = [fingerprint(arg) for arg in node.args]
    size = [int(length.fraction) for length in build.sizes(node)]
    if node.op == "number":
        value = np.array(
            [[node.fraction.numerator * pow(node.fraction.denominator, -1, PRIME)]], object
        )
    elif node.op == "add":
        value = sum(args)
    elif node.op == "mul":
        value = args[0]
        for factor in args[1:]:
            value = value * factor if 1 in (value.size, factor.size) else value @ factor
    elif node.op == "div":
        value = args[0] * pow(args[1].item(), PRIME - 2, PRIME)
    elif node.op == "pow" and node.args[0] == build.E:
        return fingerprint(make("exp", node.args[1]))
    else:
        seed = zlib.crc32(repr((node.op, node.value, [arg.tolist() for arg in args])).encode())
        value = np.random.default_rng(seed).integers(PRIME, size=size).astype(object)
    return value % PRIME


def applied(ops, *operands):
    return st.builds(make, st.sampled_from(ops), *operands)


def scalar_forms(inner):
    def binder(op, body, low, high):
        return make(op, build.mul(k, body), k, low, high)

    return st.one_of(
        applied(["add", "mul", "div", "pow"], inner, inner),
        applied(["add", "mul"], inner, inner, inner),
        st.builds(build.neg, inner),
        applied([name for name, f in FUNCTIONS.items() if f.arity == 1], inner),
        applied([name for name, f in FUNCTIONS.items() if f.arity == 2], inner, inner),
        applied(["expectation", "variance"], inner),
        st.builds(binder, st.sampled_from(["sum", "product", "integral"]), inner, inner, inner),
        st.builds(
            lambda f, side: make("limit", f, k, build.ONE, value=side),
            inner,
            st.sampled_from(["", "+"]),
        ),
        st.builds(lambda f: make("derivative", f, x), inner),
        st.builds(lambda a, b: make("cases", a, make("lt", x, b), b), inner, inner),
        st.builds(lambda a, b: make("hyper", a, b, x, value=1), inner, inner),
    )


numbers = st.sampled_from([0, 1, 2, -1, -3, 10, Fraction(1, 2), Fraction(-2, 3), "0.25"])
leaves = st.sampled_from([*map(symbol, NAMES), build.PI, build.E, build.IMAGINARY, build.EULER])
scalars = st.recursive(leaves | numbers.map(build.number), scalar_forms, max_leaves=8)


def matrix_forms(inner):
    return st.one_of(
        applied(["add", "mul", "hadamard"], inner, inner),
        applied(["transpose", "adjoint", "conj", "pinv", "exp"], inner),
        st.builds(build.power, inner, st.sampled_from([-1, 2])),
        st.builds(build.mul, scalars, inner),
        st.builds(lambda a, b: build.mul(a, make("adjoint", u), b, v), inner, inner),
        st.builds(
            lambda op, a, b: build.mul(make(op, a), b),
            st.sampled_from(["trace", "det"]),
            inner,
            inner,
        ),
        st.builds(lambda a, b: build.mul(make("trace", make("kron", a, b)), a), inner, inner),
        st.builds(lambda a, b: build.mul(make("entry", a, TWO, build.ONE), b), inner, inner),
        st.builds(lambda a, b: build.mul(make("norm", a, value="fro"), b), inner, inner),
    )


matrices = st.recursive(
    st.sampled_from([A, B, H, make("identity", TWO)]), matrix_forms, max_leaves=5
)


@settings(max_examples=300)
@given(scalars | matrices)
def test_printed_trees_read_back(tree):
    text = to_latex(tree, SCOPE)
    assert (fingerprint(read_formula(text, SCOPE).tree) == fingerprint(tree)).all(), text


def test_the_fingerprint_tells_formulas_apart():
    assert (fingerprint(build.mul(A, B)) != fingerprint(build.mul(B, A))).any()
    assert fingerprint(make("sin", build.neg(x))) != fingerprint(build.neg(make("sin", x)))


@pytest.mark.parametrize(
    "latex",
    [
        r"-\frac{x}{2} - 3 x^{2} + \sin^{2}(x) e^{-x}",
        r"\mathbb{E}[u^{T} A u] \leq \operatorname{tr}(A^{-1} B) < \|v\|_{2}^{2}",
        r"\sum_{j \neq i} \frac{u_{i}}{u_{j}} A_{ij} + \mathcal{O}(x^{-2}) \quad (x \to \infty)",
        r"\int_{0}^{\infty} K_{\nu}(t) \, \mathrm{d}t",
    ],
)
def test_formulas_look_as_a_person_writes_them(latex):
    assert to_latex(read_formula(latex, SCOPE).tree) == latex
