"""Every paper's audit must notice a changed sign, factor, conjugate or exponent.

A run tries one mutant of each kind in each true formula. Set MDLSYM_ALL_MUTANTS=1 to try them all.
"""

import os
import random
from dataclasses import replace
from importlib.metadata import entry_points

import pytest

from mdlsym.checks import decide
from mdlsym.claims import Reading
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.tree import BINDERS, MOMENTS, RELATIONS, contains, free_names
from mdlsym.latex import read_formula, read_scope

CLAIMS = [
    pytest.param(claim, id=f"{point.name}-{claim.label}")
    for point in entry_points(group="mdlsym.papers")
    for claim in point.load().claims
]
OPPOSITE = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
# (3.87) has one conjugate. Without it the moment is conjugated, and the moment is real.
KNOWN_EQUAL = {("3.87", "conjugate")}
NAMES_ONLY = {"entry", "column", "apply", "delta", "order", "identity", "zeros", "ones"}


def changes(node):
    """Yield the kind and the result of each change to the node itself."""

    def with_operand(k, new):
        return build.make(node.op, *node.args[:k], new, *node.args[k + 1 :], value=node.value)

    operands = {
        "add": range(len(node.args)),
        "eq": [1],
        "approx": [1],
        "define": [1],
        "law": [0, 1],
    }
    for k in operands.get(node.op, ()):
        if node.args[k].op != "order":
            yield "factor", with_operand(k, build.mul(build.TWO, node.args[k]))
            yield "sign", with_operand(k, build.neg(node.args[k]))
    if node.op in OPPOSITE:
        yield "sign", build.make(OPPOSITE[node.op], *node.args)
    elif node.op in ("adjoint", "transpose"):
        yield "conjugate", build.make({"adjoint": "transpose"}.get(node.op, "adjoint"), *node.args)
    elif node.op == "conj":
        yield "conjugate", node.args[0]
    elif node.op == "pow":
        yield "exponent", with_operand(1, build.add(node.args[1], build.ONE))
    elif node.op == "sqrt" and node.args[0].op != "variance":  # that is how Std is read
        yield "exponent", node.args[0]


def mutants(node):
    """Yield each kind and mutant, with the old and new expressions that hold the change."""
    is_value = node.op not in {*RELATIONS, "and", "or", "define", "follows", "law"}
    for kind, new in changes(node):
        pairs = [(node, new)] if is_value else list(zip(node.args, new.args, strict=True))
        yield kind, new, [(a, b) for a, b in pairs if a != b]
    # Indices, ranges and conditions are left alone.
    inner = range(len(node.args)) if node.op not in NAMES_ONLY else ()
    inner = (
        [0] if node.op in (*BINDERS, "derivative") else inner[::2] if node.op == "cases" else inner
    )
    for k in inner:
        for kind, part, pairs in mutants(node.args[k]):
            new = build.make(node.op, *node.args[:k], part, *node.args[k + 1 :], value=node.value)
            yield kind, new, pairs + [(node, new)] * is_value


def formula_mutants(tree):
    """An inequality is only turned round, since a changed side may leave a weaker truth."""
    if tree.op in OPPOSITE:
        yield "sign", build.make(OPPOSITE[tree.op], *tree.args), []
    elif tree.op != "and":
        yield from mutants(tree)
    else:
        for k, link in enumerate(tree.args):
            for kind, new, pairs in formula_mutants(link):
                if not k or tree.args[k - 1].args[1] != link.args[0] or new.args[0] == link.args[0]:
                    yield kind, with_link(tree, k, new), pairs


def with_link(chain, k, new):
    """The middle of a = b = c is printed once, so it changes in both relations."""
    links = list(chain.args)
    for later, link in enumerate(links[k + 1 : k + 2], k + 1):
        if link.args[0] == links[k].args[1]:
            links[later] = build.make(link.op, new.args[1], link.args[1])
    links[k] = new
    return build.make("and", *links)


def is_the_same(pairs, scope):
    """A moment of a quantity with no declared law would count as that of a constant."""
    random_names = {name for name, variable in scope.variables.items() if variable.law}
    return any(
        decide(Reading(build.make("eq", old, new), scope)).status in ("proved", "supported")
        for old, new in pairs
        if not contains(old, *MOMENTS) or free_names(old) & random_names
    )


@pytest.mark.parametrize("claim", CLAIMS)
def test_every_mutant_that_differs_is_refuted(claim):
    reading = read_formula(claim.latex, read_scope(claim.where))
    judge = claim.judge or decide
    status = judge(reading).status
    assert status not in ("undecided", "unread")
    if status not in ("proved", "supported"):
        return
    chosen = [
        (kind, tree, pairs)
        for kind, tree, pairs in formula_mutants(reading.tree)
        if tree != reading.tree and (claim.label, kind) not in KNOWN_EQUAL
    ]
    assert chosen
    if not os.environ.get("MDLSYM_ALL_MUTANTS"):
        random.Random(claim.label).shuffle(chosen)
        chosen = {mutant[0]: mutant for mutant in chosen}.values()
    survivors = [
        f"{verdict.status}: {to_latex(tree)}"
        for _, tree, pairs in chosen
        if (verdict := judge(replace(reading, tree=tree))).status != "refuted"
        and not is_the_same(pairs, reading.scope)
    ]
    assert not survivors


def test_the_mutator_makes_each_kind_and_knows_an_equal_mutant():
    scope = read_scope(["a in C^2", "b in R^2"])
    tree = read_formula("1 = a^H b + (b^T b)^2", scope).tree
    found = list(formula_mutants(tree))
    assert {kind for kind, _, _ in found} == {"sign", "factor", "conjugate", "exponent"}
    assert sum(is_the_same(pairs, scope) for _, _, pairs in found) == 1
