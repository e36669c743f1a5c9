"""Estimate moments by simulation, as balls whose radius is a confidence bound."""

from collections.abc import Callable
from functools import reduce
from math import prod
from statistics import NormalDist
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb
from numpy.typing import NDArray
from scipy import special

from mdlsym.budget import spend
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import MOMENTS, Node, walk
from mdlsym.numeric.densities import random_variables
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.values import TARGET, Bindings, Unknown, Value, ball, integer

FALSE_ALARM = 1e-9
"""The chance that one real number's bound fails, by the normal approximation."""
LEAST_TRIALS, MOST_NUMBERS = 30_000, 3_000_000
HEAVY_TAILS = "the simulated values have tails too heavy to average, so a moment may not exist"

RARE_EVENTS = "a few trials carry the simulated mean"

Batch = NDArray[Any]
"""Values by trial, row and column. A scalar is 1 x 1, and a constant has one trial."""

_JITTER, _STRETCH = 1e-12, 4.0
_ERRORS = NormalDist().inv_cdf(1 - FALSE_ALARM / 2)


class Estimator:
    """The moments at one point. Each working precision has its own seed."""

    def __init__(self, scope: Scope, seed: int, effort: float) -> None:
        self.scope, self.seed, self.effort = scope, seed, effort

    def __call__(self, node: Node, values: Bindings) -> Value:
        shapes = {part.shape for part in walk(node)} - {()}
        sizes = (prod(integer(compile_tree(n, self.scope)(values)) for n in s) for s in shapes)
        count = max(LEAST_TRIALS, int(self.effort * MOST_NUMBERS / max([8, *sizes])))
        trials = _Trials(self.scope, values, (self.seed, values[TARGET]), count)
        with np.errstate(all="ignore"):
            try:
                draws = trials.integrand(node)
                plain, shaken = (trials.few(jitter).integrand(node) for jitter in (0, _JITTER))
                unseen = trials.unseen(node, np.abs(draws).max())
            except np.linalg.LinAlgError:
                raise Unknown(HEAVY_TAILS) from None
            bias = np.abs(shaken - plain).mean(axis=0) + 4 * unseen
            is_tame = not _may_have_poles(node, self.scope) and not unseen.any()
            mean = _confidence_ball(draws, bias, RARE_EVENTS if is_tame else HEAVY_TAILS)
        return mean if node.shape else mean[0, 0]


def _may_have_poles(moment: Node, scope: Scope) -> bool:
    """Tell whether anything random is divided by, or has a law with heavy tails."""
    parts = [part for part in walk(moment) if random_variables(part, scope)]
    powers = (part.args[1] for part in parts if part.op == "pow" and part.args[0] != build.E)
    return (
        any(v.law and v.law.name == "t" for v in random_variables(moment, scope))
        or any(part.op in ("log", "tan", "gamma", "digamma", "pinv") for part in parts)
        or any(part.op == "div" and part.args[1] in parts for part in parts)
        or any(exponent.op != "number" or exponent.fraction < 0 for exponent in powers)
    )


def _confidence_ball(draws: Batch, bias: Batch, otherwise: str) -> acb_mat:
    """``bias`` bounds what the draws cannot show: unseen tails, and rounding where terms cancel."""
    mean = draws.mean(axis=0)
    squares = np.abs(draws - mean) ** 2
    spread = squares.sum(axis=0)
    rounding = 1e-9 * np.abs(draws).max() + bias
    # If a few trials carry the variance, the normal approximation does not hold.
    lopsided = (squares.max(axis=0) > 0.2 * spread) & (np.sqrt(spread) > rounding * len(draws))
    if not np.isfinite(spread + rounding).all() or lopsided.any():
        raise Unknown(otherwise if np.isfinite(spread).all() else HEAVY_TAILS)
    error = _ERRORS * np.sqrt(spread) / len(draws) + 4 * np.sqrt(squares.max(axis=0)) / len(draws)
    if len(draws) > 1 and not spread.any():  # an event too rare to be seen
        error += 25 / len(draws)
    error += rounding
    imaginary = np.iscomplexobj(draws)
    cells = [
        acb(arb(z.real, r), arb(z.imag, r * imaginary))
        for z, r in zip(mean.flat, error.flat, strict=True)
    ]
    return acb_mat(*mean.shape, cells)


def _adjoint(a: Batch) -> Batch:
    return a.conj().mT


def _root(covariance: Batch) -> Batch:
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(0))[:, None, :])


def _scalar(function: Callable[..., Any]) -> Callable[..., Batch]:
    return lambda a: np.asarray(function(a))[:, None, None]


def _kronecker(a: Batch, b: Batch) -> Batch:
    cells = a[:, :, None, :, None] * b[:, None, :, None, :]
    return cells.reshape(len(cells), a.shape[1] * b.shape[1], -1)


