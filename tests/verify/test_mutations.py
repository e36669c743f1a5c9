"""Every judge must notice a slip anywhere in its formula.

A slip is a changed sign, factor, conjugate, exponent, left side, relation, name, index or range. A
refuted formula is mutated in its corrected form. A run tries the left side, the relation and two
more kinds on each formula. Set MDLSYM_ALL_MUTANTS=1 to try every mutant.
"""

import os
import random
from dataclasses import replace
from importlib.metadata import entry_points

import pytest

from mdlsym.checks import decide
from mdlsym.claims import Reading
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import BINDERS, MOMENTS, contains, free_names, walk
from mdlsym.latex import read_formula, read_scope
from mdlsym_verify.judging import stands

CLAIMS = [
    pytest.param(claim, id=f"{point.name}-{claim.label}")
    for point in entry_points(group="mdlsym.papers")
    for claim in point.load().claims
    if claim.judge
]
OPPOSITE = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "ne": "eq"}
EQUATIONS = ("eq", "approx", "define")
# (3.87) has one conjugate. Without it the moment is conjugated, and the moment is real.
# Twice 0.003 is the rate of false alarms in another of the scenarios that the paper leaves open.
# Within a term of first order, the outputs may stand for the sources.
KNOWN_TRUE = {
    ("3.87", "conjugate"),
    ("false-alarms-0.003", "factor"),
    ("noise-free outputs", "name"),
}


def with_operand(node, k, new):
    return build.make(node.op, *node.args[:k], new, *node.args[k + 1 :], value=node.value)


def changes(node, symbols):
    """Yield the kind and the result of each change to a quantity itself."""
    for k, term in enumerate(node.args if node.op in ("add", "law") else ()):
        is_dots = term.op == "apply" and not term.args
        if not (is_dots or contains(term, "order")):
            yield "factor", with_operand(node, k, build.mul(build.TWO, term))
            yield "sign", with_operand(node, k, build.neg(term))
    if node.op in OPPOSITE:
        yield "range", build.make({"ne": "gt"}.get(node.op, OPPOSITE[node.op]), *node.args)
    elif node.op in ("adjoint", "transpose"):
        yield "conjugate", build.make({"adjoint": "transpose"}.get(node.op, "adjoint"), *node.args)
    elif node.op == "conj":
        yield "conjugate", node.args[0]
    elif node.op == "pow":
        yield "exponent", with_operand(node, 1, build.add(node.args[1], build.ONE))
    elif node.op == "sqrt":
        yield "exponent", node.args[0]
    elif node.op == "sum":
        yield "range", with_operand(node, 2, build.add(node.args[2], build.ONE))
        yield "range", with_operand(node, 3, build.sub(node.args[3], build.ONE))
    elif node.op == "symbol":
        alike = [other for other in symbols if other.shape == node.shape]
        if node in alike and len(alike) > 1:
            yield "name", alike[alike.index(node) - 1]
    elif node.op in ("entry", "column", "delta"):
        first = node.op != "delta"
        for k, place in enumerate(node.args[first:], first):
            for other in symbols.indices - {place} if place in symbols.indices else ():
                yield "index", with_operand(node, k, other)


class Symbols(list):
    """A formula's quantities, and apart from them its indices."""

    def __init__(self, tree):
        places = (
            n.args[n.op != "delta" :] for n in walk(tree) if n.op in ("entry", "column", "delta")
        )
        self.indices = {place for group in places for place in group if place.op == "symbol"}
        found = (node for node in walk(tree) if node.op == "symbol" and node not in self.indices)
        super().__init__(dict.fromkeys(found))


def mutants(node, symbols):
    """Yield each kind and mutant of a quantity."""
    yield from changes(node, symbols)
    opaque = node.op in ("order", "identity", "zeros", "ones")
    inner = (
        range(1) if node.op in (*BINDERS, "derivative") else range(len(node.args) * (not opaque))
    )
    for k in inner:
        for kind, part in mutants(node.args[k], symbols):
            try:
                yield kind, with_operand(node, k, part)
            except InputError:  # the shapes no longer fit
                continue


