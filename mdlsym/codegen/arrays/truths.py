"""True values of a formula with arrays, and the errors of a function measured against them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from random import Random

import numpy as np
from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.catalogue.values import (
    Indeterminate,
    Undefined,
    Unknown,
    Value,
    ZeroTimesInfinity,
    entries,
)
from mdlsym.codegen.arrays.inputs import Inputs
from mdlsym.codegen.arrays.structure import Structure
from mdlsym.codegen.ir.translate import Translator
from mdlsym.codegen.measure.accuracy import EPSILON, TARGET, Sample
from mdlsym.codegen.measure.model import Array
from mdlsym.formula.build import make, rewrite
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, contains, free_names, walk
from mdlsym.numeric.evaluate import compile_tree

_VANISHING = arb(2) ** -1100
Change = Callable[[str, Array], Array]


class Truth:
    """One formula's value at one set of arguments."""

    def __init__(self, owner: "Truths", given: Inputs, place: int) -> None:
        self.owner, self.given, self.place = owner, given, place
        self.balls, self.bits = owner.value(place, given)

    @cached_property
    def allowed(self) -> float:
        """100 x condition number x epsilon, as a few random changes of that size show it."""
        random, largest = Random(0).random, 0.0
        for _ in range(4):
            moved = {name: self._moved(name, value, random) for name, value in self.given.items()}
            with suppress(Unknown, Undefined), ctx.workprec(self.bits):
                other = self.owner.value(self.place, moved, self.bits)[0]
                gap = _largest(a - b for a, b in zip(other, self.balls, strict=True))
                largest = max(largest, float(gap / _largest(self.balls).max(arb(2) ** -1022)))
        return max(TARGET, largest) if largest < 1 else inf

    def _moved(self, name: str, value: Array, random: Callable[[], float]) -> Array:
        declared = self.owner.scope.variables[name]
        if declared.field == "integer":
            return value
        turns = [(0.5 + random() / 2) * (-1) ** (random() < 0.5) for _ in range(2 * np.size(value))]
        noise, across = np.reshape(turns, (2, *np.shape(value)))
        noise = noise + 1j * across if declared.field == "complex" else noise
        if declared.properties & {"hermitian", "symmetric"}:
            noise = (noise + (noise.conj() if "hermitian" in declared.properties else noise).T) / 2
        is_whole = self.owner.is_normwise and "diagonal" not in declared.properties
        size = np.max(np.abs(value)) if is_whole else np.abs(value)
        moved: Array = value + 100 * EPSILON * noise * size
        return moved

    def sample(
        self, result: Array | float, parameters: Sequence[str], *, exact: bool = False
    ) -> Sample:
        """Measure a result, relative to the largest entry. Out of range, 0 or infinity is right."""
        true = np.array([complex(ball) for ball in self.balls])
        found = np.ravel(result) if np.size(result) == true.size else np.full(true.size, np.nan)
        size = np.abs(true).max()
        with np.errstate(all="ignore"):
            if not np.isfinite(size):
                error = 0.0 if (np.isfinite(true) | np.isinf(found)).all() else inf
            elif all(ball.contains(0) for ball in self.balls):  # no error is relative to 0
                error = inf if np.isnan(found).any() else 0.0
            else:
                error = float(
                    np.nan_to_num(np.abs(found - true).max() / max(size, 2.3e-308), nan=inf)
                )
        value = (true if np.iscomplexobj(result) else true.real).reshape(np.shape(result) or -1)
        return Sample(
            {name: np.asarray(self.given[name]).tolist() for name in parameters},
            value.tolist() if np.ndim(result) else value[0].item(),
            error,
            self.allowed if error > TARGET or exact else TARGET,
            self.place,
        )


def _largest(balls: Iterable[Value]) -> arb:
    return max(abs(ball).mid() for ball in balls)


def _real_root(tree: Node, scope: Scope) -> Node:
    """Make an odd root of a real number real, as generated code does."""
    if tree.op != "pow" or tree.shape or tree.args[1].text:
        return tree
    base, exponent = tree.args
    if any(part.op not in ("number", "div", "mul") for part in walk(exponent)):
        return tree
    degree = Translator({})(exponent).value
    if not degree or degree.denominator % 2 == 0 or degree.denominator == 1:
        return tree
    if Structure(scope).has_complex(base):
        return tree
    root = make("pow", make("abs", base), exponent)
    return make("mul", make("sign", base), root) if degree.numerator % 2 else root


