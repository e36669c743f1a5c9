"""Rewrite sums and products over arrays, so that scalar formulas can keep them accurate.

Each rewrite replaces a sum by an expression in quantities that are safe to compute, such as the
largest exponent or the mean. What then cancels does so symbolically, in the formula around it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mdlsym.codegen.arrays.quantities import LONGEST, Quantities
from mdlsym.codegen.arrays.steps import Role, Step, number, step
from mdlsym.codegen.ir.expr import (
    ONE,
    ZERO,
    Expr,
    add,
    apply,
    base_and_degree,
    coefficient,
    factors,
    mul,
    node,
    power_of_two,
    substitute,
    terms,
    transform,
    variables,
)
from mdlsym.codegen.ir.slopes import slope
from mdlsym.codegen.rewrites.algebra import atoms, distribute, factor, flatten

f = apply


@dataclass(frozen=True)
class Plan:
    """The rewrites to use.

    ``shift`` takes the largest term out of a sum of exponentials, and counts the terms from 0
    ("peak") or from that term ("flat"). ``logs`` says which products become sums of logarithms.
    ``centred`` expands each vector about its mean, with the vector ``weights`` as weights, or about
    its projection on the vector ``basis``; and a matrix about another, in tr(S^-1 T).
    The term at the largest entry of the vector ``apart`` is kept out of each sum.
    """

    shift: Literal["peak", "flat", "none"] = "peak"
    logs: Literal["positive", "all", "signed", "none"] = "positive"
    centred: bool = False
    weights: Step | None = None
    basis: Step | None = None
    apart: Step | None = None


@dataclass(frozen=True)
class _Peak:
    """The value ``top`` that an ``exponent`` has at the largest term of a sum over an index."""

    exponent: Expr
    index: Step
    top: Expr
    sign: Expr


class Reductions:
    def __init__(self, plan: Plan, known: Quantities) -> None:
        self.plan, self.known = plan, known
        self.entries: dict[Expr, tuple[Step, Step]] = {}
        """The vector and the position of each variable that is an entry of an argument."""
        self._peaks: dict[_Peak, None] = {}

    def entry(self, vector: Step, place: Step) -> Expr | None:
        """Return an entry of a vector, with what is known of its entries so far."""
        for other, (source, _) in list(self.entries.items()):
            if source is vector:
                read = step("entry", vector, place, number(1))
                made = self.known.of(read, other.value, other.field)
                self.entries[made] = vector, place
                bounds = [c for c in self.known.conditions if c.names == other.names]
                self.known.assume(*(substitute(bound, {other: made}) for bound in bounds))
                return made
        return None

    def total(self, body: Expr, index: Step, count: Expr) -> Expr:
        body = self.finished(body)
        parts = self._about_means(body, index, count) if self.plan.centred else [body]
        if self.plan.apart and count.op != "max":
            parts = self._without_largest(body, self.plan.apart, index, count)
        return add(*(self._sum(part, index, count) for part in parts))

    def extreme(self, body: Expr, index: Step, sign: Expr) -> Expr:
        """Return the largest term, or with a sign of -1 the least."""
        body = self.finished(body)
        return self._at(body, index, self._largest(sign * body, index))

    def _largest(self, body: Expr, index: Step) -> Step:
        role: Role = "test" if coefficient(body)[1].op in ("variable", "abs") else "value"
        return step("argmax", step("terms", self.known.step(body, role=role), index))

    def _at(self, body: Expr, index: Step, place: Step) -> Expr:
        """Return the term at a marked place. It meets the bounds that all terms meet."""
        known = self.known
        picked = step("pick", step("terms", known.step(body), index), place)
        made = known.of(picked, "top", "integer" if body.field == "integer" else _field(body))
        bounds = [c for c in known.conditions if body.op == "variable" and c.names == body.names]
        known.assume(*known.signs(body, made), *(substitute(c, {body: made}) for c in bounds))
        return made

    def _without_largest(self, body: Expr, vector: Step, index: Step, count: Expr) -> list[Expr]:
        """Split off one term's share, so that it can cancel against that of another sum."""
        known = self.known
        if not any(self.entries.get(x) == (vector, index) for x in variables(body)):
            return [body]
        place = self._largest(f("abs", self.entry(vector, index) or ONE), index)
        tops = {x: self._at(x, index, place) for x in variables(body) if known.depends(x, index)}
        mark = known.of(step("at", step("mark", *place.args, place), index), "is_top", "integer")
        known.assume(node("le", 0, mark), node("le", mark, 1))
        fixed, moving = self._split(body, index)
        rest = f("where", node("eq", mark, 0), moving, 0, value="other")
        return [substitute(body, tops) / count, fixed * rest]

    def product(self, body: Expr, index: Step, count: Expr) -> Expr:
        known, body = self.known, self.finished(body)
        if not known.depends(body, index):
            return body**count
        has_logarithm = known.is_nonnegative if self.plan.logs != "positive" else known.is_positive
        if self.plan.logs != "none" and has_logarithm(body):
            return f("exp", self.total(f("log", body), index, count))
        if self.plan.logs == "signed" and not body.is_complex:
            signs = step("product", step("terms", known.step(f("sign", body), role="test"), index))
            sign = known.of(signs, "sign", "integer")
            known.assume(node("le", -1, sign), node("le", sign, 1))
            return sign * f("exp", self.total(f("log", f("abs", body)), index, count))
        shifts = step("exponents", step("terms", known.step(body, role="size"), index))
        exponent = known.of(step("at", shifts, index), "exponent")
        parts = step("terms", known.step(body, unit=power_of_two(-exponent)), index)
        made = known.of(step("product", parts), "product", _field(body))
        known.exponents[made] = known.of(step("sum", shifts), "exponent")
        known.assume(*known.signs(body, made) if known.is_nonnegative(body) else ())
        return made

    def _split(self, expr: Expr, index: Step) -> tuple[Expr, Expr]:
        """Separate the factors that do not depend on an index from those that do."""
        fixed = mul(*(part for part in factors(expr) if not self.known.depends(part, index)))
        return fixed, expr / fixed

    def _sum(self, body: Expr, index: Step, count: Expr) -> Expr:
        fixed, body = self._split(body, index)
        if body is ONE:
            return fixed * count
        growth, rest = _growth(body)
        moving = add(*(term for term in terms(growth) if self.known.depends(term, index)))
        if self.plan.shift == "none" or moving is ZERO:
            return fixed * self._scaled(body, index)
        rate, exponent = self._split(moving if moving.op != "add" else factor(moving), index)
        if rate is ONE and moving.op == "add":
            exponent = moving
        scale, rest = self._split(rest, index)
        fixed *= scale * f("exp", flatten(growth - moving))
        return fixed * self._shifted(rest, rate, exponent, index, count)

    def _scaled(self, body: Expr, index: Step) -> Expr:
        """Add terms. Where they may leave the range of doubles, they share a power of two."""
        known = self.known
        mantissas, exponents = known.sampled(body)
        sizes = exponents.real[mantissas != 0]
        is_plain = body.op == "variable" and body not in known.exponents
        is_large = mantissas.all() and np.all(sizes > -900)  # a 0 may be a rounded tiny term
        if (sizes < 900).all() and (is_plain or is_large):
            return self._reduced("sum", known.step(body), body, index)
        level = step("level", step("terms", known.step(body, role="size"), index))
        exponent = known.of(level, "exponent")
        made = self._reduced("sum", known.step(body, unit=power_of_two(-exponent)), body, index)
        known.exponents[made] = exponent
        return made

    def _reduced(self, op: str, term: Step, body: Expr, index: Step, *others: Step) -> Expr:
        is_exact = body in self.entries and not body.is_complex
        how = "compensated" if is_exact and not self.known.signs(body, body) else op
        made = self.known.of(step(how, step("terms", term, index), *others), op, _field(body))
        for sign in self.known.signs(body, made):
            is_empty = op != "sum" or index.args[0] is not number(1)
            self.known.assume(node("le", *sign.args) if is_empty else sign)
        return made

    def _shifted(self, rest: Expr, rate: Expr, exponent: Expr, index: Step, count: Expr) -> Expr:
        """Add the terms ``rest * exp(rate * exponent)``, in units of the largest exponential."""
        known = self.known
        sign = f("sign", rate)
        if known.is_nonnegative(rate) or known.is_nonnegative(-rate):
            sign = ONE if known.is_nonnegative(rate) else -ONE
        each = known.named(exponent, "power")
        place = step("argmax", step("terms", known.step(sign * each, role="test"), index))
        top = known.of(step("pick", step("terms", known.step(each), index), place), "top")
        known.assume(*known.signs(each, top))
        peak = _Peak(exponent, index, top, sign)
        self._peaks[peak] = None
        ratio = f("exp", rate * self._gap(peak, exponent))
        if rest is not ONE:
            return f("exp", rate * top) * self._scaled(rest * ratio, index)
        if self.plan.shift == "flat":
            less = self._scaled(ratio - 1, index)
            known.assume(node("le", less, 0), node("le", 1, count + less))
            return f("exp", rate * top) * (count + less)
        others = self._reduced("others", known.step(ratio), ratio, index, place)
        known.assume(node("le", others, LONGEST))
        return f("exp", rate * top) * (1 + others)

    def _gap(self, peak: _Peak, exponent: Expr) -> Expr:
        """Return an exponent less the peak's. Two that overflowed count as equal."""
        known, sides = self.known, (self.known.named(exponent, "power"), peak.top)
        ends = [known.step(side) for side in sides]
        if exponent is not sides[0]:
            ends = [step("finite", end) for end in ends]
        gap = known.of(step("minus", *ends), "gap")
        if peak.sign.op == "number":
            known.assume(node("le", peak.sign * gap, 0))
        return gap

    def finished(self, expr: Expr) -> Expr:
        """Cancel the peaks that a formula can do without, as a ratio of exponentials can."""
        if self.plan.centred:
            expr = transform(expr, _split_modulus)
        for peak in list(self._peaks):
            if peak.top.value in expr.names:
                forms = [_merged(form) for form in self._from_peak(expr, peak)]
                expr = next((form for form in forms if peak.top.value not in form.names), forms[0])
        return expr

    def _from_peak(self, expr: Expr, peak: _Peak) -> Iterator[Expr]:
        """Yield an expression, also with its own copies of the exponent counted from the top."""
        yield expr
        moving = [v for v in variables(peak.exponent) if self.known.depends(v, peak.index)]
        if not all(v in self.entries for v in moving):
            return
        places = dict.fromkeys(self.entries[v][1] for v in variables(expr) if v in self.entries)
        for inside_only in (True, False):
            changed = expr
            for place in places:
                moved = {v: self.entry(self.entries[v][0], place) or v for v in moving}
                copy = substitute(peak.exponent, moved)
                if copy.names <= expr.names:
                    counted = node("add", peak.top, self._gap(peak, copy))
                    changed = _in_exponents(changed, copy, counted, set(moved.values()))
                    changed = changed if inside_only else substitute(changed, {copy: counted})
            yield changed

    def _centred(
        self, x: Expr, along: Expr, basis: Expr, index: Step, count: Expr
    ) -> tuple[Expr, Expr]:
        """Fit a multiple of the basis; return its factor, and the gaps that it leaves.

        A second pass is exact where one entry outweighs all. The last takes the rounding of the
        factor out of the gaps.
        """
        named, total = self.known.named, self._sum(_closed(along * basis), index, count)

        def fitted(entry: Expr) -> Expr:
            ratio = self._sum(along * entry, index, count) / total
            return ratio if along is ONE else f("where", node("eq", total, 0), 0, ratio)

        # The factor of a basis is a ratio of two scales, which doubles may not hold.
        held = named if basis is ONE else self.known.named_wide
        mean, gap = ZERO, x
        for _ in range(1 if along is ONE else 2):
            mean = held(mean + fitted(gap), "mean")
            gap = named(x - mean * basis, "gap")
        return mean, named(gap - held(fitted(gap), "rounding") * basis, "gap")

    def _about_means(self, body: Expr, index: Step, count: Expr) -> list[Expr]:
        """Split a term into its value at the means, and its departures from that."""
        special = (self.plan.weights, self.plan.basis)
        weight, basis = ((vector and self.entry(vector, index)) or ONE for vector in special)
        along = weight * f("conj", basis)
        fits = {
            x: self._centred(x, along, basis, index, count)
            for x in variables(body)
            if x in self.entries
            and self.entries[x][1] is index
            and self.entries[x][0] not in special
        }
        means, gaps = ({x: fit[k] for x, fit in fits.items()} for k in (0, 1))
        opened = _opened(substitute(body, {x: means[x] * basis + gaps[x] for x in means}))
        moving = [atom for gap in gaps.values() for atom in (gap, f("conj", gap))]
        parts = terms(add(*map(_closed, distribute(opened, moving))))
        others = (atom for part in parts for atom in atoms(part) if atom.op not in ("abs", "conj"))
        is_polynomial = all(
            base_and_degree(piece)[0].op != "add" or not set(atoms(piece)) & set(moving)
            for part in parts
            for piece in factors(part)
        ) and not any(atom.args and set(variables(atom)) & set(moving) for atom in others)
        if not is_polynomial:
            slopes = {x: slope(body, x) for x in means if not x.is_complex}
            if basis is not ONE or len(slopes) < len(means) or None in slopes.values():
                return [body]
            rates = {x: substitute(rate, means) for x, rate in slopes.items() if rate}
            value = substitute(body, means)
            rest = add(body, -value, *(-rate * (x - means[x]) for x, rate in rates.items()))
            parts = (value, rest, *(rate * gaps[x] for x, rate in rates.items()))
        balanced = [along * gap for gap in gaps.values()]
        balanced += [_opened(f("conj", part)) for part in balanced]
        return [part for part in parts if self._split(part, index)[1] not in balanced]


