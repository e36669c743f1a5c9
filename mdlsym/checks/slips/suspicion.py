"""Find the one small edit under which a failing step holds, and weigh it as evidence of a slip.

A step that fails in generic symbols is usually right, by something that we did not understand. It
is rarely one edit away from an identity, unless it is a condition whose sides differ by little, a
special case, or a change of notation. The guards turn those away.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from mdlsym.budget import MILLION, within
from mdlsym.checks.slips.constants import solved_edits
from mdlsym.checks.slips.edits import Edit, Site, candidates, edits, is_negative
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.spelling import STEM
from mdlsym.formula.tree import MOMENTS, Node, contains, walk
from mdlsym.numeric.forward.values import NoValue, Unevaluable, solid
from mdlsym.theory.names import (
    BINDING,
    free_set,
    indices,
    is_density,
    is_name,
    light,
    names,
    size,
    stem,
)

LEAST_WEIGHT = 0.4
_STEPS = 0.8 * MILLION
_MOST_WAYS, _FARTHEST, _MOST_SLIPS = 4, 2, 12


@dataclass(frozen=True)
class Slip:
    """``is_right`` tells which side of the step is edited."""

    edit: Edit
    is_right: bool
    way: Way
    weight: float


@dataclass(frozen=True)
class Place:
    """Where a step stands: whether the sides before and after it vouch for its own."""

    is_inner: bool = False
    """It is a later step of a chain, so it cannot be a definition or a condition."""
    left_is_sound: bool = False
    introduces: bool = False
    """It may be a definition, unless it is an earlier equation solved for its left side."""
    restates: bool = False
    """Its left side is a name that has an equation already."""


def slips(bench: Bench, place: Place) -> list[Slip]:
    """Return the edits that make the step hold and pass the guards, the likeliest first."""
    found: list[Slip] = []
    if not any(is_vague(side) for side in (bench.left, bench.right)):
        within(_STEPS, partial(_search, bench, place, found), count_calls=False)
    return sorted((s for s in found if s.weight >= LEAST_WEIGHT), key=lambda slip: -slip.weight)


def is_vague(side: Node) -> bool:
    atoms = [part for part in walk(side) if part.op == "atom"]
    is_open = side.op != "truncated" and contains(side, "order", "little_o")
    has_impulse = any(p.op == "apply" and p.name == "delta" for p in walk(side))
    return side.op == "atom" or is_open or has_impulse or any("dots" in atom.name for atom in atoms)


def _search(bench: Bench, place: Place, found: list[Slip]) -> None:
    for way in promising(bench):
        if place.introduces and not way.implicit:
            continue
        arrayed = ways.has_arrays(bench, way) and way.setting.arrays in ("declared", "square")
        trees = [bench.left, bench.right, *(t for p in way.all_premises for t in (p.right, p.left))]
        known, first = candidates(*trees), bench.first(way)
        for is_right in (True, False):
            side = bench.right if is_right else bench.left
            other = bench.left if is_right else bench.right
            solved = () if way.setting.simulated or not first else solved_edits(first, side, other)
            for edit in chain(edits(side, known, arrayed=arrayed), solved):
                is_costly = edit.site.is_averaged or contains(edit.site.node, *MOMENTS)
                if way.setting.simulated and is_costly:
                    continue
                sides = _paired(bench, edit, side)
                if bench.compare(way, *sides) == "holds":
                    needed = ways.fewest(bench, way, *sides)
                    weight = _weight(bench, place, edit, is_right, needed)
                    general = needed.where(symmetric=False)
                    is_general = bench.compare(general, *sides) == "holds" != bench.outcome(general)
                    needed = general if is_general else needed
                    found.append(Slip(edit, is_right, needed, weight))
                    if len(found) > _MOST_SLIPS:
                        return
        if any(slip.weight >= LEAST_WEIGHT for slip in found):
            return


def promising(bench: Bench) -> Iterator[Way]:
    """Yield the ways in which the step fails, but its sides come down to nearly the same names."""
    seen = set[object]()
    starts = (way for way in ways.nearest(bench) if ways.distance(bench, way) <= _FARTHEST)
    for way in (way for start in starts for way in ways.faithful(bench, start)):
        if len(seen) == _MOST_WAYS:
            return
        instance = bench.first(way)
        tag = instance and (frozenset(instance.used), way.setting, way.implicit)
        if tag is None or tag in seen or bench.outcome(way) == "void":
            continue
        seen.add(tag)
        way = ways.with_spares(bench, way)
        tried = [way]
        if ways.has_arrays(bench, way):
            tried = [way.where(symmetric=True)]
            if bench.outcome(way) == "mismatch" or not ways.is_surely_arrayed(bench, way):
                tried += [way.where(arrays="square", symmetric=True), way.where(arrays="scalar")]
        yield from (
            each for each in tried if bench.fails_throughout(each) and _is_faithful(bench, each)
        )


def _is_faithful(bench: Bench, way: Way) -> bool:
    """Tell that no side vanishes only because we took its symbols to be unrelated."""
    sides = [side for side in (bench.left, bench.right) if free_set(side)]
    return not any(_vanishes(bench, way, side) for side in sides)


def _weight(bench: Bench, place: Place, edit: Edit, is_right: bool, way: Way) -> float:
    side, other = (bench.right, bench.left) if is_right else (bench.left, bench.right)
    if _is_degenerate(bench, edit, side, other, way) or _is_notation(bench, edit, side, other, way):
        return 0
    if _may_be_known(bench, edit, is_right, way) or _generalises(bench, place, edit, is_right, way):
        return 0
    cue, premises = bench.chain.cue, way.all_premises
    whole = size(side) + size(other) + sum(size(p.right) for p in premises)
    is_copy = (
        _same(edit.side, other)
        or any(_same(edit.side, p.right) and _same(other, p.left) for p in premises)
        or any(_same(edit.side, p.left) and _same(other, p.right) for p in premises)
    )
    growth = max(-3, min(len([*walk(edit.new)]) - len([*walk(edit.site.node)]), 3))
    weight = 0.6 if edit.is_strong else 0.45
    weight += 0.15 * place.is_inner + 0.05 * is_right - 0.1 * (not is_right and place.left_is_sound)
    weight += 0.05 * (whole > 25) - 0.3 * (whole < 9 and not (place.is_inner and edit.is_strong))
    weight -= 0.3 * (size(side) < 3 and bool(free_set(side)))
    weight -= 0.03 * max(0, len(premises) - 2) + 0.03 * edit.everywhere + 0.005 * growth
    if is_copy:
        weight -= 0.1 if edit.is_strong and size(side) >= 8 else 0.3
    if premises and not place.is_inner:
        is_variant = 0.2 * cue.changes + 0.15 * (place.restates and not cue.follows)
        weight += 0.05 * cue.follows - is_variant * (1 if is_copy else 0.4)
        weight -= 0.15 * (bench.chain.place - max(p.place for p in premises) > 40)
    if edit.kind == "symbol" and edit.site.node.value in bench.chain.strays:
        weight += 0.15
    return min(weight, 0.95) - 0.05 * way.setting.simulated


def _generalises(bench: Bench, place: Place, edit: Edit, is_right: bool, way: Way) -> bool:
    """Tell an equation that has a symbol more than an earlier one, which the edit only cancels."""
    odd = ways.apart(bench, way)
    if edit.kind == "added" and odd & bench.primitives(way)[is_right]:
        return True
    if edit.kind == "symbol":
        return False
    if edit.kind == "added":
        return bool(
            odd & names(edit.site.node) or odd - names(edit.new)
        ) or edit.site.node in _added(edit)
    return bool(odd) and not place.is_inner and (bool(way.all_premises) or edit.kind != "dropped")


def _added(edit: Edit) -> tuple[Node, ...]:
    """Return the divisor that an edit adds, if any."""
    return edit.new.args[1:] if edit.new.op == "div" and edit.new.args[0] is edit.site.node else ()


def _same(first: Node, second: Node) -> bool:
    """Compare but for the order and grouping of terms and factors, and the names of indices."""
    return _leaves(first) == _leaves(second)


def _leaves(node: Node) -> list[str]:
    def marks(part: Node) -> Iterator[str]:
        if part.op not in ("add", "mul") and part.value != 1:
            yield f"{part.op} {part.value}"
        if part.op != "atom":
            yield from (mark for arg in part.args[len(indices(part)) :] for mark in marks(arg))

    return sorted(marks(node))


def _is_degenerate(bench: Bench, edit: Edit, side: Node, other: Node, way: Way) -> bool:
    """Tell an edit that makes the step hold by emptying it."""
    if not edit.site.above and edit.kind in ("symbol", "dropped", "added"):
        return edit.kind != "added" or size(side) < 4
    if edit.kind == "added" and is_name(other) and other in walk(edit.new):
        return True
    if not edit.site.is_index and not _is_an_end(edit.site) and _vanishes(bench, way, edit.new):
        return True
    if way.implicit:
        return bench.compare(Way(way.premises, way.setting), *_paired(bench, edit, side)) == "holds"
    values = [instance(edit.side) for instance in bench.instances(way)]
    before = [
        instance(side) for instance in bench.instances(way) if bench.outcome(way) != "mismatch"
    ]
    return _is_constant(values) and not _is_constant(before) and size(other) < 4


def _is_an_end(site: Site) -> bool:
    return any(parent.op in BINDING and k > 1 for parent, k in site.above)


def _vanishes(bench: Bench, way: Way, node: Node) -> bool:
    with suppress(NoValue, Unevaluable):
        return all(np.abs(solid(each(node), 1)).max() < 1e-12 for each in bench.instances(way))
    return False


def _paired(bench: Bench, edit: Edit, side: Node) -> tuple[Node, Node]:
    return (bench.left, edit.side) if side is bench.right else (edit.side, bench.right)


def _is_constant(values: list[object]) -> bool:
    return len({str(value)[:8] for value in values}) == 1


def _is_notation(bench: Bench, edit: Edit, side: Node, other: Node, way: Way) -> bool:
    """Tell an edit that only changes how a thing is written, or which convention is used."""
    old, new = edit.site.node, edit.new
    model = bench.model(way)
    if edit.kind == "symbol" and is_name(old) and is_name(new):
        if _letter(old) == _letter(new) and old.name != new.name:
            return True
        rest = [edit.side, other, *(t for p in way.all_premises for t in (p.left, p.right))]
        return old.name not in names(*rest) and old.name not in bench.chain.strays
    if model.has("derivative", "prime"):
        is_complex = bool(model.complex) or any(t.field == "complex" for t in model.traits.values())
        return edit.kind in ("transpose", "conjugate", "order") or (
            is_complex and edit.kind == "factor"
        )
    if edit.kind in ("transpose", "order") and old.op != "given":
        return not ways.is_surely_arrayed(bench, way) or bench.outcome(way) == "mismatch"
    return False


def _letter(name: Node) -> str:
    found = STEM.match(light(stem(name.name)))
    letter = found[2] if found and found.end() == len(light(stem(name.name))) else stem(name.name)
    return letter.lower().removeprefix("var")


def _may_be_known(bench: Bench, edit: Edit, is_right: bool, way: Way) -> bool:
    """Tell an edit that undoes what a true step may do: use a fact that we lack, or substitute."""
    site, old = edit.site, edit.site.node
    instance = bench.first(way)
    assert instance
    generic = [p for p, _ in site.above if p.op in BINDING and _is_generic(p, way)]
    varied = names(*(binder.args[1] for binder in generic))
    if any(p in generic and k > 1 for p, k in site.above):  # the range of a generic integral
        return True
    if names(old) & varied and (
        edit.kind in ("one", "index")
        or (is_name(old) and edit.kind != "symbol" and not site.is_term)
    ):
        return edit.kind != "power"
    if edit.kind in ("dropped", "added"):
        gone = names(old) ^ names(edit.new)
        kept = free_set(*_paired(bench, edit, bench.right if is_right else bench.left))
        lost = [arg for arg in old.args if arg not in edit.new.args and arg is not edit.new]
        is_rich = edit.kind == "dropped" and any(
            size(arg) > 1 + 2 * is_negative(arg) for arg in lost
        )
        vanishes = not is_right and edit.kind == "dropped"
        return (
            is_rich or vanishes or bool(edit.kind == "dropped" and gone - kept - bench.chain.strays)
        )
    is_conditioned = any(is_density(p) for p, _ in site.above)
    return (is_conditioned and edit.kind != "order") or "constant moment" in instance.printed


def _is_generic(binder: Node, way: Way) -> bool:
    is_endless = binder.op == "integral" or any(
        p.value == "infinity" for e in binder.args[2:] for p in walk(e)
    )
    return binder.op == "functional" or (is_endless and not way.setting.actual)
