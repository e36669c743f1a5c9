"""Compare conditions, and the probabilities of events, whatever their laws."""

from mdlsym.algebra.facts import Facts
from mdlsym.formula.tree import Node, contains


def are_equivalent(relation: Node, facts: Facts) -> bool:
    first, second = relation.args
    return facts.given(first).shows(second) and facts.given(second).shows(first)


def by_implication(relation: Node, facts: Facts) -> bool:
    """Prove that probabilities are equal or in order, since their events are."""
    left, right = relation.args
    if left.value != right.value or contains(relation, "given"):
        return False
    pairs = {"le": [(left, right)], "ge": [(right, left)], "eq": [(left, right), (right, left)]}
    return relation.op in pairs and all(
        facts.given(*cause.args).shows(*effect.args) for cause, effect in pairs[relation.op]
    )
