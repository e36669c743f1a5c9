"""Set a printed relation against simulated or computed numbers. Nothing here knows a paper."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from mdlsym.claims import Reading, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.tree import MOMENTS, Node, contains, free_names, walk
from mdlsym_verify.judging import exact, links, read, weakest

FALSE_ALARM = 1e-6
"""The rate of one Monte Carlo test. A refutation must fail two, on different seeds."""

ERRORS = NormalDist().inv_cdf(1 - FALSE_ALARM / 2)
_SIGNS = {"lt": [-1], "le": [-1], "gt": [1], "ge": [1], "ne": [-1, 1]}

Floats = NDArray[np.float64]
Compiled = Callable[..., Floats]


@dataclass(frozen=True)
class Estimate:
    """A simulated value and its standard error."""

    value: float
    error: float = 0.0

    @classmethod
    def mean(cls, samples: Floats | NDArray[np.bool]) -> "Estimate":
        return cls(float(np.mean(samples)), float(np.std(samples) / np.sqrt(len(samples))))

    @classmethod
    def variance(cls, samples: Floats) -> "Estimate":
        return cls.mean((samples - np.mean(samples)) ** 2)

    @classmethod
    def deviation(cls, samples: Floats) -> "Estimate":
        variance = cls.variance(samples)
        return cls(variance.value**0.5, variance.error / (2 * variance.value**0.5))

    def __str__(self) -> str:
        if not 0 < self.error < np.inf:
            return f"{self.value:.4g}"
        places = max(0, -int(np.floor(np.log10(self.error))))
        return f"{self.value:.{places}f} ± {self.error:.{places}f}"


Simulation = Callable[[int], Mapping[Any, Estimate]]
"""From a seed to the estimate of each quantity, which is LaTeX or a tree."""


def compiled(node: Node, scope: Scope) -> Compiled:
    """Compile a scalar tree for NumPy. It takes its symbols by name, and ignores other names."""
    expr = to_sympy(node, scope)
    symbols = sorted(expr.free_symbols, key=str)
    function = sp.lambdify(symbols, expr, ["scipy", "numpy"], dummify=True)

    def at(**point: ArrayLike) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(function(*(np.asarray(point[str(x)], float) for x in symbols)))

    return at


def last_digit(node: Node) -> float:
    """Return one unit in the last digit of the first decimal that a tree quotes, or 0."""
    texts = [part.text for part in walk(node) if part.text]
    return 10.0 ** int(Decimal(texts[0]).as_tuple().exponent) if texts else 0.0


def quoted(reading: Reading, values: Mapping[str, Estimate], point: Mapping[str, float]) -> Verdict:
    """Judge quoted numbers against computed ones. Each may be off by one in its last digit."""
    return monte_carlo(reading, lambda _: values, point, last_digit(reading.tree))


def monte_carlo(
    reading: Reading, simulate: Simulation, point: Mapping[str, float], allowance: float = 0.0
) -> Verdict:
    """Test each relation at a point, with estimates for the quantities that it speaks of.

    ``allowance`` is the error that an approximation may have by its own terms. The quantities'
    errors are added, which is safe however they are correlated.
    """
    simulate = cache(simulate)
    names = {quantity: f"quantity{k}" for k, quantity in enumerate(simulate(0))}
    table = {
        read(quantity, reading.scope) if isinstance(quantity, str) else quantity: build.symbol(name)
        for quantity, name in names.items()
    }

    def estimate(side: Compiled, seed: int) -> Estimate:
        estimates = {names[quantity]: found for quantity, found in simulate(seed).items()}
        at = {**point, **{name: found.value for name, found in estimates.items()}}
        moved = (side(**at | {name: e.value + e.error}) for name, e in estimates.items())
        value = side(**at)
        return Estimate(float(value), float(sum(abs(other - value) for other in moved)))

    def test(relation: Node) -> Verdict:
        known = build.substitute(relation, table)
        if contains(known, *MOMENTS, "apply", "law") or free_names(known) - {
            *point,
            *names.values(),
        }:
            return Verdict("undecided", f"No estimate covers all of ${to_latex(relation)}$.")
        sides = [compiled(side, reading.scope) for side in known.args]
        left, right = (estimate(side, 0) for side in sides)
        outcomes = [_holds(relation.op, left, right, allowance)]
        if not outcomes[0]:
            again = [estimate(side, 1) for side in sides]
            outcomes += [_holds(relation.op, again[0], again[1], allowance)]
        setting = ", ".join(f"${name_to_latex(name)} = {x:.4g}$" for name, x in point.items())
        k = relation.args[0].op == "number"
        values = " against ".join(map(str, (right, left) if k else (left, right)))
        found = f"At {setting}, ${to_latex(relation.args[k])}$ is {values}"
        within = f", where {allowance:.2g} is allowed" if allowance else ""
        rate = f" at a false-alarm rate of {FALSE_ALARM:g}" * bool(left.error + right.error)
        if any(outcomes):
            return Verdict("supported", f"{found}{within}. That passes{rate}.")
        if None in outcomes:
            return Verdict("undecided", f"{found}. The sides cannot be told apart.")
        witness = {name: sp.Rational(f"{value:.6g}") for name, value in point.items()}
        evidence = f"{found}{within}. That fails{rate}{', and on a fresh seed' * bool(rate)}."
        return Verdict("refuted", evidence, witness=witness)

    return together([test(exact(link)) for link in links(reading.tree)])


def together(verdicts: list[Verdict]) -> Verdict:
    """Return the weakest verdict, or one with the evidence of all if all are supported."""
    if (verdict := weakest(verdicts)).status != "supported":
        return verdict
    findings = [each.evidence.rpartition(" That ")[0] for each in verdicts[:-1]]
    return Verdict("supported", " ".join([*findings, verdicts[-1].evidence]))


def _holds(op: str, left: Estimate, right: Estimate, allowance: float) -> bool | None:
    gap, bound = left.value - right.value, ERRORS * (left.error + right.error) + allowance
    if op == "eq":
        return abs(gap) <= bound
    return None if abs(gap) <= bound else np.sign(gap) in _SIGNS[op]
