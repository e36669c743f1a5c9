"""What the chapter's judges share: a second opinion, and the passage from SymPy to a verdict."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from mdlsym.claims import Step, Verdict
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import Node
from mdlsym_verify.judging import equals

AGREEMENT = 1e-4
"""A witness that is further than this from a derivation withholds the verdict. It refutes none."""


def stands(verdict: Verdict) -> bool:
    return verdict.status in ("proved", "supported")


def prefaced(text: str, verdict: Verdict) -> Verdict:
    return replace(verdict, evidence=f"{text} {verdict.evidence}")


def confirmed(verdict: Verdict, witness: str, gap: Callable[[], float]) -> Verdict:
    """Keep a verdict that rests on a derivation only if an independent witness agrees with it."""
    if not stands(verdict):
        return verdict
    if (size := gap()) < AGREEMENT:
        evidence = f"{verdict.evidence} {witness} agrees to {max(size, 1e-16):.0e}."
        return replace(verdict, evidence=evidence)
    evidence = f"{witness} differs from the derivation by {size:.2g}."
    return replace(verdict, status="undecided", evidence=evidence)


def same(derived: Any, printed: Node, scope: Scope, steps: Iterable[Step] = ()) -> Verdict:
    """Decide whether a printed tree is a derived SymPy expression."""
    tree, scope = from_sympy(derived, scope)
    return equals(tree, printed, scope, steps)


def by_name(expr: Any, values: Mapping[str, Any]) -> Any:
    """Replace the symbols that have these names, whatever is assumed of them."""
    return expr.xreplace({x: sp.S(values[x.name]) for x in expr.free_symbols if x.name in values})
