"""Derivatives by a scalar, a vector or a matrix, real or Wirtinger's."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from mdlsym.algebra.matrices.contractions import through_entries
from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.probes import Probe
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.normal import tidy
from mdlsym.calculus.derivatives.differentials import Differential
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, make, mul, sizes
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, contains, free_names

_FLIPS = {"transpose": (True, False), "conj": (False, True), "adjoint": (True, True)}


def differentiate(
    node: Node, variable: Node, scope: Scope, conjugate: bool = False, *, symmetric: bool = False
) -> Node:
    """Differentiate a tree that holds no expectation or derivative.

    A gradient has the shape of its variable, and a Jacobian has a row for each entry of ``node``.
    The derivative by a complex variable is Wirtinger's.

    Parameters
    ----------
    variable
        A symbol, its transpose or conjugate, or one of its entries.
    conjugate
        Differentiate by the conjugate of the variable.
    symmetric
        Accept a symmetric or Hermitian variable X, for which books disagree, and return the G of
        the same kind with df = tr(G^T dX).

    Raises
    ------
    OutOfReach
        If no rule applies, or one would exchange limits without a reason to trust that.
    """
    if variable.op in _FLIPS:
        transposed, conjugated = _FLIPS[variable.op]
        inner = variable.args[0]
        result = differentiate(node, inner, scope, conjugate != conjugated, symmetric=symmetric)
        return tidy(Reader(scope).read(result).T) if transposed and not node.shape else result
    whole = variable.args[0] if variable.op == "entry" else variable
    if whole.op != "symbol":
        raise OutOfReach(f"the derivative by {to_latex(variable)} is outside the calculus")
    declared = scope.variables.get(whole.name, Variable(whole))
    _check(declared, scope, symmetric and whole is variable)
    algebra = Reader(scope)
    if variable.op == "entry":
        picks = zip(sizes(whole), variable.args[1:], strict=True)
        row, column = (make("column", make("identity", size), index) for size, index in picks)
        seed = mul(row, make("transpose", column))
    elif not variable.shape:
        seed = ONE
    else:
        return tidy(_gradient(algebra, node, declared, conjugate))
    return tidy(_differential(algebra, node, declared, seed, conjugate))


def is_structured(variable: Variable) -> bool:
    return bool(variable.properties & {"symmetric", "hermitian"})


def is_tied(name: str, scope: Scope) -> bool:
    """Tell whether a declared equation binds a variable. Full rank survives any small change."""

    def is_full_rank(left: Node, right: Node) -> bool:
        sides = sizes(left.args[0]) if left.op == "rank" else ()
        return bool(sides) and (right in sides or right == make("min", *sides))

    equations = (bound for bound in scope.constraints if bound.op == "eq")
    return any(name in free_names(eq) and not is_full_rank(*eq.args) for eq in equations)


def _check(variable: Variable, scope: Scope, symmetric: bool) -> None:
    name = variable.symbol.name
    if variable.field == "integer":
        raise OutOfReach(f"{name} is an integer, so nothing has a derivative by it")
    if is_tied(name, scope) or variable.properties & {"diagonal", "unitary"}:
        raise OutOfReach(f"{name} cannot vary freely, so the derivative by it is ambiguous")
    if is_structured(variable) and not symmetric:
        raise OutOfReach(
            f"conventions differ on the derivative by the symmetric or Hermitian matrix {name}; "
            "declare it only as invertible to let its entries vary freely"
        )


def _differential(
    algebra: Algebra, node: Node, variable: Variable, seed: Node, conjugate: bool
) -> Form:
    """Return the change of a tree when the variable, or its conjugate, moves by ``seed``."""
    seeds: tuple[Node | None, Node | None] = (None, seed) if conjugate else (seed, None)
    if variable.field != "complex":
        seeds = (seed, seed)
    elif "hermitian" in variable.properties:
        mirror = make("transpose", seed)
        seeds = (mirror, seed) if conjugate else (seed, mirror)

    def gradient(term: Node, scope: Scope) -> Node:
        return differentiate(term, variable.symbol, scope, symmetric=True)

    by_terms = variable.field == "real" and seed.shape and not contains(seed, "identity")
    change = Differential(
        algebra.scope, variable.symbol, *seeds, gradient if by_terms else None
    ).of(node)
    return algebra.zeros(*sizes(node)) if change is None else algebra.read(change)


def _gradient(algebra: Algebra, node: Node, variable: Variable, conjugate: bool) -> Form:
    """Move the variable by a product of test vectors, and read off what stands between them."""
    rows, columns = variable.symbol.shape
    if node.shape:
        probe = Probe(algebra, node.shape[0], rows)
        seed, weight = probe.right, probe.left.T
    else:
        probe = Probe(algebra, rows, columns)
        seed, weight = probe.left @ probe.right.T, algebra.identity(ONE)
    tests = {test.parts[0].name: Variable(test.parts[0]) for test in probe.tests}
    algebra.scope = replace(algebra.scope, variables={**algebra.scope.variables, **tests})
    change = weight @ _differential(algebra, node, variable, write(seed), conjugate)
    gradient = probe.matrix(
        through_entries(algebra, change.scalar, set(tests), probe.tests, lambda form: form)
    )
    is_symmetric = "symmetric" in variable.properties
    return (gradient + gradient.T) * Fraction(1, 2) if is_symmetric else gradient
