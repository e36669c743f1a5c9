"""Search one relation for a counterexample, with the effort and the method that suit it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from flint import ctx

from mdlsym.budget import MILLION, within
from mdlsym.checks.search.comparison import Comparison, Outcome
from mdlsym.checks.search.counterexamples import Findings, Test, complexity, exact, inexact, search
from mdlsym.claims import SEED
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, Node, Op, contains, free_names, walk
from mdlsym.numeric.binders.binders import depth
from mdlsym.numeric.densities import as_integrals
from mdlsym.numeric.evaluate import ESTIMATOR, SLOW_FUNCTIONS
from mdlsym.numeric.sampler.domain import EXACT_BITS, Domain, Reach
from mdlsym.numeric.values import Bindings, Unknown

_STEPS = 5 * MILLION
_COSTLY_IN_DIGITS: tuple[Op, ...] = (
    *SLOW_FUNCTIONS,
    *MOMENTS,
    *("order", "limit", "derivative", "pinv", "eigenvalue", "singular", "norm"),
)


@dataclass(frozen=True)
class Trial:
    """The relation that was evaluated, how, and what was found."""

    relation: Node
    method: str
    found: Findings

    @property
    def passed(self) -> int:
        return len(self.found.held) + len(self.found.ties)

    @property
    def digits(self) -> list[float]:
        """How well an equation's sides agreed, at each point where that was not exact."""
        return [outcome.digits for _, outcome in self.found.held if outcome.digits is not None]


def try_to_break(
    relation: Node, scope: Scope, *, effort: float = 1, singular: bool = True
) -> Trial:
    """Run the search. ``effort`` scales the number of points and the steps."""
    try:
        relation, method, test = _prepare(relation, scope, effort)
        scope = free_scope(relation, scope)
        points, reach = _budget(relation, scope)
        domain = Domain(scope, relation, reach, Random(SEED))
    except Unknown as error:
        found = Findings()
        found.obstacles[str(error)] += 1
        return Trial(relation, "", found)
    climb = relation.op not in ("eq", "approx", "ne") and not contains(relation, *MOMENTS)
    is_cheap = not depth(relation) and _nested_sums(relation) < 2
    outposts = climb and is_cheap and not contains(relation, "kron", "derivative")
    points = max(3, round(points * effort))
    found = search(
        test, domain, points, _STEPS * effort, climb=climb, outposts=outposts, singular=singular
    )
    return Trial(relation, method, found)


def look_closely(trial: Trial, scope: Scope) -> Trial:
    """Compare an equation at its simplest points to far more digits, for a minute gap."""
    relation = trial.relation
    if relation.op != "eq" or depth(relation) > 1 or contains(relation, *_COSTLY_IN_DIGITS):
        return trial
    compare = Comparison(_unrolled(relation), scope)
    rounded = [point for point, outcome in trial.found.held if outcome.digits is not None]
    for point in sorted(rounded, key=complexity)[:2]:
        if (outcome := compare(point, closely=True)).kind == "fails":
            return replace(trial, found=Findings((point, outcome)))
    return trial


def completed(witness: Mapping[str, Any], relation: Node, scope: Scope) -> Mapping[str, Any]:
    """Give simple values to the symbols that dropped out of a closed form, if they need any."""
    scope = free_scope(relation, scope)
    if scope.variables.keys() <= witness.keys():
        return witness
    with suppress(Unknown), ctx.workprec(EXACT_BITS):
        given = {name: inexact(value) for name, value in witness.items()}
        domain = Domain(scope, relation, Reach(1, 3, 6), Random(SEED))
        points = (domain.draw(0, lambda v, _: given.get(v.symbol.name)) for _ in range(20))
        for point in sorted(filter(None, points), key=complexity):
            if all(point.get(name) is value for name, value in given.items()):
                return {name: exact(value) for name, value in point.items()} | dict(witness)
    return witness


def free_scope(relation: Node, scope: Scope) -> Scope:
    """Keep the variables to which a point gives a value: none averaged over, or sent to a limit."""
    scope = scope.around(relation)
    moving = {node.args[1].name for node in walk(relation) if node.op == "order"}
    outside = free_names(build.substitute(relation, _blank_moments(relation)))
    averaged = {name for name, v in scope.variables.items() if v.law and name not in outside}
    bound = {node.args[1].name for node in walk(relation) if node.op == "limit"}
    gone = moving | averaged | (bound - free_names(relation))
    return replace(
        scope,
        variables={name: v for name, v in scope.variables.items() if name not in gone},
        constraints=tuple(c for c in scope.constraints if not free_names(c) & gone),
    )


def _blank_moments(relation: Node) -> dict[Node, Node]:
    moments = (node for node in walk(relation) if node.op in MOMENTS)
    return {node: build.make("ones", *node.shape) if node.shape else build.ONE for node in moments}


def _prepare(relation: Node, scope: Scope, effort: float) -> tuple[Node, str, Test]:
    if contains(relation, *MOMENTS):
        try:
            relation = as_integrals(relation, scope)
        except Unknown:
            from mdlsym.numeric.montecarlo import FALSE_ALARM, Estimator

            compare, estimator = Comparison(relation, scope), Estimator(scope, SEED, effort)

            def test(point: Bindings) -> Outcome:
                return compare(point | {ESTIMATOR: estimator})

            method = f"Monte Carlo at a false-alarm rate of {FALSE_ALARM:g}"
            method += ", where a failure must recur on a fresh seed"
            return relation, method, test
    compare = Comparison(_unrolled(relation), scope)

    def briefly(point: Bindings) -> Outcome:
        outcome = within(_STEPS * compare.depth, lambda: compare(point), count_calls=False)
        return outcome or Outcome("unknown", "the evaluation took too long")

    method = "ball arithmetic" if compare.enclosed else "two-precision evaluation"
    return relation, method, briefly if compare.depth else compare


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


def _budget(relation: Node, scope: Scope) -> tuple[int, Reach]:
    """Return how many points to try and how far to go. Estimated errors need moderate values."""
    has_arrays = any(node.shape for node in walk(relation))
    if contains(relation, *MOMENTS):
        return 10, Reach(decades=1, size=3, count=6)
    if depth(relation) > 1:
        return 5, Reach(decades=1, size=2, count=4)
    if depth(relation) or contains(relation, "order"):
        return 20 + 6 * min(len(scope.variables), 4), Reach(decades=2, size=3, count=20)
    if contains(relation, "derivative"):
        return (30, Reach(3, 4, 6)) if has_arrays else (100, Reach(6, 4, 30))
    if contains(relation, "kron", "eigenvalue", "singular") or _nested_sums(relation) > 1:
        return 80, Reach(decades=3, size=6, count=10)
    if has_arrays:
        return 150, Reach(decades=6, size=14, count=20)
    if contains(relation, *SLOW_FUNCTIONS):
        return 120, Reach(decades=3, size=4, count=60)
    return 300, Reach(decades=30, size=4, count=150)


def _nested_sums(node: Node) -> int:
    return (node.op in ("sum", "product")) + max(map(_nested_sums, node.args), default=0)
