"""Run generated matrix code on random inputs, and compare it with ball arithmetic."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from random import Random
from typing import Any

import numpy as np
from flint import acb, acb_mat, ctx, fmpq

from mdlsym.codegen.ir.expr import variable
from mdlsym.codegen.kernel import Sample
from mdlsym.codegen.measure.reference import TARGET
from mdlsym.formula.build import ONE
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.values import Undefined, Unknown, entries, magnitude, radius

LARGEST_SIZE = 6
_WANTED, _TRIES, _MOST_ENTRIES = 16, 400, 2500
_ALLOWED = 100 * TARGET


def matrix_samples(
    tree: Node, scope: Scope, function: Callable[..., Any], parameters: Sequence[str]
) -> list[Sample]:
    """Measure the error, relative to the largest entry, at the inputs that meet the scope."""
    random, samples = Random(0).random, []
    for _ in range(_TRIES):
        with suppress(Unknown, Undefined), ctx.workprec(200):
            given, exact = _draw(scope, random)
            bounds = (bound for bound in scope.constraints if free_names(bound) <= exact.keys())
            if not all(compile_tree(bound, scope)(exact) for bound in bounds):
                continue
            true = compile_tree(tree, scope)(exact)
            if not radius(true) < 1e-20 * magnitude(true) < 1e280:
                continue
            result = np.asarray(function(*(given[name] for name in parameters)))
            value = np.reshape([complex(entry) for entry in entries(true)], result.shape)
            error = np.abs(result - value).max() / np.abs(value).max()
            arguments = {variable(name): np.asarray(given[name]).tolist() for name in parameters}
            plain = (value if np.iscomplexobj(result) else value.real).tolist()
            samples.append(Sample(arguments, plain, float(np.nan_to_num(error, nan=inf)), _ALLOWED))
        if len(samples) == _WANTED:
            break
    return samples


def _draw(scope: Scope, random: Callable[[], float]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Draw each variable, as an argument and as an exact value."""
    given: dict[str, Any] = {}
    exact: dict[str, Any] = {}
    for name, declared in sorted(
        scope.variables.items(), key=lambda item: bool(item[1].symbol.shape)
    ):
        if declared.symbol.shape:
            sizes = [int(compile_tree(size, scope)(exact)) for size in declared.symbol.shape]
            if not 0 < min(sizes) * max(sizes) <= _MOST_ENTRIES or min(sizes) < 1:
                raise Unknown("a matrix is empty or large")
            matrix = _matrix(declared, *sizes, random=random)
            given[name] = matrix[:, 0] if declared.symbol.shape[1] == ONE else matrix
            exact[name] = acb_mat(matrix.tolist())
        elif declared.field == "integer":
            given[name] = 1 + int(random() * LARGEST_SIZE * (1 if random() < 0.8 else 2))
            exact[name] = fmpq(given[name])
        else:
            given[name] = _number(declared, random) * (1, 0.25, 4)[int(3 * random())]
            is_complex = declared.field == "complex"
            exact[name] = acb(given[name]) if is_complex else fmpq(*given[name].as_integer_ratio())
    return given, exact


def _number(declared: Variable, random: Callable[[], float]) -> Any:
    """Draw a number with few bits, so that sums of products are exact on any machine."""
    real, imaginary = ((int(random() * 64) - 31.5) / 16 for _ in range(2))
    if declared.field == "integer":
        return float(round(real))
    return complex(real, imaginary) if declared.field == "complex" else real


def _matrix(declared: Variable, rows: int, columns: int, *, random: Callable[[], float]) -> Any:
    matrix = np.array([[_number(declared, random) for _ in range(columns)] for _ in range(rows)])
    has = declared.properties
    if "diagonal" in has:
        matrix = np.diag(np.diag(matrix))
    if "unitary" in has:
        signs = np.diag(
            [1.0 if "positive definite" in has or random() < 0.5 else -1.0 for _ in matrix]
        )
        return signs if has & {"diagonal", "hermitian", "symmetric"} else np.roll(signs, 1, axis=0)
    if "positive semidefinite" in has:
        return matrix @ matrix.conj().T + np.eye(rows)
    if "hermitian" in has or "symmetric" in has:
        matrix = matrix + (matrix.conj().T if "hermitian" in has else matrix.T)
    return matrix + 4 * np.eye(rows, columns)
