"""Find the one small edit under which a failing step holds, and weigh it as evidence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from mdlsym.budget import MILLION, within
from mdlsym.checks.slips import guards
from mdlsym.checks.slips.constants import solved_edits
from mdlsym.checks.slips.edits import Edit, candidates, edits
from mdlsym.checks.slips.guards import Trial
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.spelling import STEM
from mdlsym.formula.tree import MOMENTS, Node, contains, walk
from mdlsym.latex.grammar.cursor import texts
from mdlsym.latex.written.trees import SLOT
from mdlsym.theory.names import free_set, is_name, size
from mdlsym.theory.premises import Premise

LEAST_WEIGHT = 0.47
_STEPS = 0.8 * MILLION
_MOST_WAYS, _FARTHEST, _MOST_SLIPS = 4, 2, 6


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


def slips(bench: Bench, place: Place, *, approximate: bool = False) -> list[Slip]:
    """Return the edits that make the step hold and pass the guards, the likeliest first."""
    found: list[Trial] = []
    trials = _trials_of_a_result if approximate else _trials
    if not any(is_vague(side) for side in (bench.left, bench.right)):
        within(_STEPS, partial(_search, bench, place, trials, found), count_calls=False)
    copies = [trial.edit.site.node for trial in found if guards.is_copy(trial)]

    def is_copy(trial: Trial) -> bool:
        """Another edit at the same place makes the same copy in disguise."""
        node = trial.edit.site.node
        return any(node in walk(copy) or copy in walk(node) for copy in copies)

    weighed = (
        Slip(trial.edit, trial.is_right, trial.way, _weight(trial, place, is_copy=is_copy(trial)))
        for trial in found
        if not guards.is_notation(trial)
    )
    return sorted((s for s in weighed if s.weight >= LEAST_WEIGHT), key=lambda slip: -slip.weight)


def is_vague(side: Node) -> bool:
    """Tell a side with a part that no generic value can stand for."""
    is_open = side.op != "truncated" and contains(side, "order", "little_o")
    atoms = [part.name for part in walk(side) if part.op == "atom"]
    is_open |= len(set(atoms)) < len(atoms)  # an unknown command may be an operator, as E is
    return side.op == "atom" or is_open or any(map(_is_vague_part, walk(side)))


def _is_vague_part(part: Node) -> bool:
    if part.op in MOMENTS and part.args[-1].op == "given":
        return any(event.op in ("lt", "le", "gt", "ge") for event in part.args[-1].args[1:])
    is_phrase = (
        is_name(part) and len(part.name) > 11 and part.name.isalpha() and "bold" not in part.name
    ) and not STEM.fullmatch(part.name)
    is_operator = part.op == "apply" and (part.name == "delta" or SLOT in part.name)
    return is_phrase or is_operator or (part.op == "atom" and "dots" in part.name)


def _search(
    bench: Bench, place: Place, trials: Callable[[Bench, Way], Iterator[Trial]], found: list[Trial]
) -> None:
    """Collect the edits that mend the step in the first way in which any does."""
    for way in promising(bench):
        odd = ways.apart(bench, way)
        for trial in trials(bench, way) if way.implicit or not place.introduces else ():
            is_worth = guards.is_worth_testing(trial, odd, is_inner=place.is_inner)
            if (
                is_worth
                and bench.compare(way, *trial.sides) == "holds"
                and not guards.is_degenerate(trial)
            ):
                found.append(replace(trial, way=_most_general(trial)))
                if len(found) == _MOST_SLIPS:
                    return
        if found:
            return


def _trials(bench: Bench, way: Way) -> Iterator[Trial]:
    arrayed = ways.has_arrays(bench, way) and way.setting.arrays in ("declared", "square")
    given = (side for premise in way.all_premises for side in (premise.right, premise.left))
    known, first = candidates(bench.left, bench.right, *given), bench.first(way)
    for side, other in ((bench.right, bench.left), (bench.left, bench.right)):
        is_solvable = any(bench.primitives(way)) and way.setting.simulated == way.setting.cubature
        solved = solved_edits(first, side, other) if first and is_solvable else ()
        for edit in chain(edits(side, known, arrayed=arrayed), solved):
            yield Trial(bench, way, edit, side is bench.right)


def _trials_of_a_result(bench: Bench, way: Way) -> Iterator[Trial]:
    """Edit what an approximation arrives at. A rough one may leave out a factor or a term."""
    is_sharp = r"\approx" in texts([*bench.chain.signs]) and not way.setting.simulated
    for edit in edits(bench.right, [], arrayed=False):
        is_scaled = edit.kind in ("factor", "number") and not is_sharp
        if edit.kind in ("sign", "power", "factor", "number") and not is_scaled:
            yield Trial(bench, way, edit, is_right=True)


def _most_general(trial: Trial) -> Way:
    bench, way = trial.bench, ways.fewest(trial.bench, trial.way, *trial.sides)
    general = way.where(symmetric=False)
    return (
        general
        if bench.compare(general, *trial.sides) == "holds" != bench.outcome(general)
        else way
    )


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
            if ways.lacks_a_size(bench, way):
                tried = [way.where(arrays="square", symmetric=True)]
            if bench.outcome(way) == "mismatch" or not ways.is_surely_arrayed(bench, way):
                tried += [way.where(arrays="square", symmetric=True), way.where(arrays="scalar")]
        yield from (
            each for each in tried if bench.fails_throughout(each) and _is_faithful(bench, each)
        )


def _is_faithful(bench: Bench, way: Way) -> bool:
    """Tell that no side vanishes only because we took its symbols to be unrelated."""
    sides = [side for side in (bench.left, bench.right) if free_set(side)]
    instance = bench.first(way)
    is_guessed = instance is None or "constant moment" in instance.printed
    is_guessed |= ways.is_half_drawn(bench, way)
    is_guessed |= len(bench.model(way).intervals) > 1 and not way.setting.actual
    return not (is_guessed or _is_another_root(bench, way)) and not any(
        bench.vanishes(way, side) for side in sides
    )


def _is_another_root(bench: Bench, way: Way) -> bool:
    """Tell a step that gives one solution of an equation, where we happened on another."""
    if way.implicit is None or not is_name(bench.left):
        return False
    root = Premise(bench.left, bench.right, "", bench.chain.place, [])
    converse = Bench(bench.chain, way.implicit.left, way.implicit.right)
    return converse.outcome(Way((root, *way.premises), way.setting)) == "holds"


def _weight(trial: Trial, place: Place, *, is_copy: bool) -> float:
    """Weigh an edit. The more algebra it takes to make a step hold, the less that is chance."""
    chain, edit, is_right = trial.bench.chain, trial.edit, trial.is_right
    cue, premises, length = chain.cue, trial.way.all_premises, size(trial.side)
    whole = length + size(trial.other) + sum(size(premise.right) for premise in premises)
    whole += size(trial.way.implicit.left) if trial.way.implicit else 0
    growth = max(-3, min(len([*walk(edit.new)]) - len([*walk(edit.site.node)]), 3))
    weight = 0.6 if edit.is_strong else 0.45
    weight += 0.15 * place.is_inner + 0.05 * is_right - 0.1 * (not is_right and place.left_is_sound)
    weight -= 0.2 * (chain.entries[chain.homes[0]].is_inline and bool(premises))
    weight += 0.05 * (whole > 25) - 0.3 * (whole < 9 and not (place.is_inner and edit.is_strong))
    weight -= 0.3 * (length < 3 and bool(free_set(trial.side)))
    weight -= 0.03 * max(0, len(premises) - 2) + 0.03 * edit.everywhere + 0.005 * growth
    is_algebra = edit.kind in ("power", "factor", "number") and whole > 25 and not is_copy
    weight -= 0.3 * (cue.reasons and not (place.is_inner or premises or is_algebra))
    first = trial.bench.first(trial.way)
    weight -= 0.4 * (cue.reasons and first is not None and "functional" in first.printed)
    if is_copy:
        weight -= 0.1 if edit.is_strong and length >= 8 else 0.3
    if premises and not place.is_inner:
        is_new = place.restates and bool(ways.apart(trial.bench, trial.way))
        is_variant = 0.2 * cue.changes + 0.15 * (place.restates and not cue.follows)
        weight += 0.05 * cue.follows - is_variant * (1 if is_copy or is_new else 0.4)
        weight -= 0.15 * (chain.place - max(premise.place for premise in premises) > 40)
    if edit.kind == "symbol" and edit.site.node.value in chain.strays:
        weight += 0.15
    return min(weight, 0.95) - 0.05 * trial.way.setting.simulated
