"""Move an instance onto the solutions of an equation that is not solved for any name."""

from contextlib import suppress

import numpy as np

from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import values
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.values import NoValue, Unevaluable, Value
from mdlsym.theory.names import arguments, free, free_set
from mdlsym.theory.premises import Premise, solved

_NEWTON_STEPS, _MOST_UNKNOWNS, _MOST_ENTRIES = 10, 3, 25
_NUDGE = 1e-6


def solve(instance: Instance, equation: Premise) -> None:
    """Give one name of the equation the value that satisfies it, another name at each seed.

    If the step is solved for one of the names, that is the one, and the search starts from the
    value that the step claims. So it finds the root that is meant.
    """
    model, sides = instance.model, (equation.left, equation.right)
    found = [name for side in sides for name in free(side)]
    inner = free_set(*(arg for name in found for arg in name.args))
    fixed = {*model.counts, *model.indices, *model.rules, *model.random}
    unknowns = [name for name in dict.fromkeys(found) if name.name not in fixed]
    if len({name.name for name in found}) < 2 and not (equation.is_assumed or _is_array(instance)):
        raise Unevaluable("the equation would leave nothing free")
    unknowns.sort(key=lambda name: (name.name in inner, bool(arguments(name)), found.count(name)))
    if values.gap(*map(instance, sides)) < 1e-9:
        raise Unevaluable("the equation says nothing")
    subject, claimed = solved(*model.formulas[:2])
    starts = [(subject, claimed)] * (subject in unknowns and subject.name not in free_set(claimed))
    unknowns = unknowns[:_MOST_UNKNOWNS]
    turn = instance.seed % max(len(unknowns), 1)  # one name alone may find only special solutions
    for unknown, start in (*starts, *((name, name) for name in unknowns[turn:] + unknowns[:turn])):
        with suppress(Unevaluable, NoValue, np.linalg.LinAlgError), np.errstate(all="ignore"):
            root = _root(instance, unknown, instance(start), sides)
            if _is_of_another_kind(instance, unknown, root, equation.left):
                break
            if np.abs(root).max() > 1e-6 or len(unknowns) == 1:
                instance.root = instance.moved(unknown, instance.root, root)
                instance.is_solved = True
                return
    raise NoValue("the equation could not be solved")


def _is_of_another_kind(instance: Instance, unknown: Node, root: Value, slope: Node) -> bool:
    """Tell a stationary point that is a maximum where the text says minimum, or the reverse."""
    if slope.op != "derivative" or slope.value not in ("least", "greatest"):
        return False
    at_root = instance.moved(unknown, instance.root, root)
    point = instance(slope.args[1], at_root)
    frames = (instance.moved(slope.args[1], at_root, point * scale) for scale in (0.99, 1, 1.01))
    before, here, after = (np.real(instance(slope.args[0], frame)) for frame in frames)
    return bool(np.all(before + after > 2 * here)) != (slope.value == "least")


def _is_array(instance: Instance) -> bool:
    """An equation for one array, such as A A^T = I, leaves it much freedom."""
    return any(map(instance.model.kind, free_set(*instance.model.formulas[2:])))


def _root(instance: Instance, unknown: Node, start: Value, sides: tuple[Node, Node]) -> Value:
    """Take Gauss–Newton steps in the real and imaginary parts of all entries."""
    free_value = instance(unknown)
    is_large = max(np.size(start), np.size(free_value)) > _MOST_ENTRIES
    if is_large or values.shape(start) != values.shape(free_value):
        raise Unevaluable("this name is not solved for")
    point = values.solid(start, 1) + 0 * free_value
    units = values.directions(point)

    def both(x: Value) -> list[Value]:
        frame = instance.moved(unknown, instance.root, values.settled(x))
        return values.alike([instance.value(side, frame) for side in sides])

    def residual(x: Value) -> Value:
        gap = np.ravel(np.subtract(*both(x)))
        if not np.isfinite(gap).all():
            raise NoValue("Newton's method left the domain")
        return np.concatenate([gap.real, gap.imag])

    tolerance = 1e-9 if instance.model.has("derivative") else 1e-12
    before = np.inf
    for count in range(_NEWTON_STEPS):
        error = residual(point)
        if values.gap(*both(point)) < tolerance:
            return values.settled(point)
        if count > 3 and np.abs(error).max() > 0.7 * before:
            break
        before = np.abs(error).max()
        slopes = np.transpose([residual(point + _NUDGE * unit) - error for unit in units]) / _NUDGE
        step = np.linalg.lstsq(slopes, error, rcond=1e-5)[0]
        point = point - sum(size * unit for size, unit in zip(step, units, strict=True))
    raise NoValue("Newton's method did not settle")
