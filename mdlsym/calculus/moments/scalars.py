"""Means of functions of independent scalar variables, from their densities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice, permutations

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.signs import Premises
from mdlsym.calculus.confirmation import proposed
from mdlsym.calculus.integrals.definite import definite, smooth_or_periodic
from mdlsym.calculus.integrals.densities import Moment
from mdlsym.calculus.integrals.hypergeometric import hypergeometric
from mdlsym.calculus.integrals.moment_rules import gathered
from mdlsym.calculus.integrals.monomials import HIGHEST_POWER
from mdlsym.calculus.integrals.sums import summed
from mdlsym.calculus.moments.elliptical import joint_mean
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scalars import Scalars, at_special_values
from mdlsym.calculus.scopes import assuming, family_of, needs_of, observed
from mdlsym.calculus.working import Diverges, Working
from mdlsym.catalogue import LAWS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ZERO, make, mul, number, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.templates import about, density
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names, walk

_MOST_ORDERS = 6


def expect(node: Node, scope: Scope, working: Working) -> Node:
    """Return the mean of a scalar formula in scalar random variables with fixed parameters.

    Raises
    ------
    OutOfReach
        If no rule applies; it is a ``Diverges`` if the mean never exists.
    """
    drawn = random_variables(node, scope)
    if node.shape or contains(node, *MOMENTS) or any(v.symbol.shape for v in drawn):
        raise OutOfReach(f"E[{to_latex(node)}] is outside the calculus")
    if any(v.law and random_variables(v.law, scope) for v in drawn):
        raise OutOfReach("no rule of integration covers a law whose parameters are random")
    orders = islice(permutations(drawn), _MOST_ORDERS)
    if degree(node, {v.symbol.name for v in drawn}) is not None and all(map(_has_moments, drawn)):
        return working.first(partial(_in_turn, node, tuple(drawn), scope))
    return working.first(
        partial(_jointly, node, drawn, scope),
        *(partial(_in_turn, node, order, scope) for order in orders),
    )


def _jointly(node: Node, drawn: list[Variable], scope: Scope, working: Working) -> Node | None:
    """Integrate over all variables at once, which also covers complex ones."""
    laws = [v.law for v in drawn if v.law]
    if contains(node, "cases"):
        return None
    names = [v.symbol.name for v in drawn]
    view = Scalars(scope, node, *(p for law in laws for p in law.args), moving=names)
    parameters = iter(view.forms[1:])
    described = {
        view.symbols[name]: (law.name, tuple(islice(parameters, len(law.args))))
        for name, law in zip(names, laws, strict=True)
    }
    moment = joint_mean(view.forms[0], described, view.premises())
    return moment and _noted(node, moment, view, scope, working)


def _noted(node: Node, moment: Moment, view: Scalars, scope: Scope, working: Working) -> Node:
    working.require(map(view.tree, moment.conditions), scope)
    if moment.value == sp.oo:
        raise Diverges(f"E[{to_latex(node)}] has no value: the expectation diverges")
    value = view.tree(moment.value)
    working.step("Integrate against the density", make("eq", make("expectation", node), value))
    return value


def _in_turn(node: Node, order: tuple[Variable, ...], scope: Scope, working: Working) -> Node:
    """Average over one variable at a time, while the later ones are held fixed."""
    original = node
    for k, variable in enumerate(order):
        later = {v.symbol.name for v in order[k + 1 :]}
        if variable.symbol.name not in free_names(node):
            _check_bounded(original, variable)  # symmetry may have hidden a divergence
            continue
        inner = working.aside()
        node = _over_one(node, variable, observed(scope, later), inner)
        if any(free_names(condition) & later for condition in inner.conditions):
            raise OutOfReach("the mean over one variable does not exist for all values of another")
        working.adopt(inner)
    return node


def _check_bounded(node: Node, variable: Variable) -> None:
    """Refuse unless a function is a polynomial in a light-tailed variable, or has no pole."""
    name = variable.symbol.name
    risky = (
        p for p in walk(node) if p.op in ("div", "pow", "exp", "log") and name in free_names(p)
    )
    for part in risky:
        is_whole = part.op == "pow" and part.args[1] in map(number, range(64))
        if not is_whole and not (part.op == "div" and name not in free_names(part.args[1])):
            raise OutOfReach(f"it is not known whether E[{to_latex(node)}] converges absolutely")
    if variable.law and LAWS[variable.law.name].has_moment:
        raise OutOfReach(f"it is not known whether E[{to_latex(node)}] converges absolutely")


class _Average:
    """A function of one real variable, in its law's standard form, with the law's formulas."""

    def __init__(self, node: Node, variable: Variable, scope: Scope) -> None:
        x, law = variable.symbol, variable.law
        assert law is not None
        self.record = record = LAWS[law.name]
        if record.values == "complex":
            raise OutOfReach(f"no rule covers this function of the complex variable {x.name}")
        scope = assuming(scope, *needs_of(law))
        if record.standard:
            node = substitute(node, {x: about(law, record.standard[0], x=x)})
            law = make("law", *(about(law, p) for p in record.standard[1:]), value=law.name)
        scope = replace(scope, constraints=scope.constraints_without(x.name))
        scope = observed(scope.declaring(replace(variable, law=law)), [x.name])
        parts = node, density(law, x) or ZERO, about(law, record.tail, x=x)
        ends = [about(law, end) for end in record.support]
        parts = parts if record.values == "real" else (*parts[:2], ZERO)
        self.view = view = Scalars(scope, *parts, *ends, moving=[x.name])
        self.f, weight, self.tail, self.low, self.high = view.forms
        self.density = weight.replace(sp.beta, lambda a, b: sp.beta(a, b).rewrite(sp.gamma))
        self.x = view.symbols[x.name]
        known = view.premises()
        if record.values == "integer":  # what holds for 0 < p < 1 holds at the ends by continuity
            inside = Scalars(scope, *(p for p in law.args[-1:]), moving=[x.name]).forms[0]
            extra = (inside, 1 - inside) if "p" in record.parameters else ()
            known = Premises((*known.positives, *extra))
        self.known = known

    def exactly(self) -> Moment:
        if self.record.values == "integer":
            return summed(self.f * self.density, self.x, self.low, self.high, self.known)
        return definite(self.f, self.x, self.low, self.high, self.known, self._piece)

    def _piece(
        self, f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, known: Premises
    ) -> Moment:
        """Integrate where the function has no kink. A constant needs only the tail."""
        if f.has(x):
            return definite(f * self.density, x, low, high, known, smooth_or_periodic)
        above = 1 if low == self.low else self.tail.subs(x, low)
        return Moment(f * (above - (0 if high == self.high else self.tail.subs(x, high))), ())


def _over_one(node: Node, variable: Variable, scope: Scope, working: Working) -> Node:
    if (value := _by_moments(node, variable, scope)) is not None:
        working.step("Use the moments of the law", make("eq", make("expectation", node), value))
        return value
    average = _Average(node, variable, scope)
    moment = average.exactly()
    if not moment.value.has(sp.oo):
        moment = moment._replace(value=gathered(moment.value, average.known))
    if average.record.values == "integer":
        working.assume(map(average.view.tree, moment.conditions), scope)
        moment = moment._replace(conditions=())
    return _noted(node, moment, average.view, scope, working)


def _has_moments(variable: Variable) -> bool:
    """Tell whether the law's record has a formula for all moments."""
    record = LAWS[family_of(variable)]
    return bool(record.moment or record.falling) and not (record.has_moment or record.optional)


