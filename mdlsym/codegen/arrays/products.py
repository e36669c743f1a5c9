"""Products of matrices, through QR and Cholesky factors.

Forming a Gram matrix squares its condition number. So a product is a chain of links, in which the
inverse of a Gram matrix is a pair of triangular solves, and what these cancel is left out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import permutations

from mdlsym.codegen.arrays.quantities import Quantities
from mdlsym.codegen.arrays.steps import Step, step
from mdlsym.codegen.arrays.structure import Structure, inverse_base
from mdlsym.codegen.ir.expr import HALF, ONE, ZERO, Expr, apply, mul
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.tree import Node, contains, is_inner_product, walk


@dataclass(frozen=True)
class Link:
    matrix: Step
    adjoint: bool = False
    inverted: bool = False


Links = tuple[Link, ...]


@dataclass(frozen=True)
class Chain:
    """A scalar times a product of links, which has ``columns`` columns."""

    scale: Expr
    links: Links
    columns: Node


def flipped(links: Links) -> Links:
    """Return the adjoint of a product."""
    return tuple(replace(link, adjoint=not link.adjoint) for link in reversed(links))


def _half(links: Links) -> Links | None:
    """Return F, if a product is F^H F."""
    right = links[len(links) // 2 :]
    return right if links == flipped(right) + right else None


def _unnested(tree: Node) -> Node:
    """Join a multiple of one such product into a single product."""
    forms = [arg for arg in tree.args if is_inner_product(arg)]
    if tree.op != "mul" or len(forms) != 1:
        return tree
    return replace(tree, args=(*(arg for arg in tree.args if arg not in forms), *forms[0].args))


def _factors(tree: Node) -> list[Node]:
    """List the factors of a product or quotient of arrays, with each divisor as a power."""
    if not tree.shape or tree.op not in ("mul", "div"):
        return [tree]
    if tree.op == "div":
        return [*_factors(tree.args[0]), make("pow", tree.args[1], build.MINUS_ONE)]
    return [factor for arg in tree.args for factor in _factors(arg)]


def _is_length(tree: Node) -> bool:
    return tree.op == "norm" and tree.name == "2" and tree.args[0].shape[1] == build.ONE


class Products:
    """Turns products into steps, given the functions that do so for other trees."""

    def __init__(
        self,
        known: Quantities,
        structure: Structure,
        scalar: Callable[[Node], Expr],
        matrix: Callable[[Node], Step],
    ) -> None:
        self.known, self.structure, self.scalar, self.matrix = known, structure, scalar, matrix
        self.read: dict[Node, Chain] = {}
        self._blocks: dict[Step, list[tuple[Chain, Step]]] = {}
        """For each R of a QR factorisation, the blocks of rows with their parts of Q."""

    def chain(self, tree: Node) -> Chain:
        """Read a product, or a scalar that is a product of matrices."""
        if tree not in self.read:
            self.read[tree] = self._chain(tree)
        return self.read[tree]

    def _chain(self, tree: Node) -> Chain:
        op, args = tree.op, tree.args
        columns = build.sizes(tree)[1]
        if not any(part.shape for part in walk(tree)):
            return Chain(self.scalar(tree), (), build.ONE)
        if op in ("mul", "div") and tree.shape and (divided := self._divided_outer(tree)):
            return divided
        if op == "pow" and args[1] == build.number(2) and _is_length(args[0]):
            return self.chain(make("mul", make("adjoint", *args[0].args), *args[0].args))
        if op == "mul":
            parts = [self.chain(factor) for factor in args if factor.shape]
            numbers = (self.scalar(factor) for factor in args if not factor.shape)
            scale = mul(*numbers, *(part.scale for part in parts))
            return self._cancelled(Chain(scale, sum((part.links for part in parts), ()), columns))
        if op == "div":
            top = self.chain(args[0])
            return replace(top, scale=top.scale / self.scalar(args[1]))
        if op == "adjoint" or (op == "transpose" and self.structure.is_real(args[0])):
            inner = self.chain(args[0])
            return Chain(apply("conj", inner.scale), flipped(inner.links), columns)
        if op == "identity":
            return Chain(ONE, (), columns)
        if inverse := inverse_base(tree):
            one = self._inverse(inverse[0])
            return Chain(one.scale ** inverse[1], one.links * inverse[1], columns)
        if op == "add" and len(args) == 2 and (residual := self.residual(*args)):
            return replace(residual, columns=columns)
        if op in ("symbol", "diag") and self.structure.is_definite(tree):
            root = (Link(step("cholesky", self.matrix(tree))),)
            return Chain(ONE, flipped(root) + root, columns)
        return Chain(ONE, (Link(self._plain(tree)),), columns)

    def _divided_outer(self, tree: Node) -> Chain | None:
        """Read u v^H / g as u g^-1 v^H, where g is a sum of squares, and so a 1 x 1 Gram matrix."""
        factors = _factors(tree)
        arrays = [factor for factor in factors if factor.shape]
        joints = [k for k in range(1, len(arrays)) if arrays[k].shape[0] == build.ONE]
        for place, factor in enumerate(factors) if joints else ():
            is_divisor = factor.op == "pow" and factor.args[1] == build.MINUS_ONE
            if not is_divisor or factor.shape or not any(part.shape for part in walk(factor)):
                continue
            if self.roots(factor.args[0]):
                parts = [self.chain(array) for array in arrays]
                parts.insert(joints[0], self._inverse(factor.args[0]))
                others = (x for k, x in enumerate(factors) if k != place and not x.shape)
                scale = mul(*map(self.scalar, others), *(part.scale for part in parts))
                links = sum((part.links for part in parts), ())
                return self._cancelled(Chain(scale, links, tree.shape[1]))
        return None

    def _plain(self, tree: Node) -> Step:
        if tree.op != "add":
            return self.matrix(tree)
        return reduce(lambda a, b: step("plus", a, b), map(self.matrix, tree.args))

    def roots(self, tree: Node) -> list[Chain] | None:
        """Write a matrix as the sum of scale F^H F, over chains F with scales of at least 0."""
        whole = self.chain(tree) if tree.op == "add" else None
        is_one = whole is None or _half(whole.links) is not None
        found = []
        for term in (tree,) if is_one else tree.args:
            chain = self.chain(term)
            half = _half(chain.links)
            if half is None or not self.known.is_nonnegative(chain.scale):
                return None
            found.append(replace(chain, links=half))
        return found

    def triangle(self, tree: Node) -> tuple[Expr, Step] | None:
        """Write a matrix as a scalar times R^H R, with R upper triangular."""
        if contains(tree, "re", "hadamard") and (root := self._entrywise_root(tree)):
            return root[0], step("second", step("qr", root[1]))
        blocks = self.roots(tree) or []
        links = [link for block in blocks for link in block.links]
        if len(links) == len(blocks) == 1 and links[0] == Link(links[0].matrix):
            if links[0].matrix.op == "cholesky":
                return blocks[0].scale, links[0].matrix
        elif all(link.matrix.op == "cholesky" for link in links):
            is_definite = self.structure.is_definite(tree) or self._is_regularised(tree)
            return (ONE, step("cholesky", self.matrix(tree))) if is_definite else None
        scale = ONE
        if len(blocks) == 1:
            scale, blocks = blocks[0].scale, [replace(blocks[0], scale=ONE)]
        rows = [self.value(replace(block, scale=block.scale**HALF)) for block in blocks]
        factors = step("qr", self.stacked(rows))
        q, r = step("first", factors), step("second", factors)
        parts = [step("rows", q, rows[k], *rows[:k]) for k in range(len(rows))] if rows[1:] else [q]
        self._blocks[r] = list(zip(blocks, parts, strict=True))
        return scale, r

    def _entrywise_root(self, tree: Node, *, is_inner: bool = False) -> tuple[Expr, Step] | None:
        """Write real parts and Hadamard products of Gram matrices as a scalar times F^H F.

        A Fisher matrix is such a product, and forming it would square its condition number.
        """
        op, arrays = tree.op, [arg for arg in tree.args if arg.shape]
        if op not in ("re", "hadamard", "transpose", "conj", "mul") or (op == "mul" and arrays[1:]):
            chain = self.chain(tree)
            root = self.squares(chain.links) if is_inner else None
            return (chain.scale, root) if root and self.known.is_positive(chain.scale) else None
        is_inner |= op in ("re", "hadamard")
        parts = [found for one in arrays if (found := self._entrywise_root(one, is_inner=is_inner))]
        scale = mul(*(s for s, _ in parts), *(self.scalar(x) for x in tree.args if not x.shape))
        if len(parts) < len(arrays) or not self.known.is_positive(scale):
            return None
        root = reduce(lambda a, b: step("khatri_rao", a, b), (root for _, root in parts))
        if op == "re":
            return scale, self.stacked([step("re", root), step("im", root)])
        return scale, step("conj", root) if op in ("transpose", "conj") else root

    def _is_regularised(self, tree: Node) -> bool:
        """Tell whether a semidefinite sum has a positive multiple of a definite matrix in it."""
        if tree.op != "add" or not self.structure.is_semidefinite(tree):
            return False
        return any(
            self.known.is_positive(chain.scale)
            and all(link.matrix.op == "cholesky" for link in chain.links)
            for chain in map(self.chain, tree.args)
        )

    @staticmethod
    def stacked(rows: Sequence[Step]) -> Step:
        return step("blocks", *rows, data=1) if rows[1:] else rows[0]

    def _inverse(self, tree: Node) -> Chain:
        columns = build.sizes(tree)[1]
        if found := self.triangle(tree):
            solve = (Link(found[1], inverted=True),)
            return Chain(1 / found[0], solve + flipped(solve), columns)
        return Chain(ONE, (Link(self.matrix(tree), inverted=True),), columns)

    def _cancelled(self, chain: Chain) -> Chain:
        """Cancel, from the right and then from the left, what each solve undoes."""
        scale = chain.scale
        links = chain.links
        for _ in range(2):
            done: Links = ()
            for link in links:
                if done and done[-1] == replace(link, inverted=not link.inverted):
                    done = done[:-1]
                    continue
                done += (link,)
                solves = link.inverted and not link.adjoint
                for block, q in self._blocks.get(link.matrix, []) if solves else []:
                    ends = done[-len(block.links) - 1 : -1] == block.links
                    if block.links and ends and self.known.is_positive(block.scale):
                        done = (*done[: -len(block.links) - 1], Link(q))
                        scale /= block.scale**HALF
                        break
            links = flipped(done)
        return replace(chain, scale=scale, links=links)

    def residual(self, first: Node, second: Node) -> Chain | None:
        """Read X Y - X Q Q^H Y as X C^H C Y, where C is what a projection on Q leaves over."""
        sides = [side if side.shape else _unnested(side) for side in (first, second)]
        if not all(side.shape or is_inner_product(side) for side in sides):
            return None
        for whole, part in permutations(map(self.chain, sides)):
            for k, link in enumerate(part.links[:-1]):
                before, after = part.links[:k], part.links[k + 2 :]
                is_pair = (link, *flipped((link,))) == part.links[k : k + 2] and not link.adjoint
                fits = before + after == whole.links and whole.scale + part.scale is ZERO
                if is_pair and fits and (rest := self._complement(link.matrix)):
                    return replace(whole, links=(*before, Link(rest, True), Link(rest), *after))
        return None

    def _complement(self, q: Step) -> Step | None:
        if q.op == "first" and q.args[0].op == "qr":
            return step("residual", q, step("identity_for", q))
        if q.op == "rows":
            unit = step("rows", step("identity_for", q.args[0]), *q.args[1:])
            return step("residual", q.args[0], step("transpose", unit))
        return None

    def value(self, chain: Chain) -> Step:
        matrix = self.multiplied(chain.links) or self._identity(chain.columns)
        return matrix if chain.scale is ONE else step("times", self.known.step(chain.scale), matrix)

    def _identity(self, order: Node) -> Step:
        return self.matrix(order if order == build.ONE else make("identity", order))

    def multiplied(self, links: Links) -> Step | None:
        """Multiply from the right, so that each inverse is a solve with what follows it."""
        if not links:
            return None
        half = _half(links)
        if half and half != (Link(half[0].matrix),) and (root := self.multiplied(half)):
            return step("matmul", step("adjoint", root), root)
        if (
            links[-1].inverted
            and not links[0].inverted
            and (other := self.multiplied(flipped(links)))
        ):
            return step("adjoint", other)
        total, rest = None, list(links)
        while rest:
            link = rest.pop()
            matrix = step("adjoint", link.matrix) if link.adjoint else link.matrix
            is_root = link == Link(link.matrix) and link.matrix.op == "cholesky"
            if is_root and rest and (rest[-1],) == flipped((link,)):
                matrix = rest.pop().matrix.args[0]
            if link.inverted:
                total = step("solve", matrix, total or step("identity_for", matrix))
            elif total and matrix.op == "residual" and matrix.args[1].op == "identity_for":
                total = step("residual", matrix.args[0], total)
            else:
                total = step("matmul", matrix, total) if total else matrix
        return total

    def squares(self, links: Links) -> Step | None:
        """Return F, if a product is F^H F and F is better to compute than the product."""
        half = _half(links)
        return self.multiplied(half) if half else None

    def small_part(self, tree: Node) -> tuple[Expr, Expr, Step] | None:
        """Return s, r and F, if a matrix has the determinant of s (I + r F^H F)."""
        chains = [self.chain(term) for term in tree.args] if tree.op == "add" else []
        units = [chain for chain in chains if not chain.links]
        if len(units) != 1 or not self.known.is_positive(units[0].scale):
            return None
        rows = []
        for chain in (chain for chain in chains if chain.links):
            turns = range(len(chain.links) if len(chains) == 2 else 1)  # det(I + AB) = det(I + BA)
            halves = (_half(chain.links[k:] + chain.links[:k]) for k in turns)
            half = next(filter(None, halves), None)
            if not half or not self.known.is_nonnegative(chain.scale):
                return None
            rows.append(Chain(chain.scale / units[0].scale, half, tree))
        ratio = ONE if rows[1:] else rows[0].scale
        blocks = [self.value(replace(row, scale=(row.scale / ratio) ** HALF)) for row in rows]
        return units[0].scale, ratio, self.stacked(blocks)
