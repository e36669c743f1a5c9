"""Put the integrals, sums and products of a tree in closed form."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy.integrals.manualintegrate import manualintegrate

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import collect
from mdlsym.budget import MILLION
from mdlsym.calculus.confirmation import asked_of_sympy, proposed
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.integrals.definite import definite, smooth
from mdlsym.calculus.integrals.moment_rules import gathered
from mdlsym.calculus.integrals.residues import by_residues
from mdlsym.calculus.integrals.sums import summed
from mdlsym.calculus.integrals.zetas import by_zetas
from mdlsym.calculus.moments.means import mean
from mdlsym.calculus.moments.tilting import exponentials
from mdlsym.calculus.presentation import in_real_terms
from mdlsym.calculus.quadratics import quadratic
from mdlsym.calculus.scalars import Scalars, divisors
from mdlsym.calculus.scopes import assuming, inside, observed
from mdlsym.calculus.series.expansion import limit
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    INFINITY,
    ONE,
    PI,
    TWO,
    add,
    div,
    make,
    mul,
    neg,
    power,
    sub,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, walk

_STEPS_TO_PROPOSE = MILLION


def closed_form(node: Node, scope: Scope, working: Working) -> Node:
    """Evaluate an integral, a sum, a product or an antiderivative, or raise OutOfReach."""
    scope = observed(scope, free_names(node))
    if node.op == "antiderivative":
        primitive = _primitive(node.args[0], node.args[1], scope, tries_hard=True)
        working.assume(
            [c for c in divisors(primitive, scope) if node.args[1].name not in free_names(c)], scope
        )
        working.step("One antiderivative; any constant may be added", primitive)
        return primitive
    body, x, inner = inside(node, scope)
    node = make(node.op, body, x, *node.args[2:])
    if x.shape:
        return _over_a_vector(body, x, inner, working)
    if body.shape:
        return _by_words(node, scope, inner, working)
    ways = {
        "integral": (_by_rules, _by_residues, _by_zetas, _by_antiderivative, _by_sympy),
        "sum": (_by_rules, _by_sympy),
        "product": (_as_a_power,),
    }
    return working.first(*(partial(way, node, scope, inner) for way in ways[node.op]))


def _by_words(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    """Integrate or sum the coefficients of fixed matrices."""
    form, x = Reader(inner).read(node.args[0]), node.args[1]
    if node.op == "product" or any(x.name in free_names(letter.node) for letter in form.letters):
        raise OutOfReach(f"the calculus has no closed form for {to_latex(node)}")
    terms = [zero_like(node)]
    for word, c in form.terms.items():
        value = closed_form(make(node.op, write_ratio(c), *node.args[1:]), scope, working)
        terms.append(mul(value, write(form.like([(word, c.field.one)]))))
    return add(*terms)


def _view(node: Node, inner: Scope) -> tuple[Scalars, tuple[sp.Expr, sp.Symbol, sp.Expr, sp.Expr]]:
    view = Scalars(inner, *node.args, moving=[node.args[1].name])
    body, variable, low, high = view.forms
    return view, (body, variable, low, high)


def _by_rules(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    view, operands = _view(node, inner)
    known = view.premises()
    if node.op == "sum":
        value, conditions = summed(*operands, known)
    else:
        value, conditions = definite(*operands, known, smooth)
    if value.has(sp.oo):
        raise OutOfReach("it does not converge absolutely")
    scope = working.assume(map(view.tree, conditions), scope)
    title = "Integrate" if node.op == "integral" else "Sum"
    result = view.tree(gathered(value, known))
    return _recorded(f"{title} by the exact rules", node, result, scope, inner, working)


def _by_residues(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    view, operands = _view(node, inner)
    known = view.premises()
    result = view.tree(gathered(by_residues(*operands, known), known))
    return _recorded("Add up the residues", node, result, scope, inner, working)


def _by_zetas(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    view, operands = _view(node, inner)
    result = view.tree(by_zetas(*operands, view.premises()))
    return _recorded(
        "Integrate a geometric series term by term", node, result, scope, inner, working
    )


def _recorded(
    title: str, node: Node, value: Node, scope: Scope, inner: Scope, working: Working
) -> Node:
    value = in_real_terms(value, scope) if Facts(inner).is_real(node.args[0]) else value
    if node.op == "integral":  # the conditions of a sum cover its divisors
        working.assume(divisors(value, scope), scope)
    working.step(title, make("eq", node, value))
    return value


def _primitive(body: Node, x: Node, scope: Scope, *, tries_hard: bool = False) -> Node:
    """SymPy proposes an antiderivative, and we differentiate it."""
    view = Scalars(scope, body, x, moving=[x.name])
    attempts = [(manualintegrate, _STEPS_TO_PROPOSE)]
    attempts += [(sp.integrate, 3 * _STEPS_TO_PROPOSE)] * tries_hard
    for method, steps in attempts:
        with suppress(OutOfReach):
            proposal = asked_of_sympy(steps, partial(method, *view.forms))
            if proposal is not None and not proposal.has(sp.Integral):
                primitive = view.tree(proposal.replace(sp.Piecewise, _general_case))
                if Facts(scope).is_zero(sub(differentiate(primitive, x, scope), body)):
                    return primitive
    raise OutOfReach(f"no antiderivative of {to_latex(body)} was found")


def _general_case(*cases: sp.Tuple) -> sp.Expr:
    return next(value for value, test in cases if not isinstance(test, sp.Eq))


def _by_antiderivative(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    """Show that an antiderivative has no jump within the range, and take its limits at the ends."""
    body, x, low, high = node.args
    if not Facts(inner).is_smooth(body, x):
        raise OutOfReach(f"the integrand of {to_latex(node)} may be singular")
    primitive = _primitive(body, x, inner)
    steady = [c for c in divisors(primitive, inner) if x.name not in free_names(c)]
    inner = assuming(inner, *steady)
    scope = working.assume(steady, scope).declaring(Variable(x))
    if not Facts(inner).is_smooth(primitive, x):
        raise OutOfReach(f"the antiderivative of {to_latex(body)} may jump")
    ends = [
        limit(
            make("limit", primitive, x, end, value=side),
            replace(scope, constraints=scope.constraints_without(x.name)),
            working,
        )
        for end, side in ((high, "-"), (low, "+"))
    ]
    if any(INFINITY in walk(end) for end in ends):
        raise OutOfReach("it diverges")
    working.step(
        "SymPy proposes an antiderivative, and its derivative confirms it exactly", primitive
    )
    return sub(*ends)


def _by_sympy(node: Node, scope: Scope, inner: Scope, working: Working) -> Node | None:
    if working.strict:
        return None
    view, (f, *limits) = _view(node, inner)
    binder = (sp.Sum if node.op == "sum" else sp.Integral)(f, limits)
    result = view.tree(proposed(binder, view.bounds))
    working.assume(divisors(result, scope), scope)
    working.trust("SymPy proposes a value, and numbers confirm it", make("eq", node, result))
    return result


def _as_a_power(node: Node, scope: Scope, inner: Scope, working: Working) -> Node:
    """Multiply the factors that are constant, exponentials or powers of a constant."""
    body, k, low, high = node.args
    count = collect(add(sub(high, low), ONE), scope)

    def product(part: Node) -> Node:
        if k.name not in free_names(part):
            return power(part, count)
        if part.op in ("mul", "div") and not part.args[0].shape:
            return make(part.op, *map(product, part.args))
        if part.op == "exp" or (part.op == "pow" and k.name not in free_names(part.args[0])):
            return make(part.op, *part.args[:-1], make("sum", part.args[-1], k, low, high))
        return make("product", part, k, low, high)

    working.assume([make("ge", high, sub(low, ONE))], scope)
    return simplified(product(body), scope)


def _over_a_vector(body: Node, x: Node, scope: Scope, working: Working) -> Node:
    """Complete the square in each exponential, which leaves a mean under a Gaussian law."""
    is_real = scope.variables[x.name].field != "complex"
    terms = []
    for rest, exponent in exponentials(body, x.name, scope):
        parts = quadratic(exponent, x, scope)
        weight = collect(neg(mul(TWO if is_real else ONE, parts.curvature)), scope)
        if not parts.is_real(scope) or weight == zero_like(weight):
            raise OutOfReach(f"the integral over {x.name} needs a Gaussian weight")
        working.assume([make("succ", weight, zero_like(weight))], scope)
        centre = collect(mul(TWO if is_real else ONE, power(weight, -1), parts.slope), scope)
        law = make("law", centre, power(weight, -1), value="N" if is_real else "CN")
        volume = div(power(mul(TWO, PI) if is_real else PI, x.shape[0]), make("det", weight))
        peak = make(
            "exp", collect(add(parts.constant, mul(make("adjoint", parts.slope), centre)), scope)
        )
        average = mean(
            rest, scope.declaring(Variable(x, scope.variables[x.name].field, law=law)), working
        )
        terms.append(mul(make("sqrt", volume) if is_real else volume, peak, average))
    working.step("Complete the square", result := add(*terms))
    return result
