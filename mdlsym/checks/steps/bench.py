"""Compare the two sides of a step at instances of the theory."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from mdlsym.formula import build
from mdlsym.formula.tree import Node, operation, walk
from mdlsym.latex.written.trees import substituted
from mdlsym.numeric.forward import values
from mdlsym.numeric.forward.implicit import solve
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.values import Mismatch, NoValue, Unevaluable
from mdlsym.theory.chains import Chain
from mdlsym.theory.kinds import kinds_in
from mdlsym.theory.model import Model
from mdlsym.theory.premises import Premise
from mdlsym.theory.reach import primitives

Outcome = Literal["holds", "fails", "mixed", "mismatch", "void"]
Limit = tuple[Node, bool]
"""A variable, and whether it grows or else tends to zero."""

POINTS = 5
_ATTEMPTS, _NOISIEST = 14, 0.03
_EXACT, _ESTIMATED, _ROUGH, _SIMULATED = 1e-10, 1e-6, 1e-3, 0.02


@dataclass(frozen=True)
class Way:
    """The premises that are put in, one that is solved for a symbol, and all that is assumed."""

    premises: tuple[Premise, ...] = ()
    setting: Setting = Setting()  # noqa: RUF009
    implicit: Premise | None = None

    def where(self, **changes: object) -> "Way":
        return replace(self, setting=replace(self.setting, **changes))  # type: ignore[arg-type]

    @property
    def all_premises(self) -> tuple[Premise, ...]:
        return (*self.premises, *filter(None, [self.implicit]))


class Bench:
    """Instances are kept, so an edited step recomputes only what the edit touches."""

    def __init__(self, chain: Chain, left: Node, right: Node, *, rounds: bool = False) -> None:
        self.chain, self.left, self.right, self.rounds = chain, left, right, rounds
        self.models: dict[tuple[tuple[Premise, ...], Premise | None], Model] = {}
        self.found: dict[Way, tuple[list[Instance], Iterator[Instance]]] = {}
        self.outcomes: dict[Way, Outcome] = {}
        self.anywhere: dict[Way, list[Instance]] = {}
        self.noises: dict[Instance, float] = {}
        self.ranked: list[Way] = []
        self.obstacle = ""

    @cached_property
    def guesses(self) -> dict[str, int]:
        return kinds_in(self.chain)

    def model(self, way: Way) -> Model:
        key, chain = (way.premises, way.implicit), self.chain
        if key not in self.models:
            solved = (way.implicit.left, way.implicit.right) if way.implicit else ()
            conditions = (p for p in chain.premises if p.relation != "eq")
            bounds = (
                *chain.bounds,
                *(Node(operation(p.relation), (p.left, p.right)) for p in conditions),
            )
            formulas = (self.left, self.right, *solved)
            self.models[key] = Model(
                formulas,
                way.premises,
                chain.traits,
                bounds,
                self.guesses,
                chain.is_complex,
                chain.conventions,
            )
        return self.models[key]

    def primitives(self, way: Way) -> tuple[set[str], set[str]]:
        """Return the names that each side comes down to."""
        return {*primitives(self.left, way.premises)}, {*primitives(self.right, way.premises)}

    def instances(self, way: Way) -> Iterator[Instance]:
        """Yield the points at which both sides have values, or at which their shapes clash."""
        if way not in self.found:
            self.found[way] = [], self._draw(way)
        kept, more = self.found[way]
        for k in range(POINTS):
            kept += islice(more, k + 1 - len(kept)) if len(kept) <= k else ()
            if len(kept) <= k:
                return
            yield kept[k]

    def _draw(self, way: Way) -> Iterator[Instance]:
        model, misses = self.model(way), 0
        for seed in range(4 * _ATTEMPTS):
            instance = Instance(model, way.setting, seed)
            if not admits(instance):
                continue
            try:
                if way.implicit:
                    solve(instance, way.implicit)
                self.gap(instance, self.left, self.right)
                if way.setting.simulated:
                    self.noises[instance] = self._noise(instance)
                if way.setting.cubature and self.noises[instance] > _ESTIMATED / 100:
                    raise Unevaluable("a moment is not that of a polynomial")
                if self.noises.get(instance, 0) > _NOISIEST:
                    raise NoValue("a moment is too noisy to simulate")
            except Mismatch:
                pass
            except (NoValue, Unevaluable) as error:
                self.obstacle, misses = str(error), misses + 1
                if isinstance(error, Unevaluable) or misses > 4 + 8 * model.compares_events:
                    return
                continue
            instance.printed = frozenset(instance.opaque)
            yield instance

    def gap(self, instance: Instance, left: Node, right: Node) -> float:
        first, second = instance(left), instance(right)
        with np.errstate(all="ignore"):
            is_turned = values.shape(first) == values.shape(second)[::-1] != values.shape(second)
            if is_turned and instance.model.has("derivative", "prime"):  # a gradient's layout
                second = values.transpose(second)
            return values.gap(first, second)

    def tolerance(self, instance: Instance) -> float:
        if instance.setting.cubature:
            return _ESTIMATED
        if instance.setting.simulated:
            spread = 2 * instance.trials.error  # a gap is half the relative error
            return max(_SIMULATED, spread, 2 * self.noises.get(instance, 0))
        if "rough estimate" in instance.opaque:
            return _ROUGH
        is_estimated = (
            "estimate" in instance.opaque or instance.setting.actual or instance.is_solved
        )
        return max(_ESTIMATED if is_estimated else _EXACT, self.rounding(instance))

    def _noise(self, instance: Instance) -> float:
        """How far the sides move with other trials. Means that cancel make that large."""
        first, second = (self.gap(i, self.left, self.right) for i in (instance, instance.rerun))
        if any(values.is_zero(instance(side)) for side in (self.left, self.right)):
            return abs(first - second)
        with np.errstate(all="ignore"):
            return sum(values.gap(instance(s), instance.rerun(s)) for s in (self.left, self.right))

    @cached_property
    def rounded(self) -> list[tuple[Node, Node]]:
        """For each number that may be rounded: its side, and that with half a last digit more."""
        sides = (self.left, self.right)
        left, right = ({part.text: part for part in walk(side) if part.text} for side in sides)
        texts = [text for text in sorted(left.keys() ^ right.keys()) if Decimal(text)]
        lengths = {text: len(Decimal(text).as_tuple().digits) for text in texts}
        least = max([4, *lengths.values()]) - 1  # a shorter number is taken as exact
        results = texts if self.rounds else [side.text for side in sides]
        moved = []
        for text in (text for text in texts if text in results or lengths[text] >= least):
            side, number = (self.left, left[text]) if text in left else (self.right, right[text])
            unit = Fraction(10) ** int(Decimal(text).as_tuple().exponent)
            moved.append(
                (side, substituted(side, number, build.number(number.fraction + unit / 2)))
            )
        return moved

    def rounding(self, instance: Instance) -> float:
        """How far the sides may differ through the last digits of the numbers that they quote."""
        with suppress(NoValue, Unevaluable):
            return 1.1 * sum(values.gap(*map(instance, pair)) for pair in self.rounded)
        return 0

    def outcome(self, way: Way) -> Outcome:
        """Judge the step as printed. One clear failure settles that it does not hold."""
        if way not in self.outcomes:
            self.outcomes[way] = self.compare(way, self.left, self.right)
        return self.outcomes[way]

    def compare(self, way: Way, left: Node, right: Node) -> Outcome:
        count = 0
        for instance in self.instances(way):
            try:
                gap = self.gap(instance, left, right)
            except Mismatch:
                return "mismatch"
            except (NoValue, Unevaluable):
                return "void"
            if gap > self.tolerance(instance):
                return "mixed" if count else "fails"
            count += 1
        return "holds" if count > 2 else "void"

    def holds_anywhere(self, way: Way, left: Node, right: Node) -> bool:
        """Test other sides at points of their own, where the printed ones may have no value."""
        if way not in self.anywhere:
            self.anywhere[way] = [Instance(self.model(way), way.setting, k) for k in range(POINTS)]
        count = 0
        for number, instance in enumerate(self.anywhere[way]):
            try:
                if self.gap(instance, left, right) > self.tolerance(instance):
                    return False
                count += 1
            except (NoValue, Unevaluable):
                if number > count:
                    return False
        return count > 2

    def fails_throughout(self, way: Way) -> bool:
        """Tell whether the gap is well above the tolerance at nearly every point."""
        gaps = []
        for instance in filter(_meets_equations, self.instances(way)):
            try:
                gap, tolerance = self.gap(instance, self.left, self.right), self.tolerance(instance)
                gaps.append(gap > (1.3 * tolerance if tolerance > _ESTIMATED else 1e-4))
            except Mismatch:
                gaps.append(True)
        return sum(gaps) >= max(3, len(gaps) - 1)

    def varies(self, way: Way, side: Node) -> bool:
        """Tell whether a side has different values at different points."""
        with suppress(NoValue, Unevaluable):
            sizes = [np.abs(values.solid(each(side), 1)).sum() for each in self.instances(way)]
            return not np.allclose(sizes[1:], sizes[:1], rtol=1e-6, atol=0)
        return True

    def vanishes(self, way: Way, node: Node) -> bool:
        with suppress(NoValue, Unevaluable):
            sizes = (np.abs(values.solid(each(node), 1)).max() for each in self.instances(way))
            return all(size < 1e-12 for size in sizes)
        return False

    def has_points(self, way: Way) -> bool:
        return len([*islice(self.instances(way), 3)]) == 3

    def first(self, way: Way) -> Instance | None:
        return next(self.instances(way), None)


def admits(instance: Instance) -> bool:
    """Tell whether a point meets each inequality on its names that has a value there."""
    for bound in instance.model.relevant_bounds:
        with suppress(NoValue, Unevaluable):
            if bound.op != "eq" and not np.all(instance(bound)):
                return False
    return True


def _meets_equations(instance: Instance) -> bool:
    """A step may hold without a declared equation, but it can fail only where that is met."""
    equations = (bound for bound in instance.model.relevant_bounds if bound.op == "eq")
    with suppress(NoValue, Unevaluable):
        return all(values.gap(*map(instance, bound.args)) < _ESTIMATED for bound in equations)
    return False
