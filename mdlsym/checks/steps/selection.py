"""List the sets of premises under which a step may hold."""

from collections.abc import Iterator
from itertools import combinations

from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.formula.tree import MOMENTS, contains
from mdlsym.theory.names import free_set
from mdlsym.theory.premises import Premise, reach
from mdlsym.theory.reach import primitives

Premises = tuple[Premise, ...]

_MOST_SINGLES, _MOST_PAIRED, _MOST_IMPLICIT = 8, 5, 3
_BEAM, _DEEPEST = 3, 8


def premise_ways(bench: Bench) -> list[Way]:
    """Start with no premise, then the fewest. Each set takes all that is told of its names."""
    equations = [premise for premise in bench.chain.premises if premise.relation == "eq"]
    told = sorted((p for p in equations if p.about), key=lambda p: contains(p.right, *MOMENTS))
    equations = [premise for premise in equations if not premise.about]
    used = free_set(bench.left, bench.right)
    sets = [(), *_by_age(equations, used), *_by_need(bench, equations)]
    sets = list({frozenset(each): each for each in sets[::-1]}.values())[::-1]
    sets.sort(key=len)
    informed = (_acyclic([*each, *told], used) for each in sets)
    return [*map(Way, dict.fromkeys([(), *informed])), *_solved(bench, equations, used)]


def _by_age(equations: list[Premise], used: set[str]) -> Iterator[Premises]:
    """Take the latest or the first for each name, with or without any one that applies at once."""
    direct = [premise for premise in equations if premise.needs <= used]
    first = sorted(equations, key=lambda premise: premise.place)
    latest = _acyclic(first[::-1], used)
    yield from (_acyclic(list(latest[:count]), used) for count in range(1, len(latest) + 1))
    yield from (_acyclic(order, used) for order in (equations, first, _named(equations)))
    for premise in direct[:_MOST_SINGLES]:
        others = [other for other in equations if other.left != premise.left]
        yield from ((premise,), _acyclic([premise, *others], used), _acyclic(others, used))
    pairs = combinations(direct[:_MOST_PAIRED], 2)
    yield from (pair for pair in pairs if pair[0].left != pair[1].left)


def _by_need(bench: Bench, equations: list[Premise]) -> Iterator[Premises]:
    """Put in only what stands on one side alone, until both come down to the same names."""
    used = free_set(bench.left, bench.right)

    def odd(premises: Premises) -> set[str]:
        left, right = bench.primitives(Way(premises))
        return left ^ right

    beam: list[Premises] = [()]
    for _ in range(_DEEPEST):
        longer = {
            frozenset(grown): grown
            for premises in beam
            for premise in equations
            if premise.head in odd(premises)
            if len(grown := _acyclic([*premises, premise], used)) > len(premises)
        }
        beam = sorted(longer.values(), key=lambda premises: len(odd(premises)))[:_BEAM]
        yield from beam


def _solved(bench: Bench, equations: list[Premise], used: set[str]) -> Iterator[Way]:
    """Yield the ways in which a recent equation that gives no name a value is solved for one."""
    solvable: dict[int, Premise] = {}
    for premise in bench.chain.recent:
        if premise.relation == "eq" and not (premise.is_definition or premise.moment):
            solvable.setdefault(premise.place, premise)
    for premise in list(solvable.values())[:_MOST_IMPLICIT]:
        about = free_set(premise.left, premise.right)
        if about & used:
            others = [other for other in _named(equations) if other.place != premise.place]
            unfolded = _acyclic(others, used | about)
            is_closed = primitives(premise.left, unfolded) == primitives(premise.right, unfolded)
            if is_closed and not premise.is_assumed:
                unfolded = ()  # there it is an identity or an error, and no condition
            yield from (Way(premises, implicit=premise) for premises in {(): 0, unfolded: 0})


def _named(equations: list[Premise]) -> list[Premise]:
    return [premise for premise in equations if isinstance(premise.head, str)]


def _acyclic(premises: list[Premise], used: set[str]) -> Premises:
    """Take the premises in this order, leaving out repeats, circles and those not reached."""
    kept: list[Premise] = []
    for premise in premises:
        reached = reach(premise.brings, kept)
        is_circular = premise.needs <= reached and not premise.needs <= premise.brings
        is_circular &= not premise.left.args or premise.about is not None
        is_own = premise.head in premise.brings and not premise.left.args
        if not (is_circular or is_own) and all(other.left != premise.left for other in kept):
            kept.append(premise)
    reached = reach(used, kept)
    return tuple(premise for premise in kept if premise.needs <= reached)
