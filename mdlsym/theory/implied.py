"""Equations that authors take for granted: sample means, marginal densities and stationarity."""

import re
from collections.abc import Iterator, Sequence

from mdlsym.formula.build import INFINITY, ONE, ZERO
from mdlsym.formula.tree import OPTIMA, Node, walk
from mdlsym.latex.written.printing import as_written
from mdlsym.latex.written.trees import substituted
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import arguments, free, is_name, names, stem
from mdlsym.theory.premises import Premise, solved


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


def parts_of_arrays(chain: Chain, premises: list[Premise], defined: set[str]) -> Iterator[Premise]:
    """Read a_i as an entry of a defined vector, or a bold a_i as a column or row of the bold A."""
    trees = [*chain.trees, *(premise.right for premise in premises)]
    present = names(*trees)
    i, j = (Node("symbol", value=letter) for letter in "ij")
    for name in sorted(present - defined):
        letter, _, script = name.partition("_")
        if "bold" not in letter and script in ("@", "@,@"):
            places = (i, j)[: script.count("@")]
            if (array := f"{letter.capitalize() if places[1:] else letter}bold") in defined:
                entry = Node("entry", (Node("symbol", value=array), *places))
                yield _reading(Node("apply", places, name), entry, "an entry")
        elif script == "@" and letter.islower() and letter.capitalize() in present:
            matrix, member = Node("symbol", value=letter.capitalize()), Node("apply", (i,), name)
            yield _reading(member, Node("column", (matrix, i)), "a column")
            yield _reading(member, Node("column", (Node("transpose", (matrix,)), i)), "a row")


def _reading(member: Node, value: Node, what: str) -> Premise:
    return Premise(member, value, f"${as_written(member)}$ read as {what}", -1, [])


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


def stationarity(earlier: Chain, point: Chain, source: str) -> Premise | None:
    """Set a formula, or its slope, to zero at a point that is named after its variable."""
    head = solved(point.trees[0], point.trees[-1])[0]
    formula = next((tree for tree in earlier.trees[::-1] if tree != ZERO), ZERO)
    if not is_name(head) or arguments(head) or set(point.ops) != {"eq"} or head in earlier.trees:
        return None
    if formula.op in OPTIMA:
        formula = formula.args[0]
    alike = [name for name in free(formula) if _letter(name) == _letter(head) and name != head]
    plain = (name for name in alike if name.args == head.args and len(name.name) <= len(head.name))
    variable = next(plain, head if head in free(formula) else None)
    if variable is None or (variable != head and head in free(formula)):
        return None
    formula = substituted(formula, variable, head)
    tops = (part for tree in earlier.trees for part in (tree, *tree.args[-1:]))
    is_slope = any(part.op in ("derivative", "prime") for part in tops)
    if is_slope or not point.cue.optimises:
        left, source = formula, f"{source} set to zero"
    else:
        left = Node("derivative", (formula, head), point.cue.optimises)
        source = f"the slope of {source} at zero"
    return Premise(left, ZERO, source, earlier.place, [], is_assumed=True)


def _letter(name: Node) -> str:
    """Return a name's letter, without the marks of an estimate or an optimum."""
    return re.sub("hat|star|tilde", "", stem(name.name))
