"""Search for a form of an expression that is accurate at one point."""

from dataclasses import dataclass
from itertools import chain

from mdlsym.codegen.ir.expr import LOGIC, Expr, apply, walk
from mdlsym.codegen.measure.trouble_spot import GOOD, Site
from mdlsym.codegen.rewrites.rules import rules

_DEPTH = 5
_LONGEST_CHAIN = 5
_PATIENCE = 5
_LONGEST = 250


@dataclass(frozen=True)
class Form:
    """An expression, the facts that held where it was found, and a word for how."""

    expr: Expr
    facts: tuple[Expr, ...] = ()
    label: str = ""
    rewrites: int = 0


class Search:
    """A best-first search over the rewrites of each node, within a fixed number of steps."""

    def __init__(self, site: Site, most_steps: int) -> None:
        self.site, self.most_steps = site, most_steps
        self.steps = self.work = 0
        self._found: dict[Expr, Form] = {}

    def improve(self, expr: Expr, depth: int = _DEPTH) -> Form:
        if self.site.loss(expr) <= GOOD or expr.op in LOGIC or not expr.names:
            return Form(expr)
        if expr not in self._found:
            self._found[expr] = Form(expr)  # a rewrite that leads back here gains nothing
            self._found[expr] = self._improve(expr, depth)
        return self._found[expr]

    def _improve(self, expr: Expr, depth: int) -> Form:
        loss = self.site.loss
        best, queue, seen, idle = Form(expr), [Form(expr)], {expr}, 0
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

    def _with_better_operands(self, start: Form, depth: int) -> Form:
        expr, depth = start.expr, max(depth - bool(start.rewrites), 0)
        operands = [
            self.improve(arg, depth) if weight * self.site.loss(arg) > GOOD / 2 else Form(arg)
            for weight, arg in zip(self.site.weights(expr), expr.args, strict=True)
        ]
        if all(form.expr is arg for form, arg in zip(operands, expr.args, strict=True)):
            return start
        rebuilt = apply(expr.op, *(form.expr for form in operands), value=expr.value)
        forms = (start, *operands)
        label = next(form.label for form in forms if form.label)
        return Form(
            rebuilt, tuple(fact for form in forms for fact in form.facts), label, start.rewrites
        )

    def _rewrites(self, start: Form) -> list[Form]:
        site = self.site
        options: dict[Expr, Form] = {}
        site.facts = []
        named = list(rules(site, start.expr))
        shared = [*start.facts, *site.facts]
        for label, rule in named:
            site.facts = []
            result = rule()
            if result not in (None, start.expr) and result and self._is_usable(result):
                facts = (*shared, *site.facts)
                options.setdefault(
                    result, Form(result, facts, start.label or label, start.rewrites + 1)
                )
        return [form for result, form in options.items() if self._agrees(result, start.expr)]

    def _is_usable(self, expr: Expr) -> bool:
        parts = walk(expr)
        return len(parts) < _LONGEST and not any(self.site.library.lacks(part.op) for part in parts)

    def _agrees(self, new: Expr, old: Expr) -> bool:
        """Refuse a rewrite whose premises, such as a branch of a logarithm, fail here."""
        # A truncated series is exact enough only once the terms around it have cancelled.
        slack = 2.0**-50 * self.site.loss(new) if new.names else 0
        return self.site.ratio(new - old, old) <= 1e-9 + slack

    def _rank(self, form: Form) -> tuple[int, ...]:
        loss, length = self.site.rank(form.expr)
        limited = sum(part.op in ("series", "within") for part in walk(form.expr))
        return loss + form.rewrites // 2, length + 4 * limited
