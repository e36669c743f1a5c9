"""Evaluate the expectations and derivatives in a tree, and derive closed forms."""

from __future__ import annotations

from dataclasses import replace

from mdlsym.calculus.derivation import Derivation, Line
from mdlsym.calculus.derivatives import differentiate, is_structured
from mdlsym.calculus.grams import as_wisharts
from mdlsym.calculus.matrices.reading import Reader
from mdlsym.calculus.moments import Averager, with_implied_properties
from mdlsym.calculus.normal import collect, tidy
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import INFINITY, make, mul, rebuild, substitute, symbol
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, contains, free_names, walk

_NAMES = {"variance": "Subtract the squared mean", "covariance": "Subtract the product of means"}
_CONVENTION = "Take the gradient G, symmetric or Hermitian like X, with df = tr(G^T dX)"


def resolve(node: Node, scope: Scope, *, symmetric: bool = False) -> Derivation:
    """Replace each expectation, variance, covariance and derivative by its closed form.

    The rest of the tree, which may be a relation, stays as it was written.

    Parameters
    ----------
    symmetric
        Differentiate by a symmetric or Hermitian matrix, under the convention of
        :func:`mdlsym.calculus.derivatives.differentiate`. Books disagree there, so a claim
        that differs from the result may be right under another convention.

    Returns
    -------
    Derivation
        Its ``conditions`` are enough for the moments to exist, and leave out what the
        declarations imply. Off them a moment diverges, unless its coefficient happens to vanish.
        A moment that never exists is infinity, with a false condition.

    Raises
    ------
    OutOfReach
        If any of them lies outside the calculus.
    """
    working: list[Line] = []
    conditions: list[Node] = []

    def visit(node: Node, scope: Scope) -> Node:
        if not contains(node, *MOMENTS, "derivative"):
            return node
        if node.op in BINDERS:
            body, index, *bounds = node.args
            inner, index = _entered(node, scope)
            body = visit(substitute(body, {node.args[1]: index}), inner)
            if any(index.name in free_names(condition) for condition in conditions):
                raise OutOfReach(f"whether the moments in {to_latex(node)} exist is not known")
            return make(node.op, body, index, *(visit(b, scope) for b in bounds), value=node.value)
        node = rebuild(node, lambda arg: visit(arg, scope))
        if node.op == "derivative":
            body, variable = node.args
            result = differentiate(body, variable, scope, node.value == "conj", symmetric=symmetric)
            declared = (scope.variables.get(name) for name in free_names(variable))
            title = (
                _CONVENTION if any(v and is_structured(v) for v in declared) else "Differentiate"
            )
        elif node.op == "probability":
            raise OutOfReach("a probability is outside the calculus")
        elif node.op in MOMENTS:
            moment, extended = as_wisharts(node, scope)
            if moment != node:
                working.append(("A Gram matrix of Gaussian columns is a Wishart matrix", moment))
            averager = Averager(Reader(extended), working)
            result, title = tidy(averager.moment(moment)), _NAMES.get(node.op, "Collect")
            if averager.diverges:
                result = mul(INFINITY, make("ones", *node.shape)) if node.shape else INFINITY
            conditions.extend(averager.conditions)
        else:
            return node
        working.append((title, Node("eq", (node, result))))
        return result

    tree = visit(node, with_implied_properties(scope))
    return Derivation(tree, scope, tuple(working), tuple(dict.fromkeys(conditions)))


def _entered(binder: Node, scope: Scope) -> tuple[Scope, Node]:
    """Declare a bound variable, under a new name if its own means something outside."""
    index = binder.args[1]
    laws = [variable.law for variable in scope.variables.values() if variable.law]
    shapes = [size for variable in scope.variables.values() for size in variable.symbol.shape]
    if any(index.name in free_names(node) for node in [*laws, *shapes]):
        while index.name in scope.variables:
            index = symbol(index.name + "prime")
    counts = binder.op in ("sum", "product")
    variables = {**scope.variables, index.name: Variable(index, "integer" if counts else "real")}
    bounds = [bound for bound in scope.constraints if index.name not in free_names(bound)]
    if counts and not any(part.value == "infinity" for part in walk(binder.args[2])):
        bounds.append(make("ge", index, binder.args[2]))
    return replace(scope, variables=variables, constraints=tuple(bounds)), index


def derive(node: Node, scope: Scope) -> Derivation:
    """Return the closed form of an expression, collected, with its steps and conditions.

    Moments and derivatives are evaluated, a limit or an expression with an ``O()`` term is
    expanded, and any other expression is collected.

    Raises
    ------
    InputError
        If the tree is a relation.
    OutOfReach
        If a part has no closed form in the calculus.
    """
    if node.op in (*RELATIONS, "and", "or", "define", "follows"):
        raise InputError("derive takes an expression, such as one side of this; check takes both")
    derivation = resolve(node, scope, symmetric=True)
    tree, working = derivation.tree, derivation.working
    if derivation.conditions and INFINITY in walk(tree) and INFINITY not in walk(node):
        raise OutOfReach(f"{to_latex(node)} has no value: the expectation diverges")
    if contains(node, "order", "limit"):
        from mdlsym.calculus.series import expand

        series = expand(tree, scope)
        conditions = derivation.conditions + series.conditions
        return replace(series, working=working + series.working, conditions=conditions)
    if node.op not in (*MOMENTS, "derivative"):
        tree = collect(tree, with_implied_properties(scope))
        working += (("Collect", tree),)
    for part in walk(node):
        if part.op in ("integral", "sum", "product") and contains(tree, part.op):
            raise OutOfReach(f"the calculus has no closed form for {to_latex(part)}")
    return replace(derivation, tree=tree, working=working)
