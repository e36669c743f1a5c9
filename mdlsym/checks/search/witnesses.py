"""Shrink a point that breaks a claim to simple numbers, and write it exactly."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

import sympy as sp
from flint import acb, acb_mat, arb, ctx, fmpq

from mdlsym.budget import MILLION, spent
from mdlsym.catalogue.values import Unknown, Value, magnitude, rational
from mdlsym.checks.search.trial import Trial, free_scope, key_of
from mdlsym.claims import SEED
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node
from mdlsym.numeric.context import Point
from mdlsym.numeric.critical_points import simplest_near
from mdlsym.numeric.sampler import POINT_BITS, Reach, Sampler, complexity

Witness = dict[str, sp.Basic]
"""SymPy numbers and matrices by name."""

_DIGITS = 100


def shrink(trial: Trial) -> None:
    """Replace the trial's witness by a simpler one of the same kind."""
    assert trial.found.witness
    (point, outcome), sampler = trial.found.witness, trial.sampler
    deadline = spent() + 2 * MILLION * min(trial.effort, 1)

    def candidates() -> Iterator[Point | None]:
        simple = filter(None, (sampler.draw(0) for _ in range(min(trial.points, 30))))
        yield from sorted(simple, key=complexity)
        for name in list(point) * 3:
            for value in _simpler(point[name]):
                if complexity({name: value}) < complexity({name: point[name]}) or (
                    name in sampler.sizes and value < point[name]
                ):
                    yield sampler.changed(point, {name: value})

    with ctx.workprec(POINT_BITS):
        cost, seen = complexity(point), set[str]()
        for candidate in filter(None, candidates()):
            if spent() > deadline or len(seen) > 2 * trial.points + 20:
                break
            if (key := key_of(candidate)) not in seen and complexity(candidate) < cost:
                seen.add(key)
                result = trial.test(candidate)
                if (result.kind, result.side) == (outcome.kind, outcome.side):
                    point, outcome, cost = candidate, result, complexity(candidate)
    trial.found.witness = point, outcome


def _simpler(value: Value) -> Iterator[Value]:
    if isinstance(value, acb) and value.imag.is_zero():
        yield from _simpler(rational(value))
    elif isinstance(value, fmpq):
        yield from map(fmpq, (1, 2, -1, 3))
        yield from (fmpq((value * 10**k).round(), 10**k) for k in (0, 1, 2, 3, 4, 6))
        if not 1e-9 < abs(arb(value)) < 10**9:
            decades = (value.p.bit_length() - value.q.bit_length()) * 3 // 10
            yield from (fmpq(10) ** (decades * k // 8) for k in range(1, 8))
        if value > 12:
            yield from (fmpq(value.floor() * k // 8) for k in range(1, 8))
        yield from map(fmpq, range(4, min(int(value.floor()), 20)))
    elif isinstance(value, acb):
        yield from (_rounded(value, scale) for scale in (1, 2, 8))
    elif (size := magnitude(value)) > 0 and value.nrows() * value.ncols() <= 400:
        for top in (1, 2, 4, 9, 20, 100):
            scaled = (value * acb(top / size)).tolist()
            yield acb_mat([[_rounded(z, 1) for z in row] for row in scaled])


def _rounded(z: acb, scale: int) -> Value:
    real, imaginary = (fmpq((rational(acb(x)) * scale).round(), scale) for x in (z.real, z.imag))
    return acb(real, imaginary) if imaginary else real


def witness_of(point: Point) -> Witness:
    return {name: exact(value) for name, value in point.items()}


def exact(value: Value) -> sp.Expr | sp.ImmutableMatrix:
    """Return a coordinate as a SymPy value. One with no closed form gets a hundred digits."""
    if isinstance(value, fmpq):
        return sp.Rational(int(value.p), int(value.q))
    if isinstance(value, acb_mat):
        return sp.ImmutableMatrix([list(map(exact, row)) for row in value.tolist()])
    with ctx.workprec(POINT_BITS):
        return _recognised(value.real) + sp.I * _recognised(value.imag)


def _recognised(x: arb) -> sp.Expr:
    """Recognise a fraction, or its square root, product with pi, logarithm or exponential."""
    if x.is_exact():
        return exact(x.fmpq())
    sign = -1 if x < 0 else 1
    forms = [(x, lambda r: r), (x * x, lambda r: sign * sp.sqrt(r)), (x / arb.pi(), sp.pi.__mul__)]
    if 1e-3 < abs(x) < 100:
        forms += [(x.exp(), sp.log), (abs(x).log(), lambda r: sign * sp.exp(r))]
    for image, undo in forms:
        near = simplest_near(acb(image), 10**45)
        if image.overlaps(arb(near)) and image.rad() < 1e-110:
            return undo(exact(near))
    return sp.Float(x.mid().str(_DIGITS, radius=False), _DIGITS)


def completed(point: Point, relation: Node, scope: Scope) -> Point:
    """Give simple values to the symbols that dropped out of a closed form, if they need any."""
    scope = free_scope(relation, scope)
    with suppress(Unknown):
        if not scope.variables.keys() <= point.keys():
            sampler = Sampler(scope, relation, Reach(1, 3, 6), Random(SEED))
            drawn = (sampler.draw(0, lambda name, _: point.get(name)) for _ in range(20))
            for whole in sorted(filter(None, drawn), key=complexity):
                if all(whole.get(name, value) is value for name, value in point.items()):
                    return whole | point
    return point
