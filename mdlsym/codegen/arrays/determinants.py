"""Determinants as exponentials of their logarithms, so that these can cancel and cannot overflow.

Divergences between two definite matrices vanish to second order where these are equal. A centred
plan writes their parts in the two log-determinants, which cancel, and a sum that is second order.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from typing import TYPE_CHECKING

from mdlsym.codegen.arrays.steps import number, step
from mdlsym.codegen.arrays.structure import inverse_base
from mdlsym.codegen.ir.expr import ONE, Expr, add, apply, mul, node
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.tree import Node, walk

if TYPE_CHECKING:
    from mdlsym.codegen.arrays.lowering import Lowering


class Determinants:
    def __init__(self, lowering: Lowering) -> None:
        self.lowering, self.known, self.structure = lowering, lowering.known, lowering.structure
        self.scalar, self.matrix, self.products = (
            lowering.scalar,
            lowering.matrix,
            lowering.products,
        )
        self.is_centred = lowering.reductions.plan.centred

    def of(self, tree: Node) -> Expr:
        (matrix,), sign, scale = tree.args, ONE, ONE
        if (inverse := inverse_base(matrix)) is not None:
            return self._of(inverse[0]) ** -inverse[1]
        order = self.scalar(matrix.shape[0])
        if matrix.op == "div":
            return self._of(matrix.args[0]) / self.scalar(matrix.args[1]) ** order
        if matrix.op == "mul" and all(part.shape in ((), matrix.shape) for part in matrix.args):
            return mul(*(self._of(m) if m.shape else self.scalar(m) ** order for m in matrix.args))
        if self.is_centred and (mixture := self._mixture(matrix, order)):
            return mixture
        if self.is_centred and (updated := self._updated(matrix)):
            return updated
        if small := self.products.small_part(matrix):
            scale, ratio, root = small
            size = step("log_det_squares", step("singular_values", root), self.known.step(ratio))
        elif rest := self._beside_identity(matrix):
            size = step("log_det_values", step("eigenvalues", self.matrix(rest)))
        elif triangle := self.products.triangle(matrix):
            scale, size = triangle[0], step("log_det_triangle", triangle[1])
        else:
            parts = step("slogdet", self.matrix(matrix))
            size = step("second", parts)
            if not self.structure.is_semidefinite(matrix):
                sign = self.lowering.quantity(tree, step("first", parts), "sign")
                modulus = apply("abs", sign)
                self.known.assume(node("le", modulus, 1), node("le", 1, 2 * modulus))
        logarithm = self.known.of(size, "log_det")
        self.known.assume(node("lt", apply("abs", logarithm), 10**6))
        self.known.assume(*[node("le", 0, logarithm)] * bool(small))
        return sign * scale**order * apply("exp", logarithm)

    def trace(self, product: Node) -> Expr | None:
        """Write tr(S^-1 T) as n + log det T - log det S, plus what is left when T is near S."""
        factors = product.args if product.op == "mul" and len(product.args) == 2 else ()
        for inverse, top in permutations(factors, 2):
            bottom, times = inverse_base(inverse) or (top, 0)
            if times == 1 and all(map(self.structure.is_definite, (top, bottom))):
                excess = self._over_roots(top, bottom, lambda r: r**2 - 1 - 2 * apply("log", r))
                return add(self.scalar(top.shape[0]), self._log(top), -self._log(bottom), excess)
        return None

    def _mixture(self, matrix: Node, order: Expr) -> Expr | None:
        """Write det(a S + b T) about the weighted geometric mean of det S and det T."""
        terms = matrix.args if matrix.op == "add" else ()
        inputs = [part for term in terms for part in walk(term) if part.shape and not part.args]
        chains = [self.products.chain(term) for term in terms]
        is_pair = len(terms) == len(inputs) == 2 and all(map(self.structure.is_definite, inputs))
        if not is_pair or any(
            chain.links != self.products.chain(one).links or not self.known.is_positive(chain.scale)
            for chain, one in zip(chains, inputs, strict=True)
        ):
            return None
        total = add(*(chain.scale for chain in chains))
        share = chains[0].scale / total

        def term(root: Expr) -> Expr:
            return apply("log", share * root**2 + (1 - share)) - 2 * share * apply("log", root)

        mean = share * self._log(inputs[0]), (1 - share) * self._log(inputs[1])
        return total**order * apply("exp", add(*mean, self._over_roots(inputs[0], inputs[1], term)))

    def _updated(self, matrix: Node) -> Expr | None:
        """Write det(S + T) as det S det(I + S^-1 T), so that det S can cancel."""
        for base, update in permutations(matrix.args if matrix.op == "add" else (), 2):
            if len(matrix.args) == 2 and base.op == "symbol" and self.structure.is_definite(base):
                ratio = build.mul(build.power(base, -1), update)
                shifted = build.add(make("identity", base.shape[0]), ratio)
                if self.products.small_part(shifted):
                    return self._of(base) * self._of(shifted)
        return None

    def _over_roots(self, top: Node, bottom: Node, term: Callable[[Expr], Expr]) -> Expr:
        """Add a function of the square roots of the eigenvalues of bottom^-1 top."""
        upper, lower = (step("cholesky", self.matrix(side)) for side in (top, bottom))
        ratio = step("solve", step("adjoint", lower), step("adjoint", upper))
        roots, place = (
            step("stack", step("singular_values", ratio)),
            build.symbol("place of a root"),
        )
        with self.lowering.running(build.add(top, bottom), place, build.ONE, top.shape[0]) as index:
            root = self.known.of(step("entry", roots, index, number(1)), "root")
        self.known.assume(node("lt", 0, root))
        return self.known.of(
            step("sum", step("terms", self.known.step(term(root)), index)), "excess"
        )

    def _of(self, matrix: Node) -> Expr:
        return self.scalar(make("det", matrix))

    def _log(self, matrix: Node) -> Expr:
        return apply("log", self._of(matrix))

    def _beside_identity(self, matrix: Node) -> Node | None:
        """Return S, if a matrix is I + S and S is semidefinite."""
        others = [term for term in matrix.args if term.op != "identity"]
        is_shifted = matrix.op == "add" and len(others) == len(matrix.args) - 1
        rest = build.add(*others) if is_shifted else None
        return rest if rest and self.structure.is_semidefinite(rest) else None
