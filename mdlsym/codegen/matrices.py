"""Print a matrix formula as NumPy, with solves and log-determinants.

Every matrix is a stack, with its rows and columns last. The scalar parts between the matrix
operations are stabilised like any scalar formula.
"""

from collections.abc import Iterator, Sequence

from mdlsym.codegen.ir.expr import Expr, apply, node, variable
from mdlsym.codegen.ir.structure import Structure, inverse_base
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.problem import scalar_kernel, scalars
from mdlsym.codegen.targets.base import indented
from mdlsym.codegen.targets.python import PythonPrinter
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import MINUS_ONE, ONE
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names, walk

_UNARY = {
    "transpose": "{}.mT",
    "adjoint": "{}.conj().mT",
    "conj": "{}.conj()",
    "re": "{}.real",
    "im": "{}.imag",
    "pinv": "np.linalg.pinv({})",
    "vec": "{0}.mT.reshape(*{0}.shape[:-2], -1, 1)",
    "trace": "np.linalg.trace({})",
    "rank": "np.linalg.matrix_rank({})",
}
_ORDERS = {"1": "1", "2": "2", "inf": "np.inf", "fro": '"fro"', "nuc": '"nuc"'}


def _has_matrix(tree: Node) -> bool:
    return any(part.shape for part in walk(tree))


