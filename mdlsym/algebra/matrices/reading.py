"""Bring trees to normal form, with one rule for each operation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce

from mdlsym.algebra.matrices import inverses, premises, structure
from mdlsym.algebra.matrices.definiteness import by_traces
from mdlsym.algebra.matrices.determinants import determinant
from mdlsym.algebra.matrices.forms import Algebra, Form
from mdlsym.algebra.matrices.invariants import eigenvalue, rank, singular_norm
from mdlsym.algebra.matrices.letters import FLIPS, Letter
from mdlsym.algebra.matrices.sums import read_finite
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars import bounds, scalars
from mdlsym.algebra.scalars.positivity import Goal, is_positive
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import IMAGINARY, ONE, make, sizes
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, RELATIONS, Node, contains, free_names


class Reader(Algebra):
    """The algebra of a scope."""

    def __init__(self, scope: Scope, *, thorough: bool = False) -> None:
        super().__init__(scope, thorough=thorough)
        self._forms: dict[int, tuple[Node, Form]] = {}
        self._studied: set[Atom] = set()
        premises.learn_all(self, scope.relations)

    def shows(self, relation: Node) -> bool:
        if relation.op in ("and", "or"):
            return (all if relation.op == "and" else any)(map(self.shows, relation.args))
        gap = self.size(premises.gap_of(relation))
        if relation.op in premises.STRICT:
            return is_positive(self, gap, strict=premises.STRICT[relation.op])
        return not gap if relation.op == "eq" else scalars.is_nonzero(self, gap)

    def study(self, atom: Atom) -> None:
        if atom in self._studied or atom.conjugate:
            return
        self._studied.add(atom)
        with suppress(OutOfReach):
            for relation in bounds.relations_of(self, atom):
                premises.learn(self, relation)
        units = (x if x.is_column else x.T for x in atom.parts if x.kind in ("unit", "ones"))
        for unit in map(self.word, units) if atom.kind == "loop" else ():
            for matrix, known in self.matrix_bounds:
                if matrix.rows == unit.rows:
                    premises.learn_gap(self, (unit.T @ (matrix @ unit)).scalar, known)

    def reductions(self, polynomial: Ratio, strict: bool, is_glance: bool) -> Iterator[list[Goal]]:
        yield from bounds.by_logarithms(self, polynomial, strict)
        if not is_glance:
            yield from bounds.by_exponents(self, polynomial, strict)
            yield from by_traces(self, polynomial, strict)

    def numeric_sign(self, value: Ratio) -> int:
        return bounds.numeric_sign(value)

    def in_real_atoms(self, value: Ratio) -> Ratio:
        return bounds.in_real_atoms(self, value)

    def interact(self, left: Letter, right: Letter) -> Form | None:
        product = structure.interact(self, left, right)
        return inverses.interact(self, left, right) if product is None else product

    def trace_of_letter(self, letter: Letter) -> Ratio | None:
        if self.thorough and letter.kind == "log" and inverses.definiteness(letter.parts[0]):
            return scalars.logarithm(self, determinant(letter.parts[0]))
        return structure.trace_of_letter(self, letter)

    def read(self, node: Node) -> Form:
        if id(node) not in self._forms:  # hashing a tree would walk all of it
            result = self.convert(node)
            self._forms[id(node)] = (
                node,
                self.scalar(result) if isinstance(result, Ratio) else result,
            )
        return self._forms[id(node)][1]

    def convert(self, node: Node) -> Form | Ratio:
        """Apply the rule for the operation at the top of a tree."""
        match node.op:
            case "number":
                return self.field.number(node.fraction)
            case "constant":
                return scalars.constant(self, node)
            case "symbol":
                return self.variable(node)
            case "identity":
                return self.identity(sizes(node)[0])
            case "zeros":
                return self.zeros(*sizes(node))
            case "ones":
                return structure.ones(self, sizes(node)[0]) @ structure.ones(self, sizes(node)[1]).T
            case "block":
                return structure.read_block(self, node)
            case "entry":
                return structure.entry(self.read(node.args[0]), *node.args[1:])
            case "column":
                matrix = self.read(node.args[0])
                return matrix @ structure.unit(self, node.args[1], matrix.columns)
            case "sum" | "product" if (form := read_finite(self, node)) is not None:
                return form
            case "array":
                return structure.read_array(self, node)
            case op if op in BINDERS:
                return self.unknown(self._with_collected_body(node))
            case op if op in (*RELATIONS, "order", "and", "or", "define", "follows", "law"):
                raise OutOfReach("a relation or an O() term has no normal form")
            case op if op in _OPERATIONS or op in FUNCTIONS:
                return self.operate(node, *map(self.read, node.args))
        return self.unknown(node)

    def _with_collected_body(self, binder: Node) -> Node:
        body, index, *ends = binder.args
        variables = {name: v for name, v in self.scope.variables.items() if name != index.name}
        plain = (bound for bound in self.scope.relations if not contains(bound, *BINDERS))
        kept = tuple(bound for bound in plain if index.name not in free_names(bound))
        with suppress(OutOfReach):
            body = write(Reader(Scope(variables, kept)).read(body))
        return make(binder.op, body, index, *ends, value=binder.value)

    def variable(self, node: Node) -> Form | Ratio:
        declared = self.scope.variables.get(node.name)
        if declared is not None and declared.symbol.shape != node.shape:
            declared = None
        real = declared is not None and declared.field != "complex"
        if not node.shape:
            value = scalars.opaque(self, node, kind="symbol", real=real)
            random = (v.symbol for v in self.scope.variables.values() if v.law)
            value.atoms[0].minor = "#" in node.name or any(node == sizes(x)[0] for x in random)
            return value
        traits = set(declared.properties if declared else ()) | ({"real"} if real else set())
        letter = self.alphabet.formal("symbol", node, traits)
        if "unitary" in traits:
            self.inverses |= {letter.flipped(flip): letter.flipped(flip).H for flip in FLIPS}
        return self.word(letter)

    def unknown(self, node: Node) -> Form | Ratio:
        if node.shape:
            return self.word(self.alphabet.formal("opaque", node))
        return scalars.opaque(self, node)

    def operate(self, node: Node, first: Form, *others: Form) -> Form | Ratio:
        """Apply a node's operation to its operands."""
        match node.op:
            case "add":
                return first.total([first, *others])
            case "mul":
                return reduce(Form.__matmul__, others, first)
            case "div":
                return first * scalars.reciprocal(self, others[0].scalar)
            case "pow" if first.is_scalar:
                return scalars.raised(self, first.scalar, others[0].scalar)
            case "pow":
                return inverses.matrix_power(first, others[0].scalar)
            case "re":
                return (first + first.C) * Fraction(1, 2)
            case "im":
                return (first.C - first) * scalars.constant(self, IMAGINARY) * Fraction(1, 2)
            case "conj":
                return first.C
            case op if op in FUNCTIONS and first.is_scalar:
                return scalars.function(self, op, [form.scalar for form in (first, *others)])
            case "sqrt":
                return inverses.matrix_power(first, self.field.number(Fraction(1, 2)))
            case "norm" if is_euclidean(node):
                square = (first.H @ first).trace()
                return scalars.length(self, square, make("norm", write(first), value=node.value))
            case "norm" | "singular" if self.thorough and node.value in ("2", "nuc", "max"):
                return singular_norm(first, "nuc" if node.value == "nuc" else "2")
            case "eigenvalue" if first == first.H:
                return eigenvalue(first, node.name)
            case "rank" if self.thorough:
                return rank(first)
            case "kron":
                return reduce(structure.kron, others, first)
            case "hadamard":
                return reduce(structure.hadamard, others, first)
            case op if op in _UNARY:
                return _UNARY[op](first)
        return self.unknown(make(node.op, *map(write, (first, *others)), value=node.value))


def is_euclidean(norm: Node) -> bool:
    return norm.value == "fro" or (norm.value == "2" and ONE in sizes(norm.args[0]))


_UNARY: dict[str, Callable[[Form], Form | Ratio]] = {
    "transpose": lambda form: form.T,
    "adjoint": lambda form: form.H,
    "trace": Form.trace,
    "det": determinant,
    "pinv": inverses.pseudoinverse,
    "exp": inverses.exponential,
    "log": inverses.matrix_log,
    "vec": structure.vec,
    "diag": structure.diag,
}
_OPERATIONS = {*_UNARY, "add", "mul", "div", "pow", "kron", "hadamard", "norm"}
_OPERATIONS |= {"rank", "eigenvalue", "singular", "hyper", "apply"}
