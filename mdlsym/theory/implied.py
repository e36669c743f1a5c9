"""Equations that authors take for granted: sample means, marginal densities and stationarity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mdlsym.formula.build import INFINITY, ONE, ZERO
from mdlsym.formula.tree import Node, walk
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import arguments, free, is_name, names, stem
from mdlsym.theory.premises import Premise


def sample_means(chain: Chain, premises: list[Premise]) -> Iterator[Premise]:
    """Define a barred letter whose family is summed from 1, if nothing else defines it."""
    trees = [*chain.trees, *(premise.right for premise in premises)]
    barred = {name for name in names(*trees) if name.endswith(("bar", "barbold"))}
    barred -= {premise.head for premise in premises}
    sums = (part for tree in trees if barred for part in walk(tree) if part.op == "sum")
    for total in (total for total in sums if total.args[2] == ONE):
        body, index, _, count = total.args
        for name in sorted(barred):
            member = Node("apply", (index,), name.replace("bar", "") + "_@")
            if member in walk(body):
                barred.remove(name)
                mean = Node("div", (Node("sum", (member, index, ONE, count)), count))
                yield Premise(
                    Node("symbol", value=name), mean, "the bar read as a sample mean", -1, []
                )


def conditionals(chain: Chain, premises: list[Premise], bounds: list[Node]) -> Iterator[Premise]:
    """Define p(x) and p(x | y) by a joint density p(x, y), if the ranges of x and y are known."""
    given = {premise.left for premise in premises}
    for joint in premises:
        variables = joint.left.args
        is_joint = (
            joint.head == "p" and len(variables) == 2 and all(v.op == "symbol" for v in variables)
        )
        calls = (
            part for tree in chain.trees if is_joint for part in walk(tree) if part.value == "p"
        )
        for call in dict.fromkeys(
            call for call in calls if call not in given and len(call.args) == 1
        ):
            first, *conditions = arguments(call)
            if {first, *conditions} <= {*variables} and first not in conditions:
                (summed,) = [first] if conditions else {*variables} - {first}
                if ends := stated_range(summed, bounds):
                    total = Node("integral", (joint.left, summed, *ends))
                    value = Node("div", (joint.left, total)) if conditions else total
                    yield Premise(call, value, joint.source, -1, [])


def stated_range(variable: Node, bounds: Sequence[Node]) -> tuple[Node, Node] | None:
    orders = [
        b.args[:: 1 if b.op in ("lt", "le") else -1]
        for b in bounds
        if b.op in ("lt", "le", "gt", "ge")
    ]
    low = next((less for less, more in orders if more == variable), None)
    high = next((more for less, more in orders if less == variable), INFINITY)
    return (low, high) if low else None


def stationarity(slope: Chain, point: Chain, source: str) -> Premise | None:
    """Set a formula to zero at a point that is named after its variable, as x-hat is."""
    head, formula = point.trees[0], slope.trees[-1]
    if (
        not is_name(head)
        or arguments(head)
        or formula == ZERO
        or set(slope.ops + point.ops) != {"eq"}
    ):
        return None
    letter = stem(head.name).replace("hat", "").replace("star", "")
    variable = head if head in free(formula) else Node("symbol", value=letter)
    if variable not in free(formula):
        return None

    def moved(node: Node) -> Node:
        return head if node == variable else replace(node, args=tuple(map(moved, node.args)))

    return Premise(moved(formula), ZERO, f"{source} set to zero", slope.place, [], is_assumed=True)
