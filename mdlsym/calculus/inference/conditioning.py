"""Conditional moments and densities, by Gaussian regression or by Bayes's rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.indices import member
from mdlsym.calculus.inference.models import (
    Observation,
    covariance,
    flattened,
    gaussian_law,
    model_of,
)
from mdlsym.calculus.logarithms import with_split_logarithms
from mdlsym.calculus.moments.means import as_mean, mean, moment
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scopes import all_observed, ancestors, assuming, fresh, holds, observed
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.catalogue import LAWS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    ZERO,
    add,
    div,
    make,
    mul,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import RELATIONS, Node, free_names, operands

_EVENTS = (*RELATIONS, "and", "or")


def conditional_moment(node: Node, scope: Scope, working: Working) -> Node:
    """Evaluate a moment or a probability, one of whose operands is a ``given``."""
    conditions = [c for arg in node.args if arg.op == "given" for c in arg.args[1:]]
    plain = as_mean(make(node.op, *(a.args[0] if a.op == "given" else a for a in node.args)))
    return _Given(conditions, scope).evaluate(_Moment(plain), working)


def pdf(node: Node, scope: Scope, working: Working) -> Node:
    """Return the density of a quantity, perhaps ``given`` others, inside its support."""
    quantity, *conditions = operands(node, "given")
    return _Given(conditions, scope).evaluate(_Density(quantity), working)


class _Moment:
    """A request for a moment, in each of the ways in which conditioning may present it."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def plainly(self, table: dict[Node, Node], scope: Scope, working: Working) -> Node:
        return moment(substitute(self.node, table), scope, working)

    def weighted(self, weight: Node, scope: Scope, working: Working) -> Node:
        total = mean(weight, scope, evidence := working.aside())
        inner = assuming(scope, *evidence.conditions)  # the observations were possible
        working.adopt(replace(evidence, conditions=[]))

        def average(body: Node) -> Node:
            return simplified(div(mean(mul(body, weight), inner, working), total), inner)

        first, second = self.node.args[0], self.node.args[-1]
        if self.node.op == "expectation":
            return average(first)
        means = {x: average(x) for x in (first, second)}
        product = average(mul(first, make("adjoint", second)))
        return sub(product, mul(means[first], make("adjoint", means[second])))


class _Density:
    """A request for a density."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def plainly(self, table: dict[Node, Node], scope: Scope, working: Working) -> Node:
        x, quantity = self.node, substitute(self.node, table)

        def as_gaussian(attempt: Working) -> Node | None:
            if (found := flattened([quantity], scope)) is None:
                return None
            flat = substitute(quantity, found[0])
            if degree(flat, {v.symbol.name for v in random_variables(flat, found[1])}) != 1:
                return None
            law = gaussian_law(flat, found[1])
            attempt.assume(
                [make("succ" if x.shape else "gt", law.args[1], zero_like(law.args[1]))], scope
            )
            attempt.step("Its law is Gaussian", make("follows", x, law))
            return Observation(x, law, scope).density(x)

        is_declared = x.op == "symbol" and not ancestors(random_variables(x, scope), scope)
        if not table and is_declared:
            return self._by_model(scope, working)
        if table:
            return working.first(as_gaussian)
        return working.first(
            as_gaussian, partial(self._by_model, scope), partial(self._by_tail, scope)
        )

    def _by_model(self, scope: Scope, working: Working) -> Node:
        model = model_of(self.node, scope)
        own = {v.symbol.name for v in random_variables(self.node, scope)}
        value = model.total(model.density(model.value), "product")
        return mean(value, observed(scope, own), working)

    def _by_tail(self, scope: Scope, working: Working) -> Node | None:
        x, known = self.node, all_observed(scope)
        is_continuous = all(v.field != "integer" for v in random_variables(x, scope))
        if x.shape or not is_continuous or not vanishes(make("im", x), scope):
            return None
        t = fresh(scope, "tuvw")
        signs = [make("gt", t, ZERO)] * holds(make("ge", x, ZERO), known)
        scope = assuming(scope.declaring(Variable(t)), *signs)
        below = moment(make("probability", make("lt", x, t)), scope, working)
        return substitute(simplified(differentiate(below, t, scope), scope), {t: x})

    def weighted(self, weight: Node, scope: Scope, working: Working) -> Node:
        if self.node.op != "symbol" or ancestors(random_variables(self.node, scope), scope):
            raise OutOfReach(f"the posterior density of {to_latex(self.node)} is not known")
        known = observed(scope, [self.node.name])
        joint = mul(self._by_model(scope, working), mean(weight, known, working))
        total = mean(weight, scope, evidence := working.aside())
        working.adopt(replace(evidence, conditions=[]))
        return simplified(div(joint, total), known)


Request = _Moment | _Density


class _Given:
    """Observations and events. An observation's value is a symbol until the end."""

    def __init__(self, conditions: Sequence[Node], scope: Scope) -> None:
        self.events, self.values, self.back = list[Node](), dict[Node, Node](), dict[Node, Node]()
        for condition in conditions:
            is_value = condition.op == "eq" and not random_variables(condition.args[1], scope)
            data = condition.args[0] if is_value else condition
            if data.op in _EVENTS:
                self.events.append(data)
            elif random_variables(data, scope):
                y = fresh(scope, "uvwz", *data.shape)
                is_real = vanishes(make("im", data), scope)
                scope = scope.declaring(Variable(y, "real" if is_real else "complex"))
                self.values[data], self.back[y] = y, condition.args[1] if is_value else data
        self.scope = scope

    def evaluate(self, request: Request, working: Working) -> Node:
        scope, values = self.scope, dict(self.values)
        while fixed := [
            x
            for x in values
            if x.op == "symbol" and not ancestors(random_variables(x, scope), scope)
        ]:
            scope = observed(scope, [x.name for x in fixed])
            self.back |= {x: self.back[values.pop(x)] for x in fixed}
        if self.events and values:
            raise OutOfReach("a condition may have events or observations, but not both")
        ways: list[Callable[[Working], Node | None]] = [partial(request.plainly, {}, scope)]
        if self.events:
            event = make("and", *self.events) if self.events[1:] else self.events[0]
            ways = [partial(request.weighted, make("cases", ONE, event, ZERO), scope)]
        elif values:
            ways = [
                partial(way, request, values, scope)
                for way in (_as_parents, _by_regression, _by_bayes)
            ]
        inner = working.aside()
        result = inner.first(*ways)
        working.adopt(
            replace(inner, conditions=[substitute(c, self.back) for c in inner.conditions])
        )
        return substitute(result, self.back)


