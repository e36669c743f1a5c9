"""Work out what to generate from some formulas: their values, arguments and domain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import ONE, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, contains, free_names, walk

MOST_OPERATIONS = 600
MOST_VARIABLES = 40
DEEPEST = 60
_NAMING = ("eq", "define", "approx")


@dataclass(frozen=True)
class Problem:
    """The expressions to evaluate, and a scope that holds just their arguments."""

    values: tuple[Node, ...]
    scope: Scope

    @property
    def has_arrays(self) -> bool:
        return any(part.shape for value in self.values for part in walk(value))


def pose(trees: Sequence[Node], scope: Scope, gradient: Sequence[str] = ()) -> Problem:
    """Return the problem of some formulas, followed by their derivatives by some variables."""
    named: set[str] = set()
    values = [_right_side(tree, named) for tree in trees]
    symbols = {part.name: part for v in values for part in walk(v) if part.op == "symbol"}
    for name in gradient:
        if name not in symbols or not any(name in free_names(value) for value in values):
            raise InputError(f"there is no gradient by {name}: the formula has no such variable")
    values += [make("derivative", value, symbols[name]) for value in values for name in gradient]
    for place, value in enumerate(values):
        _check_size(value)
        if contains(value, *MOMENTS, "derivative"):
            from mdlsym.calculus import resolve

            derivation = resolve(value, scope)
            values[place] = _by_entries(derivation.tree)
            scope = replace(scope, constraints=(*scope.constraints, *derivation.conditions))
            _check_size(derivation.tree)
    return Problem(tuple(values), _arguments(values, scope, named))


def _by_entries(tree: Node) -> Node:
    """Write each sum of multiples of all unit vectors, as in a gradient, as the list of those."""
    if not tree.shape or not tree.args:
        return tree
    if tree.op == "sum" and tree.shape == (tree.args[3], ONE) and tree.args[2] == ONE:
        body, index = tree.args[:2]
        unit = make("column", make("identity", tree.args[3]), index)
        if entry := _multiple(body, unit):
            return make("array", entry, *tree.args[1:])
    return replace(tree, args=tuple(map(_by_entries, tree.args)))


def _multiple(vector: Node, unit: Node) -> Node | None:
    """Return the scalar by which a vector is a multiple of another."""
    if vector == unit or not vector.shape:
        return ONE if vector.shape else vector
    is_scaled = vector.op in ("mul", "div") and sum(bool(arg.shape) for arg in vector.args) == 1
    if vector.op != "add" and not is_scaled:
        return None
    parts = [_multiple(arg, unit) for arg in vector.args]
    return make(vector.op, *filter(None, parts)) if all(parts) else None


def _right_side(tree: Node, named: set[str]) -> Node:
    if tree.op == "and" and all(step.op in _NAMING for step in tree.args):
        if any(a.args[1] != b.args[0] for a, b in zip(tree.args, tree.args[1:], strict=False)):
            raise InputError("there are several equations; give each as a formula of its own")
        tree = replace(tree.args[0], args=(tree.args[0].args[0], tree.args[-1].args[1]))
    if tree.op in _NAMING:
        left, right = tree.args
        if left.op == "symbol" and left.name in free_names(right):
            raise InputError(f"{left.name} is on both sides; give an expression for it alone")
        named |= {left.name} if left.op == "symbol" else set()
        return right
    if tree.op in (*RELATIONS, "and", "or", "follows"):
        raise InputError("this is a statement, which has no value; give an expression or y = ...")
    return tree


def _arguments(values: Sequence[Node], scope: Scope, named: set[str]) -> Scope:
    free = set[str]().union(*map(free_names, values))
    parts = [part for value in values for part in walk(value)]
    named = named | {part.args[1].name for part in parts if part.op in BINDERS}
    has_arrays = any(part.shape for part in parts)
    variables = {
        name: declared
        for name, declared in scope.variables.items()
        if name in free
        or (
            not (name in named or declared.law or declared.origin == "guess")
            and (has_arrays or not declared.symbol.shape)
        )
    }
    for part in parts:
        if part.op == "symbol" and part.name in free:
            variables.setdefault(part.name, Variable(part))
    if len(variables) > MOST_VARIABLES:
        raise OutOfReach(f"a formula may have at most {MOST_VARIABLES} variables")
    # The reader keeps undeclared symbols off singularities, but a removable one gets its limit.
    guessed = {name for name, declared in variables.items() if declared.origin == "guess"}
    bounds = (b for b in scope.constraints if b.op != "ne" or not free_names(b) & guessed)
    return replace(scope, variables=variables, constraints=tuple(dict.fromkeys(bounds)))


def _check_size(tree: Node) -> None:
    level, count = [tree], 0
    for _ in range(DEEPEST):
        level = [arg for part in level for arg in part.args]
        count += len(level)
        if count > 20 * MOST_OPERATIONS:
            raise OutOfReach(f"a formula may have at most {MOST_OPERATIONS} operations")
    if level:
        raise OutOfReach(f"a formula may be nested at most {DEEPEST} deep")
