"""Try a broken claim under the other meanings that authors give to its notation."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from mdlsym.checks.search.trial import try_to_break
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import Node, contains, free_names, walk
from mdlsym.numeric.binders.binders import infinite_sign

Rule = Callable[[Node], Node | None]
"""Another meaning of one node, if it has one."""


def excuse(relation: Node, scope: Scope) -> str:
    """Say under what other reading a relation has no counterexample, if there is one."""
    for words, variant in _readings(relation, scope):
        if variant != relation and not try_to_break(variant, scope, effort=0.5).found.witness:
            return words
    return ""


def last_digit(decimal: Node) -> Node:
    """Return one unit in the last place of a quoted decimal."""
    return build.power(build.number(10), int(Decimal(decimal.text).as_tuple().exponent))


def _readings(relation: Node, scope: Scope) -> Iterator[tuple[str, Node]]:
    gradient = "under another convention for the gradient by a symmetric matrix"
    rules: list[tuple[str, Rule]] = [
        (gradient, partial(_symmetric_gradient, scope, paired=False)),
        (gradient, partial(_symmetric_gradient, scope, paired=True)),
        ("with real odd roots in place of principal ones", partial(_real_root, scope)),
        ("if the 1-norm of a matrix sums all its entries", _entrywise_norm),
        ("if (x)_n is the falling factorial", _falling_factorial),
        ("if the error of a wave is measured against its envelope", _against_envelope),
    ]
    for words, rule in rules:
        yield words, _rewritten(relation, rule)
    yield "within the rounding of its decimals", _within_rounding(relation)


def _rewritten(node: Node, rule: Rule) -> Node:
    node = build.rebuild(node, lambda arg: _rewritten(arg, rule))
    return rule(node) or node


def _symmetric_gradient(scope: Scope, node: Node, *, paired: bool) -> Node | None:
    tied = {"symmetric", "hermitian", "diagonal"}
    symbols = {v.symbol for v in scope.variables.values() if v.properties & tied}
    if node.op != "derivative" or node.args[1] not in symbols or not node.shape:
        return None
    both = build.add(node, make("transpose", node))
    return (
        build.sub(both, make("diag", make("diag", node))) if paired else build.div(both, build.TWO)
    )


def _real_root(scope: Scope, node: Node) -> Node | None:
    if node.op != "pow" or node.shape or free_names(node.args[1]):
        return None
    base, exponent = node.args[0], to_sympy(node.args[1], scope)
    fields = {v.field for name, v in scope.variables.items() if name in free_names(base)}
    if not exponent.is_Rational or exponent.q == 1 or exponent.q % 2 == 0 or "complex" in fields:
        return None
    size = build.power(make("abs", base), node.args[1])
    return build.mul(make("sign", base), size) if exponent.p % 2 else size


def _entrywise_norm(node: Node) -> Node | None:
    if node.op != "norm" or node.value != "1" or build.ONE in build.sizes(node.args[0]):
        return None
    return make("norm", make("vec", node.args[0]), value="1")


def _falling_factorial(node: Node) -> Node | None:
    if node.op != "rising":
        return None
    x, n = node.args
    return make("rising", build.add(build.sub(x, n), build.ONE), n)


def _against_envelope(node: Node) -> Node | None:
    """Read f ~ a cos x, at infinity, as f = a (cos x + o(1))."""
    if node.op != "limit" or node.args[0].op != "div" or not infinite_sign(node.args[2]):
        return None
    function, law = node.args[0].args
    waves = {part: build.ONE for part in walk(law) if part.op in ("sin", "cos")}
    if not waves:
        return None
    error = build.div(build.sub(function, law), build.substitute(law, waves))
    return build.add(build.ONE, make("limit", error, *node.args[1:], value=node.value))


def _within_rounding(relation: Node) -> Node:
    """Let each decimal of three or more digits in an equation be off by one in the last."""
    decimals = {n for n in walk(relation) if n.text and len(Decimal(n.text).as_tuple().digits) > 2}
    if relation.op != "eq" or not decimals or contains(relation, "order"):
        return relation
    gap = build.sub(*relation.args)
    moved = (build.substitute(gap, {d: build.add(d, last_digit(d))}) for d in decimals)
    slack = (make("norm", build.sub(other, gap), value="fro") for other in moved)
    return make("le", make("norm", gap, value="fro"), build.add(*slack))
