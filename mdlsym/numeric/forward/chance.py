"""Random variables as values over a set of trials, and their moments as means over it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.budget import spend
from mdlsym.catalogue import LAWS
from mdlsym.catalogue.batches import adjoint, root
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.catalogue.values import Unknown
from mdlsym.formula.tree import Node, walk
from mdlsym.numeric.forward import generic
from mdlsym.numeric.forward.matching import member_frame
from mdlsym.numeric.forward.trials import varies
from mdlsym.numeric.forward.values import (
    Multiple,
    NoValue,
    Unevaluable,
    Value,
    as_array,
    conjugate,
    gap,
    is_plain,
    is_scalar,
    is_zero,
    shape,
    solid,
    square,
    transpose,
)
from mdlsym.theory.names import arguments, indices, light, names, stem
from mdlsym.theory.premises import Moment

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Frame, Instance

_STEPS_PER_DRAW = 200


def draw(instance: Instance, node: Node, frame: Frame, args: list[Value]) -> Value:
    """Draw a member of a family from its law, or from a generic one."""
    key = " ".join([node.name, *(f"{arg:.6g}" for arg in args)])
    law = instance.model.traits_of(node.name).law
    is_moved = law and not (frame.names - {*instance.model.indices}).isdisjoint(names(law))
    if key not in instance.drawn or is_moved:
        value = _drawn(instance, node, frame, args, key)
        spend(_STEPS_PER_DRAW + np.size(value) // 20)
        if is_moved:
            return value
        instance.drawn[key] = value
    return instance.drawn[key]


def _drawn(instance: Instance, node: Node, frame: Frame, args: list[Value], key: str) -> Value:
    setting = instance.setting
    traits = instance.model.traits_of(node.name)
    if traits.law and (setting.simulated or traits.law.name in GAUSSIAN):
        places = zip(traits.indices, args, strict=False)
        frame = frame.binding({i.name: value for i, value in places if i.op == "symbol"})
        with instance.unfolded(traits.law, frame):
            return from_law(instance, traits.law, frame, key, instance.shape_of(node.name))
    size = instance.shape_of(node.name)
    if setting.cubature:
        raise Unevaluable("only Gaussians lie on a grid")
    instance.opaque.add("moment")
    if moments := _stated_moments(instance, node, frame):
        return _with_moments(instance, node, key, args, moments)
    if setting.uncorrelated or setting.centred:
        spread = _white(instance, node, key, size)
        return 0.03 * spread + (0 if setting.centred else instance.generic(node.name, args))
    outcomes = 7 * generic.uniform(instance.seed, "outcome", instance.trials.count, 1, 1)
    if instance.model.compares_events and size == (1, 1):  # wide, so that it meets any threshold
        return generic.ranged(generic.wave(instance.seed, key, [outcomes]), "wide")
    return instance.generic(node.name, [*args, outcomes])


def _stated_moments(instance: Instance, node: Node, frame: Frame) -> dict[Moment, Value]:
    found = {}
    for premise in instance.model.told.get(node.name, ()):
        if premise.moment and (inner := member_frame(instance, premise, node, frame)):
            with instance.unfolded(premise, inner):
                found[premise.moment] = instance.value(premise.right, inner)
    return found


def _with_moments(
    instance: Instance, node: Node, key: str, args: list[Value], moments: dict[Moment, Value]
) -> Value:
    """Draw from a skewed law that has these moments, and is generic in all else."""
    instance.opaque.add("stated moments")
    rows, columns = instance.shape_of(node.name)
    rows = max(rows, *(shape(value)[0] for value in moments.values()))
    is_free = "mean" not in moments and not instance.setting.centred
    mean = solid(moments.get("mean", 0.2 * instance.generic(node.name, args) * is_free), 1)
    mean = mean * np.ones((1, rows, columns))

    def as_matrix(value: Value) -> Value:
        return as_array(solid(Multiple(value) if is_scalar(value) else value, rows))

    if "variance" in moments:
        spread = as_matrix(moments["variance"])
    elif "power" in moments:
        spread = as_matrix(moments["power"]) - mean @ adjoint(mean) / columns
    elif "energy" in moments:
        spread = as_matrix((moments["energy"] - (np.abs(mean) ** 2).sum()) / mean.size)
    else:
        spread = as_matrix(0.01 + abs(generic.wave(instance.seed, f"{node.name}/spread", args)) / 9)
    if shape(spread) != (rows, rows) or np.ndim(spread) > 3:
        raise Unevaluable("the moments of a variable do not fit it")
    return mean + root(_checked(spread)) @ _white(instance, node, key, (rows, columns))


def _white(instance: Instance, node: Node, key: str, size: tuple[int, int]) -> Value:
    """Draw noise of unit variance. It is Gaussian only where it must be conditioned on."""
    trials, is_gaussian = instance.trials, instance.model.has("given")

    def part(key: str) -> Value:
        return trials.noise(key, size).normal(*size) if is_gaussian else trials.skewed(key, *size)

    is_complex = instance.is_complex(node.name)
    return (part(key) + 1j * part(f"{key}/i")) / 2**0.5 if is_complex else part(key)


def _checked(spread: Value) -> Value:
    if not np.isfinite(spread).all() or np.linalg.eigvalsh(spread).min() < -1e-12:
        raise NoValue("a variance is negative")
    if not np.allclose(spread, adjoint(spread)):
        raise NoValue("a covariance is not symmetric")
    return spread


def from_law(instance: Instance, law: Node, frame: Frame, key: str, size: tuple[int, int]) -> Value:
    record, parameters = LAWS[law.name], [instance.value(arg, frame) for arg in law.args]
    if instance.setting.cubature and record.name not in GAUSSIAN:
        raise Unevaluable("only Gaussians lie on a grid")
    if instance.inverts_scale(record.name):
        parameters[-1] = 1 / parameters[-1]
    if record.shape != "scalar":
        rows = max(shape(parameter)[0] for parameter in parameters)
        size = (rows, rows if record.shape == "square" else size[1]) if rows > 1 else size
        first, spread, *others = parameters
        spread = Multiple(spread) if is_plain(spread) else spread
        parameters = [solid(first, size[0]), solid(spread, size[0]), *others]
        if record.shape == "array" and np.ndim(parameters[1]) < 4:
            _checked(square(parameters[1]))
        if shape(parameters[1]) != (size[0], size[0]) or shape(first) not in ((1, 1), size):
            raise Unevaluable("the parameters of a law do not fit its variable")
    if any(np.ndim(parameter) > 3 for parameter in parameters):
        raise Unevaluable("a law is not integrated over")
    if record.shape == "scalar" and not all(is_scalar(p) and np.isrealobj(p) for p in parameters):
        raise Unevaluable("the parameters of a law are no real numbers")
    try:
        return record.draw(instance.trials.noise(key, size), *map(as_array, parameters))
    except (Unknown, ValueError) as error:  # NumPy refuses a parameter
        raise NoValue(str(error)) from None


def probability(instance: Instance, node: Node, frame: Frame) -> Value:
    event, *conditions = arguments(node)
    hits = 1.0 * instance.value(event, frame)
    if conditions or instance.setting.cubature or not varies(hits) or not is_scalar(hits):
        raise Unevaluable("this probability is not simulated")
    if not 0.03 < hits.mean() < 0.97:
        raise NoValue("an event is too rare or too sure to simulate")
    instance.standard.add(node.name)
    if instance.setting.simulated:
        instance.trials.note(hits)
    return hits.mean(-3, keepdims=True)


def _moment(instance: Instance, node: Node, frame: Frame) -> Value:
    conditions = node.args[-1].args[1:] if node.args[-1].op == "given" else ()
    found = [solid(instance.value(arg, frame), instance.size) for arg in node.args]
    if not any(map(varies, found)) and not is_zero(found[0]) and names(*node.args):
        if not instance.model.reach(names(*node.args)) & instance.model.random:
            size = shape(found[0]) if node.op == "expectation" else (shape(found[0])[0],) * 2
            return instance.unknown(node, frame, size)
        instance.opaque.add("constant moment")
    mean = _averager(instance, node, frame, conditions)
    if instance.setting.simulated:
        instance.trials.note(
            found[0] if node.op == "expectation" else abs(found[0] - mean(found[0])) ** 2
        )
    if node.op == "expectation":
        return mean(found[0])
    first, second = (as_array(value - mean(value)) for value in (found[0], found[-1]))
    return mean(first * conjugate(transpose(second)), is_spread=True)


def _averager(
    instance: Instance, node: Node, frame: Frame, conditions: tuple[Node, ...]
) -> Callable[..., Value]:
    """Condition by regression where all is Gaussian; else weigh the trials in a way of its own."""
    if instance.setting.cubature and (conditions or "moment" in instance.opaque):
        raise Unevaluable("only a plain mean of Gaussians is taken on a grid")
    given = [instance.value(c, frame) for c in conditions if c.op in ("symbol", "apply")]
    if given and len(given) == len(conditions) and all(map(varies, given)):
        return lambda value, is_spread=False: _regressed(value, given, is_spread=is_spread)
    lawful = any(map(instance.model.law_of, instance.model.random))
    averaged = instance.model.random & instance.model.reach(names(*node.args))
    named = [name for name in averaged if stem(light(name)) in str(node.value or "")]
    if lawful and 0 < len(named) < len(averaged):
        raise Unevaluable("a mean over only some of its variables is not taken")
    if not lawful:
        instance.opaque.add("moment")
    weights = instance.trials.weights
    if conditions or (node.value and not lawful):
        instance.opaque.add("moment")
        places = [i for c in conditions for p in walk(c) for i in indices(p)]
        label = f"{node.value} {sorted(names(*conditions) - names(*places))}"
        label += str(
            [c for c in conditions if c.op not in ("symbol", "apply", "transpose", "array")]
        )
        label += str(sorted(str(instance.value(place, frame)) for place in places))
        weights = generic.uniform(instance.seed, label, *weights.shape) ** 4

    def mean(value: Value, is_spread: bool = False) -> Value:
        return (value * weights).sum(-3, keepdims=True) / weights.sum() if varies(value) else value

    return mean


def _regressed(value: Value, given: list[Value], *, is_spread: bool) -> Value:
    if not varies(value):
        return value
    if is_spread:  # of jointly Gaussian variables, it is the same whatever is given
        return value.mean(-3, keepdims=True)
    for each in (value, *given):
        pairs = each[: len(each) // 2] + each[len(each) // 2 :]
        if each.ndim > 3 or gap(pairs + 1, pairs[:1] + 1) > 1e-9:
            raise Unevaluable("only jointly Gaussian variables are conditioned")
    columns = [np.ones((len(value), 1)), *(each.reshape(len(each), -1) for each in given)]
    design = np.hstack(columns)
    spend(design.size // 10)
    weights = np.linalg.pinv(design.conj().T @ design, rcond=1e-12) @ design.conj().T
    fit = design @ (weights @ value.reshape(len(value), -1))
    return fit.reshape(value.shape)


RULES: dict[str, Callable[[Instance, Node, Frame], Value]] = dict.fromkeys(
    ("expectation", "variance", "covariance"), _moment
)
