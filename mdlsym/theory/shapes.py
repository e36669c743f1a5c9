"""Score how well a choice of scalars, vectors and matrices fits some formulas."""

from collections.abc import Callable
from typing import Literal

from mdlsym.catalogue import FUNCTIONS
from mdlsym.formula.tree import RELATIONS, Node
from mdlsym.theory.names import is_name

Shape = Literal["scalar", "column", "matrix", "row", "any"]
_BY_KIND: tuple[Shape, ...] = ("scalar", "column", "matrix")
_FLIPPED: dict[Shape, Shape] = {"column": "row", "row": "column"}
_PRODUCTS: dict[tuple[Shape, Shape], Shape] = {
    ("matrix", "matrix"): "matrix",
    ("matrix", "column"): "column",
    ("row", "matrix"): "row",
    ("column", "row"): "matrix",
}
_KEEPS = {"sum", "functional", "integral", "expectation", "given", "conj", "re", "im", "limit"}
_KEEPS |= {"at", "product", "pinv", "cases"}
_CLASH, _IDLE, _UNUSUAL = 1.0, 0.6, 0.3


class Misfit:
    """``cost`` adds up what cannot be formed, and what is idle, as a scalar's transpose is."""

    def __init__(self, kind: Callable[[str], int]) -> None:
        self.kind, self.cost, self.arrays_met = kind, 0.0, 0

    def __call__(self, node: Node) -> Shape:
        if node.op in ("atom", "order", "little_o") or node.value == 0:
            return "any"
        before = self.arrays_met
        args = [self(arg) for arg in node.args]
        shape = self._of(node, args, is_plain=self.arrays_met == before)
        self.arrays_met += shape != "scalar"
        return shape

    def _of(self, node: Node, args: list[Shape], *, is_plain: bool) -> Shape:
        first: Shape = args[0] if args else "scalar"
        if is_name(node):
            return _BY_KIND[self.kind(node.name)]
        if node.op == "add" or node.op in RELATIONS:
            return self._common(args)
        if node.op in _KEEPS:
            return first
        match node.op:
            case "mul":
                return self._product(args)
            case "div" | "pow":
                self.cost += _CLASH * (args[1] not in ("scalar", "any"))
                self.cost += _IDLE * (node.op == "pow" and first in _FLIPPED)
                return first
            case "transpose" | "adjoint":
                self.cost += _IDLE * is_plain
                return _FLIPPED.get(first, first)
            case "trace" | "det" | "rank" | "eigenvalue":
                self.cost += _IDLE * is_plain + _CLASH * (first in _FLIPPED)
            case "norm" | "entry":
                self.cost += _IDLE * (first == "scalar")
            case "identity":
                return "matrix"
            case "variance" | "covariance":
                return "matrix" if first == "column" else first
            case "derivative" if "scalar" in args:
                return args[1] if first == "scalar" else first
            case "number" | "constant" | "abs":
                pass
            case op if op in FUNCTIONS:
                self.cost += _UNUSUAL * (first not in ("scalar", "any"))
                return first
            case _:
                return "any"
        return "scalar"

    def _common(self, terms: list[Shape]) -> Shape:
        known = [shape for shape in terms if shape != "any"]
        if not known:
            return "any"
        common = max(known, key=lambda shape: (known.count(shape), shape != "scalar"))
        self.cost += _CLASH * sum(shape != common for shape in known)
        return common

    def _product(self, factors: list[Shape]) -> Shape:
        """A run from a row to a column is a scalar, wherever it stands."""
        arrays: list[Shape] = []
        for shape in factors:
            if shape == "column" and "row" in arrays:
                del arrays[len(arrays) - 1 - arrays[::-1].index("row") :]
            elif shape != "scalar":
                arrays.append(shape)
        if "any" in factors:
            return "any"
        result, *rest = arrays or ["scalar"]
        for shape in rest:
            self.cost += _CLASH * ((result, shape) not in _PRODUCTS)
            result = _PRODUCTS.get((result, shape), shape)
        return result
