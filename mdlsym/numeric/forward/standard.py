"""The usual meanings of undefined letters: special functions, Gaussians, and generic densities."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, LAWS
from mdlsym.formula import build, templates
from mdlsym.formula.tree import Node
from mdlsym.latex.grammar.vocabulary import LAWS as FAMILIES
from mdlsym.numeric.forward import binders, chance, generic
from mdlsym.numeric.forward.values import (
    Mismatch,
    Multiple,
    Value,
    as_array,
    conjugate,
    is_scalar,
    shape,
    solid,
    total,
    transpose,
)
from mdlsym.theory.names import (
    GAUSSIAN_DENSITIES,
    arguments,
    flattened,
    indices,
    is_chance,
    is_density,
    is_gaussian,
    is_name,
    light,
    stem,
)

if TYPE_CHECKING:
    from mdlsym.numeric.forward.instance import Frame, Instance

_LETTERS = {
    (letter, record.arity): record.name
    for record in FUNCTIONS.values()
    for letter in record.letters.split()
}
_CLASSES, _STEPS_PER_VARIABLE = 3, 60


def meaning(node: Node) -> Node | None:
    """Return the function that a letter usually stands for, applied to its arguments."""
    letter, mark, label = node.name.partition("_")
    args = flattened(node.args)
    if label and "@" not in label:
        args = (Node("symbol", value=label), *args)
    if node.name == "delta_@,@":
        return Node("delta", args)
    if node.name in ("Phi", "Phi^(-1)", "Q^(-1)") and len(args) == 1:
        if node.name == "Phi":
            return Node("Q", (Node("mul", (build.MINUS_ONE, *args)),))
        tail = Node("Qinv", args)
        return tail if letter[0] == "Q" else Node("mul", (build.MINUS_ONE, tail))
    op = _LETTERS.get((letter + mark, len(args))) if arguments(node) else None
    return Node(op, args) if op and op != "lambertw" else None


def is_standard(node: Node) -> bool:
    return node.op == "apply" and bool(
        meaning(node)
        or is_gaussian(node)
        or named_law(node)
        or _is_divergence(node)
        or _is_sinc(node)
    )


def named_law(node: Node) -> Node | None:
    """Return the scalar law of which a call such as Beta(x | a, b) is the density."""
    is_call = node.op == "apply" and len(node.args) == 1 and node.args[0].op == "given"
    family = FAMILIES.get(node.name) if is_call and len(node.name) > 2 else None
    if family is None or LAWS[family].shape != "scalar":
        return None
    parameters = node.args[0].args[1:]
    return Node("law", parameters, family) if len(parameters) == LAWS[family].arities[0] else None


def _is_sinc(node: Node) -> bool:
    """It has two common meanings, and so no record in the catalogue."""
    return node.name == "sinc" and len(node.args) == 1


def _is_divergence(node: Node) -> bool:
    """Tell the divergence of one real Gaussian law from another."""
    laws = (
        GAUSSIAN_DENSITIES.get(str(law.value)) == 0.5 and len(law.args) == 2 for law in node.args
    )
    return node.name == "D_KL" and all(laws)


def _divergence(mean: Value, spread: Value, centre: Value, width: Value) -> Value:
    offset = as_array(total([mean, -1 * solid(centre, 1)]))
    rows = shape(offset)[0]
    ours, theirs = (
        as_array(solid(Multiple(s) if is_scalar(s) else s, rows)) for s in (spread, width)
    )
    if not shape(ours) == shape(theirs) == (rows, rows):
        raise Mismatch(shape(ours), shape(offset))
    ratio = np.linalg.solve(theirs, ours)
    volumes = np.trace(ratio, axis1=-2, axis2=-1) - rows - np.log(np.linalg.det(ratio))
    return (volumes[..., None, None] + transpose(offset) @ np.linalg.solve(theirs, offset)) / 2


def value(instance: Instance, node: Node, frame: Frame) -> Value | None:
    if instance.model.kind(node.name):
        return None
    if _is_sinc(node):
        instance.standard.add(node.name)
        point = solid(instance.value(node.args[0], frame), 1)
        return np.sinc(point / np.pi if instance.setting.plain_sinc else point)
    if function := meaning(node):
        if all(is_scalar(instance.value(arg, frame)) for arg in function.args):
            instance.standard.add(node.name)
            return instance.value(function, frame)
    elif is_gaussian(node):
        instance.standard.add(node.name)
        point, mean, spread = (instance.value(arg, frame) for arg in arguments(node))
        return _gaussian(point, mean, spread, GAUSSIAN_DENSITIES[node.name])
    elif _is_divergence(node):
        instance.standard |= {node.name, *(law.name for law in node.args)}
        mean, spread, centre, width = (
            instance.value(p, frame) for law in node.args for p in law.args
        )
        return _divergence(mean, spread, centre, width)
    elif law := named_law(node):
        instance.standard.add(node.name)
        if instance.inverts_scale(law.name):
            law = replace(law, args=(*law.args[:-1], Node("div", (build.ONE, law.args[-1]))))
        formula = templates.density(law, arguments(node)[0])
        return instance.value(formula, frame) if formula else None
    elif is_chance(node) and (instance.setting.simulated or instance.model.compares_events):
        return chance.probability(instance, node, frame)
    elif is_density(node):
        return _density(instance, node, frame)
    return None


def _gaussian(point: Value, mean: Value, spread: Value, degree: float) -> Value:
    offset = as_array(total([point, -1 * solid(mean, 1)]))
    rows = shape(offset)[0]
    spread = as_array(solid(Multiple(spread) if is_scalar(spread) else spread, rows))
    if shape(spread) != (rows, rows):
        raise Mismatch(shape(spread), shape(offset))
    form = conjugate(transpose(offset)) @ np.linalg.solve(spread, offset)
    volume = np.linalg.det(np.pi / degree * spread)[..., None, None]
    return np.exp(-degree * form) / volume**degree


def _density(instance: Instance, node: Node, frame: Frame) -> Value | None:
    """A mixture of products has consistent marginals, whichever variables are asked for."""
    last = node.args[-1]
    conditions = last.args[1:] if last.op == "given" else ()
    events = {arg: _event(arg) for arg in arguments(node)}
    if None in events.values():
        return None
    instance.opaque.add("density")
    family = f"{stem(node.name) if stem(node.name) == 'q' else 'p'} {node.name.partition('_')[2]}"
    family += str([instance.value(index, frame) for index in indices(node)])

    def factors(variable: Node, outcome: Node) -> list[Value]:
        spend(_STEPS_PER_VARIABLE)
        places = [instance.value(index, frame) for index in indices(variable)]
        name = light(variable.name).replace("prime", "").lower()
        points = [instance.value(outcome, frame)]
        points += binders.nodes(instance, outcome if is_name(outcome) else variable, frame)

        def bump(kind: int, point: Value) -> Value:
            return 1.2 + generic.wave(
                instance.seed,
                f"{family} {name} {kind * (not instance.setting.independent)}",
                [*places, 3 * point],
            )

        return [bump(k, points[0]) / sum(bump(k, x) for x in points[1:]) for k in range(_CLASSES)]

    found = {arg: factors(*event) for arg, event in events.items() if event}

    def joint(args: Iterable[Node]) -> Value:
        shares = [1 / _CLASSES] * _CLASSES
        for arg in dict.fromkeys(args):
            shares = [share * factor for share, factor in zip(shares, found[arg], strict=True)]
        return sum(shares)

    return joint(events) / joint(conditions)


def _event(node: Node) -> tuple[Node, Node] | None:
    """Return a variable and its value, from a name or from an equation such as X = x."""
    variable, outcome = node.args if node.op == "eq" else (node, node)
    return (variable, outcome) if is_name(variable) else None
