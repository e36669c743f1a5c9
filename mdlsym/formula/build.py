"""Build formula trees, checking and inferring shapes."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from mdlsym.catalogue import FUNCTIONS, OPERATORS
from mdlsym.errors import ShapeError
from mdlsym.formula.tree import BINDERS, RELATIONS, UP_TO_A_CONSTANT, Node, Op, binding, free_names

Shape = tuple[Node, ...]


def number(value: int | Fraction | str) -> Node:
    """Build an exact number. A decimal given as text remembers its digits."""
    quoted = value if isinstance(value, str) and "." in value else ""
    return Node("number", value=Fraction(value), text=quoted)


ZERO, ONE, MINUS_ONE, TWO = map(number, (0, 1, -1, 2))
PI, E, IMAGINARY, EULER, INFINITY = (
    Node("constant", value=name) for name in ("pi", "e", "i", "euler", "infinity")
)
OPEN = Node("constant", value="?")
"""The size of a bare identity, until a neighbour fixes it."""


def symbol(name: str, *shape: Node) -> Node:
    """Build a scalar, a column (one dimension) or a matrix (two)."""
    sizes = [*map(dimension, shape), ONE, ONE]
    return Node("symbol", value=name, shape=_shape(*sizes[:2]))


def unused(name: str, taken: Container[str]) -> str:
    """Put primes on a name until it is not taken."""
    return unused(name + "prime", taken) if name in taken else name


def add(*terms: Node) -> Node:
    return make("add", *terms) if len(terms) > 1 else (*terms, ZERO)[0]


def mul(*factors: Node) -> Node:
    return make("mul", *factors) if len(factors) > 1 else (*factors, ONE)[0]


def neg(node: Node) -> Node:
    return number(-node.fraction) if node.op == "number" and not node.text else mul(MINUS_ONE, node)


def sub(left: Node, right: Node) -> Node:
    return add(left, neg(right))


def div(top: Node, bottom: Node) -> Node:
    return make("div", top, bottom)


def power(base: Node, exponent: Node | int) -> Node:
    return make("pow", base, number(exponent) if isinstance(exponent, int) else exponent)


def make(op: Op, *args: Node, value: Fraction | str | int | None = None) -> Node:
    """Build any inner node; raise ShapeError if its operands do not fit."""
    if op == "mul":
        return _product(args)
    if op in ("add", "hadamard") or op in RELATIONS:
        args = _alike(args)
    elif op in UP_TO_A_CONSTANT:
        args = (*_alike(args[:2]), *args[2:])
    elif op == "cases":
        values = iter(_alike(args[::2]))
        args = tuple(arg if k % 2 else next(values) for k, arg in enumerate(args))
    elif op == "block":
        assert isinstance(value, int)
        return _block(args, value)
    return Node(op, args, value, _infer(op, args, value))


def zero_like(node: Node) -> Node:
    return make("zeros", *node.shape) if node.shape else ZERO


def rebuild(node: Node, change: Callable[[Node], Node]) -> Node:
    """Apply ``change`` to each operand."""
    args = tuple(map(change, node.args))
    same = all(new is old for new, old in zip(args, node.args, strict=True))
    return node if same else make(node.op, *args, value=node.value)


def rewrite(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Apply a rule to each subtree, the innermost first. Where it returns None, nothing changes."""
    node = rebuild(node, lambda arg: rewrite(arg, rule))
    return rule(node) or node


def substitute(node: Node, table: Mapping[Node, Node]) -> Node:
    """Replace subtrees all at once, leaving bound variables alone and capturing none."""
    if node in table:
        return table[node]
    if node.op == "symbol" and node.shape:
        return symbol(node.name, *(substitute(size, table) for size in node.shape))
    if node.op in BINDERS:
        (inside, outside), variable = binding(node), node.args[1]
        inner = {old: new for old, new in table.items() if old != variable}
        incoming = set().union(*(free_names(new) - free_names(old) for old, new in inner.items()))
        if variable.name in incoming:
            fresh = unused(variable.name, incoming.union(*map(free_names, inside)))
            renamed = {variable: symbol(fresh, *variable.shape)}
            inside = tuple(substitute(arg, renamed) for arg in inside)
        inside = tuple(substitute(arg, inner) for arg in inside)
        outside = tuple(substitute(arg, table) for arg in outside)
        return make(node.op, *inside, *outside, value=node.value)
    return rebuild(node, lambda arg: substitute(arg, table))


def dimension(node: Node) -> Node:
    """Put a size in a canonical form, so that equal sizes are equal trees."""
    if not node.args:
        return node
    terms = sorted(_polynomial(node).items(), key=lambda term: (not term[0], repr(term[0])))
    return add(*(mul(*([] if c == 1 and m else [number(c)]), *m) for m, c in terms if c))


def sizes(node: Node) -> Shape:
    """Return rows and columns, which are 1 for a scalar."""
    return node.shape or (ONE, ONE)


def _polynomial(node: Node) -> Counter[Shape]:
    if node.op == "number" and node.fraction.denominator == 1:
        return Counter({(): int(node.fraction)})
    if node.op == "pow" and node.args[1] == TWO:
        return _polynomial(mul(node.args[0], node.args[0]))
    if node.op not in ("add", "mul"):
        return Counter({(node,): 1})
    total, *others = map(_polynomial, node.args)
    for other in others:
        if node.op == "add":
            total.update(other)
            continue
        left, total = total, Counter()
        for first, a in left.items():
            for second, b in other.items():
                total[tuple(sorted(first + second, key=repr))] += a * b
    return total


def _shape(rows: Node, columns: Node) -> Shape:
    return () if rows == columns == ONE else (rows, columns)


