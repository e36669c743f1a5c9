"""Compare a random quantity with a law, by some statistics of each."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import chance
from mdlsym.numeric.forward.trials import varies
from mdlsym.numeric.forward.values import Unevaluable, Value, is_scalar, shape, solid
from mdlsym.theory.names import law_called, names

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Frame, Instance

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


def profile(instance: Instance, node: Node, frame: Frame) -> Value:
    """Return the statistics of the first operand. The second is the quantity that has the law."""
    side, quantity = node.args
    draws = instance.value(quantity, frame)
    if not varies(draws) or draws.ndim > 3 or shape(draws)[1] > 1:
        raise Unevaluable("its law does not follow from the laws that were read")
    law = law_called(side) if side is not quantity else None
    if law:
        instance.standard |= names(side) - names(*law.args)
        draws = chance.from_law(instance, law, frame, "", shape(draws))
    elif side != quantity:
        raise Unevaluable("this is no law")
    if instance.setting.simulated:
        if instance.setting.cubature or not is_scalar(draws) or np.iscomplexobj(draws):
            raise Unevaluable("only the law of a real number is simulated")
        marks = np.quantile(draws, _QUANTILES)
        is_whole = node.value in LAWS and LAWS[node.name].values == "integer"
        found = [draws.mean(), draws.std(), *(() if is_whole else marks)]
        return np.reshape(found, (1, -1, 1))
    if node.value not in GAUSSIAN:
        raise Unevaluable("this law must be simulated")
    return _of_a_gaussian(solid(draws, 1)[..., 0], instance.trials.bases[-1])


def _of_a_gaussian(draws: Value, basis: Value) -> Value:
    """Return the mean, the covariances, and how far it is from linear in the normal draws."""
    mean, normals = draws.mean(0), np.vstack([basis, -basis]) / np.sqrt(2)
    offsets = draws - mean
    bend = np.abs(offsets - normals @ (normals.T @ offsets)).max()
    spreads = (offsets.T @ other / len(draws) for other in (offsets.conj(), offsets))
    return np.hstack([mean, bend, *map(np.ravel, spreads)]).reshape(1, -1, 1)
