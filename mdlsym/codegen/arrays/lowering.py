"""Turn a formula with vectors and matrices into the steps of a program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import reduce

from mdlsym.codegen.arrays.determinants import Determinants
from mdlsym.codegen.arrays.products import Chain, Products
from mdlsym.codegen.arrays.quantities import LONGEST, Quantities
from mdlsym.codegen.arrays.reductions import Plan, Reductions
from mdlsym.codegen.arrays.steps import Program, Result, Step, number, step
from mdlsym.codegen.arrays.structure import Structure, inverse_base
from mdlsym.codegen.ir.domain import EQUALITY_SLACK, violation
from mdlsym.codegen.ir.expr import HALF, ONE, ZERO, Expr, add, apply, lift, mul, node, variables
from mdlsym.codegen.ir.translate import Translator
from mdlsym.codegen.rewrites.algebra import flatten
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.tree import Node, contains, free_names, walk

_POSITION = "position of an entry"


def has_matrix(tree: Node) -> bool:
    return any(part.shape for part in walk(tree))


def _length(tree: Node) -> Node | None:
    """Return the length of a row or a column."""
    rows, columns = build.sizes(tree)
    return columns if rows == build.ONE else rows if columns == build.ONE else None


def _entry(vector: Node, place: Node) -> Node:
    is_row = vector.shape[0] == build.ONE
    return make("entry", vector, *((build.ONE, place) if is_row else (place, build.ONE)))


def _limits(extreme: Node) -> tuple[Node, Node] | None:
    """Return the first and the last index, if a maximum or minimum runs over entries."""
    _, index, *tests = extreme.args
    is_range = [(test.op, test.args[0]) for test in tests[:2]] == [("ge", index), ("le", index)]
    is_whole = tests[2:] == [make("eq", make("floor", index), index)]
    return (tests[0].args[1], tests[1].args[1]) if is_range and is_whole else None


class Lowering:
    """Translates the trees of one program, with the rewrites of one plan."""

    def __init__(self, trees: Sequence[Node], structure: Structure, plan: Plan) -> None:
        self.trees, self.structure, self.known = trees, structure, Quantities()
        self.scope = scope = structure.scope
        self.reductions = Reductions(plan, self.known)
        self.products = Products(self.known, self.structure, self.scalar, self.matrix)
        self.determinants = Determinants(self)
        self.by_entries = all(_length(part) for tree in trees for part in walk(tree))
        self.leaves: dict[Node, Expr] = {}
        self.sizes = {size for v in scope.variables.values() for size in v.symbol.shape}
        for name, declared in scope.variables.items():
            source, symbol = step("argument", data=name), declared.symbol
            if not symbol.shape:
                self.leaves[symbol] = made = self.known.of(source, name, declared.field)
                self.known.assume(*[node("le", made, LONGEST)] * (symbol in self.sizes))
        for name, declared in scope.variables.items():
            if declared.symbol.shape[1:] == (build.ONE,):
                source, place = step("argument", data=name), self._whole_range(declared.symbol)
                entry = self.known.of(step("entry", source, place, number(1)), name, declared.field)
                self.reductions.entries[entry] = source, place

    def _whole_range(self, vector: Node) -> Step:
        return step("index", number(1), self.whole(vector.shape[0]), data=1)

    def program(self) -> Program:
        flags = [flag for bound in self.scope.constraints for flag in self._violations(bound)]
        for declared in self.scope.variables.values():
            if declared.field == "integer" and declared.symbol not in self.sizes:
                flags += self._violations(make("eq", *(self._floors(declared.symbol))))
            flags += self._lacks(step("argument", data=declared.symbol.name), declared.properties)
        outside = reduce(lambda a, b: step("plus", a, b), dict.fromkeys(flags)) if flags else None
        return Program(self.scope.variables, tuple(map(self._result, self.trees)), outside)

    @staticmethod
    def _floors(symbol: Node) -> tuple[Node, Node]:
        plain = _entry(symbol, build.ONE) if symbol.shape else symbol
        return make("floor", plain), plain

    def _result(self, tree: Node) -> Result:
        if not tree.shape:
            value = self.reductions.finished(self.scalar(tree))
            return Result(self.known.step(value), 0, value.is_complex)
        is_column, is_complex = tree.shape[1] == build.ONE, not self.structure.is_real(tree)
        if is_column and self.by_entries:
            place = build.symbol(_POSITION)
            tree = make("array", _entry(tree, place), place, build.ONE, tree.shape[0])
        matrix = self.matrix(tree)
        is_rounded = not is_complex and self.structure.has_complex(tree)
        return Result(step("re", matrix) if is_rounded else matrix, 2 - is_column, is_complex)

    # The domain

    def _flag(self, condition: Expr | None) -> list[Step]:
        return [self.known.step(node("where", condition, 1, 0), role="test")] if condition else []

    def _violations(self, bound: Node) -> list[Step]:
        """Return steps that are not zero where a declaration fails, and learn from it."""
        if not free_names(bound) <= self.scope.variables.keys() or contains(bound, "rank"):
            return []
        if not bound.args[0].shape:
            with suppress(OutOfReach):  # one that code cannot test only widens the domain
                condition = self.scalar(bound)
                self.known.assume(*[condition] * (not has_matrix(bound)))
                is_size = bound.args[0] in self.sizes and bound.args[1] == build.ONE
                return [] if is_size and bound.op == "ge" else self._flag(violation(condition))
            return []
        left, right = bound.args
        if bound.op not in ("succ", "succeq"):
            if bound.op != "eq" or "zeros" in (left.op, right.op):
                return []
            return self._differ(self.matrix(left), self.matrix(right))
        if not all(map(_is_diagonal, bound.args)):
            lacking = "positive definite" if bound.op == "succ" else "positive semidefinite"
            return self._lacks(self.matrix(build.sub(left, right)), frozenset([lacking]))
        place = build.symbol(_POSITION)
        with self.running(bound, place, build.ONE, left.shape[0]) as index:
            low, high = (self._entry(side, place, place) for side in (right, left))
        condition = node("lt" if bound.op == "succ" else "le", low, high)
        self.known.assume(condition)
        return [
            step("sum", step("terms", flag, index)) for flag in self._flag(violation(condition))
        ]

    def _size(self, matrix: Step) -> Expr:
        return self.known.of(step("norm fro", matrix), "size")

    def _differ(self, left: Step, right: Step) -> list[Step]:
        gap = self._size(step("minus", left, right))
        return self._flag(node("lt", EQUALITY_SLACK * self._size(left), gap))

    def _lacks(self, matrix: Step, properties: frozenset[str]) -> list[Step]:
        flags = []
        if properties & {"hermitian", "symmetric"}:
            mirror = "adjoint" if "hermitian" in properties else "transpose"
            flags += self._differ(matrix, step(mirror, matrix))
        if "diagonal" in properties:
            flags += self._differ(matrix, step("diag", step("diagonal", matrix)))
        if "unitary" in properties:
            gram = step("matmul", step("adjoint", matrix), matrix)
            flags += self._differ(step("identity_for", matrix), gram)
        if properties & {"positive definite", "positive semidefinite"}:
            least = self.known.of(step("min", step("eigenvalues", matrix)), "least")
            slack = 0 if "positive definite" in properties else EQUALITY_SLACK * self._size(matrix)
            flags += self._flag(node("le" if slack == 0 else "lt", least + slack, 0))
        return flags

    # Scalars

    def scalar(self, tree: Node) -> Expr:
        return Translator(self.leaves, self._from_arrays)(tree)

    def whole(self, tree: Node) -> Step:
        """Return a size, a limit or a position, as a whole number."""
        if tree == build.OPEN:
            raise OutOfReach("the size of the identity is not fixed; write it as I_n")
        if tree.op in ("add", "mul") and not has_matrix(tree):
            op = "plus" if tree.op == "add" else "scaled"
            return reduce(lambda a, b: step(op, a, b), map(self.whole, tree.args))
        value = self.known.step(self.scalar(tree))
        is_whole = value.op in ("number", "index") or tree in self.sizes
        return value if is_whole else step("whole", value)

    @contextmanager
    def running(self, tree: Node, symbol: Node, first: Node, last: Node) -> Iterator[Step]:
        """Bind a symbol to an index, which differs from each that the tree depends on."""
        used = (self.leaves[s] for s in walk(tree) if s.op == "symbol" and s in self.leaves)
        steps = (self.known.steps[part] for leaf in used for part in variables(leaf))
        depths = [one.data for one in steps if one.op == "index" and isinstance(one.data, int)]
        index = step("index", self.whole(first), self.whole(last), data=1 + max(depths, default=0))
        made = self.known.of(index, symbol.name[0], "integer")
        self.known.assume(node("le", self.scalar(first), made), node("le", made, LONGEST))
        outer = self.leaves, self.products.read
        self.leaves, self.products.read = self.leaves | {symbol: made}, {}
        yield index
        self.leaves, self.products.read = outer

    def _reduction(self, tree: Node) -> Expr:
        body, symbol, first, last = tree.args
        outer, self.leaves = self.leaves, {s: v for s, v in self.leaves.items() if s != symbol}
        with self.running(tree, symbol, first, last) as index:
            term = self.scalar(body)
        self.leaves = outer
        count = flatten(self.scalar(last) - self.scalar(first) + 1)
        if first != build.ONE or last not in self.sizes:
            count = apply("max", count, 0) if count.names else lift(max(count.value, 0))
        join = self.reductions.total if tree.op == "sum" else self.reductions.product
        return join(term, index, count)

    def _summed(self, *vectors: Node, power: int = 0) -> Expr:
        """Add the products of the entries of vectors, or a power of their moduli."""
        place = build.symbol(f"{_POSITION} {len(self.leaves)}")
        term = build.mul(*(_entry(vector, place) for vector in vectors))
        term = build.power(make("abs", term), power) if power else term
        return self.scalar(make("sum", term, place, build.ONE, _length(vectors[0]) or build.ONE))

    def quantity(self, tree: Node, source: Step, name: str) -> Expr:
        is_real = self.structure.is_real(tree)
        source = step("re", source) if is_real and self.structure.has_complex(tree) else source
        made = self.known.of(source, name, "real" if is_real else "complex")
        self.known.assume(*[node("le", 0, made)] * self.structure.is_semidefinite(tree))
        return made

    def _squared_norm(self, matrix: Step) -> Expr:
        made = self.known.of(step("squares", matrix), "squares")
        self.known.assume(node("le", 0, made))
        return made

    def _form(self, tree: Node, chain: Chain, op: str) -> Expr:
        """Take the only entry, or the trace, of a product."""
        if root := self.products.squares(chain.links):
            return chain.scale * self._squared_norm(root)
        value = self.products.value(Chain(ONE, chain.links, chain.columns))
        if chain.scale.names or chain.scale.is_complex or not self.known.is_positive(chain.scale):
            field = "complex" if self.structure.has_complex(tree) else "real"
            whole = chain.scale * self.known.of(step(op, value), op, field)
            return apply("re", whole) if self.structure.is_real(tree) else whole
        return chain.scale * self.quantity(tree, step(op, value), op)

    def _from_arrays(self, tree: Node) -> Expr | None:
        """Translate a scalar that comes straight from vectors or matrices."""
        op, args = tree.op, tree.args
        if op in ("sum", "product") and has_matrix(tree):
            return self._reduction(tree)
        if op in ("maximum", "minimum") and (limits := _limits(tree)):
            with self.running(tree, args[1], *limits) as index:
                term = self.scalar(args[0])
            return self.reductions.extreme(term, index, ONE if op == "maximum" else -ONE)
        if op == "add" and len(args) == 2 and (residual := self.products.residual(*args)):
            return self._form(tree, residual, "scalar")
        arrays = [arg for arg in args if arg.shape]
        if not arrays:
            return None
        match op:
            case "mul" if self.by_entries and len(links := self.structure.chain(args)) == 2:
                scale = mul(*map(self.scalar, self.structure.scalar_factors(args)))
                if self.structure.are_adjoint(*links):
                    return scale * self._summed(links[1], power=2)
                return scale * self._summed(*links)
            case "mul":
                return self._form(tree, self.products.chain(tree), "scalar")
            case "trace" if self.reductions.plan.centred and (
                pencil := self.determinants.trace(args[0])
            ):
                return pencil
            case "trace":
                return self._form(tree, self.products.chain(args[0]), "trace")
            case "entry":
                return self._entry(*args)
            case "det":
                return self.determinants.of(tree)
            case "norm":
                return self._norm(tree)
            case "eigenvalue" if not self.structure.is_hermitian(args[0]):
                raise OutOfReach("only a symmetric or Hermitian matrix has ordered eigenvalues")
            case "eigenvalue" if self.products.roots(args[0]) and (
                triangle := self.products.triangle(args[0])
            ):
                root = step(tree.name, step("singular_values", triangle[1]))
                return triangle[0] * self.quantity(tree, root, "singular") ** 2
            case "eigenvalue" | "singular":
                values = "eigenvalues" if op == "eigenvalue" else "singular_values"
                return self.quantity(tree, step(tree.name, step(values, self.matrix(args[0]))), op)
            case "rank":
                return self.quantity(tree, step("rank", self.matrix(args[0])), op)
        raise OutOfReach(f"code cannot be generated for this use of {op} on a matrix")

    def _norm(self, tree: Node) -> Expr:
        (array,), kind = tree.args, tree.name
        if _length(array) and kind == "1":
            return self._summed(array, power=1)
        if kind == "fro" or (_length(array) and kind != "inf"):
            if self.by_entries:
                return self._summed(array, power=2) ** HALF
            return self._squared_norm(self.matrix(array)) ** HALF
        matrix = self.matrix(array)
        matrix = step("transpose", matrix) if array.shape[0] == build.ONE else matrix
        return self.quantity(tree, step(f"norm {kind}", matrix), "norm")

    def _entry(self, tree: Node, row: Node, column: Node) -> Expr:
        """Take an entry, from the entries of the operands where they are enough."""
        op, args = tree.op, tree.args
        arrays = [arg for arg in args if arg.shape]
        parts = (self._entry(arg, row, column) if arg.shape else self.scalar(arg) for arg in args)
        match op:
            case "add":
                return add(*parts)
            case "hadamard" | "mul" if op == "hadamard" or len(arrays) == 1:
                return mul(*parts)
            case "div":
                return next(parts) / next(parts)
            case "conj" | "re" | "im":
                return apply(op, next(parts))
            case "transpose" | "adjoint":
                mirrored = self._entry(args[0], column, row)
                return apply("conj", mirrored) if op == "adjoint" else mirrored
            case "ones" | "zeros":
                return ONE if op == "ones" else ZERO
            case "identity" if row == column:
                return ONE
            case "diag" if row == column and _length(args[0]):
                return self.scalar(_entry(args[0], row))
            case "column":
                return self._entry(args[0], row, args[1])
            case "array":
                place = column if args[0].shape else row
                place = (
                    place if args[2] == build.ONE else build.add(place, args[2], build.MINUS_ONE)
                )
                member = build.substitute(args[0], {args[1]: place})
                return self._entry(member, row, build.ONE) if member.shape else self.scalar(member)
        matrix, down = self.matrix(tree), self.whole(row)
        if known := self.reductions.entry(matrix, down):
            return known
        source = step("entry", matrix, down, self.whole(column))
        name = tree.name if op == "symbol" else "entry"
        if row == column and self.structure.is_hermitian(tree):
            return self.quantity(make("trace", tree), source, name)
        return self.quantity(make("entry", tree, row, column), source, name)

    # Matrices

    def _factor(self, tree: Node) -> Step:
        return self.known.step(self.reductions.finished(self.scalar(tree)))

    def matrix(self, tree: Node) -> Step:
        op, args = tree.op, tree.args
        if not tree.shape:
            return step("cell", self._factor(tree))
        if op in ("mul", "div", "add") or inverse_base(tree):
            return self.products.value(self.products.chain(tree))
        match op:
            case "symbol":
                return step("argument", data=tree.name)
            case "identity" | "zeros" | "ones":
                return step(op, *map(self.whole, tree.shape))
            case "block":
                return step("blocks", *map(self.matrix, args), data=int(tree.value or 1))
            case "sum" | "product" | "array":
                return self._repeated(tree)
            case "pow":
                return self._power(*args)
            case "exp" | "log" | "sqrt":
                kind = "hermitian" if self.structure.is_definite(args[0]) else "general"
                return step(f"{op} {kind}", self.matrix(args[0]))
            case "hadamard" | "kron":
                return reduce(lambda a, b: step(op, a, b), map(self.matrix, args))
            case "diag" if _length(args[0]):
                return step("diag", step("vec", self.matrix(args[0])))
            case "diag":
                return step("diagonal", self.matrix(args[0]))
            case "column":
                return step(op, self.matrix(args[0]), self.whole(args[1]))
            case "transpose" | "adjoint" | "conj" | "re" | "im" | "pinv" | "vec":
                return step(op, self.matrix(args[0]))
        raise OutOfReach(f"code cannot be generated for this use of {op} on a matrix")

    def _power(self, base: Node, exponent: Node) -> Step:
        degree = self.scalar(exponent)
        if degree.op == "number" and Fraction(degree.value).denominator == 2:
            return self.matrix(build.power(make("sqrt", base), degree.value.numerator))
        if degree is ONE:
            return self.matrix(base)
        if degree.field == "integer":
            return step("power", self.matrix(base), self.whole(exponent))
        if not self.structure.is_hermitian(base):
            raise OutOfReach("only a symmetric or Hermitian matrix can be raised to any power")
        return step("power hermitian", self.matrix(base), self.known.step(degree))

    def _repeated(self, tree: Node) -> Step:
        body, symbol, first, last = tree.args
        with self.running(tree, symbol, first, last) as index:
            if not body.shape:
                return step("stack", step("terms", self._factor(body), index))
            each = self.matrix(body)
        rows, columns = map(self.whole, body.shape)
        if tree.op == "array":
            return step("repeat", each, index, step("zeros", rows, number(0)), data="beside")
        unit = step("zeros" if tree.op == "sum" else "identity", rows, columns)
        return step("repeat", each, index, unit, data="plus" if tree.op == "sum" else "matmul")


def _is_diagonal(tree: Node) -> bool:
    if tree.op == "mul":
        return all(_is_diagonal(arg) for arg in tree.args if arg.shape)
    return tree.op in ("identity", "zeros") or (tree.op == "diag" and bool(_length(tree.args[0])))