_ON_SCALARS: dict[str, Callable[..., Batch]] = {
    **{
        name: getattr(np, name)
        for name in ["exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "abs", "sign", "floor"]
    },
    **{name: getattr(special, name) for name in ("erf", "erfc", "gamma", "digamma")},
    "log": np.emath.log,
    "sqrt": np.emath.sqrt,
    "pow": np.emath.power,
    "atan": np.arctan,
    "arg": np.angle,
    "Q": lambda x: special.ndtr(-x),
    "min": lambda a, b: np.minimum(a.real, b.real),
    "max": lambda a, b: np.maximum(a.real, b.real),
    "lt": lambda a, b: a.real < b.real,
    "le": lambda a, b: a.real <= b.real,
    "gt": lambda a, b: a.real > b.real,
    "ge": lambda a, b: a.real >= b.real,
    "and": lambda *truths: reduce(np.logical_and, truths),
    "or": lambda *truths: reduce(np.logical_or, truths),
}
_ON_MATRICES: dict[str, Callable[..., Batch]] = {
    "add": lambda *terms: reduce(np.add, terms),
    "div": np.divide,
    "hadamard": np.multiply,
    "conj": np.conj,
    "re": np.real,
    "im": np.imag,
    "transpose": lambda a: a.mT,
    "adjoint": _adjoint,
    "pinv": np.linalg.pinv,
    "trace": _scalar(np.linalg.trace),
    "det": _scalar(np.linalg.det),
    "rank": _scalar(np.linalg.matrix_rank),
    "vec": lambda a: a.mT.reshape(len(a), -1, 1),
    "kron": _kronecker,
}


class _Trials:
    """Evaluates a tree on many draws of its random variables at once."""

    def __init__(self, scope: Scope, values: Bindings, seed: tuple[int, int], count: int) -> None:
        self.scope, self.values, self.seed, self.count = scope, values, seed, count
        self.draws: dict[str, Batch] = {}
        self.jitter, self.noise = 0.0, np.random.default_rng(seed)
        self.stretch, self.log_weights = 1.0, np.zeros((count, 1, 1))

    def unseen(self, moment: Node, largest: float) -> Batch:
        """Weigh the values beyond the largest seen, by importance sampling from wider laws."""
        wider = _Trials(self.scope, self.values, self.seed, 5000)
        wider.stretch = _STRETCH
        sizes = np.abs(wider.integrand(moment))
        shares = np.where(sizes > largest, sizes * np.exp(wider.log_weights), 0)
        return np.asarray(np.nan_to_num(shares, posinf=0).mean(axis=0))

    def few(self, jitter: float) -> "_Trials":
        """Repeat the first trials, with this relative error in each operation."""
        repeated = _Trials(self.scope, self.values, self.seed, 200)
        repeated.draws = {name: draws[:200] for name, draws in self.draws.items()}
        repeated.jitter = jitter
        return repeated

    def integrand(self, moment: Node) -> Batch:
        draws, *others = (1.0 * self.of(arg) for arg in moment.args)
        if moment.op not in ("variance", "covariance"):
            return draws
        first, second = (a - a.mean(axis=0) for a in (draws, *(others or [draws])))
        return np.asarray(first @ _adjoint(second))

    def _constant(self, node: Node) -> Batch:
        value = ball(compile_tree(node, self.scope)(self.values))
        rows = value.tolist() if isinstance(value, acb_mat) else [[value]]
        return np.real_if_close(np.array([[list(map(complex, row)) for row in rows]]), tol=1e-300)

    def _whole(self, node: Node) -> int:
        return integer(compile_tree(node, self.scope)(self.values))

    def of(self, node: Node) -> Batch:
        value = self._value(node)
        spend(5 + value.size / 25)
        if not self.jitter or value.dtype.kind not in "fc" or node.op == "number":
            return value
        return value * (1 + self.jitter * self.noise.standard_normal(value.shape))

    def _value(self, node: Node) -> Batch:
        if node.op in MOMENTS:
            raise Unknown("a moment inside a moment is not simulated")
        if not random_variables(node, self.scope):
            return self._constant(node)
        match node.op:
            case "symbol":
                if node.name not in self.draws:
                    self.draws[node.name] = self._draw(self.scope.variables[node.name])
                return self.draws[node.name]
            case "sum" | "product" if not node.shape or node.op == "sum":
                terms = []
                for k in range(self._whole(node.args[2]), self._whole(node.args[3]) + 1):
                    terms.append(
                        self.of(build.substitute(node.args[0], {node.args[1]: build.number(k)}))
                    )
                start = np.full((1, 1, 1), float(node.op == "product"))
                return np.asarray(reduce(np.add if node.op == "sum" else np.multiply, terms, start))
            case "pow" if node.shape:
                return np.linalg.matrix_power(self.of(node.args[0]), self._whole(node.args[1]))
            case "entry" | "column":
                a = self.of(node.args[0])
                *row, column = (self._whole(index) - 1 for index in node.args[1:])
                if not (0 <= column < a.shape[2] and all(0 <= i < a.shape[1] for i in row)):
                    raise Unknown("an index is out of range")
                return a[:, row or slice(None)][:, :, [column]]
        return self._apply(node, list(map(self.of, node.args)))

    def _apply(self, node: Node, args: list[Batch]) -> Batch:
        a = args[0]
        match node.op:
            case "mul":
                return reduce(
                    lambda x, y: x * y if (1, 1) in (x.shape[1:], y.shape[1:]) else x @ y, args
                )
            case "cases" if len(args) % 2:
                return np.select([c.astype(bool) for c in args[1::2]], args[:-1:2], args[-1])
            case "norm" if node.value == "fro" or (node.value == "2" and 1 in a.shape[1:]):
                return np.asarray(np.linalg.norm(a, axis=(1, 2), keepdims=True))
            case "eigenvalue" if np.allclose(a, _adjoint(a)):
                return np.linalg.eigvalsh(a)[:, 0 if node.value == "min" else -1, None, None]
            case "diag" if 1 in a.shape[1:]:
                return np.asarray(a * np.eye(max(a.shape[1:])))
            case "diag":
                return np.linalg.diagonal(a)[:, :, None]
            case op if op in _ON_MATRICES:
                return _ON_MATRICES[op](*args)
            case op if op in _ON_SCALARS and not node.args[0].shape:
                return np.asarray(_ON_SCALARS[op](*args))
        raise Unknown(f"{node.op} of a random quantity is not simulated")

    def _draw(self, variable: Variable) -> Batch:
        law = variable.law
        assert law is not None
        rng = np.random.default_rng([*self.seed, *variable.symbol.name.encode()])
        rows, columns = map(self._whole, build.sizes(variable.symbol))
        first, *others = map(self.of, law.args)

        def white(*shape: int) -> Batch:
            if self.count * prod(shape) > 4 * MOST_NUMBERS or min(shape) < 1:
                raise Unknown("the matrices are too large to simulate")
            parts = rng.standard_normal((1 + law.name.startswith("C"), self.count, *shape))
            if self.stretch != 1:
                logs = np.log(self.stretch) - (self.stretch**2 - 1) * parts**2 / 2
                self.log_weights[:, 0, 0] += logs.sum(axis=(0, 2, 3))
                parts *= self.stretch
            return np.asarray(parts[0] if len(parts) == 1 else (parts[0] + 1j * parts[1]) / 2**0.5)

        size = (self.count, 1, 1)
        match law.name, others:
            case "N" | "CN", [covariance]:
                return np.asarray(first + _root(covariance) @ white(rows, columns))
            case "CN", [covariance, pseudo]:
                total, gap = covariance + pseudo, covariance - pseudo
                stacked = np.block([[total.real, -gap.imag], [total.imag, gap.real]]) / 2
                if np.linalg.eigvalsh(stacked).min() < -1e-12 or not np.allclose(pseudo, pseudo.mT):
                    raise Unknown("no law has this pseudo-covariance")
                parts = _root(stacked) @ (white(2 * rows, columns).real * 2**0.5)
                return np.asarray(first + parts[:, :rows] + 1j * parts[:, rows:])
            case "W" | "CW", [scale, *shift]:
                count = self._whole(law.args[0])
                data = _root(scale) @ white(rows, count)
                if shift:
                    if np.linalg.matrix_rank(shift[0]).max() > count:
                        raise Unknown("no law has this noncentrality")
                    data[:, :, :rows] += _root(shift[0])[:, :, ::-1][:, :, :count]
                return np.asarray(data @ _adjoint(data))
            case "Gamma", [scale] if np.median(first) > 0.02:  # else the draws underflow to 0
                draws = rng.gamma(first, 1, size)
                self.log_weights += first * np.log(self.stretch) - (self.stretch - 1) * draws
                return np.asarray(self.stretch * scale * draws)
            case "U", [high]:
                return rng.uniform(first, high, size)
            case "t", []:
                return rng.standard_t(first, size)
            case "GGD", []:
                unit = np.sqrt(special.gamma(1 / first) / special.gamma(3 / first))
                return np.asarray(
                    unit * rng.gamma(1 / first, 1, size) ** (1 / first) * np.sign(white(1, 1))
                )
            case "CGGD", [gamma]:
                power = rng.gamma(1 / first, 1, size) ** (1 / first) / special.poch(
                    1 / first, 1 / first
                )
                z = np.sqrt(power) * np.exp(2j * np.pi * rng.random(size))
                return np.asarray(np.sqrt(1 + gamma) * z.real + 1j * np.sqrt(1 - gamma) * z.imag)
        raise Unknown(f"this {law.name} law is not simulated")
