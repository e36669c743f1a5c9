"""Judge a claim that is no plain comparison through the plain ones that it amounts to."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mdlsym.algebra.conditions import negation
from mdlsym.algebra.facts import Facts
from mdlsym.budget import MILLION, within
from mdlsym.calculus import resolve
from mdlsym.catalogue.values import Unknown
from mdlsym.checks.relations import judge
from mdlsym.checks.search.remainders import remainder_ratio
from mdlsym.claims import STATUSES, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import (
    FLIPPED,
    OPTIMA,
    RELATIONS,
    UP_TO_A_CONSTANT,
    Node,
    contains,
    free_names,
    operands,
    walk,
)
from mdlsym.numeric.binders.spaces import bounds_of, is_over_an_index
from mdlsym.numeric.densities import indicator
from mdlsym.numeric.inference import INFERENCE, as_means

Duty = tuple[str, Node, Scope]
"""What a claim needs, in words, with the relation that says so and its scope."""


def by_reduction(claim: Node, scope: Scope) -> Verdict | None:
    """Return the verdict on a claim, or None if it is a plain comparison."""
    try:
        if contains(claim, "antiderivative"):
            return _all(_by_slopes(claim, scope))
        if claim.op in UP_TO_A_CONSTANT:
            return _all(_at_two_points(claim, scope))
        if claim.op == "iff":
            return _all(_by_cases(claim, scope) or _both_ways(claim, scope))
        if contains(claim, "little_o"):
            return _all(_vanishing(claim, scope))
        optima = [p for p in walk(claim) if p.op in OPTIMA and not is_over_an_index(p, scope)]
        return _with_optima(claim, optima, scope) if optima else None
    except Unknown as error:
        return Verdict("undecided", f"Out of reach: {error}.")


def _all(duties: Iterable[Duty], *, proves: bool = True) -> Verdict:
    verdicts = []
    for words, relation, scope in duties:
        verdict = judge(relation, scope.around(relation), proves=proves)
        verdicts.append(replace(verdict, evidence=f"{words}: {verdict.evidence}"))
        if verdict.status == "refuted":
            break
    weakest = min(verdicts, key=lambda verdict: STATUSES.index(verdict.status))
    if weakest.status not in ("proved", "supported"):
        return weakest
    return replace(weakest, evidence=" ".join(verdict.evidence for verdict in verdicts))


def _by_slopes(claim: Node, scope: Scope) -> Iterator[Duty]:
    variables = {part.args[1] for part in walk(claim) if part.op == "antiderivative"}
    if len(variables) > 1 or claim.op not in ("eq", "eq_const"):
        raise Unknown("indefinite integrals are compared in an equation, and in one variable")
    (x,) = variables

    def slope(node: Node) -> Node:
        varying = [k for k, arg in enumerate(node.args) if x.name in free_names(arg)]
        if node.op == "antiderivative" and not contains(node.args[0], "antiderivative"):
            return node.args[0]
        if not contains(node, "antiderivative"):
            return make("derivative", node, x)
        if node.op == "add":
            return build.rebuild(node, slope)
        if (node.op == "mul" and len(varying) == 1) or (node.op == "div" and varying == [0]):
            return build.rebuild(node, lambda arg: slope(arg) if x.name in free_names(arg) else arg)
        raise Unknown("an indefinite integral must be a term, or a constant multiple of one")

    words = f"The sides must have one derivative by {x.name}"
    yield words, make("eq", *map(slope, claim.args[:2])), scope


def _copied(symbols: tuple[Node, ...], scope: Scope) -> tuple[dict[Node, Node], Scope]:
    """Add a second value for each of some variables, under the same premises."""
    table, variables = {}, dict(scope.variables)
    for symbol in symbols:
        name = build.unused(symbol.name + "prime", variables)
        table[symbol] = build.symbol(name, *symbol.shape)
        variables[name] = replace(
            variables.get(symbol.name, Variable(symbol)), symbol=table[symbol]
        )
    copies = (build.substitute(constraint, table) for constraint in scope.constraints)
    constraints = tuple(dict.fromkeys((*scope.constraints, *copies)))
    return table, replace(scope, variables=variables, constraints=constraints)


def _at_two_points(claim: Node, scope: Scope) -> Iterator[Duty]:
    sides, symbols = make("eq", *claim.args[:2]), claim.args[2:]
    if not symbols and not (claim.op == "propto" and claim.args[0].shape):
        raise Unknown("it is not clear what the constant is free of")
    if contains(sides, *INFERENCE):
        with suppress(OutOfReach):
            derived = within(4 * MILLION, partial(resolve, sides, scope))
            sides = derived.tree if derived and not derived.conditions else sides
        sides, wider = as_means(sides, scope)
        added = (v.law for name, v in wider.variables.items() if name not in scope.variables)
        if any(law and symbol.name in free_names(law) for law in added for symbol in symbols):
            raise Unknown("a hidden variable depends on the one that is varied")
        scope = wider
    table, scope = _copied(symbols, scope)
    (left, right), (other_left, other_right) = sides.args, build.substitute(sides, table).args
    second = f" at a second point, {', '.join(copy.name for copy in table.values())}" * bool(table)
    if claim.op == "eq_const":
        gaps = build.sub(left, right), build.sub(other_left, other_right)
        yield f"The difference of the sides must be the same{second}", make("eq", *gaps), scope
    else:
        times = partial(make, "kron") if left.shape else build.mul
        crossed = make("eq", times(left, other_right), times(right, other_left))
        yield f"The ratio of the sides must be the same{second}; multiplied out", crossed, scope


def _both_ways(claim: Node, scope: Scope) -> Iterator[Duty]:
    for words, (given, follows) in (("left", claim.args), ("right", claim.args[::-1])):
        narrower = scope.given(given)
        for step in operands(follows, "and"):
            plain = step if step.op in RELATIONS else make("ge", indicator(step), build.ONE)
            shown = to_latex(step, scope)
            yield f"Where the {words} side holds, so must ${shown}$", plain, narrower


def _by_cases(claim: Node, scope: Scope) -> Iterator[Duty] | None:
    """Split on a comparison of two real symbols, which is far easier to assume than to reach."""
    other, plain = claim.args
    if not {other.op, plain.op} <= FLIPPED.keys() or any(side.args for side in plain.args):
        return None
    negated = [*filter(None, map(negation, claim.args))]
    if len(negated) < 2 or not all(map(Facts(scope).is_real, plain.args)):
        return None
    return (
        (
            f"Where ${to_latex(given, scope)}$, it needs ${to_latex(follows, scope)}$",
            follows,
            scope.given(given),
        )
        for follows, given in (claim.args, negated)
    )


def _vanishing(claim: Node, scope: Scope) -> Iterator[Duty]:
    if claim.op not in ("eq", "approx") or contains(claim, "order"):
        raise Unknown("o() is judged in equations that have no O()")
    tail = next(part for part in walk(claim) if part.op == "little_o")
    limit = make("limit", remainder_ratio(claim), *tail.args[1:], value=tail.value)
    yield "The remainder over its gauge must tend to 0", make("eq", limit, build.ZERO), scope


def _with_optima(claim: Node, optima: list[Node], scope: Scope) -> Verdict:
    """No point may beat the claimed optimum. That it is reached rests on a local search."""
    duties, is_place = list(_unbeaten(claim, scope)), optima[0].op in ("argmin", "argmax")
    unbeaten = _all(duties, proves=not is_place) if duties else None
    if unbeaten and unbeaten.status == "refuted":
        return unbeaten
    verdict = judge(claim, scope)
    if unbeaten and (is_place or claim.op in ("le", "ge")) and verdict.status != "proved":
        return unbeaten
    if verdict.status == "refuted" and not verdict.steps:  # no closed form gave the optimum
        evidence = f"{verdict.evidence} But the optimum that was found may be only a local one."
        return replace(verdict, status="undecided", evidence=evidence)
    return verdict


def _unbeaten(claim: Node, scope: Scope) -> Iterator[Duty]:
    flipped = claim.args[0].op not in OPTIMA
    optimum, value = claim.args[::-1] if flipped else claim.args
    if optimum.op not in OPTIMA or contains(value, *OPTIMA) or is_over_an_index(optimum, scope):
        return
    is_least = optimum.op in ("minimum", "argmin")
    is_place = optimum.op in ("argmin", "argmax")
    if claim.op != "eq" and (is_place or (claim.op[0] == "g") != (is_least != flipped)):
        return
    (body, x, *_), bounds = optimum.args, bounds_of(optimum, scope)
    declared = scope.variables.get(x.name, Variable(x))
    if x.name in free_names(claim):
        raise Unknown(f"{x.name} is both free and the variable of an optimum")

    def compared(place: Node) -> tuple[Node, Scope]:
        there = [build.substitute(node, {x: place}) for node in (body, *bounds)]
        inner = replace(
            scope,
            variables={**scope.variables, x.name: declared},
            constraints=(*scope.constraints_without(x.name), *there[1:]),
        )
        best = build.substitute(body, {x: value}) if is_place else value
        return make("ge" if is_least else "le", there[0], best), inner

    if is_place:
        outer = replace(scope, constraints=scope.constraints_without(x.name))
        for bound in bounds:
            words = f"The claimed place must meet ${to_latex(bound, scope)}$"
            yield words, build.substitute(bound, {x: value}), outer
    yield f"No {x.name} may do better", *compared(x)
    if is_place and not declared.properties:
        nearby = build.add(value, build.div(x, build.power(build.number(10), 12)))
        yield f"No step of {x.name}/10^12 from it may do better", *compared(nearby)
