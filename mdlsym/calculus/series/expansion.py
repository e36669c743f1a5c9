"""Series, asymptotic expansions and limits, from each side that the declarations allow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key
from math import ceil
from typing import TypeVar

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.derivatives.gradients import is_tied
from mdlsym.calculus.scalars import at_special_values
from mdlsym.calculus.scopes import assuming, inside
from mdlsym.calculus.series.arithmetic import UNIT, Scale, Series, TooFewTerms
from mdlsym.calculus.series.rules import LOG, STEP, SeriesExpander, moves
from mdlsym.calculus.shortening import as_one_term, polished
from mdlsym.calculus.working import Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    add,
    div,
    make,
    mul,
    neg,
    number,
    power,
    sub,
    substitute,
    symbol,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, contains, free_names, operands, walk

T = TypeVar("T")

HIGHEST_ORDER = 40
_SPARE_DEPTHS = (1, 3, 6, 12)
_DIRECTION = symbol("#u")


@dataclass(frozen=True)
class Approach:
    """A path of a variable to its limit: point + side h, or side/h. ``scope`` has the rest."""

    variable: Node
    point: Node
    side: Node
    scope: Scope

    @property
    def is_infinite(self) -> bool:
        return INFINITY in walk(self.point)

    def along(self, node: Node) -> Node:
        path = div(self.side, STEP) if self.is_infinite else add(self.point, mul(self.side, STEP))
        return substitute(node, {self.variable: path})

    def back(self, node: Node) -> Node:
        """Write a formula in h in terms of the variable."""
        offset = (
            self.variable
            if self.is_infinite or self.point == ZERO
            else sub(self.variable, self.point)
        )
        size = (
            offset
            if self.side == ONE
            else neg(offset)
            if self.side == MINUS_ONE
            else div(offset, self.side)
        )
        log = make("log", size)
        table = (
            {STEP: div(ONE, size), LOG: log} if self.is_infinite else {STEP: size, LOG: neg(log)}
        )
        return substitute(node, table)

    def deepening(
        self, attempt: Callable[[SeriesExpander], T], working: Working, least: int = 0
    ) -> T:
        """Keep ever more terms, until they are enough."""
        for spare in _SPARE_DEPTHS:
            inner = working.aside()
            try:
                result = attempt(SeriesExpander(self.scope, least + spare, inner))
            except TooFewTerms as error:
                failure = error
                continue
            if any(_DIRECTION.name in free_names(condition) for condition in inner.conditions):
                raise OutOfReach("the sides differ: the result depends on the direction")
            working.adopt(inner)
            return result
        raise OutOfReach(str(failure))

    def meets(self, bound: Node) -> bool | None:
        """Tell whether a bound holds near the limit. None is for unknown."""
        with suppress(OutOfReach):
            return self.deepening(lambda e: e.is_eventually(self.along(bound)), Working())
        return None

    def allows(self, bound: Node) -> bool:
        return self.meets(bound) is not False


def approaches(tail: Node, scope: Scope, body: Node) -> list[Approach]:
    """List the sides that a limit or an O() asks for and the declarations allow."""
    variable, point = tail.args[1:]
    declared = scope.variables.get(variable.name, Variable(variable))
    if any(variable.name in free_names(size) for part in walk(body) for size in part.shape):
        raise OutOfReach(f"the sizes of matrices must be fixed, but {variable.name} moves")
    own = [
        b
        for b in scope.constraints
        if variable.name in free_names(b) and b.op in ("lt", "le", "gt", "ge")
    ]
    rest = replace(scope, constraints=scope.constraints_without(variable.name))
    for part in (part for part in walk(body) if part.op in ("sum", "array")):
        rest = inside(part, rest)[2]
    sides = {"+": [ONE], "-": [MINUS_ONE]}.get(str(tail.value), [ONE, MINUS_ONE])
    if INFINITY in walk(point):
        sides = [ONE if point == INFINITY else MINUS_ONE]
    elif declared.field == "integer":
        raise OutOfReach(f"the whole number {variable.name} can only tend to infinity")
    elif declared.field == "complex" and sides[1:]:
        rest = assuming(
            rest.declaring(Variable(_DIRECTION, "complex")), make("ne", _DIRECTION, ZERO)
        )
        return [Approach(variable, point, _DIRECTION, rest)]
    found = [Approach(variable, point, side, rest) for side in sides]
    if not (found := [approach for approach in found if all(map(approach.allows, own))]):
        raise OutOfReach(
            f"no values are declared with which {variable.name} tends to {to_latex(point)}"
        )
    return found


def lasting(conditions: Iterable[Node], tail: Node, scope: Scope) -> list[Node]:
    """Drop the conditions that are met near a limit. No other may depend on its variable."""
    kept = []
    for condition in conditions:
        if tail.args[1].name not in free_names(condition):
            kept.append(condition)
        elif not all(path.meets(condition) for path in approaches(tail, scope, condition)):
            raise OutOfReach(f"the moments exist only if {to_latex(condition)}")
    return kept


def expand(tree: Node, scope: Scope, working: Working | None = None) -> Derivation:
    """Expand ``f + O(g)`` until the remainder is O(g), or evaluate a limit.

    An equation among the declarations defines its one other variable in ``f`` as a root. The
    bounds on that variable choose between roots.
    """
    working = working or Working(strict=False)
    if tree.op == "limit":
        result = limit(tree, scope, working)
        working.step("Take the limit of the leading terms", result)
    else:
        body, tail = split_remainder(tree)
        terms = _series(body, tail, scope, working)
        result = add(*terms, mul(tail, make("ones", *body.shape)) if body.shape else tail)
        working.step("Expand each function, and keep the terms that exceed the remainder", result)
    variable = (tree if tree.op == "limit" else tail).args[1]
    scope = scope if variable.name in scope.variables else scope.declaring(Variable(variable))
    conditions = tuple(dict.fromkeys(working.conditions))
    return Derivation(result, scope, tuple(working.lines), conditions, exact=working.exact)


def split_remainder(tree: Node) -> tuple[Node, Node]:
    """Return f and O(g) of ``f + O(g)``."""
    terms = operands(tree, "add")
    tails = [term for term in terms if contains(term, "order")]
    if [as_scalar(tail).op for tail in tails] != ["order"] or len(terms) == 1:
        raise OutOfReach(r"write an expansion as f + O(g), followed by its limit (x \to a)")
    return add(*(term for term in terms if term != tails[0])), as_scalar(tails[0])


def as_scalar(tail: Node) -> Node:
    """Return the O() of a remainder, which in a sum of matrices multiplies a matrix of ones."""
    return tail.args[0] if tail.op == "mul" and tail.args[-1].op == "ones" else tail


def _paths(
    body: Node, tail: Node, scope: Scope
) -> Iterator[tuple[Approach, Callable[[SeriesExpander], Series]]]:
    """Yield each side, with how to expand the formula along it."""
    scope = scope.around(body, tail)
    for approach in approaches(tail, scope, body):
        along = approach.along(body)
        if not is_tied(tail.args[1].name, scope):
            yield approach, lambda expander, along=along: expander.of(along)  # type: ignore[misc]
            continue
        from mdlsym.calculus.series.roots import at_the_root

        yield at_the_root(along, approach, scope)


def _series(body: Node, tail: Node, scope: Scope, working: Working) -> list[Node]:
    sides = []
    for approach, expanded in _paths(body, tail, scope):
        gauge = approach.along(tail.args[0])
        size = approach.deepening(lambda e, g=gauge: e.of(g).leading()[0], working)  # type: ignore[misc]
        if any(growth[0] == 0 for growth, _ in size.exponent) and not _has_symbolic_power(
            approach, expanded
        ):
            raise OutOfReach("the order of the remainder must be a number")
        if abs(size.power) > HIGHEST_ORDER:
            raise OutOfReach(f"order {size.power} is beyond the limit of {HIGHEST_ORDER}")

        def terms(e: SeriesExpander) -> list[Node]:
            kept = _above(expanded(e), e.of(gauge), e)  # noqa: B023
            return [_written(size, c, approach) for size, c in kept]  # noqa: B023

        sides.append(approach.deepening(terms, working, max(ceil(size.power), 0)))
    if "#u" in repr(sides) or not all(
        vanishes(sub(add(*sides[0]), add(*other)), scope)
        for other in sides[1:]
        if other != sides[0]
    ):
        raise OutOfReach(f"the sides differ: declare on which side {tail.args[1].name} lies")
    return sides[0]


def _has_symbolic_power(approach: Approach, expanded: Callable[[SeriesExpander], Series]) -> bool:
    series = approach.deepening(expanded, Working(strict=False))
    return any(size.exponent for size in series.terms)


def _above(series: Series, gauge: Series, expander: SeriesExpander) -> list[tuple[Scale, Form]]:
    """List the terms that are not O(gauge), the largest first."""
    size, lead, _ = gauge.leading()
    height, factor = expander.in_logarithm(lead.scalar)
    if not expander.sign(factor * factor.conjugate()) and "#u" not in repr(write_ratio(factor)):
        expander.working.assume([make("ne", write_ratio(factor), ZERO)], expander.scope)
    if any(series.rank(error, size) != -1 for error in series.errors):
        raise TooFewTerms("the remainder was not shown to be as small as was asked")
    kept = []
    for term, c in series.terms.items():
        if term == size:
            c = c.like(
                (word, _unbounded(value, height, expander)) for word, value in c.terms.items()
            )
        if c and series.rank(term, size) != -1:
            kept.append((term, c))

    def larger_first(a: tuple[Scale, Form], b: tuple[Scale, Form]) -> int:
        return -(series.rank(a[0], b[0]) or 0)

    return sorted(kept, key=cmp_to_key(larger_first))


def _unbounded(value: Ratio, height: int, expander: SeriesExpander) -> Ratio:
    """Return the part of a coefficient that exceeds this power of the logarithm."""
    field, below = value.field, expander.in_logarithm(value.denominator)[0]
    parts = value.split(lambda atom: atom.node == LOG).items()
    return field.total(
        field.monomial(m) * c for m, c in parts if sum(k for _, k in m) - below > height
    )


def _written(size: Scale, c: Form, approach: Approach) -> Node:
    """Write a term in the user's variable, keeping x - a whole."""
    scope = approach.scope.declaring(
        Variable(approach.variable, "complex" if approach.side == _DIRECTION else "real")
    )
    k = size.power
    if k.denominator == 1 and approach.side != ONE:  # the side's own powers cancel
        c = c * c.algebra.size(approach.side) ** (int(k) if approach.is_infinite else -int(k))
        plain = replace(approach, side=ONE)
    else:
        plain = approach
    base = plain.back(STEP).args[1] if approach.is_infinite else plain.back(STEP)
    k = -k if approach.is_infinite else k
    growth = (
        mul(write_ratio(e), power(STEP, number(-g[0])), power(LOG, g[1]))
        for g, e in sorted(size.exponent, key=repr)
    )
    factors = [make("exp", approach.back(add(*growth)))] * bool(size.exponent)
    value = approach.back(write(c))
    if c.is_scalar and (base.op == "symbol" or not k):
        term = at_special_values(mul(value, *factors, power(base, number(k))), scope)
        return as_one_term(term, scope)
    value = polished(value, scope)
    if base.op == "symbol" and k.denominator == 1 and not factors:
        return collect(mul(power(base, number(k)), value), scope)
    factors += [base if k == 1 else power(base, number(k))] * bool(k)
    return mul(*factors, value) if value.shape else mul(*[value] * (value != ONE), *factors)


