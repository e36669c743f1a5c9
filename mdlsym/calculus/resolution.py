"""Evaluate what the calculus knows in a tree, from the inside out."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.derivatives.gradients import differentiate, is_structured
from mdlsym.calculus.indices import without_deltas
from mdlsym.calculus.logarithms import with_split_logarithms
from mdlsym.calculus.moments.conditions import independent
from mdlsym.calculus.moments.extremes import is_over_members
from mdlsym.calculus.moments.means import moment
from mdlsym.calculus.presentation import in_real_terms
from mdlsym.calculus.scopes import (
    all_observed,
    inside,
    with_implied_properties,
    with_indices_in_range,
)
from mdlsym.calculus.working import Diverges, Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import IMAGINARY, INFINITY, ONE, ZERO, make, mul, rebuild
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, MOMENTS, OPTIMA, Node, Op, contains, free_names, walk

INFERENCE = frozenset[Op]({"pdf", "fisher", "crb", "divergence"})
CLOSABLE = frozenset[Op]({"integral", "sum", "product", "antiderivative"})
EVALUATED = MOMENTS | INFERENCE | OPTIMA | frozenset[Op]({"derivative"})
"""The operations that ``resolve`` always removes."""

_TITLES = {
    "variance": "Subtract the squared mean",
    "covariance": "Subtract the product of means",
    "derivative": "Differentiate",
    "crb": "Invert the information matrix",
}
_CONVENTION = (
    "The gradient by a symmetric or Hermitian matrix X is taken to be the G with df = tr(G^T dX) "
    "for each dX of that kind, and a symmetric X has a symmetric G."
)


def resolve(node: Node, scope: Scope, *, symmetric: bool = False) -> Derivation:
    """Replace each moment, probability, density, bound, optimum and derivative by its closed form.

    So too each integral and sum that an exact rule covers, under conditions that the declarations
    imply. The rest of the tree, which may be a relation, stays as it was written.

    Parameters
    ----------
    symmetric
        Differentiate by a symmetric or Hermitian matrix, under the convention of
        :func:`~.gradients.differentiate`. Books disagree there, so a claim
        that differs from the result may be right under another convention.

    Returns
    -------
    Derivation
        It is ``exact``. Its ``conditions`` are enough for the moments to exist, and leave out what
        the declarations imply. Off them a moment diverges, unless its coefficient happens to
        vanish. A moment that never exists is infinity, with a false condition.

    Raises
    ------
    OutOfReach
        If one of the first kind lies outside the calculus.
    """
    resolver = Resolver(Working(), symmetric)
    return resolver.derivation(resolver.visit(node, prepared(node, scope)), scope)


def prepared(node: Node, scope: Scope) -> Scope:
    """Add to a scope what its laws, and the formula's indices, imply."""
    return with_indices_in_range(node, with_implied_properties(scope))


