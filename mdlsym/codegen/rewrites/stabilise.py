"""Choose rewrites, and the branches between them, by measuring errors over the domain.

The parts of a formula are visited from the leaves up. Where the formula is inaccurate and a part
is too, a search at that one point proposes a form and the facts it leaned on. The form is kept if
it measures better over all points, under as few of those facts as the measurements allow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import inf

import numpy as np
from flint import ctx

from mdlsym.codegen.ir.expr import (
    LOGIC,
    Expr,
    apply,
    coefficient,
    every,
    lift,
    node,
    substitute,
    transform,
    walk,
)
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import has_few_digits
from mdlsym.codegen.measure.model import Array
from mdlsym.codegen.measure.reference import Reference
from mdlsym.codegen.measure.trouble_spot import TroubleSpot, at_most
from mdlsym.codegen.rewrites.algebra import atoms, is_function
from mdlsym.codegen.rewrites.limits import limit
from mdlsym.codegen.rewrites.search import Candidate, Search

_STEPS = 1500
"""The work allowed for one formula, counted in steps and sizes, so that no clock decides it."""
_LAST_STEPS = 3000
"""Up to here the work goes on, but only at the points that have few correct digits."""
_PATIENCE = {"missed": 4, "singular": 2, "optional": 2}
"""How often the search may fail at each kind of point, for one part."""
_MOST_BRANCHES = 10
_FOR_SPEED = 4
"""The cost that a narrower branch may add. It is below that of one point near its allowance."""


@dataclass(frozen=True)
class Edit:
    """Another form of one part, to be used where all its conditions hold."""

    part: Expr
    form: Expr
    conditions: tuple[Expr, ...]
    label: str
    spare: tuple[Expr, ...] = ()
    """The facts that the form leaned on, but that no point so far has shown to be needed."""


def realise(expr: Expr, edits: Sequence[Edit]) -> Expr:
    """Put the edits in place. Each one's form uses the stable forms of the parts below it."""
    order = {part: place for place, part in enumerate(walk(expr))}
    stable: dict[Expr, Expr] = {}

    def build(old: Expr, end: int) -> Expr:
        if order.get(old, end) < end and old in stable:
            return stable[old]
        if (old, end) not in built:
            args = tuple(build(arg, end) for arg in old.args)
            built[old, end] = old if args == old.args else apply(old.op, *args, value=old.value)
        return built[old, end]

    built: dict[tuple[Expr, int], Expr] = {}
    for part, place in order.items():
        result = build(part, place)
        for edit in edits:
            if edit.part is part:
                form = build(edit.form, place)
                if edit.conditions:
                    guard = every(build(condition, place) for condition in edit.conditions)
                    form = apply("where", guard, form, result, value=edit.label)
                result = form
        stable[part] = result
    return stable[expr]


def _bits(errors: Array, floor: Array | float) -> Array:
    """Count the binary orders of magnitude by which errors exceed a floor."""
    with np.errstate(all="ignore"):
        excess = np.nan_to_num(np.minimum(errors, 2.0**-4) / floor)
    bits: Array = np.maximum(np.frexp(excess)[1], 0)
    return bits


