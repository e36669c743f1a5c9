"""Move an instance onto the solutions of an equation that is not solved for any name."""

import numpy as np

from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import binders, values
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.values import NoValue, Unevaluable, Value
from mdlsym.theory.names import arguments, free, free_set
from mdlsym.theory.premises import Premise

_NEWTON_STEPS, _MOST_UNKNOWNS = 8, 3


def solve(instance: Instance, equation: Premise) -> None:
    """Give one name of the equation the value that satisfies it, another name at each seed."""
    model, sides = instance.model, (equation.left, equation.right)
    found = [name for side in sides for name in free(side)]
    inner = free_set(*(arg for name in found for arg in name.args))
    fixed = {*model.counts, *model.indices, *model.rules, *model.random}
    unknowns = [name for name in dict.fromkeys(found) if name.name not in fixed]
    if len({name.name for name in found}) < 2 and not equation.is_assumed:
        raise Unevaluable("the equation would leave nothing free")
    unknowns.sort(key=lambda name: (name.name in inner, bool(arguments(name)), found.count(name)))
    if values.gap(*map(instance, sides)) < 1e-9:
        raise Unevaluable("the equation says nothing")
    unknowns = unknowns[:_MOST_UNKNOWNS]
    turn = instance.seed % max(len(unknowns), 1)  # one name alone may find only special solutions
    for unknown in (*unknowns[turn:], *unknowns[:turn]):
        try:
            with np.errstate(all="ignore"):
                root = _root(instance, unknown, sides)
        except (Unevaluable, NoValue, np.linalg.LinAlgError):
            continue
        if np.abs(root).max() < 1e-6 and len(unknowns) > 1:
            continue
        instance.root, instance.is_solved = instance.moved(unknown, instance.root, root), True
        return
    raise NoValue("the equation could not be solved")


def _root(instance: Instance, unknown: Node, sides: tuple[Node, Node]) -> Value:
    point = instance(unknown)
    if values.shape(point)[1] > 1 or np.size(point) > 5:
        raise Unevaluable("a matrix is not solved for")

    def both(x: Value) -> list[Value]:
        frame = instance.moved(unknown, instance.root, x)
        return values.alike([instance.value(side, frame) for side in sides])

    def residual(x: Value) -> Value:
        left, right = both(x)
        return left - right

    for _ in range(_NEWTON_STEPS):
        error = values.as_array(residual(point))
        if error.size != np.size(point):
            raise Unevaluable("the equation has another size than this name")
        if values.gap(*both(point)) < 1e-12:
            return point
        slope = values.as_array(binders.slope(residual, point, instance.size))
        point = values.settled(point - np.linalg.solve(slope, error.reshape(1, -1, 1)))
    raise NoValue("Newton's method did not settle")
