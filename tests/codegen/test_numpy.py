"""How the generated NumPy behaves: arguments, names, repeatability and refusals."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import mdlsym
from mdlsym.errors import InputError, OutOfReach


def load(*args, name="f", **options):
    namespace = {}
    exec(mdlsym.emit(*args, name=name, **options), namespace)
    return namespace[name]


@pytest.mark.parametrize(
    "latex",
    [
        "x y",
        r"\frac{x - y}{\log x - \log y}",
        "(x - 2y)(x y - 3)(5 - x^2 y) - y(7 - x)/(x + y)",
        "y",
    ],
)
def test_arguments_broadcast_and_are_left_unchanged(latex):
    function = load(latex, ["x > 0", "y > 0"])
    x, y = np.arange(1.0, 301)[:, None], np.arange(1, 201)
    result = function(x, y)
    assert result.shape == (300, 200)
    for i, j in ((0, 0), (17, 17), (299, 3), (5, 199)):
        assert result[i, j] == pytest.approx(function(i + 1, j + 1), rel=1e-14)
    np.testing.assert_allclose(function(4, y), result[3], rtol=1e-14)
    assert np.array_equal(x[:, 0], np.arange(1, 301))
    assert not np.shares_memory(result, x)
    assert function(x[:0], y).shape == (0, 200)
    assert isinstance(function(2, 3), float)


def test_integer_arrays_do_not_wrap_around():
    assert load("n^4 + n^{-1}", ["n in Z", "n >= 1"])(np.array([10**5], np.int32)) == 1e20


trees = st.recursive(
    st.sampled_from(["x", "y", "z", "3"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+--*/"), inner),
    max_leaves=12,
)


@settings(max_examples=3)
@given(st.lists(trees, min_size=4, max_size=4))
def test_arithmetic_in_place_equals_the_formula(parts):
    text = "({} - x*y) * ({} - z) - (y - {}) / (2 + (x - {})*(x - z)*(y - 7))".format(*parts)
    point = dict(zip("xyz", map(sympy.Rational, ("13/8", "-5/16", "29/4")), strict=True))
    true = sympy.parse_expr(text, point)
    if true.is_finite:
        function = load(text.replace("*", r" \cdot "), ["1 < x < 2", "-1 < y < 0", "7 < z < 8"])
        arrays = [np.full(3, float(value)) for value in point.values()]
        np.testing.assert_allclose(function(*arrays), float(true), rtol=1e-11)
        assert [array[0] for array in arrays] == [float(value) for value in point.values()]


def test_declared_arguments_come_first_with_legal_names():
    function = load(r"y = \lambda x' + b", ["x' > 0", "lambda > 0"], name="line")
    assert list(inspect.signature(function).parameters) == ["xprime", "lambda_", "b"]
    assert function(2, 3, 4) == 10


def test_hostile_names_stay_text():
    names = ['a"""\nraise SystemExit #', "np", "1 */ x", "λ", "t1", "f"]
    total = sum(k * sympy.Symbol(name, positive=True) for k, name in enumerate(names, 2))
    assert load(sympy.log(total))(*[1] * 6) == pytest.approx(np.log(27))


def test_a_derivation_gives_its_callable():
    assert mdlsym.derive("E[x^4]", ["m in R", "v > 0", "x ~ N(m, v)"])(1, 2) == pytest.approx(25)


def test_the_text_does_not_depend_on_hashing_simd_or_earlier_work():
    arguments = (r"\frac{\Gamma(a + b)}{\Gamma(a)} - \sqrt{a^2 + b}", ["a > 1", "1 < b < 2"])
    features = " ".join(np._core._multiarray_umath.__cpu_dispatch__)
    environment = os.environ | {"PYTHONHASHSEED": "12345", "NPY_DISABLE_CPU_FEATURES": features}
    script = f"import mdlsym; print(mdlsym.emit(*{arguments!r}), end='')"
    other = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    assert other.stdout == mdlsym.emit(*arguments)
    assert "import mdlsym" not in other.stdout


@pytest.mark.parametrize(
    ("latex", "where", "options", "error", "message"),
    [
        ("x", [], {"target": "fortran"}, InputError, "unknown target"),
        ("x", [], {"name": "a b"}, InputError, "cannot name"),
        ("x", [], {"name": "lambda"}, InputError, "taken"),
        ("x", [], {"name": "gamma", "target": "c"}, InputError, "taken"),
        ("x < 1", [], {}, InputError, "no value"),
        ("x = x^2", [], {}, InputError, "both sides"),
        ("x", ["x > 1", "x^2 < 1"], {}, InputError, "declarations"),
        (r"\sqrt{x}", ["x < 0"], {}, InputError, "declare a variable in C"),
        (r"I_0(x)", [], {"target": "c"}, OutOfReach, "C99 target lacks the Bessel function I"),
        (r"\Gamma(z)", ["z in C"], {"target": "matlab"}, OutOfReach, "complex argument"),
        (r"\det A", ["A in R^{n x n}"], {"target": "c"}, OutOfReach, "no vectors or matrices"),
        (r"\int_0^x e^{-t^4} dt", [], {}, OutOfReach, "integral"),
        (r"\sum_{k=1}^{10^9} \frac{x}{k}", [], {}, OutOfReach, "terms"),
    ],
)
def test_refusals_name_their_cause(latex, where, options, error, message):
    with pytest.raises(error, match=message):
        mdlsym.emit(latex, where, **options)


def test_an_overflow_in_a_branch_not_taken_needs_no_wide_arithmetic():
    namespace = {}
    exec(mdlsym.emit(r"\Gamma(2/c)/\Gamma(1/c)^2", ["c > 0"]), namespace)
    shapes = np.array([[0.005, 0.5], [1, 2]])
    alone = [[namespace["f"](c) for c in row] for row in shapes]
    namespace["_f_wide"] = lambda *_: pytest.fail("the slow path ran")
    np.testing.assert_allclose(namespace["f"](shapes), alone, rtol=1e-14)


def test_a_logarithm_undoes_an_exponential_without_wide_arithmetic():
    source = mdlsym.emit(
        r"\log\left(\frac{1}{x} (1 + \frac{x - 1}{L})^L\right)", ["x > 1", "L > 2"]
    )
    assert "np.exp(" not in source.partition("def _f_wide")[0]


@pytest.mark.parametrize(
    ("latex", "point", "true"),
    [
        (r"x \psi'(x) - 1", 1e-200, 1e200),
        (r"\zeta(3, x) - \frac{1}{2 x^2}", 1e20, 5e-61),
        (r"e^{-x} {}_1F_1(2; 3; x)", 1e20, 2e-20),
    ],
)
def test_special_functions_are_expanded_where_libraries_fail(latex, point, true):
    assert load(latex, ["x > 0"])(point) == pytest.approx(true, rel=1e-12, abs=0)


def test_the_docstring_says_where_the_true_values_ended():
    assert "Nothing was measured for |x| above" in " ".join(
        load(r"\log(1 - \operatorname{erf}(x)^2)", ["x > 0"]).__doc__.split()
    )
