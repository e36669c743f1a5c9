"""Propose bounds that keep out the arguments at which code has few correct digits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations

import numpy as np

from mdlsym.codegen.measure.accuracy import Sample
from mdlsym.codegen.measure.model import Array
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node

_POWERS = (150, 100, 50, 30, 15, 9, 6, 4, 3, 2, 1, 0)
_MOST_BOUNDS = 9


@dataclass(frozen=True)
class Narrowing:
    """A declaration, as the user would write it and as a constraint."""

    text: str
    constraint: Node

    @property
    def side(self) -> str:
        """What is bounded, and from which side. A later bound on the same side is tighter."""
        return self.text.partition("=")[0]


def narrowing(samples: Sequence[Sample], scope: Scope) -> list[Narrowing] | None:
    """Choose, one by one, the bound that excludes the most serious misses for the least loss."""
    samples = [s for s in samples if s.arguments.keys() == samples[0].arguments.keys()]
    bad = np.array([sample.is_serious for sample in samples])
    good = np.array([not sample.is_miss for sample in samples])
    worth = good / np.array([1 + sample.extremity / 30 for sample in samples])
    options = list(_options(samples, scope))
    chosen: list[Narrowing] = []
    while bad.any() and options and len(chosen) < _MOST_BOUNDS:
        floor = worth.sum() / 100 + 1e-9
        bound, kept = max(options, key=lambda o: bad[~o[1]].sum() / (worth[~o[1]].sum() + floor))
        if not bad[~kept].any() or worth[kept].sum() < worth.sum() / 100:
            return None
        chosen.append(bound)
        bad, worth = bad & kept, worth * kept
    return chosen if chosen and not bad.any() else None


def _options(samples: Sequence[Sample], scope: Scope) -> Iterator[tuple[Narrowing, Array]]:
    """Yield bounds, each with the samples that meet it."""
    scalars: dict[Node, Array] = {}
    for name in samples[0].arguments:
        declared = scope.variables[name]
        is_vector = declared.symbol.shape[1:] == (build.ONE,) and declared.field != "complex"
        if declared.symbol.shape and not is_vector:
            continue
        values = [np.ravel(sample.arguments[name]) for sample in samples]
        values = [abs(value) for value in values] if declared.field == "complex" else values
        low, high = (np.array([extreme(value) for value in values]) for extreme in (min, max))
        for text, number in _numbers():
            yield _bound(declared, "<=", text, number), high <= float(number)
            yield _bound(declared, ">=", text, number), low >= float(number)
        if not declared.symbol.shape and declared.field != "complex":
            scalars[declared.symbol] = low
            for k in _POWERS[:-1] if low.min() < 0 else ():
                bound = make("ge", make("abs", declared.symbol), build.number(Fraction(1, 10**k)))
                yield Narrowing(f"|{name}| >= 10^{{-{k}}}", bound), abs(low) >= 10.0**-k
    for a, b in permutations(scalars, 2) if len(scalars) < 7 else ():
        for k in (6, 3, 1):
            gap, size = make("abs", build.sub(a, b)), make("abs", b)
            bound = make("ge", gap, build.mul(build.number(Fraction(1, 10**k)), size))
            kept = abs(scalars[a] - scalars[b]) >= 10.0**-k * abs(scalars[b])
            yield Narrowing(f"|{a.name} - {b.name}| >= 10^{{-{k}}} |{b.name}|", bound), kept


def _numbers() -> Iterator[tuple[str, Fraction]]:
    for k in dict.fromkeys((*_POWERS, *(-k for k in _POWERS))):
        text = str(10**k) if 0 <= k < 4 else f"10^{{{k}}}"
        yield from ((text, Fraction(10) ** k), (f"-{text}", -(Fraction(10) ** k)))
    for k in (6, 3, 1):
        yield f"1 - 10^{{-{k}}}", 1 - Fraction(1, 10**k)
        yield f"1 + 10^{{-{k}}}", 1 + Fraction(1, 10**k)


def _bound(declared: Variable, sign: str, text: str, value: Fraction) -> Narrowing:
    symbol, number = declared.symbol, build.number(value)
    if symbol.shape:
        sides = [make("diag", symbol), build.mul(number, make("identity", symbol.shape[0]))]
        constraint = make("succeq", *(sides if sign == ">=" else sides[::-1]))
        return Narrowing(f"{symbol.name}_i {sign} {text}", constraint)
    is_complex = declared.field == "complex"
    constraint = make(
        "ge" if sign == ">=" else "le", make("abs", symbol) if is_complex else symbol, number
    )
    return Narrowing(f"{'|' * is_complex}{symbol.name}{'|' * is_complex} {sign} {text}", constraint)
