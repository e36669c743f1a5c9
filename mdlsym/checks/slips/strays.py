"""Flag what is amiss whatever the symbols stand for: a stray index or variable, a term twice."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import combinations

from mdlsym.checks.slips.edits import is_negative, negated
from mdlsym.checks.slips.suspicion import is_vague
from mdlsym.claims import Verdict
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node, contains, walk
from mdlsym.latex.written.printing import as_written, name_as_written
from mdlsym.latex.written.trees import substituted
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import (
    RUNNING,
    arguments,
    flattened,
    free,
    free_set,
    indices,
    is_name,
    names,
    size,
)

_INDICES = frozenset("ijkl")
_VARIABLES = frozenset([*"xytfs", "omega"])
_OVER = ("sum", "integral", "functional")
_LEAST_TERM = 4


def stray(chain: Chain, k: int) -> Verdict | None:
    """Look at the sides that step k is the first to show."""
    return next((Verdict("suspect", e, weight=0.55) for e in _evidence(chain, k)), None)


def _evidence(chain: Chain, k: int) -> Iterator[str]:
    for side in range(k + (k > 0), min(k + 2, len(chain.sides))):
        yield from _unbound_indices(chain, side)
        yield from _misnamed_variables(chain, side)
        yield from _bound_twice(chain.trees[side])
    if chain.ops[k : k + 1] not in (["eq"], ["define"]) or chain.is_unsure:
        return
    left, right = chain.trees[k : k + 2]
    yield from filter(None, [_leaked_variable(left, right)])
    if not (contains(right, "atom", "order") or is_vague(right)):
        if k == 0 and is_name(left):
            yield from _lost_places(chain, left, right)
        yield from _twin_terms(right, may_cancel=k > 0 and len(right.args) > 2)


def _is_a_sum(node: Node) -> bool:
    return node.op in ("sum", "product") or (node.op == "functional" and "@" in node.name)


def _misnamed_variables(chain: Chain, side: int) -> Iterator[str]:
    """Find a sum or integral of a function of one variable, which is not its own nor any other."""
    tree = chain.trees[side]
    binders = [part for each in chain.trees for part in walk(each) if part.op in _OVER]
    for binder in (part for part in walk(tree) if part.op in _OVER and not chain.is_unsure):
        body, own = binder.args[:2]
        places = {arg for name in free(body) for arg in flattened(name.args)}
        if len(places) != 1 or own.op != "symbol" or own.name in names(body):
            continue
        (place,) = places
        rest = [
            *(_without(each, [binder]) for each in chain.trees),
            *binder.args[2:],
            *chain.bounds,
        ]
        is_loose = place.value in free_set(tree) - free_set(*rest) and place.op == "symbol"
        is_mixed_up = own.name in free_set(*rest) or any(b.args[1] == place for b in binders)
        if is_loose and is_mixed_up and not contains(tree, "atom"):
            what = "sum" if _is_a_sum(binder) else "integral"
            yield f"The {what} over ${as_written(own)}$ is of a function of ${as_written(place)}$."


def _bound_twice(side: Node) -> Iterator[str]:
    for outer in filter(_is_a_sum, walk(side)):
        inner, index = outer.args[:2]
        is_repeat = replace(inner, args=inner.args[1:]) == replace(outer, args=outer.args[1:])
        if is_repeat and index.value not in RUNNING:  # a bare sum is given its index by a guess
            yield f"Two sums in a row run over ${as_written(index)}$."


def _lost_places(chain: Chain, head: Node, body: Node) -> Iterator[str]:
    """Find an index or an argument on the left for which the right side has another."""
    given = {premise.head for premise in chain.premises if premise.place != chain.place}
    used, shown = free_set(body), free_set(*head.args)
    if used & (given | (chain.mentioned - shown)):  # an earlier equation or the text may tie them
        return
    start = "The right side does not depend on "
    for index in (i for i in indices(head) if i.value in _INDICES and i.value not in used):
        lost = f"{start}${index.name}$"
        others = {
            i.name for name in free(body) for i in indices(name) if i.value in _INDICES & used
        }
        if any(_is_a_sum(part) and part.args[1] == index for part in walk(body)):
            yield f"{lost}, as a sum there runs over it."
        elif len(others) == 1 and (other := others.pop()) not in shown | free_set(*chain.bounds):
            yield f"{lost}, but on ${other}$, which nothing binds."
    plain = [a for a in arguments(head) if a.value in _VARIABLES and a.value not in names(body)]
    if len(arguments(head)) == len(plain) == 1 and size(body) >= _LEAST_TERM:
        for other in (used & _VARIABLES) - shown if len(used - names(*_called(body))) == 1 else ():
            yield f"{start}${as_written(plain[0])}$, but on ${name_as_written(other)}$."


def _called(body: Node) -> Iterator[Node]:
    return (replace(name, args=()) for name in free(body) if arguments(name))


def _twin_terms(side: Node, *, may_cancel: bool) -> Iterator[str]:
    """Find one term twice in a result. An author would have merged or cancelled them."""
    for first, second in combinations(side.args if side.op == "add" else (), 2):
        term = first.args[1] if is_negative(first) else first
        if size(term) >= _LEAST_TERM and len(free_set(term)) > 1:
            if first == second and len(side.args) == 2:
                yield f"The term ${as_written(term)}$ stands twice. One may be meant to differ."
            elif negated(first) == second and not may_cancel and side.args[-1] is second:
                yield f"The term ${as_written(term)}$ cancels itself. One may be meant to differ."


def _unbound_indices(chain: Chain, side: int) -> Iterator[str]:
    """Find an index that is free only within sums, where something shows that it should not be."""
    tree, others = chain.trees[side], chain.trees[:side] + chain.trees[side + 1 :]
    if contains(tree, "atom") or chain.is_unsure:
        return
    sums = [part for part in walk(tree) if part.op in ("sum", "product")]
    outside = free_set(
        _without(tree, sums), *chain.bounds, *(end for s in sums for end in s.args[2:])
    )
    elsewhere = free_set(*others)
    loose = (free_set(tree) & _INDICES) - outside - elsewhere
    for total in sums:
        body, own = total.args[:2]
        places = {place.value for name in free(body) for place in name.args}
        start = f"The {total.op} over ${as_written(own)}$ has terms that depend on "
        outer = {other.args[1].name for other in sums if total in walk(other.args[0])}
        is_counted = own.value not in RUNNING or bool(names(*total.args[2:]) & outer)
        if not is_counted and own.name not in names(body) and (borrowed := sorted(outer & places)):
            yield f"{start}${borrowed[0]}$, and not on its own index."
        for letter in sorted(loose & places & free_set(total)):
            unbound = f"{start}${letter}$, which nothing binds"
            if own.name not in names(body):
                yield f"{unbound}, and not on its own index."
            elif own.name in free_set(*chain.trees[0].args) and is_name(chain.trees[0]):
                yield f"{unbound}, while ${as_written(own)}$ is free on the left."
            elif any(other.args[1].value == letter for other in sums):
                yield f"{unbound} there."


def _without(node: Node, parts: list[Node]) -> Node:
    return reduce(lambda rest, part: substituted(rest, part, ONE), parts, node)


def _leaked_variable(left: Node, right: Node) -> str:
    if left.op != "integral" or not is_name(variable := left.args[1]):
        return ""
    lost = free_set(*left.args[2:]) - free_set(right)
    if variable.name not in free_set(right) - free_set(left) or len(lost) != 1:
        return ""
    return (
        f"The right side depends on ${as_written(variable)}$, which is integrated out, "
        f"and not on the limit ${name_as_written(lost.pop())}$."
    )
