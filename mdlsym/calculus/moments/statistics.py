"""Give a new variable, with its own law, to each statistic through which arrays enter a function.

The statistics are linear and quadratic functions of Gaussian variables. A quadratic function is
recognised by its cumulants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, permutations

from mdlsym.algebra.normal import vanishes
from mdlsym.calculus.quadratics import degree, is_length, squared
from mdlsym.calculus.scopes import assuming, drawn_from, family_of, holds
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    number,
    power,
    rebuild,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, Node, contains, free_names

Mean = Callable[[Node, Scope], Node]
Rewritten = tuple[Node, Scope]

_ORDERS = ("lt", "le", "gt", "ge")
_MOST_ORDERED = 3


def with_gaussian_statistics(
    body: Node, scope: Scope, mean: Mean, working: Working
) -> Rewritten | None:
    """Return a function of independent scalars, and perhaps of a polynomial, with the same law."""
    gaussians = [v for v in random_variables(body, scope) if family_of(v) in GAUSSIAN]
    names = {v.symbol.name for v in gaussians}
    others = {v.symbol.name for v in random_variables(body, scope)} - names
    body = _with_squared_lengths(_with_plain_events(body, names, scope), names, scope)
    moments = _Moments(scope, mean, gaussians)
    inner = list(dict.fromkeys(_statistics(body, names, others, hidden=False)))
    linear = [s for s in inner if degree(s, names) == 1]
    if linear and len(linear) == len(inner):
        if all(_is_one_variable(s, scope) for s in linear):
            return None
        return _by_regression(body, linear, moments, working)
    every = list(dict.fromkeys(_statistics(body, names, others, hidden=True)))
    orders = permutations(every) if len(every) <= _MOST_ORDERED else [tuple(every)]
    ways = (partial(_by_cumulants, body, order, moments) for order in orders)
    return working.first(*ways) if inner else None


def _is_one_variable(s: Node, scope: Scope) -> bool:
    """Tell whether a linear statistic only rescales one scalar, and so needs no new name."""
    variable, *others = random_variables(s, scope)
    is_part = variable.field == "complex" and vanishes(make("im", s), scope)
    return not (others or variable.symbol.shape or is_part)


def _with_plain_events(node: Node, names: set[str], scope: Scope) -> Node:
    """Compare lengths by their squares, and cancel what the sides of an event share."""
    if node.op in BINDERS:
        return node
    if node.op not in _ORDERS or node.args[0].shape:
        return rebuild(node, lambda arg: _with_plain_events(arg, names, scope))
    sides = [power(side, 2) for side in node.args] if all(map(is_length, node.args)) else node.args
    if {degree(side, names) for side in sides} in ({1}, {2}):
        gap = simplified(sub(*sides), scope)
        sides = (gap, ZERO) if degree(gap, names) == 1 else sides
    return make(node.op, *sides)


def _with_squared_lengths(node: Node, names: set[str], scope: Scope) -> Node:
    """Write the length of a vector, or of a complex scalar, as the root of its square."""
    if node.op in BINDERS or (node.op == "pow" and degree(node, names) == 2):
        return node
    if node.op == "pow" and is_length(node.args[0]) and degree(node.args[0].args[0], names) == 1:
        return power(power(node.args[0], 2), div(node.args[1], TWO))
    is_linear = is_length(node) and degree(node.args[0], names) == 1
    if is_linear and (node.op == "norm" or not vanishes(make("im", *node.args), scope)):
        return make("sqrt", power(node, 2))
    return rebuild(node, lambda arg: _with_squared_lengths(arg, names, scope))


def _statistics(node: Node, names: set[str], others: set[str], *, hidden: bool) -> Iterator[Node]:
    """Yield the largest scalar parts of degree 1 or 2 that are ``hidden`` inside a function."""
    if free_names(node).isdisjoint(names):
        return
    order = degree(node, names)
    is_relation = node.op in _ORDERS and not node.args[0].shape
    if order in (1, 2) and hidden and not node.shape and free_names(node).isdisjoint(others):
        yield node
    elif node.op not in BINDERS and (hidden or order is None):
        is_inside = hidden or is_relation or node.op not in ("add", "mul", "div")
        for k, arg in enumerate(node.args):
            yield from _statistics(
                arg, names, others, hidden=is_inside or (node.op, k) == ("div", 1)
            )


@dataclass
class _Moments:
    """Means of polynomials in the Gaussian variables."""

    scope: Scope
    mean: Mean
    gaussians: list[Variable]

    def of(self, *factors: Node) -> Node:
        return simplified(self.mean(mul(*factors), self.scope), self.scope)

    def vanishes(self, node: Node) -> bool:
        return vanishes(node, self.scope)

    def centred(self, node: Node) -> Node:
        return sub(node, self.of(node))

    def linear_part(self, node: Node) -> Node:
        """Return the part of a quadratic function that is odd about the variables' means."""
        centres = {v.symbol: v.law.args[0] for v in self.gaussians if v.law}
        turned = {x: sub(mul(TWO, add(m, zero_like(x))), x) for x, m in centres.items()}
        return simplified(div(sub(node, substitute(node, turned)), TWO), self.scope)


