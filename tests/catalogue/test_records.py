"""Each record is complete, and its parts agree with each other."""

import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from random import Random
from typing import get_args

import mpmath
import numpy as np
import pytest
from flint import acb, acb_mat, ctx, fmpq
from scipy import integrate, stats

from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS, functions
from mdlsym.catalogue.batches import Noise
from mdlsym.catalogue.names import FunctionName, OperatorName
from mdlsym.catalogue.values import Undefined, Unknown, entries
from mdlsym.checks.search.script_writer import Writer
from mdlsym.formula.build import make, number, symbol
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.templates import about, density, fill
from mdlsym.latex import read_formula
from mdlsym.numeric.evaluate import compile_tree

REALS = [
    fill(x)
    for x in ["-7/2", "-2", "-1", "-1/3", "0", "1/4", "1/2", "7/8", "1", "3/2", "2", "3", "17/4"]
]
COMPLEX = [fill(x) for x in ("I", "2*I", "1/2 + I/4", "-2 + I", "-1/2 - 3*I/2")]
NOT_ANALYTIC = [
    "abs",
    "re",
    "im",
    "conj",
    "arg",
    "sign",
    "floor",
    "ceiling",
    "min",
    "max",
    "delta",
    "factorial2",
]


@pytest.fixture(autouse=True)
def _precision():
    with ctx.workprec(160):
        yield


def exact(tree):
    return compile_tree(tree, Scope())({})


def value(tree):
    return complex(acb(exact(tree)))


def holds(node, *conditions, **others):
    """None stands for sides too close to tell apart."""
    try:
        return all(exact(about(node, text, **others)) for text in conditions if text)
    except Unknown as error:
        return None if "apart" in str(error) else False


def calls(name, pool, *conditions, most=40):
    points = list(product(pool, repeat=FUNCTIONS[name].arity))
    Random(0).shuffle(points)
    nodes = (make(name, *point) for point in points)
    return list(islice((n for n in nodes if holds(n, FUNCTIONS[name].defined, *conditions)), most))


def test_each_name_has_a_complete_record():
    assert set(FUNCTIONS) == set(get_args(FunctionName))
    assert set(OPERATORS) == set(get_args(OperatorName))
    for name, f in FUNCTIONS.items():
        assert len(f.derivatives) == (0 if name in NOT_ANALYTIC else f.arity), name
    for name, law in LAWS.items():
        assert law.words, name
        assert law.valid, name
        assert law.density, name
        assert law.tail or law.values == "complex", name
        assert bool(law.full_density) == bool(law.optional), name
        assert bool(law.matrix_density) == (law.shape != "scalar"), name


def test_reading_loads_neither_sympy_nor_scipy():
    code = "import sys, mdlsym.latex; sys.exit('sympy' in sys.modules or 'scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_reads_back(name):
    node = make(name, *map(symbol, "uvw"[: FUNCTIONS[name].arity]))
    assert read_formula(to_latex(node)).tree.op in (name, "pow" if name == "exp" else name)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_agree(name):
    f = FUNCTIONS[name]
    nodes = calls(name, REALS + COMPLEX)
    assert all(np.isfinite(value(node)) for node in nodes)
    for node in nodes if f.definition else []:
        try:
            other = value(about(node, f.definition))
        except (Undefined, Unknown):
            continue
        assert not np.isfinite(other) or other == pytest.approx(value(node)), node
    compared = 0
    for node in calls(name, REALS, f.real, f.smooth if f.derivatives else ""):
        args = [np.full((1, 1, 1), value(arg).real) for arg in node.args]
        is_usual = f.arity == 1 or (args[0] > 0 and (name != "expint" or args[0] % 1 == 0))
        if is_usual and (name != "hurwitz" or args[0] > 1):
            assert f.batch(*args).item() == pytest.approx(value(node), 1e-9, 1e-12), node
            if (compared := compared + 1) < 3 and name not in ("marcumq", "erfcinv", "Qinv"):
                assert complex(to_sympy(node, Scope())) == pytest.approx(value(node)), node
    assert compared


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_batch_takes_complex_numbers_or_says_that_it_cannot(name):
    for point in product((0.5, 0.5 + 0.25j), repeat=FUNCTIONS[name].arity):
        with suppress(Unknown), np.errstate(all="ignore"):
            assert FUNCTIONS[name].batch(*(np.full((1, 1, 1), x) for x in point)).shape == (1, 1, 1)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_bounds_hold(name):
    f = FUNCTIONS[name]
    nodes = calls(name, REALS + COMPLEX * f.always_real, f.real, most=170)
    assert nodes
    for node in nodes:
        assert abs(value(node).imag) < 1e-30, node
        for bound, condition in f.bounds.items():
            if holds(node, condition):
                assert holds(node, bound, y=node) is not False, (node, bound)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - NOT_ANALYTIC))
