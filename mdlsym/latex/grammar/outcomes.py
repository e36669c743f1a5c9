"""Write the moments of variables of any law as sums over finitely many outcomes.

This loses nothing. By Richter's theorem, whatever finitely many means a law gives, some law with
finitely many outcomes gives them too. So the outcomes, their weights and their number become
free symbols: a counterexample is a law, and a proof covers every law.
"""

from dataclasses import replace
from itertools import count

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import (
    MOMENTS,
    RELATIONS,
    UP_TO_A_CONSTANT,
    Node,
    contains,
    free_names,
    walk,
)
from mdlsym.latex.families.bounds import bounded, for_all
from mdlsym.latex.families.members import entry


def with_outcomes(tree: Node, scope: Scope) -> tuple[Node, Scope]:
    """Expand each moment that holds a variable of any law, in a formula and in its premises."""
    used = scope.around(tree).variables
    spaces = {name: space for name, space in scope.arbitrary.items() if name in used}
    if not spaces or not any(contains(node, *MOMENTS) for node in (tree, *scope.constraints)):
        return tree, scope
    laws = [variable.law for variable in used.values() if variable.law]
    inferred = (p for p in walk(tree) if p.op in ("given", "pdf", "fisher", "crb"))
    if named := set[str]().union(*map(free_names, (*laws, *inferred))) & spaces.keys():
        raise ShapeError(f"{min(named)} needs a named law here")
    if tree.op not in (*RELATIONS, *UP_TO_A_CONSTANT, "and", "or", "iff") and contains(
        tree, *MOMENTS
    ):
        reason = f"the moments of {min(spaces)} have no closed form until it has a named law"
        raise ShapeError(f"{reason}; a relation among them can be checked")
    is_unbound = not laws and not any(contains(bound, *MOMENTS) for bound in scope.constraints)
    if is_unbound and tree.op == "eq" and all(map(_is_a_plain_chance, tree.args)):
        # A law may sit at any one point, so only the same event always has the same probability.
        return make("iff", *(side.args[0] for side in tree.args)), scope
    expansion = _Expansion(scope, spaces)
    constraints = [expansion.apply(bound) for bound in scope.constraints]
    for bound in scope.constraints:
        if not contains(bound, *MOMENTS):
            constraints += expansion.at_every_outcome(bound)
    tree = expansion.apply(tree)
    variables, constraints = (
        {**scope.variables, **expansion.variables},
        [*constraints, *expansion.bounds],
    )
    return tree, replace(scope, variables=variables, constraints=tuple(constraints))


def _is_a_plain_chance(node: Node) -> bool:
    return node.op == "probability" and not contains(node.args[0], *MOMENTS)


class _Expansion:
    def __init__(self, scope: Scope, spaces: dict[str, str]) -> None:
        self.scope, self.spaces = scope, spaces
        self.variables: dict[str, Variable] = {}
        self.bounds: list[Node] = []
        self.weights: dict[str, Node] = {}
        self.outcomes: dict[str, Node] = {}
        self.counter = (name for k in count(1) if (name := f"omega_{k}") not in scope.variables)
        for name, space in spaces.items():
            old, size = scope.variables[name], build.symbol(f"{space}_count")
            if space not in self.weights:
                weights = self.weights[space] = build.symbol(f"{space}_weights", size)
                self.variables |= {
                    size.name: Variable(size, "integer"),
                    weights.name: Variable(weights),
                }
                self.bounds += [make("ge", size, ONE), *bounded("gt", weights, ZERO)]
            values = self.outcomes[name] = build.symbol(
                f"{name}_values", *old.symbol.shape[:1], size
            )
            self.variables[values.name] = replace(old, symbol=values)

    def at(self, node: Node, space: str, index: Node) -> Node:
        names = (name for name, own in self.spaces.items() if own == space)
        table = {self.scope.variables[n].symbol: entry(self.outcomes[n], (index,)) for n in names}
        return build.substitute(node, table)

    def spaces_of(self, node: Node) -> list[str]:
        return sorted({self.spaces[name] for name in free_names(node) & self.spaces.keys()})

    def at_every_outcome(self, bound: Node) -> list[Node]:
        indices = []
        for space in self.spaces_of(bound):
            indices.append(build.symbol(next(self.counter)))
            bound = self.at(bound, space, indices[-1])
        return for_all(bound, indices) if indices else []

    def mean(self, body: Node) -> Node:
        variables = self.scope.variables
        drawn = any(variables[name].law for name in free_names(body) & variables.keys())
        spaces, body = self.spaces_of(body), make("expectation", body) if drawn else body
        for space in spaces:
            index, weights = build.symbol(next(self.counter)), self.weights[space]
            weight, ends = entry(weights, (index,)), (index, ONE, weights.shape[0])
            total = make("sum", build.mul(weight, self.at(body, space, index)), *ends)
            body = build.div(total, make("sum", weight, *ends))
        return body

    def apply(self, node: Node) -> Node:
        node = build.rebuild(node, self.apply)
        if node.op not in MOMENTS or not self.spaces_of(node):
            return node
        if node.op == "expectation":
            return self.mean(node.args[0])
        if node.op == "probability":
            return self.mean(make("cases", ONE, node.args[0], ZERO))
        left, right = node.args[0], node.args[-1]

        def turned(side: Node) -> Node:
            return make("adjoint" if side.shape else "conj", side)

        means = build.mul(self.mean(left), turned(self.mean(right)))
        return build.sub(self.mean(build.mul(left, turned(right))), means)
