"""Turn away the edits that make a step hold for another reason than a slip.

A step that fails in generic symbols is usually right, by something that we did not understand. It
is rarely one edit away from an identity, unless it is a condition whose sides differ by little, a
special case, or a change of notation.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from mdlsym.checks.slips.edits import Edit, Site, is_negative
from mdlsym.checks.steps import ways
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.spelling import STEM
from mdlsym.formula.tree import MOMENTS, Node, contains, walk
from mdlsym.numeric.forward.standard import is_standard
from mdlsym.theory.names import (
    BINDING,
    free_set,
    indices,
    is_chance,
    is_density,
    is_name,
    light,
    names,
    size,
    stem,
)
from mdlsym.theory.reach import primitives

_INDICATORS = ("I", "Ibb", "chi")
"""Such a letter is often 0 or 1, and then equals its powers."""


@dataclass(frozen=True)
class Trial:
    """An edit to one side of a step, under one way to test it."""

    bench: Bench
    way: Way
    edit: Edit
    is_right: bool

    @property
    def side(self) -> Node:
        return self.bench.right if self.is_right else self.bench.left

    @property
    def other(self) -> Node:
        return self.bench.left if self.is_right else self.bench.right

    @property
    def sides(self) -> tuple[Node, Node]:
        """The two sides after the edit."""
        return (self.other, self.edit.side) if self.is_right else (self.edit.side, self.other)


def is_worth_testing(trial: Trial, odd: set[str], *, is_inner: bool) -> bool:
    """Tell from its form whether an edit could be a slip. ``odd`` names stand on one side only."""
    edit, way = trial.edit, trial.way
    if way.setting.simulated and (edit.site.is_averaged or contains(edit.site.node, *MOMENTS)):
        return False
    moments = (parent for parent, _ in edit.site.above if parent.op in MOMENTS)
    if any(moment.args[-1].op == "given" for moment in moments):
        return False  # too little of conditioning is modelled
    old, model = edit.site.node, trial.bench.model(way)
    if way.setting.arrays == "scalar" and is_name(old) and model.kind(old.name):
        return edit.kind == "symbol"  # an array's powers mean nothing
    if way.setting.arrays == "scalar" and any(map(model.kind, names(edit.new) - names(old))):
        return edit.kind == "symbol"
    if _is_no_slip(trial):
        return False
    if odd and not is_inner and not odd.isdisjoint(_left_over(trial)):
        return False  # it may generalise an earlier equation, and the edit cancel the new symbol
    if not edit.site.above and edit.kind in ("symbol", "dropped", "added"):
        return edit.kind == "added" and size(trial.side) >= 4 and _supplies(trial, odd)
    is_differentiated = any(parent.op == "derivative" for parent, _ in edit.site.above)
    if is_differentiated and edit.kind in ("symbol", "added", "dropped"):
        return edit.site.node.value in trial.bench.chain.strays
    if edit.kind == "added":
        return _supplies(trial, odd) and not _may_be_known(trial)
    if odd and not is_inner and way.implicit and edit.kind != "symbol":
        return False
    if odd and edit.kind == "symbol":
        touched = (primitives(node, way.premises) for node in (edit.site.node, edit.new))
        return not odd.isdisjoint(set[str]().union(*touched)) and not _may_be_known(trial)
    return not _may_be_known(trial)


def _is_no_slip(trial: Trial) -> bool:
    """Tell an edit that no pen would make, or that only swaps things which are often alike."""
    edit, site, old = trial.edit, trial.edit.site, trial.edit.site.node
    if is_name(trial.other) and trial.other in set(walk(edit.new)) - set(walk(old)):
        return True  # the answer is put in for a part of its formula
    if any(parent.op in ("sum", "product") and k > 1 for parent, k in site.above):
        is_emptied = bool(names(old)) and not names(edit.new) and site.above[-1][0].op != "add"
        return edit.kind in ("sign", "power", "function") or (is_emptied and edit.kind == "dropped")
    variables = names(*(p.args[1] for p, k in site.above if p.op == "integral" and k == 0))
    if edit.kind == "symbol" and variables & (names(old) - names(edit.new)):
        return True  # as a mean value theorem does
    if is_name(old) and stem(old.name) in _INDICATORS and names(edit.new) == names(old):
        return edit.kind in ("power", "added")
    if edit.kind == "index" and edit.everywhere and edit.new.op == "number":
        return True
    if site.is_averaged and (
        site.is_index or (edit.kind == "symbol" and old.value == edit.new.value)
    ):
        return "number" in {part.op for part in (*walk(old), *walk(edit.new))}  # they may be i.i.d.
    if edit.kind == "added" and any(map(is_density, set(walk(edit.new)) - set(walk(old)))):
        sides = (trial.side, trial.other)
        return not all(any(is_density(p) and not is_chance(p) for p in walk(s)) for s in sides)
    if trial.side.op == "profile":  # only a parameter, and not to a standard deviation
        is_spread = len(site.above) == 2 and site.above[-1][1] == len(site.above[-1][0].args) - 1
        laws = (traits.law for traits in trial.bench.chain.traits.values() if traits.law)
        if any(str(law.args[-1].value).startswith("sigma") for law in laws):
            return True
        return not trial.is_right or len(site.above) < 2 or (is_spread and edit.kind == "power")
    return False


def _left_over(trial: Trial) -> set[str]:
    """Return the names that only one side comes down to after the edit."""
    other = trial.bench.primitives(trial.way)[not trial.is_right]
    return set() if trial.way.implicit else other ^ primitives(trial.edit.side, trial.way.premises)


def _supplies(trial: Trial, odd: set[str]) -> bool:
    """Tell an added symbol that is no other side, cancels nothing, and is all that a side lacks."""
    old, new = trial.edit.site.node, trial.edit.new
    if (is_name(trial.other) and trial.other in walk(new)) or new == Node("div", (old, old)):
        return False
    own = trial.bench.primitives(trial.way)[trial.is_right]
    return not odd or (odd.isdisjoint(own) and odd <= primitives(new, trial.way.premises))


def _may_be_known(trial: Trial) -> bool:
    """Tell an edit that undoes what a true step may do: use a fact that we lack, or substitute."""
    edit, site, old = trial.edit, trial.edit.site, trial.edit.site.node
    generic = [(p, k) for p, k in site.above if p.op in BINDING and _is_generic(p, trial.way)]
    if any(k > 1 for _, k in generic):  # the range of a generic integral
        return True
    is_varied = bool(generic) and bool(names(old) & names(*(p.args[1] for p, _ in generic)))
    is_factor = is_name(old) and edit.kind != "symbol" and not site.is_term
    if is_varied and (edit.kind in ("one", "index") or is_factor):
        return edit.kind not in ("power", "function")
    if _is_copy_by_argument(trial):
        return True
    if edit.kind == "dropped":
        lost = [arg for arg in old.args if arg not in edit.new.args and arg is not edit.new]
        is_rich = any(size(arg) > 1 + 2 * is_negative(arg) for arg in lost)
        gone = names(old) - free_set(*trial.sides) - names(edit.new) - trial.bench.chain.strays
        return is_rich or not trial.is_right or bool(gone)
    is_conditioned = any(is_density(parent) for parent, _ in site.above)
    is_an_event = trial.bench.model(trial.way).compares_events and edit.is_strong
    return edit.kind != "order" and is_conditioned and not is_an_event


def _is_copy_by_argument(trial: Trial) -> bool:
    """Tell a step that may state a symmetry of an unknown function, as K(-x) = K(x) does."""
    given = {premise.head for premise in trial.way.premises}
    calls = (parent for parent, k in trial.edit.site.above if k >= len(indices(parent)))
    is_inside = any(is_name(c) and c.name not in given and not is_standard(c) for c in calls)
    return is_inside and trial.edit.is_strong and is_copy(trial)


def _is_generic(binder: Node, way: Way) -> bool:
    ends = (part for end in binder.args[2:] for part in walk(end))
    is_endless = binder.op == "integral" or any(part.value == "infinity" for part in ends)
    return binder.op == "functional" or (is_endless and not way.setting.actual)


def is_degenerate(trial: Trial) -> bool:
    """Tell an edit that makes the step hold by emptying it."""
    bench, way, edit = trial.bench, trial.way, trial.edit
    is_end = any(parent.op in BINDING and k > 1 for parent, k in edit.site.above)
    if not (edit.site.is_index or is_end) and bench.vanishes(way, edit.new):
        return True
    above = edit.site.above
    slopes = (k for k, (parent, _) in enumerate(above) if parent.op == "derivative")
    if any(
        bench.vanishes(way, Site(edit.site.node, above[k:]).with_node(edit.new)) for k in slopes
    ):
        return True
    if way.implicit:
        return bench.compare(Way(way.premises, way.setting), *trial.sides) == "holds"
    if size(trial.other) >= 4 or bench.outcome(way) == "mismatch":
        return False
    return bench.varies(way, trial.side) and not bench.varies(way, edit.side)


def is_notation(trial: Trial) -> bool:
    """Tell an edit that only changes how a thing is written, or which convention is used."""
    bench, way, edit = trial.bench, trial.way, trial.edit
    old, new, model = edit.site.node, edit.new, bench.model(way)
    while edit.kind == "symbol" and old.value == new.value and (pairs := _differing(old, new)):
        old, new = pairs[0]
    if edit.kind == "added" and model.complex and any(p.op == "abs" for p, _ in edit.site.above):
        return True  # the factor may have a modulus of one
    if edit.kind == "symbol" and is_name(old) and is_name(new) and old.value not in model.indices:
        if _letter(old) == _letter(new) and old.name != new.name:
            return True
        rest = [*trial.sides, *(side for p in way.all_premises for side in (p.left, p.right))]
        return old.name not in names(*rest) | bench.chain.strays
    if model.has("derivative", "prime"):
        is_complex = bool(model.complex) or any(t.field == "complex" for t in model.traits.values())
        is_layout = edit.kind in ("transpose", "conjugate", "order")
        return is_layout or (is_complex and edit.kind == "factor")
    if edit.kind in ("transpose", "order") and old.op != "given":
        return not ways.is_surely_arrayed(bench, way) or bench.outcome(way) == "mismatch"
    return False


def _differing(old: Node, new: Node) -> list[tuple[Node, Node]]:
    return [(a, b) for a, b in zip(old.args, new.args, strict=False) if a != b]


def _letter(name: Node) -> str:
    found = STEM.fullmatch(light(stem(name.name)))
    return (found[2] if found else stem(name.name)).lower().removeprefix("var")


def is_copy(trial: Trial) -> bool:
    """Tell an edit that makes the sides the same text, or the step that of an earlier equation."""
    edited, other = _leaves(trial.edit.side), _leaves(trial.other)
    earlier = ([_leaves(p.left), _leaves(p.right)] for p in trial.way.all_premises)
    return edited == other or any(sorted(sides) == sorted([edited, other]) for sides in earlier)


def _leaves(node: Node) -> list[str]:
    """List a tree's parts, but for their order and grouping and the names of indices."""

    def marks(part: Node) -> Iterator[str]:
        if part.op not in ("add", "mul", "conj", "adjoint") and part.value != 1:
            yield f"{part.op} {part.value}"
        if part.op != "atom":
            yield from (mark for arg in part.args[len(indices(part)) :] for mark in marks(arg))

    return sorted(marks(node))
