"""Compare the two sides of a relation at one point, with a real error bound."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.matrix_balls import as_matrix, eigenvalues, is_hermitian
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk
from mdlsym.numeric.binders import binders, limits
from mdlsym.numeric.binders.approach import Approach
from mdlsym.numeric.evaluate import ESTIMATOR, SLOW_FUNCTIONS, compile_tree
from mdlsym.numeric.values import (
    TARGET,
    WARY,
    Bindings,
    Divergent,
    Imprecise,
    Infinite,
    Undefined,
    Unknown,
    Value,
    attempt,
    ball,
    entries,
    is_finite,
    is_zero,
    magnitude,
    radius,
)


@dataclass(frozen=True)
class Outcome:
    """What one point showed.

    ``margin`` is how far an inequality is from failing, relative to its sides. ``digits`` is how
    well the sides of an equation agree. A ``tie`` is a strict inequality that rounding hides.
    """

    kind: Literal["holds", "tie", "fails", "singular", "undefined", "unknown"]
    text: str = ""
    margin: float = 1.0
    digits: float | None = None
    sides: tuple[Value, ...] = ()

    @property
    def breaks(self) -> bool:
        return self.kind in ("fails", "singular")


class Comparison:
    """A relation, compiled. Call it with a point."""

    def __init__(self, relation: Node, scope: Scope) -> None:
        self.op, self.depth = relation.op, binders.depth(relation)
        self.is_slow = contains(relation, *SLOW_FUNCTIONS)
        self.enclosed = not self.depth and not contains(relation, "derivative", "order")
        self.infinite = [binders.infinite_sign(side) for side in relation.args]
        self.tail = next((node for node in walk(relation) if node.op == "order"), None)
        if self.tail is None:
            self.sides = [compile_tree(side, scope) for side in relation.args]
        else:
            ratio, compile_ = remainder_ratio(relation), partial(compile_tree, scope=scope)
            self.ratio, self.remainder = compile_(ratio), compile_(ratio.args[0])
            self.approach = Approach(self.tail, ratio, compile_, scope)
            self.last_terms = list(map(compile_, _last_terms(ratio, self.approach.name)))

    def __call__(self, point: Bindings, *, closely: bool = False) -> Outcome:
        """Compare. A failure that rests on an estimated error must recur at another precision."""
        first, second = {0: (256, 320), 1: (128, 168), 2: (44, 56)}.get(self.depth, (36, 42))
        if closely:
            first, second = (32_768, 33_000) if self.enclosed else (400, 440)
        outcome = self._at(point, first)
        if not outcome.breaks or (self.enclosed and ESTIMATOR not in point):
            return outcome
        again = self._at(point | {WARY: True}, second)
        pairs = zip(outcome.sides, again.sides, strict=False)
        if again.kind == outcome.kind and all(ball(a).overlaps(ball(b)) for a, b in pairs):
            return outcome
        return Outcome("unknown", "two working precisions disagreed")

    def _at(self, point: Bindings, bits: int) -> Outcome:
        outcome = Outcome("unknown", "no working precision was enough")
        factors = (1, 2) if self.is_slow else (1, 4, 16)
        for factor in (1,) if self.depth or ESTIMATOR in point or bits > 1000 else factors:
            with ctx.workprec(bits * factor + 48):
                try:
                    values = point | {TARGET: bits * factor}
                    outcome = self._remainder(values) if self.tail else self._compare(values)
                except Imprecise:
                    continue
                except Unknown as error:
                    return Outcome("unknown", str(error))
            if outcome.kind not in ("unknown", "tie") or (factor > 1 and outcome.kind == "tie"):
                break
        return outcome

    def _compare(self, values: Bindings) -> Outcome:
        left, right = (
            Divergent("it is infinite", sign) if sign else attempt(side, values)
            for side, sign in zip(self.sides, self.infinite, strict=True)
        )
        if any(self.infinite) and ESTIMATOR in values:
            raise Unknown("a simulation cannot tell whether a moment is finite")
        if isinstance(left, Undefined) or isinstance(right, Undefined):
            return self._without_value(left, right)
        if not (is_finite(left) and is_finite(right)):
            return Outcome("unknown", "a value could not be enclosed")
        exact = isinstance(left, fmpq) and isinstance(right, fmpq)
        gap = acb(left - right) if exact else ball(left) - ball(right)
        scale = max(magnitude(left), magnitude(right))
        differs = not all(entry.contains(0) for entry in entries(gap))
        fails = Outcome("fails", sides=(left, right))
        if self.op in ("eq", "approx"):
            return fails if differs else self._agreement(left, right, radius(gap), values)
        if self.op == "ne":
            return Outcome("holds") if differs else fails if is_zero(gap) else Outcome("tie")
        if self.op in ("succ", "succeq") or isinstance(gap, acb_mat):
            if not is_hermitian(gap := as_matrix(gap)):
                return Outcome("unknown", "only Hermitian matrices are ordered")
            if not is_zero(gap):
                gap = eigenvalues(gap)[-1 if self.op in ("lt", "le") else 0]
            text = "the left side less the right has the eigenvalue"
            fails = Outcome("fails", text, sides=(entries(gap)[0],))
        elif not all(acb(side).imag.contains(0) for side in (left, right)):
            return Outcome("singular", "a side is not real", sides=(left, right))
        slack = entries(gap)[0].real * (-1 if self.op in ("lt", "le") else 1)
        if slack > 0:
            return Outcome("holds", margin=float(slack / scale))
        if slack < 0 or (slack.is_zero() and self.op in ("lt", "gt", "succ")):
            return fails
        if slack.is_zero():
            return Outcome("holds")
        return Outcome(
            "tie"
            if self._agreement(left, right, slack.rad(), values).kind == "holds"
            else "unknown"
        )

    def _agreement(self, left: Value, right: Value, error: arb, values: Bindings) -> Outcome:
        if error.is_zero():
            return Outcome("holds")
        size = max(entry.abs_lower() for side in (left, right) for entry in entries(side))
        digits = -float(
            (error / (size if size > 0 else 1)).log_base(10).min(arb(0)).max(arb(-9999))
        )
        # Where both sides are lost in their errors, agreement is absolute and must be finer.
        wanted = 0.7 if ESTIMATOR in values else 7 if self.depth else 36
        if digits < wanted * (1 if size > 0 or self.depth or ESTIMATOR in values else 5):
            return Outcome("unknown", "the error bounds were too wide")
        return Outcome("holds", digits=digits)

    def _without_value(self, left: Value, right: Value) -> Outcome:
        sides = list(zip(("left", "right"), (left, right), self.infinite, strict=True))
        missing = [
            (name, side) for name, side, sign in sides if isinstance(side, Undefined) and not sign
        ]
        if any(self.infinite):
            return self._against_infinity(missing, left if self.infinite[1] else right)
        signs = {side.sign if isinstance(side, Divergent) else 0 for side in (left, right)}
        if signs in ({1}, {-1}) and self.op in ("eq", "le", "ge"):
            return Outcome("unknown", "both sides are infinite, and may not be meant to converge")
        name, error = max(missing, key=lambda pair: isinstance(pair[1], Divergent))
        if not isinstance(error, Divergent):
            if len(missing) == 2:
                return Outcome("undefined", str(error))
            if isinstance(error, Infinite) and self.op != "eq":
                return Outcome("unknown", "a side is infinite")
        return Outcome("singular", f"the {name} side has no value, since {error}")

    def _against_infinity(self, missing: list[tuple[str, Undefined]], other: Value) -> Outcome:
        claimed = self.infinite[1] or self.infinite[0]
        if missing and not (isinstance(other, Divergent) and other.sign):
            return Outcome("unknown", str(other))
        found = other.sign if missing else 0
        lead = (found - claimed) * (1 if self.infinite[1] else -1)
        truth = {"lt": lead < 0, "le": lead <= 0, "gt": lead > 0, "ge": lead >= 0, "ne": lead != 0}
        if truth.get(self.op, lead == 0):
            return Outcome("holds")
        if found:
            return Outcome("fails", f"the other side tends to {'+' if found > 0 else '-'}infinity")
        return Outcome("fails", "the side that is set against infinity is", sides=(other,))

    def _remainder(self, values: Bindings) -> Outcome:
        if self.op not in ("eq", "approx"):
            raise Unknown("O() is judged in equations only")
        approach, failure = self.approach, "the remainder is not of this order"
        if approach.meets_poles(self.ratio, values):
            return Outcome("fails", f"{failure}: over its gauge it has poles all the way")
        paths = (approach.paths(f, values) for f in (self.ratio, self.remainder, *self.last_terms))
        for ratio, remainder, *terms in zip(*paths, strict=True):
            try:
                bounded, shown = limits.is_bounded(
                    ratio, terms, whole=approach.whole, enclosed=approach.enclosed
                )
            except Undefined as error:
                rest = attempt(remainder, fmpq(2**60 + 1))
                if isinstance(rest, Undefined) or acb(rest).contains(0):
                    raise Unknown(f"near the limit, {error}") from None
                return Outcome("fails", f"{failure}: the gauge is zero, and the remainder is not")
            if not bounded:
                name = approach.name
                nearness = f"|{name}|" if approach.direction else f"1/|{name} - its limit|"
                steps = (
                    f"{_roughly(size)} at {nearness} = 2^{_roughly(e)}" for e, size in shown[-3:]
                )
                return Outcome(
                    "fails", f"{failure}: over its gauge it grows, being {', '.join(steps)}"
                )
        return Outcome("holds")


def remainder_ratio(relation: Node) -> Node:
    """Return the remainder of an O() claim over its gauge, which must stay bounded."""
    tails = [node for node in walk(relation) if node.op == "order"]
    gap = build.sub(*relation.args)

    def with_gauge(chosen: Node | None) -> Node:
        def filler(tail: Node) -> Node:
            size = build.make("norm", tail.args[0], value="fro") if tail == chosen else build.ZERO
            return build.mul(size, build.make("ones", *tail.shape)) if tail.shape else size

        return build.substitute(gap, {tail: filler(tail) for tail in tails})

    remainder = with_gauge(None)
    effects = (build.make("norm", build.sub(with_gauge(t), remainder), value="fro") for t in tails)
    return build.div(build.make("norm", remainder, value="fro"), build.add(*effects))


def _last_terms(node: Node, name: str) -> Iterator[Node]:
    """Yield the last term of each sum that grows longer with a variable."""
    if node.op in ("sum", "product") and name in free_names(node.args[3]):
        last = build.substitute(node.args[0], {node.args[1]: node.args[3]})
        yield from list(_last_terms(last, name)) or [last]
    elif node.op not in BINDERS:
        yield from (term for arg in node.args for term in _last_terms(arg, name))


def _roughly(size: arb) -> str:
    return f"{float(size):.3g}" if size < 1e300 else f"10^{float(size.log_base(10)):.3g}"