def _mismatch(what: str, *nodes: Node) -> ShapeError:
    shapes = (" x ".join(map(repr, node.shape)) or "scalar" for node in nodes)
    return ShapeError(f"{what}, but got {' and '.join(shapes)}")


def _fit(node: Node, shape: Shape) -> Node:
    """Give a bare identity or a literal zero the shape that its neighbours have."""
    if node == ZERO and shape:
        return make("zeros", *shape)
    if OPEN in node.shape and shape:
        return substitute(node, {OPEN: shape[node.shape.index(OPEN)]})
    return node


def _alike(nodes: Sequence[Node]) -> tuple[Node, ...]:
    model = max(nodes, key=lambda node: (bool(node.shape), OPEN not in node.shape))
    fitted = tuple(_fit(node, model.shape) for node in nodes)
    for node in fitted:
        if node.shape != model.shape:
            raise _mismatch("these must have one shape", model, node)
    return fitted


def _product(factors: Sequence[Node]) -> Node:
    """Multiply in order. A run from a row to a column is a scalar factor of the rest."""
    done: list[Node] = []
    for factor in factors:
        done.append(factor)
        rows = [k for k, node in enumerate(done) if node.shape and node.shape[0] == ONE]
        if factor.shape and factor.shape[1] == ONE and rows:
            done[rows[-1] :] = [_chain(done[rows[-1] :])]
    return _chain(done) if len(done) > 1 else done[0]


def _chain(factors: list[Node]) -> Node:
    places = [k for k, node in enumerate(factors) if node.shape]
    for a, b in pairwise(places):
        factors[b] = _fit(factors[b], (factors[a].shape[1],) * 2)
    for b, a in pairwise(reversed(places)):
        factors[a] = _fit(factors[a], (factors[b].shape[0],) * 2)
        if factors[a].shape[1] != factors[b].shape[0]:
            raise _mismatch("a product needs matching inner sizes", factors[a], factors[b])
    shape = _shape(factors[places[0]].shape[0], factors[places[-1]].shape[1]) if places else ()
    return Node("mul", tuple(factors), shape=shape)


def _block(blocks: Sequence[Node], width: int) -> Node:
    if len(blocks) % width:
        raise ShapeError("the rows of a block matrix differ in length")
    heights, widths = [OPEN] * (len(blocks) // width), [OPEN] * width
    for _ in range(2):  # the second pass hands sizes on through the identities
        for k, block in enumerate(blocks):
            i, j = divmod(k, width)
            if OPEN in block.shape:
                heights[i] = widths[j] = widths[j] if heights[i] == OPEN else heights[i]
            elif block != ZERO:
                heights[i], widths[j] = sizes(block)
    if not any(block.shape for block in blocks):
        heights, widths = [ONE] * len(heights), [ONE] * width
    if OPEN in heights + widths:
        raise ShapeError("the size of a block is not fixed by its neighbours")
    wanted = [_shape(height, across) for height in heights for across in widths]
    fitted = tuple(map(_fit, blocks, wanted))
    if [block.shape for block in fitted] != wanted:
        raise _mismatch("blocks must line up", *blocks)
    return Node("block", fitted, width, _shape(dimension(add(*heights)), dimension(add(*widths))))


def _by_signature(op: Op, args: Sequence[Node]) -> Shape:
    given = [size for arg in args for size in sizes(arg)]
    for signature in OPERATORS[op].shapes:
        operands, result = signature.replace(" ", "").split("->")
        known = {"1": ONE}
        if all(known.setdefault(k, size) == size for k, size in zip(operands, given, strict=False)):
            return _shape(
                *(dimension(mul(*(known[k] for k in side))) for side in result.split(","))
            )
    fault = "needs a square matrix" if operands == "nn" else "is not defined for these shapes"
    raise _mismatch(f"{op} {fault}", *args)


def _infer(op: Op, args: Sequence[Node], value: Fraction | str | int | None) -> Shape:
    first = args[0] if args else ONE
    rows, columns = sizes(first)
    if op in OPERATORS and (first.shape or op not in FUNCTIONS):
        return _by_signature(op, args)
    if op == "pow" and rows != columns:
        raise _mismatch(f"{op} needs a square matrix", first)
    match op:
        case "identity" | "zeros" | "ones":
            return _shape(dimension(first), dimension(args[-1]))
        case "add" | "cases":
            return first.shape
        case "expectation" | "order" | "sum" | "product" | "integral" | "limit":
            return first.shape
        case "given" | "little_o" | "antiderivative":
            return first.shape
        case "array" if columns == ONE:
            length = dimension(add(sub(args[3], args[2]), ONE))
            return _shape(rows, length) if first.shape else _shape(length, ONE)
        case "minimum" | "maximum" if not first.shape:
            return ()
        case "argmin" | "argmax" if not first.shape:
            return args[1].shape
        case "fisher" | "crb":
            wanted = args[1 : value + 1] if isinstance(value, int) else args[1:]
            size = dimension(add(*(mul(*sizes(parameter)) for parameter in wanted)))
            return _shape(size, size)
        case "div" | "pow" if not args[1].shape:
            return first.shape
        case "variance" | "covariance" if columns == sizes(args[-1])[1] == ONE:
            return _shape(rows, sizes(args[-1])[0])
        case "derivative" if not (first.shape and args[1].shape):
            return first.shape or args[1].shape
        case "derivative" if columns == args[1].shape[1] == ONE:  # the Jacobian
            return (rows, args[1].shape[0])
        case _ if op in RELATIONS | UP_TO_A_CONSTANT | {"define", "follows", "law", "apply", "pdf"}:
            return ()
    if any(arg.shape for arg in args):
        raise _mismatch(f"{op} is not defined for these shapes", *args)
    return ()
