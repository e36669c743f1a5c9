"""Recognise polynomials in some variables, and take a quadratic one apart."""

from collections.abc import Collection
from dataclasses import dataclass

from mdlsym.algebra.matrices.reading import is_euclidean
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.working import NoPolynomial
from mdlsym.formula.build import ONE, TWO, div, make, sizes, sub, substitute, zero_like
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names

LINEAR = ("transpose", "adjoint", "conj", "re", "im", "trace", "vec", "diag", "entry", "column")
"""Operations that are linear over the reals in their first operand."""


def is_length(node: Node) -> bool:
    return node.op == "abs" or (node.op == "norm" and is_euclidean(node))


def squared(x: Node) -> Node:
    """Return the squared modulus or Euclidean norm, as a product."""
    square = make("mul", make("adjoint", x), x) if x.shape else make("mul", x, make("conj", x))
    return make("trace", square) if square.shape else square


def degree(node: Node, names: Collection[str]) -> int | None:
    """Bound the degree in some variables and their conjugates. None is for no polynomial."""
    if free_names(node).isdisjoint(names):
        return 0
    if node.op == "symbol":
        return 1
    first, *others = node.args
    if node.op in ("add", "block", "mul", "kron", "hadamard"):
        found = [k for arg in node.args if (k := degree(arg, names)) is not None]
        join = max if node.op in ("add", "block") else sum
        return join(found) if len(found) == len(node.args) else None
    if any(not free_names(other).isdisjoint(names) for other in others):
        return None
    if node.op in (*LINEAR, "div", "sum", "array"):
        return degree(first, names)
    count = others[0].fraction if node.op == "pow" and others[0].op == "number" else -1
    if count < 0 or count % (2 if is_length(first) else 1):
        return None
    inner = degree(first.args[0] if is_length(first) else first, names)
    return inner and inner * int(count)


@dataclass(frozen=True)
class Quadratic:
    """The function x^H A x + x^H b + d^H x + c of a column or a scalar x.

    For a real x, A is symmetric and d is the conjugate of b.
    """

    curvature: Node
    slope: Node
    dual: Node
    constant: Node

    def is_real(self, scope: Scope) -> bool:
        """Tell whether the function is real, but perhaps for its constant."""
        gaps = sub(self.curvature, make("adjoint", self.curvature)), sub(self.slope, self.dual)
        return all(vanishes(gap, scope) for gap in gaps)


def quadratic(f: Node, x: Node, scope: Scope) -> Quadratic:
    """Take a scalar function apart, or raise OutOfReach."""
    field = scope.variables[x.name].field
    scope = scope.declaring(Variable(x, field))
    refusal = NoPolynomial(f"{to_latex(f)} is not a quadratic function of {to_latex(x)}")
    if f.shape or sizes(x)[1] != ONE or degree(f := collect(f, scope), {x.name}) not in (0, 1, 2):
        raise refusal
    mirror = make("conj", f)
    slope, dual = (differentiate(g, x, scope, field == "complex") for g in (f, mirror))
    if field != "complex":
        slope, dual = div(slope, TWO), div(dual, TWO)
    elif not all(vanishes(differentiate(g, x, scope, True), scope) for g in (slope, dual)):
        raise refusal
    at_zero = (collect(substitute(g, {x: zero_like(x)}), scope) for g in (slope, dual, f))
    return Quadratic(differentiate(slope, x, scope), *at_zero)
