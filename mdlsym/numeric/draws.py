"""Evaluate a tree on many draws of its random variables at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial, reduce
from itertools import product

import numpy as np
from flint import acb_mat, fmpq

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS
from mdlsym.catalogue.batches import MOST_DRAWS, Batch, Noise, adjoint
from mdlsym.catalogue.values import Unknown, Value, ball, integer
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import MOMENTS, Node, free_names, operands
from mdlsym.numeric.binders.spaces import bounds_of, candidates, is_over_an_index
from mdlsym.numeric.context import Context
from mdlsym.numeric.evaluate import evaluator

_MOST_MEMBERS = 1100
_STEP = fmpq(1, 2**22)
_FACTORISED = ("det", "pinv", "eigenvalue", "singular", "rank")

_ARITHMETIC: dict[str, Callable[..., Batch]] = {
    "add": lambda *terms: reduce(np.add, terms),
    "div": np.divide,
    "pow": np.emath.power,
    "lt": lambda a, b: a.real < b.real,
    "le": lambda a, b: a.real <= b.real,
    "gt": lambda a, b: a.real > b.real,
    "ge": lambda a, b: a.real >= b.real,
    "eq": np.equal,
    "ne": np.not_equal,
    "and": lambda *truths: reduce(np.logical_and, truths),
    "or": lambda *truths: reduce(np.logical_or, truths),
}


class Draws:
    """``count`` draws of a model, each variable drawn when first needed, after its parameters.

    With a ``stretch``, the laws are widened, and ``log_weights`` weighs each trial.
    """

    def __init__(
        self, scope: Scope, context: Context, seed: int, count: int, stretch: float = 1
    ) -> None:
        self.scope, self.context, self.seed, self.count = scope, context, seed, count
        self.stretch, self.log_weights = stretch, np.zeros((count, 1, 1))
        self.drawn: dict[str, Batch] = {}
        self.jitter, self.noise = 0.0, np.random.default_rng(seed)
        self.random = {name for name, variable in scope.variables.items() if variable.law}
        self._compiled, self._names = cache(partial(evaluator, scope=scope)), cache(free_names)

    def first(self, count: int, jitter: float) -> Draws:
        """Repeat the first trials, with this relative error in each operation."""
        repeated = Draws(self.scope, self.context, self.seed, count)
        repeated.drawn = {name: values[:count] for name, values in self.drawn.items()}
        repeated.jitter, repeated._compiled = jitter, self._compiled
        return repeated

    def integrand(self, moment: Node) -> Batch:
        """Return the values whose mean is a moment. Given symbols are held at the point."""
        args = list(moment.args)
        if args[0].op == "given":
            self.random -= {symbol.name for symbol in args[0].args[1:]}
            args[0] = args[0].args[0]
        values, *others = (1.0 * self.of(arg) for arg in args)
        if moment.op not in ("variance", "covariance"):
            return values
        first, second = (a - a.mean(axis=0) for a in (values, *(others or [values])))
        return np.asarray(first @ adjoint(second))

    def shape(self, node: Node) -> tuple[int, int]:
        rows, columns = map(self._whole, build.sizes(node))
        return rows, columns

    def of(self, node: Node) -> Batch:
        value = self._value(node)
        spend(8 + value.size * 0.0125)
        if not self.jitter or value.dtype.kind not in "fc" or node.op == "number":
            return value
        is_whole = (value == np.round(value)).all()
        return value * (1 + self.jitter * self.noise.standard_normal(value.shape) * (not is_whole))

    def _exact(self, node: Node) -> Value:
        return self._compiled(node)(self.context)

    def _whole(self, node: Node) -> int:
        if self._names(node) & self.random:
            raise Unknown("a random size or index is not simulated")
        return integer(self._exact(node))

    @contextmanager
    def _binding(self, symbols: tuple[Node, ...], places: tuple[Value, ...]) -> Iterator[None]:
        outer = self.context
        for symbol, place in zip(symbols, places, strict=True):
            self.context = self.context.given(symbol.name, place + fmpq(0))
        try:
            yield
        finally:
            self.context = outer

    def _value(self, node: Node) -> Batch:
        if node.op in MOMENTS:
            raise Unknown("a moment inside a moment is not simulated")
        if not self._names(node) & self.random:
            value = ball(self._exact(node))
            rows = value.tolist() if isinstance(value, acb_mat) else [[value]]
            spend(len(rows) * len(rows[0]))
            values = np.array([[list(map(complex, row)) for row in rows]])
            return values if values.imag.any() else values.real
        match node.op:
            case "symbol":
                if node.name not in self.drawn:
                    self.drawn[node.name] = self._draw(self.scope.variables[node.name])
                return self.drawn[node.name]
            case "sum" | "product" if not node.shape or node.op == "sum":
                start = np.full((1, 1, 1), float(node.op == "product"))
                combine = np.add if node.op == "sum" else np.multiply
                return np.asarray(reduce(combine, self._terms(node), start))
            case "derivative" if not node.args[1].shape and node.args[1].name not in self.random:
                return self._slope(*node.args)
            case "array":
                return _joined(list(self._terms(node)), 2 if node.args[0].shape else 1)
            case "pow" if node.shape and node.args[1].op != "div":
                spend(self.count * self.shape(node)[0] ** 2 / 8)
                return np.linalg.matrix_power(self.of(node.args[0]), self._whole(node.args[1]))
            case "minimum" | "maximum" if is_over_an_index(node, self.scope):
                if any(self._names(bound) & self.random for bound in bounds_of(node, self.scope)):
                    raise Unknown("a random size or index is not simulated")
                pick = np.minimum if node.op == "minimum" else np.maximum
                places = candidates(node, self._compiled, self.scope)(self.context)
                return reduce(pick, (term.real for term in self._terms_at(node, places)))
            case "minimum" | "maximum" | "argmin" | "argmax":
                raise Unknown("an optimum of something random is not simulated")
        args = list(map(self.of, node.args))
        spend(args[0].size / 6 if node.op in _FACTORISED else 0)
        return self._apply(node, args)

    def _slope(self, body: Node, variable: Node) -> Batch:
        """Take a central difference, with the same draws on both sides."""
        self.of(body)
        centre, ends, jitter = self.context.point[variable.name], [], self.jitter
        self.jitter = 0  # or the difference would magnify it
        for side in (1, -1):
            with self._binding((variable,), (centre + side * _STEP,)):
                ends.append(self.of(body))
        self.jitter = jitter
        return np.asarray((ends[0] - ends[1]) / float(2 * _STEP))

    def _terms(self, binder: Node) -> Iterator[Batch]:
        first, last = map(self._whole, binder.args[2:])
        return self._terms_at(binder, range(first, last + 1))

    def _terms_at(self, binder: Node, places: Iterable[int]) -> Iterator[Batch]:
        body, index = binder.args[:2]
        for place in places:
            with self._binding((index,), (place,)):
                term = self.of(body)
            yield term

    def _apply(self, node: Node, args: list[Batch]) -> Batch:
        match node.op:
            case "mul":
                return reduce(
                    lambda x, y: x * y if (1, 1) in (x.shape[1:], y.shape[1:]) else x @ y, args
                )
            case "block" if isinstance(width := node.value, int):
                return _joined(
                    [_joined(args[k : k + width], 2) for k in range(0, len(args), width)], 1
                )
            case "cases" if len(args) % 2:
                return np.select([c.astype(bool) for c in args[1::2]], args[:-1:2], args[-1])
            case op if op in FUNCTIONS and not node.args[0].shape:
                return np.asarray(FUNCTIONS[op].batch(*args))
            case op if op in OPERATORS:
                return OPERATORS[op].batch(*args, *([node.value] if node.value else []))
            case op if op in _ARITHMETIC and (op in ("add", "div") or not node.args[0].shape):
                return np.asarray(_ARITHMETIC[op](*args))
        raise Unknown(f"{node.op} of a random quantity is not simulated")

    def _draw(self, variable: Variable) -> Batch:
        """Draw a variable. The members of a family are its entries or its columns."""
        law, (rows, columns) = variable.law, self.shape(variable.symbol)
        assert law is not None
        rng = np.random.default_rng([self.seed, *variable.symbol.name.encode()])

        def member(shape: tuple[int, int], *places: int) -> Batch:
            noise = Noise(rng, self.count, shape, self.stretch)
            with self._binding(variable.indices[: len(places)], places):
                values = LAWS[law.name].draw(noise, *map(self.of, law.args))
            self.log_weights += noise.log_weights
            spend(30 + values.size / 10)
            return values

        if rows * columns * self.count > MOST_DRAWS:
            raise Unknown("the matrices are too large to simulate")
        if alike := self._with_entries_alike(variable):
            mean, parameters = alike
            noise = Noise(rng, self.count * rows * columns, (1, 1), self.stretch)
            values = LAWS[law.name].draw(noise, *map(self.of, parameters))
            self.log_weights += noise.log_weights.reshape(self.count, -1, 1).sum(1, keepdims=True)
            spend(30 + values.size / 10)
            return values.reshape(-1, rows, columns) + self.of(mean)
        if not variable.indices and (LAWS[law.name].shape != "scalar" or rows * columns == 1):
            return member((rows, columns))
        if rows * columns > _MOST_MEMBERS:
            raise Unknown("a family is too large to simulate")
        if len(variable.indices) == 1:
            if variable.symbol.shape[1:] == (build.ONE,):
                return _joined([member((1, 1), k + 1) for k in range(rows)], 1)
            return _joined([member((rows, 1), k + 1) for k in range(columns)], 2)
        cells = product(range(1, rows + 1), range(1, columns + 1))
        entries = [member((1, 1), *cell[: len(variable.indices)]) for cell in cells]
        return _joined(entries, 1).reshape(-1, rows, columns)

    def _with_entries_alike(self, variable: Variable) -> tuple[Node, tuple[Node, ...]] | None:
        """Return a shift and the parameters of one scalar law, if all entries have that law."""
        law = variable.law
        assert law is not None
        varying = self.random | {index.name for index in variable.indices}
        if not variable.symbol.shape or self._names(law) & varying:
            return None
        if not any(arg.shape for arg in law.args):
            return (build.ZERO, law.args) if LAWS[law.name].shape != "square" else None
        if LAWS[law.name].shape != "array" or len(law.args) > 2:
            return None
        mean, spread = law.args
        *scale, unit = operands(spread, "mul")
        is_white = unit.op == "identity" and not any(factor.shape for factor in scale)
        return (mean, (build.ZERO, build.mul(*scale))) if is_white else None


def _joined(parts: list[Batch], axis: int) -> Batch:
    if not parts:
        raise Unknown("an array is empty")
    count = max(map(len, parts))
    return np.concatenate([np.broadcast_to(a, (count, *a.shape[1:])) for a in parts], axis)
