"""The conditions under which a formula has a value: no zero divisor, no kink, convergence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mdlsym.algebra.matrices.reading import is_euclidean
from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS
from mdlsym.catalogue.elementary import OFF_THE_CUT
from mdlsym.formula.build import INFINITY, ZERO, E, make
from mdlsym.formula.templates import about, fill
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, Op, free_names, walk

if TYPE_CHECKING:
    from mdlsym.algebra.facts import Facts

_OPPOSITES: dict[Op, Op] = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
_OF_LAWS = frozenset[Op]({"pdf", "fisher", "crb", "divergence", "law"})
_HARMLESS = frozenset(
    {"add", "mul", "block", "identity", "zeros", "ones", "and", "or", "iff", "det", *RELATIONS}
    | {"propto", "eq_const", "given", "conj", "re", "im", "adjoint", "exp"}
    | {name for name, operator in OPERATORS.items() if operator.linear}
)


def exists(node: Node) -> Node:
    """State that a formula has a value, where no simpler condition says so."""
    size = make("norm", node, value="fro") if node.shape else make("abs", node)
    return make("lt", size, INFINITY)


@dataclass(frozen=True)
class Demand:
    """That a formula has a value, and is smooth in the ``moving`` variables.

    Attributes
    ----------
    evaluated
        Whether the calculus has shown that its moments, integrals, series and limits converge.
    trusts_fixed_parts
        Whether the parts that do not move are taken to have values.
    """

    facts: Facts
    moving: frozenset[str] = frozenset()
    evaluated: bool = False
    trusts_fixed_parts: bool = False

    def unmet(self, node: Node) -> Iterator[Node]:
        """Yield the conditions that the facts do not show, those of the operands first."""
        moves = bool(self.moving & free_names(node))
        if node.op in ("order", "little_o") or not node.args or self.trusts_fixed_parts > moves:
            return
        if node.op == "cases":
            yield from self._by_cases(node)
        elif node.op in BINDERS | MOMENTS:
            yield from self._enclosed(node)
        elif node.op == "derivative":
            moving = self.moving | free_names(node.args[1])
            yield from replace(self, moving=moving).unmet(node.args[0])
        elif node.op == "pow" and _is_squared_length(node):
            yield from self.unmet(node.args[0].args[0])
        else:
            for operand in node.args:
                yield from self.unmet(operand)
            moving = self.moving if moves else frozenset()
            for need in _needs(node, self.facts, moving, self.evaluated):
                if need is None or not self.facts.shows(need):
                    yield _readable(need, self.facts) if need else exists(node)

    def _by_cases(self, node: Node) -> Iterator[Node]:
        tests, facts = node.args[1::2], self.facts
        for test in tests:
            yield from replace(self, moving=frozenset()).unmet(test)
        is_covered = len(node.args) % 2 or facts.shows(make("or", *tests))
        is_steady = not any(self.moving & free_names(test) for test in tests)
        branches = zip(node.args[::2], where_each_case(node, facts), strict=False)
        if not (is_covered and is_steady) or any(
            any(replace(self, facts=known).unmet(value)) for value, known in branches
        ):
            yield exists(node)

    def _enclosed(self, node: Node) -> Iterator[Node]:
        """Handle a binder or a moment. A condition on its inner variables cannot be stated."""
        is_finite = node.op in ("sum", "product", "array", "integral") and not any(
            INFINITY in walk(end) for end in node.args[2:]
        )
        if node.op in MOMENTS:
            facts, bodies = self.facts, node.args
            own = {name for name, variable in facts.scope.variables.items() if variable.law}
        else:
            facts, bodies, own = self.facts.inside(node), node.args[:1], {node.args[1].name}
            for end in node.args[2:] if is_finite else ():
                yield from self.unmet(end)
        moving = self.moving
        if is_finite:
            moving = moving | own if node.op == "integral" else moving - own
        inner = replace(self, facts=facts, moving=moving)
        laws = (facts.scope.variables[name].law for name in own & free_names(node))
        is_discrete = node.op in ("sum", "product", "array") or (
            node.op in MOMENTS and any(law and LAWS[law.name].values == "integer" for law in laws)
        )
        if self.evaluated and not is_discrete:  # a point without a value then has no weight
            for body in bodies:
                for part in _free_of(own, body):
                    yield from inner.unmet(part)
            return
        found = [condition for body in bodies for condition in inner.unmet(body)]
        yield from (condition for condition in found if not own & free_names(condition))
        is_regular = not any(own & free_names(condition) for condition in found)
        if not (is_regular and (is_finite or self.evaluated or node.op == "probability")):
            yield exists(node)


def where_each_case(node: Node, facts: Facts) -> list[Facts]:
    """Return what is known in each branch of a ``cases``, the last "otherwise" included."""
    known = []
    for test in node.args[1::2]:
        known.append(facts.given(test))
        facts = facts.given(opposite) if (opposite := negation(test)) else facts
    return [*known, facts]


def negation(relation: Node) -> Node | None:
    """State that a relation between real scalars, or an equation between scalars, fails."""
    if relation.op in ("and", "or"):
        parts = [part for part in map(negation, relation.args) if part]
        is_whole = len(parts) == len(relation.args)
        return make("or" if relation.op == "and" else "and", *parts) if is_whole else None
    is_plain = relation.op in _OPPOSITES and not relation.args[0].shape
    return make(_OPPOSITES[relation.op], *relation.args) if is_plain else None


def _free_of(names: set[str], node: Node) -> Iterator[Node]:
    """Yield the largest parts of a formula that hold none of these names."""
    if not names & free_names(node):
        yield node
    elif node.op in BINDERS:
        yield from _free_of(names | {node.args[1].name}, node.args[0])
    elif node.op != "cases":
        for arg in node.args:
            yield from _free_of(names, arg)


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
    return [] if op == "apply" or (evaluated and op in _OF_LAWS) else [None]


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
