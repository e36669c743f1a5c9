"""Evaluate the expectations and derivatives in a tree, and derive closed forms."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from mdlsym.algebra.matrices.entrywise import LARGEST_DETERMINANT, EntrywiseReader, is_small
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.normal import collect, tidy
from mdlsym.calculus.derivation import Derivation, Line
from mdlsym.calculus.derivatives.gradients import differentiate, is_structured
from mdlsym.calculus.moments.averaging import Averager, with_implied_properties
from mdlsym.calculus.moments.conditions import holds_eventually, independent
from mdlsym.calculus.moments.grams import as_wisharts
from mdlsym.calculus.shortening import polished
from mdlsym.errors import InputError, OutOfReach
from mdlsym.formula.build import INFINITY, make, mul, rebuild, substitute, symbol
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, Node, contains, free_names, walk

_TITLES = {"variance": "Subtract the squared mean", "covariance": "Subtract the product of means"}
_CONVENTION = (
    "The gradient by a symmetric or Hermitian matrix X is taken to be the G with df = tr(G^T dX) "
    "for each dX of that kind, and a symmetric X has a symmetric G."
)


def resolve(node: Node, scope: Scope, *, symmetric: bool = False) -> Derivation:
    """Replace each expectation, variance, covariance and derivative by its closed form.

    The rest of the tree, which may be a relation, stays as it was written.

    Parameters
    ----------
    symmetric
        Differentiate by a symmetric or Hermitian matrix, under the convention of
        :func:`~.gradients.differentiate`. Books disagree there, so a claim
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
    resolver = _Resolver(symmetric)
    tree = resolver.visit(node, with_implied_properties(scope))
    conditions = independent(resolver.conditions, scope)
    return Derivation(tree, scope, tuple(resolver.working), conditions, resolver.convention)


@dataclass
class _Resolver:
    """Walks a tree from the inside out, and keeps the steps and the conditions."""

    symmetric: bool
    working: list[Line] = field(default_factory=list)
    conditions: list[Node] = field(default_factory=list)
    convention: str = ""

    def visit(self, node: Node, scope: Scope) -> Node:
        if not contains(node, *MOMENTS, "derivative"):
            return node
        if node.op in BINDERS:
            return self._binder(node, scope)
        node = rebuild(node, lambda arg: self.visit(arg, scope))
        if node.op == "derivative":
            title, result = "Differentiate", self._derivative(node, scope)
        elif node.op in MOMENTS:
            title, result = _TITLES.get(node.op, "Collect"), self._moment(node, scope)
        else:
            return node
        self.working.append((title, Node("eq", (node, result))))
        return result

    def _binder(self, node: Node, scope: Scope) -> Node:
        body, variable, *bounds = node.args
        inner, index = _entered(node, scope)
        known = len(self.conditions)
        body = self.visit(substitute(body, {variable: index}), inner)
        if node.op == "limit":
            new = self.conditions[known:]
            self.conditions[known:] = [c for c in new if not holds_eventually(c, node, inner)]
        if any(index.name in free_names(condition) for condition in self.conditions[known:]):
            raise OutOfReach(f"whether the moments in {to_latex(node)} exist is not known")
        bounds = [self.visit(bound, scope) for bound in bounds]
        return make(node.op, body, index, *bounds, value=node.value)

    def _derivative(self, node: Node, scope: Scope) -> Node:
        body, variable = node.args
        declared = (scope.variables.get(name) for name in free_names(variable))
        if any(is_structured(candidate) for candidate in declared if candidate):
            self.convention = _CONVENTION
        return differentiate(body, variable, scope, node.value == "conj", symmetric=self.symmetric)

    def _moment(self, node: Node, scope: Scope) -> Node:
        if node.op == "probability":
            raise OutOfReach("a probability is outside the calculus")
        moment, scope = as_wisharts(node, scope)
        if moment != node:
            self.working.append(("A Gram matrix of Gaussian columns is a Wishart matrix", moment))
        if any(part.op == "det" and _is_small_polynomial(part, scope) for part in walk(moment)):
            moment = rebuild(moment, lambda arg: tidy(EntrywiseReader(scope).read(arg)))
        averager = Averager(Reader(scope), self.working)
        result = tidy(averager.moment(moment))
        self.conditions += averager.conditions
        if averager.diverges:
            return mul(INFINITY, make("ones", *node.shape)) if node.shape else INFINITY
        return result


def _is_small_polynomial(det: Node, scope: Scope) -> bool:
    """Tell whether to expand a determinant by entries. That of a Wishart has its own rules."""
    laws = [v.law.name for v in scope.around(det).variables.values() if v.law]
    return is_small(det.args[0], LARGEST_DETERMINANT) and bool({"N", "CN"} & set(laws))


def _entered(binder: Node, scope: Scope) -> tuple[Scope, Node]:
    """Declare a bound variable, under a new name if its own means something outside.

    A law that depends on the variable of a limit moves with it.
    """
    body, index = binder.args[:2]
    laws = [variable.law for variable in scope.variables.values() if variable.law]
    shapes = [size for variable in scope.variables.values() for size in variable.symbol.shape]
    outside = set[str]().union(*map(free_names, [*laws, *shapes]))
    if binder.op == "limit" and index.name in outside:
        return scope, index
    for name, variable in scope.variables.items():
        law = variable.law
        if law and name in free_names(body) and index.name in free_names(law):
            raise OutOfReach(
                f"{index.name} is both bound in {to_latex(binder)} and a parameter of the law of "
                f"{name}; rename one of them"
            )
    if index.name in outside:
        while index.name in scope.variables:
            index = symbol(index.name + "prime")
    counts = binder.op in ("sum", "product")
    variables = {**scope.variables, index.name: Variable(index, "integer" if counts else "real")}
    bounds = list(scope.constraints_without(index.name))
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
        from mdlsym.calculus.series.expansion import expand

        series = expand(tree, scope)
        conditions = derivation.conditions + series.conditions
        return replace(series, working=working + series.working, conditions=conditions)
    if node.op not in (*MOMENTS, "derivative"):
        tree = collect(tree, with_implied_properties(scope))
        working += (("Collect", tree),)
    unwanted = (
        ("integral", "product") if node.op == "derivative" else ("integral", "sum", "product")
    )
    for part in walk(node):
        if part.op in unwanted and contains(tree, part.op):
            raise OutOfReach(f"the calculus has no closed form for {to_latex(part)}")
    result = polished(tree, scope)
    working += (("Simplify", result),) * (result != tree)
    return replace(derivation, tree=result, working=working)