def _as_parents(
    request: Request, values: dict[Node, Node], scope: Scope, working: Working
) -> Node | None:
    """Hold observed variables fixed, if the request reaches their ancestors only through them."""
    if any(x.op != "symbol" for x in values):
        return None
    hidden = ancestors((scope.variables[x.name] for x in values), scope)
    known = observed(scope, [x.name for x in values])
    drawn = random_variables(request.node, known)
    if hidden & ({v.symbol.name for v in drawn} | ancestors(drawn, known)):
        return None
    return substitute(request.plainly({}, known, working), values)


def _by_regression(
    request: Request, values: dict[Node, Node], scope: Scope, working: Working
) -> Node | None:
    """Given that o = y, each Gaussian x has the law of x + Cov(x, o) Cov(o)^-1 (y - o)."""
    is_long = any(v.indices for o in values for v in random_variables(o, scope))
    if is_long or (found := flattened([request.node, *values], scope)) is None:
        return None
    table, scope = found
    drawn = [
        v for x in (request.node, *values) for v in random_variables(substitute(x, table), scope)
    ]
    variables = list(dict.fromkeys(v.symbol for v in drawn))
    table = {x: x for x in variables} | table
    for data, y in values.items():
        o = collect(substitute(data, table), scope)
        if degree(o, {x.name for x in variables}) != 1 or any(
            sizes(x)[1] != ONE for x in (o, *variables)
        ):
            return None
        law = gaussian_law(o, scope)
        if law.args[2:] or (
            law.name == "CN"
            and not all(vanishes(covariance(x, o, scope, "transpose"), scope) for x in variables)
        ):
            return None
        spread = law.args[1]
        scope = working.assume(
            [make("succ" if o.shape else "gt", spread, zero_like(spread))], scope
        )
        gap = mul(power(spread, -1), sub(y, o))
        shifts = {x: add(x, mul(covariance(x, o, scope), gap)) for x in variables}
        table = {x: substitute(value, shifts) for x, value in table.items()}
        working.step("The observation is Gaussian; regress on it", make("follows", data, law))
    return request.plainly(table, scope, working)


def _by_bayes(request: Request, values: dict[Node, Node], scope: Scope, working: Working) -> Node:
    """Weight the prior by the likelihood, without the factors that are free of the unknowns."""
    drawn = random_variables(request.node, scope)
    unknown = {v.symbol.name for v in drawn} | ancestors(drawn, scope)
    terms, noises, known = [], set[str](), scope
    for data, y in values.items():
        own = {v.symbol.name for v in random_variables(data, scope)}
        own -= set() if data.op == "symbol" else unknown
        if own & (noises | ancestors(random_variables(data, scope), scope)):
            raise OutOfReach("the observations are not independent given the unknowns")
        noises |= own
        model = model_of(data, observed(scope, unknown - own))
        at = model.value if data.op == "symbol" else y
        if model.ranges and data.op == "array":
            index, low, _ = model.ranges[0]
            at = member(y, collect(add(sub(index, low), ONE), scope))
        if model.law.name == "U" or (
            model.shift != ZERO and LAWS[model.law.name].support[0] != "-oo"
        ):
            raise OutOfReach("a likelihood whose support moves is outside the calculus")
        terms.append(model.log_likelihood(at))
        known = observed(known, own)
    moving = {v.symbol.name for v in random_variables(add(*terms), known)}
    everything = all_observed(known)
    reader = Reader(everything, thorough=True)
    total = reader.size(with_split_logarithms(add(*terms), everything))
    exponent, factors = reader.field.zero, []
    for powers, rest in total.split(lambda atom: bool(free_names(atom.node) & moving)).items():
        part = write_ratio(monomial := reader.field.monomial(powers))
        if part.op == "log" and part.args[0].op == "det":  # the Wishart rules take its powers
            factors.append(power(part.args[0], write_ratio(rest)))
        elif free_names(write_ratio(monomial * rest)) & moving:
            exponent += monomial * rest
    weight = mul(*factors, make("exp", write_ratio(exponent)))
    working.step("The likelihood, up to a constant factor", weight)
    names = {x: y for x, y in values.items() if x.op == "symbol"}
    return substitute(request.weighted(weight, known, working), names)
