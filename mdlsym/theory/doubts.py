"""Decide whether a counterexample would refute a document's formula, or only raise a question."""

from dataclasses import dataclass

from mdlsym.claims import Reading
from mdlsym.formula.build import ZERO
from mdlsym.formula.tree import Node, contains, free_names, walk
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.formula import Result
from mdlsym.latex.prose.reading import Prose

# Letters that authors also use for functions of their own, or for plain symbols.
_OFTEN_OTHER = frozenset({"Q", "Qcal", "W", "B", "Phi", "psi", "Psi"})
_OTHER_IF_ALGEBRAIC = frozenset({"J", "Y", "I", "K", "E", "zeta", "gamma", "e", "i", "j"})


@dataclass(frozen=True)
class Setting:
    """What surrounds a formula.

    Attributes
    ----------
    lead, tail
        The text before it, and the clause that ends its sentence.
    universal
        Whether a side remark says "for all".
    annotated
        Whether the user has declared anything, and so accepts the conventions.
    binary
        Whether the document speaks of bits.
    caveat
        Why it may have been cut or joined wrongly.
    """

    lead: Prose
    tail: Prose
    universal: bool
    annotated: bool
    binary: bool
    caveat: str = ""


def doubt(result: Result, said: tuple[Statement, ...], shaky: list[str], setting: Setting) -> str:
    """Say why the formula may not be claimed at every point of its domain; else return ''."""
    reading, tree = result.reading, result.reading.tree
    if reading.doubt or setting.caveat:
        return reading.doubt or setting.caveat
    if shaky:
        return f"it rests on an earlier equation for {shaky[0]}, which may not hold here"
    variables = reading.scope.around(tree).variables
    untold = [name for name, variable in variables.items() if variable.origin != "user"]
    own = {s.subjects[0] for s in said if s.kind == "definition" and s.origin != "user"}
    conditional = setting.lead.conditional or setting.tail.conditional
    if own & result.borrowed and (conditional or (tree.op == "eq" and ZERO in tree.args)):
        return "it may be a condition on what the text defines, or an equation to solve"
    if variables and (setting.lead.poses or setting.tail.poses):
        return "the text states it as a condition, a special case or an equation to solve"
    if variables and not untold:
        return ""
    if conditional:
        return "the text may state it as a condition, or as an equation to solve"
    analytic = contains(tree, "integral", "sum", "limit", "product", "exp", "log")
    unsure = _OFTEN_OTHER if analytic else _OFTEN_OTHER | _OTHER_IF_ALGEBRAIC
    if (letters := result.borrowed & unsure - own) and not setting.annotated:
        return f"{min(letters)} is read in its standard meaning, but the text may have another"
    if setting.binary and contains(tree, "log"):
        return "logarithms are read as natural, but the text may mean base 2"
    if own & result.borrowed and not variables and not setting.annotated:
        return f"it rests on the text's definition of {min(own)}, which may not hold here"
    if not untold or _is_asserted(tree, said, setting):
        return ""
    return (
        f"only the text declares {', '.join(untold)}, and it may assume more, or state this as a "
        "condition or a model"
    )


def modelled(reading: Reading) -> set[str]:
    """Name the symbols that the formula sets equal to something that does not depend on them."""
    tree = reading.tree
    equations = (s.args for s in (tree.args if tree.op == "and" else [tree]) if s.op == "eq")
    return {
        left.name
        for left, right in equations
        if left.op == "symbol"
        and free_names(right)
        and left.name not in reading.scope.around(right).variables
    }


def _is_asserted(tree: Node, said: tuple[Statement, ...], setting: Setting) -> bool:
    """Tell whether the text declares every symbol on the spot, and plainly asserts an identity."""
    lead, tail = setting.lead, setting.tail
    on_the_spot = {*lead.near, *tail.said}
    if any(s.origin == "text" and s not in on_the_spot for s in said):
        return False
    starred = any(part.op == "conj" and part.shape for part in walk(tree))
    if starred or contains(tree, "derivative", "approx", "order", "ne", "follows"):
        return False
    plain = tail.plain and (lead.plain or not on_the_spot & {*said} & {*lead.near})
    return plain and (setting.universal or (lead.plain and lead.asserts) or tail.asserts)
