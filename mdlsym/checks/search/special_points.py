"""Break a claim at an isolated point that no draw would hit: a pole, a kink or a tie.

Such a point is where some part of the formula takes a critical value, as a divisor takes 0. A ball
around the point cannot show that the part has this value exactly. That is known if the point is a
simple root of the part, or by a proof at the point's closed form. The part is then replaced by its
value, and the sides are compared as anywhere else.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy as sp
from flint import ctx, fmpq

from mdlsym.algebra.facts import Facts
from mdlsym.budget import MILLION, within
from mdlsym.catalogue.values import Undefined, Unknown, entries, is_finite, is_zero
from mdlsym.checks.search.comparison import Comparison
from mdlsym.checks.search.outcomes import STRICT, Outcome
from mdlsym.checks.search.trial import Trial, key_of
from mdlsym.checks.search.witnesses import witness_of
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, free_names, walk
from mdlsym.numeric.context import Point
from mdlsym.numeric.critical_points import critical_values, factors, with_plain_poles
from mdlsym.numeric.sampler import POINT_BITS, Constraint, complexity, inside

_OFFSETS = [fmpq(k, 64) for k in (71, 21, 147, 237, 391, 2563)]


def visit_special_points(trial: Trial) -> None:
    if trial.found.passed and not trial.found.witness and not contains(trial.relation, *MOMENTS):
        within(2 * MILLION * min(trial.effort, 1), _Hunt(trial).run, count_calls=False)


class _Hunt:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.sampler, self.seen = trial, trial.sampler, set[str]()
        relation = self.relation = with_plain_poles(trial.relation)
        self.gap = build.sub(*relation.args)
        pairs = critical_values(relation)
        if relation.op in STRICT and build.ZERO in relation.args:
            pairs += [(part, build.ZERO) for side in relation.args for part in factors(side)]
        bound = {part.args[1].name for part in walk(relation) if part.op in BINDERS}
        usable = self.sampler.variables.keys() - bound
        self.critical = [
            make("eq", part, value)
            for part, value in dict.fromkeys(pairs)
            if _is_plain(part) and free_names(part) and free_names(part) <= usable
        ]
        self.tie = make("eq", *relation.args) if relation.op in STRICT else None

    def run(self) -> None:
        found = self.trial.found
        for point, certain in self._candidates():
            if (key := key_of(point)) in self.seen:
                continue
            self.seen.add(key)
            with suppress(Unknown, Undefined), ctx.workprec(POINT_BITS):
                if (outcome := self._settled(point, certain)) and outcome.breaks:
                    self.trial.record(point, outcome)
            if found.witness:
                return

    def _candidates(self) -> Iterator[tuple[Point, Node | None]]:
        """Yield points, each with the equation of which it is a simple root, if there is one."""
        found, sampler = self.trial.found, self.sampler
        for points in (found.unsettled, found.ties if self.tie else []):
            yield from ((point, None) for point in sorted(points[:60], key=complexity)[:3])
        held = [point for point, _ in found.held[:30] if all(v != 0 for v in point.values())]
        held.sort(key=lambda point: (any(v == 1 for v in point.values()), complexity(point)))
        edges = [make("eq", *p.node.args) for p in sampler.premises if p.op in ("le", "ge")]
        ties = [self.tie] if self.tie and _is_plain(self.gap) and not self.gap.shape else []
        tied = {
            name for premise in sampler.premises if premise.op == "eq" for name in premise.names
        }
        for home, equation in product(held[:1], [*edges, *self.critical, *ties]):
            for name in sorted(free_names(equation) - tied - {*sampler.arrays}):
                if not sampler.kinds[name].is_integer and not equation.args[0].shape:
                    yield from self._roots(equation, name, home, is_edge=equation in edges)

    def _roots(
        self, equation: Node, name: str, home: Point, *, is_edge: bool
    ) -> Iterator[tuple[Point, Node | None]]:
        """Solve for one variable from several starts. A double root is a root of the slope."""
        sampler, scope = self.sampler, self.trial.scope
        interval = sampler.interval(name, home)
        starts = [*dict.fromkeys(inside(interval, x, up) for x in _OFFSETS for up in (True, False))]
        if sampler.kinds[name].is_complex:
            starts = [
                x * sampler.value_of(build.add(build.ONE, build.IMAGINARY), {}) for x in starts
            ]
        slope = make("derivative", build.sub(*equation.args), sampler.variables[name].symbol)
        for solved in (equation, make("eq", slope, build.ZERO))[: 1 if is_edge else 2]:
            premise, roots = Constraint(solved, scope), set[str]()
            for tried, start in enumerate(starts):
                if tried >= 3 and len(roots) < 2:
                    break
                if root := sampler.solving(premise, home | {name: start}, name):
                    roots.add(key_of(root[0]))
                    yield root[0], equation if root[1] and solved is equation else None

    def _settled(self, point: Point, certain: Node | None) -> Outcome | None:
        def is_met(equation: Node) -> bool:
            with suppress(Unknown, Undefined):
                gap = self.sampler.value_of(build.sub(*equation.args), point)
                if is_finite(gap) and all(z.contains(0) for z in entries(gap)):
                    return equation == certain or is_zero(gap) or _is_proved_at(equation, point)
            return False

        for premise in self.sampler.premises:
            is_closed = premise.op in ("le", "ge")
            if not premise.holds(point) and not (
                is_closed and is_met(make("eq", *premise.node.args))
            ):
                return None
        table = {met.args[0]: met.args[1] for met in filter(is_met, self.critical)}
        if not table and not self.tie:
            return None
        kept = {part: part for part in walk(self.relation) if part.op == "derivative"}
        compare = Comparison(build.substitute(self.relation, table | kept), self.trial.whole_scope)
        outcome = compare(point)
        if outcome.kind == "tie" and self.tie:
            if is_met(self.tie):
                return Outcome("fails", "the two sides are equal")
            if all(map(_is_near_home, point.values())):
                self.trial.found.doubt = "at a point the two sides cannot be told apart"
        return outcome


def _is_near_home(value: object) -> bool:
    """Far out, a true gap can lie below any precision. Nearby it should not."""
    return all(z.is_zero() or 1e-3 < z.abs_upper() < 12 for z in entries(value))


def _is_plain(node: Node) -> bool:
    return not contains(node, *BINDERS, "derivative", "order", "cases")


def _is_proved_at(equation: Node, point: Point) -> bool:
    witness = witness_of({name: point[name] for name in free_names(equation)})
    if any(value.has(sp.Float) for value in witness.values()) or len(str(witness)) > 200:
        return False

    def proof() -> bool:
        with suppress(InputError):
            symbols = {
                part for part in walk(equation) if part.op == "symbol" and part.name in witness
            }
            symbols |= {build.symbol(n) for n, value in witness.items() if not value.is_Matrix}
            there = build.substitute(equation, {s: from_sympy(witness[s.name])[0] for s in symbols})
            return Facts(Scope()).shows(there)
        return False

    return bool(within(MILLION // 3, proof))