def _by_moments(node: Node, variable: Variable, scope: Scope) -> Node | None:
    """Average a polynomial by the law's formula for its moments."""
    x, law = variable.symbol, variable.law
    assert law is not None
    record = LAWS[law.name]
    if not _has_moments(variable):
        return None
    if record.falling:
        return _by_factorial_moments(node, x, law, scope)
    view = Scalars(scope, node, moving=[x.name])
    if degree(node, {x.name}) not in range(HIGHEST_POWER) or not view.forms[0].is_polynomial(
        view.symbols[x.name]
    ):
        return None
    terms = sp.Poly(view.forms[0], view.symbols[x.name]).terms()
    products = (mul(view.tree(c), about(law, record.moment, k=number(k))) for (k,), c in terms)
    total = Scalars(scope, make("add", ZERO, *products))
    known = total.premises()
    value = (
        total.forms[0]
        .replace(sp.RisingFactorial, _rising)
        .replace(sp.hyper, partial(hypergeometric, premises=known))
    )
    return total.tree(gathered(value, known))


def _by_factorial_moments(node: Node, x: Node, law: Node, scope: Scope) -> Node | None:
    if (order := degree(node, {x.name})) is None or order >= HIGHEST_POWER:
        return None
    reader = Reader(scope)
    parts = reader.size(node).split(lambda atom: x.name in free_names(atom.node))
    if any(atom.node != x for powers in parts for atom, _ in powers):
        return None
    written = (about(law, LAWS[law.name].falling, k=number(j)) for j in range(order + 1))
    falling = [reader.size(at_special_values(value, scope)) for value in written]
    terms = (
        coefficient * falling[j] * int(stirling(k, j))
        for powers, coefficient in parts.items()
        for k in [sum(count for _, count in powers)]
        for j in range(k + 1)
    )
    return write_ratio(reader.field.total(terms))


def _rising(a: sp.Expr, k: sp.Expr) -> sp.Expr:
    return sp.gamma(a + k) / sp.gamma(a)


def proposed_mean(node: Node, variable: Variable, scope: Scope, working: Working) -> Node:
    """Ask SymPy for the mean over one real variable."""
    average = _Average(node, variable, scope)
    binder: Callable[..., sp.Expr] = sp.Sum if average.record.values == "integer" else sp.Integral
    whole = binder(average.f * average.density, (average.x, average.low, average.high))
    value = average.view.tree(proposed(whole, average.view.bounds))
    title = "SymPy proposes the mean, and numbers confirm it"
    working.trust(title, make("eq", make("expectation", node), value))
    return value
