"""Set a printed relation against a derivation. Nothing here knows a paper.

A judge gives each quantity that a formula speaks of its derived or simulated value, and then tests
the whole relation: both sides, and the sign between them.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias, TypeVar

import sympy as sp

from mdlsym.calculus import Derivation
from mdlsym.checks import decide
from mdlsym.claims import STATUSES, Reading, Step, Verdict
from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import MOMENTS, Node, free_names, walk
from mdlsym.latex import read_formula

Judge = Callable[[Reading], Verdict]
Judges = dict[str, tuple[tuple[str, ...], Judge]]
"""By label, the declarations under which a judge reads its formula, and the judge."""

MISLEADING, LIMITING, MINOR, HARMLESS = 0.9, 0.6, 0.3, 0.1
"""A finding's weight: it gives a reader wrong results, narrows a conclusion, or does less."""

Quantity = TypeVar("Quantity", bound=str | Node)
"""LaTeX, or a tree."""
Meaning: TypeAlias = Derivation | Node | sp.Expr


def read(latex: str, scope: Scope) -> Node:
    """Read a quantity in the notation of a claim."""
    return read_formula(latex, scope).tree


def in_notation(derived: sp.Expr, scope: Scope, **names: str) -> Node:
    """Return a SymPy result as a tree, with the printed LaTeX for the symbols that it names."""
    table = {build.symbol(name): read(latex, scope) for name, latex in names.items()}
    return build.substitute(from_sympy(derived)[0], table)


def by_name(expr: sp.Expr, values: Mapping[str, sp.Expr]) -> sp.Expr:
    """Replace the SymPy symbols that have these names, whatever is assumed of them."""
    return expr.xreplace({x: sp.S(values[x.name]) for x in expr.free_symbols if x.name in values})


def rewrite(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Replace each outermost subtree for which the rule returns a tree."""
    return rule(node) or build.rebuild(node, lambda arg: rewrite(arg, rule))


def links(tree: Node) -> tuple[Node, ...]:
    """Return the relations of a chain. A normal law gives two: its mean, and its variance."""
    if tree.op == "and":
        return tuple(link for part in tree.args for link in links(part))
    if tree.op == "follows" and tree.args[1].value == "N":
        quantity, law = tree.args
        moments = (build.make(moment, quantity) for moment in ("expectation", "variance"))
        return tuple(build.make("approx", *pair) for pair in zip(moments, law.args, strict=True))
    return (tree,)


def exact(relation: Node) -> Node:
    """Read a definition or an approximation as the equation that its derived terms must meet."""
    return build.make("eq", *relation.args) if relation.op in ("define", "approx") else relation


def against(
    reading: Reading, meanings: Mapping[Quantity, Meaning], steps: Iterable[Step] = ()
) -> Verdict:
    """Put derived values in place of the quantities that a formula speaks of, and decide it."""
    scope, table, steps = reading.scope, {}, [*steps]
    for quantity, meaning in meanings.items():
        if isinstance(meaning, Derivation):
            steps += meaning.steps
            meaning = meaning.tree
        elif not isinstance(meaning, Node):
            meaning, scope = from_sympy(meaning, scope)
        table[read(quantity, reading.scope) if isinstance(quantity, str) else quantity] = meaning
    verdict = weakest(
        _decided(build.substitute(exact(link), table), scope) for link in links(reading.tree)
    )
    if verdict.status == "definition":
        verdict = Verdict("undecided", "The derivation does not give a law of this kind.")
    return replace(verdict, steps=(*dict.fromkeys(steps), *verdict.steps), parts=())


def _decided(relation: Node, scope: Scope) -> Verdict:
    """A moment that the derivation has not given would pass for that of a constant."""
    drawn = {name for name, variable in scope.variables.items() if variable.law}
    lawless = (
        node for node in walk(relation) if node.op in MOMENTS and not free_names(node) & drawn
    )
    if any(lawless) or free_names(relation) - scope.variables.keys():
        return Verdict("undecided", "It speaks of more than the derivation gives.")
    return decide(Reading(relation, scope))


def derived(meanings: Callable[[Scope], Mapping[str, Meaning]]) -> Judge:
    """Judge a formula by the derived values of its quantities, which are found on demand."""

    def judge(reading: Reading) -> Verdict:
        values = meanings(reading.scope)
        names = " and ".join(f"${name}$" for name in values)
        return prefaced(f"It is tested with the derived {names}.", against(reading, values))

    return judge


def equals(derived: Node, printed: Node, scope: Scope, steps: Iterable[Step] = ()) -> Verdict:
    """Decide whether a printed expression is the derived one, which is the correction if not."""
    verdict = against(Reading(build.make("eq", derived, printed), scope), {}, steps)
    if verdict.status == "refuted":
        verdict = prefaced("The derived form is on the left.", verdict)
        return replace(verdict, correction=to_latex(derived))
    return prefaced("It is the derived form.", verdict)


def defining(judge: Judge) -> Judge:
    """Accept a definition only if it defines what the judge finds it should."""

    def accept(reading: Reading) -> Verdict:
        verdict = judge(reading)
        return replace(verdict, status="definition") if stands(verdict) else verdict

    return accept


def stands(verdict: Verdict) -> bool:
    return verdict.status in ("proved", "supported", "definition")


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the first of the weakest verdicts on the parts of a claim. A refutation ends it."""
    seen = []
    for verdict in verdicts:
        if verdict.status == "refuted":
            return verdict
        seen.append(verdict)
    return min(seen, key=lambda verdict: STATUSES.index(verdict.status))


def prefaced(text: str, verdict: Verdict) -> Verdict:
    return replace(verdict, evidence=f"{text} {verdict.evidence}".strip())


def approximation(terms: Verdict, test: Callable[[], Verdict]) -> Verdict:
    """Judge an approximation: its terms must be the derived ones, and its error must be small."""
    if not stands(terms):
        return terms
    verdict = replace(test(), steps=terms.steps)
    return prefaced("The derivation gives these terms." * stands(verdict), verdict)


def confirmed(verdict: Verdict, witness: Callable[[], tuple[bool, str]]) -> Verdict:
    """Withhold a verdict that rests on a derivation, unless an independent witness agrees."""
    if not stands(verdict):
        return verdict
    agrees, account = witness()
    if agrees:
        return replace(verdict, evidence=f"{verdict.evidence} {account}")
    evidence = f"The derivation is not confirmed. {account}"
    return replace(verdict, status="undecided", evidence=evidence)


def agreement(witness: str, gap: float) -> tuple[bool, str]:
    """Say whether a numerical witness is as near to a derivation as its own accuracy allows."""
    agrees = gap < 1e-4
    return agrees, f"{witness} {'agrees to' if agrees else 'differs by'} {max(gap, 1e-16):.0e}."


def qualified(
    verdict: Verdict, weight: float, caveat: Callable[[], str], consequence: str = ""
) -> Verdict:
    """Say where a claim that stands breaks down, if it does."""
    if not (stands(verdict) and (text := caveat())):
        return verdict
    return replace(verdict, caveat=text, weight=weight, consequence=consequence)
