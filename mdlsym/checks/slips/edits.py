"""Every tree that differs from a side by one slip of the pen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from mdlsym.formula import build
from mdlsym.formula.build import MINUS_ONE, ONE, TWO
from mdlsym.formula.tree import MOMENTS, Node, operation, walk
from mdlsym.numeric.forward.setting import COUNTING
from mdlsym.theory.names import BINDING, UP_TO, arguments, indices, is_density, is_name
from mdlsym.theory.premises import constant

Kind = Literal[
    "sign", "factor", "number", "power", "function", "one",
    "symbol", "index", "transpose", "conjugate", "order", "dropped", "added",
]  # fmt: skip
STRONG: tuple[Kind, ...] = ("sign", "factor", "number", "power", "function", "one")
Change = tuple[Kind, Node]

_TWINS = {"sin": "cos", "sinh": "cosh", "erf": "erfc", "min": "max", "floor": "ceiling"}
_TWINS |= {"sum": "product", "re": "im", "log": "exp"}
_TWINS |= {other: one for one, other in _TWINS.items()}
_WRAPPERS = ("sqrt", "log", "exp", "factorial", "abs")
_FLIPS = ("transpose", "adjoint", "conj")


@dataclass(frozen=True)
class Site:
    """A node, with the nodes above it and its place among the operands of each."""

    node: Node
    above: tuple[tuple[Node, int], ...] = ()

    @property
    def parent(self) -> Node | None:
        return self.above[-1][0] if self.above else None

    def below(self) -> Iterator["Site"]:
        yield self
        if self.node.op not in ("atom", "order", "little_o"):
            for k, arg in enumerate(self.node.args):
                is_variable = k == 1 and self.node.op in (*BINDING, *UP_TO)
                if not is_variable and not (k == 0 and is_negative(self.node)):
                    yield from Site(arg, (*self.above, (self.node, k))).below()

    def with_node(self, new: Node) -> Node:
        """Return the whole side, with this node replaced."""
        for parent, k in reversed(self.above):
            new = replace(parent, args=(*parent.args[:k], new, *parent.args[k + 1 :]), span=(0, 0))
        return new

    @property
    def is_index(self) -> bool:
        return any(k < len(indices(p)) or (p.op == "entry" and k > 0) for p, k in self.above)

    @property
    def is_averaged(self) -> bool:
        return any(parent.op in MOMENTS for parent, _ in self.above)

    @property
    def is_term(self) -> bool:
        """Tell a whole product: no mere factor of one."""
        return self.parent is None or self.parent.op != "mul" or is_negative(self.parent)


@dataclass(frozen=True)
class Edit:
    kind: Kind
    site: Site
    new: Node
    side: Node
    """The whole side after the edit."""
    everywhere: bool = False

    @property
    def is_strong(self) -> bool:
        return self.kind in STRONG


def is_negative(node: Node) -> bool:
    return node.op == "mul" and len(node.args) == 2 and node.args[0] == MINUS_ONE


def negated(node: Node) -> Node:
    return node.args[1] if is_negative(node) else Node("mul", (MINUS_ONE, node))


def edits(side: Node, names: Sequence[Node], *, arrayed: bool) -> Iterator[Edit]:
    """Yield the strong edits, then the weak ones. A node that recurs is also edited throughout."""
    sites = list(Site(side).below())
    counts = {site.node: 0 for site in sites}
    for site in sites:
        counts[site.node] += 1
    for changes in (_strong, lambda site: _weak(site, names, arrayed=arrayed)):
        seen = set()
        for site in reversed(sites):
            for kind, new in changes(site):
                yield Edit(kind, site, new, site.with_node(new))
                if counts[site.node] > 1 and kind != "added" and (site.node, new) not in seen:
                    seen.add((site.node, new))
                    yield Edit(kind, site, new, _throughout(side, site.node, new), everywhere=True)


def _throughout(node: Node, old: Node, new: Node) -> Node:
    if node == old:
        return new
    args = tuple(
        arg if k == 1 and node.op in BINDING else _throughout(arg, old, new)
        for k, arg in enumerate(node.args)
    )
    same = all(a is b for a, b in zip(args, node.args, strict=True))
    return node if same else replace(node, args=args, span=(0, 0))


def times(factor: Node, node: Node) -> Node:
    if is_negative(node):
        return negated(times(factor, node.args[1]))
    return Node("mul", (factor, *(node.args if node.op == "mul" else (node,))))


def _without(node: Node, k: int) -> Node:
    rest = (*node.args[:k], *node.args[k + 1 :])
    return Node(node.op, rest) if len(rest) > 1 else rest[0]


def _is_quantity(site: Site) -> bool:
    conditions = (
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "and",
        "or",
        "given",
        "order",
        "little_o",
        *UP_TO,
    )
    is_size = any(parent.op in ("identity", "ones") for parent, _ in site.above)
    is_called = site.parent is not None and site.parent.op == "prime"
    is_varied = bool(site.above) and site.above[-1][1] == 1 and site.above[-1][0].op == "derivative"
    return not (site.node.op in conditions or is_size or is_called or is_varied)


def _strong(site: Site) -> Iterator[Change]:
    node, parent = site.node, site.parent
    if not _is_quantity(site):
        return
    is_exponent = parent is not None and parent.op == "pow" and site.above[-1][1] == 1
    if node.op == "number" and not node.text:
        value = node.fraction
        for other in dict.fromkeys((value + 1, value - 1, 2 * value, value / 2, value * value)):
            if other not in (value, *[0] * bool(parent and is_negative(parent))) and (
                other != 1 if is_exponent else other.denominator == 1
            ):
                is_member = site.is_index and parent is not None and parent.op != "add"
                kind: Kind = "index" if is_member else "power" if is_exponent else "number"
                yield kind, build.number(other)
    if site.is_index:
        if node.op == "symbol":
            yield from _shifted(node, "index")
        return
    if site.is_term and not (parent and is_negative(parent)):
        if not _is_signed_above(site):
            yield "sign", negated(node)
        if node.op != "number" or is_exponent:
            yield "factor", times(TWO, node)
            yield "factor", times(Node("div", (ONE, TWO)), node)
    is_counted = node.op == "symbol" or (node.args and not (parent and parent.op in ("mul", "add")))
    if is_counted and node.op != "number":
        yield from _shifted(node, "one")
    if node.op not in ("number", "pow") and not is_negative(node) and not is_exponent:
        yield from (("power", Node("pow", (node, power))) for power in (TWO, MINUS_ONE))
        yield "power", Node("sqrt", (node,))
    if node.op in _WRAPPERS or (node.op == "pow" and constant(node.args[1])):
        yield "function" if node.op != "pow" else "power", node.args[0]
    if node.op in ("sum", "functional", "div") or (
        is_name(node) and (site.is_term or arguments(node))
    ):
        yield "function", Node("log", (node,))
    if node.op in _TWINS:
        yield "function", replace(node, op=operation(_TWINS[node.op]), span=(0, 0))
    if node.op == "div":
        yield "power", Node("div", node.args[::-1])
    if node.op == "pow" and node.args[1] == TWO and node.args[0].op == "symbol":
        yield from (
            ("one", Node("mul", (node.args[0], s))) for _, s in _shifted(node.args[0], "one")
        )
    for k in range(1, len(node.args) if node.op == "mul" and not is_negative(node) else 0):
        yield "sign", Node("add", (_product(node.args[:k]), _product(node.args[k:])))
    if node.op == "cases" and len(node.args) == 3 and node.args[2] == build.ZERO:
        yield "one", node.args[0]
    for k, arg in enumerate(node.args if node.op in ("add", "mul") else ()):
        if (constant(arg) or arg.op == "constant" or _is_fraction(arg)) and not is_negative(node):
            yield "one" if node.op == "add" else "factor", _without(node, k)


def _is_signed_above(site: Site) -> bool:
    """Tell a place where a minus sign would be the same as one on the whole term, or absurd."""
    parent, k = site.above[-1] if site.above else (site.node, -1)
    is_operand = parent.op in ("div", *_FLIPS, "trace") or (parent.op == "pow" and k == 0)
    return k >= 0 and (is_operand or parent.op in ("sum", "product"))


def _product(factors: tuple[Node, ...]) -> Node:
    return Node("mul", factors) if len(factors) > 1 else factors[0]


def _is_a_power_of_two(node: Node) -> bool:
    return node.op == "pow" and node.args[0] == TWO


def _is_fraction(node: Node) -> bool:
    return node.op == "div" and all(arg.op == "number" for arg in node.args)


def _shifted(node: Node, kind: Kind) -> Iterator[Change]:
    terms = node.args if node.op == "add" else (node,)
    return ((kind, Node("add", (*terms, step))) for step in (ONE, negated(ONE)))


def _weak(site: Site, names: Sequence[Node], *, arrayed: bool) -> Iterator[Change]:
    node, parent = site.node, site.parent
    if node.op == "given" and len(node.args) == 2:
        yield "order", Node("given", node.args[::-1])
    if not _is_quantity(site):
        return
    if site.is_index:
        if node.op in ("symbol", "number"):
            places = {i: None for name in names for i in indices(name) if i != node and not i.args}
            yield from (("index", place) for place in places)
        elif node.op == "add":
            yield "index", node.args[0]
        return
    if is_name(node):
        alike = (other for other in names if len(arguments(other)) == len(arguments(node)))
        yield from (("symbol", other) for other in alike if other != node)
        if node.op == "apply" and parent and parent.op != "prime":
            if not is_density(node):
                yield "power", Node("prime", (node,), 1)
            others = {
                o.name: None for o in names if len(o.args) == len(node.args) and o.op == "apply"
            }
            yield from (("symbol", Node("apply", node.args, n)) for n in others if n != node.name)
    if node.op == "prime":
        assert isinstance(node.value, int)
        yield "symbol", replace(node, value=node.value + 1, span=(0, 0))
        yield "symbol", replace(node, value=node.value - 1) if node.value > 1 else node.args[0]
    if is_name(node) and not (parent and parent.op in _FLIPS):
        yield "conjugate", Node("conj", (node,))
    if node.op in ("transpose", "adjoint"):
        yield "conjugate", Node("adjoint" if node.op == "transpose" else "transpose", node.args)
    if node.op in _FLIPS:
        yield "conjugate" if node.op == "conj" else "transpose", node.args[0]
    elif (
        arrayed
        and (is_name(node) or node.op in ("add", "pow"))
        and parent
        and parent.op not in _FLIPS
    ):
        yield "transpose", Node("transpose", (node,))
    if node.op in ("add", "mul") and not is_negative(node):
        yield from (("dropped", _without(node, k)) for k in range(len(node.args)))
    if node.op == "div":
        yield "dropped", node.args[0]
    for k in range(
        len(node.args) - 1 if node.op == "mul" and arrayed and not is_negative(node) else 0
    ):
        yield (
            "order",
            Node("mul", (*node.args[:k], node.args[k + 1], node.args[k], *node.args[k + 2 :])),
        )
    if node.op == "mul" and arrayed and not is_negative(node):  # a factor that stands twice
        for factor, k in product(
            dict.fromkeys(filter(is_name, node.args)), range(1, len(node.args))
        ):
            yield "added", Node("mul", (*node.args[:k], factor, *node.args[k:]))
    if site.is_term and node.op in ("mul", "div") and any(map(_is_a_power_of_two, walk(node))):
        yield "factor", times(Node("log", (TWO,)), node)
    plain = [name for name in names if len(arguments(name)) < 2]
    if (site.is_term and node.op != "number") or (parent and parent.op == "div"):
        for name in plain:
            yield "added", times(name, node) if node != ONE else name
            yield "added", Node("div", (node, name))
            yield "added", times(Node("pow", (name, TWO)), node)
    if node.op == "symbol" and node.name in COUNTING:
        for name in (name for name in names if name.value in COUNTING and name != node):
            yield from (("added", Node("add", (node, term))) for term in (negated(name), name))
    if node.op == "add":
        yield from (
            ("added", Node("add", (*node.args, term))) for n in plain for term in (n, negated(n))
        )


def candidates(*trees: Node, most: int = 14) -> list[Node]:
    """Return the names that a slip may have confused, as they are written."""
    found = {part: None for tree in trees for part in walk(tree) if is_name(part)}
    for density in list(filter(is_density, found)):  # and the marginals, for Bayes' rule
        marginals = ((*indices(density), variable) for variable in arguments(density))
        found |= dict.fromkeys(replace(density, args=args) for args in marginals)
    return [replace(name, span=(0, 0)) for name in found if len(list(walk(name))) < 8][:most]