def limit(node: Node, scope: Scope, working: Working) -> Node:
    """Return a limit, which may be infinite."""
    values = [
        approach.deepening(lambda e, f=expanded: _end(f(e), e), working)  # type: ignore[misc]
        for approach, expanded in _paths(node.args[0], node, scope)
    ]
    for other in values[1:]:
        is_finite = INFINITY not in walk(make("add", values[0], other))
        if other != values[0] and not (is_finite and vanishes(sub(other, values[0]), scope)):
            raise OutOfReach(
                f"the sides have different limits: {to_latex(values[0])} and {to_latex(other)}"
            )
    if _DIRECTION.name in free_names(values[0]):
        raise OutOfReach("there is no limit: the sides differ")
    return (
        values[0]
        if INFINITY in walk(values[0]) or values[0].shape
        else at_special_values(values[0], scope)
    )


def _end(series: Series, expander: SeriesExpander) -> Node:
    if all(series.rank(size, UNIT) == -1 for size in series.scales):
        return write(series.zero)
    size, c, _ = series.leading()
    rank = series.rank(size, UNIT)
    if rank == 0 and not moves(value := write(c)):
        return value
    if rank is not None and c.is_scalar:
        height, lead = expander.in_logarithm(c.scalar)
        if rank == 0 and height <= 0:
            return ZERO if height else write_ratio(lead)
        if sign := expander.sign(lead):
            return INFINITY if sign > 0 else neg(INFINITY)
    raise OutOfReach("no limit was found: it depends on signs that are not declared")