class Stabiliser:
    """The edits to one formula, improved against each reference in turn."""

    def __init__(self, formula: Expr, library: Library, inherited: Sequence[Edit] = ()) -> None:
        """Begin with the ``inherited`` edits, which other formulas share and so must stay."""
        self.formula, self.library = formula, library
        parts = set(walk(formula))
        self.inherited = [edit for edit in inherited if edit.part in parts]
        self.edits = list(self.inherited)
        self.steps = 0
        self.reference: Reference
        self._tried: set[tuple[Expr, object]] = set()

    @property
    def result(self) -> Expr:
        return realise(self.formula, self.edits)

    def fit(self, reference: Reference) -> None:
        self.reference = reference
        for place, edit in enumerate(self.edits):
            if edit not in self.inherited:
                self._restrict(place)
        for part in walk(self.formula):
            if part.names and part.args and part.op not in (*LOGIC, "where"):
                self._repair(part)
        for edit in (edit for edit in self.edits[::-1] if edit not in self.inherited):
            fewer = [other for other in self.edits if other is not edit]
            if self._costs(fewer).sum() <= self._costs(self.edits).sum() + _price(edit) // 4:
                self.edits = fewer

    def _restrict(self, place: int) -> None:
        """Give an edit back a condition that new points have shown it to need."""
        edit, best = self.edits[place], self._costs(self.edits).sum() - 8
        for fact in edit.spare:
            edits = list(self.edits)
            edits[place] = self._plain(replace(edit, conditions=(*edit.conditions, fact)))
            if (cost := self._costs(edits).sum()) < best:
                self.edits, best = edits, cost - 8

    def _costs(self, edits: Sequence[Edit]) -> Array:
        """Charge each point for lost digits, and eight times over as it nears its allowance."""
        errors = self.reference.errors(realise(self.formula, edits))
        allowed = self.reference.allowed(errors)
        costs: Array = _bits(errors, 2.0**-43) * (allowed < inf) + 8 * _bits(errors, allowed / 8)
        costs[errors > allowed] += 32
        return costs

    def _repair(self, part: Expr) -> None:
        patience = dict(_PATIENCE)
        while sum(edit.part is part for edit in self.edits) < _MOST_BRANCHES:
            if self.steps >= _LAST_STEPS:
                return
            suspect, queues = self._suspects(part)
            kind = next((kind for kind in patience if patience[kind] and queues[kind]), None)
            if kind is None:
                return
            rows, failures = queues[kind], _PATIENCE[kind] - patience[kind]
            trials = rows[:2] if not failures else [rows[failures * len(rows) // 5]]
            self._tried.update((part, self.reference.points[row]) for row in trials)
            required = kind != "optional"
            forms = {f.expr: (f, row) for row in trials for f in self._propose(part, row, required)}
            places = {0, len(self.edits)} if any(e.part is part for e in self.edits) else {0}
            options = [
                option
                for form, row in forms.values()
                for place in sorted(places)
                for option in self._place(part, form, row, place, suspect, required)
            ]
            if options:
                self.edits = min(options, key=lambda option: option[0])[1]
            else:
                patience[kind] -= 1

    def _suspects(self, part: Expr) -> tuple[Array, dict[str, list[int]]]:
        """Find the points where both the formula and this part of it are inaccurate."""
        points = self.reference.points
        errors = self.reference.errors(self.result)
        allowed = self.reference.allowed(errors)
        local = self.reference.local_errors(realise(part, self.edits), part)
        suspect = (local > 2.0**-46) & (errors > 2e-13) & (allowed < inf)
        if part is not self.formula:  # an exponential this far out is for a larger part to merge
            exponents = np.abs(self.reference.truth(part)[1])
            suspect &= (exponents < 6000) | (exponents > 1e305)
        queues: dict[str, list[int]] = {kind: [] for kind in _PATIENCE}
        # Plain points lead to general forms, and large errors show the cause most clearly.
        for row in sorted(
            np.flatnonzero(suspect).tolist(),
            key=lambda row: (local[row] < 1e-11, points[row].extremity()),
        ):
            is_urgent = self.steps < _STEPS or has_few_digits(errors[row], allowed[row])
            if is_urgent and (part, points[row]) not in self._tried:
                kind = "missed" if errors[row] > allowed[row] / 4 else "optional"
                queues["singular" if points[row].beside else kind].append(row)
        for rows in queues.values():
            if rows[2:]:
                worst = max(rows[1:], key=lambda row: min(local[row], 1e-4))
                rows.insert(1, rows.pop(rows.index(worst)))
        return suspect, queues

    def _propose(self, part: Expr, row: int, required: bool) -> list[Candidate]:
        point = self.reference.points[row]
        edited = {edit.part for edit in self.edits} & set(walk(*part.args))

        def measured(expr: Expr) -> float:
            if expr not in edited:
                return inf
            error = self.reference.local_errors(realise(expr, self.edits), expr)[row]
            return float(error) * 2.0**53 + 3

        steps = 50 if required else 12 if any(map(is_function, atoms(part))) else 1
        with ctx.workprec(point.precision + 200):
            search = Search(TroubleSpot(point, measured, self.library), steps)
            form = search.improve(part)
            value = limit(search.spot, form.expr)
            on_edge = self._on_edge(search, part, row) if search.spot.loss(form.expr) > 1e9 else []
        self.steps += search.steps + search.work // 12 + 1
        if any(piece.op == "series" for piece in walk(form.expr)):
            form = replace(form, label="series")
        forms = [form, *on_edge] if form.expr is not part else on_edge
        return [*forms, Candidate(value, form.facts, "limit")] if value else forms

    def _on_edge(self, search: Search, part: Expr, row: int) -> list[Candidate]:
        """Put in the variables that are exactly 0 or 1, where a general form may hold 0 log 0."""
        point = self.reference.points[row]
        edges = {v: lift(int(x.real)) for v, x in point.coordinates.items() if x in (0, 1)}
        edges = {v: x for v, x in edges.items() if v.value in part.names}
        if point.beside or not edges:
            return []
        search.most_steps += search.steps
        form = search.improve(substitute(part, edges))
        valid = every(node("eq", v, x) for v, x in edges.items())
        return [Candidate(node("within", form.expr, valid), form.facts, "edge")]

    def _place(
        self, part: Expr, form: Candidate, row: int, place: int, suspect: Array, required: bool
    ) -> Iterator[tuple[int, list[Edit]]]:
        """Find the conditions under which a form helps; yield the new edits with their cost.

        An edit takes precedence over those before its ``place``.
        """
        reference = self.reference
        below = [edit for edit in self.edits if edit.part in walk(*part.args)]

        def with_edit(edit: Edit) -> list[Edit]:
            return [*self.edits[:place], edit, *self.edits[place:]]

        def costs(edits: list[Edit]) -> Array:
            local = reference.local_errors(realise(part, edits), part)
            return np.where(suspect, _bits(local, 2.0**-46), 0) + self._costs(edits)

        def lost(edit: Edit) -> int:
            """Count the points that doubles lose, and so send to the slow wide version."""
            direct = lower(realise(self.formula, with_edit(edit)))
            return int((reference.errors(direct, wide=False) > 0.1).sum())

        def holds(conditions: Sequence[Expr]) -> Array:
            masks = [reference.model.wide(realise(c, below)) for c in conditions]
            return np.asarray(np.all([np.ones(len(suspect), bool), *masks], axis=0))

        # log1p magnifies the rounding of an argument near -1, in a region too thin to rely on hits.
        logs = [p.args[0] for p in walk(form.expr) if p.op == "log1p" and p not in walk(part)]
        floors = [
            node("lt", Fraction(-3, 4), u)
            for u in logs
            if u.args and (-u).args and not u.is_complex
        ]
        floors = [floor for floor in floors if not holds([floor]).all()]
        limits = _limits(form.expr) + floors
        self.steps += len(walk(form.expr)) * len(suspect) // 6000
        before = costs(self.edits)
        gains = before - costs(with_edit(Edit(part, form.expr, tuple(limits), form.label)))
        if gains[row] < (2 if required else 6):
            return
        known = set(walk(part)) if part.op == "log" else set()
        noted = sorted(dict.fromkeys(form.facts), key=lambda fact: len(set(walk(fact)) - known))
        candidates = dict.fromkeys(noted + self._coarse_facts(part, row))
        facts = spare = [fact for fact in candidates if fact not in limits and holds([fact])[row]]
        for fact in reversed(spare):
            others = [other for other in facts if other is not fact]
            admitted = gains[holds(limits + others) & ~holds(facts)]
            if admitted.min(initial=0) > -8 and admitted.sum() > -4:
                facts = others
        edit = self._plain(Edit(part, form.expr, (*limits, *facts), form.label, tuple(spare)))
        total = costs(with_edit(edit)).sum()
        if before.sum() - total < (4 if required else 12 + _price(edit)):
            return
        if not required and not self._is_cheap(part, form.expr, bool(edit.conditions)):
            return
        for narrow in map(self._plain, _narrower(edit, floors, facts) if edit.conditions else ()):
            if costs(with_edit(narrow)).sum() <= total + _FOR_SPEED and lost(narrow) <= lost(edit):
                implied = [
                    floor
                    for floor in floors
                    if holds([floor])[holds([c for c in narrow.conditions if c is not floor])].all()
                ]
                kept = tuple(c for c in narrow.conditions if c not in implied)
                edit = replace(narrow, conditions=kept or narrow.conditions)
                break
        yield int(total) + _price(edit), with_edit(edit)

    def _coarse_facts(self, part: Expr, row: int) -> list[Expr]:
        """List the signs and sizes of the variables, as a last resort for a branch."""
        facts = []
        for name, value in self.reference.points[row].coordinates.items():
            if name.value in part.names:
                size = apply("abs", name)
                facts.append(node("lt", size, 1) if abs(value) < 1 else node("le", 1, size))
                if not name.is_complex:
                    facts.append(node("lt", 0, name) if value > 0 else node("le", name, 0))
        return facts

    @staticmethod
    def _is_cheap(part: Expr, form: Expr, branches: bool) -> bool:
        """Tell whether digits beyond what the conditioning asks for are worth their time."""
        if any(is_function(atom) for atom in atoms(part)):
            return True
        return not branches and len(walk(form)) <= len(walk(part)) + 2

    def _plain(self, edit: Edit) -> Edit:
        """Drop from the conditions each absolute value of something that is never negative."""

        def drop(_: Expr, expr: Expr) -> Expr:
            if expr.op == "abs" and not expr.args[0].is_complex:
                negative = self.reference.model.wide(node("lt", expr.args[0], 0))
                if not negative.any() and all(p.op != "add" for p in walk(expr)):
                    return expr.args[0]
            return expr

        conditions = [transform(condition, drop) for condition in edit.conditions]
        return replace(edit, conditions=_tightest(conditions))


def _price(edit: Edit) -> int:
    return len(walk(edit.form, *edit.conditions)) // 2 if edit.conditions else 0


def _tightest(conditions: Sequence[Expr]) -> tuple[Expr, ...]:
    """Of the bounds that differ only in a positive factor, keep the one that implies the rest."""
    bounds: dict[object, tuple[Fraction, Expr]] = {}
    for condition in conditions:
        key: object = condition
        slack = Fraction(0)
        if condition.op == "lt":
            (a, low), (b, high) = map(coefficient, condition.args)
            if a > 0 and b > 0:
                key, slack = (low, high), b / a
        if key not in bounds or slack < bounds[key][0]:
            bounds[key] = slack, condition
    return tuple(condition for _, condition in bounds.values())


def _limits(expr: Expr) -> list[Expr]:
    """List the conditions outside which a truncated series or a quadrature would be wrong."""
    radii: dict[Expr, object] = {}
    limits = [part.args[1] for part in walk(expr) if part.op == "within"]
    for part in sorted((p for p in walk(expr) if p.op == "series"), key=lambda p: p.value.radius):
        if part.args[0].names and part.args[0] not in radii:
            radii[part.args[0]] = part.value.radius
            limits.append(at_most(part.args[0], part.value.radius))
    return list(dict.fromkeys(limits))


def _narrower(edit: Edit, floors: list[Expr], facts: list[Expr]) -> Iterator[Edit]:
    """Yield variants that fewer points take, the narrowest first: a rare branch costs little."""
    has_series = any(part.op == "series" for part in walk(edit.form))
    bounds = [fact for fact in edit.spare if fact.op == "lt" and fact.args[0].op == "abs"]
    for shrink in (64, 16, 4, 2) if len(edit.part.names) == 1 or not has_series else (4, 2):
        if has_series:
            form = _narrowed(edit.form, shrink)
            yield replace(edit, form=form, conditions=(*_limits(form), *floors, *facts))
        elif floors or set(facts).intersection(bounds):
            for bound in bounds[:3]:
                closer = node("lt", bound.args[0], bound.args[1] / shrink)
                yield replace(edit, conditions=(*edit.conditions, closer))


def _narrowed(expr: Expr, shrink: int) -> Expr:
    def narrow(_: Expr, part: Expr) -> Expr:
        if part.op != "series":
            return part
        return node(
            "series", *part.args, value=replace(part.value, radius=part.value.radius / shrink)
        )

    return transform(expr, narrow)
