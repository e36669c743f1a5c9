"""Set a printed formula against a derivation or a simulation. Nothing here knows a paper."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import NormalDist
from typing import Any

import numpy as np
import sympy as sp

from mdlsym.checks import decide
from mdlsym.claims import STATUSES, Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy, to_sympy
from mdlsym.formula.tree import Node, walk
from mdlsym.latex import read_formula

FALSE_ALARM = 1e-6
"""The rate of one Monte Carlo test. A refutation must fail two, on different seeds."""

_ERRORS = NormalDist().inv_cdf(1 - FALSE_ALARM / 2)

Judge = Callable[[Reading], Verdict]


@dataclass(frozen=True)
class Estimate:
    """A simulated value and its standard error."""

    value: float
    error: float = 0.0

    @classmethod
    def mean(cls, samples: Any) -> "Estimate":
        return cls(float(np.mean(samples)), float(np.std(samples) / np.sqrt(len(samples))))

    @classmethod
    def variance(cls, samples: Any) -> "Estimate":
        return cls.mean((samples - np.mean(samples)) ** 2)

    @classmethod
    def deviation(cls, samples: Any) -> "Estimate":
        variance = cls.variance(samples)
        return cls(variance.value**0.5, variance.error / (2 * variance.value**0.5))

    def __str__(self) -> str:
        if not 0 < self.error < np.inf:
            return f"{self.value:.4g}"
        places = max(0, -int(np.floor(np.log10(self.error))))
        return f"{self.value:.{places}f} ± {self.error:.{places}f}"


def definition(what: str) -> Judge:
    """Judge a formula that only introduces something."""
    return lambda _: Verdict("definition", f"Defines {what}.")


def read(latex: str, scope: Scope) -> Node:
    """Read a quantity in the notation of a claim."""
    return read_formula(latex, scope).tree


def in_notation(derived: Any, scope: Scope, **names: str) -> Node:
    """Return a SymPy result as a tree, with the printed LaTeX for the symbols that it names."""
    table = {build.symbol(name): read(latex, scope) for name, latex in names.items()}
    return build.substitute(from_sympy(derived)[0], table)


def rewrite(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Replace each outermost subtree for which the rule returns a tree."""
    return rule(node) or build.rebuild(node, lambda arg: rewrite(arg, rule))


def links(tree: Node) -> tuple[Node, ...]:
    """Return the relations of a chain, or the one relation."""
    return tree.args if tree.op == "and" else (tree,)


def against(reading: Reading, table: Mapping[Node, Node], steps: Iterable[Step] = ()) -> Verdict:
    """Put derived trees in place of the quantities that a formula speaks of, and decide it."""
    verdict = decide(Reading(build.substitute(reading.tree, table), reading.scope))
    return replace(verdict, steps=(*steps, *verdict.steps))


def equals(derived: Node, printed: Node, scope: Scope, steps: Iterable[Step] = ()) -> Verdict:
    """Decide whether a printed expression is the derived one, which is the correction if not."""
    verdict = against(Reading(build.make("eq", derived, printed), scope), {}, steps)
    if verdict.status == "refuted":
        evidence = verdict.evidence.replace("the left side", "the derived form")
        evidence = evidence.replace("the right side", "the printed one")
        return replace(verdict, evidence=evidence, correction=to_latex(derived))
    return replace(verdict, evidence=f"It is the derived form. {verdict.evidence}")


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the first of the weakest verdicts on the parts of a claim. A refutation ends it."""
    seen = []
    for verdict in verdicts:
        if verdict.status == "refuted":
            return verdict
        seen.append(verdict)
    return min(seen, key=lambda verdict: STATUSES.index(verdict.status))


def approximation(verdict: Verdict, measure: Callable[[], tuple[str, str]]) -> Verdict:
    """Support an approximation whose terms were derived, with its measured error and its caveat."""
    if verdict.status not in ("proved", "supported"):
        return verdict
    error, caveat = measure()
    evidence = f"The derivation gives these terms. {error}"
    return replace(verdict, status="supported", evidence=evidence, caveat=caveat)


def compiled(node: Node, scope: Scope) -> Callable[..., Any]:
    """Compile a scalar tree for NumPy. It takes its symbols by name, and ignores other names."""
    expr = to_sympy(node, scope)
    symbols = sorted(expr.free_symbols, key=str)
    function = sp.lambdify(symbols, expr, ["scipy", "numpy"], dummify=True)

    def at(**point: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*(np.asarray(point[str(symbol)], float) for symbol in symbols))

    return at


def last_digit(node: Node) -> float:
    """Return one unit in the last digit of the first decimal that a tree quotes, or 0."""
    texts = [part.text for part in walk(node) if part.text]
    return 10.0 ** int(Decimal(texts[0]).as_tuple().exponent) if texts else 0.0


def quoted(node: Node, value: float, error: float = 0.0) -> Verdict:
    """Judge a quoted number against a computed value, which ``error`` bounds."""
    printed, unit = float(compiled(node, Scope())()), last_digit(node) or 1.0
    comparison = f"The computed value is {value:.4g}; the printed {printed:g} is"
    if abs(printed - value) > unit + error:
        evidence = f"{comparison} off by more than one unit in its last digit."
        return Verdict("refuted", evidence, correction=f"{value:.3g}")
    return Verdict("supported", f"{comparison} within one unit in its last digit.")


def monte_carlo(
    relation: Node,
    scope: Scope,
    simulate: Callable[[int], Mapping[Node, Estimate]],
    point: Mapping[str, float],
    *,
    allowance: float = 0.0,
) -> Verdict:
    """Test a relation at a point, with simulated values for the quantities that it speaks of.

    ``simulate`` takes a seed. ``allowance`` is the error that an approximation may have by its
    own terms. The quantities' errors are added, which is safe however they are correlated.
    """
    names = {quantity: f"quantity{k}" for k, quantity in enumerate(simulate(0))}
    table = {quantity: build.symbol(name) for quantity, name in names.items()}
    sides = [compiled(build.substitute(side, table), scope) for side in relation.args]

    def side(k: int, seed: int) -> Estimate:
        estimates = {names[quantity]: estimate for quantity, estimate in simulate(seed).items()}
        at = {**point, **{name: estimate.value for name, estimate in estimates.items()}}
        moved = (sides[k](**at | {name: e.value + e.error}) for name, e in estimates.items())
        value = sides[k](**at)
        return Estimate(float(value), float(sum(abs(other - value) for other in moved)))

    def outcome(seed: int) -> bool | None:
        left, right = side(0, seed), side(1, seed)
        gap, bound = left.value - right.value, _ERRORS * (left.error + right.error) + allowance
        if relation.op in ("eq", "approx"):
            return abs(gap) <= bound
        return None if abs(gap) <= bound else (gap < 0) == (relation.op in ("lt", "le"))

    setting = ", ".join(f"{name} = {value:g}" for name, value in point.items())
    evidence = f"Simulation at {setting}: {side(0, 0)} on the left, {side(1, 0)} on the right."
    test = f"a false-alarm rate of {FALSE_ALARM:g}"
    test += f", allowing an error of {allowance:.2g}" if allowance else ""
    if outcome(0) or outcome(1):
        return Verdict("supported", f"{evidence} The relation passes a test at {test}.")
    if outcome(0) is None or outcome(1) is None:
        return Verdict("undecided", f"{evidence} More trials are needed to tell the sides apart.")
    witness = {name: sp.Rational(f"{value:.6g}") for name, value in point.items()}
    evidence += f" The relation fails a test at {test}, and again on a fresh seed."
    return Verdict("refuted", evidence, witness=witness)
