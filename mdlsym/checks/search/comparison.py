"""Compare the two sides of a relation at one point, with a real error bound."""

from contextlib import suppress
from dataclasses import replace

from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.scalars.scalars import is_real
from mdlsym.catalogue.matrix_balls import as_matrix, eigenvalues, is_hermitian
from mdlsym.catalogue.values import (
    Divergent,
    Doubtful,
    Imprecise,
    Infinite,
    Undefined,
    Unknown,
    Value,
    ball,
    entries,
    is_finite,
    is_zero,
    magnitude,
    radius,
    sign_of,
)
from mdlsym.checks.search.outcomes import NO_RATIO, Kind, Outcome
from mdlsym.checks.search.remainders import Remainder
from mdlsym.claims import SEED
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names, walk
from mdlsym.numeric.binders import binders
from mdlsym.numeric.context import Context, Point, attempt
from mdlsym.numeric.densities import as_integrals
from mdlsym.numeric.evaluate import evaluator, is_slow
from mdlsym.numeric.montecarlo import FALSE_ALARM, SimulatedMoments, TooRare

_BITS = {0: (256, 320), 1: (128, 168), 2: (44, 56)}
"""The first and the confirming precision, by how deeply estimates are nested."""
_BITS_FOR_A_RANK = (1024, 4096)
_LEANING = 0.7
"""A simulated gap raises doubt at this share of its bound, which is over four standard errors."""
_KINDS: dict[type[Unknown], Kind] = {Doubtful: "doubtful", TooRare: "rare"}
_UNCONFIRMED = Outcome("doubtful", "the simulation leans against it")
_TOO_WIDE = Outcome("unknown", "the error bounds were too wide")


