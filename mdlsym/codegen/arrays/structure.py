"""What the declarations imply about a matrix expression. False means only "not shown"."""

from collections.abc import Sequence

from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, walk

_ALWAYS_REAL = ("norm", "abs", "re", "im", "arg", "rank", "eigenvalue", "singular")


def inverse_base(tree: Node) -> tuple[Node, int] | None:
    """Read a matrix as the n-th power of an inverse."""
    if tree.op == "pow" and tree.shape and tree.args[1].op == "number":
        degree = tree.args[1].fraction
        if -8 <= degree < 0 and degree.denominator == 1:
            return tree.args[0], -int(degree)
    return None


class Structure:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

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
        if tree.op in _ALWAYS_REAL or not self.has_complex(tree):
            return True
        if tree.shape or not tree.args:
            return False
        if tree.op == "trace" and tree.args[0].op == "mul":
            links = self.chain(tree.args[0].args)
            if len(links) == 2 and all(map(self.is_hermitian, links)):
                return all(map(self.is_real, self.scalar_factors(tree.args[0].args)))
        if tree.op == "det" and tree.args[0].op == "mul":
            parts = self.chain(tree.args[0].args) + self.scalar_factors(tree.args[0].args)
            if all(map(self.is_hermitian, parts)):
                return True
        if tree.op in ("trace", "det"):
            return self.is_hermitian(tree.args[0])
        if tree.op == "mul" and self.chain(tree.args):
            return self._has(tree, "hermitian")
        return all(map(self.is_real, tree.args))

    def is_hermitian(self, tree: Node) -> bool:
        return self._has(tree, "hermitian")

    def is_semidefinite(self, tree: Node) -> bool:
        """For a scalar this means that it is not negative."""
        return self._has(tree, "positive semidefinite")

    def is_definite(self, tree: Node) -> bool:
        if tree.op == "add":
            return self.is_semidefinite(tree) and any(map(self.is_definite, tree.args))
        return not tree.args[tree.op == "identity" :] and self._has(tree, "positive definite")

    def _has(self, tree: Node, quality: str) -> bool:
        signed = quality != "hermitian"
        if not tree.shape and not signed and not (tree.op == "mul" and self.chain(tree.args)):
            return self.is_real(tree)
        match tree.op:
            case "identity" | "norm" | "abs" | "singular" | "rank":
                return True
            case "number" | "constant":
                return tree.fraction >= 0 if tree.op == "number" else tree != build.IMAGINARY
            case "symbol" if tree.shape:
                return quality in self.scope.variables[tree.name].properties
            case "symbol":
                return any(self._bounds_below(bound, tree) for bound in self.scope.constraints)
            case "add" | "div":
                return all(self._has(arg, quality) for arg in tree.args)
            case "transpose" | "adjoint" | "conj" | "pinv" | "trace" | "det" | "sum" | "eigenvalue":
                return self._has(tree.args[0], quality)
            case "pow" if tree.args[1] == build.TWO and self.is_hermitian(tree.args[0]):
                return True
            case "pow" if inverse_base(tree):
                return self._has(tree.args[0], quality)
            case "pow" | "sqrt":
                return self.is_semidefinite(tree.args[0]) and all(map(self.is_real, tree.args[1:]))
            case "mul":
                links = self.chain(tree.args)
                half = len(links) // 2
                centre = links[half : len(links) - half] + self.scalar_factors(tree.args)
                mirrored = all(map(self.are_adjoint, links[:half], reversed(links)))
                return mirrored and all(self._has(part, quality) for part in centre)
        return False

    @staticmethod
    def _bounds_below(bound: Node, symbol: Node) -> bool:
        if bound.op not in ("lt", "le", "gt", "ge"):
            return False
        low, high = bound.args if bound.op in ("lt", "le") else bound.args[::-1]
        return high == symbol and low.op == "number" and low.fraction >= 0

    def are_adjoint(self, left: Node, right: Node) -> bool:
        ops = ("adjoint",) if self.has_complex(left) else ("adjoint", "transpose")
        if any(a.op in ops and a.args[0] == b for a, b in ((left, right), (right, left))):
            return True
        return left == right and self.is_hermitian(left)
