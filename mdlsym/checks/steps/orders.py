"""Search for a point of the theory at which an inequality fails."""

from contextlib import suppress

import numpy as np

from mdlsym.checks.steps.bench import Bench, Way, admits
from mdlsym.numeric.forward import values
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.values import NoValue, Unevaluable
from mdlsym.theory.premises import Premise

ORDERS = ("lt", "le", "gt", "ge")
_SEEDS = 30
_UNFAITHFUL = {"series", "constant moment", "stated moments", "order", "little_o"}
"""Whatever else stays generic may take any value, or is a positive operator as the real one is."""


def is_ordered(bench: Bench, way: Way, op: str) -> bool | None:
    """Tell whether an inequality holds at all points. None means that too few had a value."""
    model, count, ties = bench.model(way), 0, 0
    for seed in range(seeds := _SEEDS // way.setting.stretch**2 + 2):
        instance = Instance(model, way.setting, seed)
        try:
            if not admits(instance):
                continue
            less, more = (
                instance(side) for side in (bench.left, bench.right)[:: 1 if op[0] == "l" else -1]
            )
        except NoValue:
            continue
        except Unevaluable:
            return None
        if not (values.is_scalar(less) and values.is_scalar(more)):
            return None
        with suppress(NoValue), np.errstate(all="ignore"):
            is_tied = values.gap(less, more) < 1e-9
            if np.abs(np.imag(more - less)).max() > 1e-9:
                continue
            if not is_tied and np.any(np.real(more - less) < 0):
                return False
            count, ties = count + 1, ties + is_tied
    return (op[1] == "e" or 2 * ties < count) if count > seeds // 4 else None


def used(bench: Bench, way: Way) -> list[Premise]:
    found = set[Premise]().union(*(instance.used for instance in bench.instances(way)))
    return [premise for premise in way.premises if premise in found]


def holds_widely(bench: Bench, way: Way, op: str) -> bool:
    """Tell whether it holds for positive values of all magnitudes, with nothing unknown in it."""
    if not all(
        is_ordered(bench, way.where(values=values), op) for values in ("small", "large", "wide")
    ):
        return False
    if is_ordered(bench, way.where(stretch=6), op) is False:
        return False
    instance, model = bench.first(way), bench.model(way)
    is_assumed = any({*bound.args} == {bench.left, bench.right} for bound in model.bounds)
    return instance is not None and not (instance.printed & _UNFAITHFUL or is_assumed)
