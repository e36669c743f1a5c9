from itertools import product

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsym.calculus.eigen import perturbation
from mdlsym.calculus.eigen.perturbation import (
    cluster_series,
    eigenvalue_series,
    eigenvalue_term,
    eigenvector_series,
    eigenvector_term,
)
from mdlsym.errors import InputError

p = sp.Symbol("p")


@st.composite
def problems(draw, largest=4):
    """A first eigenvalue that stands apart, others that may repeat, and any complex matrix."""
    others = draw(st.lists(st.integers(1, 3), min_size=1, max_size=largest - 1))
    size = len(others) + 1
    parts = draw(st.lists(st.integers(-3, 3), min_size=size**2, max_size=size**2))
    return [draw(st.sampled_from([-1, 4, 6])), *others], sp.Matrix(size, size, parts)


def total(coefficients):
    return sum((c * p**k for k, c in enumerate(coefficients[1:], 1)), coefficients[0])


def starts_at(expr, order):
    return all(sp.expand(expr).coeff(p, k) == 0 for k in range(order))


@given(problems(), st.integers(0, 7))
def test_the_series_solve_the_eigenvalue_equation(problem, order):
    spectrum, delta = problem
    value = total(eigenvalue_series(spectrum, delta, order=order))
    vector = total(eigenvector_series(spectrum, delta, order=order))
    residual = (sp.diag(*spectrum) + p * delta) * vector - value * vector
    assert vector[0] == 1
    assert all(starts_at(entry, order + 1) for entry in residual)


def test_a_symbolic_two_by_two_matches_its_exact_root():
    a, gap, b = sp.symbols("a gap b", positive=True)
    exact = a + gap / 2 + sp.sqrt(gap**2 / 4 + p**2 * b**2)
    series = eigenvalue_series([a, a + gap], [[0, b], [b, 0]], 1, order=8)
    assert sp.expand(total(series) - exact.series(p, 0, 9).removeO()) == 0


def test_a_complex_hermitian_matrix_matches_numpy():
    delta = np.array([[1, 2 + 1j, -1j], [2 - 1j, 0, 3], [1j, 3, -2]])
    series = eigenvalue_series([1, 5, 1], delta, 1, order=9)
    exact = np.linalg.eigvalsh(np.diag([1, 5, 1]) + 0.02 * delta)[-1]
    assert complex(total(series).subs(p, 0.02)) == pytest.approx(exact, abs=1e-13)


@pytest.mark.parametrize("order", range(6))
def test_a_repeated_eigenvalue_splits_into_those_of_its_cluster(order):
    delta = sp.Matrix([[1, 2, 0, 1], [2, -1, 3, 2], [0, 3, 2, -2], [1, 2, -2, 0]])
    spectrum = [3, 1, 7, 1]
    cluster = total(cluster_series(spectrum, delta, 1, order=order))
    whole = (sp.diag(*spectrum) + p * delta).charpoly().all_coeffs()
    # The characteristic polynomial has a double root, so an error of p^(k+1) shows as p^(k+2).
    value = sp.zeros(2)
    for coefficient in whole:
        value = (value * cluster + coefficient * sp.eye(2)).expand()
    assert all(starts_at(entry, order + 2) for entry in value)
    assert not all(starts_at(entry, order + 3) for entry in value)


def written_out(expr, spectrum, delta, **places):
    """Evaluate nested sums in symbolic dimension by plain loops."""

    def value(e, at):
        if isinstance(e, sp.Sum):
            piece, _ = e.function.args
            choices = product(sp.Range(1, len(spectrum) + 1), repeat=len(e.variables))
            points = (at | dict(zip(e.variables, k, strict=True)) for k in choices)
            return sum(value(piece.expr, q) for q in points if piece.cond.xreplace(q))
        if isinstance(e, sp.matrices.expressions.matexpr.MatrixElement):
            source = delta if e.parent == perturbation.DELTA else sp.Matrix(spectrum)
            return source[e.i.xreplace(at), e.j.xreplace(at)]
        return e.func(*(value(arg, at) for arg in e.args)) if e.args else e

    return value(
        expr, {s: sp.Integer(places[s.name]) for s in expr.free_symbols if s.name in places}
    )


@settings(max_examples=8)
@given(problems(3), st.integers(3, 5))
def test_symbolic_dimension_agrees_with_dense_matrices(problem, order):
    spectrum, delta = problem
    value = written_out(eigenvalue_term(order).expr, spectrum, delta, i=1)
    entry = written_out(eigenvector_term(order).expr, spectrum, delta, i=1, j=2)
    assert value == eigenvalue_series(spectrum, delta, order=order)[-1]
    assert entry == eigenvector_series(spectrum, delta, order=order)[-1][1]


@pytest.mark.parametrize(
    ("arguments", "order", "cause"),
    [
        (([1, 1], sp.eye(2)), 2, "repeated"),
        (([1, 1.0], sp.eye(2)), 2, "repeated"),
        (([(p + 1) ** 2, p**2 + 2 * p + 1], sp.eye(2)), 2, "repeated"),
        (([1, 2], sp.eye(3)), 2, "2 x 2"),
        (([1, 2], sp.eye(2), 2), 2, "not a place"),
        ((["a", 2], sp.eye(2)), 2, "numbers or SymPy"),
        (([float("nan"), 2], sp.eye(2)), 2, "finite"),
        (([1, 2], 3), 2, "sequence"),
        (([1, 2], sp.eye(2)), -1, "whole number"),
        (([1, 2], sp.eye(2)), 1000, "limit"),
    ],
)
def test_bad_input_names_its_cause(arguments, order, cause):
    with pytest.raises(InputError, match=cause):
        eigenvalue_series(*arguments, order=order)