class MatrixWriter:
    """Writes the statements of one function, each of which names one intermediate value."""

    def __init__(self, printer: PythonPrinter, name: str, scope: Scope) -> None:
        self.printer, self.name, self.scope = printer, name, scope
        self.structure = Structure(scope)
        self.kernels: list[Kernel] = []
        self.lines: list[str] = []
        self.stored: dict[str, str] = {}
        self.leaves = scalars(scope)
        printer.owner, printer.locals = name, set()
        self.names = {v.symbol: printer.fresh(n) for n, v in scope.variables.items()}
        self.parameters = self._read_arguments()

    def _read_arguments(self) -> dict[str, str]:
        """Convert the arguments. A size that an array shows is not an argument."""
        axes: dict[Node, list[str]] = {}
        for declared in self.scope.variables.values():
            code = self.names[declared.symbol]
            for size, axis in zip(declared.symbol.shape, ("-2:-1", "-1:"), strict=False):
                if size.op in ("symbol", "number") and size != ONE:
                    axes.setdefault(size, []).append(f"{code}.shape[{axis}]")
        given = [v for v in self.scope.variables.values() if v.symbol not in axes]
        for declared in given:
            code = self.names[declared.symbol]
            value = f"{'_complex' if declared.field == 'complex' else '_real'}({code})"
            is_vector = declared.symbol.shape[1:] == (ONE,)
            self.lines.append(f"{code} = {f'_column({value})' if is_vector else value}")
        for size, found in axes.items():
            if size.op == "number":
                self.lines.append(f'_size("{size.value}", ({size.value},), {", ".join(found)})')
            else:
                name = self.names[size]
                self.lines.append(f'{name} = _size("{name}", {", ".join(found)})')
        return {declared.symbol.name: self.names[declared.symbol] for declared in given}

    def body(self, tree: Node) -> tuple[list[str], str]:
        """Return the function's statements, and the expression for its result."""
        code = self.value(tree)
        lines = ['with np.errstate(all="ignore"):', *indented(self.lines)]
        return lines, f"{code}[..., 0]" if tree.shape[1:] == (ONE,) else f"{code}[()]"

    def _store(self, code: str) -> str:
        if code not in self.stored:
            self.stored[code] = self._assign(code)
        return self.stored[code]

    def _assign(self, code: str) -> str:
        name = self.printer.numbered()
        self.lines.append(f"{name} = {code}")
        return name

    def value(self, tree: Node) -> str:
        """Return a name, or a number, that holds the value of a tree."""
        if tree.op == "number" and abs(tree.fraction) < 2**53:
            number = tree.fraction
            return repr(int(number) if number.denominator == 1 else float(number))
        if tree not in self.names:
            if tree.op in ("sum", "product") and _has_matrix(tree):
                self.names[tree] = self._loop(tree)
            elif tree.shape:
                code = self._matrix(tree)
                self.names[tree] = code if code.isidentifier() else self._store(code)
            elif self._is_reduction(tree):
                real = ".real" * (self.structure.is_real(tree) and self.structure.has_complex(tree))
                self.names[tree] = self._store(self._reduction(tree) + real)
            else:
                self.names[tree] = self._store(self._scalar(tree))
        return self.names[tree]

    def _count(self, size: Node) -> str:
        if size == build.OPEN:
            raise OutOfReach("the size of the identity is not fixed; write it as I_n")
        return self.value(size) if size.op == "number" else f"int({self.value(size)})"

    def _index(self, place: Node) -> str:
        return str(place.fraction - 1) if place.op == "number" else f"{self._count(place)} - 1"

    def _matrix(self, tree: Node) -> str:
        op, args = tree.op, tree.args
        if op in ("identity", "zeros", "ones"):
            sizes = ", ".join(map(self._count, tree.shape))
            return f"np.eye({self._count(args[0])})" if op == "identity" else f"np.{op}(({sizes}))"
        if op == "mul" or inverse_base(tree):
            return self._product(args if op == "mul" else (tree,))
        if op == "pow" and args[1].op == "number" and args[1].fraction.denominator == 2:
            root = build.make("sqrt", args[0])
            return self.value(build.power(root, args[1].fraction.numerator))
        if op == "pow" and args[1] == ONE:
            return self.value(args[0])
        if op == "block":
            cells = [self.value(a) if a.shape else f"_each({self.value(a)})" for a in args]
            width = int(tree.value or 1)
            rows = (", ".join(cells[k : k + width]) for k in range(0, len(cells), width))
            return f"_blocks({', '.join(f'[{row}]' for row in rows)})"
        first = self.value(args[0])
        match op:
            case "add" | "hadamard":
                return (" + " if op == "add" else " * ").join(map(self.value, args))
            case "div":
                return f"{first} / _each({self.value(args[1])})"
            case "pow" if self.structure.is_hermitian(args[0]) and not self._is_whole(args[1]):
                exponent = f"_each({self.value(args[1])})[..., 0]"
                return f"_spectral(lambda values__: values__ ** {exponent}, {first})"
            case "pow" if self._is_whole(args[1]):
                return f"np.linalg.matrix_power({first}, {self._count(args[1])})"
            case "exp" | "log" | "sqrt":
                if self.structure.is_definite(args[0]):
                    return f"_spectral(np.{op}, {first})"
                return f'np.vectorize(linalg.{op}m, signature="(n,n)->(n,n)")({first})'
            case "kron":
                left, right = (
                    self.value(a) if a.shape else f"_each({self.value(a)})" for a in args
                )
                return f"_kron({left}, {right})"
            case "diag" if ONE in args[0].shape:
                return f"{first} * np.eye({self._count(tree.shape[0])})"
            case "diag":
                return f"np.linalg.diagonal({first})[..., None]"
            case "column":
                return f"{first}[..., {self._index(args[1])}, None]"
            case _ if op in _UNARY:
                return _UNARY[op].format(first)
        raise OutOfReach(f"code cannot be generated for this use of {op} on a matrix")

    def _is_whole(self, tree: Node) -> bool:
        leaf = self.leaves.get(tree)
        return leaf.field == "integer" if leaf else tree.op == "number" and tree.fraction % 1 == 0

    def _product(self, factors: Sequence[Node]) -> str:
        """Multiply from the right, so that each inverse is a solve with what follows it."""
        chain: list[tuple[Node, bool]] = []
        for factor in self.structure.chain(factors):
            base, times = inverse_base(factor) or (factor, 0)
            chain += [(base, bool(times))] * max(times, 1)
        plain = [place for place, (_, inverted) in enumerate(chain) if not inverted]
        start = plain[-1] if plain else len(chain)
        code = self.value(
            chain[start][0] if plain else build.make("identity", chain[0][0].shape[0])
        )
        steps = [(*link, True) for link in reversed(chain[:start])]
        for factor, inverted, on_left in steps + [(*link, False) for link in chain[start + 1 :]]:
            other, code = self.value(factor), code if code.isidentifier() else self._store(code)
            if not on_left:
                code = f"np.linalg.solve({other}.mT, {code}.mT).mT"
            else:
                code = f"np.linalg.solve({other}, {code})" if inverted else f"{other} @ {code}"
        numbers = self.structure.scalar_factors(factors)
        if not numbers:
            return code
        code = code if code.isidentifier() else self._store(code)
        return (
            f"-{code}"
            if numbers == [MINUS_ONE]
            else f"_each({self.value(build.mul(*numbers))}) * {code}"
        )

    @staticmethod
    def _is_reduction(tree: Node) -> bool:
        """Tell whether a scalar comes straight from matrices."""
        if tree.op == "log" and tree.args[0].op == "det":
            return True
        return any(arg.shape for arg in tree.args) and tree.op != "det"

    def _reduction(self, tree: Node) -> str:
        op, args = tree.op, tree.args
        if op == "mul":
            return f"({self._product(args)})[..., 0, 0]"
        if op == "log":
            return self._log_det(args[0])
        if op not in ("entry", "norm", "eigenvalue", "singular", "trace", "rank"):
            raise OutOfReach(f"code cannot be generated for this use of {op} on a matrix")
        first = self.value(args[0])
        match op:
            case "entry":
                return f"{first}[..., {self._index(args[1])}, {self._index(args[2])}]"
            case "norm" if ONE in args[0].shape:
                order = _ORDERS["2" if tree.name in ("fro", "nuc") else tree.name]
                return f"np.linalg.vector_norm({first}, axis=(-2, -1), ord={order})"
            case "norm":
                return f"np.linalg.matrix_norm({first}, ord={_ORDERS[tree.name]})"
            case "eigenvalue" if not self.structure.is_hermitian(args[0]):
                raise OutOfReach("only a symmetric or Hermitian matrix has ordered eigenvalues")
            case "eigenvalue" | "singular":
                values = "eigvalsh" if op == "eigenvalue" else "svdvals"
                return f"np.linalg.{values}({first}).{tree.name}(axis=-1)"
        return _UNARY[op].format(first)

    def _log_det(self, determinant: Node) -> str:
        (matrix,) = determinant.args
        others = [term for term in matrix.args if term.op != "identity"]
        is_shifted = matrix.op == "add" and len(others) == len(matrix.args) - 1
        if is_shifted and self.structure.is_semidefinite(build.add(*others)):
            return f"_log_det_plus_identity({self.value(build.add(*others))})"
        return f"_log_det({self.value(matrix)}, real={self.structure.is_real(determinant)})"

    def _loop(self, tree: Node) -> str:
        body, index, first, last = tree.args
        limits = f"{self._count(first)}, {self._count(last)} + 1"
        start = "np.eye" if tree.op == "product" and tree.shape else ""
        sizes = ", ".join(map(self._count, tree.shape))
        empty = f"np.zeros(({sizes}))" if tree.shape else f"_real({int(tree.op == 'product')})"
        total = self._assign(f"{start}({sizes})" if start else empty)
        for part in walk(body):  # what does not change goes before the loop
            fixed = free_names(part) <= free_names(tree) - {index.name}
            if fixed and part.args and (part.shape or self._is_reduction(part)):
                self.value(part)
        outer = self.lines, self.names, self.leaves, self.stored
        self.lines, self.stored = [], dict(self.stored)
        self.names = {k: v for k, v in self.names.items() if index.name not in free_names(k)}
        self.names[index] = self.printer.fresh(index.name)
        self.leaves = self.leaves | {index: variable(index.name, "integer")}
        sign = "+" if tree.op == "sum" else "@" if tree.shape else "*"
        step = f"{total} = {total} {sign} {self.value(body)}"
        loop = [f"for {self.names[index]} in range({limits}):", *indented([*self.lines, step])]
        self.lines, self.names, self.leaves, self.stored = outer
        self.lines += loop
        return total

    def _inputs(self, tree: Node) -> Iterator[Node]:
        """Yield the largest scalar parts that are variables or come from matrices."""
        is_loop = tree.op in ("sum", "product") and _has_matrix(tree)
        is_determinant = tree.op == "det" and _has_matrix(tree)
        if tree in self.leaves or is_loop or is_determinant or self._is_reduction(tree):
            yield tree
        else:
            for arg in tree.args:
                yield from self._inputs(arg)

    def _scalar(self, tree: Node) -> str:
        leaves: dict[Node, Expr] = {}
        codes, conditions = [], []
        for place, part in enumerate(dict.fromkeys(self._inputs(tree)), 1):
            field = "real" if self.structure.is_real(part) else "complex"
            if part.op == "det":
                parts = self._store(f"np.linalg.slogdet({self.value(part.args[0])})")
                size = variable(f"log det {place}")
                leaves[part] = apply("exp", size)
                conditions.append(node("lt", apply("abs", size), 10**6))
                if not self.structure.is_semidefinite(part.args[0]):
                    sign = variable(f"det sign {place}", field)
                    leaves[part] *= sign
                    conditions += [
                        node("le", apply("abs", sign), 1),
                        node("le", 1, 2 * apply("abs", sign)),
                    ]
                    codes.append(f"{parts}.sign{'.real' * (field == 'real')}")
                codes.append(f"{parts}.logabsdet")
                continue
            leaves[part] = self.leaves.get(part) or variable(f"{part.op} {place}", field)
            if part not in self.leaves and self.structure.is_semidefinite(part):
                conditions.append(node("le", 0, leaves[part]))
            codes.append(self.value(part))
        kernel = scalar_kernel(tree, leaves, self.scope.constraints, PythonPrinter, conditions)
        self.kernels.append(kernel)
        printer, taken = self.printer, self.printer.locals
        if kernel.direct.op == "literal":
            return f"np.array({printer.number(kernel.direct.value)})"
        title = printer.fresh(f"_{self.name}_scalar", local=False)
        printer.definitions.append(printer.guard(title, kernel))
        printer.owner, printer.locals = self.name, taken
        return f"{title}({', '.join(codes)})"
