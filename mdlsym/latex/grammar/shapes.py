"""Infer the shapes of undeclared symbols: the most general ones that fit.

Each symbol is first given a kind (scalar, vector or matrix), the likeliest kinds first. Sizes are
then unified as the formula demands; a clash sends the search on to the next choice of kinds.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count, islice

from mdlsym.catalogue import LAWS
from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, dimension
from mdlsym.formula.tree import RELATIONS, Node, free_names
from mdlsym.latex.families.bounds import plus
from mdlsym.latex.grammar.cursor import Term
from mdlsym.latex.grammar.kinds import FLIPS, by_likelihood, kinds_of
from mdlsym.latex.grammar.notes import Notes

Size = tuple[Node, Node]
SCALAR: Size = (ONE, ONE)
REMAINDERS = ("Ocal", "...")
MAX_TRIALS = 200

_KEEPS = (
    "differential",
    "gradient",
    "neg",
    "conj",
    "re",
    "im",
    "expectation",
    "order",
    "little_o",
    "antiderivative",
    "complement",
    "sum",
    "limit",
    "prime",
)


class Sizing:
    """The sizes of undeclared symbols and of bare identities, under one choice of kinds."""

    def __init__(
        self,
        kinds: Mapping[str, int],
        loose: set[str],
        size: Callable[[Term], Node],
        conventions: Mapping[str, str],
    ) -> None:
        self.kinds, self.loose, self.size_of = kinds, loose, size
        self.conventions = conventions
        self.links: dict[Node, Node] = {}
        self.sizes: dict[str | Term, Size] = {}
        self.later: list[Size] = []
        self.counter = count()

    def fresh(self) -> Node:
        return build.symbol(f"?{next(self.counter)}")

    def resolved(self, size: Node) -> Node:
        while size in self.links:
            size = self.links[size]
        return dimension(build.rebuild(size, self.resolved)) if size.args else size

    def is_open(self, size: Node) -> bool:
        return size.op == "symbol" and (size.name[0] == "?" or size.name in self.loose)

    def unify(self, left: Node, right: Node) -> None:
        written = left, right
        left, right = self.resolved(left), self.resolved(right)
        if left == right:
            return
        for a, b in sorted([(left, right), (right, left)], key=lambda pair: repr(pair[0])):
            if self.is_open(a) and b != ONE and a.name not in free_names(b):
                self.links[a] = b
                return
        if not (left.args and right.args):
            raise ShapeError("sizes differ")
        self.later.append(written)

    def same(self, first: Size, *others: Size) -> Size:
        for other in others:
            self.unify(first[0], other[0])
            self.unify(first[1], other[1])
        return first

    def square(self, size: Size) -> Size:
        self.unify(*size)
        return size

    def settle(self) -> None:
        """Match the sums and products of sizes that were put off, part by part."""
        for pair in islice(self.later, 1000):
            left, right = (size if size.args else self.resolved(size) for size in pair)
            differ = self.resolved(left) != self.resolved(right)
            if differ and left.op == right.op and len(left.args) == len(right.args):
                for a, b in zip(left.args, right.args, strict=True):
                    self.unify(a, b)
            if self.resolved(left) != self.resolved(right):
                raise ShapeError("sizes differ")

    def alike(self, terms: tuple[Term, ...]) -> Size:
        sizes = [self.visit(term) for term in terms if not is_zero(term)]
        return self.same(*sizes) if sizes else SCALAR

    def leaf(self, key: str | Term, indices: int) -> Size:
        if key not in self.sizes:
            self.sizes[key] = (
                self.fresh() if indices else ONE,
                self.fresh() if indices > 1 else ONE,
            )
        return self.sizes[key]

    def visit(self, term: Term) -> Size:
        op, args = term.op, term.args
        match op:
            case "built":
                rows, columns = build.sizes(term.value)
                return rows, columns
            case "unknown":
                return self.leaf(term.value, self.kinds.get(term.value, 0))
            case "identity" | "ones" | "zeros" if args:
                return dimension(self.size_of(args[0])), dimension(self.size_of(args[-1]))
            case "identity":
                return self.square(self.leaf(term, self.kinds["?identity"]))
            case "ones":
                return self.leaf(term, self.kinds["?ones"])
            case "add" | "hadamard":
                return self.alike(args)
            case "cases":
                for condition in args[1::2]:
                    self.visit(condition)
                return self.alike(args[::2])
            case "stack":
                self.same(SCALAR, *map(self.visit, args))
                self.sizes[term] = (build.TWO if self.kinds["?stack"] else ONE, ONE)
                return self.sizes[term]
            case "sized" | "within":
                size = self.same(*map(self.visit, args))
                return size if op == "sized" else SCALAR
            case "propto" | "eq_const":
                self.alike(args[:2])
                return SCALAR
            case "block":
                return self.block(term)
            case "density" if args[1].op == "law":
                return self.law(self.visit(args[0]), args[1])
            case "divergence":
                spreads = [
                    self.visit(law.args[1]) for law in args if LAWS[law.value].shape != "scalar"
                ]
                rows = spreads[0][0] if spreads else ONE
                for law in args:
                    self.law((rows, rows if LAWS[law.value].shape == "square" else ONE), law)
                return SCALAR
            case "follows":
                return self.law(self.visit(args[0]), args[1])
            case _ if op in RELATIONS or op in ("define", "inner"):
                size = self.alike(args)
                if op in ("succ", "succeq"):
                    self.square(size)
                elif op in ("lt", "le", "gt", "ge"):
                    self.same(size, SCALAR)
                return SCALAR
        return self.combine(term, [self.visit(arg) for arg in args])

    def combine(self, term: Term, sizes: list[Size]) -> Size:
        op = term.op
        first = rows, columns = sizes[0] if sizes else SCALAR
        match op:
            case "mul":
                return self.chain(sizes)
            case "array":
                length = plus(
                    self.size_of(term.args[3]), ONE, build.neg(self.size_of(term.args[2]))
                )
                if term.value == "row":
                    return rows, _times(length, columns)
                return _times(length, rows), columns
            case "projector":
                return rows, rows
            case "minimum" | "maximum" | "argmin" | "argmax":
                self.same(first, SCALAR)
                return sizes[1] if op.startswith("arg") else SCALAR
            case "integral":
                self.same(SCALAR, *sizes[2:])
                return first
            case "kron":
                return _times(rows, sizes[1][0]), _times(columns, sizes[1][1])
            case "vec":
                return _times(columns, rows), ONE
            case "diag":
                length = columns if rows == ONE else rows
                return (length, length) if ONE in first else (self.square(first)[0], ONE)
            case "variance" | "covariance":
                self.same((columns, sizes[-1][1]), SCALAR)
                return rows, sizes[-1][0]
            case "leibniz" if first == SCALAR:
                turned = term.value[1] != (self.conventions.get("gradient") == "row")
                return (sizes[1][1], sizes[1][0]) if turned else sizes[1]
            case "leibniz" if sizes[1] != SCALAR:
                second = term.args[0].op in ("leibniz", "gradient")
                rows, columns = (columns, rows) if second and rows == ONE else first
                self.same((columns, sizes[1][1]), SCALAR)
                turned = self.conventions.get("jacobian") == "denominator" and not term.value[1]
                return (sizes[1][0], rows) if turned and not second else (rows, sizes[1][0])
            case "leibniz":
                return first
            case "at":
                self.same(sizes[1], sizes[2])
                return first
            case "index":
                return self.entry(term, first, sizes[1:])
            case "call":
                return self.call(term.value, sizes)
            case "trace" | "det" | "eigenvalue" | "bars":
                self.square(first)
                return SCALAR
            case "given":
                return first
            case "fisher" | "crb":
                wanted = sizes[1 : (term.value or len(sizes)) + 1]
                count = plus(*(build.mul(*size) for size in wanted))
                return count, count
            case "apply" | "rank" | "norm" | "singular" | "pdf" | "joint" | "density":
                return SCALAR
        keeps = op in (*_KEEPS, *FLIPS, "div", "pow", "exp", "log", "sqrt", "product")
        self.same(SCALAR, *sizes[keeps:])
        if op in FLIPS:
            return (
                self.square(first)
                if isinstance(term.value, tuple) and term.value[1]
                else (columns, rows)
            )
        return self.square(first) if op in ("pow", "exp", "log", "sqrt", "product") else first

    def chain(self, sizes: list[Size]) -> Size:
        """Multiply as the builder does: a run from a row to a column is a scalar."""
        done: list[Size] = []
        for size in (size for size in sizes if size != SCALAR):
            done.append(size)
            starts = [k for k, (rows, _) in enumerate(done) if rows == ONE]
            if size[1] == ONE and starts:
                self.link(done[starts[-1] :])
                del done[starts[-1] :]
        return self.link(done) if done else SCALAR

    def link(self, sizes: list[Size]) -> Size:
        for k in range(1, len(sizes)):
            self.unify(sizes[k - 1][1], sizes[k][0])
        return sizes[0][0], sizes[-1][1]

    def block(self, term: Term) -> Size:
        lines: tuple[dict[int, Node], dict[int, Node]] = {}, {}
        for k, cell in enumerate(term.args):
            if not is_zero(cell):
                for line, place, size in zip(
                    lines, divmod(k, term.value), self.visit(cell), strict=True
                ):
                    self.unify(line.setdefault(place, size), size)
        counts = len(term.args) // term.value, term.value
        rows, columns = (
            build.add(*(line.get(k, ONE) for k in range(total)))
            for line, total in zip(lines, counts, strict=True)
        )
        return rows, columns

    def entry(self, term: Term, base: Size, indices: list[Size]) -> Size:
        kind, lengths = term.value
        self.same(SCALAR, *indices)
        ranges = [size for size in base if size != ONE][kind == "column" :]
        if len(ranges) != len(indices) and (
            ranges or len(indices) > 1 or term.args[0].bracket != "("
        ):
            raise ShapeError("the indices do not fit")
        for size, length in zip(ranges, lengths, strict=False):
            if isinstance(length, str):  # an index with no stated range has one range
                self.unify(size, self.leaf("?" + length, 1)[0])
            elif length and self.is_open(self.resolved(size)):
                self.unify(size, self.size_of(length))
        return (base[0], ONE) if kind == "column" else SCALAR

    def call(self, definition: Node, sizes: list[Size]) -> Size:
        head, body = definition.args
        for parameter, size in zip(head.args, sizes, strict=True):
            rows, columns = build.sizes(parameter)
            self.same((rows, columns), size)
        rows, columns = build.sizes(body)
        return rows, columns

    def law(self, size: Size, law: Term) -> Size:
        square, kind = (size[0], size[0]), LAWS[law.value].shape
        wanted = {"array": [size, square, square], "square": [SCALAR, size, size]}
        self.same(size, {"array": size, "square": square}.get(kind, SCALAR))
        for parameter, fit in zip(law.args, wanted.get(kind, [SCALAR] * 3), strict=False):
            if not is_zero(parameter):
                self.same(self.visit(parameter), fit)
        return SCALAR


def _times(outer: Node, inner: Node) -> Node:
    """Multiply sizes, keeping their order: Kronecker products match factor by factor."""
    return build.mul(*(size for size in (outer, inner) if size != ONE))


def is_zero(term: Term) -> bool:
    """Tell a term that takes any shape."""
    if term.op in ("order", "little_o") or (term.op == "apply" and term.value in REMAINDERS):
        return True
    return (term.op == "built" and term.value == ZERO) or (
        term.op == "zeros" and len(term.args) == 1
    )


def solve(root: Term, notes: Notes, loose: set[str], size: Callable[[Term], Node]) -> Sizing:
    """Find shapes that fit; failing that, return the likeliest, for the builder to fault."""
    choices = kinds_of(root, notes.unknowns)
    if len(choices["?stack"]) > 1 and (stack := notes.convention("stack")) != "either":
        choices["?stack"] = (int(stack == "column"),)
    conventions = notes.scope.conventions
    for kinds in islice(by_likelihood(choices), MAX_TRIALS):
        solution = Sizing(kinds, loose, size, conventions)
        with suppress(ShapeError):
            solution.visit(root)
            solution.settle()
            return solution
    solution = Sizing({name: kinds[0] for name, kinds in choices.items()}, loose, size, conventions)
    with suppress(ShapeError):
        solution.visit(root)
    return solution
