"""The formula tree.

Nothing is simplified on construction, so ``x/x`` keeps its singularity and ``9^{9^9}`` costs
nothing. Build nodes with :mod:`mdlsym.formula.build`, which works out their shapes.

=================================  ==========================  ===================================
op                                 args                        value
=================================  ==========================  ===================================
number                                                         a Fraction
symbol                                                         its name
constant                                                       pi, e, i, euler or infinity
identity; zeros, ones              size; rows, columns
add, mul                           two or more, in order
div, pow                           two; inverse is pow -1
a function of the catalogue        its arguments
hyper                              upper..., lower..., z       how many are upper
apply                              arguments                   name of a function with no meaning
transpose, adjoint, pinv, vec      matrix
trace, det, rank, diag             matrix (diag: or vector)
norm                               matrix or vector            1, 2, inf, fro or nuc, as text
eigenvalue, singular               matrix                      min or max
kron, hadamard                     two matrices
entry; column                      matrix, i, j; matrix, j     (indices start at 1)
block                              blocks, row by row          how many in a row
sum, product, integral             body, variable, from, to
array                              body, variable, from, to    (of entries, or of columns)
minimum, maximum, argmin, argmax   body, variable, bounds...   (the variable is bound in these too)
antiderivative                     body, variable              (equal up to a constant)
limit                              body, variable, point       "+", "-" or "" for both sides
derivative                         body, variable              "conj" for Wirtinger's d/dz*
order, little_o                    gauge, variable, point      as for limit; O(gauge) and o(gauge)
expectation, variance; covariance  one; two
probability                        a relation
given                              quantity, conditions...     (each a symbol or a relation)
pdf                                a quantity, or a ``given``
divergence                         two laws
fisher, crb                        data, parameters...         crb: how many are of interest
cases                              value, condition, ...       (a last lone value is "otherwise")
eq ne lt le gt ge approx           left, right
succ, succeq                       left, right                 (the Loewner order)
propto, eq_const                   left, right, variables...   (equal up to a factor, or a term)
iff                                two relations
define                             symbol or apply, body
follows                            quantity, law
law                                parameters                  a family; see ``scope.Variable``
and, or                            relations                   (a chain is the "and" of its steps)
=================================  ==========================  ===================================
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, cast, get_args

from mdlsym.catalogue import functions
from mdlsym.catalogue.names import FunctionName, OperatorName

# fmt: off
Relation = Literal["eq", "ne", "lt", "le", "gt", "ge", "approx", "succ", "succeq"]
Op = Literal[
    FunctionName, OperatorName, Relation,
    "number", "symbol", "constant", "identity", "zeros", "ones", "block",
    "add", "mul", "div", "pow", "hyper", "apply", "cases",
    "sum", "product", "integral", "array", "minimum", "maximum", "argmin", "argmax",
    "antiderivative", "limit", "derivative", "order", "little_o",
    "expectation", "variance", "covariance", "probability", "given", "pdf", "divergence",
    "fisher", "crb", "propto", "eq_const", "iff", "define", "follows", "law", "and", "or",
    "atom", "functional", "prime", "at", "change", "truncated", "profile",  # written trees only
]
# fmt: on

_OPS = frozenset(get_args(Op))
OPTIMA = frozenset[Op]({"minimum", "maximum", "argmin", "argmax"})
BINDERS = frozenset[Op]({"sum", "product", "integral", "limit", "array"}) | OPTIMA
MOMENTS = frozenset[Op]({"expectation", "variance", "covariance", "probability"})
RELATIONS = frozenset[Op]({"eq", "ne", "lt", "le", "gt", "ge", "approx", "succ", "succeq"})
SCOPED = BINDERS | MOMENTS | frozenset[Op]({"cases", "derivative", "order", "little_o"})
"""Operations whose operands need not have values, or the same ones, where they do."""
WHOLE_VALUED = functions(lambda f: f.always_whole)
FLIPPED: dict[Op, Op] = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
"""Each order of scalars, as it reads with the sides exchanged."""
UP_TO_A_CONSTANT = frozenset[Op]({"propto", "eq_const"})


@dataclass(frozen=True, slots=True)
class Node:
    """One operation and its operands.

    ``shape`` is ``()`` for a scalar, which a 1 x 1 product is too, and ``(rows, columns)``
    otherwise; a vector is a column. ``text`` keeps a decimal as it was quoted, and ``span`` is
    where the node stands in its source, if that is known.
    """

    op: Op
    args: tuple[Node, ...] = ()
    value: Fraction | str | int | None = None
    shape: tuple[Node, ...] = ()
    text: str = field(default="", compare=False)
    span: tuple[int, int] = field(default=(0, 0), compare=False)
    _hash: int = field(default=0, init=False, compare=False)

    def __hash__(self) -> int:
        if not self._hash:
            object.__setattr__(self, "_hash", hash((self.op, self.args, self.value, self.shape)))
        return self._hash

    def __reduce__(self) -> tuple[type[Node], tuple[object, ...]]:
        """Leave the hash behind, since that of text differs between processes."""
        return Node, (self.op, self.args, self.value, self.shape, self.text, self.span)

    @property
    def name(self) -> str:
        """The value, where it is text."""
        assert isinstance(self.value, str)
        return self.value

    @property
    def fraction(self) -> Fraction:
        """The value of a number."""
        assert isinstance(self.value, Fraction)
        return self.value

    def __repr__(self) -> str:
        if self.op in ("number", "symbol", "constant"):
            return str(self.value)
        tag = "" if self.value is None else f"[{self.value}]"
        return f"{self.op}{tag}({', '.join(map(repr, self.args))})"


def operation(name: str) -> Op:
    """Check the name of an operation that is only known at run time."""
    assert name in _OPS, name
    return cast(Op, name)


def walk(node: Node, *, skip: Container[Op] = ()) -> Iterator[Node]:
    """Yield a node and all below it, parents first, but not the operands of those to skip."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if node.op not in skip:
            pending.extend(reversed(node.args))


def operands(node: Node, op: Op) -> tuple[Node, ...]:
    """Take a node apart if it is this operation, as a sum into terms. Else it is the only one."""
    return node.args if node.op == op else (node,)


def conjuncts(*relations: Node) -> list[Node]:
    """List what some relations state, with each chain or "and" taken apart."""
    return [x for r in relations for x in (conjuncts(*r.args) if r.op == "and" else [r])]


def contains(node: Node, *ops: Op) -> bool:
    """Tell whether any of these operations occurs."""
    return any(part.op in ops for part in walk(node))


def binding(binder: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """Split a binder's operands into those in which its variable is bound, and the rest."""
    reach = len(binder.args) if binder.op in OPTIMA else 2
    return binder.args[:reach], binder.args[reach:]


def free_names(node: Node) -> set[str]:
    """Return the names of the symbols that no binder binds, dimensions included."""
    if node.op == "symbol":
        return {node.name}.union(*map(free_names, node.shape))
    if node.op in BINDERS:
        inside, outside = binding(node)
        bound = set().union(*map(free_names, inside)) - {node.args[1].name}
        return bound.union(*map(free_names, outside))
    return set().union(*map(free_names, node.args))


def is_inner_product(node: Node) -> bool:
    """Tell a scalar that is a product of arrays."""
    return node.op == "mul" and not node.shape and any(arg.shape for arg in node.args)