def _by_regression(
    body: Node, linear: list[Node], moments: _Moments, working: Working
) -> Rewritten:
    """Give the first statistic s a new variable u. Each Gaussian x becomes x + K (u - s)."""
    scope, s = moments.scope, linear[0]
    if moments.vanishes(make("im", moments.centred(s))):
        family = "N"
    elif moments.vanishes(moments.of(power(moments.centred(s), 2))):
        family = "CN"
    else:
        raise OutOfReach(f"{to_latex(s)} is neither real nor circular")
    gap = moments.centred(s)
    variance = moments.of(squared(gap))
    spreads = [make("gt", variance, ZERO)]
    if contains(body, "cases", "sign"):  # a continuous function needs no such condition
        working.assume(spreads, scope)
    law, scope = make("law", ZERO, ONE, value=family), assuming(scope, *spreads)
    u, wider = drawn_from(law, "uvwz", scope)
    fresh_gap = mul(make("sqrt", variance), u)
    shifts = {}
    for x in (variable.symbol for variable in moments.gaussians):
        change = sub(fresh_gap, gap)
        parts = [(make("conj", gap), change), (gap, make("conj", change))][: 1 + (family == "CN")]
        shifts[x] = add(x, *(div(mul(moments.of(x, a), b), variance) for a, b in parts))
    table = {t: simplified(substitute(t, shifts), wider) for t in linear[1:]}
    table[s] = add(moments.of(s), fresh_gap)
    title = "A linear function of Gaussian variables is Gaussian"
    working.step(title, make("follows", s, make("law", moments.of(s), variance, value=family)))
    return substitute(body, {**shifts, **table}), wider


def _by_cumulants(
    body: Node, every: Sequence[Node], moments: _Moments, working: Working
) -> Rewritten:
    """Regress each statistic on the earlier ones, and give what is left of it a variable.

    As in Cochran's theorem, these remainders must be independent, and Gaussian or chi-squared.
    """
    scope, names = moments.scope, {v.symbol.name for v in moments.gaussians}
    table, kept = dict[Node, Node](), dict[Node, Node]()
    for s in every:
        if not moments.vanishes(make("im", moments.centred(s))):
            raise OutOfReach(f"the law of the complex quantity {to_latex(s)} is not known")
        rest, known = s, ZERO
        for t, value in kept.items():
            other = moments.centred(t)
            if not moments.vanishes(cross := moments.of(moments.centred(s), other)):
                slope = simplified(div(cross, moments.of(other, other)), scope)
                rest, known = sub(rest, mul(slope, t)), add(known, mul(slope, value))
        if rest != s and moments.vanishes(moments.centred(rest := simplified(rest, scope))):
            table[s] = simplified(add(known, moments.of(rest)), scope)
            continue
        law, scale, shift = (_chi_squared if degree(rest, names) == 2 else _normal)(rest, moments)
        if rest != s and law.name != "N":
            scope = working.assume([make("gt", law.args[0], ZERO)], scope)
        if contains(body, "cases", "sign") and holds(make("ge", scale, ZERO), scope):
            scope = working.assume([make("gt", scale, ZERO)], scope)
        u, scope = drawn_from(law, "uvwz", scope)
        kept[rest] = simplified(add(mul(scale, u), shift), scope)
        table[s] = simplified(add(known, kept[rest]), scope)
        named = make("and", make("eq", rest, kept[rest]), make("follows", u, law))
        working.step("Name a statistic by its law", named)
    for pair in combinations(kept, 2):
        gaps = [moments.centred(s) for s in pair]
        squares = [g if degree(g, names) == 2 else moments.centred(power(g, 2)) for g in gaps]
        if not moments.vanishes(moments.of(*squares)):
            raise OutOfReach(f"the joint law of {' and '.join(map(to_latex, pair))} is not known")
    if free_names(result := substitute(body, table)) & names:
        raise OutOfReach(f"E[{to_latex(body)}] is outside the calculus")
    return result, scope


def _normal(s: Node, moments: _Moments) -> tuple[Node, Node, Node]:
    spread = make("sqrt", moments.of(power(moments.centred(s), 2)))
    return make("law", ZERO, ONE, value="N"), spread, moments.of(s)


def _chi_squared(s: Node, moments: _Moments) -> tuple[Node, Node, Node]:
    """Return a law, a scale and a shift, if all nonzero eigenvalues of a quadratic form agree.

    Its r-th cumulant is a multiple of the sum p_r of their r-th powers, and by Cauchy and Schwarz
    they agree just if p_3^2 = p_2 p_4.
    """
    scope, line = moments.scope, moments.linear_part(s)
    q = simplified(moments.centred(sub(s, line)), scope)
    m2, m3, m4 = (moments.of(power(q, r)) for r in (2, 3, 4))
    p2, p3 = div(m2, TWO), div(m3, number(8))
    p4 = div(sub(m4, mul(number(3), m2, m2)), number(48))
    refusal = OutOfReach(f"{to_latex(s)} has no chi-squared law: its eigenvalues may differ")
    if moments.vanishes(p3) or not moments.vanishes(sub(mul(p3, p3), mul(p2, p4))):
        raise refusal
    scale = simplified(div(p3, p2), scope)
    count, spread = simplified(div(p2, power(scale, 2)), scope), moments.of(line, line)
    if not moments.vanishes(sub(moments.of(line, line, q), mul(TWO, scale, spread))):
        raise refusal
    offset = simplified(div(spread, power(mul(TWO, scale), 2)), scope)
    shift = sub(moments.of(s), mul(scale, add(count, offset)))
    if offset == ZERO:
        half = simplified(div(count, TWO), scope)
        return make("law", half, ONE, value="Gamma"), mul(TWO, scale), shift
    return make("law", count, offset, value="chi2"), scale, shift