def relation_mutants(relation, symbols):
    """An inequality is only turned round, since a changed side may leave a weaker truth."""
    left, right = relation.args
    if relation.op in OPPOSITE:
        yield "relation", build.make(OPPOSITE[relation.op], left, right)
        if relation.op != "ne":
            return
    elif relation.op in EQUATIONS:
        yield "relation", build.make("ne" if left.shape else "lt", left, right)
        yield "factor", with_operand(relation, 1, build.mul(build.TWO, right))
    yield "left side", with_operand(relation, 0, build.mul(build.number(7), left))
    for k, side in enumerate(relation.args):
        yield from ((kind, with_operand(relation, k, new)) for kind, new in mutants(side, symbols))


def formula_mutants(tree):
    """Yield each kind and mutant, with the pairs of sides that the change sets apart."""
    symbols, links = Symbols(tree), list(tree.args if tree.op == "and" else [tree])
    for k, link in enumerate(links):
        continues = k > 0 and links[k - 1].args[1] == link.args[0]
        for kind, new in relation_mutants(link, symbols):
            if (
                new == link
                or len(set(new.args)) == 1
                or (continues and new.args[0] != link.args[0])
            ):
                continue
            changed = [*links[:k], new, *links[k + 1 :]]
            if k + 1 < len(links) and links[k + 1].args[0] == link.args[1]:  # it is printed once
                changed[k + 1] = with_operand(links[k + 1], 0, new.args[1])
            pairs = [(a, b) for a, b in zip(link.args, new.args, strict=True) if a != b]
            yield kind, build.make("and", *changed) if len(changed) > 1 else new, pairs


def is_the_same(pairs, scope):
    """Tell whether the change leaves the value of its side, or of the part that holds it, alone."""
    random_names = {name for name, variable in scope.variables.items() if variable.law}
    for old, new in pairs:
        lawless = contains(old, *MOMENTS) and not free_names(old) & random_names
        is_value = not any(contains(part, "law", *OPPOSITE) for part in (old, new))
        if is_value and not lawless and stands(decide(Reading(build.make("eq", old, new), scope))):
            return True
        if (old.op, old.value, len(old.args)) == (new.op, new.value, len(new.args)):
            inner = [(a, b) for a, b in zip(old.args, new.args, strict=True) if a != b]
            return len(inner) == 1 and is_the_same(inner, scope)
    return False


def true_form(claim):
    reading = read_formula(claim.latex, scope := read_scope(claim.where))
    if (verdict := claim.judge(reading)).status == "refuted":
        reading = read_formula(verdict.correction, scope)
        verdict = claim.judge(reading)
    assert stands(verdict), verdict.evidence
    return reading


@pytest.mark.parametrize("claim", CLAIMS)
def test_no_mutant_that_differs_stands(claim):
    reading = true_form(claim)
    chosen = [m for m in formula_mutants(reading.tree) if (claim.label, m[0]) not in KNOWN_TRUE]
    assert chosen
    if not os.environ.get("MDLSYM_ALL_MUTANTS"):
        random.Random(claim.label).shuffle(chosen)
        by_kind = {mutant[0]: mutant for mutant in chosen}
        kinds = sorted(by_kind, key=lambda kind: kind not in ("left side", "relation"))
        chosen = [by_kind[kind] for kind in kinds[:4]]
    survivors = [
        f"{kind}: {to_latex(tree)}"
        for kind, tree, pairs in chosen
        if stands(claim.judge(replace(reading, tree=tree)))
        and not is_the_same(pairs, reading.scope)
    ]
    assert not survivors, "\n".join(survivors)


def test_the_mutator_makes_each_kind_and_knows_an_equal_mutant():
    scope = read_scope(["a in C^n", "b in R^n", "i in Z"])
    tree = read_formula(r"\sum_{j \neq i} a_j = a^H b + (b^T b)^2", scope).tree
    found = list(formula_mutants(tree))
    assert {kind for kind, _, _ in found} == {
        *("sign", "factor", "conjugate", "exponent"),
        *("left side", "relation", "name", "range"),
    }
    assert sum(is_the_same(pairs, scope) for kind, _, pairs in found if kind == "conjugate") == 1
    entries = read_formula("a_i = b_k", read_scope(["a, b in R^n", "i, k in Z"])).tree
    assert "b_{i}" in [to_latex(new.args[1]) for _, new, _ in formula_mutants(entries)]