def _field(expr: Expr) -> str:
    return "complex" if expr.is_complex else "real"


def _growth(expr: Expr) -> tuple[Expr, Expr]:
    """Write a product as the exponential of a real expression, times the rest."""
    exponents, rest = [], []
    for part in factors(expr):
        base, degree = base_and_degree(part)
        if base.op == "exp" and not base.is_complex:
            exponents.append(degree * base.args[0])
        elif base.op == "pow" and base.args[0].op == "number" and base.args[0].value > 0:
            exponents.append(degree * base.args[1] * f("log", base.args[0]))
        else:
            rest.append(part)
    return flatten(add(*exponents)), mul(*rest)


def _cancelled(expr: Expr) -> Expr:
    return min(expr, flatten(expr), factor(expr), key=lambda form: len(form.names))


def _merged(expr: Expr) -> Expr:
    """Join the exponentials of each product, and take them out of logarithms and powers."""

    def merge(_: Expr, part: Expr) -> Expr:
        if part.op == "add":
            return _cancelled(part)
        if part.is_complex or part.op not in ("mul", "log", "pow"):
            return part
        growth, rest = _growth(part if part.op == "mul" else part.args[0])
        if rest is (part if part.op == "mul" else part.args[0]):
            return part
        growth = _cancelled(growth)
        if part.op == "log":
            return growth + f("log", rest)
        degree = part.args[1] if part.op == "pow" else ONE
        return _cancelled(f("exp", _cancelled(degree * growth)) * rest**degree)

    return transform(expr, merge)


