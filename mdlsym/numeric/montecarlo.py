"""Estimate moments by simulation, as balls whose radius is a confidence bound."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from math import prod
from statistics import NormalDist

import numpy as np
from flint import acb, acb_mat, arb

from mdlsym.budget import spend
from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS
from mdlsym.catalogue.batches import Batch, Noise, adjoint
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
        any(v.law and LAWS[v.law.name].has_moment for v in random_variables(moment, scope))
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


_ARITHMETIC: dict[str, Callable[..., Batch]] = {
    "add": lambda *terms: reduce(np.add, terms),
    "div": np.divide,
    "pow": np.emath.power,
    "lt": lambda a, b: a.real < b.real,
    "le": lambda a, b: a.real <= b.real,
    "gt": lambda a, b: a.real > b.real,
    "ge": lambda a, b: a.real >= b.real,
    "and": lambda *truths: reduce(np.logical_and, truths),
    "or": lambda *truths: reduce(np.logical_or, truths),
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
        return np.asarray(first @ adjoint(second))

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
        return self._apply(node, list(map(self.of, node.args)))

    def _apply(self, node: Node, args: list[Batch]) -> Batch:
        match node.op:
            case "mul":
                return reduce(
                    lambda x, y: x * y if (1, 1) in (x.shape[1:], y.shape[1:]) else x @ y, args
                )
            case "cases" if len(args) % 2:
                return np.select([c.astype(bool) for c in args[1::2]], args[:-1:2], args[-1])
            case op if op in FUNCTIONS and not node.args[0].shape:
                with suppress(TypeError):  # SciPy takes no complex arguments for some functions
                    return np.asarray(FUNCTIONS[op].batch(*args))
            case op if op in OPERATORS:
                return OPERATORS[op].batch(*args, *([node.value] if node.value else []))
            case op if op in _ARITHMETIC and (op in ("add", "div") or not node.args[0].shape):
                return np.asarray(_ARITHMETIC[op](*args))
        raise Unknown(f"{node.op} of a random quantity is not simulated")

    def _draw(self, variable: Variable) -> Batch:
        law = variable.law
        assert law is not None
        rng = np.random.default_rng([*self.seed, *variable.symbol.name.encode()])
        rows, columns = map(self._whole, build.sizes(variable.symbol))
        noise = Noise(rng, self.count, (rows, columns), self.stretch)
        draws = LAWS[law.name].draw(noise, *map(self.of, law.args))
        self.log_weights += noise.log_weights
        return draws
