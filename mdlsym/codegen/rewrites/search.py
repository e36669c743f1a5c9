"""Search for a form of an expression that is accurate at one point."""

from dataclasses import dataclass
from itertools import chain

from mdlsym.codegen.ir.expr import LOGIC, Expr, apply, walk
from mdlsym.codegen.measure.trouble_spot import GOOD, TroubleSpot
from mdlsym.codegen.rewrites.rules import rules

_DEPTH = 5
_LONGEST_CHAIN = 5
_PATIENCE = 5
_LONGEST = 250


@dataclass(frozen=True)
class Candidate:
    """An expression, the facts that held where it was found, and a word for how."""

    expr: Expr
    facts: tuple[Expr, ...] = ()
    label: str = ""
    rewrites: int = 0


class Search:
    """A best-first search over the rewrites of each node, within a fixed number of steps."""

    def __init__(self, spot: TroubleSpot, most_steps: int) -> None:
        self.spot, self.most_steps = spot, most_steps
        self.steps = self.work = 0
        self._found: dict[Expr, Candidate] = {}

    def improve(self, expr: Expr, depth: int = _DEPTH) -> Candidate:
        if self.spot.loss(expr) <= GOOD or expr.op in LOGIC or not expr.names:
            return Candidate(expr)
        if expr not in self._found:
            self._found[expr] = Candidate(expr)  # a rewrite that leads back here gains nothing
            self._found[expr] = self._improve(expr, depth)
        return self._found[expr]

    def _improve(self, expr: Expr, depth: int) -> Candidate:
        loss = self.spot.loss
        best, queue, seen, idle = Candidate(expr), [Candidate(expr)], {expr}, 0
        while queue and idle < _PATIENCE:
            start = queue.pop(0)
            better = self._with_better_operands(start, depth)
            idle += 1
            if loss(better.expr) < loss(best.expr) / 6:
                best, idle = better, 0 if start.expr is not expr else idle
            if loss(best.expr) <= (GOOD if start.expr is expr else 4 * GOOD):
                break
            if depth and self.steps < self.most_steps and better.rewrites < _LONGEST_CHAIN:
                self.steps += 1
                self.work += len(walk(better.expr))
                for form in chain(*map(self._rewrites, dict.fromkeys((better, start)))):
                    if form.expr not in seen:
                        seen.add(form.expr)
                        queue.append(form)
                queue.sort(key=self._rank)
        return best

    def _with_better_operands(self, start: Candidate, depth: int) -> Candidate:
        expr, depth = start.expr, max(depth - bool(start.rewrites), 0)
        operands = [
            self.improve(arg, depth) if weight * self.spot.loss(arg) > GOOD / 2 else Candidate(arg)
            for weight, arg in zip(self.spot.weights(expr), expr.args, strict=True)
        ]
        if all(form.expr is arg for form, arg in zip(operands, expr.args, strict=True)):
            return start
        rebuilt = apply(expr.op, *(form.expr for form in operands), value=expr.value)
        forms = (start, *operands)
        label = next(form.label for form in forms if form.label)
        return Candidate(
            rebuilt, tuple(fact for form in forms for fact in form.facts), label, start.rewrites
        )

    def _rewrites(self, start: Candidate) -> list[Candidate]:
        spot = self.spot
        options: dict[Expr, Candidate] = {}
        spot.facts = []
        named = list(rules(spot, start.expr))
        shared = [*start.facts, *spot.facts]
        for label, rule in named:
            spot.facts = []
            result = rule()
            if result not in (None, start.expr) and result and self._is_usable(result):
                facts = (*shared, *spot.facts)
                options.setdefault(
                    result, Candidate(result, facts, start.label or label, start.rewrites + 1)
                )
        return [form for result, form in options.items() if self._agrees(result, start.expr)]

    def _is_usable(self, expr: Expr) -> bool:
        parts = walk(expr)
        return len(parts) < _LONGEST and not any(self.spot.library.lacks(part.op) for part in parts)

    def _agrees(self, new: Expr, old: Expr) -> bool:
        """Refuse a rewrite whose premises, such as a branch of a logarithm, fail here."""
        # A truncated series is exact enough only once the terms around it have cancelled.
        slack = 2.0**-50 * self.spot.loss(new) if new.names else 0
        return self.spot.ratio(new - old, old) <= 1e-9 + slack

    def _rank(self, form: Candidate) -> tuple[int, ...]:
        loss, length = self.spot.rank(form.expr)
        limited = sum(part.op in ("series", "within") for part in walk(form.expr))
        return loss + form.rewrites // 2, length + 4 * limited
