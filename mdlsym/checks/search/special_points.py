"""Break a claim at an isolated point that no draw would hit: an irrational pole, or a tie.

SymPy proposes the points. A point counts only once we have proved what happens there.
"""

from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any

import sympy as sp
from flint import ctx

from mdlsym.checks.proof import FAILURES, prove
from mdlsym.checks.search.counterexamples import complexity, inexact
from mdlsym.checks.search.evidence import place, witness_of
from mdlsym.checks.search.trial import Trial, free_scope
from mdlsym.claims import SEED, Verdict
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, free_names, walk
from mdlsym.numeric.critical_points import divisors
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler.domain import EXACT_BITS, Domain, Reach
from mdlsym.numeric.values import TARGET, Undefined, Unknown, is_finite

STRICT = ("lt", "gt", "succ", "ne")

Point = dict[str, Any]


def pole(trial: Trial, scope: Scope) -> Verdict | None:
    """Find where one side divides by zero and the other has a value."""
    relation = trial.relation
    sides = zip(("left", "right"), relation.args, relation.args[::-1], strict=True)
    for name, side, other in sides if _is_plain(relation) else ():
        logged = [d for part in walk(side) if part.op == "log" for d in divisors(part)]
        for divisor in divisors(side):
            if divisor in divisors(other) + logged or prove(make("ne", divisor, build.ZERO), scope):
                continue
            for point in _zeros(divisor, trial, scope, slopes=False):
                if _has_value(_at(other, point)):
                    evidence = (
                        f"{place(point)} the {name} side has no value, since it divides by zero."
                    )
                    return Verdict("refuted", evidence, witness=point)
    return None


def tie(trial: Trial, scope: Scope) -> Verdict | None:
    """Find where the sides of a strict inequality are equal."""
    if trial.relation.op not in STRICT or contains(trial.relation, *MOMENTS):
        return None
    gap = build.sub(*trial.relation.args)
    seen = [witness_of(point) for point in sorted(trial.found.ties, key=complexity)[:1]]
    points = [point for point in seen if len(str(point)) < 200 and _vanishes(gap, point)]
    for point in points or (_zeros(gap, trial, scope, slopes=True) if _is_plain(gap) else ()):
        return Verdict("refuted", f"{place(point)} the two sides are equal.", witness=point)
    return None


def _is_plain(node: Node) -> bool:
    varied = contains(node, *BINDERS, *MOMENTS, "derivative", "order", "cases")
    return not varied and not any(part.shape for part in walk(node))


def _at(node: Node, point: Point) -> Node:
    symbols = {part for part in walk(node) if part.op == "symbol" and part.name in point}
    sizes = {build.symbol(name) for name in free_names(node) if not point[name].is_Matrix}
    return build.substitute(node, {s: from_sympy(point[s.name])[0] for s in symbols | sizes})


def _vanishes(node: Node, point: Point) -> bool:
    with suppress(*FAILURES):
        there = _at(node, point)
        return _has_value(there) and bool(prove(make("eq", there, build.ZERO), Scope()))
    return False


def _has_value(closed: Node) -> bool:
    with suppress(Unknown, Undefined), ctx.workprec(256):
        return is_finite(compile_tree(closed, Scope())({TARGET: 64}))
    return False


def _zeros(node: Node, trial: Trial, scope: Scope, *, slopes: bool) -> Iterator[Point]:
    """Solve for each variable in turn, with the others at a simple point of the domain."""
    scope = free_scope(trial.relation, scope)
    domain = Domain(scope, trial.relation, Reach(1, 1, 1), Random(SEED))
    generic = [point for point, _ in trial.found.held if all(v != 0 for v in point.values())]
    if not generic:
        return
    start = min(generic, key=complexity)
    for name in sorted(free_names(node)):
        with suppress(*FAILURES, Unknown, Undefined):
            field = scope.variables[name].field
            x = sp.Dummy(**{"complex" if field == "complex" else "real": True})
            moving = witness_of(start) | {name: x}
            expr = to_sympy(node, scope)
            expr = expr.subs({symbol: moving[symbol.name] for symbol in expr.free_symbols})
            for equation in (expr, expr.diff(x))[: 1 + slopes]:
                for root in sp.solve(equation, x):
                    if not root.is_number or (field == "integer" and not root.is_Integer):
                        continue
                    with ctx.workprec(EXACT_BITS):
                        value = inexact(root)
                    point = moving | {name: root}
                    is_in_field = field == "complex" or root.is_real
                    if (
                        is_in_field
                        and domain.holds(start | {name: value})
                        and _vanishes(node, point)
                    ):
                        yield point
