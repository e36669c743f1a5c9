"""One point of a theory, at which any written tree has a value."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from mdlsym.budget import spend
from mdlsym.formula.tree import Node
from mdlsym.numeric.forward import binders, chance, generic, operations, profiles, standard
from mdlsym.numeric.forward.matching import matched, member_frame
from mdlsym.numeric.forward.setting import COUNTING, SIZE_LETTERS, Setting
from mdlsym.numeric.forward.trials import trials_for
from mdlsym.numeric.forward.values import (
    NoValue,
    Unevaluable,
    Value,
    is_plain,
    settled,
    whole,
)
from mdlsym.theory.model import Model
from mdlsym.theory.names import flattened, free, indices, is_name
from mdlsym.theory.premises import Premise

Key = str | tuple[str, tuple[complex, ...]]
"""A symbol, or a member of a family by its indices."""

_SCALES = {"Gamma": ("gamma", "rate"), "Exp": ("exponential", "mean")}
_DEEPEST_RULES = 24
_STEPS_PER_NODE, _ENTRIES_PER_STEP = 16, 30


@dataclass(eq=False)
class Frame:
    """The values of bound variables, and what has been computed under them.

    ``depth`` counts the axes of quadrature nodes that these values have.
    """

    values: Mapping[Key, Value] = field(default_factory=dict)
    depth: int = 0
    memo: dict[int, tuple[Node, Value]] = field(default_factory=dict)
    children: dict[Hashable, Frame] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.names = {key if isinstance(key, str) else key[0] for key in self.values}

    def binding(self, values: Mapping[Key, Value], *, deeper: bool = False) -> Frame:
        """Return the same frame for the same values, so that what is computed there is kept."""
        tag = tuple((k, v if is_plain(v) else _fingerprint(v)) for k, v in values.items())
        if tag not in self.children:
            self.children[tag] = Frame({**self.values, **values}, self.depth + deeper)
        return self.children[tag]


@lru_cache(4096)
def _as_float(top: int, bottom: int) -> Value:
    return np.float64(top / bottom if abs(top) < bottom * 10**300 else np.inf)


def _fingerprint(value: Value) -> Hashable:
    small = isinstance(value, np.ndarray) and value.size < 2000
    return (value.shape, value.tobytes()) if small else id(value)


class Instance:
    """``used`` collects the premises that gave a value, ``opaque`` what had to stay generic, and
    ``standard`` the letters that were given their usual meaning. ``printed`` is what was opaque
    before any edit was tried."""

    def __init__(self, model: Model, setting: Setting, seed: int) -> None:
        self.model, self.setting, self.seed = model, setting, seed
        self.root = Frame()
        self.is_solved = False
        self.amendments: dict[Premise, Node] = {}
        self.drawn: dict[Hashable, Value] = {}
        self.generic_names: set[str] = set()
        self.trial_scales: dict[str, Value] = {}
        self.trials = trials_for(setting, seed)
        self.used: set[Premise] = set()
        self.opaque: set[str] = set()
        self.printed: frozenset[str] = frozenset()
        self.standard: set[str] = set()
        self.unfolding: list[tuple[Premise | Node, Frame]] = []
        self.is_scalar = setting.arrays in ("scalar", "unit")
        self.wholes = self._whole_numbers()
        first = (*model.dimensions, *model.counts, "")[0]
        self.size = (
            1 if self.is_scalar else self.wholes.get(first, (3, 2, 4)[seed % 3] * setting.stretch)
        )
        if setting.values == "whole":
            plain = (n for n in model.names if not (model.kind(n) or n in self.wholes))
            self.wholes |= {n: 1 + (k + seed) % 3 for k, n in enumerate(plain) if n in COUNTING}
        if setting.arrays in ("square", "unit"):
            letters = (name for name in model.names if name in SIZE_LETTERS)
            sizes = {*model.counts, *(n for n in letters if not model.kind(n))} - {*model.indices}
            self.wholes |= dict.fromkeys(sizes, self.size)
            self.wholes |= {name: min(self.wholes[name], self.size) for name in model.indices}
        elif self.is_scalar:
            self.wholes |= dict.fromkeys(model.dimensions, 1)

    def _whole_numbers(self) -> dict[str, int]:
        """Give counts different small values, and indices too unless a case turns on them."""
        order = np.argsort(generic.uniform(self.seed, "counts", 4)) if self.seed else range(4)
        pool = [(4, 2, 3, 5)[k] * self.setting.stretch for k in order]
        least = {name: int(max(self.model.ends(name)[0], 1)) - 1 for name in self.model.counts}
        wholes = {name: pool[k % 4] + least[name] for k, name in enumerate(self.model.counts)}
        apart = not (self.seed % 2 and (self.model.has("cases") or "delta_@,@" in self.model.names))
        return wholes | {
            name: (2, 1, 3)[(k * apart + self.seed) % (2 + (len(self.model.indices) > 2))]
            for k, name in enumerate(self.model.indices)
            if name not in wholes
        }

    def amended(self, premise: Premise, right: Node) -> Instance:
        """Return the same point, with another right side for one premise."""
        other = copy(self)
        other.root, other.amendments = Frame(), {premise: right}
        return other

    @cached_property
    def rerun(self) -> Instance:
        """The same point, with other trials."""
        other = Instance(self.model, self.setting, self.seed)
        other.trials = trials_for(self.setting, self.seed, again=True)
        return other

    def __call__(self, node: Node, frame: Frame | None = None) -> Value:
        with np.errstate(all="ignore"):
            try:
                return self.value(node, frame or self.root)
            except (np.linalg.LinAlgError, ZeroDivisionError, OverflowError) as error:
                raise NoValue(str(error)) from None

    def value(self, node: Node, frame: Frame) -> Value:
        if known := frame.memo.get(id(node)):
            return known[1]
        if node.op == "number":
            return _as_float(*node.fraction.as_integer_ratio())
        if is_name(node):
            value = self._named(node, frame)
        elif (value := self._by_premise(f"<{node.op}>", node, frame)) is None:
            value = self._operation(node, frame)
        frame.memo[id(node)] = node, (value := settled(value))
        spend(_STEPS_PER_NODE + getattr(value, "size", 0) // _ENTRIES_PER_STEP)
        return value

    def _operation(self, node: Node, frame: Frame) -> Value:
        for rules in (binders.RULES, chance.RULES, {"profile": profiles.profile}):
            if node.op in rules:
                return rules[node.op](self, node, frame)
        if node.op == "atom" or not operations.knows(node):
            return self.unknown(node, frame)
        return operations.apply(self, node, [self.value(arg, frame) for arg in node.args])

    def unknown(self, node: Node, frame: Frame, size: tuple[int, int] = (1, 1)) -> Value:
        """Give what cannot be evaluated a value that depends on each name in it."""
        self.opaque.add(node.op)
        symbols = dict.fromkeys(part for part in free(node) if part.op == "symbol")
        args = [self.value(symbol, frame) for symbol in symbols if symbol.name in frame.values]
        return generic.ranged(generic.wave(self.seed, repr(node), args, size), self.setting.values)

    def key(self, name: Node, frame: Frame) -> Key:
        if name.op == "symbol":
            return name.name
        args = [self.value(arg, frame) for arg in flattened(name.args)]
        return name.name, tuple(complex(arg) if is_plain(arg) else 0j for arg in args)

    def _named(self, node: Node, frame: Frame) -> Value:
        name = node.name
        if name in frame.names and (key := self.key(node, frame)) in frame.values:
            return frame.values[key]
        if (value := self._by_premise(name, node, frame)) is not None:
            return value
        if members := self.model.traits_of(name).members:
            place = generic.wave(self.seed, name, [self.value(arg, frame) for arg in node.args])
            return self.value(members[int(abs(np.sum(place)) * 1e6) % len(members)], frame)
        if node.op == "symbol" and name in self.wholes:
            return np.float64(self.wholes[name])
        if name in self.model.tallies:
            place = generic.wave(self.seed, name, [self.value(arg, frame) for arg in node.args])
            return np.rint(3 + 1.4 * place)
        if array := self.model.holder(node) if not self.is_scalar else None:
            places = [self.value(index, frame) for index in node.args]
            return operations.entry(self.value(array, frame), places)
        if node.op == "apply" and (value := standard.value(self, node, frame)) is not None:
            return value
        args = [self.value(arg, frame) for arg in flattened(node.args)]
        if len(args) > len(indices(node)):
            self.opaque.add(name)
        args += [self.value(variable, frame) for variable in self.model.moving.get(name, ())]
        if name in self.model.random and all(map(is_plain, args)):
            return chance.draw(self, node, frame, args)
        return self.generic(name, args) * self._scale(node, frame)

    def _scale(self, node: Node, frame: Frame) -> Value:
        """Return the factor that gives a name the norm, trace or total that it is said to have."""
        if node.name in self.trial_scales:
            return self.trial_scales[node.name]
        for premise in self.model.told.get(node.name, ()):
            if not premise.moment and (inner := member_frame(self, premise, node, frame)):
                if (tag := (premise, inner)) not in self.drawn:
                    with self.unfolded(premise, inner):
                        self.drawn[tag] = self._solved_scale(premise, node.name, inner)
                self.used.add(premise)
                return self.drawn[tag]
        return 1

    def _solved_scale(self, premise: Premise, name: str, frame: Frame) -> Value:
        def at(scale: Value) -> Value:
            self.trial_scales[name] = scale
            try:
                return settled(self._operation(premise.left, Frame(frame.values, frame.depth)))
            finally:
                del self.trial_scales[name]

        wanted, once, twice = self.value(premise.right, frame), at(1.0), at(2.0)
        if not all(map(is_plain, (wanted, once, twice))):
            return 1
        scale = np.real(wanted / once) ** (1 / np.log2(np.real(twice / once)))
        return scale if np.isfinite(scale) and np.isclose(at(scale), wanted, 1e-12, 0) else 1

    def shape_of(self, name: str) -> tuple[int, int]:
        kind, sizes = self.model.kind(name), self.model.traits_of(name).sizes
        if self.is_scalar or not kind:
            return 1, 1
        if not sizes:
            chosen = dict(self.setting.sizes).get(name, "")
            size = int(chosen) if chosen.isdigit() else self.wholes.get(chosen, self.size)
            return size, size if kind == 2 else 1
        rows, columns = (*(whole(self.value(size, self.root)) for size in sizes), 1)[:2]
        if not 0 < min(rows, columns) <= max(rows, columns) <= 40:
            raise NoValue("a size is out of range")
        return rows, columns

    def inverts_scale(self, family: str) -> bool:
        """Tell whether a law's last parameter is the reciprocal of the catalogue's."""
        key, inverted = _SCALES.get(family, ("", ""))
        fixed = self.model.conventions.get(key)
        return bool(key) and (self.setting.inverted_scale if fixed is None else fixed == inverted)

    def is_complex(self, name: str) -> bool:
        field = self.model.traits_of(name).field
        return field == "complex" if field else name in self.model.complex and not self.setting.real

    def generic(self, name: str, args: list[Value]) -> Value:
        if not all(map(is_plain, args)):
            return self._generic(name, args)
        if (key := (name, *args)) not in self.drawn:
            self.drawn[key] = self._generic(name, args)
        return self.drawn[key]

    def _generic(self, name: str, args: list[Value]) -> Value:
        spend(_STEPS_PER_NODE)
        self.generic_names.add(name)
        size, values = self.shape_of(name), self.setting.values
        words = self.model.traits_of(name).words
        is_matrix = min(size) > 1
        is_free = "skew" not in words and (
            self.setting.transposed_too or name not in self.model.flipped
        )
        if name in self.model.covariances and not words - {"matrix", "symmetric", "hermitian"}:
            words |= {"positive definite"}
        if self.setting.symmetric and size[0] == size[1] and is_free:
            words |= {"hermitian"}
        if self.setting.unitary and name in self.model.flipped and not words:
            words |= {"unitary"}
        unit = generic.wave(self.seed, name, args, size)
        value = unit if is_matrix else generic.ranged(unit, values, self.model.ends(name))
        if self.is_complex(name) and not (self.is_scalar and self.model.kind(name) == 2):
            value = value + 0.6j * generic.wave(self.seed, name + "/i", args, size)
        if is_matrix:
            is_scaled = values == "wide" and not words & {"unitary", "orthogonal", "idempotent"}
            scale = generic.ranged(generic.wave(self.seed, name, args), values) if is_scaled else 1
            return scale * generic.with_properties(value, words, values)
        return value / np.sqrt((np.abs(value) ** 2).sum()) if "unit" in words else value

    def _by_premise(self, key: str, node: Node, frame: Frame) -> Value | None:
        for premise in self.model.rules.get(key, ()):
            with self.unfolded(node, frame):  # the premise's own arguments may lead back to it
                bound = matched(self, premise, node, frame)
            if bound is not None:
                inner = frame.binding(bound) if bound else frame
                with self.unfolded(premise, inner):
                    return self.value(self.amendments.get(premise, premise.right), inner)
        return None

    @contextmanager
    def unfolded(self, premise: Premise | Node, frame: Frame) -> Iterator[None]:
        """Note that a premise, a name or a law is being worked on."""
        if (premise, frame) in self.unfolding or len(self.unfolding) > _DEEPEST_RULES:
            raise Unevaluable("the premises go round in a circle")
        self.unfolding.append((premise, frame))
        if isinstance(premise, Premise):
            self.used.add(premise)
        try:
            yield
        finally:
            self.unfolding.pop()

    def moved(self, variable: Node, frame: Frame, value: Value) -> Frame:
        """Return a frame in which a name, an entry or a power of a name has this value."""
        if variable.op == "pow" and variable.args[1].op == "number":
            root = np.power(value, 1 / float(variable.args[1].fraction))
            return self.moved(variable.args[0], frame, root)
        array = variable.args[0] if variable.op == "entry" else None
        if array := array or (None if self.is_scalar else self.model.holder(variable)):
            places = [self.value(i, frame) for i in variable.args[variable.op == "entry" :]]
            return self.moved(
                array, frame, operations.with_entry(self.value(array, frame), places, value)
            )
        if not is_name(variable):
            raise Unevaluable("only a name can be varied")
        key = self.key(variable, frame)
        return frame.binding({key: value}, deeper=np.ndim(value) > 3 + frame.depth)
