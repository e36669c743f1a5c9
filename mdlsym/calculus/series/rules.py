"""Expand a tree in a small positive h, with one rule for each operation."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import ceil, factorial

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices import structure
from mdlsym.algebra.matrices.determinants import determinant
from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import inverse
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.algebra.scalars.scalars import is_real, raised
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.quadratics import LINEAR, is_length, squared
from mdlsym.calculus.scalars import at_special_values
from mdlsym.calculus.scopes import assuming, holds
from mdlsym.calculus.series.arithmetic import LOGARITHM, UNIT, Ranking, Scale, Series, scale
from mdlsym.calculus.working import Working
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    IMAGINARY,
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    number,
    power,
    sub,
    substitute,
    symbol,
)
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.templates import about
from mdlsym.formula.tree import Node, free_names

STEP, LOG = symbol("#h"), symbol("#l")
"""The small quantity h, and ln(1/h)."""

_SLOT = symbol("#x")
_MOVING = {STEP.name, LOG.name}
_PRODUCTS: dict[str, Callable[[Form, Form], Form]] = {
    "mul": Form.__matmul__,
    "kron": structure.kron,
    "hadamard": structure.hadamard,
}


def moves(node: Node) -> bool:
    return not free_names(node).isdisjoint(_MOVING)


class SeriesExpander:
    """Expands each function to ``depth`` powers of h beyond its first term.

    ``working`` gets the conditions on the other symbols, such as that a divisor's leading
    coefficient is not zero.
    """

    def __init__(self, scope: Scope, depth: int, working: Working) -> None:
        scope = scope.declaring(Variable(STEP), Variable(LOG), Variable(_SLOT, "complex"))
        self.scope = assuming(scope, make("gt", STEP, ZERO), make("gt", LOG, ZERO))
        self.depth, self.working = depth, working
        self.reader = Reader(self.scope, thorough=True)
        self.rank = Ranking(self.sign)
        self._known = {STEP: self.constant(self.reader.read(ONE), Scale(Fraction(1)))}

    def constant(self, value: Form | Ratio, size: Scale = UNIT) -> Series:
        form = self.reader.scalar(value) if isinstance(value, Ratio) else value
        return Series(self.rank, form * 0, {size: form} if form else {})

    def sign(self, value: Ratio) -> int:
        """Return the sign that a coefficient is known to have in the end, or else 0."""
        return Facts(self.scope).sign(write_ratio(self.eventually(value)))

    def eventually(self, value: Ratio) -> Ratio:
        """Return what multiplies the highest power of l."""
        return self.in_logarithm(value)[1]

    def in_logarithm(self, value: Ratio) -> tuple[int, Ratio]:
        """Return the highest power of l in a coefficient, and what multiplies it."""
        tops = []
        for side in (value.numerator, value.denominator):
            parts = side.split(lambda atom: atom.node == LOG)
            top = max(parts, key=lambda powers: sum(k for _, k in powers), default=())
            tops.append((sum(k for _, k in top), parts.get(top, side)))
        if moves(write_ratio(lead := tops[0][1] / tops[1][1])):
            raise OutOfReach("an oscillation stands in a divisor, in a function or in the limit")
        return tops[0][0] - tops[1][0], lead

    def _assume(self, condition: Node) -> None:
        self.scope = self.working.assume([condition], self.scope)

    def _fixed(self, value: Form) -> Node:
        if moves(node := write(value)):
            raise OutOfReach("a function of a logarithm or of an oscillation has no series")
        return node

    def _value(self, node: Node) -> Ratio:
        return self.reader.size(at_special_values(node, self.scope))

    def of(self, node: Node) -> Series:
        if node not in self._known:
            self._known[node] = self._expand(node) if moves(node) else self._steady(node)
        return self._known[node]

    def _steady(self, node: Node) -> Series:
        is_function = node.op in FUNCTIONS and not node.shape
        return self.constant(self._value(node) if is_function else self.reader.read(node))

    def _expand(self, node: Node) -> Series:
        if node.op == "symbol":
            return self.constant(self.reader.read(node))
        first, *others = node.args
        is_fixed = not any(map(moves, others))
        match node.op:
            case "add":
                return reduce(Series.__add__, map(self.of, node.args))
            case op if op in _PRODUCTS:
                return reduce(lambda a, b: a.times(b, _PRODUCTS[op]), map(self.of, node.args))
            case "div":
                return self.of(first).times(self.of(power(others[0], -1)))
            case op if (op in LINEAR or op in ("sum", "array")) and is_fixed:
                return self._linear(node)
            case "block":
                zeros = [write(self.of(block).zero) for block in node.args]
                series = (
                    self.of(block).mapped(
                        lambda c, k=k: self.reader.read(  # type: ignore[misc]
                            make("block", *zeros[:k], write(c), *zeros[k + 1 :], value=node.value)
                        )
                    )
                    for k, block in enumerate(node.args)
                )
                return reduce(Series.__add__, series)
            case "order":
                return self.of(first).like([], self.of(first).scales)
            case "cases":
                pairs = zip(node.args[::2], [*node.args[1::2], None], strict=False)
                for value, condition in pairs:
                    if condition is None or self.is_eventually(condition):
                        return self.of(value)
            case "abs" | "norm" if is_length(node):
                return self.of(make("sqrt", squared(first)))
            case "pow" if is_length(first) and is_fixed:
                return self.of(power(squared(first.args[0]), div(others[0], TWO)))
            case "sign":
                return self.of(div(first, make("abs", first)))
            case "arg":
                return self.of(make("im", make("log", first)))
            case "sqrt":
                return self._power(self.of(first), self.reader.field.number(Fraction(1, 2)))
            case "pow" if is_fixed:
                return self._power(self.of(first), self.reader.size(others[0]))
            case "pow" if not first.shape:
                return self.of(make("exp", mul(others[0], make("log", first))))
            case "exp":
                return self._exponential(self.of(first))
            case "log" if not first.shape:
                return self._logarithm(self.of(first))
            case "det":
                return self._determinant(self.of(first))
            case op if (op in FUNCTIONS or op == "hyper") and not first.shape:
                return self._function(node)
        raise OutOfReach(f"a series needs a closed form, and this {node.op} has none")

    def _linear(self, node: Node) -> Series:
        inner = self.of(node.args[0])
        if node.op in ("sum", "array"):
            index, is_finite = node.args[1].name, "infinity" not in repr(node.args[2:])
            exponents = (write_ratio(c) for size in inner.scales for _, c in size.exponent)
            if not is_finite or any(
                index in free_names(x) for x in (*exponents, *self.working.conditions)
            ):
                raise OutOfReach("a series of this sum needs a closed form")
        return inner.mapped(lambda c: self.reader.read(make(node.op, write(c), *node.args[1:])))

    def is_eventually(self, relation: Node) -> bool:
        """Tell whether a relation is true or false for all small h, or raise OutOfReach."""
        if relation.op in ("and", "or"):
            return (all if relation.op == "and" else any)(map(self.is_eventually, relation.args))
        gap = self.of(sub(*relation.args))
        sign = self.sign(gap.leading()[1].scalar) if gap.scales else 0
        if relation.args[0].shape or (gap.scales and not sign):
            raise OutOfReach("it is not known which case holds in the limit")
        signs = {"lt": [-1], "le": [-1, 0], "eq": [0], "ne": [-1, 1], "ge": [0, 1], "gt": [1]}
        return sign in signs[relation.op]

    def _count(self, small: Series) -> int:
        """Return how many powers of a vanishing series make up the depth."""
        powers = [size.power for size in small.scales if not size.exponent]
        return max(2, ceil(self.depth / min(powers, default=Fraction(1))))

    def _series(self, small: Series, coefficient: Callable[[int], Ratio | Fraction]) -> Series:
        one = self.reader.field.one
        return small.composed([one * coefficient(k) for k in range(self._count(small))])

    def _relative(self, series: Series) -> tuple[Scale, Form, Series]:
        """Write a series as s c (1 + small), with c invertible."""
        size, c, rest = series.leading()
        if c.is_scalar:
            for factor, _ in self.eventually(c.scalar).numerator.factors()[1]:
                self._assume(make("ne", write_ratio(factor), ZERO))
        elif not holds(condition := make("ne", make("det", self._fixed(c)), ZERO), self.scope):
            self._assume(condition)
        return size, c, self.constant(inverse(c)).times(rest)

    def _off_the_cut(self, c: Form) -> None:
        node = self._fixed(c)
        is_off = about(make("log", node), FUNCTIONS["log"].smooth)
        self._assume(make("gt", node, ZERO) if is_real(c.scalar) else is_off)

    def _power(self, base: Series, a: Ratio) -> Series:
        count, field = a.constant, self.reader.field
        is_whole = count is not None and count.denominator == 1
        if count is not None and is_whole and 0 <= count <= 64:
            one = self.constant(self.reader.identity(base.zero.rows))
            return reduce(Series.times, [base] * int(count), one)
        if not base.scales and count is not None and count > 0:
            return base
        size, c, small = self._relative(base)
        if is_whole and not c.is_scalar and count != -1:
            return self._power(self._power(base, -field.one), -a)
        if not is_whole:
            if c.letters or (size != UNIT and not is_real(a)):
                raise OutOfReach("the calculus cannot expand this power")
            self._off_the_cut(self.reader.scalar(c.scalar))
        lead = (
            inverse(c)
            if count == -1
            else self.reader.identity(c.rows) * raised(self.reader, c.scalar, a)
        )
        growths = [(LOGARITHM, a * -size.power), *((g, e * a) for g, e in size.exponent)]

        def binomial(k: int) -> Ratio:
            return reduce(Ratio.__mul__, ((a - j) / (j + 1) for j in range(k)), field.one)

        return self._series(small, binomial).times(self.constant(lead, scale(Fraction(0), growths)))

    def _log_of_one_plus(self, small: Series) -> Series:
        return self._series(small, lambda k: Fraction(-((-1) ** k), k) if k else Fraction(0))

    def _logarithm(self, series: Series) -> Series:
        size, c, small = self._relative(series)
        self._off_the_cut(c)
        log = self.reader.size(LOG)
        parts = [self.constant(self._value(make("log", write(c))) - log * size.power)]
        parts += [self.constant(e * log**j, Scale(-k)) for (k, j), e in size.exponent]
        return reduce(Series.__add__, parts, self._log_of_one_plus(small))

    def _determinant(self, series: Series) -> Series:
        size, c, small = self._relative(series)
        trace = self._log_of_one_plus(small).mapped(lambda a: self.reader.scalar(a.trace()))
        scalar = self._power(self.constant(self.reader.field.one, size), self.reader.size(c.rows))
        return self._exponential(trace).times(scalar).times(self.constant(determinant(c)))

    def _exponential(self, series: Series) -> Series:
        large, c, small = series.parts()
        taylor = self._series(small, lambda k: Fraction(1, factorial(k)))
        if not c.is_scalar:
            if large or c:
                raise OutOfReach("the exponential of a matrix is expanded only about zero")
            return taylor
        growths, phase, start = [], [], self.reader.field.zero
        for size, coefficient in (*large.items(), (UNIT, c)):
            for powers, rest in coefficient.scalar.split(lambda atom: atom.node == LOG).items():
                j = sum(k for _, k in powers)
                self._fixed(self.reader.scalar(rest))
                if size.exponent:
                    raise OutOfReach("the calculus cannot expand an exponential of an exponential")
                if size == UNIT and not j:
                    start = rest
                    continue
                growths.append(((-size.power, j), (rest + rest.conjugate()) / 2))
                turn = (rest - rest.conjugate()) / (self.reader.size(IMAGINARY) * 2)
                phase += [
                    mul(write_ratio(turn), power(STEP, number(size.power)), power(LOG, j))
                ] * bool(turn)
        lead = self._value(make("exp", write_ratio(start)))
        if phase:
            angle = at_special_values(add(*phase), self.scope)
            lead *= self._value(add(make("cos", angle), mul(IMAGINARY, make("sin", angle))))
        return taylor.times(self.constant(lead, scale(Fraction(0), growths)))

    def _function(self, node: Node) -> Series:
        """Use a known expansion at zero or infinity, else Taylor's, else the definition."""
        record = FUNCTIONS.get(node.op)
        place, *more = (k for k, arg in enumerate(node.args) if moves(arg))
        if not more:
            series = self.of(node.args[place])
            large, c, small = series.parts()
            is_far = bool(large) or moves(write(c))
            point = (
                ("", "oo", "-oo")[self.sign(series.leading()[1].scalar)]
                if is_far
                else ""
                if c
                else "0"
            )
            if known := self._by_table(node, point) if place == len(node.args) - 1 else None:
                return known
            at = make(
                node.op, *node.args[:place], write(c), *node.args[place + 1 :], value=node.value
            )
            needs = (
                [about(at, text) for text in (record.defined, record.smooth) if text]
                if record
                else [make("lt", make("abs", write(c)), ONE)]
            )
            is_regular = not is_far and all(holds(need, self.scope) for need in needs)
            if is_regular or not (is_far or (record and record.definition)):
                for need in needs:
                    self._assume(need)
                return self._taylor(node, place, write(c), small)
        if record is None or not record.definition:
            raise OutOfReach(f"the calculus knows no expansion of {node.op} at this point")
        return self.of(about(node, record.definition))

    def _by_table(self, node: Node, point: str) -> Series | None:
        for known in FUNCTIONS[node.op].asymptotes if node.op in FUNCTIONS else ():
            if known.point == point and (
                not known.when or holds(about(node, known.when), self.scope)
            ):
                if not known.small:
                    return self.of(about(node, known.whole))
                marked = make("apply", node, value="S")
                self._known[marked] = self._series(
                    self.of(about(node, known.small)),
                    lambda k: self._value(about(node, known.coefficient, k=number(k))),  # noqa: B023
                )
                return self.of(about(node, known.whole, S=marked))
        return None

    def _taylor(self, node: Node, place: int, centre: Node, small: Series) -> Series:
        slope = make(node.op, *node.args[:place], _SLOT, *node.args[place + 1 :], value=node.value)
        coefficients = []
        for k in range(self._count(small)):
            slope = differentiate(slope, _SLOT, self.scope) if k else slope
            coefficients.append(self._value(substitute(slope, {_SLOT: centre})) / factorial(k))
        return small.composed(coefficients)