def test_derivatives_agree(name):
    f, step = FUNCTIONS[name], number(Fraction(1, 2**30))
    nodes = calls(name, REALS + COMPLEX, f.smooth, most=25)
    assert nodes
    for node, (k, slope) in product(nodes, enumerate(f.derivatives)):
        if slope:
            moved = (fill(text, x=node.args[k], h=step) for text in ("x + h", "x - h"))
            up, down = (make(name, *node.args[:k], x, *node.args[k + 1 :]) for x in moved)
            try:
                wanted = value(about(node, slope))
            except (Undefined, Unknown):  # a removable singularity of the formula
                continue
            found = value(fill("(a - b)/(2*h)", a=up, b=down, h=step))
            assert not np.isfinite(wanted) or found == pytest.approx(wanted, abs=1e-9), node


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_script_s_call_agrees(name):
    f = FUNCTIONS[name]
    nodes = calls(name, REALS, f.real, f.smooth if f.derivatives else "", most=170)
    node = next(n for n in nodes if name != "polygamma" or n.args[0].fraction > 0)
    names = {"mp": mpmath}
    exec(f"found = {Writer(Scope())(node, {})}", names)
    assert complex(names["found"]) == pytest.approx(value(node)), node


@pytest.mark.parametrize("name", functions(lambda f: f.recurrence))
def test_recurrences_hold(name):
    nodes = calls(name, REALS, "x > 0")
    assert nodes
    for node in nodes:
        above = make(name, *node.args[:-1], fill("x + 1", x=node.args[-1]))
        assert value(about(node, FUNCTIONS[name].recurrence, y=node)) == pytest.approx(value(above))


def far_values(name, start):
    """Return the values along a stretch of the real line, with any other arguments simple."""
    f = FUNCTIONS[name]
    places = (number(start + Fraction(k, 2)) for k in range(26))
    if name == "lambertw":
        nodes = [make(name, x, number(0)) for x in places]
    else:
        nodes = [make(name, *[number(1)] * (f.arity - 1), x) for x in places]
    return np.array([value(n) for n in nodes if holds(n, f.defined)]).real


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_behaviour_far_out_is_as_stated(name):
    f, near, far = FUNCTIONS[name], far_values(name, 10), far_values(name, 100)
    if f.growth:
        most = {"bounded": 1.1, "power": 1e3, "exponential": np.exp(100)}[f.growth]
        assert abs(far).max() <= most * abs(near).max()
        assert (abs(far).max() > 1e30) == (f.growth == "exponential")
    if f.derivatives and not f.has_periodic_poles and name != "binomial":  # it swings past its top
        turns = np.count_nonzero(np.diff(np.sign(np.diff(near))) ** 2 == 4)
        assert f.oscillates == (turns > 2)
    if f.always_whole:
        assert not (near % 1).any()


def as_ball(a):
    return acb_mat(a.tolist())


def as_array(ball, shape):
    return np.array(list(map(complex, entries(ball)))).reshape(shape)


KINDS = {"norm": "1 2 inf fro nuc", "eigenvalue": "min max", "singular": "min max"}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_agrees_with_itself(name):
    operator, rng = OPERATORS[name], np.random.default_rng(0)
    sizes = {"1": 1, "m": 2, "n": 3, "p": 4, "q": 2}
    for signature, kind in product(operator.shapes, KINDS.get(name, "").split() or [None]):
        shapes = [tuple(map(sizes.get, pair)) for pair in signature.split(" -> ")[0].split()]
        args = [rng.normal(size=s) + 1j * rng.normal(size=s) if s != (1, 1) else 2 * np.eye(1)
                for s in shapes]  # fmt: skip
        if name == "eigenvalue":
            args = [args[0] + args[0].conj().T]
        names = operator.parameters.split()
        symbols = [symbol(x, *map(number, s)) for x, s in zip(names, shapes, strict=True)]
        node, options = make(name, *symbols, value=kind), [kind] if kind else []
        found = operator.batch(*(a[None] for a in args), *options)[0]
        assert found.shape == (tuple(int(n.value) for n in node.shape) or (1, 1))
        assert as_array(operator.ball(*map(as_ball, args), *options), found.shape) == (
            pytest.approx(found)
        )
        if operator.differential or operator.linear:
            a, *rest = (a[None] for a in args)
            step = rng.normal(size=a.shape) * (1e-7 + 2e-7j)
            change = operator.batch(a + step, *rest) - operator.batch(a - step, *rest)
            tree = about(node, operator.differential or "A", dA=symbol("dA", *symbols[0].shape))
            values = {"A": as_ball(a[0]), "dA": as_ball(step[0])}
            wanted = as_array(compile_tree(tree, Scope())(values), -1)
            wanted = wanted if operator.differential else operator.batch(step, *rest)
            assert change.ravel() / 2 == pytest.approx(wanted.ravel(), rel=1e-5, abs=1e-14)


