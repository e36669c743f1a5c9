"""Find where the index of a family starts and ends: from its declared range, or from its use."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import FLIPPED, OPTIMA, Node, free_names, walk
from mdlsym.latex.families.bounds import axes, gap, minus, plus

Change = Callable[[Node], Node]
_OPEN = "_count"


def open_size(letter: str) -> Node:
    """Name the number of values that an index takes, while no range is known."""
    return build.symbol(letter + _OPEN)


def is_open(name: str, scope: Scope) -> bool:
    variable = scope.variables.get(name)
    return name.endswith(_OPEN) and bool(variable and variable.origin == "guess")


def declared_range(scope: Scope, letter: str) -> tuple[Node | None, Node | None]:
    """Return the first and the last value that the declarations allow an index."""
    index, ends = build.symbol(letter), dict[str, Node]()
    for bound in scope.constraints:
        if bound.op in FLIPPED and index in bound.args:
            flipped = bound.args[1] == index
            op, end = FLIPPED[bound.op] if flipped else bound.op, bound.args[not flipped]
            step = {"gt": ONE, "lt": build.MINUS_ONE}.get(op, ZERO)
            if not any(name in "ijk" or is_open(name, scope) for name in free_names(end)):
                ends.setdefault(op[0], plus(end, step))
    return ends.get("g"), ends.get("l")


def fixed(scope: Scope, size: Node, low: Node, high: Node) -> tuple[Scope, Change]:
    """Give an open size its range. Also return the change that this makes to a tree."""
    shift = minus(ONE, low)
    length = plus(high, shift)
    if length.op == "number" and (length.fraction < 2 or length.fraction.denominator != 1):
        raise ShapeError("a family needs a whole number of members, and at least two")

    def change(node: Node) -> Node:
        if node.op == "symbol":
            return build.substitute(node, {size: length})
        args = list(map(change, node.args))
        if node.op == "array" and size.name in free_names(node.args[3]):
            args[2:] = minus(args[2], shift), minus(args[3], shift)
        elif node.op in ("entry", "column") and shift != ZERO:
            sizes = node.args[0].shape[node.op == "column" :]
            moved = zip(args[1:], sizes, strict=False)
            args[1:] = [plus(index, shift) if along == size else index for index, along in moved]
        return node if args == list(node.args) else make(node.op, *args, value=node.value)

    variables = {name: v for name, v in scope.variables.items() if name != size.name}
    done = replace(scope, variables=variables).mapped(change)
    variables = dict(done.variables)
    for name, old in scope.variables.items():
        if size in old.symbol.shape and old.indices and shift != ZERO:
            variables[name] = _shifted(variables[name], old, size, shift)
    for name in free_names(length) & variables.keys():
        variables[name] = replace(variables[name], field="integer")
    filled = [make("ge", length, ONE)] if free_names(length) else []
    return replace(done, variables=variables, constraints=(*done.constraints, *filled)), change


def _shifted(holder: Variable, old: Variable, size: Node, shift: Node) -> Variable:
    """Record a shift, and restate the law for the member at each place of the array."""
    sizes = [along for along in old.symbol.shape if along != ONE][-len(old.indices) :]
    shifts = list(old.shifts or [ZERO] * len(sizes))
    axis = sizes.index(size)
    shifts[axis], index = shift, old.indices[axis]
    law = holder.law and tidy(build.substitute(holder.law, {index: minus(index, shift)}))
    return replace(holder, law=law, shifts=tuple(shifts))


def tidy(node: Node) -> Node:
    """Collect the terms of each index."""
    node = build.rebuild(node, tidy)
    if node.op in ("entry", "column"):
        return make(node.op, node.args[0], *map(build.dimension, node.args[1:]))
    return node


def collapsed(node: Node) -> Node:
    """Write the list of all of an array's entries or columns as that array."""
    turned = node.op == "transpose" and node.args[0].op == "array"
    node = build.rebuild(node, collapsed)
    if node.op == "transpose" and node.args[0].op == "transpose" and turned:
        return node.args[0].args[0]
    member, counters = node, list[tuple[Node, Node]]()
    while member.op == "array":
        counters.insert(0, (member.args[1], member.args[2]))
        member = member.args[0]
    places = [place for place, _ in axes(member)]
    if not counters or len(places) != len(counters):
        return node
    base = member.args[0]
    if free_names(base) & {counter.name for counter, _ in counters}:
        return node
    for order, whole in ((places, base), (places[::-1], make("transpose", base))):
        runs = (
            gap(p, k) == gap(ONE, low) is not None
            for p, (k, low) in zip(order, counters, strict=True)
        )
        if all(runs) and whole.shape == node.shape:
            return whole
    return node


@dataclass(frozen=True)
class IndexSpan:
    """The lowest and the highest place that a formula reads along one size of an array."""

    array: Node
    size: Node
    low: Node
    high: Node
    running: bool


