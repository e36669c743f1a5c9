"""Find a slip in an equation that a failing step relies on, such as a definition after "where"."""

from contextlib import suppress
from dataclasses import dataclass

from mdlsym.checks.slips.edits import Edit, Site, candidates, edits
from mdlsym.checks.slips.suspicion import is_vague, promising
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.build import ZERO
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
    known = candidates(*(premise.right for premise in way.premises), *sides, most=10)
    known = [name for name in known if name.value not in bench.model(way).indices]
    near = [p for p in way.premises if p.origin and bench.chain.place - p.place <= _FARTHEST]
    near = sorted(near, key=lambda premise: -premise.place)[:_MOST_PREMISES]
    tried = [
        Blame(premise, edit, way)
        for premise in near
        if premise.origin and not premise.is_mended and premise.left not in sides
        if size(tree := premise.origin.tree) >= _LEAST_SIZE
        for edit in edits(tree, known, arrayed=ways.has_arrays(bench, way))
        if _is_slight(edit, tree)
    ]
    lacking = {*bench.model(way).counts, *ways.apart(bench, way)}

    def rarity(found: Blame) -> int:
        supplies = (names(found.edit.new) - names(found.edit.site.node)) & lacking
        return 0 if supplies else 1 if found.edit.is_strong else 2 + (found.edit.kind == "added")

    return next((found for found in sorted(tried, key=rarity) if _mends(bench, found)), None)


def _is_slight(edit: Edit, tree: Node) -> bool:
    """Tell an edit that keeps every name, and so makes no special case of a definition."""
    old, new = edit.site.node, edit.new
    cancels = new.op == "div" and new.args[1] in (old, *old.args)
    is_term = edit.kind == "added" and (new.op == "add" or cancels)
    is_term |= new.op == "apply" and any(index.op == "number" for index in new.args)  # i.i.d. ones
    is_rare = (
        is_term or edit.everywhere or edit.kind in ("transpose", "conjugate", "order", "dropped")
    )
    return not is_rare and new != ZERO and names(tree) <= names(edit.side)


def _mends(bench: Bench, found: Blame) -> bool:
    premise, edit = found.premise, found.edit
    tree = edit.site.above[0][0] if edit.site.above else edit.site.node
    right = next(site for site in Site(premise.right).below() if site.node is tree).with_node(
        edit.side
    )
    amended = (instance.amended(premise, right) for instance in bench.instances(found.way))
    with suppress(NoValue, Unevaluable):
        return all(bench.gap(i, bench.left, bench.right) <= bench.tolerance(i) for i in amended)
    return False
