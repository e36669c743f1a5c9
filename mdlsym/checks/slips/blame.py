"""Find a slip in an equation that a failing step relies on, such as a definition after "where"."""

from contextlib import suppress
from dataclasses import dataclass

from mdlsym.checks.slips.edits import Edit, Site, candidates, edits
from mdlsym.checks.slips.suspicion import is_vague, promising
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.tree import Node
from mdlsym.numeric.forward.values import NoValue, Unevaluable
from mdlsym.theory.names import names, size
from mdlsym.theory.premises import Premise

_MOST_PREMISES, _FARTHEST, _LEAST_SIZE = 3, 12, 5


@dataclass(frozen=True)
class Blame:
    premise: Premise
    edit: Edit
    way: Way


def blame(bench: Bench) -> Blame | None:
    """Return an edit of a recent premise under which the step holds."""
    sides = (bench.left, bench.right)
    if any(map(is_vague, sides)) or sum(map(size, sides)) < 2 * _LEAST_SIZE:
        return None
    way = next((way for way in promising(bench) if way.premises and not way.implicit), None)
    if (
        way is None
        or ways.distance(bench, way) > 1
        or way.setting.simulated
        or ways.is_weak(bench, way)
    ):
        return None
    known = candidates(*sides, *(premise.right for premise in way.premises))
    near = [p for p in way.premises if p.origin and bench.chain.place - p.place <= _FARTHEST]
    for premise in sorted(near, key=lambda premise: -premise.place)[:_MOST_PREMISES]:
        assert premise.origin
        tree = premise.origin.tree
        if premise.is_mended or premise.left in sides or size(tree) < _LEAST_SIZE:
            continue
        site = next(site for site in Site(premise.right).below() if site.node is tree)
        for edit in edits(tree, [*candidates(tree), *known], arrayed=ways.has_arrays(bench, way)):
            if _is_slight(edit, tree) and _mends(bench, way, premise, site.with_node(edit.side)):
                return Blame(premise, edit, way)
    return None


def _is_slight(edit: Edit, tree: Node) -> bool:
    """Tell an edit that keeps every name, and so makes no special case of a definition."""
    return names(tree) <= names(edit.side) and edit.kind not in ("transpose", "order", "dropped")


def _mends(bench: Bench, way: Way, premise: Premise, right: Node) -> bool:
    amended = (instance.amended(premise, right) for instance in bench.instances(way))
    with suppress(NoValue, Unevaluable):
        return all(bench.gap(i, bench.left, bench.right) <= bench.tolerance(i) for i in amended)
    return False
