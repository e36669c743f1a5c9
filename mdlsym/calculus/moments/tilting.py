"""Absorb an exponential factor into a Gaussian or Wishart law.

The density times the exponential of a quadratic function is a constant times another Gaussian
density. The constant is the generating function of the quadratic form.
"""

from __future__ import annotations

from dataclasses import replace

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Atom
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.quadratics import degree, quadratic
from mdlsym.calculus.scopes import WISHART, family_of, holds
from mdlsym.calculus.working import Working
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    TWO,
    ZERO,
    E,
    add,
    div,
    make,
    mul,
    neg,
    number,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import Node, free_names

Tilted = tuple[Node, Node, Scope]
"""A constant, and a function whose mean in the new scope it multiplies."""


def exponentials(body: Node, name: str, scope: Scope) -> list[tuple[Node, Node]]:
    """Write a formula as a sum of terms rest * exp(exponent), with polynomial exponents."""
    reader = Reader(scope)
    form, e = reader.read(body), reader.size(E)

    def is_exponential(atom: Atom) -> bool:
        return (
            atom.kind == "power" and atom.parts[0] == e and bool(degree(atom.node.args[0], {name}))
        )

    groups: dict[Node, list[Node]] = {}
    for word, coefficient in form.terms.items():
        below = [(f.atoms[0], -k) for f, k in coefficient.denominator.factors()[1] if f.atom]
        below = [(atom, k) for atom, k in below if is_exponential(atom)]
        for powers, rest in (
            (coefficient / reader.field.monomial(below)).split(is_exponential).items()
        ):
            exponent = reader.field.total(atom.parts[1] * k for atom, k in (*powers, *below))
            groups.setdefault(write_ratio(exponent), []).append(write(form.like([(word, rest)])))
    return [(add(*rests), exponent) for exponent, rests in groups.items()]


def tilted(body: Node, scope: Scope, working: Working) -> list[Tilted] | None:
    """Rid a formula of the exponentials of one random array, if it has any."""
    for variable in random_variables(body, scope):
        if variable.symbol.shape and family_of(variable) in (*GAUSSIAN, *WISHART):
            terms = exponentials(body, variable.symbol.name, scope)
            if any(exponent != ZERO for _, exponent in terms):
                tilt = _gaussian if family_of(variable) in GAUSSIAN else _wishart
                return [
                    (ONE, rest, scope) if q == ZERO else tilt(rest, q, variable, scope, working)
                    for rest, q in terms
                ]
    return None


def _stays_positive(weight: Node, covariance: Node, scope: Scope, working: Working) -> None:
    """Ask that the inverse of the covariance, plus the weight's Hermitian part, is definite."""
    half = collect(div(add(weight, make("adjoint", weight)), TWO), scope)
    product = Reader(scope).read(mul(covariance, half))
    if not product or holds(make("succeq", half, zero_like(half)), scope):
        return
    if not product.letters:
        working.require([make("gt", write_ratio(product.scalar + 1), ZERO)], scope)
    else:
        total = collect(add(power(covariance, -1), half), scope)
        working.assume([make("succ", total, zero_like(total))], scope)


def _gaussian(rest: Node, q: Node, variable: Variable, scope: Scope, working: Working) -> Tilted:
    x, law = variable.symbol, variable.law
    assert law is not None
    if law.args[2:]:
        raise OutOfReach("the generating function of a noncircular variable is not covered")
    centre, covariance = add(law.args[0], zero_like(x)), law.args[1]
    parts = quadratic(substitute(q, {x: add(x, centre)}), x, scope)
    alpha = number(1 + (law.name == "N"))
    weight = neg(mul(alpha, parts.curvature))
    has_law = parts.is_real(scope)
    if not has_law and (x.name in free_names(rest) or law.name == "N"):
        raise OutOfReach(f"the calculus needs {to_latex(q)} to be real")
    _stays_positive(weight, covariance, scope, working)
    shrink = collect(add(make("identity", sizes(x)[0]), mul(covariance, weight)), scope)
    narrow = collect(mul(power(shrink, -1), covariance), scope)
    if (
        holds(make("succ", covariance, zero_like(covariance)), scope)
        and Reader(scope).read(covariance).letters
    ):
        narrow = power(collect(add(power(covariance, -1), weight), scope), -1)
    step = mul(alpha, narrow, parts.slope)
    exponent = collect(add(parts.constant, mul(make("adjoint", parts.dual), step)), scope)
    volume = make("det", shrink) if alpha == ONE else make("sqrt", make("det", shrink))
    moved = make("law", collect(add(centre, step), scope), narrow, value=law.name)
    constant = div(make("exp", exponent), volume)
    working.step("Complete the square", make("eq", make("expectation", make("exp", q)), constant))
    return constant, rest, scope.declaring(replace(variable, law=moved))


def _wishart(rest: Node, q: Node, variable: Variable, scope: Scope, working: Working) -> Tilted:
    w, law = variable.symbol, variable.law
    assert law is not None
    if law.args[2:] or degree(q, {w.name}) != 1:
        raise OutOfReach(f"the mean of exp({to_latex(q)}) is outside the calculus")
    (n, scale), alpha = law.args, number(1 + (law.name == "W"))
    slope = differentiate(q, w, scope.declaring(replace(variable, law=None)), symmetric=True)
    weight = collect(neg(mul(alpha, make("transpose", slope))), scope)
    if not vanishes(sub(weight, make("adjoint", weight)), scope) and (
        law.name == "W" or w.name in free_names(rest)
    ):
        raise OutOfReach(f"the calculus needs {to_latex(q)} to be real")
    _stays_positive(weight, scale, scope, working)
    shrink = collect(add(make("identity", sizes(w)[0]), mul(scale, weight)), scope)
    start = make("exp", collect(substitute(q, {w: zero_like(w)}), scope))
    constant = mul(start, power(make("det", shrink), collect(neg(div(n, alpha)), scope)))
    moved = make("law", n, collect(mul(power(shrink, -1), scale), scope), value=law.name)
    working.step(
        "Absorb the exponential into the scale",
        make("eq", make("expectation", make("exp", q)), constant),
    )
    return constant, rest, scope.declaring(replace(variable, law=moved))