def uses(node: Node, ranges: Mapping[Node, tuple[Node, ...]]) -> Iterator[IndexSpan]:
    for index, size in axes(node):
        low = high = index
        for variable, ends in reversed(list(ranges.items())):
            low, high = _extreme(low, variable, ends), _extreme(high, variable, ends[::-1])
        yield IndexSpan(node.args[0], size, low, high, running=low != index)
    for k, arg in enumerate(node.args):
        ends = _ends(node) if not k else ()
        yield from uses(arg, {**ranges, node.args[1]: ends} if ends else ranges)


def _ends(binder: Node) -> tuple[Node, ...]:
    if binder.op in OPTIMA:
        ends = declared_range(Scope(constraints=binder.args[2:]), binder.args[1].name)
        return (ends[0], ends[1]) if ends[0] and ends[1] else ()
    return binder.args[2:] if binder.op in ("sum", "product", "array") else ()


def _extreme(index: Node, variable: Node, ends: tuple[Node, ...]) -> Node:
    if variable.name not in free_names(index):
        return index
    slope = gap(*(build.substitute(index, {variable: value}) for value in (ONE, ZERO)))
    return build.dimension(build.substitute(index, {variable: ends[(slope or 0) < 0]}))


def placed(trees: list[Node], scope: Scope) -> tuple[list[Node], Scope, list[str]]:
    """Close each open size by the first tree's use of it, and say which lengths are guesses."""
    caveats = []
    for name in [name for name in scope.variables if is_open(name, scope)]:
        size, tree = build.symbol(name), trees[0]
        found = [use for use in uses(tree, {}) if use.size == size]
        found = [use for use in found if name not in free_names(use.high)]
        if any(build.INFINITY in walk(end) for use in found for end in (use.low, use.high)):
            raise ShapeError(f"the declared family {found[0].array} cannot be infinite")
        low, high = declared_range(scope, name.removesuffix(_OPEN))
        ranges = {(use.low, use.high) for use in found if use.running}
        if not high and len(ranges) != 1 and (whole := _whole(tree, size)):
            caveats.append(
                f"it is not said how many members {whole} has; declare its index's range"
            )
        low = _first(found, low)
        high = high or _last(found, low) or minus(plus(size, low), ONE)
        kept = scope.variables[name]
        scope, change = fixed(scope, size, low, high)
        trees = list(map(change, trees))
        sizes = {n: replace(kept, symbol=build.symbol(n), origin="user") for n in free_names(high)}
        declared = {
            n: old for n, old in scope.variables.items() if n not in sizes or old.origin != "guess"
        }
        scope = replace(scope, variables={**sizes, **declared})
    return trees, _within(trees[0], scope), caveats


def _whole(node: Node, size: Node) -> str:
    """Name a family that is used as a whole."""
    if node.op == "symbol" or node.op == "array":
        return str(node.value or "a defined family") if size in node.shape else ""
    indexed = node.op in ("entry", "column") and node.args[0].op == "symbol"
    return next(filter(None, (_whole(arg, size) for arg in node.args[indexed:])), "")


def _first(found: list[IndexSpan], declared: Node | None) -> Node:
    lows = [use.low for use in found if use.running or use.low.op == "number"]
    negative = (low for low in lows if low.op == "mul" and low.args[0] == build.MINUS_ONE)
    numbers = [low for low in (*lows, declared or ONE) if low.op == "number"]
    return next(negative, None) or min(*numbers, ONE, ONE, key=lambda low: low.fraction)


def _last(found: list[IndexSpan], first: Node) -> Node | None:
    """Return the end of the sums, or of a member beyond it, if they can be compared."""
    highs = [use.high for use in found if use.running] or [use.high for use in found]
    if not highs or any(gap(high, highs[0]) is None for high in highs):
        return None
    if free_names(highs[0]) and not any(use.running for use in found):
        return None
    if not free_names(highs[0]) and any(free_names(use.high) for use in found):
        return highs[0] if len({use.high for use in found if use.running}) == 1 else None
    steps = [gap(high, highs[0]) for high in (plus(first, ONE), *(use.high for use in found))]
    return plus(highs[0], build.number(max(step for step in steps if step is not None)))


def _within(tree: Node, scope: Scope) -> Scope:
    """Require that sums and laws stay within the families that they read."""
    holders = {v.symbol: v for v in scope.variables.values() if v.indices}
    found = [use for use in uses(tree, {}) if use.array in holders and use.running]
    for holder in holders.values():
        if holder.law and holder.symbol.name in free_names(tree):
            sizes = [(ONE, size) for size in holder.symbol.shape if size != ONE]
            ranges = dict(zip(holder.indices[::-1], sizes[::-1], strict=False))
            found += [use for use in uses(holder.law, ranges) if use.running]
    conditions = []
    for use in found:
        for below, above in ((ONE, use.low), (use.high, use.size)):
            room = gap(above, below)
            if room is None and build.INFINITY not in (*walk(above), *walk(below)):
                conditions.append(make("le", below, above))
            elif room is None or room < 0:
                raise ShapeError(f"an index runs past the members of {use.array}")
    return scope.given(*conditions)
