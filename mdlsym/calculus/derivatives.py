"""Derivatives by a scalar, a vector or a matrix, real or Wirtinger's."""

from __future__ import annotations

from fractions import Fraction

from mdlsym.calculus.differentials import Differential
from mdlsym.calculus.matrices.forms import Algebra, Form
from mdlsym.calculus.matrices.letters import Letter
from mdlsym.calculus.matrices.loops import Loops, linked, places
from mdlsym.calculus.matrices.reading import Reader
from mdlsym.calculus.normal import tidy
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, make, mul, sizes
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names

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


def _check(variable: Variable, scope: Scope, symmetric: bool) -> None:
    name = variable.symbol.name
    if variable.field == "integer":
        raise OutOfReach(f"{name} is an integer, so nothing has a derivative by it")
    tied = any(bound.op == "eq" and name in free_names(bound) for bound in scope.constraints)
    if tied or variable.properties & {"diagonal", "unitary"}:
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
    change = Differential(algebra.scope, variable.symbol, *seeds).of(node)
    return algebra.zeros(*sizes(node)) if change is None else algebra.read(change)


def _gradient(algebra: Algebra, node: Node, variable: Variable, conjugate: bool) -> Form:
    """Move the variable by a real matrix H, and read the derivative off what multiplies H."""
    rows, columns = variable.symbol.shape
    loops = Loops(algebra)
    h = loops.marker(rows, columns, "real", kind="symbol")
    variables = {**algebra.scope.variables, h.node.name: Variable(h.node)}
    algebra.scope = Scope(variables, algebra.scope.constraints)
    change = _differential(algebra, node, variable, h.node, conjugate)

    def holds(letter: Letter) -> bool:
        return h.node.name in free_names(letter.node)

    traced = [letter for atom in change.atoms if atom.kind == "loop" for letter in atom.parts]
    hidden = [atom.node for atom in change.atoms if atom.kind != "loop"]
    hidden += [letter.node for letter in change.letters + traced if letter not in (h, h.T)]
    if any(h.node.name in free_names(part) for part in hidden):
        raise OutOfReach(f"the gradient of {to_latex(node)} is outside the calculus")
    diagrams, end = loops.open(change, lambda a: a.kind == "loop" and any(map(holds, a.parts)))
    if node.shape:
        jacobian = loops.marker(rows, end.columns)
        links = {(h, end): [(1, jacobian, loops.identity(ONE))]}
        joined = (
            (result, weight)
            for diagram, weight in diagrams.items()
            for result, _ in linked(*next(places(diagram, {h}.__contains__)), links)
        )
        return loops.close(loops.gather(joined), jacobian)
    loops.values[end] = loops.values[end.T] = algebra.identity(ONE)
    gradient = loops.close(diagrams, h).T
    is_symmetric = "symmetric" in variable.properties
    return (gradient + gradient.T) * Fraction(1, 2) if is_symmetric else gradient
