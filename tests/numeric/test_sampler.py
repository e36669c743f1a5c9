"""The sampler's power: its draws lie in the domain, and span all of the domain's dimensions."""

from random import Random

import numpy as np
import pytest
from flint import ctx, fmpq
from scipy import stats

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.values import entries
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.latex import read_formula, read_scope
from mdlsym.numeric.context import Context
from mdlsym.numeric.draws import Draws
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler import POINT_BITS, Reach, Sampler

NUDGE = 2.0**-20


class Nudged(Random):
    """Gives the usual numbers, but moves one of those that become entries."""

    def __init__(self, seed, which=-1):
        super().__init__(seed)
        self.which, self.count = which, 0

    def randint(self, low, high):
        if high != 15:
            return super().randint(low, high)
        self.count += 1
        return super().randint(low, high) + NUDGE * (self.count - 1 == self.which)


def sampler_of(where, random):
    return Sampler(read_scope(where), build.ONE, Reach(), random)


def coordinates(point):
    numbers = [complex(z) for value in point.values() for z in entries(value)]
    return np.array(numbers).view(float)


def dimension_near_a_draw(where, seed):
    """Return the rank of the map from random numbers to the point."""
    sampler = sampler_of(where, random := Nudged(seed))
    if (point := sampler.draw(1)) is None:
        return 0
    slopes = []
    for which in range(random.count):
        sampler.random = Nudged(seed, which)
        if (moved := sampler.draw(1)) is not None:
            slopes.append((coordinates(moved) - coordinates(point)) / NUDGE)
    smooth = [slope for slope in slopes if np.abs(slope).max() < 100]
    return np.linalg.matrix_rank(smooth, tol=1e-4)


DOMAINS = [
    (["A in C^{2 x 3}"], 12),
    (["A in R^{3 x 3} symmetric"], 6),
    (["A in C^{3 x 3} symmetric"], 12),
    (["A in C^{3 x 3} hermitian"], 9),
    (["A in C^{3 x 3} hermitian positive definite"], 9),
    (["A in R^{3 x 3} positive semidefinite"], 6),
    (["A in R^{3 x 3} invertible"], 9),
    (["A in C^{3 x 3} diagonal"], 6),
    (["A in R^{3 x 3} diagonal positive definite"], 3),
    (["A in R^{5 x 5} orthogonal"], 10),
    (["A in C^{3 x 3} unitary"], 9),
    (["A in C^{3 x 3} unitary diagonal"], 3),
    (["A in C^{3 x 3} unitary symmetric"], 6),
    (["A in C^{3 x 3} unitary hermitian"], 4),
    (["A in R^{4 x 4}", "A^T = -A"], 6),
    (["A in R^{3 x 3} idempotent"], 4),
    (["A in R^{3 x 3} symmetric idempotent"], 2),
    (["A in C^{3 x 3} hermitian idempotent"], 4),
    (["A in R^{4 x 4} symmetric idempotent", "rank(A) = 2"], 4),
    (["A in R^{4 x 2}", "A^T A = I"], 5),
    (["A in R^{3 x 4}", "rank(A) = 2"], 10),
    (["A in C^{3 x 3} positive semidefinite", "rank(A) = 1"], 5),
    (["A in R^{3 x 3} positive definite", "tr(A) = 1"], 5),
    (["A in R^{2 x 2}", r"\det A = 1"], 3),
    (["A, B in R^{2 x 2}", "A B = B A"], 6),
    (["A, B in R^{2 x 2} positive definite", r"A \succeq B"], 6),
    (["x in C^3", r"\|x\| = 1"], 5),
    (["a, b in C^2", "a^H b = 0"], 6),
    (["a, b in R^3", "a^T b = 0", r"\|a\| = 1", r"\|b\| = 1"], 3),
    (["x in R^2", r"x_1 \exp(x_1) = x_2^2"], 1),
]


@pytest.mark.parametrize(("where", "dimension"), DOMAINS, ids=[" ; ".join(w) for w, _ in DOMAINS])
def test_draws_span_the_dimension_of_the_domain(where, dimension):
    found = []
    while len(found) < 4 and dimension not in found:
        found.append(dimension_near_a_draw(where, len(found)))
    assert max(found) == dimension


@pytest.mark.parametrize(
    ("where", "zero"),
    [
        (["U in C^{n x n} symmetric unitary"], r"\|U^H U - I\|_F^2 + \|U - U^T\|_F^2"),
        (["P in C^{n x n} hermitian idempotent"], r"\|P^H P - P\|_F^2"),
        (["z in C", "|z| = 1"], "z z^* - 1"),
        (["x, y in R", "x^2 + y^2 = 1"], "(x + y)^2 - 1 - 2 x y"),
        (["w, z > 0", "w e^w = z"], r"\ln z - \ln w - w"),
    ],
)
@pytest.mark.parametrize("level", [0, 1, 2])
def test_each_point_narrowly_encloses_one_of_the_domain(where, zero, level):
    sampler = sampler_of(where, Random(1))
    value = compile_tree(read_formula(zero, sampler.scope).tree, sampler.scope)
    points = list(filter(None, (sampler.draw(level) for _ in range(8))))
    assert len(points) >= 4
    with ctx.workprec(POINT_BITS):
        for (z,) in (entries(value(point)) for point in points):
            assert z.contains(0)
            assert z.rad() < 1e-200


PARAMETERS = {"U": (1, 3), "CGGD": (2, "1/2"), "Bernoulli": ("1/3",), "Binomial": (5, "1/3")}


@pytest.mark.parametrize("name", LAWS)
def test_the_members_of_a_family_of_any_law_are_uncorrelated(name, false_alarm):
    record, count = LAWS[name], 4000
    numbers = PARAMETERS.get(name, (5,) * record.arities[0])
    law = build.make("law", *map(build.number, numbers), value=name)
    x = build.symbol("x", build.number(3))
    scope = Scope({"x": Variable(x, record.values, law=law, indices=(build.symbol("k"),))})
    values = Draws(scope, Context({}), 0, count).of(x)[:, :, 0]
    is_complex = record.values == "complex" and record.shape != "square"
    parts = np.hstack([values.real, values.imag]) if is_complex else values.real
    correlation = np.corrcoef(parts.T)
    assert (
        np.abs(correlation - np.eye(len(correlation))).max()
        < stats.norm.isf(false_alarm / 30) / count**0.5
    )


def test_a_hierarchy_is_drawn_from_its_parameters_down(false_alarm):
    scope = read_scope(["s ~ Gamma(3, 1)", "y_k ~ N(k, s)", "k = 1, ..., K"])
    reading = read_formula(r"\sum_{k=1}^K (y_k - k)^2 / s", scope)
    values = Draws(reading.scope, Context({"K": fmpq(4)}), 0, 4000).of(reading.tree).ravel()
    assert stats.kstest(values.real, stats.chi2(4).cdf).pvalue > false_alarm