class Truths:
    """Evaluates formulas in ball arithmetic, at the arguments that lie in their domain."""

    def __init__(self, trees: Sequence[Node], scope: Scope, is_algebra: bool) -> None:
        self.scope, self.is_algebra = scope, is_algebra
        self.is_normwise = is_algebra or not any(contains(tree, "entry") for tree in trees)
        """Whether the entries of an array may change by a share of the largest, or of their own."""
        self.functions = [
            compile_tree(rewrite(t, lambda n: _real_root(n, scope)), scope) for t in trees
        ]
        self.bounds = [b for b in scope.constraints if free_names(b) <= scope.variables.keys()]
        self.tests = {
            part: compile_tree(part, scope)
            for bound in self.bounds
            for part in (bound.args if bound.op == "eq" else (bound,))
        }

    def at(self, given: Inputs) -> list[Truth]:
        """Return the values that are known. Vectors are first scaled to meet an equation."""
        found = []
        with suppress(Unknown, Undefined), ctx.workprec(200), np.errstate(all="ignore"):
            for bound in (bound for bound in self.bounds if bound.op == "eq"):
                self._rescale(bound, given)
            if all(self._holds(bound, given) for bound in self.bounds):
                for place in range(len(self.functions)):
                    with suppress(Unknown, Undefined):
                        found.append(Truth(self, given, place))
        return found

    def _sides(self, bound: Node, given: Inputs) -> list[Array]:
        values = (self.tests[side](self._exact(given)) for side in bound.args)
        return [np.array([complex(acb(entry)) for entry in entries(value)]) for value in values]

    def _holds(self, bound: Node, given: Inputs) -> bool:
        if bound.op != "eq":
            return bool(self.tests[bound](self._exact(given)))
        left, right = self._sides(bound, given)
        return bool(np.abs(left - right).max() <= 1e-14 * np.abs(left).max() < inf)

    def _rescale(self, bound: Node, given: Inputs) -> None:
        left, right = self._sides(bound, given)
        for name in sorted(free_names(bound)):
            for degree in (1, 0.5) if np.ndim(given[name]) and left.size == 1 else ():
                scaled = given[name] * np.sign((right / left).real) * abs(right / left) ** degree
                if np.isfinite(scaled).all() and self._holds(bound, given | {name: scaled}):
                    given[name] = scaled
                    return

    def _exact(self, given: Inputs) -> dict[str, Value]:
        exact: dict[str, Value] = {}
        for name, value in given.items():
            if np.ndim(value):
                exact[name] = acb_mat(np.reshape(value, (len(value), -1)).tolist())
            elif isinstance(value, complex):
                exact[name] = acb(complex(value))
            else:
                exact[name] = fmpq(*float(value).as_integer_ratio())
        return exact

    def value(self, place: int, given: Inputs, least: int = 0) -> tuple[list[acb], int]:
        """Raise the precision until the largest entry is sharp; return the entries and that."""
        exact = self._exact(given)
        for bits in (bits for bits in (200, 800, 5000)[: 3 - self.is_algebra] if bits >= least):
            with ctx.workprec(bits):
                try:
                    balls = [acb(entry) for entry in entries(self.functions[place](exact))]
                except Indeterminate:
                    raise
                except ZeroTimesInfinity:
                    return self._limit(place, exact), bits
                except (Unknown, Undefined):
                    continue
                blur = max(ball.rad() for ball in balls)
                is_sharp = blur <= _largest(balls) * 2.0**-64 or blur < _VANISHING
                if is_sharp and all(ball.is_finite() for ball in balls):
                    return balls, bits
        raise Unknown("the value is not known well enough")

    def _limit(self, place: int, exact: dict[str, Value]) -> list[acb]:
        """Give 0 log 0 its limit, by moving the entries of arrays ever less towards 1/2."""
        with ctx.workprec(5000):
            values = []
            for step in (arb(2) ** -2300, arb(2) ** -2600):
                moved = {
                    name: value * (1 - step)
                    + acb_mat(value.nrows(), value.ncols(), [step / 2] * len(entries(value)))
                    for name, value in exact.items()
                    if isinstance(value, acb_mat)
                }
                values.append([acb(e) for e in entries(self.functions[place](exact | moved))])
            gap = _largest(a - b for a, b in zip(*values, strict=True))
            if not (gap < _VANISHING or gap < _largest(values[1]) * 2.0**-64):
                raise Unknown("there is no limit")
            return values[1]