def _in_exponents(expr: Expr, old: Expr, new: Expr, moving: set[Expr]) -> Expr:
    """Replace the multiples of an expression that stand in an exponent."""

    def replace(_: Expr, part: Expr) -> Expr:
        growth, rest = _growth(part) if part.op in ("exp", "pow") else (ZERO, part)
        own = add(*(term for term in terms(growth) if moving.intersection(variables(term))))
        rate = _cancelled(own / old)
        if own is ZERO or moving.intersection(variables(rate)):
            return part
        return rest * f("exp", flatten(growth - own) + rate * new)

    return transform(expr, replace)


def _split_modulus(_: Expr, part: Expr) -> Expr:
    if part.op == "abs" and part.args[0].op == "mul":
        pieces = map(base_and_degree, factors(part.args[0]))
        return mul(*(f("abs", base) ** degree for base, degree in pieces))
    return part


def _opened(expr: Expr) -> Expr:
    """Write even powers of moduli, and conjugates of sums and products, as polynomials."""

    def conjugate(part: Expr) -> Expr:
        if part.op in ("add", "mul"):
            return f(part.op, *map(conjugate, part.args))
        return part.args[0] if part.op == "conj" else f("conj", part)

    def open_up(_: Expr, part: Expr) -> Expr:
        base, degree = base_and_degree(part)
        if base.op == "abs" and degree % 2 == 0:
            return (base.args[0] * conjugate(base.args[0])) ** (degree // 2)
        return conjugate(part.args[0]) if part.op == "conj" else part

    return transform(expr, open_up)


def _closed(monomial: Expr) -> Expr:
    """Write each factor times its conjugate as a squared modulus, which is known to be real."""
    degrees = dict(map(base_and_degree, factors(coefficient(monomial)[1])))
    for base, degree in degrees.items():
        if base.op == "conj" and (shared := min(degree, degrees.get(base.args[0], 0))) > 0:
            monomial *= (f("abs", base.args[0]) ** 2 / (base * base.args[0])) ** shared
    return monomial