PARAMETERS = {
    "N": "1/2 3", "CN": "1/2 3 1+I", "W": "3 2 5", "CW": "3 2 5", "Gamma": "5/2 3", "Exp": "3",
    "chi2": "3 2", "t": "11", "U": "-1 3", "GGD": "3/2", "CGGD": "3/2 1/3", "Beta": "2 7/2",
    "Laplace": "1 2", "Rayleigh": "2", "Rice": "3 2", "Nakagami": "3/2 2", "Bernoulli": "1/3",
    "Binomial": "7 1/3", "Poisson": "5/2",
}  # fmt: skip
CASES = [(name, count) for name, law in LAWS.items() for count in law.arities]
X = symbol("x")


def function_of_x(tree):
    function = compile_tree(tree, Scope())
    return lambda x: complex(function({"x": fmpq(x) if isinstance(x, int) else acb(x)})).real


def mean_by_density(law, body, low=None):
    record, weight = LAWS[law.name], function_of_x(density(law, X))
    ends = [float(end[:-2] + "inf") if "oo" in end else value(about(law, end)).real
            for end in record.support]  # fmt: skip
    low, high = max(ends[0], -300) if low is None else low, min(ends[1], 300)
    if record.values == "integer":
        return sum(body(k) * weight(k) for k in range(int(np.ceil(low)), int(high) + 1))
    if record.values == "complex" and record.shape != "square":
        grid = np.arange(-9, 9, 0.2)
        return sum(body(z) * weight(z) for z in (grid[:, None] + 1j * grid).flat) * 0.2**2
    points = [x for x in (-9, 0, 1, 9) if low < x < high]
    return integrate.quad(lambda x: body(x) * weight(x), low, high, points=points)[0]


@pytest.mark.parametrize(("name", "count"), CASES)
def test_a_law_agrees_with_itself(name, count, false_alarm):
    record = LAWS[name]
    law = make("law", *map(fill, PARAMETERS[name].split()[:count]), value=name)
    assert holds(law, record.valid)
    mean, variance = (value(about(law, text)).real for text in (record.mean, record.variance))
    parameters = [np.real_if_close(np.full((1, 1, 1), value(arg))) for arg in law.args]
    draws = record.draw(Noise(np.random.default_rng(1), 100_000), *parameters).ravel()
    errors = stats.norm.isf(false_alarm / 8) / len(draws) ** 0.5
    checks = [
        (lambda x: 1 + 0 * x, 1),
        (lambda x: x, mean),
        (lambda x: abs(x - mean) ** 2, variance),
    ]
    if record.moment and count == record.arities[0]:
        checks.append((lambda x: x**4, value(about(law, record.moment, k=number(4)))))
    for body, wanted in checks:
        assert mean_by_density(law, body) == pytest.approx(wanted, rel=1e-4, abs=1e-6)
        assert abs(body(draws).mean() - wanted) <= errors * body(draws).std()
    if record.tail:
        x = int(mean) if record.values == "integer" else mean + 0.25
        tail = value(about(law, record.tail, x=number(Fraction(x)))).real
        above = x + 0.5 * (record.values == "integer")
        assert mean_by_density(law, lambda _: 1, above) == pytest.approx(tail)
        assert abs(np.mean(draws.real > x) - tail) <= errors / 2
    if record.standard:
        point, *plain = (about(law, text, x=X) for text in record.standard)
        standard = make("law", *plain, value=name)
        mapped = function_of_x(point)
        assert mean_by_density(standard, lambda x: mapped(x) ** 2) == pytest.approx(
            variance + mean**2
        )


def test_matrix_densities():
    scale, x = np.array([[2.0, 1], [1, 3]]), np.array([[1.5, -0.5], [-0.5, 2]])
    s, point, mean = (symbol(name, number(2), number(2)) for name in "Sxm")
    values = {"S": as_ball(scale), "x": as_ball(x), "m": as_ball(0 * x)}

    def at_x(name, first):
        tree = density(make("law", first, s, value=name), point)
        return complex(compile_tree(tree, Scope())(values))

    normal = stats.multivariate_normal
    assert at_x("N", mean) == pytest.approx(normal(cov=scale).pdf(x).prod())
    halves = normal(cov=scale / 2)
    assert at_x("CN", mean) == pytest.approx(halves.pdf(x).prod() * halves.pdf([0, 0]) ** 2)
    assert at_x("W", number(5)) == pytest.approx(stats.wishart(5, scale).pdf(x))
    # With as many columns as rows, a complex Wishart density is a Gaussian one times a Jacobian.
    values["x"] = as_ball(x @ x)
    wishart, values["x"] = at_x("CW", number(2)), as_ball(x)
    assert wishart == pytest.approx(at_x("CN", mean) * np.pi**3)