class Resolver:
    """Walks a tree, and keeps the steps and the conditions."""

    def __init__(self, working: Working, symmetric: bool) -> None:
        self.working, self.symmetric, self.convention = working, symmetric, ""
        self.obstacles: list[tuple[Node, OutOfReach]] = []
        """Why each integral or sum was left as it is."""
        self.presumed: list[tuple[Node, Scope]] = []

    def derivation(self, tree: Node, scope: Scope) -> Derivation:
        working = self.working
        conditions = independent(working.conditions, all_observed(scope))
        lines, presumed = tuple(working.lines), tuple(self.presumed)
        return Derivation(
            tree, scope, lines, conditions, self.convention, working.exact, presumed=presumed
        )

    def visit(self, node: Node, scope: Scope) -> Node:
        if not contains(node, *EVALUATED, *CLOSABLE):
            return node
        written = node
        if node.op in ("sum", "product", "integral", "array"):
            node = self._within(node, scope)
        elif node.op == "limit":
            node = self._towards(node, scope)
        elif is_over_members(node):  # it is left to the mean around it
            return node
        elif (
            node.op == "entry"
            and node.args[0].op == "derivative"
            and not node.args[0].args[0].shape
        ):
            body, variable = node.args[0].args
            by_entry = make(
                "derivative",
                body,
                make("entry", variable, *node.args[1:]),
                value=node.args[0].value,
            )
            is_free = variable.op == "symbol" and not is_structured(scope.variables[variable.name])
            node = rebuild(by_entry if is_free else node, lambda arg: self.visit(arg, scope))
        elif node.op in OPTIMA:
            own = scope.variables.get(node.args[1].name, Variable(node.args[1]))
            inner = scope.declaring(own if contains(node, "pdf") else replace(own, law=None))
            node = rebuild(node, lambda arg: self.visit(arg, inner))
        else:
            node = rebuild(node, lambda arg: self.visit(arg, scope))
        self._presume(node, written, scope)
        if node.op in CLOSABLE:
            return self._closed(node, scope)
        if node.op not in EVALUATED:
            return node
        result = self._evaluated(node, scope)
        self.working.step(_TITLES.get(node.op, "Collect"), Node("eq", (node, result)))
        return result

    def _presume(self, node: Node, written: Node, scope: Scope) -> None:
        """Note the kinks of a closed form, and the binders that a rule treats as constants."""
        if node.op == "derivative" and node.args[0] != written.args[0]:
            self.presumed.append((node, scope))
        elif node.op in EVALUATED or node.op in CLOSABLE:
            own = free_names(node.args[1]) if node.op in BINDERS else set()
            for part in (part for arg in node.args for part in walk(arg, skip=BINDERS)):
                if part.op in BINDERS - OPTIMA and not own & free_names(part):
                    self.presumed += [(part, scope)] * (not random_variables(part, scope))

    def _within(self, node: Node, scope: Scope) -> Node:
        for variable in random_variables(node.args[0], scope):
            is_parameter = variable.law and node.args[1].name in free_names(variable.law)
            if (
                is_parameter
                and node.args[1] not in variable.indices
                and contains(node.args[0], *MOMENTS)
            ):
                raise OutOfReach(
                    f"{node.args[1].name} is both bound in {to_latex(node)} and a parameter of the "
                    f"law of {variable.symbol.name}; rename one of them"
                )
        body, index, inner = inside(node, scope)
        known = len(self.working.conditions)
        body = self.visit(body, inner)
        if any(index.name in free_names(c) for c in self.working.conditions[known:]):
            raise OutOfReach(f"whether each term of {to_latex(node)} exists is not known")
        return make(node.op, body, index, *(self.visit(end, scope) for end in node.args[2:]))

    def _towards(self, node: Node, scope: Scope) -> Node:
        """A law that depends on the variable of a limit moves with it."""
        body, variable, point = node.args
        inner = scope.declaring(scope.variables.get(variable.name, Variable(variable)))
        conditions = self.working.conditions
        known, body = len(conditions), self.visit(body, inner)
        if conditions[known:]:
            from mdlsym.calculus.series.expansion import lasting

            conditions[known:] = lasting(conditions[known:], node, inner)
        return make("limit", body, variable, self.visit(point, scope), value=node.value)

    def _closed(self, node: Node, scope: Scope) -> Node:
        """Leave a sum over entries or members to the normal form, and what no rule covers."""
        if node.op == "sum" and is_over_entries(node):
            return node
        from mdlsym.calculus.integrals.closed import closed_form

        if node.op == "antiderivative" and self.working.strict:
            return node
        try:
            return self.working.first(lambda attempt: closed_form(node, scope, attempt))
        except OutOfReach as obstacle:
            self.obstacles.append((node, obstacle))
            return node

    def _evaluated(self, node: Node, scope: Scope) -> Node:
        if node.op == "derivative":
            return self._derivative(node, scope)
        if node.op in MOMENTS and not any(arg.op == "given" for arg in node.args):
            return self._moment(node, scope)
        from mdlsym.calculus.inference import conditioning, information, optima

        first, *others = node.args
        match node.op:
            case "pdf":
                return conditioning.pdf(first, scope, self.working)
            case "fisher":
                return information.fisher(first, others, scope, self.working)
            case "crb":
                assert isinstance(node.value, int)
                return information.bound(first, others, node.value, scope, self.working)
            case "divergence":
                return information.divergence(first, others[0], scope, self.working)
            case op if op in OPTIMA:
                return optima.optimum(node, all_observed(scope), self.working)
        return conditioning.conditional_moment(node, scope, self.working)

    def _derivative(self, node: Node, scope: Scope) -> Node:
        body, variable = node.args
        declared = (scope.variables.get(name) for name in free_names(variable))
        if any(is_structured(candidate) for candidate in declared if candidate):
            self.convention = _CONVENTION
        if contains(body, "exp", "product"):
            body = with_split_logarithms(body, all_observed(scope))
        slope = differentiate(body, variable, scope, node.value == "conj", symmetric=self.symmetric)
        return without_deltas(slope, scope)

    def _moment(self, node: Node, scope: Scope) -> Node:
        drawn = [variable.symbol.name for variable in random_variables(node, scope)]
        if node.value and drawn[1:] and not all(name in node.name for name in drawn):
            raise OutOfReach(f"{to_latex(node)} may average over only some of its random variables")
        guessed = [name for name, v in scope.variables.items() if v.origin == "guess"]
        if not drawn and not free_names(node).isdisjoint(guessed):
            raise OutOfReach(
                f"nothing in {to_latex(node)} has a law; declare one, such as x ~ N(0, S)"
            )
        try:
            value = moment(node, scope, self.working)
        except Diverges:
            if not self.working.strict:
                raise
            self.working.conditions.append(make("lt", ONE, ZERO))
            return mul(INFINITY, make("ones", *node.shape)) if node.shape else INFINITY
        return (
            _real_if(node.args[0], value, all_observed(scope))
            if node.op != "probability"
            else value
        )


def is_over_entries(total: Node) -> bool:
    """Tell whether the index of a finite sum or product picks entries, columns or members."""
    picks = (
        i for part in walk(total.args[0]) if part.op in ("entry", "column") for i in part.args[1:]
    )
    return any(total.args[1].name in free_names(index) for index in picks)


def _real_if(body: Node, value: Node, scope: Scope) -> Node:
    """The mean of a real function is real."""
    if IMAGINARY in walk(value):
        with suppress(OutOfReach):
            if vanishes(make("im", body), scope):
                return in_real_terms(value, scope)
    return value
