"""Decide whether a counterexample would refute a document's formula, or only raise a question."""

from dataclasses import dataclass

from mdlsym.formula.build import ZERO
from mdlsym.formula.tree import contains, walk
from mdlsym.latex.formula import Result
from mdlsym.latex.prose import Prose
from mdlsym.latex.statements import Statement

_UNMISTAKABLE = {"pi", "Gamma"}


@dataclass(frozen=True)
class Evidence:
    """A reading, the statements that it rests on, and the text before and after it."""

    result: Result
    said: tuple[Statement, ...]
    lead: Prose
    tail: Prose
    clause: str
    skipped: str
    binary_logarithms: bool


def doubt(evidence: Evidence, shaky: list[str]) -> str:
    """Say why the formula may not be claimed at every point of its domain; else return ''."""
    reading, borrowed = evidence.result.reading, evidence.result.borrowed
    tree, lead = reading.tree, evidence.lead
    if reading.doubt or evidence.skipped:
        return reading.doubt or evidence.skipped
    if shaky:
        return f"it rests on an earlier equation for {shaky[0]}, which may not hold here"
    variables = reading.scope.around(tree).variables
    untold = [name for name, variable in variables.items() if variable.origin != "user"]
    own = {s.subjects[0] for s in evidence.said if s.kind == "definition" and s.origin != "user"}
    conditional = lead.conditional or evidence.tail.conditional
    if own & borrowed and (conditional or (tree.op == "eq" and ZERO in tree.args)):
        return "it may be a condition on what the text defines, or an equation to solve"
    if variables and not untold:
        return ""
    if conditional:
        return "the text may state it as a condition, or as an equation to solve"
    declaring = any(statement.origin == "user" for statement in evidence.said)
    letters = borrowed - reading.scope.definitions.keys() - _UNMISTAKABLE
    analytic = contains(tree, "integral", "sum", "limit", "product", "exp")
    letters -= {"e", "i", "j"} if analytic else set()
    if letters and not declaring and (variables or not analytic):
        return f"{min(letters)} is read in its standard meaning, but the text may have another"
    if evidence.binary_logarithms and contains(tree, "log"):
        return "logarithms are read as natural, but the text may mean base 2"
    if not untold or _is_asserted(evidence):
        return ""
    return (
        f"only the text declares {', '.join(untold)}, and it may assume more, or state this as a "
        "condition or a model"
    )


def _is_asserted(evidence: Evidence) -> bool:
    """Tell whether the text declares every symbol on the spot, and plainly asserts an identity."""
    tree, lead, tail = evidence.result.reading.tree, evidence.lead, evidence.tail
    on_the_spot = {*lead.said, *tail.said}
    if any(s.origin == "text" and s not in on_the_spot for s in evidence.said):
        return False
    starred = any(part.op == "conj" and part.shape for part in walk(tree))
    if starred or contains(tree, "derivative", "approx", "order", "ne", "follows"):
        return False
    if evidence.clause.strip(" \n.,"):
        return tail.asserts and (lead.asserts or not lead.said)
    return lead.asserts
