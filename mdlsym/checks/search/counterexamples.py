"""Try hard to break a relation, and shrink what breaks it to simple numbers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from typing import Any

import sympy as sp
from flint import acb, acb_mat, ctx, fmpq

from mdlsym.budget import spent
from mdlsym.checks.search.comparison import Outcome
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.numeric.critical_points import simplest_near
from mdlsym.numeric.evaluate import compile_tree
from mdlsym.numeric.sampler.domain import EXACT_BITS, Domain
from mdlsym.numeric.values import Bindings, Value, entries, magnitude, rational

Test = Callable[[Bindings], Outcome]


@dataclass
class Findings:
    """What a search saw. ``witness`` is its best point that breaks the claim."""

    witness: tuple[Bindings, Outcome] | None = None
    held: list[tuple[Bindings, Outcome]] = field(default_factory=list)
    ties: list[Bindings] = field(default_factory=list)
    undefined: int = 0
    obstacles: Counter[str] = field(default_factory=Counter)


def search(
    test: Test,
    domain: Domain,
    points: int,
    steps: float,
    *,
    climb: bool,
    outposts: bool,
    singular: bool = True,
) -> Findings:
    """Test up to ``points`` points, then go downhill from those where an inequality is tightest.

    A gap between two values is a better witness than a singularity, which counts only if
    ``singular``.
    """
    found, deadline, seen = Findings(), spent() + steps, set[str]()

    def visit(point: Bindings) -> Outcome:
        outcome = test(point)
        if outcome.kind == "fails" or (outcome.breaks and singular and not found.witness):
            found.witness = point, outcome
        elif outcome.kind == "holds":
            found.held.append((point, outcome))
        elif outcome.kind == "tie":
            found.ties.append(point)
        elif outcome.kind == "unknown":
            found.obstacles[outcome.text or "the error bounds were too wide"] += 1
        else:
            found.undefined += 1
        return outcome

    drawn = map(domain.draw, islice(cycle((1, 0, 2, 0, 2, 2)), 2 * points))
    for point in chain(islice(drawn, 2), domain.edges() if points > 8 else (), drawn):
        if point is None or (key := _key(point)) in seen:
            continue
        seen.add(key)
        fails = visit(point).kind == "fails"
        hopeless = len(seen) > 12 and not found.held and not found.ties
        if fails or hopeless or len(seen) >= points or spent() > deadline:
            break
    further = chain(domain.corners(points), domain.outposts())
    for point in filter(None, further if outposts and not found.witness else ()):
        started = spent()
        if started > deadline or (_key(point) not in seen and visit(point).breaks):
            break
        if spent() - started > steps / 20:  # the next size would cost ten times that
            break
    tightest = sorted(found.held[:points], key=lambda pair: pair[1].margin)
    # The very tightest points often lie in a tail where the sides merge, so start from others too.
    starts = tightest[:2] + tightest[2 :: max(1, len(tightest) // 8)]
    for point, best in starts if climb else []:
        for _ in range(points // 4):
            if found.witness or spent() > deadline:
                break
            if (moved := domain.nudge(point)) and (outcome := visit(moved)).margin < best.margin:
                point, best = moved, outcome
    if found.witness:
        found.witness = _shrink(test, domain, *found.witness, points, deadline)
    return found


def _key(point: Bindings) -> str:
    return repr(
        [(name, value.str(20) if hasattr(value, "mid") else value) for name, value in point.items()]
    )


def complexity(point: Bindings) -> int:
    """Count roughly the bits that it takes to write a point down."""
    parts = (part for value in point.values() for z in entries(value) for part in (z.real, z.imag))
    numbers = (simplest_near(acb(part), 10**40) for part in parts)
    return sum(1 + x.p.bit_length() + 2 * (x.q.bit_length() - 1) + (x < 0) for x in numbers)


def _shrink(
    test: Test, domain: Domain, point: Bindings, outcome: Outcome, tries: int, deadline: float
) -> tuple[Bindings, Outcome]:
    with ctx.workprec(EXACT_BITS):
        cost, seen = complexity(point), set[str]()

        def candidates() -> Iterator[Bindings]:
            simple = filter(None, (domain.draw(0) for _ in range(min(tries, 40))))
            yield from sorted(simple, key=complexity)
            for name in list(point) * 3:
                for value in _simpler(point[name]):
                    yield domain.cropped(point | {name: value})

        for candidate in candidates():
            if spent() > deadline or len(seen) > 2 * tries:
                break
            if (key := _key(candidate)) in seen or complexity(candidate) >= cost:
                continue
            seen.add(key)
            if domain.holds(candidate) and (result := test(candidate)).kind == outcome.kind:
                point, outcome, cost = candidate, result, complexity(candidate)
    return point, outcome


def _simpler(value: Value) -> Iterator[Value]:
    if isinstance(value, fmpq):
        yield from map(fmpq, (1, 2, -1, 3))
        yield from (fmpq((value * 10**k).round(), 10**k) for k in (0, 1, 2, 3, 4, 6))
        if value > 10**9:
            yield from (fmpq(10) ** (value.p.bit_length() * k // 27) for k in range(1, 8))
        if value > 12:
            yield from (fmpq(value.floor() * k // 8) for k in range(1, 8))
        yield from map(fmpq, range(4, min(int(value.floor()), 20)))
    elif isinstance(value, acb):
        yield from (_rounded(value, scale) for scale in (1, 2, 8))
    elif (size := magnitude(value)) > 0:
        for top in (1, 2, 4, 9, 20, 100):
            scaled = (value * acb(top / size)).tolist()
            yield acb_mat([[_rounded(z, 1) for z in row] for row in scaled])


def _rounded(z: acb, scale: int) -> acb:
    return acb(*(fmpq((rational(acb(x)) * scale).round(), scale) for x in (z.real, z.imag)))


def exact(value: Value) -> Any:
    """Return a coordinate of a point as an exact SymPy number or matrix."""
    if isinstance(value, fmpq):
        return sp.Rational(int(value.p), int(value.q))
    if isinstance(value, acb_mat):
        return sp.ImmutableMatrix([list(map(exact, row)) for row in value.tolist()])
    with ctx.workprec(EXACT_BITS):
        real, imaginary = (simplest_near(acb(x), 10**200) for x in (value.real, value.imag))
    return exact(real) + sp.I * exact(imaginary)


def inexact(value: Any) -> Value:
    """Undo :func:`exact`, at the precision of flint's context."""
    if value.is_Matrix:
        return acb_mat([[acb(inexact(entry)) for entry in row] for row in value.tolist()])
    return compile_tree(from_sympy(value)[0], Scope())({})
