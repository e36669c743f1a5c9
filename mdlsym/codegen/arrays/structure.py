"""The questions that the choice of a factorisation asks. False means only "not shown"."""

from collections.abc import Sequence

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.scalars.ratios import Sign
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, walk


def inverse_base(tree: Node) -> tuple[Node, int] | None:
    """Read a matrix as the n-th power of an inverse."""
    if tree.op == "pow" and tree.shape and tree.args[1].op == "number":
        degree = tree.args[1].fraction
        if -8 <= degree < 0 and degree.denominator == 1:
            return tree.args[0], -int(degree)
    return None


class Structure:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.facts = scope, Facts(scope)

    def chain(self, factors: Sequence[Node]) -> list[Node]:
        """List the matrices of a product, with inner products of matrices opened."""
        return [
            link
            for factor in factors
            if factor.shape
            for link in (self.chain(factor.args) if factor.op == "mul" else [factor])
        ]

    def scalar_factors(self, factors: Sequence[Node]) -> list[Node]:
        inner = (f.args for f in factors if f.shape and f.op == "mul")
        own = [factor for factor in factors if not factor.shape]
        return own + [factor for args in inner for factor in self.scalar_factors(args)]

    def has_complex(self, tree: Node) -> bool:
        declared = self.scope.variables
        return any(
            part == build.IMAGINARY
            or (
                part.op == "symbol"
                and part.name in declared
                and declared[part.name].field == "complex"
            )
            for part in walk(tree)
        )

    def is_real(self, tree: Node) -> bool:
        """Code for real inputs stays real: where a root or logarithm is not, it gives NaN."""
        return not self.has_complex(tree) or bool(self.facts.is_real(tree))

    def is_hermitian(self, tree: Node) -> bool:
        return bool(self.facts.is_hermitian(tree)) if tree.shape else self.is_real(tree)

    def is_semidefinite(self, tree: Node) -> bool:
        """For a scalar this means that it is not negative. Nothing in it may cancel."""
        return bool(self.facts.evident_sign(tree))

    def is_definite(self, tree: Node) -> bool:
        """Tell whether an input or the identity, and so no rounded product, makes it definite."""
        if tree.op == "add":
            return self.is_semidefinite(tree) and any(map(self.is_definite, tree.args))
        return tree.op in ("symbol", "identity") and self.facts.evident_sign(tree) == Sign.POSITIVE

    def are_adjoint(self, left: Node, right: Node) -> bool:
        mirrored = build.make("adjoint", right)
        return left.shape == mirrored.shape and self.facts.shows(build.make("eq", left, mirrored))
