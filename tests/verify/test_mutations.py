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
from mdlsym.formula.tree import BINDERS, RELATIONS
from mdlsym.latex import read_formula, read_scope

CLAIMS = [
    pytest.param(claim, id=f"{point.name}-{claim.label}")
    for point in entry_points(group="mdlsym.papers")
    for claim in point.load().claims
]
OPPOSITE = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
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
    elif node.op == "sqrt":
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
    if tree.op == "and":
        for k, link in enumerate(tree.args):
            for kind, new, pairs in formula_mutants(link):
                yield kind, build.make("and", *tree.args[:k], new, *tree.args[k + 1 :]), pairs
    elif tree.op in OPPOSITE:
        yield "sign", build.make(OPPOSITE[tree.op], *tree.args), []
    else:
        yield from mutants(tree)


def is_the_same(pairs, scope):
    verdicts = (decide(Reading(build.make("eq", old, new), scope)) for old, new in pairs)
    return any(verdict.status in ("proved", "supported") for verdict in verdicts)


@pytest.mark.parametrize("claim", CLAIMS)
def test_every_mutant_that_differs_is_refuted(claim):
    reading = read_formula(claim.latex, read_scope(claim.where))
    judge = claim.judge or decide
    status = judge(reading).status
    assert status not in ("undecided", "unread")
    if status not in ("proved", "supported"):
        return
    chosen = list(formula_mutants(reading.tree))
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
