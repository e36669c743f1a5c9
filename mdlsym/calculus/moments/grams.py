"""Recognise the Gram matrix of a centred Gaussian matrix as a Wishart matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.formula.build import ONE, make, mul, rebuild, symbol, unused
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, operation


def as_wisharts(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """Put a Wishart variable for each Y that occurs only as Y Y^H, or only as Y^H Y.

    Its inverse and its determinant then come within reach.
    """
    for name, variable in scope.variables.items():
        if name not in free_names(node):
            continue
        for pairs, law in _grams(variable, scope):
            gram = symbol(unused(f"W_{name}", scope.variables), *law.args[1].shape)
            changed = with_runs_replaced(node, dict.fromkeys(pairs, gram))
            if name not in free_names(changed):
                properties = frozenset({"hermitian", "positive semidefinite"})
                wishart = Variable(gram, variable.field, properties, law)
                node, scope = changed, scope.declaring(wishart)
                break
    return node, scope


def _grams(variable: Variable, scope: Scope) -> Iterator[tuple[list[tuple[Node, Node]], Node]]:
    """Yield the spellings of each Gram matrix that has a Wishart law, and that law."""
    y, law = variable.symbol, variable.law
    if law is None or law.name not in GAUSSIAN or not y.shape or ONE in y.shape:
        return
    reader = Reader(scope)
    mean, covariance, *pseudo = map(reader.read, law.args)
    if mean or any(pseudo) or covariance.rows != y.shape[0]:
        return
    family, marks = ("W", ["adjoint", "transpose"]) if law.name == "N" else ("CW", ["adjoint"])
    rows, columns = y.shape
    yield (
        [(y, make(operation(mark), y)) for mark in marks],
        make("law", columns, law.args[1], value=family),
    )
    if not covariance.letters:
        scale = write(reader.identity(columns) * covariance.scalar)
        yield (
            [(make(operation(mark), y), y) for mark in marks],
            make("law", rows, scale, value=family),
        )


def with_runs_replaced(node: Node, runs: Mapping[tuple[Node, ...], Node]) -> Node:
    """Replace runs of neighbouring factors, those listed first before the others."""
    node = rebuild(node, lambda arg: with_runs_replaced(arg, runs))
    if node.op != "mul":
        return node
    factors = list(node.args)
    for run, value in runs.items():
        for k in range(len(factors)):
            if tuple(factors[k : k + len(run)]) == run:
                factors[k : k + len(run)] = [value]
    return mul(*factors)