class Comparison:
    """A relation, compiled. Call it with a point.

    Moments are taken as integrals where those nest at most ``most_depth`` deep, and are otherwise
    simulated with an ``effort`` that scales the number of trials.
    """

    def __init__(
        self, relation: Node, scope: Scope, effort: float = 1, *, most_depth: int = 2
    ) -> None:
        with suppress(Unknown):
            integrals = as_integrals(relation, scope)
            relation = integrals if binders.depth(integrals) <= most_depth else relation
        effort /= max(1, len({part for part in walk(relation) if part.op in MOMENTS}) / 2)
        self.relation, self.scope, self.op, self.effort = relation, scope, relation.op, effort
        self.is_simulated, self.is_slow = contains(relation, *MOMENTS), is_slow(relation)
        self.depth = binders.depth(relation)
        self.is_costly = bool(self.depth) or self.is_simulated or contains(relation, "order")
        self.is_enclosed = not self.is_costly and not contains(relation, "derivative")
        self._has_estimated = self.has_seen_rare_events = False
        self._has_rank = contains(relation, "rank", "pinv")
        self.infinite = [binders.infinite_sign(side) for side in relation.args]
        relation = _unrolled(relation)
        self.remainder = Remainder(relation, scope) if contains(relation, "order") else None
        sides = () if self.remainder else relation.args
        self.sides = [evaluator(_kept_on_the_cut(side, scope), scope) for side in sides]

    @property
    def method(self) -> str:
        if self.is_simulated:
            return f"Monte Carlo with a false-alarm rate of {FALSE_ALARM:g}"
        is_enclosed = self.is_enclosed and not self._has_estimated
        return "ball arithmetic" if is_enclosed else "two-precision evaluation"

    @property
    def most_decades(self) -> int:
        """How far out a variable may go before values take too long or cannot be trusted."""
        if self.is_simulated or self.depth > 1:
            return 4
        return 6 if self.is_slow else 2048 if self.is_enclosed and not self._has_rank else 16

    def __call__(self, point: Point, *, closely: bool = False) -> Outcome:
        """Compare. A failure that rests on an estimated error must recur at another precision."""
        first, second = _BITS.get(self.depth, (36, 42))
        if closely:
            first, second = (32_768, 33_000) if self.is_enclosed else (400, 440)
        try:
            outcome = self._at(context := Context(point, first))
            # What is lost in rounding is taken for zero in a rank, and more bits may bring it back.
            for bits in _BITS_FOR_A_RANK if self._has_rank and not self.is_costly else ():
                if outcome.breaks and (finer := self._at(Context(point, bits))).kind != "unknown":
                    outcome = finer
            if outcome.breaks and self._has_rank and self._dwarfs_a_rank(point):
                return Outcome("unknown", "the scales in a matrix lie too far apart for its rank")
            if self.is_enclosed:
                return outcome
        except binders.TooLong:
            self._has_estimated = True
            first, second = _BITS[max(1, min(self.depth + 1, 2))]
            outcome = self._at(context := Context(point, first, estimates_long_sums=True))
        if not outcome.breaks:
            return outcome
        again = self._at(replace(context, bits=second, is_wary=True))
        pairs = zip(outcome.sides, again.sides, strict=False)
        if again.kind != outcome.kind or not all(ball(a).overlaps(ball(b)) for a, b in pairs):
            return Outcome("unknown", "two working precisions disagreed")
        if self.has_seen_rare_events and not self._fails_at_ceiling(context, outcome):
            return _UNCONFIRMED
        return outcome

    def _dwarfs_a_rank(self, point: Point) -> bool:
        """Tell whether a scalar under a rank is so large or small that no precision would do."""
        ranks = (part for part in walk(self.relation) if part.op in ("rank", "pinv"))
        for part in {part for rank in ranks for part in walk(rank.args[0]) if not part.shape}:
            with suppress(Unknown, Undefined):
                if free_names(part) <= point.keys():
                    size = acb(evaluator(part, self.scope)(Context(point))).abs_lower()
                    if size > 0 and not 1e-100 < size < 1e100:
                        return True
        return False

    def _fails_at_ceiling(self, context: Context, outcome: Outcome) -> bool:
        """Weighted draws may miss part of an event, so let it be as likely as plain ones allow."""
        simulation = SimulatedMoments(self.scope, SEED, self.effort, takes_ceiling=True)
        with suppress(Unknown), ctx.workprec(context.bits):
            other = self._compare(replace(context, simulate=simulation))
            if other.kind == "fails" and len(other.sides) == len(outcome.sides) == 2:
                first, second = (ball(a) - ball(b) for a, b in (outcome.sides, other.sides))
                return sign_of(first) == sign_of(second)
        return False

    def _at(self, context: Context) -> Outcome:
        """Compare with more and more bits or trials, until the outcome is clear."""
        bits, outcome = context.bits, Outcome("unknown", "no working precision was enough")
        if self.is_simulated:
            shares = (1,) if self.op in ("eq", "approx") else (1 / 20, 1)
            simulations = (
                SimulatedMoments(self.scope, SEED + bits, self.effort * s) for s in shares
            )
            attempts = [replace(context, simulate=simulation) for simulation in simulations]
        elif self.depth or context.estimates_long_sums or bits > 1000:
            attempts = [context]
        else:
            factors = (2,) if self.is_slow else (4, 16)
            attempts = [
                context,
                *(Context(context.point, bits * f, context.is_wary) for f in factors),
            ]
        for number, each in enumerate(attempts):
            with ctx.workprec(each.bits + 48):
                try:
                    outcome = self.remainder(each) if self.remainder else self._compare(each)
                except Imprecise:
                    continue
                except Unknown as error:
                    if isinstance(error, binders.TooLong) and not self.remainder:
                        raise
                    outcome = Outcome(_KINDS.get(type(error), "unknown"), str(error))
                    if not self.is_simulated:
                        break
            if outcome.breaks or outcome.kind in ("holds", "undefined"):
                break
            if number and outcome.kind == "tie":
                break
        return outcome

    def _compare(self, context: Context) -> Outcome:
        left, right = (
            Divergent("it is infinite", sign) if sign else attempt(side, context)
            for side, sign in zip(self.sides, self.infinite, strict=True)
        )
        if any(self.infinite) and self.is_simulated:
            raise Unknown("a simulation cannot tell whether a moment is finite")
        diverges = not any(self.infinite) and any(isinstance(x, Divergent) for x in (left, right))
        if not (diverges or all(isinstance(x, Undefined) or is_finite(x) for x in (left, right))):
            return Outcome("unknown", "a value could not be enclosed")
        if isinstance(left, Undefined) or isinstance(right, Undefined):
            return self._without_value(left, right)
        exact = isinstance(left, fmpq) and isinstance(right, fmpq)
        gap = acb(left - right) if exact else ball(left) - ball(right)
        differs = not all(entry.contains(0) for entry in entries(gap))
        if isinstance(context.simulate, SimulatedMoments):
            self.has_seen_rare_events |= context.simulate.has_weighted
            if context.simulate.missed_event and not differs:
                raise TooRare
        fails = Outcome("fails", sides=(left, right))
        if self.op in ("eq", "approx"):
            if self.is_simulated and not differs and any(map(_leans, entries(gap))):
                return _UNCONFIRMED
            return fails if differs else self._agreement(left, right, radius(gap), context)
        if self.op == "ne":
            return Outcome("holds") if differs else fails if is_zero(gap) else Outcome("tie")
        if self.op in ("succ", "succeq") or isinstance(gap, acb_mat):
            if not is_hermitian(gap := as_matrix(gap)):
                return Outcome("unknown", "only Hermitian matrices are ordered")
            if not is_zero(gap):
                gap = eigenvalues(gap)[-1 if self.op in ("lt", "le") else 0]
            text = "the left side less the right has the eigenvalue"
            fails = Outcome("fails", text, sides=(entries(gap)[0],))
        elif unreal := [
            k for k, side in enumerate((left, right)) if not acb(side).imag.contains(0)
        ]:
            return Outcome("singular", "a side is not real", (left, right), unreal[0])
        slack = entries(gap)[0].real * (-1 if self.op in ("lt", "le") else 1)
        if slack > 0:
            return _measured("holds", left, right, slack)
        if slack < 0 or (slack.is_zero() and self.op in ("lt", "gt", "succ")):
            return fails
        if slack.is_zero():
            return Outcome("holds")
        if self.is_simulated and slack.mid() < 0 and _leans(acb(slack)):
            return _UNCONFIRMED
        if self._agreement(left, right, slack.rad(), context).kind != "holds":
            return _TOO_WIDE
        return _measured("tie", left, right, slack) if self.is_simulated else Outcome("tie")

    def _agreement(self, left: Value, right: Value, error: arb, context: Context) -> Outcome:
        if error.is_zero():
            return Outcome("holds")
        size = max(entry.abs_lower() for side in (left, right) for entry in entries(side))
        digits = -float(
            (error / (size if size > 0 else 1)).log_base(10).min(arb(0)).max(arb(-9999))
        )
        if self.is_simulated:
            wanted = 0.7
        elif self.depth or context.estimates_long_sums:
            wanted = 7
        else:  # where both sides are lost in their errors, agreement is absolute and must be finer
            wanted = 36 if size > 0 else 100
        return Outcome("holds", digits=digits) if digits >= wanted else _TOO_WIDE

    def _without_value(self, left: Value, right: Value) -> Outcome:
        sides = enumerate(zip((left, right), self.infinite, strict=True))
        missing = [
            (k, side) for k, (side, sign) in sides if isinstance(side, Undefined) and not sign
        ]
        if any(self.infinite):
            return self._against_infinity(bool(missing), left if self.infinite[1] else right)
        signs = {side.sign if isinstance(side, Divergent) else 0 for side in (left, right)}
        if signs in ({1}, {-1}) and self.op in ("eq", "le", "ge"):
            return Outcome("doubtful", "both sides are infinite, and may not be meant to converge")
        k, error = max(missing, key=lambda pair: isinstance(pair[1], Divergent))
        if not isinstance(error, Divergent):
            if len(missing) == 2:
                return Outcome("undefined", str(error))
            if isinstance(error, Infinite) and self.op != "eq":
                return Outcome("unknown", "a side is infinite")
        text = f"the {('left', 'right')[k]} side has no value, since {error}"
        return Outcome("singular", text, side=k)

    def _against_infinity(self, missing: bool, other: Value) -> Outcome:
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


