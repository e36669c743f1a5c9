"""Take logarithms of products apart, so that those of densities become polynomials."""

from collections.abc import Callable

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus.scopes import holds, inside
from mdlsym.formula.build import ONE, TWO, ZERO, E, add, div, make, mul, rebuild, sub
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, contains


def log_of_positives(node: Node) -> Node:
    """Return the logarithm of a product whose factors are all positive, as a density's are."""
    return _logarithm(node, lambda _: True, lambda _: True)


def with_split_logarithms(node: Node, scope: Scope) -> Node:
    """Split each logarithm as far as its factors are known to be positive."""
    if not contains(node, "log"):
        return node
    if node.op in ("sum", "product"):
        body, index, inner = inside(node, scope)
        return make(node.op, with_split_logarithms(body, inner), index, *node.args[2:])
    if node.op in BINDERS:
        return node
    node = rebuild(node, lambda arg: with_split_logarithms(arg, scope))
    if node.op != "log" or node.shape:
        return node
    if node.args[0].op == "product":
        body, index, inner = inside(node.args[0], scope)
        if holds(make("gt", body, ZERO), inner):
            total = make("sum", make("log", body), index, *node.args[0].args[2:])
            return with_split_logarithms(total, scope)
    return _logarithm(
        node.args[0],
        lambda x: holds(make("gt", x, ZERO), scope),
        lambda x: vanishes(make("im", x), scope),
    )


def _logarithm(
    node: Node, is_positive: Callable[[Node], bool], is_real: Callable[[Node], bool]
) -> Node:
    def log(x: Node) -> Node:
        return _logarithm(x, is_positive, is_real)

    if node in (ONE, E):
        return ZERO if node == ONE else ONE
    if not any(arg.shape for arg in node.args):
        match node.op, node.args:
            case "mul", factors if sum(not is_positive(x) for x in factors) < 2:
                return add(*map(log, factors))
            case "div", (top, bottom) if is_positive(bottom):
                return sub(log(top), log(bottom))
            case "exp", (exponent,) if is_real(exponent):
                return exponent
            case "sqrt", (base,):
                return div(log(base), TWO)
            case "pow", (base, exponent) if is_positive(base) and is_real(exponent):
                return mul(exponent, log(base))
    return make("log", node)
