"""Test an approximation in the limits in which its author may mean it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

import numpy as np

from mdlsym.checks.slips.edits import Site
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Limit, Way
from mdlsym.formula.build import ZERO
from mdlsym.formula.tree import Node, walk
from mdlsym.latex.grammar.cursor import texts
from mdlsym.latex.grammar.tokens import spelled
from mdlsym.numeric.forward import values
from mdlsym.numeric.forward.instance import Frame, Instance
from mdlsym.numeric.forward.setting import SIZE_LETTERS
from mdlsym.numeric.forward.values import NoValue, Unevaluable, Value
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import arguments, free, names

_TOLERANCE, _MOST_REGIMES = 0.01, 12
_SCALES = (10, 25, 200, 1e3, 1e4)


class InTheLimit(Bench):
    """The gap is the error, as a share of the smallest part that the approximation keeps."""

    def __init__(self, plain: Bench, limits: tuple[Limit, ...]) -> None:
        super().__init__(plain.chain, plain.left, plain.right)
        self.limits, self.models, self.guesses = limits, plain.models, plain.guesses
        self.ranked = [way for way in ways.nearest(plain) if not way.implicit][:3]
        self.variants: dict[Node, list[Node]] = {}

    @property
    def opposes_the_text(self) -> bool:
        return any((name, not grows) in self.limits for name, grows in stated(self.chain, self))

    def tolerance(self, instance: Instance) -> float:
        return _TOLERANCE

    def gap(self, instance: Instance, left: Node, right: Node) -> float:
        gaps = []
        for scale in _SCALES:
            with suppress(NoValue, Unevaluable):
                gaps.append(self._gap_at(instance, scale, left, right))
        gaps = [gap for gap in gaps if np.isfinite(gap)]
        if len(gaps) < 2:
            raise NoValue("the sides have no values near the limit")
        return min(gaps[1:]) if min(gaps[1:]) < gaps[0] / 2 or gaps[0] < 1e-9 else max(gaps[0], 1)

    def _frame(self, instance: Instance, scale: float) -> Frame:
        frame = instance.root
        for variable, grows in self.limits:
            frame = instance.moved(variable, frame, np.float64(scale if grows else 1 / scale))
        return frame

    def _gap_at(self, instance: Instance, scale: float, left: Node, right: Node) -> float:
        def size(value: Value) -> float:
            return float(np.abs(value).max())

        frame = self._frame(instance, scale)
        exact, near = values.alike([instance(side, frame) for side in (left, right)])
        if right == ZERO:
            return size(exact)
        others = (values.solid(instance(other, frame), 1) for other in self._variants(left, right))
        with np.errstate(all="ignore"):
            drift = size(values.solid(instance(right, self._frame(instance, scale / 2)), 1) - near)
            least = min([size(near), drift or np.inf, *(size(other - near) for other in others)])
            return size(exact - near) / least if least > 1e-13 * size(near) > 0 else np.nan

    def _variants(self, left: Node, right: Node) -> list[Node]:
        """List the right side without each term. A steady sum may be taken over unchanged."""
        if right not in self.variants:
            given = {part for p in self.chain.premises for part in walk(p.right)} | {*walk(left)}
            moved = names(*(variable for variable, _ in self.limits))
            steady = {part for part in given if part.op == "add" and not names(part) & moved}
            terms = (s for s in Site(right).below() if s.parent and s.parent.op == "add")
            kept = (site for site in terms if site.parent not in steady and not site.is_index)
            self.variants[right] = [site.with_node(ZERO) for site in kept]
        return self.variants[right]


def stated(chain: Chain, bench: Bench) -> tuple[Limit, ...]:
    """Return the limit of the display or of the text, if it is of a variable of this step."""
    for name, point in filter(None, (chain.display.limit if chain.display else None, chain.regime)):
        marks = [mark for mark in texts(point) if mark not in "+^{}"]
        for variable in _variables(bench) if marks in (["0"], [r"\infty"]) else ():
            if variable.name == spelled(name):
                return ((variable, marks != ["0"]),)
    return ()


def benches(bench: Bench, *, stated_only: bool) -> Iterator[InTheLimit]:
    """Yield the stated limit, each variable's own, all small at once, and each with a count."""
    model, known = bench.model(Way()), stated(bench.chain, bench)
    singles = [
        (variable, grows)
        for variable, grows in product(() if stated_only else _variables(bench), (False, True))
        for low, high in [model.ends(variable.name)]
        if (high == np.inf if grows else low <= 0 and variable.name not in model.counts)
    ]
    large = [limit for limit in singles if limit[1] and limit[0].name in SIZE_LETTERS]
    pairs = [(count, other) for count in large for other in singles if other[0] != count[0]]
    small = tuple(limit for limit in singles if not limit[1] and limit[0] in free(bench.right))
    regimes = dict.fromkeys(filter(None, [known, *((limit,) for limit in singles), small, *pairs]))
    return (InTheLimit(bench, limits) for limits in islice(regimes, _MOST_REGIMES))


def _variables(bench: Bench) -> list[Node]:
    way = ways.nearest(bench)[0]
    model, trees = bench.model(way), (bench.right, bench.left, *(p.right for p in way.premises))
    fixed = {*model.indices, *model.dimensions, *model.random}
    found = (name for tree in trees for name in free(tree) if name.name not in fixed)
    return [n for n in dict.fromkeys(found) if not (arguments(n) or model.kind(n.name))][:6]


def holding(bench: InTheLimit) -> Way | None:
    starts = (way for way in bench.ranked if ways.distance(bench, way) <= 2)
    tried = (way for start in starts for way in ways.faithful(bench, start))
    held = (way for way in tried if not way.setting.simulated and bench.outcome(way) == "holds")
    return next((way for way in held if not ways.is_degenerate(bench, way)), None)
