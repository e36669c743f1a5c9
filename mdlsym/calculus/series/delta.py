"""The delta method: means of smooth functions of quantities that concentrate.

Each quantity u under a function becomes m + t (u - m), where m is the limit of its mean. The series
in t is a polynomial in the random variables, whose mean the calculus knows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import vanishes
from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.moments.means import mean
from mdlsym.calculus.quadratics import degree, squared
from mdlsym.calculus.scopes import all_observed, family_of, fresh, holds
from mdlsym.calculus.series.arithmetic import Scale, TooFewTerms
from mdlsym.calculus.series.expansion import Approach, expand, lasting, limit
from mdlsym.calculus.series.rules import STEP, SeriesExpander
from mdlsym.calculus.working import Diverges, Working
from mdlsym.catalogue import FUNCTIONS, functions
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    INFINITY,
    ONE,
    ZERO,
    add,
    div,
    make,
    mul,
    power,
    rebuild,
    sub,
    substitute,
    symbol,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Field, Scope, Variable, random_variables
from mdlsym.formula.templates import about
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, Op, contains, free_names, walk

_DEGREES = (2, 4, 6)
_REMAINDER = symbol("#c")
_UNLIKE_POWERS = functions(lambda f: f.growth in ("bounded", "exponential"))
_TAME = frozenset[Op](
    {"add", "mul", "pow", "trace", "transpose", "adjoint", "entry", "norm", "det", "cases"}
) | {"lt", "le", "gt", "ge"}
"""The operations, other than functions, that a power of their operands bounds."""


def by_the_delta_method(tree: Node, scope: Scope, working: Working) -> Derivation:
    """Expand a limit or an ``f + O(g)`` whose moments have no closed form."""
    tail = next(part for part in walk(tree) if part.op in ("order", "limit"))
    wider = scope.declaring(Variable(_REMAINDER))
    for order in _DEGREES:
        attempt = working.aside()
        taylor = _Taylor(tail, wider, order, attempt)
        result = expand(taylor.replaced(tree), wider, attempt)
        if _REMAINDER.name not in free_names(
            make("block", *result.conditions, ZERO, value=1)
        ) | free_names(result.tree):
            if taylor.fault:
                raise Diverges(f"{taylor.fault}. Formally, its series is {to_latex(result.tree)}")
            title = "The delta method: expand about the mean, and average term by term"
            steps = (*working.lines, (title, result.tree))
            return replace(result, scope=scope, working=steps, exact=False)
    raise OutOfReach("the delta method does not reach this order, or nothing here concentrates")


class _Taylor:
    """Replaces moments by those of Taylor polynomials, plus a marked bound on the remainder."""

    def __init__(self, tail: Node, scope: Scope, order: int, working: Working) -> None:
        self.tail, self.scope, self.order, self.working = tail, scope, order, working
        self.fault = ""
        self._means: dict[Node, Node] = {}

    def replaced(self, node: Node) -> Node:
        node = rebuild(node, self.replaced)
        if node.op == "probability" or (node.op in MOMENTS and contains(node, "given")):
            raise OutOfReach("the delta method covers means, variances and covariances")
        if node.op in ("variance", "covariance"):
            a, b = node.args[0], make("adjoint", node.args[-1])
            return sub(self._mean(mul(a, b)), mul(self._mean(a), self._mean(b)))
        return self._mean(node.args[0]) if node.op == "expectation" else node

    def _average(self, body: Node) -> Node:
        if body not in self._means:
            self._means[body] = mean(body, self.scope, inner := self.working.aside())
            self.working.conditions += lasting(inner.conditions, self.tail, self.scope)
        return self._means[body]

    def _by_monomials(self, term: Node, gaps: dict[Node, Node], scope: Scope) -> Node:
        """Average a polynomial in the names of some gaps. Each product is averaged only once."""
        if term.shape or random_variables(term, self.scope):
            return self._average(substitute(term, gaps))
        reader, names = Reader(scope), {name.name for name in gaps}
        parts = reader.size(term).split(lambda atom: bool(free_names(atom.node) & names))
        products = {powers: write_ratio(reader.field.monomial(powers)) for powers in parts}
        means = {m: self._average(substitute(product, gaps)) for m, product in products.items()}
        return add(*(mul(write_ratio(parts[powers]), means[powers]) for powers in parts))

    def _limit(self, node: Node) -> Node:
        return limit(
            make("limit", node, *self.tail.args[1:], value=self.tail.value),
            self.scope,
            self.working,
        )

    def _mean(self, body: Node) -> Node:
        names = {variable.symbol.name for variable in random_variables(body, self.scope)}
        if degree(body, names) is not None:
            return self._average(body)
        self.fault = self.fault or _fault(body, names, self.scope)
        table, gaps, spreads, scope = {}, dict[Node, Node](), [], all_observed(self.scope)
        for u in dict.fromkeys(_inner_polynomials(body, names)):
            centre = self._average(u)
            is_far = INFINITY in walk(end := self._limit(centre))
            if is_far and contains(body, *_UNLIKE_POWERS, "cases"):
                raise OutOfReach(
                    f"{to_latex(u)} does not settle, so the delta method does not apply"
                )
            gap = sub(u, centre if is_far else end)
            name = gap if u.shape else fresh(scope, "g")
            if not u.shape:
                field: Field = "real" if vanishes(make("im", u), scope) else "complex"
                gaps[name], scope = gap, scope.declaring(Variable(name, field))
            table[u] = add(centre if is_far else end, mul(STEP, name))
            spreads.append(div(squared(gap), squared(centre)) if is_far else squared(gap))
        if self._limit(self._average(add(*spreads))) != ZERO:
            raise OutOfReach(f"the random part of {to_latex(body)} does not concentrate")
        terms = self._terms(substitute(body, table), scope, names | {g.name for g in gaps})
        means = [self._by_monomials(term, gaps, scope) for term in terms]
        bound = add(*(self._average(power(spread, self.order // 2 + 1)) for spread in spreads))
        bound = mul(bound, make("ones", *body.shape)) if body.shape else bound
        return add(*means[:-2], mul(_REMAINDER, add(*means[-2:], bound)))

    def _terms(self, body: Node, scope: Scope, names: set[str]) -> list[Node]:
        """Return the coefficients of the powers of t, up to two beyond the order."""
        count = self.order + 3

        def terms(expander: SeriesExpander) -> list[Node]:
            series = expander.of(body)
            if any(error.power < count for error in series.errors):
                raise TooFewTerms("the function is not smooth at the mean")
            if any(size.exponent or size.power not in range(99) for size in series.terms):
                raise OutOfReach("the function is not smooth at the mean")
            return [write(series.terms.get(Scale(Fraction(k)), series.zero)) for k in range(count)]

        approach = Approach(STEP, ZERO, ONE, scope)
        found = approach.deepening(terms, inner := self.working.aside(), count - 1)
        if any(free_names(node) & names for node in inner.conditions) or "#l" in repr(found):
            raise OutOfReach("the function is not smooth at the mean")
        inner.conditions = lasting(inner.conditions, self.tail, self.scope)
        self.working.adopt(inner)
        return found


def _inner_polynomials(node: Node, names: set[str]) -> Iterator[Node]:
    """Yield the largest random polynomials."""
    order = degree(node, names)
    if order is None and node.op in BINDERS:
        raise OutOfReach(f"the delta method does not reach into {to_latex(node)}")
    if order is None:
        yield from (u for arg in node.args for u in _inner_polynomials(arg, names))
    elif order:
        yield node


def _fault(node: Node, names: set[str], scope: Scope) -> str:
    """Say why a mean does not exist, or may not. Return nothing if it does."""
    if degree(node, names) is not None or node.op == "arg":
        return ""
    known, first = all_observed(scope), node.args[0]
    is_gaussian = all(family_of(v) in GAUSSIAN for v in random_variables(node, scope))
    record = FUNCTIONS.get(node.op)
    growth = record and record.growth
    if record and growth == "bounded" and not record.real and vanishes(make("im", first), known):
        return ""
    exponent = node.args[1] if node.op == "pow" else ZERO
    is_whole = exponent.op == "number" and exponent.fraction.denominator == 1
    if node.op == "div" or (is_whole and exponent.fraction < 0):
        divisor = node.args[node.op == "div"]
        zero = make("zeros", *divisor.shape) if divisor.shape else ZERO
        if degree(divisor, names) != 0 and not holds(
            make("succ" if divisor.shape else "ne", divisor, zero), known
        ):
            if is_gaussian and degree(divisor, names) == 1 and vanishes(make("im", divisor), known):
                return f"the moment does not exist: {to_latex(divisor)} passes through zero"
            return f"the moment may not exist, since {to_latex(divisor)} may vanish"
    elif node.op in ("log", "sqrt") or (node.op == "pow" and not is_whole):
        is_soft = node.op == "sqrt" or is_gaussian or holds(make("gt", exponent, ZERO), known)
        if not holds(make("ge" if is_soft else "gt", first, ZERO), known):
            return f"the moment may not be a real number: {to_latex(first)} may not be positive"
        if (
            node.op == "pow"
            and not holds(make("gt", first, ZERO), known)
            and not holds(make("gt", exponent, ZERO), known)
        ):
            return f"the moment may not exist, since {to_latex(first)} may vanish"
    elif growth == "exponential":
        is_falling = node.op == "exp" and holds(make("le", make("re", first), ZERO), known)
        if degree(node.args[-1], names) != 1 and not is_falling:
            return f"the moment may not exist, since {to_latex(node)} grows fast"
    elif record and record.has_periodic_poles and is_gaussian and degree(first, names) == 1:
        return f"the moment does not exist: {to_latex(node)} has poles"
    elif record and (growth == "power" or (growth and record.real)):
        needs = filter(None, (record.defined, record.real if growth == "bounded" else ""))
        if not first.shape and not all(holds(about(node, need), known) for need in needs):
            return f"the moment may not exist, since {to_latex(node)} may have no real value"
    elif node.op not in _TAME:
        return f"it is not known whether the mean of {to_latex(node)} exists"
    return next(filter(None, (_fault(arg, names, scope) for arg in node.args)), "")