def _leans(gap: acb) -> bool:
    return any(abs(x.mid()) > x.rad() * _LEANING for x in (gap.real, gap.imag))


def _measured(kind: Kind, left: Value, right: Value, slack: arb) -> Outcome:
    margin = _margin(left, right, slack.mid()) if slack.mid() > 0 else 0
    return Outcome(kind, slack=float(slack), margin=margin, blur=float(slack.rad()))


def _margin(left: Value, right: Value, slack: arb) -> float:
    """Return the logarithm of the ratio of the sides, or the like where they have none."""
    if isinstance(left, acb_mat):
        return float(slack / max(magnitude(left), magnitude(right)))
    if (acb(left) * acb(right)).real > 0:
        return float((slack / min(abs(acb(side).mid()) for side in (left, right))).log1p())
    return NO_RATIO + float(slack.log().asinh())


def _kept_on_the_cut(node: Node, scope: Scope) -> Node:
    """Keep a value such as -z z* exactly real, or its ball would straddle the branch cut."""
    if not contains(node, "conj", "adjoint"):
        return node
    rebuilt = build.rebuild(node, lambda arg: _kept_on_the_cut(arg, scope))
    is_root = node.op == "pow" and (node.args[1].op != "number" or node.args[1].fraction % 1)
    if (is_root or node.op in ("sqrt", "log", "arg")) and not (inner := node.args[0]).shape:
        with suppress(InputError):
            if contains(inner, "conj", "adjoint") and is_real(Reader(scope).size(inner)):
                return build.make(node.op, build.make("re", rebuilt.args[0]), *rebuilt.args[1:])
    return rebuilt


def _unrolled(node: Node) -> Node:
    """Write out short sums and products, so that an integral sees how their terms oscillate."""
    node = build.rebuild(node, _unrolled)
    if node.op not in ("sum", "product") or any(end.op != "number" for end in node.args[2:]):
        return node
    body, index, low, high = node.args
    counts = range(int(low.fraction), int(high.fraction) + 1)
    if not 0 < len(counts[:31]) <= 30 or contains(body, "sum", "product"):
        return node
    terms = (build.substitute(body, {index: build.number(k)}) for k in counts)
    return (build.add if node.op == "sum" else build.mul)(*terms)
