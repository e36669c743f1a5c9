"""The conditions under which a formula has a value: no zero divisor, no kink, convergence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mdlsym.algebra.matrices.reading import is_euclidean
from mdlsym.catalogue import FUNCTIONS, OPERATORS
from mdlsym.catalogue.elementary import OFF_THE_CUT
from mdlsym.formula.build import INFINITY, ZERO, E, make
from mdlsym.formula.templates import about, fill
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, free_names, walk

if TYPE_CHECKING:
    from mdlsym.algebra.facts import Facts

_HARMLESS = frozenset(
    {"add", "mul", "block", "identity", "zeros", "ones", "and", "or", "iff", "det", *RELATIONS}
    | {"propto", "eq_const", "given", "conj", "re", "im", "adjoint", "exp"}
    | {name for name, operator in OPERATORS.items() if operator.linear}
)


def exists(node: Node) -> Node:
    """State that a formula has a value, where no simpler condition says so."""
    size = make("norm", node, value="fro") if node.shape else make("abs", node)
    return make("lt", size, INFINITY)


def open_conditions(
    node: Node, facts: Facts, moving: frozenset[str], *, evaluated: bool = False
) -> Iterator[Node]:
    """Yield the conditions that the facts do not show, those of the operands first.

    Parameters
    ----------
    moving
        The variables by which the formula must be smooth.
    evaluated
        Whether the calculus has shown that its moments, integrals, series and limits converge.
    """
    if node.op in ("order", "little_o") or not node.args:
        return
    moves = bool(moving & free_names(node))
    if node.op in (*BINDERS, *MOMENTS, "cases"):
        yield from _enclosed(node, facts, moving, evaluated)
        return
    operands = node.args
    if node.op == "derivative":
        operands, moving = node.args[:1], moving | free_names(node.args[1])
    elif node.op == "pow" and _is_squared_length(node):
        operands = node.args[0].args
    for operand in operands:
        yield from open_conditions(operand, facts, moving, evaluated=evaluated)
    if node.op != "derivative" and not (node.op == "pow" and _is_squared_length(node)):
        for need in _needs(node, facts, moving if moves else frozenset(), evaluated):
            if need is None or not facts.shows(need):
                yield _readable(need, facts) if need else exists(node)


def _is_squared_length(power: Node) -> bool:
    base, k = power.args
    is_even = k.op == "number" and k.fraction > 0 and k.fraction % 2 == 0
    return is_even and (base.op == "abs" or (base.op == "norm" and is_euclidean(base)))


def _readable(need: Node, facts: Facts) -> Node:
    """Leave out what is about complex numbers, where the quantities are real."""
    if need.op in ("and", "or"):
        parts = [_readable(part, facts) for part in need.args if not facts.shows(part)]
        parts = [part for part in parts if facts.holds(part) is None] or parts[:1]
        return make(need.op, *parts) if parts[1:] else parts[0]
    sides = (x.args[0] if x.op == "re" and facts.is_real(x.args[0]) else x for x in need.args)
    return make(need.op, *sides)


def _needs(node: Node, facts: Facts, moving: frozenset[str], evaluated: bool) -> list[Node | None]:
    """List what one operation needs of its operands. None stands for what cannot be stated."""
    op, a = node.op, node.args[0]
    if op in _HARMLESS or (op == "pow" and a == E):
        return []
    if op == "div":
        return [make("ne", node.args[1], ZERO)]
    if op == "pow":
        return _needs_of_power(a, node.args[1], facts, moving)
    if op in FUNCTIONS and not a.shape:
        record = FUNCTIONS[op]
        return [about(node, text) for text in (record.defined, moving and record.smooth) if text]
    match op:
        case "log" | "sqrt":
            return [make("succ" if moving or op == "log" else "succeq", a, ZERO)]
        case "norm" if moving and is_euclidean(node):
            return [make("ne", node, ZERO)]
        case "eigenvalue" if not moving:
            return [make("eq", a, make("adjoint", a))]
        case "norm" | "singular" | "rank" | "pinv" if not moving:
            return []
        case "hyper" if isinstance(node.value, int):
            *lower, z = node.args[node.value :]
            needs: list[Node | None] = [fill("re(b) > 0", b=b) for b in lower]
            disc = fill("abs(z) < 1 or z < 0", z=z) if node.value == len(lower) + 1 else None
            return needs + [disc] * (node.value > len(lower))
    return [] if evaluated or op == "apply" else [None]


def _needs_of_power(base: Node, k: Node, facts: Facts, moving: frozenset[str]) -> list[Node | None]:
    if not moving & free_names(k) and facts.is_integer(k):
        if facts.shows(make("ge", k, ZERO)):
            return []
        return [make("ne", make("det", base) if base.shape else base, ZERO)]
    if base.shape:
        is_mild = not moving and facts.shows(make("gt", k, ZERO))
        return [make("succeq" if is_mild else "succ", base, ZERO)]
    if moving & free_names(base):
        return [fill(OFF_THE_CUT, x=base)]
    return [fill("x != 0 or re(k) > 0" + " or k >= 0" * (not moving), x=base, k=k)]


def _enclosed(node: Node, facts: Facts, moving: frozenset[str], evaluated: bool) -> Iterator[Node]:
    """Handle what has a scope of its own. A condition on its inner variables cannot be stated."""
    if node.op == "cases":
        tests = node.args[1::2]
        branches = zip(node.args[::2], [*map(facts.given, tests), facts], strict=False)
        is_plain = len(node.args) % 2 and not any(moving & free_names(test) for test in tests)
        for test in tests:
            yield from open_conditions(test, facts, frozenset(), evaluated=evaluated)
        if not is_plain or any(any(open_conditions(x, f, moving)) for x, f in branches):
            yield exists(node)
        return
    is_finite = node.op in ("sum", "product", "array", "integral") and not any(
        INFINITY in walk(end) for end in node.args[2:]
    )
    if node.op in MOMENTS:
        inner, bodies = facts, node.args
        own = {name for name, variable in facts.scope.variables.items() if variable.law}
    else:
        inner, bodies, own = facts.inside(node), node.args[:1], {node.args[1].name}
        for end in node.args[2:] if is_finite else ():
            yield from open_conditions(end, facts, moving, evaluated=evaluated)
    moving = (moving | own if node.op == "integral" else moving - own) if is_finite else moving
    found = [c for x in bodies for c in open_conditions(x, inner, moving, evaluated=evaluated)]
    yield from (condition for condition in found if not own & free_names(condition))
    is_regular = not any(own & free_names(condition) for condition in found)
    is_vouched = evaluated and not (is_finite and node.op != "integral")
    if not (is_vouched or (is_regular and (is_finite or node.op == "probability"))):
        yield exists(node)
