"""Work out the members of a recursion such as ``x_{k+1} := a x_k``.

A member is stepped back to the earliest one that the formula needs. If the recursion is affine,
that one is then written in terms of the first.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.families.bounds import gap, minus, plus
from mdlsym.latex.families.extents import tidy
from mdlsym.latex.families.members import entry, numbered

MAX_STEPS = 24
MAX_NODES = 50_000


def unrolled(tree: Node, scope: Scope) -> tuple[Node, Scope, list[str]]:
    """Apply the recursions. Also name those of which the formula holds a member left free."""
    free, rules = [], {rule.args[0].args[0].name: rule for rule in scope.recursions}
    while rules:  # one that others use comes after them
        used = set[str]().union(*(free_names(rule) - {name} for name, rule in rules.items()))
        name = min(rules, key=used.__contains__)
        laws = (variable.law for variable in scope.around(tree).variables.values() if variable.law)
        if name in used or any(name in free_names(law) for law in laws):
            raise ShapeError(
                f"the recursion of {name} cannot be used in a law or by its own inputs"
            )
        recursion = _Recursion(rules.pop(name), scope, tree)
        tree = recursion.apply(tree)
        counters = set[str]().union(*map(free_names, recursion.conditions))
        variables = {
            **scope.variables,
            **{n: Variable(build.symbol(n), "integer") for n in counters},
        }
        constraints = (*scope.constraints, *recursion.conditions)
        scope = replace(scope, variables=variables, constraints=constraints)
        free += [name] * recursion.is_loose
    return tree, scope, free


class _Recursion:
    def __init__(self, rule: Node, scope: Scope, tree: Node) -> None:
        head, self.body = rule.args
        self.array, self.head = head.args[:2]
        self.index = scope.variables[self.array.name].indices[0]
        self.lags = {part: gap(self.head, part.args[1]) or 0 for part in self.members(self.body)}
        if not all(lag > 0 for lag in self.lags.values()):
            raise ShapeError(f"the recursion of {self.array} must use earlier members only")
        self.order = max(self.lags.values())
        self.given = numbered(scope, self.array.name.removesuffix("bold"))
        places = [part.args[1] for part in self.members(tree)]
        numbers = [place.fraction for place in places if place.op == "number"]
        self.start = build.number(min(self.given, default=int(min(numbers, default=0) == 1)))
        self.earliest: list[Node] = []
        for place in places:
            self.earliest = [old for old in self.earliest if (gap(old, place) or 0) <= 0]
            if all(gap(old, place) is None for old in self.earliest):
                self.earliest.append(place)
        self.free = free_names(tree)
        bound = any(not free_names(place) <= self.free for place in places)
        self.is_anchored = bool(self.given) or bound or len(self.earliest) > 1
        if not self.is_anchored:  # go back as far as the rule does, since x_k alone is arbitrary
            reach = Fraction(gap(self.head, self.index) or 0) - self.order
            self.earliest = [_lowered(place, reach) for place in self.earliest]
        self.conditions: list[Node] = []
        self.is_loose = bool(places) and any(self.array in walk(c) for c in scope.constraints)
        self.known: dict[Node, tuple[Node, int]] = {}

    def members(self, node: Node) -> Iterator[Node]:
        indexed = (part for part in walk(node) if part.op in ("entry", "column"))
        return (part for part in indexed if part.args[0] == self.array)

    def apply(self, node: Node) -> Node:
        if node == self.array:
            raise ShapeError(f"{self.array} is given by a recursion, so it needs its index")
        if node.op in ("entry", "column") and node.args[0] == self.array:
            return self.value(build.dimension(node.args[1]))[0]
        return build.rebuild(node, self.apply)

    def value(self, place: Node) -> tuple[Node, int]:
        """Return a member, and a bound on its number of nodes."""
        if place.op == "number" and place.fraction in self.given:
            return self.given[int(place.fraction)], 1
        if place not in self.known:
            self.known[place] = self.computed(place)
        return self.known[place]

    def computed(self, place: Node) -> tuple[Node, int]:
        floors = [self.start] if place.op == "number" else self.earliest
        steps = next((step for floor in floors if (step := gap(place, floor)) is not None), 0)
        if place.op == "number" and steps < 0:
            raise ShapeError(f"the recursion of {self.array} starts at {self.start}")
        if self.order <= steps <= MAX_STEPS:
            earlier = [minus(place, build.number(lag)) for lag in self.lags.values()]
            values = {entry(self.array, (before,)): self.value(before) for before in earlier}
            body = self.at(self.body, place)
            size = sum(values[part][1] if part in values else 1 for part in walk(body))
            if size <= MAX_NODES:
                return build.substitute(body, {old: new for old, (new, _) in values.items()}), size
        elif place.op == "number" and steps < self.order:
            return entry(self.array, (place,)), 1
        if place.op != "number" and free_names(place) <= self.free:
            self.conditions.append(make("ge", place, self.start))
        if closed := self.is_anchored and self.closed(place):
            return closed, 100
        if steps >= self.order:
            raise ShapeError(f"the recursion of {self.array} grows too large to write out")
        self.is_loose |= self.is_anchored
        return entry(self.array, (place,)), 1

    def at(self, node: Node, place: Node) -> Node:
        """Take a part of the rule at the step that gives this member."""
        return tidy(build.substitute(node, {self.index: minus(plus(place, self.index), self.head)}))

    def closed(self, place: Node) -> Node | None:
        """Solve x_k = A x_{k-1} + b_k."""
        parts = _affine(self.body, next(iter(self.lags))) if self.order == 1 else None
        if parts is None or len(self.given) > 1:
            return None
        slope, rest = parts
        varies = self.index.name in free_names(slope)
        if varies and slope.shape:
            return None
        taken = free_names(self.body) | free_names(place) | self.free
        names = (letter + "prime" * k for k in range(99) for letter in "lrs")
        outer, inner, *_ = (build.symbol(name) for name in names if name not in taken)

        def carried(value: Node, since: Node) -> Node:
            if varies:
                gain = make("product", self.at(slope, inner), inner, plus(since, ONE), place)
            else:
                gain = build.power(slope, minus(place, since))
            return value if slope == ONE or slope.op == "identity" else build.mul(gain, value)

        first = carried(self.value(self.start)[0], self.start)
        if rest is None:
            return first
        driven = carried(self.at(rest, outer), outer)
        return build.add(first, make("sum", driven, outer, plus(self.start, ONE), place))


def _lowered(place: Node, most: Fraction) -> Node:
    """Lower the number that is added to an index, to this at most."""
    added = place.args[-1].fraction if place.op == "add" and place.args[-1].op == "number" else 0
    return (
        plus(place, build.number(min(most - added, Fraction(0)))) if place.op != "number" else place
    )


def _affine(node: Node, x: Node) -> tuple[Node, Node | None] | None:
    """Split a node that holds x into A and b, where it is A x + b."""
    if node == x:
        return make("identity", x.shape[0]) if x.shape else ONE, None
    holding = [arg for arg in node.args if x in walk(arg)]
    others = [arg for arg in node.args if x not in walk(arg)]
    parts = [part for arg in holding if (part := _affine(arg, x))]
    if len(parts) < len(holding) or not parts:
        return None
    if node.op == "add":
        rests = [*others, *(rest for _, rest in parts if rest)]
        return build.add(*(slope for slope, _ in parts)), build.add(*rests) if rests else None
    if node.op == "div" and holding == [node.args[0]]:
        others = [build.div(ONE, node.args[1])]
    elif node.op != "mul" or len(holding) > 1:
        return None
    shaped = [arg for arg in node.args if arg.shape]
    if holding[0].shape and shaped[-1] != holding[0]:
        return None
    slope, rest = parts[0]
    idle = slope == ONE or (slope.op == "identity" and len(shaped) > 1)
    scaled = build.mul(*others, *([] if idle else [slope]))
    return scaled, rest and build.mul(*others, rest)
